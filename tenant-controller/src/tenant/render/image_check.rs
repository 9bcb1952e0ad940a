//! A pod that tries a new image before any server is stopped for it.

use common::objects::{
    metadata::{child_of, map},
    text::{digest, fit_name},
};
use k8s_openapi::{
    api::core::v1::{Affinity, Container, Pod, PodSpec, ResourceRequirements},
    apimachinery::pkg::api::resource::Quantity,
};
use kube::core::ObjectMeta;

use super::pod::{placed, server_security};
use crate::{
    api::Pool,
    tenant::validate::{Valid, or},
};

/// Not the tenant's label, or the Services would send clients to it.
pub const IMAGE_CHECK_LABEL: &str = "ballast.dev/image-check";

/// It runs where the pool runs, and prints the server's version.
pub fn image_check(valid: &Valid<'_>, pool: &Pool, image: &str) -> Pod {
    let amounts = |cpu: &str, memory: &str| {
        Some(
            [("cpu", cpu), ("memory", memory)]
                .map(|(name, amount)| (name.to_owned(), Quantity(amount.to_owned())))
                .into(),
        )
    };
    let spec = &valid.spec;
    let container = Container {
        name: "check".to_owned(),
        image: Some(image.to_owned()),
        image_pull_policy: Some(or(&spec.image_pull_policy, "IfNotPresent").to_owned()),
        args: Some(vec!["--version".to_owned()]),
        security_context: Some(server_security(pool.pod_settings())),
        resources: Some(ResourceRequirements {
            requests: amounts("10m", "64Mi"),
            limits: amounts("1", "256Mi"),
            claims: None,
        }),
        ..Container::default()
    };
    let node_affinity = pool.affinity.as_ref().and_then(|affinity| affinity.node_affinity.clone());
    // A corrected pull secret gets a pod of its own.
    let attempt = digest(format!("{image} {} {}", spec.image_pull_secret.name, spec.image_pull_policy));
    let name = fit_name(valid.names.of(&format!("image-check-{attempt}")), 63);
    Pod {
        metadata: ObjectMeta {
            labels: Some(map([(IMAGE_CHECK_LABEL, &valid.names.tenant)])),
            ..child_of(valid.tenant, name)
        },
        spec: Some(PodSpec {
            containers: vec![container],
            restart_policy: Some("Never".to_owned()),
            // The account may carry the pull secret.
            service_account_name: Some(super::account_name(valid)),
            automount_service_account_token: Some(false),
            // Rules about other pods would keep it off the very nodes that the servers are on.
            affinity: Some(Affinity { node_affinity, ..Affinity::default() }),
            topology_spread_constraints: None,
            termination_grace_period_seconds: Some(1),
            ..placed(valid, pool.pod_settings())
        }),
        status: None,
    }
}
