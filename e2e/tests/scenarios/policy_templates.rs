//! ConfigurationPolicies whose objects come from templates and selectors.

use anyhow::Result;
use e2e::{
    objects::config_map_template,
    user::{items, ready_message, secret_text, text},
    wait::until,
    world::{POLICIES, SECRET_MARKER, World},
};
use serde_json::{Value, json};

use crate::configuration::{P, POLICY, config_maps, put_policy, remove_policy};

crate::scenarios! {
    ControlPlane what_a_template_looked_up_is_watched,
    ControlPlane a_secrets_value_is_used_and_never_shown,
    ControlPlane what_a_selector_or_a_nameless_entry_saw_is_not_pruned,
    ControlPlane a_crd_that_comes_later_wakes_its_policy,
    ControlPlane a_large_policy_has_a_small_status_and_an_event_costs_one_object,
}

fn put_config_map(world: &World, name: &str, labels: Value, value: &str) -> Result<()> {
    let metadata = json!({"namespace": "default", "name": name, "labels": labels});
    world.apply_all([
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"value": value}}),
    ])
}

fn what_a_template_looked_up_is_watched(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.create_namespaces(&["copies"])?;
    let raw = r#"
{{- range (lookup "v1" "ConfigMap" "default" "" "copy=yes").items }}
- complianceType: musthave
  objectDefinition:
    apiVersion: v1
    kind: ConfigMap
    metadata: {namespace: copies, name: {{ .metadata.name }}}
    data: {value: '{{ fromConfigMap "default" "prefix" "value" }}{{ .data.value }}'}
{{- end }}"#;
    put_config_map(world, "a", json!({"copy": "yes"}), "1")?;
    put_policy(world, json!({"pruneObjectBehavior": "DeleteIfCreated", "object-templates-raw": raw}))?;
    assert!(ready_message(&world.wait_reason(POLICY, P, "EvaluationFailed")?).contains("prefix"));

    let wait_value =
        |path, value: &str| world.wait_until("ConfigMap", path, |found| found["data"]["value"] == value);
    put_config_map(world, "prefix", json!({}), "x")?;
    wait_value("copies/a", "x1")?;
    put_config_map(world, "a", json!({"copy": "yes"}), "2")?;
    put_config_map(world, "b", json!({"copy": "yes"}), "3")?;
    wait_value("copies/a", "x2")?;
    wait_value("copies/b", "x3")?;
    put_config_map(world, "a", json!({"copy": "no"}), "2")?;
    world.wait_gone("ConfigMap", "copies/a")?;

    // A template that fails wants nothing less than before.
    world.delete("ConfigMap", "default/prefix")?;
    world.wait_reason(POLICY, P, "EvaluationFailed")?;
    assert_eq!(config_maps(world, "copies")?, ["b"]);
    Ok(())
}

fn a_secrets_value_is_used_and_never_shown(world: &mut World) -> Result<()> {
    // The marker, under the key and the IV below, by `openssl enc -aes-256-cbc`.
    const ENCRYPTED: &str = "$ocm_encrypted:85y041pYdEr8eVobaQKGqw==";
    world.run(POLICIES, &[])?;
    world.put_secret(
        "ballast-system/policy-encryption-key",
        &[("key", &"n".repeat(32)), ("previousKey", &"k".repeat(32))],
    )?;
    world.put_secret("default/source", &[("value", &format!("{SECRET_MARKER} new"))])?;
    world.put_secret("default/target", &[("k", &format!("{SECRET_MARKER} old"))])?;
    put_config_map(world, "plain", json!({}), &format!("{SECRET_MARKER} old"))?;

    let looked_up = r#"{{ fromSecret "default" "source" "value" | base64dec }}"#;
    let entry = |kind, name, field: &str, content: Value| {
        let mut definition =
            json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": "default", "name": name}});
        definition[field] = content;
        json!({"complianceType": "musthave", "recordDiff": "InStatus", "objectDefinition": definition})
    };
    let mut refused = config_map_template(Some("default"), "refused");
    refused["objectDefinition"]["metadata"]["labels"] = json!({"quoted-by-the-server": looked_up});
    let mut policy = e2e::objects::configuration_policy("p", "", "");
    policy["metadata"]["annotations"] =
        json!({"policy.open-cluster-management.io/encryption-iv": "aWlpaWlpaWlpaWlpaWlpaQ=="});
    policy["spec"] = json!({
        "customMessage": {"noncompliant": "{{ range .Policy.status.relatedObjects }}{{ toJson .object }}{{ end }}"},
        "object-templates": [
            entry("ConfigMap", "plain", "data", json!({"value": looked_up})),
            entry("Secret", "target", "stringData", json!({"k": ENCRYPTED})),
            refused,
        ],
    });
    world.apply_all([&policy])?;
    let status = &world.wait_reason(POLICY, P, "NonCompliant")?["status"];
    let diffs: Vec<_> =
        items(&status["relatedObjects"]).iter().map(|related| text(&related["properties"]["diff"])).collect();
    assert!(diffs[0].contains("-  value: <masked>\n+  value: <masked, differs>\n"), "{diffs:?}");
    assert!(diffs[2].contains("-  k: <masked>\n+  k: <masked, differs>\n"), "{diffs:?}");
    assert!(text(&status["history"][0]["message"]).contains(r#""name":"target""#), "{status}");
    world.check_promises()?;

    world.patch(POLICY, P, json!({"spec": {"remediationAction": "enforce"}}))?;
    assert!(
        ready_message(&world.wait_reason(POLICY, P, "EvaluationFailed")?)
            .contains(r#"Invalid value: "<masked>""#)
    );
    assert_eq!(secret_text(&world.get("Secret", "default/target")?, "k"), SECRET_MARKER);
    assert_eq!(world.get("ConfigMap", "default/plain")?["data"]["value"], format!("{SECRET_MARKER} new"));
    // Its retries would count as writes in the last check.
    policy["spec"]["object-templates"].as_array_mut().unwrap().pop();
    world.apply_all([&policy])?;
    world.wait_ready(POLICY, P).map(drop)
}

fn what_a_selector_or_a_nameless_entry_saw_is_not_pruned(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    for (name, app, value) in [
        ("leaves", "web", "old"),
        ("stays", "web", "old"),
        ("seen", "db", "fine"),
        ("bad", "cache", "bad"),
        ("good", "cache", "good"),
    ] {
        put_config_map(world, name, json!({"app": app}), value)?;
    }
    let entry = |type_, app: Option<&str>, value| {
        let definition = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default"}, "data": {"value": value}});
        let mut entry = json!({"complianceType": type_, "objectDefinition": definition});
        app.into_iter().for_each(|app| entry["objectSelector"] = json!({"matchLabels": {"app": app}}));
        entry
    };
    let entries = [
        entry("musthave", Some("web"), "new"),
        entry("musthave", None, "fine"),
        entry("mustnothave", Some("cache"), "bad"),
    ];
    put_policy(world, json!({"pruneObjectBehavior": "DeleteAll", "object-templates": entries}))?;
    world.wait_until(POLICY, P, |policy| {
        ready_message(policy)
            == "Compliant; notification - configmaps [leaves, stays] found as specified in namespace default; \
                notification - configmaps [seen] found as specified in namespace default; \
                notification - configmaps missing as expected in namespace default"
    })?;

    world.patch("ConfigMap", "default/leaves", json!({"metadata": {"labels": {"app": "other"}}}))?;
    world.patch("ConfigMap", "default/seen", json!({"data": {"value": "changed"}}))?;
    world.wait_reason(POLICY, P, "NonCompliant")?;
    world.settle()?;
    assert_eq!(config_maps(world, "default")?, ["good", "leaves", "seen", "stays"]);
    remove_policy(world)?;
    assert_eq!(config_maps(world, "default")?, ["good", "leaves", "seen"]);
    Ok(())
}

fn a_crd_that_comes_later_wakes_its_policy(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    let widget = json!({"apiVersion": "example.test/v1", "kind": "Widget", "metadata": {"namespace": "default", "name": "w"}});
    put_policy(
        world,
        json!({"object-templates": [{"complianceType": "musthave", "objectDefinition": widget}]}),
    )?;
    world.wait_reason(POLICY, P, "EvaluationFailed")?;
    until("CRDs are watched", || {
        let requests = e2e::audit::requests_of(&world.cluster, POLICIES)?;
        Ok(requests.iter().any(|request| request.to_string() == "watch customresourcedefinitions"))
    })?;
    world.add_schemaless_kind("example.test/v1", "Widget", "Namespaced")?;
    world.wait_ready(POLICY, P)?;
    world.get("Widget", "default/w").map(drop)
}

fn a_large_policy_has_a_small_status_and_an_event_costs_one_object(world: &mut World) -> Result<()> {
    const COUNT: usize = 1200;
    world.run(POLICIES, &[])?;
    let raw = |count| {
        format!(
            "{{{{ range until {count} }}}}\n- {{complianceType: musthave, objectDefinition: {{apiVersion: v1, kind: ConfigMap, \
             metadata: {{namespace: default, name: c{{{{ . }}}} }}, data: {{value: wanted}} }} }}\n{{{{ end }}}}"
        )
    };
    put_policy(world, json!({"pruneObjectBehavior": "DeleteIfCreated", "object-templates-raw": raw(COUNT)}))?;
    let status = &world.wait_ready(POLICY, P)?["status"];
    assert_eq!(
        (items(&status["relatedObjects"]).len(), &status["relatedObjectsOmitted"]),
        (500, &json!(COUNT - 500))
    );
    assert!(status.to_string().len() < 400_000);
    world.settle()?;
    // The inventory is written before the first create, and after the last.
    let writes = world.count_writes(POLICIES)?;
    assert_eq!([writes["create configmaps"], writes["update configmaps"]], [COUNT + 1, 1], "{writes:?}");

    let requests = |world: &World| e2e::audit::requests_of(&world.cluster, POLICIES);
    let before = requests(world)?.len();
    world.patch("ConfigMap", "default/c7", json!({"data": {"value": "edited"}}))?;
    world.wait_until("ConfigMap", "default/c7", |found| found["data"]["value"] == "wanted")?;
    world.settle()?;
    let mut since: Vec<_> = requests(world)?[before..].iter().map(ToString::to_string).collect();
    since.retain(|request| request.ends_with(" configmaps"));
    assert_eq!(since, ["get configmaps", "update configmaps", "update configmaps"]);

    put_policy(world, json!({"pruneObjectBehavior": "DeleteIfCreated", "object-templates-raw": raw(1)}))?;
    world.wait_ready(POLICY, P)?;
    assert_eq!(config_maps(world, "default")?, ["c0"]);
    Ok(())
}
