use std::{collections::HashMap, hash::Hash};

use parking_lot::Mutex;

use super::{Cache, Cached, Watch};
use crate::{api::ApiServer, reconcile::Pass};

/// Caches for what users' objects name. Each is shared by all who ask for the same id. One that
/// cannot load fails its readers, not the process.
pub struct Caches<I, K> {
    server: ApiServer,
    served_namespaces: Vec<String>,
    running: Mutex<HashMap<I, Cache<K>>>,
}

impl<I: Eq + Hash, K: Cached> Caches<I, K> {
    pub(crate) fn new(server: ApiServer, served_namespaces: Vec<String>) -> Self {
        Self { server, served_namespaces, running: Mutex::default() }
    }

    /// Starts `watch` unless the id has a cache, and stops those that nobody reads any more.
    pub fn get(&self, pass: &Pass, id: I, watch: impl FnOnce() -> Watch<K>) -> Cache<K> {
        let mut running = self.running.lock();
        if !running.contains_key(&id) {
            running.retain(|_, cache| !cache.is_unused());
        }
        let cache = running.entry(id).or_insert_with(|| {
            let mut watch = watch();
            watch.for_user = true;
            watch.namespaces.get_or_insert_with(|| self.served_namespaces.clone());
            let (cache, feed) = Cache::new(watch, self.server.clone());
            tokio::spawn(feed);
            cache
        });
        cache.lease_to(pass);
        cache.clone()
    }
}
