//! The user changes two objects, and the controller hears of the second change first.

use std::sync::Arc;

use anyhow::Result;
use e2e::{
    contents::{key, managed, policy, wait_synced},
    faults::{Injector, Link, Proxy},
    intents::{BINDING, binding, install_alone, intent},
    objects::{config_map, config_map_template, configuration_policy, labelled_namespace, trust_bundle},
    s3::S3,
    wait::until,
    world::{POLICIES, SYSTEM_NAMESPACE, TENANTS, TRUST, World},
};
use serde_json::{Value, json};

use crate::contents;

crate::scenarios! {
    Pods a_paused_key_is_not_replaced_in_minio,
    ControlPlane a_binding_that_moves_to_another_intent_keeps_its_policies,
    ControlPlane a_paused_binding_keeps_its_policies,
    ControlPlane a_policy_that_has_stopped_enforcing_deletes_nothing,
    ControlPlane a_bundle_that_follows_a_relabelled_namespace_keeps_its_copy,
    ControlPlane a_paused_copy_stays,
    ControlPlane a_policy_that_follows_a_relabelled_namespace_prunes_nothing,
}

const POLICY: &str = "ConfigurationPolicy";

/// Runs the binary, and holds back its watch of `late` until `acts` has caused a pass for `kind`.
fn deletes_nothing_while_late(
    world: &mut World,
    binary: &'static str,
    kind: &str,
    late: &str,
    acts: impl FnOnce(&World) -> Result<()>,
) -> Result<()> {
    let injector = Arc::<Injector>::default();
    let (_proxy, kubeconfig) = Proxy::to_api_server(world, binary, &injector)?;
    world.start(binary, &["--kubeconfig", &kubeconfig.to_string_lossy()])?;
    let series = format!(r#"ballast_passes_total{{kind="{kind}"}}"#);
    let passes = || anyhow::Ok(world.controller(binary)?.metrics(&world.cluster)?.sum(&series));
    let before = passes()?;

    injector.set_link(Link::WatchesHeld(world.resource(late)?.plural));
    acts(world)?;
    until("a pass has read the late cache", || Ok(passes()? > before))?;
    world.settle()?;
    injector.calm();
    world.settle()?;
    world.stop(binary)?;
    assert_eq!(injector.record().deletes, [].into());
    Ok(())
}

fn paused() -> Value {
    json!({"metadata": {"annotations": {"ballast.dev/paused": "true"}}})
}

fn bind_to_one_of_two_intents(world: &World) -> Result<()> {
    install_alone(world)?;
    world.apply_all(&["old", "new"].map(|name| intent(name, "dnsManipulation", "Block", json!({}))))?;
    world.apply_all([&binding("default", "web", &["old"], "web")])
}

fn a_binding_that_moves_to_another_intent_keeps_its_policies(world: &mut World) -> Result<()> {
    bind_to_one_of_two_intents(world)?;
    deletes_nothing_while_late(world, POLICIES, BINDING, BINDING, |world| {
        world.apply_all([&binding("default", "web", &["new"], "web")])?;
        world.delete("SecurityIntent", "old")
    })?;
    world.start(POLICIES, &[])?;
    assert_eq!(world.wait_ready(BINDING, "default/web")?["status"]["boundIntents"], json!(["new"]));
    Ok(())
}

fn a_paused_binding_keeps_its_policies(world: &mut World) -> Result<()> {
    bind_to_one_of_two_intents(world)?;
    deletes_nothing_while_late(world, POLICIES, BINDING, BINDING, |world| {
        world.patch(BINDING, "default/web", paused())?;
        world.delete("SecurityIntent", "old")
    })?;
    world.start(POLICIES, &[])?;
    world.get("NetworkPolicy", "default/web-dnsmanipulation").map(drop)
}

fn a_policy_that_has_stopped_enforcing_deletes_nothing(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    let (mut policy, path) = (configuration_policy("p", "default", "c"), format!("{SYSTEM_NAMESPACE}/p"));
    policy["spec"]["object-templates"][0]["complianceType"] = "mustnothave".into();
    world.apply_all([&policy])?;
    deletes_nothing_while_late(world, POLICIES, POLICY, POLICY, |world| {
        world.patch(POLICY, &path, json!({"spec": {"remediationAction": "inform"}}))?;
        world.create(&config_map("default/c", json!({"value": "wanted"})))
    })?;
    world.start(POLICIES, &[])?;
    assert_eq!(world.get(POLICY, &path)?["status"]["compliant"], "NonCompliant");
    Ok(())
}

fn bundle_for(teams: &[&str]) -> Value {
    let among = json!({"key": "team", "operator": "In", "values": teams});
    trust_bundle("roots", json!([{"clusterCA": true}]), json!({"selector": {"matchExpressions": [among]}}))
}

fn shop_of(team: &str) -> Value {
    labelled_namespace("shop", json!({"team": team}))
}

fn a_bundle_that_follows_a_relabelled_namespace_keeps_its_copy(world: &mut World) -> Result<()> {
    world.install(TRUST)?;
    world.apply_all([&shop_of("a"), &bundle_for(&["a"])])?;
    deletes_nothing_while_late(world, TRUST, "TrustBundle", "TrustBundle", |world| {
        world.apply_all([&bundle_for(&["a", "b"])])?;
        world.apply_all([&shop_of("b")])
    })?;
    deletes_nothing_while_late(world, TRUST, "TrustBundle", "Namespace", |world| {
        world.apply_all([&shop_of("a")])?;
        world.apply_all([&bundle_for(&["a"])])
    })?;
    world.start(TRUST, &[])?;
    world.get("ConfigMap", "shop/roots").map(drop)
}

fn a_paused_copy_stays(world: &mut World) -> Result<()> {
    world.install(TRUST)?;
    world.apply_all([&shop_of("a"), &bundle_for(&["a"])])?;
    deletes_nothing_while_late(world, TRUST, "TrustBundle", "ConfigMap", |world| {
        world.patch("ConfigMap", "shop/roots", paused())?;
        world.apply_all([&bundle_for(&["b"])])
    })?;
    world.start(TRUST, &[])?;
    world.get("ConfigMap", "shop/roots").map(drop)
}

fn a_policy_that_follows_a_relabelled_namespace_prunes_nothing(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    let policy_for = |teams: &[&str]| {
        let mut policy = configuration_policy("p", "", "");
        policy["spec"]["object-templates"] = json!([config_map_template(None, "c")]);
        policy["spec"]["namespaceSelector"] =
            bundle_for(teams)["spec"]["target"]["namespaces"]["selector"].take();
        policy["spec"]["pruneObjectBehavior"] = "DeleteAll".into();
        policy
    };
    // A policy that selects nothing has failed, and would not prune anyway.
    let other = labelled_namespace("other", json!({"team": "b"}));
    world.apply_all([&shop_of("a"), &other, &policy_for(&["a", "b"])])?;
    deletes_nothing_while_late(world, POLICIES, POLICY, "Namespace", |world| {
        world.get("ConfigMap", "shop/c")?;
        world.apply_all([&shop_of("b")])?;
        world.apply_all([&policy_for(&["b"])])
    })?;
    world.start(POLICIES, &[])?;
    world.get("ConfigMap", "shop/c").map(drop)
}

fn a_paused_key_is_not_replaced_in_minio(world: &mut World) -> Result<()> {
    contents::start(world)?;
    world.apply_all([&policy("default/app", "data", "", "ReadWrite"), &key("default/app", "app")])?;
    world.apply_all([&managed("Bucket", "default/data", json!({}))])?;
    wait_synced(world, "Bucket", "default/data")?;
    wait_synced(world, "AccessKey", "default/app")?;
    let connection = world.get("Secret", "default/app")?;
    world.stop(TENANTS)?;
    deletes_nothing_while_late(world, TENANTS, "AccessKey", "AccessKey", |world| {
        world.patch("AccessKey", "default/app", paused())?;
        world.delete("Secret", "default/app")
    })?;
    assert!(S3::from_secret(&world.cluster, &connection)?.is_allowed(&["ls", "tenant/data"])?);
    world.start(TENANTS, &[])
}
