//! `trust.ballast.dev/v1alpha1` TrustBundle.

use common::{
    objects::{crd, metadata::Map},
    reconcile::{Conditions, Status},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// On a TrustBundle: fingerprints, separated by commas, to leave out at once.
pub const DROP: &str = "trust.ballast.dev/drop";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "trust.ballast.dev", version = "v1alpha1", kind = "TrustBundle", status = "BundleStatus")]
#[kube(derive = "PartialEq", doc = "CA certificates, gathered from sources and copied to namespaces.")]
#[kube(
    printcolumn = r#"{"name": "Ready", "type": "string", "jsonPath": ".status.conditions[?(@.type==\"Ready\")].status"}"#
)]
#[kube(
    printcolumn = r#"{"name": "Certificates", "type": "integer", "jsonPath": ".status.certificateCount"}"#
)]
#[kube(printcolumn = r#"{"name": "Copies", "type": "integer", "jsonPath": ".status.currentCopies"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[serde(rename_all = "camelCase")]
pub struct BundleSpec {
    /// Where the certificates come from. Their order changes nothing.
    #[schemars(length(min = 1, max = 100))]
    pub sources: Vec<Source>,
    /// Where the bundle goes.
    pub target: Target,
    /// How long a certificate stays after it leaves its source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rotation: Rotation,
    /// Leaves out expired certificates, unless no other is left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drop_expired: bool,
    /// Delete removes the copies that are no longer asked for, and all of them with the
    /// TrustBundle. Keep leaves them as they are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deletion_policy: DeletionPolicy,
}

/// Set exactly one of secret, configMap, inline, clusterCA and systemRoots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Source {
    /// Secrets in one namespace. Their private keys are never copied.
    #[serde(skip_serializing_if = "is_default")]
    pub secret: Option<Objects>,
    /// ConfigMaps in one namespace.
    #[serde(skip_serializing_if = "is_default")]
    pub config_map: Option<Objects>,
    /// Certificates in PEM.
    #[serde(skip_serializing_if = "is_default")]
    pub inline: Option<String>,
    /// The cluster's own CA, as pods see it.
    #[serde(rename = "clusterCA", skip_serializing_if = "is_default")]
    pub cluster_ca: bool,
    /// The public roots in the controller's image.
    #[serde(skip_serializing_if = "is_default")]
    pub system_roots: bool,
    /// It is no fault if the object is absent or has none of the keys.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
}

/// Set exactly one of name, prefix and selector.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Objects {
    /// The one namespace to read. Whoever can write there can add a root.
    pub namespace: String,
    /// One object's name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The start of the objects' names.
    #[serde(skip_serializing_if = "is_default")]
    pub prefix: Option<String>,
    /// The objects' labels.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(transform = crd::embedded)]
    pub selector: Option<LabelSelector>,
    /// The keys to read, or * for all. Any one is enough. By default public.crt, tls.crt and ca.crt.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// The name of each copy. By default the TrustBundle's.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// The namespaces that get a copy.
    pub namespaces: Namespaces,
    /// Makes a Secret in each namespace.
    #[serde(skip_serializing_if = "is_default")]
    pub secret: Option<Layout>,
    /// Makes a ConfigMap in each namespace.
    #[serde(skip_serializing_if = "is_default")]
    pub config_map: Option<Layout>,
    /// Takes over objects of that name that someone else made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adopt: bool,
}

/// Set at least one field. A namespace must meet all that are set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Namespaces {
    /// Names, with *, ? and [a-z].
    #[serde(skip_serializing_if = "is_default")]
    pub names: Vec<String>,
    /// The namespaces' labels.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(transform = crd::embedded)]
    pub selector: Option<LabelSelector>,
    /// Only namespaces that hold a MinIO Tenant.
    #[serde(skip_serializing_if = "is_default")]
    pub with_tenant: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Layout {
    /// The keys that hold the bundle in PEM. By default public.crt, tls.crt and ca.crt.
    #[serde(skip_serializing_if = "is_default")]
    pub keys: Vec<String>,
    /// Adds a PKCS#12 trust store. By default it has no password.
    #[serde(skip_serializing_if = "is_default")]
    pub pkcs12: Option<Store>,
    /// Adds a Java trust store. By default its password is changeit.
    #[serde(skip_serializing_if = "is_default")]
    pub jks: Option<Store>,
    /// Labels of each copy.
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Map,
    /// Annotations of each copy.
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: Map,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Store {
    /// The key that holds the store.
    pub key: String,
    /// Guards only the store's integrity: its certificates are public.
    #[serde(skip_serializing_if = "is_default")]
    pub password: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rotation {
    /// For a CA whose source now holds another with the same subject, such as 720h. By default it
    /// stays until it expires.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_renewed: Option<String>,
    /// For any other CA that leaves. By default 24h.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_removed: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    #[default]
    Keep,
    Delete,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BundleStatus {
    /// How many certificates the bundle holds, retained ones included.
    pub certificate_count: usize,
    /// The 50 that expire first.
    #[serde(skip_serializing_if = "is_default")]
    pub certificates: Vec<CertificateStatus>,
    /// The first 50 that have left their source and are still in the bundle.
    #[serde(skip_serializing_if = "is_default")]
    pub retained: Vec<RetainedStatus>,
    /// How many copies hold the current bundle.
    pub current_copies: usize,
    /// How many copies do not.
    pub stale_copies: usize,
    /// The first 50 copies that could not be written.
    #[serde(skip_serializing_if = "is_default")]
    pub failed_namespaces: Vec<FailedCopy>,
    /// The first 50 Tenants that have a copy but do not name it in externalCaCertSecret.
    #[serde(skip_serializing_if = "is_default")]
    pub tenants_not_using_it: Vec<String>,
    #[serde(flatten)]
    pub standard: Conditions,
}

impl Status for BundleStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CertificateStatus {
    /// The fingerprint, in hex.
    pub sha256: String,
    /// Whose certificate it is.
    pub subject: String,
    /// When it expires.
    pub not_after: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RetainedStatus {
    /// The fingerprint, in hex.
    pub sha256: String,
    /// Whose certificate it is.
    pub subject: String,
    /// How it left its source.
    pub reason: Departure,
    /// When it leaves the bundle.
    pub until: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Departure {
    Renewed,
    Removed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedCopy {
    /// The copy's namespace.
    pub namespace: String,
    /// The cause and the fix.
    pub message: String,
}
