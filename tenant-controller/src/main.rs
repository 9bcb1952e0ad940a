//! Runs MinIO tenants on Kubernetes.

mod api;
mod commands;
mod contents;
mod old_operator;
mod sessions;
mod settings;
mod signer;
mod sts;
mod tenant;

use std::process::ExitCode;

use clap::Parser;
use common::{
    objects::{crd, manifests::Files},
    process::{self, Binary, ClusterFlags, RunFlags},
};

use kube::CustomResourceExt;
use tenant_controller::minio;

use crate::{contents::ContentFlags, settings::Settings, sts::StsFlags};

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
        #[command(flatten)]
        contents: ContentFlags,
        #[command(flatten)]
        sts: StsFlags,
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
    /// Prints the CRDs
    Crds,
    #[command(flatten)]
    About(process::About),
}

fn main() -> ExitCode {
    match process::parse() {
        Command::Run { flags, settings, contents, sts } => {
            process::online(&flags.cluster, commands::run(&flags, settings, &contents, &sts))
        }
        Command::Plan { flags, settings } => process::online(&flags, commands::plan(&flags, settings)),
        Command::Render { files, settings } => process::offline(commands::render(&files, &settings)),
        Command::About(about) => {
            process::offline(about.run::<Command>(BINARY, &[&tenant::GAUGES[..], &[&sts::REQUESTS]].concat()))
        }
        Command::Crds => process::offline(crd::to_yaml([
            api::Tenant::crd(),
            sts::PolicyBinding::crd_of_both_versions(),
            contents::api::Bucket::crd(),
            contents::api::AccessPolicy::crd(),
            contents::api::AccessKey::crd(),
            contents::api::BucketNotification::crd(),
        ])),
    }
}
