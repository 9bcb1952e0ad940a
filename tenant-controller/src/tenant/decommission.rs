//! Drains a pool that has left the spec, and only when asked: it cannot be undone.

use std::{sync::Arc, time::Duration};

use common::{
    objects::metadata::annotation,
    reconcile::{Failure, Pass, Progress},
};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use tracing::info;

use super::{
    observe::Cluster,
    plan::Plan,
    pools::Member,
    record::{self, COMPLETE, DRAINING, STARTED},
    rejoin::WholeSince,
    servers::Servers,
    validate::Valid,
};
use crate::{
    api::DECOMMISSION,
    minio::{Client, Decommission},
};

const POLL: Duration = Duration::from_secs(3);

/// The first pool that has left the spec without the user's consent to drain it is a failure.
pub fn next_to_drain<'a>(valid: &Valid<'_>, plan: &'a Plan) -> Result<Option<&'a Member>, Failure> {
    let named = annotation(&valid.tenant.metadata, DECOMMISSION).unwrap_or_default();
    let mut leaving = plan.members.iter().filter(|member| !member.in_spec);
    let consented =
        leaving.clone().find(|member| named.split(',').any(|name| name.trim() == member.pool.name));
    match (consented, leaving.next()) {
        (None, Some(Member { pool, .. })) => Err(Failure::blocked(
            "PoolNotDrained",
            format!(
                "pool {0} has left spec.pools but may hold data, so it keeps running; put it back, or set the annotation \
                 {DECOMMISSION}={0} to move its data to the other pools, which cannot be undone",
                pool.name
            ),
        )),
        _ => Ok(consented),
    }
}

pub struct Drain<'a> {
    pub pass: &'a Pass,
    pub cluster: &'a Cluster,
    pub servers: &'a Servers,
    pub pods: &'a [Arc<Pod>],
    pub valid: &'a Valid<'a>,
    pub member: &'a Member,
}

impl Drain<'_> {
    /// `whole_since` is what the last pass left, and is left for the next.
    pub async fn advance(
        &self,
        drives: i32,
        whole_since: &mut Option<WholeSince>,
    ) -> Result<Progress, Failure> {
        let Self { pass, cluster, valid, member, .. } = *self;
        let (pool, endpoints, last_pass) =
            (&member.pool.name, member.endpoints(valid, false), whole_since.take());
        let stuck =
            |why: &str| Err(Failure::blocked("PoolNotDrained", format!("pool {pool} keeps running: {why}")));
        pass.again_after(POLL);
        // The pool's first server does the work. The others hear of it late, or never.
        let first = format!("{}-0", member.stateful_set_name);
        let Some(client) = self.client_of(|pod| pod.name_any() == first) else {
            return stuck(&format!("Pod {first} has no address"));
        };
        let progress = match client.decommission_state(&endpoints).await? {
            None => return stuck("MinIO knows no pool by its endpoints; remove any hand-written MINIO_ARGS"),
            Some(Decommission::Failed) => {
                return stuck(
                    "MinIO failed to drain it; see the servers' logs, then run `mc admin decommission start`",
                );
            }
            Some(Decommission::Canceled) => {
                return stuck("its draining was cancelled; run `mc admin decommission start`");
            }
            // A server that cannot store the start goes on saying that it drains, and never does.
            Some(Decommission::NotStarted) => {
                let pods = self.pods.iter().map(|pod| &**pod);
                *whole_since = WholeSince::check(last_pass, self.servers, pods, drives).await;
                if whole_since.is_some_and(|since| since.has_settled(pass.now())) {
                    self.start(&client, &endpoints).await?;
                    "it has begun".to_owned()
                } else {
                    "it begins once every server uses every drive".to_owned()
                }
            }
            Some(Decommission::Running { bytes_moved: 0 })
                if self.is_unknown_to_peer(&first, &endpoints).await =>
            {
                format!("only Pod {first} knows of it; if that lasts, delete that pod to begin again")
            }
            Some(Decommission::Running { bytes_moved }) => format!("{} MiB have moved", bytes_moved >> 20),
            // Recorded first: once the servers restart without the pool, nobody can tell us again.
            Some(Decommission::Complete) => {
                record::note_on_claim(pass, cluster, valid, member, (DRAINING, COMPLETE)).await?;
                pass.again_after(Duration::ZERO);
                "it is complete".to_owned()
            }
        };
        Ok(Progress::Underway {
            reason: "Decommissioning",
            message: format!("pool {pool} is being drained: {progress}"),
        })
    }

    async fn start(&self, client: &Client, endpoints: &str) -> Result<(), Failure> {
        let pool = &self.member.pool.name;
        record::note_on_claim(self.pass, self.cluster, self.valid, self.member, (DRAINING, STARTED)).await?;
        client
            .start_decommission(endpoints)
            .await
            .map_err(|error| Failure::from(error).context(format_args!("cannot drain pool {pool}")))?;
        info!("began to drain pool {pool}");
        Ok(())
    }

    async fn is_unknown_to_peer(&self, first: &str, endpoints: &str) -> bool {
        let Some(peer) = self.client_of(|pod| pod.name_any() != first) else { return false };
        matches!(peer.decommission_state(endpoints).await, Ok(Some(Decommission::NotStarted)))
    }

    fn client_of(&self, is_wanted: impl Fn(&Pod) -> bool) -> Option<Client> {
        self.servers.of_pod(self.pods.iter().find(|pod| is_wanted(pod))?)
    }
}
