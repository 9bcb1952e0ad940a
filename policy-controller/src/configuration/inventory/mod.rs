//! What a policy manages and what it created: all that pruning goes by.

mod records;
mod release;

use std::collections::{BTreeMap, btree_map};

use common::{
    api::{Key, Kind},
    objects::{metadata::annotation, prune::ObjectId},
};
use kube::core::{ObjectMeta, Selector};
use serde::{Deserialize, Serialize};

pub use self::{records::Records, release::Doomed};
use super::{
    api::PolicyStatus,
    finding::{Evaluation, Verdict},
};

/// On an object that a policy created.
const CREATED_BY: &str = "ballast.dev/created-by";
/// Beside it: the UID of the namesake that was on record then. A copy of our object bears the
/// first mark too, but does not name what is on record now.
const REPLACES: &str = "ballast.dev/replaces";
pub const MARKS: [&str; 2] = [CREATED_BY, REPLACES];

/// How the policy came by an object, which decides whether it may ever be pruned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Hold {
    /// It has only been looked at.
    #[default]
    Observed,
    /// Enforced by name.
    Named,
    /// Enforced because its labels matched.
    Selected(Selector),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub api_version: String,
    /// `None` until the object has been seen. Only its marks can then say whose it is.
    pub uid: Option<String>,
    pub created: bool,
    pub hold: Hold,
}

type Items = BTreeMap<ObjectId, Item>;

pub struct Inventory {
    policy: Key,
    items: Items,
    /// What its record in the cluster holds, if it has one.
    recorded: Option<Items>,
}

impl Inventory {
    /// From a status of ours, or one that Open Cluster Management's controller left. That one does
    /// not say what was enforced by name, so at first only what it created can be pruned.
    pub fn of_status(policy: &Key, status: &PolicyStatus) -> Self {
        let is_ours = status.standard.ready().is_some();
        let items = status.related_objects.iter().filter_map(|related| {
            let properties = related.properties.as_ref()?;
            let is_named = (is_ours || properties.created_by_policy) && !properties.only_informed;
            let item = Item {
                api_version: related.object.api_version.clone(),
                uid: Some(properties.uid.clone()),
                created: properties.created_by_policy,
                hold: if is_named { Hold::Named } else { Hold::Observed },
            };
            Some((related.object.id(), item))
        });
        Self { policy: policy.clone(), items: items.collect(), recorded: None }
    }

    /// For objects from files, which have no UIDs: adds those that bear the policy's mark.
    pub fn match_files<'a>(
        &mut self,
        objects: impl Iterator<Item = (&'a ObjectId, &'a str, &'a ObjectMeta)>,
    ) {
        self.items.values_mut().for_each(|item| item.uid = Some(String::new()));
        for (id, api_version, meta) in objects {
            if self.is_marked(meta) {
                self.expect_later(id.clone(), api_version);
            }
        }
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Item> {
        self.items.get(id)
    }

    /// The object is about to be created. Returns whether that is not on record yet.
    pub fn expect(&mut self, kind: &Kind, key: &Key) -> bool {
        let id = ObjectId::new(kind, key.clone());
        let is_recorded = self.recorded.as_ref().is_some_and(|recorded| recorded.contains_key(&id));
        self.expect_later(id, &kind.resource.api_version);
        !is_recorded
    }

    pub fn expect_later(&mut self, id: ObjectId, api_version: &str) {
        if let btree_map::Entry::Vacant(place) = self.items.entry(id) {
            place.insert(Item { api_version: api_version.to_owned(), ..Item::default() });
        }
    }

    /// The object exists. Returns whether it is not on record as it is.
    pub fn see(&mut self, kind: &Kind, live: &ObjectMeta) -> bool {
        let id = ObjectId::new(kind, Key::of(live));
        let (created, uid) = (self.is_ours(&id, live), Some(live.uid.clone().unwrap_or_default()));
        let is_recorded =
            self.recorded.as_ref().and_then(|recorded| recorded.get(&id)).is_some_and(|item| item.uid == uid);
        let known = self.items.remove(&id).filter(|known| known.uid == uid);
        let hold = known.map_or(if created { Hold::Named } else { Hold::Observed }, |known| known.hold);
        self.items.insert(id, Item { api_version: kind.resource.api_version.clone(), uid, created, hold });
        !is_recorded
    }

    /// Marks an object that is about to be created, unless it only stands in for the user's.
    pub fn mark(&self, id: &ObjectId, object: &mut ObjectMeta, may_replace: bool) {
        let known = self.items.get(id).filter(|item| item.uid.is_some());
        let annotations = object.annotations.get_or_insert_default();
        annotations.retain(|key, _| !MARKS.contains(&key.as_str()));
        if !may_replace || known.is_none_or(|known| known.created) {
            annotations.insert(CREATED_BY.to_owned(), self.mark_of(&id.key));
            annotations.extend(known.and_then(|known| Some((REPLACES.to_owned(), known.uid.clone()?))));
        }
    }

    /// Takes in what an evaluation found. Nothing is let go here.
    pub fn update(&mut self, evaluation: &Evaluation) {
        for finding in evaluation.findings() {
            match (&finding.live, &finding.verdict) {
                (Some(live), _) => {
                    self.see(&finding.kind, &live.metadata);
                    if let Some(item) =
                        self.items.get_mut(&finding.id()).filter(|_| finding.hold != Hold::Observed)
                    {
                        item.hold = finding.hold.clone();
                    }
                }
                // It may well exist, so what was known of it stands.
                (None, Verdict::Failed(_)) => {}
                (None, _) => drop(self.items.remove(&finding.id())),
            }
        }
    }

    /// Whether the policy created this very object.
    fn is_ours(&self, id: &ObjectId, live: &ObjectMeta) -> bool {
        match self.items.get(id) {
            Some(Item { uid: Some(uid), created, .. }) if uid == live.uid.as_deref().unwrap_or_default() => {
                *created
            }
            Some(Item { uid: Some(uid), .. }) => {
                self.is_marked(live) && annotation(live, REPLACES) == Some(uid)
            }
            _ => self.is_marked(live),
        }
    }

    fn is_marked(&self, live: &ObjectMeta) -> bool {
        annotation(live, CREATED_BY).is_some_and(|mark| mark == self.mark_of(&Key::of(live)))
    }

    /// It names the object too, so that a copy under another name is not taken for ours.
    fn mark_of(&self, object: &Key) -> String {
        format!("{} as {object}", self.policy)
    }
}

#[cfg(test)]
mod tests;
