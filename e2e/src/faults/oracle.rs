//! Judges a troubled run by a clean one: the same state after each act, and no other delete.

use std::thread::sleep;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::{
    edits,
    injector::{Link, Record},
    schedule::{Blindfold, Schedule, Trouble},
    snapshot::{Snapshot, path_of},
    stage::Stage,
    stories::Step,
};
use crate::{user::text, wait::eventually};

/// A request whose key died with the process is replaced. Nobody else has any use for it.
const OWN_SCRATCH: &str = "/certificatesigningrequests/";

/// What a policy that now fails or informs once did to these is on record nowhere else.
const LOST_WITH_THE_STATUS: [&str; 1] = ["/status/relatedObjects"];

pub struct Oracle {
    /// After each act.
    clean: Vec<Outcome>,
}

#[derive(Default)]
struct Outcome {
    state: Snapshot,
    /// Since the story began.
    record: Record,
}

impl Oracle {
    /// Runs the story with no trouble, and lets the controller finish with each step.
    pub fn new(stage: &mut Stage<'_>) -> Result<Self> {
        let (story, mut clean) = (stage.story, Vec::new());
        let mut play = |act: &[Step]| {
            for step in act {
                stage.settle()?;
                if let Step::Recreate(object) = step {
                    // So that it makes every delete which the first half asks for.
                    stage.world.delete(text(&object["kind"]), &path_of(object))?;
                    stage.come_to_rest()?;
                }
                stage.perform(step, true)?;
                if let Step::Expect(holds) = step {
                    eventually(|| holds(stage.world))?;
                }
            }
            clean.push(Outcome { state: stage.come_to_rest()?, record: stage.injector.record() });
            stage.ensure_quiet_and_discreet()
        };
        for (act, number) in story.acts.iter().zip(1..) {
            play(act).with_context(|| format!("the clean run fails in act {number}"))?;
        }
        Ok(Self { clean })
    }

    /// How many writes the story takes.
    pub fn writes(&self) -> usize {
        self.clean.last().map_or(0, |outcome| outcome.record.writes)
    }

    /// Returns what was done to the controller.
    pub fn check(&self, stage: &mut Stage<'_>, schedule: Schedule) -> Result<Record> {
        stage.clear()?;
        let plurals =
            stage.story.kinds.iter().map(|kind| Ok(format!("/{}", stage.world.resource(kind)?.plural)));
        let resources = plurals.collect::<Result<Vec<_>>>()?;
        let checked = match schedule {
            Schedule::Crash(write) => {
                stage.injector.kill_after_write(write);
                self.run(stage, || Trouble::NONE)
            }
            Schedule::Seeded(seed) => {
                let mut rng = Rng::with_seed(seed);
                self.run(stage, || Trouble::draw(&mut rng, &resources))
            }
            Schedule::Edits(seed) => edits::check(stage, &self.clean[0].state, seed),
        };
        checked.and_then(|()| stage.ensure_quiet_and_discreet()).map_err(|error| {
            let logs = stage.logs();
            let last: Vec<_> = logs.lines().rev().take(12).collect();
            anyhow::anyhow!("{error:#}\nthe controller's last words, newest first:\n{}", last.join("\n"))
        })?;
        Ok(stage.injector.record())
    }

    fn run(&self, stage: &mut Stage<'_>, mut trouble: impl FnMut() -> Trouble) -> Result<()> {
        let mut before = &Outcome::default();
        for ((act, after), number) in stage.story.acts.iter().zip(&self.clean).zip(1..) {
            let (trouble, made_before) = (trouble(), stage.injector.record().deletes);
            let mut attempt = || {
                // Before the first act there is nothing to restore.
                if trouble.is_restored && number > 1 {
                    stage.restore_from_backup()?;
                    stage
                        .converge_except(&before.state, &LOST_WITH_THE_STATUS)
                        .context("after the restore")?;
                }
                play(stage, act, &trouble)?;
                stage.converge_to(&after.state)?;
                if number == self.clean.len() {
                    // Whatever it still meant to do must show too.
                    stage.injector.calm();
                    stage.settle()?;
                    stage.converge_to(&after.state)?;
                }
                let made = stage.injector.record().deletes;
                for (target, times) in made.iter().filter(|(target, _)| !target.contains(OWN_SCRATCH)) {
                    let [clean_before, clean] =
                        [before, after].map(|outcome| outcome.record.deletes.get(target));
                    let is_asked = clean > clean_before || clean >= Some(times);
                    ensure!(
                        is_asked || made_before.get(target) == Some(times),
                        "it deleted {target}, and the clean run did not"
                    );
                }
                Ok(())
            };
            attempt().with_context(|| format!("act {number}, with {trouble:?}"))?;
            before = after;
        }
        Ok(())
    }
}

fn play(stage: &mut Stage<'_>, act: &[Step], trouble: &Trouble) -> Result<()> {
    let injector = stage.injector.clone();
    injector.fail_requests(trouble.failed_requests, trouble.request_seed);
    trouble.crash_after.into_iter().for_each(|write| injector.kill_after_write(write));
    stage.revive()?;
    match &trouble.blindfold {
        Blindfold::None => {}
        Blindfold::Stopped => stage.kill(),
        Blindfold::Outage => stage.wait_started().map(|()| injector.set_link(Link::Down))?,
        Blindfold::WatchesHeld(resource) => injector.set_link(Link::WatchesHeld(resource.clone())),
    }
    act.iter().try_for_each(|step| stage.perform(step, trouble.blindfold == Blindfold::None))?;
    if matches!(trouble.blindfold, Blindfold::Outage | Blindfold::WatchesHeld(_)) {
        sleep(trouble.lasts);
    }
    trouble.cut.into_iter().for_each(|gone| injector.cut_watches(gone));
    injector.set_link(Link::Open);
    Ok(())
}
