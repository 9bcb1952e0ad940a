use anyhow::Result;
use serde_json::{Value, json};

use super::{Step::*, Story, exists, expect, gone, says};
use crate::{
    objects::{config_map, config_map_template, configuration_policy, labelled_namespace, secret},
    world::{POLICIES, SECRET_MARKER, World},
};

const POLICY: &str = "ConfigurationPolicy";
const PRUNING: &str = "ballast-system/pruning";
const KEEPING: &str = "ballast-system/keeping";

pub fn story(world: &World) -> Result<Story> {
    world.install(POLICIES)?;
    world.furnish_namespaces(&["a", "b"])?;
    let pruning = |names: &[&str]| {
        let value = r#"{{ fromSecret "default" "source" "token" }}"#;
        let copy = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "copy"}, "data": {"token": value}});
        let mut entries: Vec<Value> = names.iter().map(|name| config_map_template(None, name)).collect();
        entries.push(json!({"complianceType": "musthave", "objectDefinition": copy}));
        let mut policy = configuration_policy("pruning", "", "");
        let spec = &mut policy["spec"];
        (spec["pruneObjectBehavior"], spec["object-templates"]) = ("DeleteIfCreated".into(), entries.into());
        spec["namespaceSelector"] = json!({"matchLabels": {"managed": "yes"}});
        policy
    };
    let managed = |name, value| Apply(labelled_namespace(name, json!({"managed": value})));
    let source = || Apply(secret("default/source", &[("token", SECRET_MARKER)]));
    let compliant = |path| says(POLICY, path, "Reconciled");
    let mut neighbour = configuration_policy("neighbour", "default", "neighbour");
    neighbour["spec"]["pruneObjectBehavior"] = "DeleteAll".into();

    let acts = vec![
        vec![
            managed("a", "yes"),
            managed("b", "yes"),
            source(),
            Apply(config_map("a/found", json!({"value": "the user's"}))),
            Apply(pruning(&["made", "found"])),
            compliant(PRUNING),
        ],
        vec![Apply(configuration_policy("keeping", "default", "first")), compliant(KEEPING)],
        vec![
            Patch("ConfigMap", "a/made", json!({"data": {"value": "edited"}})),
            Apply(configuration_policy("keeping", "default", "second")),
            compliant(KEEPING),
            exists("ConfigMap", "default/first"),
            expect("ConfigMap", "a/made", |made| made["data"]["value"] == "wanted"),
        ],
        vec![Delete("Secret", "default/source"), says(POLICY, PRUNING, "EvaluationFailed")],
        vec![
            // With an error in the policy, the renamed entry's object stays.
            Apply(pruning(&["renamed", "found"])),
            says(POLICY, PRUNING, "EvaluationFailed"),
            exists("ConfigMap", "a/made"),
            source(),
            gone("ConfigMap", "a/made"),
            compliant(PRUNING),
        ],
        vec![managed("b", "no"), gone("Secret", "b/copy"), compliant(PRUNING)],
        vec![Recreate(pruning(&["renamed", "found"])), compliant(PRUNING), exists("ConfigMap", "a/found")],
        // The user's namesake is not what the policy made.
        vec![Patch(POLICY, PRUNING, json!({"spec": {"remediationAction": "inform"}})), compliant(PRUNING)],
        vec![
            Recreate(config_map("a/renamed", json!({"value": "wanted"}))),
            Apply(pruning(&["renamed", "found"])),
            compliant(PRUNING),
            Delete(POLICY, PRUNING),
            Delete(POLICY, KEEPING),
            gone("Secret", "a/copy"),
            gone(POLICY, PRUNING),
            exists("ConfigMap", "a/renamed"),
            exists("ConfigMap", "default/second"),
        ],
    ];
    Ok(Story {
        binary: POLICIES,
        kinds: &[POLICY, "Secret", "ConfigMap"],
        acts,
        neighbour: vec![neighbour],
        // `musthave` removes nothing, and what is not pruned at once is let go.
        traces: &[
            "/object-templates/0/objectDefinition",
            "/object-templates/1",
            "/object-templates/2/objectDefinition",
            "/pruneObjectBehavior",
            "/remediationAction",
        ],
        good: "Reconciled",
        minio: None,
    })
}
