//! Deletes the cluster-scoped objects of namespaced bindings that are gone, which garbage
//! collection cannot. A finalizer would hold up a namespace whenever the controller is away.

use std::sync::Arc;

use common::{
    api::{Key, Kind},
    cache::{Cache, Watch},
    objects::{
        metadata::{annotation, owner_uid},
        prune::{Consent, Deletion, Wanted, prune},
    },
    process::Runtime,
    reconcile::{Conditions, Failure, Pass, Task},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::{
    ResourceExt,
    core::{DynamicObject, ObjectMeta},
};
use serde::Deserialize;

use super::Cluster;
use crate::intent::{api::SecurityIntentBinding, engines::Place, plan::BINDING};

const SOONEST_POLL: SignedDuration = SignedDuration::from_secs(1);
/// For a namesake that is not ready, and may only have met an outage.
const GRACE: SignedDuration = SignedDuration::from_mins(1);

pub fn register(runtime: &mut Runtime, cluster: &Arc<Cluster>) {
    let kinds = cluster.enabled.iter().flat_map(|engine| engine.kinds);
    for kind in kinds.filter(|kind| kind.place == Place::Cluster && kind.is_built_in()) {
        let objects = runtime.cache(Watch::metadata_of(kind.kind()));
        let task = Orphans { cluster: cluster.clone(), objects: objects.clone() };
        runtime.keep_running_for_each("OrphanedPolicies", &objects, task);
    }
}

struct Orphans {
    cluster: Arc<Cluster>,
    objects: Cache<DynamicObject>,
}

impl Task for Orphans {
    type Memory = ();

    async fn run(&self, pass: &Pass, key: &Key, (): &mut ()) -> Result<(), Failure> {
        match self.objects.get(pass, key).await? {
            Some(object) if self.is_orphan(pass, &object.metadata).await? => {
                let deletion = Deletion::of(self.objects.kind(), &object.metadata, Consent::Marked);
                prune(pass, &Wanted::nothing(), Vec::from_iter(deletion)).await
            }
            _ => Ok(()),
        }
    }
}

impl Orphans {
    async fn is_orphan(&self, pass: &Pass, object: &ObjectMeta) -> Result<bool, Failure> {
        let Cluster { reach, metadata, .. } = &*self.cluster;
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
        let is_its = |binding: &ObjectMeta| binding.uid.as_deref() == owner_uid(object);
        if bindings.readable().await.is_ok()
            && bindings.get(pass, &key).await?.is_some_and(|found| is_its(&found.metadata))
        {
            return Ok(false);
        }
        // The cache may be late, or gone with the CRD.
        let direct = Cache::direct(pass, Watch::discovered(bindings.kind().clone()));
        let Some(binding) = direct.get(pass, &key).await? else { return Ok(true) };
        if is_its(&binding.metadata) {
            return Ok(false);
        }
        let created = binding.creation_timestamp().map_or(pass.now(), |created| created.0);
        let status = binding.data.get("status").and_then(|status| Conditions::deserialize(status).ok());
        if !has_had_its_turn(&status.unwrap_or_default(), created, pass.now()) {
            // No watch of ours shows its status.
            pass.again_after(pass.now().duration_since(created).clamp(SOONEST_POLL, GRACE).unsigned_abs());
            return Ok(false);
        }
        let current = self.objects.get_anew(pass, &Key::of(object)).await?;
        Ok(current.is_some_and(|current| owner_uid(&current.metadata) == owner_uid(object)))
    }
}

/// A namesake, recreated or restored, takes over what it still wants with no gap.
fn has_had_its_turn(status: &Conditions, created: Timestamp, now: Timestamp) -> bool {
    status.ready().is_some_and(|ready| {
        // An earlier time is that of a status from a backup.
        let since = ready.last_transition_time.0;
        ready.status == "True" && since >= created || now.duration_since(since.max(created)) > GRACE
    })
}
