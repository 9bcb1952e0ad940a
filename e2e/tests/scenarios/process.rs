//! What every binary has from `common`.

use std::sync::Arc;

use anyhow::Result;
use e2e::{
    audit,
    controller::Controller,
    controller::Process,
    faults::{Injector, Link, Proxy},
    intents::{BINDING, binding, intent},
    objects::{configuration_policy, trust_bundle},
    user::{condition, ready_message},
    wait::{eventually, until},
    world::{POLICIES, SYSTEM_NAMESPACE, TENANTS, TRUST, World},
};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::configuration::{self, P};

crate::scenarios! {
    ControlPlane start_up_names_what_is_missing,
    ControlPlane probes_and_metrics_tell_the_state,
    ControlPlane one_replica_leads_and_hands_over,
    ControlPlane a_frozen_leader_writes_nothing_after_its_successor_starts,
    ControlPlane a_leader_that_is_cut_off_stops_before_its_successor_starts,
    ControlPlane a_denial_just_after_an_outage_is_part_of_it,
    ControlPlane shards_serve_only_their_own,
    ControlPlane an_object_changes_shards_and_loses_nothing,
    ControlPlane a_paused_object_is_left_alone,
    ControlPlane an_object_that_does_not_decode_fails_alone,
}

fn start_up_names_what_is_missing(world: &mut World) -> Result<()> {
    let refusal = |binary, flags: &[&str]| -> Result<String> {
        let mut process =
            Process::spawn(&world.cluster, binary, world.command(binary)?.arg("run").args(flags))?;
        assert_eq!(process.wait_exit()?.code(), Some(1));
        Ok(process.output())
    };
    assert!(refusal(TENANTS, &[])?.contains("run `tenant-controller crds | kubectl apply -f -`"));
    assert!(refusal(TENANTS, &["--kubeconfig=/nowhere"])?.contains("cannot read /nowhere"));
    world.install_crds(TENANTS)?;
    let said = refusal(TENANTS, &[])?;
    assert!(
        said.contains("patch tenants.minio.min.io/status")
            && said.contains("deploy/tenant-controller/rbac.yaml"),
        "{said}"
    );
    world.install(TENANTS)?;
    until("the selector is refused", || {
        Ok(refusal(TENANTS, &["--shard-selector=a=(b"])?.contains("--shard-selector"))
    })?;

    // Either of its two APIs is enough for the policy controller.
    world.install(POLICIES)?;
    world.delete_and_wait("CustomResourceDefinition", "securityintents.intent.security.nimbus.com")?;
    world.start(POLICIES, &[])?;
    world.apply_all([&configuration_policy("p", "default", "c")])?;
    world.wait_for("ConfigMap", "default/c").map(drop)
}

fn probes_and_metrics_tell_the_state(world: &mut World) -> Result<()> {
    world.run(POLICIES, &[])?;
    world.apply_all([&binding("default", "web", &["absent"], "web")])?;
    world.wait_reason("SecurityIntentBinding", "default/web", "IntentMissing")?;
    world.settle()?;

    let controller = world.controller(POLICIES)?;
    assert_eq!(
        [controller.get(&world.cluster, "/healthz")?, controller.get(&world.cluster, "/readyz")?],
        ["ok\n"; 2]
    );
    let metrics = controller.metrics(&world.cluster)?;
    for (series, value) in [
        (r#"ballast_passes_total{kind="SecurityIntentBinding"}"#, 1.0),
        (r#"ballast_pass_duration_seconds_count{kind="SecurityIntentBinding"}"#, 1.0),
        (r#"ballast_pass_errors_total{kind="SecurityIntentBinding",reason="IntentMissing"}"#, 1.0),
        (r#"ballast_api_requests_total{result="ok",verb="patch"}"#, 1.0),
        (r#"ballast_build_info{binary="policy-controller""#, 1.0),
    ] {
        assert_eq!(metrics.sum(series), value, "{series}");
    }
    assert!(metrics.sum("process_resident_memory_bytes") > 0.0);
    assert!(!metrics.0.contains("web"), "a label holds an object's name");
    assert!(
        audit::requests_of(&world.cluster, POLICIES)?.iter().all(|request| request.user_agent == POLICIES)
    );
    Ok(())
}

fn leader_and_follower(world: &World) -> Result<(Controller, Controller)> {
    world.install(POLICIES)?;
    let mut leader = world.spawn(POLICIES, &[])?;
    leader.settle(&world.cluster)?;
    let follower = world.spawn(POLICIES, &[])?;
    eventually(|| follower.get(&world.cluster, "/readyz"))?;
    Ok((leader, follower))
}

fn one_replica_leads_and_hands_over(world: &mut World) -> Result<()> {
    let (mut leader, mut follower) = leader_and_follower(world)?;
    world.apply_all([&configuration_policy("p", "default", "c")])?;
    world.wait_ready("ConfigurationPolicy", P)?;
    let metrics = follower.metrics(&world.cluster)?;
    assert_eq!((metrics.sum("ballast_leader"), metrics.sum("ballast_passes_total")), (0.0, 0.0));

    // Frozen, the follower cannot take the Lease before we see that it was let go.
    follower.process.signal(Signal::SIGSTOP)?;
    leader.process.signal(Signal::SIGTERM)?;
    assert!(leader.process.wait_exit()?.success());
    assert!(
        world.get("Lease", &format!("{SYSTEM_NAMESPACE}/{POLICIES}"))?["spec"]["holderIdentity"].is_null()
    );
    world.delete("ConfigMap", "default/c")?;
    follower.process.signal(Signal::SIGCONT)?;
    follower.settle(&world.cluster)?;
    world.wait_for("ConfigMap", "default/c")?;
    world.look_after(follower);
    Ok(())
}

fn a_frozen_leader_writes_nothing_after_its_successor_starts(world: &mut World) -> Result<()> {
    let (mut leader, mut follower) = leader_and_follower(world)?;
    leader.process.signal(Signal::SIGSTOP)?;
    world.apply_all([&configuration_policy("p", "default", "c")])?;
    world.wait_ready("ConfigurationPolicy", P)?;
    follower.settle(&world.cluster)?;

    let writes = world.count_writes(POLICIES)?;
    leader.process.signal(Signal::SIGCONT)?;
    assert_eq!(leader.process.wait_exit()?.code(), Some(1));
    assert_eq!(world.count_writes(POLICIES)?, writes);
    world.look_after(follower);
    Ok(())
}

fn a_leader_that_is_cut_off_stops_before_its_successor_starts(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    let injector = Arc::<Injector>::default();
    let (_proxy, kubeconfig) = Proxy::to_api_server(world, POLICIES, &injector)?;
    let mut leader = world.spawn(POLICIES, &["--kubeconfig", &kubeconfig.to_string_lossy()])?;
    leader.settle(&world.cluster)?;
    let mut follower = world.spawn(POLICIES, &[])?;

    injector.set_link(Link::Down);
    world.apply_all([&configuration_policy("p", "default", "c")])?;
    follower.settle(&world.cluster)?;
    assert_eq!(leader.process.exit_status()?.and_then(|status| status.code()), Some(1));
    world.look_after(follower);
    world.wait_ready("ConfigurationPolicy", P).map(drop)
}

/// A restarted API server denies everything until it has loaded the roles.
fn a_denial_just_after_an_outage_is_part_of_it(world: &mut World) -> Result<()> {
    world.install(TRUST)?;
    let injector = Arc::<Injector>::default();
    let (_proxy, kubeconfig) = Proxy::to_api_server(world, TRUST, &injector)?;
    world.start(TRUST, &["--leader-elect=false", "--kubeconfig", &kubeconfig.to_string_lossy()])?;
    let failed = r#"ballast_api_requests_total{result="unavailable""#;

    injector.set_link(Link::Down);
    until(
        "a request has failed",
        || Ok(world.controller(TRUST)?.metrics(&world.cluster)?.sum(failed) > 0.0),
    )?;
    world.delete("ClusterRoleBinding", "ballast-cert-manager-sync")?;
    world.apply_all([&trust_bundle("roots", json!([{"clusterCA": true}]), json!({"names": ["default"]}))])?;
    injector.set_link(Link::Open);
    world.wait_until("TrustBundle", "roots", |bundle| ready_message(bundle).contains("is forbidden"))?;
    world.install(TRUST)?;
    world.wait_ready("TrustBundle", "roots")?;
    world.stop(TRUST)?;
    world.start(TRUST, &[])
}

/// To the shard that it leaves, the object looks deleted.
fn an_object_changes_shards_and_loses_nothing(world: &mut World) -> Result<()> {
    let mut pruning = configuration_policy("p", "default", "c");
    pruning["spec"]["pruneObjectBehavior"] = "DeleteAll".into();
    let mut objects = [
        pruning,
        intent("escape", "escapeToHost", "Block", json!({})),
        binding("default", "web", &["escape"], "web"),
        trust_bundle("roots", json!([{"clusterCA": true}]), json!({"names": ["default"]})),
    ];
    for binary in [POLICIES, TRUST] {
        world.run(binary, &["--shard-selector=shard=a"])?;
        world.start(binary, &["--shard-selector=shard=b"])?;
    }
    for shard in ["a", "b", "a"] {
        objects.iter_mut().for_each(|object| object["metadata"]["labels"] = json!({"shard": shard}));
        world.apply_all(&objects)?;
        for (kind, path) in [("ConfigurationPolicy", P), (BINDING, "default/web"), ("TrustBundle", "roots")] {
            world.wait_ready(kind, path)?;
        }
        world.settle()?;
        // Whoever serves them now keeps what they generated.
        for path in ["default/c", "default/roots"] {
            world.delete("ConfigMap", path)?;
            world.wait_for("ConfigMap", path)?;
        }
    }
    for binary in [POLICIES, TRUST] {
        let writes = world.count_writes(binary)?;
        assert!(writes.keys().all(|write| !write.starts_with("delete")), "{writes:?}");
    }
    Ok(())
}

fn shards_serve_only_their_own(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    const TRUSTED_TOO: &str = "open-cluster-management-policies";
    world.create_namespaces(&[TRUSTED_TOO])?;
    for (name, namespace, shard) in [
        ("ours", SYSTEM_NAMESPACE, "a"),
        ("wrong-label", SYSTEM_NAMESPACE, "b"),
        ("wrong-place", TRUSTED_TOO, "a"),
    ] {
        let mut policy = configuration_policy(name, "default", name);
        policy["metadata"] = json!({"namespace": namespace, "name": name, "labels": {"shard": shard}});
        world.apply_all([&policy])?;
    }
    world.start(POLICIES, &["--namespace=ballast-system", "--shard-selector=shard=a"])?;
    assert_eq!(configuration::config_maps(world, "default")?, ["ours"]);

    // Another shard has a Lease of its own, and so works at the same time.
    world.start(POLICIES, &["--shard-selector=shard=b"])?;
    assert_eq!(configuration::config_maps(world, "default")?, ["ours", "wrong-label"]);
    Ok(())
}

fn a_paused_object_is_left_alone(world: &mut World) -> Result<()> {
    let pause = |world: &World, value: Option<&str>| {
        world.patch(
            "ConfigurationPolicy",
            P,
            json!({"metadata": {"annotations": {"ballast.dev/paused": value}}}),
        )
    };
    world.run(POLICIES, &[])?;
    world.apply_all([&configuration_policy("p", "default", "c")])?;
    world.wait_ready("ConfigurationPolicy", P)?;

    pause(world, Some("true"))?;
    world.wait_until("ConfigurationPolicy", P, |policy| condition(policy, "Paused")["status"] == "True")?;
    world.delete("ConfigMap", "default/c")?;
    world.check_promises()?;
    assert_eq!(world.find("ConfigMap", "default/c")?, None);

    pause(world, None)?;
    world.wait_for("ConfigMap", "default/c")?;
    world.wait_until("ConfigurationPolicy", P, |policy| condition(policy, "Paused").is_null()).map(drop)
}

fn an_object_that_does_not_decode_fails_alone(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
    // The server takes any depth in a definition. Our parser stops at 128.
    let mut deep = configuration_policy("deep", "default", "deep").to_string();
    deep =
        deep.replace(r#""value":"wanted""#, &format!(r#""value":{}0{}"#, "[".repeat(500), "]".repeat(500)));
    let file = world.cluster.state.write("deep.json", deep)?;
    let kubectl =
        |world: &World, arguments: &[&str]| e2e::workspace::output(world.cluster.kubectl()?.args(arguments));
    kubectl(world, &["create", "-f", &file.to_string_lossy()])?;
    world.apply_all([&configuration_policy("good", "default", "good")])?;

    world.start(POLICIES, &[])?;
    world.wait_ready("ConfigurationPolicy", "ballast-system/good")?;
    let status = kubectl(
        world,
        &["get", "-nballast-system", "configurationpolicy/deep", "--output=jsonpath={.status}"],
    )?;
    let deep = json!({"status": serde_json::from_str::<serde_json::Value>(&status)?});
    assert_eq!(condition(&deep, "Stalled")["reason"], "Undecodable");
    assert!(ready_message(&deep).contains("spec.object-templates[0].objectDefinition.data.value"), "{deep}");

    world.apply_all([&configuration_policy("deep", "default", "deep")])?;
    world.wait_ready("ConfigurationPolicy", "ballast-system/deep").map(drop)
}
