//! `storage.ballast.dev/v1alpha1`: what the four kinds share.

mod access;
mod bucket;
mod notification;

use common::reconcile::{Conditions, Failure, Progress, READY, Status};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{access::*, bucket::*, notification::*};

const SYNCED: &str = "Synced";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Management {
    /// The Tenant that holds it. It cannot change.
    #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "it cannot change; create another object"}]))]
    pub tenant_ref: TenantReference,
    /// Whether deleting this object deletes what it stands for. By default Orphan for a Bucket, and otherwise Delete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// Manage refuses what it did not create, Adopt takes it over, and Observe changes nothing.
    #[serde(default)]
    pub management_policy: ManagementPolicy,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TenantReference {
    /// Its name.
    pub name: String,
    /// By default this object's. A Tenant elsewhere must consent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

/// An object in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LocalReference {
    /// Its name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
}

/// One value of a Secret in the same namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyReference {
    /// The Secret's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The key in its data.
    pub key: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    Delete,
    Orphan,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ManagementPolicy {
    #[default]
    Manage,
    Adopt,
    Observe,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ManagedStatus {
    /// Its name in MinIO, once this object has laid claim to it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub external_name: String,
    /// MinIO's own id for the tenant, which stays with its volumes.
    #[serde(rename = "deploymentID", skip_serializing_if = "String::is_empty")]
    pub deployment_id: String,
    /// What is there. Absent until it has been seen to exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_provider: Option<AtProvider>,
    #[serde(flatten)]
    pub standard: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AtProvider {
    /// Of a Bucket, if it has ever been set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versioning: Option<Versioning>,
    /// Of a Bucket: it was created with object lock.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub object_lock: bool,
    /// Of a Bucket, in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quota: Option<i64>,
    /// Of an AccessPolicy that MinIO spells differently: a digest of both spellings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub respelling: Option<String>,
    /// Of an AccessKey: the Secret that was last written for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection_secret: Option<String>,
    /// Of a BucketNotification: the bucket that has its rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bucket: Option<String>,
    /// Of a BucketNotification: the URL and the version of the Secret that its target was last written from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_version: Option<String>,
    /// When that was, until the servers have loaded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_written_at: Option<Time>,
    /// How often that version has been written again because the servers started without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_rewrites: Option<i32>,
}

impl ManagedStatus {
    pub fn is_ready(&self) -> bool {
        self.standard.ready().is_some_and(|ready| ready.status == "True")
    }

    pub fn set_available(&mut self, message: &str, now: Timestamp) {
        self.standard.set(READY, true, "Available", message, now);
    }

    pub fn set_unavailable(&mut self, reason: &str, message: &str, now: Timestamp) {
        self.standard.set(READY, false, reason, message, now);
    }
}

/// `Ready` is about the thing in MinIO, and `Synced` about the last pass.
impl Status for ManagedStatus {
    const VERDICT: &'static str = SYNCED;

    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn conclude(&mut self, outcome: &Result<Progress, Failure>, now: Timestamp) {
        match outcome {
            Ok(Progress::Ready(message)) => self.set_available(message, now),
            Ok(Progress::Underway { reason, message }) => self.set_unavailable(reason, message, now),
            Err(failure) if !self.is_ready() => {
                let reason = self
                    .standard
                    .ready()
                    .map(|ready| ready.reason.clone())
                    .filter(|reason| reason == "Deleting");
                self.set_unavailable(reason.as_deref().unwrap_or("Unavailable"), &failure.message, now);
            }
            Err(_) => {}
        }
        let (reason, message) = match outcome {
            Ok(Progress::Ready(message) | Progress::Underway { message, .. }) => {
                ("ReconcileSuccess", message)
            }
            Err(failure) => ("ReconcileError", &failure.message),
        };
        self.standard.set(SYNCED, outcome.is_ok(), reason, message, now);
    }

    fn pause(&mut self, now: Timestamp) {
        const MESSAGE: &str = "nothing changes until the annotation that pauses it is removed";
        self.standard.set(SYNCED, false, "ReconcilePaused", MESSAGE, now);
        if self.standard.ready().is_none() {
            self.set_unavailable("Unavailable", MESSAGE, now);
        }
    }
}

/// Derives one of the kinds from its spec.
macro_rules! managed_kind {
    ($kind:literal, $(#[$attribute:meta])* $visibility:vis struct $spec:ident $fields:tt) => {
        #[derive(kube::CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[kube(group = "storage.ballast.dev", version = "v1alpha1", kind = $kind, namespaced, category = "ballast")]
        #[kube(status = "super::ManagedStatus", derive = "PartialEq")]
        #[kube(printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"}"#)]
        #[kube(printcolumn = r#"{"name": "Synced", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Synced\")].status"}"#)]
        #[kube(printcolumn = r#"{"name": "External-Name", "type": "string", "jsonPath": ".status.externalName"}"#)]
        #[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
        #[serde(rename_all = "camelCase")]
        $(#[$attribute])*
        $visibility struct $spec $fields
    };
}
use managed_kind;
