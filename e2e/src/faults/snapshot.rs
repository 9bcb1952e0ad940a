//! The state of a cluster, less what differs between two equally good runs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use common::objects::text::shorten;
use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::user::{items, text};

/// Fields that record how an object came to be, or that the server chooses at random.
const INCIDENTAL: &[&str] = &[
    "ballast.dev/applied",
    "ballast.dev/created-as",
    "ballast.dev/exact-at",
    "ballast.dev/peer-revision",
    "ballast.dev/replaces",
    "ballast.dev/template",
    "clusterIP",
    "clusterIPs",
    "controller-revision-hash",
    "diff",
    "generation",
    "history",
    "lastEvaluatedGeneration",
    "managedFields",
    "nodePort",
    "repairedAt",
    "resourceVersion",
    "revision",
    "targetVersion",
    "waitingOnReady",
];

/// Values that are made anew in each run, of which only the presence counts.
const FRESH: [&str; 3] = ["AWS_SECRET_ACCESS_KEY", "private.key", "public.crt"];

/// Each field of each object, by the object's name and a JSON pointer.
#[derive(Clone, Default, PartialEq)]
pub struct Snapshot(BTreeMap<String, String>);

/// Such as `Secret default/root`.
pub fn name_of(object: &Value) -> String {
    format!("{} {}", text(&object["kind"]), path_of(object))
}

/// As [`crate::user::User`] takes it.
pub fn path_of(object: &Value) -> String {
    let name = text(&object["metadata"]["name"]);
    object["metadata"]["namespace"]
        .as_str()
        .map_or(name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

impl Snapshot {
    /// A UID becomes its object's name, so that a reference to a predecessor shows.
    pub fn of(objects: &[Value]) -> Self {
        let names =
            objects.iter().map(|object| (text(&object["metadata"]["uid"]), name_of(object))).collect();
        let mut snapshot = Self::default();
        objects.iter().for_each(|object| snapshot.add(name_of(object) + " ", &essence(object), &names));
        snapshot
    }

    /// Adds something that is not in Kubernetes.
    pub fn note(&mut self, name: &str, value: &Value) {
        self.add(format!("{name} "), value, &HashMap::new());
    }

    /// Fields whose names hold one of `ignored` may differ.
    pub fn ensure_same_as(&self, expected: &Self, ignored: &[&str]) -> Result<()> {
        let counts = |field: &&String| !ignored.iter().any(|part| field.contains(part));
        let fields: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).filter(counts).collect();
        let said = |snapshot: &Self, field| {
            shorten(snapshot.0.get(field).map_or("absent", String::as_str), 200).into_owned()
        };
        // Of an object that one side lacks, one field is enough.
        let is_in_both = |field: &str| {
            let kind = format!("{} /kind", field.split(" /").next().unwrap_or_default());
            self.0.contains_key(&kind) == expected.0.contains_key(&kind)
        };
        let differences: Vec<_> = fields
            .into_iter()
            .filter(|field| self.0.get(*field) != expected.0.get(*field))
            .filter(|field| is_in_both(field) || field.ends_with(" /kind"))
            .take(8)
            .map(|field| format!("{field} is {}, not {}", said(self, field), said(expected, field)))
            .collect();
        ensure!(
            differences.is_empty(),
            "the state differs from the clean run's:\n  {}",
            differences.join("\n  ")
        );
        Ok(())
    }

    fn add(&mut self, field: String, value: &Value, names: &HashMap<&str, String>) {
        let leaf = match value {
            Value::Object(fields) => {
                for (key, value) in fields.iter().filter(|(key, _)| !INCIDENTAL.contains(&key.as_str())) {
                    let present = Value::from("present");
                    let value = if FRESH.contains(&key.as_str()) { &present } else { value };
                    self.add(format!("{field}/{key}"), value, names);
                }
                return;
            }
            Value::Array(items) => {
                return items
                    .iter()
                    .zip(0..)
                    .for_each(|(item, n)| self.add(format!("{field}/{n}"), item, names));
            }
            Value::String(text) if text.parse::<Timestamp>().is_ok() => "a time".to_owned(),
            Value::String(uid) if names.contains_key(uid.as_str()) => {
                format!("the UID of {}", names[uid.as_str()])
            }
            other => other.to_string(),
        };
        self.0.insert(field, leaf);
    }
}

fn essence(object: &Value) -> Value {
    let (mut object, generation) = (object.clone(), &object["metadata"]["generation"]);
    let Some(fields) = object.as_object_mut() else { return object };
    let group = text(&fields["apiVersion"]).split('/').next().unwrap_or_default();
    if !group.contains('.') || group.ends_with(".k8s.io") {
        // Kubernetes' own controllers write it.
        fields.remove("status");
    }
    let name = text(&fields["metadata"]["name"]);
    if ["policy-inventory-", "trust-history-"].iter().any(|prefix| name.starts_with(prefix)) {
        // It holds UIDs and times. What it is for shows in later acts.
        fields.retain(|key, _| key != "data" && key != "binaryData");
    }
    if let Some(status) = fields.get_mut("status") {
        let is_current = |record: &Value| Value::from(record["observedGeneration"] == *generation);
        let by_type = |condition: &Value| {
            let mut condition = condition.clone();
            condition["observedGeneration"] = is_current(&condition);
            (text(&condition["type"]).to_owned(), condition)
        };
        status["conditions"] = items(&status["conditions"]).iter().map(by_type).collect();
        status["observedGeneration"] = is_current(status);
    }
    object
}
