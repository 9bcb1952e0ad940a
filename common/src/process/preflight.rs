//! Refuses to start, naming the fix, when a CRD or a permission is missing.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    time::Duration,
};

use anyhow::{Context, bail};
use futures::future::try_join_all;
use tracing::warn;

use super::granted;
use crate::{
    api::{ApiError, ApiServer, Kind, Permission, Verb},
    reconcile::Backoff,
};

pub(super) const UNREADABLE: &str = "cannot read the cluster's API";
/// The pauses add up to about four seconds: longer than a hiccup, and soon enough to report a wrong address.
const RETRY: Backoff = Backoff { first: Duration::from_millis(50), longest: Duration::from_secs(1) };
const RETRIES: u32 = 8;

#[derive(Default)]
pub(super) struct Needs {
    pub kinds: HashSet<Kind>,
    pub crd_sources: HashMap<Kind, &'static str>,
    pub permissions: BTreeSet<(Permission, Verb)>,
}

impl Needs {
    pub async fn check(&self, server: &ApiServer) -> anyhow::Result<()> {
        // Kubernetes' own kinds are in no group, in one without a dot, or under k8s.io.
        let is_custom =
            |kind: &&Kind| kind.resource.group.contains('.') && !kind.resource.group.ends_with(".k8s.io");
        let served = self.kinds.iter().filter(is_custom).map(async |kind| {
            let source = self.crd_sources.get(kind).unwrap_or(&server.manager);
            anyhow::Ok((!is_served(server, kind).await?).then(|| (kind.qualified_plural(), source)))
        });
        let served = try_join_all(served).await?;
        if let Some((missing, binary)) = served.into_iter().flatten().min() {
            bail!("the cluster does not serve {missing}; run `{binary} crds | kubectl apply -f -`");
        }

        let missing = patiently(|| granted::denied(server, &self.permissions)).await;
        let mut denied = BTreeMap::<_, Vec<_>>::new();
        for (permission, verb) in missing.context("cannot check this identity's permissions")? {
            denied.entry(permission).or_default().push(verb.as_str());
        }
        if !denied.is_empty() {
            let denied: Vec<_> =
                denied.iter().map(|(on, verbs)| format!("{} {on}", verbs.join(","))).collect();
            bail!(
                "this identity may not {}; grant that, as deploy/{}/rbac.yaml does",
                denied.join("; "),
                server.manager
            );
        }
        Ok(())
    }
}

pub(super) async fn is_served(server: &ApiServer, kind: &Kind) -> anyhow::Result<bool> {
    let found = patiently(|| server.discover(&kind.resource.api_version, kind.name())).await;
    Ok(found.context(UNREADABLE)?.is_some())
}

/// Asks again while the server is unavailable, since nothing else retries what start-up asks.
pub(super) async fn patiently<T, F>(ask: impl Fn() -> F) -> Result<T, ApiError>
where
    F: Future<Output = Result<T, ApiError>>,
{
    let mut failures = 0;
    loop {
        match ask().await {
            Err(error @ ApiError::Unavailable(_)) if failures == 0 => warn!(%error, "start-up waits"),
            Err(ApiError::Unavailable(_)) if failures < RETRIES => {}
            answer => return answer,
        }
        failures += 1;
        tokio::time::sleep(RETRY.delay(failures)).await;
    }
}
