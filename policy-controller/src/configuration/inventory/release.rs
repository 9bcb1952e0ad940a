//! Decides what goes when a policy stops wanting it.

use std::collections::HashSet;

use common::{
    api::Kind,
    objects::prune::{Consent, Deletion, ObjectId, Wanted},
    reconcile::{Failure, is_paused},
};
use kube::{ResourceExt, core::SelectorExt};

use super::{Hold, Inventory, Item};
use crate::configuration::{
    api::{ConfigurationPolicy, Pruning},
    cluster::{Cluster, Object},
};

/// An object that exists, and that the policy's `pruneObjectBehavior` says must go.
pub struct Doomed {
    pub id: ObjectId,
    pub kind: Kind,
    pub live: Object,
}

impl Doomed {
    /// `None` once it is on its way.
    pub fn deletion(&self) -> Option<Deletion> {
        let uid = self.live.metadata.uid.as_deref().unwrap_or_default();
        Deletion::of(&self.kind, &self.live.metadata, Consent::Recorded { uid })
    }
}

impl Inventory {
    pub async fn doomed(
        &self,
        policy: &ConfigurationPolicy,
        wanted: &Wanted,
        cluster: &Cluster<'_>,
    ) -> Result<Vec<Doomed>, Failure> {
        if !policy.prunes() {
            return Ok(Vec::new());
        }
        let unwanted: Vec<_> = self.items.iter().filter(|(id, _)| !wanted.contains(id)).collect();
        // An `apiVersion` that changes its group may still mean the same object.
        let namesakes: HashSet<_> =
            wanted.iter().filter(|_| !unwanted.is_empty()).map(|id| (&id.kind, &id.key)).collect();
        let candidates = unwanted
            .into_iter()
            .filter(|(id, item)| !namesakes.contains(&(&id.kind, &id.key)) && may_go(policy, item));
        let reads: Vec<_> =
            candidates.map(|(id, item)| Box::pin(self.find_doomed(policy, id, item, cluster))).collect();
        cluster.concurrently(reads).await.into_iter().filter_map(Result::transpose).collect()
    }

    async fn find_doomed(
        &self,
        policy: &ConfigurationPolicy,
        id: &ObjectId,
        item: &Item,
        cluster: &Cluster<'_>,
    ) -> Result<Option<Doomed>, Failure> {
        // A kind that is no longer served has no objects.
        let Some(kind) = cluster.kind(&item.api_version, &id.kind).await? else { return Ok(None) };
        if kind.namespaced != id.key.namespace.is_some() {
            return Ok(None);
        }
        let live = cluster.get(&kind, &id.key).await?.filter(|live| self.covers(policy, id, item, live));
        Ok(live.map(|live| Doomed { id: id.clone(), kind, live }))
    }

    /// Never a successor of the object that the policy knew, unless the policy made that too.
    pub(super) fn covers(
        &self,
        policy: &ConfigurationPolicy,
        id: &ObjectId,
        item: &Item,
        live: &Object,
    ) -> bool {
        let is_known = item.uid.as_deref() == Some(live.metadata.uid.as_deref().unwrap_or_default());
        let is_managed = match &item.hold {
            Hold::Selected(selector) if !selector.matches(live.labels()) => return false,
            hold => is_known && *hold != Hold::Observed,
        };
        let takes_all = policy.spec.prune_object_behavior == Pruning::DeleteAll;
        !is_paused(&live.metadata) && (self.is_ours(id, &live.metadata) || takes_all && is_managed)
    }

    /// Forgets what is not wanted, once any deletions have been accepted.
    pub fn let_go(&mut self, wanted: &Wanted) {
        self.items.retain(|id, _| wanted.contains(id));
    }
}

/// Spares a read of what could not go anyway.
pub(super) fn may_go(policy: &ConfigurationPolicy, item: &Item) -> bool {
    match item.hold {
        // That it no longer matches, or that the selector has changed, asks for no deletion.
        Hold::Selected(_) => policy.metadata.deletion_timestamp.is_some(),
        Hold::Observed => item.uid.is_none() || item.created,
        Hold::Named => true,
    }
}
