//! The way into a running tenant, shared by all that work inside it.

mod recent;

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use common::{
    api::Key,
    cache::{Cache, Watch},
    objects::secret::Secrets,
    process::Runtime,
    reconcile::{Failure, Pass, is_paused},
};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Secret, Service},
};
use kube::core::ObjectMeta;
use parking_lot::Mutex;
use tokio::sync::{OwnedMutexGuard, Semaphore};

use self::recent::Recent;
use crate::{
    api::{Tenant, TenantSpec, TenantStatus},
    minio::{Client, Info, MinioError, Webhook, policy::Document},
    settings::Settings,
    tenant::{
        names::{Names, S3_SERVICE},
        observe::Cluster,
        servers::Servers,
    },
};

const MOST_AT_ONCE: usize = 16;
const INFO_LIFETIME: Duration = Duration::from_secs(2);
const GREEN: &str = "green";

pub struct Sessions {
    /// With no more of each than [`trim`] leaves.
    pub tenants: Cache<Tenant>,
    pub secrets: Cache<Secret>,
    services: Cache<Service>,
    stateful_sets: Cache<StatefulSet>,
    cluster_domain: String,
    open: Mutex<HashMap<Key, Open>>,
}

struct Open {
    /// Of all that the session was made from.
    versions: Vec<Option<String>>,
    session: Arc<Session>,
}

pub struct Session {
    pub client: Client,
    pub url: String,
    /// What a client must trust, in PEM. `None` without TLS.
    pub authorities: Option<Vec<u8>>,
    pub state: Arc<State>,
    info: Recent<Info>,
}

/// What outlasts a change of credentials or certificates.
pub struct State {
    /// Bounds the work that one tenant is given.
    pub turns: Semaphore,
    locks: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
    pub policies: Recent<BTreeMap<String, Document>>,
    pub webhooks: Recent<BTreeMap<String, Webhook>>,
    pub last_webhook_change: Mutex<Option<Instant>>,
    pub last_restart: Mutex<Option<Instant>>,
}

impl Sessions {
    pub fn new(runtime: &mut Runtime, cluster: &Cluster, settings: &Settings) -> Self {
        Self {
            tenants: runtime.cache(Watch::all().trimming(trim)),
            secrets: cluster.secrets.clone(),
            services: cluster.services.clone(),
            stateful_sets: cluster.stateful_sets.clone(),
            cluster_domain: settings.cluster_domain.clone(),
            open: Mutex::default(),
        }
    }

    /// `None` if it is gone or going.
    pub async fn tenant(&self, pass: &Pass, key: &Key) -> Result<Option<Arc<Tenant>>, Failure> {
        let tenant =
            self.tenants.get(pass, key).await?.filter(|tenant| tenant.metadata.deletion_timestamp.is_none());
        if tenant.is_none() {
            self.open.lock().remove(key);
        }
        Ok(tenant)
    }

    /// The one that runs there, if there are several.
    pub async fn tenant_in(&self, pass: &Pass, namespace: &str) -> Result<Option<Arc<Tenant>>, Failure> {
        Ok(self
            .tenants
            .in_namespace(pass, namespace)
            .await?
            .into_iter()
            .max_by_key(|tenant| has_servers(tenant)))
    }

    /// It sends nothing to the tenant. From here on the pass delays no other tenant's objects.
    pub async fn open(&self, pass: &Pass, tenant: &Tenant) -> Result<Arc<Session>, Failure> {
        let (key, names) = (Key::of(&tenant.metadata), Names::new(tenant, &self.cluster_domain));
        let not_ready =
            || Failure::blocked("TenantNotReady", format!("Tenant {key} has no server that is ready"));
        let service = self
            .services
            .get(pass, &names.key(S3_SERVICE))
            .await?
            .filter(|_| has_servers(tenant))
            .ok_or_else(not_ready)?;
        let serving = tenant.spec.external_cert_secret.iter().map(|reference| reference.name.clone());
        let keys: Vec<_> =
            serving.chain([names.server_secret(), names.tls_secret()]).map(|name| names.key(name)).collect();
        let secrets = Secrets::observe(pass, &self.secrets, keys.clone()).await?;
        pass.leave_slot();

        let of_secrets = keys.iter().map(|key| secrets.get(key).ok()?.metadata.resource_version.clone());
        let versions: Vec<_> = of_secrets.chain([service.metadata.resource_version.clone()]).collect();
        if let Some(open) = self.open.lock().get(&key).filter(|open| open.versions == versions) {
            return Ok(open.session.clone());
        }
        // Read only for a new session, or each pod that comes or goes would wake all of the contents.
        let sets = self.stateful_sets.in_namespace(pass, &names.namespace).await?;
        let names = Names::as_running(tenant, &sets, &self.cluster_domain);
        let mut open = self.open.lock();
        let state = match open.get(&key) {
            Some(open) if open.versions == versions => return Ok(open.session.clone()),
            outdated => outdated.map_or_else(|| Arc::new(State::new()), |open| open.session.state.clone()),
        };
        let Servers { service: client, authorities, .. } =
            Servers::new(tenant, &names, &secrets, &service).ok_or_else(not_ready)?;
        let url =
            format!("{}://{}", if authorities.is_some() { "https" } else { "http" }, names.host(S3_SERVICE));
        let session = Arc::new(Session { client, url, authorities, state, info: Recent::default() });
        open.insert(key, Open { versions, session: session.clone() });
        Ok(session)
    }
}

impl Session {
    /// With when it was asked for.
    pub async fn info(&self) -> Result<(Arc<Info>, Instant), MinioError> {
        self.info.get(|asked| asked.elapsed() < INFO_LIFETIME, self.client.info()).await
    }
}

impl State {
    fn new() -> Self {
        Self {
            turns: Semaphore::new(MOST_AT_ONCE),
            locks: Mutex::default(),
            policies: Recent::default(),
            webhooks: Recent::default(),
            last_webhook_change: Mutex::default(),
            last_restart: Mutex::default(),
        }
    }

    /// MinIO has no conditional writes, so those that depend on a read take turns.
    pub async fn lock(&self, name: String) -> OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.locks.lock();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let lock = locks.get(&name).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(name, Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }
}

fn has_servers(tenant: &Tenant) -> bool {
    tenant.status.as_ref().is_some_and(|status| status.available_replicas > 0)
}

/// Whether it is healthy, and nothing is being done to it.
pub fn is_at_rest(tenant: &Tenant) -> bool {
    !is_paused(&tenant.metadata)
        && tenant
            .status
            .as_ref()
            .is_some_and(|status| status.health_status == GREEN && status.current_state == "Initialized")
}

/// Every change to what is left wakes all of the tenant's buckets and keys.
fn trim(tenant: &mut Tenant) {
    let ObjectMeta { namespace, name, deletion_timestamp, mut annotations, .. } =
        std::mem::take(&mut tenant.metadata);
    annotations.iter_mut().for_each(|annotations| annotations.retain(|key, _| key.contains("ballast.dev/")));
    tenant.metadata =
        ObjectMeta { namespace, name, deletion_timestamp, annotations, ..ObjectMeta::default() };
    tenant.spec = TenantSpec {
        external_cert_secret: std::mem::take(&mut tenant.spec.external_cert_secret),
        ..TenantSpec::default()
    };
    tenant.status = tenant.status.take().map(|status| TenantStatus {
        available_replicas: status.available_replicas.min(1),
        health_status: status.health_status,
        current_state: status.current_state,
        ..TenantStatus::default()
    });
}
