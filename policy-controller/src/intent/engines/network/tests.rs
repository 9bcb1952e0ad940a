use proptest::{collection::vec, prelude::*};

use super::*;
use crate::intent::selector::labelled::tests::{any_labels, any_set};

fn any_peer() -> impl Strategy<Value = Peer> {
    prop_oneof![
        Just(Peer::Anywhere),
        any_set().prop_map(|pods| Peer::Pods { namespaces: Labelled::default(), pods }),
        r"10\.0\.0\.0/(8|16)|11\.0\.0\.0/8".prop_map(|cidr| Peer::Network(cidr.parse().unwrap())),
    ]
}

fn any_restriction() -> impl Strategy<Value = Restriction> {
    let ports = prop_oneof![
        Just(Ports::All),
        (1..4u16, 0..3u16).prop_map(|(first, more)| Ports::Range("TCP".into(), first, first + more))
    ];
    (any_set(), vec((any_peer(), ports), 0..3)).prop_map(|(pods, flows)| {
        let mut allowance = Allowance::default();
        flows.into_iter().for_each(|(peer, ports)| allowance.add([peer], [ports]));
        Restriction { pods, traffic: Traffic::only(Direction::Egress, allowance) }
    })
}

proptest! {
    #![proptest_config(common::seeded!())]

    #[test]
    fn a_pod_may_do_what_the_intent_and_each_of_its_neighbours_allow(
        intended in any_restriction(),
        limits in vec(any_restriction(), 0..4),
        pod in any_labels(),
        peer in prop_oneof![
            "[xyz]".prop_map(|value| Peer::Pods { namespaces: Labelled::default(), pods: Labelled::having([("a", &value), ("b", &value)]) }),
            r"1[012]\.[01]\.0\.1/32".prop_map(|address| Peer::Network(address.parse().unwrap())),
        ],
        port in 1..7u16,
    ) {
        let flow = (peer, Ports::Range("TCP".into(), port, port));
        let allows = |one: &Restriction| one.traffic.egress.as_ref().unwrap().covers(&flow);
        let (main, regions) = shape(&intended, &limits).unwrap();
        // As Kubernetes will read them.
        let as_stored = |one: &Restriction| Restriction { pods: one.pods.clone(), traffic: Traffic::read(&one.traffic.write(&one.pods), "team") };
        let selecting: Vec<_> = regions.iter().chain([&main]).map(as_stored).filter(|one| one.pods.matches(&pod)).collect();

        let is_selected = intended.pods.matches(&pod);
        let all_allow = allows(&intended) && limits.iter().filter(|limit| limit.pods.matches(&pod)).all(allows);
        prop_assert_eq!(!selecting.is_empty(), is_selected);
        prop_assert_eq!(selecting.iter().any(allows), is_selected && all_allow);
    }
}
