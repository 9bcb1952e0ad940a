use common::{objects::crd, reconcile::Conditions};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, Time};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Labels, NamespaceNames, Params};

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "intent.security.nimbus.com", version = "v1alpha1", kind = "ClusterNimbusPolicy")]
#[kube(shortname = "cwnp", status = "PolicyStatus", derive = "PartialEq")]
#[kube(
    doc = "The intents in force across namespaces. It is generated from a cluster binding, and edits are undone."
)]
#[kube(printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.status"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[kube(
    printcolumn = r#"{"name": "Policies", "type": "integer", "jsonPath": ".status.numberOfAdapterPolicies"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct ClusterPolicySpec {
    /// Always empty.
    #[serde(default)]
    pub node_selector: Labels,
    /// The namespaces that the rules apply in.
    #[serde(default)]
    pub ns_selector: NamespaceNames,
    /// The pods that the rules apply to.
    #[serde(default)]
    #[schemars(transform = crd::embedded)]
    pub workload_selector: LabelSelector,
    /// One for each bound intent, in the binding's order.
    pub rules: Vec<Rule>,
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
    #[schemars(transform = crd::embedded)]
    pub selector: LabelSelector,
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
    /// The ValidatingAdmissionPolicies that do so too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub admission_policies: Vec<String>,
    #[serde(flatten)]
    pub standard: Conditions,
}
