//! Turns security intents into enforced policies, and keeps cluster objects as declared.

mod configuration;
mod intent;

use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Parser;
use common::{
    api::Kind,
    objects::{crd, manifests::Files},
    process::{self, Binary, RunFlags, Runtime},
};
use kube::CustomResourceExt;

use crate::{
    configuration::{PolicyFlags, api::ConfigurationPolicy},
    intent::api::{NimbusPolicy, SecurityIntent, SecurityIntentBinding},
};

const BINARY: Binary = Binary { name: env!("CARGO_PKG_NAME"), version: env!("CARGO_PKG_VERSION") };

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Runs the controller, for whichever of its two APIs is installed
    Run {
        #[command(flatten)]
        flags: RunFlags,
        #[command(flatten)]
        policies: PolicyFlags,
    },
    /// Prints the CRDs
    Crds,
    /// Prints the policies that intents and bindings become, with no cluster
    Render(Files),
}

fn main() -> ExitCode {
    match process::parse() {
        Command::Run { flags, policies } => process::online(&flags.cluster, run(&flags, &policies)),
        Command::Crds => process::offline(crd::to_yaml([
            SecurityIntent::crd(),
            SecurityIntentBinding::crd(),
            NimbusPolicy::crd(),
            ConfigurationPolicy::crd(),
        ])),
        Command::Render(files) => process::offline(intent::render(&files)),
    }
}

async fn run(flags: &RunFlags, policies: &PolicyFlags) -> anyhow::Result<ExitCode> {
    let mut runtime = Runtime::connect(BINARY, &flags.cluster).await?;
    let serves = async |kind| runtime.serves(&kind).await.context("cannot read the cluster's API");
    let intents = serves(Kind::of::<SecurityIntent>()).await?;
    let configuration = serves(Kind::of::<ConfigurationPolicy>()).await?;
    ensure!(
        intents || configuration,
        "the cluster serves neither SecurityIntent nor ConfigurationPolicy; \
         run `policy-controller crds | kubectl apply -f -`"
    );
    if intents {
        intent::register(&mut runtime);
    }
    if configuration {
        configuration::register(&mut runtime, policies);
    }
    runtime.run(flags).await?;
    Ok(ExitCode::SUCCESS)
}
