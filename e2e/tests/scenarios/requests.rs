//! The API server is the limit, so each benchmark's requests are pinned here.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result};
use e2e::{
    audit::{self, Request},
    bench::{observe::Observer, workloads},
    world::{TENANTS, World},
};

crate::scenarios! {
    ControlPlane tenants,
    ControlPlane tenants_with_certificates,
    Pods buckets,
    Pods keys,
    ControlPlane bundle,
    ControlPlane bindings,
    ControlPlane one_wide_binding,
    ControlPlane policies,
    ControlPlane templated_policies,
    ControlPlane one_wide_policy,
}

const SIZE: usize = 10;

/// Requests for each object, and for the workload as a whole.
struct Cost {
    each: usize,
    once: usize,
}

/// Runs the workload from a cold start. Lookups are what else it asks about objects: gets and dry runs.
fn costs(world: &mut World, name: &str, writes: Cost, lookups: Cost) -> Result<()> {
    let workload = workloads::named(name).context("no such workload")?;
    let binary = workload.binary();
    world.install(binary)?;
    let phase = workload.prepare(world, SIZE, false)?.swap_remove(0);
    let before = audit::requests_of(&world.cluster, binary)?.len();
    world.start(binary, &[])?;
    Observer::start(world, phase.goals)?.finish(Duration::from_secs(120))?.context("it does not converge")?;
    world.settle()?;

    // A Tenant also reports on a slow signer and on its usage, whenever those come.
    let status_varies = binary == TENANTS && name != "tenants";
    let counts = |request: &Request| {
        let resource = request.object_ref.resource.as_str();
        let may_vary = status_varies && matches!(resource, "tenants" | "events") && request.is_write();
        !matches!(resource, "" | "leases") && !resource.starts_with("selfsubject") && !may_vary
    };
    let (mut written, mut looked_up, mut all) = (0, 0, BTreeMap::<_, usize>::new());
    for request in audit::requests_of(&world.cluster, binary)?.into_iter().skip(before).filter(counts) {
        if matches!(request.verb.as_str(), "list" | "watch") {
            assert!(
                !request.object_ref.namespace.starts_with("load-"),
                "one for a namespace: {}",
                request.uri
            );
        } else {
            *(if request.is_write() { &mut written } else { &mut looked_up }) += 1;
            *all.entry(request.to_string()).or_default() += 1;
        }
    }
    assert_eq!([written, looked_up], [writes, lookups].map(|cost| cost.each * SIZE + cost.once), "{all:?}");
    Ok(())
}

fn tenants(world: &mut World) -> Result<()> {
    costs(world, "tenants", Cost { each: 8, once: 0 }, Cost { each: 1, once: 0 })
}

fn tenants_with_certificates(world: &mut World) -> Result<()> {
    costs(world, "tenants-tls", Cost { each: 10, once: 0 }, Cost { each: 1, once: 0 })
}

fn buckets(world: &mut World) -> Result<()> {
    costs(world, "buckets", Cost { each: 2, once: 0 }, Cost { each: 0, once: 3 })
}

fn keys(world: &mut World) -> Result<()> {
    costs(world, "keys", Cost { each: 3, once: 0 }, Cost { each: 0, once: 3 })
}

fn bundle(world: &mut World) -> Result<()> {
    costs(world, "bundle", Cost { each: 1, once: 2 }, Cost { each: 0, once: 0 })
}

fn bindings(world: &mut World) -> Result<()> {
    costs(world, "bindings", Cost { each: 5, once: 1 }, Cost { each: 0, once: 0 })
}

fn one_wide_binding(world: &mut World) -> Result<()> {
    costs(world, "binding-wide", Cost { each: 4, once: 4 }, Cost { each: 0, once: 0 })
}

fn policies(world: &mut World) -> Result<()> {
    costs(world, "policies", Cost { each: 3, once: 0 }, Cost { each: 0, once: 0 })
}

fn templated_policies(world: &mut World) -> Result<()> {
    costs(world, "policies-templated", Cost { each: 3, once: 0 }, Cost { each: 0, once: 1 })
}

fn one_wide_policy(world: &mut World) -> Result<()> {
    costs(world, "policy-wide", Cost { each: 1, once: 2 }, Cost { each: 0, once: 0 })
}
