//! Starts the cluster's daemons, and ends when one of them or the supervisor does.

use std::{
    fs::{self, File},
    io,
    process::Child,
    thread,
};

use anyhow::{Result, bail, ensure};
use nix::sys::{signal::SigSet, wait::wait};

use super::{Mode, State, control_plane, exec, isolation, node, relay::Relay};
use crate::wait::{Hopeless, eventually};

pub(super) const READY: &str = "ready";

pub fn run(state: &State, supervisor: u32) -> Result<()> {
    // The supervisor's blocked signals would be inherited all the way down to the pods.
    SigSet::all().thread_unblock()?;
    std::env::set_current_dir(&state.folder)?;
    if state.mode != Mode::ControlPlane {
        let relay = Relay::listen(state.api_port)?;
        isolation::enter(state, supervisor)?;
        relay.start();
    }
    thread::spawn(|| {
        drop(io::copy(&mut io::stdin(), &mut io::sink()));
        std::process::exit(1)
    });

    let mut daemons = Daemons { state, running: Vec::new() };
    let admin = control_plane::start(&mut daemons)?;
    if state.mode == Mode::WithNode {
        node::start(&mut daemons, &admin)?;
    }
    daemons.wait_until(|| admin.get("ServiceAccount", "default/default"))?;
    println!("{READY}");

    // As PID 1 this also reaps the pods' orphans.
    loop {
        let ended = wait()?.pid().map(|pid| pid.as_raw().unsigned_abs());
        if let Some(index) = daemons.running.iter().position(|daemon| Some(daemon.process.id()) == ended) {
            let Daemon { name, arguments, .. } = daemons.running.swap_remove(index);
            // Whoever kills a daemon on purpose takes its id file first.
            ensure!(!state.id_file(name).exists(), last_words(state, name));
            daemons.start(name, &arguments)?;
        }
    }
}

pub(super) struct Daemons<'a> {
    pub state: &'a State,
    running: Vec<Daemon>,
}

struct Daemon {
    name: &'static str,
    arguments: String,
    process: Child,
}

impl Daemons<'_> {
    /// `arguments` is split at white space; paths in it are relative to the cluster's folder.
    pub fn start(&mut self, name: &'static str, arguments: &str) -> Result<()> {
        let log = File::create(self.state.log(name))?;
        let mut daemon = exec::command(self.state, None, &self.state.programs().find(name)?)?;
        daemon.args(arguments.split_whitespace()).stdout(log.try_clone()?).stderr(log);
        let process = daemon.spawn()?;
        fs::write(self.state.id_file(name), process.id().to_string())?;
        self.running.push(Daemon { name, arguments: arguments.to_owned(), process });
        Ok(())
    }

    pub fn wait_until<T>(&mut self, mut check: impl FnMut() -> Result<T>) -> Result<T> {
        eventually(|| {
            for Daemon { name, process, .. } in &mut self.running {
                if process.try_wait()?.is_some() {
                    bail!(Hopeless(last_words(self.state, name)));
                }
            }
            check()
        })
    }
}

fn last_words(state: &State, daemon: &str) -> String {
    let log = fs::read_to_string(state.log(daemon)).unwrap_or_default();
    let lines: Vec<_> = log.lines().collect();
    format!("{daemon} exited:\n{}", lines[lines.len().saturating_sub(10)..].join("\n"))
}
