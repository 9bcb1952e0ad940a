use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Management, managed_kind};

managed_kind! {
    "Bucket",
    /// A setting that is left out is left alone.
    #[kube(doc = "A bucket in a MinIO tenant.")]
    #[schemars(extend("x-kubernetes-validations" = [
        {"rule": "has(self.name) == has(oldSelf.name) && (!has(self.name) || self.name == oldSelf.name)", "message": "name cannot change; create another Bucket"},
    ]))]
    pub struct BucketSpec {
        #[serde(flatten)]
        pub management: Management,
        /// Its name in MinIO, by default this object's. It cannot change.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(length(min = 3, max = 63))]
        pub name: Option<String>,
        /// Whether old versions of objects are kept. Once enabled, it can only be suspended.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub versioning: Option<Versioning>,
        /// Lets objects be locked against deletion, and turns versioning on. Only a new bucket can get it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub object_lock: Option<ObjectLock>,
        /// The most that it may hold, such as 10Gi. 0 is no limit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(schema_with = "quantity")]
        pub quota: Option<Size>,
        /// Rules by which MinIO deletes objects. They replace all others, and an empty list removes them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(length(max = 1000))]
        pub lifecycle: Option<Vec<LifecycleRule>>,
        /// Download lets anybody read an object whose name they know. Either value replaces the bucket's policy.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub anonymous: Option<Anonymous>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Size {
    Bytes(i64),
    Quantity(String),
}

fn quantity(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    IntOrString::json_schema(generator)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Versioning {
    Enabled,
    Suspended,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Anonymous {
    None,
    Download,
}

/// With both fields, every new object is locked. With neither, none is unless its writer asks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ObjectLock {
    /// An administrator can lift a Governance lock. Nobody can lift a Compliance lock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<LockMode>,
    /// For how long.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 36500))]
    pub days: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum LockMode {
    Governance,
    Compliance,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct LifecycleRule {
    /// Its name in MinIO. By default it is numbered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// It covers the objects whose names begin so. By default it covers all.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// An object is deleted this many days after it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub expiration_days: Option<i32>,
    /// An old version is deleted this many days after it was replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub noncurrent_expiration_days: Option<i32>,
}
