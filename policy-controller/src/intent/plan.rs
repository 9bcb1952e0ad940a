//! What a binding becomes.

use std::{collections::HashSet, sync::Arc};

use common::{
    objects::{
        metadata::{child_of, map, merge},
        text::fit_name,
    },
    reconcile::Failure,
};
use k8s_openapi::{
    api::networking::v1::{NetworkPolicy, NetworkPolicySpec},
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{ResourceExt, core::ObjectMeta};

use super::{
    api::{NimbusPolicy, PolicySpec, Rule, RuleAction, SecurityIntent, SecurityIntentBinding},
    catalog::{self, Entry},
};

const LONGEST_NAME: usize = 253;

pub struct Plan {
    /// Absent while none of the named intents exists.
    pub policy: Option<NimbusPolicy>,
    pub bound_intents: Vec<String>,
    pub enforced: Vec<&'static Entry>,
    /// Why each of the other intents is not enforced.
    pub unenforced: Vec<Failure>,
    selector: LabelSelector,
}

impl Plan {
    /// `intents` holds those of the named intents that exist.
    pub fn new(binding: &SecurityIntentBinding, intents: &[Arc<SecurityIntent>]) -> Result<Self, Failure> {
        if !binding.spec.cel.is_empty() {
            // Leaving it out would cover more pods than the user chose.
            let message = "spec.cel is not supported by this release; use spec.selector.workloadSelector";
            return Err(Failure::invalid("Unsupported", message));
        }
        let labels = &binding.spec.selector.workload_selector;
        let mut plan = Self {
            policy: None,
            bound_intents: Vec::new(),
            enforced: Vec::new(),
            unenforced: Vec::new(),
            selector: LabelSelector { match_labels: merge([&labels.match_labels]), match_expressions: None },
        };
        let (mut rules, mut seen) = (Vec::new(), HashSet::new());
        for name in
            binding.spec.intents.iter().map(|reference| &reference.name).filter(|name| seen.insert(*name))
        {
            match intents.iter().find(|intent| intent.metadata.name.as_ref() == Some(name)) {
                Some(intent) => rules.push(plan.bind(intent)),
                None => {
                    let message = format!("SecurityIntent {name} does not exist; create it");
                    plan.unenforced.push(Failure::blocked("IntentMissing", message));
                }
            }
        }
        if seen.is_empty() {
            plan.unenforced
                .push(Failure::invalid("NoIntents", "spec.intents is empty; name a SecurityIntent"));
        }
        plan.policy = (!rules.is_empty()).then(|| NimbusPolicy {
            metadata: ObjectMeta {
                labels: merge([binding.labels()]),
                ..child_of(binding, binding.name_any())
            },
            spec: PolicySpec { selector: labels.clone(), rules },
            status: None,
        });
        Ok(plan)
    }

    fn bind(&mut self, object: &SecurityIntent) -> Rule {
        let (name, intent) = (object.name_any(), &object.spec.intent);
        match catalog::look_up(intent) {
            Ok(entry) if self.enforced.iter().any(|other| other.id == entry.id) => {}
            Ok(entry) => self.enforced.push(entry),
            Err(why) => {
                self.unenforced.push(Failure::blocked("NotEnforced", format!("SecurityIntent {name}: {why}")))
            }
        }
        self.bound_intents.push(name);
        Rule {
            id: intent.id.clone(),
            type_: None,
            description: intent.description.clone(),
            rule: RuleAction { action: intent.action.clone(), params: intent.params.clone() },
        }
    }

    /// `owner` gives only its identity, so a NimbusPolicy that was tampered with reaches no engine.
    pub fn network_policies(&self, owner: &NimbusPolicy) -> Vec<NetworkPolicy> {
        let network_policy = |entry: &&Entry| {
            let name = fit_name(format!("{}-{}", owner.name_any(), entry.id.to_lowercase()), LONGEST_NAME);
            let annotations = Some(map([("app.kubernetes.io/managed-by", "nimbus-netpol")]));
            NetworkPolicy {
                metadata: ObjectMeta { annotations, ..child_of(owner, name) },
                spec: Some(NetworkPolicySpec {
                    pod_selector: Some(self.selector.clone()),
                    ..(entry.network_policy)()
                }),
            }
        };
        self.enforced.iter().map(network_policy).collect()
    }
}
