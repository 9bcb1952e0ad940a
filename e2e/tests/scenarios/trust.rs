//! `cert-manager-sync` from flags, with no CRD of its own.

use std::process::Output;

use anyhow::{Result, ensure};
use e2e::{
    certificates::Authority,
    objects::{self, fingerprints},
    user::{secret_text, text},
    wait::until,
    workspace,
    world::{SYSTEM_NAMESPACE, TENANTS, TRUST, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane any_subset_of_the_three_keys_syncs,
    ControlPlane the_controller_follows_sources_tenants_and_edits,
    ControlPlane no_mistake_costs_a_certificate,
    ControlPlane the_job_reports_drift_and_refusals_in_its_exit_code,
}

const SOURCE: &str = "minio-operator/operator-ca-tls";
const KEYS: [&str; 3] = ["public.crt", "tls.crt", "ca.crt"];

fn prepare(world: &World, tenants: &[&str]) -> Result<()> {
    world.install_crds(TENANTS)?;
    world.create_namespaces(&[&[SYSTEM_NAMESPACE, "minio-operator", "no-tenant"], tenants].concat())?;
    world.apply(&workspace::read("deploy/cert-manager-sync/rbac.yaml")?)?;
    tenants.iter().try_for_each(|namespace| world.apply_all([&objects::tenant(namespace)]))
}

fn once(world: &World, flags: &[&str]) -> Result<Output> {
    Ok(world.command(TRUST)?.arg("once").args(flags).output()?)
}

/// Waits until the namespace's copy holds exactly these CAs, under all three keys and no other.
fn wait_holds(world: &World, namespace: &str, authorities: &[&Authority]) -> Result<Value> {
    let expected = fingerprints(authorities.iter().map(|authority| authority.pair.certificate.as_str()))?;
    world.wait_until("Secret", &format!("{namespace}/operator-ca-bundle"), |copy| {
        let holds =
            |key: &&str| fingerprints([secret_text(copy, key).as_str()]).is_ok_and(|found| found == expected);
        let is_clean = KEYS.iter().all(|key| !secret_text(copy, key).contains("PRIVATE KEY"));
        copy["data"].as_object().is_some_and(|data| data.len() == 3) && KEYS.iter().all(holds) && is_clean
    })
}

fn any_subset_of_the_three_keys_syncs(world: &mut World) -> Result<()> {
    prepare(world, &["a"])?;
    for use_controller in [false, true] {
        if use_controller {
            world.start(TRUST, &["--keep-removed=0s"])?;
        }
        let mut copy = Value::Null;
        for subset in 1..8 {
            let present = KEYS.iter().enumerate().filter(|(bit, _)| subset & (1 << bit) != 0);
            let cas: Vec<_> = present
                .map(|(_, key)| Ok((*key, Authority::new(&format!("{key} {subset}"))?)))
                .collect::<Result<_>>()?;
            // A private key beside a certificate, and one under its own key.
            let values: Vec<_> = cas
                .iter()
                .map(|(key, ca)| (*key, format!("{}{}", ca.pair.key, ca.pair.certificate)))
                .collect();
            let mut values: Vec<_> = values.iter().map(|(key, value)| (*key, value.as_str())).collect();
            values.push(("tls.key", &cas[0].1.pair.key));
            world.put_secret(SOURCE, &values)?;
            ensure!(use_controller || once(world, &["--keep-removed=0s"])?.status.success());
            copy = wait_holds(world, "a", &cas.iter().map(|(_, ca)| ca).collect::<Vec<_>>())?;
        }

        world.put_secret(SOURCE, &[("other", "x"), ("ca.crt", "")])?;
        let said = if use_controller {
            world.wait_event(SOURCE, "CertificateMissing")?
        } else {
            let refused = once(world, &["--keep-removed=0s"])?;
            assert_eq!(refused.status.code(), Some(3));
            String::from_utf8(refused.stderr)?
        };
        assert!(said.contains("Secret minio-operator/operator-ca-tls has no certificate under any of public.crt, tls.crt, ca.crt"), "{said}");
        assert_eq!(
            world.get("Secret", "a/operator-ca-bundle")?["metadata"]["resourceVersion"],
            copy["metadata"]["resourceVersion"]
        );
        world.delete("Secret", SOURCE)?;
    }
    assert_eq!(world.find("Secret", "no-tenant/operator-ca-bundle")?, None);
    Ok(())
}

fn the_controller_follows_sources_tenants_and_edits(world: &mut World) -> Result<()> {
    let (first, second) = (Authority::new("first")?, Authority::new("second")?);
    prepare(world, &["a"])?;
    world.put_secret("minio-operator/first", &[("ca.crt", &first.pair.certificate)])?;
    world.start(TRUST, &["--source=minio-operator/first", "--source", "no-tenant/second"])?;
    wait_holds(world, "a", &[&first])?;
    world.put_secret("no-tenant/second", &[("public.crt", &second.pair.certificate)])?;
    wait_holds(world, "a", &[&first, &second])?;

    world.create_namespaces(&["b"])?;
    world.apply_all([&objects::tenant("b")])?;
    wait_holds(world, "b", &[&first, &second])?;
    world.patch("Secret", "a/operator-ca-bundle", json!({"data": {"ca.crt": null, "tls.crt": "eA=="}}))?;
    wait_holds(world, "a", &[&first, &second])?;
    // As `kubectl replace` leaves it.
    world.settle()?;
    world.patch(
        "Secret",
        "a/operator-ca-bundle",
        json!({"metadata": {"labels": null, "annotations": null}, "data": {"ca.crt": null}}),
    )?;
    wait_holds(world, "a", &[&first, &second])?;
    world.delete("Secret", "b/operator-ca-bundle")?;
    wait_holds(world, "b", &[&first, &second])?;
    until("both Tenants are reported", || {
        Ok(world.logs().contains("externalCaCertSecret names it: a/main, b/main"))
    })?;

    world.delete("Tenant", "b/main")?;
    world.check_promises()?;
    wait_holds(world, "b", &[&first, &second]).map(drop)
}

fn no_mistake_costs_a_certificate(world: &mut World) -> Result<()> {
    let (ca, other, successor) = (Authority::new("ca")?, Authority::new("other")?, Authority::new("ca")?);
    let errors = |flags: &[&str]| -> Result<String> {
        let output = once(world, &[&["--source", SOURCE], flags].concat())?;
        assert_eq!(output.status.code(), Some(3));
        Ok(String::from_utf8(output.stderr)?)
    };
    prepare(world, &["a"])?;
    world.put_secret(SOURCE, &[("ca.crt", &ca.pair.certificate)])?;
    let both = format!("{}{}", ca.pair.certificate, other.pair.certificate);
    world.put_secret("a/operator-ca-bundle", &KEYS.map(|key| (key, both.as_str())))?;
    assert!(
        errors(&["--source=no-tenant/other", "--adopt"])?
            .contains("stay as they are until every source has been good: a")
    );
    wait_holds(world, "a", &[&ca, &other])?;

    let onto_source = ["--target-name=operator-ca-tls", "--target-namespace=minio-operator", "--adopt"];
    assert!(errors(&onto_source)?.contains("it is a source of this bundle"));

    // The only CA cannot leave the copies, but it is not kept once another arrives.
    errors(&["--adopt", "--drop", &fingerprints([ca.pair.certificate.as_str()])?[0]])?;
    world.put_secret(SOURCE, &[("ca.crt", &successor.pair.certificate)])?;
    assert!(once(world, &["--adopt"])?.status.success());
    wait_holds(world, "a", &[&successor]).map(drop)
}

fn the_job_reports_drift_and_refusals_in_its_exit_code(world: &mut World) -> Result<()> {
    let (old, new) = (Authority::new("ca")?, Authority::new("ca")?);
    let code = |flags: &[&str]| once(world, flags).map(|output| output.status.code().unwrap());
    prepare(world, &["a", "b"])?;
    assert_eq!([code(&[])?, code(&["--source=nonsense"])?, code(&["--jks-key=ca.crt"])?], [3, 2, 2]);
    world.put_secret(SOURCE, &[("ca.crt", &old.pair.certificate)])?;
    assert_eq!([code(&["--dry-run"])?, code(&["--check"])?], [0, 4]);
    assert!(world.writes(TRUST)?.is_empty());

    // Someone else's object stops its own namespace, and no other.
    world.put_secret("b/operator-ca-bundle", &[("ca.crt", "theirs")])?;
    assert_eq!(code(&[])?, 3);
    wait_holds(world, "a", &[&old])?;
    assert_eq!(secret_text(&world.get("Secret", "b/operator-ca-bundle")?, "ca.crt"), "theirs");
    assert_eq!([code(&["--adopt"])?, code(&["--check"])?], [0, 0]);

    // The next Job knows what the last one handed out.
    world.put_secret(SOURCE, &[("ca.crt", &new.pair.certificate)])?;
    let report: Value = serde_json::from_slice(&once(world, &["--output=json"])?.stdout)?;
    assert_eq!([&report["targets"][1]["outcome"], &report["retained"][0]["reason"]], ["updated", "Renewed"]);
    wait_holds(world, "b", &[&old, &new])?;
    assert_eq!([code(&["--drop", text(&report["retained"][0]["sha256"])])?, code(&["--check"])?], [0, 0]);
    wait_holds(world, "b", &[&new])?;

    let nowhere = std::fs::read_to_string(world.cluster.kubeconfig())?.replace(
        &format!(":{}", world.cluster.state.api_port),
        &format!(":{}", world.cluster.state.etcd_ports[1]),
    );
    assert_eq!(
        code(&["--kubeconfig", &world.cluster.state.write("nowhere.conf", nowhere)?.to_string_lossy()])?,
        1
    );
    Ok(())
}
