use anyhow::{Result, ensure};
use e2e::{
    intents::{self, BINDING, CLUSTER_BINDING, binding, cluster_binding, intent},
    user::{items, ready_message, text},
    wait::eventually,
    workspace,
    world::{POLICIES, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane a_binding_becomes_a_network_policy,
    ControlPlane what_cannot_be_enforced_is_reported_and_never_widened,
    ControlPlane a_string_function_follows_the_pods,
    ControlPlane we_never_open_what_another_policy_denies,
    ControlPlane a_cluster_binding_follows_the_namespaces,
    ControlPlane churn_in_every_order_is_quiet,
}

const NETWORK_POLICY: &str = "default/web-dnsmanipulation";

fn dns(name: &str, action: &str, description: &str) -> Value {
    let mut dns = intent(name, "dnsManipulation", action, json!({}));
    dns["spec"]["intent"]["description"] = description.into();
    dns
}

pub fn start(world: &mut World, flags: &[&str]) -> Result<()> {
    intents::install_alone(world)?;
    world.start(POLICIES, flags)
}

fn add_pod(world: &World, name: &str, labels: Value) -> Result<()> {
    let metadata = json!({"namespace": "default", "name": name, "labels": labels});
    world.wait_for("ServiceAccount", "default/default")?;
    world.apply_all([&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [{"name": "c", "image": "web"}]}})])
}

fn a_binding_becomes_a_network_policy(world: &mut World) -> Result<()> {
    intents::install_alone(world)?;
    world.apply(&workspace::read("deploy/examples/intent.yaml")?)?;
    world.start(POLICIES, &[])?;

    let status = &world.wait_ready(BINDING, "default/web")?["status"];
    assert_eq!(
        [&status["status"], &status["nimbusPolicy"], &status["boundIntents"][0]],
        ["Created", "web", "dns-manipulation"]
    );
    let policy = world.get("NimbusPolicy", "default/web")?;
    assert_eq!(policy["spec"]["rules"], json!([{"id": "dnsManipulation", "rule": {"action": "Block"}}]));
    assert_eq!(policy["status"]["adapterPolicies"], json!(["NetworkPolicy/web-dnsmanipulation"]));
    let network_policy = world.get("NetworkPolicy", NETWORK_POLICY)?;
    assert_eq!(network_policy["metadata"]["ownerReferences"][0]["uid"], policy["metadata"]["uid"]);
    let only_dns = json!({
        "podSelector": {"matchLabels": {"app": "web"}},
        "policyTypes": ["Egress"],
        "egress": [{
            "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}],
            "to": [{
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}},
                "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}},
            }],
        }],
    });
    assert_eq!(network_policy["spec"], only_dns);
    // Each of the two objects once, and each of the three statuses.
    assert_eq!(world.writes(POLICIES)?.len(), 5);

    // An added label narrows the policy, so it is drift too.
    world.patch(
        "NetworkPolicy",
        NETWORK_POLICY,
        json!({"spec": {"podSelector": {"matchLabels": {"nobody": "x"}}}}),
    )?;
    world.wait_until("NetworkPolicy", NETWORK_POLICY, |policy| policy["spec"] == only_dns)?;
    world.delete("NetworkPolicy", NETWORK_POLICY)?;
    world.wait_for("NetworkPolicy", NETWORK_POLICY)?;

    world.delete("SecurityIntent", "dns-manipulation")?;
    world.wait_gone("NetworkPolicy", NETWORK_POLICY)?;
    assert_eq!(
        world.wait_reason(BINDING, "default/web", "IntentMissing")?["status"]["numberOfBoundIntents"],
        0
    );
    Ok(())
}

fn what_cannot_be_enforced_is_reported_and_never_widened(world: &mut World) -> Result<()> {
    start(world, &[])?;
    world.apply_all([&dns("dns", "Audit", ""), &binding("default", "web", &["dns"], "web")])?;
    assert!(
        ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?)
            .contains("has no audit mode")
    );
    assert_eq!(world.find("NetworkPolicy", NETWORK_POLICY)?, None);

    world.apply("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: default, name: web-dnsmanipulation}, spec: {podSelector: {}}}")?;
    world.apply_all([&dns("dns", "Block", "")])?;
    world.wait_reason(BINDING, "default/web", "NotOurs")?;
    assert_eq!(world.get("NetworkPolicy", NETWORK_POLICY)?["metadata"]["generation"], 1);
    world.delete("NetworkPolicy", NETWORK_POLICY)?;
    world.wait_ready(BINDING, "default/web")?;

    for (cel, reason) in [
        ("labels['a'] ==", "InvalidSelector"),
        ("labels.a == 'b' || labels.c == 'd'", "InvalidSelector"),
        ("labels.app.startsWith('nobody')", "MatchesNothing"),
    ] {
        world.patch(
            BINDING,
            "default/web",
            json!({"spec": {"cel": [cel], "selector": {"workloadSelector": null}}}),
        )?;
        world.wait_reason(BINDING, "default/web", reason)?;
        assert_eq!(
            world.get("NetworkPolicy", NETWORK_POLICY)?["spec"]["podSelector"],
            json!({"matchLabels": {"app": "web"}})
        );
    }
    // What is no longer asked for goes, whatever the selector.
    world.apply_all([&dns("dns", "Allow", "")])?;
    world.wait_gone("NetworkPolicy", NETWORK_POLICY)?;

    world.apply_all([
        &intent("odd", "mindReading", "Block", json!({})),
        &binding("default", "other", &["dns", "odd", "absent"], "web"),
    ])?;
    eventually(|| {
        let outcomes = &world.get(BINDING, "default/other")?["status"]["intents"];
        for (index, why) in ["\"Allow\" has no effect", "\"mindReading\" is unknown", "does not exist"]
            .into_iter()
            .enumerate()
        {
            ensure!(
                outcomes[index]["enforced"] == false && text(&outcomes[index]["notes"][0]).contains(why),
                "{outcomes}"
            );
        }
        Ok(())
    })
}

fn a_string_function_follows_the_pods(world: &mut World) -> Result<()> {
    start(world, &[])?;
    let mut binding = binding("default", "web", &["dns"], "");
    (binding["spec"]["selector"], binding["spec"]["cel"]) =
        (json!({}), json!(["labels['app'].startsWith('web')"]));
    world.apply_all([&dns("dns", "Block", ""), &binding])?;
    add_pod(world, "db", json!({"app": "db"}))?;
    world.wait_reason(BINDING, "default/web", "MatchesNothing")?;
    assert_eq!(world.find("NetworkPolicy", NETWORK_POLICY)?, None);

    let selects = |selector: Value| {
        world.wait_until("NetworkPolicy", NETWORK_POLICY, |policy| policy["spec"]["podSelector"] == selector)
    };
    add_pod(world, "one", json!({"app": "web-1"}))?;
    selects(json!({"matchLabels": {"app": "web-1"}}))?;
    add_pod(world, "two", json!({"app": "web-2"}))?;
    selects(json!({"matchExpressions": [{"key": "app", "operator": "In", "values": ["web-1", "web-2"]}]}))?;
    world.patch("Pod", "default/one", json!({"metadata": {"labels": {"app": "db"}}}))?;
    selects(json!({"matchLabels": {"app": "web-2"}})).map(drop)
}

fn we_never_open_what_another_policy_denies(world: &mut World) -> Result<()> {
    const OURS: &str = "default/web-denyexternalnetworkaccess";
    let theirs = |world: &World, spec: Value| {
        let metadata = json!({"namespace": "default", "name": "theirs"});
        world.apply_all([&json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec})])
    };
    start(world, &[])?;
    theirs(world, json!({"podSelector": {}, "policyTypes": ["Ingress"]}))?;
    world.apply_all([
        &intent("inside", "denyExternalNetworkAccess", "Block", json!({})),
        &binding("default", "web", &["inside"], "web"),
    ])?;
    let notes = world.wait_ready(BINDING, "default/web")?["status"]["intents"][0]["notes"].to_string();
    assert!(notes.contains("it allows nothing to the pods that NetworkPolicy theirs isolates"), "{notes}");
    let spec = &world.get("NetworkPolicy", OURS)?["spec"];
    assert_eq!(
        (items(&spec["policyTypes"]).len(), items(&spec["ingress"]).len(), items(&spec["egress"]).len()),
        (2, 0, 1)
    );

    theirs(world, json!({"podSelector": {}, "policyTypes": ["Egress"], "egress": [{}]}))?;
    let binding_now = world.wait_reason(BINDING, "default/web", "NotEnforced")?;
    assert!(ready_message(&binding_now).contains("defeated by the wider NetworkPolicy theirs"));
    world.delete("NetworkPolicy", "default/theirs")?;
    world.wait_ready(BINDING, "default/web")?;

    // Two of ours allow what both allow, and each gets its own back.
    let alone = world.wait_until("NetworkPolicy", OURS, |policy| policy["spec"]["egress"].is_array())?;
    world.apply_all([&dns("dns", "Block", ""), &binding("default", "more", &["dns"], "web")])?;
    let only_dns = world.wait_for("NetworkPolicy", "default/more-dnsmanipulation")?;
    world
        .wait_until("NetworkPolicy", OURS, |policy| policy["spec"]["egress"] == only_dns["spec"]["egress"])?;
    world.wait_ready(BINDING, "default/more")?;
    world.apply_all([&intent("dns", "dnsManipulation", "Block", json!({"dnsport": ["53"]}))])?;
    world.wait_reason(BINDING, "default/more", "NotEnforced")?;
    world.patch("NetworkPolicy", "default/more-dnsmanipulation", json!({"spec": {"egress": [{}]}}))?;
    world.wait_until("NetworkPolicy", "default/more-dnsmanipulation", |policy| {
        policy["spec"] == only_dns["spec"]
    })?;
    world.delete(BINDING, "default/more")?;
    world.wait_until("NetworkPolicy", OURS, |policy| policy["spec"] == alone["spec"])?;

    // What is only kept from the last good selector minds its neighbours too.
    world.patch(BINDING, "default/web", json!({"spec": {"cel": ["labels["]}}))?;
    world.wait_reason(BINDING, "default/web", "InvalidSelector")?;
    theirs(world, json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}))?;
    let closed =
        json!({"podSelector": {"matchLabels": {"app": "web"}}, "policyTypes": ["Egress", "Ingress"]});
    world.wait_until("NetworkPolicy", OURS, |policy| policy["spec"] == closed).map(drop)
}

fn a_cluster_binding_follows_the_namespaces(world: &mut World) -> Result<()> {
    let covers = |world: &World, expected: &[&str]| {
        world.wait_until(CLUSTER_BINDING, "all", |binding| {
            items(&binding["status"]["nimbusPolicyNamespaces"]) == expected
        })?;
        eventually(|| {
            let found: Vec<_> = world
                .list("NetworkPolicy", None)?
                .iter()
                .map(|policy| policy["metadata"]["namespace"].clone())
                .collect();
            ensure!(found == expected, "{found:?}");
            Ok(())
        })
    };
    intents::install_alone(world)?;
    world.create_namespaces(&["a", "b"])?;
    let excluded = json!({"matchNames": ["*"], "excludeNames": ["b", "kube-public", "kube-node-lease"]});
    world.apply_all([&dns("dns", "Block", ""), &cluster_binding("all", &["dns"], excluded)])?;
    world.start(POLICIES, &[])?;
    covers(world, &["a", "default"])?;
    // Three for each namespace, two for the ClusterNimbusPolicy, and the two inputs' statuses.
    assert_eq!(world.writes(POLICIES)?.len(), 10);

    world.create_namespaces(&["c"])?;
    covers(world, &["a", "c", "default"])?;
    let select = |names: Value| {
        world.patch(
            CLUSTER_BINDING,
            "all",
            json!({"spec": {"selector": {"nsSelector": {"matchNames": names, "excludeNames": null}}}}),
        )
    };
    select(json!(["b", "c"]))?;
    covers(world, &["b", "c"])?;

    select(json!([]))?;
    assert_eq!(
        world.wait_reason(CLUSTER_BINDING, "all", "InvalidSelector")?["status"]["status"],
        "ValidationFail"
    );
    covers(world, &["b", "c"])?;
    select(json!(["b", "c"]))?;
    assert_eq!(world.wait_ready(CLUSTER_BINDING, "all")?["status"]["status"], "Created");

    world.delete("Namespace", "c")?;
    covers(world, &["b"])?;
    world.delete("SecurityIntent", "dns")?;
    covers(world, &[])?;
    world.wait_gone("ClusterNimbusPolicy", "all")?;
    world.ensure_never_logged("WARN")
}

fn churn_in_every_order_is_quiet(world: &mut World) -> Result<()> {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    start(world, &[])?;
    let mut random = fastrand::Rng::with_seed(61);
    for round in 0..200 {
        let name = NAMES[round % NAMES.len()];
        let mut steps = [0, 1, 2, 3, 4, 5];
        random.shuffle(&mut steps);
        for step in steps {
            let version = format!("v{round}-{step}");
            match step {
                0 | 1 => world.apply_all([&dns(name, "Block", &version)])?,
                2 | 3 => world.apply_all([&binding("default", name, &[name], &version)])?,
                4 => world.delete("SecurityIntent", name)?,
                _ => world.delete(BINDING, &format!("default/{name}"))?,
            }
        }
    }
    // Whatever chance left, one pair of each sort remains.
    world.apply_all([
        &dns("a", "Block", "last"),
        &binding("default", "a", &["a"], "last"),
        &binding("default", "b", &["b"], "last"),
    ])?;
    world.delete("SecurityIntent", "b")?;
    world.delete(BINDING, "default/c")?;

    eventually(|| {
        let (intents, mut expected) = (world.list("SecurityIntent", None)?, Vec::new());
        for binding in world.list(BINDING, None)? {
            let (name, labels) =
                (text(&binding["metadata"]["name"]), &binding["spec"]["selector"]["workloadSelector"]);
            let intent = intents.iter().find(|intent| intent["metadata"]["name"] == name);
            ensure!(items(&binding["status"]["boundIntents"]).len() == intent.iter().len(), "{binding:#}");
            expected.extend(
                intent.map(|intent| (labels.clone(), intent["spec"]["intent"]["description"].clone())),
            );
        }
        let (policies, network_policies) =
            (world.list("NimbusPolicy", None)?, world.list("NetworkPolicy", None)?);
        let found = network_policies.iter().zip(&policies).map(|(network, policy)| {
            (network["spec"]["podSelector"].clone(), policy["spec"]["rules"][0]["description"].clone())
        });
        ensure!(
            policies.len() == network_policies.len() && found.eq(expected.clone()),
            "expected {expected:?}, found {network_policies:#?}"
        );
        Ok(())
    })?;
    world.settle()?;
    world.ensure_never_logged("WARN")
}
