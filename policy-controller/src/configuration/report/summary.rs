//! The verdict on one entry, in the words that the policy framework expects.

use std::collections::{BTreeMap, BTreeSet};

use common::objects::text::shorten;

use crate::configuration::{
    api::Compliance,
    finding::{Finding, Outcome, Verdict},
};

pub const LONGEST_MESSAGE: usize = 4096;

/// A repair is told in up to three steps.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Before,
    Done,
    /// As the next evaluation would find it. Stopping short of this would make that evaluation
    /// write a status with no news in it.
    Settled,
}

impl Stage {
    pub fn verdict(self, finding: &Finding) -> &Verdict {
        match (self, &finding.verdict) {
            (Self::Before, verdict) => finding.before.as_ref().unwrap_or(verdict),
            (Self::Settled, Verdict::Created | Verdict::Updated) => &Verdict::Matches,
            (_, verdict) => verdict,
        }
    }
}

/// In the order in which messages list them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wording {
    rank: u8,
    condition_reason: &'static str,
    pub related_reason: &'static str,
    phrase: &'static str,
}

pub fn wording(verdict: &Verdict) -> Wording {
    const LACKS: &str = "K8s does not have a `must have` object";
    let same = |rank, reason, phrase| (rank, reason, reason, phrase);
    let (rank, condition_reason, related_reason, phrase) = match verdict {
        Verdict::Matches => {
            (0, "K8s `must have` object already exists", "Resource found as expected", "found as specified")
        }
        Verdict::Created => same(1, "K8s creation success", "was created successfully"),
        Verdict::Updated => same(2, "K8s update success", "was updated successfully"),
        Verdict::Deleted => same(3, "K8s deletion success", "was deleted successfully"),
        Verdict::Missing => (4, LACKS, "Resource not found but should exist", "not found"),
        Verdict::Differs => (5, LACKS, "Resource found but does not match", "found but not as specified"),
        Verdict::RightlyAbsent => (
            6,
            "K8s `must not have` object already missing",
            "Resource not found as expected",
            "missing as expected",
        ),
        Verdict::WronglyPresent => {
            (7, "K8s has a `must not have` object", "Resource found but should not exist", "found")
        }
        Verdict::CreatedUnchecked => same(8, "K8s creation success, status unchecked", ""),
        Verdict::Failed(problem) => same(8, problem.reason, ""),
    };
    Wording { rank, condition_reason, related_reason, phrase }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub compliance: Compliance,
    pub reason: String,
    pub message: String,
}

impl Summary {
    pub fn new(complies: bool, reason: &str, message: &str) -> Self {
        Self {
            compliance: Compliance::of(complies),
            reason: reason.to_owned(),
            message: shorten(message, LONGEST_MESSAGE).into_owned(),
        }
    }

    pub fn of(outcome: &Outcome, stage: Stage, is_policy_wide: bool) -> Self {
        match outcome {
            Outcome::Judged(findings) => Self::of_findings(findings, stage),
            Outcome::Idle { message, .. } => {
                Self::new(true, if is_policy_wide { "No object templates" } else { "" }, message)
            }
            Outcome::Failed(problem) => Self::new(false, problem.reason, &problem.message),
        }
    }

    /// If any object violates, only violations are listed.
    fn of_findings(findings: &[Finding], stage: Stage) -> Self {
        let complies = findings.iter().all(|finding| stage.verdict(finding).complies());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for finding in findings.iter().filter(|finding| stage.verdict(finding).complies() == complies) {
            groups.entry(wording(stage.verdict(finding))).or_default().push(finding);
        }
        let reasons: Vec<_> = groups.keys().map(|wording| wording.condition_reason).collect();
        let clauses: Vec<_> =
            groups.iter().flat_map(|(wording, findings)| clauses(*wording, findings)).collect();
        Self::new(complies, &reasons.join("; "), &clauses.join("; "))
    }

    pub fn type_(&self) -> &'static str {
        if self.compliance == Compliance::Compliant { "notification" } else { "violation" }
    }
}

/// Names that share their namespaces share a clause.
fn clauses(wording: Wording, findings: &[&Finding]) -> Vec<String> {
    if wording.phrase.is_empty() {
        return findings.iter().map(|finding| in_its_own_words(finding)).collect();
    }
    let mut namespaces = BTreeMap::<&str, BTreeSet<&str>>::new();
    for finding in findings {
        let name = finding.listed_as.as_deref().unwrap_or(&finding.key.name);
        namespaces.entry(name).or_default().extend(finding.key.namespace.as_deref());
    }
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for (name, namespaces) in namespaces {
        names.entry(in_namespaces(&Vec::from_iter(namespaces))).or_default().push(name);
    }
    let plural = findings.first().map_or("", |finding| &finding.kind.resource.plural);
    let clause = |(place, names): (String, Vec<&str>)| match names.join(", ").as_str() {
        "" => format!("{plural} {}{place}", wording.phrase),
        names => format!("{plural} [{names}] {}{place}", wording.phrase),
    };
    names.into_iter().map(clause).collect()
}

fn in_its_own_words(finding: &Finding) -> String {
    match &finding.verdict {
        Verdict::Failed(problem) => problem.message.clone(),
        _ => format!(
            "{} was created successfully, the status of the object will be verified in the next evaluation",
            finding.described()
        ),
    }
}

pub fn in_namespaces(namespaces: &[&str]) -> String {
    match namespaces {
        [] => String::new(),
        [one] => format!(" in namespace {one}"),
        many => format!(" in namespaces: {}", many.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use common::api::Kind;
    use k8s_openapi::api::core::v1::Pod;

    use super::*;
    use crate::configuration::{definition::Definition, inventory::Hold};

    #[test]
    fn violations_hide_the_rest_and_share_a_clause() {
        let (kind, definition) =
            (Arc::new(Kind::of::<Pod>()), Arc::new(Definition::new(Default::default(), Default::default())));
        let findings = [
            ("b/web", Verdict::Missing),
            ("a/web", Verdict::Missing),
            ("c/web", Verdict::Matches),
            ("d/web", Verdict::Differs),
            ("d/db", Verdict::Differs),
        ]
        .map(|(key, verdict)| {
            Finding::new(&kind, key.parse().unwrap(), &definition, Hold::Observed, verdict)
        });
        assert_eq!(
            Summary::of_findings(&findings, Stage::Done).message,
            "pods [web] not found in namespaces: a, b; pods [db, web] found but not as specified in namespace d"
        );
    }
}
