//! Takes one of a story's objects through a chain of odd edits, and back.

use anyhow::{Context, Result, ensure};
use common::objects::text::shorten;
use fastrand::Rng;
use serde_json::Value;

use super::{
    odd,
    snapshot::{Snapshot, name_of, path_of},
    stage::Stage,
    stories::{Step, ensure_pods_follow},
};
use crate::{
    user::{items, text},
    wait::eventually,
};

const LINKS: usize = 4;
/// The API server refuses most odd edits.
const MOST_TRIES: usize = 200;

/// `opening` is the state after the story's first act.
pub fn check(stage: &mut Stage<'_>, opening: &Snapshot, seed: u64) -> Result<()> {
    let (mut rng, world, story) = (Rng::with_seed(seed), stage.world, stage.story);
    let crds = world.list("CustomResourceDefinition", None)?;
    let with_schema = |step: &'_ Step| {
        let Step::Apply(object) = step else { return None };
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == object["kind"])?;
        Some((object.clone(), &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]))
    };
    let subjects: Vec<_> = story.acts[0].iter().filter_map(with_schema).collect();
    let (original, schema) = rng.choice(subjects).context("the story has no custom resource")?;
    // Every other chain goes anywhere. These leave out the fields whose edits leave a trace by design.
    let leaves_no_trace = seed.is_multiple_of(2);

    open(stage, &original)?;
    stage.converge_to(opening)?;
    let (mut current, mut chain) = (original.clone(), Vec::new());
    for _ in 0..MOST_TRIES {
        let mut edited = current.clone();
        let field = odd::edit(&mut rng, &mut edited["spec"], schema);
        let leaves_trace =
            story.traces.iter().any(|trace| field.starts_with(trace) || trace.starts_with(&field));
        if edited == current || leaves_no_trace && leaves_trace || world.replace_spec(&edited).is_err() {
            continue;
        }
        let value = edited["spec"].pointer(&field).map_or("absent".to_owned(), Value::to_string);
        chain.push(format!("{} = {}", shorten(&field, 100), shorten(&value, 200)));
        current = edited;
        stage.settle().with_context(|| format!("{} after {chain:?}", name_of(&original)))?;
        if chain.len() == LINKS {
            break;
        }
    }
    let judge = |stage: &mut Stage<'_>| {
        let edited = world.wait_until(text(&original["kind"]), &path_of(&original), is_answered)?;
        if leaves_no_trace && story.is_good(&edited) {
            eventually(|| {
                stage.settle()?;
                world.list("StatefulSet", None)?.iter().try_for_each(ensure_pods_follow)
            })?;
        }
        let reached = stage.come_to_rest()?;
        check_neighbour(stage).context("its neighbour suffers")?;
        world
            .replace_spec(&original)
            .or_else(|refusal| if leaves_no_trace { Err(refusal) } else { Ok(()) })?;
        if !leaves_no_trace {
            return world.wait_until(text(&original["kind"]), &path_of(&original), is_answered).map(drop);
        }
        stage.converge_to(opening).context("undoing the edits does not recover")?;
        // A spec that fails keeps what the last good one made.
        if story.is_good(&edited) {
            stage.ensure_quiet_and_discreet()?;
            stage.clear()?;
            open(stage, &current)?;
            stage.converge_to(&reached).context("creating the last spec directly ends elsewhere")?;
        }
        Ok(())
    };
    judge(stage).with_context(|| format!("{} after {chain:?}", name_of(&original)))?;
    ensure!(!chain.is_empty(), "the API server refused every edit");
    stage.settle()
}

/// Plays the first act, with `subject` in place of its namesake.
fn open(stage: &mut Stage<'_>, subject: &Value) -> Result<()> {
    for step in &stage.story.acts[0] {
        match step {
            Step::Apply(object) if name_of(object) == name_of(subject) => stage.world.create(subject)?,
            step => stage.perform(step, true)?,
        }
    }
    Ok(())
}

/// Whether the status speaks of the present spec.
fn is_answered(object: &Value) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|condition| condition["observedGeneration"] == object["metadata"]["generation"])
}

fn check_neighbour(stage: &mut Stage<'_>) -> Result<()> {
    let (world, story) = (stage.world, stage.story);
    world.apply_all(&story.neighbour)?;
    let last = story.neighbour.last().context("the story has no neighbour")?;
    world.wait_until(text(&last["kind"]), &path_of(last), |object| story.is_good(object))?;
    story.neighbour.iter().rev().try_for_each(|object| world.delete(text(&object["kind"]), &path_of(object)))
}
