//! Reads the other objects that one names. Their Secrets, and they, are always in its namespace.

use std::collections::BTreeSet;

use common::{
    api::{Key, Kind},
    cache::{Cache, Caches, Watch},
    objects::secret::{SecretValue, Secrets},
    process::Runtime,
    reconcile::{Failure, Pass, Progress, Status},
};
use kube::core::{DynamicObject, ObjectMeta};

use super::{
    Contents,
    api::{AccessKey, AccessPolicy, Bucket, LocalReference, ManagedStatus, SecretKeyReference},
    identity::{EXTERNAL_NAME, tenant_of},
    managed::Managed,
};

/// Every shard's objects. No watch runs until an object of its kind is named.
pub struct References {
    pub buckets: Caches<(), Bucket>,
    pub policies: Caches<(), AccessPolicy>,
    pub keys: Caches<(), AccessKey>,
    names: Caches<Kind, DynamicObject>,
}

impl References {
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            buckets: runtime.caches(),
            policies: runtime.caches(),
            keys: runtime.caches(),
            names: runtime.caches(),
        }
    }

    pub async fn exists<M: Managed>(&self, pass: &Pass, key: &Key) -> Result<bool, Failure> {
        let names = self.names.get(pass, Kind::of::<M>(), || Watch::metadata_of(Kind::of::<M>()));
        Ok(names.get(pass, key).await?.is_some())
    }
}

/// Of an object's status it keeps only whether it is ready, so that little wakes those who name it.
pub fn watched<M: Managed>(pass: &Pass, caches: &Caches<(), M>) -> Cache<M> {
    caches.get(pass, (), || {
        Watch::all().trimming(|object: &mut M| {
            let meta = object.meta_mut();
            (meta.finalizers, meta.generation) = (None, None);
            meta.annotations
                .iter_mut()
                .for_each(|all| all.retain(|key, _| key == EXTERNAL_NAME || key.ends_with("/paused")));
            *object.status_mut() = object.status().filter(|status| status.is_ready()).map(|status| {
                let mut ready =
                    ManagedStatus { external_name: status.external_name.clone(), ..ManagedStatus::default() };
                ready.conditions().conclude(&Ok(Progress::Ready(String::new())), Default::default());
                ready
            });
        })
    })
}

/// Resolves the references of one object.
pub struct Resolver<'a> {
    pub pass: &'a Pass,
    pub contents: &'a Contents,
    pub object: &'a ObjectMeta,
    pub tenant: &'a Key,
}

impl Resolver<'_> {
    pub fn key(&self, name: &str) -> Key {
        Key { namespace: self.object.namespace.clone(), name: name.to_owned() }
    }

    /// The value, and the version of its Secret.
    pub async fn secret(
        &self,
        field: &str,
        reference: &SecretKeyReference,
    ) -> Result<(SecretValue, String), Failure> {
        let key = self.key(&reference.name);
        let secrets = Secrets::observe(self.pass, &self.contents.sessions.secrets, [key.clone()]).await?;
        let described =
            |unresolved| Failure::from(unresolved).context(format_args!("{field}, key {:?}", reference.key));
        let ObjectMeta { uid, resource_version, .. } = secrets.get(&key).map_err(described)?.metadata.clone();
        let version = format!("{}/{}", uid.unwrap_or_default(), resource_version.unwrap_or_default());
        Ok((secrets.value(&key, &reference.key).map_err(described)?, version))
    }

    /// The name in MinIO of an object that is ready in the same tenant.
    pub async fn external_name<M: Managed>(
        &self,
        field: &str,
        caches: &Caches<(), M>,
        reference: &LocalReference,
    ) -> Result<Result<String, Awaited>, Failure> {
        let key = self.key(&reference.name);
        let awaited = |name, why: &str| {
            let failure =
                Failure::blocked("ReferenceUnresolved", format!("{field}: {} {key} {why}", M::kind(&())));
            Ok(Err(Awaited { name, failure }))
        };
        let Some(found) = watched(self.pass, caches).get(self.pass, &key).await? else {
            return awaited(Some(M::default_name(&key)), "does not exist; create it");
        };
        if tenant_of(found.meta(), found.management()) != *self.tenant {
            return awaited(None, "is in another Tenant");
        }
        // A status may be edited, so the name comes from the spec.
        match found.external_name().ok() {
            name if found.meta().deletion_timestamp.is_some() => awaited(name, "is being deleted"),
            Some(name) if found.status().is_some_and(|ready| ready.external_name == name) => Ok(Ok(name)),
            name => awaited(name, "is not ready"),
        }
    }
}

/// A reference that does not resolve.
pub struct Awaited {
    /// What it would most likely come to.
    name: Option<String>,
    pub failure: Failure,
}

/// What a list of references allows. One that does not resolve gives nothing new, and must
/// neither take away what it gave nor hold up the removal of another.
pub struct Allowed<T> {
    resolved: BTreeSet<T>,
    awaited: BTreeSet<T>,
    failures: Vec<Failure>,
}

impl<T: Ord + Clone> Allowed<T> {
    pub fn new(resolved: impl IntoIterator<Item = T>) -> Self {
        Self { resolved: resolved.into_iter().collect(), awaited: BTreeSet::new(), failures: Vec::new() }
    }

    pub fn add(&mut self, reference: Result<String, Awaited>, allows: impl Fn(String) -> Vec<T>) {
        match reference {
            Ok(name) => self.resolved.extend(allows(name)),
            Err(Awaited { name, failure }) => {
                self.awaited.extend(name.into_iter().flat_map(allows));
                self.failures.push(failure);
            }
        }
    }

    pub fn check_resolved(&self) -> Result<(), Failure> {
        Failure::worst(self.failures.iter().cloned())
    }

    pub fn given(&self, held: &BTreeSet<T>) -> BTreeSet<T> {
        &self.resolved | &(&self.awaited & held)
    }
}

/// Both values, or all that is wrong with either.
pub fn both<A, B>(a: Result<A, Failure>, b: Result<B, Failure>) -> Result<(A, B), Failure> {
    Failure::worst(a.as_ref().err().into_iter().chain(b.as_ref().err()).cloned())?;
    Ok((a?, b?))
}
