//! The objects that need a pass. Each is queued once, and never runs twice at a time.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;
use prometheus::IntGauge;
use tokio::sync::Notify;

use crate::{api::Key, cache::Change};

pub(crate) struct Queue {
    state: Mutex<State>,
    filled: Notify,
    depth: IntGauge,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Key>,
    phases: HashMap<Key, Phase>,
}

enum Phase {
    Waiting,
    /// With what has woken it since it started; `None` is a wake with no one change behind it.
    Running(HashSet<Option<Change>>),
}

impl Queue {
    pub fn new(depth: IntGauge) -> Self {
        Self { state: Mutex::default(), filled: Notify::new(), depth }
    }

    pub fn wake(&self, key: &Key, cause: Option<Change>) {
        let mut state = self.state.lock();
        match state.phases.get_mut(key) {
            Some(Phase::Waiting) => {}
            Some(Phase::Running(causes)) => drop(causes.insert(cause)),
            None => self.push(&mut state, key.clone()),
        }
    }

    pub async fn has_work(&self) {
        while self.state.lock().waiting.is_empty() {
            self.filled.notified().await;
        }
    }

    pub fn start(&self) -> Option<Key> {
        let mut state = self.state.lock();
        let key = state.waiting.pop_front()?;
        state.phases.insert(key.clone(), Phase::Running(HashSet::new()));
        self.depth.dec();
        Some(key)
    }

    /// Queues the object again if anything but its own writes happened during its pass.
    pub fn finish(&self, key: Key, own_writes: &HashSet<Change>) {
        let mut state = self.state.lock();
        if let Some(Phase::Running(causes)) = state.phases.remove(&key)
            && causes.iter().any(|cause| cause.is_none_or(|change| !own_writes.contains(&change)))
        {
            self.push(&mut state, key);
        }
    }

    fn push(&self, state: &mut State, key: Key) {
        state.phases.insert(key.clone(), Phase::Waiting);
        state.waiting.push_back(key);
        self.depth.inc();
        self.filled.notify_one();
    }
}

/// Queues one object.
#[derive(Clone)]
pub(crate) struct Waker(Arc<(Arc<Queue>, Key)>);

impl Waker {
    pub fn new(queue: Arc<Queue>, key: Key) -> Self {
        Self(Arc::new((queue, key)))
    }

    pub fn wake(&self, cause: Option<Change>) {
        let (queue, key) = &*self.0;
        queue.wake(key, cause);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Queue {
        pub(crate) fn for_tests() -> Self {
            Self::new(IntGauge::new("depth", "depth").unwrap())
        }
    }

    #[test]
    fn wakes_coalesce_and_wait_for_the_running_pass() {
        let (queue, key) = (Queue::for_tests(), Key::cluster("a"));
        queue.wake(&key, None);
        queue.wake(&key, None);
        assert_eq!(queue.depth.get(), 1);
        assert_eq!(queue.start(), Some(key.clone()));
        queue.wake(&key, None);
        assert_eq!(queue.start(), None);
        queue.finish(key.clone(), &HashSet::new());
        assert_eq!(queue.start(), Some(key));
    }

    #[test]
    fn only_someone_elses_write_earns_another_pass() {
        let (own, foreign) = (Change(1, 5), Change(1, 6));
        for (causes, again) in [(vec![own], false), (vec![own, foreign], true)] {
            let (queue, key) = (Queue::for_tests(), Key::cluster("a"));
            queue.wake(&key, None);
            queue.start();
            causes.into_iter().for_each(|cause| queue.wake(&key, Some(cause)));
            queue.finish(key, &HashSet::from([own]));
            assert_eq!(queue.start().is_some(), again);
        }
    }
}
