//! Leader election. Every write carries the resourceVersion that was read, and expiry is judged
//! on our own monotonic clock, never by comparing another machine's timestamps.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
    jiff::Timestamp,
};
use kube::core::{ObjectMeta, params::GetParams};
use tokio::time::{sleep, timeout, timeout_at};
use tracing::{debug, info, warn};

use crate::{
    api::{ApiError, ApiServer, Fence, Key, Kind, Verb},
    objects::text::digest,
};

/// How long a follower waits on a Lease that does not change.
const DURATION_SECONDS: u16 = 15;
/// How long the leader works after its last renewal. The gap lets writes in flight land.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const POLL_EVERY: Duration = Duration::from_millis(500);

pub(super) struct Election {
    server: ApiServer,
    fence: Fence,
    key: Key,
    identity: String,
    /// The Lease as last seen, and since when it has looked like that.
    observed: Option<(Lease, Instant)>,
    leader_until: Instant,
}

impl Election {
    pub fn new(server: &ApiServer, key: Key) -> Self {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| server.manager.to_owned());
        // A restarted container has its old host name and process id, but is a new candidate.
        let unique = digest(format!("{} {}", std::process::id(), Timestamp::now()));
        let leader_until = Instant::now();
        Self {
            server: server.unfenced(1),
            fence: server.fence.clone(),
            key,
            identity: format!("{host}_{unique}"),
            observed: None,
            leader_until,
        }
    }

    pub async fn win(&mut self) -> anyhow::Result<()> {
        info!(lease = %self.key, identity = self.identity, "waiting for the Lease");
        let mut last_error = None;
        loop {
            match self.claim().await {
                Ok(true) => return Ok(()),
                Ok(false) | Err(ApiError::Conflict(_)) => {}
                Err(error @ (ApiError::NotFound(_) | ApiError::Refused(_))) => {
                    bail!("cannot take the Lease {}: {error}; check --own-namespace", self.key)
                }
                Err(error) if last_error.as_ref() == Some(&error) => {}
                Err(error) => {
                    warn!(lease = %self.key, %error, "cannot take the Lease");
                    last_error = Some(error);
                }
            }
            sleep(POLL_EVERY).await;
        }
    }

    /// Renews the Lease until it is lost.
    pub async fn hold(&mut self) -> anyhow::Error {
        let mut pause = RENEW_EVERY;
        loop {
            sleep(pause).await;
            let deadline = self.leader_until;
            // After a freeze the renewal may be ready as soon as the timeout is, and would win.
            let renewal = if Instant::now() < deadline {
                timeout_at(deadline.into(), self.claim()).await.ok()
            } else {
                None
            };
            pause = match renewal {
                Some(Ok(true)) => RENEW_EVERY,
                Some(Ok(false)) => break anyhow!("another replica took the Lease {}", self.key),
                Some(Err(error)) => {
                    debug!(%error, "cannot renew the Lease");
                    POLL_EVERY
                }
                None => break anyhow!("could not renew the Lease {} for {RENEW_DEADLINE:?}", self.key),
            };
        }
    }

    /// Lets a follower take over at once.
    pub async fn resign(mut self) {
        self.fence.allow_until(Instant::now());
        let release = async {
            // Shutdown may have interrupted a renewal, so our copy can be out of date.
            if let Some(mut lease) = self.read().await?.filter(|lease| self.holds(lease)) {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.write(lease).await?;
            }
            Ok::<_, ApiError>(())
        };
        if !matches!(timeout(RENEW_EVERY, release).await, Ok(Ok(()))) {
            warn!("could not release the Lease; a follower takes over when it expires");
        }
    }

    /// Takes or renews the Lease. Returns false if another replica has it.
    async fn claim(&mut self) -> Result<bool, ApiError> {
        let started = Instant::now();
        let ours = self.observed.as_ref().map(|(lease, _)| lease).filter(|lease| self.holds(lease)).cloned();
        let current = if ours.is_some() { ours } else { self.read().await? };
        let mut lease = current.unwrap_or_else(|| Lease {
            metadata: ObjectMeta { name: Some(self.key.name.clone()), ..ObjectMeta::default() },
            spec: None,
        });
        let now = Some(MicroTime(Timestamp::now()));
        if !self.holds(&lease) {
            if !self.is_free(&lease) {
                return Ok(false);
            }
            let transitions = lease.spec.and_then(|spec| spec.lease_transitions);
            lease.spec = Some(LeaseSpec {
                holder_identity: Some(self.identity.clone()),
                lease_duration_seconds: Some(DURATION_SECONDS.into()),
                acquire_time: now.clone(),
                lease_transitions: Some(transitions.map_or(0, |count| count.saturating_add(1))),
                ..LeaseSpec::default()
            });
        }
        lease.spec.get_or_insert_default().renew_time = now;
        self.write(lease).await?;
        self.leader_until = started + RENEW_DEADLINE;
        self.fence.allow_until(self.leader_until);
        Ok(true)
    }

    fn holds(&self, lease: &Lease) -> bool {
        holder(lease) == Some(&self.identity)
    }

    /// Judges by the last Lease seen even if it has been deleted since: its holder may not know.
    fn is_free(&self, lease: &Lease) -> bool {
        let Some((seen, since)) = &self.observed else { return holder(lease).is_none() };
        let seconds = seen.spec.as_ref().and_then(|spec| spec.lease_duration_seconds).unwrap_or_default();
        holder(seen).is_none()
            || self.holds(seen)
            || since.elapsed().as_secs() >= seconds.unsigned_abs().into()
    }

    async fn read(&mut self) -> Result<Option<Lease>, ApiError> {
        let requests = Kind::of::<Lease>().requests(self.key.namespace.as_deref());
        let lease: Lease =
            match self.server.call(Verb::Get, requests.get(&self.key.name, &GetParams::default())).await {
                Err(ApiError::NotFound(_)) => return Ok(None),
                reply => reply?,
            };
        if self.observed.as_ref().is_none_or(|(seen, _)| *seen != lease) {
            self.observed = Some((lease.clone(), Instant::now()));
        }
        Ok(Some(lease))
    }

    async fn write(&mut self, lease: Lease) -> Result<(), ApiError> {
        let requests = Kind::of::<Lease>().requests(self.key.namespace.as_deref());
        let (params, body) = (Default::default(), serde_json::to_vec(&lease)?);
        // Whatever becomes of the request, our copy is spent: the next attempt reads first.
        self.observed = None;
        let written = match lease.metadata.resource_version {
            Some(_) => {
                self.server.call(Verb::Update, requests.replace(&self.key.name, &params, body)).await?
            }
            None => self.server.call(Verb::Create, requests.create(&params, body)).await?,
        };
        self.observed = Some((written, Instant::now()));
        Ok(())
    }
}

fn holder(lease: &Lease) -> Option<&String> {
    lease.spec.as_ref()?.holder_identity.as_ref().filter(|holder| !holder.is_empty())
}
