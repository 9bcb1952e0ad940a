use common::{
    objects::metadata::Map,
    reconcile::{Conditions, Failure, Progress, Status},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{LabelSelector, Time},
    jiff::Timestamp,
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CREATED, Params, VALIDATION_FAIL};
use crate::intent::selector::INVALID_SELECTOR;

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
    /// What enforces each named intent, or why nothing does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub intents: Vec<IntentOutcome>,
    /// What the generated policies are made from. It stands in for a selector or a param that cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_good: Option<LastGood>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LastGood {
    /// The pods.
    #[schemars(transform = common::objects::crd::embedded)]
    pub selector: LabelSelector,
    /// The intents.
    pub intents: Vec<GoodIntent>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GoodIntent {
    /// Its id.
    pub id: String,
    /// Its action.
    pub action: String,
    /// Its params.
    #[serde(skip_serializing_if = "Params::is_empty")]
    pub params: Params,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IntentOutcome {
    /// The SecurityIntent's name.
    pub name: String,
    /// Whether something enforces it, or audits it if that is its action, for every selected pod.
    pub enforced: bool,
    /// The engines that do so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<String>,
    /// Why any other engine does not, and what you may not expect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "intent.security.nimbus.com", version = "v1alpha1", kind = "ClusterSecurityIntentBinding")]
#[kube(shortname = "csib", status = "ClusterBindingStatus", derive = "PartialEq")]
#[kube(doc = "Applies intents to pods in the selected namespaces.")]
#[kube(printcolumn = r#"{"name": "Status", "type": "string", "jsonPath": ".status.status"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
#[kube(printcolumn = r#"{"name": "Intents", "type": "integer", "jsonPath": ".status.numberOfBoundIntents"}"#)]
#[kube(
    printcolumn = r#"{"name": "NimbusPolicies", "type": "integer", "jsonPath": ".status.numberOfNimbusPolicies"}"#
)]
#[kube(
    printcolumn = r#"{"name": "ClusterNimbusPolicy", "type": "string", "jsonPath": ".status.clusterNimbusPolicy"}"#
)]
pub struct ClusterBindingSpec {
    /// The SecurityIntents to apply. They may be created later.
    pub intents: Vec<IntentReference>,
    /// The pods to protect.
    #[serde(default)]
    pub selector: ClusterSelector,
    /// CEL expressions over a pod's labels, which narrow the selector.
    #[serde(default)]
    pub cel: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterSelector {
    /// It must be empty: no engine can select pods by their node.
    pub node_selector: Labels,
    /// Chooses the namespaces.
    pub ns_selector: NamespaceNames,
    /// Chooses pods by label. With no labels it chooses every pod.
    pub workload_selector: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NamespaceNames {
    /// These namespaces, or * alone for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub match_names: Vec<String>,
    /// All namespaces but these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_names: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterBindingStatus {
    /// Created, or ValidationFail while the selector is refused. Ready says whether it is enforced.
    pub status: String,
    /// When the status last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_updated: Option<Time>,
    /// How many of the named intents exist.
    pub number_of_bound_intents: usize,
    /// The named intents that exist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bound_intents: Vec<String>,
    /// The generated ClusterNimbusPolicy, if there is one.
    pub cluster_nimbus_policy: String,
    /// How many namespaces have a generated NimbusPolicy.
    pub number_of_nimbus_policies: usize,
    /// The namespaces that have one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nimbus_policy_namespaces: Vec<String>,
    /// What enforces each named intent, or why nothing does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub intents: Vec<IntentOutcome>,
    /// What the generated policies are made from. It stands in for a selector or a param that cannot be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_good: Option<LastGood>,
    #[serde(flatten)]
    pub standard: Conditions,
}

impl Status for ClusterBindingStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn summarize(&mut self, outcome: &Result<Progress, Failure>) {
        let is_refused = outcome.as_ref().is_err_and(|failure| failure.reason == INVALID_SELECTOR);
        if is_refused { VALIDATION_FAIL } else { CREATED }.clone_into(&mut self.status);
    }

    fn touch(&mut self, now: Timestamp) {
        self.last_updated = Some(Time(now));
    }
}
