//! IAM policies. The server reorders their lists and drops repeats, so all of them are sets here.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

const S3_ARN: &str = "arn:aws:s3:::";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    #[serde(rename = "ID", alias = "Id", default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(rename = "Version", default)]
    version: Version,
    #[serde(rename = "Statement", deserialize_with = "statements")]
    pub statements: BTreeSet<Statement>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Version {
    #[default]
    #[serde(rename = "2012-10-17", alias = "")]
    Only,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
pub struct Statement {
    /// A comment, which the server ignores when it drops repeats.
    #[serde(default, skip_serializing)]
    sid: Ignored,
    pub effect: Effect,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub principal: BTreeMap<String, Texts>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "texts")]
    pub action: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "texts")]
    pub not_action: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "resources")]
    pub resource: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "resources")]
    pub not_resource: BTreeSet<String>,
    /// By operator, and then by key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub condition: BTreeMap<String, BTreeMap<String, Texts>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Effect {
    Allow,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Texts(#[serde(deserialize_with = "texts")] pub BTreeSet<String>);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
struct Ignored;

impl From<String> for Ignored {
    fn from(_: String) -> Self {
        Self
    }
}

impl From<&str> for Texts {
    fn from(text: &str) -> Self {
        Self([text.to_owned()].into())
    }
}

impl Document {
    pub fn new(id: &str, statements: impl IntoIterator<Item = Statement>) -> Self {
        Self { id: id.to_owned(), version: Version::Only, statements: statements.into_iter().collect() }
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Statement {
    /// `paths` are buckets, or patterns for the objects in them.
    pub fn new(effect: Effect, actions: &[&str], paths: &[&str]) -> Self {
        Self {
            sid: Ignored,
            effect,
            principal: BTreeMap::new(),
            action: actions.iter().map(ToString::to_string).collect(),
            not_action: BTreeSet::new(),
            resource: paths.iter().map(|path| format!("{S3_ARN}{path}")).collect(),
            not_resource: BTreeSet::new(),
            condition: BTreeMap::new(),
        }
    }

    /// Any user may make service accounts for itself unless this says no. They would outlive a new secret.
    pub fn no_service_accounts() -> Self {
        Self::new(Effect::Deny, &["admin:CreateServiceAccount"], &[])
    }

    pub fn buckets(&self) -> impl Iterator<Item = &str> {
        self.resource.iter().filter_map(|arn| arn.strip_prefix(S3_ARN)?.split('/').next())
    }
}

/// Anything that takes a list also takes its one item.
fn items<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Value>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    })
}

fn statements<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<Statement>, D::Error> {
    items(deserializer)?
        .into_iter()
        .map(|item| serde_json::from_value(item).map_err(serde::de::Error::custom))
        .collect()
}

fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    let text = |item| match item {
        Value::String(text) => Ok(text),
        Value::Bool(_) | Value::Number(_) => Ok(item.to_string()),
        _ => Err(serde::de::Error::custom("expected a string, or a list of strings")),
    };
    items(deserializer)?.into_iter().map(text).collect()
}

fn resources<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    Ok(texts(deserializer)?
        .into_iter()
        .map(|arn| if arn == "*" { format!("{S3_ARN}*") } else { arn })
        .collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_of_one_policy_are_equal_and_a_typo_is_refused() {
        let read = serde_json::from_value::<Document>;
        let short = json!({"Sid": "a", "Effect": "Allow", "Action": "s3:*", "Resource": "*", "Condition": {"Bool": {"k": true}}});
        let long = json!({"Effect": "Allow", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"], "Condition": {"Bool": {"k": ["true"]}}});
        assert_eq!(
            read(json!({"Statement": short})).unwrap(),
            read(json!({"Version": "2012-10-17", "Statement": [long, long]})).unwrap()
        );
        let error = read(json!({"Statement": {"Effect": "Allow", "Conditon": {}}})).unwrap_err();
        assert!(error.to_string().contains("unknown field `Conditon`"));
    }
}
