//! Keeps the MinIO Operator and this controller from ever acting at once.
//!
//! The operator acts only while it holds its Lease. Once it has let go, we take that Lease for
//! decades, so that it stays out even while we are down. Deleting the Lease lets it back in, and
//! we stand aside as soon as it is.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use common::{
    api::{Key, Verb},
    cache::{Cache, Watch},
    objects::write,
    process::Runtime,
    reconcile::{Failure, Pass, Task},
};
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use serde_json::json;
use tracing::{info, warn};

use crate::settings::Settings;

const LEASE: &str = "minio-operator-lock";
/// The same for every replica and shard.
const HOLDER: &str = "ballast-tenant-controller";
/// A Lease this long past its end has expired on anybody's clock.
const CLOCK_SKEW: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct OldOperator(Cache<Lease>);

impl OldOperator {
    pub fn watch(runtime: &mut Runtime, settings: &Settings, verbs: &[Verb]) -> Self {
        Self(
            runtime.cache(
                Watch::all().named(LEASE).namespaces(settings.operator_namespaces.clone()).needing(verbs),
            ),
        )
    }

    /// The Leases that we do not hold.
    pub async fn leases(&self, pass: &Pass) -> Result<Vec<std::sync::Arc<Lease>>, Failure> {
        let mut leases = self.0.all(pass).await?;
        leases.retain(|lease| holder(lease) != Some(HOLDER));
        Ok(leases)
    }
}

impl Task for OldOperator {
    /// For each Lease: its version, and since when it has had it.
    type Memory = HashMap<Key, (Option<String>, Instant)>;

    async fn run(&self, pass: &Pass, _: &Key, seen: &mut Self::Memory) -> Result<(), Failure> {
        let before = std::mem::take(seen);
        for lease in self.leases(pass).await? {
            let (key, version) = (Key::of(&lease.metadata), lease.metadata.resource_version.clone());
            let since = before
                .get(&key)
                .filter(|(old, _)| *old == version)
                .map_or_else(Instant::now, |(_, since)| *since);
            let spec = lease.spec.clone().unwrap_or_default();
            let duration =
                Duration::from_secs(spec.lease_duration_seconds.unwrap_or_default().unsigned_abs().into());
            let age = spec
                .renew_time
                .and_then(|renewed| Duration::try_from(pass.now().duration_since(renewed.0)).ok());

            if holder(&lease).is_none() || since.elapsed() >= duration || age > Some(duration + CLOCK_SKEW) {
                let now = MicroTime(pass.now());
                let held = json!({"holderIdentity": HOLDER, "leaseDurationSeconds": i32::MAX, "acquireTime": now, "renewTime": now});
                write::merge(pass, &self.0, &lease.metadata, json!({"spec": held})).await?;
                info!(lease = %key, "took the MinIO Operator's Lease, so that it cannot act again");
                continue;
            }
            if !before.contains_key(&key) {
                warn!(lease = %key, "the MinIO Operator holds its Lease; no Tenant is served until it is scaled to zero");
            }
            pass.again_after(duration.saturating_sub(since.elapsed()));
            seen.insert(key, (version, since));
        }
        Ok(())
    }
}

pub fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
