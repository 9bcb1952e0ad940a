//! Who may have what inside a tenant, and what survives a restore.

use anyhow::Result;
use e2e::{
    contents::{add_tenant, key, managed, policy, wait_synced, wait_unsynced},
    user::text,
    wait::{eventually, until},
    world::{SECRET_MARKER, TENANTS, World},
};
use serde_json::{Value, json};

use crate::{
    contents::{POLL_OFTEN, client_of, external_name, start},
    tenant_pods::s3,
    tenants::TENANT,
};

crate::scenarios! {
    Pods another_namespace_gets_only_what_the_tenant_consents_to,
    Pods a_tenant_on_the_same_volumes_is_the_same_tenant,
}

pub fn consent(world: &World, annotation: &str, value: &str) -> Result<Value> {
    world.patch(
        "Tenant",
        TENANT,
        json!({"metadata": {"annotations": {format!("storage.ballast.dev/{annotation}"): value}}}),
    )
}

fn another_namespace_gets_only_what_the_tenant_consents_to(world: &mut World) -> Result<()> {
    start(world)?;
    world.create_namespaces(&["a", "b"])?;
    let root = s3(world)?;
    world.apply_all([
        &managed("Bucket", "a/data", json!({"deletionPolicy": "Delete"})),
        &policy("a/app", "data", "", "ReadWrite"),
        &key("a/app", "app"),
    ])?;
    wait_unsynced(world, "Bucket", "a/data", "allowed-namespaces")?;
    assert_eq!(root.run(&["ls", "tenant"])?, "");
    consent(world, "allowed-namespaces", "a,b")?;
    let of_a = client_of(world, "a/app")?;
    assert!(of_a.is_allowed(&["ls", "tenant/data"])?);

    root.put("private", "a", "x")?;
    let everything = json!({"Statement": [{"Effect": "Allow", "Action": "admin:*"}]});
    let mut chosen = managed("AccessPolicy", "b/chosen", json!({"managementPolicy": "Observe"}));
    chosen["metadata"]["annotations"] = json!({"crossplane.io/external-name": "consoleAdmin"});
    world.put_secret("b/taken", &[("theirs", SECRET_MARKER)])?;
    let refuse = |object: Value, words| {
        world.apply_all([&object])?;
        wait_unsynced(
            world,
            text(&object["kind"]),
            &format!("b/{}", text(&object["metadata"]["name"])),
            words,
        )
    };
    refuse(managed("Bucket", "b/data", json!({})), "belongs to another namespace")?;
    refuse(managed("Bucket", "b/private", json!({"managementPolicy": "Observe"})), "allow-adoption")?;
    refuse(managed("Bucket", "b/open", json!({"anonymous": "Download"})), "allow-anonymous-access")?;
    refuse(
        managed("Bucket", "b/sealed", json!({"objectLock": {"mode": "Compliance", "days": 1}})),
        "allow-compliance-locks",
    )?;
    refuse(
        managed("AccessPolicy", "b/admin", json!({"document": everything})),
        "only the Tenant's own namespace",
    )?;
    refuse(managed("AccessKey", "b/taken", json!({})), "Secret b/taken: it exists")?;
    consent(world, "allow-adoption", "b")?;
    refuse(chosen, "only the Tenant's own namespace")?;
    refuse(
        managed("Bucket", "b/data", json!({"managementPolicy": "Adopt"})),
        "belongs to another namespace",
    )?;
    wait_synced(world, "Bucket", "b/private")?;
    refuse(policy("b/peek", "private", "", "Read"), "has created or adopted private")?;

    // A grant that was paused does not reach the bucket's next holder.
    world.patch(
        "AccessPolicy",
        "a/app",
        json!({"metadata": {"annotations": {"crossplane.io/paused": "true"}}}),
    )?;
    world.patch("Bucket", "a/data", json!({"spec": {"deletionPolicy": "Orphan"}}))?;
    world.delete_and_wait("Bucket", "a/data")?;
    root.run(&["rb", "tenant/data"])?;
    wait_synced(world, "Bucket", "b/data")?;
    assert!(!of_a.is_allowed(&["ls", "tenant/data"])?);

    world.apply_all([&policy("b/app", "data", "", "ReadWrite"), &key("b/app", "app")])?;
    let of_b = client_of(world, "b/app")?;
    root.put("data", "kept", "x")?;
    consent(world, "allowed-namespaces", "a")?;
    until("the key is revoked", || Ok(!of_b.is_allowed(&["ls", "tenant/data"])?))?;
    consent(world, "allowed-namespaces", "*")?;
    assert_eq!(eventually(|| of_b.get("data", "kept"))?, "x");
    wait_synced(world, "AccessKey", "b/app")?;

    // An administrator's bucket of the same name is not the guest's.
    world.stop(TENANTS)?;
    world.apply_all([&managed("Bucket", "b/data", json!({}))])?;
    s3(world)?.run(&["rb", "--force", "tenant/data"])?;
    s3(world)?.put("data", "secret", "x")?;
    world.start(TENANTS, &[POLL_OFTEN])?;
    wait_unsynced(world, "Bucket", "b/data", "did not create it")?;
    let of_b = e2e::s3::S3::from_secret(&world.cluster, &world.get("Secret", "b/app")?)?;
    until("the grant is withdrawn", || Ok(!of_b.is_allowed(&["ls", "tenant/data"])?))
}

fn a_tenant_on_the_same_volumes_is_the_same_tenant(world: &mut World) -> Result<()> {
    start(world)?;
    let mut orphan = key("default/orphan", "app");
    orphan["spec"]["deletionPolicy"] = "Orphan".into();
    let restored = [
        managed("Bucket", "default/data", json!({})),
        policy("default/app", "data", "", "Read"),
        key("default/app", "app"),
    ];
    world.apply_all(restored.iter().chain([&key("default/leaver", "app"), &orphan]))?;
    let secrets = ["app", "leaver", "orphan"].map(|name| {
        wait_synced(world, "AccessKey", &format!("default/{name}"))
            .and_then(|_| world.get("Secret", &format!("default/{name}")))
    });
    let secrets = secrets.into_iter().collect::<Result<Vec<_>>>()?;
    let (leaver, deployment) = (
        external_name(world, "AccessKey", "default/leaver")?,
        world.get("Bucket", "default/data")?["status"]["deploymentID"].take(),
    );

    world.delete("Tenant", TENANT)?;
    for name in ["default/leaver", "default/orphan"] {
        world.delete_and_wait("AccessKey", name)?;
    }
    world.wait_gone("Pod", "default/main-pool-0-0")?;
    // A restore gives the objects new UIDs and no status.
    world.stop(TENANTS)?;
    world.patch("Secret", "default/app", json!({"metadata": {"ownerReferences": null}}))?;
    for object in &restored {
        let (kind, path) = (text(&object["kind"]), format!("default/{}", text(&object["metadata"]["name"])));
        world.patch(kind, &path, json!({"metadata": {"finalizers": null}}))?;
        world.delete(kind, &path)?;
    }
    world.apply_all(&restored)?;
    world.start(TENANTS, &[POLL_OFTEN])?;
    add_tenant(world, 1, 1)?;

    assert_eq!(wait_synced(world, "AccessKey", "default/app")?["status"]["deploymentID"], deployment);
    let works = |index: usize| {
        e2e::s3::S3::from_secret(&world.cluster, &secrets[index])?.is_allowed(&["ls", "tenant/data"])
    };
    until("the key that was deleted in between is revoked", || Ok(!works(1)?))?;
    assert!(works(0)? && works(2)?);
    assert!(s3(world)?.run(&["admin", "user", "info", "tenant", &leaver])?.contains("disabled"));

    // A lost Secret means a new secret key.
    world.delete("Secret", "default/app")?;
    until("the old secret key is refused", || Ok(!works(0)?))?;
    assert!(client_of(world, "default/app")?.is_allowed(&["ls", "tenant/data"])?);
    Ok(())
}
