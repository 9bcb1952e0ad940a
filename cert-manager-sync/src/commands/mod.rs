pub mod convert;
pub mod inspect;
pub mod once;
pub mod run;

use common::{
    api::{Kind, Permission, Verb},
    cache::Cache,
    process::Runtime,
};

use crate::{
    flags::BundleFlags,
    sources::Origin,
    tenants::{self, Tenant},
    validate::Valid,
};

const USAGE: u8 = 2;
/// A retry is useless.
const BAD_INPUT: u8 = 3;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Output {
    Text,
    Json,
}

fn to_json(value: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Declares what the bundle of the flags needs, and returns its Tenants if it goes to those.
fn prepare(runtime: &mut Runtime, valid: &Valid, writes: bool) -> Option<Cache<Tenant>> {
    const READ: [Verb; 2] = [Verb::List, Verb::Watch];
    for source in &valid.sources {
        if let Origin::Objects { holder, namespace, .. } = &source.origin {
            runtime.require(Permission::on(&holder.kind()).in_namespace(Some(namespace.clone())), &READ);
        }
    }
    for (holder, _) in &valid.layouts {
        runtime.require_where_served(Permission::on(&holder.kind()), &READ);
        runtime.require_where_served(
            Permission::on(&holder.kind()),
            if writes { &[Verb::Create, Verb::Patch] } else { &[] },
        );
    }
    if runtime.namespaces().is_empty() || valid.by_label {
        runtime.require(Permission::on_resource("", "namespaces"), &READ);
    }
    runtime.crd_comes_from(Kind::of::<Tenant>(), "tenant-controller");
    valid.with_tenant.then(|| runtime.shard(tenants::watch()))
}

/// Flags that contradict each other are wrong usage, like those that clap refuses.
fn validated(flags: &BundleFlags) -> Option<Valid> {
    flags.validate().inspect_err(|error| eprintln!("error: {error:#}")).ok()
}
