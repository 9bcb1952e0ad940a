use anyhow::Result;
use serde_json::{Value, json};

use super::{Step::*, Story, ensure_pods_follow, exists, gone, says};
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
    let pods_follow =
        || Expect(Box::new(|world| ensure_pods_follow(&world.get("StatefulSet", "default/main-a")?)));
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
            pods_follow(),
        ],
        vec![
            Delete("Service", "default/minio"),
            Apply(with("prometheusOperator", true.into())),
            exists("PodMonitor", TENANT),
            deployed(),
        ],
        vec![
            Apply(annotated.clone()),
            // After a restore, the field is no longer one that an apply removes.
            Patch("Tenant", TENANT, json!({"spec": {"prometheusOperator": null}})),
            gone("PodMonitor", TENANT),
            deployed(),
            pods_follow(),
        ],
        vec![
            Delete("Secret", "default/root"),
            says("Tenant", TENANT, "SecretMissing"),
            Apply(root("default")),
            deployed(),
        ],
        vec![Recreate(annotated), deployed(), pods_follow()],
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
        // Pools, their volumes and KES stay until they are removed on purpose. So do an image and an account.
        traces: &[
            "/image",
            "/serviceAccountName",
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
