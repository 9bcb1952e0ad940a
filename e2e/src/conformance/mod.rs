//! `cargo e2e conformance DIR`: the replaced operators' own examples and CRDs, against ours.

mod dryrun;
mod nimbus;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::Args;
use common::objects::manifests::{self, Files};
use serde_json::Value;

use crate::{
    cluster::Mode,
    kes,
    user::{items, text},
    workspace::{self, output},
    world::{BINARIES, TENANTS, World},
};

#[derive(Args)]
pub struct Conformance {
    /// The third-party cases, laid out as CONTRIBUTING.md says
    folder: PathBuf,

    /// A static KES binary, to run a tenant that encrypts; without it that case is skipped
    #[arg(long, value_name = "FILE")]
    kes: Option<PathBuf>,

    /// The chainsaw binary, to run Nimbus's tests; without it they are skipped
    #[arg(long, value_name = "FILE")]
    chainsaw: Option<PathBuf>,

    /// Holds the engines' CRDs, in kubearmor/ and kyverno/ [default: crds, beside FOLDER]
    #[arg(long, value_name = "FOLDER")]
    engine_crds: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn skip(&mut self, case: &str, why: &str) {
        self.skipped += 1;
        println!("{case}: skipped, {why}");
    }

    fn record(&mut self, case: &str, result: Result<()>) {
        match result {
            Ok(()) => self.passed += 1,
            Err(_) => self.failed += 1,
        }
        println!(
            "{case}: {}",
            result.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".to_owned())
        );
    }
}

impl Conformance {
    pub fn run(&self) -> Result<()> {
        workspace::build("--bins")?;
        let folder = fs::canonicalize(&self.folder)
            .with_context(|| format!("cannot open {}", self.folder.display()))?;
        let (world, mut tally) = (World::new(Mode::ControlPlane)?, Tally::default());
        BINARIES.into_iter().try_for_each(|binary| world.install_crds(binary))?;

        let paths = [
            "tenants/resources/base/crds/minio.min.io_tenants.yaml",
            "tenants/resources/base/crds/sts.min.io_policybindings.yaml",
            "nimbus/config/crd/bases",
            "configuration-policy/deploy/crds",
        ];
        for theirs in (Files { paths: paths.map(|path| folder.join(path)).into() }).read()? {
            let name = text(&theirs.value["metadata"]["name"]);
            match world.find("CustomResourceDefinition", name)? {
                Some(ours) => tally.record(&format!("CRD {name}"), check_superset(&ours, &theirs.value)),
                None => tally.skip(&format!("CRD {name}"), "this release does not serve it"),
            }
        }
        for example in children(&folder.join("tenants/examples/kustomization"))? {
            let built = output(world.cluster.kubectl()?.arg("kustomize").arg(&example))?;
            if built.contains("\nkind: Tenant\n") {
                tally.record(&format!("tenant example {}", name_of(&example)), check_example(&world, &built));
            }
        }
        drop(world);
        for case in dryrun::cases(&folder.join("configuration-policy"))? {
            let how = if case.is_exact() { "exact output" } else { "same cause" };
            tally.record(&format!("dryrun {}, {how}", name_of(&case.folder)), case.check());
        }
        let nimbus = nimbus::Nimbus {
            folder: &folder.join("nimbus"),
            engine_crds: &self.engine_crds.clone().unwrap_or_else(|| folder.with_file_name("crds")),
            chainsaw: self
                .chainsaw
                .as_ref()
                .map(fs::canonicalize)
                .transpose()
                .context("cannot open --chainsaw")?,
        };
        nimbus.check(&mut tally)?;
        match &self.kes {
            Some(binary) => tally.record("a tenant with KES", kes::check(&fs::canonicalize(binary)?)),
            None => tally.skip("a tenant with KES", "pass --kes"),
        }
        println!("{} passed, {} failed, {} skipped", tally.passed, tally.failed, tally.skipped);
        ensure!(tally.failed == 0, "some cases failed");
        Ok(())
    }
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn name_of(path: &Path) -> impl std::fmt::Display {
    path.file_name().unwrap_or_default().display()
}

/// The API server accepts the Tenant, and all that it renders to unless it has a placeholder.
fn check_example(world: &World, built: &str) -> Result<()> {
    let file = world.cluster.state.write("example.yaml", built)?;
    let ran = world.command(TENANTS)?.args(["render", "-f"]).arg(file).output()?;
    let (mut rendered, warnings) = (String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?);
    ensure!(ran.status.success(), "{warnings}");
    ensure!(rendered.contains("\nkind: StatefulSet\n"), "no StatefulSet was rendered");
    if warnings.contains("looks like a placeholder") {
        rendered.clear();
    }
    let tenants = manifests::parse("example", built.as_bytes())?
        .into_iter()
        .filter(|manifest| manifest.value["kind"] == "Tenant");
    for manifest in tenants.chain(manifests::parse("render", rendered.as_bytes())?) {
        let (object, namespace) =
            (&manifest.value, manifest.value["metadata"]["namespace"].as_str().unwrap_or("default"));
        world.create_namespaces(&[namespace])?;
        let dry_run = kube::api::PostParams { dry_run: true, field_manager: None };
        let request = world
            .requests(text(&object["kind"]), Some(namespace))?
            .create(&dry_run, serde_json::to_vec(object)?)?;
        world.send(request).with_context(|| format!("{} {}", object["kind"], object["metadata"]["name"]))?;
    }
    Ok(())
}

/// Ours keeps every field of theirs, and demands none that theirs does not.
fn check_superset(ours: &Value, theirs: &Value) -> Result<()> {
    ensure!(
        ours["spec"]["scope"] == theirs["spec"]["scope"]
            && ours["spec"]["names"]["shortNames"] == theirs["spec"]["names"]["shortNames"],
        "the scope or the names differ"
    );
    let mut faults = BTreeSet::new();
    let [ours, theirs] = [ours, theirs].map(|crd| &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
    for (field, schema) in theirs["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(field, _)| !["apiVersion", "kind", "metadata"].contains(&field.as_str()))
    {
        compare(field, &ours["properties"][field], schema, &mut faults);
    }
    ensure!(faults.is_empty(), "{faults:#?}");
    Ok(())
}

fn compare(path: &str, ours: &Value, theirs: &Value, faults: &mut BTreeSet<String>) {
    if theirs.is_null() || ours["x-kubernetes-preserve-unknown-fields"] == true {
        return;
    } else if ours.is_null() || ours["type"] != theirs["type"] {
        faults.insert(format!("{path} is missing, or has another type"));
        return;
    }
    let demanded =
        items(&ours["required"]).iter().filter(|field| !items(&theirs["required"]).contains(field));
    faults.extend(demanded.map(|field| format!("{path}.{} is required", text(field))));
    let refused = items(&theirs["enum"])
        .iter()
        .filter(|value| ours["enum"].is_array() && !items(&ours["enum"]).contains(value));
    faults.extend(refused.map(|value| format!("{path} refuses {value}")));
    for (field, schema) in theirs["properties"].as_object().into_iter().flatten() {
        compare(&format!("{path}.{field}"), &ours["properties"][field], schema, faults);
    }
    for nested in ["items", "additionalProperties"] {
        compare(&format!("{path}[]"), &ours[nested], &theirs[nested], faults);
    }
}
