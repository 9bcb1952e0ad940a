//! Tells when a restarted server is really back, which is later than MinIO's health says.
//!
//! Each server finds a peer's new address at a time of its own, and a drive that was missing is
//! put back to work only by a sweep that no API reports on.

use futures::future::join_all;
use k8s_openapi::{
    api::core::v1::Pod,
    jiff::{SignedDuration, Timestamp},
};

use super::servers::Servers;

/// Long enough for one sweep, which MinIO starts every 15 s.
pub const SWEEP_SECONDS: i32 = 16;

/// Since when every server has seen every drive, in an unbroken run of passes.
#[derive(Clone, Copy, Debug)]
pub struct WholeSince(Timestamp);

impl WholeSince {
    pub async fn check(
        last_pass: Option<Self>,
        servers: &Servers,
        pods: impl Iterator<Item = &Pod>,
        drives: i32,
    ) -> Option<Self> {
        let views = join_all(pods.map(|pod| servers.drives_online_from(pod))).await;
        // Not the pass's time: an answer may have waited for the very peer that was missing.
        let since = last_pass.unwrap_or_else(|| Self(Timestamp::now()));
        views.iter().all(|online| *online == Some(drives)).then_some(since)
    }

    pub fn has_settled(self, now: Timestamp) -> bool {
        now.duration_since(self.0) >= SignedDuration::from_secs(SWEEP_SECONDS.into())
    }
}
