//! What a Tenant becomes, as far as it shows without pods.

use anyhow::Result;
use common::pki;
use e2e::{
    objects::{ROOT, config_env, pool, tenant},
    user::{condition, items, ready_message, secret_text, text},
    workspace::output,
    world::{SECRET_MARKER, TENANTS, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane a_tenant_becomes_its_objects_with_one_write_each,
    ControlPlane a_missing_secret_is_a_status,
    ControlPlane pool_metadata_merges_with_everyone_elses,
    ControlPlane edits_that_point_at_other_data_are_refused_twice,
    ControlPlane certificates_name_only_what_is_the_tenants,
    ControlPlane the_oldest_tenant_keeps_the_namespace,
    ControlPlane variables_come_from_secrets_and_config_maps,
}

pub const TENANT: &str = "default/main";
const POOL: &str = "default/main-a";

/// Applies the Tenant with its credentials.
pub fn create(world: &World, tenant: &Value) -> Result<()> {
    let namespace = text(&tenant["metadata"]["namespace"]);
    world.create_namespaces(&[namespace])?;
    world.put_secret(&format!("{namespace}/root"), &[("config.env", &config_env(ROOT))])?;
    world.apply_all([tenant])
}

/// With no node, this is as far as a tenant gets.
fn wait_deployed(world: &World) -> Result<Value> {
    world.wait_reason("Tenant", TENANT, "WaitingForServers")
}

fn server_variables(world: &World) -> Result<String> {
    Ok(secret_text(&world.get("Secret", "default/main-ballast-server")?, "config.env"))
}

fn a_tenant_becomes_its_objects_with_one_write_each(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    world.wait_for("ConfigMap", "default/kube-root-ca.crt")?;
    let mut main = tenant("default");
    main["spec"]["requestAutoCert"] = false.into();
    // The server stores this as 1, which is no reason to write again.
    main["spec"]["pools"][0]["resources"] = json!({"requests": {"cpu": "1000m"}});
    create(world, &main)?;
    wait_deployed(world)?;
    world.settle()?;
    let mut writes = world.count_writes(TENANTS)?;
    // Kubernetes' own controllers do not write between ours here, so there is no retry to count.
    assert_eq!(writes.remove("create services"), Some(3));
    assert_eq!(writes.values().collect::<Vec<_>>(), [&1; 5], "{writes:?}");

    world.patch(
        "Tenant",
        TENANT,
        json!({"spec": {"requestAutoCert": true, "exposeServices": {"minio": true}}}),
    )?;
    wait_deployed(world)?;
    for (name, port, target, port_name) in [
        ("minio", 443, 9000, "https-minio"),
        ("main-hl", 9000, 9000, "https-minio"),
        ("main-console", 9443, 9443, "https-console"),
    ] {
        let spec = &world.get("Service", &format!("default/{name}"))?["spec"];
        let [found] = items(&spec["ports"]) else { anyhow::bail!("{name} should have one port: {spec}") };
        assert_eq!(
            json!([found["port"], found["targetPort"], found["name"]]),
            json!([port, target, port_name])
        );
        assert_eq!(
            (&spec["selector"], spec["type"] == "LoadBalancer"),
            (&json!({"v1.min.io/tenant": "main"}), name == "minio")
        );
    }
    let pool = world.get("StatefulSet", POOL)?;
    let selector =
        json!({"v1.min.io/tenant": "main", "v1.min.io/pool": "a", "v1.min.io/console": "main-console"});
    assert_eq!(pool["spec"]["selector"]["matchLabels"], selector);
    assert_eq!(world.get("PodDisruptionBudget", POOL)?["spec"]["maxUnavailable"], 1);
    world.wait_for("PersistentVolumeClaim", "default/data0-main-a-3")?;
    assert!(
        server_variables(world)?.contains(
            r#"export MINIO_ARGS="https://main-a-{0...3}.main-hl.default.svc.cluster.local/export""#
        )
    );

    // `render` prints what was applied.
    let file = world.cluster.state.write("tenant.json", world.get("Tenant", TENANT)?.to_string())?;
    for rendered in common::objects::manifests::parse(
        "render",
        output(world.command(TENANTS)?.args(["render", "-f"]).arg(file))?.as_bytes(),
    )? {
        let rendered = rendered.value;
        let live = world
            .get(text(&rendered["kind"]), &format!("default/{}", text(&rendered["metadata"]["name"])))?;
        for field in [
            "/metadata/labels",
            "/metadata/ownerReferences",
            "/spec/selector",
            "/spec/template/spec/containers/0/args",
        ] {
            assert_eq!(rendered.pointer(field), live.pointer(field), "{} {field}", rendered["kind"]);
        }
    }

    world.patch("StatefulSet", POOL, json!({"spec": {"replicas": 1}}))?;
    world.wait_until("StatefulSet", POOL, |pool| pool["spec"]["replicas"] == 4)?;
    world.delete("Service", "default/main-hl")?;
    world.wait_for("Service", "default/main-hl").map(drop)
}

fn a_missing_secret_is_a_status(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    world.apply_all([&tenant("default")])?;
    for (values, reason) in [
        (None, "SecretMissing"),
        (Some(("other", "x")), "SecretKeyMissing"),
        (Some(("config.env", "")), "SecretValueEmpty"),
        (Some(("config.env", "export MINIO_ROOT_USER=root\n")), "CredentialsMissing"),
        (Some(("config.env", SECRET_MARKER)), "ConfigurationInvalid"),
    ] {
        values.iter().try_for_each(|value| world.put_secret("default/root", &[*value]))?;
        let waiting = world.wait_reason("Tenant", TENANT, reason)?;
        assert!(ready_message(&waiting).contains("Secret default/root"), "{waiting}");
        assert_eq!(waiting["status"]["currentState"], "Tenant credentials are not set properly");
        assert!(world.wait_event(TENANT, reason)?.contains("Secret default/root"));
        assert!(world.list("StatefulSet", None)?.is_empty());
    }

    world.put_secret("default/root", &[("config.env", &config_env(ROOT))])?;
    world.wait_for("Pod", "default/main-a-0")?;
    world.delete("Secret", "default/root")?;
    world.wait_reason("Tenant", TENANT, "SecretMissing")?;
    assert!(server_variables(world)?.contains(SECRET_MARKER));
    world.delete_and_wait("Tenant", TENANT)?;
    world.wait_gone("StatefulSet", POOL)
}

fn pool_metadata_merges_with_everyone_elses(world: &mut World) -> Result<()> {
    const VELERO: &str = "backup.velero.io/backup-volumes";
    world.run(TENANTS, &[])?;
    let mut main = tenant("default");
    main["spec"]["pools"][0]["annotations"] = json!({VELERO: "storage", "going": "soon"});
    main["spec"]["pools"][0]["labels"] =
        json!({"team": "data", "going": "soon", "v1.min.io/tenant": "mine", "v1.min.io/pool": "mine"});
    create(world, &main)?;
    for (kind, path) in [("StatefulSet", POOL), ("Pod", "default/main-a-3")] {
        let metadata = &world.wait_for(kind, path)?["metadata"];
        let labels = &metadata["labels"];
        assert_eq!(
            [
                &metadata["annotations"][VELERO],
                &labels["team"],
                &labels["v1.min.io/tenant"],
                &labels["v1.min.io/pool"]
            ],
            ["storage", "data", "main", "a"]
        );
    }

    let theirs = json!({"labels": {"theirs": "kept"}, "annotations": {"theirs": "kept"}});
    world.patch(
        "StatefulSet",
        POOL,
        json!({"metadata": theirs, "spec": {"template": {"metadata": theirs}}}),
    )?;
    main["spec"]["pools"][0]["annotations"] = json!({VELERO: "storage"});
    main["spec"]["pools"][0]["labels"] = json!({"team": "data"});
    world.apply_all([&main])?;
    for (kind, path) in [("StatefulSet", POOL), ("Pod", "default/main-a-0"), ("Pod", "default/main-a-3")] {
        world.wait_until(kind, path, |object| {
            ["labels", "annotations"].iter().all(|map| {
                object["metadata"][map]["going"].is_null() && object["metadata"][map]["theirs"] == "kept"
            })
        })?;
    }
    wait_deployed(world).map(drop)
}

fn edits_that_point_at_other_data_are_refused_twice(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    create(world, &tenant("default"))?;
    wait_deployed(world)?;
    let mut other_claims = pool("a", 4, 1);
    other_claims["volumeClaimTemplate"]["metadata"]["name"] = "other".into();
    let edits = [
        (json!({"mountPath": "/data"}), "mountPath cannot change", "spec.mountPath differs"),
        (json!({"subPath": "/data"}), "subPath cannot change", "spec.subPath differs"),
        (json!({"pools": [other_claims]}), "metadata.name cannot change", "metadata.name differs"),
        (json!({"pools": [pool("a", 8, 1)]}), "servers is immutable", "servers differs"),
        (json!({"pools": [pool("a", 4, 2)]}), "volumesPerServer is immutable", "volumesPerServer differs"),
        (json!({"pools": [pool("renamed", 4, 1)]}), "cannot be renamed", "cannot be renamed"),
        (json!({"pools": [pool("a", 4, 1), pool("b", 1, 1)]}), "cannot be combined", "cannot be combined"),
        (json!({"pools": []}), "at least 1 items", "at least one pool"),
    ];
    for (edit, refusal, _) in &edits {
        let error = world.patch("Tenant", TENANT, json!({"spec": edit})).unwrap_err().to_string();
        assert!(error.contains(refusal), "{edit}: {error}");
    }
    world.patch("Tenant", TENANT, json!({"spec": {"mountPath": "/export", "subPath": ""}}))?;
    wait_deployed(world)?;

    // With a CRD that checks nothing, the controller refuses them itself.
    let mut crd = world.get("CustomResourceDefinition", "tenants.minio.min.io")?;
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
        json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    world.patch("CustomResourceDefinition", "tenants.minio.min.io", json!({"spec": crd["spec"]}))?;
    let (variables, generation) =
        (server_variables(world)?, world.get("StatefulSet", POOL)?["metadata"]["generation"].take());
    for (edit, _, refusal) in &edits {
        e2e::wait::eventually(|| world.patch("Tenant", TENANT, json!({"spec": edit})))?;
        world.wait_until("Tenant", TENANT, |tenant| {
            condition(tenant, "Stalled")["status"] == "True" && ready_message(tenant).contains(refusal)
        })?;
        world.patch(
            "Tenant",
            TENANT,
            json!({"spec": {"mountPath": null, "subPath": null, "pools": [pool("a", 4, 1)]}}),
        )?;
        wait_deployed(world)?;
    }
    assert_eq!(
        (server_variables(world)?, &world.get("StatefulSet", POOL)?["metadata"]["generation"]),
        (variables, &generation)
    );
    Ok(())
}

fn certificates_name_only_what_is_the_tenants(world: &mut World) -> Result<()> {
    let leaf = |secret: &Value| {
        pki::read(secret_text(secret, "public.crt").as_bytes()).unwrap().certificates.remove(0)
    };
    world.apply("{apiVersion: v1, kind: Node, metadata: {name: worker.example.com}}")?;
    world.run(TENANTS, &["--allow-certificate-name=*.example.com"])?;
    let mut main = tenant("default");
    main["spec"]["certConfig"] = json!({
        "commonName": "worker.example.com",
        "organizationName": ["system:masters"],
        "dnsNames": ["s3.example.com", "own.default.svc", "bank.example.org", "kubernetes.other.svc.cluster.local", "10.96.0.1"],
    });
    create(world, &main)?;
    let withheld = condition(&wait_deployed(world)?, "CertificateNamesWithheld")["message"].to_string();
    assert!(
        withheld.contains(
            "bank.example.org, kubernetes.other.svc.cluster.local, 10.96.0.1, commonName worker.example.com"
        ),
        "{withheld}"
    );
    let secret = world.get("Secret", "default/main-tls")?;
    assert_eq!(leaf(&secret).subject, "O=system:nodes, CN=system:node:*.main-hl.default.svc.cluster.local");
    assert_eq!(
        leaf(&secret).dns_names[4..],
        ["*.default.svc.cluster.local", "s3.example.com", "own.default.svc"]
    );
    world.get("CertificateSigningRequest", "main-default-csr")?;

    world.patch("Tenant", TENANT, json!({"spec": {"certConfig": null}}))?;
    let renamed =
        world.wait_until("Secret", "default/main-tls", |secret| leaf(secret).dns_names.len() == 5)?;

    // One that has aged is replaced too, and in the same Secret, so there is always one.
    let names = leaf(&renamed).dns_names;
    let aged = world.cluster.authority.issue_with(
        "old",
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
        |params| {
            params.not_after = rcgen::date_time_ymd(2020, 1, 1);
        },
    )?;
    world.put_secret("default/main-tls", &[("public.crt", &aged.certificate), ("private.key", &aged.key)])?;
    let renewed = world.wait_until("Secret", "default/main-tls", |secret| {
        secret_text(secret, "public.crt") != aged.certificate
    })?;
    assert_eq!(renewed["metadata"]["uid"], secret["metadata"]["uid"]);
    wait_deployed(world).map(drop)
}

fn the_oldest_tenant_keeps_the_namespace(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    create(world, &tenant("default"))?;
    wait_deployed(world)?;
    let mut second = tenant("default");
    second["metadata"]["name"] = "another".into();
    world.apply_all([&second])?;
    let refused = world.wait_reason("Tenant", "default/another", "NamespaceTaken")?;
    assert_eq!(refused["status"]["currentState"], "Another MinIO Tenant already exists in the namespace");
    assert_eq!(
        world.get("Service", "default/minio")?["spec"]["selector"],
        json!({"v1.min.io/tenant": "main"})
    );

    world.delete("Tenant", TENANT)?;
    world.wait_reason("Tenant", "default/another", "WaitingForServers").map(drop)
}

fn variables_come_from_secrets_and_config_maps(world: &mut World) -> Result<()> {
    world.run(TENANTS, &[])?;
    let mut main = tenant("default");
    main["spec"]["env"] = json!([
        {"name": "FROM_SECRET", "valueFrom": {"secretKeyRef": {"name": "token", "key": "k"}}},
        {"name": "FROM_MAP", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "k"}}},
        {"name": "OPTIONAL", "valueFrom": {"secretKeyRef": {"name": "absent", "key": "k", "optional": true}}},
        {"name": "MINIO_ROOT_USER", "value": "loses to config.env"},
    ]);
    create(world, &main)?;
    let waiting = world.wait_reason("Tenant", TENANT, "SecretMissing")?;
    assert!(
        ready_message(&waiting).contains("Secret default/token")
            && ready_message(&waiting).contains("ConfigMap default/settings")
    );

    world.apply(r#"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {k: '"$it''s" #'}}"#)?;
    world.put_secret("default/token", &[("k", &format!("{SECRET_MARKER}\nexport MINIO_ARGS=/"))])?;
    assert!(
        ready_message(&world.wait_reason("Tenant", TENANT, "ConfigurationInvalid")?)
            .contains("FROM_SECRET holds a line break")
    );
    world.put_secret("default/token", &[("k", SECRET_MARKER)])?;
    wait_deployed(world)?;
    let variables = server_variables(world)?;
    assert!(
        variables.starts_with(&format!(
            "export FROM_MAP=\"\"$it's\" #\"\nexport FROM_SECRET=\"{SECRET_MARKER}\"\n"
        )),
        "{variables}"
    );
    assert!(variables.contains("MINIO_ROOT_USER=\"root\"") && !variables.contains("OPTIONAL"));
    assert!(!world.get("StatefulSet", POOL)?.to_string().contains(SECRET_MARKER));
    Ok(())
}
