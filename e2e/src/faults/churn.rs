//! Keeps all three controllers busy at the benchmarks' usual sizes, restarts the API server half
//! way, and checks that they end as they began.

use std::{
    collections::{BTreeSet, VecDeque},
    fmt,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use common::objects::text::some_of;
use fastrand::Rng;
use serde_json::{Value, json};

use super::snapshot::path_of;
use crate::{
    bench::{
        observe::Observer,
        workloads::{self, Workload, namespace},
    },
    cluster::Mode,
    controller::Metrics,
    intents::{BINDING, binding},
    objects::{configuration_policy, trust_bundle},
    user::text,
    wait::eventually,
    world::{BINARIES, World},
};

const WORKLOADS: [&str; 4] = ["tenants", "bundle", "bindings", "policies"];
const OWNERS: [&str; 3] = ["Tenant", BINDING, "ConfigurationPolicy"];
const GENERATED: [&str; 6] =
    ["StatefulSet", "Service", "ServiceAccount", "ConfigMap", "NimbusPolicy", "NetworkPolicy"];
const BETWEEN_CHANGES: Duration = Duration::from_millis(100);
const MOST_VISITORS: usize = 30;
const VISITOR: &str = "visitor-";
/// A series of these appears when its error first occurs. Its labels come from code, or name a policy that exists.
const BOUNDED: [&str; 4] = [
    "ballast_api_requests_total",
    "ballast_failing_objects",
    "ballast_pass_errors_total",
    "policy_system_errors_total",
];
/// Each is a task, and there are as many as requests may be in flight.
const IDLE_CONNECTIONS: f64 = 32.0;
/// The allocator keeps some of what was freed.
const MEMORY_SLACK: f64 = 1.25;

struct Footprint {
    mebibytes: f64,
    tasks: f64,
    watches: f64,
    series: BTreeSet<String>,
}

pub fn run(duration: Duration) -> Result<()> {
    let mut world = World::new(Mode::ControlPlane)?;
    let workloads: Vec<_> = WORKLOADS.into_iter().filter_map(workloads::named).collect();
    BINARIES.into_iter().try_for_each(|binary| world.install(binary))?;
    for binary in BINARIES {
        // A leader exits if the server is away for long, and it is one process's memory that counts.
        world.start(binary, &["--leader-elect=false"])?;
    }
    converge(&mut world, &workloads)?;
    // An object has some metric series only once it has been compared, which its creation is not.
    for workload in &workloads {
        for drift in (0..workload.usual_size()).filter_map(|index| workload.drift(&namespace(index))) {
            world.patch(drift.kind, &drift.path, drift.patch)?;
        }
    }
    converge(&mut world, &workloads)?;
    let (before, objects) = (footprints(&world)?, world.list_all(&GENERATED)?.len());

    let changes = stir(&world, &workloads, duration)?;
    converge(&mut world, &workloads)?;
    let after = eventually(|| {
        let (now, after) = (world.list_all(&GENERATED)?.len(), footprints(&world)?);
        ensure!(now == objects, "there are {now} objects, and there were {objects}");
        for ((binary, before), after) in BINARIES.iter().zip(&before).zip(&after) {
            let added = some_of(after.series.difference(&before.series), 10);
            ensure!(
                after.is_back_at(before),
                "{binary} began with {before}, and ends with {after}; new are {added}"
            );
        }
        Ok(after)
    })?;
    println!("{changes} changes in {} s, and everything converged.", duration.as_secs());
    for ((binary, before), after) in BINARIES.iter().zip(before).zip(after) {
        println!("{binary}:\n  before: {before}\n  after:  {after}");
        after.series.difference(&before.series).for_each(|series| println!("  added:  {series}"));
    }
    world.check_promises()
}

fn converge(world: &mut World, workloads: &[&dyn Workload]) -> Result<()> {
    for workload in workloads {
        let phase = workload.prepare(world, workload.usual_size(), false)?.swap_remove(0);
        let reached = Observer::start(world, phase.goals)?.finish(Duration::from_secs(300))?;
        reached.with_context(|| format!("{} does not converge", workload.name()))?;
    }
    // Each call brings a new CA, and the old one would keep its metric series.
    world.patch("TrustBundle", "roots", json!({"spec": {"rotation": {"keepRenewed": "0s"}}}))?;
    world.settle()
}

/// Returns how many changes it made.
fn stir(world: &World, workloads: &[&dyn Workload], duration: Duration) -> Result<usize> {
    let (mut rng, began, mut has_restarted) = (Rng::with_seed(0), Instant::now(), false);
    let (owners, mut visitors, mut changes) = (world.list_all(&OWNERS)?, VecDeque::new(), 0);
    let delete = |object: &Value| world.delete(text(&object["kind"]), &path_of(object));
    while began.elapsed() < duration {
        if began.elapsed() > duration / 2 && !std::mem::replace(&mut has_restarted, true) {
            world.cluster.restart("kube-apiserver")?;
        }
        match rng.u8(..3) {
            0 => {
                let workload = rng.choice(workloads).context("no workload")?;
                let drift =
                    workload.drift(&namespace(rng.usize(..workload.usual_size()))).context("no drift")?;
                eventually(|| world.patch(drift.kind, &drift.path, drift.patch.clone()))?;
            }
            1 => {
                let mut owner = rng.choice(&owners).context("no owner")?.clone();
                owner["metadata"] =
                    json!({"namespace": owner["metadata"]["namespace"], "name": owner["metadata"]["name"]});
                eventually(|| delete(&owner).and_then(|()| world.create(&owner)))?;
            }
            _ => {
                let visitor = visitor(&mut rng, &format!("{VISITOR}{changes}"));
                eventually(|| world.apply_all([&visitor]))?;
                visitors.push_back(visitor);
                if visitors.len() > MOST_VISITORS {
                    visitors.pop_front().iter().try_for_each(|oldest| eventually(|| delete(oldest)))?;
                }
            }
        }
        changes += 1;
        sleep(BETWEEN_CHANGES);
    }
    visitors.iter().try_for_each(delete)?;
    Ok(changes)
}

/// An object whose name is never seen again, so that whatever is kept for a name adds up.
fn visitor(rng: &mut Rng, name: &str) -> Value {
    let namespace = namespace(rng.usize(..100));
    match rng.u8(..3) {
        0 => binding(&namespace, name, &["dns"], name),
        1 => trust_bundle(name, json!([{"clusterCA": true}]), json!({"names": [namespace]})),
        _ => {
            // Of a kind that nothing else makes the controller watch.
            let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"namespace": namespace, "name": name}});
            let mut policy = configuration_policy(name, "", "");
            policy["spec"]["object-templates"][0]["objectDefinition"] = account;
            policy["spec"]["pruneObjectBehavior"] = "DeleteIfCreated".into();
            policy
        }
    }
}

fn footprints(world: &World) -> Result<Vec<Footprint>> {
    BINARIES
        .iter()
        .map(|binary| Ok(Footprint::of(&world.controller(binary)?.metrics(&world.cluster)?)))
        .collect()
}

impl Footprint {
    fn of(metrics: &Metrics) -> Self {
        let samples = metrics.0.lines().filter(|line| !line.starts_with('#'));
        Self {
            mebibytes: metrics.sum("process_resident_memory_bytes") / f64::from(1 << 20),
            tasks: metrics.sum("ballast_tasks"),
            watches: metrics.sum("ballast_watches"),
            series: samples.filter_map(|line| Some(line.rsplit_once(' ')?.0.to_owned())).collect(),
        }
    }

    fn lasting_series(&self) -> usize {
        self.series.iter().filter(|series| !BOUNDED.iter().any(|name| series.starts_with(name))).count()
    }

    fn is_back_at(&self, start: &Self) -> bool {
        self.mebibytes <= start.mebibytes * MEMORY_SLACK
            && self.tasks <= start.tasks + IDLE_CONNECTIONS
            && self.watches <= start.watches
            && self.lasting_series() <= start.lasting_series()
            && !self.series.iter().any(|series| series.contains(VISITOR))
    }
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mebibytes, tasks, watches, series } = self;
        write!(f, "{mebibytes:.0} MiB, {tasks} tasks, {watches} watches, {} series", series.len())
    }
}
