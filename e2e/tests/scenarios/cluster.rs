//! The embedded cluster leaves nothing behind, however its owner ends.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use e2e::{
    controller::Process,
    programs::MINIO_IMAGE,
    user::User,
    wait::{eventually, until},
    workspace,
    world::World,
};
use nix::sys::signal::Signal;

crate::scenarios! {
    ControlPlane an_interrupted_control_plane_leaves_nothing,
    Pods a_killed_node_leaves_nothing,
}

fn an_interrupted_control_plane_leaves_nothing(world: &mut World) -> Result<()> {
    end_and_check(world, &["--no-node"], Signal::SIGINT, |_| Ok(()))
}

fn a_killed_node_leaves_nothing(world: &mut World) -> Result<()> {
    end_and_check(world, &[], Signal::SIGKILL, |user| {
        user.apply(&format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{namespace: default, name: p}},
              spec: {{containers: [{{name: c, image: '{MINIO_IMAGE}', args: [server, /tmp/data]}}]}}}}"
        ))?;
        user.wait_until("Pod", "default/p", |pod| pod["status"]["phase"] == "Running").map(drop)
    })
}

fn end_and_check(
    world: &World,
    flags: &[&str],
    signal: Signal,
    use_it: impl Fn(&User) -> Result<()>,
) -> Result<()> {
    let users_own = world.cluster.state.write("users-own.conf", "not to be read or written")?;
    let mut command = Command::new(workspace::binary("e2e")?);
    command.arg("cluster").args(flags).env("KUBECONFIG", &users_own).env_remove("BALLAST_E2E_KEEP");
    let mut owner = Process::spawn(&world.cluster, "owner", &mut command)?;
    let kubeconfig = eventually(|| {
        owner.ensure_running()?;
        let said = owner.output();
        let line = said.lines().find_map(|line| line.trim().strip_prefix("export KUBECONFIG="));
        line.filter(|_| said.contains("Ctrl-C")).map(str::to_owned).context("the cluster is not up")
    })?;
    use_it(&User::new(Path::new(&kubeconfig))?)?;
    let processes = descendants(owner.id());
    ensure!(processes.len() >= 5, "the cluster should have daemons: {processes:?}");
    let cgroup = format!("ballast-cluster-{}", processes[0]);
    let cgroups = || {
        workspace::output(Command::new("find").args([
            "/sys/fs/cgroup",
            "-ignore_readdir_race",
            "-name",
            &cgroup,
            "-prune",
        ]))
    };
    if flags.is_empty() {
        until("the node has cgroups", || Ok(!cgroups()?.is_empty()))?;
    }

    owner.signal(signal)?;
    owner.wait_exit()?;
    let folder = Path::new(&kubeconfig).parent().unwrap();
    eventually(|| {
        let alive: Vec<_> = processes.iter().filter(|pid| is_alive(**pid)).collect();
        ensure!(alive.is_empty(), "processes remain: {alive:?}");
        ensure!(!folder.exists(), "{} remains", folder.display());
        ensure!(!flags.is_empty() || cgroups()?.is_empty(), "cgroups remain");
        Ok(())
    })?;
    assert!(!fs::read_to_string("/proc/self/mounts")?.contains(&*folder.to_string_lossy()));
    assert_eq!(fs::read_to_string(users_own)?, "not to be read or written");
    Ok(())
}

/// A process's state and its parent.
fn stat(pid: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

fn is_alive(pid: u32) -> bool {
    stat(pid).is_some_and(|(state, _)| state != "Z")
}

/// Children first.
fn descendants(ancestor: u32) -> Vec<u32> {
    let all =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let children: Vec<u32> =
        all.filter(|pid| stat(*pid).is_some_and(|(_, parent)| parent == ancestor)).collect();
    children.iter().copied().chain(children.iter().flat_map(|child| descendants(*child))).collect()
}
