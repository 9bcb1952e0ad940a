//! The second half of a pass: restarts, volumes, draining and what is inside the tenant.

use std::sync::Arc;

use common::{
    api::Key,
    reconcile::{Failure, Progress},
};
use k8s_openapi::{api::apps::v1::StatefulSet, apimachinery::pkg::apis::meta::v1::Time};

use super::{
    Work,
    converge::Converger,
    decommission::{self, Drain},
    deploy::Deployment,
    health::Health,
    notice, pods,
    provision::Provisioner,
    record,
    rejoin::WholeSince,
    report,
    rollout::{Restart, Rollout},
    servers::Servers,
    storage,
    takeover::Inheritance,
    validate::Valid,
};
use crate::api::TenantStatus;

impl Work<'_> {
    pub(super) async fn operate(
        &mut self,
        valid: &Valid<'_>,
        deployment: &Deployment,
        servers: Option<&Servers>,
        health: &Health,
        status: &mut TenantStatus,
    ) -> Result<Progress, Failure> {
        let (pass, cluster, plan) = (self.pass, &self.tenants.cluster, &deployment.plan);
        self.notices.extend(report::certificates(status, valid, &deployment.inputs.tls, pass.now()));
        let pools = match &deployment.applied {
            Ok(pools) => pools,
            Err(waiting) => return Ok(waiting.clone()),
        };

        // These stand apart: none of them waits for another, or for the servers.
        let converger = Converger { pass, cluster, valid, observed: &self.observed, plan };
        let (monitor, storage) = tokio::join!(
            converger.monitor(),
            storage::grow(pass, &cluster.claims, &self.observed.claims, &plan.members)
        );
        let mut failures = Vec::from_iter(deployment.renewal.clone().err());
        let mut notices =
            monitor.map(Vec::from_iter).map_err(|failure| failures.push(failure)).unwrap_or_default();
        notices.extend(storage.map_err(|failure| failures.push(failure)).unwrap_or_default());
        self.notices.extend(notices);

        let mut whole_since = self.whole_since;
        let restarting = self.restart(valid, deployment, pools, servers, health, status).await;
        report::pools(status, valid, &plan.members, health.is_green() && restarting == Ok(None));
        failures.extend(
            pods::check_images_pull(
                self.observed.pods.iter().chain(&self.observed.kes_pods).map(|pod| &**pod),
            )
            .err(),
        );
        let leaving = decommission::next_to_drain(valid, plan)
            .map_err(|failure| failures.push(failure))
            .unwrap_or_default();

        let progress = match (restarting, health.shortfall().or_else(|| self.unready_servers()), servers) {
            (Err(failure), ..) => Err(failure),
            (Ok(Some(underway)), ..) | (_, Some(underway), _) => Ok(underway),
            (.., None) => Ok(Progress::Underway {
                reason: "WaitingForServers",
                message: "no server pod is ready".to_owned(),
            }),
            (.., Some(servers @ Servers { service: client, .. })) => {
                let (observed, notices) = (&self.observed, &mut self.notices);
                failures.extend(Converger { pass, cluster, valid, observed, plan }.settle().await.err());
                failures.extend(
                    Provisioner { pass, cluster, client, valid, observed, plan }
                        .provision(status, notices)
                        .await
                        .err(),
                );
                let joining = plan.members.iter().find(|member| !member.has_joined);
                match (leaving, joining) {
                    (None, Some(member)) => Ok(Progress::Underway {
                        reason: "WaitingForPool",
                        message: format!(
                            "pool {} joins once all its pods are scheduled; until then it can be taken out of the spec again",
                            member.pool.name
                        ),
                    }),
                    (None, None) if !status.users_being_created.is_empty() => Ok(Progress::Underway {
                        reason: "CreatingUsers",
                        message: "spec.users: creating users".to_owned(),
                    }),
                    (Some(member), _) => {
                        let drain = Drain { pass, cluster, servers, pods: &observed.pods, valid, member };
                        let progress = drain.advance(status.drives_online, &mut whole_since).await;
                        self.remember(whole_since);
                        progress
                    }
                    (None, None) => {
                        Ok(Progress::Ready(format!("all {} drives are online", status.drives_online)))
                    }
                }
            }
        };
        Failure::worst(failures.into_iter().chain(progress.clone().err())).and(progress)
    }

    /// Their drives are online some time before they join the Service.
    fn unready_servers(&self) -> Option<Progress> {
        let (ready, (expected, _)) = (self.ready_pods(), record::expected(&self.observed));
        (ready < expected).then(|| Progress::Underway {
            reason: "WaitingForServers",
            message: format!("{ready} of {expected} server pods are ready"),
        })
    }

    fn remember(&self, whole_since: Option<WholeSince>) {
        self.tenants
            .whole_since
            .lock()
            .extend(whole_since.map(|since| (Key::of(&self.tenant.metadata), since)));
    }

    async fn restart(
        &mut self,
        valid: &Valid<'_>,
        Deployment { inputs, plan, .. }: &Deployment,
        pools: &[Arc<StatefulSet>],
        servers: Option<&Servers>,
        health: &Health,
        status: &mut TenantStatus,
    ) -> Result<Option<Progress>, Failure> {
        if plan.kes.is_some() && !self.observed.kes_pods.iter().any(|pod| pods::is_ready(pod)) {
            // A server that starts without KES exits.
            return Ok(Some(Progress::Underway {
                reason: "WaitingForKes",
                message: "no KES pod is ready".to_owned(),
            }));
        }
        if plan.inheritance.holds() {
            self.notices
                .extend((plan.inheritance == Inheritance::HoldsWithRestartDue).then(notice::restart_due));
            return Ok(None);
        }
        let serving: Vec<_> = plan
            .members
            .iter()
            .zip(pools)
            .filter(|(member, _)| member.has_joined)
            .map(|(_, set)| set.clone())
            .collect();
        let rollout =
            Rollout::new(&serving, &self.observed.pods, &inputs.tls, plan.can_roll, self.pass.now());
        match rollout.restart() {
            Restart::Due => self.notices.push(notice::restart_due()),
            Restart::Together(_) => {
                status.waiting_on_ready.get_or_insert(Time(self.pass.now()));
            }
            Restart::None | Restart::OneAtATime => {}
        }
        // It stays for as long as the restart is being waited out, so that it can be seen.
        if !plan.can_roll && status.waiting_on_ready.is_some() {
            self.notices.push(notice::restarts_together());
        }
        let (pass, cluster) = (self.pass, &self.tenants.cluster);
        let progress = rollout.advance(pass, &cluster.pods, servers, health, &mut self.whole_since).await;
        self.remember(self.whole_since);
        let progress = progress?;
        Converger { pass, cluster, valid, observed: &self.observed, plan }.retire_empty_pools().await?;
        Ok(progress)
    }
}
