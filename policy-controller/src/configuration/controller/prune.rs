//! Deletes what a policy no longer wants, if it asks for that.

use common::{
    api::{Key, Kind},
    objects::{
        prune::{Wanted, prune},
        text::some_of,
    },
    reconcile::{Class, Event, Failure, Pass, Progress},
};
use kube::ResourceExt;

use super::Policies;
use crate::configuration::{
    api::{ConfigurationPolicy, PolicyStatus},
    cluster::{Cluster, Live},
    finding::Evaluation,
    inventory::{Doomed, Inventory},
    problem::{Problem, of_the_policy},
};

/// Returns the objects that were told to go. Without `Ok`, the inventory stays as it was.
pub async fn release(
    live: &Live<'_>,
    policy: &ConfigurationPolicy,
    inventory: &Inventory,
    wanted: &Wanted,
) -> Result<Vec<Doomed>, Failure> {
    let doomed =
        inventory.doomed(policy, wanted, &Cluster::Live(live.clone())).await.map_err(of_the_policy)?;
    let (deleted, deletions): (Vec<_>, Vec<_>) =
        doomed.iter().filter_map(|doomed| Some((&doomed.id, doomed.deletion()?))).unzip();
    prune(&live.pass, wanted, deletions).await.map_err(of_the_policy)?;
    if !deleted.is_empty() {
        let note = format!("deleted {}", some_of(deleted, 10));
        Event::normal("Pruned", &note)
            .publish(live.own, &Kind::of::<ConfigurationPolicy>(), &policy.metadata)
            .await;
    }
    Ok(doomed)
}

impl Policies {
    /// The policy stays until all that it prunes has gone.
    pub(super) async fn clean_up_after(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
        status: &mut PolicyStatus,
    ) -> Result<Progress, Failure> {
        let Some(nothing) = Wanted::after_deletion(&policy.metadata) else {
            return Ok(Progress::Ready(String::new()));
        };
        let (live, inventory) =
            (self.live(pass, policy, true)?, self.records.load(pass, policy, status).await?);
        let (class, cause) = match release(&live, policy, &inventory, &nothing).await {
            Ok(going) if going.iter().any(|doomed| doomed.deletion().is_some()) => {
                return Err(Failure::new(
                    Class::Race,
                    "Pruning",
                    format!("waiting for {} to go", some_of(going.iter().map(|doomed| &doomed.id), 10)),
                ));
            }
            Ok(going) if !going.is_empty() => (Class::Refused, some_of(going.iter().map(describe), 20)),
            Err(failure) if failure.class == Class::Race => return Err(failure),
            Err(failure) if !self.has_lost_its_rights_for_good(&live, policy, &failure).await? => {
                (failure.class, failure.message)
            }
            _ => return self.records.remove(pass, policy).await.map(|()| Progress::Ready(String::new())),
        };
        let problem = Problem::error(
            class,
            "Error cleaning up child objects",
            format!("Failed to delete objects: {cause}"),
        );
        let failure = Failure::new(class, "Pruning", &problem.message);
        let evaluation = Evaluation::failed(problem);
        drop(self.report(&live, policy, &evaluation, &inventory, status).await);
        Err(failure)
    }

    /// Its account's rights go with its namespace, and nobody can grant them there again.
    async fn has_lost_its_rights_for_good(
        &self,
        live: &Live<'_>,
        policy: &ConfigurationPolicy,
        failure: &Failure,
    ) -> Result<bool, Failure> {
        if failure.reason != Failure::PERMISSION_MISSING || self.is_trusted(&Key::of(&policy.metadata)) {
            return Ok(false);
        }
        let namespace = live.namespace(&policy.namespace().unwrap_or_default()).await?;
        Ok(namespace.is_some_and(|namespace| namespace.metadata.deletion_timestamp.is_some()))
    }
}

fn describe(Doomed { id, kind, .. }: &Doomed) -> String {
    let namespace = id.key.namespace.as_deref().unwrap_or_default();
    format!(
        "{}/{}, Kind={} {:?} in namespace {namespace}",
        id.group, kind.resource.version, id.kind, id.key.name
    )
}
