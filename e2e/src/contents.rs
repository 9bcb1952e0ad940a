//! Buckets, policies and keys that scenarios and benchmarks start from, in the Tenant `default/main`.

use std::net::SocketAddr;

use anyhow::Result;
use serde_json::{Value, json};
use tenant_controller::minio::{Client, Credentials, Endpoint};

use crate::{
    objects::{ROOT, config_env, pool, tenant},
    user::{condition, text},
    world::World,
};

pub const MINIO_HOST: &str = "minio.default.svc.cluster.local";

/// Creates the Tenant, and waits for it. The controller must be running.
pub fn add_tenant(world: &World, servers: u32, volumes: u32) -> Result<()> {
    let mut tenant = tenant("default");
    tenant["spec"]["pools"] = json!([pool("pool-0", servers, volumes)]);
    world.put_secret("default/root", &[("config.env", &config_env(ROOT))])?;
    world.apply_all([&tenant])?;
    world.wait_ready("Tenant", "default/main").map(drop)
}

/// The cluster IP of the Tenant's Service.
pub fn minio_address(world: &World) -> Result<String> {
    Ok(text(&world.get("Service", "default/minio")?["spec"]["clusterIP"]).to_owned())
}

/// The controller's own client, as root. Use it on the cluster's network.
pub fn bare_client(world: &World) -> Result<Client> {
    let address = SocketAddr::new(minio_address(world)?.parse()?, 443);
    let endpoint = Endpoint { address, host: MINIO_HOST.to_owned() };
    let client =
        Client::new(endpoint, Credentials { user: ROOT.0.to_owned(), password: ROOT.1.to_owned() }, None);
    Ok(client.with_tls(&common::pki::read(world.cluster.ca_certificate().as_bytes())?.certificates, &[])?)
}

/// `path` is `NAMESPACE/NAME`.
pub fn managed(kind: &str, path: &str, mut spec: Value) -> Value {
    let (namespace, name) = path.split_once('/').unwrap_or_default();
    spec["tenantRef"] = json!({"namespace": "default", "name": "main"});
    json!({"apiVersion": "storage.ballast.dev/v1alpha1", "kind": kind, "metadata": {"namespace": namespace, "name": name}, "spec": spec})
}

pub fn policy(path: &str, bucket: &str, prefix: &str, access: &str) -> Value {
    managed(
        "AccessPolicy",
        path,
        json!({"grants": [{"bucketRef": {"name": bucket}, "prefix": prefix, "access": access}]}),
    )
}

pub fn key(path: &str, policy: &str) -> Value {
    managed("AccessKey", path, json!({"policyRefs": [{"name": policy}]}))
}

/// The PolicyBinding `default/web`, for the account `default` of `namespace`.
pub fn policy_binding(namespace: &str, policies: &[&str]) -> Value {
    let spec =
        json!({"application": {"namespace": namespace, "serviceaccount": "default"}, "policies": policies});
    json!({"apiVersion": "sts.min.io/v1beta1", "kind": "PolicyBinding", "metadata": {"namespace": "default", "name": "web"}, "spec": spec})
}

/// Waits until the current generation is both ready and synced.
pub fn wait_synced(world: &World, kind: &str, path: &str) -> Result<Value> {
    world.wait_until(kind, path, |object| {
        let holds = |type_| condition(object, type_)["status"] == "True";
        holds("Ready")
            && holds("Synced")
            && object["status"]["observedGeneration"] == object["metadata"]["generation"]
    })
}

/// Waits until `Synced` is false with these words.
pub fn wait_unsynced(world: &World, kind: &str, path: &str, words: &str) -> Result<Value> {
    world.wait_until(kind, path, |object| {
        let synced = condition(object, "Synced");
        synced["status"] == "False" && text(&synced["message"]).contains(words)
    })
}
