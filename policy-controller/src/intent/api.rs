//! `intent.security.nimbus.com/v1alpha1`.

use std::collections::BTreeMap;

use common::{
    objects::metadata::Map,
    reconcile::{Conditions, Failure, Progress, Status},
};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The one value of `status.status` for an accepted object.
pub const CREATED: &str = "Created";

pub type Params = BTreeMap<String, Vec<String>>;

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "intent.security.nimbus.com", version = "v1alpha1", kind = "SecurityIntent", shortname = "si")]
#[kube(status = "IntentStatus", derive = "PartialEq", doc = "A protection that workloads can be bound to.")]
#[kube(printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.status"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[kube(printcolumn = r#"{"name": "ID", "type": "string", "jsonPath": ".spec.intent.id", "priority": 1}"#)]
#[kube(
    printcolumn = r#"{"name": "Action", "type": "string", "jsonPath": ".spec.intent.action", "priority": 1}"#
)]
pub struct IntentSpec {
    /// The protection, and how strictly to apply it.
    pub intent: Intent,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    /// An entry of the catalogue, such as dnsManipulation.
    #[schemars(pattern(r"^[a-zA-Z0-9]*$"))]
    pub id: String,
    /// Block or Audit. Any other value has no effect.
    pub action: String,
    /// Copied into the generated policies.
    pub description: Option<String>,
    /// For your own use.
    #[serde(default = "low")]
    pub severity: String,
    /// For your own use.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Settings of the catalogue entry.
    #[serde(default)]
    pub params: Params,
}

fn low() -> String {
    "Low".to_owned()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IntentStatus {
    /// The id that was last seen.
    pub id: String,
    /// The action that was last seen.
    pub action: String,
    /// Created, once the controller has seen the intent.
    pub status: String,
    #[serde(flatten)]
    pub standard: Conditions,
}

impl Status for IntentStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }
}

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "intent.security.nimbus.com", version = "v1alpha1", kind = "SecurityIntentBinding")]
#[kube(namespaced, shortname = "sib", status = "BindingStatus", derive = "PartialEq")]
#[kube(doc = "Applies intents to pods in its own namespace.")]
#[kube(printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.status"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[kube(printcolumn = r#"{"name": "Intents", "type": "integer", "jsonPath": ".status.numberOfBoundIntents"}"#)]
#[kube(printcolumn = r#"{"name": "NimbusPolicy", "type": "string", "jsonPath": ".status.nimbusPolicy"}"#)]
pub struct BindingSpec {
    /// The SecurityIntents to apply. They may be created later.
    pub intents: Vec<IntentReference>,
    /// The pods to protect.
    pub selector: BindingSelector,
    /// CEL expressions over a pod's labels, which narrow the selector.
    #[serde(default)]
    pub cel: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IntentReference {
    /// The name of a SecurityIntent.
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BindingSelector {
    /// Chooses pods by label. With no labels it chooses every pod.
    pub workload_selector: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    /// Labels that must all be present.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub match_labels: Map,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BindingStatus {
    /// Created, once the controller has seen the binding. Ready says whether it is enforced.
    pub status: String,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated: Option<Time>,
    /// How many of the named intents exist.
    pub number_of_bound_intents: usize,
    /// The named intents that exist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bound_intents: Vec<String>,
    /// The generated NimbusPolicy, if there is one.
    pub nimbus_policy: String,
    #[serde(flatten)]
    pub standard: Conditions,
}

impl Status for BindingStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn summarize(&mut self, _: &Result<Progress, Failure>) {
        CREATED.clone_into(&mut self.status);
    }

    fn touch(&mut self, now: Timestamp) {
        self.last_updated = Some(Time(now));
    }
}

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "intent.security.nimbus.com", version = "v1alpha1", kind = "NimbusPolicy")]
#[kube(namespaced, shortname = "np", status = "PolicyStatus", derive = "PartialEq")]
#[kube(doc = "The intents in force for a set of pods. It is generated from a binding, and edits are undone.")]
#[kube(printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.status"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[kube(
    printcolumn = r#"{"name": "Policies", "type": "integer", "jsonPath": ".status.numberOfAdapterPolicies"}"#
)]
pub struct PolicySpec {
    /// The pods that the rules apply to.
    pub selector: Labels,
    /// One for each bound intent, in the binding's order.
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// The intent's id.
    pub id: String,
    /// Not used.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_: Option<String>,
    /// The intent's description.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// What the intent asks for.
    pub rule: RuleAction,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleAction {
    /// The intent's action.
    pub action: String,
    /// The intent's params.
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyStatus {
    /// Created, once the controller has generated the engines' policies.
    pub status: String,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated: Option<Time>,
    /// How many policies enforce the rules.
    pub number_of_adapter_policies: usize,
    /// The policies that enforce the rules, each as KIND/NAME.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub adapter_policies: Vec<String>,
    #[serde(flatten)]
    pub standard: Conditions,
}
