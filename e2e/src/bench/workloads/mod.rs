mod bundle;
mod contents;
mod intents;
mod policies;
mod tenants;

use anyhow::Result;
use serde_json::Value;

use super::{floor::Writes, observe::Goal, peers::Peer};
use crate::{cluster::Mode, user::User, world::World};

pub const ALL: [&dyn Workload; 10] = [
    &tenants::Tenants { auto_cert: false },
    &tenants::Tenants { auto_cert: true },
    &contents::Contents::Buckets,
    &contents::Contents::Keys,
    &bundle::Bundle,
    &intents::Intents::Bindings,
    &intents::Intents::Wide,
    &policies::Policies::Plain,
    &policies::Policies::Templated,
    &policies::Policies::Wide,
];

pub fn named(name: &str) -> Option<&'static dyn Workload> {
    ALL.into_iter().find(|workload| workload.name() == name)
}

pub trait Workload: Sync {
    fn name(&self) -> &'static str;
    fn binary(&self) -> &'static str;
    fn usual_size(&self) -> usize;
    fn peer(&self) -> Option<Peer>;

    /// If a control plane is not enough.
    fn mode(&self) -> Option<Mode> {
        None
    }

    /// Creates the inputs. The first phase's clock starts with the contender's process.
    fn prepare(&self, world: &World, size: usize, for_peer: bool) -> Result<Vec<Phase>>;

    /// An edit to the managed object in one namespace.
    fn drift(&self, namespace: &str) -> Option<Drift>;
}

pub struct Phase {
    pub name: &'static str,
    /// Applied as the clock starts.
    pub trigger: Vec<Value>,
    pub goals: Vec<Goal>,
    pub floor: Box<BuildFloor>,
}

type BuildFloor = dyn FnOnce(&User) -> Result<Vec<Writes>>;

pub struct Drift {
    pub kind: &'static str,
    pub path: String,
    pub patch: Value,
    /// A JSON pointer to what the patch changes.
    pub field: &'static str,
}

/// Bindings and policies are dealt out to this many values of the label `part`.
const PARTS: usize = 4;

fn in_part((index, mut object): (usize, Value)) -> Value {
    object["metadata"]["labels"]["part"] = (index % PARTS).to_string().into();
    object
}

pub fn shard_selector(shard: usize, shards: usize) -> String {
    let parts: Vec<_> = (shard..PARTS).step_by(shards).map(|part| part.to_string()).collect();
    format!("part in ({})", parts.join(","))
}

pub fn namespace(index: usize) -> String {
    format!("load-{index}")
}

/// Returns once Kubernetes has furnished them, so that its work is not on anybody's clock.
pub fn create_namespaces(world: &World, count: usize) -> Result<Vec<String>> {
    let names: Vec<_> = (0..count).map(namespace).collect();
    world.furnish_namespaces(&names)?;
    Ok(names)
}
