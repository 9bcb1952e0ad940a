//! A real cluster, read with one policy's rights through watches that all policies share.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use common::{
    api::{ApiError, Key, Kind},
    cache::{Cache, Caches, ReadError, Watch},
    objects::namespaces,
    process::Runtime,
    reconcile::{Failure, Pass},
};
use k8s_openapi::{
    api::core::v1::Namespace, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::core::{DynamicObject, Selector};
use parking_lot::Mutex;

use super::Object;

/// How long a kind counts as served while no watch of it says so.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(10);
/// The API server shows a CRD to watchers a moment before it serves the kind.
const DISCOVERY_LAG: Duration = Duration::from_secs(2);

pub struct Watches {
    namespaces: Caches<(), Namespace>,
    crds: Caches<(), DynamicObject>,
    objects: Caches<Kind, DynamicObject>,
    /// By API version and kind, with the time of their discovery.
    kinds: Mutex<HashMap<(String, String), (Kind, Instant)>>,
    /// Keeps the policies that start together from all asking the same.
    discovering: tokio::sync::Mutex<()>,
}

impl Watches {
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            namespaces: runtime.caches(),
            crds: runtime.caches(),
            objects: runtime.caches(),
            kinds: Mutex::default(),
            discovering: tokio::sync::Mutex::default(),
        }
    }

    async fn known(&self, id: &(String, String)) -> Option<Kind> {
        let (kind, discovered) = self.kinds.lock().get(id).cloned()?;
        let is_served = match self.objects.if_running(&kind) {
            Some(cache) => !matches!(cache.readable().await, Err(ReadError::Api(ApiError::NotFound(_)))),
            None => discovered.elapsed() < DISCOVERY_LIFETIME,
        };
        is_served.then_some(kind)
    }
}

#[derive(Clone)]
pub struct Live<'a> {
    /// With the policy's rights.
    pub pass: Pass,
    /// With the controller's.
    pub own: &'a Pass,
    pub watches: &'a Watches,
    /// Otherwise each read asks the server, and no change wakes the policy.
    pub is_watched: bool,
}

impl Live<'_> {
    pub fn apart(&self) -> Self {
        Self { pass: self.pass.apart(), ..self.clone() }
    }

    pub async fn kind(&self, api_version: &str, kind: &str) -> Result<Option<Kind>, Failure> {
        let (watches, id) = (self.watches, (api_version.to_owned(), kind.to_owned()));
        if let Some(kind) = watches.known(&id).await {
            return Ok(Some(kind));
        }
        let _alone = watches.discovering.lock().await;
        if let Some(kind) = watches.known(&id).await {
            return Ok(Some(kind));
        }
        let found = self.pass.discover(api_version, kind).await?;
        match &found {
            Some(kind) => drop(watches.kinds.lock().insert(id, (kind.clone(), Instant::now()))),
            None if self.is_watched => self.wake_on_new_crd(),
            None => {}
        }
        Ok(found)
    }

    fn wake_on_new_crd(&self) {
        let watch = || Watch::discovered(Kind::of::<CustomResourceDefinition>());
        let changed_at = self.watches.crds.get(self.own, (), watch).changed_at(self.own);
        if changed_at.is_some_and(|changed_at| changed_at.elapsed() < DISCOVERY_LAG) {
            self.own.again_after(DISCOVERY_LAG / 10);
        }
    }

    /// Always watched: a change of the selection counts whatever the policy's interval.
    pub async fn namespaces(&self) -> Result<Vec<Arc<Namespace>>, Failure> {
        Ok(self.watches.namespaces.get(&self.pass, (), namespaces::watch).all(&self.pass).await?)
    }

    /// Read with the controller's rights, so it must not be shown to the policy.
    pub async fn namespace(&self, name: &str) -> Result<Option<Arc<Namespace>>, Failure> {
        Ok(self
            .watches
            .namespaces
            .get(self.own, (), namespaces::watch)
            .get(self.own, &Key::cluster(name))
            .await?)
    }

    pub async fn get(&self, kind: &Kind, key: &Key) -> Result<Option<Object>, Failure> {
        self.pass.check_may_read(kind, key.namespace.as_deref(), Some(&key.name)).await?;
        Ok(self.cache(kind).get(&self.pass, key).await?)
    }

    pub async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Vec<Object>, Failure> {
        self.pass.check_may_read(kind, namespace, None).await?;
        let mut objects = self.cache(kind).select(&self.pass, namespace, selector).await?;
        objects.sort_by_cached_key(|object| Key::of(&object.metadata));
        Ok(objects)
    }

    /// It starts a watch, so call it only once the policy has been allowed to read the kind.
    pub fn cache(&self, kind: &Kind) -> Cache<DynamicObject> {
        // A policy may manage objects in any namespace, whichever namespaces its own kind is served in.
        let watch = || Watch::discovered(kind.clone()).namespaces([]);
        if self.is_watched && kind.watchable {
            self.watches.objects.get(&self.pass, kind.clone(), watch)
        } else {
            Cache::direct(&self.pass, watch())
        }
    }
}
