//! Runs a program so that it dies with its parent, if asked inside the node's namespaces.

use std::{
    ffi::OsString,
    fs::File,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use nix::{
    sched::{CloneFlags, setns},
    sys::{prctl, signal::Signal},
};

use super::State;
use crate::workspace;

#[derive(clap::Args)]
pub struct Exec {
    #[arg(long)]
    parent: u32,
    #[arg(long)]
    inside: Option<u32>,
    program: PathBuf,
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

pub(super) fn command(state: &State, inside: Option<u32>, program: &Path) -> Result<Command> {
    let programs = state.programs();
    let mut command = Command::new(workspace::binary("e2e")?);
    command.arg("exec").arg(format!("--parent={}", std::process::id()));
    command.args(inside.map(|pid| format!("--inside={pid}"))).arg(program).arg("--");
    // No KUBECONFIG, no proxy, and a home with no ~/.kube in it.
    command.env_clear().env("HOME", &state.folder).env("PATH", programs.path()?);
    command.env("LD_LIBRARY_PATH", programs.library_path()?).current_dir(&state.folder).stdin(Stdio::null());
    Ok(command)
}

impl Exec {
    pub fn run(self) -> Result<()> {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        ensure!(std::os::unix::process::parent_id() == self.parent, "the parent is gone");
        let folder = std::env::current_dir()?;
        if let Some(pid) = self.inside {
            let [net, mounts] = ["net", "mnt"].map(|name| File::open(format!("/proc/{pid}/ns/{name}")));
            setns(net?, CloneFlags::CLONE_NEWNET)?;
            setns(mounts?, CloneFlags::CLONE_NEWNS)?;
        }
        let error = Command::new(&self.program).args(self.arguments).current_dir(folder).exec();
        Err(error).with_context(|| format!("cannot run {}", self.program.display()))
    }
}
