use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{LocalReference, Management, SecretKeyReference, managed_kind};

managed_kind! {
    "AccessPolicy",
    /// Set either grants or document.
    #[kube(doc = "What an AccessKey may do in a MinIO tenant.")]
    pub struct AccessPolicySpec {
        #[serde(flatten)]
        pub management: Management,
        /// Access to the objects in Buckets of this namespace.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(max = 100))]
        pub grants: Vec<Grant>,
        /// A whole IAM policy, as an object or as JSON text. Only in the Tenant's namespace.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(schema_with = "anything")]
        pub document: Option<Value>,
    }
}

fn anything(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"x-kubernetes-preserve-unknown-fields": true})
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    /// The Bucket.
    pub bucket_ref: LocalReference,
    /// It covers the objects whose names begin so, such as reports/. By default it covers all.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 1024))]
    pub prefix: String,
    /// Read gets and lists objects. Write puts and deletes them.
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

managed_kind! {
    "AccessKey",
    /// It stands for one user.
    #[kube(doc = "Credentials for a MinIO tenant, kept in a Secret.")]
    pub struct AccessKeySpec {
        #[serde(flatten)]
        pub management: Management,
        /// The AccessPolicies that say what it may do.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(max = 100))]
        pub policy_refs: Vec<LocalReference>,
        /// The Secret to write, by default named as this object.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub write_connection_secret_to_ref: Option<LocalReference>,
        /// Where its secret key comes from. By default one is made up.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub secret_key_secret_ref: Option<SecretKeyReference>,
        /// Suspends its access.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub disabled: bool,
    }
}
