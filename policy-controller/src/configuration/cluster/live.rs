//! A real cluster, read with one policy's rights through watches that all policies share.

use std::{collections::BTreeSet, sync::Arc};

use common::{
    api::{Key, Kind},
    cache::{Cache, Caches, Watch},
    objects::namespaces,
    process::Runtime,
    reconcile::{Failure, Pass},
};
use k8s_openapi::api::core::v1::Namespace;
use kube::core::{DynamicObject, Selector};

use super::Object;
use crate::kinds::Kinds;

pub struct Watches {
    kinds: Arc<Kinds>,
    namespaces: Caches<(), Namespace>,
    objects: Caches<Kind, DynamicObject>,
    /// None means all, whichever namespaces the policies themselves are served in.
    managed_namespaces: Vec<String>,
}

impl Watches {
    pub fn new(runtime: &Runtime, kinds: Arc<Kinds>, managed_namespaces: Vec<String>) -> Self {
        Self { kinds, managed_namespaces, namespaces: runtime.caches(), objects: runtime.caches() }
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
        Ok(self.watches.kinds.find(self.own, api_version, kind).await?)
    }

    /// Always watched: a change of the selection counts whatever the policy's interval.
    pub async fn namespaces(&self, only: Option<BTreeSet<&str>>) -> Result<Vec<Arc<Namespace>>, Failure> {
        let Some(names) = only else {
            return Ok(self
                .watches
                .namespaces
                .get(&self.pass, (), namespaces::watch)
                .all(&self.pass)
                .await?);
        };
        // One by one, so that no other namespace wakes the policy. It needs the same right either way.
        self.pass.check_may_read(&Kind::of::<Namespace>(), None, None).await?;
        let mut found = Vec::new();
        for name in names {
            found.extend(self.namespace(name).await?);
        }
        Ok(found)
    }

    /// Read with the controller's rights, so it is shown only to a policy that may list them.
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
        let watch = || Watch::discovered(kind.clone()).namespaces(self.watches.managed_namespaces.clone());
        if self.is_watched && kind.watchable {
            self.watches.objects.get(&self.pass, kind.clone(), watch)
        } else {
            Cache::direct(&self.pass, watch())
        }
    }
}
