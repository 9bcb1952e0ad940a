//! What a pass found and did.

use std::collections::BTreeSet;

use common::{
    api::Key,
    objects::text::some_of,
    pki::Bundle,
    reconcile::{Failure, Progress},
};
use k8s_openapi::jiff::Timestamp;

use crate::{
    history::History,
    sources::{Holder, Reading},
    targets::Outcome,
};

pub struct Written {
    pub holder: Holder,
    pub namespace: String,
    pub result: Result<Outcome, Failure>,
    pub uid: Option<String>,
}

#[derive(Default)]
pub struct Report {
    pub readings: Vec<Reading>,
    pub history: History,
    pub bundle: Bundle,
    pub copies: Vec<Written>,
    /// How many copies there should be.
    pub wanted_copies: usize,
    /// Namespaces that are no longer chosen, and keep an outdated copy.
    pub left_behind: Vec<String>,
    pub tenants_not_using_it: Vec<Key>,
    /// What ended the pass early.
    pub stopped_by: Option<Failure>,
}

impl Report {
    pub fn count(&self, outcomes: &[Outcome]) -> usize {
        self.copies
            .iter()
            .filter(|copy| copy.result.as_ref().is_ok_and(|outcome| outcomes.contains(outcome)))
            .count()
    }

    pub fn current_copies(&self) -> usize {
        self.count(&[Outcome::Unchanged, Outcome::Created, Outcome::Updated, Outcome::SharedAndCurrent])
    }

    pub fn stale_copies(&self) -> usize {
        self.wanted_copies.saturating_sub(self.current_copies())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let of_sources = self.readings.iter().filter_map(|reading| reading.result.as_ref().err());
        of_sources
            .chain(&self.stopped_by)
            .chain(self.copies.iter().filter_map(|copy| copy.result.as_ref().err()))
    }

    pub fn outcome(&self) -> Result<Progress, Failure> {
        Failure::worst(self.failures().cloned())?;
        let done =
            format!("certificates: {}, copies: {}", self.bundle.certificates().len(), self.current_copies());
        let shared = |count| {
            format!("trust-manager still writes {count} copies; delete its Bundle to finish the handover")
        };
        Ok(match (self.count(&[Outcome::SharedAndStale]), self.count(&[Outcome::SharedAndCurrent])) {
            (0, 0) => Progress::Ready(done),
            (0, current) => Progress::Ready(format!("{done}; {}", shared(current))),
            (stale, _) => Progress::Underway { reason: "HandoverPending", message: shared(stale) },
        })
    }

    pub fn warnings(&self, now: Timestamp) -> Vec<String> {
        let mut warnings: BTreeSet<_> =
            self.readings.iter().flat_map(|reading| reading.warnings.clone()).collect();
        if self.wanted_copies == 0 && self.stopped_by.is_none() {
            warnings.insert("no namespace is chosen, so there is no copy".to_owned());
        }
        let mut warn = |what: &str, names: Vec<&str>| {
            warnings.extend((!names.is_empty()).then(|| format!("{what}: {}", some_of(names, 10))))
        };
        let namespaces = |outcome| {
            self.copies
                .iter()
                .filter(|copy| copy.result == Ok(outcome))
                .map(|copy| copy.namespace.as_str())
                .collect()
        };
        warn(
            "copies that are out of date, in namespaces that are no longer chosen",
            self.left_behind.iter().map(String::as_str).collect(),
        );
        warn("copies that are out of date and paused", namespaces(Outcome::Paused));
        warn("copies that stay as they are until every source has been good", namespaces(Outcome::Held));
        warn(
            "sources that have left the spec, and stay until every other has been good",
            self.history.held_over(&self.readings).into_iter().collect(),
        );
        warn(
            "expired",
            self.bundle.certificates().filter(|c| c.not_after <= now).map(|c| c.subject.as_str()).collect(),
        );
        warnings.into_iter().collect()
    }
}
