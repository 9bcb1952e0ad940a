//! What the policy framework and its dashboards hear of a ConfigurationPolicy, and when.

use anyhow::Result;
use e2e::{
    objects::{config_map_template as template, configuration_policy},
    user::{items, text},
    world::{POLICIES, World},
};
use serde_json::json;

use crate::configuration::{P, POLICY, config_maps, put_policy, users_own};

crate::scenarios! {
    ControlPlane the_framework_hears_of_each_step_once,
    ControlPlane an_interval_polls_and_never_yields_only_to_a_new_namespace,
}

fn the_framework_hears_of_each_step_once(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    users_own(world, "ballast-system", "parent")?;
    let parent = world.get("ConfigMap", "ballast-system/parent")?;
    let mut policy = configuration_policy("p", "default", "c");
    policy["metadata"]["ownerReferences"] = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "parent", "uid": parent["metadata"]["uid"]}]);
    policy["spec"]["severity"] = "high".into();
    world.apply_all([&policy])?;
    let status = &world.wait_ready(POLICY, P)?["status"];
    world.settle()?;

    let mut events = world.list("Event", Some("ballast-system"))?;
    events.retain(|event| {
        event["involvedObject"]["name"] == "parent" && event["reason"] == "policy: ballast-system/p"
    });
    let heard: Vec<_> = events.iter().map(|event| (text(&event["type"]), text(&event["message"]))).collect();
    assert_eq!(
        heard,
        [
            ("Warning", "NonCompliant; violation - configmaps [c] not found in namespace default"),
            (
                "Normal",
                "Compliant; notification - configmaps [c] was created successfully in namespace default"
            ),
            ("Normal", "Compliant; notification - configmaps [c] found as specified in namespace default"),
        ]
    );
    assert!(
        items(&status["history"])
            .iter()
            .rev()
            .map(|entry| text(&entry["message"]))
            .eq(heard.iter().map(|(_, message)| *message))
    );
    let writes = Vec::from_iter(
        world.count_writes(POLICIES)?.into_iter().map(|(write, count)| format!("{count} {write}")),
    );
    assert_eq!(writes, ["1 create configmaps", "4 create events", "1 patch configurationpolicies/status"]);

    let metrics = world.controller(POLICIES)?.metrics(&world.cluster)?;
    let state = r#"cluster_policy_governance_info{kind="ConfigurationPolicy",policy="p",policy_namespace="ballast-system",severity="high"} 0"#;
    assert!(
        metrics.0.contains(state) && metrics.sum("config_policy_evaluation_total") >= 1.0,
        "{}",
        metrics.0
    );

    // A deletion that has to wait says for what.
    world.patch("ConfigMap", "default/c", json!({"metadata": {"finalizers": ["example.test/hold"]}}))?;
    world.patch(POLICY, P, json!({"spec": {"pruneObjectBehavior": "DeleteIfCreated"}}))?;
    world.wait_ready(POLICY, P)?;
    world.delete(POLICY, P)?;
    world.wait_until(POLICY, P, |policy| {
        policy["status"]["history"][0]["message"]
            == r#"Terminating; violation - Failed to delete objects: /v1, Kind=ConfigMap "c" in namespace default"#
    })?;
    world.patch("ConfigMap", "default/c", json!({"metadata": {"finalizers": null}}))?;
    world.wait_gone(POLICY, P)?;
    world.settle()?;
    assert!(
        !world.controller(POLICIES)?.metrics(&world.cluster)?.0.contains("cluster_policy_governance_info{")
    );
    Ok(())
}

fn an_interval_polls_and_never_yields_only_to_a_new_namespace(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["team-a"])?;
    let put = |world: &World, interval| {
        let intervals = json!({"compliant": interval, "noncompliant": interval});
        put_policy(
            world,
            json!({"evaluationInterval": intervals, "namespaceSelector": {"include": ["team-*"]}, "object-templates": [template(None, "c")]}),
        )?;
        world.wait_ready(POLICY, P)
    };
    put(world, "1s")?;
    world.delete("ConfigMap", "team-a/c")?;
    world.wait_for("ConfigMap", "team-a/c")?;
    let requests = e2e::audit::requests_of(&world.cluster, POLICIES)?;
    let watches = requests
        .iter()
        .filter(|request| request.verb == "watch" && request.object_ref.resource == "configmaps");
    let scopes: Vec<_> = watches.map(|watch| &watch.object_ref.namespace).collect();
    assert_eq!(scopes, ["ballast-system"], "polling needs no watch but the inventories'");

    let policy = put(world, "never")?;
    assert!(
        text(&policy["status"]["history"][0]["message"])
            .ends_with(r#"spec.evaluationInterval.compliant being set to "never"."#)
    );
    world.delete("ConfigMap", "team-a/c")?;
    world.check_promises()?;
    assert_eq!(config_maps(world, "team-a")?, [""; 0]);
    world.create_namespaces(&["team-b"])?;
    ["team-a/c", "team-b/c"].iter().try_for_each(|path| world.wait_for("ConfigMap", path).map(drop))
}
