//! A cache's contents. It hears of objects from two sides, the watch and replies to our own
//! requests, in either order; resourceVersions decide which is newer.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};

use super::{
    Cached,
    decode::{Decoded, Version},
    pages::PAGE_SIZE,
    selections::{SelectionId, Selections},
    watch::Keep,
};
use crate::{
    api::Key,
    objects::metadata::{Map, owner_uid},
    reconcile::{PassId, Queue, Waker},
};

const A_MOMENT: Duration = Duration::from_millis(300);

/// What a pass can read, and so be woken by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    /// Only the cache's own health.
    Nothing,
    All,
    Namespace(String),
    Controller(String),
    Object(Key),
    /// An object that comes to match. A member's changes are its own topic.
    Selection(SelectionId),
    /// Any change, to an object that is not held too.
    Anything,
}

/// Identifies one version of one object, so that a pass can recognise its own write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Change(pub KeyHash, pub Version);

/// Keyed at random for each cache, so that nobody can craft a collision.
type KeyHash = u64;

pub(super) enum Lookup<K> {
    Held(Decoded<K>),
    NotHeld,
    Absent,
    OutOfScope,
}

/// Which objects exist in one scope, at 16 bytes each whether or not they are held.
#[derive(Default)]
struct Ledger {
    versions: HashMap<KeyHash, Version>,
    /// The watch has delivered everything up to here.
    horizon: Version,
}

pub(super) struct Store<K> {
    hasher: RandomState,
    ledgers: BTreeMap<Option<String>, Ledger>,
    keep: Keep<K>,
    held: BTreeMap<Key, Decoded<K>>,
    by_controller: BTreeSet<(String, Key)>,
    subscribers: BTreeMap<(Topic, PassId), Waker>,
    selections: Selections,
    queue: Option<Arc<Queue>>,
    pub changed_at: Option<Instant>,
    /// Oldest first.
    lost: VecDeque<(KeyHash, Instant)>,
}

impl<K: Cached> Store<K> {
    pub fn new(scopes: &[Option<String>], keep: Keep<K>) -> Self {
        Self {
            hasher: RandomState::new(),
            ledgers: scopes.iter().map(|scope| (scope.clone(), Ledger::default())).collect(),
            keep,
            held: BTreeMap::new(),
            by_controller: BTreeSet::new(),
            subscribers: BTreeMap::new(),
            selections: Selections::default(),
            queue: None,
            changed_at: None,
            lost: VecDeque::new(),
        }
    }

    pub fn lookup(&mut self, key: &Key) -> Lookup<K> {
        if let Some(object) = self.held.get(key) {
            return Lookup::Held(object.clone());
        }
        let hash = self.hash(key);
        match self.ledger(&key.namespace) {
            Some(ledger) if ledger.versions.contains_key(&hash) => Lookup::NotHeld,
            Some(_) => Lookup::Absent,
            None => Lookup::OutOfScope,
        }
    }

    pub fn list(&self, topic: &Topic) -> Vec<Decoded<K>> {
        let objects: Vec<_> = match topic {
            Topic::Nothing | Topic::Selection(_) | Topic::Anything => Vec::new(),
            Topic::All => self.held.values().collect(),
            Topic::Object(key) => self.held.get(key).into_iter().collect(),
            Topic::Namespace(namespace) => {
                let from_first = self.held.range(Key::new(namespace, "")..);
                let within = from_first.take_while(|(key, _)| key.namespace.as_ref() == Some(namespace));
                within.map(|(_, object)| object).collect()
            }
            Topic::Controller(uid) => {
                let from_first = self.by_controller.range((uid.clone(), Key::cluster(""))..);
                let within = from_first.take_while(|(controller, _)| controller == uid);
                within.filter_map(|(_, key)| self.held.get(key)).collect()
            }
        };
        objects.into_iter().filter(|object| self.keeps(object)).cloned().collect()
    }

    /// Opens the selection. A list also pays once many of its objects would need a fetch.
    pub fn needs_listing(&mut self, id: &SelectionId, selector: &Selector) -> bool {
        let selection = self.selections.open(id, selector);
        let unheld = selection.candidates.iter().filter(|key| !self.held.contains_key(key));
        !selection.is_listed || unheld.count() > PAGE_SIZE as usize
    }

    pub fn listed(&mut self, id: &SelectionId, selector: &Selector, keys: impl Iterator<Item = Key>) {
        let selection = self.selections.open(id, selector);
        selection.candidates.extend(keys);
        selection.is_listed = true;
    }

    /// Every object that matches, and those of which that is not known.
    pub fn candidates(&mut self, id: &SelectionId, selector: &Selector) -> Vec<Key> {
        let mut candidates = std::mem::take(&mut self.selections.open(id, selector).candidates);
        candidates.retain(|key| match self.lookup(key) {
            Lookup::Held(Ok(object)) => selector.matches(object.labels()),
            Lookup::Held(Err(_)) | Lookup::NotHeld => true,
            Lookup::Absent | Lookup::OutOfScope => false,
        });
        let keys = candidates.iter().cloned().collect();
        self.selections.open(id, selector).candidates = candidates;
        keys
    }

    pub fn has_selections(&self) -> bool {
        !self.selections.is_empty()
    }

    /// The object has these labels at this version.
    pub fn labelled(&mut self, key: &Key, version: Version, labels: &Map) {
        let change = Change(self.hash(key), version);
        for id in self.selections.offer(key, labels) {
            self.subscribed(Topic::Selection(id)).for_each(|waker| waker.wake(Some(change)));
        }
    }

    pub fn hash(&self, key: &Key) -> KeyHash {
        self.hasher.hash_one(key)
    }

    pub fn is_news(&mut self, key: &Key, version: Version) -> bool {
        self.known_version(key) < Some(version)
    }

    /// A list or a watch shows the object. An on-demand watch has no content to give.
    pub fn seen(&mut self, key: Key, version: Version, object: Option<Decoded<K>>) {
        if self.is_news(&key, version) {
            self.record(key, version, object);
        }
    }

    /// A watch shows that the object was deleted, at this version.
    pub fn gone(&mut self, key: Key, version: Version) {
        if self.known_version(&key) > Some(version) {
            return;
        }
        let hash = self.hash(&key);
        if let Some(ledger) = self.ledger(&key.namespace) {
            ledger.versions.remove(&hash);
        }
        let old = self.replace(&key, None);
        while self.lost.pop_front_if(|(_, at)| at.elapsed() > A_MOMENT).is_some() {}
        self.lost.extend(old.as_ref().map(|_| (hash, Instant::now())));
        self.announce(&key, Change(hash, version), [old.as_ref(), None]);
    }

    pub fn has_just_lost(&self, key: &Key) -> bool {
        let hash = self.hash(key);
        self.lost.iter().rev().take_while(|(_, at)| at.elapsed() < A_MOMENT).any(|(lost, _)| *lost == hash)
    }

    /// The server answered a request of ours with this object.
    pub fn replied(&mut self, key: Key, version: Version, object: Decoded<K>) -> Change {
        let change = Change(self.hash(&key), version);
        let horizon = self.ledger(&key.namespace).map_or(Version::MAX, |ledger| ledger.horizon);
        match self.known_version(&key) {
            Some(known) if known > version => {}
            Some(known) if known == version => drop(self.replace(&key, Some(object))),
            // The watch has passed this version and knows no such object: it is deleted already.
            None if horizon >= version => {}
            _ => self.record(key, version, Some(object)),
        }
        change
    }

    pub fn advance(&mut self, scope: &Option<String>, horizon: Version) {
        if let Some(ledger) = self.ledgers.get_mut(scope) {
            ledger.horizon = horizon;
        }
    }

    /// A list begins. If it is older than what we know, etcd was restored: forget our versions.
    pub fn begin_list(&mut self, scope: &Option<String>, version: Version) {
        if let Some(ledger) = self.ledgers.get_mut(scope).filter(|ledger| ledger.horizon > version) {
            ledger.versions.values_mut().for_each(|known| *known = 0);
        }
    }

    /// A list is complete. What it lacks is gone, unless we wrote it after the list was taken.
    pub fn end_list(&mut self, scope: &Option<String>, version: Version, listed: &HashSet<KeyHash>) {
        let survives = |hash: &KeyHash, known: Version| known > version || listed.contains(hash);
        let in_scope = self.held.keys().filter(|key| scope.is_none() || key.namespace == *scope);
        let unlisted: Vec<_> = in_scope.filter(|key| !listed.contains(&self.hash(key))).cloned().collect();
        for key in unlisted {
            self.gone(key, version);
        }
        if let Some(ledger) = self.ledgers.get_mut(scope) {
            let before = ledger.versions.len();
            ledger.versions.retain(|hash, known| survives(hash, *known));
            ledger.horizon = version;
            if ledger.versions.len() < before {
                // A hash does not say whose it was.
                self.wake_all();
            }
        }
    }

    /// Returns whether the subscription is new.
    pub fn subscribe(&mut self, topic: Topic, pass: PassId, waker: Waker) -> bool {
        self.subscribers.insert((topic, pass), waker).is_none()
    }

    pub fn unsubscribe(&mut self, topic: Topic, pass: PassId) {
        let subscription = (topic, pass);
        self.subscribers.remove(&subscription);
        match subscription.0 {
            Topic::Object(key) => drop(self.replace(&key, self.held.get(&key).cloned())),
            Topic::Selection(id) if self.subscribed(Topic::Selection(id.clone())).next().is_none() => {
                self.selections.close(&id)
            }
            _ => {}
        }
    }

    pub fn is_unused(&self) -> bool {
        self.subscribers.is_empty()
    }

    pub fn feed_queue(&mut self, queue: Arc<Queue>) {
        self.held.keys().for_each(|key| queue.wake(key, None));
        self.queue = Some(queue);
    }

    pub fn wake_all(&self) {
        self.subscribers.values().for_each(|waker| waker.wake(None));
    }

    fn ledger(&mut self, namespace: &Option<String>) -> Option<&mut Ledger> {
        let scope = if self.ledgers.contains_key(&None) { &None } else { namespace };
        self.ledgers.get_mut(scope)
    }

    fn known_version(&mut self, key: &Key) -> Option<Version> {
        let hash = self.hash(key);
        self.ledger(&key.namespace)?.versions.get(&hash).copied()
    }

    fn keeps(&self, object: &Decoded<K>) -> bool {
        object.as_ref().ok().is_none_or(|object| (self.keep)(object))
    }

    fn subscribed(&self, topic: Topic) -> impl Iterator<Item = &Waker> {
        let range = (topic.clone(), PassId::MIN)..=(topic, PassId::MAX);
        self.subscribers.range(range).map(|(_, waker)| waker)
    }

    fn record(&mut self, key: Key, version: Version, object: Option<Decoded<K>>) {
        let hash = self.hash(&key);
        if let Some(ledger) = self.ledger(&key.namespace) {
            ledger.versions.insert(hash, version);
        }
        if let Some(Ok(object)) = object.as_ref().filter(|_| self.has_selections()) {
            self.labelled(&key, version, object.labels());
        }
        let old = self.replace(&key, object.clone());
        if let (Some(Ok(old)), Some(Ok(new))) = (&old, &object)
            && differ_only_in_version(&**old, &**new)
        {
            return;
        }
        self.announce(&key, Change(hash, version), [old.as_ref(), object.as_ref()]);
    }

    /// Holds the object if it is kept or in use, and returns what was held before.
    fn replace(&mut self, key: &Key, object: Option<Decoded<K>>) -> Option<Decoded<K>> {
        let old = self.held.remove(key);
        if let Some(uid) = old.as_ref().and_then(controller_uid) {
            self.by_controller.remove(&(uid, key.clone()));
        }
        let in_use = || self.subscribed(Topic::Object(key.clone())).next().is_some();
        if let Some(object) = object.filter(|object| self.keeps(object) || in_use()) {
            self.by_controller.extend(controller_uid(&object).map(|uid| (uid, key.clone())));
            self.held.insert(key.clone(), object);
        }
        old
    }

    fn announce(&mut self, key: &Key, change: Change, old_and_new: [Option<&Decoded<K>>; 2]) {
        if self.ledger(&key.namespace).is_some_and(|ledger| ledger.horizon > 0) {
            self.changed_at = Some(Instant::now());
        }
        let mut topics = vec![Topic::Object(key.clone()), Topic::Anything];
        for object in old_and_new.into_iter().flatten().filter(|object| self.keeps(object)) {
            topics.push(Topic::All);
            topics.extend(key.namespace.clone().map(Topic::Namespace));
            topics.extend(controller_uid(object).map(Topic::Controller));
        }
        topics.sort();
        topics.dedup();
        for waker in topics.into_iter().flat_map(|topic| self.subscribed(topic)) {
            waker.wake(Some(change));
        }
        if let Some(queue) = &self.queue {
            queue.wake(key, Some(change));
        }
    }
}

fn controller_uid<K: Cached>(object: &Decoded<K>) -> Option<String> {
    owner_uid(object.as_ref().ok()?.meta()).map(str::to_owned)
}

fn differ_only_in_version<K: Cached>(old: &K, new: &K) -> bool {
    old.meta().generation == new.meta().generation && {
        let mut old = old.clone();
        old.meta_mut().resource_version.clone_from(&new.meta().resource_version);
        old == *new
    }
}

#[cfg(test)]
mod tests;
