//! Manifests that scenarios and benchmarks start from, and ways to read what comes back.

use anyhow::Result;
use common::pki;
use serde_json::{Value, json};

use crate::{
    programs::MINIO_IMAGE,
    world::{SECRET_MARKER, SYSTEM_NAMESPACE},
};

/// The root user and password of every tenant in the tests.
pub const ROOT: (&str, &str) = ("root", SECRET_MARKER);

pub fn config_env((user, password): (&str, &str)) -> String {
    format!("export MINIO_ROOT_USER=\"{user}\"\nexport MINIO_ROOT_PASSWORD=\"{password}\"\n")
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
