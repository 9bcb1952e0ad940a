//! The object that a pass is about, as the pass saw it.

use kube::core::{ObjectList, ObjectMeta, PartialObjectMeta, params::ListParams};

use super::{Class, Failure};
use crate::api::{ApiServer, Key, Kind, Verb};

pub(super) struct Subject {
    /// With the controller's own rights, whomever the pass acts as.
    pub server: ApiServer,
    pub kind: Kind,
    pub key: Key,
    pub uid: Option<String>,
    pub generation: Option<i64>,
    pub is_paused: fn(&ObjectMeta) -> bool,
}

impl Subject {
    /// Watches of two kinds keep no order. A pass may so combine an old spec with a new state of
    /// something else, and plan what the user never asked for.
    pub async fn check_is_current(&self) -> Result<(), Failure> {
        // A list of one, because a controller may list what it watches and need not be able to get it.
        let by_name = ListParams::default().fields(&format!("metadata.name={}", self.key.name));
        let request = self.kind.requests(self.key.namespace.as_deref()).list_metadata(&by_name);
        let stored: ObjectList<PartialObjectMeta> = self.server.call(Verb::List, request).await?;
        let is_as_seen = |meta: &ObjectMeta| {
            (&meta.uid, meta.generation) == (&self.uid, self.generation) && !(self.is_paused)(meta)
        };
        if stored.iter().any(|object| is_as_seen(&object.metadata)) {
            return Ok(());
        }
        let message = format!("{} {} has changed since it was read", self.kind.name(), self.key);
        Err(Failure::new(Class::Race, "Conflict", message))
    }
}
