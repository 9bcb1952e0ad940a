//! `cargo demo` and `cargo e2e`.
// See lib.rs.
#![allow(clippy::indexing_slicing, clippy::disallowed_types)]

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::Parser;
use e2e::{
    bench::Bench,
    cluster::{self, Cluster, Mode, State, exec::Exec},
    conformance::Conformance,
    faults::Faults,
    images::Images,
    world::World,
};

/// Runs Ballast on an embedded, real Kubernetes cluster.
#[derive(Parser)]
#[command(bin_name = "cargo e2e")]
enum Command {
    /// Shows the three controllers at work, and keeps the cluster until Ctrl-C
    Demo {
        /// Clean up at once, and fail if anything failed or pods could not run
        #[arg(long)]
        check: bool,
    },
    /// Times the controllers against the API server's floor and, if given, a replaced operator
    Bench(Bench),
    /// Checks the replaced operators' own examples and CRDs against ours
    Conformance(Conformance),
    /// Runs the controllers under crashes, outages and odd edits, and compares with clean runs
    Faults(Faults),
    /// Builds an OCI image of each binary, with no container engine
    Images(Images),
    /// Regenerates the CRDs and the reference pages
    Docs,
    /// Starts an empty cluster, and keeps it until Ctrl-C
    Cluster {
        /// Leave out the node, so that any user can run it
        #[arg(long)]
        no_node: bool,
        /// Put the controllers' images on the node, under the names that deploy/ has
        #[arg(long, conflicts_with = "no_node")]
        images: bool,
    },
    #[command(hide = true)]
    Supervise { folder: PathBuf },
    #[command(hide = true)]
    Init { folder: PathBuf, supervisor: u32 },
    #[command(hide = true)]
    Exec(Exec),
}

fn main() -> ExitCode {
    run(Command::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Demo { check } => {
            let (mut world, pods) = e2e::demo::tour()?;
            if !check {
                return stay_up(&world.cluster);
            }
            world.check_promises()?;
            pods.context("everything else worked, but pods could not run")?;
            e2e::installation::check_quiet(&world, e2e::world::SYSTEM_NAMESPACE)?;
            println!("\nEverything worked.");
            Ok(())
        }
        Command::Images(images) => images.run(),
        Command::Faults(faults) => faults.run(),
        Command::Docs => e2e::reference::write(),
        Command::Bench(bench) => bench.run(),
        Command::Conformance(conformance) => conformance.run(),
        Command::Cluster { no_node, images } => {
            let world = World::new(if no_node { Mode::ControlPlane } else { Mode::WithNode })?;
            if images {
                e2e::workspace::build("--bins")?;
                e2e::installation::load_images(&world)?;
            }
            stay_up(&world.cluster)
        }
        Command::Supervise { folder } => cluster::supervisor::run(&State::open(&folder)?),
        Command::Init { folder, supervisor } => cluster::init::run(&State::open(&folder)?, supervisor),
        Command::Exec(exec) => exec.run(),
    }
}

/// Says how to reach the cluster, and waits for Ctrl-C.
fn stay_up(cluster: &Cluster) -> Result<()> {
    let kubectl = cluster.state.programs().find("kubectl")?;
    println!("\nLook around from another terminal, as the same user:\n");
    println!("    export KUBECONFIG={}", cluster.kubeconfig().display());
    println!("    export PATH={}:$PATH", kubectl.parent().unwrap_or(&kubectl).display());
    println!("    kubectl get pods --all-namespaces");
    println!("\nLogs are in {}.", cluster.state.path("log").display());
    println!("Ctrl-C stops the cluster and removes it.");
    let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(tokio.block_on(tokio::signal::ctrl_c())?)
}
