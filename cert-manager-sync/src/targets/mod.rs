//! Keeps one copy of a bundle in each namespace.

mod content;

use std::collections::HashSet;

use common::{
    api::Key,
    cache::{Cache, Caches, Watch},
    objects::{
        Fit, adopt, apply, is_applied,
        metadata::{controller_of, label},
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::fit_name,
        write,
    },
    reconcile::{Failure, Pass, is_paused},
};
use k8s_openapi::{api::core::v1::Namespace, jiff::Timestamp};
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde_json::json;

pub use self::content::{Content, Copy};

/// Says which bundle an object is a copy of.
pub const BUNDLE_LABEL: &str = "trust.ballast.dev/bundle";
const TRUST_MANAGER_GROUP: &str = "trust.cert-manager.io/";

pub fn label_value(bundle_id: &str) -> String {
    fit_name(bundle_id.to_owned(), 63)
}

/// What became of a copy, or would in a dry run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Unchanged,
    Created,
    Updated,
    /// It differs, and its annotation says to leave it.
    Paused,
    /// It may hold certificates of a source that cannot be read.
    Held,
    /// trust-manager still writes it. It is safe from the deletion of its Bundle.
    SharedAndCurrent,
    SharedAndStale,
}

/// One watch for each name that copies have. It sees other people's objects of that name too.
pub fn cache<K: Copy>(pass: &Pass, caches: &Caches<String, K>, name: &str) -> Cache<K> {
    caches.get(pass, name.to_owned(), || Watch::all().named(name).trimming(K::digest_values))
}

pub struct Writer<'a, K> {
    pub pass: &'a Pass,
    pub cache: Cache<K>,
    pub content: Content<K>,
    /// The labels of other bundles that exist, if taking over is allowed at all.
    pub adopt_unless: Option<&'a [String]>,
    pub dry_run: bool,
    /// The objects that are sources, which a copy must never replace.
    pub sources: HashSet<&'a str>,
    /// While a source is in doubt: no object is adopted, and none from before this time replaced.
    pub in_doubt_before: Option<Timestamp>,
    /// The UIDs of the last pass's copies. `kubectl replace` leaves nothing else to know them by.
    pub known: &'a HashSet<String>,
}

impl<K: Copy> Writer<'_, K> {
    /// Also returns the copy's UID, if it is ours.
    pub async fn write(&self, namespace: &Namespace) -> Result<(Outcome, Option<String>), Failure> {
        let key = Key::new(namespace.name_any(), self.content.name());
        let outcome = match self.cache.get(self.pass, &key).await? {
            None => Outcome::Created,
            Some(live) if self.is_ours(&live) => match self.compare(&live) {
                Outcome::Updated => Outcome::Updated,
                left_alone => return Ok((left_alone, live.uid())),
            },
            Some(live) => {
                let name = format!("{} {key}", K::kind(&()));
                match self
                    .take_over(&name, &live, namespace)
                    .await
                    .map_err(|failure| failure.context(&name))?
                {
                    Outcome::Updated => Outcome::Updated,
                    left_alone => return Ok((left_alone, None)),
                }
            }
        };
        if self.dry_run {
            return Ok((outcome, None));
        }
        let copy = self.content.in_namespace(namespace.name_any());
        Ok((outcome, apply(self.pass, &self.cache, copy, Fit::Shared).await?.object.uid()))
    }

    /// The namespaces that are not chosen any more, and keep a copy that is out of date.
    pub async fn left_behind(&self, chosen: &HashSet<String>) -> Result<Vec<String>, Failure> {
        let copies = self.cache.all(self.pass).await?;
        let outdated = copies.iter().filter(|copy| self.is_ours(copy) && !self.content.is_held_by(copy));
        Ok(outdated
            .filter_map(|copy| copy.namespace())
            .filter(|namespace| !chosen.contains(namespace))
            .collect())
    }

    fn compare(&self, live: &K) -> Outcome {
        if self.content.is_held_by(live) {
            Outcome::Unchanged
        } else if is_paused(live.meta()) {
            Outcome::Paused
        } else if live.creation_timestamp().map(|created| created.0) < self.in_doubt_before {
            Outcome::Held
        } else {
            Outcome::Updated
        }
    }

    fn is_ours(&self, live: &K) -> bool {
        // With the label gone, the digest still tells a copy from whatever else Ballast has applied.
        let is_marked = label(live.meta(), BUNDLE_LABEL).map_or_else(
            || live.annotations().contains_key(content::CONTENT),
            |holder| holder == self.content.label(),
        );
        is_marked && is_applied(live.meta()) && controller_of(live.meta()).is_none()
    }

    async fn take_over(&self, name: &str, live: &K, namespace: &Namespace) -> Result<Outcome, Failure> {
        let refuse = |why: String| Err(Failure::blocked("NotOurs", why));
        let holder = label(live.meta(), BUNDLE_LABEL).filter(|holder| *holder != self.content.label());
        if self.sources.contains(name) {
            return refuse("it is a source of this bundle; choose another target name".to_owned());
        } else if label(live.meta(), crate::sync::HISTORY_LABEL).is_some() {
            return refuse("it is a bundle's history; choose another target name".to_owned());
        }
        let was_ours = holder.is_none() && live.uid().is_some_and(|uid| self.known.contains(&uid));
        let Some(other_bundles) = self.adopt_unless.or(was_ours.then_some(&[])) else {
            let whose = holder.map_or("someone else made it".to_owned(), |holder| {
                format!("it is a copy of the bundle {holder}")
            });
            return refuse(format!("{whose}; choose another target name, or ask to adopt it"));
        };
        if let Some(holder) = holder.filter(|holder| other_bundles.iter().any(|other| other == holder)) {
            return refuse(format!("it is a copy of the TrustBundle {holder}; delete that first"));
        }
        match controller_of(live.meta()) {
            Some(owner) if owner.api_version.starts_with(TRUST_MANAGER_GROUP) => {
                self.share(live, namespace).await
            }
            Some(owner) => {
                refuse(format!("it belongs to {} {}; choose another target name", owner.kind, owner.name))
            }
            None if self.in_doubt_before.is_some() && !was_ours => Ok(Outcome::Held),
            None if self.dry_run => Ok(Outcome::Updated),
            None => {
                // With our label, so that it is ours even if the write that follows fails.
                let marks = json!({"metadata": {
                    "labels": {BUNDLE_LABEL: self.content.label(), format!("{TRUST_MANAGER_GROUP}bundle"): null},
                    "annotations": {format!("{TRUST_MANAGER_GROUP}hash"): null},
                }});
                adopt(self.pass, &self.cache, live.meta(), marks).await.map(|()| Outcome::Updated)
            }
        }
    }

    /// trust-manager undoes any edit to what it wrote, and its Bundle's deletion takes the copy
    /// along. A second owner that never goes, the namespace, saves the copy without a fight.
    async fn share(&self, live: &K, namespace: &Namespace) -> Result<Outcome, Failure> {
        let mut owners = live.owner_references().to_vec();
        if !self.dry_run && !owners.iter().any(|owner| Some(&owner.uid) == namespace.metadata.uid.as_ref()) {
            let unknown = || {
                Failure::blocked(
                    "NotOurs",
                    "adopting from trust-manager needs a controller without --namespace",
                )
            };
            owners.push(namespace.owner_ref(&()).ok_or_else(unknown)?);
            write::field(self.pass, &self.cache, live.meta(), "/metadata/ownerReferences", &owners).await?;
        }
        Ok(if self.content.has_same_certificates(live) {
            Outcome::SharedAndCurrent
        } else {
            Outcome::SharedAndStale
        })
    }
}

/// Deletes the bundle's copies in `cache` that are not wanted, and says whether any was left.
pub async fn prune_copies<K: Copy>(
    pass: &Pass,
    cache: &Cache<K>,
    bundle_id: &str,
    wanted: &Wanted,
) -> Result<bool, Failure> {
    let (all, ours) = (cache.all(pass).await?, label_value(bundle_id));
    let unwanted: Vec<_> = all
        .iter()
        .map(|copy| copy.meta())
        .filter(|copy| {
            label(copy, BUNDLE_LABEL) == Some(&ours) && is_applied(copy) && controller_of(copy).is_none()
        })
        .filter(|copy| !wanted.contains(&ObjectId::new(cache.kind(), Key::of(copy))))
        .collect();
    prune(
        pass,
        wanted,
        unwanted.iter().filter_map(|copy| Deletion::of(cache.kind(), copy, Consent::Marked)).collect(),
    )
    .await?;
    Ok(!unwanted.is_empty())
}
