//! `dryrun` as a whole process: one policy over a Deployment in each namespace, a tenth of which differ.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Result, ensure};
use common::objects::manifests::to_yaml;
use serde_json::json;

use super::{round::Measured, workloads::namespace};
use crate::{objects::configuration_policy, workspace, world::POLICIES};

pub const NAME: &str = "dryrun";
pub const USUAL_SIZE: usize = 1000;

/// Ours, unless the peer's binary is given.
pub fn run(size: usize, peer: Option<&Path>) -> Result<Vec<Measured>> {
    let folder = tempfile::tempdir()?;
    write_files(folder.path(), size)?;
    let mut command =
        Command::new(peer.map_or_else(|| workspace::binary(POLICIES), |peer| Ok(peer.to_owned()))?);
    command.args(peer.is_none().then_some(NAME)).args(["--no-colors", "-p", "policy.yaml", "cluster.yaml"]);

    let started = Instant::now();
    let ran = command.current_dir(&folder).stdin(Stdio::null()).output()?;
    let seconds = started.elapsed().as_secs_f64();
    let diffs = String::from_utf8(ran.stdout)?.matches("\n+  replicas: 2\n").count();
    ensure!(
        ran.status.code() == Some(2) && diffs == size.div_ceil(10),
        "{} with {diffs} diffs: {}",
        ran.status,
        String::from_utf8(ran.stderr)?
    );
    Ok(vec![Measured {
        phase: "whole process",
        seconds,
        cut_off: false,
        writes: 0,
        reads: 0,
        cpu_seconds: None,
        peak_rss_mib: None,
    }])
}

fn write_files(folder: &Path, size: usize) -> Result<()> {
    let deployment = |metadata, replicas| {
        let container = json!({"name": "web", "image": "web:1", "ports": [{"containerPort": 80}], "args": ["serve", "--quiet"]});
        let spec = json!({"replicas": replicas, "template": {"spec": {"containers": [container]}}});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    };
    let mut policy = configuration_policy("replicas", "", "");
    policy["spec"]["namespaceSelector"] = json!({"include": ["load-*"]});
    policy["spec"]["object-templates"][0]["objectDefinition"] = deployment(json!({"name": "web"}), 2);
    let objects = (0..size).flat_map(|index| {
        [
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace(index)}}),
            deployment(
                json!({"namespace": namespace(index), "name": "web"}),
                if index.is_multiple_of(10) { 1 } else { 2 },
            ),
        ]
    });
    fs::write(folder.join("policy.yaml"), to_yaml(&[policy])?)?;
    Ok(fs::write(folder.join("cluster.yaml"), to_yaml(&objects.collect::<Vec<_>>())?)?)
}
