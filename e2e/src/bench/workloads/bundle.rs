//! One bundle to a ConfigMap in each namespace, and then a new CA.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Drift, Phase, Workload, create_namespaces};
use crate::{
    bench::{floor, observe::Goal, peers::Peer},
    certificates::Authority,
    objects::secret,
    user::{User, text},
    world::{TRUST, World},
};

pub struct Bundle;

impl Workload for Bundle {
    fn name(&self) -> &'static str {
        "bundle"
    }

    fn binary(&self) -> &'static str {
        TRUST
    }

    fn usual_size(&self) -> usize {
        1000
    }

    fn peer(&self) -> Option<Peer> {
        Some(Peer::TrustManager)
    }

    fn prepare(&self, world: &World, size: usize, for_peer: bool) -> Result<Vec<Phase>> {
        let namespaces = create_namespaces(world, size)?;
        let (old, new) = (Authority::new("ca")?.pair.certificate, Authority::new("ca")?.pair.certificate);
        world.apply_all([&source(&old)])?;
        let others = ["default", "kube-system", "kube-public", "kube-node-lease", "ballast-system"];
        let selector = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": others}]});
        let (api_version, kind, spec) = if for_peer {
            Peer::TrustManager.install(world)?;
            let target = json!({"configMap": {"key": "ca.crt"}, "namespaceSelector": selector});
            (
                "trust.cert-manager.io/v1alpha1",
                "Bundle",
                json!({"sources": [{"secret": {"name": "ca", "key": "ca.crt"}}], "target": target}),
            )
        } else {
            let target = json!({"configMap": {"keys": ["ca.crt"]}, "namespaces": {"selector": selector}});
            (
                "trust.ballast.dev/v1alpha1",
                "TrustBundle",
                json!({"sources": [{"secret": {"namespace": "default", "name": "ca"}}], "target": target}),
            )
        };
        let bundle =
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "roots"}, "spec": spec});
        world.apply_all([&bundle])?;

        let phase = |name, trigger: Vec<Value>, ca: String| {
            let (namespaces, bundle, pem, exists) =
                (namespaces.clone(), bundle.clone(), ca.clone(), !trigger.is_empty());
            let is_right = Box::new(move |copy: &kube::api::DynamicObject| {
                text(&copy.data["data"]["ca.crt"]).contains(ca.trim_end())
            });
            // Each copy once, and one status.
            let floor = Box::new(move |user: &User| {
                let copy = |namespace| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "roots"}, "data": {"ca.crt": pem}});
                let write = if exists { floor::replace } else { floor::create };
                let status = floor::report(user, &bundle, "status", json!({"conditions": floor::ready()}));
                namespaces
                    .iter()
                    .map(|namespace| write(user, &copy(namespace)))
                    .chain([status])
                    .map(|request| Ok(vec![request?]))
                    .collect()
            });
            Phase {
                name,
                trigger,
                goals: vec![Goal { kind: "ConfigMap", name: Some("roots"), count: size, is_right }],
                floor,
            }
        };
        Ok(vec![phase("cold start", Vec::new(), old), phase("rotation", vec![source(&new)], new)])
    }

    fn drift(&self, namespace: &str) -> Option<Drift> {
        Some(Drift {
            kind: "ConfigMap",
            path: format!("{namespace}/roots"),
            patch: json!({"data": {"ca.crt": "edited"}}),
            field: "/data/ca.crt",
        })
    }
}

fn source(ca: &str) -> Value {
    secret("default/ca", &[("ca.crt", ca)])
}
