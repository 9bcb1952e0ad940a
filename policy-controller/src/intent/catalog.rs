//! The intents that can be enforced, and how.

use common::objects::metadata::map;
use k8s_openapi::{
    api::networking::v1::{NetworkPolicyEgressRule, NetworkPolicyPeer, NetworkPolicyPort, NetworkPolicySpec},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};

use super::api::Intent;

pub struct Entry {
    pub id: &'static str,
    /// All but the pod selector.
    pub network_policy: fn() -> NetworkPolicySpec,
    /// What a user may not expect of it.
    pub caveat: &'static str,
}

const CATALOG: [Entry; 1] = [Entry {
    id: "dnsManipulation",
    network_policy: only_cluster_dns,
    caveat: "it cuts all other egress too",
}];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotEnforceable {
    #[error("spec.intent.id {0:?} is not in this release's catalogue, which holds dnsManipulation")]
    UnknownId(String),
    #[error("spec.intent.action is Audit, and a NetworkPolicy can only block")]
    Audit,
    #[error("spec.intent.action {0:?} has no effect; use Block")]
    UnknownAction(String),
}

pub fn look_up(intent: &Intent) -> Result<&'static Entry, NotEnforceable> {
    let entry = CATALOG.iter().find(|entry| entry.id == intent.id);
    let entry = entry.ok_or_else(|| NotEnforceable::UnknownId(intent.id.clone()))?;
    match intent.action.as_str() {
        "Block" => Ok(entry),
        "Audit" => Err(NotEnforceable::Audit),
        other => Err(NotEnforceable::UnknownAction(other.to_owned())),
    }
}

fn only_cluster_dns() -> NetworkPolicySpec {
    let having = |key, value| {
        Some(LabelSelector { match_labels: Some(map([(key, value)])), ..LabelSelector::default() })
    };
    let dns_servers = NetworkPolicyPeer {
        namespace_selector: having("kubernetes.io/metadata.name", "kube-system"),
        pod_selector: having("k8s-app", "kube-dns"),
        ip_block: None,
    };
    let port_53 = |protocol: &str| NetworkPolicyPort {
        protocol: Some(protocol.to_owned()),
        port: Some(IntOrString::Int(53)),
        end_port: None,
    };
    NetworkPolicySpec {
        policy_types: Some(vec!["Egress".to_owned()]),
        egress: Some(vec![NetworkPolicyEgressRule {
            to: Some(vec![dns_servers]),
            ports: Some(["UDP", "TCP"].map(port_53).into()),
        }]),
        ..NetworkPolicySpec::default()
    }
}
