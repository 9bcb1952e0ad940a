//! Uninstalling: the controller lets go of every policy, and prunes nothing.

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, bail};
use clap::{Args, value_parser};
use common::{
    api::{ApiError, Key, Kind},
    cache::{Cache, ReadError, Watch},
    objects::{metadata::annotation, text::some_of, write},
    process::{Binary, ClusterFlags, Connection, Runtime},
    reconcile::{Failure, Pass},
};
use k8s_openapi::api::apps::v1::Deployment;
use kube::{ResourceExt, core::DynamicObject};
use tokio::time::{Instant, sleep};
use tracing::info;

use super::{api::ConfigurationPolicy, controller::FINALIZER};

const UNINSTALLING: &str = "policy.open-cluster-management.io/uninstalling";
const POLL: Duration = Duration::from_millis(500);

/// Watches the controller's own Deployment for the annotation.
pub struct Uninstalling {
    deployments: Cache<Deployment>,
    key: Key,
}

impl Uninstalling {
    pub fn new(runtime: &mut Runtime, name: &str) -> Self {
        let key = Key::new(runtime.own_namespace(), name);
        let watch =
            Watch::all().namespaces(key.namespace.clone()).named(name).trimming(|own: &mut Deployment| {
                (own.spec, own.status, own.metadata.generation) = (None, None, None);
            });
        Self { deployments: runtime.cache(watch), key }
    }

    pub async fn has_begun(&self, pass: &Pass) -> Result<bool, Failure> {
        let own = self.deployments.get(pass, &self.key).await?;
        Ok(own.is_some_and(|own| {
            annotation(&own.metadata, UNINSTALLING).is_some_and(|value| !matches!(value, "" | "false"))
        }))
    }
}

#[derive(Args, Debug)]
pub struct TriggerUninstall {
    /// The controller's Deployment
    #[arg(long, value_name = "NAME", default_value = "policy-controller")]
    deployment_name: String,

    /// Its namespace [default: --own-namespace]
    #[arg(long, value_name = "NAME")]
    deployment_namespace: Option<String>,

    /// Wait only for the policies of this namespace; repeatable [default: all]
    #[arg(long = "policy-namespace", visible_alias = "additional-namespace", value_name = "NAME")]
    policy_namespaces: Vec<String>,

    /// How long to wait for the finalizers to go
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(30..))]
    timeout_seconds: u32,

    #[command(flatten)]
    connection: Connection,
}

impl TriggerUninstall {
    pub fn run(&self, binary: Binary) -> ExitCode {
        let flags = ClusterFlags::from(self.connection.clone());
        common::process::online(&flags, async {
            let mut runtime = Runtime::connect(binary, &flags).await?;
            let namespace = self.deployment_namespace.as_deref().unwrap_or(runtime.own_namespace());
            let deployment = Key::new(namespace, &self.deployment_name);
            let pass = runtime.one_pass().await?();
            annotate(&pass, &deployment)
                .await
                .with_context(|| format!("cannot annotate Deployment {deployment}"))?;
            self.wait(&pass).await.map(|()| ExitCode::SUCCESS)
        })
    }

    async fn wait(&self, pass: &Pass) -> anyhow::Result<()> {
        let deadline = Instant::now() + Duration::from_secs(self.timeout_seconds.into());
        let policies = Cache::direct(pass, Watch::discovered(Kind::of::<ConfigurationPolicy>()));
        let named = self.policy_namespaces.iter().map(|namespace| Some(namespace.as_str()));
        let scopes: Vec<_> = if self.policy_namespaces.is_empty() { vec![None] } else { named.collect() };
        loop {
            let mut held = Vec::new();
            for scope in &scopes {
                held.extend(
                    policies
                        .select(pass, *scope, &Default::default())
                        .await
                        .context("cannot list the policies")?,
                );
            }
            held.retain(|policy| policy.finalizers().iter().any(|finalizer| finalizer == FINALIZER));
            if held.is_empty() {
                info!("no policy holds the finalizer, so the controller can be removed");
                return Ok(());
            } else if Instant::now() > deadline {
                let held = some_of(held.iter().map(|policy| Key::of(&policy.metadata)), 10);
                bail!(
                    "{held} still hold the finalizer; check that the controller runs with --deployment-name"
                );
            }
            sleep(POLL).await;
        }
    }
}

async fn annotate(pass: &Pass, key: &Key) -> anyhow::Result<()> {
    let deployments: Cache<DynamicObject> = Cache::direct(pass, Watch::discovered(Kind::of::<Deployment>()));
    loop {
        let found = deployments
            .get(pass, key)
            .await?
            .context("it does not exist; pass --deployment-name and --deployment-namespace")?;
        let mut annotated = (*found).clone();
        annotated.annotations_mut().insert(UNINSTALLING.to_owned(), pass.now().to_string());
        match write::replace(pass, &deployments, &annotated).await {
            Err(ReadError::Api(ApiError::Conflict(_))) => sleep(POLL).await,
            written => return Ok(written.map(drop)?),
        }
    }
}
