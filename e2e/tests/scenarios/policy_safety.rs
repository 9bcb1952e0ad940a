//! What a ConfigurationPolicy deletes and rewrites when things go wrong around it.

use anyhow::Result;
use e2e::{
    objects::{config_map_template as template, configuration_policy},
    user::{condition, ready_message, text},
    workspace::output,
    world::{POLICIES, World},
};
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use crate::configuration::{P, POLICY, config_maps, put_policy, remove_policy, users_own};

crate::scenarios! {
    ControlPlane a_create_that_was_never_reported_is_not_forgotten,
    ControlPlane a_restore_and_a_takeover_claim_only_what_was_created,
    ControlPlane only_an_immutable_field_and_a_valid_replacement_recreate,
    ControlPlane two_policies_that_fight_are_told_and_stop,
    ControlPlane a_failed_read_stops_pruning_and_no_later_entry,
    ControlPlane a_slip_in_a_name_or_a_selector_touches_nothing_else,
    ControlPlane uninstalling_lets_go_and_prunes_nothing,
}

fn pruning(behavior: &str, config_maps: &[&str]) -> Value {
    let templates: Vec<_> = config_maps.iter().map(|name| template(Some("default"), name)).collect();
    json!({"pruneObjectBehavior": behavior, "object-templates": templates})
}

fn set_status(world: &World, status: Value) -> Result<()> {
    let patch = Patch::<()>::Json(serde_json::from_value(
        json!([{"op": "add", "path": "/status", "value": status}]),
    )?);
    let request = world.requests(POLICY, Some("ballast-system"))?.patch_subresource(
        "status",
        "p",
        &PatchParams::default(),
        &patch,
    )?;
    world.send(request).map(drop)
}

fn a_create_that_was_never_reported_is_not_forgotten(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    // All that follows the create is lost, as if the controller had been killed there.
    world.apply(
        "{apiVersion: v1, kind: List, items: [
          {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: lost}, spec: {
            matchConstraints: {resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE], resources: [configmaps, configurationpolicies/status]}]},
            validations: [{expression: 'false'}]}},
          {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: lost},
           spec: {policyName: lost, validationActions: [Deny]}}]}",
    )?;
    users_own(world, "kube-public", "probe")?;
    let is_refused = |world: &World| {
        world
            .patch(
                "ConfigMap",
                "kube-public/probe",
                json!({"data": {"at": format!("{:?}", std::time::Instant::now())}}),
            )
            .is_err()
    };
    e2e::wait::until("updates are refused", || Ok(is_refused(world)))?;
    put_policy(world, pruning("DeleteIfCreated", &["old"]))?;
    world.wait_for("ConfigMap", "default/old")?;
    world.stop(POLICIES)?;
    assert!(world.get(POLICY, P)?["status"].is_null());

    world.delete("ValidatingAdmissionPolicyBinding", "lost")?;
    e2e::wait::until("updates are allowed", || Ok(!is_refused(world)))?;
    put_policy(world, pruning("DeleteIfCreated", &["new"]))?;
    world.start(POLICIES, &[])?;
    world.wait_ready(POLICY, P)?;
    assert_eq!(config_maps(world, "default")?, ["new"]);
    Ok(())
}

fn a_restore_and_a_takeover_claim_only_what_was_created(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    ["by-the-old-controller", "only-matched", "theirs"]
        .iter()
        .try_for_each(|name| users_own(world, "default", name))?;
    put_policy(world, pruning("DeleteAll", &["ours", "theirs"]))?;
    let related = |name: &str, created| {
        let uid = &world.get("ConfigMap", &format!("default/{name}"))?["metadata"]["uid"];
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default", "name": name}});
        anyhow::Ok(json!({"object": object, "properties": {"createdByPolicy": created, "uid": uid}}))
    };
    set_status(
        world,
        json!({"compliant": "Compliant", "relatedObjects": [related("by-the-old-controller", true)?, related("only-matched", false)?]}),
    )?;
    world.start(POLICIES, &[])?;
    world.wait_ready(POLICY, P)?;
    assert_eq!(config_maps(world, "default")?, ["only-matched", "ours", "theirs"]);

    // A restore gives the policy a new UID and no status.
    world.stop(POLICIES)?;
    world.patch(POLICY, P, json!({"metadata": {"finalizers": null}}))?;
    world.delete(POLICY, P)?;
    put_policy(world, pruning("DeleteIfCreated", &["ours", "theirs"]))?;
    world.start(POLICIES, &[])?;
    world.wait_ready(POLICY, P)?;

    // `dryrun` knows what an edit would cost.
    let mut edited = configuration_policy("p", "", "");
    edited["spec"] = pruning("DeleteIfCreated", &["theirs"]);
    edited["spec"]["remediationAction"] = "enforce".into();
    let file = world.cluster.state.write("edited.json", edited.to_string())?;
    let preview = output(world.command(POLICIES)?.args(["dryrun", "--from-cluster", "-p"]).arg(file))?;
    assert!(preview.contains("# Would be pruned:\nv1 ConfigMap default/ours\n# Compliance"), "{preview}");
    assert!(
        output(world.command(POLICIES)?.args(["dryrun", "generate"]))?
            .contains("  plural: configurationpolicies\n  scope: namespace\n")
    );

    remove_policy(world)?;
    assert_eq!(config_maps(world, "default")?, ["only-matched", "theirs"]);
    assert_eq!(config_maps(world, "ballast-system")?, [""; 0]);
    Ok(())
}

fn only_an_immutable_field_and_a_valid_replacement_recreate(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: c}, immutable: true, data: {value: old}}")?;
    let uid = |world: &World| anyhow::Ok(world.get("ConfigMap", "default/c")?["metadata"]["uid"].clone());
    let first = uid(world)?;
    let put = |option, data: Value, labels: Value| {
        let mut entry = template(Some("default"), "c");
        (
            entry["recreateOption"],
            entry["objectDefinition"]["data"],
            entry["objectDefinition"]["metadata"]["labels"],
        ) = (json!(option), data, labels);
        put_policy(world, json!({"pruneObjectBehavior": "DeleteIfCreated", "object-templates": [entry]}))
    };
    for (option, data, labels, says) in [
        ("None", json!({"value": "new"}), json!({}), "likely due to immutable fields"),
        ("IfRequired", json!({"value": "old"}), json!({"a": "no spaces"}), "Invalid value"),
        ("IfRequired", json!({"no spaces": "new"}), json!({}), "failed to recreate"),
        ("Always", json!({"value": "old"}), json!({"a": "no spaces"}), "Invalid value"),
    ] {
        put(option, data, labels)?;
        let refused = world.wait_reason(POLICY, P, "EvaluationFailed")?;
        assert!(ready_message(&refused).contains(says), "{refused}");
        assert_eq!(uid(world)?, first);
    }

    // The replacement waits for a finalizer, and is the user's object still.
    world.patch("ConfigMap", "default/c", json!({"metadata": {"finalizers": ["example.test/hold"]}}))?;
    put("IfRequired", json!({"value": "new"}), json!({}))?;
    world
        .wait_until(POLICY, P, |policy| ready_message(policy).contains("waiting for the object to delete"))?;
    world.patch("ConfigMap", "default/c", json!({"metadata": {"finalizers": null}}))?;
    world.wait_ready(POLICY, P)?;
    assert_ne!(uid(world)?, first);
    remove_policy(world)?;
    assert_eq!(world.get("ConfigMap", "default/c")?["data"]["value"], "new");
    Ok(())
}

fn two_policies_that_fight_are_told_and_stop(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    let rival = configuration_policy("rival", "default", "c");
    for (field, value) in [("/objectDefinition/data/value", "other"), ("/complianceType", "mustnothave")] {
        let mut disagreeing = rival.clone();
        *disagreeing["spec"]["object-templates"][0].pointer_mut(field).unwrap() = value.into();
        let before = world.writes(POLICIES)?.len();
        world.apply_all([&configuration_policy("p", "default", "c"), &disagreeing])?;
        for (one, other) in [(P, "ballast-system/rival"), ("ballast-system/rival", P)] {
            world.wait_until(POLICY, one, |policy| {
                text(&condition(policy, "Conflict")["message"]).contains(&format!("policy {other} over"))
            })?;
        }
        world.settle()?;
        let violating = world
            .list(POLICY, None)?
            .into_iter()
            .filter(|policy| policy["status"]["compliant"] == "NonCompliant");
        assert_eq!(violating.count(), 1);
        let writes = world.writes(POLICIES)?.split_off(before);
        assert!(writes.iter().filter(|write| write.object_ref.resource == "configmaps").count() < 20);

        world.apply_all([&rival])?;
        for policy in [P, "ballast-system/rival"] {
            world.wait_until(POLICY, policy, |policy| {
                condition(policy, "Conflict").is_null() && policy["status"]["compliant"] == "Compliant"
            })?;
        }
    }
    Ok(())
}

fn a_failed_read_stops_pruning_and_no_later_entry(world: &mut World) -> Result<()> {
    const THEIRS: &str = "default/theirs";
    world.run(POLICIES, &[])?;
    world.apply(
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: default, name: edit},
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}, subjects: [{kind: ServiceAccount, name: ballast-policy}]}",
    )?;
    let mut policy = configuration_policy("theirs", "default", "made");
    (policy["metadata"]["namespace"], policy["spec"]["pruneObjectBehavior"]) =
        ("default".into(), "DeleteAll".into());
    world.apply_all([&policy])?;
    world.wait_ready(POLICY, THEIRS)?;

    users_own(world, "default", "unwanted")?;
    let unreadable = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}});
    policy["spec"]["object-templates"] = json!([
        {"complianceType": "musthave", "objectDefinition": unreadable},
        {"complianceType": "mustnothave", "objectDefinition": template(Some("default"), "unwanted")["objectDefinition"]},
    ]);
    world.apply_all([&policy])?;
    world.wait_until(POLICY, THEIRS, |policy| {
        text(&policy["status"]["history"][0]["message"]).contains("[unwanted] missing as expected")
    })?;
    assert_eq!(config_maps(world, "default")?, ["made"]);
    // Nor can it make the controller watch what it may not read.
    assert!(
        e2e::audit::requests_of(&world.cluster, POLICIES)?
            .iter()
            .all(|request| request.object_ref.resource != "nodes")
    );
    Ok(())
}

fn a_slip_in_a_name_or_a_selector_touches_nothing_else(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["a", "b"])?;
    [("a", "same"), ("b", "same")]
        .iter()
        .try_for_each(|(namespace, name)| users_own(world, namespace, name))?;
    let with_metadata = |metadata: Value, namespace: &str| {
        let mut spec = pruning("DeleteAll", &[""]);
        spec["object-templates"][0]["objectDefinition"]["metadata"] = metadata;
        spec["namespaceSelector"] = json!({"include": [namespace]});
        spec
    };
    put_policy(world, with_metadata(json!({"name": "same"}), "a"))?;
    world.wait_ready(POLICY, P)?;
    for (name, namespace, reason) in [("same", "aa", "EvaluationFailed"), (r#"{{ "" }}"#, "a", "Reconciled")]
    {
        put_policy(world, with_metadata(json!({"name": name}), namespace))?;
        world.wait_reason(POLICY, P, reason)?;
        assert_eq!(config_maps(world, "a")?, ["same"]);
    }

    // The selector finds a namesake in another namespace than the template names.
    world.patch("ConfigMap", "a/same", json!({"metadata": {"labels": {"app": "x"}}}))?;
    let before = world.get("ConfigMap", "b/same")?;
    let mut entry = template(Some(r#"{{ "b" }}"#), "");
    (entry["objectSelector"], entry["objectDefinition"]["data"]) =
        (json!({"matchLabels": {"app": "x"}}), json!({"new": "x"}));
    put_policy(world, json!({"object-templates": [entry]}))?;
    assert!(
        ready_message(&world.wait_ready(POLICY, P)?).contains("No objects of kind ConfigMap were matched")
    );
    assert_eq!(world.get("ConfigMap", "b/same")?, before);
    Ok(())
}

fn uninstalling_lets_go_and_prunes_nothing(world: &mut World) -> Result<()> {
    world.run(POLICIES, &["--deployment-name=policy-controller"])?;
    world.apply(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: ballast-system, name: policy-controller}, spec: {replicas: 0,
          selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}}",
    )?;
    put_policy(world, pruning("DeleteAll", &["c"]))?;
    assert!(world.wait_ready(POLICY, P)?["metadata"]["finalizers"].is_array());
    output(world.command(POLICIES)?.arg("trigger-uninstall"))?;
    assert!(world.get(POLICY, P)?["metadata"]["finalizers"].is_null());
    remove_policy(world)?;
    assert_eq!(config_maps(world, "default")?, ["c"]);
    Ok(())
}
