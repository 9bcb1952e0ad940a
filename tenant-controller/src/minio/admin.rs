//! Health checks and the admin API.

use std::collections::BTreeMap;

use http::{Method, StatusCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    Client, MinioError,
    client::{Call, unreachable},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Info {
    /// It is stored with the data, so it stays the same for as long as the volumes do.
    #[serde(rename = "deploymentID")]
    pub deployment_id: String,
    pub region: String,
    /// The targets for events that are loaded.
    #[serde(rename = "sqsARN")]
    pub targets: Vec<String>,
    pub servers: Vec<Server>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Server {
    /// In seconds.
    pub uptime: u64,
    /// Without the values that it takes for secret.
    pub minio_env_vars: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tier {
    /// The tier's name.
    #[serde(rename = "Name")]
    pub name: String,
    /// The kind of storage behind it.
    #[serde(rename = "Type")]
    pub type_: String,
    /// How many bytes it holds.
    #[serde(rename = "totalSize")]
    pub total_size: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct StorageInfo {
    pub disks: Option<Vec<Drive>>,
    pub backend: Backend,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Drive {
    pub state: String,
    pub healing: bool,
    pub totalspace: u64,
    pub usedspace: u64,
    pub pool_index: i64,
}

/// For each pool: how many drives of a set hold data, and how many parity.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Backend {
    #[serde(rename = "StandardSCData")]
    pub data: Option<Vec<u32>>,
    #[serde(rename = "StandardSCParity")]
    pub parity: u32,
}

pub struct ClusterHealth {
    pub has_write_quorum: bool,
    pub write_quorum: i32,
}

#[derive(Debug, PartialEq)]
pub enum Decommission {
    NotStarted,
    Running { bytes_moved: i64 },
    Complete,
    Failed,
    Canceled,
}

pub(super) fn admin(method: Method, call: &str, query: &[(&str, &str)]) -> Call {
    Call::new(method, &format!("/minio/admin/v3/{call}"), query)
}

impl Client {
    pub async fn cluster_health(&self) -> Result<ClusterHealth, MinioError> {
        let reply = self.probe(Call::new(Method::GET, "/minio/health/cluster", &[])).await?;
        let write_quorum =
            reply.headers().get("x-minio-write-quorum").and_then(|value| value.to_str().ok()?.parse().ok());
        Ok(ClusterHealth {
            has_write_quorum: reply.status() == StatusCode::OK,
            write_quorum: write_quorum.unwrap_or_default(),
        })
    }

    /// Whether the tenant stays writable without this one server.
    pub async fn may_be_taken_down(&self) -> Result<bool, MinioError> {
        let reply =
            self.probe(Call::new(Method::GET, "/minio/health/cluster", &[("maintenance", "true")])).await?;
        Ok(reply.status() == StatusCode::OK)
    }

    /// Whether this one server answers, but says that it has not joined its peers.
    pub async fn is_still_starting(&self) -> bool {
        let reply = self.probe(Call::new(Method::GET, "/minio/health/live", &[])).await;
        reply.is_ok_and(|reply| {
            reply.headers().get("x-minio-server-status").is_some_and(|status| status == "offline")
        })
    }

    pub async fn storage_info(&self) -> Result<StorageInfo, MinioError> {
        self.get("storageinfo", &[]).await
    }

    pub async fn tiers(&self) -> Result<Vec<Tier>, MinioError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Entry {
            name: String,
            r#type: String,
            stats: Tier,
        }
        let entries: Option<Vec<Entry>> = self.get("tier-stats", &[]).await?;
        Ok(entries
            .into_iter()
            .flatten()
            .map(|entry| Tier { name: entry.name, type_: entry.r#type, ..entry.stats })
            .collect())
    }

    pub async fn info(&self) -> Result<Info, MinioError> {
        self.get("info", &[]).await
    }

    /// All servers start afresh at once, in the pods that they have.
    pub async fn restart(&self) -> Result<(), MinioError> {
        self.call(admin(Method::POST, "service", &[("action", "restart"), ("type", "2")])).await.map(drop)
    }

    /// `None` if the server knows no pool with this item of `MINIO_ARGS`.
    pub async fn decommission_state(&self, pool: &str) -> Result<Option<Decommission>, MinioError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Pool {
            cmdline: String,
            decommission_info: Option<Info>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Info {
            start_time: String,
            complete: bool,
            failed: bool,
            canceled: bool,
            bytes_decommissioned: i64,
        }
        let pools: Vec<Pool> = self.get("pools/list", &[]).await?;
        Ok(pools.into_iter().find(|found| found.cmdline == pool).map(|found| match found.decommission_info {
            Some(Info { complete: true, failed: false, canceled: false, .. }) => Decommission::Complete,
            Some(Info { failed: true, .. }) => Decommission::Failed,
            Some(Info { canceled: true, .. }) => Decommission::Canceled,
            // Go writes "never" as the year 1.
            Some(info) if !info.start_time.is_empty() && !info.start_time.starts_with("0001-") => {
                Decommission::Running { bytes_moved: info.bytes_decommissioned }
            }
            _ => Decommission::NotStarted,
        }))
    }

    pub async fn start_decommission(&self, pool: &str) -> Result<(), MinioError> {
        self.call(admin(Method::POST, "pools/decommission", &[("pool", pool)])).await.map(drop)
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        call: &str,
        query: &[(&str, &str)],
    ) -> Result<T, MinioError> {
        decode(&self.call(admin(Method::GET, call, query)).await?)
    }
}

pub(super) fn decode<T: DeserializeOwned>(reply: &[u8]) -> Result<T, MinioError> {
    serde_json::from_slice(reply).map_err(|_| unreachable("the reply is not what MinIO sends"))
}
