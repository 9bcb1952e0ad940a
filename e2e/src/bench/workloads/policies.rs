//! Enforcing ConfigurationPolicies that put one ConfigMap into each namespace.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Drift, Phase, Workload, create_namespaces, in_part};
use crate::{
    bench::{floor, observe::Goal, peers::Peer},
    objects::{config_map_template, configuration_policy},
    user::User,
    world::{POLICIES, SYSTEM_NAMESPACE, World},
};

#[derive(PartialEq)]
pub enum Policies {
    /// One for each namespace.
    Plain,
    /// The same, with the value looked up in a ConfigMap.
    Templated,
    /// One for all the namespaces.
    Wide,
}

impl Workload for Policies {
    fn name(&self) -> &'static str {
        match self {
            Self::Plain => "policies",
            Self::Templated => "policies-templated",
            Self::Wide => "policy-wide",
        }
    }

    fn binary(&self) -> &'static str {
        POLICIES
    }

    fn usual_size(&self) -> usize {
        1000
    }

    fn peer(&self) -> Option<Peer> {
        Some(Peer::ConfigPolicyController)
    }

    fn prepare(&self, world: &World, size: usize, _: bool) -> Result<Vec<Phase>> {
        let namespaces = create_namespaces(world, size)?;
        let policies = self.policies(&namespaces);
        world.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: source}, data: {value: wanted}}")?;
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
                count: policies.len(),
                is_right: Box::new(|policy| policy.data["status"]["compliant"] == "Compliant"),
            },
        ];
        // Each object once, and for each policy one Event and one status.
        let floor = Box::new(move |user: &User| {
            let mut all = Vec::new();
            for (index, namespace) in namespaces.iter().enumerate() {
                let object = &config_map_template(Some(namespace), "managed")["objectDefinition"];
                let mut writes = vec![floor::create(user, object)?];
                if let Some(policy) = policies.get(index) {
                    let related = json!({"object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": object["metadata"]}, "compliant": "Compliant"});
                    let status = json!({"compliant": "Compliant", "relatedObjects": [related], "conditions": floor::ready()});
                    writes.extend([
                        floor::create(user, &event(policy))?,
                        floor::report(user, policy, "status", status)?,
                    ]);
                }
                all.push(writes);
            }
            Ok(all)
        });
        Ok(vec![Phase { name: "cold start", trigger: Vec::new(), goals, floor }])
    }

    fn drift(&self, namespace: &str) -> Option<Drift> {
        Some(Drift {
            kind: "ConfigMap",
            path: format!("{namespace}/managed"),
            patch: json!({"data": {"value": "edited"}}),
            field: "/data/value",
        })
    }
}

impl Policies {
    fn policies(&self, namespaces: &[String]) -> Vec<Value> {
        if *self == Self::Wide {
            let mut policy = configuration_policy("wide", "", "");
            policy["spec"]["namespaceSelector"] = json!({"include": ["load-*"]});
            policy["spec"]["object-templates"] = json!([config_map_template(None, "managed")]);
            return vec![policy];
        }
        let policy = |namespace: &String| {
            let mut policy = configuration_policy(namespace, namespace, "managed");
            if *self == Self::Templated {
                policy["spec"]["object-templates"][0]["objectDefinition"]["data"]["value"] =
                    r#"{{ fromConfigMap "default" "source" "value" | lower }}"#.into();
            }
            policy
        };
        namespaces.iter().map(policy).enumerate().map(in_part).collect()
    }
}

fn event(policy: &Value) -> Value {
    let (name, metadata) = (&policy["metadata"]["name"], &policy["metadata"]);
    let about = json!({"apiVersion": policy["apiVersion"], "kind": policy["kind"], "namespace": SYSTEM_NAMESPACE, "name": name});
    json!({"apiVersion": "v1", "kind": "Event", "metadata": metadata, "involvedObject": about, "reason": "PolicyUpdate", "message": "Policy status is Compliant"})
}
