use std::process::Command;

use anyhow::Result;
use base64::{Engine, engine::general_purpose::STANDARD};
use e2e::{
    certificates::Authority,
    objects::{self, fingerprints},
    user::{condition, ready_message, secret_text, text},
    workspace::{self, output},
    world::{TENANTS, TRUST, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane every_kind_of_source_reaches_the_chosen_namespaces,
    ControlPlane a_ca_that_leaves_stays_for_its_period,
    ControlPlane a_bad_source_or_namespace_holds_up_nothing_else,
    ControlPlane copies_outlive_the_bundle_unless_asked,
    ControlPlane a_history_is_not_taken_for_a_copy,
    ControlPlane a_converted_bundle_saves_trust_managers_copies,
    StoreTools openssl_and_keytool_read_the_stores,
}

const BUNDLE: &str = "TrustBundle";

fn secret(name: &str) -> Value {
    json!({"secret": {"namespace": "default", "name": name}})
}

/// The TrustBundle `roots`, copied to a ConfigMap in each namespace whose name starts with `to-`.
/// It has the default deletion policy.
fn bundle(sources: Value) -> Value {
    let mut bundle = objects::trust_bundle("roots", sources, json!({"names": ["to-*"]}));
    bundle["spec"].as_object_mut().unwrap().remove("deletionPolicy");
    bundle
}

fn put_ca(world: &World, secret: &str, subject: &str) -> Result<String> {
    let certificate = Authority::new(subject)?.pair.certificate;
    world.put_secret(&format!("default/{secret}"), &[("ca.crt", &certificate)])?;
    Ok(certificate)
}

fn wait_holds(world: &World, path: &str, pems: &[&str]) -> Result<Value> {
    let expected = fingerprints(pems.iter().copied())?;
    world.wait_until("ConfigMap", path, |copy| {
        fingerprints([text(&copy["data"]["ca.crt"])]).is_ok_and(|found| found == expected)
    })
}

fn every_kind_of_source_reaches_the_chosen_namespaces(world: &mut World) -> Result<()> {
    world.install_crds(TENANTS)?;
    world.run(TRUST, &[])?;
    world.create_namespaces(&["to-a", "to-b", "elsewhere"])?;
    let [named, prefixed, _unrelated] =
        ["named", "team-1", "other"].map(|name| put_ca(world, name, name).unwrap());
    let [labelled, inline, intruder] =
        ["labelled", "inline", "intruder"].map(|name| Authority::new(name).unwrap().pair.certificate);
    world.put_secret("elsewhere/team-2", &[("ca.crt", &intruder)])?;
    let metadata = json!({"namespace": "default", "name": "c", "labels": {"root": "yes"}});
    world.apply_all([&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"root.pem": labelled}})])?;
    // As cert-manager leaves it after an ACME order.
    let issuer = Authority::new("issuer")?;
    let leaf = issuer.issue("leaf", None, &["leaf.test"])?;
    let chain = leaf.certificate + &issuer.pair.certificate;
    world.put_secret("default/issued", &[("tls.crt", &chain), ("tls.key", &leaf.key), ("ca.crt", "")])?;

    let mut sources = vec![
        secret("named"),
        secret("issued"),
        json!({"secret": {"namespace": "default", "prefix": "team-"}}),
        json!({"configMap": {"namespace": "default", "selector": {"matchLabels": {"root": "yes"}}, "keys": ["root.pem"]}}),
        json!({"secret": {"namespace": "default", "name": "absent"}, "optional": true}),
        json!({"inline": inline}),
        json!({"clusterCA": true}),
    ];
    world.apply_all([&bundle(sources.clone().into())])?;
    let all =
        [&named, &issuer.pair.certificate, &prefixed, &labelled, &inline, world.cluster.ca_certificate()];
    let copy = wait_holds(world, "to-a/roots", &all)?;
    let status = &world.wait_ready(BUNDLE, "roots")?["status"];
    assert_eq!([&status["certificateCount"], &status["currentCopies"]], [6, 2]);
    assert_eq!(world.find("ConfigMap", "elsewhere/roots")?, None);
    let metrics = world.controller(TRUST)?.metrics(&world.cluster)?;
    assert!(
        metrics.sum(&format!(
            r#"ballast_trust_certificate_expiry_timestamp_seconds{{bundle="roots",sha256="{}"#,
            fingerprints([named.as_str()])?[0]
        )) > 0.0
    );

    sources.reverse();
    let mut reordered = bundle(sources.into());
    world.apply_all([&reordered])?;
    world.wait_ready(BUNDLE, "roots")?;
    assert_eq!(
        world.get("ConfigMap", "to-a/roots")?["metadata"]["resourceVersion"],
        copy["metadata"]["resourceVersion"]
    );

    world.apply_all([&objects::tenant("to-b")])?;
    reordered["spec"]["target"] = json!({"namespaces": {"withTenant": true}, "secret": {}});
    world.apply_all([&reordered])?;
    assert_eq!(secret_text(&world.wait_for("Secret", "to-b/roots")?, "public.crt"), copy["data"]["ca.crt"]);
    world.wait_until(BUNDLE, "roots", |bundle| {
        bundle["status"]["tenantsNotUsingIt"] == json!(["to-b/main"])
    })?;

    world.apply(&workspace::read("deploy/examples/trust-bundle.yaml")?)?;
    world.patch("Namespace", "elsewhere", json!({"metadata": {"labels": {"trust": "company"}}}))?;
    wait_holds(world, "elsewhere/company-roots", &[world.cluster.ca_certificate()]).map(drop)
}

fn a_ca_that_leaves_stays_for_its_period(world: &mut World) -> Result<()> {
    world.run(TRUST, &[])?;
    world.create_namespaces(&["to-a"])?;
    let (renewed, removed) = (put_ca(world, "x", "same")?, put_ca(world, "y", "first")?);
    world.apply_all([&bundle(json!([secret("x"), secret("y")]))])?;
    wait_holds(world, "to-a/roots", &[&renewed, &removed])?;

    world.stop(TRUST)?;
    let (successor, other) = (put_ca(world, "x", "same")?, put_ca(world, "y", "second")?);
    world.start(TRUST, &[])?;
    wait_holds(world, "to-a/roots", &[&renewed, &removed, &successor, &other])?;
    let status = world.get(BUNDLE, "roots")?["status"].take();
    let until = |reason: &str| {
        e2e::user::items(&status["retained"])
            .iter()
            .find(|entry| entry["reason"] == reason)
            .map(|entry| text(&entry["until"]).to_owned())
    };
    assert_eq!(until("Renewed").unwrap(), status["certificates"][0]["notAfter"]);
    assert!(until("Removed").unwrap() < until("Renewed").unwrap());

    // Nothing but a timer ends this period.
    world.patch(BUNDLE, "roots", json!({"spec": {"rotation": {"keepRemoved": "4s"}}}))?;
    wait_holds(world, "to-a/roots", &[&renewed, &successor, &other])?;
    world.patch(BUNDLE, "roots", json!({"metadata": {"annotations": {"trust.ballast.dev/drop": fingerprints([renewed.as_str()])?[0]}}}))?;
    wait_holds(world, "to-a/roots", &[&successor, &other]).map(drop)
}

fn a_bad_source_or_namespace_holds_up_nothing_else(world: &mut World) -> Result<()> {
    world.run(TRUST, &[])?;
    world.create_namespaces(&["to-a", "to-full"])?;
    let (last_good, _) = (put_ca(world, "x", "x")?, put_ca(world, "y", "y")?);
    let mut roots = bundle(json!([secret("x"), secret("y")]));
    roots["spec"]["rotation"] = json!({"keepRemoved": "0s"});
    world.apply_all([&roots])?;
    world.wait_ready(BUNDLE, "roots")?;

    world.put_secret("default/x", &[("ca.crt", &format!("{last_good}{}", last_good.get(..200).unwrap()))])?;
    let said = world.wait_reason(BUNDLE, "roots", "CertificateUnreadable")?;
    assert!(
        ready_message(&said).starts_with("Secret default/x, key ca.crt: block 2 has no END line"),
        "{said}"
    );
    world.patch("ConfigMap", "to-full/roots", json!({"immutable": true}))?;
    let updated = put_ca(world, "y", "updated")?;
    wait_holds(world, "to-a/roots", &[&last_good, &updated])?;
    world.wait_until(BUNDLE, "roots", |bundle| {
        bundle["status"]["failedNamespaces"][0]["namespace"] == "to-full"
    })?;
    let metrics = world.controller(TRUST)?.metrics(&world.cluster)?;
    assert_eq!(
        [
            metrics.sum("ballast_trust_source_up"),
            metrics.sum(r#"ballast_trust_copies{bundle="roots",state="stale"}"#)
        ],
        [1.0, 1.0]
    );
    world.delete("ConfigMap", "to-full/roots")?;
    wait_holds(world, "to-full/roots", &[&last_good, &updated])?;

    let keys: Vec<_> = (0..2000).map(|index| format!("key-{index}")).collect();
    world.patch(BUNDLE, "roots", json!({"spec": {"target": {"configMap": {"keys": keys}}}}))?;
    world.wait_until(BUNDLE, "roots", |bundle| {
        ready_message(bundle).contains("bytes, and the limit is 1048576")
    })?;
    wait_holds(world, "to-a/roots", &[&last_good, &updated]).map(drop)
}

fn a_history_is_not_taken_for_a_copy(world: &mut World) -> Result<()> {
    world.run(TRUST, &[])?;
    let mut roots =
        objects::trust_bundle("roots", json!([{"clusterCA": true}]), json!({"names": ["ballast-system"]}));
    roots["spec"]["target"]["name"] = "trust-history-roots".into();
    world.apply_all([&roots])?;
    world.wait_reason(BUNDLE, "roots", "NotOurs")?;
    assert!(
        world.get("ConfigMap", "ballast-system/trust-history-roots")?["data"]["history.json"].is_string()
    );
    Ok(())
}

fn copies_outlive_the_bundle_unless_asked(world: &mut World) -> Result<()> {
    world.run(TRUST, &[])?;
    world.create_namespaces(&["to-a", "to-b", "theirs"])?;
    world.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: theirs, name: roots}}")?;
    let mut roots = bundle(json!([{"clusterCA": true}]));
    world.apply_all([&roots])?;
    world.wait_ready(BUNDLE, "roots")?;
    // The history, two copies and one status.
    assert_eq!(world.writes(TRUST)?.len(), 4);
    world.delete(BUNDLE, "roots")?;
    world.check_promises()?;
    world.get("ConfigMap", "to-b/roots")?;

    roots["spec"]["deletionPolicy"] = "Delete".into();
    roots["spec"]["target"]["namespaces"]["names"] = json!(["to-a"]);
    world.apply_all([&roots])?;
    world.wait_gone("ConfigMap", "to-b/roots")?;
    world.patch(BUNDLE, "roots", json!({"spec": {"target": {"name": "renamed"}}}))?;
    world.wait_gone("ConfigMap", "to-a/roots")?;
    world.delete_and_wait(BUNDLE, "roots")?;
    assert_eq!(world.find("ConfigMap", "to-a/renamed")?, None);
    world.get("ConfigMap", "theirs/roots").map(drop)
}

fn a_converted_bundle_saves_trust_managers_copies(world: &mut World) -> Result<()> {
    world.add_schemaless_kind("trust.cert-manager.io/v1alpha1", "Bundle", "Cluster")?;
    let old = "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: roots}, spec: {sources: [{secret: {name: x, key: ca.crt}}],
        target: {configMap: {key: ca.crt}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}}}";
    world.apply(old)?;
    let ca = put_ca(world, "x", "x")?;
    let owner = json!({"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "name": "roots", "controller": true, "uid": world.get("Bundle", "roots")?["metadata"]["uid"]});
    let metadata = json!({"namespace": "default", "name": "roots", "labels": {"trust.cert-manager.io/bundle": "roots"}, "ownerReferences": [owner]});
    world.apply_all([&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca.crt": ca.trim_end()}})])?;
    let uid = world.get("ConfigMap", "default/roots")?["metadata"]["uid"].take();

    world.run(TRUST, &[])?;
    let file = world.cluster.state.write("bundle.yaml", old)?;
    world.apply(&output(
        world.command(TRUST)?.args(["convert", "--trust-namespace=default", "-f"]).arg(file),
    )?)?;
    assert!(ready_message(&world.wait_ready(BUNDLE, "roots")?).contains("delete its Bundle"));
    world.delete("Bundle", "roots")?;
    let copy = world.wait_until("ConfigMap", "default/roots", |copy| copy["data"]["ca.crt"] == ca)?;
    assert_eq!(
        (&copy["metadata"]["uid"], &copy["metadata"]["labels"]),
        (&uid, &json!({"trust.ballast.dev/bundle": "roots"}))
    );
    assert!(condition(&world.wait_ready(BUNDLE, "roots")?, "Warning").is_null());
    Ok(())
}

fn openssl_and_keytool_read_the_stores(world: &mut World) -> Result<()> {
    world.run(TRUST, &[])?;
    let mut roots = bundle(json!([{"clusterCA": true}, {"systemRoots": true}]));
    roots["spec"]["target"] = json!({
        "namespaces": {"names": ["default"]},
        "configMap": {"keys": ["ca.crt"], "pkcs12": {"key": "open.p12"}, "jks": {"key": "default.jks"}},
        "secret": {"keys": ["ca.crt"], "pkcs12": {"key": "guarded.p12", "password": "a longer pass phrase than one block holds"}},
    });
    world.apply_all([&roots])?;
    world.wait_ready(BUNDLE, "roots")?;
    let (config_map, secret) =
        (world.get("ConfigMap", "default/roots")?, world.get("Secret", "default/roots")?);
    let expected = fingerprints([text(&config_map["data"]["ca.crt"])])?;
    assert!(expected.len() > 10);

    let phrase = text(&roots["spec"]["target"]["secret"]["pkcs12"]["password"]);
    for (holder, key, password) in [
        (&config_map["binaryData"], "open.p12", ""),
        (&config_map["binaryData"], "default.jks", "changeit"),
        (&secret["data"], "guarded.p12", phrase),
    ] {
        let file = world.cluster.state.write(key, STANDARD.decode(text(&holder[key]))?)?;
        let keytool = |password: &str| {
            output(
                Command::new("keytool")
                    .args(["-list", "-rfc", "-storepass", password, "-keystore"])
                    .arg(&file),
            )
        };
        assert_eq!(fingerprints([keytool(password)?.as_str()])?, expected, "keytool, {key}");
        assert!(password.is_empty() || keytool("the wrong one").is_err());
        if key.ends_with(".p12") {
            let pem = output(
                Command::new("openssl")
                    .args(["pkcs12", "-nokeys", "-passin", &format!("pass:{password}"), "-in"])
                    .arg(&file),
            )?;
            assert_eq!(fingerprints([pem.as_str()])?, expected, "openssl, {key}");
        }
    }
    Ok(())
}
