//! The reconcilers of both kinds of binding.

use std::sync::Arc;

use common::{
    api::Key,
    cache::Cache,
    objects::prune::{Consent, Deletion, ObjectId, Wanted, prune},
    reconcile::{Class, Failure, Pass, Progress, Reconciler},
};
use kube::ResourceExt;

use super::{
    Cluster,
    converge::{Converged, Converger, Policy},
};
use crate::intent::{
    api::{
        BindingStatus, ClusterBindingStatus, ClusterSecurityIntentBinding, IntentOutcome, LastGood,
        NamespaceNames, SecurityIntentBinding,
    },
    bound::{Binding, Bound},
    outcome,
    plan::{Keep, Plan, Unit},
};

pub struct Bindings(pub Arc<Cluster>);
pub struct ClusterBindings(pub Arc<Cluster>);

impl Reconciler for Bindings {
    type Object = SecurityIntentBinding;
    type Status = BindingStatus;

    async fn reconcile(
        &self,
        pass: &Pass,
        binding: &Self::Object,
        status: &mut BindingStatus,
    ) -> Result<Progress, Failure> {
        let found = self
            .0
            .converge(pass, &Binding::namespaced(binding), &mut status.last_good, &NamespaceNames::default())
            .await?;
        (status.number_of_bound_intents, status.bound_intents, status.intents) =
            (found.bound.len(), found.bound, found.intents);
        status.nimbus_policy = found.policies.into_iter().next().map(|key| key.name).unwrap_or_default();
        found.outcome
    }
}

impl Reconciler for ClusterBindings {
    type Object = ClusterSecurityIntentBinding;
    type Status = ClusterBindingStatus;

    async fn reconcile(
        &self,
        pass: &Pass,
        binding: &Self::Object,
        status: &mut ClusterBindingStatus,
    ) -> Result<Progress, Failure> {
        let covered = NamespaceNames {
            match_names: status.nimbus_policy_namespaces.clone(),
            exclude_names: Vec::new(),
        };
        let found = self
            .0
            .converge(pass, &Binding::of_the_cluster(binding, &self.0.reach), &mut status.last_good, &covered)
            .await?;
        (status.number_of_bound_intents, status.bound_intents, status.intents) =
            (found.bound.len(), found.bound, found.intents);
        status.cluster_nimbus_policy = if found.policies.iter().any(|key| key.namespace.is_none()) {
            binding.name_any()
        } else {
            String::new()
        };
        status.nimbus_policy_namespaces =
            found.policies.into_iter().filter_map(|key| key.namespace).collect();
        status.number_of_nimbus_policies = status.nimbus_policy_namespaces.len();
        found.outcome
    }
}

/// What both kinds of status are made from.
struct Found {
    bound: Vec<String>,
    intents: Vec<IntentOutcome>,
    /// The NimbusPolicies, and the ClusterNimbusPolicy, that the binding has.
    policies: Vec<Key>,
    outcome: Result<Progress, Failure>,
}

impl Cluster {
    /// `covered` are the namespaces that go with `last_good`, for a cluster binding.
    async fn converge(
        &self,
        pass: &Pass,
        binding: &Binding<'_>,
        last_good: &mut Option<LastGood>,
        covered: &NamespaceNames,
    ) -> Result<Found, Failure> {
        let last = last_good.clone().unwrap_or_default();
        let (mut bound, engines) =
            (self.bind(pass, binding, &last.intents).await?, self.engines(pass).await?);
        let converger = Converger { pass, cluster: self, binding: binding.meta, engines: &engines };
        let observed = self.observe(pass, binding, &bound, &engines).await?;
        let (intents, outcome) = match Plan::new(binding, &bound, &observed) {
            Ok(mut plan) => {
                *last_good = plan.last_good.take();
                let (mut intents, outcome) = self.carry_out(&converger, plan, &bound).await?;
                outcome::note_reach(&mut intents, binding, &observed);
                (intents, outcome)
            }
            Err(refusal) if bound.rules.is_empty() => {
                *last_good = None;
                (self.carry_out(&converger, Plan::default(), &bound).await?.0, Err(refusal))
            }
            Err(refusal) => {
                bound = bound.limited_to(&last.intents);
                let former = last_good.as_ref().and_then(|last| binding.as_last(last, covered));
                let failure = self.keep_the_last(&converger, former, &bound).await?;
                let mut intents = outcome::outcomes(&bound, &[]);
                let note = "the selector covers nothing new, and what was generated before stays";
                intents
                    .iter_mut()
                    .filter(|intent| intent.notes.is_empty())
                    .for_each(|intent| intent.notes.push(note.to_owned()));
                (intents, Err(failure.unwrap_or(refusal)))
            }
        };
        let mut policies = converger.owned_policies(&self.policies).await?;
        policies.extend(converger.owned_policies(&self.cluster_policies).await?);
        Ok(Found { bound: bound.existing(), intents, policies, outcome })
    }

    /// Planning from the last good selector keeps undoing edits and minding neighbours. With none on
    /// record, the objects stay as they are. Returns a failure that needs a retry.
    async fn keep_the_last(
        &self,
        converger: &Converger<'_>,
        former: Option<Binding<'_>>,
        bound: &Bound,
    ) -> Result<Option<Failure>, Failure> {
        if let Some(former) = former
            && let Ok(plan) = Plan::new(
                &former,
                bound,
                &self.observe(converger.pass, &former, bound, converger.engines).await?,
            )
        {
            return Ok(self
                .carry_out(converger, plan, bound)
                .await?
                .1
                .err()
                .filter(|failure| failure.class.is_retried()));
        }
        let keep = Keep::all(bound);
        converger.prune_unbound(&self.policies, &keep).await?;
        converger.prune_unbound(&self.cluster_policies, &keep).await.map(|()| None)
    }

    async fn carry_out(
        &self,
        converger: &Converger<'_>,
        plan: Plan,
        bound: &Bound,
    ) -> Result<(Vec<IntentOutcome>, Result<Progress, Failure>), Failure> {
        let Plan { cluster, namespaced, .. } = plan;
        let mut failures = Vec::from_iter(converger.prune_policies(&self.policies, &namespaced).await.err());
        failures.extend(converger.prune_policies(&self.cluster_policies, cluster.as_slice()).await.err());
        if namespaced.is_empty() {
            failures.extend(converger.prune(None, &Wanted::nothing(), &Keep::default()).await.err());
        }
        let mut converged = Vec::new();
        for unit in cluster.into_iter() {
            converged.push(converger.unit(&self.cluster_policies, unit).await);
        }
        converged.extend(
            converger
                .pass
                .concurrently(namespaced.into_iter().map(|unit| converger.unit(&self.policies, unit)))
                .await,
        );

        let attempts: Vec<_> = converged
            .iter()
            .map(|Converged { namespace, attempts, .. }| (namespace.as_deref(), attempts.as_slice()))
            .collect();
        let intents = outcome::outcomes(bound, &attempts);
        failures.extend(converged.into_iter().flat_map(|converged| converged.failures));
        match Failure::worst(failures) {
            // The next pass follows at once, and knows better.
            Err(race) if race.class == Class::Race => Err(race),
            carried_out => {
                let outcome = carried_out.and_then(|()| outcome::conclude(bound, &intents));
                Ok((intents, outcome))
            }
        }
    }
}

impl Converger<'_> {
    async fn policies<P: Policy>(&self, cache: &Cache<P>) -> Result<Vec<Arc<P>>, Failure> {
        Ok(cache.controlled_by(self.pass, self.binding.uid.as_deref().unwrap_or_default()).await?)
    }

    /// Without those that have just been told to go.
    async fn owned_policies<P: Policy>(&self, cache: &Cache<P>) -> Result<Vec<Key>, Failure> {
        let staying =
            self.policies(cache).await?.into_iter().filter(|policy| !self.pass.has_deleted(policy.meta()));
        Ok(staying.map(|policy| Key::of(policy.meta())).collect())
    }

    /// Garbage collection takes what they own.
    async fn prune_policies<P: Policy>(&self, cache: &Cache<P>, planned: &[Unit<P>]) -> Result<(), Failure> {
        let wanted = Wanted::from_plan(
            planned
                .iter()
                .map(|unit| Ok::<_, Failure>(ObjectId::new(cache.kind(), Key::of(unit.policy.meta())))),
        )?;
        let live = self.policies(cache).await?;
        let unwanted = live
            .iter()
            .filter(|policy| !wanted.contains(&ObjectId::new(cache.kind(), Key::of(policy.meta()))));
        let deletions = unwanted
            .filter_map(|policy| {
                Deletion::of(cache.kind(), policy.meta(), Consent::GeneratedFor(self.binding))
            })
            .collect();
        prune(self.pass, &wanted, deletions).await
    }

    /// An intent that has been removed or has changed its action leaves nothing behind.
    async fn prune_unbound<P: Policy>(&self, cache: &Cache<P>, keep: &Keep) -> Result<(), Failure> {
        for policy in self.policies(cache).await? {
            self.prune(Some(policy.meta()), &Wanted::nothing(), keep).await?;
        }
        Ok(())
    }
}
