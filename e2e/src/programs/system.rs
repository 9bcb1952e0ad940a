//! The container runtime and `promtool`, from the system's own packages: unpacked, never installed.

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;

use crate::workspace::output;

pub const FOLDER: &str = "container-runtime";
pub const PROMTOOL: &str = "promtool";
pub const PROGRAMS: [&str; 4] = ["usr/bin", "usr/sbin", "bin", "usr/lib/cni"];
pub const LIBRARIES: [&str; 2] = ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"];

const PACKAGES: [&str; 5] =
    ["busybox-static", "containerd", "containernetworking-plugins", "nftables", "runc"];
/// What `nft` and `runc` link to, beyond what apt itself needs.
const LINKED: [&str; 8] = [
    "libbsd0",
    "libedit2",
    "libjansson4",
    "libmnl0",
    "libnftables1",
    "libnftnl11",
    "libseccomp2",
    "libxtables12",
];

pub fn unpack_runtime(into: &Path) -> Result<()> {
    unpack(into, &PACKAGES, &LINKED)
}

/// Newer releases have `promtool` in a package of its own, and the pattern matches nothing in older ones.
pub fn unpack_promtool(into: &Path) -> Result<()> {
    unpack(into, &["prometheus"], &["?exact-name(promtool)"])
}

fn unpack(into: &Path, packages: &[&str], more: &[&str]) -> Result<()> {
    ensure!(
        Command::new("apt-get").arg("--version").output().is_ok(),
        "the container runtime comes from Debian's packages, and this system has no apt-get; \
         run this in a Debian or Ubuntu virtual machine"
    );
    eprintln!("Fetching {}", packages.join(", "));
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(100));

    // Package lists of our own leave the system's as they are.
    let downloads = into.join("downloads");
    fs::create_dir_all(downloads.join("lists/partial"))?;
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.current_dir(&downloads).arg("-qq");
        apt.arg(format!("-oDir::State::Lists={}", downloads.join("lists").display()));
        apt.arg(format!("-oDir::Cache={}", downloads.display()));
        apt
    };
    // One broken third-party source fails the update, though our packages may be listed by then.
    let updated = output(apt().arg("update"));
    output(apt().arg("download").args(packages).args(more))
        .map_err(|error| updated.err().unwrap_or(error))?;
    for file in fs::read_dir(&downloads)? {
        let file = file?.path();
        if file.extension().is_some_and(|ending| ending == "deb") {
            output(Command::new("dpkg-deb").arg("--extract").arg(file).arg(into))?;
        }
    }
    spinner.finish_and_clear();
    Ok(fs::remove_dir_all(downloads)?)
}
