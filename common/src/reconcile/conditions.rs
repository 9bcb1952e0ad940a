//! Standard conditions, as `kubectl wait`, Flux and Argo CD read them.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Failure};
use crate::objects::text::shorten;

pub const READY: &str = "Ready";
const RECONCILING: &str = "Reconciling";
const STALLED: &str = "Stalled";
const PAUSED: &str = "Paused";
const LONGEST_MESSAGE: usize = 4096;

/// How far a pass that did not fail has come.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Ready(String),
    /// Nothing is wrong, and nobody needs to act.
    Underway {
        reason: &'static str,
        message: String,
    },
}

/// Something that the user should know, though the object may be ready. It is a condition while
/// it holds, and an Event when it begins.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub type_: &'static str,
    pub reason: &'static str,
    pub message: String,
}

impl Notice {
    pub fn new(type_: &'static str, reason: &'static str, message: impl ToString) -> Self {
        Self { type_, reason, message: message.to_string() }
    }
}

// Flattened into every kind's status, which then takes this description.
/// What the controller last found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Conditions {
    /// The generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready is always present. The manual lists the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    #[serde(rename = "type")]
    pub type_: String,
    /// True or False.
    pub status: String,
    /// The cause, as one word for programs.
    pub reason: String,
    /// The cause and the fix, for people.
    pub message: String,
    /// The generation that the condition describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// When the status last flipped.
    pub last_transition_time: Time,
}

impl Conditions {
    pub fn get(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }

    pub fn ready(&self) -> Option<&Condition> {
        self.get(READY)
    }

    pub fn is_paused(&self) -> bool {
        self.get(PAUSED).is_some()
    }

    pub fn set(&mut self, type_: &str, holds: bool, reason: &str, message: &str, now: Timestamp) {
        let status = if holds { "True" } else { "False" };
        let unchanged = self.get(type_).filter(|old| old.status == status);
        let condition = Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: shorten(message, LONGEST_MESSAGE).into_owned(),
            observed_generation: self.observed_generation,
            last_transition_time: unchanged
                .map_or_else(|| whole_seconds(now), |old| old.last_transition_time.clone()),
        };
        self.remove(type_);
        self.conditions.push(condition);
        self.conditions.sort_by(|a, b| a.type_.cmp(&b.type_));
    }

    fn remove(&mut self, type_: &str) {
        self.conditions.retain(|condition| condition.type_ != type_);
    }

    /// Makes `notices` the only conditions of these `types`.
    pub fn set_notices(&mut self, types: &[&str], notices: &[Notice], now: Timestamp) {
        for type_ in types {
            let of_type: Vec<_> = notices.iter().filter(|notice| notice.type_ == *type_).collect();
            let messages: Vec<_> = of_type.iter().map(|notice| notice.message.as_str()).collect();
            match of_type.first() {
                Some(first) => self.set(type_, true, first.reason, &messages.join("; "), now),
                None => self.remove(type_),
            }
        }
    }

    /// The notices that were not there before, or not for that reason.
    pub(super) fn notices_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = &'a Condition> {
        self.conditions.iter().filter(|condition| {
            ![READY, RECONCILING, STALLED, PAUSED].contains(&condition.type_.as_str())
                && before.get(&condition.type_).is_none_or(|old| old.reason != condition.reason)
        })
    }

    /// Sets the standard conditions from the way a pass ended.
    pub fn conclude(&mut self, outcome: &Result<Progress, Failure>, now: Timestamp) {
        let (reason, message, abnormal) = match outcome {
            Ok(Progress::Ready(message)) => ("Reconciled", message, None),
            Ok(Progress::Underway { reason, message }) => (*reason, message, Some(RECONCILING)),
            Err(Failure { class: Class::Invalid, reason, message }) => (*reason, message, Some(STALLED)),
            Err(Failure { reason, message, .. }) => (*reason, message, Some(RECONCILING)),
        };
        self.set(READY, abnormal.is_none(), reason, message, now);
        for type_ in [RECONCILING, STALLED, PAUSED] {
            if abnormal == Some(type_) {
                self.set(type_, true, reason, message, now);
            } else {
                self.remove(type_);
            }
        }
    }

    /// Leaves the other conditions as the last real pass left them.
    pub(super) fn pause(&mut self, now: Timestamp) {
        let message = format!("nothing changes until the annotation {} is removed", super::PAUSED);
        self.set(PAUSED, true, "Paused", &message, now);
        if self.ready().is_none() {
            self.set(READY, false, "Paused", &message, now);
        }
    }
}

/// The API server stores no fractions, and a status must compare equal once read back.
fn whole_seconds(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn types(conditions: &Conditions) -> Vec<String> {
        conditions.conditions.iter().map(|c| format!("{}={}", c.type_, c.status)).collect()
    }

    #[test]
    fn abnormal_conditions_are_present_only_while_true() {
        let mut conditions = Conditions::default();
        conditions.conclude(&Err(Failure::invalid("Bad", "bad")), at(1));
        assert_eq!(types(&conditions), ["Ready=False", "Stalled=True"]);
        conditions.conclude(&Err(Failure::blocked("Missing", "missing")), at(2));
        assert_eq!(types(&conditions), ["Ready=False", "Reconciling=True"]);
        conditions.conclude(&Ok(Progress::Ready("done".into())), at(3));
        assert_eq!(types(&conditions), ["Ready=True"]);
    }

    #[test]
    fn the_transition_time_moves_only_when_the_status_flips() {
        let mut conditions = Conditions::default();
        conditions.conclude(&Err(Failure::blocked("A", "a")), at(1));
        conditions.conclude(&Err(Failure::blocked("B", "b")), at(2));
        assert_eq!(conditions.ready().unwrap().last_transition_time, Time(at(1)));
        conditions.conclude(&Ok(Progress::Ready("done".into())), at(3));
        assert_eq!(conditions.ready().unwrap().last_transition_time, Time(at(3)));
    }
}
