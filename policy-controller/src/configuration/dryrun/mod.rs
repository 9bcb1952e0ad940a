//! `dryrun`: the controller's own evaluation, of files or of a cluster, with nothing changed.

mod expectation;
mod flags;
mod inputs;
mod mappings;
mod output;

use std::{fs, path::Path, process::ExitCode};

use anyhow::{Context, Result, ensure};
use common::{
    api::{Key, Kind},
    process::{self, Binary, Connection, Runtime},
    reconcile::Failure,
};
use k8s_openapi::{api::core::v1::ConfigMap, jiff::Timestamp};
use kube::ResourceExt;
use serde_json::{Value, json};
use tracing::info;

pub use self::flags::DryRun;
use self::{
    flags::{Command, Format},
    mappings::Mapping,
    output::Printer,
};
use super::{
    api::{Compliance, ConfigurationPolicy, ObjectName, PolicyStatus},
    cluster::{Cluster, Live, Watches},
    compare::Memo,
    evaluate::{Evaluator, Settings},
    inventory::{Doomed, Inventory, Records},
    problem::Gravity,
    report::Report,
    template::to_yaml,
};

use crate::kinds::Kinds;

const NOT_COMPLIANT: u8 = 2;

impl DryRun {
    pub fn run(&self, binary: Binary) -> ExitCode {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_all().build();
        process::offline_with_code(tokio.map_err(Into::into).and_then(|tokio| match &self.command {
            Some(Command::Generate(connection)) => tokio.block_on(generate(binary, connection)),
            None => tokio.block_on(self.judge_all(binary)),
        }))
    }

    async fn judge_all(&self, binary: Binary) -> Result<(String, ExitCode)> {
        if let Some(path) = &self.log_path {
            process::log_to(
                fs::File::options()
                    .create(true)
                    .append(true)
                    .open(path)
                    .with_context(|| format!("cannot open {}", path.display()))?,
            );
        } else if self.log {
            process::log_to(std::io::stderr());
        }
        let policies = inputs::policies(&self.policies)?;
        let desired = self.desired_status.as_deref().map(inputs::read_document).transpose()?;
        ensure!(
            desired.as_ref().is_none_or(Value::is_object),
            "--desired-status must hold the fields of a status"
        );
        let mut results = Vec::new();
        if self.from_cluster {
            let mut runtime = Runtime::connect(binary, &self.connection.clone().into()).await?;
            let (watches, own) = (
                Watches::new(&runtime, Kinds::new(&runtime).into(), Vec::new()),
                runtime.one_pass().await?(),
            );
            let cluster =
                Cluster::Live(Live { pass: own.clone(), own: &own, watches: &watches, is_watched: false });
            for policy in policies {
                results.push(self.judge(policy, &cluster, runtime.own_namespace()).await);
            }
        } else {
            let may_read_stdin = !self.policies.iter().any(|path| path == Path::new("-"));
            let files = inputs::snapshot(
                mappings::kinds(self.mappings_file.as_deref())?,
                &self.files,
                may_read_stdin,
            )?;
            for policy in policies {
                results.push(self.judge(policy, &Cluster::Files(&files), "").await);
            }
        }
        for (result, desired) in
            results.iter_mut().filter_map(|result| Some((result, desired.as_ref()?.as_object()?)))
        {
            result.checks = expectation::compare("", desired, &json!(result.status));
            result.matches_desired_status = Some(result.checks.iter().all(|check| check.holds));
        }
        self.present(&results)
    }

    async fn judge(
        &self,
        mut policy: ConfigurationPolicy,
        cluster: &Cluster<'_>,
        own_namespace: &str,
    ) -> output::Result {
        // It is evaluated once, whatever it says.
        (policy.spec.evaluation_interval, policy.metadata.deletion_timestamp) = (None, None);
        let settings = Settings { full_diffs: self.full_diffs, ..self.settings.clone() };
        let evaluation = Evaluator { policy: &policy, cluster, settings: &settings, memo: &Memo::default() }
            .evaluate(None)
            .await;
        evaluation
            .findings()
            .for_each(|finding| info!(verdict = ?finding.verdict, "{}", finding.described()));
        let mut errors: Vec<_> = evaluation
            .problems()
            .filter(|problem| problem.gravity == Gravity::Error)
            .map(|problem| problem.message.clone())
            .collect();

        let mut result = output::Result {
            namespace: policy.namespace().unwrap_or_default(),
            name: policy.name_any(),
            ..Default::default()
        };
        let mut inventory = inventory(&policy, cluster, own_namespace).await.unwrap_or_else(|failure| {
            errors.push(failure.message);
            Inventory::of_status(&Key::of(&policy.metadata), &PolicyStatus::default())
        });
        inventory.update(&evaluation);
        if let Some(wanted) = evaluation.wanted() {
            match inventory.doomed(&policy, &wanted, cluster).await {
                Ok(doomed) => result.would_prune = doomed.into_iter().map(name_of).collect(),
                Err(failure) => errors.push(failure.message),
            }
        }
        let now = Timestamp::now();
        let report = Report {
            policy: &policy,
            evaluation: &evaluation,
            inventory: &inventory,
            is_watched: false,
            is_bounded: false,
            now,
        };
        result.messages =
            report.write(&mut result.status).await.into_iter().map(|news| news.message).collect();
        result.status.set_evaluated(now);
        result.error = (!errors.is_empty()).then(|| errors.join("; "));
        result
    }

    fn present(&self, results: &[output::Result]) -> Result<(String, ExitCode)> {
        let printer = Printer {
            colors: !self.no_colors,
            diffs: self.print_diffs,
            messages: self.messages_path.is_none(),
        };
        let mut text = String::new();
        for result in results {
            match &result.error {
                Some(error) => eprintln!("error: policy {}: {error}", result.name),
                None if results.len() > 1 => {
                    text += &format!("# Policy {}\n{}", result.name, printer.print(result))
                }
                None => text += &printer.print(result),
            }
        }
        let statuses: Vec<_> = results.iter().map(|result| to_yaml(&json!(result.status))).collect();
        let messages =
            results.iter().flat_map(|result| &result.messages).map(|message| format!("{message}\n"));
        for (path, content) in
            [(&self.status_path, statuses.join("---\n")), (&self.messages_path, messages.collect())]
        {
            path.iter().try_for_each(|path| {
                fs::write(path, &content).with_context(|| format!("cannot write {}", path.display()))
            })?;
        }
        let code = if results.iter().any(|result| result.error.is_some()) {
            ExitCode::FAILURE
        } else if results.iter().all(|result| result.status.compliant == Some(Compliance::Compliant)) {
            ExitCode::SUCCESS
        } else {
            NOT_COMPLIANT.into()
        };
        Ok((
            if self.output == Format::Json { serde_json::to_string_pretty(results)? + "\n" } else { text },
            code,
        ))
    }
}

/// What the policy of this name manages today.
async fn inventory(
    policy: &ConfigurationPolicy,
    cluster: &Cluster<'_>,
    own_namespace: &str,
) -> Result<Inventory, Failure> {
    let key = Key::of(&policy.metadata);
    let stored = match policy.prunes() {
        true => cluster
            .get(&Kind::of::<ConfigurationPolicy>(), &key)
            .await?
            .and_then(|stored| (*stored).clone().try_parse().ok()),
        false => None,
    };
    let stored: &ConfigurationPolicy = stored.as_ref().unwrap_or(policy);
    let status = stored.status.clone().unwrap_or_default();
    match cluster {
        Cluster::Files(files) => {
            let mut inventory = Inventory::of_status(&key, &status);
            inventory.match_files(files.objects().filter_map(|(id, object)| {
                Some((id, object.types.as_ref()?.api_version.as_str(), &object.metadata))
            }));
            Ok(inventory)
        }
        Cluster::Live(_) if policy.prunes() => {
            let record = cluster.get(&Kind::of::<ConfigMap>(), &Records::key(own_namespace, &key)).await?;
            Inventory::of_record(stored, &status, record.as_deref())
        }
        Cluster::Live(_) => Ok(Inventory::of_status(&key, &status)),
    }
}

fn name_of(Doomed { id, kind, .. }: Doomed) -> ObjectName {
    ObjectName::new(&kind, id.key)
}

async fn generate(binary: Binary, connection: &Connection) -> Result<(String, ExitCode)> {
    let runtime = Runtime::connect(binary, &connection.clone().into()).await?;
    let kinds = runtime.served_kinds().await?;
    let mappings: Vec<_> = kinds.into_iter().map(Mapping::from).collect();
    Ok((to_yaml(&json!(mappings)), ExitCode::SUCCESS))
}
