//! Finds the checkout, and builds its binaries.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

pub fn path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
}

pub fn read(relative: &str) -> Result<String> {
    std::fs::read_to_string(path(relative)).with_context(|| format!("cannot read {relative}"))
}

/// A binary of the workspace, built with the same profile as this one.
pub fn binary(name: &str) -> Result<PathBuf> {
    let this = env::current_exe()?;
    let folder = this.ancestors().skip(1).find(|folder| !folder.ends_with("deps"));
    Ok(folder.context("cannot find the target folder")?.join(name))
}

/// Brings the binaries up to date, unless this program was started without cargo. `targets` must
/// be those that cargo built this program with, or it builds other features of every dependency.
pub fn build(targets: &str) -> Result<()> {
    let Some(mut cargo) = cargo() else { return Ok(()) };
    cargo.args(["build", "--workspace", targets]);
    if !cfg!(debug_assertions) {
        cargo.arg("--release");
    }
    ensure!(cargo.status()?.success(), "the binaries do not build");
    Ok(())
}

/// Runs this very command again, as a release build.
pub fn run_as_release() -> Result<()> {
    let mut cargo = cargo().context("this needs a release build; run it through `cargo e2e`")?;
    let status = cargo.args(["run", "--release", "--bin=e2e", "--"]).args(env::args_os().skip(1)).status()?;
    ensure!(status.success(), "the release build ended with {status}");
    Ok(())
}

fn cargo() -> Option<Command> {
    let mut cargo = Command::new(env::var_os("CARGO")?);
    // Build scripts watch these, and would run again if they saw the outer cargo's.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    Some(cargo)
}

/// Runs a command to its end, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
    ensure!(output.status.success(), "`{}` failed: {}", arguments.join(" "), errors.trim());
    Ok(String::from_utf8(output.stdout)?)
}
