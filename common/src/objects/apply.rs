//! Keeps a generated object as planned, and sends nothing when it already is.
//!
//! Server-side apply removes the keys that we no longer set and keeps other people's. Whether to
//! send one is decided here: a digest of the last plan, kept on the object, shows that the plan
//! changed, and a comparison with the cache shows that the object did.

use std::sync::Arc;

use kube::{ResourceExt, core::ObjectMeta};
use serde::Serialize;
use serde_json::{Value, json};
use tracing::debug;

use super::{
    drift, handover,
    metadata::{annotation, controller_of},
    text::digest,
    write,
};
use crate::{
    api::{ApiError, Key},
    cache::{Cache, Cached},
    reconcile::{Failure, Pass, is_paused},
};

const APPLIED: &str = "ballast.dev/applied";

/// No live object has this version. The server ignores it on create and refuses it on update,
/// so an apply that expects to create cannot overwrite an object that has only just appeared.
const ONLY_CREATE: &str = "1";

/// How closely the live object must follow the plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    /// Our fields hold; other people may add theirs.
    Shared,
    /// This top-level field is ours alone, and additions to it are removed. The plan must spell
    /// out whatever the server would default in it.
    Exact(&'static str),
}

pub struct Applied<K> {
    pub object: Arc<K>,
    pub written: bool,
}

/// Whether Ballast has applied this object.
pub fn is_applied(meta: &ObjectMeta) -> bool {
    annotation(meta, APPLIED).is_some()
}

/// Makes someone else's object ours to [`apply`], at the user's request. `patch` is merged in too.
pub async fn adopt<K: Cached>(
    pass: &Pass,
    cache: &Cache<K>,
    live: &ObjectMeta,
    mut patch: Value,
) -> Result<(), Failure> {
    write::overlay(&mut patch, json!({"metadata": {"annotations": {APPLIED: "adopted"}}}));
    write::merge(pass, cache, live, patch).await?;
    Ok(())
}

#[derive(Debug, PartialEq)]
pub enum Difference {
    Absent,
    /// These fields would be set.
    Fields(Vec<String>),
    /// Something would be removed, or only our record of the plan would be written.
    Bookkeeping,
    None,
}

/// What [`apply`] would do, without doing it.
pub async fn difference<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    planned: &K,
) -> Result<Difference, Failure> {
    let key = Key::of(planned.meta());
    let Some(live) = cache.get(pass, &key).await? else { return Ok(Difference::Absent) };
    check_is_ours(live.meta(), planned.meta())
        .map_err(|failure| failure.context(format_args!("{} {key}", cache.kind().name())))?;
    Ok(match drift::fields(&json(&*live)?, &json(planned)?) {
        _ if is_paused(live.meta()) => Difference::None,
        fields if !fields.is_empty() => Difference::Fields(fields),
        _ if annotation(live.meta(), APPLIED) == Some(&digest_of(planned)?) => Difference::None,
        _ => Difference::Bookkeeping,
    })
}

pub async fn apply<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    mut planned: K,
    fit: Fit,
) -> Result<Applied<K>, Failure> {
    let key = Key::of(planned.meta());
    let described = |failure: Failure| failure.context(format_args!("{} {key}", cache.kind().name()));
    let applied = async {
        let live = cache.get(pass, &key).await?;
        let plan_digest = digest_of(&planned)?;
        planned.annotations_mut().insert(APPLIED.to_owned(), plan_digest);

        let Some(live) = live else {
            planned.meta_mut().resource_version = Some(ONLY_CREATE.to_owned());
            debug!(kind = cache.kind().name(), name = %key, "creating");
            return Ok(Applied {
                object: write::server_side(pass, cache, &key, &planned).await?,
                written: true,
            });
        };
        check_is_ours(live.meta(), planned.meta())?;
        if is_paused(live.meta()) {
            return Ok(Applied { object: live, written: false });
        }
        let live =
            if is_applied(live.meta()) { live } else { handover::inherit_fields(pass, cache, live).await? };
        update(pass, cache, live, planned, fit).await
    };
    applied.await.map_err(described)
}

async fn update<K: Cached + Serialize>(
    pass: &Pass,
    cache: &Cache<K>,
    live: Arc<K>,
    mut planned: K,
    fit: Fit,
) -> Result<Applied<K>, Failure> {
    let key = Key::of(planned.meta());
    let wanted = json(&planned)?;
    let mut found = json(&*live)?;
    let mut applied = Applied { object: live, written: false };

    if !drift::contains(&found, &wanted) {
        debug!(kind = cache.kind().name(), name = %key, "updating");
        planned.meta_mut().resource_version = applied.object.resource_version();
        applied = Applied { object: write::server_side(pass, cache, &key, &planned).await?, written: true };
        found = json(&*applied.object)?;
    }
    if let Fit::Exact(field) = fit
        && found.get(field) != wanted.get(field)
    {
        let value = wanted.get(field).unwrap_or(&Value::Null);
        let object = write::field(pass, cache, applied.object.meta(), &format!("/{field}"), value).await?;
        applied = Applied { object, written: true };
    }
    if applied.written {
        pass.note_rewrite();
    }
    Ok(applied)
}

fn json(object: &impl Serialize) -> Result<Value, ApiError> {
    Ok(serde_json::to_value(object)?)
}

/// A short digest of anything that serializes.
pub fn digest_of(planned: &impl Serialize) -> Result<String, ApiError> {
    Ok(digest(serde_json::to_vec(planned)?))
}

/// The owner's UID is not compared: a namesake that was recreated or restored takes its place.
fn check_is_ours(live: &ObjectMeta, planned: &ObjectMeta) -> Result<(), Failure> {
    let whose = match (controller_of(live), controller_of(planned)) {
        (Some(live), Some(planned)) if (&live.kind, &live.name) == (&planned.kind, &planned.name) => {
            return Ok(());
        }
        (None, _) if is_applied(live) => return Ok(()),
        (Some(other), _) => format!("belongs to {} {}", other.kind, other.name),
        (None, _) => "was not made by this controller".to_owned(),
    };
    Err(Failure::blocked(
        "NotOurs",
        format!("it exists and {whose}; delete or rename it to let us create ours"),
    ))
}
