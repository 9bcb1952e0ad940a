//! Decodes one object at a time, so that a bad one spoils neither its list nor its watch.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::core::ObjectMeta;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::api::{ApiError, Key};

pub(crate) type Decoded<K> = Result<Arc<K>, Arc<Undecodable>>;

/// An object that exists but does not fit its type, with enough of it to report on.
#[derive(Debug, thiserror::Error)]
#[error("{kind} {} cannot be read: {cause}; correct that field", Key::of(.meta))]
pub struct Undecodable {
    kind: String,
    cause: String,
    pub(crate) meta: ObjectMeta,
    pub(crate) status: Option<Box<RawValue>>,
}

/// A resourceVersion. Those of one kind are integers that grow with every write.
pub(super) type Version = u64;

pub(super) fn version(text: &str) -> Result<Version, ApiError> {
    let unordered = |_| ApiError::Refused(format!("resourceVersion {text:?} is not a number"));
    text.parse().map_err(unordered)
}

/// Just enough of an object to tell whether it is news.
pub(super) struct Header {
    pub key: Key,
    pub version: Version,
}

impl Header {
    pub fn read(json: &str) -> Result<Self, ApiError> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            namespace: Option<String>,
            name: String,
            resource_version: String,
        }
        let Metadata { namespace, name, resource_version } = serde_json::from_str::<Object>(json)?.metadata;
        Ok(Self { key: Key { namespace, name }, version: version(&resource_version)? })
    }
}

pub(super) fn labels(json: &str) -> Result<BTreeMap<String, String>, ApiError> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        labels: Option<BTreeMap<String, String>>,
    }
    Ok(serde_json::from_str::<Object>(json)?.metadata.labels.unwrap_or_default())
}

pub(super) fn decode<K: Clone + DeserializeOwned>(
    kind: &str,
    json: &str,
    trim: impl FnOnce(&mut K),
) -> Result<Decoded<K>, ApiError> {
    match serde_json::from_str::<K>(json) {
        Ok(mut object) => {
            trim(&mut object);
            // A parsed list has room for four items at least. A clone has none to spare.
            Ok(Ok(Arc::new(object.clone())))
        }
        Err(_) => Ok(Err(Arc::new(undecodable::<K>(kind, json)?))),
    }
}

fn undecodable<K: DeserializeOwned>(kind: &str, json: &str) -> Result<Undecodable, ApiError> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
        status: Option<Box<RawValue>>,
    }
    // Not ObjectMeta: its managedFields nest as deeply as the object that just failed.
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        namespace: Option<String>,
        name: Option<String>,
        uid: Option<String>,
        resource_version: Option<String>,
        generation: Option<i64>,
        deletion_timestamp: Option<Time>,
        annotations: Option<BTreeMap<String, String>>,
    }

    // Tracking the path is slow, so only this second attempt does it.
    let retried = serde_path_to_error::deserialize::<_, K>(&mut serde_json::Deserializer::from_str(json));
    let cause = retried.err().map(|error| {
        // The position shifts with every status write, and would make the message change too.
        let position = format!(" at line {} column {}", error.inner().line(), error.inner().column());
        error.to_string().replace(&position, "")
    });
    let Object { metadata, status } = serde_json::from_str(json)?;
    let meta = ObjectMeta {
        namespace: metadata.namespace,
        name: metadata.name,
        uid: metadata.uid,
        resource_version: metadata.resource_version,
        generation: metadata.generation,
        deletion_timestamp: metadata.deletion_timestamp,
        annotations: metadata.annotations,
        ..ObjectMeta::default()
    };
    Ok(Undecodable { kind: kind.to_owned(), cause: cause.unwrap_or_default(), meta, status })
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::apps::v1::StatefulSet;
    use kube::core::DynamicObject;

    use super::*;

    #[test]
    fn a_bad_field_is_named_and_the_identity_survives() {
        let json = r#"{"metadata":{"namespace":"a","name":"b","uid":"u"},"spec":{"replicas":"x"}}"#;
        let error = decode::<StatefulSet>("StatefulSet", json, |_| ()).unwrap().unwrap_err();
        assert_eq!(
            error.to_string(),
            "StatefulSet a/b cannot be read: spec.replicas: invalid type: string \"x\", \
             expected i32; correct that field"
        );
        assert_eq!(error.meta.uid.as_deref(), Some("u"));
    }

    #[test]
    fn nesting_past_the_parsers_limit_fails_only_that_object() {
        let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
        let json = format!(r#"{{"metadata":{{"name":"b","resourceVersion":"7"}},"spec":{deep}}}"#);
        assert_eq!(Header::read(&json).unwrap().version, 7);
        assert!(decode::<DynamicObject>("Deep", &json, |_| ()).unwrap().is_err());
    }
}
