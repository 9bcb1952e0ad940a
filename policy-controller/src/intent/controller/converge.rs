//! Keeps one NimbusPolicy or ClusterNimbusPolicy, and what the engines make for it, as planned.

use std::{convert::Infallible, sync::Arc};

use common::{
    api::Key,
    cache::{Cache, Cached, Watch},
    objects::{
        Fit, apply,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        write,
    },
    reconcile::{Class, Failure, Pass, Progress, is_paused},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{
    Resource,
    core::{DynamicObject, ObjectMeta, object::HasStatus},
};
use serde::Serialize;

use super::Cluster;
use crate::intent::{
    api::{CREATED, PolicyStatus},
    engines::{Body, Engine, GeneratedKind, Listed, Object, Place, network},
    outcome::Attempt,
    plan::{self, Keep, Unit},
};

pub trait Policy: Cached + Serialize + Resource<DynamicType = ()> + HasStatus<Status = PolicyStatus> {}
impl<P: Cached + Serialize + Resource<DynamicType = ()> + HasStatus<Status = PolicyStatus>> Policy for P {}

pub struct Converger<'a> {
    pub pass: &'a Pass,
    pub cluster: &'a Cluster,
    pub binding: &'a ObjectMeta,
    pub engines: &'a [&'static Engine],
}

/// A unit's attempts, with those that could not be carried out marked so.
pub struct Converged {
    pub namespace: Option<String>,
    pub attempts: Vec<Attempt>,
    pub failures: Vec<Failure>,
}

impl Converger<'_> {
    pub async fn unit<P: Policy>(&self, cache: &Cache<P>, unit: Unit<P>) -> Converged {
        let Unit { policy, attempts, objects, mut keep } = unit;
        let mut converged =
            Converged { namespace: policy.meta().namespace.clone(), attempts, failures: Vec::new() };
        let policy = match self.restore(cache, policy, Fit::Exact("spec")).await {
            Ok(policy) => policy,
            Err(failure) => {
                converged.fail(0..converged.attempts.len(), failure);
                return converged;
            }
        };
        let (mut wanted, mut made) = (Vec::new(), Vec::new());
        for (attempt, mut object) in objects {
            plan::adopt(&mut object, &*policy, self.binding);
            let (kind, key) = (object.kind, Key::of(object.body.meta()));
            wanted.push(ObjectId::at_version(kind.api_version, kind.kind, key.clone()));
            let planned = object.body.meta().clone();
            match self.object(object).await {
                Ok(()) => made.push((kind.listed_as, key.name)),
                Err(failure) => {
                    keep.add_like(&planned);
                    converged.fail(attempt..attempt + 1, failure);
                }
            }
        }
        let Ok(wanted) = Wanted::from_plan(wanted.into_iter().map(Ok::<_, Infallible>));
        match self.prune(Some(policy.meta()), &wanted, &keep).await {
            Ok(kept) => made.extend(kept),
            Err(failure) => converged.failures.push(failure),
        }
        if converged.failures.iter().all(|failure| failure.class != Class::Race) {
            converged.failures.extend(self.report(cache, &*policy, &made, &converged.failures).await.err());
        }
        converged
    }

    async fn object(&self, Object { kind, body }: Object) -> Result<(), Failure> {
        match body {
            Body::Network(policy) => {
                self.restore(&self.cluster.network_policies, *policy, Fit::Exact("spec")).await.map(drop)
            }
            Body::Other(object) => {
                let fit = if object.data.get("spec").is_some() { Fit::Exact("spec") } else { Fit::Shared };
                self.restore(&self.cluster.generated(self.pass, kind), *object, fit).await.map(drop)
            }
        }
    }

    async fn restore<K: Cached + Serialize>(
        &self,
        cache: &Cache<K>,
        planned: K,
        fit: Fit,
    ) -> Result<Arc<K>, Failure> {
        let key = Key::of(planned.meta());
        let waiting =
            |why| Failure::new(Class::Race, "Conflict", format!("{} {key} {why}", cache.kind().name()));
        // Its owner may be going too, and whoever deleted it is waiting to see it gone.
        if cache.get(self.pass, &key).await?.is_none() && cache.has_just_lost(&key) {
            return Err(waiting("has just been deleted"));
        }
        let live = apply(self.pass, cache, planned, fit).await?.object;
        if live.meta().deletion_timestamp.is_some() {
            Err(waiting("is being deleted"))
        } else if is_paused(live.meta()) {
            // It may say anything, so nobody can call its intent enforced.
            Err(Failure::blocked(
                "NotEnforced",
                format!(
                    "{} {key} is paused, and so is not kept as planned; remove its annotation",
                    cache.kind().name()
                ),
            ))
        } else {
            Ok(live)
        }
    }

    /// Deletes what the engines made for the policy, or for the binding where no policy can own
    /// it. Returns what stays though it is not wanted.
    pub async fn prune(
        &self,
        policy: Option<&ObjectMeta>,
        wanted: &Wanted,
        keep: &Keep,
    ) -> Result<Vec<(Listed, String)>, Failure> {
        let (mut deletions, mut kept) = (Vec::new(), Vec::new());
        for engine in self.engines {
            for kind in engine.kinds {
                let is_namespaced = policy.unwrap_or(self.binding).namespace.is_some();
                let owner = match kind.place {
                    Place::Beside if is_namespaced => policy,
                    Place::Cluster if self.binding.namespace.is_some() => {
                        kind.is_built_in().then_some(self.binding)
                    }
                    Place::Cluster if !is_namespaced => policy,
                    Place::Namespace(name)
                        if !is_namespaced && self.cluster.has_namespace(self.pass, name).await? =>
                    {
                        policy
                    }
                    _ => None,
                };
                let Some(owner) = owner else { continue };
                for live in self.owned(kind, owner).await? {
                    if wanted.contains(&ObjectId::at_version(kind.api_version, kind.kind, Key::of(&live))) {
                        continue;
                    } else if keep.covers(engine, &live) {
                        kept.push((kind.listed_as, Key::of(&live).name));
                    } else {
                        deletions.extend(Deletion::of(&kind.kind(), &live, Consent::GeneratedFor(owner)));
                    }
                }
            }
        }
        prune(self.pass, wanted, deletions).await.map(|()| kept)
    }

    async fn owned(&self, kind: &GeneratedKind, owner: &ObjectMeta) -> Result<Vec<ObjectMeta>, Failure> {
        let uid = owner.uid.as_deref().unwrap_or_default();
        if *kind == network::POLICY {
            let owned = self.cluster.network_policies.controlled_by(self.pass, uid).await?;
            return Ok(owned.iter().map(|policy| policy.metadata.clone()).collect());
        }
        let cache = self.cluster.generated(self.pass, kind);
        // Rights there are granted only by those who scan.
        if matches!(kind.place, Place::Namespace(_)) && cache.readable().await.is_err() {
            return Ok(Vec::new());
        }
        Ok(cache.controlled_by(self.pass, uid).await?.iter().map(|object| object.metadata.clone()).collect())
    }

    async fn report<P: Policy>(
        &self,
        cache: &Cache<P>,
        policy: &P,
        made: &[(Listed, String)],
        failures: &[Failure],
    ) -> Result<(), Failure> {
        let mut status = policy.status().cloned().unwrap_or_default();
        (status.adapter_policies, status.admission_policies) = Default::default();
        for (listed, name) in made {
            match listed {
                Listed::Adapter(prefix) => status.adapter_policies.push(format!("{prefix}/{name}")),
                Listed::Admission => status.admission_policies.push(name.clone()),
                Listed::No => {}
            }
        }
        (status.status, status.number_of_adapter_policies) =
            (CREATED.to_owned(), status.adapter_policies.len());
        status.standard.observed_generation = policy.meta().generation;
        let is_current = Progress::Ready(
            "the engines' policies are as planned; the binding says what they enforce".to_owned(),
        );
        status
            .standard
            .conclude(&Failure::worst(failures.iter().cloned()).map(|()| is_current), self.pass.now());
        if policy.status() != Some(&status) {
            status.last_updated = Some(Time(self.pass.now()));
            drop(write::status(self.pass, cache, policy.meta(), &status).await?);
        }
        Ok(())
    }
}

impl Converged {
    fn fail(&mut self, attempts: std::ops::Range<usize>, failure: Failure) {
        for attempt in self.attempts.get_mut(attempts).into_iter().flatten().filter(|attempt| attempt.works) {
            attempt.works = false;
            attempt.notes.push(failure.message.clone());
        }
        self.failures.push(failure);
    }
}

impl Cluster {
    /// Holds the objects that have an owner: a namesake that has none is fetched when it matters.
    pub(super) fn generated(&self, pass: &Pass, kind: &GeneratedKind) -> Cache<DynamicObject> {
        self.generated.get(pass, (kind.api_version, kind.kind), || {
            let is_generated =
                |object: &DynamicObject| common::objects::metadata::owner_uid(&object.metadata).is_some();
            let watch = Watch::all_of(kind.kind()).keeping(is_generated).trimming(|object| {
                object.data.as_object_mut().map(|fields| fields.remove("status"));
            });
            if let Place::Namespace(name) = kind.place { watch.namespaces([name.to_owned()]) } else { watch }
        })
    }
}
