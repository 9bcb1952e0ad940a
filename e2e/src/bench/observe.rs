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
    pub fn finish(mut self, cutoff: Duration) -> Result<Option<Instant>> {
        let reached = self.user.runtime.block_on(async { timeout(cutoff, &mut self.reached).await });
        self.reached.abort();
        reached.ok().transpose()?.transpose()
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

/// Whether the edited field gets its `original` value back in time.
pub fn wait_for_repair(
    user: &User,
    drift: &Drift,
    edited: &Value,
    original: Option<Value>,
    cutoff: Duration,
) -> Result<bool> {
    ensure!(edited.pointer(drift.field) != original.as_ref(), "the edit changed nothing");
    let metadata = &edited["metadata"];
    let params = WatchParams::default().fields(&format!("metadata.name={}", text(&metadata["name"])));
    let request = user
        .requests(drift.kind, metadata["namespace"].as_str())?
        .watch(&params, text(&metadata["resourceVersion"]))?;
    let repaired = async {
        let mut events = pin!(user.client.request_events::<Value>(request).await?);
        while let Some(event) = futures::StreamExt::next(&mut events).await {
            if matches!(event?, WatchEvent::Modified(object) if object.pointer(drift.field) == original.as_ref())
            {
                return Ok(());
            }
        }
        bail!("the watch ended")
    };
    user.runtime.block_on(async {
        timeout(cutoff, repaired).await.ok().transpose().map(|repaired| repaired.is_some())
    })
}
