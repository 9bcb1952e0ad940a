//! What is inside a tenant. [`managed`] is the one loop; each kind supplies its steps.

pub mod api;
mod bucket;
mod consent;
mod grants;
mod identity;
mod key;
mod managed;
mod notification;
mod policy;
mod references;
mod revocation;

use std::{sync::Arc, time::Duration};

use clap::Args;
use common::{
    api::{Kind, Permission, Verb},
    process::Runtime,
};

use self::{
    api::{AccessKey, AccessPolicy, Bucket, BucketNotification},
    managed::{Managed, Manager},
    references::References,
    revocation::Revocation,
};
use crate::sessions::Sessions;

#[derive(Args, Debug)]
#[command(next_help_heading = "Buckets and keys")]
pub struct ContentFlags {
    /// How often to look for changes made inside a tenant
    #[arg(long, env = "BALLAST_POLL_INTERVAL", value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    poll_interval: u32,
}

impl ContentFlags {
    pub fn poll_interval(&self) -> Duration {
        Duration::from_secs(self.poll_interval.into())
    }
}

/// What all the kinds work with.
struct Contents {
    sessions: Arc<Sessions>,
    references: References,
    poll_interval: Duration,
}

pub fn register(runtime: &mut Runtime, flags: &ContentFlags, sessions: &Arc<Sessions>) {
    fn drive<M: Managed>(runtime: &mut Runtime, contents: &Arc<Contents>) {
        let objects = runtime.served();
        runtime.drive(objects, Manager::<M>::new(contents.clone()));
    }
    let references = References::new(runtime);
    let contents =
        Arc::new(Contents { sessions: sessions.clone(), references, poll_interval: flags.poll_interval() });
    drive::<Bucket>(runtime, &contents);
    drive::<AccessPolicy>(runtime, &contents);
    drive::<AccessKey>(runtime, &contents);
    drive::<BucketNotification>(runtime, &contents);
    let keys = Permission::on(&Kind::of::<AccessKey>());
    runtime.require_where_served(keys.clone(), &[Verb::Get]);
    runtime.require_where_served(keys.subresource("finalizers"), &[Verb::Update]);
    runtime.keep_running_for_each("Revocation", &sessions.tenants, Revocation(contents));
}
