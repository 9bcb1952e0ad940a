use std::{
    io::{IsTerminal, Write, stderr},
    sync::Mutex,
};

use tracing::{Metadata, error};
use tracing_subscriber::{Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use super::{ClusterFlags, flags::LogFormat};

pub(super) fn init(flags: &ClusterFlags) {
    let lines = fmt::layer().with_writer(stderr).with_target(false);
    let lines = match flags.log_format {
        LogFormat::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(flags.log_level).with(filter_fn(is_ours)).with(lines).init();
    std::panic::set_hook(Box::new(|panic| error!("{panic}")));
}

/// Sends the whole log to one place, for a command that has none unless asked.
pub fn log_to(writer: impl Write + Send + 'static) {
    let lines = fmt::layer().with_writer(Mutex::new(writer)).with_target(false).with_ansi(false);
    tracing_subscriber::registry().with(filter_fn(is_ours)).with(lines).init();
}

/// Libraries log request bodies, and call a 409 an error. We report their results ourselves.
fn is_ours(line: &Metadata<'_>) -> bool {
    const OURS: [&str; 4] = ["ballast_", "cert_manager_sync", "policy_controller", "tenant_controller"];
    OURS.iter().any(|prefix| line.target().starts_with(prefix))
}
