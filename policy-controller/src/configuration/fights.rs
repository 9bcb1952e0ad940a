//! Notices policies that undo each other's writes, and holds them back.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    time::{Duration, Instant},
};

use common::{api::Key, objects::prune::ObjectId};
use kube::core::ObjectMeta;
use parking_lot::Mutex;

/// Twice could be chance: a third party may have come between.
const ROUNDS: usize = 3;
/// Writes further apart than this are no fight.
const MEMORY: Duration = Duration::from_secs(120);
/// Then they may try again, since what a template reads may have changed.
const TRUCE: Duration = Duration::from_secs(300);

/// One entry of one version of a policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Writer {
    pub policy: Key,
    pub generation: Option<i64>,
    pub entry: usize,
}

/// An object's UID and generation, or else its version. `None` is its absence.
type State = Option<(Option<String>, String)>;

/// Writes of which each found the object as the one before, by another writer, had left it.
struct Chain {
    writers: Vec<Writer>,
    left: State,
    at: Instant,
}

struct Fight {
    policies: BTreeSet<Key>,
    until: Instant,
}

#[derive(Default)]
pub struct Fights(Mutex<Known>);

#[derive(Default)]
struct Known {
    chains: BTreeMap<ObjectId, Chain>,
    swept_at: Option<Instant>,
    fights: HashMap<ObjectId, Fight>,
}

impl Fights {
    pub fn wrote(
        &self,
        id: ObjectId,
        writer: &Writer,
        before: Option<&ObjectMeta>,
        after: Option<&ObjectMeta>,
        now: Instant,
    ) {
        let mut known = self.0.lock();
        if known.swept_at.is_none_or(|swept_at| now > swept_at + MEMORY) {
            known.chains.retain(|_, chain| now < chain.at + MEMORY);
            known.swept_at = Some(now);
        }
        let continues = |chain: &Chain| {
            chain.left == state(before) && chain.writers.last() != Some(writer) && now < chain.at + MEMORY
        };
        let mut writers =
            known.chains.remove(&id).filter(continues).map(|chain| chain.writers).unwrap_or_default();
        writers.push(writer.clone());
        let writes_of = |one: &Writer| writers.iter().filter(|other| *other == one).count();
        if writes_of(writer) < ROUNDS {
            known.chains.insert(id, Chain { writers, left: state(after), at: now });
        } else {
            let policies =
                writers.iter().filter(|one| writes_of(one) > 1).map(|one| one.policy.clone()).collect();
            known.fights.insert(id, Fight { policies, until: now + TRUCE });
        }
    }

    /// Whom the policy fights over the object: itself, if its own entries disagree.
    pub fn rivals(&self, id: &ObjectId, policy: &Key, now: Instant) -> Vec<Key> {
        self.0.lock().fights.get(id).map(|fight| fight.rivals_of(policy, now)).unwrap_or_default()
    }

    pub fn of(&self, policy: &Key, now: Instant) -> BTreeMap<ObjectId, Vec<Key>> {
        let fights = &mut self.0.lock().fights;
        fights.retain(|_, fight| now < fight.until);
        let all = fights.iter().map(|(id, fight)| (id, fight.rivals_of(policy, now)));
        all.filter(|(_, rivals)| !rivals.is_empty()).map(|(id, rivals)| (id.clone(), rivals)).collect()
    }

    /// The policy has been edited or deleted.
    pub fn end(&self, policy: &Key) {
        self.0.lock().fights.retain(|_, fight| !fight.policies.contains(policy));
    }
}

impl Fight {
    fn rivals_of(&self, policy: &Key, now: Instant) -> Vec<Key> {
        let is_in_it = now < self.until && self.policies.contains(policy);
        self.policies
            .iter()
            .filter(|other| is_in_it && (*other != policy || self.policies.len() == 1))
            .cloned()
            .collect()
    }
}

/// The generation ignores a status that some controller writes in between.
fn state(object: Option<&ObjectMeta>) -> State {
    let version = |meta: &ObjectMeta| {
        meta.generation.map(|generation| generation.to_string()).or(meta.resource_version.clone())
    };
    object.map(|meta| (meta.uid.clone(), version(meta).unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a write by that policy, and a dot one by someone else.
    fn rivals_of_a(writes: &str, later: Duration) -> Vec<String> {
        let (fights, id, now) =
            (Fights::default(), ObjectId::at_version("v1", "ConfigMap", Key::cluster("c")), Instant::now());
        let at = |version: usize| ObjectMeta {
            resource_version: Some(version.to_string()),
            ..ObjectMeta::default()
        };
        for (version, name) in writes.chars().enumerate().filter(|(_, name)| *name != '.') {
            let writer = Writer { policy: Key::cluster(name), generation: None, entry: 0 };
            fights.wrote(id.clone(), &writer, Some(&at(version)), Some(&at(version + 1)), now);
        }
        fights.rivals(&id, &Key::cluster("a"), now + later).iter().map(Key::to_string).collect()
    }

    #[test]
    fn only_writes_that_keep_undoing_each_other_are_a_fight() {
        assert_eq!(rivals_of_a("cababa", Duration::ZERO), ["b"]);
        assert_eq!(rivals_of_a("babab", Duration::ZERO), ["b"]);
        for peaceful in ["abab", "abcdefg", "aaaaaa", "ab.ab.ab.ab", "bcbcb"] {
            assert!(rivals_of_a(peaceful, Duration::ZERO).is_empty(), "{peaceful}");
        }
        assert!(rivals_of_a("ababa", TRUCE).is_empty());
    }
}
