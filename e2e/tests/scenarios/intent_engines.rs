//! Engines that come from outside. Conformance checks their objects against the real CRDs.

use anyhow::Result;
use e2e::{
    intents::{self, BINDING, CLUSTER_BINDING, CVE, KUBEARMOR, binding, cluster_binding, intent},
    user::{items, ready_message},
    world::{POLICIES, World},
};
use serde_json::json;

use crate::intents::start;

crate::scenarios! {
    ControlPlane an_engine_that_comes_later_takes_over,
    ControlPlane a_scan_and_a_patch_wait_for_what_they_need,
}

fn add_kubearmor(world: &World) -> Result<()> {
    world.add_schemaless_kind(KUBEARMOR, "KubeArmorPolicy", "Namespaced")
}

fn add_kyverno(world: &World) -> Result<()> {
    world.add_schemaless_kind("kyverno.io/v1", "Policy", "Namespaced")?;
    world.add_schemaless_kind("kyverno.io/v1", "ClusterPolicy", "Cluster")
}

fn an_engine_that_comes_later_takes_over(world: &mut World) -> Result<()> {
    const NATIVE: (&str, &str) = ("ValidatingAdmissionPolicy", "nimbus.default.web-escapetohost");
    const TOOLS: &str = "default/web-swdeploymenttools";
    let enforced_by = |world: &World, engines: &[&str]| {
        world.wait_until(BINDING, "default/web", |binding| {
            items(&binding["status"]["intents"][0]["engines"]) == engines
        })
    };
    start(world, &[])?;
    world.apply_all([
        &intent("escape", "escapeToHost", "Block", json!({})),
        &intent("tools", "swDeploymentTools", "Block", json!({})),
    ])?;
    world.apply_all([&binding("default", "web", &["escape", "tools"], "web")])?;
    assert!(
        ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?)
            .contains("kubearmor: it is not installed")
    );
    enforced_by(world, &["admission"])?;

    add_kubearmor(world)?;
    world.wait_ready(BINDING, "default/web")?;
    add_kyverno(world)?;
    enforced_by(world, &["kubearmor", "kyverno"])?;
    world.wait_gone(NATIVE.0, NATIVE.1)?;

    let planned = world.get("KubeArmorPolicy", TOOLS)?["spec"].clone();
    world.patch(
        "KubeArmorPolicy",
        TOOLS,
        json!({"spec": {"severity": 1, "selector": {"matchLabels": {"nobody": "x"}}}}),
    )?;
    world.wait_until("KubeArmorPolicy", TOOLS, |policy| policy["spec"] == planned)?;

    // KubeArmor would read this as "either".
    world.patch(
        BINDING,
        "default/web",
        json!({"spec": {"cel": ["labels.a in ['1', '2'] && labels.b in ['1', '2']"]}}),
    )?;
    assert!(
        ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?).contains("cannot express")
    );
    assert_eq!(world.get("KubeArmorPolicy", TOOLS)?["spec"], planned);
    world.patch(BINDING, "default/web", json!({"spec": {"cel": null, "intents": [{"name": "escape"}]}}))?;
    world.wait_gone("KubeArmorPolicy", TOOLS)?;

    world.delete("CustomResourceDefinition", "policies.kyverno.io")?;
    enforced_by(world, &["admission", "kubearmor"])?;
    world.wait_for(NATIVE.0, NATIVE.1)?;

    world.stop(POLICIES)?;
    world.start(POLICIES, &["--engines=none"])?;
    assert!(
        ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?)
            .contains("it is not in --engines")
    );
    Ok(())
}

fn a_scan_and_a_patch_wait_for_what_they_need(world: &mut World) -> Result<()> {
    const SCAN: &str = "nimbus-k8tls-env/all-assesstls";
    add_kubearmor(world)?;
    add_kyverno(world)?;
    start(world, &[])?;
    world.apply_all([
        &intent("tls", "assessTLS", "Audit", json!({"external_addresses": ["db.example:5432"]})),
        &intent("patch", "virtualPatch", "Block", json!({"cveList": [CVE]})),
        &cluster_binding("all", &["tls"], json!({"matchNames": ["*"]})),
        &binding("default", "web", &["patch"], "web"),
    ])?;
    assert!(
        ready_message(&world.wait_reason(CLUSTER_BINDING, "all", "NotEnforced")?)
            .contains("the namespace nimbus-k8tls-env")
    );
    assert!(
        ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?)
            .contains("ballast-system/virtual-patches")
    );

    intents::add_scanner(world)?;
    intents::add_patch_data(world)?;
    world.wait_ready(CLUSTER_BINDING, "all")?;
    world.wait_ready(BINDING, "default/web")?;
    assert_eq!(world.get("CronJob", SCAN)?["spec"]["schedule"], "@weekly");
    assert_eq!(
        world.get("ConfigMap", "nimbus-k8tls-env/external-addresses")?["data"]["addresses"],
        "db.example:5432 Db"
    );
    assert_eq!(world.list("Policy", None)?.len(), 3);

    world.apply_all([&intent("tls", "assessTLS", "Audit", json!({"schedule": ["sometimes"]}))])?;
    world.wait_until(CLUSTER_BINDING, "all", |binding| ready_message(binding).contains("sometimes"))?;
    assert_eq!(world.get("CronJob", SCAN)?["spec"]["schedule"], "@weekly");
    // One object that is refused holds up no other's removal.
    let bind =
        |intents: &[&str]| world.apply_all([&cluster_binding("all", intents, json!({"matchNames": ["*"]}))]);
    world.apply_all([&intent("escape", "escapeToHost", "Block", json!({}))])?;
    bind(&["tls", "escape"])?;
    world.wait_for("ClusterPolicy", "all-escapetohost")?;
    bind(&["tls"])?;
    world.wait_gone("ClusterPolicy", "all-escapetohost")?;
    world.delete("SecurityIntent", "tls")?;
    world.wait_gone("CronJob", SCAN)?;
    world.wait_gone("ConfigMap", "nimbus-k8tls-env/external-addresses")
}
