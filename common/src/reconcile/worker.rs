//! Takes objects off a queue and runs their passes, with backoff for each object.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::StreamExt;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tokio_util::{
    sync::CancellationToken,
    time::{DelayQueue, delay_queue},
};
use tracing::{Instrument, debug, error, error_span, info, warn};

use super::{
    Backoff, Class, Failure, Pass, Queue, Waker,
    failure::contain,
    pass::{Record, Subscription},
};
use crate::api::{ApiServer, Key};

const RETRY: Backoff = Backoff { first: Duration::from_millis(20), longest: Duration::from_secs(60) };
/// Timers hold about two years at most, and an early pass is harmless.
const LONGEST_TIMER: Duration = Duration::from_secs(24 * 3600);
/// Passes are safe to interrupt, so shutdown waits only briefly for them.
const DRAIN: Duration = Duration::from_secs(1);
/// After this many rewriting passes in a burst, an object gets one for each `REWRITE_PACE`. That
/// keeps a fight with another writer from running at the API server's top speed.
const REWRITE_BURST: u32 = 200;
const REWRITE_PACE: Duration = Duration::from_secs(1);

/// Work that is keyed and woken like a reconciler's, but needs no custom resource.
pub trait Task: Send + Sync + 'static {
    /// Carried from one pass of a key to the next, while it fails or has read something.
    type Memory: Default + Send + 'static;

    fn run(
        &self,
        pass: &Pass,
        key: &Key,
        memory: &mut Self::Memory,
    ) -> impl Future<Output = Result<(), Failure>> + Send;
}

pub(crate) struct Worker<T: Task> {
    kind: Arc<str>,
    task: Arc<T>,
    server: ApiServer,
    pub queue: Arc<Queue>,
    objects: HashMap<Key, Tracked<T::Memory>>,
    timers: DelayQueue<Key>,
}

#[derive(Default)]
struct Tracked<M> {
    memory: M,
    subscriptions: Vec<Subscription>,
    timer: Option<delay_queue::Key>,
    failures: u32,
    last_failure: Option<Failure>,
    /// Runs ahead of the clock by `REWRITE_PACE` for each recent rewrite.
    rewrites_until: Option<Instant>,
}

struct Finished<M> {
    key: Key,
    tracked: Tracked<M>,
    record: Record,
}

impl<T: Task> Worker<T> {
    pub fn new(kind: &str, task: T, server: ApiServer) -> Self {
        Self {
            kind: kind.into(),
            task: Arc::new(task),
            queue: Arc::new(Queue::new(server.metrics.queue_depth.with_label_values(&[kind]))),
            server,
            objects: HashMap::new(),
            timers: DelayQueue::new(),
        }
    }

    pub async fn run(mut self, stop: CancellationToken) {
        let slots = Arc::new(Semaphore::new(self.server.concurrency));
        let active = self.server.metrics.active_passes.with_label_values(&[&*self.kind]);
        let queue = self.queue.clone();
        let mut running = JoinSet::new();
        loop {
            let work_and_slot = async {
                queue.has_work().await;
                slots.clone().acquire_owned().await
            };
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                Some(Ok(finished)) = running.join_next() => {
                    self.finish(finished);
                    active.dec();
                }
                Some(due) = self.timers.next() => {
                    let key = due.into_inner();
                    self.objects.entry(key.clone()).and_modify(|tracked| tracked.timer = None);
                    queue.wake(&key, None);
                }
                Ok(slot) = work_and_slot => {
                    active.inc();
                    match queue.start() {
                        Some(key) => drop(running.spawn(self.pass(key, slot))),
                        None => active.dec(),
                    }
                }
            }
        }
        drop(timeout(DRAIN, running.join_all()).await);
    }

    fn pass(
        &mut self,
        key: Key,
        slot: OwnedSemaphorePermit,
    ) -> impl Future<Output = Finished<T::Memory>> + use<T> {
        let mut tracked = self.objects.remove(&key).unwrap_or_default();
        if let Some(timer) = tracked.timer.take() {
            self.timers.remove(&timer);
        }
        let pass = Pass::new(self.server.clone(), Waker::new(self.queue.clone(), key.clone()), Some(slot));
        let (task, kind) = (self.task.clone(), self.kind.clone());
        let span = error_span!("pass", kind = &*kind, object = %key);
        async move {
            let started = Instant::now();
            let result = contain(task.run(&pass, &key, &mut tracked.memory)).await;
            pass.server.metrics.record_pass(&kind, started.elapsed(), result.as_ref().err());
            let reason = |failure: &Failure| failure.reason;
            pass.server.metrics.record_failing(
                &kind,
                tracked.last_failure.as_ref().map(reason),
                result.as_ref().err().map(reason),
            );
            let mut record = pass.into_record();
            if let Some(retry) = tracked.note(result) {
                record.again_after = Some(record.again_after.map_or(retry, |asked| asked.min(retry)));
            }
            if record.rewrote && tracked.rewrites_too_often() {
                sleep(REWRITE_PACE).await;
            }
            Finished { key, tracked, record }
        }
        .instrument(span)
    }

    fn finish(&mut self, Finished { key, mut tracked, record }: Finished<T::Memory>) {
        tracked.subscriptions = record.subscriptions;
        tracked.timer =
            record.again_after.map(|delay| self.timers.insert(key.clone(), delay.min(LONGEST_TIMER)));
        if tracked.failures > 0 || tracked.timer.is_some() || !tracked.subscriptions.is_empty() {
            self.objects.insert(key.clone(), tracked);
        }
        self.queue.finish(key, &record.own_writes);
    }
}

impl<M> Tracked<M> {
    /// Logs a failure when it is new, and says when to retry it.
    fn note(&mut self, result: Result<(), Failure>) -> Option<Duration> {
        let Err(failure) = result else {
            (self.failures, self.last_failure) = (0, None);
            return None;
        };
        if self.last_failure.as_ref() != Some(&failure) {
            let reason = failure.reason;
            match failure.class {
                Class::Race => debug!(reason, "{failure}"),
                Class::Invalid | Class::Blocked | Class::Refused => info!(reason, "{failure}"),
                Class::Transient => warn!(reason, "{failure}"),
                Class::Fault => error!(reason, "{failure}"),
            }
        }
        let retried = failure.class.is_retried();
        self.failures = if retried { self.failures.saturating_add(1) } else { 1 };
        self.last_failure = Some(failure);
        retried.then(|| RETRY.delay(self.failures))
    }

    fn rewrites_too_often(&mut self) -> bool {
        let now = Instant::now();
        let until = self.rewrites_until.map_or(now, |until| until.max(now)) + REWRITE_PACE;
        self.rewrites_until = Some(until);
        until - now > REWRITE_PACE * REWRITE_BURST
    }
}
