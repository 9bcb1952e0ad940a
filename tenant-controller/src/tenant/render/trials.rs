//! Pods that try a change before any server is stopped for it.

use common::{
    api::ApiError,
    objects::{
        digest_of,
        metadata::{child_of, map},
        text::fit_name,
    },
};
use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetSpec},
        core::v1::{
            Affinity, Container, PersistentVolumeClaimVolumeSource, Pod, PodSpec, ResourceRequirements,
            Volume,
        },
    },
    apimachinery::pkg::api::resource::Quantity,
};
use kube::{ResourceExt, core::ObjectMeta};

use super::pod::{placed, server_security};
use crate::{
    api::Pool,
    tenant::validate::{Valid, or},
};

/// Not the tenant's label, or the Services would send clients to it.
pub const IMAGE_CHECK_LABEL: &str = "ballast.dev/image-check";

/// It runs where the pool runs, and prints the server's version.
pub fn image_check(valid: &Valid<'_>, pool: &Pool, image: &str) -> Result<Pod, ApiError> {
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
    let pod = PodSpec {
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
    };
    // Any correction gets a pod of its own.
    let name = fit_name(valid.names.of(&format!("image-check-{}", digest_of(&pod)?)), 63);
    let labels = Some(map([(IMAGE_CHECK_LABEL, &valid.names.tenant)]));
    Ok(Pod { metadata: ObjectMeta { labels, ..child_of(valid.tenant, name) }, spec: Some(pod), status: None })
}

/// A pod as the StatefulSet would create it, for a dry run.
pub fn trial_pod(set: &StatefulSet) -> Pod {
    let StatefulSetSpec { template, volume_claim_templates, .. } = set.spec.clone().unwrap_or_default();
    let mut spec = template.spec.unwrap_or_default();
    for name in volume_claim_templates.iter().flatten().map(ResourceExt::name_any) {
        let claim = PersistentVolumeClaimVolumeSource {
            claim_name: format!("{name}-{}-0", set.name_any()),
            read_only: None,
        };
        spec.volumes.get_or_insert_default().push(Volume {
            name,
            persistent_volume_claim: Some(claim),
            ..Volume::default()
        });
    }
    let name = Some(format!("{}-trial", set.name_any()));
    Pod {
        metadata: ObjectMeta { name, namespace: set.namespace(), ..template.metadata.unwrap_or_default() },
        spec: Some(spec),
        status: None,
    }
}
