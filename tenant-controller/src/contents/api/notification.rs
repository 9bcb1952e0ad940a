use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LocalReference, Management, SecretKeyReference, managed_kind};

managed_kind! {
    "BucketNotification",
    /// A new URL or token takes effect when the tenant's servers restart.
    #[kube(doc = "Sends a bucket's events to a webhook.")]
    pub struct BucketNotificationSpec {
        #[serde(flatten)]
        pub management: Management,
        /// The Bucket.
        pub bucket_ref: LocalReference,
        /// S3 event names, such as s3:ObjectCreated:*.
        #[schemars(length(min = 1, max = 50))]
        pub events: Vec<String>,
        /// Only for objects whose names begin so.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub prefix: String,
        /// Only for objects whose names end so.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub suffix: String,
        /// Where the events go.
        pub webhook: WebhookSpec,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WebhookSpec {
    /// An http or https URL that the tenant's servers can connect to.
    #[schemars(length(max = 2048))]
    pub url: String,
    /// One word is sent as a bearer token, and two as the whole Authorization header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth_token_secret_ref: Option<SecretKeyReference>,
}
