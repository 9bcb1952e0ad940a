//! Security intents: a binding and its intents become a NimbusPolicy and the policies that
//! enforce it.

pub mod api;
mod binding;
mod catalog;
mod plan;

use std::sync::Arc;

use common::{
    api::{Key, Kind, Permission, Verb},
    cache::Watch,
    objects::manifests::{self, Files},
    process::Runtime,
    reconcile::{Failure, Pass, Progress, Reconciler},
};
use kube::ResourceExt;

use self::{
    api::{CREATED, IntentStatus, NimbusPolicy, SecurityIntent, SecurityIntentBinding},
    binding::Bindings,
    plan::Plan,
};

pub fn register(runtime: &mut Runtime) {
    const GENERATED: [Verb; 3] = [Verb::Create, Verb::Patch, Verb::Delete];
    let reconciler = Bindings {
        // A binding may name an intent that another shard reports on.
        intents: runtime.cache(Watch::all().trimming(|intent: &mut SecurityIntent| {
            (intent.status, intent.metadata.annotations) = (None, None);
        })),
        policies: runtime.cache(Watch::all().needing(&GENERATED)),
        network_policies: runtime.cache(Watch::all().needing(&GENERATED)),
    };
    runtime.require_where_served(
        Permission::on(&Kind::of::<NimbusPolicy>()).subresource("status"),
        &[Verb::Patch],
    );
    for owner in [Kind::of::<SecurityIntentBinding>(), Kind::of::<NimbusPolicy>()] {
        runtime.require_where_served(Permission::on(&owner).subresource("finalizers"), &[Verb::Update]);
    }
    let (bindings, intents) = (runtime.served(), runtime.served());
    runtime.drive(bindings, reconciler);
    runtime.drive(intents, Intents);
}

struct Intents;

impl Reconciler for Intents {
    type Object = SecurityIntent;
    type Status = IntentStatus;

    async fn reconcile(
        &self,
        _: &Pass,
        object: &SecurityIntent,
        status: &mut IntentStatus,
    ) -> Result<Progress, Failure> {
        let intent = &object.spec.intent;
        (status.id, status.action, status.status) =
            (intent.id.clone(), intent.action.clone(), CREATED.to_owned());
        catalog::look_up(intent).map_err(|why| Failure::invalid("NotEnforceable", why))?;
        Ok(Progress::Ready("bindings can use this intent".to_owned()))
    }
}

/// The `render` command.
pub fn render(files: &Files) -> anyhow::Result<String> {
    let (manifests, warn) = (files.read()?, &mut |warning| eprintln!("warning: {warning}"));
    let intents: Vec<_> =
        manifests::of_kind::<SecurityIntent>(&manifests, warn)?.into_iter().map(Arc::new).collect();
    let bindings = manifests::of_kind::<SecurityIntentBinding>(&manifests, warn)?;
    anyhow::ensure!(!bindings.is_empty(), "the files hold no SecurityIntentBinding");

    let by_name: std::collections::HashMap<_, _> =
        intents.iter().map(|intent| (intent.name_any(), intent)).collect();
    let mut output = String::new();
    for binding in bindings {
        let name = format!("SecurityIntentBinding {}", Key::of(&binding.metadata));
        let named: Vec<_> = binding
            .spec
            .intents
            .iter()
            .filter_map(|wanted| by_name.get(&wanted.name).map(|&found| found.clone()))
            .collect();
        let plan = Plan::new(&binding, &named).map_err(|failure| failure.context(&name))?;
        plan.unenforced.iter().for_each(|failure| warn(format!("{name}: {failure}")));
        if let Some(policy) = &plan.policy {
            output += &manifests::to_yaml(&[policy])?;
            output += &manifests::to_yaml(&plan.network_policies(policy))?;
        }
    }
    Ok(output)
}
