//! The overlays of `deploy/`, applied with `kubectl`, with the controllers as pods.

use std::fs;

use anyhow::Result;
use common::objects::manifests;
use e2e::{
    contents::wait_synced,
    installation::{check_quiet, create_restricted_namespace, kubectl, load_images, wait_rolled_out},
    objects::{configuration_policy, tenant},
    s3::S3,
    user::{items, text},
    wait::{eventually, until},
    workspace,
    world::{SYSTEM_NAMESPACE, World},
};
use serde_json::{Value, json};

use crate::{takeover::run_from_the_guide, tenants::create};

crate::scenarios! {
    Pods the_suite_is_installed_upgraded_and_removed_and_no_data_is_lost,
    Pods the_sidecars_the_job_and_the_shards_do_their_work,
    Pods one_namespace_needs_no_rights_in_any_other,
    Pods each_takeover_overlay_starts_alone,
    ControlPlane every_overlay_and_example_is_valid,
}

pub fn prepare(world: &World) -> Result<()> {
    load_images(world)?;
    create_restricted_namespace(world, SYSTEM_NAMESPACE)?;
    kubectl(world, "apply --server-side -k deploy/crds").map(drop)
}

pub fn install(world: &World, overlay: &str) -> Result<()> {
    kubectl(world, &format!("apply -k deploy/{overlay}"))?;
    wait_rolled_out(world, SYSTEM_NAMESPACE)
}

fn uninstall(world: &World, overlay: &str) -> Result<()> {
    check_quiet(world, SYSTEM_NAMESPACE)?;
    kubectl(world, &format!("delete -k deploy/{overlay}"))?;
    until("the pods are gone", || Ok(world.list("Pod", Some(SYSTEM_NAMESPACE))?.is_empty()))
}

pub fn example(name: &str) -> Result<Vec<Value>> {
    let text = workspace::read(&format!("deploy/examples/{name}.yaml"))?;
    Ok(manifests::parse(name, text.as_bytes())?.into_iter().map(|manifest| manifest.value).collect())
}

/// The examples' tenant with one server, and their bucket and key.
pub fn add_storage(world: &World) -> Result<S3<'_>> {
    let mut objects = example("tenant")?;
    objects[2]["spec"]["pools"][0]["servers"] = 1.into();
    objects.iter().chain(&example("bucket")?).try_for_each(|object| world.apply_all([object]))?;
    wait_synced(world, "AccessKey", "storage/uploader")?;
    S3::from_secret(&world.cluster, &world.get("Secret", "storage/uploader-s3")?)
}

/// One object for each controller, with a label. Their names are `name`.
fn give_work(world: &World, namespace: &str, name: &str, shard: &str) -> Result<()> {
    let mut policy = configuration_policy(name, namespace, &format!("by-{name}"));
    policy["metadata"]["namespace"] = namespace.into();
    let spec = json!({"sources": [{"clusterCA": true}], "target": {"namespaces": {"names": [namespace]}, "configMap": {}}});
    let bundle = json!({"apiVersion": "trust.ballast.dev/v1alpha1", "kind": "TrustBundle", "metadata": {"name": name}, "spec": spec});
    let spec = json!({"tenantRef": {"name": "absent"}});
    let bucket = json!({"apiVersion": "storage.ballast.dev/v1alpha1", "kind": "Bucket", "metadata": {"namespace": namespace, "name": name}, "spec": spec});
    for mut object in [policy, bundle, bucket] {
        object["metadata"]["labels"] = json!({"ballast.dev/shard": shard});
        world.apply_all([&object])?;
    }
    world.wait_ready("ConfigurationPolicy", &format!("{namespace}/{name}"))?;
    world.wait_ready("TrustBundle", name)?;
    world.wait_reason("Bucket", &format!("{namespace}/{name}"), "Unavailable").map(drop)
}

fn the_suite_is_installed_upgraded_and_removed_and_no_data_is_lost(world: &mut World) -> Result<()> {
    prepare(world)?;
    install(world, "overlays/suite")?;
    let s3 = add_storage(world)?;
    eventually(|| s3.run(&["put", "pki/ca.crt", "tenant/uploads/kept"]))?;
    give_work(world, SYSTEM_NAMESPACE, "first", "a")?;
    world.patch(
        "ConfigurationPolicy",
        "ballast-system/first",
        json!({"spec": {"pruneObjectBehavior": "DeleteAll"}}),
    )?;
    world.wait_ready("ConfigurationPolicy", "ballast-system/first")?;
    let state = || {
        let kinds = [
            "Tenant",
            "StatefulSet",
            "PersistentVolumeClaim",
            "Bucket",
            "AccessKey",
            "TrustBundle",
            "ConfigurationPolicy",
            "ConfigMap",
            "Secret",
        ];
        let mut objects =
            kinds.iter().map(|kind| world.list(kind, None)).collect::<Result<Vec<_>>>()?.concat();
        objects.extend(world.list("Pod", Some("storage"))?);
        anyhow::Ok(
            objects
                .iter()
                .map(|object| object["metadata"]["uid"].to_string())
                .collect::<std::collections::BTreeSet<_>>(),
        )
    };
    let before = state()?;

    install(world, "overlays/two-replicas")?;
    give_work(world, SYSTEM_NAMESPACE, "second", "a")?;
    uninstall(world, "overlays/two-replicas")?;
    assert!(before.is_subset(&state()?));
    assert_eq!(s3.get("uploads", "kept")?, world.cluster.ca_certificate());
    Ok(())
}

fn the_sidecars_the_job_and_the_shards_do_their_work(world: &mut World) -> Result<()> {
    prepare(world)?;
    world.create_namespaces(&["minio-operator"])?;
    world.put_secret("minio-operator/operator-ca-tls", &[("ca.crt", world.cluster.ca_certificate())])?;
    let mut paused = tenant("default");
    paused["metadata"]["annotations"] = json!({"ballast.dev/paused": "true"});
    create(world, &paused)?;
    for overlay in ["job", "cronjob"] {
        kubectl(world, &format!("apply -k deploy/overlays/{overlay}"))?;
        if overlay == "cronjob" {
            kubectl(
                world,
                "-n ballast-system create job cert-manager-sync --from=cronjob/cert-manager-sync",
            )?;
        }
        world.wait_until("Job", "ballast-system/cert-manager-sync", |job| job["status"]["succeeded"] == 1)?;
        kubectl(world, "-n default delete secret operator-ca-bundle")?;
        kubectl(world, &format!("delete -k deploy/overlays/{overlay}"))?;
    }

    install(world, "overlays/sidecars")?;
    let deployments = world.list("Deployment", Some(SYSTEM_NAMESPACE))?;
    assert_eq!(
        (deployments.len(), items(&deployments[0]["spec"]["template"]["spec"]["containers"]).len()),
        (1, 3)
    );
    give_work(world, SYSTEM_NAMESPACE, "sidecars", "a")?;
    uninstall(world, "overlays/sidecars")?;

    install(world, "overlays/shards")?;
    give_work(world, SYSTEM_NAMESPACE, "of-a", "a")?;
    give_work(world, SYSTEM_NAMESPACE, "of-b", "b")?;
    let log = kubectl(world, "-n ballast-system logs deployment/policy-controller-b")?;
    assert!(log.contains("of-b") && !log.contains("of-a"), "{log}");
    check_quiet(world, SYSTEM_NAMESPACE)
}

fn one_namespace_needs_no_rights_in_any_other(world: &mut World) -> Result<()> {
    prepare(world)?;
    world.create_namespaces(&["storage"])?;
    install(world, "overlays/one-namespace")?;
    kubectl(
        world,
        "-n storage create rolebinding policies --clusterrole=edit --serviceaccount=storage:ballast-policy",
    )?;
    add_storage(world)?;
    give_work(world, "storage", "confined", "a")?;
    world.apply_all(&[
        example("intent")?.remove(0),
        e2e::intents::binding("storage", "web", &["dns-manipulation"], "web"),
    ])?;
    world.wait_ready("SecurityIntentBinding", "storage/web")?;
    for account in e2e::world::BINARIES {
        let refusal = kubectl(
            world,
            &format!("--as=system:serviceaccount:ballast-system:{account} -n default get secrets"),
        )
        .unwrap_err();
        assert!(refusal.to_string().contains("forbidden"), "{refusal}");
    }
    check_quiet(world, SYSTEM_NAMESPACE)
}

fn each_takeover_overlay_starts_alone(world: &mut World) -> Result<()> {
    prepare(world)?;
    world.create_namespaces(&["minio-operator", "local-cluster"])?;
    world.apply("{apiVersion: v1, kind: Service, metadata: {namespace: minio-operator, name: sts}, spec: {selector: {name: old}, ports: [{port: 4223}]}}")?;
    let mut policy = configuration_policy("p", "default", "c");
    policy["metadata"]["namespace"] = "local-cluster".into();
    world.apply_all(example("intent")?.iter().chain(&example("trust-bundle")?).chain([&policy]))?;

    install(world, "overlays/takeover-minio-operator")?;
    run_from_the_guide(world, "sts")?;
    until("STS answers at its old address", || {
        const HOST: &str = "sts.minio-operator.svc.cluster.local";
        let found = workspace::output(world.cluster.command("getent")?.args(["hosts", HOST]))?;
        let address = format!("{}:4223", found.split(' ').next().unwrap());
        let (_, reply) = e2e::https::post(
            &world.cluster,
            &address,
            HOST,
            "/sts/default",
            world.cluster.ca_certificate(),
            "",
        )?;
        Ok(reply.contains("MissingParameter"))
    })?;
    uninstall(world, "overlays/takeover-minio-operator")?;
    run_from_the_guide(world, "back")?;
    assert_eq!(world.get("Service", "minio-operator/sts")?["spec"]["selector"]["name"], "old");

    for (operator, kind, path) in [
        ("trust-manager", "TrustBundle", "company-roots"),
        ("nimbus", "SecurityIntentBinding", "default/web"),
        ("config-policy-controller", "ConfigurationPolicy", "local-cluster/p"),
    ] {
        assert!(world.get(kind, path)?["status"].is_null());
        install(world, &format!("overlays/takeover-{operator}"))?;
        world.wait_ready(kind, path)?;
        uninstall(world, &format!("overlays/takeover-{operator}"))?;
    }
    Ok(())
}

fn every_overlay_and_example_is_valid(world: &mut World) -> Result<()> {
    kubectl(world, "apply --server-side -k deploy/crds")?;
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        world.add_schemaless_kind("monitoring.coreos.com/v1", kind, "Namespaced")?;
    }
    for namespace in [SYSTEM_NAMESPACE, "storage", "minio-operator"] {
        create_restricted_namespace(world, namespace)?;
    }
    for overlay in fs::read_dir(workspace::path("deploy/overlays"))? {
        let path = overlay?.path().display().to_string();
        kubectl(world, &format!("apply --dry-run=server --warnings-as-errors -k {path}"))?;
        let built = kubectl(world, &format!("kustomize {path}"))?;
        assert!(
            !built.contains("\nkind: CustomResourceDefinition\n") && !built.contains("\nkind: Namespace\n"),
            "{path}"
        );
    }

    let mut kinds = Vec::new();
    for manifest in (manifests::Files { paths: vec![workspace::path("deploy/examples")] }).read()? {
        world.apply_all([&manifest.value])?;
        kinds.push(manifest.value["kind"].clone());
    }
    for crd in world.list("CustomResourceDefinition", None)? {
        let kind = &crd["spec"]["names"]["kind"];
        let is_written_by_users =
            !text(kind).ends_with("NimbusPolicy") && crd["spec"]["group"] != "monitoring.coreos.com";
        assert!(!is_written_by_users || kinds.contains(kind), "{kind} has no example");
    }

    // A kustomization in the manual lies beside the checkout's `deploy`.
    std::os::unix::fs::symlink(workspace::path("deploy"), world.cluster.state.path("deploy"))?;
    for page in fs::read_dir(workspace::path("docs"))?
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
    {
        for block in
            fs::read_to_string(&page)?.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next())
        {
            if block.contains("kind: Kustomization") {
                let file = world.cluster.state.write("mine/kustomization.yaml", block)?;
                kubectl(world, &format!("apply --dry-run=server -k {}", file.with_file_name("").display()))?;
            } else {
                world.apply(block).map_err(|error| error.context(page.display().to_string()))?;
            }
        }
    }
    Ok(())
}
