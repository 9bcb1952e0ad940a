//! `cargo demo`: the three controllers at work, on the manifests in `deploy/examples`.

use anyhow::{Context, Result, ensure};

use crate::{
    cluster::{Mode, cgroup_version, check_pods_can_run},
    installation,
    objects::fingerprints,
    s3::S3,
    user::secret_text,
    wait::eventually,
    workspace::{self, output},
    world::{BINARIES, SYSTEM_NAMESPACE, World},
};

/// Returns the running world, and why pods cannot run in it, if they cannot.
pub fn tour() -> Result<(World, Result<()>)> {
    workspace::build("--bins")?;
    let pods = check_pods_can_run();
    match &pods {
        Ok(()) => step(&format!("Starting Kubernetes, with one node on cgroup v{}", cgroup_version())),
        Err(why) => step(&format!("Starting Kubernetes with no node, so no pod will run: {why:#}")),
    }
    let mut world = World::new(if pods.is_ok() { Mode::WithNode } else { Mode::ControlPlane })?;
    if pods.is_ok() {
        install(&world)?;
    } else {
        step("Starting tenant-controller, cert-manager-sync and policy-controller, as processes");
        BINARIES.into_iter().try_for_each(|binary| world.run(binary, &[]))?;
    }

    tenant(&world)?;
    let bundle = trust(&world)?;
    if pods.is_ok() {
        object(&world, &bundle)?;
    }
    contents(&world)?;
    intent(&world)?;
    configuration(&world)?;
    Ok((world, pods))
}

fn step(title: &str) {
    println!("\n==> {title}");
}

/// Runs kubectl in the cluster's folder, and prints the command and its output.
fn show(world: &World, arguments: &str) -> Result<()> {
    println!("    $ kubectl {arguments}");
    let arguments = arguments.split(' ').map(|argument| argument.trim_matches('\''));
    output(world.cluster.kubectl()?.args(arguments))?.lines().for_each(|line| println!("    {line}"));
    Ok(())
}

fn apply_example(world: &World, name: &str) -> Result<()> {
    let path = format!("deploy/examples/{name}.yaml");
    world.cluster.state.write(&path, workspace::read(&path)?)?;
    show(world, &format!("apply -f {path}"))
}

fn install(world: &World) -> Result<()> {
    step("The three controllers are installed with Kustomize, and run as pods");
    installation::load_images(world)?;
    for arguments in [
        "create namespace ballast-system",
        "apply --server-side -k deploy/crds",
        "apply -k deploy/overlays/suite",
    ] {
        println!("    $ kubectl {arguments}");
        installation::kubectl(world, arguments)?;
    }
    installation::wait_rolled_out(world, SYSTEM_NAMESPACE)?;
    show(world, "-n ballast-system get deployments")
}

fn tenant(world: &World) -> Result<()> {
    step("A Tenant becomes four MinIO servers with TLS");
    apply_example(world, "tenant")?;
    let reason = if world.cluster.has_node() { "Reconciled" } else { "WaitingForServers" };
    world.wait_reason("Tenant", "storage/main", reason)?;
    world.wait_until("StatefulSet", "storage/main-pool-0", |pool| {
        pool["status"][if world.cluster.has_node() { "readyReplicas" } else { "replicas" }] == 4
    })?;
    show(world, "-n storage get tenants,pods")
}

fn trust(world: &World) -> Result<String> {
    step("A CA Secret with only ca.crt reaches every namespace that has a Tenant");
    let ca = world.cluster.ca_certificate();
    world.create_namespaces(&["minio-operator"])?;
    show(world, "-n minio-operator create secret generic operator-ca-tls --from-file=pki/ca.crt")?;
    let copy = world.wait_for("Secret", "storage/operator-ca-bundle")?;
    for key in ["public.crt", "tls.crt", "ca.crt"] {
        ensure!(
            fingerprints([secret_text(&copy, key).as_str()])? == fingerprints([ca])?,
            "the copy's {key} is not the CA"
        );
    }
    show(world, "-n storage get secret operator-ca-bundle")?;
    Ok(secret_text(&copy, "ca.crt"))
}

fn object(world: &World, bundle: &str) -> Result<()> {
    const CONTENT: &str = "Hello from Ballast";
    step("A client that trusts only that bundle writes an object and reads it back");
    let s3 = S3::new(&world.cluster, "storage", ("admin", "change-this-password"), bundle)?;
    eventually(|| s3.put("reports", "hello.txt", CONTENT))?;
    let read = s3.get("reports", "hello.txt")?;
    println!("    $ mc cp hello.txt tenant/reports/ && mc cat tenant/reports/hello.txt\n    {read}");
    ensure!(read == CONTENT, "the object came back changed");
    Ok(())
}

fn contents(world: &World) -> Result<()> {
    step("A Bucket, an AccessPolicy and an AccessKey become a Secret for any S3 client");
    apply_example(world, "bucket")?;
    if !world.cluster.has_node() {
        world.wait_reason("AccessKey", "storage/uploader", "Unavailable")?;
        return show(world, "-n storage get ballast");
    }
    world.wait_reason("AccessKey", "storage/uploader", "Available")?;
    show(world, "-n storage get ballast")?;
    let s3 = S3::from_secret(&world.cluster, &world.get("Secret", "storage/uploader-s3")?)?;
    for (bucket, is_granted) in [("uploads", true), ("reports", false)] {
        let is_allowed = s3.is_allowed(&["ls", &format!("tenant/{bucket}")])?;
        println!("    $ mc ls tenant/{bucket}\n    {}", if is_allowed { "allowed" } else { "refused" });
        ensure!(is_allowed == is_granted, "the key's rights to {bucket} are wrong");
    }
    Ok(())
}

fn intent(world: &World) -> Result<()> {
    step("A security intent and its binding become a NetworkPolicy");
    apply_example(world, "intent")?;
    world.wait_ready("SecurityIntentBinding", "default/web")?;
    world.get("NetworkPolicy", "default/web-dnsmanipulation")?;
    show(world, "get securityintentbindings,networkpolicies")
}

fn configuration(world: &World) -> Result<()> {
    step("A ConfigurationPolicy creates a ConfigMap, and undoes an edit to it");
    world.create_namespaces(&["team-a"])?;
    apply_example(world, "configuration-policy")?;
    let wanted = world.wait_for("ConfigMap", "team-a/storage")?["data"].take();
    show(world, r#"-n team-a patch configmap storage -p '{"data":{"endpoint":"wrong"}}'"#)?;
    world
        .wait_until("ConfigMap", "team-a/storage", |found| found["data"] == wanted)
        .context("the edit was not undone")?;
    world.wait_ready("ConfigurationPolicy", &format!("{SYSTEM_NAMESPACE}/storage-endpoint"))?;
    show(world, "-n team-a get configmap storage -o jsonpath={.data}")?;
    show(world, "get configurationpolicies -A")
}
