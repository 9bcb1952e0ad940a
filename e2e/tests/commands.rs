//! The commands that need no cluster, run as a user runs them.
#![cfg(test)]

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::Once,
};

use common::objects::manifests;
use e2e::{
    objects::{ROOT, config_env, pool, tenant},
    user::text,
    workspace,
    world::{BINARIES, POLICIES, SECRET_MARKER, TENANTS, TRUST},
};
use serde_json::{Value, json};

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    fn objects(&self) -> Vec<Value> {
        assert_eq!(self.code, 0, "{}", self.stderr);
        manifests::parse("output", self.stdout.as_bytes())
            .unwrap()
            .into_iter()
            .map(|manifest| manifest.value)
            .collect()
    }

    fn object(&self, kind: &str, name: &str) -> Value {
        self.objects()
            .into_iter()
            .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
            .unwrap()
    }
}

fn run(binary: &str, arguments: &str, stdin: &str) -> Ran {
    static BUILD: Once = Once::new();
    BUILD.call_once(|| workspace::build("--all-targets").unwrap());
    let mut command = Command::new(workspace::binary(binary).unwrap());
    command.args(arguments.split(' ')).current_dir(workspace::path("")).env_clear();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

fn render_tenant(edit: impl FnOnce(&mut Value)) -> Ran {
    let mut tenant = tenant("ns");
    edit(&mut tenant["spec"]);
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "ns", "name": "root"}, "stringData": {"config.env": config_env(ROOT)}});
    run(TENANTS, "render -f -", &format!("{tenant}\n---\n{secret}"))
}

#[test]
fn the_generated_files_are_current() {
    run(TRUST, "--version", "");
    for (path, content) in e2e::reference::files().unwrap() {
        assert!(workspace::read(&path).unwrap() == content, "{path} is stale; run `cargo e2e docs`");
    }
}

#[test]
fn every_binary_describes_itself_and_every_flag_of_run_has_a_variable() {
    for binary in BINARIES {
        assert_eq!(run(binary, "--version", "").stdout, format!("{binary} {}\n", env!("CARGO_PKG_VERSION")));
        for shell in ["bash", "zsh", "fish"] {
            assert!(run(binary, &format!("completions {shell}"), "").stdout.contains("shard-selector"));
        }
        let help = run(binary, "run -h", "").stdout;
        let flags = help.lines().filter(|line| line.trim().starts_with('-')).count();
        assert_eq!(flags - 1, help.matches("[env: ").count(), "{binary}");
    }
}

#[test]
fn an_image_is_the_same_each_time() {
    run(TRUST, "--version", "");
    let digest = || {
        let scratch = tempfile::tempdir().unwrap();
        e2e::images::of(TRUST, scratch.path()).unwrap().write(std::io::sink(), false).unwrap()
    };
    assert_eq!(digest(), digest());
}

#[test]
fn render_takes_a_folder_and_skips_other_kinds() {
    let kinds = |binary| {
        run(binary, "render -f deploy/examples", "")
            .objects()
            .iter()
            .map(|object| text(&object["kind"]).to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        [POLICIES, TENANTS].map(|binary| run(binary, "render -f deploy/examples", "").stderr),
        ["", ""]
    );
    assert_eq!(
        kinds(POLICIES),
        "NimbusPolicy NetworkPolicy KubeArmorPolicy ClusterNimbusPolicy ClusterPolicy NimbusPolicy KubeArmorPolicy KubeArmorPolicy KubeArmorPolicy"
    );
    assert_eq!(
        kinds(TENANTS),
        "ServiceAccount Service Service Service Secret Secret StatefulSet PodDisruptionBudget"
    );
}

#[test]
fn render_masks_secrets_and_warns_of_what_is_absent_or_retired() {
    let ran = render_tenant(|spec| {
        (spec["credsSecret"], spec["pools"][0]["lables"]) = (json!({"name": "old"}), json!({}));
        (spec["externalCaCertSecret"], spec["prometheusOperator"]) =
            (json!([{"name": "absent"}]), true.into());
    });
    assert_eq!(ran.object("Secret", "main-ballast-server")["stringData"]["config.env"], "<masked>");
    assert!(!ran.stdout.contains(SECRET_MARKER));
    for warning in [
        "spec.credsSecret is not a field",
        "spec.pools.0.lables is not a field",
        "Secret ns/absent does not exist",
    ] {
        assert!(ran.stderr.contains(warning), "{}", ran.stderr);
    }
}

#[test]
fn an_invalid_tenant_is_refused_with_its_field() {
    for (pools, message) in [
        (json!([pool("a", 2, 1)]), "Tenant ns/main: spec.pools[0].volumesPerServer: two or three servers"),
        (json!([pool("a", 17, 1)]), "spec.pools[0].servers: MinIO cannot divide"),
        (json!([pool("a", 4, 1), pool("a", 4, 1)]), "spec.pools[1].name"),
        (json!([pool("a", 4, 4), pool("b", 4, 1)]), "pool b: its erasure sets have 4 drives"),
        (json!([{"name": "a", "servers": "four"}]), "Tenant main: spec.pools[0].servers: invalid type"),
    ] {
        let ran = render_tenant(|spec| spec["pools"] = pools);
        assert!(ran.code == 1 && ran.stdout.is_empty() && ran.stderr.contains(message), "{}", ran.stderr);
    }
}

#[test]
fn every_pod_setting_reaches_the_pod() {
    let sidecar = json!({"name": "side", "image": "side"});
    let ran = render_tenant(|spec| {
        let mut first = pool("a", 2, 2);
        first["volumeClaimTemplate"]["metadata"] = json!({});
        (first["securityContext"], first["containerSecurityContext"]) = (json!({}), json!({}));
        (first["runtimeClassName"], first["terminationGracePeriodSeconds"]) = ("crun".into(), 7.into());
        (spec["pools"], spec["mountPath"], spec["logging"]) =
            (json!([first]), "/mnt".into(), json!({"json": true}));
        (spec["sideCars"], spec["initContainers"]) = (json!({"containers": [sidecar]}), json!([sidecar]));
        spec["additionalVolumes"] =
            json!([{"name": "extra", "emptyDir": {}}, {"name": "unmounted", "emptyDir": {}}]);
        spec["additionalVolumeMounts"] = json!([{"name": "extra", "mountPath": "/extra"}]);
        (spec["serviceAccountName"], spec["priorityClassName"]) = ("own".into(), "high".into());
        spec["externalCertSecret"] = json!([{"name": "public", "type": "cert-manager.io/v1"}]);
    });
    let pod = &ran.object("StatefulSet", "main-a")["spec"]["template"]["spec"];
    let pluck = |list: &Value, field: &str| {
        e2e::user::items(list).iter().map(|item| text(&item[field]).to_owned()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(pluck(&pod["containers"][0]["volumeMounts"], "name"), "cfg-vol main-tls 0 1 extra");
    assert_eq!(
        pluck(&pod["containers"][0]["volumeMounts"], "mountPath"),
        "/tmp/minio/ /tmp/certs /mnt0 /mnt1 /extra"
    );
    assert_eq!(pluck(&pod["volumes"], "name"), "cfg-vol main-tls extra unmounted");
    assert_eq!(
        [
            &pod["containers"][1]["volumeMounts"][0]["name"],
            &pod["initContainers"][0]["volumeMounts"][0]["name"]
        ],
        ["extra"; 2]
    );
    assert_eq!(
        json!([pod["securityContext"], pod["containers"][0]["securityContext"]]),
        json!([{"fsGroupChangePolicy": "OnRootMismatch"}, {}])
    );
    assert_eq!(
        json!([
            pod["serviceAccountName"],
            pod["priorityClassName"],
            pod["runtimeClassName"],
            pod["terminationGracePeriodSeconds"]
        ]),
        json!(["own", "high", "crun", 7])
    );
    assert!(pod["containers"][0]["command"].is_null() && pod["containers"][0]["args"][5] == "--json");
    let certificates = &pod["volumes"][1]["projected"]["sources"];
    assert_eq!(pluck(&certificates[0]["secret"]["items"], "key"), "tls.crt tls.key ca.crt");
    assert_eq!(
        pluck(&certificates[1]["secret"]["items"], "path"),
        "hostname-1/public.crt hostname-1/private.key CAs/hostname-1.crt"
    );
}

#[test]
fn inspect_lists_what_it_can_and_exits_3_for_the_rest() {
    let ran =
        run(TRUST, "inspect --output json common/tests/pem/glued.pem common/tests/pem/truncated.pem", "");
    let files: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        files[0]["certificates"][0]["sha256"],
        "1798ae52dd844e50e2c08aa8fdfa4677bd790114f5f2b7a70a9203612554fc1c"
    );
    assert!(files[0]["certificates"][1].is_object() && files[0]["warnings"][0].is_string());
    assert!(ran.code == 3 && ran.stderr.contains("truncated.pem: block 2 has no END line"), "{}", ran.stderr);
    let ran = run(TRUST, "inspect common/tests/pem/expired-root.pem", "");
    assert!(ran.code == 0 && ran.stdout.contains("expired at"));
}

#[test]
fn convert_keeps_what_a_bundle_means() {
    let bundle = "
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: roots}
spec:
  sources:
    - useDefaultCAs: true
    - secret: {name: ca, key: tls.crt}
    - configMap: {selector: {matchLabels: {a: b}}, includeAllKeys: true}
  target:
    secret: {key: roots.pem, metadata: {labels: {c: d}}}
    additionalFormats: {jks: {key: roots.jks}}
";
    let expected = json!({
        "sources": [
            {"systemRoots": true},
            {"secret": {"namespace": "cert-manager", "name": "ca", "keys": ["tls.crt"]}},
            {"configMap": {"namespace": "cert-manager", "selector": {"matchLabels": {"a": "b"}}, "keys": ["*"]}, "optional": true},
        ],
        "target": {"namespaces": {"names": ["*"]}, "secret": {"keys": ["roots.pem"], "jks": {"key": "roots.jks"}, "labels": {"c": "d"}}, "adopt": true},
    });
    assert_eq!(run(TRUST, "convert -f -", bundle).object("TrustBundle", "roots")["spec"], expected);
}
