//! Tenants on real pods.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};
use e2e::{
    contents::minio_address,
    objects::{ROOT, pool, tenant},
    s3::S3,
    user::{condition, items, ready_message, secret_text, text},
    wait::{eventually, until},
    workspace::output,
    world::{SECRET_MARKER, TENANTS, World},
};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::tenants::{TENANT, create};

crate::scenarios! {
    Pods four_servers_come_up_with_tls_and_outlive_their_tenant,
    Pods users_buckets_and_bucket_dns_are_provisioned,
    Pods a_dead_tenant_is_never_green_and_delays_no_other,
}

pub fn s3(world: &World) -> Result<S3<'_>> {
    S3::new(&world.cluster, "default", ROOT, world.cluster.ca_certificate())
}

/// Starts the controller and the Tenant, and stores an object.
pub fn start_with_data(world: &mut World, tenant: &Value) -> Result<()> {
    world.run(TENANTS, &[])?;
    create(world, tenant)?;
    world.wait_ready("Tenant", TENANT)?;
    eventually(|| s3(world)?.put("data", "first", "written first"))
}

pub fn check_data(s3: &S3<'_>) -> Result<()> {
    assert_eq!(eventually(|| s3.get("data", "first"))?, "written first");
    Ok(())
}

/// The server pods' UIDs, by name.
pub fn pods(world: &World) -> Result<BTreeMap<String, String>> {
    let servers = world
        .list("Pod", Some("default"))?
        .into_iter()
        .filter(|pod| pod["metadata"]["labels"]["v1.min.io/tenant"] == "main");
    Ok(servers
        .map(|pod| (text(&pod["metadata"]["name"]).to_owned(), text(&pod["metadata"]["uid"]).to_owned()))
        .collect())
}

/// Waits until none of these pods is left and the tenant is ready again.
pub fn wait_replaced(world: &World, before: &BTreeMap<String, String>) -> Result<()> {
    for allowed in (0..before.len()).rev() {
        eventually(|| {
            let now = pods(world)?;
            let left = before.iter().filter(|(name, uid)| now.get(*name) == Some(uid)).count();
            ensure!(left <= allowed, "old pods remain: {}", world.get("Tenant", TENANT)?["status"]);
            Ok(())
        })?;
    }
    world.wait_ready("Tenant", TENANT).map(drop)
}

/// Runs `change` while `client` is called over and over. Any failure of the client is a failure.
pub fn while_running(
    client: impl Fn(usize) -> Result<()> + Sync,
    change: impl FnOnce() -> Result<()>,
) -> Result<usize> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let calls = scope.spawn(|| {
            (0..)
                .take_while(|_| !done.load(Ordering::Relaxed))
                .try_fold(0, |calls, index| client(index).map(|()| calls + 1))
        });
        let changed = {
            let _stop = Stop(&done);
            change()
        };
        calls.join().unwrap().and_then(|calls| changed.map(|()| calls))
    })
}

/// Makes a change that must restart the servers one at a time, and writes throughout.
pub fn roll_while_writing(world: &World, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let (s3, before) = (s3(world)?, pods(world)?);
    let write = |index: usize| {
        let servers = world.list("Pod", Some("default"))?;
        let is_up = |pod: &&Value| {
            pod["metadata"]["deletionTimestamp"].is_null() && condition(pod, "Ready")["status"] == "True"
        };
        ensure!(servers.iter().filter(is_up).count() + 1 >= before.len(), "more than one server is down");
        let began = Timestamp::now();
        s3.put("data", &format!("object-{index}"), &index.to_string())
            .with_context(|| format!("the write that began at {began} failed at {}", Timestamp::now()))
    };
    let written = while_running(write, || change().and_then(|()| wait_replaced(world, &before)))?;
    assert!(written > 0);
    let names: Vec<_> = (0..written).map(|index| format!("tenant/data/object-{index}")).collect();
    let read_back =
        s3.run(&["cat"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>())?;
    assert_eq!(read_back, (0..written).map(|index| index.to_string()).collect::<String>());
    Ok(())
}

fn four_servers_come_up_with_tls_and_outlive_their_tenant(world: &mut World) -> Result<()> {
    let mut main = tenant("default");
    main["spec"]["pools"][0]["annotations"] = json!({"backup.velero.io/backup-volumes": "storage"});
    start_with_data(world, &main)?;
    let status =
        &world.wait_until("Tenant", TENANT, |tenant| tenant["status"]["availableReplicas"] == 4)?["status"];
    assert_eq!(
        [&status["currentState"], &status["healthStatus"], &status["pools"][0]["state"]],
        ["Initialized", "green", "PoolInitialized"]
    );
    assert_eq!([&status["drivesOnline"], &status["writeQuorum"]], [4, 3]);
    assert_eq!(status["usage"]["capacity"].as_i64().unwrap() * 2, status["usage"]["rawCapacity"]);
    let pod = world.get("Pod", "default/main-a-0")?;
    assert_eq!(
        (items(&pod["spec"]["containers"]).len(), pod["spec"].to_string().contains("kube-api-access")),
        (1, false)
    );
    let metrics = world.controller(TENANTS)?.metrics(&world.cluster)?;
    assert_eq!(metrics.sum(r#"ballast_tenant_drives{namespace="default",state="online""#), 4.0);
    assert!(metrics.sum("ballast_tenant_certificate_expiry_timestamp_seconds") > 0.0);

    let stranger = e2e::certificates::Authority::new("stranger")?.pair.certificate;
    let refused =
        S3::new(&world.cluster, "default", ROOT, &stranger)?.get("data", "first").unwrap_err().to_string();
    assert!(refused.contains("certificate signed by unknown authority"), "{refused}");

    // One server may be drained away, and not a second.
    world.wait_until("PodDisruptionBudget", "default/main-a", |budget| {
        budget["status"]["disruptionsAllowed"] == 1
    })?;
    let evict = |pod: &str| {
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        let file = world.cluster.state.write("eviction.json", eviction.to_string())?;
        output(
            world
                .cluster
                .kubectl()?
                .args(["create", "--raw", &format!("/api/v1/namespaces/default/pods/{pod}/eviction"), "-f"])
                .arg(file),
        )
    };
    world.patch("Node", "node", json!({"spec": {"unschedulable": true}}))?;
    evict("main-a-0")?;
    assert!(evict("main-a-1").unwrap_err().to_string().contains("disruption budget"));
    world.wait_until("Tenant", TENANT, |tenant| tenant["status"]["healthStatus"] == "yellow")?;
    world.patch("Node", "node", json!({"spec": {"unschedulable": false}}))?;

    world.delete("Tenant", TENANT)?;
    until("the pods are gone", || Ok(pods(world)?.is_empty()))?;
    world.apply_all([&main])?;
    world.wait_ready("Tenant", TENANT)?;
    check_data(&s3(world)?)
}

fn users_buckets_and_bucket_dns_are_provisioned(world: &mut World) -> Result<()> {
    world.add_schemaless_kind("monitoring.coreos.com/v1", "PodMonitor", "Namespaced")?;
    world.run(TENANTS, &[])?;
    let mut main = tenant("default");
    let spec = &mut main["spec"];
    (spec["pools"], spec["users"]) = (json!([pool("a", 1, 4)]), json!([{"name": "late"}, {"name": "early"}]));
    spec["buckets"] = json!([{"name": "plain"}, {"name": "locked", "objectLock": true, "region": "north"}]);
    spec["env"] = json!([{"name": "MINIO_SITE_REGION", "value": "north"}]);
    (spec["features"], spec["prometheusOperator"]) =
        (json!({"bucketDNS": true, "enableSFTP": true}), true.into());
    world.put_secret(
        "default/early",
        &[("CONSOLE_ACCESS_KEY", "early\n"), ("CONSOLE_SECRET_KEY", SECRET_MARKER)],
    )?;
    create(world, &main)?;

    let waiting = world.wait_reason("Tenant", TENANT, "SecretMissing")?;
    assert!(ready_message(&waiting).starts_with("spec.users[0]: Secret default/late does not exist"));
    let as_user =
        |name| S3::new(&world.cluster, "default", (name, SECRET_MARKER), world.cluster.ca_certificate());
    // A user is noted in one pass and created in the next.
    eventually(|| as_user("early")?.put("plain", "object", "by a provisioned user"))?;
    world.put_secret(
        "default/late",
        &[("CONSOLE_ACCESS_KEY", "late"), ("CONSOLE_SECRET_KEY", SECRET_MARKER)],
    )?;
    assert_eq!(world.wait_ready("Tenant", TENANT)?["status"]["provisionedUsers"], true);
    as_user("late")?.run(&["retention", "set", "--default", "governance", "1d", "tenant/locked"])?;

    // A bucket that a client makes gets its name too, and loses it again.
    s3(world)?.put("made-later", "object", "found by its own name")?;
    s3(world)?.run(&["anonymous", "set", "download", "tenant/made-later"])?;
    world.wait_for("Service", "default/made-later")?;
    let service = minio_address(world)?;
    let get = |host: &str, path: &str, token: &str| {
        e2e::https::get(&world.cluster, &service, host, path, world.cluster.ca_certificate(), token)
    };
    assert_eq!(get("made-later.default.svc.cluster.local", "/object", "")?, "found by its own name");
    s3(world)?.run(&["rb", "--force", "tenant/made-later"])?;
    world.wait_gone("Service", "default/made-later")?;

    // What the PodMonitor tells Prometheus is enough to scrape.
    let endpoint = &world.get("PodMonitor", TENANT)?["spec"]["podMetricsEndpoints"][0];
    let token = secret_text(
        &world
            .get("Secret", &format!("default/{}", text(&endpoint["authorization"]["credentials"]["name"])))?,
        "token",
    );
    let scrape =
        |token: &str| get(text(&endpoint["tlsConfig"]["serverName"]), text(&endpoint["path"]), token);
    assert!(scrape(&token)?.contains("minio_cluster_health_status") && scrape("").is_err());
    assert_eq!(world.find("PodDisruptionBudget", "default/main-a")?, None);
    world.patch("Tenant", TENANT, json!({"spec": {"prometheusOperator": false}}))?;
    world.wait_gone("PodMonitor", TENANT)?;
    world.wait_ready("Tenant", TENANT).map(drop)
}

fn a_dead_tenant_is_never_green_and_delays_no_other(world: &mut World) -> Result<()> {
    world.run(TENANTS, &["--concurrency=1"])?;
    let small = |namespace| {
        let mut small = tenant(namespace);
        small["spec"]["pools"] = json!([pool("a", 1, 1)]);
        small
    };
    create(world, &small("default"))?;
    world.wait_ready("Tenant", TENANT)?;

    // Its pod stays ready, and nothing that is sent to its Service arrives.
    let nft =
        |rule: &str| output(world.cluster.command(world.cluster.state.programs().find("nft")?)?.arg(rule));
    let address = minio_address(world)?;
    nft(&format!(
        "table ip cut {{ chain out {{ type filter hook output priority raw; ip daddr {address} drop; }}; }}"
    ))?;
    let status = &world.wait_reason("Tenant", TENANT, "Unreachable")?["status"];
    assert_eq!(
        [&status["healthStatus"], &status["currentState"]],
        ["red", "Waiting for Tenant to be healthy"]
    );
    create(world, &small("other"))?;
    world.wait_ready("Tenant", "other/main")?;

    nft("delete table ip cut")?;
    world.wait_ready("Tenant", TENANT).map(drop)
}
