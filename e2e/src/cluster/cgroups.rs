//! A cgroup for the node, which its cgroup namespace then shows as the root.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use nix::{
    mount::MsFlags,
    sys::statfs::{CGROUP2_SUPER_MAGIC, statfs},
    unistd::{AccessFlags, access},
};

use super::isolation::mount_new;
use crate::wait::eventually;

const ROOT: &str = "/sys/fs/cgroup";
const PREFIX: &str = "ballast-cluster-";

/// A hierarchy, and the cgroup in it under which the node's goes.
pub(super) struct Parent {
    mount: PathBuf,
    /// Empty for version 2.
    controllers: String,
    folder: PathBuf,
}

pub(super) fn is_unified() -> bool {
    statfs(ROOT).is_ok_and(|filesystem| filesystem.filesystem_type() == CGROUP2_SUPER_MAGIC)
}

/// Version 1 nests under the caller's cgroups, so that its limits still apply. In version 2 a
/// cgroup that holds processes cannot pass controllers down, so we go up to one that does.
pub(super) fn parents() -> Result<Vec<Parent>> {
    let mounts = fs::read_to_string("/proc/self/mounts")?;
    let mut parents = Vec::new();
    for line in fs::read_to_string("/proc/self/cgroup")?.lines() {
        let [_, controllers, own] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let Some(mount) = mount_point(&mounts, controllers) else { continue };
        let mut folder = mount.join(own.trim_start_matches('/'));
        if is_unified() {
            folder = folder.ancestors().find(|folder| delegates(folder)).map(Path::to_owned).with_context(|| {
                format!("no cgroup above this process delegates; run `echo +cpu +memory +pids >{ROOT}/cgroup.subtree_control`")
            })?;
        }
        ensure!(
            access(&folder, AccessFlags::W_OK).is_ok(),
            "{} is not writable; use a virtual machine or a privileged container",
            folder.display()
        );
        parents.push(Parent { mount, controllers: controllers.to_owned(), folder });
    }
    ensure!(!parents.is_empty(), "no cgroup file system is mounted; use a virtual machine");
    Ok(parents)
}

fn mount_point(mounts: &str, controllers: &str) -> Option<PathBuf> {
    mounts.lines().find_map(|line| {
        let [_, point, filesystem, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let serves = match controllers {
            "" => filesystem == "cgroup2",
            _ => {
                filesystem == "cgroup"
                    && controllers.split(',').all(|name| options.split(',').any(|o| o == name))
            }
        };
        (serves && point.starts_with(ROOT)).then(|| point.into())
    })
}

fn delegates(folder: &Path) -> bool {
    let enabled = fs::read_to_string(folder.join("cgroup.subtree_control")).unwrap_or_default();
    ["cpu", "memory", "pids"].iter().all(|needed| enabled.split_whitespace().any(|name| name == *needed))
}

impl Parent {
    fn child(&self, supervisor: u32) -> PathBuf {
        self.folder.join(format!("{PREFIX}{supervisor}"))
    }

    /// Removes what a supervisor left that was itself killed.
    fn sweep(&self) -> Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if let Some(pid) = entry.file_name().to_string_lossy().strip_prefix(PREFIX)
                && !Path::new("/proc").join(pid).exists()
            {
                // Another cluster may be sweeping too, and one that is in use cannot be removed.
                drop(remove_tree(&entry.path()));
            }
        }
        Ok(())
    }
}

pub(super) fn create(supervisor: u32) -> Result<()> {
    for parent in parents()? {
        parent.sweep()?;
        let child = parent.child(supervisor);
        fs::create_dir(&child)?;
        // A version 1 cpuset starts empty, and nothing can join it.
        if parent.controllers.split(',').any(|name| name == "cpuset") {
            for file in ["cpuset.cpus", "cpuset.mems"] {
                fs::write(child.join(file), fs::read(parent.folder.join(file))?)?;
            }
        }
    }
    Ok(())
}

/// Moves this process into the node's cgroups.
pub(super) fn join(supervisor: u32) -> Result<Vec<Parent>> {
    let parents = parents()?;
    parents.iter().try_for_each(|parent| fs::write(parent.child(supervisor).join("cgroup.procs"), "0"))?;
    Ok(parents)
}

/// Mounts the hierarchies afresh, as the new cgroup namespace sees them.
pub(super) fn mount_all(parents: &[Parent]) -> Result<()> {
    if parents.iter().any(|parent| parent.mount == Path::new(ROOT)) {
        mount_new("cgroup2", ROOT, MsFlags::empty(), "")?;
        // Our root is an inner cgroup to the kernel: it can delegate only once it is empty.
        fs::create_dir(format!("{ROOT}/daemons"))?;
        fs::write(format!("{ROOT}/daemons/cgroup.procs"), "0")?;
        for name in fs::read_to_string(format!("{ROOT}/cgroup.controllers"))?.split_whitespace() {
            fs::write(format!("{ROOT}/cgroup.subtree_control"), format!("+{name}"))?;
        }
        return Ok(());
    }
    mount_new("tmpfs", ROOT, MsFlags::empty(), "")?;
    for Parent { mount, controllers, .. } in parents {
        fs::create_dir_all(mount)?;
        mount_new(
            if controllers.is_empty() { "cgroup2" } else { "cgroup" },
            mount,
            MsFlags::empty(),
            controllers,
        )?;
    }
    Ok(())
}

pub(super) fn remove(supervisor: u32) -> Result<()> {
    let trees: Vec<_> = parents()?.iter().map(|parent| parent.child(supervisor)).collect();
    eventually(|| {
        // Every hierarchy gets its turn: one may be waiting for the freezer's to be thawed.
        let results: Vec<_> =
            trees.iter().filter(|tree| tree.exists()).map(|tree| remove_tree(tree)).collect();
        results.into_iter().collect()
    })
}

fn remove_tree(folder: &Path) -> Result<()> {
    // In version 1, a task that runc left frozen ignores SIGKILL until it is thawed.
    if folder.join("freezer.state").exists() {
        fs::write(folder.join("freezer.state"), "THAWED")?;
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            // A child that stays makes the removal below fail.
            drop(remove_tree(&entry.path()));
        }
    }
    fs::remove_dir(folder).with_context(|| format!("cannot remove {}", folder.display()))
}
