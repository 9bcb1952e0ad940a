//! The only code that deletes.
//!
//! [`prune`] needs a [`Wanted`], which only an error-free plan yields, and a [`Deletion`] for
//! each object, which only the user's consent yields. It refuses a pass in which any read failed,
//! or that a late watch has misled.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    fmt,
};

use kube::core::{
    ObjectMeta,
    params::{DeleteParams, Preconditions},
};
use tracing::info;

use super::metadata::owner_uid;
use crate::{
    api::{ApiError, Key, Kind, Verb},
    cache::{Cache, Cached},
    reconcile::{Failure, Pass, is_paused},
};

/// An object's identity. It has no version, so a changed `apiVersion` is still the same object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    pub kind: String,
    pub key: Key,
    pub group: String,
}

impl ObjectId {
    pub fn new(kind: &Kind, key: Key) -> Self {
        Self { kind: kind.name().to_owned(), key, group: kind.resource.group.clone() }
    }

    pub fn at_version(api_version: &str, kind: &str, key: Key) -> Self {
        let group = api_version.rsplit_once('/').map_or("", |(group, _)| group);
        Self { kind: kind.to_owned(), key, group: group.to_owned() }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.key)
    }
}

/// Everything that a plan wants to exist.
pub struct Wanted(BTreeSet<ObjectId>);

impl Wanted {
    /// One error anywhere in the plan, and there is nothing to prune by.
    pub fn from_plan<E>(plan: impl IntoIterator<Item = Result<ObjectId, E>>) -> Result<Self, E> {
        plan.into_iter().collect::<Result<_, _>>().map(Self)
    }

    /// For candidates that are each named outright, and not found by comparing with a plan.
    pub fn nothing() -> Self {
        Self(BTreeSet::new())
    }

    /// An owner that is being deleted wants nothing.
    pub fn after_deletion(owner: &ObjectMeta) -> Option<Self> {
        owner.deletion_timestamp.as_ref().map(|_| Self::nothing())
    }

    pub fn iter(&self) -> impl Iterator<Item = &ObjectId> {
        self.0.iter()
    }

    pub fn contains(&self, id: &ObjectId) -> bool {
        self.0.contains(id)
    }
}

/// What the user has agreed to lose.
#[derive(Clone, Copy, Debug)]
pub enum Consent<'a> {
    /// What we generate for this owner exists only because its spec says so.
    GeneratedFor(&'a ObjectMeta),
    /// The user opted in to deleting what is on record, and the object with this UID is.
    Recorded { uid: &'a str },
    /// The user opted in to deleting whatever bears our mark.
    Marked,
}

/// Permission to delete one object as it was read, and no successor of the same name.
#[derive(Debug)]
pub struct Deletion {
    kind: Kind,
    id: ObjectId,
    uid: String,
    version: Option<String>,
}

impl Deletion {
    /// `None` if the consent does not cover the live object, or it is paused or going already.
    pub fn of(kind: &Kind, live: &ObjectMeta, consent: Consent<'_>) -> Option<Self> {
        let uid = live.uid.clone()?;
        let covered = match consent {
            Consent::GeneratedFor(owner) => {
                owner_uid(live).is_some_and(|uid| Some(uid) == owner.uid.as_deref())
            }
            Consent::Recorded { uid: recorded } => recorded == uid,
            Consent::Marked => true,
        };
        let deletable = covered && !is_paused(live) && live.deletion_timestamp.is_none();
        deletable.then(|| Self {
            kind: kind.clone(),
            id: ObjectId::new(kind, Key::of(live)),
            uid,
            version: live.resource_version.clone(),
        })
    }

    async fn send(self, pass: &Pass) -> Result<(), Failure> {
        let preconditions = Preconditions { uid: Some(self.uid.clone()), resource_version: self.version };
        let params = DeleteParams::background().preconditions(preconditions);
        let Key { namespace, name } = &self.id.key;
        let request = self.kind.requests(namespace.as_deref()).delete(name, &params);
        match pass.server.send(Verb::Delete, request).await {
            Ok(_) => info!("deleted {}", self.id),
            // It is gone. A conflict, from an edit or a namesake in its place, is a race: the next pass sees it.
            Err(ApiError::NotFound(_)) => {}
            Err(error) => return Err(Failure::from(error).context(format_args!("cannot delete {}", self.id))),
        }
        pass.server.deleted.lock().add(self.uid);
        Ok(())
    }
}

/// The UIDs that we have deleted lately. A cache shows them as alive until its watch catches up.
#[derive(Default)]
pub(crate) struct RecentlyDeleted {
    uids: HashSet<String>,
    oldest_first: VecDeque<String>,
}

impl RecentlyDeleted {
    /// Forgetting one costs no more than a repeated request.
    const MOST: usize = 4096;

    fn add(&mut self, uid: String) {
        self.uids.insert(uid.clone());
        self.oldest_first.push_back(uid);
        if let Some(forgotten) = self.oldest_first.pop_front_if(|_| self.uids.len() > Self::MOST) {
            self.uids.remove(&forgotten);
        }
    }
}

impl Pass {
    /// Whether we have deleted an object that a cache may still show.
    pub fn has_deleted(&self, object: &ObjectMeta) -> bool {
        object.uid.as_ref().is_some_and(|uid| self.server.deleted.lock().uids.contains(uid))
    }
}

/// Deletes the candidates that are not wanted. Without `Ok`, assume that they all remain.
pub async fn prune(pass: &Pass, wanted: &Wanted, candidates: Vec<Deletion>) -> Result<(), Failure> {
    let is_due = |candidate: &Deletion| {
        !wanted.contains(&candidate.id) && !pass.server.deleted.lock().uids.contains(&candidate.uid)
    };
    let unwanted: Vec<_> = candidates.into_iter().filter(is_due).collect();
    if let Some(first) = unwanted.first().filter(|_| pass.had_failed_read()) {
        let message = format!("{} stays until everything that the plan depends on can be read", first.id);
        return Err(Failure::blocked("PruningDeferred", message));
    }
    if !unwanted.is_empty() {
        let namespaces =
            unwanted.iter().filter_map(|deletion| deletion.id.key.namespace.as_deref()).collect();
        pass.check_namespaces_are_current(namespaces).await?;
        pass.check_is_current().await?;
        pass.note_rewrite();
    }
    let deletions: Vec<_> = unwanted.into_iter().map(|deletion| deletion.send(pass)).collect();
    Failure::worst(pass.concurrently(deletions).await.into_iter().filter_map(Result::err))
}

/// Deletes the objects of one kind that were generated for `owner` and are not in `planned`,
/// which must be all that its plan holds of that kind.
pub async fn prune_children<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    owner: &ObjectMeta,
    planned: &[K],
) -> Result<(), Failure> {
    let kind = cache.kind();
    let wanted = Wanted(planned.iter().map(|object| ObjectId::new(kind, Key::of(object.meta()))).collect());
    let children = cache.controlled_by(pass, owner.uid.as_deref().unwrap_or_default()).await?;
    let candidates =
        children.iter().filter_map(|child| Deletion::of(kind, child.meta(), Consent::GeneratedFor(owner)));
    prune(pass, &wanted, candidates.collect()).await
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::ConfigMap;

    use super::*;
    use crate::{
        objects::metadata::{child_of, map},
        reconcile::PAUSED,
    };

    fn with_uid(uid: &str) -> ObjectMeta {
        ObjectMeta { uid: Some(uid.into()), ..ObjectMeta::default() }
    }

    fn allowed(live: &ObjectMeta, consent: Consent<'_>) -> bool {
        Deletion::of(&Kind::of::<ConfigMap>(), live, consent).is_some()
    }

    #[test]
    fn consent_covers_only_the_object_that_it_was_given_for() {
        let owner = ConfigMap { metadata: with_uid("owner"), ..ConfigMap::default() };
        let child = ObjectMeta { uid: Some("child".into()), ..child_of(&owner, "child") };
        assert!(allowed(&child, Consent::GeneratedFor(&owner.metadata)));
        assert!(!allowed(&child, Consent::GeneratedFor(&with_uid("namesake"))));
        assert!(!allowed(&with_uid("orphan"), Consent::GeneratedFor(&owner.metadata)));
        assert!(allowed(&child, Consent::Recorded { uid: "child" }));
        assert!(!allowed(&child, Consent::Recorded { uid: "predecessor" }));
    }

    #[test]
    fn a_paused_object_is_never_deleted() {
        let paused = ObjectMeta { annotations: Some(map([(PAUSED, "true")])), ..with_uid("a") };
        assert!(!allowed(&paused, Consent::Marked));
    }

    #[test]
    fn only_a_whole_plan_or_a_deleted_owner_says_what_is_wanted() {
        let id = ObjectId::new(&Kind::of::<ConfigMap>(), Key::new("a", "b"));
        assert!(Wanted::from_plan([Ok(id), Err("a template failed")]).is_err());
        assert!(Wanted::after_deletion(&with_uid("alive")).is_none());
    }
}
