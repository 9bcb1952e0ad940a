//! Keeps a generated object as planned, and sends nothing when it already is.
//!
//! Server-side apply removes the keys that we no longer set and keeps other people's. Whether to
//! send one is decided here: a digest of the last plan, kept on the object, shows that the plan
//! changed, and a comparison with the cache shows that the object did.
//!
//! A new object is sent as a plain create, which costs the server a third less. An apply cannot
//! remove what a create has set, so those fields are taken over when the plan first changes shape.
//! Until then a new value is a merge patch, which is cheaper too.

use std::sync::Arc;

use kube::{ResourceExt, core::ObjectMeta};
use serde::Serialize;
use serde_json::{Value, json};
use tracing::debug;

use super::{
    drift,
    handover::{Predecessor, inherit_fields},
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

/// The [`shape`] of the plan that created the object, until its fields are taken over.
const CREATED_AS: &str = "ballast.dev/created-as";

/// The generation at which a [`Fit::Exact`] field held only the plan and the server's defaults.
const EXACT_AT: &str = "ballast.dev/exact-at";

/// How closely the live object must follow the plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    /// Our fields hold; other people may add theirs.
    Shared,
    /// This top-level field is ours alone, and additions to it are removed. Editing it must
    /// raise the object's generation, which tells an addition from a default.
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
            let shape = shape(&planned)?;
            planned.annotations_mut().insert(CREATED_AS.to_owned(), shape);
            planned
                .annotations_mut()
                .extend((fit != Fit::Shared).then(|| (EXACT_AT.to_owned(), "1".to_owned())));
            debug!(kind = cache.kind().name(), name = %key, "creating");
            return Ok(Applied { object: write::generated(pass, cache, &planned).await?, written: true });
        };
        check_is_ours(live.meta(), planned.meta())?;
        if is_paused(live.meta()) {
            return Ok(Applied { object: live, written: false });
        }
        let is_replanned = annotation(live.meta(), APPLIED) != annotation(planned.meta(), APPLIED);
        let live = match annotation(live.meta(), CREATED_AS) {
            _ if !is_applied(live.meta()) => {
                inherit_fields(pass, cache, live, Predecessor::OldOperator).await?
            }
            Some(created_as) if is_replanned && created_as != shape(&planned)? => {
                inherit_fields(pass, cache, live, Predecessor::OurCreate).await?
            }
            _ => live,
        };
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
    let (mut wanted, mut found) = (json(&planned)?, json(&*live)?);
    let mut applied = Applied { object: live, written: false };

    if let Fit::Exact(field) = fit
        && found.get(field) != wanted.get(field)
    {
        let live = applied.object.meta();
        let is_untouched =
            annotation(live, EXACT_AT) == generation(live).as_deref() && drift::contains(&found, &wanted);
        if !is_untouched {
            let value = wanted.get(field).unwrap_or(&Value::Null);
            applied = Applied {
                object: write::field(pass, cache, live, &format!("/{field}"), value).await?,
                written: true,
            };
            found = json(&*applied.object)?;
        }
        if found.get(field) != wanted.get(field) {
            planned
                .annotations_mut()
                .extend(generation(applied.object.meta()).map(|at| (EXACT_AT.to_owned(), at)));
            wanted = json(&planned)?;
        }
    }
    if !drift::contains(&found, &wanted) {
        debug!(kind = cache.kind().name(), name = %key, "updating");
        let live = applied.object.meta();
        let has_its_first_shape = annotation(live, CREATED_AS) == Some(&shape(&planned)?);
        let object = if has_its_first_shape && take_out_lists(&mut wanted, &found) {
            write::merge(pass, cache, live, wanted).await?
        } else {
            // Without the UID, an apply would bring back an object that only a late cache still shows.
            let meta = planned.meta_mut();
            (meta.uid, meta.resource_version) = (live.uid.clone(), live.resource_version.clone());
            write::server_side(pass, cache, &key, &planned).await?
        };
        applied = Applied { object, written: true };
    }
    if applied.written {
        pass.note_rewrite();
    }
    Ok(applied)
}

/// Returns whether they all hold. A merge patch would replace one whole, with others' items in it.
fn take_out_lists(wanted: &mut Value, found: &Value) -> bool {
    let mut all_hold = true;
    wanted.as_object_mut().into_iter().for_each(|fields| {
        fields.retain(|key, field| {
            let found = found.get(key).unwrap_or(&Value::Null);
            all_hold &=
                if field.is_array() { drift::contains(found, field) } else { take_out_lists(field, found) };
            !field.is_array()
        })
    });
    all_hold
}

fn generation(meta: &ObjectMeta) -> Option<String> {
    meta.generation.map(|generation| generation.to_string())
}

/// Without its type, which the items of a list may lack.
fn json(object: &impl Serialize) -> Result<Value, ApiError> {
    let mut value = serde_json::to_value(object)?;
    value
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|key, _| key != "apiVersion" && key != "kind"));
    Ok(value)
}

/// A digest of the plan's keys, and of its lists whole: any value there may identify an item.
fn shape(planned: &impl Serialize) -> Result<String, ApiError> {
    fn drop_scalars(value: &mut Value) {
        match value {
            Value::Object(fields) => fields.values_mut().for_each(drop_scalars),
            Value::Array(_) | Value::Null => {}
            scalar => *scalar = true.into(),
        }
    }
    let mut keys = json(planned)?;
    drop_scalars(&mut keys);
    digest_of(&keys)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_changes_whenever_an_apply_could_remove_something() {
        let of = |plan: Value| shape(&plan).unwrap();
        let created = of(json!({"data": {"a": "x"}, "ports": [{"port": 1}]}));
        assert_eq!(of(json!({"data": {"a": "y"}, "ports": [{"port": 1}]})), created);
        assert_ne!(of(json!({"data": {"b": "x"}, "ports": [{"port": 1}]})), created);
        assert_ne!(of(json!({"data": {"a": null}, "ports": [{"port": 1}]})), created);
        assert_ne!(of(json!({"data": {"a": "x"}, "ports": [{"port": 2}]})), created);
    }
}
