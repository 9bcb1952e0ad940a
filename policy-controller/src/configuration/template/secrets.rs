//! Follows secret values through one rendering. They are known by their content, so it makes no
//! difference which variables and collections they pass through.

use std::{cmp::Reverse, collections::HashMap};

use base64::{Engine, engine::general_purpose::STANDARD};
use common::objects::metadata::LAST_APPLIED;
use serde_json::Value as Json;

use super::{
    error::{Fault, YamlError},
    keys,
    limits::Charge,
    value::Value,
};

const MASK: &str = "[redacted]";
/// Searching a message for every secret takes time, so a longer one is withheld whole.
const LONGEST_MESSAGE: usize = 4096;

#[derive(Default)]
pub struct Secrets {
    known: HashMap<Vec<u8>, Charge>,
    is_sensitive: bool,
}

impl Secrets {
    pub fn is_sensitive(&self) -> bool {
        self.is_sensitive
    }

    pub fn note_read(&mut self) {
        self.is_sensitive = true;
    }

    fn add(&mut self, secret: &[u8]) {
        // YAML drops the white space around a plain value.
        for form in [secret, secret.trim_ascii()] {
            if !form.trim_ascii().is_empty() && !self.known.contains_key(form) {
                self.known.insert(form.to_vec(), Charge::new(form.len() + size_of::<(Vec<u8>, Charge)>()));
            }
        }
    }

    pub fn add_decrypted(&mut self, plaintext: &[u8]) {
        self.add_with_decoded(plaintext);
        self.add(&keys::on_one_line(plaintext));
        self.add(STANDARD.encode(plaintext).as_bytes());
    }

    fn add_with_decoded(&mut self, encoded: &[u8]) {
        self.is_sensitive = true;
        self.add(encoded);
        self.add(&STANDARD.decode(encoded).unwrap_or_default());
    }

    /// Does nothing unless `object` is a Secret.
    pub fn add_object(&mut self, object: &Json) {
        if object.get("kind").is_none_or(|kind| kind != "Secret") {
            return;
        }
        self.is_sensitive = true;
        let applied = object.pointer("/metadata/annotations").and_then(|map| map.get(LAST_APPLIED));
        let data = ["data", "stringData"].into_iter().filter_map(|field| object.get(field)?.as_object());
        for value in data.flat_map(|data| data.values()).chain(applied).filter_map(Json::as_str) {
            self.add_with_decoded(value.as_bytes());
        }
    }

    /// What a function makes of a secret is a secret.
    pub fn follow(&mut self, arguments: &[Value], result: &Value) {
        if self.known.is_empty() {
            return;
        }
        let mut is_derived = false;
        for argument in arguments {
            visit(argument, true, &mut |part| is_derived |= self.known.contains_key(part));
        }
        if is_derived {
            visit(result, false, &mut |part| self.add(part));
        }
    }

    pub fn texts(&self) -> Vec<String> {
        let mut texts: Vec<_> =
            self.known.keys().map(|text| String::from_utf8_lossy(text).into_owned()).collect();
        texts.sort();
        texts.sort_by_key(|text| Reverse(text.len()));
        texts
    }

    /// The parser quotes fragments, which no search for whole values would find.
    pub fn censor(&self, error: YamlError) -> YamlError {
        if !self.is_sensitive {
            return error;
        }
        YamlError { problem: "not valid; the details could reveal a secret".to_owned(), ..error }
    }

    pub fn mask(&self, fault: Fault) -> Fault {
        match fault {
            Fault::Yaml(error) => Fault::Yaml(self.censor(error)),
            Fault::Quoting(message) if self.is_sensitive => Fault::Quoting(self.mask_text(&message)),
            fault => fault,
        }
    }

    fn mask_text(&self, message: &str) -> String {
        if message.len() > LONGEST_MESSAGE {
            return MASK.to_owned();
        }
        // Marked first and replaced afterwards, because secrets may overlap.
        let mut hidden = vec![false; message.len()];
        for secret in self.texts() {
            for (start, found) in message.match_indices(&secret) {
                hidden.get_mut(start..start + found.len()).unwrap_or_default().fill(true);
            }
        }
        let is_hidden = |index: usize| hidden.get(index) == Some(&true);
        let mut masked = String::new();
        for (index, character) in message.char_indices() {
            if !is_hidden(index) {
                masked.push(character);
            } else if !index.checked_sub(1).is_some_and(is_hidden) {
                masked.push_str(MASK);
            }
        }
        masked
    }
}

/// Calls `visitor` with each string and number.
fn visit(value: &Value, with_keys: bool, visitor: &mut impl FnMut(&[u8])) {
    match value {
        Value::Nil | Value::Bool(_) => {}
        Value::List(list) => list.iter().for_each(|item| visit(item, with_keys, visitor)),
        Value::Map(map) | Value::Context(map) => map.borrow().iter().for_each(|(key, item)| {
            if with_keys {
                visitor(key.as_bytes());
            }
            visit(item, with_keys, visitor);
        }),
        scalar => visitor(&scalar.printed()),
    }
}
