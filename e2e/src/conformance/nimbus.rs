//! Nimbus's own tests and examples against ours, with the engines' real CRDs.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use common::{
    api::Key,
    objects::manifests::{Files, Manifest, drop_nulls},
};
use serde_json::{Value, json};

use super::{Tally, children};
use crate::{
    cluster::Mode,
    intents::{self, CVE, binding, cluster_binding, intent},
    user::text,
    wait::until,
    world::{POLICIES, World},
};

pub struct Nimbus<'a> {
    pub folder: &'a Path,
    pub engine_crds: &'a Path,
    pub chainsaw: Option<PathBuf>,
}

impl Nimbus<'_> {
    pub(super) fn check(&self, tally: &mut Tally) -> Result<()> {
        let mut world = World::new(Mode::ControlPlane)?;
        intents::install_alone(&world)?;
        for crd in read(["kubearmor", "kyverno"].map(|engine| self.engine_crds.join(engine)))? {
            world.apply_all([&crd.value])?;
            world.resource(text(&crd.value["spec"]["names"]["kind"]))?;
        }
        // One suite counts no engine's policies, and the other all of them.
        for (suite, flags) in [("controllers", &["--engines=none"][..]), ("e2e", &[])] {
            world.start(POLICIES, flags)?;
            for test in files_under(&self.folder.join("tests").join(suite))? {
                let Some(test) = test.parent().filter(|_| test.ends_with("chainsaw-test.yaml")) else {
                    continue;
                };
                let case = format!("chainsaw {}", test.strip_prefix(self.folder)?.display());
                match &self.chainsaw {
                    Some(chainsaw) => tally.record(&case, self.run_chainsaw(&world, chainsaw, test)),
                    None => tally.skip(&case, "pass --chainsaw"),
                }
            }
            world.stop(POLICIES)?;
        }

        world.create_namespaces(&["dev", "staging", "ns-1"])?;
        intents::add_scanner(&world)?;
        intents::add_patch_data(&world)?;
        world.start(POLICIES, &[])?;
        for scope in ["namespaced", "clusterscoped"] {
            for example in files_under(&self.folder.join("examples").join(scope))? {
                let case = format!("intent {}", example.strip_prefix(self.folder)?.display());
                let objects = read([example])?.into_iter().map(|manifest| manifest.value).collect();
                tally.record(&case, check_enforced(&mut world, objects));
            }
        }
        for (case, objects) in every_intent() {
            tally.record(&format!("intent {case}"), check_enforced(&mut world, objects));
        }
        tally.record("intents are quiet", world.check_promises());
        Ok(())
    }

    fn run_chainsaw(&self, world: &World, chainsaw: &Path, test: &Path) -> Result<()> {
        let mut command = world.cluster.command(chainsaw)?;
        command.args(["test", "--no-color", "--config"]).arg(self.folder.join("tests/chainsaw-config.yaml"));
        let ran =
            command.arg("--test-dir").arg(test).env("KUBECONFIG", world.cluster.kubeconfig()).output()?;
        let said = String::from_utf8_lossy(&ran.stdout) + String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.success() && said.contains("Passed  tests 1"), "{said}");
        Ok(())
    }
}

/// Each id through each kind of binding that can take it, with a selector that is more than labels.
fn every_intent() -> Vec<(String, Vec<Value>)> {
    let (both, namespaced, cluster) = ([true, true], [true, false], [false, true]);
    let table = [
        (
            "dnsManipulation",
            "Block",
            json!({"leaveOtherPortsOpen": ["true"], "dnsCidrs": ["169.254.20.10/32"]}),
            both,
        ),
        ("denyExternalNetworkAccess", "Block", json!({}), both),
        ("swDeploymentTools", "Audit", json!({}), both),
        ("unAuthorizedSaTokenAccess", "Block", json!({"refusePods": ["true"]}), both),
        ("preventExecutionFromTempOrLogsFolders", "Block", json!({}), both),
        ("escapeToHost", "Audit", json!({"psaLevel": ["restricted"]}), both),
        ("cocoWorkload", "Block", json!({"runtimeClass": ["kata"]}), both),
        ("virtualPatch", "Block", json!({"cveList": [CVE]}), namespaced),
        ("assessTLS", "Audit", json!({"external_addresses": ["db.example:5432"]}), cluster),
    ];
    let mut cases = Vec::new();
    for (id, action, params, can_bind) in table {
        let bindings = [
            binding("dev", "b", &["i"], "web"),
            cluster_binding("b", &["i"], json!({"excludeNames": ["dev"]})),
        ];
        for (mut binding, _) in bindings.into_iter().zip(can_bind).filter(|(_, can)| *can) {
            binding["spec"]["cel"] = json!(["labels.tier in ['front', 'back']"]);
            cases.push((
                format!("{id} by a {}", text(&binding["kind"])),
                vec![intent("i", id, action, params.clone()), binding],
            ));
        }
    }
    cases
}

/// A binding is ready only if the API server has accepted all that it generates.
fn check_enforced(world: &mut World, mut objects: Vec<Value>) -> Result<()> {
    for binding in objects.iter_mut().filter(|object| object["kind"] == intents::BINDING) {
        binding["metadata"]["namespace"] =
            binding["metadata"]["namespace"].as_str().unwrap_or("default").into();
    }
    // As `kubectl apply` does.
    objects.iter_mut().for_each(drop_nulls);
    let path = |object: &Value| {
        Ok::<_, anyhow::Error>(Key::of(&serde_json::from_value(object["metadata"].clone())?).to_string())
    };
    world.apply_all(&objects)?;
    let is_enforced = objects
        .iter()
        .try_for_each(|object| world.wait_ready(text(&object["kind"]), &path(object)?).map(drop));
    world.settle()?;
    for object in &objects {
        world.delete(text(&object["kind"]), &path(object)?)?;
    }
    for kind in [
        "NimbusPolicy",
        "NetworkPolicy",
        "KubeArmorPolicy",
        "Policy",
        "ClusterPolicy",
        "ValidatingAdmissionPolicy",
        "CronJob",
    ] {
        until(&format!("no {kind} is left"), || Ok(world.list(kind, None)?.is_empty()))?;
    }
    is_enforced
}

fn read(paths: impl Into<Vec<PathBuf>>) -> Result<Vec<Manifest>> {
    Files { paths: paths.into() }.read()
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in children(folder)? {
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    Ok(files)
}
