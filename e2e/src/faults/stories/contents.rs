use anyhow::Result;
use serde_json::{Value, json};

use super::{Minio, Step, Step::*, Story, exists, expect, gone, says};
use crate::{
    contents::{add_tenant, key, managed, policy, policy_binding, wait_synced},
    objects::secret,
    user::condition,
    webhook::Webhook,
    world::{SECRET_MARKER, TENANTS, World},
};

const HOOK: &str = "BucketNotification";

pub fn story(world: &World) -> Result<Story> {
    world.install(TENANTS)?;
    let bucket = |path, deletion: &str, settings: Value| {
        let mut bucket = managed("Bucket", path, settings);
        bucket["spec"]["deletionPolicy"] = deletion.into();
        bucket
    };
    let data = bucket(
        "default/data",
        "Delete",
        json!({"versioning": "Enabled", "quota": "1Gi", "lifecycle": [], "anonymous": "None"}),
    );
    let token = secret("default/login", &[("token", SECRET_MARKER)]);
    let webhook = json!({"url": Webhook::start(&world.cluster)?.url, "authTokenSecretRef": {"name": "login", "key": "token"}});
    let hook = managed(
        HOOK,
        "default/hook",
        json!({"bucketRef": {"name": "data"}, "events": ["s3:ObjectCreated:*"], "webhook": webhook}),
    );
    let minio = start_tenant_with_target(world, &data, &token, &hook)?;

    let mut renamed = key("default/app", "app");
    renamed["spec"]["writeConnectionSecretToRef"] = json!({"name": "renamed"});
    let acts = vec![
        vec![
            Apply(key("default/app", "app")),
            Apply(policy("default/app", "data", "", "ReadWrite")),
            Apply(data.clone()),
            Apply(token.clone()),
            Apply(hook),
            Apply(policy_binding("default", &["readonly"])),
            synced("AccessKey", "default/app"),
            synced(HOOK, "default/hook"),
            says("PolicyBinding", "default/web", "Reconciled"),
            exists("Secret", "ballast-system/sts-tls"),
        ],
        vec![
            Apply(bucket("default/kept", "Orphan", json!({"lifecycle": [{"expirationDays": 7}]}))),
            Apply(policy("default/app", "data", "in/", "Read")),
            Delete("Secret", "default/login"),
            says(HOOK, "default/hook", "ReconcileError"),
            Apply(token),
            synced("Bucket", "default/kept"),
            synced(HOOK, "default/hook"),
        ],
        vec![Recreate(key("default/app", "app")), synced("AccessKey", "default/app")],
        vec![
            Apply(renamed),
            exists("Secret", "default/renamed"),
            gone("Secret", "default/app"),
            synced("AccessKey", "default/app"),
        ],
        vec![
            Delete("Secret", "default/login"),
            Delete("Bucket", "default/data"),
            Delete("Bucket", "default/kept"),
            Delete("AccessPolicy", "default/app"),
            Delete("AccessKey", "default/app"),
            Delete(HOOK, "default/hook"),
            Delete("PolicyBinding", "default/web"),
        ],
    ];
    Ok(Story {
        binary: TENANTS,
        kinds: &["Bucket", "AccessPolicy", "AccessKey", HOOK, "PolicyBinding", "Secret"],
        acts,
        neighbour: vec![bucket("default/neighbour", "Delete", json!({}))],
        // A name is for good, a lock is set only at creation, and a target loads only at a restart.
        traces: &["/name", "/tenantRef", "/objectLock", "/webhook", "/managementPolicy"],
        good: "Available",
        minio: Some(minio),
    })
}

/// MinIO loads a target only when it starts, and keeps it however often the story removes it.
fn start_tenant_with_target(world: &World, bucket: &Value, token: &Value, hook: &Value) -> Result<Minio> {
    let _controller = world.spawn(TENANTS, &["--leader-elect=false"])?;
    add_tenant(world, 1, 1)?;
    world.apply_all([bucket, token, hook])?;
    world.wait_reason(HOOK, "default/hook", "RestartRequired")?;
    let minio = Minio::new(world)?;
    minio.restart()?;
    wait_synced(world, HOOK, "default/hook")?;
    for (kind, path) in [(HOOK, "default/hook"), ("Bucket", "default/data"), ("Secret", "default/login")] {
        world.delete(kind, path)?;
        world.wait_gone(kind, path)?;
    }
    world.wait_ready("Tenant", "default/main")?;
    Ok(minio)
}

fn synced(kind: &'static str, path: &'static str) -> Step {
    expect(kind, path, |object| {
        ["Ready", "Synced"].iter().all(|type_| condition(object, type_)["status"] == "True")
            && object["status"]["observedGeneration"] == object["metadata"]["generation"]
    })
}
