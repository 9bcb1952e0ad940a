use anyhow::{Result, ensure};
use e2e::{
    user::{items, ready_message, text},
    wait::eventually,
    workspace,
    world::{POLICIES, World},
};
use serde_json::{Value, json};

crate::scenarios! {
    ControlPlane a_binding_becomes_a_network_policy,
    ControlPlane what_cannot_be_enforced_is_reported_and_never_widened,
    ControlPlane churn_in_every_order_is_quiet,
}

const BINDING: &str = "SecurityIntentBinding";
const NETWORK_POLICY: &str = "default/web-dnsmanipulation";

fn intent(name: &str, action: &str, description: &str) -> Value {
    json!({
        "apiVersion": "intent.security.nimbus.com/v1alpha1",
        "kind": "SecurityIntent",
        "metadata": {"name": name},
        "spec": {"intent": {"id": "dnsManipulation", "action": action, "description": description}},
    })
}

pub fn binding(name: &str, intents: &[&str], app: &str) -> Value {
    json!({
        "apiVersion": "intent.security.nimbus.com/v1alpha1",
        "kind": BINDING,
        "metadata": {"namespace": "default", "name": name},
        "spec": {
            "intents": intents.iter().map(|name| json!({"name": name})).collect::<Vec<_>>(),
            "selector": {"workloadSelector": {"matchLabels": {"app": app}}},
        },
    })
}

fn a_binding_becomes_a_network_policy(world: &mut World) -> Result<()> {
    world.install(POLICIES)?;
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
    world.run(POLICIES, &[])?;
    world.apply_all([&intent("dns", "Audit", ""), &binding("web", &["dns"], "web")])?;
    assert!(ready_message(&world.wait_reason(BINDING, "default/web", "NotEnforced")?).contains("Audit"));
    assert_eq!(world.find("NetworkPolicy", NETWORK_POLICY)?, None);

    world.apply("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: default, name: web-dnsmanipulation}, spec: {podSelector: {}}}")?;
    world.apply_all([&intent("dns", "Block", "")])?;
    world.wait_reason(BINDING, "default/web", "NotOurs")?;
    assert_eq!(world.get("NetworkPolicy", NETWORK_POLICY)?["metadata"]["generation"], 1);
    world.delete("NetworkPolicy", NETWORK_POLICY)?;
    world.wait_ready(BINDING, "default/web")?;

    world.patch(
        BINDING,
        "default/web",
        json!({"spec": {"cel": ["labels['a'] == 'b'"], "selector": {"workloadSelector": null}}}),
    )?;
    world.wait_reason(BINDING, "default/web", "Unsupported")?;
    assert_eq!(
        world.get("NetworkPolicy", NETWORK_POLICY)?["spec"]["podSelector"]["matchLabels"],
        json!({"app": "web"})
    );
    Ok(())
}

fn churn_in_every_order_is_quiet(world: &mut World) -> Result<()> {
    const NAMES: [&str; 4] = ["a", "b", "c", "d"];
    world.run(POLICIES, &[])?;
    let mut random = fastrand::Rng::with_seed(61);
    for round in 0..200 {
        let name = NAMES[round % NAMES.len()];
        let mut steps = [0, 1, 2, 3, 4, 5];
        random.shuffle(&mut steps);
        for step in steps {
            let version = format!("v{round}-{step}");
            match step {
                0 | 1 => world.apply_all([&intent(name, "Block", &version)])?,
                2 | 3 => world.apply_all([&binding(name, &[name], &version)])?,
                4 => world.delete("SecurityIntent", name)?,
                _ => world.delete(BINDING, &format!("default/{name}"))?,
            }
        }
    }
    // Whatever chance left, one pair of each sort remains.
    world.apply_all([
        &intent("a", "Block", "last"),
        &binding("a", &["a"], "last"),
        &binding("b", &["b"], "last"),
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
