//! Trades a service account's token for temporary credentials, at the MinIO Operator's address.

mod binding;
mod certificate;
mod exchange;
mod narrowing;
mod protocol;
mod server;
mod throttle;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use clap::{Args, ValueEnum};
use common::{
    api::{Key, Kind, Permission, Verb},
    cache::Watch,
    process::{RunFlags, Runtime},
};
use k8s_openapi::api::authentication::v1::TokenReview;

use self::{binding::Bindings, certificate::Renewal, exchange::Exchange, server::Server, throttle::Throttle};
pub use self::{binding::PolicyBinding, server::REQUESTS};
use crate::{sessions::Sessions, settings::Settings, signer::Signer};

const SECRET: &str = "sts-tls";

#[derive(Args, Debug)]
#[command(next_help_heading = "STS")]
pub struct StsFlags {
    /// Whether to serve STS [default: on, unless --namespace or --shard-selector is set]
    #[arg(long, env = "OPERATOR_STS_ENABLED", value_name = "SWITCH")]
    sts: Option<Switch>,

    /// Where to serve it
    #[arg(long, env = "BALLAST_STS_ADDR", value_name = "IP:PORT", default_value = "0.0.0.0:4223")]
    sts_addr: SocketAddr,

    /// Requests that one client address may make in a second
    #[arg(long, env = "BALLAST_STS_RATE_LIMIT", value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    sts_rate_limit: u32,

    /// Namespace of the Service sts and the Secret sts-tls [default: --own-namespace]
    #[arg(long, env = "BALLAST_STS_NAMESPACE", value_name = "NAME", value_parser = common::process::namespace)]
    sts_namespace: Option<String>,

    /// Whether to issue and renew sts-tls
    #[arg(long, env = "OPERATOR_STS_AUTO_TLS_ENABLED", value_name = "SWITCH", default_value = "on")]
    sts_auto_tls: Switch,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Switch {
    On,
    Off,
}

pub fn register(
    runtime: &mut Runtime,
    flags: &StsFlags,
    run: &RunFlags,
    settings: &Settings,
    sessions: &Arc<Sessions>,
    poll_interval: Duration,
) -> anyhow::Result<()> {
    let bindings = runtime.served();
    runtime.drive(bindings, Bindings { sessions: sessions.clone(), poll_interval });
    let is_alone = runtime.namespaces().is_empty() && run.cluster.shard_selector.is_none();
    if !flags.sts.map_or(is_alone, |switch| switch == Switch::On) {
        return Ok(());
    }
    let secret = Key::new(flags.sts_namespace.as_deref().unwrap_or(runtime.own_namespace()), SECRET);
    let writes = if flags.sts_auto_tls == Switch::On { &[Verb::Create, Verb::Patch][..] } else { &[] };
    let secrets =
        runtime.cache(Watch::all().namespaces(secret.namespace.clone()).named(SECRET).needing(writes));
    if flags.sts_auto_tls == Switch::On {
        let (signer, cluster_domain) =
            (Signer::new(runtime, settings.signer()), settings.cluster_domain.clone());
        runtime.keep_running(
            "StsCertificate",
            &secret,
            Renewal { secrets: secrets.clone(), signer, cluster_domain },
        );
    }
    runtime.require(Permission::on(&Kind::of::<TokenReview>()), &[Verb::Create]);
    let exchange = Exchange { sessions: sessions.clone(), bindings: runtime.cache(Watch::all()) };
    let (address, metrics) = (flags.sts_addr, runtime.object_metrics(&[&REQUESTS])?);
    let throttle = Throttle::new(flags.sts_rate_limit);
    runtime.serve(|passes| Server::new(passes, exchange, secrets, secret, metrics, throttle).run(address))
}
