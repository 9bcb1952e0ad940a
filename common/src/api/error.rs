use std::{error::Error, iter};

use kube::core::Status;

/// A request that failed, sorted by what the caller should do about it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    NotFound(String),
    /// Someone else wrote first, or the namespace is being deleted.
    #[error("{0}")]
    Conflict(String),
    /// Validation or admission refuses the object as it is.
    #[error("{0}")]
    Refused(String),
    /// Our identity is not accepted, or lacks the permission.
    #[error("{0}")]
    Denied(String),
    /// The server no longer has the history that a watch or a paged list asked for.
    #[error("{0}")]
    Expired(String),
    #[error("the API server is unavailable: {0}")]
    Unavailable(String),
    #[error("this replica is not the leader")]
    NotLeader,
}

impl From<Status> for ApiError {
    fn from(status: Status) -> Self {
        let caused_by = |reason| status.details.iter().flat_map(|d| &d.causes).any(|c| c.reason == reason);
        let variant = match status.code {
            401 => Self::Denied,
            403 if caused_by("NamespaceTerminating") => Self::Conflict,
            // Admission answers 403 too. Only the wording tells an authorizer's refusal apart.
            403 if status.message.contains("is forbidden: User ") => Self::Denied,
            403 if status.message.ends_with("not yet ready to handle request") => Self::Unavailable,
            404 => Self::NotFound,
            409 => Self::Conflict,
            410 => Self::Expired,
            504 if caused_by("ResourceVersionTooLarge") => Self::Expired,
            408 | 429 => Self::Unavailable,
            400..500 => Self::Refused,
            _ => Self::Unavailable,
        };
        variant(status.message)
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::from(*status),
            other => {
                let causes = iter::successors(Some(&other as &dyn Error), |&cause| cause.source());
                Self::Unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

impl From<kube::core::request::Error> for ApiError {
    fn from(error: kube::core::request::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<serde_json::Error> for ApiError {
    /// The parser's own message quotes the input, which may be a Secret.
    fn from(error: serde_json::Error) -> Self {
        Self::Unavailable(format!("unexpected JSON at column {}", error.column()))
    }
}
