//! A cluster that is made of files.

use std::{collections::BTreeMap, sync::Arc};

use common::{
    api::{Key, Kind},
    objects::prune::ObjectId,
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{
    ResourceExt,
    core::{DynamicObject, Selector, SelectorExt},
};

use super::Object;

pub struct Snapshot {
    kinds: Vec<Kind>,
    objects: BTreeMap<ObjectId, Object>,
}

impl Snapshot {
    /// It starts with the namespace `default`.
    pub fn new(kinds: Vec<Kind>) -> Self {
        let (mut snapshot, namespace) = (Self { kinds, objects: BTreeMap::new() }, Kind::of::<Namespace>());
        snapshot.insert(&namespace, DynamicObject::new("default", &namespace.resource));
        snapshot
    }

    /// Replaces any namesake.
    pub fn insert(&mut self, kind: &Kind, object: DynamicObject) {
        self.objects.insert(ObjectId::new(kind, Key::of(&object.metadata)), Arc::new(object));
    }

    pub fn objects(&self) -> impl Iterator<Item = (&ObjectId, &Object)> {
        self.objects.iter()
    }

    pub fn kind(&self, api_version: &str, name: &str) -> Option<&Kind> {
        self.kinds.iter().find(|kind| kind.name() == name && kind.resource.api_version == api_version)
    }

    pub fn namespaces(&self) -> Vec<Arc<Namespace>> {
        let typed = |object: Object| {
            Arc::new(Namespace { metadata: object.metadata.clone(), ..Namespace::default() })
        };
        self.list(&Kind::of::<Namespace>(), None, &Selector::default()).into_iter().map(typed).collect()
    }

    pub fn get(&self, kind: &Kind, key: &Key) -> Option<Object> {
        self.objects.get(&ObjectId::new(kind, key.clone())).cloned()
    }

    pub fn list(&self, kind: &Kind, namespace: Option<&str>, selector: &Selector) -> Vec<Object> {
        let first = ObjectId::new(kind, Key { namespace: namespace.map(str::to_owned), name: String::new() });
        let is_within = |id: &ObjectId| {
            id.kind == first.kind && (namespace.is_none() || id.key.namespace == first.key.namespace)
        };
        self.objects
            .range(&first..)
            .take_while(|(id, _)| is_within(id))
            .filter(|(id, object)| id.group == first.group && selector.matches(object.labels()))
            .map(|(_, object)| object.clone())
            .collect()
    }
}
