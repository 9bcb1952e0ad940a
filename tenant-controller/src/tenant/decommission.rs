//! Drains a pool that has left the spec, and only when asked: it cannot be undone.

use std::time::Duration;

use common::{
    objects::metadata::annotation,
    reconcile::{Failure, Pass, Progress},
};
use tracing::info;

use super::{
    observe::Cluster,
    plan::Plan,
    pools::Member,
    record::{self, COMPLETE, DRAINING, STARTED},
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

pub async fn drain(
    pass: &Pass,
    cluster: &Cluster,
    client: &Client,
    valid: &Valid<'_>,
    member: &Member,
) -> Result<Progress, Failure> {
    let (pool, endpoints) = (&member.pool.name, member.endpoints(valid, false));
    let stuck =
        |why: &str| Err(Failure::blocked("PoolNotDrained", format!("pool {pool} keeps running: {why}")));
    pass.again_after(POLL);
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
        Some(Decommission::NotStarted) => {
            record::note_on_claim(pass, cluster, valid, member, (DRAINING, STARTED)).await?;
            client
                .start_decommission(&endpoints)
                .await
                .map_err(|error| Failure::from(error).context(format_args!("cannot drain pool {pool}")))?;
            info!("began to drain pool {pool}");
            "it has begun".to_owned()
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
