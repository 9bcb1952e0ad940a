//! The little of a MinIO Tenant that trust distribution reads.

use common::cache::Watch;
use kube::{CustomResource, core::ObjectMeta};
use serde::{Deserialize, Serialize};

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "minio.min.io",
    version = "v2",
    kind = "Tenant",
    namespaced,
    schema = "disabled",
    derive = "PartialEq"
)]
#[serde(default, rename_all = "camelCase")]
pub struct TenantSpec {
    pub external_ca_cert_secret: Vec<Reference>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub name: String,
}

pub fn watch() -> Watch<Tenant> {
    Watch::all().trimming(|tenant: &mut Tenant| {
        let ObjectMeta { name, namespace, resource_version, .. } = std::mem::take(&mut tenant.metadata);
        tenant.metadata = ObjectMeta { name, namespace, resource_version, ..ObjectMeta::default() };
    })
}
