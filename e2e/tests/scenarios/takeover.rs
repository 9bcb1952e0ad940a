//! Taking over from the MinIO Operator, with no operator at hand: these are the objects that it
//! leaves, with a shell in place of its helpers.

use std::process::Command;

use anyhow::{Context, Result};
use e2e::{
    cluster::Image,
    objects::{ROOT, config_env, tenant},
    programs::MINIO_IMAGE,
    user::{items, text},
    wait::{eventually, until},
    workspace::{self, output},
    world::{TENANTS, World},
};
use serde_json::json;

use crate::{
    tenant_pods::{check_data, pods, roll_while_writing, s3},
    tenants::{TENANT, create},
};

crate::scenarios! {
    Pods no_pod_restarts_until_the_tenant_changes,
    ControlPlane the_two_operators_never_act_at_once,
    ControlPlane the_guide_retires_the_old_operator_and_keeps_what_matters,
}

const HELPER_IMAGE: &str = "embedded.invalid/helper:1";
const LEASE: &str = "minio-operator/minio-operator-lock";

/// Creates objects as the operator does, under its field manager.
fn create_as_operator(world: &World, manifests: &str) -> Result<()> {
    let file = world.cluster.state.write("inherited.yaml", manifests)?;
    output(world.cluster.kubectl()?.args(["create", "--field-manager=minio-operator", "-f"]).arg(file))
        .map(drop)
}

fn no_pod_restarts_until_the_tenant_changes(world: &mut World) -> Result<()> {
    world.install(TENANTS)?;
    world.cluster.import(&Image::new(
        HELPER_IMAGE,
        &[world.cluster.state.programs().find("busybox")?],
        &["busybox"],
    ))?;
    let mut main = tenant("default");
    main["spec"]["poolsMetadata"] = json!({"labels": {"going": "soon"}});
    create(world, &main)?;
    let names = [
        "minio.default.svc.cluster.local",
        "minio.default",
        "minio.default.svc",
        "*.main-hl.default.svc.cluster.local",
        "*.default.svc.cluster.local",
    ];
    let pair = world.cluster.authority.issue("inherited", None, &names)?;
    let mut inherited = include_str!("inherited.yaml").to_owned();
    for (name, value) in [
        ("$UID", world.get("Tenant", TENANT)?["metadata"]["uid"].take()),
        ("$MINIO_IMAGE", MINIO_IMAGE.into()),
        ("$HELPER_IMAGE", HELPER_IMAGE.into()),
        ("$CERTIFICATE", pair.certificate.as_str().into()),
        ("$KEY", pair.key.into()),
        ("$CREDENTIALS", config_env(ROOT).into()),
    ] {
        inherited = inherited.replace(name, &value.to_string());
    }
    create_as_operator(world, &inherited)?;
    world.wait_until("StatefulSet", "default/main-a", |pool| pool["status"]["readyReplicas"] == 4)?;
    // The operator's pods have no probes, so they are ready before they can take a write.
    for server in pods(world)?.keys() {
        eventually(|| s3(world)?.at_server(server).put("data", "first", "written first"))?;
    }
    let (before, template) =
        (pods(world)?, world.get("StatefulSet", "default/main-a")?["spec"]["template"].take());

    let plan = output(world.command(TENANTS)?.arg("plan"))?;
    assert!(plan.contains("restart: none") && plan.contains("take over StatefulSet main-a"), "{plan}");
    assert!(world.writes(TENANTS)?.is_empty());
    world.start(TENANTS, &[])?;
    world.wait_ready("Tenant", TENANT)?;
    world.check_promises()?;
    assert_eq!(
        (pods(world)?, &world.get("StatefulSet", "default/main-a")?["spec"]["template"]),
        (before, &template)
    );
    assert_eq!(
        e2e::user::secret_text(&world.get("Secret", "default/main-tls")?, "public.crt"),
        pair.certificate
    );
    check_data(&s3(world)?)?;

    roll_while_writing(world, || {
        world.patch("Tenant", TENANT, json!({"spec": {"poolsMetadata": null}})).map(drop)
    })?;
    let pod = world.get("Pod", "default/main-a-0")?;
    assert_eq!(
        (items(&pod["spec"]["containers"]).len(), items(&pod["spec"]["initContainers"]).len()),
        (1, 0)
    );
    assert!(pod["metadata"]["labels"]["going"].is_null());
    world.wait_gone("Role", "default/main-role")?;
    check_data(&s3(world)?)
}

fn the_two_operators_never_act_at_once(world: &mut World) -> Result<()> {
    let hold = |world: &World, holder: &str| {
        let spec = json!({"holderIdentity": holder, "leaseDurationSeconds": 600});
        let metadata = json!({"namespace": "minio-operator", "name": "minio-operator-lock"});
        world.apply_all([&json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})])
    };
    world.create_namespaces(&["minio-operator"])?;
    hold(world, "minio-operator-pod")?;
    world.run(TENANTS, &[])?;
    create(world, &tenant("default"))?;
    world.check_promises()?;
    assert!(world.writes(TENANTS)?.is_empty());

    // It lets go when it stops.
    hold(world, "")?;
    world.wait_reason("Tenant", TENANT, "WaitingForServers")?;
    assert_eq!(world.get("Lease", LEASE)?["spec"]["holderIdentity"], "ballast-tenant-controller");

    let warnings = world.logs().matches("holds its Lease").count();
    hold(world, "minio-operator-pod")?;
    until("the controller stands aside", || Ok(world.logs().matches("holds its Lease").count() > warnings))?;
    world.delete("Service", "default/minio")?;
    world.check_promises()?;
    assert_eq!(world.find("Service", "default/minio")?, None);
    Ok(())
}

fn the_guide_retires_the_old_operator_and_keeps_what_matters(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    create(world, &tenant("default"))?;
    create_as_operator(world, include_str!("old-operator.yaml"))?;
    let uid = world.get("Deployment", "minio-operator/minio-operator")?["metadata"]["uid"].take();
    let owned = json!({"metadata": {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "minio-operator", "uid": uid}]}});
    for name in ["sts-tls", "witness"] {
        world.patch("Secret", &format!("minio-operator/{name}"), owned.clone())?;
    }

    run_from_the_guide(world, "retire")?;
    // With the witness gone, the garbage collector has dealt with the Deployment.
    world.wait_gone("Secret", "minio-operator/witness")?;
    let left: Vec<_> = ["Secret", "Service"]
        .iter()
        .flat_map(|kind| world.list(kind, Some("minio-operator")).unwrap())
        .collect();
    assert_eq!(
        left.iter().map(|object| text(&object["metadata"]["name"])).collect::<Vec<_>>(),
        ["sts-tls", "sts"]
    );
    world.wait_reason("Tenant", TENANT, "WaitingForServers").map(drop)
}

pub fn run_from_the_guide(world: &World, step: &str) -> Result<()> {
    let guide = workspace::read("docs/takeover.md")?;
    let (commands, _) = guide
        .split_once(&format!("```sh {step}\n"))
        .and_then(|(_, rest)| rest.split_once("```"))
        .context("the guide has no such step")?;
    let mut shell: Command = world.cluster.command("/bin/sh")?;
    output(shell.env("KUBECONFIG", world.cluster.kubeconfig()).args(["-ec", commands])).map(drop)
}
