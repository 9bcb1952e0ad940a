use std::sync::Arc;

use kube::{Resource, core::DynamicObject};

use super::{Cached, decode};
use crate::api::{ApiError, Kind, Verb};

pub(super) type Keep<K> = Arc<dyn Fn(&K) -> bool + Send + Sync>;

/// Says what a cache follows and what it holds.
pub struct Watch<K> {
    pub(crate) kind: Kind,
    /// Empty means all namespaces; `None` leaves it to `--namespace`.
    pub(crate) namespaces: Option<Vec<String>>,
    pub(crate) labels: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) verbs: Vec<Verb>,
    pub(super) metadata_only: bool,
    /// An object is fetched when it is read.
    pub(super) on_demand: bool,
    /// Nothing is watched or held, and every read asks the server.
    pub(super) is_direct: bool,
    /// Started for a user's object, whose status reports its failures.
    pub(crate) for_user: bool,
    pub(super) keep: Keep<K>,
    trim: fn(&mut K),
}

impl<K: Cached + Resource<DynamicType = (), Scope: 'static>> Watch<K> {
    /// Holds every object.
    pub fn all() -> Self {
        Self::new(Kind::of::<K>())
    }

    /// Holds only the objects that a pass has read by name. Other objects' content, such as an
    /// unrelated Secret's, never reaches the process.
    pub fn on_demand() -> Self {
        Self::all().fetched_on_demand()
    }
}

impl Watch<DynamicObject> {
    /// An on-demand watch of a kind that is not known at compile time.
    pub fn discovered(kind: Kind) -> Self {
        Self::new(kind).fetched_on_demand()
    }

    /// Holds every object of a kind that is not known at compile time.
    pub fn all_of(kind: Kind) -> Self {
        Self::new(kind)
    }

    /// Holds every object's metadata. The rest never reaches the process.
    pub fn metadata_of(kind: Kind) -> Self {
        Self { metadata_only: true, ..Self::new(kind) }
    }
}

impl<K: Cached> Watch<K> {
    fn new(kind: Kind) -> Self {
        Self {
            kind,
            namespaces: None,
            labels: None,
            name: None,
            verbs: vec![Verb::List, Verb::Watch],
            metadata_only: false,
            on_demand: false,
            is_direct: false,
            for_user: false,
            keep: Arc::new(|_| true),
            trim: |_| (),
        }
    }

    fn fetched_on_demand(self) -> Self {
        Self { metadata_only: true, on_demand: true, ..self.keeping(|_| false) }
    }

    /// Holds the objects that pass `keep`, and others only while a pass has read them by name.
    pub fn keeping(self, keep: impl Fn(&K) -> bool + Send + Sync + 'static) -> Self {
        Self { keep: Arc::new(keep), ..self.needing(&[Verb::Get]) }
    }

    /// Drops what is never read. A change to a dropped field wakes nobody.
    pub fn trimming(self, trim: fn(&mut K)) -> Self {
        Self { trim, ..self }
    }

    /// Watches these namespaces, whatever `--namespace` says.
    pub fn namespaces(self, namespaces: impl IntoIterator<Item = String>) -> Self {
        Self { namespaces: Some(namespaces.into_iter().collect()), ..self }
    }

    pub fn labelled(self, selector: impl Into<String>) -> Self {
        Self { labels: Some(selector.into()), ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Adds permissions for the start-up check.
    pub fn needing(mut self, verbs: &[Verb]) -> Self {
        self.verbs.extend(verbs);
        self
    }

    pub(super) fn fields(&self) -> Option<String> {
        self.name.as_ref().map(|name| format!("metadata.name={name}"))
    }

    /// One list and watch runs for each scope; `None` is the whole cluster.
    pub(crate) fn scopes(&self) -> Vec<Option<String>> {
        let mut scopes: Vec<_> = self.namespaces.iter().flatten().cloned().map(Some).collect();
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty() || !self.kind.namespaced { vec![None] } else { scopes }
    }

    pub(super) fn decode(&self, json: &str) -> Result<decode::Decoded<K>, ApiError> {
        decode::decode(self.kind.name(), json, |object: &mut K| {
            object.meta_mut().managed_fields = None;
            (self.trim)(object);
        })
    }
}
