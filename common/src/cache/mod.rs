//! Watch caches that hold only what is used, and wake whoever read what changed.
//!
//! A reconciler declares no watch mappings. Each read through its [`Pass`] subscribes the object
//! to exactly what was read, an absent object included, until its next pass ends.

mod decode;
mod feed;
mod pages;
mod pool;
mod select;
mod selections;
mod store;
mod watch;

use std::{collections::HashMap, sync::Arc, time::Instant};

use kube::{Resource, core::params::GetParams};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::sync::{OnceCell, watch::Sender};
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) use self::store::Change;
pub use self::{decode::Undecodable, pool::Caches, watch::Watch};
use self::{
    decode::{Decoded, Header},
    store::{Lookup, Store, Topic},
};
use crate::{
    api::{ApiError, ApiServer, Key, Kind, Verb},
    reconcile::{Pass, Queue},
};

/// What a cache can hold.
pub trait Cached: Resource + Clone + PartialEq + DeserializeOwned + Send + Sync + 'static {}
impl<K: Resource + Clone + PartialEq + DeserializeOwned + Send + Sync + 'static> Cached for K {}

/// A read that gave no answer. It says nothing about whether the object exists.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error(transparent)]
    Undecodable(#[from] Arc<Undecodable>),
    #[error("{0} is outside the namespaces that this controller watches; add --namespace for it")]
    OutOfScope(String),
}

#[derive(Clone, Debug, PartialEq)]
enum Health {
    Loading,
    Loaded,
    Failed(ApiError),
}

/// The objects of one kind. Its watches end when the last clone is dropped.
#[derive(Clone)]
pub struct Cache<K> {
    shared: Arc<Shared<K>>,
    _stop_feeds: Arc<DropGuard>,
}

struct Shared<K> {
    watch: Watch<K>,
    server: ApiServer,
    store: Mutex<Store<K>>,
    fetches: Mutex<HashMap<Key, Arc<OnceCell<()>>>>,
    /// One entry for each of the watch's scopes.
    health: Sender<Vec<Health>>,
}

impl<K: Cached> Cache<K> {
    /// Returns the cache, and the future that fills it.
    pub(crate) fn new(watch: Watch<K>, server: ApiServer) -> (Self, impl Future<Output = ()>) {
        let scopes = watch.scopes();
        let shared = Arc::new(Shared {
            store: Mutex::new(Store::new(&scopes, watch.keep.clone())),
            fetches: Mutex::default(),
            health: Sender::new(vec![Health::Loading; scopes.len()]),
            watch,
            server,
        });
        let feeds = scopes
            .into_iter()
            .enumerate()
            .map(|(index, namespace)| feed::Feed { cache: shared.clone(), index, namespace }.run());
        let (count, watches) = (feeds.len() as i64, shared.server.metrics.watches.clone());
        let feeds = futures::future::join_all(feeds);
        let stop = CancellationToken::new();
        let cache = Self { shared, _stop_feeds: Arc::new(stop.clone().drop_guard()) };
        let fill = async move {
            watches.add(count);
            stop.run_until_cancelled(feeds).await;
            watches.sub(count);
        };
        (cache, fill)
    }

    /// Reads and writes as a cache does, but asks the server each time and wakes nobody.
    pub fn direct(pass: &Pass, mut watch: Watch<K>) -> Self {
        watch.is_direct = true;
        Self::new(watch, pass.server.clone()).0
    }

    pub fn kind(&self) -> &Kind {
        &self.shared.watch.kind
    }

    pub(crate) fn scopes(&self) -> Vec<Option<String>> {
        self.shared.watch.scopes()
    }

    /// Whether no object's last pass read from this cache.
    fn is_unused(&self) -> bool {
        self.shared.store.lock().is_unused()
    }

    /// The object, or `None` if it is known not to exist.
    pub async fn get(&self, pass: &Pass, key: &Key) -> Result<Option<Arc<K>>, ReadError> {
        if self.shared.watch.is_direct {
            return self.get_anew(pass, key).await;
        }
        self.subscribe(pass, Topic::Object(key.clone()));
        let read = async {
            pass.server.authorize_read(self.kind(), key.namespace.as_deref(), Some(&key.name)).await?;
            self.shared.settled().await?;
            self.read(key).await
        };
        read.await.inspect_err(|_| pass.note_failed_read())
    }

    /// Asks the server, for when a conflict has shown that the cache is late.
    pub async fn get_anew(&self, pass: &Pass, key: &Key) -> Result<Option<Arc<K>>, ReadError> {
        self.fetch(&pass.server, key).await.inspect_err(|_| pass.note_failed_read())
    }

    /// When any object last changed, since the first list.
    pub fn changed_at(&self) -> Option<Instant> {
        self.shared.store.lock().changed_at
    }

    pub fn wake_on_any_change(&self, pass: &Pass) {
        self.subscribe(pass, Topic::Anything);
    }

    /// Whether a kept object of this name was deleted a moment ago.
    pub fn has_just_lost(&self, key: &Key) -> bool {
        self.shared.store.lock().has_just_lost(key)
    }

    async fn read(&self, key: &Key) -> Result<Option<Arc<K>>, ReadError> {
        if let Some(known) = self.known(key) {
            return known;
        }
        // Passes that want the same object wait for one request, and then find it held.
        let (fetch, mut fetched) = (self.shared.fetches.lock().entry(key.clone()).or_default().clone(), None);
        let first = async || {
            if self.known(key).is_none() {
                fetched = Some(self.fetch(&self.shared.server, key).await);
            }
            self.shared.fetches.lock().remove(key);
        };
        fetch.get_or_init(first).await;
        match fetched.or_else(|| self.known(key)) {
            Some(answer) => answer,
            None => self.fetch(&self.shared.server, key).await,
        }
    }

    /// `None` if only the server can say.
    fn known(&self, key: &Key) -> Option<Result<Option<Arc<K>>, ReadError>> {
        Some(match self.shared.store.lock().lookup(key) {
            Lookup::Held(object) => object.map(Some).map_err(ReadError::from),
            Lookup::Absent => Ok(None),
            Lookup::NotHeld => return None,
            Lookup::OutOfScope => Err(ReadError::OutOfScope(format!("{} {key}", self.kind().name()))),
        })
    }

    /// Marks the cache as in use, before the pass has read anything from it.
    fn lease_to(&self, pass: &Pass) {
        self.subscribe(pass, Topic::Nothing);
    }

    /// Every object that the watch keeps.
    pub async fn all(&self, pass: &Pass) -> Result<Vec<Arc<K>>, ReadError> {
        self.list(pass, Topic::All).await
    }

    /// Says whether the kind can be read at all. A no is not a failed read: nothing was asked for.
    pub async fn readable(&self) -> Result<(), ReadError> {
        Ok(self.shared.settled().await?)
    }

    /// For what only a report needs: empty while the kind cannot be read, which is no failed read.
    pub async fn all_if_readable(&self, pass: &Pass) -> Vec<Arc<K>> {
        self.subscribe(pass, Topic::All);
        drop(self.shared.settled().await);
        if pass.server.authorize_read(self.kind(), None, None).await.is_err() {
            return Vec::new();
        }
        self.shared.store.lock().list(&Topic::All).into_iter().flatten().collect()
    }

    /// The kept objects in one namespace.
    pub async fn in_namespace(&self, pass: &Pass, namespace: &str) -> Result<Vec<Arc<K>>, ReadError> {
        self.list(pass, Topic::Namespace(namespace.to_owned())).await
    }

    /// The kept objects whose controller has this UID.
    pub async fn controlled_by(&self, pass: &Pass, uid: &str) -> Result<Vec<Arc<K>>, ReadError> {
        self.list(pass, Topic::Controller(uid.to_owned())).await
    }

    /// Leaves out objects that do not decode, so that each fails alone. That is a failed read.
    async fn list(&self, pass: &Pass, topic: Topic) -> Result<Vec<Arc<K>>, ReadError> {
        self.subscribe(pass, topic.clone());
        let namespace =
            if let Topic::Namespace(namespace) = &topic { Some(namespace.as_str()) } else { None };
        let readable =
            pass.server.authorize_read(self.kind(), namespace, None).await.and(self.shared.settled().await);
        readable.inspect_err(|_| pass.note_failed_read())?;
        let listed = self.shared.store.lock().list(&topic);
        let decoded = |object: Decoded<K>| object.inspect_err(|_| pass.note_failed_read()).ok();
        Ok(listed.into_iter().filter_map(decoded).collect())
    }

    async fn fetch(&self, server: &ApiServer, key: &Key) -> Result<Option<Arc<K>>, ReadError> {
        let requests = self.kind().requests(key.namespace.as_deref());
        let request = requests.get(&key.name, &GetParams::default());
        match server.send(Verb::Get, request).await {
            Err(ApiError::NotFound(_)) => Ok(None),
            reply => Ok(Some(self.remember(&reply?)?.0?)),
        }
    }

    /// Takes in the reply to a write, so that the next read sees it and its echo wakes nobody.
    pub(crate) fn written(&self, pass: &Pass, reply: &str) -> Result<Decoded<K>, ApiError> {
        let (object, change) = self.remember(reply)?;
        change.into_iter().for_each(|change| pass.note_own(change));
        Ok(object)
    }

    fn remember(&self, reply: &str) -> Result<(Decoded<K>, Option<Change>), ApiError> {
        let object = self.shared.watch.decode(reply)?;
        // A kind that cannot be watched may have no resourceVersion.
        if self.shared.watch.is_direct {
            return Ok((object, None));
        }
        let Header { key, version } = Header::read(reply)?;
        let change = self.shared.store.lock().replied(key, version, object.clone());
        Ok((object, Some(change)))
    }

    fn subscribe(&self, pass: &Pass, topic: Topic) {
        let id = pass.id();
        if self.shared.store.lock().subscribe(topic.clone(), id, pass.waker()) {
            let shared = self.shared.clone();
            pass.on_superseded(move || shared.store.lock().unsubscribe(topic, id));
        }
    }

    /// Queues every object that changes, from now on.
    pub(crate) fn feed_queue(&self, queue: Arc<Queue>) {
        self.shared.store.lock().feed_queue(queue);
    }

    /// Reads without subscribing, for the driver that the cache already feeds.
    pub(crate) fn peek(&self, key: &Key) -> Option<Decoded<K>> {
        match self.shared.store.lock().lookup(key) {
            Lookup::Held(object) => Some(object),
            _ => None,
        }
    }

    /// Waits until every scope has been listed.
    pub(crate) async fn loaded(self) {
        let mut health = self.shared.health.subscribe();
        drop(health.wait_for(|scopes| scopes.iter().all(|scope| *scope == Health::Loaded)).await);
    }
}

impl<K> Shared<K> {
    /// Waits for the first list, and fails while the cache cannot follow the server.
    async fn settled(&self) -> Result<(), ApiError> {
        drop(self.health.subscribe().wait_for(|scopes| !scopes.contains(&Health::Loading)).await);
        self.health.borrow().iter().try_for_each(|scope| match scope {
            Health::Failed(error) => Err(error.clone()),
            _ => Ok(()),
        })
    }
}
