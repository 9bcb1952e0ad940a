//! Requests from the audit log, and CPU and memory from `/proc`.

use std::{fs, time::Duration};

use anyhow::{Context, Result};

use super::report::Measured;
use crate::{audit, controller::Process, world::World};

const TICKS_PER_SECOND: f64 = 100.0;

/// Reads what a contender has used since the last reading.
pub struct Meter<'a> {
    world: &'a World,
    account: &'a str,
    pub processes: Vec<Process>,
    requests: usize,
    cpu_seconds: f64,
}

impl<'a> Meter<'a> {
    pub fn start(world: &'a World, account: &'a str) -> Result<Self> {
        let requests = audit::requests_of(&world.cluster, account)?.len();
        Ok(Self { world, account, processes: Vec::new(), requests, cpu_seconds: 0.0 })
    }

    /// Without `took`, the phase was cut off.
    pub fn read(
        &mut self,
        phase: &'static str,
        took: Option<Duration>,
        cutoff: Duration,
    ) -> Result<Measured> {
        let each = self
            .processes
            .iter_mut()
            .map(|process| process.ensure_running().and_then(|()| usage(process.id())));
        let usage = each.collect::<Result<Vec<_>>>()?.into_iter().reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        let cpu_seconds = usage.map(|(total, _)| total - std::mem::replace(&mut self.cpu_seconds, total));
        let requests = audit::requests_of(&self.world.cluster, self.account)?.split_off(self.requests);
        self.requests += requests.len();
        let writes = requests.iter().filter(|request| request.is_write()).count();
        Ok(Measured {
            phase,
            seconds: took.unwrap_or(cutoff).as_secs_f64(),
            cut_off: took.is_none(),
            writes,
            reads: requests.len() - writes,
            cpu_seconds,
            peak_rss_mib: usage.map(|(_, peak)| peak),
        })
    }
}

/// CPU seconds so far, and the peak resident size in MiB.
fn usage(pid: u32) -> Result<(f64, f64)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let fields: Vec<_> = stat.rsplit_once(") ").context("no stat")?.1.split(' ').collect();
    let ticks = fields[11].parse::<f64>()? + fields[12].parse::<f64>()?;
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"))
        .context("no VmHWM")?;
    Ok((ticks / TICKS_PER_SECOND, peak.parse::<f64>()? / 1024.0))
}
