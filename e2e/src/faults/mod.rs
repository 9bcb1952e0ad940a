//! `cargo e2e faults`: runs each story under crashes, outages and odd edits, and compares it with
//! a clean run.

mod churn;
mod edits;
mod injector;
mod odd;
mod oracle;
mod proxy;
mod schedule;
mod snapshot;
mod stage;
pub mod stories;

use std::{collections::BTreeMap, fmt, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use self::{injector::Fault, oracle::Oracle, stage::Stage, stories::Subject};
pub use self::{
    injector::{Injector, Link},
    proxy::Proxy,
    schedule::{QUICK_SEEDS, Schedule},
};
use crate::{workspace, world::World};

/// Each may have waited out the harness's patience.
const MOST_FAILURES: usize = 5;

#[derive(Args)]
pub struct Faults {
    /// Stories to run [default: all]
    stories: Vec<Subject>,

    /// Seeded schedules for each story, besides a crash after each of its writes
    #[arg(long, value_name = "N", default_value_t = 200)]
    schedules: u64,

    /// Chains of odd edits for each story
    #[arg(long, value_name = "N", default_value_t = 40)]
    chains: u64,

    /// Run only these schedules
    #[arg(long, help_heading = "Replaying", value_delimiter = ',')]
    seed: Vec<u64>,

    /// Run only the crashes after these writes
    #[arg(long, value_name = "WRITE", help_heading = "Replaying", value_delimiter = ',')]
    crash_after: Vec<std::num::NonZeroUsize>,

    /// Run only these chains of edits
    #[arg(long, value_name = "SEED", help_heading = "Replaying", value_delimiter = ',')]
    edits_seed: Vec<u64>,

    /// Run no story, but churn at the benchmarks' usual sizes, with a restart of the API server
    #[arg(long, value_name = "SECONDS", exclusive = true)]
    churn: Option<u64>,
}

/// What one story went through.
#[derive(Default)]
pub struct Tally {
    runs: usize,
    pub kills: usize,
    /// Crashes after a write that the run did not need.
    unreached: usize,
    faults: BTreeMap<Fault, usize>,
    failures: Vec<String>,
}

impl Faults {
    pub fn run(&self) -> Result<()> {
        if cfg!(debug_assertions) && self.replays().is_empty() {
            return workspace::run_as_release();
        }
        workspace::build("--bins")?;
        if let Some(seconds) = self.churn {
            return churn::run(Duration::from_secs(seconds));
        }
        let subjects = if self.stories.is_empty() { Subject::value_variants() } else { &self.stories };
        let run = |subject: Subject| {
            let tally = put_through(&World::new(subject.mode())?, subject, |writes| self.schedules(writes))?;
            println!("{subject}:\n{tally}");
            tally.verdict()
        };
        let verdicts: Vec<_> = thread::scope(|scope| {
            let lanes: Vec<_> = subjects.iter().map(|subject| scope.spawn(|| run(*subject))).collect();
            lanes
                .into_iter()
                .map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let failed: Vec<_> =
            verdicts.iter().filter_map(|verdict| Some(format!("{:#}", verdict.as_ref().err()?))).collect();
        ensure!(failed.is_empty(), "{}", failed.join("\n"));
        Ok(())
    }

    fn replays(&self) -> Vec<Schedule> {
        let crashes = self.crash_after.iter().map(|write| Schedule::Crash(write.get()));
        let (seeded, edits) = (self.seed.iter().copied(), self.edits_seed.iter().copied());
        crashes.chain(seeded.map(Schedule::Seeded)).chain(edits.map(Schedule::Edits)).collect()
    }

    fn schedules(&self, writes: usize) -> Vec<Schedule> {
        if !self.replays().is_empty() {
            return self.replays();
        }
        let (seeded, edits) =
            ((0..self.schedules).map(Schedule::Seeded), (0..self.chains).map(Schedule::Edits));
        (1..=writes).map(Schedule::Crash).chain(seeded).chain(edits).collect()
    }
}

/// `schedules` is told how many writes the story's clean run makes.
pub fn put_through(
    world: &World,
    subject: Subject,
    schedules: impl FnOnce(usize) -> Vec<Schedule>,
) -> Result<Tally> {
    let story = subject.story(world).with_context(|| format!("{subject} cannot be set up"))?;
    let mut stage = Stage::new(world, &story)?;
    let oracle = Oracle::new(&mut stage).context(subject)?;
    let (schedules, mut tally) = (schedules(oracle.writes()), Tally::default());
    eprintln!("{subject}: the clean run makes {} writes; {} runs follow", oracle.writes(), schedules.len());
    for schedule in schedules {
        tally.runs += 1;
        match oracle.check(&mut stage, schedule) {
            Ok(record) => {
                tally.kills += record.kills;
                tally.unreached += usize::from(matches!(schedule, Schedule::Crash(_)) && record.kills == 0);
                record
                    .faults
                    .iter()
                    .for_each(|(fault, count)| *tally.faults.entry(*fault).or_default() += count);
            }
            Err(error) => {
                let replay = format!("cargo e2e faults {subject} {schedule}");
                eprintln!("`{replay}` fails: {error:#}\n");
                tally.failures.push(replay);
            }
        }
        if tally.failures.len() == MOST_FAILURES {
            break;
        } else if tally.runs.is_multiple_of(50) {
            eprintln!("{subject}: {} runs so far", tally.runs);
        }
    }
    stage.clear()?;
    Ok(tally)
}

impl Tally {
    pub fn verdict(&self) -> Result<()> {
        ensure!(self.failures.is_empty(), "these fail:\n  {}", self.failures.join("\n  "));
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { runs, kills, unreached, faults, failures } = self;
        writeln!(f, "  runs: {runs}\n  failed: {}", failures.len())?;
        write!(f, "  ended before their crash: {unreached}\n  kills: {kills}")?;
        faults.iter().try_for_each(|(fault, count)| write!(f, "\n  {fault}: {count}"))
    }
}
