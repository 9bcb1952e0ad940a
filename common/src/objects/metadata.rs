//! Labels, annotations and owners.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{Resource, core::ObjectMeta};

pub type Map = BTreeMap<String, String>;

const NO_UID: &str = "00000000-0000-0000-0000-000000000000";
pub const OWNER_UID: &str = "ballast.dev/owner-uid";
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Merges maps; later ones win. The result is absent when empty, as the API server stores it.
pub fn merge<'a>(layers: impl IntoIterator<Item = &'a Map>) -> Option<Map> {
    let merged: Map = layers.into_iter().flatten().map(|(k, v)| (k.clone(), v.clone())).collect();
    (!merged.is_empty()).then_some(merged)
}

/// Merges users' labels under those that a selector depends on, which nothing can replace.
pub fn labels<'a>(users: impl IntoIterator<Item = &'a Map>, selector: &'a Map) -> Option<Map> {
    merge(users.into_iter().chain([selector]))
}

pub fn map<const N: usize>(pairs: [(&str, &str); N]) -> Map {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

pub fn annotation<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.annotations.as_ref()?.get(key).map(String::as_str)
}

/// Whether the annotation says `true`.
pub fn is_set(meta: &ObjectMeta, key: &str) -> bool {
    annotation(meta, key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

pub fn label<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.labels.as_ref()?.get(key).map(String::as_str)
}

pub fn controller_of(meta: &ObjectMeta) -> Option<&OwnerReference> {
    meta.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

/// The UID of the object's controller. A cluster-scoped object can have no namespaced owner, so it
/// may name one in [`OWNER_UID`].
pub fn owner_uid(meta: &ObjectMeta) -> Option<&str> {
    let named = || annotation(meta, OWNER_UID).filter(|_| meta.namespace.is_none());
    controller_of(meta).map(|owner| owner.uid.as_str()).or_else(named)
}

/// Metadata for an object that lives beside `owner` and is garbage-collected with it. An owner
/// read from a file has no UID, and gets a reference with one of zeros.
pub fn child_of<K: Resource<DynamicType = ()>>(owner: &K, name: impl Into<String>) -> ObjectMeta {
    let reference = OwnerReference {
        api_version: K::api_version(&()).into_owned(),
        kind: K::kind(&()).into_owned(),
        name: owner.meta().name.clone().unwrap_or_default(),
        uid: owner.meta().uid.clone().unwrap_or_else(|| NO_UID.to_owned()),
        controller: Some(true),
        block_owner_deletion: Some(true),
    };
    ObjectMeta {
        name: Some(name.into()),
        namespace: owner.meta().namespace.clone(),
        owner_references: Some(vec![reference]),
        ..ObjectMeta::default()
    }
}

/// `kubectl apply` keeps a second copy of the object there, which a cache can do without.
pub fn drop_last_applied(meta: &mut ObjectMeta) {
    if let Some(annotations) = &mut meta.annotations {
        annotations.remove(LAST_APPLIED);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn maps() -> impl Strategy<Value = Map> {
        prop::collection::btree_map("[a-d]", "[x-z]?", 0..4)
    }

    proptest! {
        #![proptest_config(crate::seeded!())]

        #[test]
        fn absent_and_empty_merge_alike(a in maps()) {
            prop_assert_eq!(merge([&Map::new(), &a, &Map::new()]), merge([&a]));
            prop_assert_eq!(merge([&Map::new()]), None);
        }

        #[test]
        fn the_selector_wins_and_nothing_else_is_lost(a in maps(), b in maps(), selector in maps()) {
            let merged = labels([&a, &b], &selector).unwrap_or_default();
            for key in a.keys().chain(b.keys()).chain(selector.keys()) {
                prop_assert_eq!(merged.get(key), selector.get(key).or(b.get(key)).or(a.get(key)));
            }
        }
    }
}
