//! The `render` command: the controller's own plan, from files.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use anyhow::{Result, ensure};
use clap::Args;
use common::objects::{
    manifests::{self, Files, Manifest, to_yaml},
    metadata::map,
};
use k8s_openapi::api::{
    core::v1::{self as core, ConfigMap, Pod},
    networking::v1::NetworkPolicy,
};
use kube::{Resource, ResourceExt, core::DynamicObject};
use serde::Serialize;

use super::{
    IntentFlags,
    api::{ClusterSecurityIntentBinding, SecurityIntent, SecurityIntentBinding},
    bound::{Binding, Bound},
    engines::{Body, PatchData, ScanEnvironment},
    outcome,
    plan::{self, Namespace, Observed, Plan, Unit},
    selector::NAME_LABEL,
};

/// Where the shipped manifests put the controller.
const OWN_NAMESPACE: &str = "ballast-system";

#[derive(Args, Debug)]
pub struct Render {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    flags: IntentFlags,
}

/// What the files say of the cluster.
struct Given {
    namespaces: BTreeMap<String, Namespace>,
    patches: Option<ConfigMap>,
}

impl Render {
    pub fn run(&self) -> Result<String> {
        let (manifests, warn) = (self.files.read()?, &mut |warning| eprintln!("warning: {warning}"));
        let intents: Vec<_> =
            manifests::of_kind::<SecurityIntent>(&manifests, warn)?.into_iter().map(Arc::new).collect();
        let namespaced = manifests::of_kind::<SecurityIntentBinding>(&manifests, warn)?;
        let of_cluster = manifests::of_kind::<ClusterSecurityIntentBinding>(&manifests, warn)?;
        ensure!(
            namespaced.len() + of_cluster.len() > 0,
            "the files hold no SecurityIntentBinding or ClusterSecurityIntentBinding"
        );

        let (mut given, reach) = (Given::read(&manifests, warn)?, self.flags.reach(OWN_NAMESPACE, &[]));
        let named = of_cluster
            .iter()
            .flat_map(|binding| binding.spec.selector.ns_selector.match_names.clone())
            .filter(|name| name != "*");
        for name in
            namespaced.iter().filter_map(ResourceExt::namespace).chain(named).chain(["default".to_owned()])
        {
            given.namespaces.entry(name).or_default();
        }
        let bindings: Vec<_> = namespaced
            .iter()
            .map(Binding::namespaced)
            .chain(of_cluster.iter().map(|binding| Binding::of_the_cluster(binding, &reach)))
            .collect();
        let by_name: BTreeMap<_, _> = intents.iter().map(|intent| (intent.name_any(), intent)).collect();
        let bound = |binding: &Binding<'_>| {
            let found = binding
                .intents
                .iter()
                .filter_map(|wanted| by_name.get(&wanted.name).map(|&found| found.clone()));
            Bound::new(binding.intents, &Vec::from_iter(found), &[])
        };
        let bindings: Vec<_> = bindings.iter().map(|binding| (binding, bound(binding))).collect();

        // The bindings' own NetworkPolicies are each other's neighbours.
        let mut generated = Vec::new();
        for (binding, bound) in &bindings {
            for unit in self.plan(binding, bound, &given).map(|plan| plan.namespaced).unwrap_or_default() {
                generated.extend(
                    adopted(unit, binding).1.into_iter().filter_map(|body| {
                        if let Body::Network(policy) = body { Some(*policy) } else { None }
                    }),
                );
            }
        }
        given.add_network_policies(generated);

        let mut output = String::new();
        for (binding, bound) in &bindings {
            let name = format!("binding {}", binding.key());
            let plan = match self.plan(binding, bound, &given) {
                Err(failure) if failure.class == common::reconcile::Class::Invalid => {
                    return Err(failure.context(name).into());
                }
                Err(failure) => {
                    warn(format!("{name}: {failure} in the files"));
                    continue;
                }
                Ok(plan) => plan,
            };
            let attempts = plan
                .namespaced
                .iter()
                .map(|unit| (unit.policy.metadata.namespace.as_deref(), unit.attempts.as_slice()));
            let attempts: Vec<_> =
                attempts.chain(plan.cluster.iter().map(|unit| (None, unit.attempts.as_slice()))).collect();
            let outcomes = outcome::outcomes(bound, &attempts);
            if let Err(failure) = outcome::conclude(bound, &outcomes) {
                warn(format!("{name}: {failure}"));
            }
            let failed = attempts.iter().flat_map(|(_, attempts)| *attempts).filter(|attempt| !attempt.works);
            let shortfalls = failed.filter_map(|attempt| {
                let intent = &bound.active.get(attempt.intent)?.name;
                let is_told = outcomes.iter().any(|outcome| outcome.name == *intent && !outcome.enforced);
                (!is_told).then(|| {
                    format!(
                        "{name}: SecurityIntent {intent}, {}: {}",
                        attempt.engine,
                        attempt.notes.join("; ")
                    )
                })
            });
            BTreeSet::from_iter(shortfalls).into_iter().for_each(&mut *warn);
            plan.cluster.into_iter().try_for_each(|unit| print(unit, binding, &mut output))?;
            plan.namespaced.into_iter().try_for_each(|unit| print(unit, binding, &mut output))?;
        }
        Ok(output)
    }

    /// As if every engine of `--engines` were installed.
    fn plan(
        &self,
        binding: &Binding<'_>,
        bound: &Bound,
        given: &Given,
    ) -> Result<Plan, common::reconcile::Failure> {
        let selected = &binding.selectors.as_ref().map_err(Clone::clone)?.namespaces;
        let candidates: Vec<_> = match &binding.meta.namespace {
            Some(own) => Vec::from_iter(given.namespaces.get_key_value(own)),
            None => given
                .namespaces
                .iter()
                .filter(|(name, _)| selected.matches(&map([(NAME_LABEL, name)])))
                .collect(),
        };
        let observed = Observed {
            enabled: self.flags.engines(),
            engines: self.flags.engines(),
            namespaces: candidates.into_iter().map(|(name, there)| (name.clone(), there.clone())).collect(),
            patches: PatchData::read(OWN_NAMESPACE, given.patches.as_ref()),
            scan: ScanEnvironment::default(),
        };
        Plan::new(binding, bound, &observed)
    }
}

impl Given {
    fn read(manifests: &[Manifest], warn: &mut dyn FnMut(String)) -> Result<Self> {
        let namespaces = manifests::of_kind::<core::Namespace>(manifests, warn)?
            .into_iter()
            .map(|found| (found.name_any(), Namespace::default()));
        let patches = manifests::of_kind::<ConfigMap>(manifests, warn)?
            .into_iter()
            .find(|found| found.name_any() == PatchData::CONFIG_MAP);
        let mut given = Self { namespaces: namespaces.collect(), patches };
        for Pod { metadata, .. } in manifests::of_kind(manifests, warn)? {
            let there = given.namespaces.entry(metadata.namespace.clone().unwrap_or_default()).or_default();
            there.pods.push(Arc::new(DynamicObject { types: None, metadata, data: Default::default() }));
        }
        given.add_network_policies(manifests::of_kind(manifests, warn)?);
        Ok(given)
    }

    fn add_network_policies(&mut self, policies: Vec<NetworkPolicy>) {
        for policy in policies {
            self.namespaces
                .entry(policy.namespace().unwrap_or_default())
                .or_default()
                .network_policies
                .push(Arc::new(policy));
        }
    }
}

fn adopted<P: Resource<DynamicType = ()>>(unit: Unit<P>, binding: &Binding<'_>) -> (P, Vec<Body>) {
    let bodies = unit.objects.into_iter().map(|(_, mut object)| {
        plan::adopt(&mut object, &unit.policy, binding.meta);
        object.body
    });
    let bodies = bodies.collect();
    (unit.policy, bodies)
}

fn print<P: Resource<DynamicType = ()> + Serialize>(
    unit: Unit<P>,
    binding: &Binding<'_>,
    output: &mut String,
) -> Result<()> {
    let (policy, bodies) = adopted(unit, binding);
    *output += &to_yaml(&[policy])?;
    *output += &to_yaml(&bodies)?;
    Ok(())
}
