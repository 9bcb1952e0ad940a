//! A few of the runs that `cargo e2e faults` makes.

use anyhow::Result;
use e2e::{
    faults::{QUICK_SEEDS, Schedule, put_through, stories::Subject},
    world::World,
};

crate::scenarios! {
    Pods contents,
    ControlPlane tenant,
    ControlPlane trust,
    ControlPlane intents,
    ControlPlane configuration,
}

fn sample(world: &World, subject: Subject) -> Result<()> {
    let schedules = |writes: usize| {
        let crashes = [2, writes / 2].map(Schedule::Crash);
        [&crashes[..], &QUICK_SEEDS.map(Schedule::Seeded), &[0, 1].map(Schedule::Edits)].concat()
    };
    let tally = put_through(world, subject, schedules)?;
    tally.verdict()?;
    assert!(tally.kills > 0);
    Ok(())
}

fn contents(world: &mut World) -> Result<()> {
    sample(world, Subject::Contents)
}

fn tenant(world: &mut World) -> Result<()> {
    sample(world, Subject::Tenant)
}

fn trust(world: &mut World) -> Result<()> {
    sample(world, Subject::Trust)
}

fn intents(world: &mut World) -> Result<()> {
    sample(world, Subject::Intents)
}

fn configuration(world: &mut World) -> Result<()> {
    sample(world, Subject::Configuration)
}
