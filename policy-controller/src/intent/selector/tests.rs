use cel::{Context, Program, Value};
use kube::core::Selector;
use proptest::prelude::*;

use super::{labelled::tests::any_labels, *};

fn select(expression: &str, pods: &[Map]) -> Result<Labelled, Failure> {
    PodSelector::new(&Map::new(), &[expression.to_owned()])?.resolve(&Vec::from_iter(pods))
}

#[test]
fn each_form_becomes_its_selector() {
    let pods = ["nginx", "nginx-2", "httpd"].map(|app| common::objects::metadata::map([("app", app)]));
    for (expression, expected) in [
        (r#"labels["app"] == "nginx""#, "app=nginx"),
        (r#"'labels[\"app\"] != \"nginx\"'"#, "app,app notin (nginx)"),
        (r#"'!(labels["app"] in ["b", "a"])'"#, "app,app notin (a,b)"),
        (r#""'!labels["app"].matches(".*nginx.*")'""#, "app=httpd"),
        ("labels.app.startsWith('ngi')", "app in (nginx,nginx-2)"),
        ("'app' in labels && !has(labels.tier)", "app,!tier"),
        ("labels.app == 'a' || labels.app == 'b'", "app in (a,b)"),
        ("!has(labels.app) || labels.app != 'a'", "app notin (a)"),
    ] {
        let selector = Selector::try_from(select(expression, &pods).unwrap().to_selector()).unwrap();
        assert_eq!(selector.to_string(), expected, "{expression}");
    }
}

#[test]
fn what_cannot_be_said_or_matches_nothing_selects_nothing() {
    let (deep, chain) = (format!("{}true{}", "(".repeat(2000), ")".repeat(2000)), "!".repeat(4000) + "true");
    for (expression, reason) in [
        ("labels[", INVALID_SELECTOR),
        ("", INVALID_SELECTOR),
        ("true", INVALID_SELECTOR),
        (&deep, INVALID_SELECTOR),
        (&chain, INVALID_SELECTOR),
        (&["labels.a.matches('a')"; 17].join(" && "), INVALID_SELECTOR),
        ("labels.a == 'x' || labels.b == 'x'", INVALID_SELECTOR),
        ("labels['a b'] != 'x'", INVALID_SELECTOR),
        ("labels.a.matches('(')", INVALID_SELECTOR),
        ("labels.a.contains('x')", MATCHES_NOTHING),
        ("labels.a == 'x' && labels.a == 'y'", MATCHES_NOTHING),
        (r#"labels.a == "x' || true || '""#, MATCHES_NOTHING),
    ] {
        assert_eq!(select(expression, &[]).unwrap_err().reason, reason, "{expression}");
    }
}

#[test]
fn the_longest_chain_of_any_sort_is_only_refused() {
    for link in [".a", "+a", "<a", "[0]", ".f()", "?a:a", "||a", "!", "-", "(", "[", "{"] {
        let chain = format!("a{}", link.repeat(4090 / link.len()));
        for text in [chain.clone(), format!("{}a", chain.trim_start_matches('a'))] {
            assert_eq!(select(&text, &[]).unwrap_err().reason, INVALID_SELECTOR, "{link}");
        }
    }
}

fn expressions() -> impl Strategy<Value = String> {
    let leaf = r#"has\(labels\.[ab]\)|labels\.[ab] (==|!=) '[xy]'|labels\['[ab]'\] in \['x', '[yz]'\]"#;
    leaf.prop_map(String::from).prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(|a| format!("!({a})")),
            (inner.clone(), r"&&|\|\|", inner).prop_map(|(a, operator, b)| format!("({a}) {operator} ({b})")),
        ]
    })
}

proptest! {
    #![proptest_config(common::seeded!())]

    #[test]
    fn a_translation_selects_what_the_expression_does(expression in expressions(), labels in any_labels()) {
        let mut context = Context::default();
        context.add_variable("labels", labels.clone()).unwrap();
        let holds = Program::compile(&expression).unwrap().execute(&context) == Ok(Value::Bool(true));
        match select(&expression, &[]) {
            Ok(selected) => prop_assert_eq!(selected.matches(&labels), holds),
            Err(failure) => prop_assert!(failure.reason == INVALID_SELECTOR || !holds),
        }
    }
}

#[test]
fn no_input_panics() {
    let samples = [
        r#"!(labels["a"] in ["b", 'é']) && has(labels.c) || "d" in labels"#,
        r#"labels["a"].matches("^(b|c)+$") && labels.e != "\u00e9""#,
    ];
    common::fuzz!(samples, |bytes| drop(expression::parse(&String::from_utf8_lossy(bytes))));
}
