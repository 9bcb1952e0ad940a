use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Step, Step::*, Story, exists, gone, says};
use crate::{
    objects::{ROOT, config_env, pool, secret, tenant},
    world::{TENANTS, World},
};

const TENANT: &str = "default/main";

pub fn story(world: &World) -> Result<Story> {
    world.install(TENANTS)?;
    world.add_schemaless_kind("monitoring.coreos.com/v1", "PodMonitor", "Namespaced")?;
    world.furnish_namespaces(&["next-door"])?;
    let root = |namespace| secret(&format!("{namespace}/root"), &[("config.env", &config_env(ROOT))]);
    let with = |field: &str, value: Value| {
        let mut main = tenant("default");
        main["spec"][field] = value;
        main
    };
    let deployed = || says("Tenant", TENANT, "WaitingForServers");
    let annotated = with("poolsMetadata", json!({"annotations": {"team": "storage"}}));
    let mut neighbour = tenant("next-door");
    neighbour["spec"]["pools"] = json!([pool("a", 1, 1)]);

    // Its claim outlives it, so that is there from the start.
    let spec = &neighbour["spec"]["pools"][0]["volumeClaimTemplate"]["spec"];
    let metadata = json!({"namespace": "next-door", "name": "data0-main-a-0"});
    world.apply_all([
        &json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}),
    ])?;

    let acts = vec![
        vec![
            Apply(tenant("default")),
            says("Tenant", TENANT, "SecretMissing"),
            Apply(root("default")),
            deployed(),
            pods_follow(4),
        ],
        vec![
            Delete("Service", "default/minio"),
            Apply(with("prometheusOperator", true.into())),
            exists("PodMonitor", TENANT),
            deployed(),
        ],
        vec![Apply(annotated.clone()), gone("PodMonitor", TENANT), deployed(), pods_follow(4)],
        vec![
            Delete("Secret", "default/root"),
            says("Tenant", TENANT, "SecretMissing"),
            Apply(root("default")),
            deployed(),
        ],
        vec![Recreate(annotated), deployed(), pods_follow(4)],
        vec![
            Delete("Tenant", TENANT),
            gone("StatefulSet", "default/main-a"),
            exists("PersistentVolumeClaim", "default/data0-main-a-3"),
        ],
    ];
    Ok(Story {
        binary: TENANTS,
        kinds: &[
            "Tenant",
            "StatefulSet",
            "PodDisruptionBudget",
            "PodMonitor",
            "Service",
            "Secret",
            "ServiceAccount",
            "Pod",
            "PersistentVolumeClaim",
        ],
        acts,
        neighbour: vec![root("next-door"), neighbour],
        // Pools, their volumes and KES stay until they are removed on purpose.
        traces: &[
            "/pools/0/name",
            "/pools/0/servers",
            "/pools/0/volume",
            "/kes",
            "/sideCars",
            "/podManagementPolicy",
            "/mountPath",
            "/subPath",
        ],
        good: "WaitingForServers",
        minio: None,
    })
}

/// So many pods exist, and all are of their StatefulSet's newest template.
fn pods_follow(count: usize) -> Step {
    Expect(Box::new(move |world| {
        let set = world.get("StatefulSet", "default/main-a")?;
        let status = &set["status"];
        ensure!(
            status["observedGeneration"] == set["metadata"]["generation"]
                && status["updatedReplicas"] == count,
            "the pods lag: {status}"
        );
        Ok(())
    }))
}
