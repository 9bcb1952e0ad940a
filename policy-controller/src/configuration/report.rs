//! Verdicts, and the words that the policy framework expects for them.

use std::collections::{BTreeMap, BTreeSet};

use common::{
    objects::text::shorten,
    reconcile::{Class, Failure, Progress},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{MicroTime, Time},
    jiff::Timestamp,
};

use super::{
    api::{Compliance, HistoryEntry, PolicyStatus, TemplateCondition, TemplateStatus, Validity},
    evaluate::Finding,
};

const LONGEST_MESSAGE: usize = 4096;
const LONGEST_HISTORY: usize = 10;

/// What kept a template or an object from being evaluated or repaired.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub class: Class,
    reason: &'static str,
    message: String,
}

impl Problem {
    pub fn new(class: Class, reason: &'static str, message: String) -> Self {
        Self { class, reason, message }
    }

    pub fn of_read(failure: Failure) -> Self {
        Self::new(failure.class, "api error", failure.message)
    }

    pub fn is_failed_read(&self) -> bool {
        self.reason == "api error"
    }

    pub fn to_failure(&self) -> Failure {
        let reason = if self.class == Class::Invalid { "InvalidSpec" } else { "EvaluationFailed" };
        Failure::new(self.class, reason, &self.message)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Matches,
    MatchesAfterDryRun,
    Created,
    Updated,
    Deleted,
    Missing,
    Differs,
    RightlyAbsent,
    WronglyPresent,
    Failed(Problem),
}

/// In the order in which messages list them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wording {
    rank: u8,
    condition_reason: &'static str,
    related_reason: &'static str,
    phrase: &'static str,
}

impl Verdict {
    pub fn compliance(&self) -> Compliance {
        match self {
            Self::Missing | Self::Differs | Self::WronglyPresent | Self::Failed(_) => {
                Compliance::NonCompliant
            }
            _ => Compliance::Compliant,
        }
    }

    pub fn related_reason(&self) -> &'static str {
        self.wording().related_reason
    }

    fn wording(&self) -> Wording {
        const LACKS: &str = "K8s does not have a `must have` object";
        let (rank, condition_reason, related_reason, phrase) = match self {
            Self::Matches | Self::MatchesAfterDryRun => (
                0,
                "K8s `must have` object already exists",
                "Resource found as expected",
                "found as specified",
            ),
            Self::Created => (1, "K8s creation success", "K8s creation success", "was created successfully"),
            Self::Updated => (2, "K8s update success", "K8s update success", "was updated successfully"),
            Self::Deleted => (3, "K8s deletion success", "K8s deletion success", "was deleted successfully"),
            Self::Missing => (4, LACKS, "Resource not found but should exist", "not found"),
            Self::Differs => (5, LACKS, "Resource found but does not match", "found but not as specified"),
            Self::RightlyAbsent => (
                6,
                "K8s `must not have` object already missing",
                "Resource not found as expected",
                "missing as expected",
            ),
            Self::WronglyPresent => {
                (7, "K8s has a `must not have` object", "Resource found but should not exist", "found")
            }
            Self::Failed(problem) => (8, problem.reason, problem.reason, ""),
        };
        Wording { rank, condition_reason, related_reason, phrase }
    }
}

/// The verdict on one template.
#[derive(Debug, PartialEq)]
pub struct Summary {
    compliance: Compliance,
    reason: String,
    message: String,
}

impl Summary {
    pub fn of_problem(problem: &Problem) -> Self {
        Self {
            compliance: Compliance::NonCompliant,
            reason: problem.reason.to_owned(),
            message: problem.message.clone(),
        }
    }

    pub fn of_empty_policy(name: &str) -> Self {
        let message = format!("{name} contains no object templates to check, and thus has no violations");
        Self { compliance: Compliance::Compliant, reason: "No object templates".to_owned(), message }
    }

    /// If any object violates, only violations are listed.
    pub fn of_findings<'a>(
        plural: &str,
        findings: impl Iterator<Item = (&'a common::api::Key, Verdict)> + Clone,
    ) -> Self {
        let violates = findings.clone().any(|(_, verdict)| verdict.compliance() == Compliance::NonCompliant);
        let compliance = if violates { Compliance::NonCompliant } else { Compliance::Compliant };
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for (key, verdict) in findings.filter(|(_, verdict)| verdict.compliance() == compliance) {
            let (clause, namespace) = match &verdict {
                Verdict::Failed(problem) => (problem.message.clone(), None),
                _ => (
                    format!("{plural} [{}] {}", key.name, verdict.wording().phrase),
                    key.namespace.as_deref(),
                ),
            };
            groups.entry((verdict.wording(), clause)).or_default().extend(namespace);
        }
        let mut reasons: Vec<_> = groups.keys().map(|(wording, _)| wording.condition_reason).collect();
        reasons.dedup();
        let clauses =
            groups.into_iter().map(|((_, clause), namespaces)| match Vec::from_iter(namespaces).as_slice() {
                [] => clause,
                [one] => format!("{clause} in namespace {one}"),
                many => format!("{clause} in namespaces: {}", many.join(", ")),
            });
        let message = clauses.collect::<Vec<_>>().join("; ");
        Self {
            compliance,
            reason: reasons.join("; "),
            message: shorten(&message, LONGEST_MESSAGE).into_owned(),
        }
    }

    fn type_(&self) -> &'static str {
        if self.compliance == Compliance::Compliant { "notification" } else { "violation" }
    }
}

/// A repair is history once it is done. Reporting it as the state would make the next pass, which
/// finds the object as specified, write a status with no news in it.
pub fn settled(finding: &Finding) -> Verdict {
    match finding.verdict {
        Verdict::Created | Verdict::Updated => Verdict::Matches,
        Verdict::Deleted => Verdict::RightlyAbsent,
        ref other => other.clone(),
    }
}

fn state_and_message(summaries: &[Summary]) -> (Compliance, String) {
    let violates = summaries.iter().any(|summary| summary.compliance == Compliance::NonCompliant);
    let state = if violates { Compliance::NonCompliant } else { Compliance::Compliant };
    let details: String =
        summaries.iter().map(|summary| format!("; {} - {}", summary.type_(), summary.message)).collect();
    (state, shorten(&format!("{state:?}{details}"), LONGEST_MESSAGE).into_owned())
}

/// Adds the compliance message to the history, unless it is the newest entry already.
pub fn remember(status: &mut PolicyStatus, summaries: &[Summary], now: Timestamp) {
    let (_, message) = state_and_message(summaries);
    if status.history.first().is_none_or(|newest| newest.message != message) {
        status.history.insert(0, HistoryEntry { last_timestamp: Some(MicroTime(now)), message });
        status.history.truncate(LONGEST_HISTORY);
    }
}

pub fn conclude(
    status: &mut PolicyStatus,
    summaries: &[Summary],
    now: Timestamp,
) -> Result<Progress, Failure> {
    let before = std::mem::take(&mut status.compliancy_details);
    for (index, summary) in summaries.iter().enumerate() {
        let old = before.get(index).and_then(|detail| detail.conditions.first());
        let unchanged = old.filter(|old| (&old.reason, &old.message) == (&summary.reason, &summary.message));
        let condition = TemplateCondition {
            type_: summary.type_().to_owned(),
            status: "True".to_owned(),
            reason: summary.reason.clone(),
            message: summary.message.clone(),
            last_transition_time: unchanged.map_or(Some(Time(now)), |old| old.last_transition_time.clone()),
        };
        let detail = TemplateStatus {
            compliant: Some(summary.compliance),
            validity: Validity::default(),
            conditions: vec![condition],
        };
        status.compliancy_details.push(detail);
    }
    remember(status, summaries, now);
    let (state, message) = state_and_message(summaries);
    status.compliant = Some(state);
    match state {
        Compliance::Compliant => Ok(Progress::Ready(message)),
        _ => Err(Failure::blocked("NonCompliant", message)),
    }
}

#[cfg(test)]
mod tests {
    use common::api::Key;

    use super::*;

    #[test]
    fn violations_hide_the_rest_and_share_a_clause() {
        let keys = ["b", "a", "c", "d"].map(|namespace| Key::new(namespace, "web"));
        let verdicts = [Verdict::Missing, Verdict::Missing, Verdict::Matches, Verdict::Differs];
        let summary = Summary::of_findings("pods", keys.iter().zip(verdicts));
        assert_eq!(summary.reason, "K8s does not have a `must have` object");
        assert_eq!(
            state_and_message(&[summary]).1,
            "NonCompliant; violation - pods [web] not found in namespaces: a, b; \
             pods [web] found but not as specified in namespace d"
        );
    }
}
