//! Enforcing ConfigurationPolicies, each for one ConfigMap in a different namespace.

use anyhow::Result;
use serde_json::json;

use super::{Drift, Phase, Workload, create_namespaces};
use crate::{
    bench::{floor, observe::Goal, peers::Peer},
    objects::configuration_policy,
    user::User,
    world::{POLICIES, World},
};

pub struct Policies;

impl Workload for Policies {
    fn name(&self) -> &'static str {
        "policies"
    }

    fn binary(&self) -> &'static str {
        POLICIES
    }

    fn usual_size(&self) -> usize {
        1000
    }

    fn peer(&self) -> Option<Peer> {
        None
    }

    fn prepare(&self, world: &World, size: usize, _: bool) -> Result<Vec<Phase>> {
        let policies: Vec<_> = create_namespaces(world, size)?
            .iter()
            .map(|namespace| configuration_policy(namespace, namespace, "managed"))
            .collect();
        world.apply_all(&policies)?;
        let goals = vec![
            Goal {
                kind: "ConfigMap",
                name: Some("managed"),
                count: size,
                is_right: Box::new(|found| found.data["data"]["value"] == "wanted"),
            },
            Goal {
                kind: "ConfigurationPolicy",
                name: None,
                count: size,
                is_right: Box::new(|policy| policy.data["status"]["compliant"] == "Compliant"),
            },
        ];
        // The object once, and one status.
        let floor = Box::new(move |user: &User| {
            let writes = |policy: &serde_json::Value| {
                let object = &policy["spec"]["object-templates"][0]["objectDefinition"];
                let related = json!({"object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": object["metadata"]}, "compliant": "Compliant"});
                let status = json!({"compliant": "Compliant", "relatedObjects": [related], "conditions": floor::ready()});
                Ok(vec![floor::create(user, object)?, floor::report(user, policy, "status", status)?])
            };
            policies.iter().map(writes).collect()
        });
        Ok(vec![Phase { name: "cold start", trigger: Vec::new(), goals, floor }])
    }

    fn drift(&self, namespace: &str) -> Drift {
        Drift {
            kind: "ConfigMap",
            path: format!("{namespace}/managed"),
            patch: json!({"data": {"value": "edited"}}),
            field: "/data/value",
        }
    }
}
