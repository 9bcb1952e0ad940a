//! `cargo e2e bench`: ours, the peer and the floor, each on a fresh control plane.

mod dryrun;
mod floor;
mod observe;
mod peers;
mod report;
mod round;
mod workloads;

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail};
use clap::Args;

use self::{
    report::Row,
    round::{Contender, Round},
};
use crate::workspace;

#[derive(Args)]
pub struct Bench {
    /// Workloads to run [default: all]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(workloads::ALL.iter().map(|workload| workload.name()).chain([dryrun::NAME])))]
    workloads: Vec<String>,

    /// How many objects [default: the workload's usual size]
    #[arg(long)]
    size: Option<usize>,

    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,

    /// The replaced operator's binary, for a single workload. It listens on every interface, so
    /// it gets a private network, which needs root
    #[arg(long, value_name = "FILE")]
    peer: Option<PathBuf>,

    /// Seconds after which a phase is cut off, and reported as a bound
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    cutoff: u64,

    /// Then make this many edits to managed objects, one at a time, and time each repair
    #[arg(long, value_name = "EDITS", default_value_t = 0)]
    drift: usize,

    /// First add this many unrelated Secrets and ConfigMaps of 10 kB
    #[arg(long, value_name = "OBJECTS", default_value_t = 0)]
    noise: usize,

    /// How many objects the floor writes at once
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    floor_concurrency: u16,

    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        if cfg!(debug_assertions) {
            // The floor's client must be as fast as the controllers.
            return workspace::run_as_release();
        }
        workspace::build("--bins")?;
        if self.peer.is_some() && self.workloads.len() != 1 {
            bail!("--peer is for one workload; name it");
        }
        let peer = self.peer.as_deref().map(std::path::absolute).transpose()?;
        let is_chosen =
            |workload| self.workloads.is_empty() || self.workloads.iter().any(|name| name == workload);

        let mut rows = Vec::new();
        for workload in workloads::ALL.into_iter().filter(|workload| is_chosen(workload.name())) {
            let mut contenders = vec![Contender::Floor, Contender::Ours];
            if let Some(binary) = &peer {
                let peer = workload.peer().with_context(|| format!("{} has no peer", workload.name()))?;
                contenders.push(Contender::Peer(peer, binary.clone()));
                contenders
                    .extend((!peer.tuning().is_empty()).then(|| Contender::TunedPeer(peer, binary.clone())));
            }
            let size = self.size.unwrap_or(workload.usual_size());
            let round = Round {
                workload,
                size,
                cutoff: Duration::from_secs(self.cutoff),
                drift: self.drift,
                noise: self.noise,
                floor_concurrency: self.floor_concurrency.into(),
                private: self.peer.is_some(),
            };
            let mut results = Vec::new();
            for number in 1..=self.rounds {
                for contender in &contenders {
                    eprintln!("{} x {size}, round {number}: {}", workload.name(), contender.name());
                    results.push((contender.name(), round.run(contender)?));
                }
            }
            rows.extend(Row::summarize(workload.name(), size, &results));
        }
        if is_chosen(dryrun::NAME) {
            let (size, mut results) = (self.size.unwrap_or(dryrun::USUAL_SIZE), Vec::new());
            for _ in 0..self.rounds {
                results.push(("ours", dryrun::run(size, None)?));
                if peer.is_some() {
                    results.push(("peer", dryrun::run(size, peer.as_deref())?));
                }
            }
            rows.extend(Row::summarize(dryrun::NAME, size, &results));
        }
        println!("{}", if self.json { serde_json::to_string_pretty(&rows)? } else { report::table(&rows) });
        Ok(())
    }
}
