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
    api::{Reference, TenantStatus},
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

    /// A user that exists is left alone. One that does not is first put on record, so that after a
    /// crash between its two calls we still know that it is ours to finish.
    async fn users(&self, status: &mut TenantStatus) -> Vec<Failure> {
        let users = &self.valid.spec.users;
        let on_record = self
            .valid
            .tenant
            .status
            .as_ref()
            .map(|stored| stored.users_being_created.as_slice())
            .unwrap_or_default();
        let mut failures = Vec::new();
        status.provisioned_user_secrets.retain(|name| users.iter().any(|user| user.name == *name));
        status.users_being_created.clear();
        for (index, Reference { name }) in users.iter().enumerate() {
            if status.provisioned_user_secrets.contains(name) {
                continue;
            }
            let result = if on_record.contains(name) {
                self.create_user(name).await.map(|()| true)
            } else {
                self.user_exists(name).await
            };
            match &result {
                Ok(true) => status.provisioned_user_secrets.push(name.clone()),
                Err(_) if !on_record.contains(name) => {}
                _ => status.users_being_created.push(name.clone()),
            }
            if result == Ok(false) {
                self.pass.again_after(Duration::ZERO);
            }
            failures.extend(result.err().map(|failure| failure.context(format_args!("spec.users[{index}]"))));
        }
        let is_done = failures.is_empty() && status.users_being_created.is_empty();
        status.provisioned_users = !users.is_empty() && (status.provisioned_users || is_done);
        failures
    }

    fn value(&self, secret: &str, key: &str) -> Result<String, Failure> {
        let value = self.observed.secrets.value(&self.valid.names.key(secret), key)?;
        Ok(String::from_utf8_lossy(value.expose()).trim().to_owned())
    }

    /// A user of LDAP exists for MinIO once it has a policy.
    async fn user_exists(&self, secret: &str) -> Result<bool, Failure> {
        Ok(self.client.user(&self.value(secret, "CONSOLE_ACCESS_KEY")?).await?.is_some())
    }

    async fn create_user(&self, secret: &str) -> Result<(), Failure> {
        let user = self.value(secret, "CONSOLE_ACCESS_KEY")?;
        if self.plan.variables.get("MINIO_IDENTITY_LDAP_SERVER_ADDR").is_none() {
            self.client
                .put_user(
                    &Credentials { user: user.clone(), password: self.value(secret, "CONSOLE_SECRET_KEY")? },
                    true,
                )
                .await?;
        }
        self.client.set_policies(&user, &[ADMINISTRATOR]).await?;
        info!("created the user of Secret {secret}");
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
                match self.client.make_bucket(&bucket.name, &bucket.region, bucket.object_lock).await {
                    Ok(_) => drop(existing.insert(bucket.name.clone())),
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
