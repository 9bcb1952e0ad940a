//! Installs what `deploy/` ships, as a user does, with the controllers as pods.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    images,
    objects::labelled_namespace,
    user::{items, text},
    wait::eventually,
    workspace::{self, output},
    world::{BINARIES, SECRET_MARKER, World},
};

/// Stands for pushing them to a registry.
pub fn load_images(world: &World) -> Result<()> {
    let scratch = world.cluster.state.path("images");
    fs::create_dir_all(&scratch)?;
    BINARIES.into_iter().try_for_each(|binary| world.cluster.import(&images::of(binary, &scratch)?))
}

/// Runs kubectl in the checkout.
pub fn kubectl(world: &World, arguments: &str) -> Result<String> {
    output(world.cluster.kubectl()?.args(arguments.split(' ')).current_dir(workspace::path("")))
}

/// A namespace that refuses any pod below the `restricted` level.
pub fn create_restricted_namespace(world: &World, name: &str) -> Result<()> {
    world.apply_all([&labelled_namespace(name, json!({"pod-security.kubernetes.io/enforce": "restricted"}))])
}

/// Until every Deployment there runs only its newest pods, and all are ready.
pub fn wait_rolled_out(world: &World, namespace: &str) -> Result<()> {
    eventually(|| {
        let deployments = world.list("Deployment", Some(namespace))?;
        let is_done = |deployment: &Value| {
            let status = &deployment["status"];
            status["observedGeneration"] == deployment["metadata"]["generation"]
                && ["replicas", "updatedReplicas", "readyReplicas"]
                    .iter()
                    .all(|count| status[count] == deployment["spec"]["replicas"])
        };
        ensure!(
            !deployments.is_empty() && deployments.iter().all(is_done),
            "{}\n{}",
            kubectl(world, &format!("-n {namespace} get deployments,pods"))?,
            logs(world, namespace)?
        );
        Ok(())
    })
}

/// No controller there has restarted, logged an error or shown a secret.
pub fn check_quiet(world: &World, namespace: &str) -> Result<()> {
    let logs = logs(world, namespace)?;
    ensure!(logs.contains("started") && !logs.contains("ERROR") && !logs.contains(SECRET_MARKER), "{logs}");
    for pod in controllers(world, namespace)? {
        let has_restarted =
            items(&pod["status"]["containerStatuses"]).iter().any(|container| container["restartCount"] != 0);
        let name = text(&pod["metadata"]["name"]);
        let before = || {
            kubectl(world, &format!("-n {namespace} logs --previous --all-containers {name}"))
                .unwrap_or_default()
        };
        ensure!(!has_restarted, "{name} has restarted: {}\n{}", pod["status"]["containerStatuses"], before());
    }
    Ok(())
}

fn controllers(world: &World, namespace: &str) -> Result<Vec<Value>> {
    let mut pods = world.list("Pod", Some(namespace))?;
    pods.retain(|pod| {
        pod["metadata"]["labels"]["app.kubernetes.io/part-of"] == "ballast"
            && pod["metadata"]["deletionTimestamp"].is_null()
    });
    Ok(pods)
}

fn logs(world: &World, namespace: &str) -> Result<String> {
    let of_pod = |pod: &Value| {
        kubectl(world, &format!("-n {namespace} logs --all-containers {}", text(&pod["metadata"]["name"])))
    };
    controllers(world, namespace)?.iter().map(of_pod).collect()
}
