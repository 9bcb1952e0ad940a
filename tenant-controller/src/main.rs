//! Runs MinIO tenants on Kubernetes.

mod api;
mod commands;
mod minio;
mod old_operator;
mod settings;
mod tenant;

use std::process::ExitCode;

use clap::Parser;
use common::{
    objects::{crd, manifests::Files},
    process::{self, Binary, ClusterFlags, RunFlags},
};

use crate::settings::Settings;

const BINARY: Binary = Binary { name: env!("CARGO_PKG_NAME"), version: env!("CARGO_PKG_VERSION") };

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Runs the controller
    Run {
        #[command(flatten)]
        flags: RunFlags,
        #[command(flatten)]
        settings: Settings,
    },
    /// Says what a takeover or a pending edit would change and whether pods would restart; read-only
    Plan {
        #[command(flatten)]
        flags: ClusterFlags,
        #[command(flatten)]
        settings: Settings,
    },
    /// Prints the objects that Tenants become, with no cluster and with Secret values masked
    Render {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        settings: Settings,
    },
    /// Prints the CRD
    Crds,
}

fn main() -> ExitCode {
    match process::parse() {
        Command::Run { flags, settings } => process::online(&flags.cluster, commands::run(&flags, settings)),
        Command::Plan { flags, settings } => process::online(&flags, commands::plan(&flags, settings)),
        Command::Render { files, settings } => process::offline(commands::render(&files, &settings)),
        Command::Crds => process::offline(crd::to_yaml([api::Tenant::crd()])),
    }
}
