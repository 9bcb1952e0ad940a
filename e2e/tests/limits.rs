//! Input past a stated limit is refused by name, by a process that has little memory and time.
#![cfg(test)]

use std::{fs, process::Command, sync::Once};

use e2e::{
    intents::{binding, intent},
    objects::{configuration_policy, pool, tenant},
    workspace,
    world::{POLICIES, TENANTS, TRUST},
};
use serde_json::{Value, json};

/// In KiB of heap and in seconds of CPU, which a busy machine does not stretch.
const CAPS: &str = "ulimit -d 1048576 && ulimit -t 40";

/// `command` ends where the file's name goes.
fn assert_refused(binary: &str, command: &str, content: &str, words: &str) {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| workspace::build("--all-targets").unwrap());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    let mut capped = Command::new("/bin/sh");
    capped.args(["-c", &format!(r#"{CAPS} && exec "$@""#), "sh"]).arg(workspace::binary(binary).unwrap());
    let ran = capped.args(command.split(' ')).arg(file.path()).output().unwrap();
    let said = String::from_utf8_lossy(&ran.stderr) + String::from_utf8_lossy(&ran.stdout);
    let said = common::objects::text::shorten(&said, 10_000);
    assert!(
        matches!(ran.status.code(), Some(1 | 3)) && said.contains(words),
        "{command}: {}: {said}",
        ran.status
    );
}

fn aliases() -> String {
    let level = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    "a0: &a0 [x]\n".to_owned() + &(1..12).map(level).collect::<String>()
}

#[test]
fn files() {
    let (huge, deep) = ("#".repeat((64 << 20) + 1), "[".repeat(100_000));
    for (binary, command) in
        [(TENANTS, "render -f"), (POLICIES, "render -f"), (POLICIES, "dryrun -p"), (TRUST, "convert -f")]
    {
        assert_refused(binary, command, &huge, "larger than 64 MiB");
        assert_refused(binary, command, &deep, "not valid YAML");
    }
    assert_refused(TRUST, "inspect", &huge, "larger than 64 MiB");
    assert_refused(TRUST, "convert -f", &"- a: 1\n".repeat(700_000), "too large or too complex");
    assert_refused(TRUST, "convert -f", &aliases(), "too large or too complex");
    assert_refused(TRUST, "convert -f", &"---\na: 1\n".repeat(100_001), "too large or too complex");
}

#[test]
fn a_tenants_fan_out() {
    let pools: Vec<_> = (0..129).map(|index| pool(&format!("p{index}"), 4, 1)).collect();
    for (pools, words) in [
        (json!([pool("a", 2_000_000_000, 1)]), "spec.pools[0].servers"),
        (json!([pool("a", 4, 2_000_000_000)]), "spec.pools[0].volumesPerServer"),
        (pools.into(), "128"),
    ] {
        let mut tenant = tenant("default");
        tenant["spec"]["pools"] = pools;
        assert_refused(TENANTS, "render -f", &tenant.to_string(), words);
    }
}

#[test]
fn templates() {
    for (template, words) in [
        ("{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}", "the template"),
        (r#"{{ $a := "a" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}"#, "larger than 8 MiB"),
        ("{{ until 2000000000 }}", "larger than 8 MiB"),
        (r#"{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}"#, "levels deep"),
        (&format!("{{{{ fromYaml `{}` }}}}", aliases()), "larger than 8 MiB"),
    ] {
        let mut policy = configuration_policy("p", "", "");
        policy["spec"] = json!({"object-templates-raw": template});
        assert_refused(POLICIES, "dryrun -p", &policy.to_string(), words);
    }
}

#[test]
fn selectors() {
    let test = r#"labels["a"] == "b""#;
    for expressions in [
        json!([format!("{}{test}{}", "(".repeat(2000), ")".repeat(2000))]),
        json!([vec![test; 100_000].join(" || ")]),
        Value::from(vec![test; 65]),
        json!([r#"labels["a"].matches("((a{999}){999}){999}")"#]),
    ] {
        let mut binding = binding("default", "web", &["dns"], "web");
        binding["spec"]["cel"] = expressions;
        let file = format!("{binding}\n---\n{}", intent("dns", "dnsManipulation", "Block", json!({})));
        assert_refused(POLICIES, "render -f", &file, "spec.cel");
    }
}
