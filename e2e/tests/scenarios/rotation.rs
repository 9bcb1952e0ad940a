//! Replacing a tenant's CA, in the order of docs/rotation.md, with both controllers at work.

use anyhow::Result;
use e2e::{
    certificates::Authority,
    objects::{ROOT, fingerprints, tenant},
    s3::S3,
    user::{secret_text, text},
    wait::eventually,
    world::{TENANTS, TRUST, World},
};
use serde_json::json;

use crate::{
    tenant_pods::{pods, wait_replaced, while_running},
    tenants::{TENANT, create},
};

crate::scenarios! {
    Pods a_ca_is_replaced_and_no_client_sees_a_certificate_error,
}

/// As cert-manager would store it.
pub fn put_serving_certificate(world: &World, issuer: &Authority) -> Result<()> {
    let pair = issuer.issue(
        "minio",
        None,
        &["minio.default.svc.cluster.local", "*.main-hl.default.svc.cluster.local"],
    )?;
    world.put_secret(
        "default/serving",
        &[("tls.crt", &pair.certificate), ("tls.key", &pair.key), ("ca.crt", &issuer.pair.certificate)],
    )
}

fn a_ca_is_replaced_and_no_client_sees_a_certificate_error(world: &mut World) -> Result<()> {
    let (old, new) = (Authority::new("storage")?, Authority::new("storage")?);
    world.run(TENANTS, &[])?;
    world.run(TRUST, &["--only-trust-bundles"])?;
    world.create_namespaces(&["pki", "app"])?;
    let publish = |ca: &Authority| {
        world.put_secret("pki/storage-ca", &[("tls.crt", &ca.pair.certificate), ("tls.key", &ca.pair.key)])
    };
    publish(&old)?;
    world.apply(
        "{apiVersion: trust.ballast.dev/v1alpha1, kind: TrustBundle, metadata: {name: storage-roots}, spec: {
          sources: [{secret: {namespace: pki, name: storage-ca}}], target: {namespaces: {names: [default, app]}, secret: {}}}}",
    )?;
    put_serving_certificate(world, &old)?;
    let mut main = tenant("default");
    main["spec"]["requestAutoCert"] = false.into();
    main["spec"]["externalCertSecret"] = json!([{"name": "serving", "type": "cert-manager.io/v1"}]);
    main["spec"]["externalCaCertSecret"] = json!([{"name": "storage-roots"}]);
    create(world, &main)?;
    world.wait_ready("Tenant", TENANT)?;

    let client = || {
        S3::new(
            &world.cluster,
            "default",
            ROOT,
            &secret_text(&world.get("Secret", "app/storage-roots")?, "ca.crt"),
        )
    };
    eventually(|| client()?.put("data", "object", "always there"))?;
    let read = |_| client()?.get("data", "object").map(|content| assert_eq!(content, "always there"));
    let reads = while_running(read, || {
        // 1. The new CA joins the bundle, and the servers roll to trust it.
        let before = pods(world)?;
        publish(&new)?;
        wait_replaced(world, &before)?;

        // 2. The certificate is replaced. Each server picks it up while it runs.
        let before = pods(world)?;
        put_serving_certificate(world, &new)?;
        for name in before.keys() {
            let address =
                format!("{}:9000", text(&world.get("Pod", &format!("default/{name}"))?["status"]["podIP"]));
            let host = format!("{name}.main-hl.default.svc.cluster.local");
            eventually(|| {
                e2e::https::get(
                    &world.cluster,
                    &address,
                    &host,
                    "/minio/health/live",
                    &new.pair.certificate,
                    "",
                )
            })?;
        }
        assert_eq!(pods(world)?, before);

        // 3. The old CA is dropped, and the servers roll to forget it.
        let dropped = fingerprints([old.pair.certificate.as_str()])?.remove(0);
        world.patch(
            "TrustBundle",
            "storage-roots",
            json!({"metadata": {"annotations": {"trust.ballast.dev/drop": dropped}}}),
        )?;
        wait_replaced(world, &before)
    })?;
    assert!(reads > 0);
    assert_eq!(secret_text(&world.get("Secret", "app/storage-roots")?, "ca.crt"), new.pair.certificate);
    Ok(())
}
