//! Each scenario is a user's steps, on a cluster of its own, against the real binaries under
//! their shipped RBAC. Each ends with [`World::check_promises`].
#![cfg(test)]
#![allow(clippy::disallowed_types, clippy::indexing_slicing, clippy::unwrap_used, reason = "tests may panic")]

mod admission;
mod cluster;
mod configuration;
mod contents;
mod contents_safety;
mod faults;
mod installation;
mod intent_engines;
mod intents;
mod late_watches;
mod monitoring;
mod notifications;
mod policy_reports;
mod policy_safety;
mod policy_templates;
mod process;
mod requests;
mod rotation;
mod sts;
mod takeover;
mod tenant_day_two;
mod tenant_pods;
mod tenants;
mod trust;
mod trust_bundles;

use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow};
use e2e::{
    cluster::{Mode, cgroup_version, check_pods_can_run},
    workspace,
    world::World,
};
use libtest_mimic::{Arguments, Trial};

#[derive(Clone, Copy, PartialEq)]
enum Needs {
    ControlPlane,
    Pods,
    /// A control plane, and `openssl` and `keytool`.
    StoreTools,
}

struct Scenario {
    name: String,
    needs: Needs,
    steps: fn(&mut World) -> Result<()>,
}

/// Lists a module's scenarios, each with what it needs.
macro_rules! scenarios {
    ($($needs:ident $steps:ident,)*) => {
        pub fn all() -> Vec<crate::Scenario> {
            let module = module_path!().trim_start_matches("scenarios::");
            vec![$(crate::Scenario {
                name: format!("{module}::{}", stringify!($steps)),
                needs: crate::Needs::$needs,
                steps: $steps,
            }),*]
        }
    };
}
use scenarios;

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    // Scenarios mostly wait, so small machines can run more of them than they have cores.
    arguments.test_threads.get_or_insert(4);
    // The slow ones first, so that the threads end together.
    let modules = [
        tenant_day_two::all,
        takeover::all,
        rotation::all,
        tenant_pods::all,
        installation::all,
        monitoring::all,
        faults::all,
        notifications::all,
        contents::all,
        contents_safety::all,
        sts::all,
        cluster::all,
        process::all,
        tenants::all,
        trust::all,
        trust_bundles::all,
        configuration::all,
        policy_templates::all,
        policy_safety::all,
        policy_reports::all,
        intents::all,
        intent_engines::all,
        admission::all,
        late_watches::all,
        requests::all,
    ];
    let mut unmet = Vec::new();
    if !arguments.list {
        workspace::build("--all-targets")?;
        for (needs, check) in [(Needs::Pods, check_pods_can_run()), (Needs::StoreTools, check_store_tools())]
        {
            unmet.extend(
                check
                    .inspect_err(|why| eprintln!("Some scenarios are skipped: {why:#}"))
                    .err()
                    .map(|_| needs),
            );
        }
        if !unmet.contains(&Needs::Pods) {
            eprintln!("Pods run on cgroup v{}.", cgroup_version());
        }
    }
    let trial = |Scenario { name, needs, steps }| {
        Trial::test(name, move || Ok(run(needs, steps).map_err(|error| format!("{error:#}"))?))
            .with_ignored_flag(unmet.contains(&needs))
    };
    Ok(libtest_mimic::run(&arguments, modules.iter().flat_map(|all| all()).map(trial).collect()).exit_code())
}

fn check_store_tools() -> Result<()> {
    for (tool, argument) in [("openssl", "version"), ("keytool", "-help")] {
        Command::new(tool).arg(argument).output().with_context(|| format!("{tool} is not installed"))?;
    }
    Ok(())
}

fn run(needs: Needs, steps: fn(&mut World) -> Result<()>) -> Result<()> {
    let mut world = World::new(if needs == Needs::Pods { Mode::WithNode } else { Mode::ControlPlane })?;
    let result = steps(&mut world).and_then(|()| world.check_promises());
    // Last, since a report that is cut keeps its end.
    result.map_err(|error| {
        let logs = world.logs();
        let lines: Vec<_> = logs.lines().collect();
        anyhow!(
            "{error:?}\nthe controllers' last words:\n{}",
            lines[lines.len().saturating_sub(20)..].join("\n")
        )
    })
}
