//! `policy.open-cluster-management.io/v1` ConfigurationPolicy.

use std::time::Duration;

use common::{
    api::{Key, Kind},
    objects::{crd, metadata::Map, prune::ObjectId},
    reconcile::{Conditions, Status},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement, MicroTime, Time},
    jiff::{SignedDuration, Timestamp},
};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "policy.open-cluster-management.io", version = "v1", kind = "ConfigurationPolicy", namespaced)]
#[kube(status = "PolicyStatus", derive = "PartialEq", doc = "Declares how cluster objects must be.")]
#[kube(label("policy.open-cluster-management.io/policy-type", "template"))]
#[kube(printcolumn = r#"{"name": "Compliance state", "type": "string", "jsonPath": ".status.compliant"}"#)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("oneOf" = [{"required": ["object-templates"]}, {"required": ["object-templates-raw"]}]))]
pub struct PolicySpec {
    /// inform only reports; enforce also creates, updates and deletes.
    #[schemars(extend("enum" = ["Inform", "inform", "Enforce", "enforce"]))]
    pub remediation_action: Remediation,
    /// Only a label of the metric cluster_policy_governance_info.
    #[schemars(extend("enum" = ["low", "Low", "medium", "Medium", "high", "High", "critical", "Critical"]))]
    pub severity: Option<String>,
    /// What to delete when an enforcing policy stops managing an object: nothing, what the policy
    /// created, or everything that it managed.
    pub prune_object_behavior: Pruning,
    /// How often to evaluate: watch, which is whenever something changes; a duration, such as 10m; or never.
    #[schemars(transform = intervals)]
    pub evaluation_interval: Option<PerState>,
    /// The namespaces of objects whose definition names none.
    pub namespace_selector: Option<NamespaceSelector>,
    /// Templates that replace the compliance message.
    pub custom_message: Option<PerState>,
    /// The objects, evaluated in order.
    #[serde(rename = "object-templates")]
    pub object_templates: Vec<ObjectTemplate>,
    /// A template that renders to the YAML of object-templates.
    #[serde(rename = "object-templates-raw")]
    pub object_templates_raw: Option<String>,
}

fn intervals(schema: &mut schemars::Schema) {
    let states = schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|states| states.values_mut());
    for state in states.filter_map(Value::as_object_mut) {
        state.insert("pattern".to_owned(), r"^(watch|never|([0-9]+(\.[0-9]+)?(h|m|s|ms|us|ns))+)$".into());
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    Watch,
    Every(Duration),
    Never,
}

impl ConfigurationPolicy {
    /// One that cannot be read is `watch`, which misses nothing.
    pub fn interval(&self, state: Option<Compliance>) -> Interval {
        // `lastEvaluated` has no fractions.
        const SHORTEST: Duration = Duration::from_secs(1);
        match self.spec.evaluation_interval.as_ref().and_then(|interval| interval.of(state)) {
            Some("never") => Interval::Never,
            text => text
                .and_then(|text| text.parse::<SignedDuration>().ok())
                .map_or(Interval::Watch, |every| Interval::Every(every.unsigned_abs().max(SHORTEST))),
        }
    }

    /// Whether it would delete, at this moment, what it stops managing.
    pub fn prunes(&self) -> bool {
        self.spec.remediation_action == Remediation::Enforce
            && self.spec.prune_object_behavior != Pruning::None
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Remediation {
    #[default]
    #[serde(alias = "Inform")]
    Inform,
    #[serde(alias = "Enforce")]
    Enforce,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Pruning {
    #[default]
    None,
    DeleteIfCreated,
    DeleteAll,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PerState {
    /// Applies while the policy is compliant.
    pub compliant: Option<String>,
    /// Applies in any other state.
    pub noncompliant: Option<String>,
}

impl PerState {
    pub fn of(&self, state: Option<Compliance>) -> Option<&str> {
        let text = if state == Some(Compliance::Compliant) { &self.compliant } else { &self.noncompliant };
        text.as_deref().filter(|text| !text.is_empty())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NamespaceSelector {
    /// Names to select, with *, ? and [a-z].
    pub include: Vec<String>,
    /// Names to leave out. It wins over include, and alone selects nothing.
    pub exclude: Vec<String>,
    /// Labels that must all be present. Without include, it selects among all namespaces.
    pub match_labels: Option<Map>,
    /// Label requirements that must all hold. Without include, it selects among all namespaces.
    #[schemars(transform = crd::embedded)]
    pub match_expressions: Option<Vec<LabelSelectorRequirement>>,
    /// Never leaves out namespaces that are being deleted.
    pub terminating_inclusion: Option<TerminatingInclusion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TerminatingInclusion {
    Default,
    IfMatch,
    Never,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectTemplate {
    /// musthave asks for at least the defined fields, mustonlyhave for exactly those, and
    /// mustnothave for the object's absence.
    #[schemars(extend("enum" = [
        "MustHave", "Musthave", "musthave", "MustOnlyHave", "Mustonlyhave", "mustonlyhave",
        "MustNotHave", "Mustnothave", "mustnothave",
    ]))]
    pub compliance_type: ComplianceType,
    /// The rule for labels and annotations, if it differs.
    #[schemars(extend("enum" = ["MustHave", "Musthave", "musthave", "MustOnlyHave", "Mustonlyhave", "mustonlyhave"]))]
    pub metadata_compliance_type: Option<ComplianceType>,
    /// The object, with at least apiVersion and kind.
    #[schemars(schema_with = "crd::any_object")]
    pub object_definition: serde_json::Map<String, Value>,
    /// Chooses objects by label when the definition has no name.
    #[schemars(transform = crd::embedded)]
    pub object_selector: Option<LabelSelector>,
    /// Whether to delete and create an object that cannot be updated.
    pub recreate_option: Option<Recreate>,
    /// Where to record how an object differs.
    pub record_diff: Option<RecordDiff>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(clippy::enum_variant_names, reason = "the API's own words")]
pub enum ComplianceType {
    #[serde(alias = "Musthave", alias = "MustHave")]
    MustHave,
    #[serde(alias = "Mustonlyhave", alias = "MustOnlyHave")]
    MustOnlyHave,
    #[serde(alias = "Mustnothave", alias = "MustNotHave")]
    MustNotHave,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Recreate {
    None,
    IfRequired,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum RecordDiff {
    Log,
    InStatus,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Compliance {
    Compliant,
    Pending,
    NonCompliant,
    Terminating,
}

impl Compliance {
    pub fn of(complies: bool) -> Self {
        if complies { Self::Compliant } else { Self::NonCompliant }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyStatus {
    /// The verdict on the whole policy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compliant: Option<Compliance>,
    /// The verdict on each object template, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compliancy_details: Vec<TemplateStatus>,
    /// The objects that the policy manages: at most 500, and violations first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related_objects: Vec<RelatedObject>,
    /// How many more objects there are than relatedObjects has room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related_objects_omitted: Option<usize>,
    /// When an evaluation last changed this status, or the interval last passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_evaluated: Option<String>,
    /// The generation that was last evaluated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_evaluated_generation: Option<i64>,
    /// A digest of the namespaces that were selected then, if the policy has an interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_evaluated_namespaces: Option<String>,
    /// The last ten compliance messages, newest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub history: Vec<HistoryEntry>,
    #[serde(flatten)]
    pub standard: Conditions,
}

impl PolicyStatus {
    /// The CRD that ours replaces takes any text there.
    pub fn evaluated_at(&self) -> Option<Timestamp> {
        self.last_evaluated.as_ref()?.parse().ok()
    }

    pub fn set_evaluated(&mut self, now: Timestamp) {
        self.last_evaluated = Some(format!("{now:.0}"));
    }
}

impl Status for PolicyStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn touch(&mut self, now: Timestamp) {
        self.set_evaluated(now);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TemplateStatus {
    /// The verdict on the template.
    #[serde(rename = "Compliant", skip_serializing_if = "Option::is_none")]
    pub compliant: Option<Compliance>,
    /// Always empty.
    #[serde(rename = "Validity")]
    pub validity: Validity,
    /// One entry, which explains the verdict.
    pub conditions: Vec<TemplateCondition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Validity {
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<bool>,
    /// Not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TemplateCondition {
    /// violation or notification.
    #[serde(rename = "type")]
    pub type_: String,
    /// Always True.
    pub status: String,
    /// The kinds of outcome.
    pub reason: String,
    /// The outcome for each object.
    pub message: String,
    /// When the reason or the message last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_transition_time: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RelatedObject {
    /// Which object it is.
    pub object: ObjectName,
    /// The verdict on the object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compliant: Option<Compliance>,
    /// The cause of the verdict.
    pub reason: String,
    /// Present for an object that exists and should.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Properties>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectName {
    /// The object's API version.
    pub api_version: String,
    /// The object's kind.
    pub kind: String,
    /// Where the object is.
    pub metadata: NameAndNamespace,
}

impl ObjectName {
    pub fn new(kind: &Kind, Key { namespace, name }: Key) -> Self {
        Self {
            api_version: kind.resource.api_version.clone(),
            kind: kind.name().to_owned(),
            metadata: NameAndNamespace { name, namespace },
        }
    }

    pub fn id(&self) -> ObjectId {
        let NameAndNamespace { name, namespace } = self.metadata.clone();
        ObjectId::at_version(
            &self.api_version,
            &self.kind,
            Key { namespace: namespace.filter(|name| !name.is_empty()), name },
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NameAndNamespace {
    /// The object's name.
    pub name: String,
    /// The object's namespace, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Properties {
    /// Whether this policy created the object with this UID.
    pub created_by_policy: bool,
    /// The object's UID.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    /// How the object differs from its definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The resourceVersion that a repair made, if the diff is of that repair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired_at: Option<String>,
    /// The object matches once the API server's defaults are taken into account.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub matches_after_dry_run: bool,
    /// The policy has never enforced this object by name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_informed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HistoryEntry {
    /// When the message was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_timestamp: Option<MicroTime>,
    /// The compliance message.
    pub message: String,
}
