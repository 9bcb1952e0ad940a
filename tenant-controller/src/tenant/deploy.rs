//! The first half of a pass: resolve, plan, apply.

use std::sync::Arc;

use common::{
    objects::metadata::annotation,
    reconcile::{Class, Failure, Progress},
};
use k8s_openapi::api::apps::v1::StatefulSet;

use super::{
    Work,
    converge::Converger,
    inputs::{self, Inputs},
    observe::{CLUSTER_CA, Observed},
    plan::{Plan, Planner},
    pools,
    render::CONFIG_KEY,
    servers::Servers,
    subjects,
    takeover::{self, Inheritance},
    validate::Valid,
};
use crate::api::RESTART;

pub struct Deployment {
    pub inputs: Inputs,
    pub plan: Plan,
    /// The pools' StatefulSets once the plan is applied, or what it still waits for.
    pub applied: Result<Vec<Arc<StatefulSet>>, Progress>,
    /// A certificate that could not be renewed. The old one still serves.
    pub renewal: Result<(), Failure>,
}

impl Work<'_> {
    pub(super) async fn deploy(&mut self, valid: &Valid<'_>) -> Result<Deployment, Failure> {
        let (pass, tenants) = (self.pass, self.tenants);
        // Nothing is signed for a Tenant that cannot start. One that runs is renewed whatever else is wrong.
        if self.observed.stateful_sets.is_empty() {
            pools::members(
                valid,
                &self.observed,
                &inputs::resolve(valid, &self.observed, pass.now())?.variables,
            )?;
        }
        if !self.observed.config_maps.contains_key(CLUSTER_CA) {
            // Kubernetes adds it a moment after the namespace. Without it, the first pods would restart.
            return Err(Failure::new(
                Class::Race,
                "WaitingForCertificate",
                format!("ConfigMap {} does not exist yet", self.names.key(CLUSTER_CA)),
            ));
        }

        let (orders, withheld) = subjects::orders(valid, &self.observed, &tenants.settings);
        self.notices.extend(withheld);
        let mut failures = Vec::new();
        for order in &orders {
            failures.extend(
                order
                    .keep(pass, &tenants.cluster.secrets, valid, &tenants.signer, &mut self.observed.secrets)
                    .await
                    .err(),
            );
        }
        let renewal = Failure::worst(failures);
        let inputs = inputs::resolve(valid, &self.observed, pass.now())?;
        if inputs.tls.pairs().any(|pair| pair.chain.is_empty()) {
            renewal.clone()?;
        }

        let planner = Planner {
            valid,
            inputs: &inputs,
            observed: &self.observed,
            settings: &tenants.settings,
            now: pass.now(),
        };
        let mut plan = planner.plan()?;
        if needs_proof(&plan)
            && !are_peers(self.servers().await?.as_ref(), valid, &self.observed, &plan).await?
        {
            plan = planner.plan_with(true)?;
        }
        let converger =
            Converger { pass, cluster: &tenants.cluster, valid, observed: &self.observed, plan: &plan };
        let applied = match converger.rehearse().await? {
            Some(waiting) => Err(waiting),
            None => Ok(converger.apply().await?),
        };
        self.notices.extend(plan.notices.iter().cloned());
        Ok(Deployment { inputs, plan, applied, renewal })
    }
}

/// Whether the plan counts on replacing the MinIO Operator's pods one at a time, and none of ours
/// has shown yet that it can.
pub fn needs_proof(plan: &Plan) -> bool {
    let is_untouched = plan
        .members
        .iter()
        .filter(|member| member.has_joined)
        .all(|member| member.live.as_deref().is_some_and(takeover::is_inherited));
    plan.inheritance == Inheritance::Ends && plan.generation.revision == 0 && is_untouched
}

/// Asks the running servers whether our pods could join them. In doubt, they could not.
pub async fn are_peers(
    servers: Option<&Servers>,
    valid: &Valid<'_>,
    observed: &Observed,
    plan: &Plan,
) -> Result<bool, Failure> {
    let Some(servers) = servers.filter(|_| plan.can_roll) else { return Ok(false) };
    let running = match servers.service.info().await {
        Ok(info) => Vec::from_iter(info.servers.into_iter().map(|server| server.minio_env_vars)),
        Err(_) if annotation(&valid.tenant.metadata, RESTART).is_some() => return Ok(false),
        Err(error) => {
            let context = format!(
                "cannot ask the servers whether they can roll; set the annotation {RESTART} to restart them together"
            );
            return Err(Failure::from(error).context(context));
        }
    };
    let file = observed.secrets.value(&valid.names.key(&valid.spec.configuration.name), CONFIG_KEY);
    let file = file.map(|file| String::from_utf8_lossy(file.expose()).into_owned()).unwrap_or_default();
    let has_references = valid.spec.env.iter().any(|variable| variable.value_from.is_some());
    Ok(!has_references && takeover::would_be_peers(&plan.variables, &file, &running))
}
