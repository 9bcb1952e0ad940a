//! Deletes the cluster-scoped objects of namespaced bindings that are gone, which garbage
//! collection cannot. A finalizer would hold up a namespace whenever the controller is away.

use std::sync::Arc;

use common::{
    api::{Key, Kind},
    cache::Watch,
    objects::{
        metadata::{annotation, owner_uid},
        prune::{Consent, Deletion, Wanted, prune},
    },
    reconcile::{Failure, Pass, Task},
};
use kube::core::{DynamicObject, ObjectMeta};

use super::Cluster;
use crate::intent::{api::SecurityIntentBinding, engines::Place, plan::BINDING};

pub struct Orphans(pub Arc<Cluster>);

impl Task for Orphans {
    type Memory = ();

    async fn run(&self, pass: &Pass, _: &Key, (): &mut ()) -> Result<(), Failure> {
        let mut deletions = Vec::new();
        for engine in &self.0.enabled {
            for kind in engine.kinds {
                if kind.place != Place::Cluster || !kind.is_built_in() {
                    continue;
                }
                for object in self.0.generated(pass, kind).all(pass).await? {
                    if self.is_orphan(pass, &object.metadata).await? {
                        deletions.extend(Deletion::of(&kind.kind(), &object.metadata, Consent::Marked));
                    }
                }
            }
        }
        prune(pass, &Wanted::nothing(), deletions).await
    }
}

impl Orphans {
    async fn is_orphan(&self, pass: &Pass, object: &ObjectMeta) -> Result<bool, Failure> {
        let Cluster { reach, metadata, .. } = &*self.0;
        let Some(key) = annotation(object, BINDING).and_then(|key| key.parse::<Key>().ok()) else {
            return Ok(false);
        };
        if !reach.served.is_empty()
            && !key.namespace.as_ref().is_some_and(|namespace| reach.served.contains(namespace))
        {
            return Ok(false);
        }
        // Every shard's bindings.
        let kind = Kind::of::<SecurityIntentBinding>();
        let bindings = metadata.get(pass, kind.clone(), || {
            Watch::metadata_of(kind).trimming(|binding| binding.metadata.annotations = None)
        });
        let is_its = |found: Option<Arc<DynamicObject>>| {
            found.is_some_and(|binding| binding.metadata.uid.as_deref() == owner_uid(object))
        };
        if bindings.readable().await.is_ok() && is_its(bindings.get(pass, &key).await?) {
            return Ok(false);
        }
        // The cache may be late, or gone with the CRD.
        Ok(!is_its(
            common::cache::Cache::direct(pass, Watch::discovered(bindings.kind().clone()))
                .get(pass, &key)
                .await?,
        ))
    }
}
