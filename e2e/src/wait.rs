use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

/// Only a failing test waits this long, so it can be generous.
const PATIENCE: Duration = Duration::from_secs(180);

/// Retries until `check` succeeds, or gives up with its last error.
pub fn eventually<T>(mut check: impl FnMut() -> Result<T>) -> Result<T> {
    let patience = std::env::var("BALLAST_E2E_PATIENCE").ok().and_then(|seconds| seconds.parse().ok());
    let (started, patience) = (Instant::now(), patience.map_or(PATIENCE, Duration::from_secs));
    loop {
        match check() {
            Ok(value) => return Ok(value),
            Err(error) if started.elapsed() > patience || error.is::<Hopeless>() => return Err(error),
            Err(_) => {
                sleep((started.elapsed() / 8).clamp(Duration::from_millis(10), Duration::from_millis(250)))
            }
        }
    }
}

/// Waits until `holds` says yes. `what` completes "it is still not true that".
pub fn until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    eventually(|| holds()?.then_some(()).with_context(|| format!("it is still not true that {what}")))
}

/// An error that more waiting cannot mend.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Hopeless(pub String);
