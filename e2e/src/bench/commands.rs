//! Commands as whole processes, from their start to a result that is checked.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Result, ensure};
use common::objects::manifests::to_yaml;
use serde_json::json;

use super::{
    report::Measured,
    workloads::{create_namespaces, namespace},
};
use crate::{
    certificates::Authority,
    cluster::Mode,
    intents::{binding, intent},
    objects::{ROOT, config_env, configuration_policy, secret, tenant},
    workspace,
    world::{POLICIES, TENANTS, TRUST, World},
};

pub const USUAL_SIZE: usize = 1000;

type Run = fn(usize, Option<&Path>) -> Result<Measured>;

/// Each takes a size, and the peer's binary to run in place of ours. Only `dryrun` has one.
pub const ALL: [(&str, Run); 5] = [
    ("dryrun", dryrun),
    ("render-tenants", render_tenants),
    ("render-bindings", render_bindings),
    ("inspect", inspect),
    ("once", once),
];

/// One policy over a Deployment in each namespace, a tenth of which differ.
fn dryrun(size: usize, peer: Option<&Path>) -> Result<Measured> {
    let folder = tempfile::tempdir()?;
    write_policy_and_cluster(folder.path(), size)?;
    let mut command =
        Command::new(peer.map_or_else(|| workspace::binary(POLICIES), |peer| Ok(peer.to_owned()))?);
    command.args(peer.is_none().then_some("dryrun")).args([
        "--no-colors",
        "-p",
        "policy.yaml",
        "cluster.yaml",
    ]);
    time(command.current_dir(&folder), 2, "\n+  replicas: 2\n", size.div_ceil(10))
}

fn render_tenants(size: usize, _: Option<&Path>) -> Result<Measured> {
    let inputs =
        |name: String| [secret(&format!("{name}/root"), &[("config.env", &config_env(ROOT))]), tenant(&name)];
    let file = to_yaml(&(0..size).map(namespace).flat_map(inputs).collect::<Vec<_>>())?;
    time_on_file(TENANTS, "render -f", &file, "\nkind: StatefulSet\n", size)
}

fn render_bindings(size: usize, _: Option<&Path>) -> Result<Measured> {
    let bindings = (0..size).map(|index| binding(&namespace(index), "web", &["dns"], "web"));
    let file =
        to_yaml(&bindings.chain([intent("dns", "dnsManipulation", "Block", json!({}))]).collect::<Vec<_>>())?;
    time_on_file(POLICIES, "render -f", &file, "\nkind: NetworkPolicy\n", size)
}

fn inspect(size: usize, _: Option<&Path>) -> Result<Measured> {
    let authorities = (0..size).map(|index| Ok(Authority::new(&namespace(index))?.pair.certificate));
    time_on_file(
        TRUST,
        "inspect --output=json",
        &authorities.collect::<Result<String>>()?,
        "\"sha256\"",
        size,
    )
}

/// The Job, with a copy to make in each namespace.
fn once(size: usize, _: Option<&Path>) -> Result<Measured> {
    let world = World::new(Mode::ControlPlane)?;
    world.install(TRUST)?;
    create_namespaces(&world, size)?;
    let flags = [
        "once",
        "--cluster-ca",
        "--target-kind=configmap",
        "--target-name=roots",
        "--target-namespace=load-*",
    ];
    let measured = time(world.command(TRUST)?.args(flags), 0, "error", 0)?;
    let copies =
        world.list("ConfigMap", None)?.iter().filter(|copy| copy["metadata"]["name"] == "roots").count();
    ensure!(copies == size, "the Job made {copies} copies");
    Ok(Measured { writes: world.writes(TRUST)?.len(), ..measured })
}

fn time_on_file(binary: &str, arguments: &str, content: &str, words: &str, count: usize) -> Result<Measured> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, content)?;
    time(
        Command::new(workspace::binary(binary)?).args(arguments.split(' ')).arg(file.path()),
        0,
        words,
        count,
    )
}

/// It must end with `code`, and print `words` so many times.
fn time(command: &mut Command, code: i32, words: &str, count: usize) -> Result<Measured> {
    let started = Instant::now();
    let ran = command.stdin(Stdio::null()).output()?;
    let measured = Measured::time("whole process", started.elapsed());
    let (found, errors) =
        (String::from_utf8(ran.stdout)?.matches(words).count(), String::from_utf8(ran.stderr)?);
    ensure!(
        ran.status.code() == Some(code) && found == count,
        "{} with {words:?} {found} times: {errors}",
        ran.status
    );
    Ok(measured)
}

fn write_policy_and_cluster(folder: &Path, size: usize) -> Result<()> {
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
