//! One contender's run through one workload.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use serde_json::json;

use super::{
    floor,
    observe::Observer,
    peers::Peer,
    workloads::{Phase, Workload, namespace},
};
use crate::{
    audit,
    cluster::Mode,
    controller::Process,
    user::User,
    world::{SYSTEM_NAMESPACE, World},
};

const TICKS_PER_SECOND: f64 = 100.0;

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
    pub floor_concurrency: usize,
    pub private: bool,
}

pub struct Measured {
    pub phase: &'static str,
    pub seconds: f64,
    /// It did not finish, so `seconds` is a lower bound.
    pub cut_off: bool,
    pub writes: usize,
    pub reads: usize,
    pub cpu_seconds: Option<f64>,
    pub peak_rss_mib: Option<f64>,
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

        let requests = audit::requests_of(&world.cluster, account)?.len();
        let mut meter = Meter { world: &world, account, processes: Vec::new(), requests, cpu_seconds: 0.0 };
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
                    meter.processes.push(Process::spawn(
                        &world.cluster,
                        account,
                        world.command(account)?.arg("run"),
                    )?);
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
        Ok(measured)
    }

    /// Stops at the cutoff, and then gives the figure for the edits made so far.
    fn repair_drift(&self, admin: &User) -> Result<Option<Duration>> {
        let (began, mut repairs) = (Instant::now(), Vec::new());
        for index in (0..self.drift).take_while(|_| began.elapsed() < self.cutoff) {
            let drift =
                self.workload.drift(&namespace(index % self.size)).context("the workload has no drift")?;
            let original = admin.get(drift.kind, &drift.path)?.pointer(drift.field).cloned();
            let started = Instant::now();
            let edited = admin.patch(drift.kind, &drift.path, drift.patch.clone())?;
            if !super::observe::wait_for_repair(admin, &drift, &edited, original, self.cutoff)? {
                return Ok(None);
            }
            repairs.push(started.elapsed());
        }
        repairs.sort();
        Ok(repairs.get((repairs.len() * 99).div_ceil(100).saturating_sub(1)).copied())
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

/// Reads what a contender has used since the last reading.
struct Meter<'a> {
    world: &'a World,
    account: &'a str,
    processes: Vec<Process>,
    requests: usize,
    cpu_seconds: f64,
}

impl Meter<'_> {
    fn read(&mut self, phase: &'static str, took: Option<Duration>, cutoff: Duration) -> Result<Measured> {
        let each = self
            .processes
            .iter_mut()
            .map(|process| process.ensure_running().and_then(|()| usage(process.id())));
        let usage = each.collect::<Result<Vec<_>>>()?.into_iter().reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        let cpu_seconds = usage.map(|(total, _)| total - std::mem::replace(&mut self.cpu_seconds, total));
        let requests = audit::requests_of(&self.world.cluster, self.account)?.split_off(self.requests);
        self.requests += requests.len();
        let writes = requests.iter().filter(|request| request.is_write()).count();
        Ok(Measured {
            phase,
            seconds: took.unwrap_or(cutoff).as_secs_f64(),
            cut_off: took.is_none(),
            writes,
            reads: requests.len() - writes,
            cpu_seconds,
            peak_rss_mib: usage.map(|(_, peak)| peak),
        })
    }
}

/// CPU seconds so far, and the peak resident size in MiB.
fn usage(pid: u32) -> Result<(f64, f64)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields: Vec<_> = stat.rsplit_once(") ").context("no stat")?.1.split(' ').collect();
    let ticks = fields[11].parse::<f64>()? + fields[12].parse::<f64>()?;
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"))
        .context("no VmHWM")?;
    Ok((ticks / TICKS_PER_SECOND, peak.parse::<f64>()? / 1024.0))
}
