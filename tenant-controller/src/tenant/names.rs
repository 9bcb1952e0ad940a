//! Names and selectors. They are the MinIO Operator's, which is what makes a takeover possible.

use std::sync::Arc;

use common::{
    api::Key,
    objects::metadata::{Map, label, map},
};
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::ResourceExt;

use crate::api::Tenant;

pub const TENANT_LABEL: &str = "v1.min.io/tenant";
pub const POOL_LABEL: &str = "v1.min.io/pool";
pub const KES_LABEL: &str = "v1.min.io/kes";
const CONSOLE_LABEL: &str = "v1.min.io/console";

/// The fixed name is why a namespace holds one tenant.
pub const S3_SERVICE: &str = "minio";
pub const S3_PORT: u16 = 9000;
pub const KES_PORT: u16 = 7373;

#[derive(Clone, Debug)]
pub struct Names {
    pub tenant: String,
    pub namespace: String,
    pub cluster_domain: String,
}

impl Names {
    /// A tenant keeps the domain that its pools began with, such as the MinIO Operator's.
    pub fn as_running(tenant: &Tenant, sets: &[Arc<StatefulSet>], default_domain: &str) -> Self {
        let mut pools =
            sets.iter().filter(|set| label(&set.metadata, TENANT_LABEL) == tenant.metadata.name.as_deref());
        let recorded = pools.find_map(|set| super::pools::cluster_domain(set));
        Self::new(tenant, recorded.as_deref().unwrap_or(default_domain))
    }

    pub fn new(tenant: &Tenant, cluster_domain: &str) -> Self {
        Self {
            tenant: tenant.name_any(),
            namespace: tenant.namespace().unwrap_or_default(),
            cluster_domain: cluster_domain.to_owned(),
        }
    }

    pub fn key(&self, name: impl Into<String>) -> Key {
        Key::new(&self.namespace, name)
    }

    /// `TENANT-suffix`, as nearly every generated object is named.
    pub fn of(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.tenant)
    }

    pub fn headless_service(&self) -> String {
        self.of("hl")
    }

    pub fn console_service(&self) -> String {
        self.of("console")
    }

    pub fn kes(&self) -> String {
        self.of("kes")
    }

    pub fn kes_service(&self) -> String {
        self.of("kes-hl-svc")
    }

    /// Not `-configuration`, which users often name their own Secret.
    pub fn server_secret(&self) -> String {
        self.of("ballast-server")
    }

    pub fn scrape_secret(&self) -> String {
        self.of("ballast-scrape")
    }

    pub fn tls_secret(&self) -> String {
        self.of("tls")
    }

    pub fn kes_tls_secret(&self) -> String {
        self.of("kes-tls")
    }

    pub fn client_tls_secret(&self) -> String {
        self.of("client-tls")
    }

    /// The domain of the namespace's Services.
    pub fn domain(&self) -> String {
        format!("{}.svc.{}", self.namespace, self.cluster_domain)
    }

    pub fn host(&self, service: &str) -> String {
        format!("{service}.{}", self.domain())
    }

    pub fn pod_host(&self, pod: &str) -> String {
        format!("{pod}.{}", self.host(&self.headless_service()))
    }

    pub fn tenant_selector(&self) -> Map {
        map([(TENANT_LABEL, &self.tenant)])
    }

    pub fn pool_labels(&self, pool: &str) -> Map {
        map([(TENANT_LABEL, &self.tenant), (POOL_LABEL, pool)])
    }

    pub fn pool_selector(&self, pool: &str) -> Map {
        map([(TENANT_LABEL, &self.tenant), (POOL_LABEL, pool), (CONSOLE_LABEL, &self.console_service())])
    }

    pub fn kes_selector(&self) -> Map {
        map([(KES_LABEL, &self.kes())])
    }
}
