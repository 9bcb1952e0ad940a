use anyhow::Result;
use e2e::{
    objects::{
        CONFIGURATION_POLICY_CRD, config_map, config_map_template as template, configuration_policy as policy,
    },
    user::{items, ready_message, text},
    world::{POLICIES, SECRET_MARKER, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane a_policy_informs_and_then_enforces,
    ControlPlane a_policy_is_woken_only_by_the_namespaces_that_it_names,
    ControlPlane with_pruning_off_nothing_is_ever_deleted,
    ControlPlane delete_if_created_takes_only_what_the_policy_made,
    ControlPlane delete_all_takes_what_is_managed_and_only_while_enforcing,
    ControlPlane an_error_anywhere_stops_all_pruning,
    ControlPlane nothing_is_deleted_that_the_policy_did_not_make_or_enforce,
    ControlPlane the_servers_own_spelling_and_a_vanishing_kind_do_no_harm,
    ControlPlane mustonlyhave_trims_and_mustnothave_deletes,
    ControlPlane a_policy_elsewhere_has_only_its_accounts_rights,
    ControlPlane uninstalling_the_crd_prunes_nothing,
}

pub const POLICY: &str = "ConfigurationPolicy";
pub const P: &str = "ballast-system/p";

/// Applies the policy `p`, for ConfigMaps in the selected namespaces, and waits for it.
fn manage(world: &World, pruning: Option<&str>, namespaces: &[&str], config_maps: &[&str]) -> Result<()> {
    let mut policy = policy("p", "", "");
    policy["spec"]["object-templates"] = config_maps.iter().map(|name| template(None, name)).collect();
    policy["spec"]["namespaceSelector"] = json!({"include": namespaces});
    if let Some(pruning) = pruning {
        policy["spec"]["pruneObjectBehavior"] = pruning.into();
    }
    world.apply_all([&policy])?;
    world.wait_ready(POLICY, P).map(drop)
}

/// Applies the enforcing policy `p`.
pub fn put_policy(world: &World, spec: Value) -> Result<()> {
    let mut policy = policy("p", "", "");
    policy["spec"] = spec;
    policy["spec"]["remediationAction"] = "enforce".into();
    world.apply_all([&policy])
}

pub fn remove_policy(world: &mut World) -> Result<()> {
    world.delete_and_wait(POLICY, P)?;
    world.settle()
}

pub fn users_own(world: &World, namespace: &str, name: &str) -> Result<()> {
    world.apply_all([&config_map(&format!("{namespace}/{name}"), json!({"mine": "kept"}))])
}

pub fn config_maps(world: &World, namespace: &str) -> Result<Vec<String>> {
    let names = world
        .list("ConfigMap", Some(namespace))?
        .into_iter()
        .map(|found| text(&found["metadata"]["name"]).to_owned());
    Ok(names.filter(|name| name != "kube-root-ca.crt").collect())
}

fn a_policy_informs_and_then_enforces(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    users_own(world, "default", "differs")?;
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "default", "name": "s"}, "stringData": {"k": SECRET_MARKER}});
    let mut policy = policy("p", "", "");
    policy["spec"] = json!({"object-templates": [
        template(Some("default"), "absent"),
        template(Some("default"), "differs"),
        {"complianceType": "MustHave", "objectDefinition": secret},
    ]});
    world.apply_all([&policy])?;
    let informed = world.wait_reason(POLICY, P, "NonCompliant")?;
    assert_eq!(
        ready_message(&informed),
        "NonCompliant; violation - configmaps [absent] not found in namespace default; \
         violation - configmaps [differs] found but not as specified in namespace default; \
         violation - secrets [s] not found in namespace default"
    );
    assert_eq!(config_maps(world, "default")?, ["differs"]);

    world.patch(POLICY, P, json!({"spec": {"remediationAction": "Enforce"}}))?;
    let status = &world.wait_ready(POLICY, P)?["status"];
    assert_eq!(status["compliant"], "Compliant");
    let created: Vec<_> = items(&status["relatedObjects"])
        .iter()
        .map(|related| &related["properties"]["createdByPolicy"])
        .collect();
    assert_eq!(created, [true, false, true]);
    assert!(
        text(&status["history"][1]["message"]).contains("[differs] was updated successfully"),
        "{status}"
    );
    assert_eq!(
        world.get("ConfigMap", "default/differs")?["data"],
        json!({"mine": "kept", "value": "wanted"})
    );

    world.patch("ConfigMap", "default/absent", json!({"data": {"value": "edited"}}))?;
    world.wait_until("ConfigMap", "default/absent", |found| found["data"]["value"] == "wanted").map(drop)
}

fn a_policy_is_woken_only_by_the_namespaces_that_it_names(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    manage(world, None, &["default", "later"], &["c"])?;
    let mut evaluations_after = |namespaces: &[&str]| {
        namespaces.iter().try_for_each(|namespace| world.create_namespaces(&[namespace]))?;
        world.settle()?;
        anyhow::Ok(world.controller(POLICIES)?.metrics(&world.cluster)?.sum("config_policy_evaluation_total"))
    };
    assert_eq!(evaluations_after(&[])?, evaluations_after(&["other"])?);
    world.create_namespaces(&["later"])?;
    world.wait_for("ConfigMap", "later/c").map(drop)
}

fn with_pruning_off_nothing_is_ever_deleted(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    for (pruning, first, second) in [(None, "a", "b"), (Some("None"), "c", "d")] {
        world.create_namespaces(&[first, second])?;
        manage(world, pruning, &[first], &["old"])?;
        manage(world, pruning, &[first], &["renamed"])?;
        manage(world, pruning, &[second], &["renamed"])?;
        remove_policy(world)?;
        assert_eq!(config_maps(world, first)?, ["old", "renamed"]);
        assert_eq!(config_maps(world, second)?, ["renamed"]);
    }
    assert!(world.writes(POLICIES)?.iter().all(|write| write.verb != "delete"));
    Ok(())
}

fn delete_if_created_takes_only_what_the_policy_made(world: &mut World) -> Result<()> {
    const PRUNING: Option<&str> = Some("DeleteIfCreated");
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["a", "b"])?;
    users_own(world, "a", "theirs")?;
    manage(world, PRUNING, &["a"], &["old", "theirs"])?;
    manage(world, PRUNING, &["a"], &["renamed", "theirs"])?;
    assert_eq!(config_maps(world, "a")?, ["renamed", "theirs"]);
    manage(world, PRUNING, &["b"], &["renamed", "replaced", "theirs"])?;
    assert_eq!(config_maps(world, "a")?, ["theirs"]);

    // While the controller is down, someone puts an object of their own in the place of ours.
    world.stop(POLICIES)?;
    world.delete("ConfigMap", "b/replaced")?;
    users_own(world, "b", "replaced")?;
    world.delete(POLICY, P)?;
    world.start(POLICIES, &[])?;
    world.wait_gone(POLICY, P)?;
    assert_eq!(config_maps(world, "b")?, ["replaced"]);
    Ok(())
}

fn delete_all_takes_what_is_managed_and_only_while_enforcing(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    users_own(world, "default", "theirs")?;
    users_own(world, "default", "unrelated")?;
    manage(world, Some("DeleteAll"), &["default"], &["ours", "theirs"])?;
    world.patch(POLICY, P, json!({"spec": {"remediationAction": "inform"}}))?;
    remove_policy(world)?;
    assert_eq!(config_maps(world, "default")?, ["ours", "theirs", "unrelated"]);

    manage(world, Some("DeleteAll"), &["default"], &["ours", "theirs"])?;
    remove_policy(world)?;
    assert_eq!(config_maps(world, "default")?, ["unrelated"]);
    Ok(())
}

fn an_error_anywhere_stops_all_pruning(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    manage(world, Some("DeleteIfCreated"), &["default"], &["c"])?;
    for (field, mistake, reason) in
        [("kind", json!("ConfigMapp"), "EvaluationFailed"), ("apiVersion", Value::Null, "InvalidSpec")]
    {
        let mut broken = template(None, "c");
        broken["objectDefinition"][field] = mistake;
        world.patch(POLICY, P, json!({"spec": {"object-templates": [broken]}}))?;
        world.wait_reason(POLICY, P, reason)?;
        assert_eq!(config_maps(world, "default")?, ["c"]);
    }
    // Nor did the errors make it forget what it had created.
    manage(world, Some("DeleteIfCreated"), &["default"], &["d"])?;
    assert_eq!(config_maps(world, "default")?, ["d"]);
    Ok(())
}

fn nothing_is_deleted_that_the_policy_did_not_make_or_enforce(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["a", "b"])?;
    manage(world, Some("DeleteIfCreated"), &["a"], &["c"])?;
    let mut copy = world.get("ConfigMap", "a/c")?;
    copy["metadata"] = json!({"namespace": "b", "name": "c", "annotations": copy["metadata"]["annotations"]});
    world.apply_all([&copy])?;
    manage(world, Some("DeleteIfCreated"), &["a", "b"], &["c"])?;
    remove_policy(world)?;
    assert_eq!([config_maps(world, "a")?.len(), config_maps(world, "b")?.len()], [0, 1]);

    let mut informing = policy("p", "b", "c");
    informing["spec"]["remediationAction"] = "inform".into();
    world.apply_all([&informing])?;
    world.wait_ready(POLICY, P)?;
    manage(world, Some("DeleteAll"), &["b"], &["d"])?;
    assert_eq!(config_maps(world, "b")?, ["c", "d"]);
    Ok(())
}

fn the_servers_own_spelling_and_a_vanishing_kind_do_no_harm(world: &mut World) -> Result<()> {
    world.add_schemaless_kind("example.test/v1", "Widget", "Namespaced")?;
    world.run(POLICIES, &[])?;
    let metadata = json!({"namespace": "default", "name": "x"});
    // The server drops the empty map.
    let spec = json!({"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": {}}}]}]});
    let definitions = [
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec}),
        json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": metadata}),
    ];
    let mut policy = policy("p", "", "");
    policy["spec"]["pruneObjectBehavior"] = "DeleteIfCreated".into();
    policy["spec"]["object-templates"] = definitions
        .map(|definition| json!({"complianceType": "musthave", "objectDefinition": definition}))
        .to_vec()
        .into();
    world.apply_all([&policy])?;
    world.wait_ready(POLICY, P)?;
    world.patch("NetworkPolicy", "default/x", json!({"metadata": {"labels": {"wakes": "it"}}}))?;
    world.wait_until(POLICY, P, |policy| {
        policy["status"]["relatedObjects"][0]["properties"]["matchesAfterDryRun"] == true
    })?;
    assert_eq!(items(&world.get("NetworkPolicy", "default/x")?["spec"]["ingress"]).len(), 1);

    world.delete("CustomResourceDefinition", "widgets.example.test")?;
    world.wait_until(POLICY, P, |policy| ready_message(policy).contains("couldn't find mapping resource"))?;
    remove_policy(world)
}

fn mustonlyhave_trims_and_mustnothave_deletes(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    ["trimmed", "unwanted"].iter().try_for_each(|name| users_own(world, "default", name))?;
    // The server's defaults are no excess.
    let ports = json!({"ports": [{"port": 80}]});
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "default", "name": "s"}, "spec": ports});
    world.apply_all([&service])?;
    let typed = |type_: &str, name| json!({"complianceType": type_, "objectDefinition": template(Some("default"), name)["objectDefinition"]});
    let mut policy = policy("p", "", "");
    let templates = [
        typed("mustonlyhave", "trimmed"),
        typed("mustnothave", "unwanted"),
        json!({"complianceType": "mustonlyhave", "objectDefinition": service}),
    ];
    policy["spec"] = json!({"object-templates": templates, "pruneObjectBehavior": "DeleteAll"});
    world.apply_all([&policy])?;
    assert_eq!(
        ready_message(&world.wait_reason(POLICY, P, "NonCompliant")?),
        "NonCompliant; violation - configmaps [trimmed] found but not as specified in namespace default; \
         violation - configmaps [unwanted] found in namespace default; \
         notification - services [s] found as specified in namespace default"
    );

    world.patch(POLICY, P, json!({"spec": {"remediationAction": "enforce"}}))?;
    world.wait_ready(POLICY, P)?;
    assert_eq!(config_maps(world, "default")?, ["trimmed"]);
    assert_eq!(world.get("ConfigMap", "default/trimmed")?["data"], json!({"value": "wanted"}));
    users_own(world, "default", "unwanted")?;
    world.wait_gone("ConfigMap", "default/unwanted")
}

fn a_policy_elsewhere_has_only_its_accounts_rights(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["team"])?;
    // A trusted policy has brought the object into the cache.
    world.apply_all([&policy("p", "default", "private")])?;
    world.wait_ready(POLICY, P)?;
    let mut theirs = policy("theirs", "default", "private");
    theirs["metadata"]["namespace"] = "team".into();
    world.apply_all([&theirs])?;
    let refused = world.wait_reason(POLICY, "team/theirs", "EvaluationFailed")?;
    let missing =
        "system:serviceaccount:team:ballast-policy may not get configmaps named private in namespace default";
    assert!(ready_message(&refused).contains(missing), "{refused}");

    let grant = |role: &str| {
        world.apply(&format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{namespace: team, name: {role}}},
              roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}},
              subjects: [{{kind: ServiceAccount, name: ballast-policy}}]}}"
        ))
    };
    grant("view")?;
    theirs["spec"]["object-templates"] = json!([template(Some("team"), "own")]);
    world.apply_all([&theirs])?;
    world.wait_until(POLICY, "team/theirs", |policy| {
        ready_message(policy).contains(r#"cannot create resource "configmaps""#)
    })?;
    grant("edit")?;
    world.wait_ready(POLICY, "team/theirs")?;

    // A policy that has lost its rights does not hold up its namespace.
    theirs["spec"]["pruneObjectBehavior"] = "DeleteAll".into();
    world.apply_all([&theirs])?;
    world.wait_until(POLICY, "team/theirs", |policy| policy["metadata"]["finalizers"].is_array())?;
    ["edit", "view"].iter().try_for_each(|role| world.delete("RoleBinding", &format!("team/{role}")))?;
    world.delete(POLICY, "team/theirs")?;
    world.wait_until(POLICY, "team/theirs", |policy| {
        ready_message(policy).contains("Failed to delete objects")
    })?;
    world.delete_and_wait("Namespace", "team")?;

    let mut numbered = policy("numbered", "default", "private");
    numbered["spec"]["object-templates"][0]["objectDefinition"]["metadata"]["namespace"] = 2024.into();
    world.apply_all([&numbered])?;
    let refused = world.wait_reason(POLICY, "ballast-system/numbered", "InvalidSpec")?;
    assert!(ready_message(&refused).contains("put it in quotes"), "{refused}");
    Ok(())
}

fn uninstalling_the_crd_prunes_nothing(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    manage(world, Some("DeleteAll"), &["default"], &["c"])?;
    world.delete_and_wait("CustomResourceDefinition", CONFIGURATION_POLICY_CRD)?;
    assert_eq!(config_maps(world, "default")?, ["c"]);
    Ok(())
}
