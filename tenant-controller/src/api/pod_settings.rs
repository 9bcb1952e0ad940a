//! What pools and KES both let users set.

use common::objects::metadata::Map;
use k8s_openapi::api::core::v1::{
    Affinity, PodSecurityContext, SecurityContext, Toleration, TopologySpreadConstraint,
};

#[derive(Clone, Copy)]
pub struct PodSettings<'a> {
    pub node_selector: &'a Map,
    pub affinity: &'a Option<Affinity>,
    pub tolerations: &'a Vec<Toleration>,
    pub topology_spread_constraints: &'a Vec<TopologySpreadConstraint>,
    pub security_context: &'a Option<PodSecurityContext>,
    pub container_security_context: &'a Option<SecurityContext>,
}

/// Adds the shared fields to a struct. `#[serde(flatten)]` would do that too, but it swallows
/// misspelt fields and takes the field's name out of errors.
macro_rules! with_pod_settings {
    ($(#[$attribute:meta])* pub struct $name:ident { $($own:tt)* }) => {
        $(#[$attribute])*
        pub struct $name {
            $($own)*
            /// Labels of the pods. They cannot replace the v1.min.io labels that selectors use.
            #[serde(default, skip_serializing_if = "Map::is_empty")]
            pub labels: Map,
            /// Annotations of the pods.
            #[serde(default, skip_serializing_if = "Map::is_empty")]
            pub annotations: Map,
            /// The main container's resources.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[schemars(transform = embedded)]
            pub resources: Option<ResourceRequirements>,
            /// Labels that the pods' nodes must have.
            #[serde(default, skip_serializing_if = "Map::is_empty")]
            pub node_selector: Map,
            /// The pods' affinity. There is no default.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[schemars(transform = embedded)]
            pub affinity: Option<Affinity>,
            /// The pods' tolerations.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            #[schemars(transform = embedded)]
            pub tolerations: Vec<Toleration>,
            /// How the pods spread.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            #[schemars(transform = embedded)]
            pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
            /// Replaces the default, which is user, group and fsGroup 1000. {} leaves them to the platform.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[schemars(transform = embedded)]
            pub security_context: Option<PodSecurityContext>,
            /// Replaces the main container's default, which follows securityContext.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            #[schemars(transform = embedded)]
            pub container_security_context: Option<SecurityContext>,
        }

        impl $name {
            pub fn pod_settings(&self) -> PodSettings<'_> {
                PodSettings {
                    node_selector: &self.node_selector,
                    affinity: &self.affinity,
                    tolerations: &self.tolerations,
                    topology_spread_constraints: &self.topology_spread_constraints,
                    security_context: &self.security_context,
                    container_security_context: &self.container_security_context,
                }
            }
        }
    };
}
pub(super) use with_pod_settings;
