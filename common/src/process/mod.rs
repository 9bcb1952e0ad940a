//! The process around the reconcilers: flags, logs, start-up checks, leadership and probes.

mod connect;
mod flags;
mod gauges;
mod lease;
mod logs;
mod metrics;
mod preflight;
mod probes;
mod runtime;

use std::{io::Write, process::ExitCode};

pub(crate) use self::metrics::Metrics;
pub use self::{
    flags::{ClusterFlags, RunFlags},
    gauges::{Gauge, Gauges, Sample},
    runtime::Runtime,
};

/// Names a binary in its user agent, field manager, Lease and metrics.
#[derive(Clone, Copy)]
pub struct Binary {
    pub name: &'static str,
    pub version: &'static str,
}

/// Parses the command line. A variable that is set but empty counts as not set, as it does in a
/// manifest whose value was left blank.
pub fn parse<C: clap::Parser>() -> C {
    let is_blank = |argument: &clap::Arg| {
        argument.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty())
    };
    let unset_blank = |argument: clap::Arg| if is_blank(&argument) { argument.env(None) } else { argument };
    let matches = C::command().mut_subcommands(|command| command.mut_args(unset_blank)).get_matches();
    C::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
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
    let printed = output.and_then(|output| match std::io::stdout().write_all(output.as_bytes()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    });
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
