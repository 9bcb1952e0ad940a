//! Turns an evaluation into a status, and into the news that the policy framework is to hear.

mod message;
mod related;
mod summary;

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{MicroTime, Time},
    jiff::{SignedDuration, Timestamp},
};

use self::summary::{Stage, Summary};
pub use self::{
    message::default as default_message,
    summary::{LONGEST_MESSAGE, in_namespaces},
};
use super::{
    api::{
        Compliance, ConfigurationPolicy, HistoryEntry, Interval, PolicyStatus, TemplateCondition,
        TemplateStatus, Validity,
    },
    finding::Evaluation,
    inventory::Inventory,
};

const LONGEST_HISTORY: usize = 10;
const MOST_DETAIL_BYTES: usize = 128 << 10;
/// What an entry of `compliancyDetails` takes, apart from its reason and message.
const DETAIL_OVERHEAD: usize = 160;

/// A change of the compliance state, or of its cause.
pub struct News {
    pub at: Timestamp,
    pub state: Compliance,
    pub message: String,
    /// The entries' messages alone.
    pub details: String,
    /// It only says that a repair, which the news before it told of, holds.
    pub is_echo: bool,
}

pub struct Report<'a> {
    pub policy: &'a ConfigurationPolicy,
    pub evaluation: &'a Evaluation,
    pub inventory: &'a Inventory,
    /// The policy is evaluated again as soon as its objects change.
    pub is_watched: bool,
    /// Keep the status small enough to store.
    pub is_bounded: bool,
    pub now: Timestamp,
}

impl Report<'_> {
    pub async fn write(&self, status: &mut PolicyStatus) -> Vec<News> {
        let done = self.summaries(Stage::Done);
        let has_repairs = self.evaluation.findings().any(|finding| finding.before.is_some());
        let has_written = self.evaluation.findings().any(|finding| finding.written);
        let settles = has_written && self.policy.interval(Some(self.state(&done))) == Interval::Watch;
        // A repair that fails as it did last time is no news.
        let before = (has_repairs && (has_written || !is_stored(status, &done)))
            .then(|| self.summaries(Stage::Before));
        let stages = [before, Some(done), settles.then(|| self.summaries(Stage::Settled))];

        let generation = self.policy.metadata.generation;
        let mut is_new_spec =
            std::mem::replace(&mut status.last_evaluated_generation, generation) != generation;
        if self.policy.metadata.deletion_timestamp.is_none() {
            related::set(
                status,
                self.evaluation,
                self.inventory,
                if settles { Stage::Settled } else { Stage::Done },
                !is_new_spec,
            );
        }
        if self.is_bounded {
            related::bound(status);
        }
        let mut news = Vec::new();
        for (summaries, stage) in stages.into_iter().zip([Stage::Before, Stage::Done, Stage::Settled]) {
            let Some(summaries) = summaries else { continue };
            let state = self.state(&summaries);
            let is_news = std::mem::take(&mut is_new_spec)
                || status.compliant != Some(state)
                || !is_stored(status, &summaries);
            status.compliant = Some(state);
            self.store(status, &summaries);
            let message = message::compliance(self.policy, status, self.evaluation, self.is_watched).await;
            // The framework orders events by their times.
            let at = self.now.checked_add(SignedDuration::from_micros(stage as i64)).unwrap_or(self.now);
            if is_news || status.history.first().is_none_or(|newest| newest.message != message) {
                status.history.insert(
                    0,
                    HistoryEntry { last_timestamp: Some(MicroTime(at)), message: message.clone() },
                );
                status.history.truncate(LONGEST_HISTORY);
            }
            if is_news {
                let details: Vec<_> = summaries.iter().map(|summary| summary.message.as_str()).collect();
                news.push(News {
                    at,
                    state,
                    message,
                    details: details.join("; "),
                    is_echo: stage == Stage::Settled,
                });
            }
        }
        news
    }

    fn state(&self, summaries: &[Summary]) -> Compliance {
        if self.policy.metadata.deletion_timestamp.is_some() {
            Compliance::Terminating
        } else if summaries.iter().all(|summary| summary.compliance == Compliance::Compliant) {
            Compliance::Compliant
        } else {
            Compliance::NonCompliant
        }
    }

    fn summaries(&self, stage: Stage) -> Vec<Summary> {
        let Evaluation { outcomes, is_policy_wide, .. } = self.evaluation;
        let mut summaries: Vec<_> =
            outcomes.iter().map(|outcome| Summary::of(outcome, stage, *is_policy_wide)).collect();
        for summary in &mut summaries {
            if self.policy.metadata.deletion_timestamp.is_some() {
                summary.compliance = Compliance::Terminating;
            } else if self.policy.interval(Some(summary.compliance)) == Interval::Never {
                let field = format!("{:?}", summary.compliance).to_lowercase();
                summary.message += &format!(
                    ". This policy will not be evaluated again due to spec.evaluationInterval.{field} being set to \"never\"."
                );
            }
        }
        if self.is_bounded { bounded(summaries) } else { summaries }
    }

    fn store(&self, status: &mut PolicyStatus, summaries: &[Summary]) {
        let before = std::mem::take(&mut status.compliancy_details);
        for (index, summary) in summaries.iter().enumerate() {
            let condition = TemplateCondition {
                type_: summary.type_().to_owned(),
                status: "True".to_owned(),
                reason: summary.reason.clone(),
                message: summary.message.clone(),
                last_transition_time: Some(Time(self.now)),
            };
            let detail = TemplateStatus {
                compliant: Some(summary.compliance),
                validity: Validity::default(),
                conditions: vec![condition],
            };
            status
                .compliancy_details
                .push(before.get(index).filter(|old| says(old, summary)).cloned().unwrap_or(detail));
        }
    }
}

/// The entries that do not fit share the last place.
fn bounded(mut summaries: Vec<Summary>) -> Vec<Summary> {
    let mut bytes = 0;
    let too_many = summaries.iter().position(|summary| {
        bytes += DETAIL_OVERHEAD + summary.reason.len() + summary.message.len();
        bytes > MOST_DETAIL_BYTES
    });
    if let Some(rest) = too_many.map(|first| summaries.split_off(first)) {
        let violations: Vec<_> =
            rest.iter().filter(|summary| summary.compliance != Compliance::Compliant).collect();
        let details: String = violations.iter().map(|summary| format!("; {}", summary.message)).collect();
        let message =
            format!("{} more object templates, with {} violations{details}", rest.len(), violations.len());
        summaries.push(Summary::new(violations.is_empty(), "More object templates", &message));
    }
    summaries
}

fn is_stored(status: &PolicyStatus, summaries: &[Summary]) -> bool {
    let details = &status.compliancy_details;
    details.len() == summaries.len()
        && details.iter().zip(summaries).all(|(detail, summary)| says(detail, summary))
}

fn says(detail: &TemplateStatus, summary: &Summary) -> bool {
    detail.compliant == Some(summary.compliance)
        && matches!(detail.conditions.as_slice(), [only] if only.reason == summary.reason && only.message == summary.message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_violation_past_the_bound_still_counts() {
        let mut summaries = vec![Summary::new(true, "", "found as specified"); 10_000];
        summaries.push(Summary::new(false, "", "pods [last] not found"));
        let kept = bounded(summaries);
        assert!(kept.len() < 1000);
        let last = kept.last().unwrap();
        assert_eq!(last.compliance, Compliance::NonCompliant);
        assert!(last.message.ends_with("with 1 violations; pods [last] not found"), "{last:?}");
    }
}
