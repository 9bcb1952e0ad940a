//! Secrets stay out of messages, and no template outgrows its limits.

use proptest::prelude::*;

use super::*;

const PASSWORD: &str = r#"{{ $p := fromSecret "default" "login" "password" | base64dec }}"#;
const IV: &str = "AAECAwQFBgcICQoLDA0ODw==";
const KEY: [u8; 32] = [7; 32];
// From `openssl enc -aes-256-cbc`.
const TWO_LINES: &str = "$ocm_encrypted:SIizEjd//jYGE4TNiJmEuA==";
const CODE: &str = "$ocm_encrypted:lnIRc3xZB2voqU99Db+IGw==";
const BINARY: &str = "$ocm_encrypted:JSoeOy979TxMTAOKvMCtQQ==";

fn decrypting(text: &str, key: &[u8], previous_key: Option<&[u8]>) -> Rendering {
    let keys = Keys::new(IV, key, previous_key).unwrap();
    render(Template::of_raw(text, &Options { keys: Some(&keys), denied: &[] }), &Context::default())
}

#[test]
fn a_decrypted_value_is_data() {
    let cases = [
        (format!("\"{TWO_LINES}\""), "hunter\ntwo"),
        (TWO_LINES.to_owned(), r"hunter\ntwo"),
        (format!("a {CODE}"), r#"a "}}{{ fail 1 }}"#),
        (format!("a {{{{ \"{CODE}\" }}}}"), r#"a "}}{{ fail 1 }}"#),
        (format!("{{{{ \"{BINARY}\" | base64enc }}}}"), "/wCA/g=="),
    ];
    for (text, expected) in cases {
        let rendering = decrypting(&text, &[1; 16], Some(&KEY));
        assert!(rendering.is_sensitive && !rendering.secrets.is_empty());
        assert_eq!(value(rendering), expected);
    }
    assert_eq!(value(raw(CODE)), CODE);
}

#[test]
fn bad_keys_and_ciphertexts_are_refused() {
    assert!(matches!(Keys::new("AAAA", &KEY, None), Err(TemplateError::Iv)));
    assert!(matches!(Keys::new(IV, &KEY, Some(b"short")), Err(TemplateError::Key)));
    assert!(failure(decrypting(CODE, &[1; 32], None)).ends_with("with the key or the previous key"));
    for text in ["$ocm_encrypted:AAAA", "$ocm_encrypted:="] {
        assert!(failure(decrypting(text, &KEY, None)).ends_with("whole AES blocks"));
    }
}

#[test]
fn what_is_made_of_a_secret_is_reported_even_on_failure() {
    let cases = [
        ("1", "aHVudGVyLXR3bw=="),
        ("1", "hunter-two"),
        ("upper $p", "HUNTER-TWO"),
        (r#"splitList "-" $p"#, "hunter"),
        (r#"printf "%x" (trunc 2 $p)"#, "6875"),
        (r#"dict "k" $p | toJson | b64enc"#, "eyJrIjoiaHVudGVyLXR3byJ9"),
        (r#"fromSecret "default" "login" "pin" | b64dec | atoi | add 1"#, "904218"),
    ];
    for (expression, expected) in cases {
        let rendering = raw(&format!(r#"{PASSWORD}{{{{ {expression} }}}}{{{{ fail "" }}}}"#));
        assert!(rendering.output.is_err() && rendering.is_sensitive);
        assert!(rendering.secrets.contains(&expected.to_owned()), "{:?}", rendering.secrets);
    }
    let rendering = raw(r#"{{ (lookup "v1" "Secret" "default" "login").metadata.name | upper }}"#);
    assert!(rendering.is_sensitive && !rendering.secrets.contains(&"LOGIN".to_owned()));
    assert!(raw(r#"{{ lookup "v1" "Secret" "default" "none" }}"#).is_sensitive);
}

#[test]
fn no_error_holds_a_secret() {
    let texts = [
        "{{ fail $p }}",
        r#"{{ fail (printf "is %q" (upper $p)) }}"#,
        r#"{{ fromConfigMap "default" $p "k" }}"#,
        r#"{{ lookup "v1" $p "" "" }}"#,
        r#"{{ lookup "v1" "Node" "" "" (cat $p "!") }}"#,
        r#"{{ fromYaml (print "*" $p) }}"#,
        "a: *{{ $p }}",
        "{{ $p }}: 1\n{{ $p }}: 2",
    ];
    for text in texts {
        let message = failure(raw(&format!("{PASSWORD}{text}")));
        assert!(!message.to_lowercase().contains("hunter"), "{message}");
    }
    let message = failure(decrypting(&format!("{{{{ fail \"is {TWO_LINES}\" }}}}"), &KEY, None));
    assert!(message.contains(TWO_LINES) && message.ends_with("fail: [redacted]"), "{message}");
    let message =
        failure(decrypting(&format!("{{{{ upper \"is {TWO_LINES}\" | cat 1 | fail }}}}"), &KEY, None));
    assert!(!message.contains("HUNTER"), "{message}");
}

#[test]
fn a_template_that_outgrows_a_limit_is_refused() {
    let large = r#"{{ $s := indent 1000000 "a\nb" }}"#;
    let cases = [
        ("{{ range 9000000000 }}{{ end }}", "loop rounds"),
        (r#"{{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }}"#, "levels deep"),
        ("{{ $l := list }}{{ range 9999 }}{{ $l = list $l }}{{ end }}", "levels deep"),
        (r#"{{ $d := dict }}{{ set $d "self" $d }}"#, "levels deep"),
        (r#"{{ $d := dict }}{{ merge (set $d "self" $d) $d }}"#, "levels deep"),
        (&"{{ if 1 }}".repeat(9999), "levels deep"),
        (&format!("{{{{ if 0 }}}}{}{{{{ end }}}}", "{{ else if 0 }}".repeat(9999)), "levels deep"),
        (&format!("{{{{ {}1{} }}}}", "(".repeat(9999), ")".repeat(9999)), "depth"),
        (&"- ".repeat(9999), "yaml"),
        ("{{ until 9000000000 }}", "larger than"),
        ("{{ range 99 }}{{ $s }}{{ end }}", "larger than"),
        ("{{ range 99 }}{{ $s = cat $s $s }}{{ end }}", "larger than"),
        (r#"{{ replace " " $s $s }}"#, "larger than"),
        ("{{ join $s (until 9999) }}", "larger than"),
        (r#"{{ indent 9000000000 "a" }}"#, "larger than"),
        (r#"{{ printf "%9000000000d" 1 }}"#, "width"),
        (r#"{{ printf "%9999d" (until 9999) }}"#, "larger than"),
        ("{{ $l := list }}{{ range 99 }}{{ $l = list $l $l }}{{ end }}{{ $l }}", "larger than"),
        (
            "a0: &a0 {{ $s | quote }}{{ range 30 }}\na{{ add . 1 }}: &a{{ add . 1 }} [*a{{ . }}, *a{{ . }}]{{ end }}",
            "larger than",
        ),
        ("{{ $l := list }}{{ range 999 }}{{ $l = append $l (trunc -999999 $s) }}{{ end }}", "MiB of values"),
        (r#"{{ regexMatch "(.{100}){9}x" $s }}"#, "too large"),
    ];
    for (text, expected) in cases {
        let message = failure(raw(&format!("{large}{text}")));
        let cause = message.rsplit("}: ").next().unwrap();
        assert!(cause.contains(expected), "{text:.80}: {cause}");
    }
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let deep = "{{ $l := list }}{{ range 126 }}{{ $l = list $l }}{{ end }}";
    let call = format!("{}toYaml . | fromYaml | printf \"%v\"{}", "len (print (".repeat(45), "))".repeat(45));
    let text = format!(
        r#"{{{{ define "t" }}}}{{{{ {call} }}}}{{{{ template "t" . }}}}{{{{ end }}}}{deep}{{{{ template "t" $l }}}}"#
    );
    assert!(failure(raw(&text)).ends_with("levels deep"));
    let chain = format!("{{{{ if 0 }}}}{}{{{{ else }}}}a{{{{ end }}}}", "{{ else if 0 }}".repeat(126));
    assert_eq!(value(raw(&chain)), "a");
    let linked = r#"{{ $d := dict }}{{ range 50000 }}{{ $d = (set $d "next" dict).next }}{{ end }}a"#;
    assert_eq!(value(raw(linked)), "a");
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 4000, ..common::seeded!() })]

    #[test]
    fn no_text_panics(text in r#"(\{\{|\}\}|\{\{- | -\}\}| |\n|if |else|end|range |define |/\*|\*/|\$|:=|\(|\)|\||\.|"|`|'|\\|é|0x|1|e|list |: |- |&a|\*a){0,14}"#) {
        raw(&text);
        raw(&format!("{{{{ {text} }}}}"));
    }

    #[test]
    fn no_call_panics(
        function in "index|slice|substr|trunc|splitn|indent|untilStep|div|round|printf|date|toDate|dig|merge|\
                     regexFindAll|semverCompare|b64dec|fromYaml|toInt|now.AddDate",
        arguments in r#"( (0|-1|2|9223372036854775807|-9223372036854775808|1e308|nil|now|dict|\(list 1\)|`(%|\[|\]|\*|\.|-|\\|Q|é|0|2|9|d|e|x|\{|=| ){0,6}`)){1,4}"#,
    ) {
        let _ = custom_message(&format!("{{{{ {function}{arguments} }}}}"), &Json::Null);
    }
}

#[test]
fn no_damaged_template_panics() {
    let samples = include_str!("expressions.txt").lines();
    common::fuzz!(samples, |bytes| drop(raw(&String::from_utf8_lossy(bytes))));
}
