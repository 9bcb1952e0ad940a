//! `cargo e2e bench`: ours, the peer and the floor, each on a fresh control plane.

mod commands;
pub mod figures;
mod floor;
mod meter;
pub mod observe;
mod peers;
mod report;
mod round;
mod sts;
pub mod workloads;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::Args;

use self::{
    report::{Measured, Row},
    round::{Contender, Round},
    workloads::Workload,
};
use crate::workspace;

/// Each contender's phases, once for each round.
type Results = Vec<(&'static str, Vec<Measured>)>;

#[derive(Args)]
pub struct Bench {
    /// Workloads to run [default: all]
    #[arg(value_parser = clap::builder::PossibleValuesParser::new(names()))]
    workloads: Vec<String>,

    /// How many objects [default: the workload's usual size]
    #[arg(long)]
    size: Option<NonZeroUsize>,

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

    /// Then count our writes for this long, and across a handover to a second replica
    #[arg(long, value_name = "SECONDS")]
    idle: Option<u64>,

    /// How many of our processes share the bindings or policies
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=4))]
    shards: u8,

    /// How many objects the floor writes at once
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u16).range(1..))]
    floor_concurrency: u16,

    /// Leave the floor out
    #[arg(long)]
    no_floor: bool,

    /// Print a line of JSON for each row, in place of the table
    #[arg(long)]
    json: bool,
}

fn names() -> impl Iterator<Item = &'static str> {
    let commands = commands::ALL.map(|(name, _)| name);
    workloads::ALL.iter().map(|workload| workload.name()).chain(commands).chain([sts::NAME])
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        if cfg!(debug_assertions) {
            // The floor's client must be as fast as the controllers.
            return workspace::run_as_release();
        }
        workspace::build("--bins")?;
        ensure!(self.peer.is_none() || self.workloads.len() == 1, "--peer is for one workload; name it");
        let find = |peer: &Path| peer.canonicalize().with_context(|| format!("--peer {}", peer.display()));
        let peer = self.peer.as_deref().map(find).transpose()?;
        if !self.json {
            println!("{}", report::TABLE_HEAD);
        }
        for name in names()
            .filter(|name| self.workloads.is_empty() || self.workloads.iter().any(|chosen| chosen == name))
        {
            let (size, results) = self.measure(name, peer.as_deref())?;
            let noise = (self.noise > 0).then(|| format!(" with noise of {}", self.noise));
            let shards = (self.shards > 1).then(|| format!(" in {} shards", self.shards));
            let label = name.to_owned() + &noise.unwrap_or_default() + &shards.unwrap_or_default();
            for row in Row::summarize(&label, size, &results) {
                println!("{}", if self.json { serde_json::to_string(&row)? } else { row.to_string() });
            }
        }
        Ok(())
    }

    fn size_or(&self, usual: usize) -> usize {
        self.size.map_or(usual, NonZeroUsize::get)
    }

    /// Returns the size too.
    fn measure(&self, name: &str, peer: Option<&Path>) -> Result<(usize, Results)> {
        let can_be_sharded = ["bindings", "policies", "policies-templated"].contains(&name);
        ensure!(self.shards == 1 || can_be_sharded, "{name} cannot be sharded");
        if let Some(workload) = workloads::named(name) {
            return self.race(workload, peer);
        }
        ensure!(peer.is_none() || name == "dryrun", "{name} has no peer");
        ensure!(
            self.drift + self.noise == 0 && self.idle.is_none(),
            "{name} takes no --drift, --noise or --idle"
        );
        let command = commands::ALL.into_iter().find(|(known, _)| *known == name);
        let size = self.size_or(command.map_or(sts::USUAL_SIZE, |_| commands::USUAL_SIZE));
        let mut results = Results::new();
        for _ in 0..self.rounds {
            let Some((_, run)) = command else {
                results.push(("ours", sts::run(size)?));
                continue;
            };
            results.push(("ours", vec![run(size, None)?]));
            results
                .extend(peer.map(|_| run(size, peer)).transpose()?.map(|measured| ("peer", vec![measured])));
        }
        Ok((size, results))
    }

    fn race(&self, workload: &'static dyn Workload, peer: Option<&Path>) -> Result<(usize, Results)> {
        let mut contenders = Vec::from_iter((!self.no_floor).then_some(Contender::Floor));
        contenders.push(Contender::Ours);
        if let Some(binary) = peer {
            let peer = workload.peer().with_context(|| format!("{} has no peer", workload.name()))?;
            contenders.push(Contender::Peer(peer, binary.to_owned()));
            contenders
                .extend((!peer.tuning().is_empty()).then(|| Contender::TunedPeer(peer, binary.to_owned())));
        }
        let size = self.size_or(workload.usual_size());
        let round = Round {
            workload,
            size,
            cutoff: Duration::from_secs(self.cutoff),
            drift: self.drift,
            noise: self.noise,
            idle: self.idle.map(Duration::from_secs),
            shards: self.shards.into(),
            floor_concurrency: self.floor_concurrency.into(),
            private: peer.is_some(),
        };
        let mut results = Results::new();
        for number in 1..=self.rounds {
            for contender in &contenders {
                // A bound gains nothing from another round.
                if !results.iter().any(|(who, phases)| *who == contender.name() && phases[0].cut_off) {
                    eprintln!("{} x {size}, round {number}: {}", workload.name(), contender.name());
                    results.push((contender.name(), round.run(contender)?));
                }
            }
        }
        Ok((size, results))
    }
}
