//! The Job.

use std::{fmt::Write, process::ExitCode};

use clap::Args;
use common::{
    process::{self, ClusterFlags, Runtime},
    reconcile::Class,
};
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{BAD_INPUT, Output, USAGE, inspect::Described, to_json};
use crate::{
    BINARY,
    api::Departure,
    flags::BundleFlags,
    report::Report,
    sources::Holder,
    sync::{Setting, Syncer},
    targets::Outcome,
    validate::Valid,
};

const API_FAILURE: u8 = 1;
const DRIFT: u8 = 4;
/// A pass that loses a race is repeated a moment later, up to this many passes in all.
const ATTEMPTS: u32 = 5;

#[derive(Args, Debug)]
pub struct Once {
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Like --dry-run, and exit with 4 if anything would change
    #[arg(long)]
    check: bool,

    /// Format of the report
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    output: Output,

    #[command(flatten)]
    bundle: BundleFlags,

    #[command(flatten)]
    pub cluster: ClusterFlags,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    dry_run: bool,
    certificates: Vec<Described<'a>>,
    retained: Vec<Retained<'a>>,
    targets: Vec<Target<'a>>,
    tenants_not_using_it: Vec<String>,
    warnings: Vec<String>,
    errors: Vec<&'a str>,
}

#[derive(Serialize)]
struct Retained<'a> {
    sha256: &'a str,
    reason: Departure,
    until: Timestamp,
}

#[derive(Serialize)]
struct Target<'a> {
    kind: Holder,
    namespace: &'a str,
    name: &'a str,
    /// Absent for a copy that failed.
    outcome: Option<Outcome>,
}

impl Once {
    pub async fn run(&self) -> anyhow::Result<ExitCode> {
        let Some(valid) = super::validated(&self.bundle) else { return Ok(USAGE.into()) };
        let dry_run = self.dry_run || self.check;
        let mut runtime = Runtime::connect(BINARY, &self.cluster).await?;
        let syncer = Syncer::new(&mut runtime, dry_run);
        let tenants = super::prepare(&mut runtime, &valid, !dry_run);
        let new_pass = runtime.one_pass().await?;

        let setting = Setting { tenants: tenants.as_ref(), ..Setting::default() };
        let mut report = syncer.sync(&new_pass(), &valid, &setting).await;
        for attempt in 1..ATTEMPTS {
            if report.failures().any(|failure| failure.class == Class::Race) {
                tokio::time::sleep(std::time::Duration::from_millis(50) * attempt).await;
                report = syncer.sync(&new_pass(), &valid, &setting).await;
            }
        }

        let summary = Summary::of(&report, &valid, dry_run);
        summary.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        summary.errors.iter().for_each(|error| eprintln!("error: {error}"));
        let printed = process::offline(match self.output {
            Output::Json => to_json(&summary),
            Output::Text => summary.to_text(),
        });
        Ok(match self.exit_code(&report) {
            0 => printed,
            code => code.into(),
        })
    }

    fn exit_code(&self, report: &Report) -> u8 {
        if report.failures().any(|failure| !failure.class.is_for_the_user()) {
            API_FAILURE
        } else if report.failures().next().is_some() {
            BAD_INPUT
        } else if self.check
            && report.count(&[Outcome::Created, Outcome::Updated, Outcome::Paused, Outcome::SharedAndStale])
                > 0
        {
            DRIFT
        } else {
            0
        }
    }
}

impl<'a> Summary<'a> {
    fn of(report: &'a Report, valid: &'a Valid, dry_run: bool) -> Self {
        let name = &valid.target_name;
        Self {
            dry_run,
            certificates: report.bundle.certificates().map(Described::of).collect(),
            retained: report
                .history
                .retained(&valid.rules)
                .map(|(c, reason, until)| Retained { sha256: &c.sha256, reason, until })
                .collect(),
            targets: (report.copies.iter())
                .map(|copy| Target {
                    kind: copy.holder,
                    namespace: &copy.namespace,
                    name,
                    outcome: copy.result.as_ref().ok().copied(),
                })
                .collect(),
            tenants_not_using_it: report.tenants_not_using_it.iter().map(ToString::to_string).collect(),
            warnings: report.warnings(Timestamp::now()),
            errors: report.failures().map(|failure| failure.message.as_str()).collect(),
        }
    }

    fn to_text(&self) -> anyhow::Result<String> {
        let mut text = String::new();
        for Target { kind, namespace, name, outcome } in &self.targets {
            let what = match outcome {
                Some(Outcome::Unchanged) => continue,
                Some(Outcome::Created) if self.dry_run => "would be created",
                Some(Outcome::Updated) if self.dry_run => "would be updated",
                Some(Outcome::Created) => "created",
                Some(Outcome::Updated) => "updated",
                Some(Outcome::Paused) => "paused",
                Some(Outcome::Held) => "left as it is",
                Some(Outcome::SharedAndCurrent | Outcome::SharedAndStale) => "still written by trust-manager",
                None => "failed",
            };
            writeln!(text, "{kind:?} {namespace}/{name} {what}")?;
        }
        for Retained { sha256, reason, until } in &self.retained {
            writeln!(text, "{sha256} is retained until {until} ({reason:?})")?;
        }
        for tenant in &self.tenants_not_using_it {
            writeln!(text, "Tenant {tenant} does not name the bundle in spec.externalCaCertSecret")?;
        }
        let unchanged =
            self.targets.iter().filter(|target| target.outcome == Some(Outcome::Unchanged)).count();
        writeln!(
            text,
            "certificates: {}, copies: {}, unchanged: {unchanged}",
            self.certificates.len(),
            self.targets.len()
        )?;
        Ok(text)
    }
}
