//! Manifests that scenarios and benchmarks start from, and ways to read what comes back.

use anyhow::Result;
use base64::{Engine, engine::general_purpose::STANDARD};
use common::pki;
use serde_json::{Value, json};

use crate::{
    programs::MINIO_IMAGE,
    world::{SECRET_MARKER, SYSTEM_NAMESPACE},
};

/// The root user and password of every tenant in the tests.
pub const ROOT: (&str, &str) = ("root", SECRET_MARKER);

pub const CONFIGURATION_POLICY_CRD: &str = "configurationpolicies.policy.open-cluster-management.io";

pub fn config_env((user, password): (&str, &str)) -> String {
    format!("export MINIO_ROOT_USER=\"{user}\"\nexport MINIO_ROOT_PASSWORD=\"{password}\"\n")
}

pub fn labelled_namespace(name: &str, labels: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
}

/// `path` is `NAMESPACE/NAME`.
pub fn config_map(path: &str, data: Value) -> Value {
    let (namespace, name) = path.split_once('/').unwrap_or_default();
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": name}, "data": data})
}

pub fn secret(path: &str, values: &[(&str, &str)]) -> Value {
    let mut secret =
        config_map(path, values.iter().map(|(key, value)| (*key, STANDARD.encode(value))).collect());
    secret["kind"] = "Secret".into();
    secret
}

pub fn pool(name: &str, servers: u32, volumes: u32) -> Value {
    json!({
        "name": name,
        "servers": servers,
        "volumesPerServer": volumes,
        "volumeClaimTemplate": {
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        },
    })
}

/// The Tenant `main`, with four servers, configured by the Secret `root`.
pub fn tenant(namespace: &str) -> Value {
    json!({
        "apiVersion": "minio.min.io/v2",
        "kind": "Tenant",
        "metadata": {"namespace": namespace, "name": "main"},
        "spec": {
            "image": MINIO_IMAGE,
            "configuration": {"name": "root"},
            "env": [{"name": "MINIO_DNS_CACHE_TTL", "value": "1s"}, {"name": "MINIO_BROWSER", "value": "off"}],
            "pools": [pool("a", 4, 1)],
        },
    })
}

/// Its copies are ConfigMaps, and go when they are no longer asked for.
pub fn trust_bundle(name: &str, sources: Value, namespaces: Value) -> Value {
    let target = json!({"namespaces": namespaces, "configMap": {"keys": ["ca.crt"]}});
    let spec = json!({"sources": sources, "target": target, "deletionPolicy": "Delete"});
    json!({"apiVersion": "trust.ballast.dev/v1alpha1", "kind": "TrustBundle", "metadata": {"name": name}, "spec": spec})
}

/// An object template for a ConfigMap that must hold `value: wanted`.
pub fn config_map_template(namespace: Option<&str>, name: &str) -> Value {
    let mut metadata = json!({"name": name});
    if let Some(namespace) = namespace {
        metadata["namespace"] = namespace.into();
    }
    let definition =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"value": "wanted"}});
    json!({"complianceType": "musthave", "objectDefinition": definition})
}

/// An enforcing policy in the controller's own namespace, for one ConfigMap.
pub fn configuration_policy(name: &str, namespace: &str, config_map: &str) -> Value {
    json!({
        "apiVersion": "policy.open-cluster-management.io/v1",
        "kind": "ConfigurationPolicy",
        "metadata": {"namespace": SYSTEM_NAMESPACE, "name": name},
        "spec": {"remediationAction": "enforce", "object-templates": [config_map_template(Some(namespace), config_map)]},
    })
}

/// The fingerprints of the certificates in some PEM texts, sorted as in a bundle.
pub fn fingerprints<'a>(pems: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
    let read = pki::read(pems.into_iter().collect::<String>().as_bytes())?;
    let mut fingerprints: Vec<_> =
        read.certificates.into_iter().map(|certificate| certificate.sha256).collect();
    fingerprints.sort();
    Ok(fingerprints)
}
