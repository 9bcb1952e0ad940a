//! What a pass would do to one Tenant, found out by reading alone.

use common::{
    api::Key,
    cache::{Cache, Cached},
    objects::{Difference, difference},
    reconcile::{Failure, Pass, is_paused},
};
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::ResourceExt;
use serde::Serialize;

use super::{
    decommission, deploy,
    inputs::{self, Inputs},
    names::S3_SERVICE,
    observe::{Cluster, Observed},
    plan::{Plan, Planner},
    pools::pod_annotation,
    render::TEMPLATE,
    rollout::{Restart, Rollout},
    servers::Servers,
    subjects,
    takeover::{self, Inheritance},
    validate::Valid,
};
use crate::{api::Tenant, settings::Settings};

#[derive(Default)]
pub struct Preview {
    pub changes: Vec<String>,
    pub restart: String,
    pub warnings: Vec<String>,
}

pub async fn preview(
    pass: &Pass,
    cluster: &Cluster,
    settings: &Settings,
    tenant: &Tenant,
) -> Result<Preview, Failure> {
    if is_paused(&tenant.metadata) {
        return Ok(Preview { restart: "none: the Tenant is paused".to_owned(), ..Preview::default() });
    }
    cluster.check_is_first(pass, tenant).await?;
    let observed = cluster.observe(pass, tenant, settings).await?;
    let valid = Valid::new(tenant, observed.names(tenant, settings))?;
    let inputs = inputs::resolve(&valid, &observed, pass.now())?;
    let planner = Planner { valid: &valid, inputs: &inputs, observed: &observed, settings, now: pass.now() };
    let mut plan = planner.plan()?;
    let mut preview = Preview::default();

    if deploy::needs_proof(&plan) {
        let servers = observed
            .services
            .get(S3_SERVICE)
            .and_then(|service| Servers::new(tenant, &valid.names, &observed.secrets, service));
        match deploy::are_peers(servers.as_ref(), &valid, &observed, &plan).await {
            Ok(true) => {}
            Ok(false) => plan = planner.plan_with(true)?,
            Err(failure) => preview
                .warnings
                .push(format!("{failure}; if they differ from ours, all servers restart together")),
        }
    }
    let (orders, withheld) = subjects::orders(&valid, &observed, settings);
    let due = orders.iter().filter(|order| order.due(&valid, &observed.secrets) <= pass.now());
    preview.changes.extend(due.map(|order| format!("issue a certificate into Secret {}", order.secret)));
    preview.warnings.extend(withheld.iter().chain(&plan.notices).map(|notice| notice.message.clone()));
    match decommission::next_to_drain(&valid, &plan) {
        Ok(leaving) => {
            preview.changes.extend(leaving.map(|member| {
                format!("drain pool {}, then restart all servers without it", member.pool.name)
            }))
        }
        Err(failure) => preview.warnings.push(failure.message),
    }
    preview.list_changes(pass, cluster, &observed, &plan).await?;
    preview.restart = restart(pass, &observed, &inputs, &plan);
    Ok(preview)
}

impl Preview {
    async fn list_changes(
        &mut self,
        pass: &Pass,
        cluster: &Cluster,
        observed: &Observed,
        plan: &Plan,
    ) -> Result<(), Failure> {
        if cluster.accounts.get(pass, &Key::of(&plan.account.metadata)).await?.is_none() {
            self.changes.push(format!("create ServiceAccount {}", plan.account.name_any()));
        }
        self.compare(pass, &cluster.services, &plan.services).await?;
        self.compare(
            pass,
            &cluster.secrets,
            [&plan.server_secret].into_iter().chain(plan.monitor.iter().map(|(_, secret)| secret)),
        )
        .await?;
        self.compare(pass, &cluster.budgets, &plan.budgets).await?;

        let pools = plan
            .members
            .iter()
            .zip(&plan.pools)
            .map(|(member, planned)| (member.live.as_deref(), planned, plan.inheritance.holds()));
        let kes = plan.kes.iter().map(|planned| {
            let live = observed.kes.as_deref();
            (live, planned, takeover::kes_holds(live, planned))
        });
        for (live, planned, holds) in pools.chain(kes) {
            match live.filter(|live| holds && takeover::is_inherited(live)) {
                Some(live) => self.changes.extend(takeover::hold(live, planned).map(|_| {
                    format!("take over StatefulSet {}, and leave its pod template as it is", live.name_any())
                })),
                None => self.compare(pass, &cluster.stateful_sets, [planned]).await?,
            }
        }
        Ok(())
    }

    async fn compare<'a, K: Cached + Serialize>(
        &mut self,
        pass: &Pass,
        cache: &Cache<K>,
        planned: impl IntoIterator<Item = &'a K>,
    ) -> Result<(), Failure> {
        for object in planned {
            let name = format!("{} {}", cache.kind().name(), object.name_any());
            self.changes.extend(match difference(pass, cache, object).await? {
                Difference::Absent => Some(format!("create {name}")),
                Difference::Fields(fields) => Some(format!("update {name}: {}", fields.join(", "))),
                Difference::Bookkeeping => Some(format!("update {name}: no field that we set differs")),
                Difference::None => None,
            });
        }
        Ok(())
    }
}

fn restart(pass: &Pass, observed: &Observed, inputs: &Inputs, plan: &Plan) -> String {
    // The running StatefulSets, as they would be with the planned templates.
    let staged = |(live, planned): (&StatefulSet, &StatefulSet)| {
        let is_same = pod_annotation(live, TEMPLATE) == pod_annotation(planned, TEMPLATE);
        std::sync::Arc::new(StatefulSet {
            spec: planned.spec.clone(),
            status: live.status.clone().filter(|_| is_same),
            metadata: live.metadata.clone(),
        })
    };
    let pools: Vec<_> = plan.live_pools().map(staged).collect();
    let restart = match plan.inheritance {
        _ if plan.members.iter().any(|member| !member.has_joined) => {
            Restart::Together("a pool joins, once its pods are scheduled")
        }
        Inheritance::Holds => Restart::None,
        Inheritance::HoldsWithRestartDue => Restart::Due,
        Inheritance::None | Inheritance::Ends => {
            Rollout::new(&pools, &observed.pods, &inputs.tls, plan.can_roll, pass.now()).restart()
        }
    };
    let after_check = if plan.image_check.is_some() { ", once the new image is known to run" } else { "" };
    match restart {
        Restart::None => "none".to_owned(),
        Restart::Due => "none, though one is due for a change of the trusted CAs".to_owned(),
        Restart::OneAtATime => "one server at a time, with no outage".to_owned(),
        Restart::Together(why) => format!("all servers together{after_check}: {why}"),
    }
}
