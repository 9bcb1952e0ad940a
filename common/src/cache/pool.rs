use std::{collections::HashMap, hash::Hash, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::{Cache, Cached, Watch};
use crate::{api::ApiServer, reconcile::Pass};

/// How long a cache that nobody reads may go on. Its reader is often back sooner.
const LINGER: Duration = Duration::from_secs(10);

/// Caches for what users' objects name. Each is shared by all who ask for the same id. One that
/// cannot load fails its readers, not the process.
pub struct Caches<I, K> {
    server: ApiServer,
    served_namespaces: Vec<String>,
    running: Arc<Mutex<HashMap<I, Cache<K>>>>,
}

impl<I: Eq + Hash + Send + 'static, K: Cached> Caches<I, K> {
    pub(crate) fn new(server: ApiServer, served_namespaces: Vec<String>) -> Self {
        let pool = Self { server, served_namespaces, running: Arc::default() };
        let swept = Arc::downgrade(&pool.running);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(LINGER).await;
                let Some(running) = swept.upgrade() else { break };
                running.lock().retain(|_, cache| !cache.is_unused());
            }
        });
        pool
    }

    /// Starts `watch` unless the id has a cache.
    pub fn get(&self, pass: &Pass, id: I, watch: impl FnOnce() -> Watch<K>) -> Cache<K> {
        let mut running = self.running.lock();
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
