use anyhow::Context;
use http::{HeaderValue, header::USER_AGENT};
use kube::{
    Config,
    config::{KubeConfigOptions, Kubeconfig},
};

use super::{Binary, Connection};

const POD_NAMESPACE_FILE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

/// A kubeconfig or context that was named but cannot be used is an error, never a cue to try
/// some other cluster.
pub(super) async fn config(binary: Binary, flags: &Connection) -> anyhow::Result<Config> {
    let options = KubeConfigOptions { context: flags.context.clone(), ..KubeConfigOptions::default() };
    let mut config = match flags.kubeconfig.as_ref().filter(|paths| !paths.is_empty()) {
        Some(paths) => {
            let mut merged = Kubeconfig::default();
            for path in std::env::split_paths(paths).filter(|path| !path.as_os_str().is_empty()) {
                // The parser's message quotes the file, credentials included.
                let file = Kubeconfig::read_from(&path).map_err(|error| match error {
                    kube::config::KubeconfigError::ReadConfig(cause, _) => anyhow::anyhow!(cause),
                    _ => anyhow::anyhow!("it is not a valid kubeconfig"),
                });
                merged = merged.merge(file.with_context(|| format!("cannot read {}", path.display()))?)?;
            }
            Config::from_custom_kubeconfig(merged, &options).await?
        }
        None if flags.context.is_some() => Config::from_kubeconfig(&options).await?,
        None => Config::infer().await.context("found no cluster; pass --kubeconfig")?,
    };
    config.headers.push((USER_AGENT, HeaderValue::from_str(binary.name)?));
    Ok(config)
}

pub(super) fn own_namespace(flags: &Connection, config: &Config) -> String {
    let of_pod = || Some(std::fs::read_to_string(POD_NAMESPACE_FILE).ok()?.trim().to_owned());
    flags.own_namespace.clone().or_else(of_pod).unwrap_or_else(|| config.default_namespace.clone())
}
