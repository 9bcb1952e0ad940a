use std::{collections::BTreeMap, sync::Arc};

use anyhow::{Context, ensure};
use common::{
    api::Key,
    objects::manifests::{self, Files, to_yaml},
};
use k8s_openapi::{
    api::core::v1::{ConfigMap, Secret},
    jiff::Timestamp,
};
use kube::ResourceExt;
use serde_json::Value;

use crate::{
    api::Tenant,
    settings::Settings,
    tenant::{inputs, observe::Observed, plan::Planner, subjects, validate::Valid},
};

pub fn render(files: &Files, settings: &Settings) -> anyhow::Result<String> {
    let (manifests, warn) = (files.read()?, &mut |warning| eprintln!("warning: {warning}"));
    let tenants = manifests::of_kind::<Tenant>(&manifests, warn)?;
    ensure!(!tenants.is_empty(), "the files hold no Tenant");
    let mut observed = Observed::default();
    for manifest in &manifests {
        if manifest.value.get("kind").is_some_and(|kind| kind == "Tenant") {
            placeholders(&manifest.value, &mut |text| {
                warn(format!("{}: {text} looks like a placeholder; fill it in", manifest.origin))
            });
        }
        // Examples come with placeholders where base64 should be.
        match manifest.decode::<Secret>(warn) {
            Ok(secret) => secret.into_iter().for_each(|secret| observed.secrets.insert(secret)),
            Err(error) => warn(format!("{error:#}")),
        }
    }
    let mut config_maps = BTreeMap::<_, BTreeMap<_, _>>::new();
    for config_map in manifests::of_kind::<ConfigMap>(&manifests, warn)? {
        config_maps
            .entry(config_map.namespace())
            .or_default()
            .insert(config_map.name_any(), Arc::new(config_map));
    }

    let mut output = String::new();
    for tenant in &tenants {
        let name = format!("Tenant {}", Key::of(&tenant.metadata));
        observed.config_maps = config_maps.get(&tenant.namespace()).cloned().unwrap_or_default();
        output += &render_one(tenant, &observed, settings, &mut |warning| warn(format!("{name}: {warning}")))
            .context(name.clone())?;
    }
    Ok(output)
}

fn render_one(
    tenant: &Tenant,
    observed: &Observed,
    settings: &Settings,
    warn: &mut dyn FnMut(String),
) -> anyhow::Result<String> {
    let (valid, now) = (Valid::new(tenant, observed.names(tenant, settings))?, Timestamp::now());
    let inputs = inputs::resolve(&valid, observed, now).unwrap_or_else(|incomplete| {
        incomplete.failures.into_iter().for_each(|failure| warn(failure.message));
        incomplete.for_display
    });
    for (index, user) in tenant.spec.users.iter().enumerate() {
        if let Err(absent) = observed.secrets.get(&valid.names.key(&user.name)) {
            warn(format!("spec.users[{index}]: {absent}"));
        }
    }
    let plan = Planner { valid: &valid, inputs: &inputs, observed, settings, now }.plan()?;
    let (orders, withheld) = subjects::orders(&valid, observed, settings);
    withheld.into_iter().chain(plan.notices).for_each(|notice| warn(notice.message));

    let (monitor, scrape_secret) = plan.monitor.unzip();
    let key_pairs = orders.iter().map(|order| order.to_secret(&valid, &[], &[]));
    let secrets: Vec<_> = key_pairs.chain([plan.server_secret]).chain(scrape_secret).map(masked).collect();
    let parts = [
        to_yaml(&[plan.account])?,
        to_yaml(&plan.services)?,
        to_yaml(&secrets)?,
        to_yaml(plan.kes.as_slice())?,
        to_yaml(&plan.pools)?,
        to_yaml(&plan.budgets)?,
        to_yaml(monitor.as_slice())?,
    ];
    Ok(parts.concat())
}

fn placeholders(value: &Value, found: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) if text.starts_with('<') && text.contains('>') => found(text),
        Value::Array(items) => items.iter().for_each(|item| placeholders(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| placeholders(field, found)),
        _ => {}
    }
}

/// The annotations go too: one is a digest of the values.
fn masked(mut secret: Secret) -> Secret {
    const MASK: &str = "<masked>";
    secret.string_data =
        Some(secret.data.take().into_iter().flatten().map(|(key, _)| (key, MASK.to_owned())).collect());
    secret
        .metadata
        .annotations
        .iter_mut()
        .flatten()
        .filter(|(key, _)| key.ends_with("-digest"))
        .for_each(|(_, value)| MASK.clone_into(value));
    secret
}
