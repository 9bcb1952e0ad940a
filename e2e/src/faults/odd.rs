//! Makes odd edits that a CRD's schema allows, or nearly does.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::user::{items, text};

/// None names a host, so that no server has anything to dial.
const TEXTS: [&str; 24] = [
    "",
    " ",
    "a",
    "A",
    "-",
    "*",
    "[",
    "..",
    "a/b",
    "a.b",
    "0",
    "-1",
    "1Gi",
    "1e999",
    "10m",
    "true",
    "null",
    "é\u{202e}😀",
    "a\nb: c",
    "\0",
    "\"'`$(a)",
    "{{ . }}",
    "%s%2F&a=b",
    "<a>&amp;",
];
const NUMBERS: [i64; 9] = [0, 1, 2, 4, 17, -1, i32::MAX as i64, i32::MIN as i64, i64::MAX];
const HUGE_TEXT: usize = 70_000;
const HUGE_LIST: usize = 300;
const DEEPEST: usize = 3;

/// Replaces or removes one field somewhere in `value`, and returns its JSON pointer.
pub fn edit(rng: &mut Rng, value: &mut Value, schema: &Value) -> String {
    let goes_deeper = rng.u8(..8) > 0;
    match value {
        Value::Object(fields) if goes_deeper => {
            let known = schema["properties"].as_object().into_iter().flat_map(Map::keys);
            // What is set is twice as likely, since that is what has an effect.
            let keys: Vec<_> = known.chain(fields.keys()).chain(fields.keys()).cloned().collect();
            let key = rng.choice(keys).unwrap_or_else(|| any_text(rng));
            let rest = match rng.u8(..8) {
                0 => fields.remove(&key).map(|_| String::new()).unwrap_or_default(),
                _ => edit(rng, fields.entry(&key).or_insert(Value::Null), schema_of(schema, &key)),
            };
            format!("/{key}{rest}")
        }
        Value::Array(list) if goes_deeper && !list.is_empty() => {
            let index = rng.usize(..list.len());
            format!("/{index}{}", edit(rng, &mut list[index], &schema["items"]))
        }
        _ => {
            *value = generate(rng, schema, 0);
            String::new()
        }
    }
}

fn schema_of<'a>(schema: &'a Value, key: &str) -> &'a Value {
    schema["properties"].get(key).unwrap_or(&schema["additionalProperties"])
}

fn generate(rng: &mut Rng, schema: &Value, depth: usize) -> Value {
    if depth == 0 && rng.u8(..12) == 0 {
        return Value::Null;
    } else if let Some(choice) = rng.choice(items(&schema["enum"])) {
        return choice.clone();
    }
    let any_type = ["string", "integer", "boolean", "array", "object"][rng.usize(..5)];
    let most = if depth < DEEPEST { 2 } else { 0 };
    match schema["type"].as_str().unwrap_or(any_type) {
        "string" => any_text(rng).into(),
        "boolean" => rng.bool().into(),
        "array" if depth == 0 && rng.u8(..8) == 0 => {
            vec![generate(rng, &schema["items"], DEEPEST); HUGE_LIST].into()
        }
        "array" => (0..rng.usize(..=most)).map(|_| generate(rng, &schema["items"], depth + 1)).collect(),
        "object" => {
            let known: Vec<_> = schema["properties"].as_object().into_iter().flat_map(Map::keys).collect();
            let mut keys: Vec<_> =
                items(&schema["required"]).iter().map(|key| text(key).to_owned()).collect();
            for _ in 0..rng.usize(..=most) {
                keys.push(rng.choice(&known).map_or_else(|| any_text(rng), ToString::to_string));
            }
            keys.into_iter()
                .map(|key| (key.clone(), generate(rng, schema_of(schema, &key), depth + 1)))
                .collect()
        }
        _ => json!(rng.choice(NUMBERS)),
    }
}

fn any_text(rng: &mut Rng) -> String {
    match rng.u8(..16) {
        0 => "a".repeat(HUGE_TEXT),
        1 => "a".repeat(rng.usize(60..260)),
        2..6 => "plain".to_owned(),
        _ => TEXTS[rng.usize(..TEXTS.len())].to_owned(),
    }
}
