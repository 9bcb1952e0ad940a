//! Turns security intents into enforced policies, and keeps cluster objects as declared.

mod configuration;
mod intent;
mod kinds;

use std::{process::ExitCode, sync::Arc};

use anyhow::ensure;
use clap::Parser;
use common::{
    api::Kind,
    objects::crd,
    process::{self, Binary, RunFlags, Runtime},
};
use kube::CustomResourceExt;

use crate::{
    configuration::{
        api::ConfigurationPolicy, controller::PolicyFlags, dryrun::DryRun, uninstall::TriggerUninstall,
    },
    intent::{
        IntentFlags, Render,
        api::{
            ClusterNimbusPolicy, ClusterSecurityIntentBinding, NimbusPolicy, SecurityIntent,
            SecurityIntentBinding,
        },
    },
    kinds::Kinds,
};

const BINARY: Binary = Binary { name: env!("CARGO_PKG_NAME"), version: env!("CARGO_PKG_VERSION") };

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Runs the controller, for whichever of its two APIs is installed
    Run {
        #[command(flatten)]
        flags: RunFlags,
        /// Serve this API, and leave the other to whatever serves it now
        #[arg(long, env = "BALLAST_ONLY", value_name = "API", help_heading = "APIs")]
        only: Option<Api>,
        #[command(flatten)]
        intents: IntentFlags,
        #[command(flatten)]
        policies: PolicyFlags,
    },
    /// Prints the CRDs
    Crds,
    /// Prints the policies that intents and bindings become, with no cluster
    Render(Render),
    /// Evaluates ConfigurationPolicies against files or a cluster, and changes nothing
    Dryrun(DryRun),
    /// Has the running controller let go of every ConfigurationPolicy, so that removing it prunes nothing
    TriggerUninstall(TriggerUninstall),
    #[command(flatten)]
    About(process::About),
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Api {
    Intents,
    ConfigurationPolicies,
}

fn main() -> ExitCode {
    let command = match process::try_parse() {
        Ok(command) => command,
        // There, 2 means that a policy is not compliant.
        Err(error)
            if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|name| name == "dryrun") =>
        {
            drop(error.print());
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    match command {
        Command::Run { flags, only, intents, policies } => {
            process::online(&flags.cluster, run(&flags, only, &intents, &policies))
        }
        Command::About(about) => {
            process::offline(about.run::<Command>(BINARY, &configuration::controller::METRICS))
        }
        Command::Crds => process::offline(crd::to_yaml([
            SecurityIntent::crd(),
            SecurityIntentBinding::crd(),
            ClusterSecurityIntentBinding::crd(),
            NimbusPolicy::crd(),
            ClusterNimbusPolicy::crd(),
            ConfigurationPolicy::crd(),
        ])),
        Command::Render(render) => process::offline(render.run()),
        Command::Dryrun(dry_run) => dry_run.run(BINARY),
        Command::TriggerUninstall(trigger) => trigger.run(BINARY),
    }
}

async fn run(
    flags: &RunFlags,
    only: Option<Api>,
    intent_flags: &IntentFlags,
    policies: &PolicyFlags,
) -> anyhow::Result<ExitCode> {
    let mut runtime = Runtime::connect(BINARY, &flags.cluster).await?;

    let intents =
        only != Some(Api::ConfigurationPolicies) && runtime.serves(Kind::of::<SecurityIntent>()).await?;
    let configuration =
        only != Some(Api::Intents) && runtime.serves(Kind::of::<ConfigurationPolicy>()).await?;
    ensure!(
        intents || configuration,
        "the cluster serves neither SecurityIntent nor ConfigurationPolicy, or not the one of --only; \
         run `policy-controller crds | kubectl apply -f -`"
    );
    let kinds = Arc::new(Kinds::new(&runtime));
    if intents {
        intent::register(&mut runtime, intent_flags, kinds.clone());
    }
    if configuration {
        configuration::controller::register(&mut runtime, policies, kinds)?;
    }
    runtime.run(flags).await?;
    Ok(ExitCode::SUCCESS)
}
