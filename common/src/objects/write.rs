//! Single writes. Each names the version that it was planned from, so a stale plan is refused,
//! and each reply goes into the cache. Deleting is in [`super::prune`], and nowhere else.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Event;
use kube::core::{
    ObjectMeta,
    params::{Patch, PatchParams, PostParams, ValidationDirective},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    api::{ApiError, Built, Key, Kind, Verb},
    cache::{Cache, Cached, ReadError, Undecodable},
    reconcile::Pass,
};

/// Creates the object, unless one of that name exists. An unknown field is an error.
pub async fn create<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
) -> Result<Arc<K>, ReadError> {
    post(pass, cache, object, ValidationDirective::Strict).await
}

/// Creates an object of our own making, in which the server need not look for stray fields.
pub(super) async fn generated<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
) -> Result<Arc<K>, ReadError> {
    post(pass, cache, object, ValidationDirective::Ignore).await
}

async fn post<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
    validation: ValidationDirective,
) -> Result<Arc<K>, ReadError> {
    let requests = cache.kind().requests(object.meta().namespace.as_deref());
    let request =
        requests.create(&post_params(pass, false), serde_json::to_vec(object).map_err(ApiError::from)?);
    let reply = pass.server.send(Verb::Create, validated(request, validation)).await?;
    Ok(cache.written(pass, &reply)??)
}

/// Records a core Event that something depends on, as the controller.
pub async fn event(pass: &Pass, event: &Event) -> Result<(), ApiError> {
    let namespace = event.metadata.namespace.as_deref();
    pass.server.as_controller().create(&Kind::of::<Event>(), namespace, event).await.map(drop)
}

/// Whether the server would accept [`create`].
pub async fn try_create<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
) -> Result<(), ApiError> {
    let requests = cache.kind().requests(object.meta().namespace.as_deref());
    pass.server
        .send(Verb::Create, requests.create(&post_params(pass, true), serde_json::to_vec(object)?))
        .await
        .map(drop)
}

/// Replaces the object whose resourceVersion `object` carries. An unknown field is an error.
pub async fn replace<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
) -> Result<Arc<K>, ReadError> {
    let reply = put(pass, cache, object, false).await?;
    pass.note_rewrite();
    Ok(cache.written(pass, &reply)??)
}

/// What [`replace`] would store, after defaulting and admission.
pub async fn preview<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
) -> Result<K, ApiError> {
    let mut previewed: K = serde_json::from_str(&put(pass, cache, object, true).await?)?;
    previewed.meta_mut().managed_fields = None;
    Ok(previewed)
}

/// Sends a JSON merge patch, in which null removes a key.
pub async fn merge<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    patch: Value,
) -> Result<Arc<K>, ReadError> {
    let reply = send_merge(pass, cache, object, patch, false).await?;
    Ok(cache.written(pass, &reply)??)
}

/// Whether the server would accept [`merge`].
pub async fn try_merge<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    patch: Value,
) -> Result<(), ApiError> {
    send_merge(pass, cache, object, patch, true).await.map(drop)
}

/// Replaces one field whole. `path` is a JSON pointer.
pub async fn field<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    path: &str,
    value: &impl Serialize,
) -> Result<Arc<K>, ReadError> {
    Ok(set(pass, cache, object, None, path, value).await??)
}

/// Replaces one field whole, through a subresource.
pub async fn subresource_field<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    (subresource, path): (&str, &str),
    value: &impl Serialize,
) -> Result<Arc<K>, ReadError> {
    Ok(set(pass, cache, object, Some(subresource), path, value).await??)
}

/// Replaces the status whole. The rest of the object need not decode.
pub async fn status<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    status: &impl Serialize,
) -> Result<Result<Arc<K>, Arc<Undecodable>>, ApiError> {
    set(pass, cache, object, Some("status"), "/status", status).await
}

/// A forced server-side apply. `body` carries its own UID and resourceVersion.
pub(super) async fn server_side<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    key: &Key,
    body: &impl Serialize,
) -> Result<Arc<K>, ReadError> {
    // To look for stray fields, which ours never have, the server would parse the body twice.
    let params = PatchParams::apply(pass.server.manager).force().validation_ignore();
    let request =
        cache.kind().requests(key.namespace.as_deref()).patch(&key.name, &params, &Patch::Apply(body));
    let reply = pass.server.send(Verb::Patch, request).await?;
    Ok(cache.written(pass, &reply)??)
}

async fn set<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    subresource: Option<&str>,
    path: &str,
    value: &impl Serialize,
) -> Result<Result<Arc<K>, Arc<Undecodable>>, ApiError> {
    // Replacing the version makes a mismatch a 409, where a `test` would make it a 422.
    let patch = Patch::<()>::Json(serde_json::from_value(json!([
        {"op": "replace", "path": "/metadata/resourceVersion", "value": object.resource_version},
        {"op": "add", "path": path, "value": serde_json::to_value(value)?},
    ]))?);
    let params = PatchParams {
        field_manager: Some(pass.server.manager.to_owned()),
        field_validation: Some(ValidationDirective::Ignore),
        ..PatchParams::default()
    };
    let Key { namespace, name } = Key::of(object);
    let requests = cache.kind().requests(namespace.as_deref());
    let request = match subresource {
        Some(subresource) => requests.patch_subresource(subresource, &name, &params, &patch),
        None => requests.patch(&name, &params, &patch),
    };
    cache.written(pass, &pass.server.send(Verb::Patch, request).await?)
}

async fn send_merge<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &ObjectMeta,
    mut patch: Value,
    dry_run: bool,
) -> Result<String, ApiError> {
    overlay(&mut patch, json!({"metadata": {"resourceVersion": object.resource_version}}));
    let params = PatchParams {
        dry_run,
        field_manager: Some(pass.server.manager.to_owned()),
        ..PatchParams::default()
    };
    let Key { namespace, name } = Key::of(object);
    let request = cache.kind().requests(namespace.as_deref()).patch(&name, &params, &Patch::Merge(patch));
    pass.server.send(Verb::Patch, request).await
}

/// Merges objects key by key; any other value replaces what was there.
pub(super) fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            top.into_iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value));
        }
        (base, top) => *base = top,
    }
}

async fn put<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    object: &K,
    dry_run: bool,
) -> Result<String, ApiError> {
    let Key { namespace, name } = Key::of(object.meta());
    let requests = cache.kind().requests(namespace.as_deref());
    let request = requests.replace(&name, &post_params(pass, dry_run), serde_json::to_vec(object)?);
    pass.server.send(Verb::Update, validated(request, ValidationDirective::Strict)).await
}

fn post_params(pass: &Pass, dry_run: bool) -> PostParams {
    PostParams { dry_run, field_manager: Some(pass.server.manager.to_owned()) }
}

/// kube has no parameter for this on a POST or a PUT.
fn validated(request: Built, validation: ValidationDirective) -> Built {
    let mut request = request?;
    let uri = format!("{}&fieldValidation={}", request.uri(), validation.as_str()).parse::<http::Uri>();
    *request.uri_mut() = uri.map_err(|error| kube::core::request::Error::BuildRequest(error.into()))?;
    Ok(request)
}
