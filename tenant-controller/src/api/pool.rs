use common::objects::{crd::embedded, metadata::Map};
use k8s_openapi::api::core::v1::{
    Affinity, PersistentVolumeClaimSpec, PersistentVolumeClaimStatus, PodSecurityContext,
    ResourceRequirements, SecurityContext, Toleration, TopologySpreadConstraint,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pod_settings::{PodSettings, with_pod_settings};

with_pod_settings! {
    // Users store this too, in an annotation of the pool's StatefulSet.
    #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "(has(self.volumeClaimTemplate.metadata) && has(self.volumeClaimTemplate.metadata.name) ? self.volumeClaimTemplate.metadata.name : '') \
            == (has(oldSelf.volumeClaimTemplate.metadata) && has(oldSelf.volumeClaimTemplate.metadata.name) ? oldSelf.volumeClaimTemplate.metadata.name : '')",
        "message": "volumeClaimTemplate.metadata.name cannot change: it finds the pool's volumes",
    }]))]
    pub struct Pool {
        /// Part of the names of the StatefulSet, its pods and its volumes.
        #[schemars(length(max = 63))]
        pub name: String,
        /// How many pods. It cannot change.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "servers is immutable; add a pool to grow"}]))]
        pub servers: i32,
        /// How many volumes each pod has. It cannot change.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "volumesPerServer is immutable; add a pool to grow"}]))]
        pub volumes_per_server: i32,
        /// The claim for each volume. Raising its storage request grows the existing volumes.
        pub volume_claim_template: ClaimTemplate,
        /// The pods' runtime class.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub runtime_class_name: Option<String>,
        /// How long a server may take to stop.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub termination_grace_period_seconds: Option<i64>,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimTemplate {
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The claims' name, labels and annotations.
    pub metadata: ClaimMetadata,
    /// What to claim.
    #[schemars(transform = embedded)]
    pub spec: PersistentVolumeClaimSpec,
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = embedded)]
    pub status: Option<PersistentVolumeClaimStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimMetadata {
    /// The start of the claims' names.
    #[schemars(length(max = 253))]
    pub name: String,
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The claims' labels.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub labels: Map,
    /// The claims' annotations.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub annotations: Map,
    /// The claims' finalizers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
}
