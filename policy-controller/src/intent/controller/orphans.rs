//! Deletes the cluster-scoped objects of namespaced bindings that are gone, which garbage
//! collection cannot. A finalizer would hold up a namespace whenever the controller is away.

use std::{sync::Arc, time::Duration};

use common::{
    api::{Key, Kind},
    cache::{Cache, Watch},
    objects::{
        metadata::{annotation, owner_uid},
        prune::{Consent, Deletion, Wanted, prune},
    },
    reconcile::{Failure, Pass, Task},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::core::{DynamicObject, ObjectMeta};

use super::Cluster;
use crate::intent::{api::SecurityIntentBinding, engines::Place, plan::BINDING};

/// Any change wakes a pass over every object, so it rests in proportion while bindings keep coming.
const REST_PER_OBJECT: Duration = Duration::from_micros(100);
const NAMESAKE_POLL: Duration = Duration::from_secs(2);
/// For a namesake that is not ready, and may only have met an outage.
const NAMESAKE_GRACE: SignedDuration = SignedDuration::from_mins(1);

pub struct Orphans(pub Arc<Cluster>);

impl Task for Orphans {
    type Memory = ();

    async fn run(&self, pass: &Pass, _: &Key, (): &mut ()) -> Result<(), Failure> {
        let (mut deletions, mut rest) = (Vec::new(), Duration::ZERO);
        for engine in &self.0.enabled {
            for kind in engine.kinds {
                if kind.place != Place::Cluster || !kind.is_built_in() {
                    continue;
                }
                let objects = self.0.generated(pass, kind);
                for object in objects.all(pass).await? {
                    rest += REST_PER_OBJECT;
                    if self.is_orphan(pass, &objects, &object.metadata).await? {
                        deletions.extend(Deletion::of(&kind.kind(), &object.metadata, Consent::Marked));
                    }
                }
            }
        }
        prune(pass, &Wanted::nothing(), deletions).await?;
        tokio::time::sleep(rest).await;
        Ok(())
    }
}

impl Orphans {
    async fn is_orphan(
        &self,
        pass: &Pass,
        objects: &Cache<DynamicObject>,
        object: &ObjectMeta,
    ) -> Result<bool, Failure> {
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
        let is_its = |binding: &ObjectMeta| binding.uid.as_deref() == owner_uid(object);
        if bindings.readable().await.is_ok()
            && bindings.get(pass, &key).await?.is_some_and(|found| is_its(&found.metadata))
        {
            return Ok(false);
        }
        // The cache may be late, or gone with the CRD.
        let binding = Cache::<SecurityIntentBinding>::direct(pass, Watch::all()).get(pass, &key).await?;
        match binding {
            None => Ok(true),
            Some(binding) if is_its(&binding.metadata) => Ok(false),
            Some(namesake) if has_had_its_turn(&namesake, pass.now()) => {
                let now = objects.get_anew(pass, &Key::of(object)).await?;
                Ok(now.is_some_and(|now| owner_uid(&now.metadata) == owner_uid(object)))
            }
            Some(_) => {
                pass.again_after(NAMESAKE_POLL);
                Ok(false)
            }
        }
    }
}

/// A binding that was recreated or restored takes over what it still wants, with no gap.
fn has_had_its_turn(namesake: &SecurityIntentBinding, now: Timestamp) -> bool {
    let ready = namesake.status.as_ref().and_then(|status| status.standard.ready());
    ready.is_some_and(|ready| {
        ready.status == "True" || now.duration_since(ready.last_transition_time.0) > NAMESAKE_GRACE
    })
}
