//! The requests and replies of AWS's `AssumeRoleWithWebIdentity`.

use std::{collections::HashMap, ops::RangeInclusive};

use http::StatusCode;
use serde_json::json;

use crate::minio::{TemporaryCredentials, policy::Document, xml};

const XMLNS: &str = "https://sts.amazonaws.com/doc/2011-06-15/";
const SECONDS: RangeInclusive<u32> = 900..=31_536_000;
const DEFAULT_SECONDS: u32 = 3600;

pub struct Request {
    pub token: String,
    pub policy: Option<Document>,
    pub seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    AccessDenied,
    MissingParameter,
    InvalidParameterValue,
    InvalidIdentityToken,
    MalformedPolicyDocument,
    PackedPolicyTooLarge,
    Throttling,
    InternalError,
}

#[derive(Debug)]
pub struct Refusal {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal { code: self, message: message.to_string() }
    }
}

impl Request {
    /// Clients put the fields in either place.
    pub fn read(query: &str, body: &[u8]) -> Result<Self, Refusal> {
        let fields: HashMap<_, _> =
            form_urlencoded::parse(query.as_bytes()).chain(form_urlencoded::parse(body)).collect();
        let field = |name: &str| fields.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
        let required =
            |name| field(name).ok_or_else(|| Code::MissingParameter.because(format!("{name} is required")));
        for (name, only) in [("Version", "2011-06-15"), ("Action", "AssumeRoleWithWebIdentity")] {
            if required(name)? != only {
                return Err(Code::InvalidParameterValue.because(format!("{name} must be {only}")));
            }
        }
        let seconds = field("DurationSeconds").map_or(Some(DEFAULT_SECONDS), |text| {
            text.parse().ok().filter(|seconds| SECONDS.contains(seconds))
        });
        let out_of_range = || {
            Code::InvalidParameterValue.because(format!(
                "DurationSeconds must be from {} to {}",
                SECONDS.start(),
                SECONDS.end()
            ))
        };
        Ok(Self {
            token: required("WebIdentityToken")?.to_owned(),
            policy: field("Policy")
                .map(serde_json::from_str)
                .transpose()
                .map_err(|error| Code::MalformedPolicyDocument.because(error))?,
            seconds: seconds.ok_or_else(out_of_range)?,
        })
    }
}

pub fn reply(outcome: &Result<TemporaryCredentials, Refusal>) -> (StatusCode, String) {
    let (status, root, content) = match outcome {
        Ok(credentials) => {
            let content =
                json!({"@xmlns": XMLNS, "AssumeRoleWithWebIdentityResult": {"Credentials": credentials}});
            (StatusCode::OK, "AssumeRoleWithWebIdentityResponse", content)
        }
        Err(Refusal { code, message }) => {
            let (status, type_) = match code {
                Code::AccessDenied => (StatusCode::FORBIDDEN, "Sender"),
                Code::Throttling => (StatusCode::TOO_MANY_REQUESTS, "Sender"),
                Code::InternalError => (StatusCode::INTERNAL_SERVER_ERROR, "Receiver"),
                _ => (StatusCode::BAD_REQUEST, "Sender"),
            };
            let error = json!({"Type": type_, "Code": format!("{code:?}"), "Message": message});
            (status, "ErrorResponse", json!({"@xmlns": XMLNS, "Error": error}))
        }
    };
    (status, xml::write(root, &content).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_input_panics() {
        let samples = [
            r#"Version=2011-06-15&Action=AssumeRoleWithWebIdentity&WebIdentityToken=a.b&DurationSeconds=900&Policy={"Statement":[{"Effect":"Allow","Action":"s3:*","Resource":["arn:aws:s3:::a/%2A"],"Condition":{"Bool":{"a":[true,1]}}}]}"#,
        ];
        common::fuzz!(samples, |bytes| {
            if let Ok(Request { policy: Some(policy), .. }) = Request::read("", bytes) {
                drop(crate::sts::narrowing::session_policy(policy.statements.clone(), Some(policy)));
            }
        });
    }
}
