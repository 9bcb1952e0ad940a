//! Allowed traffic as a set, so that policies can be compared and intersected.
//!
//! Whether an address is a pod's cannot be known here. Such peers count as having nothing in
//! common, which allows too little and suspects too much, and never the reverse.

use ipnet::IpNet;
use k8s_openapi::{
    api::networking::v1::{
        IPBlock, NetworkPolicyEgressRule, NetworkPolicyIngressRule, NetworkPolicyPeer, NetworkPolicyPort,
        NetworkPolicySpec,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use serde::{Deserialize, Serialize};

use crate::intent::selector::{Labelled, NAME_LABEL};

/// `None` leaves a direction alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traffic {
    pub ingress: Option<Allowance>,
    pub egress: Option<Allowance>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Ingress,
    Egress,
}

pub const DIRECTIONS: [Direction; 2] = [Direction::Ingress, Direction::Egress];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowance(Vec<(Peer, Ports)>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Peer {
    Anywhere,
    Pods { namespaces: Labelled, pods: Labelled },
    Network(IpNet),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ports {
    All,
    /// A protocol, and the first and last port.
    Range(String, u16, u16),
}

impl Peer {
    fn and(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Anywhere, peer) | (peer, Self::Anywhere) => Some(peer.clone()),
            (Self::Pods { namespaces, pods }, Self::Pods { namespaces: theirs, pods: their_pods }) => {
                Some(Self::Pods { namespaces: namespaces.and(theirs)?, pods: pods.and(their_pods)? })
            }
            (Self::Network(a), Self::Network(b)) if a.contains(b) => Some(other.clone()),
            (Self::Network(a), Self::Network(b)) if b.contains(a) => Some(self.clone()),
            _ => None,
        }
    }

    /// An address block's exceptions are left out, so it may be taken for wider than it is.
    fn read(peer: &NetworkPolicyPeer, namespace: &str) -> Option<Self> {
        if let Some(block) = &peer.ip_block {
            return Some(
                block.cidr.parse().map_or(Self::Anywhere, |network: IpNet| Self::Network(network.trunc())),
            );
        }
        Some(Self::Pods {
            namespaces: peer
                .namespace_selector
                .as_ref()
                .map_or(Some(Labelled::having([(NAME_LABEL, namespace)])), Labelled::of)?,
            pods: peer.pod_selector.as_ref().map_or(Some(Labelled::default()), Labelled::of)?,
        })
    }

    fn write(&self) -> Option<NetworkPolicyPeer> {
        let peer = NetworkPolicyPeer::default();
        match self {
            Self::Anywhere => None,
            Self::Pods { namespaces, pods } => Some(NetworkPolicyPeer {
                namespace_selector: Some(namespaces.to_selector()),
                pod_selector: (*pods != Labelled::default()).then(|| pods.to_selector()),
                ..peer
            }),
            Self::Network(network) => Some(NetworkPolicyPeer {
                ip_block: Some(IPBlock { cidr: network.to_string(), except: None }),
                ..peer
            }),
        }
    }
}

impl Ports {
    pub fn dns(port: u16) -> [Self; 2] {
        ["UDP", "TCP"].map(|protocol| Self::Range(protocol.to_owned(), port, port))
    }

    pub fn all_but_dns() -> [Self; 5] {
        [("UDP", 1, 52), ("UDP", 54, u16::MAX), ("TCP", 1, 52), ("TCP", 54, u16::MAX), ("SCTP", 1, u16::MAX)]
            .map(|(protocol, first, last)| Self::Range(protocol.to_owned(), first, last))
    }

    fn and(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::All, ports) | (ports, Self::All) => Some(ports.clone()),
            (Self::Range(protocol, first, last), Self::Range(theirs, their_first, their_last)) => {
                let (first, last) = (*first.max(their_first), *last.min(their_last));
                (protocol == theirs && first <= last).then(|| Self::Range(protocol.clone(), first, last))
            }
        }
    }

    /// A named port could be any.
    fn read(port: &NetworkPolicyPort) -> Self {
        let (number, protocol) =
            (|number: i32| u16::try_from(number).unwrap_or(u16::MAX), port.protocol.clone());
        let (first, last) = match port.port {
            Some(IntOrString::Int(first)) => (number(first), number(port.end_port.unwrap_or(first))),
            _ => (1, u16::MAX),
        };
        Self::Range(protocol.unwrap_or_else(|| "TCP".to_owned()), first, last)
    }

    fn write(&self) -> Option<NetworkPolicyPort> {
        let Self::Range(protocol, first, last) = self else { return None };
        Some(NetworkPolicyPort {
            protocol: Some(protocol.clone()),
            port: Some(IntOrString::Int((*first).into())),
            end_port: (first != last).then_some((*last).into()),
        })
    }
}

/// No peers, or no ports, means any.
type Rule = (Option<Vec<NetworkPolicyPeer>>, Option<Vec<NetworkPolicyPort>>);

impl Allowance {
    pub fn of(
        peers: impl IntoIterator<Item = Peer>,
        ports: impl IntoIterator<Item = Ports, IntoIter: Clone>,
    ) -> Self {
        let mut allowance = Self::default();
        allowance.add(peers, ports);
        allowance
    }

    pub fn add(
        &mut self,
        peers: impl IntoIterator<Item = Peer>,
        ports: impl IntoIterator<Item = Ports, IntoIter: Clone>,
    ) {
        let ports = ports.into_iter();
        self.0
            .extend(peers.into_iter().flat_map(|peer| ports.clone().map(move |ports| (peer.clone(), ports))));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.iter().all(|flow| other.covers(flow))
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut both = Self::default();
        for flow in self.0.iter().flat_map(|flow| other.0.iter().filter_map(|theirs| common(flow, theirs))) {
            if !both.covers(&flow) {
                both.0.push(flow);
            }
        }
        both
    }

    pub fn covers(&self, flow: &(Peer, Ports)) -> bool {
        self.0.iter().any(|ours| common(ours, flow).as_ref() == Some(flow))
    }

    fn read<'a>(
        rules: impl Iterator<Item = (&'a Option<Vec<NetworkPolicyPeer>>, &'a Option<Vec<NetworkPolicyPort>>)>,
        namespace: &str,
    ) -> Self {
        let mut allowance = Self::default();
        for (peers, ports) in rules {
            let peers = match peers.as_deref() {
                None | Some([]) => vec![Peer::Anywhere],
                Some(peers) => peers.iter().filter_map(|peer| Peer::read(peer, namespace)).collect(),
            };
            match ports.as_deref() {
                None | Some([]) => allowance.add(peers, [Ports::All]),
                Some(ports) => allowance.add(peers, ports.iter().map(Ports::read)),
            }
        }
        allowance
    }

    /// Peers that have the same ports share a rule.
    fn write(&self) -> Vec<Rule> {
        let mut rules: Vec<(Vec<&Peer>, Vec<&Ports>)> = Vec::new();
        for flows in self.0.chunk_by(|a, b| a.0 == b.0) {
            let (peer, ports) =
                (flows.first().map(|flow| &flow.0), flows.iter().map(|flow| &flow.1).collect());
            match rules.iter_mut().find(|rule| rule.1 == ports) {
                Some(rule) => rule.0.extend(peer),
                None => rules.push((Vec::from_iter(peer), ports)),
            }
        }
        let written = |(peers, ports): (Vec<&Peer>, Vec<&Ports>)| {
            (peers.into_iter().map(Peer::write).collect(), ports.into_iter().map(Ports::write).collect())
        };
        rules.into_iter().map(written).collect()
    }
}

fn common(a: &(Peer, Ports), b: &(Peer, Ports)) -> Option<(Peer, Ports)> {
    a.1.and(&b.1).and_then(|ports| Some((a.0.and(&b.0)?, ports)))
}

impl Traffic {
    pub fn only(direction: Direction, allowance: Allowance) -> Self {
        let mut traffic = Self::default();
        *traffic.slot(direction) = Some(allowance);
        traffic
    }

    pub fn get(&self, direction: Direction) -> Option<&Allowance> {
        if direction == Direction::Ingress { &self.ingress } else { &self.egress }.as_ref()
    }

    pub fn slot(&mut self, direction: Direction) -> &mut Option<Allowance> {
        if direction == Direction::Ingress { &mut self.ingress } else { &mut self.egress }
    }

    /// Whether, beside `other`, it would allow anything in a direction that `other` restricts.
    pub fn adds_to(&self, other: &Self) -> bool {
        let adds = |direction| {
            self.get(direction).is_some_and(|added| !added.is_empty()) && other.get(direction).is_some()
        };
        DIRECTIONS.into_iter().any(adds)
    }

    pub fn read(spec: &NetworkPolicySpec, namespace: &str) -> Self {
        let is_listed = |direction: &str, by_default| {
            spec.policy_types
                .as_ref()
                .map_or(by_default, |types| types.iter().any(|listed| listed == direction))
        };
        let (ingress, egress) = (spec.ingress.iter().flatten(), spec.egress.iter().flatten());
        Self {
            ingress: is_listed("Ingress", true)
                .then(|| Allowance::read(ingress.map(|rule| (&rule.from, &rule.ports)), namespace)),
            egress: is_listed("Egress", spec.egress.is_some())
                .then(|| Allowance::read(egress.map(|rule| (&rule.to, &rule.ports)), namespace)),
        }
    }

    pub fn write(&self, pods: &Labelled) -> NetworkPolicySpec {
        let rules = |direction| self.get(direction).map(Allowance::write).filter(|rules| !rules.is_empty());
        let directions = [Direction::Egress, Direction::Ingress]
            .into_iter()
            .filter(|direction| self.get(*direction).is_some());
        NetworkPolicySpec {
            pod_selector: Some(pods.to_selector()),
            policy_types: Some(directions.map(|direction| format!("{direction:?}")).collect()),
            ingress: rules(Direction::Ingress).map(|rules| {
                rules.into_iter().map(|(from, ports)| NetworkPolicyIngressRule { from, ports }).collect()
            }),
            egress: rules(Direction::Egress).map(|rules| {
                rules.into_iter().map(|(to, ports)| NetworkPolicyEgressRule { to, ports }).collect()
            }),
        }
    }
}
