use std::any::TypeId;

use kube::{
    Resource,
    core::{ApiResource, ClusterResourceScope, DynamicObject, Request},
};

/// A kind that the API server serves, known at compile time or found by discovery.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub resource: ApiResource,
    pub namespaced: bool,
    pub watchable: bool,
}

impl Kind {
    pub fn of<K: Resource<DynamicType = (), Scope: 'static>>() -> Self {
        Self {
            resource: ApiResource::erase::<K>(&()),
            namespaced: TypeId::of::<K::Scope>() != TypeId::of::<ClusterResourceScope>(),
            watchable: true,
        }
    }

    pub fn name(&self) -> &str {
        &self.resource.kind
    }

    /// The name that RBAC and `kubectl` use, such as `statefulsets.apps`.
    pub fn qualified_plural(&self) -> String {
        match self.resource.group.as_str() {
            "" => self.resource.plural.clone(),
            group => format!("{}.{group}", self.resource.plural),
        }
    }

    pub(crate) fn requests(&self, namespace: Option<&str>) -> Request {
        Request::new(DynamicObject::url_path(&self.resource, namespace))
    }
}
