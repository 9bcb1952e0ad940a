//! Lists one scope, then watches it, for ever.
//!
//! kube's own watcher hides the version of a list, which the store needs, and decodes a page as
//! a whole, so that one bad object would stop the kind.

use std::{collections::HashSet, pin::pin, sync::Arc, time::Duration};

use futures::TryStreamExt;
use kube::core::{
    WatchEvent,
    params::{ListParams, WatchParams},
};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until, timeout};
use tracing::{debug, error, warn};

use super::{
    Cached, Health, Shared,
    decode::{Header, Version, labels, version},
    pages::Listing,
};
use crate::{api::ApiError, reconcile::Backoff};

const WATCH_SECONDS: u32 = 290;
/// A connection that outlives the server's own timeout is dead.
const WATCH_DEADLINE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
const RECONNECT: Backoff = Backoff { first: Duration::from_millis(100), longest: Duration::from_secs(5) };

pub(super) struct Feed<K> {
    pub cache: Arc<Shared<K>>,
    pub index: usize,
    pub namespace: Option<String>,
}

impl<K: Cached> Feed<K> {
    pub async fn run(self) {
        let mut position = None;
        let mut failures = 0;
        loop {
            let started = Instant::now();
            let result = match &mut position {
                Some(position) => timeout(WATCH_DEADLINE, self.watch(position)).await.unwrap_or(Ok(())),
                None => match self.list().await {
                    Ok(listed) => {
                        position = Some(listed);
                        self.set_health(Health::Loaded);
                        continue;
                    }
                    Err(error) => Err(error),
                },
            };
            // A watch that keeps ending at once is failing too, whatever it says.
            failures = if started.elapsed() > RECONNECT.longest { 0 } else { failures + 1 };
            match result {
                Ok(()) => {}
                Err(ApiError::Expired(_)) => position = None,
                // The watch resumes where it stopped, and until then the cache is merely late.
                Err(error @ ApiError::Unavailable(_)) if position.is_some() => self.log(&error, failures),
                Err(error) => {
                    self.log(&error, failures);
                    self.set_health(Health::Failed(error));
                    position = None;
                }
            }
            sleep_until(started + RECONNECT.delay(failures)).await;
        }
    }

    async fn list(&self) -> Result<Version, ApiError> {
        let Shared { watch, server, store, .. } = &*self.cache;
        let listing = Listing {
            server,
            requests: watch.kind.requests(self.namespace.as_deref()),
            params: ListParams {
                label_selector: watch.labels.clone(),
                field_selector: watch.fields(),
                ..ListParams::default()
            },
            metadata_only: watch.metadata_only,
        };
        let (mut listed, mut list_version) = (HashSet::new(), 0);
        listing
            .each_page(|page| {
                list_version = version(&page.version)?;
                if page.is_first {
                    store.lock().begin_list(&self.namespace, list_version);
                }
                for item in page.items {
                    let header = Header::read(item.get())?;
                    listed.insert(store.lock().hash(&header.key));
                    self.take_in(header, item)?;
                }
                Ok(())
            })
            .await?;
        store.lock().end_list(&self.namespace, list_version, &listed);
        Ok(list_version)
    }

    async fn watch(&self, position: &mut Version) -> Result<(), ApiError> {
        let Shared { watch, server, store, .. } = &*self.cache;
        let requests = watch.kind.requests(self.namespace.as_deref());
        let params = WatchParams {
            label_selector: watch.labels.clone(),
            field_selector: watch.fields(),
            timeout: Some(WATCH_SECONDS),
            ..WatchParams::default()
        };
        let from = position.to_string();
        let request = if watch.metadata_only {
            requests.watch_metadata(&params, &from)
        } else {
            requests.watch(&params, &from)
        };
        let mut events = pin!(server.watch(request).await?);
        while let Some(event) = events.try_next().await? {
            match event {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                    let header = Header::read(object.get())?;
                    *position = header.version;
                    self.take_in(header, &object)?;
                }
                WatchEvent::Deleted(object) => {
                    let Header { key, version } = Header::read(object.get())?;
                    *position = version;
                    store.lock().gone(key, version);
                }
                WatchEvent::Bookmark(mark) => *position = version(&mark.metadata.resource_version)?,
                WatchEvent::Error(status) => return Err((*status).into()),
            }
            store.lock().advance(&self.namespace, *position);
        }
        Ok(())
    }

    fn take_in(&self, Header { key, version }: Header, object: &RawValue) -> Result<(), ApiError> {
        let Shared { watch, store, .. } = &*self.cache;
        // The echo of our own write is not worth decoding.
        if store.lock().is_news(&key, version) {
            let decoded = (!watch.on_demand).then(|| watch.decode(object.get())).transpose()?;
            let mut store = store.lock();
            if decoded.is_none() && store.has_selections() {
                store.labelled(&key, version, &labels(object.get())?);
            }
            store.seen(key, version, decoded);
        }
        Ok(())
    }

    fn set_health(&self, health: Health) {
        let mut before = Health::Loading;
        self.cache.health.send_modify(|scopes| {
            if let Some(scope) = scopes.get_mut(self.index) {
                before = std::mem::replace(scope, health.clone());
            }
        });
        // Readers wait out the first list. Any later turn changes what they were told.
        if before != Health::Loading && before != health {
            self.cache.store.lock().wake_all();
        }
    }

    fn log(&self, error: &ApiError, failures: u32) {
        let kind = self.cache.watch.kind.qualified_plural();
        // One lost connection is ordinary, and a long outage needs few lines.
        let noteworthy = failures > 1 && failures.is_power_of_two() && !self.cache.watch.for_user;
        match error {
            ApiError::Denied(_) if noteworthy => error!(kind, %error, "cannot watch"),
            _ if noteworthy => warn!(kind, %error, "cannot watch"),
            _ => debug!(kind, %error, "cannot watch"),
        }
    }
}
