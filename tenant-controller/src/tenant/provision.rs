//! What a Tenant declares inside MinIO: its first users, its buckets, and their Services.

use std::time::Duration;

use common::{
    api::Key,
    objects::{
        Fit, apply,
        metadata::label,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::{is_dns_label, some_of},
    },
    reconcile::{Failure, Notice, Pass},
};
use k8s_openapi::api::core::v1::Service;
use tracing::info;

use super::{
    notice,
    observe::{Cluster, Observed},
    plan::Plan,
    render::{self, BUCKET_LABEL},
    validate::Valid,
};
use crate::{
    api::TenantStatus,
    minio::{Client, Credentials},
};

const ADMINISTRATOR: &str = "consoleAdmin";
/// MinIO tells nobody of a new bucket unless its pods may call the API, so we ask.
const BUCKET_POLL: Duration = Duration::from_secs(3);

pub struct Provisioner<'a> {
    pub pass: &'a Pass,
    pub cluster: &'a Cluster,
    pub client: &'a Client,
    pub valid: &'a Valid<'a>,
    pub observed: &'a Observed,
    pub plan: &'a Plan,
}

impl Provisioner<'_> {
    /// One user or bucket that fails keeps none of the others waiting.
    pub async fn provision(
        &self,
        status: &mut TenantStatus,
        notices: &mut Vec<Notice>,
    ) -> Result<(), Failure> {
        let mut failures = self.users(status).await;
        failures.extend(self.buckets(status, notices).await.err());
        Failure::worst(failures)
    }

    async fn users(&self, status: &mut TenantStatus) -> Vec<Failure> {
        let users = &self.valid.spec.users;
        // The MinIO Operator made these, and someone may have changed them since.
        let is_inherited = status.provisioned_users && status.provisioned_user_secrets.is_empty();
        let mut failures = Vec::new();
        status.provisioned_user_secrets.retain(|name| users.iter().any(|user| user.name == *name));
        for (index, user) in users.iter().enumerate() {
            if !status.provisioned_user_secrets.contains(&user.name) {
                match self.user(&user.name, is_inherited).await {
                    Ok(()) => status.provisioned_user_secrets.push(user.name.clone()),
                    Err(failure) => failures.push(failure.context(format_args!("spec.users[{index}]"))),
                }
            }
        }
        status.provisioned_users = !users.is_empty() && (status.provisioned_users || failures.is_empty());
        failures
    }

    async fn user(&self, secret: &str, is_inherited: bool) -> Result<(), Failure> {
        let value = |key| {
            let value = self.observed.secrets.value(&self.valid.names.key(secret), key)?;
            Ok::<_, Failure>(String::from_utf8_lossy(value.expose()).trim().to_owned())
        };
        let user = value("CONSOLE_ACCESS_KEY")?;
        let needs_policy = if self.plan.variables.get("MINIO_IDENTITY_LDAP_SERVER_ADDR").is_some() {
            !is_inherited
        } else {
            let password = value("CONSOLE_SECRET_KEY")?;
            match self.client.user(&user).await? {
                // With no policy, an earlier pass stopped between the two calls.
                Some(existing) => existing.policy_name.is_empty() && !is_inherited,
                None => self
                    .client
                    .add_user(&Credentials { user: user.clone(), password })
                    .await
                    .map(|()| true)?,
            }
        };
        if needs_policy {
            self.client.set_policy(&user, ADMINISTRATOR).await?;
            info!("created the user of Secret {secret}");
        }
        Ok(())
    }

    async fn buckets(&self, status: &mut TenantStatus, notices: &mut Vec<Notice>) -> Result<(), Failure> {
        let spec = self.valid.spec;
        // While they run, the MinIO Operator's helpers keep these Services.
        let keeps_services = spec.features.bucket_dns && !self.plan.inheritance.holds();
        let mut existing = if keeps_services || !spec.buckets.is_empty() {
            self.client.buckets().await?
        } else {
            Default::default()
        };
        let mut failures = Vec::new();
        for (index, bucket) in spec.buckets.iter().enumerate() {
            if !existing.contains(&bucket.name) {
                match self.client.make_bucket(bucket).await {
                    Ok(()) => drop(existing.insert(bucket.name.clone())),
                    Err(error) => failures.push(
                        Failure::from(error).context(format_args!("spec.buckets[{index}] {:?}", bucket.name)),
                    ),
                }
            }
        }
        status.provisioned_buckets = !spec.buckets.is_empty() && failures.is_empty();
        if keeps_services {
            self.pass.again_after(BUCKET_POLL);
        } else {
            existing.clear();
        }
        failures
            .extend(self.bucket_services(existing.iter().map(String::as_str).collect(), notices).await.err());
        Failure::worst(failures)
    }

    async fn bucket_services(&self, buckets: Vec<&str>, notices: &mut Vec<Notice>) -> Result<(), Failure> {
        let Self { pass, valid, .. } = *self;
        let (cache, owner) = (&self.cluster.services, &valid.tenant.metadata);
        let is_a_buckets = |service: &Service| label(&service.metadata, BUCKET_LABEL).is_some();
        let target = |service: &Service| service.spec.as_ref()?.external_name.clone();
        let mut without = Vec::new();
        for bucket in &buckets {
            let planned = render::bucket_service(valid, bucket);
            match cache.get(pass, &Key::of(&planned.metadata)).await? {
                Some(live) if !is_a_buckets(&live) => {
                    without.extend((target(&live) != target(&planned)).then_some(bucket))
                }
                _ if !is_dns_label(bucket) || !bucket.starts_with(|c: char| c.is_ascii_lowercase()) => {
                    without.push(bucket)
                }
                _ => drop(apply(pass, cache, planned, Fit::Shared).await?),
            }
        }
        if !without.is_empty() {
            let buckets = some_of(without, 10);
            notices.push(notice::setting_ignored(format!("spec.features.bucketDNS leaves out {buckets}: the name is taken, has a dot, or starts with a digit")));
        }
        let wanted = Wanted::from_plan(
            buckets
                .iter()
                .map(|bucket| Ok::<_, Failure>(ObjectId::new(cache.kind(), valid.names.key(*bucket)))),
        )?;
        let ours = cache.controlled_by(pass, owner.uid.as_deref().unwrap_or_default()).await?;
        let candidates = ours.iter().filter(|service| is_a_buckets(service));
        prune(
            pass,
            &wanted,
            candidates
                .filter_map(|service| {
                    Deletion::of(cache.kind(), &service.metadata, Consent::GeneratedFor(owner))
                })
                .collect(),
        )
        .await
    }
}
