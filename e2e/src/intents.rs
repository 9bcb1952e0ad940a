//! Intents and bindings that scenarios, conformance and benchmarks start from.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    objects::{CONFIGURATION_POLICY_CRD, config_map},
    workspace,
    world::{POLICIES, SYSTEM_NAMESPACE, World},
};

pub const BINDING: &str = "SecurityIntentBinding";
pub const CLUSTER_BINDING: &str = "ClusterSecurityIntentBinding";
pub const API_VERSION: &str = "intent.security.nimbus.com/v1alpha1";
pub const KUBEARMOR: &str = "security.kubearmor.com/v1";
/// Has a patch of each sort in [`add_patch_data`].
pub const CVE: &str = "CVE-2024-4439";

pub fn intent(name: &str, id: &str, action: &str, params: Value) -> Value {
    let intent = json!({"id": id, "action": action, "params": params});
    json!({"apiVersion": API_VERSION, "kind": "SecurityIntent", "metadata": {"name": name}, "spec": {"intent": intent}})
}

/// For the pods labelled `app`.
pub fn binding(namespace: &str, name: &str, intents: &[&str], app: &str) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": BINDING,
        "metadata": {"namespace": namespace, "name": name},
        "spec": {
            "intents": intents.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
            "selector": {"workloadSelector": {"matchLabels": {"app": app}}},
        },
    })
}

/// For the pods labelled `app: web`.
pub fn cluster_binding(name: &str, intents: &[&str], namespaces: Value) -> Value {
    let mut binding = binding("", name, intents, "web");
    (binding["kind"], binding["metadata"]) = (CLUSTER_BINDING.into(), json!({"name": name}));
    binding["spec"]["selector"]["nsSelector"] = namespaces;
    binding
}

/// Without ConfigurationPolicy, whose wide rights would hide a rule that intents lack.
pub fn install_alone(world: &World) -> Result<()> {
    world.install(POLICIES)?;
    world.delete("ClusterRoleBinding", "ballast-policy-controller-managed-objects")?;
    world.delete_and_wait("CustomResourceDefinition", CONFIGURATION_POLICY_CRD)
}

/// All that `assessTLS` needs.
pub fn add_scanner(world: &World) -> Result<()> {
    world.create_namespaces(&["nimbus-k8tls-env"])?;
    world.apply(&workspace::read("deploy/policy-controller/k8tls/rbac.yaml")?)?;
    let object = |(kind, name)| json!({"apiVersion": "v1", "kind": kind, "metadata": {"namespace": "nimbus-k8tls-env", "name": name}});
    world.apply_all(
        &[("ServiceAccount", "k8tls"), ("ConfigMap", "fips-config"), ("ConfigMap", "fluent-bit-config")]
            .map(object),
    )
}

pub fn add_patch_data(world: &World) -> Result<()> {
    let no_shell = json!({"process": {"matchPaths": [{"path": "/bin/sh"}]}, "action": "Block"});
    let no_root = json!({"name": "no-root", "validate": {"pattern": {"spec": {"securityContext": {"runAsNonRoot": true}}}}});
    let patches = json!([
        {"karmor": {"spec": no_shell}},
        {"kyverno": {"spec": {"validationFailureAction": "Enforce", "rules": [no_root]}}},
        {"netpol": {"spec": {"policyTypes": ["Egress"]}}},
    ]);
    let data = json!([{"image": "web:1", "cves": [{"cve": CVE, "virtual_patch": patches}, {"cve": "CVE-2024-27268", "virtual_patch": [patches[0]]}]}]);
    let path = format!("{SYSTEM_NAMESPACE}/virtual-patches");
    world.apply_all([&config_map(&path, json!({"vp.json": data.to_string()}))])
}
