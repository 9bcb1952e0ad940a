//! Intents on a cluster with no engine installed, judged by the real API server.

use anyhow::{Result, ensure};
use e2e::{
    intents::{self, BINDING, CLUSTER_BINDING, binding, cluster_binding, intent},
    user::{ready_message, text},
    wait::{eventually, until},
    world::{POLICIES, World},
};
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane a_violating_pod_is_refused_only_where_it_is_selected,
    ControlPlane our_rules_agree_with_pod_security_admission,
    ControlPlane only_a_param_makes_a_runtime_class_or_a_token_a_reason_to_refuse,
    ControlPlane admission_policies_go_with_their_binding,
}

const POLICY: &str = "ValidatingAdmissionPolicy";

fn start(world: &mut World, namespaces: &[&str]) -> Result<()> {
    intents::install_alone(world)?;
    world.create_namespaces(namespaces)?;
    for namespace in namespaces {
        world.wait_for("ServiceAccount", &format!("{namespace}/default"))?;
    }
    world.start(POLICIES, &[])
}

fn pod(namespace: &str, app: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": namespace, "name": app, "labels": {"app": app}});
    let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    pod["spec"]["containers"] = json!([{"name": "c", "image": "web:1"}]);
    pod
}

fn on_the_host(namespace: &str, app: &str) -> Value {
    pod(namespace, app, json!({"hostPID": true}))
}

/// Why the pod would be refused.
fn refusal(world: &World, pod: &Value) -> Result<Option<String>> {
    let dry_run = PostParams { dry_run: true, field_manager: None };
    let request = world
        .requests("Pod", pod["metadata"]["namespace"].as_str())?
        .create(&dry_run, serde_json::to_vec(pod)?)?;
    match world.send(request).map_err(anyhow::Error::downcast) {
        Ok(_) => Ok(None),
        Err(Ok(kube::Error::Api(status))) if status.code == 403 => Ok(Some(status.message)),
        Err(error) => anyhow::bail!("{pod} is invalid: {error:?}"),
    }
}

/// The server takes a moment to load a policy.
fn wait_refused(world: &World, pod: &Value, is_refused: bool) -> Result<()> {
    until(&format!("refusing is {is_refused} for {pod}"), || Ok(refusal(world, pod)?.is_some() == is_refused))
}

fn wait_warned(world: &World, pod: &Value, warning: &str) -> Result<()> {
    let file = world.cluster.state.write("pod.json", pod.to_string())?;
    eventually(|| {
        let ran = world.cluster.kubectl()?.args(["create", "--dry-run=server", "-f"]).arg(&file).output()?;
        let said = String::from_utf8(ran.stderr)?;
        ensure!(ran.status.success() && said.starts_with("Warning") && said.contains(warning), "{said}");
        Ok(())
    })
}

fn a_violating_pod_is_refused_only_where_it_is_selected(world: &mut World) -> Result<()> {
    start(world, &["a", "b", "c"])?;
    let mut harmless = pod("a", "web", json!({}));
    harmless["metadata"]["name"] = "harmless".into();
    world.apply_all([&on_the_host("a", "web"), &on_the_host("a", "other"), &harmless])?;
    world.apply_all([
        &intent("escape", "escapeToHost", "Block", json!({})),
        &binding("a", "web", &["escape"], "web"),
    ])?;
    assert_eq!(world.wait_ready(BINDING, "a/web")?["status"]["intents"][0]["engines"], json!(["admission"]));

    let another = |namespace, app| {
        let mut pod = on_the_host(namespace, app);
        pod["metadata"]["name"] = "another".into();
        pod
    };
    let why = eventually(|| refusal(world, &another("a", "web"))?.ok_or(anyhow::anyhow!("it is admitted")))?;
    assert!(why.contains("SecurityIntent escape: the pod has a host namespace"), "{why}");
    assert_eq!(
        [refusal(world, &another("b", "web"))?, refusal(world, &another("a", "other"))?],
        [None, None]
    );

    // What ran before can still be managed, but nothing new gets in by a side door.
    world.patch("Pod", "a/web", json!({"metadata": {"labels": {"note": "x"}}}))?;
    assert!(world.patch("Pod", "a/other", json!({"metadata": {"labels": {"app": "web"}}})).is_err());
    let debug = |privileged| {
        let container =
            json!({"name": "debug", "image": "sh", "securityContext": {"privileged": privileged}});
        let patch = Patch::Merge(json!({"spec": {"ephemeralContainers": [container]}}));
        world.send(world.requests("Pod", Some("a"))?.patch_subresource(
            "ephemeralcontainers",
            "harmless",
            &PatchParams::default(),
            &patch,
        )?)
    };
    assert!(debug(true).unwrap_err().to_string().contains("a privileged container"));
    debug(false)?;

    world.apply_all([&cluster_binding("most", &["escape"], json!({"excludeNames": ["c"]}))])?;
    wait_refused(world, &another("b", "web"), true)?;
    assert_eq!(refusal(world, &another("c", "web"))?, None);

    world.apply_all([&intent("escape", "escapeToHost", "Audit", json!({}))])?;
    wait_warned(world, &another("a", "web"), "a host namespace")?;
    wait_warned(world, &another("b", "web"), "a host namespace")
}

fn our_rules_agree_with_pod_security_admission(world: &mut World) -> Result<()> {
    const LEVELS: [&str; 2] = ["baseline", "restricted"];
    start(world, &["baseline", "restricted", "their-baseline", "their-restricted"])?;
    for level in LEVELS {
        let labels = json!({"pod-security.kubernetes.io/enforce": level});
        world.patch("Namespace", &format!("their-{level}"), json!({"metadata": {"labels": labels}}))?;
        world.apply_all([
            &intent(level, "escapeToHost", "Block", json!({"psaLevel": [level]})),
            &binding(level, "web", &[level], "web"),
        ])?;
    }
    for level in LEVELS {
        wait_refused(world, &on_the_host(level, "web"), true)?;
        wait_refused(world, &on_the_host(&format!("their-{level}"), "web"), true)?;
    }

    let table = common::objects::manifests::documents("pods", include_bytes!("pod-security.yaml"))?.remove(0);
    let (mut differences, mut reasons) = (Vec::new(), std::collections::BTreeSet::new());
    for (is_container, edits) in [(false, &table["pod"]), (true, &table["container"])] {
        for edit in e2e::user::items(edits) {
            for list in &["containers", "initContainers"][..if is_container { 2 } else { 1 }] {
                let mut pod = table["restricted"].clone();
                json_patch::merge(if is_container { &mut pod["spec"][list][0] } else { &mut pod }, edit);
                for level in LEVELS {
                    let [ours, theirs] = [level.to_owned(), format!("their-{level}")].map(|namespace| {
                        pod["metadata"]["namespace"] = namespace.into();
                        refusal(world, &pod)
                    });
                    let (ours, theirs) = (ours?, theirs?);
                    if ours.is_some() != theirs.is_some() {
                        differences.push(format!("{level}, {edit}: we say {ours:?} and they say {theirs:?}"));
                    }
                    reasons.extend(ours.and_then(|why| Some(why.split_once("the pod has ")?.1.to_owned())));
                }
            }
        }
    }
    ensure!(differences.is_empty(), "{differences:#?}");
    let policy = world.get(POLICY, "nimbus.restricted.web-escapetohost")?;
    for rule in e2e::user::items(&policy["spec"]["validations"]) {
        ensure!(reasons.iter().any(|reason| text(&rule["message"]).ends_with(reason)), "no pod tries {rule}");
    }
    Ok(())
}

fn only_a_param_makes_a_runtime_class_or_a_token_a_reason_to_refuse(world: &mut World) -> Result<()> {
    start(world, &["a", "b"])?;
    world.apply(
        "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata-clh}, handler: kata}",
    )?;
    world.apply_all([
        &intent("coco", "cocoWorkload", "Block", json!({})),
        &binding("a", "web", &["coco"], "web"),
    ])?;
    assert!(ready_message(&world.wait_reason(BINDING, "a/web", "NotEnforced")?).contains("it can only warn"));
    wait_warned(world, &pod("a", "web", json!({})), "no runtimeClassName kata-clh")?;

    let refusing = |name, id| intent(name, id, "Block", json!({"refusePods": ["true"]}));
    world.apply_all([
        &refusing("coco", "cocoWorkload"),
        &refusing("token", "unAuthorizedSaTokenAccess"),
        &binding("b", "web", &["token"], "web"),
    ])?;
    for (namespace, remedy) in [
        ("a", json!({"runtimeClassName": "kata-clh"})),
        ("b", json!({"automountServiceAccountToken": false})),
    ] {
        world.wait_ready(BINDING, &format!("{namespace}/web"))?;
        wait_refused(world, &pod(namespace, "web", json!({})), true)?;
        assert_eq!(refusal(world, &pod(namespace, "web", remedy))?, None);
    }
    Ok(())
}

fn admission_policies_go_with_their_binding(world: &mut World) -> Result<()> {
    let remain = |world: &World, expected: &[&str]| {
        eventually(|| {
            for kind in [POLICY, "ValidatingAdmissionPolicyBinding"] {
                let names: Vec<_> =
                    world.list(kind, None)?.iter().map(|found| found["metadata"]["name"].clone()).collect();
                ensure!(names == expected, "{kind}: {names:?}");
            }
            Ok(())
        })
    };
    start(world, &["a", "b", "c"])?;
    world.apply_all(&["a", "b", "c"].map(|namespace| binding(namespace, "web", &["escape"], "web")))?;
    world.apply_all([
        &intent("escape", "escapeToHost", "Block", json!({})),
        &cluster_binding("all", &["escape"], json!({"matchNames": ["*"]})),
    ])?;
    let [all, a, b, c] = [
        "nimbus-cluster.all-escapetohost",
        "nimbus.a.web-escapetohost",
        "nimbus.b.web-escapetohost",
        "nimbus.c.web-escapetohost",
    ];
    remain(world, &[all, a, b, c])?;
    world.wait_ready(CLUSTER_BINDING, "all")?;

    let planned = world.get(POLICY, a)?["spec"].clone();
    let exempt = json!({"excludeResourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}]});
    world.patch(POLICY, a, json!({"spec": {"failurePolicy": "Ignore", "matchConstraints": exempt}}))?;
    world.wait_until(POLICY, a, |policy| policy["spec"] == planned)?;

    world.delete(BINDING, "a/web")?;
    remain(world, &[all, b, c])?;
    let flags = world.stop(POLICIES)?;
    let uid = |world: &World| anyhow::Ok(world.get(POLICY, c)?["metadata"]["uid"].take());
    let before = uid(world)?;
    // A namesake keeps what it still wants, with no gap.
    world.apply_all([&intent("dns", "dnsManipulation", "Block", json!({}))])?;
    for (namespace, intent) in [("b", "dns"), ("c", "escape")] {
        world.delete(BINDING, &format!("{namespace}/web"))?;
        world.apply_all([&binding(namespace, "web", &[intent], "web")])?;
    }
    world.start(POLICIES, &flags.iter().map(String::as_str).collect::<Vec<_>>())?;
    remain(world, &[all, c])?;
    world.wait_ready(BINDING, "c/web")?;
    assert_eq!(uid(world)?, before);
    world.stop(POLICIES)?;
    world.delete(BINDING, "c/web")?;
    world.start(POLICIES, &flags.iter().map(String::as_str).collect::<Vec<_>>())?;
    remain(world, &[all])?;
    world.delete("SecurityIntent", "escape")?;
    remain(world, &[])
}
