use proptest::prelude::*;

use super::*;

#[test]
fn expressions_render_as_upstream_renders_them() {
    let lines =
        include_str!("expressions.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut differences = Vec::new();
    for case in lines.collect::<Vec<_>>().chunks(2) {
        let output = raw(&format!("|-\n  <{}>\n", case[0])).output;
        match (output, case[1].trim_start()) {
            (Err(_), "fails") => {}
            (Ok(Output::Value(text)), expected) if text == expected => {}
            (output, expected) => differences.push(format!("{}\n  {expected}\n  {output:?}", case[0])),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_way_a_line_looks_decides_the_type_of_its_value() {
    let setting =
        |key: &str, rest: &str| format!(r#"{{{{ fromConfigMap "default" "settings" "{key}"{rest} }}}}"#);
    let cases = [
        (json!(setting("replicas", "")), json!("3")),
        (json!(setting("replicas", " | toInt")), json!(3)),
        (json!(setting("enabled", " | toBool")), json!(true)),
        (json!(setting("list", " | toLiteral")), json!(["a", "b"])),
        (json!(setting("replicas", " | toInt") + "\n"), json!(3)),
        (json!(setting("motd", " | autoindent") + "\n"), json!("one\ntwo\n")),
        (json!([setting("replicas", " | toInt")]), json!(["3"])),
        (json!(r#"{{ toInt "3" }}"#), json!("3")),
        (json!(r#"{{ copyConfigMapData "default" "spare" }}"#), json!(null)),
        (json!(r#"{{ "yes" | toLiteral }}"#), json!("yes")),
        (json!(r#"{{ "0644" | toLiteral }}"#), json!(420)),
        (
            json!({"a": "{{ $x := 1 }}", "b": "is {{ $x }}", "c": "on"}),
            json!({"a": "", "b": "is 1", "c": "on"}),
        ),
        (json!(r#"{{ fromClusterClaim "region" }}-{{ lookupClusterClaim "none" }}"#), json!("north-")),
    ];
    for (written, expected) in cases {
        let rendering = render(definition(json!({"v": written})), &Context::default());
        assert_eq!(value(rendering), json!({"v": expected}), "{written}");
    }
}

#[test]
fn yes_is_a_boolean_only_in_raw_text_without_a_template() {
    assert_eq!(from_yaml("- yes").unwrap(), json!([true]));
    assert_eq!(value(raw("- yes\n- {{ 1 }}")), json!(["yes", 1]));
    assert_eq!(value(raw("{{ if false }}- a{{ end }}")), json!(null));
}

#[test]
fn an_unquoted_number_keeps_the_line_after_it() {
    assert_eq!(value(raw("a: {{ \"1\" | toInt }}\n'b': 2")), json!({"a": 1, "b": 2}));
}

#[test]
fn the_context_has_only_what_it_is_given() {
    let context = Context {
        namespace: Some("team".to_owned()),
        name: None,
        object: Some(json!({"metadata": {"name": "web", "managedFields": [1]}})),
    };
    let run = |text: &str| render(definition(json!({"v": text})), &context);
    assert_eq!(
        value(run("{{ .ObjectNamespace }} {{ $.Object.metadata }}")),
        json!({"v": "team map[name:web]"})
    );
    assert_eq!(
        failure(run("{{ .ObjectName }}")),
        r#"failed to resolve the template {"v":"{{ .ObjectName }}"}: line 1: .ObjectName is not available to this template"#
    );
}

#[test]
fn the_object_is_wanted_only_if_it_can_be_read() {
    let cases = [
        ("{{ .Object.spec }}", true),
        ("{{ range list 1 }}{{ $.Object }}{{ end }}", true),
        ("{{ $all := . }}{{ $all.Object }}", true),
        ("{{ with $ }}{{ .Object }}{{ end }}", true),
        ("{{ .ObjectName }}{{ range list 1 }}{{ . }}{{ end }}", false),
    ];
    for (text, expected) in cases {
        assert_eq!(definition(json!({"v": text})).unwrap().uses_object(), expected, "{text}");
    }
}

#[test]
fn a_skip_sticks_and_outranks_a_later_error() {
    let run = |text: &str| render(definition(json!({"v": text})), &Context::default());
    assert_eq!(
        run(r#"{{ skipObject }}{{ skipObject false }}{{ fail "late" }}"#).output.unwrap(),
        Output::Skipped
    );
    assert_eq!(value(run("{{ skipObject false }}")), json!({"v": ""}));
    assert!(failure(run(r#"{{ skipObject "true" }}"#)).ends_with("expected bool, got string"));
}

#[test]
fn threads_can_share_a_template_and_its_keys() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Template, Keys, Rendering)>();
}

#[test]
fn errors_name_their_cause() {
    let cases = [
        (
            "\n{{ uuidv4 }}",
            "failed to parse the template JSON string \n{{ uuidv4 }}: line 2: function \"uuidv4\" not defined",
        ),
        ("{{ $x }}", "line 1: undefined variable \"$x\""),
        ("a\n{{ end }}", "line 2: unexpected {{end}}"),
        ("{{ index (dict).a 0 }}", "error calling index: expected a list or map to index, got nil"),
        (r#"{{ fromClusterClaim "none" }}"#, "ClusterClaim none not found"),
        ("a: *odd", "yaml: line 1: unknown anchor 'odd' referenced"),
    ];
    for (text, expected) in cases {
        let message = failure(raw(text));
        assert!(message.ends_with(expected), "{message}");
    }
    assert!(matches!(raw("- a\nb: c").output, Err(TemplateError::Yaml(_))));
}

#[test]
fn a_denied_function_fails_only_when_called() {
    let options = Options { keys: None, denied: &["upper".to_owned()] };
    let run = |text| render(Template::of_raw(text, &options), &Context::default());
    assert_eq!(value(run(r#"a{{ if false }}{{ upper "b" }}{{ end }}"#)), "a");
    assert!(failure(run(r#"{{ upper "b" }}"#)).ends_with("function \"upper\" is on the denylist"));
}

#[test]
fn htpasswd_hashes_with_bcrypt() {
    let entry = custom_message(r#"{{ htpasswd "ann" "word" }}"#, &Json::Null).unwrap();
    assert!(entry.starts_with("ann:$2a$10$"));
    assert!(bcrypt::verify("word", entry.trim_start_matches("ann:")).unwrap());
}

#[test]
fn a_custom_message_has_sprig_but_no_lookups() {
    let data = json!({"DefaultMessage": "fine", "Policy": {"metadata": {"name": "p"}}});
    let message = custom_message("{{ .Policy.metadata.name | upper }}:{{ indent 1 .DefaultMessage }}", &data);
    assert_eq!(message.unwrap(), "P: fine");
    let refusal = custom_message(r#"{{ fromSecret "a" "b" "c" }}"#, &data).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "failed to parse custom template: line 1: function \"fromSecret\" not defined"
    );
}

#[test]
fn yaml_is_written_as_in_upstreams_diffs() {
    let words = "word ".repeat(17);
    let cases = [
        (
            json!(["true", "1", "", "yes", "1:20", "2024-01-01"]),
            "\n- \"true\"\n- \"1\"\n- \"\"\n- \"yes\"\n- \"1:20\"\n- \"2024-01-01\"".to_owned(),
        ),
        (
            json!(["a: b", "*", " a", "it's", "a\tb"]),
            "\n- 'a: b'\n- '*'\n- ' a'\n- it's\n- \"a\\tb\"".to_owned(),
        ),
        (
            json!([{}, [], [1, [1.5]], {"a": null, "b": 1e6}]),
            "\n- {}\n- []\n- - 1\n  - - 1.5\n- a: null\n  b: 1000000".to_owned(),
        ),
        (json!({"k10": 1, "k9": 2, "K": 3}), "\n  K: 3\n  k9: 2\n  k10: 1".to_owned()),
        (json!("a\n\nb"), " |-\n  a\n\n  b".to_owned()),
        (json!(" a\n\n"), " |2+\n   a\n".to_owned()),
        (json!("a \nb"), " \"a \\nb\"".to_owned()),
        (json!(words.clone() + "end"), format!(" {}\n  word end", "word ".repeat(16).trim_end())),
    ];
    for (value, expected) in cases {
        assert_eq!(to_yaml(&json!({"v": value})), format!("v:{expected}\n"));
    }
}

fn any_json() -> impl Strategy<Value = Json> {
    let text = r#"(a|word| | |: |#|-|'|"|\\|\n|\t|\r|é|😀|1|0|\.|yes|null|\[|,|\?|<<|2024-01-01){0,4}( word){0,30} ?"#;
    let leaf = prop_oneof![text.prop_map(Json::from), any::<i64>().prop_map(Json::from), Just(Json::Null)];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(common::seeded!())]

    #[test]
    fn what_holds_no_template_renders_as_itself(content in any_json()) {
        let object = json!({"v": content});
        prop_assert_eq!(&value(render(definition(object.clone()), &Context::default())), &object);
        prop_assert_eq!(&from_yaml(&to_yaml(&object)).unwrap(), &object);
    }
}
