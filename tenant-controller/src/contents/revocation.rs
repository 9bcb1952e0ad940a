//! Disables the keys that no AccessKey can see to: one whose object went while the tenant was
//! away, or whose namespace has lost consent. It never removes one.

use std::sync::Arc;

use common::{
    api::Key,
    cache::ReadError,
    reconcile::{Failure, Pass, Task, is_paused},
};
use tracing::info;

use super::{
    Contents,
    api::AccessKey,
    consent::{self, Right},
    identity::tenant_of,
    key::{RECORD_PREFIX, Record},
    managed::{Managed, is_paused_either_way},
    references::watched,
};
use crate::api::Tenant;

pub struct Revocation(pub Arc<Contents>);

impl Task for Revocation {
    type Memory = ();

    async fn run(&self, pass: &Pass, key: &Key, (): &mut ()) -> Result<(), Failure> {
        let sessions = &self.0.sessions;
        let Some(tenant) = sessions.tenant(pass, key).await?.filter(|tenant| !is_paused(&tenant.metadata))
        else {
            return Ok(());
        };
        let session = match sessions.open(pass, &tenant).await {
            Err(failure) if failure.class.is_for_the_user() => return Ok(()),
            session => session?,
        };
        pass.again_after(self.0.poll_interval);
        let (client, mut failures) = (&session.client, Vec::new());
        for (name, policy) in client.policies(RECORD_PREFIX).await? {
            let Some((user, record)) = name.strip_prefix(RECORD_PREFIX).zip(Record::read(&policy)) else {
                continue;
            };
            let revoke = async {
                let _alone = session.state.lock(format!("AccessKey {user}")).await;
                if let Some(why) = self.reason(pass, &tenant, user, &record).await?
                    && client.user(user).await?.is_some_and(|user| user.is_enabled())
                {
                    client.enable_user(user, false).await?;
                    info!("disabled the user of AccessKey {}, since {why}", record.owner);
                }
                Ok(())
            };
            failures.extend(revoke.await.err());
        }
        Failure::worst(failures)
    }
}

impl Revocation {
    async fn reason(
        &self,
        pass: &Pass,
        tenant: &Tenant,
        user: &str,
        record: &Record,
    ) -> Result<Option<&str>, Failure> {
        if consent::check(&tenant.metadata, record.owner.namespace.as_deref().unwrap_or_default(), Right::Use)
            .is_err()
        {
            return Ok(Some("its namespace has no consent"));
        }
        let keys = watched(pass, &self.0.references.keys);
        let stands_for_it = |key: &Arc<AccessKey>| {
            let is_claimed = key.status.as_ref().is_some_and(|status| status.external_name == user);
            tenant_of(&key.metadata, key.management()) == Key::of(&tenant.metadata)
                && (is_claimed || key.external_name().is_ok_and(|name| name == user))
        };
        let found = match keys.get(pass, &record.owner).await {
            Err(ReadError::OutOfScope(_) | ReadError::Undecodable(_)) => return Ok(None),
            found => found?,
        };
        Ok(match found.filter(stands_for_it) {
            // Even while a reference of it is unresolved.
            Some(key) => (key.spec.disabled && !is_paused_either_way(&key.metadata)).then_some("it says so"),
            None if record.is_orphan => None,
            // The cache may be late, and an uninstall is no request to revoke.
            None if keys.get_anew(pass, &record.owner).await?.is_some_and(|key| stands_for_it(&key)) => None,
            None => (!pass.is_being_uninstalled(keys.kind()).await?).then_some("it is gone"),
        })
    }
}
