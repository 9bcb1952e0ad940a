use common::reconcile::{Conditions, Failure, Progress, Status};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::minio::Tier;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TenantStatus {
    /// The state in the words that Argo CD's health check knows. Initialized means ready.
    pub current_state: String,
    /// How many server pods are ready.
    pub available_replicas: i32,
    /// Copied to the pods' annotation min.io/revision.
    pub revision: i32,
    /// Always v6.0.0, which the MinIO Operator needs if it ever returns.
    pub sync_version: String,
    /// The pools, in the spec's order, then those that have left it and still run.
    pub pools: Option<Vec<PoolStatus>>,
    /// The certificates that the Tenant names.
    pub certificates: Option<CertificateStatus>,
    /// green, yellow or red. A tenant that cannot be reached is red.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub health_status: String,
    /// Why the health is not green.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub health_message: String,
    /// How many drives of an erasure set a write needs.
    #[serde(skip_serializing_if = "is_zero")]
    pub write_quorum: i32,
    /// How many drives work.
    #[serde(skip_serializing_if = "is_zero")]
    pub drives_online: i32,
    /// How many drives do not.
    #[serde(skip_serializing_if = "is_zero")]
    pub drives_offline: i32,
    /// How many drives are being rebuilt.
    #[serde(skip_serializing_if = "is_zero")]
    pub drives_healing: i32,
    /// Space in bytes, refreshed when a figure moves by more than 5%. The metrics are exact.
    pub usage: Usage,
    /// When all servers were last restarted together, until they are healthy again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_on_ready: Option<Time>,
    /// Every user of the spec has been created at some time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provisioned_users: bool,
    /// The entries of spec.users that have been dealt with, and are left alone from now on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub provisioned_user_secrets: Vec<String>,
    /// The entries of spec.users whose users were found absent, and so are ours to make administrators.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub users_being_created: Vec<String>,
    /// Every bucket of the spec exists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provisioned_buckets: bool,
    #[serde(flatten)]
    pub standard: Conditions,
}

fn is_zero(count: &i32) -> bool {
    *count == 0
}

impl Status for TenantStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn summarize(&mut self, outcome: &Result<Progress, Failure>) {
        "v6.0.0".clone_into(&mut self.sync_version);
        crate::tenant::legacy_state(outcome).clone_into(&mut self.current_state);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolStatus {
    /// The pool's StatefulSet.
    pub ss_name: String,
    /// PoolNotCreated, PoolCreated, or PoolInitialized once the tenant has been healthy with it.
    pub state: String,
    /// The pool predates security contexts, and its pods get none by default.
    pub legacy_security_context: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CertificateStatus {
    /// Whether the tenant has a certificate from the cluster's CA.
    pub auto_cert_enabled: Option<bool>,
    /// The first 20 certificates of each list of Secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_certificates: Option<CustomCertificates>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CustomCertificates {
    /// From externalCertSecret.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub minio: Vec<CustomCertificate>,
    /// From externalClientCertSecrets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub client: Vec<CustomCertificate>,
    /// From externalCaCertSecret.
    #[serde(rename = "minioCAs", skip_serializing_if = "Vec::is_empty")]
    pub minio_cas: Vec<CustomCertificate>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CustomCertificate {
    /// The Secret that holds it.
    pub cert_name: String,
    /// The names that it is valid for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub domains: Vec<String>,
    /// When it expires.
    pub expiry: String,
    /// How many whole days are left.
    pub expires_in: String,
    /// Its serial number, in decimal.
    pub serial_no: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Usage {
    /// All space, less what parity takes.
    pub capacity: i64,
    /// All space on the drives.
    pub raw_capacity: i64,
    /// Used space, less what parity takes.
    pub usage: i64,
    /// Used space on the drives.
    pub raw_usage: i64,
    /// What has moved to remote tiers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<Tier>,
}
