use anyhow::Result;
use serde_json::json;

use super::{Step::*, Story, exists, expect, gone, says};
use crate::{
    certificates::{Authority, Pair},
    objects::{config_map, labelled_namespace, secret, trust_bundle},
    user::text,
    world::{SECRET_MARKER, TRUST, World},
};

const BUNDLE: &str = "TrustBundle";

pub fn story(world: &World) -> Result<Story> {
    world.install(TRUST)?;
    world.furnish_namespaces(&["a", "b", "c"])?;
    let [first, renewed, other] = ["ca", "ca", "other"].map(|name| Authority::new(name).map(|ca| ca.pair));
    let (first, renewed, other) = (first?, renewed?, other?);
    let source = |name: &str, key, ca: &Pair| {
        secret(
            &format!("default/{name}"),
            &[(key, &ca.certificate), ("tls.key", &ca.key), ("password", SECRET_MARKER)],
        )
    };
    let trusting = |name, value| Apply(labelled_namespace(name, json!({"trust": value})));
    let holds = |path, count: usize| {
        expect("ConfigMap", path, move |copy| text(&copy["data"]["ca.crt"]).matches("BEGIN").count() == count)
    };
    let bundle =
        |name, sources| trust_bundle(name, sources, json!({"selector": {"matchLabels": {"trust": "yes"}}}));
    let roots = bundle(
        "roots",
        json!([{"secret": {"namespace": "default", "name": "ca"}}, {"secret": {"namespace": "default", "name": "other"}}]),
    );
    let mut kept = bundle("kept", json!([{"secret": {"namespace": "default", "name": "ca"}}]));
    kept["spec"]["deletionPolicy"] = "Keep".into();
    let mut with_store = roots.clone();
    with_store["spec"]["target"]["secret"] = json!({"keys": ["ca.crt"], "jks": {"key": "roots.jks"}});

    let acts = vec![
        vec![
            trusting("a", "yes"),
            trusting("b", "yes"),
            trusting("c", "no"),
            Apply(config_map("c/roots", json!({"whose": "somebody else's"}))),
            Apply(source("ca", "ca.crt", &first)),
            Apply(source("other", "public.crt", &other)),
            Apply(roots.clone()),
            holds("b/roots", 2),
            says(BUNDLE, "roots", "Reconciled"),
        ],
        vec![Apply(kept), holds("b/kept", 1), says(BUNDLE, "kept", "Reconciled")],
        vec![
            Patch("ConfigMap", "a/roots", json!({"data": {"ca.crt": "edited"}})),
            Apply(source("ca", "ca.crt", &renewed)),
            holds("a/roots", 3),
            holds("b/kept", 2),
        ],
        vec![
            Delete("Secret", "default/other"),
            says(BUNDLE, "roots", "SecretMissing"),
            Apply(with_store),
            exists("Secret", "b/roots"),
        ],
        vec![
            Apply(source("other", "tls.crt", &other)),
            trusting("b", "no"),
            gone("ConfigMap", "b/roots"),
            says(BUNDLE, "roots", "Reconciled"),
        ],
        vec![
            Delete(BUNDLE, "roots"),
            Delete(BUNDLE, "kept"),
            gone("ConfigMap", "a/roots"),
            holds("a/kept", 2),
        ],
        vec![Apply(roots.clone()), holds("a/roots", 2), says(BUNDLE, "roots", "Reconciled")],
        vec![Recreate(roots), holds("a/roots", 2), says(BUNDLE, "roots", "Reconciled")],
    ];
    Ok(Story {
        binary: TRUST,
        kinds: &[BUNDLE, "Secret", "ConfigMap"],
        acts,
        neighbour: vec![bundle("neighbour", json!([{"clusterCA": true}]))],
        // What leaves a source is retained, `Keep` leaves copies, and what is adopted stays so.
        traces: &["/sources", "/deletionPolicy", "/target/adopt"],
        good: "Reconciled",
        minio: None,
    })
}
