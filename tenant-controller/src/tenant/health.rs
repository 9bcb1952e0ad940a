//! Asks a tenant's servers how they are.

use std::time::Duration;

use common::reconcile::Progress;
use tokio::time::timeout;

use crate::{
    api::Usage,
    minio::{Client, MinioError, StorageInfo},
};

/// A server waits long for a peer that has only just gone, and we know already that one has.
const WHILE_A_POD_IS_DOWN: Duration = Duration::from_secs(2);

pub enum Health {
    NoServerReady,
    Unreachable(MinioError),
    NoQuorum,
    /// A server is down, and its peers have not noticed yet.
    Unsettled,
    Measured(Drives),
}

#[derive(Default)]
pub struct Drives {
    pub write_quorum: i32,
    pub online: i32,
    pub offline: i32,
    pub healing: i32,
    pub usage: Usage,
}

impl Health {
    /// `expected` is how many drives the tenant should have.
    pub async fn of(client: &Client, expected: i32, all_pods_ready: bool) -> Self {
        let measure = async {
            let cluster = client.cluster_health().await?;
            if !cluster.has_write_quorum {
                return Ok(Self::NoQuorum);
            }
            let (storage, tiers) = tokio::join!(client.storage_info(), client.tiers());
            let mut drives = Drives::count(&storage?, expected);
            (drives.write_quorum, drives.usage.tiers) = (cluster.write_quorum, tiers.unwrap_or_default());
            Ok(Self::Measured(drives))
        };
        let measured = match all_pods_ready {
            true => measure.await,
            false => timeout(WHILE_A_POD_IS_DOWN, measure).await.unwrap_or(Ok(Self::Unsettled)),
        };
        measured.unwrap_or_else(Self::Unreachable)
    }

    pub fn has_quorum(&self) -> bool {
        matches!(self, Self::Measured(_))
    }

    pub fn is_green(&self) -> bool {
        matches!(self, Self::Measured(Drives { offline: 0, healing: 0, .. }))
    }

    /// The colour, and the MinIO Operator's words for it.
    pub fn colour(&self) -> (&'static str, &'static str) {
        match self {
            Self::Measured(Drives { offline: 0, healing: 0, .. }) => ("green", ""),
            Self::Measured(Drives { offline: 0, .. }) => ("yellow", "Healing"),
            Self::Measured(_) | Self::Unsettled => ("yellow", "Reduced Availability"),
            _ => ("red", "Service Unavailable"),
        }
    }

    /// What keeps the tenant from being ready, if its health does.
    pub fn shortfall(&self) -> Option<Progress> {
        let (reason, message) = match self {
            _ if self.is_green() => return None,
            Self::NoServerReady => ("WaitingForServers", "no server pod is ready".to_owned()),
            Self::Unreachable(error) => ("Unreachable", format!("the tenant is unreachable: {error}")),
            Self::Unsettled => ("Degraded", "a server is down".to_owned()),
            Self::NoQuorum => ("NoWriteQuorum", "too few drives are online to take writes".to_owned()),
            Self::Measured(Drives { offline, healing, .. }) => {
                ("Degraded", format!("drives offline: {offline}, healing: {healing}"))
            }
        };
        Some(Progress::Underway { reason, message })
    }
}

impl Drives {
    pub fn count(storage: &StorageInfo, expected: i32) -> Self {
        let mut drives = Self::default();
        let bytes = |amount: u64| i64::try_from(amount).unwrap_or(i64::MAX);
        for drive in storage.disks.iter().flatten() {
            drives.online += i32::from(drive.state == "ok");
            drives.offline += i32::from(drive.state != "ok");
            drives.healing += i32::from(drive.healing);
            let data = usize::try_from(drive.pool_index)
                .ok()
                .and_then(|pool| storage.backend.data.as_ref()?.get(pool).copied());
            let (data, parity) = data
                .filter(|data| *data > 0)
                .map_or((1, 0), |data| (u64::from(data), u64::from(storage.backend.parity)));
            let usage = &mut drives.usage;
            for (sum, amount) in [
                (&mut usage.raw_capacity, drive.totalspace),
                (&mut usage.raw_usage, drive.usedspace),
                (&mut usage.capacity, drive.totalspace / (data + parity) * data),
                (&mut usage.usage, drive.usedspace / (data + parity) * data),
            ] {
                *sum = sum.saturating_add(bytes(amount));
            }
        }
        // The server leaves out the drives of a peer that does not answer in time.
        drives.offline = drives.offline.max(expected - drives.online);
        drives
    }
}
