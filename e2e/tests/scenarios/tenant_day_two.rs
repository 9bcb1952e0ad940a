//! Edits to a tenant that holds data.

use anyhow::{Result, ensure};
use e2e::{
    certificates::Authority,
    cluster::Image,
    objects::{ROOT, config_env, pool, tenant},
    s3::S3,
    user::{condition, ready_message},
    wait::{eventually, until},
    workspace::output,
    world::{TENANTS, World},
};
use serde_json::{Value, json};

use crate::{
    tenant_pods::{check_data, pods, roll_while_writing, s3, start_with_data, wait_replaced},
    tenants::TENANT,
};

crate::scenarios! {
    Pods a_pool_is_added_and_another_drained_only_when_asked,
    Pods a_pod_change_rolls_and_a_bad_one_is_undone,
    Pods what_servers_must_agree_on_restarts_them_together,
    Pods a_tenant_with_no_server_to_spare_restarts_only_when_asked,
}

fn edit(world: &World, spec: Value) -> Result<()> {
    world.patch("Tenant", TENANT, json!({"spec": spec})).map(drop)
}

fn annotate(world: &World, key: &str, value: Option<&str>) -> Result<()> {
    world.patch("Tenant", TENANT, json!({"metadata": {"annotations": {key: value}}})).map(drop)
}

/// Makes a change that must delete all servers at once, before any of them has come back.
fn restart_together(world: &World, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let (before, writes_before) = (pods(world)?, world.writes(TENANTS)?.len());
    change()?;
    wait_replaced(world, &before)?;
    let writes = world.writes(TENANTS)?.split_off(writes_before);
    let is_a_servers = |write: &e2e::audit::Request| {
        write.verb == "delete" && write.uri.contains("/pods/main-") && !write.uri.contains("image-check")
    };
    let unbroken = writes
        .chunk_by(|a, b| is_a_servers(a) && is_a_servers(b))
        .filter(|run| is_a_servers(&run[0]))
        .map(<[_]>::len)
        .max();
    ensure!(
        unbroken >= Some(before.len()),
        "the servers were not deleted in one go: {:?}",
        writes.iter().map(ToString::to_string).collect::<Vec<_>>()
    );
    Ok(())
}

fn a_pool_is_added_and_another_drained_only_when_asked(world: &mut World) -> Result<()> {
    let mut main = tenant("default");
    main["spec"]["pools"] = json!([pool("a", 2, 2)]);
    start_with_data(world, &main)?;
    // A pool that cannot start never reaches the servers, and can be taken back.
    let (before, mut stuck) = (pods(world)?, pool("stuck", 2, 2));
    stuck["volumeClaimTemplate"]["spec"]["storageClassName"] = "typo".into();
    edit(world, json!({"pools": [pool("a", 2, 2), stuck]}))?;
    world.wait_reason("Tenant", TENANT, "WaitingForPool")?;
    edit(world, json!({"pools": [pool("a", 2, 2)]}))?;
    world.wait_gone("Pod", "default/main-stuck-0")?;
    world.wait_gone("Pod", "default/main-stuck-1")?;
    assert_eq!(pods(world)?, before);

    // In first place, where MinIO must not see it.
    restart_together(world, || edit(world, json!({"pools": [pool("b", 2, 2), pool("a", 2, 2)]})))?;
    assert_eq!(world.get("Tenant", TENANT)?["status"]["drivesOnline"], 8);
    check_data(&s3(world)?)?;

    let before = pods(world)?;
    edit(world, json!({"pools": [pool("b", 2, 2)]}))?;
    let status = &world.wait_reason("Tenant", TENANT, "PoolNotDrained")?["status"];
    assert_eq!(
        [&status["currentState"], &status["healthStatus"]],
        ["Pool Decommissioning Not Allowed", "green"]
    );
    world.check_promises()?;
    assert_eq!(pods(world)?, before);

    // The volumes remember the pool and its place, when the Tenant and its StatefulSets do not.
    world.delete("Tenant", TENANT)?;
    until("the pods are gone", || Ok(pods(world)?.is_empty()))?;
    (main["spec"]["pools"], main["spec"]["subPath"]) = (json!([pool("b", 2, 2)]), "elsewhere".into());
    world.apply_all([&main])?;
    world.wait_reason("Tenant", TENANT, "UnsafeEdit")?;
    world.delete("Tenant", TENANT)?;
    main["spec"]["subPath"] = "".into();
    world.apply_all([&main])?;
    world.wait_until("Tenant", TENANT, |tenant| tenant["status"]["drivesOnline"] == 8)?;
    check_data(&s3(world)?)?;

    let before = pods(world)?;
    annotate(world, "ballast.dev/decommission", Some("a"))?;
    world.wait_gone("StatefulSet", "default/main-a")?;

    assert!(world.logs().contains("pool a is being drained"));
    wait_replaced(world, &before)?;
    // Its servers left the Service with the restart, and did not wait for the others to be back.
    let writes = world.writes(TENANTS)?;
    let last_delete = |of| writes.iter().rposition(|write| write.verb == "delete" && write.uri.contains(of));
    assert!(last_delete("/statefulsets/main-a").unwrap() <= last_delete("/pods/main-b-").unwrap() + 1);
    assert_eq!(world.get("Tenant", TENANT)?["status"]["drivesOnline"], 4);
    assert_eq!(world.list("PersistentVolumeClaim", None)?.len(), 12);
    check_data(&s3(world)?)
}

fn a_pod_change_rolls_and_a_bad_one_is_undone(world: &mut World) -> Result<()> {
    start_with_data(world, &tenant("default"))?;
    world.stop(TENANTS)?;
    annotate(world, "ballast.dev/restart", Some("now"))?;
    let plan = output(world.command(TENANTS)?.arg("plan"))?;
    assert!(
        plan.contains("restart: one server at a time") && plan.contains("main-a: spec.template"),
        "{plan}"
    );
    let mut controller = None;
    roll_while_writing(world, || world.spawn(TENANTS, &[]).map(|started| controller = Some(started)))?;
    world.look_after(controller.unwrap());

    let before = pods(world)?;
    annotate(world, "ballast.dev/restart", None)?;
    let mut unschedulable = pool("a", 4, 1);
    unschedulable["nodeSelector"] = json!({"no": "such-node"});
    edit(world, json!({"pools": [unschedulable]}))?;
    world.wait_until("Tenant", TENANT, |tenant| {
        ready_message(tenant).ends_with("3 to go; waiting for main-a-3")
    })?;
    edit(world, json!({"pools": [pool("a", 4, 1)]}))?;
    world.wait_ready("Tenant", TENANT)?;
    assert_eq!(pods(world)?.iter().filter(|(name, uid)| before[*name] == **uid).count(), 3);

    // Growing is refused by this class until it allows it, and that holds up nothing.
    let mut larger = pool("a", 4, 1);
    larger["volumeClaimTemplate"]["spec"]["resources"]["requests"]["storage"] = "2Gi".into();
    edit(world, json!({"pools": [larger], "buckets": [{"name": "meanwhile"}]}))?;
    let ready = world.wait_ready("Tenant", TENANT)?;
    assert_eq!(
        (&condition(&ready, "StorageNotResized")["status"], &ready["status"]["provisionedBuckets"]),
        (&json!("True"), &json!(true))
    );
    world.patch("StorageClass", "standard", json!({"allowVolumeExpansion": true}))?;
    for ordinal in 0..4 {
        world.wait_until("PersistentVolumeClaim", &format!("default/data0-main-a-{ordinal}"), |claim| {
            claim["spec"]["resources"]["requests"]["storage"] == "2Gi"
        })?;
    }
    world.wait_until("Tenant", TENANT, |tenant| condition(tenant, "StorageNotResized").is_null())?;
    check_data(&s3(world)?)
}

fn what_servers_must_agree_on_restarts_them_together(world: &mut World) -> Result<()> {
    const FORK: &str = "embedded.invalid:5000/fork/silo:any-tag";
    start_with_data(world, &tenant("default"))?;
    let before = pods(world)?;
    // Pods that could not be created stop the whole edit, and undoing it restarts nothing.
    edit(world, json!({"priorityClassName": "typo", "features": {"domains": {"console": "console.test"}}}))?;
    assert!(
        ready_message(&world.wait_reason("Tenant", TENANT, "Refused")?)
            .contains("no PriorityClass with name typo")
    );
    edit(world, json!({"priorityClassName": null, "features": null, "image": FORK}))?;
    assert!(ready_message(&world.wait_reason("Tenant", TENANT, "ImageNotPulled")?).contains(FORK));
    assert_eq!(
        (pods(world)?, &world.get("Tenant", TENANT)?["status"]["healthStatus"]),
        (before, &json!("green"))
    );
    restart_together(world, || {
        world.cluster.import(&Image::new(FORK, &[world.cluster.state.programs().find("minio")?], &["minio"]))
    })?;
    assert_eq!(world.get("Pod", "default/main-a-0")?["spec"]["containers"][0]["image"], FORK);
    check_data(&s3(world)?)?;

    let root = ("another-root", "another-password");
    restart_together(world, || world.put_secret("default/root", &[("config.env", &config_env(root))]))?;
    restart_together(world, || edit(world, json!({"requestAutoCert": false, "image": null})))?;
    assert_eq!(world.list("Pod", None)?.len(), 4);
    assert_eq!(world.get("Pod", "default/main-a-0")?["spec"]["containers"][0]["image"], FORK);
    check_data(&S3::new(&world.cluster, "default", root, "")?)
}

fn a_tenant_with_no_server_to_spare_restarts_only_when_asked(world: &mut World) -> Result<()> {
    let mut main = tenant("default");
    main["spec"]["pools"] = json!([pool("a", 2, 2)]);
    // It asks for public.crt, and the Secret has only ca.crt.
    main["spec"]["externalCaCertSecret"] = json!([{"name": "trusted"}]);
    world.put_secret("default/trusted", &[("ca.crt", &Authority::new("first")?.pair.certificate)])?;
    start_with_data(world, &main)?;

    let before = pods(world)?;
    world.put_secret("default/trusted", &[("ca.crt", &Authority::new("second")?.pair.certificate)])?;
    world.wait_until("Tenant", TENANT, |tenant| condition(tenant, "RestartDue")["status"] == "True")?;
    world.check_promises()?;
    assert_eq!(pods(world)?, before);
    restart_together(world, || annotate(world, "ballast.dev/restart", Some("now")))?;
    assert!(world.wait_event(TENANT, "NoServerToSpare")?.contains("restarts them together"));
    assert!(condition(&world.get("Tenant", TENANT)?, "RestartDue").is_null());

    // Its servers need a new CA to reach each other, so this restart waits for nobody.
    let (first, second) = (Authority::new("issuer")?, Authority::new("issuer")?);
    crate::rotation::put_serving_certificate(world, &first)?;
    restart_together(world, || {
        edit(
            world,
            json!({"requestAutoCert": false, "externalCertSecret": [{"name": "serving", "type": "cert-manager.io/v1"}]}),
        )
    })?;
    restart_together(world, || crate::rotation::put_serving_certificate(world, &second))?;
    eventually(|| check_data(&S3::new(&world.cluster, "default", ROOT, &second.pair.certificate)?))
}
