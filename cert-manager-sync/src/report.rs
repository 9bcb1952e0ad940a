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
}

#[derive(Default)]
pub struct Report {
    pub readings: Vec<Reading>,
    pub history: History,
    pub bundle: Bundle,
    pub copies: Vec<Written>,
    /// How many copies there should be.
    pub wanted_copies: usize,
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
        let expired: Vec<_> =
            self.bundle.certificates().filter(|c| c.not_after <= now).map(|c| &c.subject).collect();
        warnings.extend((!expired.is_empty()).then(|| format!("expired: {}", some_of(expired, 5))));
        warnings.into_iter().collect()
    }
}
