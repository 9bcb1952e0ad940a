//! Outlives the cluster's owner just long enough to clean up after it.

use std::{
    fs,
    io::{self, BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
};

use anyhow::{Context, Result, ensure};
use nix::{
    sched::{CloneFlags, unshare},
    sys::{
        prctl,
        signal::{SigSet, Signal, killpg},
        wait::wait,
    },
    unistd::{Pid, setsid},
};

use super::{Mode, State, cgroups, init::READY};
use crate::workspace;

/// The owner's side: says that the credentials are written, and returns init's process id.
pub(super) fn start(
    supervisor: &mut Child,
    mut said: impl Iterator<Item = io::Result<String>>,
) -> Result<u32> {
    writeln!(supervisor.stdin.as_mut().context("no pipe")?)?;
    said.next().context("the supervisor ended")??.parse::<u32>().context("a daemon failed")
}

pub fn run(state: &State) -> Result<()> {
    // A session and a name of its own, so that Ctrl-C and a kill by name reach only the owner.
    setsid()?;
    prctl::set_name(c"ballast-janitor")?;
    prctl::set_child_subreaper(true)?;
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    signals.thread_block()?;

    let (stop, stopped) = mpsc::channel();
    let mut init = None;
    if io::stdin().read_line(&mut String::new())? > 0 {
        let on_signal = stop.clone();
        thread::spawn(move || on_signal.send(signals.wait().is_ok()));
        thread::spawn(move || stop.send(io::copy(&mut io::stdin(), &mut io::sink()).is_ok()));
        init = start_init(state).inspect_err(|error| eprintln!("{error:#}")).ok();
        announce(init.as_mut());
        // After a failure too, so that the owner can read the logs.
        stopped.recv()?;
    }

    if let Some(init) = &init {
        // It may be dead already.
        let _ = killpg(Pid::from_raw(init.id().try_into()?), Signal::SIGKILL);
    }
    if state.mode != Mode::ControlPlane {
        cgroups::remove(std::process::id())?;
    }
    while wait().is_ok() {}
    if std::env::var_os("BALLAST_E2E_KEEP").is_none() {
        crate::wait::eventually(|| Ok(fs::remove_dir_all(&state.folder)?))?;
    }
    Ok(())
}

fn start_init(state: &State) -> Result<Child> {
    let mut init = Command::new(workspace::binary("e2e")?);
    init.arg("init").arg(&state.folder).arg(std::process::id().to_string());
    init.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
    if state.mode == Mode::ControlPlane {
        return Ok(init.spawn()?);
    }
    cgroups::create(std::process::id())?;
    // A thread that has unshared its PID namespace can start no other thread.
    let spawned = thread::spawn(move || -> Result<Child> {
        unshare(CloneFlags::CLONE_NEWPID)?;
        Ok(init.spawn()?)
    });
    spawned.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Tells the owner init's process id once the cluster is ready, or that it never will be.
fn announce(init: Option<&mut Child>) {
    let init = init.and_then(|init| Some((init.id(), init.stdout.take()?)));
    thread::spawn(move || {
        let ready = || -> Result<u32> {
            let (pid, said) = init.context("no init")?;
            ensure!(BufReader::new(said).lines().next().transpose()?.as_deref() == Some(READY));
            Ok(pid)
        };
        writeln!(io::stdout(), "{}", ready().map_or("failed".to_owned(), |pid| pid.to_string()))
    });
}
