//! What a user does with each kind, from creating it to deleting it.

mod configuration;
mod contents;
mod intents;
mod minio;
mod tenant;
mod trust;

use std::fmt;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde_json::Value;

use self::minio::Minio;
use crate::{
    cluster::Mode,
    user::{condition, items},
    world::World,
};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Subject {
    /// A Tenant, with no node
    Tenant,
    /// Buckets, keys, policies, notifications and PolicyBindings in a real tenant; it needs root
    Contents,
    Trust,
    Intents,
    Configuration,
}

pub struct Story {
    pub binary: &'static str,
    /// Those that the story touches, owners first.
    pub kinds: &'static [&'static str],
    /// The state after an act must not depend on whether the controller saw the states within it.
    pub acts: Vec<Vec<Step>>,
    /// Objects that depend on none of the story's, and leave nothing when they go.
    pub neighbour: Vec<Value>,
    /// Fields of a spec whose edits leave something behind by design.
    pub traces: &'static [&'static str],
    /// The reason in `Ready` of an object that is as it should be.
    pub good: &'static str,
    pub minio: Option<Minio>,
}

type Check = dyn Fn(&World) -> Result<()>;

pub enum Step {
    Apply(Value),
    Patch(&'static str, &'static str, Value),
    Delete(&'static str, &'static str),
    /// Deletes the object, and creates it anew.
    Recreate(Value),
    /// The clean run waits for this.
    Expect(Box<Check>),
}

impl Subject {
    pub fn mode(self) -> Mode {
        if let Self::Contents = self { Mode::WithNode } else { Mode::ControlPlane }
    }

    /// Installs what the story needs.
    pub(super) fn story(self, world: &World) -> Result<Story> {
        match self {
            Self::Tenant => tenant::story(world),
            Self::Contents => contents::story(world),
            Self::Trust => trust::story(world),
            Self::Intents => intents::story(world),
            Self::Configuration => configuration::story(world),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Story {
    pub fn is_good(&self, object: &Value) -> bool {
        let ready = condition(object, "Ready");
        [self.good, "Reconciled"].iter().any(|good| ready["reason"] == *good)
            && ready["observedGeneration"] == object["metadata"]["generation"]
            && condition(object, "Synced")["status"] != "False"
    }
}

fn expect(kind: &'static str, path: &'static str, holds: impl Fn(&Value) -> bool + 'static) -> Step {
    Step::Expect(Box::new(move |world| {
        let object = world.get(kind, path)?;
        ensure!(holds(&object), "{kind} {path} is not as expected: {object}");
        Ok(())
    }))
}

/// One of its conditions gives this reason for the present spec.
fn says(kind: &'static str, path: &'static str, reason: &'static str) -> Step {
    expect(kind, path, move |object| {
        let is_current =
            |condition: &Value| condition["observedGeneration"] == object["metadata"]["generation"];
        items(&object["status"]["conditions"]).iter().any(|said| said["reason"] == reason && is_current(said))
    })
}

fn exists(kind: &'static str, path: &'static str) -> Step {
    expect(kind, path, |_| true)
}

fn gone(kind: &'static str, path: &'static str) -> Step {
    Step::Expect(Box::new(move |world| {
        ensure!(world.find(kind, path)?.is_none(), "{kind} {path} stays");
        Ok(())
    }))
}

/// Its pods exist, and all are of its newest template.
pub(super) fn ensure_pods_follow(set: &Value) -> Result<()> {
    let status = &set["status"];
    let is_current = status["observedGeneration"] == set["metadata"]["generation"];
    ensure!(is_current && status["updatedReplicas"] == set["spec"]["replicas"], "the pods lag: {status}");
    Ok(())
}
