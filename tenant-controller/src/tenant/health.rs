//! Reaches a tenant's servers, and asks how they are.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use common::{
    objects::secret::Secrets,
    pki::{self, Certificate},
    reconcile::Progress,
};
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;
use tokio::time::timeout;

use super::{
    names::{Names, S3_PORT, S3_SERVICE},
    render::{CONFIG_KEY, TRUST_KEY},
    variables::Variables,
};
use crate::{
    api::{Tenant, Usage},
    minio::{Client, Endpoint, MinioError, StorageInfo},
};

/// A server waits long for a peer that has only just gone, and we know already that one has.
const WHILE_A_POD_IS_DOWN: Duration = Duration::from_secs(2);

/// The way to a tenant, from what was last applied: so it works while the spec is broken.
pub struct Servers {
    pub service: Client,
    /// What a client must trust, in PEM. `None` without TLS.
    pub authorities: Option<Vec<u8>>,
    names: Names,
}

impl Servers {
    pub fn new(tenant: &Tenant, names: &Names, secrets: &Secrets, service: &Service) -> Option<Self> {
        let value = |secret: &str, key| secrets.value(&names.key(secret), key).ok();
        let certificates =
            |secret: &str, key| Some(pki::read(value(secret, key)?.expose()).ok()?.certificates);
        let variables = Variables::parse(value(&names.server_secret(), CONFIG_KEY)?.expose()).ok()?;

        let spec = service.spec.as_ref()?;
        let port = spec
            .ports
            .iter()
            .flatten()
            .find(|port| port.name.as_ref().is_some_and(|name| name.ends_with("-minio")))?;
        let address = SocketAddr::new(spec.cluster_ip.as_ref()?.parse().ok()?, port.port.try_into().ok()?);
        let mut client = Client::new(
            Endpoint { address, host: names.host(S3_SERVICE) },
            variables.root_credentials()?,
            variables.region(),
        );
        let has_tls = port.name.as_deref() == Some("https-minio");
        if has_tls {
            let serving = tenant
                .spec
                .external_cert_secret
                .iter()
                .map(|reference| reference.name.clone())
                .chain([names.tls_secret()]);
            let leaf = |secret: String| {
                ["public.crt", "tls.crt"]
                    .into_iter()
                    .find_map(|key| certificates(&secret, key)?.into_iter().next())
            };
            let own: Vec<Certificate> = serving.filter_map(leaf).collect();
            client = client
                .with_tls(&certificates(&names.server_secret(), TRUST_KEY).unwrap_or_default(), &own)
                .ok()?;
        }
        let authorities = has_tls.then(|| {
            value(&names.server_secret(), TRUST_KEY).map(|pem| pem.expose().to_vec()).unwrap_or_default()
        });
        Some(Self { service: client, authorities, names: names.clone() })
    }

    pub fn of_pod(&self, pod: &Pod) -> Option<Client> {
        let address: IpAddr = pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?;
        Some(self.service.at(Endpoint {
            address: SocketAddr::new(address, S3_PORT),
            host: self.names.pod_host(&pod.name_any()),
        }))
    }

    /// How many of the tenant's drives this one server reaches.
    pub async fn drives_online_from(&self, pod: &Pod) -> Option<i32> {
        Some(Drives::count(&self.of_pod(pod)?.storage_info().await.ok()?, 0).online)
    }
}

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
    fn count(storage: &StorageInfo, expected: i32) -> Self {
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
