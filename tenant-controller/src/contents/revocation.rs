//! Ends the access that no object can see to: a key whose object went while the tenant was away or
//! whose namespace has lost consent, and a guest's grant to a bucket that it no longer holds. It
//! never removes a user.

use std::sync::Arc;

use common::{
    api::Key,
    cache::ReadError,
    reconcile::{Failure, Pass, Task, is_paused},
};
use tracing::info;

use super::{
    Contents,
    api::{AccessKey, DeletionPolicy, ManagementPolicy},
    consent::{self, Right},
    grants,
    identity::{PREFIX, marked_owner, tenant_of},
    key::{RECORD_PREFIX, Record},
    managed::{Managed, is_paused_either_way},
    references::watched,
};
use crate::{api::Tenant, sessions::Session};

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
        let mut failures = Vec::new();
        for (name, policy) in session.client.policies(PREFIX).await? {
            let guest = marked_owner(&policy.id)
                .and_then(|owner| owner.namespace)
                .filter(|namespace| Some(namespace) != key.namespace.as_ref());
            let checked = match (name.strip_prefix(RECORD_PREFIX).zip(Record::read(&policy)), guest) {
                (Some((user, record)), _) => self.check_key(pass, &tenant, &session, user, record).await,
                (None, Some(guest)) => grants::recheck(&session, &name, &policy, &guest).await,
                (None, None) => Ok(()),
            };
            failures.extend(checked.err());
        }
        Failure::worst(failures)
    }
}

impl Revocation {
    async fn check_key(
        &self,
        pass: &Pass,
        tenant: &Tenant,
        session: &Session,
        user: &str,
        record: Record,
    ) -> Result<(), Failure> {
        let (client, _alone) = (&session.client, session.state.lock(format!("AccessKey {user}")).await);
        let has_consent = consent::check(
            &tenant.metadata,
            record.owner.namespace.as_deref().unwrap_or_default(),
            Right::Use,
        )
        .is_ok();
        // Its own reconciler does nothing while a Secret is missing, or once it only observes.
        let why = match self.owner(pass, tenant, user, &record).await? {
            _ if !has_consent => "its namespace has no consent",
            Owner::Gone if !record.is_orphan => "it is gone",
            Owner::There(key) if !is_paused_either_way(&key.metadata) => {
                if key.deletion_policy() == DeletionPolicy::Orphan && !record.is_orphan {
                    let orphaned = Record { owner: record.owner.clone(), is_orphan: true };
                    client.put_policy(&format!("{RECORD_PREFIX}{user}"), &orphaned.write()).await?;
                }
                if !key.spec.disabled || key.management().management_policy == ManagementPolicy::Observe {
                    return Ok(());
                }
                "it says so"
            }
            _ => return Ok(()),
        };
        if client.user(user).await?.is_some_and(|user| user.is_enabled()) {
            client.enable_user(user, false).await?;
            info!("disabled the user of AccessKey {}, since {why}", record.owner);
        }
        Ok(())
    }

    async fn owner(
        &self,
        pass: &Pass,
        tenant: &Tenant,
        user: &str,
        record: &Record,
    ) -> Result<Owner, Failure> {
        let keys = watched(pass, &self.0.references.keys);
        let stands_for_it = |key: &Arc<AccessKey>| {
            let is_claimed = key.status.as_ref().is_some_and(|status| status.external_name == user);
            tenant_of(&key.metadata, key.management()) == Key::of(&tenant.metadata)
                && (is_claimed || key.external_name().is_ok_and(|name| name == user))
        };
        let found = match keys.get(pass, &record.owner).await {
            Err(ReadError::OutOfScope(_) | ReadError::Undecodable(_)) => return Ok(Owner::Unknown),
            found => found?,
        };
        Ok(match found.filter(stands_for_it) {
            Some(key) => Owner::There(key),
            None if record.is_orphan => Owner::Gone,
            // The cache may be late, and an uninstall is no request to revoke.
            None if keys.get_anew(pass, &record.owner).await?.is_some_and(|key| stands_for_it(&key)) => {
                Owner::Unknown
            }
            None if pass.is_being_uninstalled(keys.kind()).await? => Owner::Unknown,
            None => Owner::Gone,
        })
    }
}

enum Owner {
    There(Arc<AccessKey>),
    Gone,
    Unknown,
}
