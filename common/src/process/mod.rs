//! The process around the reconcilers: flags, logs, start-up checks, leadership and probes.

mod about;
mod connect;
mod flags;
mod granted;
mod lease;
mod logs;
mod metrics;
mod object_metrics;
mod preflight;
mod probes;
mod runtime;

use std::{io::Write, process::ExitCode};

pub(crate) use self::metrics::Metrics;
pub use self::{
    about::About,
    flags::{ClusterFlags, Connection, RunFlags, namespace},
    logs::log_to,
    object_metrics::{Family, ObjectMetrics, Sample},
    runtime::Runtime,
};

/// Names a binary in its user agent, field manager, Lease and metrics.
#[derive(Clone, Copy)]
pub struct Binary {
    pub name: &'static str,
    pub version: &'static str,
}

/// Parses the command line, or exits.
pub fn parse<C: clap::Parser>() -> C {
    try_parse().unwrap_or_else(|error| error.exit())
}

/// A variable that is set but empty counts as not set, as it does in a manifest whose value was
/// left blank.
pub fn try_parse<C: clap::Parser>() -> Result<C, clap::Error> {
    let is_blank = |argument: &clap::Arg| {
        argument.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty())
    };
    let unset_blank = |argument: clap::Arg| if is_blank(&argument) { argument.env(None) } else { argument };
    let matches = C::command().mut_subcommands(|command| command.mut_args(unset_blank)).try_get_matches()?;
    C::from_arg_matches(&matches)
}

/// Runs a command that talks to a cluster: sets up logs, and logs the error that ends it.
pub fn online(flags: &ClusterFlags, command: impl Future<Output = anyhow::Result<ExitCode>>) -> ExitCode {
    logs::init(flags);
    // The API server is the limit long before two threads are.
    let tokio = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let result = tokio.map_err(anyhow::Error::from).and_then(|tokio| {
        let result = tokio.block_on(command);
        tokio.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        tracing::error!("{error:#}");
        ExitCode::FAILURE
    })
}

/// Ends a command that needs no cluster: prints its result, or its error.
pub fn offline(output: anyhow::Result<String>) -> ExitCode {
    offline_with_code(output.map(|output| (output, ExitCode::SUCCESS)))
}

/// Like [`offline`], for a command whose result is also in its exit code.
pub fn offline_with_code(result: anyhow::Result<(String, ExitCode)>) -> ExitCode {
    let printed = result.and_then(|(output, code)| match std::io::stdout().write_all(output.as_bytes()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code),
    });
    printed.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
