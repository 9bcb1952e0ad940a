use proptest::prelude::*;
use serde_json::json;

use super::*;

const AT_LEAST: Rules = Rules::AT_LEAST;
const EXACTLY: Rules = Rules { body: Rule::Exactly, metadata: Rule::Exactly };

fn object(value: Value) -> Object {
    value.as_object().unwrap().clone()
}

fn merged(live: &Value, defined: &Value) -> Value {
    merged_by(AT_LEAST, live, defined)
}

fn merged_by(rules: Rules, live: &Value, defined: &Value) -> Value {
    let wrap = |value: &Value| Object::from_iter([("spec".to_owned(), value.clone())]);
    merge(&wrap(live), &wrap(defined), rules).remove("spec").unwrap_or_default()
}

#[test]
fn what_complies_is_left_alone() {
    for (live, defined) in [
        (json!(["y", "z", "x"]), json!(["x", "y"])),
        (json!(["x"]), json!([])),
        (json!({"memory": "1024Mi"}), json!({"memory": "1Gi"})),
        (json!({"a": true, "b": "1"}), json!({"a": "true", "b": 1})),
        (json!({"map": {"k": 1}}), json!({"map": null, "absent": null})),
        (json!([{"k": 1, "j": 2}, {"k": 1, "j": 3}]), json!([{"k": 1}, {"k": 1, "j": 2}])),
    ] {
        assert_eq!(merged(&live, &defined), live, "{defined}");
    }
}

#[test]
fn what_differs_is_repaired_in_place() {
    for (live, defined, expected) in [
        (json!(["x"]), json!(["x", "x"]), json!(["x", "x"])),
        (
            json!([{"port": 1}]),
            json!([{"port": 1, "escalate": false}]),
            json!([{"port": 1, "escalate": false}]),
        ),
        (json!(["run", "--level", "1"]), json!(["--level", "2"]), json!(["run", "--level", "2", "1"])),
        (json!({"version": "1.1"}), json!({"version": "1.10"}), json!({"version": "1.10"})),
        (json!({"unset": 1, "kept": 2}), json!({"unset": null}), json!({"unset": null, "kept": 2})),
        (json!({"labels": {"gone": "a"}}), json!({"labels": {"gone": null}}), json!({"labels": {}})),
        (json!({"labels": {"v": "1.1"}}), json!({"labels": {"v": "1.10"}}), json!({"labels": {"v": "1.10"}})),
        (
            json!([{"name": "a"}, {"name": "b", "v": 1, "w": 1}]),
            json!([{"name": "b", "v": 2}]),
            json!([{"name": "a"}, {"name": "b", "v": 2, "w": 1}]),
        ),
    ] {
        assert_eq!(merged(&live, &defined), expected, "{defined}");
    }
}

#[test]
fn with_no_server_a_zero_is_absent_and_an_empty_text_is_not() {
    let live = object(json!({"metadata": {"labels": {"a": "b"}}, "spec": {"list": [{"k": 1}]}}));
    for (defined, is_fit) in [
        (json!({"spec": {"paused": false, "count": 0, "none": [], "list": [{"k": 1, "j": false}]}}), true),
        (json!({"metadata": {"labels": {"deprecated": ""}}}), false),
        (json!({"spec": {"emptyDir": {}}}), false),
        (json!({"spec": {"list": [{"k": 1, "j": ""}]}}), false),
    ] {
        assert_eq!(fits(&live, &object(defined.clone()), Rule::AtLeast), is_fit, "{defined}");
    }
}

#[test]
fn a_secrets_text_is_compared_with_its_data() {
    let live = object(json!({"kind": "Secret", "data": {"a": "eA==", "b": "eQ=="}}));
    assert_eq!(merge(&live, &object(json!({"kind": "Secret", "stringData": {"a": "x"}})), AT_LEAST), live);
}

#[test]
fn mustonlyhave_removes_the_rest_but_keeps_order_and_bookkeeping() {
    let annotations = json!({LAST_APPLIED: "{}", "extra": "x"});
    let live = object(
        json!({"metadata": {"labels": {"a": "b"}, "annotations": annotations}, "list": ["y", "z", "x"], "other": 1, "status": 2}),
    );
    let defined = object(json!({"metadata": {"annotations": {}}, "list": ["x", "y"]}));
    let expected = json!({"metadata": {"labels": {"a": "b"}, "annotations": {LAST_APPLIED: "{}"}}, "list": ["y", "x"], "status": 2});
    assert_eq!(merge(&live, &defined, EXACTLY), object(expected));
}

/// Equal but for the order of lists.
fn sorted(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            let mut items: Vec<_> = items.iter().map(sorted).collect();
            items.sort_by_key(Value::to_string);
            items.into()
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), sorted(field))).collect(),
        scalar => scalar.clone(),
    }
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![(1..3).prop_map(Value::from), "[xy]".prop_map(Value::from)];
    scalar.prop_recursive(3, 20, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("a|b|name", inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(common::seeded!())]

    #[test]
    fn enforcing_complies_and_doing_it_again_changes_nothing(live in values(), defined in values()) {
        let once = merged(&live, &defined);
        prop_assert!(satisfies(&once, &defined, Strings::Quantities));
        prop_assert_eq!(merged(&once, &defined), once);
    }

    #[test]
    fn mustonlyhave_leaves_the_definition_and_nothing_else(live in values(), defined in values()) {
        let once = merged_by(EXACTLY, &live, &defined);
        prop_assert_eq!(sorted(&once), sorted(&defined));
        prop_assert_eq!(merged_by(EXACTLY, &once, &defined), once);
    }

    #[test]
    fn nothing_that_is_not_named_is_removed(kept in values(), live in values(), defined in values()) {
        let once = merged(&json!({"kept": kept, "list": [live]}), &json!({"list": [defined]}));
        prop_assert_eq!(&once["kept"], &kept);
        let is_kept = |item| same_but_for_zeros(Some(item), Some(&live));
prop_assert!(name(&live).is_some() || once["list"].as_array().unwrap().iter().any(is_kept));
    }

    #[test]
    fn live_items_keep_their_order(live in prop::collection::vec(0..5, 0..6), defined in prop::collection::vec(0..5, 0..6)) {
        let once = merged(&json!(live), &json!(defined));
        let mut items = once.as_array().unwrap().iter();
        prop_assert!(live.iter().all(|live| items.any(|item| item == live)));
        let [once, defined] = [once, json!(defined)].map(|list| object(json!({"list": list})));
        prop_assert!(fits(&once, &defined, Rule::AtLeast));
    }
}
