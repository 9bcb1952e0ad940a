//! One contender's run through one workload.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use serde_json::json;

use super::{
    floor,
    meter::Meter,
    observe::{Observer, time_repair},
    peers::Peer,
    report::{Measured, percentile},
    workloads::{Phase, Workload, namespace, shard_selector},
};
use crate::{
    cluster::Mode,
    controller::Process,
    user::User,
    wait::{eventually, until},
    world::{SYSTEM_NAMESPACE, World},
};

pub enum Contender {
    Floor,
    Ours,
    Peer(Peer, PathBuf),
    TunedPeer(Peer, PathBuf),
}

impl Contender {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::Ours => "ours",
            Self::Peer(..) => "peer",
            Self::TunedPeer(..) => "tuned",
        }
    }
}

pub struct Round {
    pub workload: &'static dyn Workload,
    pub size: usize,
    pub cutoff: Duration,
    pub drift: usize,
    pub noise: usize,
    pub idle: Option<Duration>,
    pub shards: usize,
    pub floor_concurrency: usize,
    pub private: bool,
}

impl Round {
    pub fn run(&self, contender: &Contender) -> Result<Vec<Measured>> {
        let world = World::new(self.workload.mode().unwrap_or(if self.private {
            Mode::PrivateControlPlane
        } else {
            Mode::ControlPlane
        }))?;
        let (workload, is_peer) =
            (self.workload, matches!(contender, Contender::Peer(..) | Contender::TunedPeer(..)));
        let account = if let Contender::Ours = contender { workload.binary() } else { contender.name() };
        world.install(workload.binary())?;
        if !matches!(contender, Contender::Ours) {
            world.apply(&format!(
                "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: {account}}},
                  roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}},
                  subjects: [{{kind: ServiceAccount, namespace: {SYSTEM_NAMESPACE}, name: {account}}}]}}"
            ))?;
        }
        // A service account each, so that the server's flow control treats them alike.
        let kubeconfig = world.cluster.kubeconfig_of(SYSTEM_NAMESPACE, account)?;
        let phases = workload.prepare(&world, self.size, is_peer)?;
        self.add_noise(&world)?;
        let admin = world.cluster.on_its_network(|| User::new(&world.cluster.kubeconfig()))?;
        let bare = world.cluster.on_its_network(|| User::new(&kubeconfig))?;

        let mut meter = Meter::start(&world, account)?;
        let mut measured = Vec::new();
        for Phase { name, trigger, goals, floor } in phases {
            let observer = Observer::start(&admin, goals)?;
            let floor_writes = matches!(contender, Contender::Floor).then(|| floor(&admin)).transpose()?;
            let started = Instant::now();
            admin.apply_all(&trigger)?;
            match (contender, floor_writes) {
                (_, Some(writes)) => {
                    world.cluster.on_its_network(|| floor::write(&bare, writes, self.floor_concurrency))?
                }
                (Contender::Peer(peer, binary) | Contender::TunedPeer(peer, binary), _)
                    if meter.processes.is_empty() =>
                {
                    for mut command in peer.commands(&world, binary, &kubeconfig)? {
                        if let Contender::TunedPeer(..) = contender {
                            command.args(peer.tuning());
                        }
                        meter.processes.push(Process::spawn(&world.cluster, account, &mut command)?);
                    }
                }
                (Contender::Ours, _) if meter.processes.is_empty() => {
                    for shard in 0..self.shards {
                        let selector = (self.shards > 1)
                            .then(|| format!("--shard-selector={}", shard_selector(shard, self.shards)));
                        meter.processes.push(Process::spawn(
                            &world.cluster,
                            account,
                            world.command(account)?.arg("run").args(selector),
                        )?);
                    }
                }
                _ => {}
            }
            let finished = observer.finish(self.cutoff)?;
            measured.push(meter.read(name, finished.map(|at| at - started), self.cutoff)?);
            if finished.is_none() {
                return Ok(measured);
            }
        }
        if self.drift > 0 && workload.drift("").is_some() && !meter.processes.is_empty() {
            let p99 = self.repair_drift(&admin)?;
            measured.push(meter.read("drift p99", p99, self.cutoff)?);
        }
        if let (Contender::Ours, Some(idle), 1) = (contender, self.idle, self.shards) {
            // Its last status and Events may follow the end state.
            std::thread::sleep(Duration::from_secs(2));
            meter.read("", None, idle)?;
            std::thread::sleep(idle);
            measured.push(meter.read("idle", Some(idle), idle)?);
            let took = hand_over(&world, workload.binary(), meter.processes.remove(0))?;
            measured.push(meter.read("handover", Some(took), self.cutoff)?);
        }
        Ok(measured)
    }

    /// Stops at the cutoff, and then gives the figure for the edits made so far.
    fn repair_drift(&self, admin: &User) -> Result<Option<Duration>> {
        let (began, mut repairs) = (Instant::now(), Vec::new());
        for index in (0..self.drift).take_while(|_| began.elapsed() < self.cutoff) {
            let drift =
                self.workload.drift(&namespace(index % self.size)).context("the workload has no drift")?;
            let Some(took) = time_repair(admin, drift, self.cutoff)? else { return Ok(None) };
            repairs.push(took);
        }
        Ok(percentile(&mut repairs, 99))
    }

    fn add_noise(&self, world: &World) -> Result<()> {
        let noise = |index: usize| {
            let (kind, field) =
                if index.is_multiple_of(2) { ("Secret", "stringData") } else { ("ConfigMap", "data") };
            let metadata =
                json!({"namespace": namespace(index % self.size), "name": format!("noise-{index}")});
            json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: {"noise": "x".repeat(10_000)}})
        };
        world.apply_all(&(0..self.noise).map(noise).collect::<Vec<_>>())
    }
}

/// How long after the leader's SIGTERM a follower leads. That then passes over every object.
fn hand_over(world: &World, binary: &'static str, leader: Process) -> Result<Duration> {
    let mut follower = world.spawn(binary, &[])?;
    eventually(|| follower.get(&world.cluster, "/readyz"))?;
    let started = Instant::now();
    leader.signal(Signal::SIGTERM)?;
    until("the follower leads", || Ok(follower.metrics(&world.cluster)?.sum("ballast_leader") == 1.0))?;
    let took = started.elapsed();
    follower.settle(&world.cluster).map(|()| took)
}
