//! Lays a definition over a live object. `musthave` removes nothing that the definition does not
//! name, and `mustonlyhave` removes all of it. Either way, list items keep their places.

mod pairing;

use std::collections::{BTreeMap, HashSet};

use base64::{Engine, engine::general_purpose::STANDARD};
use common::objects::{metadata::LAST_APPLIED, quantity};
use serde_json::{Map, Value};

use self::pairing::pair;
use super::api::{ComplianceType, ObjectTemplate};

type Object = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Rule {
    AtLeast,
    Exactly,
}

#[derive(Clone, Copy, Hash)]
pub struct Rules {
    pub body: Rule,
    /// For labels and annotations.
    pub metadata: Rule,
}

impl Rules {
    pub const AT_LEAST: Self = Self { body: Rule::AtLeast, metadata: Rule::AtLeast };

    pub fn of(entry: &ObjectTemplate) -> Self {
        let rule = |type_| if type_ == ComplianceType::MustOnlyHave { Rule::Exactly } else { Rule::AtLeast };
        Self {
            body: rule(entry.compliance_type),
            metadata: rule(entry.metadata_compliance_type.unwrap_or(entry.compliance_type)),
        }
    }
}

/// How strings compare.
#[derive(Clone, Copy, PartialEq)]
enum Strings {
    /// `1Gi` equals `1024Mi`.
    Quantities,
    Text,
}

/// The object as it must be. It equals `live` if that complies, as far as can be told offline.
pub fn merge(live: &Object, definition: &Object, rules: Rules) -> Object {
    let kind = definition.get("kind").and_then(Value::as_str).unwrap_or_default();
    let strings = if matches!(kind, "ConfigMap" | "Secret") { Strings::Text } else { Strings::Quantities };
    let mut defined = comparable(definition);
    let mut merged = live.clone();
    if let (Some(Value::Object(defined)), Some(Value::Object(live))) =
        (defined.remove("metadata"), merged.get_mut("metadata"))
    {
        overlay_metadata(live, &defined, rules.metadata);
    }
    overlay_fields(&mut merged, &defined, strings, rules.body);
    if rules.body == Rule::Exactly {
        // Kubernetes fills in a ServiceAccount's lists.
        let is_not_the_users = |field: &str| {
            matches!(field, "apiVersion" | "kind" | "metadata" | "status")
                || kind == "ServiceAccount" && matches!(field, "secrets" | "imagePullSecrets")
        };
        merged.retain(|field, _| defined.contains_key(field) || is_not_the_users(field));
    }
    merged
}

/// Whether the fields that the definition names comply, judged with no server.
pub fn fits(live: &Object, definition: &Object, rule: Rule) -> bool {
    let merged = merge(live, definition, Rules { body: rule, metadata: rule });
    comparable(definition).keys().all(|field| same_but_for_zeros(merged.get(field), live.get(field)))
}

/// `false`, `0`, `[]` and `null` count as absent. `""` and `{}` do not: a label may be empty.
pub fn same_but_for_zeros(a: Option<&Value>, b: Option<&Value>) -> bool {
    match (a, b) {
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            let only_in_b = b.keys().filter(|key| !a.contains_key(*key));
            a.keys().chain(only_in_b).all(|key| same_but_for_zeros(a.get(key), b.get(key)))
        }
        (Some(Value::Array(a)), Some(Value::Array(b))) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_but_for_zeros(Some(a), Some(b)))
        }
        _ => a == b || a.is_none_or(is_zero) && b.is_none_or(is_zero),
    }
}

/// A map that the definition leaves out is left alone, under either rule.
fn overlay_metadata(live: &mut Object, defined: &Object, rule: Rule) {
    let is_bookkeeping = |key: &str| {
        key == LAST_APPLIED || key.starts_with("ballast.dev/") || key.starts_with("openshift.io/sa.scc.")
    };
    for (field, defined) in defined.iter().filter(|(_, defined)| !defined.is_null()) {
        let mut map = live.remove(field).unwrap_or_else(|| Object::new().into());
        overlay(&mut map, defined, Strings::Text, Rule::AtLeast);
        if let Some(map) = map.as_object_mut().filter(|_| rule == Rule::Exactly) {
            map.retain(|key, _| defined.get(key).is_some() || is_bookkeeping(key));
        }
        live.extend(
            Some(map)
                .filter(|map| map.as_object().is_none_or(|map| !map.is_empty()))
                .map(|map| (field.clone(), map)),
        );
    }
}

/// Whether `grown` is `live` with nothing but copies of its own items added to lists.
pub fn only_repeats_items(live: &Object, grown: &Object) -> bool {
    fn repeats(live: &Value, grown: &Value) -> bool {
        match (live, grown) {
            (Value::Object(live), Value::Object(grown)) => only_repeats_items(live, grown),
            (Value::Array(live), Value::Array(grown)) => {
                let mut unmet = live.iter().peekable();
                grown
                    .iter()
                    .all(|item| unmet.next_if(|next| repeats(next, item)).is_some() || live.contains(item))
                    && unmet.next().is_none()
            }
            _ => live == grown,
        }
    }
    live.len() == grown.len()
        && live.iter().all(|(key, live)| grown.get(key).is_some_and(|grown| repeats(live, grown)))
}

/// Leaves out what is never compared, and spells a Secret as the server stores it.
fn comparable(definition: &Object) -> Object {
    let mut fields = definition.clone();
    if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
        metadata.retain(|key, _| key == "labels" || key == "annotations");
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove(LAST_APPLIED);
        }
    }
    fold_string_data(&mut fields);
    fields.retain(|field, _| field != "apiVersion" && field != "kind");
    fields
}

/// Moves a Secret's `stringData` into its `data`, as the server does.
pub fn fold_string_data(fields: &mut Object) {
    if fields.get("kind").is_some_and(|kind| kind == "Secret")
        && let Some(Value::Object(texts)) = fields.remove("stringData")
        && let Value::Object(data) = fields.entry("data").or_insert_with(|| Object::new().into())
    {
        let encode = |text: Value| text.as_str().map_or(text.clone(), |text| STANDARD.encode(text).into());
        data.extend(texts.into_iter().map(|(key, text)| (key, encode(text))));
    }
}

fn overlay(live: &mut Value, defined: &Value, strings: Strings, rule: Rule) {
    match (live, defined) {
        (Value::Object(live), Value::Object(defined)) => {
            overlay_fields(live, defined, strings, rule);
            live.retain(|key, _| rule == Rule::AtLeast || defined.contains_key(key));
        }
        (Value::Array(live), Value::Array(defined)) => overlay_list(live, defined, strings, rule),
        (live, _) if same_scalar(live, defined, strings) => {}
        (live, _) => *live = as_new(defined, strings),
    }
}

fn overlay_fields(live: &mut Object, defined: &Object, strings: Strings, rule: Rule) {
    for (key, defined) in defined {
        match (live.get_mut(key), defined) {
            (Some(Value::Object(_)), Value::Null) if rule == Rule::AtLeast => {}
            // A map of text cannot hold a null. Elsewhere the server drops one that it cannot keep.
            (Some(found), Value::Null) if strings == Strings::Quantities => *found = Value::Null,
            (_, Value::Null) => drop(live.remove(key)),
            (Some(found), _) => overlay(found, defined, strings_under(key, strings), rule),
            (None, _) => drop(live.insert(key.clone(), as_new(defined, strings_under(key, strings)))),
        }
    }
}

/// A defined item that no live one satisfies updates its namesake, or else goes in after the item
/// that it follows in the definition.
fn overlay_list(live: &mut Vec<Value>, defined: &[Value], strings: Strings, rule: Rule) {
    let mut partners = pair(live, defined, strings);
    let paired: HashSet<_> = partners.iter().flatten().copied().collect();
    let mut added = Vec::new();
    for (index, item) in defined.iter().enumerate().filter(|(index, _)| !paired.contains(index)) {
        let is_namesake = |candidate: &Value| name(item).is_some() && name(item) == name(candidate);
        match live
            .iter()
            .zip(&mut partners)
            .find(|(candidate, partner)| partner.is_none() && is_namesake(candidate))
        {
            Some((_, partner)) => *partner = Some(index),
            None => added.push((index, as_new(item, strings))),
        }
    }
    let mut added = BTreeMap::from_iter(added);
    let mut take_run = |first: usize| (first..).map_while(|index| added.remove(&index)).collect::<Vec<_>>();
    let before = std::mem::replace(live, take_run(0));
    for (mut item, partner) in before.into_iter().zip(partners) {
        // Even one that is satisfied may lack a `false`, and only the server knows if that matters.
        if let Some(defined) = partner.and_then(|index| defined.get(index)) {
            overlay(&mut item, defined, strings, rule);
        }
        live.extend((partner.is_some() || rule == Rule::AtLeast).then_some(item));
        live.extend(partner.into_iter().flat_map(|index| take_run(index + 1)));
    }
}

/// Whether laying `defined` over `live` would add only what the server may leave out.
fn satisfies(live: &Value, defined: &Value, strings: Strings) -> bool {
    match (live, defined) {
        (Value::Object(_), Value::Null) => true,
        (Value::Object(live), Value::Object(defined)) => {
            defined.iter().all(|(key, defined)| match live.get(key) {
                Some(live) => satisfies(live, defined, strings_under(key, strings)),
                None => is_zero(defined) || *defined == "",
            })
        }
        (Value::Array(live), Value::Array(defined)) => {
            pair(live, defined, strings).iter().flatten().count() == defined.len()
        }
        _ => same_scalar(live, defined, strings),
    }
}

fn is_zero(value: &Value) -> bool {
    value.is_null() || *value == false || *value == 0 || value.as_array().is_some_and(Vec::is_empty)
}

fn same_scalar(live: &Value, defined: &Value, strings: Strings) -> bool {
    match (live, defined) {
        (Value::String(live), Value::String(defined)) => {
            // Two bare numbers may be versions. If they are quantities, the server's dry run says so.
            let has_unit = |text: &str| text.ends_with(|c: char| c.is_ascii_alphabetic());
            live == defined
                || strings == Strings::Quantities
                    && (has_unit(live) || has_unit(defined))
                    && quantity::equal(live, defined)
        }
        (Value::String(live), Value::Number(defined)) => *live == defined.to_string(),
        (Value::String(text), Value::Bool(flag)) | (Value::Bool(flag), Value::String(text)) => {
            text.parse() == Ok(*flag)
        }
        _ => live == defined,
    }
}

fn strings_under(key: &str, outer: Strings) -> Strings {
    let is_text = matches!(
        key,
        "name" | "labels" | "annotations" | "matchLabels" | "nodeSelector" | "selector" | "env"
    );
    if is_text { Strings::Text } else { outer }
}

fn name(item: &Value) -> Option<&str> {
    item.get("name")?.as_str().filter(|name| !name.is_empty())
}

fn as_new(defined: &Value, strings: Strings) -> Value {
    match defined {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(_, field)| strings == Strings::Quantities || !field.is_null());
            kept.map(|(key, field)| (key.clone(), as_new(field, strings_under(key, strings)))).collect()
        }
        Value::Array(items) => items.iter().map(|item| as_new(item, strings)).collect(),
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests;
