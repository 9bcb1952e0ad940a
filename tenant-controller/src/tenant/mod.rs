//! The Tenant reconciler. [`deploy`] makes the objects as planned; [`operate`] then sees to the
//! servers that run from them.

mod converge;
mod decommission;
mod deploy;
mod erasure;
mod health;
pub mod inputs;
mod issuer;
pub mod names;
mod notice;
pub mod observe;
mod operate;
pub mod plan;
mod pods;
mod pools;
pub mod preview;
mod provision;
mod record;
mod rejoin;
mod render;
mod report;
mod rollout;
pub mod servers;
mod storage;
pub mod subjects;
mod takeover;
mod tls_files;
pub mod validate;
mod variables;

use std::{collections::HashMap, time::Duration};

use common::{
    api::Key,
    process::{ObjectMetrics, Runtime},
    reconcile::{Failure, Notice, Pass, Progress, Reconciler},
};
use parking_lot::Mutex;

pub use self::report::{GAUGES, legacy_state};
use self::{
    deploy::Deployment,
    health::Health,
    names::{Names, S3_SERVICE},
    observe::{Cluster, Observed},
    rejoin::WholeSince,
    servers::Servers,
    validate::Valid,
};
use crate::{
    api::{Tenant, TenantStatus},
    old_operator::OldOperator,
    settings::Settings,
    signer::Signer,
};

/// No watch reports on MinIO's health.
const POLL_WHILE_READY: Duration = Duration::from_secs(10);
const POLL_OTHERWISE: Duration = Duration::from_secs(1);

pub struct Tenants {
    cluster: Cluster,
    signer: Signer,
    old_operator: OldOperator,
    settings: Settings,
    gauges: ObjectMetrics,
    /// Each pass takes its Tenant's entry out, and puts it back only if it still holds.
    whole_since: Mutex<HashMap<Key, WholeSince>>,
}

/// One pass over one Tenant.
struct Work<'a> {
    pass: &'a Pass,
    tenants: &'a Tenants,
    tenant: &'a Tenant,
    names: Names,
    observed: Observed,
    notices: Vec<Notice>,
    whole_since: Option<WholeSince>,
}

impl Tenants {
    pub fn new(
        runtime: &mut Runtime,
        cluster: Cluster,
        settings: Settings,
        old_operator: OldOperator,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            cluster,
            signer: Signer::new(runtime, settings.signer()),
            gauges: runtime.object_metrics(&GAUGES)?,
            whole_since: Mutex::default(),
            old_operator,
            settings,
        })
    }
}

impl Reconciler for Tenants {
    type Object = Tenant;
    type Status = TenantStatus;

    async fn may_act(&self, pass: &Pass) -> Result<bool, Failure> {
        Ok(self.old_operator.leases(pass).await?.is_empty())
    }

    async fn reconcile(
        &self,
        pass: &Pass,
        tenant: &Tenant,
        status: &mut TenantStatus,
    ) -> Result<Progress, Failure> {
        let whole_since = self.whole_since.lock().remove(&Key::of(&tenant.metadata));
        self.cluster.check_is_first(pass, tenant).await?;
        let observed = self.cluster.observe(pass, tenant, &self.settings).await?;
        let names = observed.names(tenant, &self.settings);
        let valid = Valid::new(tenant, names.clone());
        let mut work =
            Work { pass, tenants: self, tenant, names, observed, notices: Vec::new(), whole_since };
        let deployment = match &valid {
            Ok(valid) => work.deploy(valid).await,
            Err(invalid) => Err(invalid.clone()),
        };

        // Health is reported whatever is wrong with the spec.
        let (servers, health) = work.check_health().await?;
        status.available_replicas = work.ready_pods();
        report::health(status, &health);
        let partial = valid.as_ref().ok().filter(|_| deployment.is_err()).map(|valid| {
            inputs::resolve(valid, &work.observed, pass.now())
                .unwrap_or_else(|incomplete| incomplete.for_display)
        });
        let tls = deployment
            .as_ref()
            .ok()
            .map(|deployment| &deployment.inputs)
            .or(partial.as_ref())
            .map(|inputs| &inputs.tls);
        self.gauges.set(Key::of(&tenant.metadata), report::samples(&work.names, &health, tls));

        let (valid, deployment): (Valid<'_>, Deployment) = (valid?, deployment?);
        let outcome = work.operate(&valid, &deployment, servers.as_ref(), &health, status).await;
        if servers.is_some() && !matches!(outcome, Ok(Progress::Ready(_)) | Err(_)) {
            pass.again_after(POLL_OTHERWISE);
        }
        status.standard.set_notices(&notice::ALL, &work.notices, pass.now());
        outcome
    }

    fn forget(&self, key: &Key) {
        self.signer.forget(key);
        self.gauges.forget(key);
        self.whole_since.lock().remove(key);
    }
}

impl Work<'_> {
    fn ready_pods(&self) -> i32 {
        self.observed.pods.iter().map(|pod| i32::from(pods::is_ready(pod))).sum()
    }

    /// The way to the servers, if any of them is ready.
    async fn servers(&self) -> Result<Option<Servers>, Failure> {
        if self.ready_pods() == 0 {
            return Ok(None);
        }
        let cluster = &self.tenants.cluster;
        let mut secrets = self.observed.secrets.clone();
        // This pass may have just written it.
        cluster
            .secrets
            .get(self.pass, &self.names.key(self.names.server_secret()))
            .await?
            .into_iter()
            .for_each(|secret| secrets.update(secret));
        let service = cluster.services.get(self.pass, &self.names.key(S3_SERVICE)).await?;
        self.pass.leave_slot();
        Ok(service.and_then(|service| Servers::new(self.tenant, &self.names, &secrets, &service)))
    }

    async fn check_health(&self) -> Result<(Option<Servers>, Health), Failure> {
        let Some(servers) = self.servers().await? else { return Ok((None, Health::NoServerReady)) };
        let (pods, drives) = record::expected(&self.observed);
        let health = Health::of(&servers.service, drives, self.ready_pods() >= pods).await;
        self.pass.again_after(POLL_WHILE_READY);
        Ok((Some(servers), health))
    }
}
