//! The user changes two objects, and the controller hears of the second change first.

use std::sync::Arc;

use anyhow::Result;
use e2e::{
    faults::{Injector, Link, Proxy},
    intents::{BINDING, binding, install_alone, intent},
    objects::{config_map, configuration_policy, labelled_namespace, trust_bundle},
    wait::until,
    world::{POLICIES, SYSTEM_NAMESPACE, TRUST, World},
};
use serde_json::json;

crate::scenarios! {
    ControlPlane a_binding_that_moves_to_another_intent_keeps_its_policies,
    ControlPlane a_paused_binding_keeps_its_policies,
    ControlPlane a_policy_that_has_stopped_enforcing_deletes_nothing,
    ControlPlane a_bundle_that_follows_a_relabelled_namespace_keeps_its_copy,
}

/// Holds back the watch of `kind` until the controller has dealt with what else `acts` changed.
fn deletes_nothing_while_late(
    world: &mut World,
    binary: &'static str,
    kind: &str,
    acts: impl FnOnce(&World) -> Result<()>,
) -> Result<()> {
    let injector = Arc::<Injector>::default();
    let (_proxy, kubeconfig) = Proxy::to_api_server(world, binary, &injector)?;
    world.start(binary, &["--kubeconfig", &kubeconfig.to_string_lossy()])?;
    let series = format!(r#"ballast_passes_total{{kind="{kind}"}}"#);
    let passes = || anyhow::Ok(world.controller(binary)?.metrics(&world.cluster)?.sum(&series));
    let before = passes()?;

    injector.set_link(Link::WatchesHeld(world.resource(kind)?.plural));
    acts(world)?;
    until("a pass has read the late cache", || Ok(passes()? > before))?;
    world.settle()?;
    injector.calm();
    world.settle()?;
    world.stop(binary)?;
    assert_eq!(injector.record().deletes, [].into());
    world.start(binary, &[])
}

fn bind_to_one_of_two_intents(world: &World) -> Result<()> {
    install_alone(world)?;
    world.apply_all(&["old", "new"].map(|name| intent(name, "dnsManipulation", "Block", json!({}))))?;
    world.apply_all([&binding("default", "web", &["old"], "web")])
}

fn a_binding_that_moves_to_another_intent_keeps_its_policies(world: &mut World) -> Result<()> {
    bind_to_one_of_two_intents(world)?;
    deletes_nothing_while_late(world, POLICIES, BINDING, |world| {
        world.apply_all([&binding("default", "web", &["new"], "web")])?;
        world.delete("SecurityIntent", "old")
    })?;
    assert_eq!(world.wait_ready(BINDING, "default/web")?["status"]["boundIntents"], json!(["new"]));
    Ok(())
}

fn a_paused_binding_keeps_its_policies(world: &mut World) -> Result<()> {
    bind_to_one_of_two_intents(world)?;
    deletes_nothing_while_late(world, POLICIES, BINDING, |world| {
        let paused = json!({"metadata": {"annotations": {"ballast.dev/paused": "true"}}});
        world.patch(BINDING, "default/web", paused)?;
        world.delete("SecurityIntent", "old")
    })?;
    world.get("NetworkPolicy", "default/web-dnsmanipulation").map(drop)
}

fn a_policy_that_has_stopped_enforcing_deletes_nothing(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    let (mut policy, path) = (configuration_policy("p", "default", "c"), format!("{SYSTEM_NAMESPACE}/p"));
    policy["spec"]["object-templates"][0]["complianceType"] = "mustnothave".into();
    world.apply_all([&policy])?;
    deletes_nothing_while_late(world, POLICIES, "ConfigurationPolicy", |world| {
        world.patch("ConfigurationPolicy", &path, json!({"spec": {"remediationAction": "inform"}}))?;
        world.create(&config_map("default/c", json!({"value": "wanted"})))
    })?;
    assert_eq!(world.get("ConfigurationPolicy", &path)?["status"]["compliant"], "NonCompliant");
    Ok(())
}

fn a_bundle_that_follows_a_relabelled_namespace_keeps_its_copy(world: &mut World) -> Result<()> {
    world.install(TRUST)?;
    let bundle = |teams: &[&str]| {
        let among = json!({"key": "team", "operator": "In", "values": teams});
        trust_bundle(
            "roots",
            json!([{"clusterCA": true}]),
            json!({"selector": {"matchExpressions": [among]}}),
        )
    };
    world.apply_all([&labelled_namespace("shop", json!({"team": "a"})), &bundle(&["a"])])?;
    deletes_nothing_while_late(world, TRUST, "TrustBundle", |world| {
        world.apply_all([&bundle(&["a", "b"])])?;
        world.apply_all([&labelled_namespace("shop", json!({"team": "b"}))])
    })?;
    world.get("ConfigMap", "shop/roots").map(drop)
}
