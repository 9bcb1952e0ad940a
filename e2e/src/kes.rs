//! A tenant that encrypts, against a real KES. No package has one, so the caller supplies it.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    cluster::{Image, Mode},
    objects::{ROOT, config_env, pool, tenant},
    s3::S3,
    user::secret_text,
    wait::eventually,
    world::{TENANTS, World},
};

const IMAGE: &str = "embedded.invalid/kes:1";
const CONFIGURATION: &str = "
version: v1
address: 0.0.0.0:7373
admin: {identity: '${MINIO_KES_IDENTITY}'}
tls: {key: /tmp/kes/server.key, cert: /tmp/kes/server.crt}
keystore: {fs: {path: /tmp/keys}}
";

pub fn check(binary: &Path) -> Result<()> {
    let mut world = World::new(Mode::WithNode)?;
    world.cluster.import(&Image::new(
        IMAGE,
        &[binary.to_owned()],
        &[&binary.file_name().unwrap_or_default().to_string_lossy()],
    ))?;
    world.run(TENANTS, &[])?;
    world.put_secret("default/root", &[("config.env", &config_env(ROOT))])?;
    world.put_secret("default/kes", &[("server-config.yaml", CONFIGURATION)])?;
    let mut main = tenant("default");
    main["spec"]["pools"] = json!([pool("a", 1, 1)]);
    main["spec"]["kes"] =
        json!({"image": IMAGE, "replicas": 1, "kesSecret": {"name": "kes"}, "keyName": "the-key"});
    world.apply_all([&main])?;
    world.wait_ready("Tenant", "default/main")?;

    let s3 = S3::new(&world.cluster, "default", ROOT, world.cluster.ca_certificate())?;
    s3.run(&["mb", "tenant/sealed"])?;
    s3.run(&["encrypt", "set", "sse-kms", "the-key", "tenant/sealed"])?;
    s3.put("sealed", "object", "encrypted at rest")?;
    ensure!(s3.run(&["stat", "tenant/sealed/object"])?.contains("the-key"), "the object is not encrypted");

    // A renewed client certificate keeps its key, so KES, and the keys in its pod, stay.
    let (client, kes_pod) =
        (world.get("Secret", "default/main-client-tls")?, world.get("Pod", "default/main-kes-0")?);
    let key = secret_text(&client, "private.key");
    let long_ago = k8s_openapi::jiff::Timestamp::UNIX_EPOCH;
    let aged = common::pki::PrivateKey::from_pem(key.as_bytes())?.self_signed("main", long_ago..long_ago)?;
    world.put_secret("default/main-client-tls", &[("public.crt", &aged), ("private.key", &key)])?;
    world.wait_until("Secret", "default/main-client-tls", |secret| {
        secret_text(secret, "public.crt") != aged && secret_text(secret, "private.key") == key
    })?;
    world.delete("Pod", "default/main-a-0")?;
    ensure!(
        eventually(|| s3.get("sealed", "object"))? == "encrypted at rest",
        "the object came back changed"
    );
    ensure!(
        world.get("Pod", "default/main-kes-0")?["metadata"]["uid"] == kes_pod["metadata"]["uid"],
        "KES restarted"
    );
    world.wait_ready("Tenant", "default/main")?;
    world.check_promises()
}
