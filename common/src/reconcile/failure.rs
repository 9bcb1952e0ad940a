use std::{fmt::Display, panic::AssertUnwindSafe};

use futures::FutureExt;

use crate::{api::ApiError, cache::ReadError};

/// Why a pass did not reach the declared state.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub class: Class,
    /// The condition's reason and a metric label, so never built from input.
    pub reason: &'static str,
    /// Names the object, the field and the fix.
    pub message: String,
}

/// Who has to act, which decides how loud a failure is and whether it is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The user must change the object. No retry can help.
    Invalid,
    /// The user must supply or repair something that the pass read. That will wake the object.
    Blocked,
    /// The cluster refuses a write, for a cause that we cannot watch. Retried.
    Refused,
    /// Another writer came first, or is about to. Retried, and not reported unless it keeps happening.
    Race,
    /// An outage. Retried, and logged as `WARN`.
    Transient,
    /// A person must act on the controller itself. Retried, and logged as `ERROR`.
    Fault,
}

impl Class {
    pub fn is_retried(self) -> bool {
        !matches!(self, Self::Invalid | Self::Blocked)
    }

    pub fn is_for_the_user(self) -> bool {
        matches!(self, Self::Invalid | Self::Blocked | Self::Refused)
    }
}

impl Failure {
    pub const PERMISSION_MISSING: &str = "PermissionMissing";

    pub fn new(class: Class, reason: &'static str, message: impl Display) -> Self {
        Self { class, reason, message: message.to_string() }
    }

    pub fn invalid(reason: &'static str, message: impl Display) -> Self {
        Self::new(Class::Invalid, reason, message)
    }

    pub fn blocked(reason: &'static str, message: impl Display) -> Self {
        Self::new(Class::Blocked, reason, message)
    }

    /// Says what was being done. The message becomes `context: message`.
    pub fn context(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Stands for several failures. One that needs a retry goes first, so that it gets one.
    pub fn worst(failures: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let mut failures: Vec<_> = failures.into_iter().collect();
        failures.sort_by_key(|failure| (!failure.class.is_retried(), failure.class == Class::Race));
        let mut failures = failures.into_iter();
        let Some(mut worst) = failures.next() else { return Ok(()) };
        for other in failures.by_ref().take(4) {
            worst.message = format!("{}; {}", worst.message, other.message);
        }
        if failures.len() > 0 {
            worst.message = format!("{}; and {} more", worst.message, failures.len());
        }
        Err(worst)
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let (class, reason) = match error {
            ApiError::NotFound(_) | ApiError::Conflict(_) | ApiError::Expired(_) => (Class::Race, "Conflict"),
            ApiError::NotLeader => (Class::Race, "NotLeader"),
            ApiError::Refused(_) => (Class::Refused, "Refused"),
            ApiError::Denied(_) => (Class::Fault, Failure::PERMISSION_MISSING),
            ApiError::Unavailable(_) => (Class::Transient, "ApiUnavailable"),
        };
        Self::new(class, reason, error)
    }
}

impl From<ReadError> for Failure {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Api(error) => error.into(),
            ReadError::Undecodable(_) => Self::blocked("Undecodable", error),
            ReadError::OutOfScope(_) => Self::blocked("OutOfScope", error),
        }
    }
}

/// Turns a panic into a failure of the one object that caused it.
pub(super) async fn contain<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| {
        let message = "the controller has a bug that this object triggers; its log says where";
        Err(Failure::new(Class::Fault, "InternalError", message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_becomes_a_failure() {
        let failure = contain::<()>(async { panic!("boom") }).await.unwrap_err();
        assert_eq!((failure.class, failure.reason), (Class::Fault, "InternalError"));
    }

    #[test]
    fn a_failure_that_needs_a_retry_is_never_hidden() {
        let worst = Failure::worst([Failure::blocked("A", "a"), Failure::new(Class::Transient, "B", "b")]);
        assert_eq!(worst, Err(Failure::new(Class::Transient, "B", "b; a")));
        assert_eq!(Failure::worst([]), Ok(()));
    }
}
