//! Temporary credentials.

use http::Method;
use serde::{Deserialize, Serialize};

use super::{Client, MinioError, client::Call, policy::Document, xml};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct TemporaryCredentials {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
    expiration: String,
}

impl Client {
    /// They are the root user's, cut down to `policy`.
    pub async fn assume_role(
        &self,
        policy: &Document,
        seconds: u32,
    ) -> Result<TemporaryCredentials, MinioError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Reply {
            assume_role_result: Issued,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Issued {
            credentials: TemporaryCredentials,
        }
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", "AssumeRole"), ("Version", "2011-06-15")])
            .extend_pairs([("Policy", policy.to_string()), ("DurationSeconds", seconds.to_string())])
            .finish();
        let call =
            Call::new(Method::POST, "/", &[]).header("content-type", "application/x-www-form-urlencoded");
        let reply: Reply = xml::read(&self.call(call.body(form.into()).for_service("sts")).await?)?;
        Ok(reply.assume_role_result.credentials)
    }
}
