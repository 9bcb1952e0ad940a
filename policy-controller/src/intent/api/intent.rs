use std::collections::BTreeMap;

use common::reconcile::{Conditions, Status};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
