//! The embedded cluster.
//!
//! Three processes take part. The *owner* (a test, the demo) holds a [`Cluster`]. The
//! *supervisor* waits for the owner's pipe to close, however that happens, and then cleans up.
//! *Init* runs the daemons; with a node it is PID 1 of private namespaces, so that its death
//! ends every pod and mount.

mod cgroups;
mod control_plane;
pub mod exec;
mod image;
pub mod init;
mod isolation;
mod node;
mod relay;
mod state;
pub mod supervisor;

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use nix::{
    sched::{CloneFlags, setns, unshare},
    sys::signal::{Signal, kill},
    unistd::{Pid, geteuid},
};

pub use self::{
    image::Image,
    node::NODE_ADDRESS,
    state::{Mode, State},
};
use crate::{certificates::Authority, programs::Programs, workspace};

pub struct Cluster {
    pub state: State,
    pub authority: Authority,
    supervisor: Child,
    /// The process whose namespaces the cluster lives in, if it has its own.
    init_pid: Option<u32>,
}

/// Says why pods cannot run on this machine, and how to get them.
pub fn check_pods_can_run() -> Result<()> {
    ensure!(
        geteuid().is_root(),
        "a node needs root; run the same command as root, best in a virtual machine"
    );
    let namespaces =
        std::thread::spawn(|| unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS)).join();
    ensure!(
        matches!(namespaces, Ok(Ok(()))),
        "this root may not create namespaces; use a virtual machine or a privileged container"
    );
    cgroups::parents()?;
    Programs::of_this_user()?.fetch_container_runtime()
}

/// The cgroup version that a node here runs on.
pub fn cgroup_version() -> u8 {
    if cgroups::is_unified() { 2 } else { 1 }
}

impl Cluster {
    pub fn start(mode: Mode) -> Result<Self> {
        let programs = Programs::of_this_user()?;
        programs.fetch_control_plane()?;
        if mode != Mode::ControlPlane {
            check_pods_can_run().context("pods cannot run here")?;
            programs.fetch_node()?;
        }
        let state = State::create(mode, programs.cache())?;
        let mut supervisor = Command::new(workspace::binary("e2e")?)
            .arg("supervise")
            .arg(&state.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(state.log("cluster"))?)
            .spawn()
            .context("cannot start the cluster's supervisor")?;
        let said = BufReader::new(supervisor.stdout.take().context("no pipe")?);
        let mut cluster =
            Self { state, authority: Authority::new("embedded-cluster")?, supervisor, init_pid: None };

        cluster.state.write_credentials(&cluster.authority)?;
        let init_pid = supervisor::start(&mut cluster.supervisor, said.lines()).with_context(|| {
            format!(
                "the cluster did not start:\n{}",
                fs::read_to_string(cluster.state.log("cluster")).unwrap_or_default()
            )
        })?;
        cluster.init_pid = (mode != Mode::ControlPlane).then_some(init_pid);
        Ok(cluster)
    }

    pub fn has_node(&self) -> bool {
        self.state.mode == Mode::WithNode
    }

    /// The administrator's kubeconfig. It works inside the node and out.
    pub fn kubeconfig(&self) -> PathBuf {
        self.state.kubeconfig("admin")
    }

    /// A kubeconfig that stands for a service account, with only its rights.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> Result<PathBuf> {
        let user = format!("system:serviceaccount:{namespace}:{account}");
        self.state.write_kubeconfig(
            &self.authority,
            account,
            &user,
            Some("system:serviceaccounts"),
            namespace,
        )
    }

    pub fn ca_certificate(&self) -> &str {
        &self.authority.pair.certificate
    }

    /// A command that reaches pods, Services and cluster DNS, sees nothing of the user's
    /// environment, and dies with the calling thread.
    pub fn command(&self, program: impl AsRef<Path>) -> Result<Command> {
        exec::command(&self.state, self.init_pid, program.as_ref())
    }

    pub fn kubectl(&self) -> Result<Command> {
        let mut kubectl = self.command(self.state.programs().find("kubectl")?)?;
        kubectl.env("KUBECONFIG", self.kubeconfig());
        Ok(kubectl)
    }

    /// Runs `work` where addresses mean what they mean to [`Self::command`]. Names do not.
    pub fn on_its_network<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let Some(pid) = self.init_pid else { return work() };
        let inside = || {
            setns(File::open(format!("/proc/{pid}/ns/net"))?, CloneFlags::CLONE_NEWNET)?;
            work()
        };
        std::thread::scope(|scope| scope.spawn(inside).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// The body of a plain HTTP reply from an address on the cluster's network.
    pub fn http_get(&self, url: &str, query: &[(&str, &str)]) -> Result<String> {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        self.on_its_network(|| {
            Ok(agent.get(url).query_pairs(query.iter().copied()).call()?.body_mut().read_to_string()?)
        })
    }

    /// Its spawned tasks are on the cluster's network.
    pub fn runtime(&self) -> Result<tokio::runtime::Runtime> {
        self.on_its_network(|| {
            Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?)
        })
    }

    /// Kills a daemon of a cluster with no node. It starts again at once, and is ready a few seconds later.
    pub fn restart(&self, daemon: &str) -> Result<()> {
        ensure!(self.init_pid.is_none(), "this cluster's process ids are its own");
        let file = self.state.id_file(daemon);
        let id = fs::read_to_string(&file)?.parse()?;
        fs::remove_file(file)?;
        Ok(kill(Pid::from_raw(id), Signal::SIGKILL)?)
    }

    pub fn import(&self, image: &Image) -> Result<()> {
        if !self.has_node() {
            bail!("a cluster without a node holds no images");
        }
        image.import(self.command(self.state.programs().find("ctr")?)?)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Waiting closes the supervisor's pipe first, which is its cue.
        if !self.supervisor.wait().is_ok_and(|status| status.success()) {
            eprintln!("the cluster's clean-up failed; see {}", self.state.log("cluster").display());
        }
    }
}
