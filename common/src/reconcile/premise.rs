//! What a deletion rests on.
//!
//! Watches of two kinds keep no order. A pass may so combine an old state of one object with a new
//! state of another, and plan what the user never asked for.

use kube::core::{ObjectList, ObjectMeta, PartialObjectMeta, params::ListParams};

use super::{Class, Failure};
use crate::api::{ApiServer, Key, Kind, Verb};

/// That an object is still as a pass read it.
pub(super) struct Premise {
    server: ApiServer,
    kind: Kind,
    key: Key,
    version: Option<String>,
}

impl Premise {
    pub fn new(server: &ApiServer, kind: Kind, read: &ObjectMeta) -> Self {
        Self { server: server.clone(), kind, key: Key::of(read), version: read.resource_version.clone() }
    }

    pub async fn check(&self) -> Result<(), Failure> {
        // A list of one, because a controller may list what it watches and need not be able to get it.
        let by_name = ListParams::default().fields(&format!("metadata.name={}", self.key.name));
        let request = self.kind.requests(self.key.namespace.as_deref()).list_metadata(&by_name);
        let stored: ObjectList<PartialObjectMeta> = self.server.call(Verb::List, request).await?;
        if stored.iter().any(|object| object.metadata.resource_version == self.version) {
            return Ok(());
        }
        let message = format!("{} {} has changed since it was read", self.kind.name(), self.key);
        Err(Failure::new(Class::Race, "Conflict", message))
    }
}
