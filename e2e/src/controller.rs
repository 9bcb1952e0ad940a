//! One of Ballast's binaries, running as a process.

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, ExitStatus},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use anyhow::{Context, Result, bail, ensure};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;

use crate::{
    cluster::Cluster,
    user::text,
    wait::{Hopeless, eventually},
};

/// A process that is killed when dropped, with its output in a log.
pub struct Process {
    child: Child,
    pub log: PathBuf,
}

impl Process {
    pub fn spawn(cluster: &Cluster, name: &str, command: &mut Command) -> Result<Self> {
        static STARTED: AtomicUsize = AtomicUsize::new(1);
        let log = cluster.state.log(&format!("{name}-{}", STARTED.fetch_add(1, Ordering::Relaxed)));
        let file = File::create(&log)?;
        // A group of its own keeps Ctrl-C from it, so that its owner decides how it ends.
        Ok(Self { child: command.stdout(file.try_clone()?).stderr(file).process_group(0).spawn()?, log })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        Ok(kill(Pid::from_raw(self.id().try_into()?), signal)?)
    }

    pub fn output(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// `None` while it runs.
    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    pub fn wait_exit(&mut self) -> Result<ExitStatus> {
        eventually(|| self.exit_status()?.context("the process keeps running"))
    }

    pub fn ensure_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!(Hopeless(format!("the process ended with {status}:\n{}", self.output()))),
            None => Ok(()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

pub struct Controller {
    pub binary: &'static str,
    pub flags: Vec<String>,
    pub process: Process,
    address: OnceLock<String>,
}

impl Controller {
    /// Runs `command`, the binary, and returns at once.
    pub fn launch(
        cluster: &Cluster,
        binary: &'static str,
        mut command: Command,
        flags: Vec<String>,
    ) -> Result<Self> {
        command.args(["run", "--log-format=json"]).args(&flags);
        let process = Process::spawn(cluster, binary, &mut command)?;
        Ok(Self { binary, flags, process, address: OnceLock::new() })
    }

    /// Of its probes and metrics.
    pub fn address(&self) -> Result<&str> {
        if let Some(address) = self.address.get() {
            return Ok(address);
        }
        let said = self.log().into_iter().find(|line| line["address"].is_string());
        let said = said.context("the controller does not serve its probes")?;
        Ok(self.address.get_or_init(|| text(&said["address"]).to_owned()))
    }

    pub fn log(&self) -> Vec<Value> {
        self.process.output().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn get(&self, cluster: &Cluster, path: &str) -> Result<String> {
        cluster.http_get(&format!("http://{}{path}", self.address()?), &[])
    }

    pub fn metrics(&self, cluster: &Cluster) -> Result<Metrics> {
        self.get(cluster, "/metrics").map(Metrics)
    }

    /// Waits until it leads and has nothing to do, twice in a row with no pass in between.
    pub fn settle(&mut self, cluster: &Cluster) -> Result<()> {
        let mut idle_at = None;
        eventually(|| {
            self.process.ensure_running()?;
            let metrics = self.metrics(cluster)?;
            let busy = metrics.sum("ballast_queue_depth") + metrics.sum("ballast_active_passes");
            let idle = (metrics.sum("ballast_leader") == 1.0 && busy == 0.0)
                .then(|| metrics.sum("ballast_passes_total"));
            ensure!(
                std::mem::replace(&mut idle_at, idle) == idle && idle.is_some(),
                "{} is still busy",
                self.binary
            );
            Ok(())
        })
    }
}

/// A scrape, in Prometheus' text format.
pub struct Metrics(pub String);

impl Metrics {
    /// Adds up the series whose name and labels begin with `prefix`.
    pub fn sum(&self, prefix: &str) -> f64 {
        let series = self.0.lines().filter(|line| line.starts_with(prefix));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }
}
