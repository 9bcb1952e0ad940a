//! Kubernetes' own admission policies, for a cluster with nothing else installed.

mod standards;

use k8s_openapi::api::admissionregistration::v1::{
    MatchCondition, MatchResources, NamedRuleWithOperations, ValidatingAdmissionPolicyBindingSpec,
    ValidatingAdmissionPolicySpec, Validation, Variable,
};
use serde_json::json;

use super::{Engine, GeneratedKind, Job, Listed, Output, Place, Scope, Skip};
use crate::intent::{
    catalog::{Action, Measure},
    selector::{Labelled, Rule},
};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";
const POLICY: GeneratedKind = GeneratedKind {
    api_version: API_VERSION,
    kind: "ValidatingAdmissionPolicy",
    place: Place::Cluster,
    listed_as: Listed::Admission,
};
const BINDING: GeneratedKind = GeneratedKind {
    api_version: API_VERSION,
    kind: "ValidatingAdmissionPolicyBinding",
    place: Place::Cluster,
    listed_as: Listed::No,
};

pub static ENGINE: Engine = Engine {
    name: "admission",
    managed_by: "nimbus-admission",
    kinds: &[POLICY, BINDING],
    takes: |measure, scope| {
        matches!(measure, Measure::PodSecurity(_) | Measure::RuntimeClass { .. } | Measure::NoTokenVolume)
            && scope != Scope::Member
    },
    generate,
};

/// What runs in a pod can change after its creation only through these.
const RUNS_SOMETHING_NEW: &str = "object.spec.containers != oldObject.spec.containers || \
    object.spec.?initContainers != oldObject.spec.?initContainers || \
    object.spec.?ephemeralContainers != oldObject.spec.?ephemeralContainers";

fn generate(job: &Job<'_>) -> Result<Output, Skip> {
    let check = |problem: String, expression: String| Validation {
        message: Some(format!("SecurityIntent {}: the pod has {problem}", job.intent.name)),
        reason: Some("Forbidden".to_owned()),
        expression,
        message_expression: None,
    };
    let (mut output, mut refuses) = (Output::default(), job.intent.action == Action::Block);
    let validations = match job.measure {
        Measure::PodSecurity(level) => standards::controls(*level)
            .map(|(problem, holds)| check(problem.to_owned(), holds.to_owned()))
            .collect(),
        Measure::RuntimeClass { class, refuses: is_asked } => {
            if refuses && !is_asked {
                (refuses, output.falls_short) = (false, true);
                output.notes.push("it can only warn, not set the runtime class; install Kyverno, or set the param refusePods".to_owned());
            }
            vec![check(
                format!("no runtimeClassName {class}"),
                format!("object.spec.?runtimeClassName.orValue('') == {}", json!(class)),
            )]
        }
        Measure::NoTokenVolume => {
            let holds = "variables.volumes.all(v, v.?projected.?sources.orValue([]).all(s, !has(s.serviceAccountToken)))";
            vec![check(
                "a service account token; set automountServiceAccountToken: false".to_owned(),
                holds.to_owned(),
            )]
        }
        _ => return Ok(output),
    };
    output.notes.push("it judges pods as they are created, and leaves running ones alone".to_owned());

    // A namespace's name has no dot, so no two bindings can come to the same name.
    let name = match &job.policy.namespace {
        Some(namespace) => format!("nimbus.{namespace}.{}", job.name(None)),
        None => format!("nimbus-cluster.{}", job.name(None)),
    };
    let policy = job.object(&POLICY, name.clone(), "spec", policy(job, validations));
    let binding = ValidatingAdmissionPolicyBindingSpec {
        policy_name: policy.body.meta().name.clone(),
        validation_actions: Some(texts(if refuses { &["Deny"] } else { &["Warn", "Audit"] })),
        ..Default::default()
    };
    output.objects = vec![policy, job.object(&BINDING, name, "spec", binding)];
    Ok(output)
}

fn policy(job: &Job<'_>, validations: Vec<Validation>) -> ValidatingAdmissionPolicySpec {
    let pods = NamedRuleWithOperations {
        api_groups: Some(texts(&[""])),
        api_versions: Some(texts(&["v1"])),
        operations: Some(texts(&["CREATE", "UPDATE"])),
        resources: Some(texts(&["pods", "pods/ephemeralcontainers"])),
        ..Default::default()
    };
    // A pod that is there already may have its metadata edited, unless that brings it under the intent.
    let is_new = format!(
        "({}) && (oldObject == null || !({}) || {RUNS_SOMETHING_NEW})",
        selects("object", job.pods),
        selects("oldObject", job.pods)
    );
    let variable = |(name, expression): (&str, &str)| Variable {
        name: name.to_owned(),
        expression: expression.to_owned(),
    };
    ValidatingAdmissionPolicySpec {
        match_constraints: Some(MatchResources {
            namespace_selector: Some(job.namespaces.to_selector()),
            object_selector: Some(job.pods.to_selector()),
            resource_rules: Some(vec![pods]),
            ..Default::default()
        }),
        match_conditions: Some(vec![MatchCondition { name: "is-new".to_owned(), expression: is_new }]),
        variables: Some(standards::VARIABLES.map(variable).into()),
        validations: Some(validations),
        ..Default::default()
    }
}

/// Keys and values go in as JSON, which CEL reads as the same text.
fn selects(object: &str, pods: &Labelled) -> String {
    let test = |(key, rule): (&str, &Rule)| {
        let label = format!("{object}.metadata.?labels[?{}]", json!(key));
        let is_in = |values| format!("{label}.hasValue() && {label}.value() in {}", json!(values));
        match rule {
            Rule::In(values) => is_in(values),
            Rule::NotIn(values) => format!("!({})", is_in(values)),
            Rule::OtherThan(values) => format!("{label}.hasValue() && !({})", is_in(values)),
            Rule::Absent => format!("!{label}.hasValue()"),
        }
    };
    pods.rules().map(test).reduce(|a, b| format!("{a} && {b}")).unwrap_or_else(|| "true".to_owned())
}

fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}
