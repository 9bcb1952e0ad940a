//! A bucket's events, sent by real servers to a real webhook.

use anyhow::Result;
use e2e::{
    contents::{add_tenant, managed, wait_synced, wait_unsynced},
    user::condition,
    wait::{eventually, until},
    webhook::Webhook,
    world::{SECRET_MARKER, TENANTS, World},
};
use serde_json::json;

use crate::{
    contents::{POLL_OFTEN, calls_during_three_polls},
    contents_safety::consent,
    tenant_pods::{pods, s3},
};

crate::scenarios! {
    Pods a_missing_token_is_a_status_and_its_arrival_an_event,
}

const KIND: &str = "BucketNotification";
const HOOK: &str = "default/hook";

fn a_missing_token_is_a_status_and_its_arrival_an_event(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[POLL_OFTEN])?;
    let webhook = Webhook::start(&world.cluster)?;
    let notification = |path, prefix: &str, webhook| {
        managed(
            KIND,
            path,
            json!({"bucketRef": {"name": "data"}, "events": ["s3:ObjectCreated:*"], "prefix": prefix, "webhook": webhook}),
        )
    };
    world.apply_all([&notification(
        HOOK,
        "in/",
        json!({"url": webhook.url, "authTokenSecretRef": {"name": "login", "key": "token"}}),
    )])?;
    // The Tenant and the Bucket are missing too.
    wait_unsynced(world, KIND, HOOK, r#"key "token": Secret default/login does not exist"#)?;
    add_tenant(world, 2, 2)?;
    world.apply_all([&managed("Bucket", "default/data", json!({}))])?;
    wait_synced(world, "Bucket", "default/data")?;
    for (values, words) in [
        (("other", "x"), "has no key"),
        (("token", ""), "has an empty value"),
        (("token", "a b c"), "more than two words"),
    ] {
        world.put_secret("default/login", &[values])?;
        wait_unsynced(world, KIND, HOOK, words)?;
    }
    let (root, servers) = (s3(world)?, pods(world)?);
    assert!(!root.run(&["admin", "config", "history", "tenant"])?.contains("notify_webhook"));

    let token = format!("{SECRET_MARKER}-1");
    world.put_secret("default/login", &[("token", &format!("{token}\n"))])?;
    world.apply_all([&notification(
        "default/plain",
        "",
        json!({"url": format!("{}/plain", webhook.url)}),
    )])?;
    for path in [HOOK, "default/plain"] {
        assert_eq!(condition(&world.wait_reason(KIND, path, "RestartRequired")?, "Synced")["status"], "True");
    }
    let calls = calls_during_three_polls(world, &root)?;
    assert!(!calls.iter().any(|call| call.contains("SetConfig") || call.contains("Service")), "{calls:?}");
    consent(world, "allow-restarts", "true")?;
    let is_sent = |name: &str, words: &[&str]| {
        root.run(&[
            "cp",
            &world.cluster.state.write("upload", "x")?.to_string_lossy(),
            &format!("tenant/data/in/{name}"),
        ])?;
        Ok(webhook.has_received(&[&[name], words].concat()))
    };
    wait_synced(world, KIND, HOOK)?;
    wait_synced(world, KIND, "default/plain")?;
    until("both hooks have an event", || {
        Ok(is_sent("first", &[&format!("Authorization: Bearer {token}\r\n")])?
            && webhook.has_received(&["/plain", "first"]))
    })?;
    assert_eq!(pods(world)?, servers);

    // Servers that have just restarted refuse writes until they have found each other.
    eventually(|| root.run(&["event", "remove", "--force", "tenant/data"]))?;
    until("both rules are back", || Ok(root.run(&["event", "list", "tenant/data"])?.lines().count() == 2))?;
    let calls = calls_during_three_polls(world, &root)?;
    assert!(!calls.iter().any(|call| call.contains("ConfigKV") || call.contains("Put")), "{calls:?}");

    // A new token is pending too, until whoever restarts the servers does.
    consent(world, "allow-restarts", "false")?;
    world.put_secret("default/login", &[("token", &format!("Basic {SECRET_MARKER}=="))])?;
    world.wait_reason(KIND, HOOK, "RestartRequired")?;
    root.run(&["admin", "service", "restart", "--json", "tenant"])?;
    wait_synced(world, KIND, HOOK)?;
    until("the new token is sent", || {
        is_sent("second", &[&format!("Authorization: Basic {SECRET_MARKER}==\r\n")])
    })?;

    world.delete("Secret", "default/login")?;
    wait_unsynced(world, KIND, HOOK, "Secret default/login does not exist")?;
    world.delete_and_wait(KIND, HOOK)?;
    assert_eq!(eventually(|| root.run(&["event", "list", "tenant/data"]))?.lines().count(), 1);

    // One that never reached MinIO goes too.
    world.apply_all([&notification(
        HOOK,
        "",
        json!({"url": format!("http://{}:1", e2e::cluster::NODE_ADDRESS)}),
    )])?;
    wait_unsynced(world, KIND, HOOK, "must be able to connect")?;
    world.delete_and_wait(KIND, HOOK)?;
    world.wait_ready("Tenant", "default/main").map(drop)
}
