//! Acting as a service account. Its writes are judged by the API server. Its reads come from
//! our caches, so we ask the server's authorizer before each.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use http::HeaderValue;
use parking_lot::Mutex;

use super::{ApiError, ApiServer, Key, Kind, Permission, Verb};

/// How long a right that was revoked may still be used for reading.
const GRANT_LIFETIME: Duration = Duration::from_secs(30);

/// What has lately been allowed, and to whom. Refusals are not kept, so a fix works at once.
#[derive(Default)]
pub(crate) struct Grants(Mutex<Recent>);

#[derive(Default)]
struct Recent {
    since: Option<Instant>,
    granted: HashMap<HeaderValue, BTreeSet<(Permission, Verb)>>,
}

impl Grants {
    fn with<T>(
        &self,
        user: &HeaderValue,
        use_them: impl FnOnce(&mut BTreeSet<(Permission, Verb)>) -> T,
    ) -> T {
        let mut recent = self.0.lock();
        if recent.since.is_none_or(|since| since.elapsed() > GRANT_LIFETIME) {
            *recent = Recent { since: Some(Instant::now()), ..Recent::default() };
        }
        use_them(recent.granted.entry(user.clone()).or_default())
    }
}

impl ApiServer {
    pub fn acting_as(&self, account: &Key) -> Result<Self, ApiError> {
        let user = format!(
            "system:serviceaccount:{}:{}",
            account.namespace.as_deref().unwrap_or_default(),
            account.name
        );
        let user =
            user.try_into().map_err(|_| ApiError::Denied(format!("{account} is no service account")))?;
        let mut acting = self.clone();
        acting.impersonated = Some(user);
        Ok(acting)
    }

    pub fn as_controller(&self) -> Self {
        let mut own = self.clone();
        own.impersonated = None;
        own
    }

    /// Whether the account that we act as, if any, may read this from a cache.
    pub async fn authorize_read(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Result<(), ApiError> {
        let Some(user) = &self.impersonated else { return Ok(()) };
        let verb = if name.is_some() { Verb::Get } else { Verb::List };
        let in_namespace = Permission::on(kind).in_namespace(namespace.map(str::to_owned));
        let need = (name.iter().fold(in_namespace, |permission, name| permission.named(name)), verb);
        if self.grants.with(user, |granted| granted.contains(&need)) {
            return Ok(());
        }
        if !need.0.is_granted(self, verb).await? {
            let user = user.to_str().unwrap_or_default();
            return Err(ApiError::Denied(format!(
                "{user} may not {} {}; grant it that",
                verb.as_str(),
                need.0
            )));
        }
        self.grants.with(user, |granted| granted.insert(need));
        Ok(())
    }
}
