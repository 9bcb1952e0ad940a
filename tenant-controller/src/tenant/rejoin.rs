//! Tells when a restarted server is really back, which is later than MinIO's health says.
//!
//! Each server finds a peer's new address at a time of its own, and a drive that was missing is
//! put back to work only by a sweep that no API reports on.

use futures::future::join_all;
use k8s_openapi::{
    api::core::v1::Pod,
    jiff::{SignedDuration, Timestamp},
};

use super::health::Servers;

/// MinIO sweeps every 15 s.
const ONE_SWEEP: SignedDuration = SignedDuration::from_secs(16);

/// Since when every server has seen every drive, in an unbroken run of passes.
#[derive(Clone, Copy, Debug)]
pub struct WholeSince(Timestamp);

impl WholeSince {
    pub async fn check(
        last_pass: Option<Self>,
        servers: &Servers,
        pods: impl Iterator<Item = &Pod>,
        drives: i32,
        now: Timestamp,
    ) -> Option<Self> {
        let views = join_all(pods.map(|pod| servers.drives_online_from(pod))).await;
        views.iter().all(|online| *online == Some(drives)).then(|| last_pass.unwrap_or(Self(now)))
    }

    pub fn has_settled(self, now: Timestamp) -> bool {
        now.duration_since(self.0) >= ONE_SWEEP
    }
}
