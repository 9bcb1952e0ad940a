//! Gives the node namespaces of its own, in which it can change nothing of the host's.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use nix::{
    mount::{MsFlags, mount},
    sched::{CloneFlags, unshare},
    unistd::sethostname,
};

use super::{
    State, cgroups, exec,
    node::{NODE_ADDRESS, NODE_NAME, SERVICE_RANGE},
};
use crate::workspace::{self, output};

/// The kubelet insists on these. It finds them in plain files laid over the host's real ones.
const KUBELET_SYSCTLS: [(&str, &str); 6] = [
    ("vm/overcommit_memory", "1"),
    ("vm/panic_on_oom", "0"),
    ("kernel/panic", "10"),
    ("kernel/panic_on_oops", "1"),
    ("kernel/keys/root_maxkeys", "1000000"),
    ("kernel/keys/root_maxbytes", "25000000"),
];

/// The node keeps its own files here.
const COVERED: [&str; 3] = ["/run", "/var/lib", "/var/log"];

/// Call it as PID 1 of a new PID namespace, before starting any thread.
pub(super) fn enter(state: &State, supervisor: u32) -> Result<()> {
    ensure!(std::process::id() == 1, "init must start in a PID namespace of its own");
    for needed in [&state.folder, state.programs().cache(), &workspace::binary("e2e")?] {
        let hidden = COVERED.iter().find(|covered| needed.starts_with(covered));
        ensure!(hidden.is_none(), "the node hides {COVERED:?}; move {} elsewhere", needed.display());
    }
    let hierarchies = cgroups::join(supervisor)?;
    unshare(
        CloneFlags::CLONE_NEWNS
            | CloneFlags::CLONE_NEWNET
            | CloneFlags::CLONE_NEWUTS
            | CloneFlags::CLONE_NEWIPC
            | CloneFlags::CLONE_NEWCGROUP,
    )?;
    sethostname(NODE_NAME)?;
    // Private first cuts every tie to the host's mounts. The kubelet then wants them shared.
    for propagation in [MsFlags::MS_PRIVATE, MsFlags::MS_SHARED] {
        mount::<str, _, str, str>(None, "/", None, MsFlags::MS_REC | propagation, None)?;
    }
    mount_new("proc", "/proc", MsFlags::empty(), "")?;
    mount_new("sysfs", "/sys", MsFlags::MS_RDONLY, "")?;
    cgroups::mount_all(&hierarchies)?;
    protect_sysctls(state)?;
    cover_host_files(state)?;
    set_up_network(state)
}

fn protect_sysctls(state: &State) -> Result<()> {
    // All but net/, which belongs to our network namespace. Parts of net/netfilter do not.
    bind("/proc/sys", "/proc/sys")?;
    bind("/proc/sys/net", "/proc/sys/net")?;
    make_read_only("/proc/sys")?;
    if Path::new("/proc/sys/net/netfilter").exists() {
        bind("/proc/sys/net/netfilter", "/proc/sys/net/netfilter")?;
        make_read_only("/proc/sys/net/netfilter")?;
    }
    for (name, value) in KUBELET_SYSCTLS {
        bind(state.write(&format!("sysctl/{name}"), value)?, format!("/proc/sys/{name}"))?;
    }
    Ok(())
}

fn cover_host_files(state: &State) -> Result<()> {
    // On many hosts this is a link into /run, whose target must be made anew.
    let resolver =
        fs::canonicalize("/etc/resolv.conf").context("the node needs an /etc/resolv.conf to cover")?;
    mount_new("tmpfs", "/run", MsFlags::empty(), "")?;
    for covered in ["var/lib", "var/log"] {
        fs::create_dir_all(state.path(covered))?;
        bind(state.path(covered), format!("/{covered}"))?;
    }
    if !resolver.exists() {
        fs::create_dir_all(resolver.parent().context("no folder")?)?;
        fs::write(&resolver, "")?;
    }
    bind(state.write("resolv.conf", format!("nameserver {NODE_ADDRESS}\n"))?, resolver)
}

/// The only routes lead to pods and Services.
fn set_up_network(state: &State) -> Result<()> {
    let busybox = state.programs().find("busybox")?;
    for step in [
        "link set lo up",
        "link add cni0 type bridge",
        // Otherwise the bridge's address changes as pods come and go.
        "link set cni0 address 02:00:00:00:00:01",
        &format!("address add {NODE_ADDRESS}/24 dev cni0"),
        "link set cni0 up",
        &format!("route add {SERVICE_RANGE} dev cni0"),
    ] {
        output(exec::command(state, None, &busybox)?.arg("ip").args(step.split(' ')))?;
    }
    fs::write("/proc/sys/net/ipv4/ip_forward", "1")?;
    fs::write("/proc/sys/net/bridge/bridge-nf-call-iptables", "1")
        .context("Services need bridge filtering; run `modprobe br_netfilter`")
}

pub(super) fn mount_new(
    filesystem: &str,
    target: impl AsRef<Path>,
    flags: MsFlags,
    options: &str,
) -> Result<()> {
    let target = target.as_ref();
    mount(Some(filesystem), target, Some(filesystem), flags, Some(options))
        .with_context(|| format!("cannot mount {filesystem} on {}", target.display()))
}

fn bind(source: impl AsRef<Path>, target: impl AsRef<Path>) -> Result<()> {
    let target = target.as_ref();
    mount::<_, _, str, str>(Some(source.as_ref()), target, None, MsFlags::MS_BIND, None)
        .with_context(|| format!("cannot cover {}", target.display()))
}

fn make_read_only(target: &str) -> Result<()> {
    let flags = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY;
    Ok(mount::<str, _, str, str>(None, target, None, flags, None)?)
}
