use std::{ffi::OsString, net::SocketAddr, net::ToSocketAddrs};

use clap::{ArgAction, Args, ValueEnum, value_parser};
use tracing::level_filters::LevelFilter;

use crate::objects::text::is_dns_label;

const CONCURRENCY: u16 = 32;

/// Flags of every command that talks to a cluster.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// Kubeconfig to use [default: ~/.kube/config, else the pod's service account]
    #[arg(long, env = "KUBECONFIG", value_name = "FILE")]
    pub kubeconfig: Option<OsString>,

    /// Context of the kubeconfig [default: its current one]
    #[arg(long, env = "BALLAST_CONTEXT", value_name = "NAME")]
    pub context: Option<String>,

    /// Namespace of the controller's Lease and records [default: the pod's, else the kubeconfig's]
    #[arg(long, env = "BALLAST_OWN_NAMESPACE", value_name = "NAME", value_parser = namespace)]
    pub own_namespace: Option<String>,
}

/// Flags of every command that serves objects.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    #[command(flatten)]
    pub connection: Connection,

    /// Serve only this namespace; repeatable [default: all]
    #[arg(long = "namespace", short, env = "BALLAST_NAMESPACE", value_name = "NAME", value_delimiter = ',', value_parser = namespace)]
    pub namespaces: Vec<String>,

    /// Serve only the objects whose labels match, such as `shard=a`
    #[arg(long, env = "BALLAST_SHARD_SELECTOR", value_name = "SELECTOR")]
    pub shard_selector: Option<String>,

    /// Most API requests in flight, and most objects of one kind in work at once
    #[arg(long, env = "BALLAST_CONCURRENCY", value_name = "N", default_value_t = CONCURRENCY, value_parser = value_parser!(u16).range(1..))]
    pub concurrency: u16,

    /// Format of the log, which goes to standard error
    #[arg(long, env = "BALLAST_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,

    /// One of error, warn, info, debug and trace
    #[arg(long, env = "BALLAST_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
}

impl From<Connection> for ClusterFlags {
    fn from(connection: Connection) -> Self {
        Self {
            connection,
            namespaces: Vec::new(),
            shard_selector: None,
            concurrency: CONCURRENCY,
            log_format: LogFormat::Text,
            log_level: LevelFilter::INFO,
        }
    }
}

/// Flags of every `run`.
#[derive(Args, Clone, Debug)]
pub struct RunFlags {
    #[command(flatten)]
    pub cluster: ClusterFlags,

    /// Work only while holding a Lease, so that replicas can stand by
    #[arg(long, env = "BALLAST_LEADER_ELECT", value_name = "BOOL", default_value_t = true)]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    pub leader_elect: bool,

    /// Where to serve /metrics, /healthz and /readyz; port 0 picks a free one
    #[arg(long, env = "BALLAST_METRICS_ADDR", value_name = "HOST:PORT", default_value = "127.0.0.1:0", value_parser = address)]
    pub metrics_addr: SocketAddr,
}

#[derive(ValueEnum, Clone, Copy, Debug)]
pub enum LogFormat {
    Text,
    Json,
}

/// Parses a flag that names a namespace.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    is_dns_label(text.trim())
        .then(|| text.trim().to_owned())
        .ok_or("a namespace's name has only lower-case letters, digits and -")
}

fn address(text: &str) -> Result<SocketAddr, String> {
    // `:8080` is how Go programs spell "every interface".
    let text = if text.starts_with(':') { format!("0.0.0.0{text}") } else { text.to_owned() };
    let resolved = text.to_socket_addrs().ok().and_then(|mut addresses| addresses.next());
    resolved.ok_or_else(|| "write it as HOST:PORT, such as 0.0.0.0:8080".to_owned())
}
