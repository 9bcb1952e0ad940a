//! When a policy with an `evaluationInterval` is due.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use crate::configuration::api::{ConfigurationPolicy, Interval, PolicyStatus};

#[derive(Debug, PartialEq)]
pub enum Due {
    /// Something other than the clock calls for it.
    Now,
    IntervalHasPassed,
    In(Duration),
    Never,
}

pub fn due(policy: &ConfigurationPolicy, status: &PolicyStatus, now: Timestamp) -> Due {
    // The framework clears the state to ask for an evaluation.
    let is_stale = status.compliant.is_none()
        || status.last_evaluated_generation != policy.metadata.generation
        || status.standard.is_paused()
        || policy.metadata.deletion_timestamp.is_some();
    match (policy.interval(status.compliant), status.evaluated_at()) {
        (Interval::Never, _) if !is_stale => Due::Never,
        (Interval::Every(interval), Some(last)) if !is_stale => {
            let waited = now.duration_since(last).try_into().unwrap_or_default();
            interval
                .checked_sub(waited)
                .filter(|left| !left.is_zero())
                .map_or(Due::IntervalHasPassed, Due::In)
        }
        _ => Due::Now,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_interval_follows_the_state_and_yields_to_an_edit() {
        let due_at = |second, state: Option<&str>, generation| {
            let policy = json!({"metadata": {"generation": generation}, "spec": {"evaluationInterval": {"compliant": "never", "noncompliant": "1m30s"}}});
            let status = json!({"compliant": state, "lastEvaluated": "1970-01-01T00:00:00Z", "lastEvaluatedGeneration": 1});
            due(
                &serde_json::from_value(policy).unwrap(),
                &serde_json::from_value(status).unwrap(),
                Timestamp::from_second(second).unwrap(),
            )
        };
        assert_eq!(due_at(30, Some("NonCompliant"), 1), Due::In(Duration::from_secs(60)));
        assert_eq!(due_at(90, Some("NonCompliant"), 1), Due::IntervalHasPassed);
        assert_eq!(due_at(90, Some("Compliant"), 1), Due::Never);
        assert_eq!([due_at(1, Some("Compliant"), 2), due_at(1, None, 1)], [Due::Now, Due::Now]);
    }
}
