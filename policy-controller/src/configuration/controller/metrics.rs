//! The metrics of Open Cluster Management's controller, for the dashboards that read them.

use std::time::Duration;

use common::process::{Family, Sample};
use kube::{ResourceExt, core::ObjectMeta};

use crate::configuration::{
    api::{Compliance, ConfigurationPolicy},
    finding::Evaluation,
    problem::NOT_SERVED,
};

const STATE: Family = Family {
    name: "cluster_policy_governance_info",
    help: "0 for a compliant policy, 1 for one that is not, and -1 in any other state.",
    labels: &["kind", "policy", "policy_namespace", "severity"],
};
const EVALUATIONS: Family =
    Family { name: "config_policy_evaluation_total", help: "Evaluations of a policy.", labels: &["name"] };
const EVALUATION_SECONDS: Family = Family {
    name: "config_policy_evaluation_seconds_total",
    help: "Time spent evaluating a policy.",
    labels: &["name"],
};
const OF_OBJECT: &[&str] = &["config_policy_name", "namespace", "object"];
const COMPARISONS: Family = Family {
    name: "compare_objects_evaluation_total",
    help: "Comparisons of an object with its definition.",
    labels: OF_OBJECT,
};
const COMPARISON_SECONDS: Family = Family {
    name: "compare_objects_seconds_total",
    help: "Time spent comparing an object with its definition.",
    labels: OF_OBJECT,
};
const OF_ERROR: &[&str] = &["policy", "template", "type"];
const USER_ERRORS: Family = Family {
    name: "policy_user_errors_total",
    help: "Evaluations that met a mistake in the policy.",
    labels: OF_ERROR,
};
const SYSTEM_ERRORS: Family =
    Family { name: "policy_system_errors_total", help: "Status writes that failed.", labels: OF_ERROR };

pub const ALL: [&Family; 7] = [
    &STATE,
    &EVALUATIONS,
    &EVALUATION_SECONDS,
    &COMPARISONS,
    &COMPARISON_SECONDS,
    &USER_ERRORS,
    &SYSTEM_ERRORS,
];

pub fn state(policy: &ConfigurationPolicy, state: Option<Compliance>) -> Vec<Sample> {
    let value = match state {
        Some(Compliance::Compliant) => 0.0,
        Some(Compliance::NonCompliant) => 1.0,
        _ => -1.0,
    };
    let (namespace, severity) =
        (policy.namespace().unwrap_or_default(), policy.spec.severity.as_deref().unwrap_or_default());
    vec![STATE.sample(&["ConfigurationPolicy", &policy.name_any(), &namespace, severity], value)]
}

pub fn evaluated(policy: &ConfigurationPolicy, evaluation: &Evaluation, took: Duration) -> Vec<Sample> {
    let name = policy.name_any();
    let mut samples =
        vec![EVALUATIONS.sample(&[&name], 1.0), EVALUATION_SECONDS.sample(&[&name], took.as_secs_f64())];
    for (finding, took) in evaluation.findings().filter_map(|finding| Some((finding, finding.compared_in?))) {
        let object = format!("{}.{}", finding.kind.resource.plural, finding.key.name);
        let labels = [&name, finding.key.namespace.as_deref().unwrap_or_default(), &object];
        samples.extend([
            COMPARISONS.sample(&labels, 1.0),
            COMPARISON_SECONDS.sample(&labels, took.as_secs_f64()),
        ]);
    }
    for problem in evaluation.problems() {
        if problem.reason == NOT_SERVED {
            samples.push(error(&USER_ERRORS, &policy.metadata, "no-object-CRD"));
        } else if problem.class == common::reconcile::Class::Invalid {
            samples.push(error(&USER_ERRORS, &policy.metadata, "invalid-template"));
        }
    }
    samples
}

pub fn status_failed(policy: &ObjectMeta) -> Vec<Sample> {
    vec![error(&SYSTEM_ERRORS, policy, "status-update-failed")]
}

fn error(family: &Family, policy: &ObjectMeta, type_: &str) -> Sample {
    let owner = policy.owner_references.iter().flatten().next().map_or("", |owner| &owner.name);
    family.sample(&[owner, policy.name.as_deref().unwrap_or_default(), type_], 1.0)
}
