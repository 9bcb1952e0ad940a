use std::sync::Arc;

use clap::{Args, Command, FromArgMatches};
use common::objects::metadata::annotation;
use serde_json::{Value, json};

use super::*;
use crate::{api::Tenant, tenant::inputs};

fn pool(name: &str, servers: i32, volumes: i32) -> Value {
    let claim =
        json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    json!({"name": name, "servers": servers, "volumesPerServer": volumes, "volumeClaimTemplate": claim})
}

/// Plans each spec in turn, on a cluster that holds what the plan before it made.
fn plan(specs: &[Value]) -> Result<Plan, Failure> {
    let settings =
        Settings::from_arg_matches(&Settings::augment_args(Command::new("")).get_matches_from([""])).unwrap();
    let (mut observed, mut last) = (Observed::default(), None);
    for spec in specs {
        let mut spec = spec.clone();
        let root = [
            json!({"name": "MINIO_ROOT_USER", "value": "root"}),
            json!({"name": "MINIO_ROOT_PASSWORD", "value": "password"}),
        ];
        spec["env"] = root.into_iter().chain(spec["env"].as_array().cloned().unwrap_or_default()).collect();
        let tenant: Tenant = serde_json::from_value(
            json!({"metadata": {"namespace": "ns", "name": "t", "uid": "u"}, "spec": spec}),
        )
        .unwrap();
        let (valid, now) = (Valid::new(&tenant, observed.names(&tenant, &settings))?, Timestamp::UNIX_EPOCH);
        let inputs =
            inputs::resolve(&valid, &observed, now).unwrap_or_else(|incomplete| incomplete.for_display);
        let plan = Planner { valid: &valid, inputs: &inputs, observed: &observed, settings: &settings, now }
            .plan()?;
        observed.secrets.insert(plan.server_secret.clone());
        observed.stateful_sets = plan.pools.iter().cloned().map(Arc::new).collect();
        last = Some(plan);
    }
    Ok(last.unwrap())
}

fn args(specs: &[Value]) -> String {
    plan(specs).unwrap().variables.get(ARGS).unwrap().replace(".t-hl.ns.svc.cluster.local", "")
}

#[test]
fn endpoints_are_spelled_as_the_minio_operator_spells_them() {
    for (spec, expected) in [
        (json!({"pools": [pool("a", 4, 2)], "subPath": "/data/"}), "https://t-a-{0...3}/export{0...1}/data"),
        (
            json!({"pools": [pool("a", 4, 1)], "mountPath": "//mnt/", "requestAutoCert": false}),
            "http://t-a-{0...3}/mnt",
        ),
        (json!({"pools": [pool("a", 1, 4)], "subPath": "/data"}), "/export{0...3}/data"),
        (json!({"pools": [pool("a", 1, 1)]}), "/export"),
        (
            json!({"pools": [pool("a", 1, 4), pool("b", 4, 1)]}),
            "https://t-a-0/export{0...3} https://t-b-{0...3}/export",
        ),
    ] {
        assert_eq!(args(&[spec]), expected);
    }
}

#[test]
fn running_pools_keep_their_places_whatever_the_spec_says() {
    let with =
        |names: &[&str]| json!({"pools": names.iter().map(|name| pool(name, 4, 1)).collect::<Vec<_>>()});
    let expected = "https://t-b-{0...3}/export https://t-a-{0...3}/export";
    assert_eq!(args(&[with(&["b"]), with(&["a", "b"])]), expected);
    assert_eq!(args(&[with(&["b", "a"]), with(&["a"])]), expected);
}

#[test]
fn only_the_image_and_the_variables_make_a_new_peer_revision() {
    let base = json!({"pools": [pool("a", 4, 1)], "image": "first"});
    let revision = |field: &str, value: Value| {
        let mut edited = base.clone();
        edited[field] = value;
        plan(&[base.clone(), edited]).unwrap().generation.revision
    };
    assert_eq!(
        [
            revision("image", "second".into()),
            revision("env", json!([{"name": "MINIO_X"}])),
            revision("requestAutoCert", false.into())
        ],
        [2; 3]
    );
    assert_eq!([revision("image", "".into()), revision("priorityClassName", "high".into())], [1; 2]);
}

#[test]
fn hand_written_endpoints_cannot_replace_those_that_run() {
    let base = json!({"pools": [pool("a", 4, 1)]});
    let by_hand = json!({"pools": [pool("a", 4, 1)], "env": [{"name": "MINIO_ARGS", "value": "/elsewhere"}]});
    assert_eq!(args(&[by_hand.clone(), by_hand.clone()]), "/elsewhere");
    assert_eq!(plan(&[base, by_hand]).err().unwrap().reason, "UnsafeEdit");
}

#[test]
fn the_first_stored_pool_record_still_opens() {
    let record = r#"{"position":0,"clusterDomain":"old.example","mountPath":"/export","subPath":"","spec":{"name":"a",
        "servers":4,"volumesPerServer":2,"volumeClaimTemplate":{"metadata":{"name":"data"},"spec":{}}}}"#;
    let set: StatefulSet =
        serde_json::from_value(json!({"metadata": {"annotations": {record::RECORD: record}}})).unwrap();
    assert_eq!(pools::cluster_domain(&set).as_deref(), Some("old.example"));
    assert_eq!(
        record::expected(&Observed { stateful_sets: vec![Arc::new(set)], ..Observed::default() }),
        (4, 8)
    );
}

#[test]
fn the_size_of_erasure_sets_cannot_change() {
    let base = json!({"pools": [pool("a", 4, 2)]});
    let sized = |size| json!({"pools": [pool("a", 4, 2)], "env": [{"name": "MINIO_ERASURE_SET_DRIVE_COUNT", "value": size}]});
    assert!(plan(&[base.clone(), sized("8")]).is_ok());
    assert_eq!(plan(&[base, sized("4")]).err().unwrap().reason, "UnsafeEdit");
}

#[test]
fn one_more_ca_changes_trust_and_not_the_template() {
    let marks = |spec: Value| {
        let template = plan(&[spec]).unwrap().pools.remove(0).spec.unwrap().template.metadata.unwrap();
        [render::TEMPLATE, render::TRUST].map(|mark| annotation(&template, mark).unwrap().to_owned())
    };
    let [template, trust] = marks(json!({"pools": [pool("a", 1, 1)]}));
    let with_ca = marks(json!({"pools": [pool("a", 1, 1)], "externalCaCertSecret": [{"name": "ca"}]}));
    assert!(with_ca[0] == template && with_ca[1] != trust);
}
