//! Sees when a workload's end state is reached, by the same watches for every contender.

use std::{
    collections::HashSet,
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use futures::{TryStreamExt, future::try_join_all};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, WatchEvent, WatchParams},
    runtime::{WatchStreamExt, watcher},
};
use serde_json::Value;
use tokio::{task::JoinHandle, time::timeout};

use super::workloads::Drift;
use crate::user::{User, text};

/// So many objects of a kind must be right.
pub struct Goal {
    pub kind: &'static str,
    /// Narrows the watch to objects of this name.
    pub name: Option<&'static str>,
    pub count: usize,
    pub is_right: Box<dyn Fn(&DynamicObject) -> bool + Send + Sync>,
}

pub struct Observer<'a> {
    user: &'a User,
    reached: JoinHandle<Result<Instant>>,
}

impl<'a> Observer<'a> {
    pub fn start(user: &'a User, goals: Vec<Goal>) -> Result<Self> {
        let (listed, all_listed) = std::sync::mpsc::channel();
        let count = goals.len();
        let watch = |goal: Goal| {
            Ok(reach(Api::all_with(user.client.clone(), &user.resource(goal.kind)?), goal, listed.clone()))
        };
        let watches = goals.into_iter().map(watch).collect::<Result<Vec<_>>>()?;
        let reached = user.runtime.spawn(async { try_join_all(watches).await.map(|_| Instant::now()) });
        drop(listed);
        ensure!(all_listed.iter().take(count).count() == count, "the observer cannot list");
        Ok(Self { user, reached })
    }

    /// When the end state was reached, or `None` if it was not in time.
    pub fn finish(self, cutoff: Duration) -> Result<Option<Instant>> {
        within(self.user, cutoff, self.reached)
    }
}

async fn reach(api: Api<DynamicObject>, goal: Goal, listed: std::sync::mpsc::Sender<()>) -> Result<()> {
    let config = goal
        .name
        .iter()
        .fold(watcher::Config::default(), |config, name| config.fields(&format!("metadata.name={name}")));
    let mut events = pin!(watcher(api, config).default_backoff());
    let (mut right, mut is_listed) = (HashSet::new(), false);
    while !is_listed || right.len() < goal.count {
        match events.try_next().await {
            Ok(Some(watcher::Event::Apply(object) | watcher::Event::InitApply(object)))
                if (goal.is_right)(&object) =>
            {
                right.insert(object.uid())
            }
            Ok(Some(watcher::Event::Apply(object) | watcher::Event::Delete(object))) => {
                right.remove(&object.uid())
            }
            Ok(Some(watcher::Event::InitDone)) => {
                !std::mem::replace(&mut is_listed, true) && listed.send(()).is_ok()
            }
            _ => false,
        };
    }
    Ok(())
}

/// Makes the edit. The clock runs from when a watch shows it until that shows it undone.
pub fn time_repair(user: &User, drift: Drift, cutoff: Duration) -> Result<Option<Duration>> {
    let Drift { kind, path, patch, field } = drift;
    let original = user.get(kind, &path)?;
    let metadata = &original["metadata"];
    let params = WatchParams::default().fields(&format!("metadata.name={}", text(&metadata["name"])));
    let request = user
        .requests(kind, metadata["namespace"].as_str())?
        .watch(&params, text(&metadata["resourceVersion"]))?;
    let events = user.runtime.block_on(user.client.request_events::<Value>(request))?;
    let wanted = original.pointer(field).cloned();
    let repaired = user.runtime.spawn(async move {
        let (mut events, mut edited_at) = (pin!(events), None);
        while let Some(event) = events.try_next().await? {
            let WatchEvent::Modified(object) = event else { continue };
            match (object.pointer(field) == wanted.as_ref(), edited_at) {
                (false, None) => edited_at = Some(Instant::now()),
                (true, Some(edited_at)) => return Ok(edited_at.elapsed()),
                _ => {}
            }
        }
        bail!("the watch ended")
    });
    ensure!(
        user.patch(kind, &path, patch)?.pointer(field) != original.pointer(field),
        "the edit changed nothing"
    );
    within(user, cutoff, repaired)
}

/// `None` if the task does not end in time.
fn within<T>(user: &User, cutoff: Duration, mut task: JoinHandle<Result<T>>) -> Result<Option<T>> {
    let ended = user.runtime.block_on(async { timeout(cutoff, &mut task).await });
    task.abort();
    ended.ok().transpose()?.transpose()
}
