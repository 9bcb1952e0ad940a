//! What a bundle has held, and the rules by which certificates stay. No client, and no clock.

use std::collections::{BTreeMap, BTreeSet};

use common::{
    pki::{self, Bundle, Certificate},
    reconcile::Failure,
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    api::Departure,
    sources::{Holder, Reading},
};

const FORMAT: u32 = 1;
const RECORD_KEY: &str = "history.json";
const CERTIFICATES_KEY: &str = "certificates.pem";

pub struct Rules {
    /// `None` keeps it until it expires.
    pub keep_renewed: Option<SignedDuration>,
    pub keep_removed: SignedDuration,
    pub drop_expired: bool,
    pub dropped: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    record: Record,
    certificates: BTreeMap<String, Certificate>,
}

/// Stored by users: every later release must read this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    format: u32,
    /// What each object held when it was last good.
    sources: Vec<Held>,
    /// By fingerprint.
    retained: BTreeMap<String, Retained>,
    /// Every source has been good at one time, so the history knows all that a copy may hold.
    #[serde(default)]
    has_been_whole: bool,
    /// The kinds and names that copies have had, while some may remain to be deleted.
    targets: BTreeSet<(Holder, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Held {
    source: String,
    object: Option<String>,
    sha256: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Retained {
    /// The objects that held it last.
    from: BTreeSet<String>,
    reason: Departure,
    since: Timestamp,
}

impl Held {
    /// An object stays the same place whichever source names it.
    fn place(&self) -> &String {
        self.object.as_ref().unwrap_or(&self.source)
    }

    fn stands_for(&self, reading: &Reading) -> bool {
        if reading.object.is_some() { self.object == reading.object } else { self.source == reading.source }
    }
}

impl History {
    pub fn from_data(data: &BTreeMap<String, String>) -> Result<Self, String> {
        let value = |key| data.get(key).ok_or(format!("it has no {key}"));
        let record: Record = serde_json::from_str(value(RECORD_KEY)?).map_err(|error| error.to_string())?;
        if record.format != FORMAT {
            return Err(format!("it has format {}, from a later release", record.format));
        }
        let read = pki::read(value(CERTIFICATES_KEY)?.as_bytes()).map_err(|error| error.to_string())?;
        let history = Self {
            record,
            certificates: read.certificates.into_iter().map(|c| (c.sha256.clone(), c)).collect(),
        };
        let lost = history.fingerprints().find(|sha256| !history.certificates.contains_key(*sha256)).cloned();
        lost.map_or(Ok(history), |sha256| Err(format!("it lacks the certificate {sha256}")))
    }

    pub fn to_data(&self) -> serde_json::Result<BTreeMap<String, String>> {
        let pem = self.certificates.values().map(Certificate::to_pem).collect();
        Ok([
            (RECORD_KEY.to_owned(), serde_json::to_string(&self.record)?),
            (CERTIFICATES_KEY.to_owned(), pem),
        ]
        .into())
    }

    pub fn targets(&mut self) -> &mut BTreeSet<(Holder, String)> {
        &mut self.record.targets
    }

    /// The history after these readings.
    pub fn advance(&self, readings: &[Reading], rules: &Rules, now: Timestamp) -> Self {
        let mut next = Self {
            record: Record { format: FORMAT, targets: self.record.targets.clone(), ..Record::default() },
            certificates: self.certificates.clone(),
        };
        let mut held = BTreeSet::new();
        for reading @ Reading { source, object, result, .. } in readings {
            match result {
                Ok(bundle) => {
                    for certificate in bundle.certificates() {
                        held.insert(Held {
                            source: source.clone(),
                            object: object.clone(),
                            sha256: certificate.sha256.clone(),
                        });
                        next.certificates.insert(certificate.sha256.clone(), certificate.clone());
                    }
                }
                Err(_) => {
                    let last_good = self.record.sources.iter().filter(|old| old.stands_for(reading));
                    held.extend(last_good.map(|old| Held { source: source.clone(), ..old.clone() }));
                }
            }
        }
        // A source that has never been good may be a mistyped edit of one that was.
        let was_good = |reading: &Reading| held.iter().any(|held| held.source == reading.source);
        if readings.iter().any(|reading| reading.result.is_err() && !was_good(reading)) {
            let is_read = |old: &&Held| readings.iter().any(|reading| reading.source == old.source);
            held.extend(self.record.sources.iter().filter(|old| !is_read(old)).cloned());
        }
        next.record.sources = held.into_iter().collect();
        next.record.has_been_whole = self.record.has_been_whole || !next.is_in_doubt(readings);
        // Before the drop: a successor that is dropped is all the more reason to keep its predecessor.
        next.record.retained = next.retain(self, rules, now);
        next.record.sources.retain(|held| !rules.dropped.contains(&held.sha256));
        let wanted: BTreeSet<_> = next.fingerprints().cloned().collect();
        next.certificates.retain(|sha256, _| wanted.contains(sha256));
        next
    }

    /// Whether some source, or one of its objects, is bad, and nothing is known of what it held.
    pub fn is_in_doubt(&self, readings: &[Reading]) -> bool {
        // What is known of a source may be of only some of its objects, and inline sources share an identity.
        let is_ambiguous = |bad: &Reading| {
            let has_a_twin =
                || readings.iter().any(|other| other.source == bad.source && other.result.is_ok());
            bad.object.is_none() && (!self.record.has_been_whole || has_a_twin())
        };
        let is_known = |bad: &Reading| self.record.sources.iter().any(|held| held.stands_for(bad));
        readings
            .iter()
            .filter(|reading| reading.result.is_err())
            .any(|bad| is_ambiguous(bad) || !is_known(bad))
    }

    pub fn has_been_whole(&self) -> bool {
        self.record.has_been_whole
    }

    /// The sources that have left the spec, and stay while another is in doubt.
    pub fn held_over(&self, readings: &[Reading]) -> BTreeSet<&str> {
        let sources = self.record.sources.iter().map(|held| held.source.as_str());
        sources.filter(|source| !readings.iter().any(|reading| reading.source == *source)).collect()
    }

    /// Of what `before` had and no source holds now, what stays.
    fn retain(&self, before: &Self, rules: &Rules, now: Timestamp) -> BTreeMap<String, Retained> {
        let since = Timestamp::from_second(now.as_second()).unwrap_or(now);
        let mut retained = before.record.retained.clone();
        for old in &before.record.sources {
            let departed = Retained { from: BTreeSet::new(), reason: Departure::Removed, since };
            retained.entry(old.sha256.clone()).or_insert(departed).from.insert(old.place().clone());
        }
        let current: BTreeSet<_> = self.record.sources.iter().map(|held| &held.sha256).collect();
        let subject = |sha256: &String| self.certificates.get(sha256).map(|certificate| &certificate.subject);
        retained.retain(|sha256, entry| {
            if current.contains(sha256) || rules.dropped.contains(sha256) {
                return false;
            }
            let succeeds =
                |held: &Held| entry.from.contains(held.place()) && subject(&held.sha256) == subject(sha256);
            let reason = if self.record.sources.iter().any(succeeds) {
                Departure::Renewed
            } else {
                Departure::Removed
            };
            if entry.reason != reason {
                (entry.reason, entry.since) = (reason, since);
            }
            self.certificates.get(sha256).is_some_and(|certificate| until(entry, certificate, rules) > now)
        });
        retained
    }

    /// What the copies must hold. It is never empty.
    pub fn bundle(&self, rules: &Rules, now: Timestamp) -> Result<Bundle, Failure> {
        let is_valid = |certificate: &&Certificate| certificate.not_after > now;
        let filtered =
            rules.drop_expired && self.certificates.values().any(|certificate| is_valid(&certificate));
        let mut bundle = Bundle::default();
        bundle.extend(
            self.certificates.values().filter(|certificate| !filtered || is_valid(certificate)).cloned(),
        );
        match self.certificates.is_empty() {
            true => Err(Failure::blocked(
                "NoCertificates",
                "no source holds a certificate, so the copies stay as they are",
            )),
            false => Ok(bundle),
        }
    }

    pub fn retained<'a>(
        &'a self,
        rules: &'a Rules,
    ) -> impl Iterator<Item = (&'a Certificate, Departure, Timestamp)> {
        self.record.retained.iter().filter_map(|(sha256, entry)| {
            let certificate = self.certificates.get(sha256)?;
            Some((certificate, entry.reason, until(entry, certificate, rules)))
        })
    }

    /// When time alone next changes the bundle or its warnings.
    pub fn next_change(&self, rules: &Rules, now: Timestamp) -> Option<Timestamp> {
        let expiries = self.certificates.values().map(|certificate| certificate.not_after);
        self.retained(rules).map(|(.., until)| until).chain(expiries).filter(|time| *time > now).min()
    }

    fn fingerprints(&self) -> impl Iterator<Item = &String> {
        self.record.sources.iter().map(|held| &held.sha256).chain(self.record.retained.keys())
    }
}

/// Derived, not stored, so that a changed period applies to what is retained already.
fn until(entry: &Retained, certificate: &Certificate, rules: &Rules) -> Timestamp {
    let period = match entry.reason {
        Departure::Renewed => rules.keep_renewed,
        Departure::Removed => Some(rules.keep_removed),
    };
    let end = period.and_then(|period| entry.since.checked_add(period).ok());
    end.map_or(certificate.not_after, |end| end.min(certificate.not_after))
}

#[cfg(test)]
mod tests;
