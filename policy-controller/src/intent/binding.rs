//! Keeps a binding's generated objects as planned.

use common::{
    api::Key,
    cache::Cache,
    objects::{Fit, apply, prune::prune_children, write},
    reconcile::{Failure, Pass, Progress, Reconciler, is_paused},
};
use k8s_openapi::{api::networking::v1::NetworkPolicy, apimachinery::pkg::apis::meta::v1::Time};
use kube::{ResourceExt, core::ObjectMeta};

use super::{
    api::{BindingStatus, CREATED, NimbusPolicy, SecurityIntent, SecurityIntentBinding},
    plan::Plan,
};

pub struct Bindings {
    pub intents: Cache<SecurityIntent>,
    pub policies: Cache<NimbusPolicy>,
    pub network_policies: Cache<NetworkPolicy>,
}

impl Reconciler for Bindings {
    type Object = SecurityIntentBinding;
    type Status = BindingStatus;

    async fn reconcile(
        &self,
        pass: &Pass,
        binding: &Self::Object,
        status: &mut BindingStatus,
    ) -> Result<Progress, Failure> {
        let mut intents = Vec::new();
        for reference in &binding.spec.intents {
            intents.extend(self.intents.get(pass, &Key::cluster(&reference.name)).await?);
        }
        let plan = Plan::new(binding, &intents)?;

        prune_children(pass, &self.policies, &binding.metadata, plan.policy.as_slice()).await?;
        status.number_of_bound_intents = plan.bound_intents.len();
        status.bound_intents.clone_from(&plan.bound_intents);
        status.nimbus_policy = plan.policy.as_ref().map(ResourceExt::name_any).unwrap_or_default();

        let caveats: Vec<_> =
            plan.enforced.iter().map(|entry| format!("{} ({})", entry.id, entry.caveat)).collect();
        let enforced = Progress::Ready(format!("a NetworkPolicy enforces {}", caveats.join(", ")));
        let outcome = Failure::worst(plan.unenforced.iter().cloned()).map(|()| enforced);
        if let Some(policy) = &plan.policy {
            let policy = apply(pass, &self.policies, policy.clone(), Fit::Exact("spec")).await?.object;
            check_not_paused("NimbusPolicy", &policy.metadata)?;
            if policy.metadata.deletion_timestamp.is_none() {
                self.enforce(pass, &plan, &policy, &outcome).await?;
            }
        }
        outcome
    }
}

impl Bindings {
    async fn enforce(
        &self,
        pass: &Pass,
        plan: &Plan,
        policy: &NimbusPolicy,
        outcome: &Result<Progress, Failure>,
    ) -> Result<(), Failure> {
        let network_policies = plan.network_policies(policy);
        for network_policy in &network_policies {
            let live =
                apply(pass, &self.network_policies, network_policy.clone(), Fit::Exact("spec")).await?.object;
            check_not_paused("NetworkPolicy", &live.metadata)?;
        }
        prune_children(pass, &self.network_policies, &policy.metadata, &network_policies).await?;

        let mut status = policy.status.clone().unwrap_or_default();
        CREATED.clone_into(&mut status.status);
        status.adapter_policies =
            network_policies.iter().map(|p| format!("NetworkPolicy/{}", p.name_any())).collect();
        status.number_of_adapter_policies = network_policies.len();
        status.standard.observed_generation = policy.metadata.generation;
        status.standard.conclude(outcome, pass.now());
        if policy.status.as_ref() != Some(&status) {
            status.last_updated = Some(Time(pass.now()));
            drop(write::status(pass, &self.policies, &policy.metadata, &status).await?);
        }
        Ok(())
    }
}

/// A paused policy may say anything, so nobody can call its intent enforced.
fn check_not_paused(kind: &str, live: &ObjectMeta) -> Result<(), Failure> {
    let message = || {
        format!("{kind} {} is paused, and so is not kept as planned; remove its annotation", Key::of(live))
    };
    if is_paused(live) { Err(Failure::blocked("NotEnforced", message())) } else { Ok(()) }
}
