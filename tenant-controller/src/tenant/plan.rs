//! Everything that a Tenant becomes. It has no client and no clock; `render`, `plan` and the
//! controller all call it.

use common::reconcile::{Failure, Notice};
use k8s_openapi::{
    api::{
        apps::v1::StatefulSet,
        core::v1::{Pod, Secret, Service, ServiceAccount},
        policy::v1::PodDisruptionBudget,
    },
    jiff::Timestamp,
};
use kube::core::DynamicObject;

use super::{
    erasure,
    inputs::Inputs,
    notice,
    observe::Observed,
    pods,
    pools::{self, Member},
    record,
    render::{self, ARGS, CONFIG_KEY, Generation, PEER_REVISION, ServerPod},
    takeover::{self, Inheritance},
    validate::{Valid, invalid, or},
    variables::Variables,
};
use crate::settings::Settings;

pub struct Plan {
    pub members: Vec<Member>,
    pub variables: Variables,
    pub generation: Generation,
    pub account: ServiceAccount,
    pub services: Vec<Service>,
    pub server_secret: Secret,
    /// One for each member.
    pub pools: Vec<StatefulSet>,
    pub budgets: Vec<PodDisruptionBudget>,
    pub kes: Option<StatefulSet>,
    pub monitor: Option<(DynamicObject, Secret)>,
    /// It must have succeeded before any of the rest is applied.
    pub image_check: Option<Pod>,
    /// Every pool can lose a server and keep taking writes.
    pub can_roll: bool,
    pub inheritance: Inheritance,
    pub notices: Vec<Notice>,
}

impl Plan {
    /// Each pool's StatefulSet that exists, with the one that is planned for it.
    pub fn live_pools(&self) -> impl Iterator<Item = (&StatefulSet, &StatefulSet)> {
        self.members
            .iter()
            .zip(&self.pools)
            .filter_map(|(member, planned)| Some((member.live.as_deref()?, planned)))
    }
}

pub struct Planner<'a> {
    pub valid: &'a Valid<'a>,
    pub inputs: &'a Inputs,
    pub observed: &'a Observed,
    pub settings: &'a Settings,
    pub now: Timestamp,
}

impl Planner<'_> {
    pub fn plan(&self) -> Result<Plan, Failure> {
        let plan = self.plan_with(false)?;
        // Servers that have lost each other cannot be replaced one at a time.
        if plan.inheritance == Inheritance::Ends && takeover::is_cut_off(&plan, self.inputs, self.now) {
            self.plan_with(true)
        } else {
            Ok(plan)
        }
    }

    /// With `break_with_peers`, the new pods are no peers of the MinIO Operator's.
    pub fn plan_with(&self, break_with_peers: bool) -> Result<Plan, Failure> {
        let Self { valid, inputs, observed, settings, .. } = *self;
        let members = pools::members(valid, observed, &inputs.variables)?;
        let generated =
            render::generated_variables(valid, &members).map_err(|error| invalid("spec", error))?;
        let variables = generated.clone().overridden_by(&inputs.variables);
        let spare = erasure::spare_servers(
            &members.iter().map(|member| &member.pool).collect::<Vec<_>>(),
            &variables,
        )?;

        let live_image = members.iter().find_map(|member| pools::image(member.live.as_ref()?));
        let image = or(&valid.spec.image, live_image.unwrap_or(&settings.default_image));
        let mut generation = self.generation(&members, image, &variables);
        generation.revision = generation.revision.max(break_with_peers.into());
        let pool = |member| {
            let template =
                ServerPod { valid, inputs, member, image, peer_revision: generation.revision }.template()?;
            render::stateful_set(valid, member, template)
        };
        let is_new_image =
            members.iter().filter_map(|member| pools::image(member.live.as_ref()?)).all(|live| live != image);
        let has_something_to_lose =
            live_image.is_some() && observed.pods.iter().any(|pod| pods::is_ready(pod));

        let mut plan = Plan {
            account: render::account(valid),
            services: render::services(valid, observed),
            server_secret: render::server_secret(valid, inputs, &variables, &generation),
            pools: members.iter().map(pool).collect::<Result<_, _>>()?,
            budgets: members
                .iter()
                .zip(&spare)
                .filter_map(|(member, spare)| render::budget(valid, member, *spare))
                .collect(),
            kes: valid
                .spec
                .kes
                .as_ref()
                .map(|kes| render::kes_stateful_set(valid, kes, inputs, observed.kes.as_deref(), settings))
                .transpose()?,
            monitor: valid.spec.prometheus_operator.then(|| render::monitor(valid, inputs)),
            image_check: members
                .first()
                .filter(|_| is_new_image && has_something_to_lose)
                .map(|first| render::image_check(valid, &first.pool, image))
                .transpose()?,
            can_roll: spare.iter().all(|spare| *spare > 0),
            inheritance: Inheritance::None,
            notices: self.notices(&members, &generated, &variables)?,
            members,
            variables,
            generation,
        };
        plan.inheritance = takeover::inheritance(&plan, valid, inputs, self.now);
        Ok(plan)
    }

    /// Revision 0 is the MinIO Operator's: its pods carry none.
    fn generation(&self, members: &[Member], image: &str, variables: &Variables) -> Generation {
        let digest = Generation::digest_of(image, variables);
        let live: Vec<_> = members.iter().filter_map(|member| member.live.as_deref()).collect();
        let revision_of = |set: &&StatefulSet| pools::pod_annotation(set, PEER_REVISION)?.parse::<u64>().ok();
        let recorded = self
            .observed
            .secrets
            .get(&self.valid.names.key(self.valid.names.server_secret()))
            .ok()
            .and_then(Generation::recorded_on);
        let revision = match recorded {
            Some(recorded) => recorded.revision.saturating_add((recorded.digest != digest).into()),
            None if live.is_empty() => 1,
            // A takeover, or the Secret was deleted. What runs is current, as far as anything shows.
            None => {
                let is_new_pool = members.iter().any(|member| member.has_joined && member.live.is_none())
                    && live.iter().any(|set| takeover::is_inherited(set));
                let has_changed = is_new_pool || live.iter().any(|set| pools::image(set) != Some(image));
                live.iter().filter_map(revision_of).max().unwrap_or(0).saturating_add(has_changed.into())
            }
        };
        Generation { revision, digest }
    }

    fn notices(
        &self,
        members: &[Member],
        generated: &Variables,
        variables: &Variables,
    ) -> Result<Vec<Notice>, Failure> {
        let mut notices = self.valid.ignored();
        for member in members {
            let ignored = |what| {
                notice::setting_ignored(format!(
                    "pool {} keeps its {what}: Kubernetes cannot change that",
                    member.pool.name
                ))
            };
            if member.in_spec && record::has_reached(self.observed, &member.pool.name, record::STARTED) {
                let message = format!(
                    "pool {} is back in spec.pools, but its draining began and cannot be undone; take it out again to finish",
                    member.pool.name
                );
                notices.push(notice::setting_ignored(message));
            }
            notices.extend(render::fixed_settings(self.valid, member).into_iter().map(ignored));
        }
        if self.valid.spec.kes.is_none() && self.observed.kes.is_some() {
            let name = self.valid.names.kes();
            notices.push(notice::setting_ignored(format!(
                "spec.kes is gone, but StatefulSet {name} stays: it may hold the keys to stored objects"
            )));
        }
        if variables.get("MINIO_CONFIG_ENV_FILE").is_some() {
            notices.push(notice::setting_ignored(
                "MINIO_CONFIG_ENV_FILE has no effect: the server reads the generated file",
            ));
        }
        if variables.get(ARGS) != generated.get(ARGS) {
            self.check_args_stay(variables)?;
            notices.push(notice::setting_ignored(
                "MINIO_ARGS is set by hand, so spec.pools does not decide which drives the servers use",
            ));
        }
        Ok(notices)
    }

    /// A hand-written list is honoured where it runs already, or where nothing runs yet.
    fn check_args_stay(&self, variables: &Variables) -> Result<(), Failure> {
        let file =
            self.observed.secrets.value(&self.valid.names.key(self.valid.names.server_secret()), CONFIG_KEY);
        match file.ok().and_then(|file| Variables::parse(file.expose()).ok()) {
            Some(running)
                if running.get(ARGS) != variables.get(ARGS) && !self.observed.stateful_sets.is_empty() =>
            {
                Err(Failure::blocked(
                    "UnsafeEdit",
                    "MINIO_ARGS differs from what runs, and could point the servers at other data; remove it, and use spec.pools",
                ))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests;
