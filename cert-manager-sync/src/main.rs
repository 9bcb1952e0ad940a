//! Gathers CA certificates and keeps them current in every namespace that needs them.
//!
//! The controller and the Job share one path, [`sync::Syncer::sync`]: read the [`sources`], weigh
//! them against the [`history`], and write the [`targets`].

mod api;
mod commands;
mod flags;
mod formats;
mod history;
mod metrics;
mod report;
mod sources;
mod sync;
mod targets;
mod tenants;
mod validate;

use std::process::ExitCode;

use clap::Parser;
use common::{
    objects::crd,
    process::{self, Binary},
};
use kube::CustomResourceExt;

use crate::commands::{convert::Convert, inspect::Inspect, once::Once, run::Run};

const BINARY: Binary = Binary { name: env!("CARGO_PKG_NAME"), version: env!("CARGO_PKG_VERSION") };

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Runs the controller, for TrustBundles and for the bundle that the flags describe
    Run(Run),
    /// Syncs the bundle that the flags describe once, for a Job
    ///
    /// Exits with 0 when converged, 1 on an API failure, 2 on wrong usage, 3 on a bad source or a
    /// refused target, and 4 when --check finds drift.
    Once(Once),
    /// Lists the certificates in files, and exits with 3 if one cannot be read in full
    Inspect(Inspect),
    /// Turns trust-manager's Bundles into TrustBundles
    Convert(Convert),
    /// Prints the CRD
    Crds,
    #[command(flatten)]
    About(process::About),
}

fn main() -> ExitCode {
    match process::parse() {
        Command::Run(run) => process::online(&run.process.cluster, run.run()),
        Command::Once(once) => process::online(&once.cluster, once.run()),
        Command::Inspect(inspect) => inspect.run(),
        Command::Convert(convert) => process::offline(convert.run()),
        Command::About(about) => process::offline(about.run::<Command>(BINARY, &metrics::ALL)),
        Command::Crds => process::offline(crd::to_yaml([api::TrustBundle::crd()])),
    }
}
