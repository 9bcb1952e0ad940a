//! Go reads field names in any case, so policies that no API server has checked rely on that.

use serde_json::Value;

const FIELDS: [&str; 14] = [
    "complianceType",
    "customMessage",
    "evaluationInterval",
    "matchExpressions",
    "matchLabels",
    "metadataComplianceType",
    "namespaceSelector",
    "objectDefinition",
    "objectSelector",
    "pruneObjectBehavior",
    "recordDiff",
    "recreateOption",
    "remediationAction",
    "terminatingInclusion",
];

/// Corrects the case of the field names in a policy's spec, or in a part of it.
pub fn respell(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Object(fields) => {
            for name in FIELDS {
                let misspelt = fields
                    .keys()
                    .find(|key| key.eq_ignore_ascii_case(name))
                    .filter(|_| !fields.contains_key(name));
                if let Some(field) = misspelt.cloned().and_then(|key| fields.remove(&key)) {
                    fields.insert(name.to_owned(), field);
                }
            }
            // The keys of these are the user's own.
            let nested = fields
                .iter_mut()
                .filter(|(key, _)| !matches!(key.as_str(), "objectDefinition" | "matchLabels"));
            nested.for_each(|(_, field)| respell(field));
        }
        _ => {}
    }
}
