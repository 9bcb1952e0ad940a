//! Takes over the fields that were set in another way than by our apply.
//!
//! Server-side apply removes only what the same manager applied before. Without this step, all
//! that the old operator wrote and we do not, such as a helper container, would stay for ever.

use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube::core::{ObjectMeta, params::GetParams};
use serde::Deserialize;
use serde_json::json;

use super::write;
use crate::{
    api::{Key, Verb},
    cache::{Cache, Cached, ReadError},
    reconcile::Pass,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Predecessor {
    /// Whoever set the owner reference.
    OldOperator,
    OurCreate,
}

/// Other managers keep their fields.
pub(super) async fn inherit_fields<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    live: Arc<K>,
    predecessor: Predecessor,
) -> Result<Arc<K>, ReadError> {
    #[derive(Deserialize)]
    struct Object {
        metadata: ObjectMeta,
    }

    // Caches hold no managedFields.
    let Key { namespace, name } = Key::of(live.meta());
    let request = cache.kind().requests(namespace.as_deref()).get_metadata(&name, &GetParams::default());
    let entries =
        pass.server.call::<Object>(Verb::Get, request).await?.metadata.managed_fields.unwrap_or_default();

    let is_inherited = |entry: &ManagedFieldsEntry| {
        let sets_owner =
            entry.fields_v1.as_ref().is_some_and(|f| f.0.pointer("/f:metadata/f:ownerReferences").is_some());
        entry.subresource.is_none()
            && (sets_owner && predecessor == Predecessor::OldOperator
                || entry.manager.as_deref() == Some(pass.server.manager))
    };
    let (inherited, mut kept): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_inherited);
    if inherited.is_empty() {
        return Ok(live);
    }
    let mut fields = json!({});
    inherited
        .into_iter()
        .filter_map(|entry| entry.fields_v1)
        .for_each(|set| write::overlay(&mut fields, set.0));
    kept.push(ManagedFieldsEntry {
        manager: Some(pass.server.manager.to_owned()),
        operation: Some("Apply".to_owned()),
        api_version: Some(cache.kind().resource.api_version.clone()),
        fields_type: Some("FieldsV1".to_owned()),
        fields_v1: Some(FieldsV1(fields)),
        ..ManagedFieldsEntry::default()
    });
    write::field(pass, cache, live.meta(), "/metadata/managedFields", &kept).await
}
