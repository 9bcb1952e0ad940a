//! `dnsManipulation` in each namespace, through NetworkPolicy and KubeArmor.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Drift, Phase, Workload, create_namespaces, in_part};
use crate::{
    bench::{floor, observe::Goal, peers::Peer},
    intents::{API_VERSION, BINDING, CLUSTER_BINDING, KUBEARMOR, binding, cluster_binding, intent},
    user::User,
    world::{POLICIES, World},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Intents {
    /// A binding in each namespace.
    Bindings,
    /// One cluster binding for them all.
    Wide,
}

impl Workload for Intents {
    fn name(&self) -> &'static str {
        match self {
            Self::Bindings => "bindings",
            Self::Wide => "binding-wide",
        }
    }

    fn binary(&self) -> &'static str {
        POLICIES
    }

    fn usual_size(&self) -> usize {
        1000
    }

    fn peer(&self) -> Option<Peer> {
        Some(Peer::Nimbus)
    }

    fn prepare(&self, world: &World, size: usize, _: bool) -> Result<Vec<Phase>> {
        let (namespaces, this) = (create_namespaces(world, size)?, *self);
        world.add_schemaless_kind(KUBEARMOR, "KubeArmorPolicy", "Namespaced")?;
        // The API server holds up each create of a kind that is less than five seconds old.
        std::thread::sleep(std::time::Duration::from_secs(5));
        world.apply_all([&intent("dns", "dnsManipulation", "Block", json!({}))])?;
        let (bindings, kind, (counter, count)) = match self {
            Self::Bindings => {
                let each = namespaces.iter().map(|namespace| binding(namespace, "web", &["dns"], "web"));
                (each.enumerate().map(in_part).collect(), BINDING, ("numberOfBoundIntents", 1))
            }
            Self::Wide => {
                let one = cluster_binding("web", &["dns"], json!({"matchNames": namespaces}));
                (vec![one], CLUSTER_BINDING, ("numberOfNimbusPolicies", size))
            }
        };
        world.apply_all(&bindings)?;

        let goal = |kind, count, pointer: String, value: Value| Goal {
            kind,
            name: None,
            count,
            is_right: Box::new(move |found| found.data.pointer(&pointer) == Some(&value)),
        };
        let goals = vec![
            goal("NetworkPolicy", size, "/spec/podSelector/matchLabels/app".into(), "web".into()),
            goal("KubeArmorPolicy", size, "/spec/selector/matchLabels/app".into(), "web".into()),
            goal("NimbusPolicy", size, "/status/numberOfAdapterPolicies".into(), 2.into()),
            goal(kind, bindings.len(), format!("/status/{counter}"), count.into()),
        ];
        let floor = Box::new(move |user: &User| {
            let writes = |(index, namespace): (usize, &String)| {
                let mut writes = this.generate(user, namespace)?;
                let status = json!({"status": "Created", "numberOfBoundIntents": 1, counter: count, "conditions": floor::ready()});
                writes.extend(
                    bindings
                        .get(index)
                        .map(|binding| floor::report(user, binding, "status", status))
                        .transpose()?,
                );
                Ok(writes)
            };
            namespaces.iter().enumerate().map(writes).collect()
        });
        Ok(vec![Phase { name: "cold start", trigger: Vec::new(), goals, floor }])
    }

    fn drift(&self, namespace: &str) -> Option<Drift> {
        Some(Drift {
            kind: "NetworkPolicy",
            path: format!("{namespace}/{}-dnsmanipulation", self.policy_name()),
            patch: json!({"spec": {"podSelector": {"matchLabels": {"app": "edited"}}}}),
            field: "/spec/podSelector/matchLabels/app",
        })
    }
}

impl Intents {
    fn policy_name(self) -> &'static str {
        if self == Self::Wide { "nimbus-ctlr-gen-web" } else { "web" }
    }

    /// The NimbusPolicy, each engine's policy, and the NimbusPolicy's status.
    fn generate(self, user: &User, namespace: &str) -> Result<floor::Writes> {
        let object = |api_version, kind, suffix: &str, spec: Value| {
            let metadata = json!({"namespace": namespace, "name": format!("{}{suffix}", self.policy_name())});
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
        };
        let web = json!({"matchLabels": {"app": "web"}});
        let rules = json!([{"id": "dnsManipulation", "rule": {"action": "Block"}}]);
        let policy = object(API_VERSION, "NimbusPolicy", "", json!({"selector": web, "rules": rules}));
        let dns = json!({
            "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}],
            "to": [{
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}},
                "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}},
            }],
        });
        let network = json!({"podSelector": web, "policyTypes": ["Egress"], "egress": [dns]});
        let file = json!({"selector": web, "action": "Block", "file": {"matchPaths": [{"path": "/etc/resolv.conf", "readOnly": true}]}});
        let status = json!({"status": "Created", "numberOfAdapterPolicies": 2, "conditions": floor::ready()});
        Ok(vec![
            floor::create(user, &policy)?,
            floor::create(
                user,
                &object("networking.k8s.io/v1", "NetworkPolicy", "-dnsmanipulation", network),
            )?,
            floor::create(user, &object(KUBEARMOR, "KubeArmorPolicy", "-dnsmanipulation", file))?,
            floor::report(user, &policy, "status", status)?,
        ])
    }
}
