//! Refuses to start, naming the fix, when a CRD or a permission is missing.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Context, bail};
use futures::future::try_join_all;

use super::granted;
use crate::api::{ApiError, ApiServer, Kind, Permission, Verb};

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
        let served =
            self.kinds.iter().filter(is_custom).map(async |kind| {
                let found = server.discover(&kind.resource.api_version, kind.name()).await?;
                Ok::<_, ApiError>(found.is_none().then(|| {
                    (kind.qualified_plural(), self.crd_sources.get(kind).unwrap_or(&server.manager))
                }))
            });
        let served = try_join_all(served).await.context("cannot read the cluster's API")?;
        if let Some((missing, binary)) = served.into_iter().flatten().min() {
            bail!("the cluster does not serve {missing}; run `{binary} crds | kubectl apply -f -`");
        }

        let missing = granted::denied(server, &self.permissions).await;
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
