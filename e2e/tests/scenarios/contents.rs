//! Buckets, policies and keys in a real MinIO, tried with its own SDK's client.

use anyhow::{Result, ensure};
use e2e::{
    contents::{add_tenant, bare_client, key, managed, minio_address, policy, wait_synced, wait_unsynced},
    s3::S3,
    user::{condition, secret_text, text},
    wait::{eventually, until},
    world::{SECRET_MARKER, TENANTS, World},
};
use serde_json::{Value, json};

use crate::tenant_pods::s3;

crate::scenarios! {
    Pods each_grant_allows_what_it_says_and_nothing_else,
    Pods a_change_behind_our_back_is_undone_and_nothing_else_is_sent,
    Pods only_what_was_asked_for_is_deleted_or_taken_over,
}

pub const POLL_OFTEN: &str = "--poll-interval=1";

pub fn start(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[POLL_OFTEN])?;
    add_tenant(world, 1, 1)
}

pub fn client_of<'a>(world: &'a World, key: &str) -> Result<S3<'a>> {
    wait_synced(world, "AccessKey", key)?;
    S3::from_secret(&world.cluster, &world.get("Secret", key)?)
}

pub fn external_name(world: &World, kind: &str, path: &str) -> Result<String> {
    Ok(text(&wait_synced(world, kind, path)?["status"]["externalName"]).to_owned())
}

fn each_grant_allows_what_it_says_and_nothing_else(world: &mut World) -> Result<()> {
    const GRANTS: [(&str, &str, &str); 4] = [
        ("reader", "", "Read"),
        ("writer", "", "Write"),
        ("both", "", "ReadWrite"),
        ("corner", "in/", "ReadWrite"),
    ];
    // Each comes before what it names.
    world.run(TENANTS, &[])?;
    for (name, prefix, access) in GRANTS {
        world.apply_all([
            &key(&format!("default/{name}"), name),
            &policy(&format!("default/{name}"), "data", prefix, access),
        ])?;
    }
    wait_unsynced(world, "AccessKey", "default/reader", "AccessPolicy default/reader is not ready")?;
    world.apply_all([&managed("Bucket", "default/data", json!({}))])?;
    wait_unsynced(world, "Bucket", "default/data", "Tenant default/main does not exist")?;
    add_tenant(world, 1, 1)?;
    wait_synced(world, "Bucket", "default/data")?;

    wait_synced(world, "AccessKey", "default/both")?;
    // Keys point to the domain that the tenant runs in, whatever a later controller is told.
    world.stop(TENANTS)?;
    world.start(TENANTS, &["--cluster-domain=elsewhere.example"])?;
    let endpoint = secret_text(&world.get("Secret", "default/both")?, "AWS_ENDPOINT_URL");
    assert_eq!(endpoint, "https://minio.default.svc.cluster.local");

    let root = s3(world)?;
    root.put("other", "a", "x")?;
    let file = world.cluster.state.write("upload", "x")?.to_string_lossy().into_owned();
    for (name, prefix, access) in GRANTS {
        let client = client_of(world, &format!("default/{name}"))?;
        for folder in ["in", "out"] {
            let (object, is_covered) =
                (format!("tenant/data/{folder}/a"), prefix.is_empty() || folder == "in");
            root.run(&["cp", &file, &object])?;
            let (reads, writes) = (is_covered && access != "Write", is_covered && access != "Read");
            for (arguments, expected) in [
                (&["get", &object, "download"][..], reads),
                (&["ls", &format!("tenant/data/{folder}/")], reads),
                (&["put", &file, &object], writes),
                (&["tag", "set", &object, "a=b"], writes),
            ] {
                assert_eq!(client.is_allowed(arguments)?, expected, "{name}: {arguments:?}");
            }
        }
        for arguments in [
            &["cat", "tenant/other/a"][..],
            &["put", &file, "tenant/other/b"],
            &["mb", "tenant/mine"],
            &["version", "enable", "tenant/data"],
            &["tag", "set", "tenant/data", "a=b"],
            &["anonymous", "set", "public", "tenant/data"],
            &["admin", "user", "list", "tenant"],
            &["admin", "accesskey", "create", "tenant"],
        ] {
            assert!(!client.is_allowed(arguments)?, "{name}: {arguments:?}");
        }
    }
    let (reader, both) = (client_of(world, "default/reader")?, client_of(world, "default/both")?);
    assert!(
        !reader.is_allowed(&["rm", "tenant/data/in/a"])? && both.is_allowed(&["rm", "tenant/data/in/a"])?
    );

    root.run(&["version", "enable", "tenant/data"])?;
    assert!(!both.is_allowed(&["rm", "--version-id=null", "tenant/data/out/a"])?);

    // A reference that does not resolve holds up no revocation, and takes nothing away.
    world.patch(
        "AccessKey",
        "default/both",
        json!({"spec": {"policyRefs": [{"name": "reader"}, {"name": "typo"}]}}),
    )?;
    wait_unsynced(world, "AccessKey", "default/both", "AccessPolicy default/typo does not exist")?;
    assert!(!both.is_allowed(&["put", &file, "tenant/data/b"])?);
    world.delete("Bucket", "default/data")?;
    wait_unsynced(world, "AccessPolicy", "default/reader", "Bucket default/data does not exist")?;
    assert!(both.is_allowed(&["ls", "tenant/data"])?);

    // Everything at once, and the bucket stays.
    for kind in ["Bucket", "AccessPolicy", "AccessKey"] {
        world.list(kind, None)?.iter().try_for_each(|object| {
            world.delete(kind, &format!("default/{}", text(&object["metadata"]["name"])))
        })?;
    }
    for kind in ["AccessPolicy", "AccessKey"] {
        until(&format!("no {kind} is left"), || Ok(world.list(kind, None)?.is_empty()))?;
    }
    assert!(!both.is_allowed(&["cat", "tenant/data/out/a"])?);
    assert_eq!(root.get("data", "out/a")?, "x");
    assert!(
        !(root.run(&["admin", "policy", "list", "tenant"])?
            + &root.run(&["admin", "user", "list", "tenant"])?)
            .contains("ballast")
    );
    Ok(())
}

fn a_change_behind_our_back_is_undone_and_nothing_else_is_sent(world: &mut World) -> Result<()> {
    start(world)?;
    let lifecycle =
        json!([{"prefix": "a&b/", "expirationDays": 30}, {"id": "old", "noncurrentExpirationDays": 7}]);
    let document = json!({"Statement": {"Sid": "a", "Effect": "Allow", "Action": "s3:GetObject", "Resource": "*", "Condition": {"Bool": {"aws:SecureTransport": true}, "IpAddress": {"aws:SourceIp": "10.1.2.3/8"}}}});
    world.apply_all([
        &managed("Bucket", "default/data", json!({"versioning": "Enabled", "quota": "1Gi", "lifecycle": lifecycle, "anonymous": "Download"})),
        &managed("Bucket", "default/locked", json!({"objectLock": {"mode": "Governance", "days": 2}, "lifecycle": [], "anonymous": "None", "quota": 0})),
        &managed("AccessPolicy", "default/free-form", json!({"document": document})),
        &policy("default/app", "data", "in/", "ReadWrite"),
        &key("default/app", "app"),
    ])?;
    let (user, granted) = (
        external_name(world, "AccessKey", "default/app")?,
        external_name(world, "AccessPolicy", "default/app")?,
    );
    wait_synced(world, "Bucket", "default/locked")?;
    wait_synced(world, "AccessPolicy", "default/free-form")?;
    let (root, app) = (s3(world)?, client_of(world, "default/app")?);
    root.put("data", "public", "x")?;
    assert_eq!(anonymously(world, "/data/public")?, "x");

    let wide = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::*"}]});
    world.cluster.state.write("wide.json", wide.to_string())?;
    for (change, shown_by, declared) in [
        ("version suspend tenant/data", "version info tenant/data", "is enabled"),
        ("quota set tenant/data --size=1MiB", "quota info tenant/data", "1.0 GiB"),
        ("ilm rule rm --all --force tenant/data", "ilm rule export tenant/data", r#""Days":30"#),
        ("ilm rule add --expire-days=1 tenant/locked", "ilm rule export tenant/locked", "does not exist"),
        ("anonymous set public tenant/locked", "anonymous get tenant/locked", "private"),
        ("anonymous set private tenant/data", "anonymous get-json tenant/data", "s3:GetObject"),
        (
            "retention set --default governance 9d tenant/locked",
            "retention info --default tenant/locked",
            "2DAYS",
        ),
        ("tag remove tenant/data", "tag list tenant/data", "ballast.dev/name"),
        (
            &format!("admin policy create tenant {granted} wide.json"),
            &format!("admin policy info tenant {granted}"),
            "data/in/*",
        ),
        (&format!("admin user disable tenant {user}"), &format!("admin user info tenant {user}"), "enabled"),
        (
            &format!("admin user remove tenant {user}"),
            &format!("admin user info tenant {user}"),
            "ballast-key",
        ),
    ] {
        let run = |line: &str| root.run(&line.split(' ').collect::<Vec<_>>());
        run(change)?;
        eventually(|| {
            let shown = run(shown_by).unwrap_or_else(|error| error.to_string());
            ensure!(shown.contains(declared), "after {change}: {shown}");
            Ok(())
        })?;
    }
    root.run(&["admin", "policy", "attach", "tenant", "readwrite", "--user", &user])?;
    root.run(&["admin", "group", "add", "tenant", "admins", &user])?;
    root.run(&["admin", "user", "add", "tenant", &user, "another-secret"])?;
    until("the key is as it was", || {
        let shown = root.run(&["admin", "user", "info", "tenant", &user])?;
        Ok(!shown.contains("readwrite")
            && !shown.contains("admins")
            && app.is_allowed(&["ls", "tenant/data/in/"])?)
    })?;

    let calls = calls_during_three_polls(world, &root)?;
    assert!(calls.iter().any(|call| call == "admin.UserInfo" || call == "admin.GetUserInfo"), "{calls:?}");
    let changes = |call: &&String| {
        ["Put", "Set", "Add", "Delete", "Remove", "Update"].iter().any(|verb| call.contains(verb))
    };
    assert_eq!(calls.iter().find(changes), None);

    root.run(&["rb", "tenant/locked"])?;
    assert!(world.wait_event("default/locked", "Vanished")?.contains("locked has vanished"));
    until("the bucket is back", || {
        Ok(root.run(&["retention", "info", "--default", "tenant/locked"])?.contains("2DAYS"))
    })?;
    wait_synced(world, "Bucket", "default/locked").map(drop)
}

/// By the server's own trace.
pub fn calls_during_three_polls(world: &World, root: &S3<'_>) -> Result<Vec<String>> {
    let trace = e2e::controller::Process::spawn(
        &world.cluster,
        "trace",
        &mut root.command(&["admin", "trace", "--json", "--all", "tenant"])?,
    )?;
    eventually(|| {
        let lines = trace.output();
        let calls: Vec<_> = lines
            .lines()
            .filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["api"].as_str()?.to_owned()))
            .filter(|call| call.starts_with("s3.") || call.starts_with("admin."))
            .collect();
        ensure!(calls.iter().filter(|call| *call == "admin.ListCannedPolicies").count() > 3, "{lines}");
        Ok(calls)
    })
}

fn only_what_was_asked_for_is_deleted_or_taken_over(world: &mut World) -> Result<()> {
    start(world)?;
    let root = s3(world)?;
    root.put("theirs", "a", "x")?;
    world.apply_all([&managed(
        "Bucket",
        "default/theirs",
        json!({"deletionPolicy": "Delete", "quota": "1Gi"}),
    )])?;
    wait_unsynced(world, "Bucket", "default/theirs", "did not create it")?;
    root.run(&["rm", "tenant/theirs/a"])?;
    world.delete_and_wait("Bucket", "default/theirs")?;
    root.run(&["ls", "tenant/theirs"])?;

    root.put("theirs", "a", "x")?;
    let adopting = |more: Value| {
        let mut spec = json!({"name": "theirs", "deletionPolicy": "Delete", "managementPolicy": "Adopt"});
        json_patch::merge(&mut spec, &more);
        world.apply_all([&managed("Bucket", "default/mine", spec)])
    };
    adopting(json!({}))?;
    wait_synced(world, "Bucket", "default/mine")?;
    assert!(adopting(json!({"name": "another"})).is_err());
    adopting(json!({"objectLock": {}}))?;
    assert_eq!(
        condition(&wait_unsynced(world, "Bucket", "default/mine", "cannot get it now")?, "Ready")["status"],
        "True"
    );
    world.delete("Bucket", "default/mine")?;
    assert_eq!(
        condition(&wait_unsynced(world, "Bucket", "default/mine", "BucketNotEmpty")?, "Ready")["reason"],
        "Deleting"
    );
    assert_eq!(root.get("theirs", "a")?, "x");
    root.run(&["rm", "tenant/theirs/a"])?;
    world.wait_gone("Bucket", "default/mine")?;
    assert!(!root.run(&["ls", "tenant"])?.contains("theirs"));

    // A user is adopted only with the secret that it has, which our envelope gave it.
    let (client, password) = (bare_client(world)?, format!("{SECRET_MARKER}-of-alice"));
    let alice =
        tenant_controller::minio::Credentials { user: "alice".to_owned(), password: password.clone() };
    world.cluster.on_its_network(|| Ok(world.runtime.block_on(client.put_user(&alice, true))?))?;
    let named = |kind, external_name: &str, spec| {
        let mut object = managed(kind, "default/alice", spec);
        object["metadata"]["annotations"] = json!({"crossplane.io/external-name": external_name});
        world.apply_all([&object])
    };
    named("AccessPolicy", "readwrite", json!({"managementPolicy": "Observe"}))?;
    named("AccessKey", "alice", json!({}))?;
    wait_unsynced(world, "AccessKey", "default/alice", "did not create it")?;
    let mut spec = json!({"managementPolicy": "Adopt", "policyRefs": [{"name": "alice"}]});
    named("AccessKey", "alice", spec.clone())?;
    wait_unsynced(world, "AccessKey", "default/alice", "never reset")?;
    spec["secretKeySecretRef"] = json!({"name": "given", "key": "secret"});
    named("AccessKey", "alice", spec)?;
    wait_unsynced(world, "AccessKey", "default/alice", "Secret default/given does not exist")?;
    world.put_secret("default/given", &[("secret", &format!("{password}\n"))])?;
    let alice = client_of(world, "default/alice")?;
    assert_eq!(secret_text(&world.get("Secret", "default/alice")?, "AWS_SECRET_ACCESS_KEY"), password);
    assert!(alice.is_allowed(&["mb", "tenant/hers"])?);

    // It can be disabled and deleted without its Secret, and not while it is paused.
    world.delete("Secret", "default/given")?;
    wait_unsynced(world, "AccessKey", "default/alice", "Secret default/given does not exist")?;
    world.patch("AccessKey", "default/alice", json!({"spec": {"disabled": true}}))?;
    until("the key is disabled", || Ok(!alice.is_allowed(&["ls", "tenant/hers"])?))?;
    let pause = |value: Value| {
        world.patch(
            "AccessKey",
            "default/alice",
            json!({"metadata": {"annotations": {"crossplane.io/paused": value}}}),
        )
    };
    pause("true".into())?;
    world.delete("AccessKey", "default/alice")?;
    world.wait_until("AccessKey", "default/alice", |key| {
        condition(key, "Synced")["reason"] == "ReconcilePaused"
    })?;
    root.run(&["admin", "user", "info", "tenant", "alice"])?;
    pause(Value::Null)?;
    world.wait_gone("AccessKey", "default/alice")?;
    assert!(!root.run(&["admin", "user", "list", "tenant"])?.contains("alice"));

    // A policy that is in use is taken from its users first. Their list comes in the server's envelope.
    world.apply_all([
        &managed("Bucket", "default/data", json!({})),
        &policy("default/app", "data", "", "Read"),
        &key("default/app", "app"),
    ])?;
    let app = client_of(world, "default/app")?;
    world.delete_and_wait("AccessPolicy", "default/app")?;
    assert!(!app.is_allowed(&["ls", "tenant/data"])?);
    wait_unsynced(world, "AccessKey", "default/app", "AccessPolicy default/app does not exist").map(drop)
}

fn anonymously(world: &World, path: &str) -> Result<String> {
    let (address, ca) = (minio_address(world)?, world.cluster.ca_certificate());
    e2e::https::get(&world.cluster, &address, "minio.default.svc", path, ca, "")
}
