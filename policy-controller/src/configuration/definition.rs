//! An object's definition, once any template in it has been rendered, and objects as JSON.

use std::{
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use common::{
    api::{Key, Kind},
    objects::metadata::LAST_APPLIED,
};
use kube::core::DynamicObject;
use serde_json::{Map, Value};

use super::{inventory::MARKS, mask::Secrets};

pub type Fields = Map<String, Value>;

pub struct Definition {
    pub body: Fields,
    pub secrets: Secrets,
    /// Of the body, and only for this process.
    pub digest: u64,
}

/// Keyed at random, so that nobody can craft a collision.
pub static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

impl Definition {
    /// `secrets` are those that went into rendering it.
    pub fn new(body: Fields, mut secrets: Secrets) -> Self {
        if text(body.get("kind")) == Some("Secret") {
            secrets.add_values_of(&body);
        }
        Self { digest: HASHER.hash_one(&body), body, secrets }
    }

    /// The object to create.
    pub fn instantiate(&self, kind: &Kind, key: &Key) -> Result<DynamicObject, InvalidMetadata> {
        let mut body = self.body.clone();
        if let Some(metadata) = body.get_mut("metadata") {
            common::objects::manifests::drop_nulls(metadata);
        }
        let mut object = typed(kind, body)?;
        (object.metadata.namespace, object.metadata.name) = (key.namespace.clone(), Some(key.name.clone()));
        Ok(object)
    }

    /// Says which label or annotation is not text, in the words that tools match on.
    pub fn check_metadata(&self) -> Result<(), String> {
        for (field, word) in [("annotations", "annotation"), ("labels", "label")] {
            let map = self.body.get("metadata").and_then(|metadata| metadata.get(field)?.as_object());
            for (key, value) in map.into_iter().flatten() {
                let go_type = match value {
                    Value::String(_) | Value::Null => continue,
                    Value::Bool(_) => "bool",
                    Value::Number(number) if number.is_f64() => "float64",
                    Value::Number(_) => "int64",
                    Value::Array(_) => "[]interface {}",
                    Value::Object(_) => "map[string]interface {}",
                };
                return Err(format!(
                    "invalid {word}, error: contains non-string value in the map under key {key:?}: \
                     {value} is of the type {go_type}, expected string"
                ));
            }
        }
        Ok(())
    }
}

/// Without surrounding white space, and `None` if that is all.
pub fn text(value: Option<&Value>) -> Option<&str> {
    value?.as_str().map(str::trim).filter(|text| !text.is_empty())
}

#[derive(Debug, thiserror::Error)]
#[error("its metadata is not valid; labels and annotations must be maps of quoted text")]
pub struct InvalidMetadata;

pub fn typed(kind: &Kind, mut fields: Fields) -> Result<DynamicObject, InvalidMetadata> {
    name_kind(kind, &mut fields);
    serde_json::from_value(fields.into()).map_err(|_| InvalidMetadata)
}

pub fn untyped(kind: &Kind, object: &DynamicObject) -> Fields {
    let mut fields = object.data.as_object().cloned().unwrap_or_default();
    fields.insert("metadata".to_owned(), serde_json::to_value(&object.metadata).unwrap_or_default());
    // The items of a list do not say what they are.
    name_kind(kind, &mut fields);
    fields
}

/// As templates see it: they might copy our marks onto other objects.
pub fn unmarked(kind: &Kind, object: &DynamicObject) -> Fields {
    let mut fields = untyped(kind, object);
    drop_annotations(&mut fields, &MARKS);
    fields
}

/// Without what any update may change, or only tools write.
pub fn essence(mut fields: Fields) -> Fields {
    drop_annotations(&mut fields, &MARKS);
    drop_annotations(&mut fields, &[LAST_APPLIED]);
    fields.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("generation"));
    fields
}

fn drop_annotations(fields: &mut Fields, keys: &[&str]) {
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
    {
        annotations.retain(|key, _| !keys.contains(&key.as_str()));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
}

fn name_kind(kind: &Kind, fields: &mut Fields) {
    fields.insert("apiVersion".to_owned(), kind.resource.api_version.clone().into());
    fields.insert("kind".to_owned(), kind.name().into());
}
