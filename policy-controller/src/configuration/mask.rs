//! Keeps values that come from Secrets out of everything that is shown.

use std::{cmp::Reverse, collections::BTreeSet, sync::LazyLock};

use base64::{Engine, engine::general_purpose::STANDARD};
use regex::{Captures, Regex};
use serde_json::Value;

use super::definition::Fields;

const MASK: &str = "<masked>";
const MASK_OF_OTHER: &str = "<masked, differs>";
/// A shorter value occurs in any message by chance, and masking it there would give it away.
const SHORTEST_IN_TEXT: usize = 4;

#[derive(Clone, Default)]
pub struct Secrets {
    /// The longest first, so that no part of one is left when another is masked.
    values: BTreeSet<(Reverse<usize>, String)>,
    /// A Secret was read, or a value decrypted.
    pub is_sensitive: bool,
}

impl Secrets {
    pub fn add(&mut self, value: &str) {
        // Errors quote values, and YAML may have taken a final newline away.
        let quoted = Value::from(value).to_string();
        for form in
            [value, value.trim(), quoted.trim_matches('"')].into_iter().filter(|form| !form.is_empty())
        {
            self.values.insert((Reverse(form.len()), form.to_owned()));
        }
    }

    /// Adds what a Secret holds, both encoded and not.
    pub fn add_values_of(&mut self, secret: &Fields) {
        self.is_sensitive = true;
        let values =
            |field| secret.get(field).and_then(Value::as_object).into_iter().flat_map(|map| map.values());
        for text in values("stringData").filter_map(Value::as_str) {
            self.add(text);
            self.add(&STANDARD.encode(text));
        }
        for encoded in values("data").filter_map(Value::as_str) {
            self.add(encoded);
            self.add(&String::from_utf8_lossy(&STANDARD.decode(encoded).unwrap_or_default()));
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.values.extend(other.values.iter().cloned());
        self.is_sensitive |= other.is_sensitive;
    }

    pub fn mask(&self, text: String) -> String {
        let long_enough = self.values.iter().take_while(|(length, _)| length.0 >= SHORTEST_IN_TEXT);
        long_enough.fold(
            text,
            |text, (_, value)| if text.contains(value) { text.replace(value, MASK) } else { text },
        )
    }

    /// For another program's words. It has many ways to escape a value, and each uses a backslash.
    pub fn mask_quoted(&self, text: String) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).ok());
        let text = self.mask(text);
        let hide = |found: &Captures<'_>| match found.get_match().as_str() {
            escaped if escaped.contains('\\') => format!("\"{MASK}\""),
            plain => plain.to_owned(),
        };
        match QUOTED.as_ref().filter(|_| !self.values.is_empty()) {
            Some(quoted) => quoted.replace_all(&text, hide).into_owned(),
            None => text,
        }
    }

    /// Masks an object and what it should be, so that they still differ in the same places. Once
    /// a secret is involved, whatever is to be replaced or removed may be its predecessor.
    pub fn mask_pair(&self, live: &mut Fields, wanted: &mut Fields) {
        let is_secret = live.get("kind").is_some_and(|kind| kind == "Secret");
        for (field, wanted) in
            wanted.iter_mut().filter(|(field, _)| !matches!(field.as_str(), "apiVersion" | "kind"))
        {
            self.mask_places(
                live.get_mut(field),
                wanted,
                is_secret && field != "metadata" && field != "type",
            );
        }
        let is_hidden =
            |field: &str| is_secret && field == "data" || self.is_sensitive && !wanted.contains_key(field);
        live.iter_mut().filter(|(field, _)| is_hidden(field)).for_each(|(_, value)| mask_all(value));
    }

    fn mask_places(&self, mut live: Option<&mut Value>, wanted: &mut Value, is_secret: bool) {
        let differs = !wanted.is_object() && live.as_deref() != Some(wanted);
        match wanted {
            Value::Object(fields) => {
                let held = live.as_deref_mut().and_then(Value::as_object_mut).into_iter().flatten();
                held.filter(|(key, _)| self.is_sensitive && !fields.contains_key(*key))
                    .for_each(|(_, removed)| mask_all(removed));
                for (key, wanted) in fields {
                    self.mask_places(
                        live.as_deref_mut().and_then(|live| live.get_mut(key)),
                        wanted,
                        is_secret,
                    );
                }
            }
            Value::Array(items) if items.iter().all(|item| item.get("name").is_some()) => {
                let held = live.as_deref_mut().and_then(Value::as_array_mut).into_iter().flatten();
                let stays = |held: &Value| items.iter().any(|item| item.get("name") == held.get("name"));
                held.filter(|held| self.is_sensitive && !stays(held)).for_each(mask_all);
                for item in items {
                    let live = live.as_deref_mut().and_then(Value::as_array_mut);
                    let namesake = live
                        .and_then(|live| live.iter_mut().find(|live| live.get("name") == item.get("name")));
                    self.mask_places(namesake, item, is_secret);
                }
            }
            _ if is_secret || self.is_in(wanted) || self.is_sensitive && differs && wanted.is_array() => {
                live.into_iter().for_each(mask_all);
                mask_all(wanted);
                if differs {
                    *wanted = MASK_OF_OTHER.into();
                }
            }
            _ if self.is_sensitive && differs => live.into_iter().for_each(mask_all),
            _ => {}
        }
    }

    fn is_in(&self, value: &Value) -> bool {
        let holds = |text: &str| {
            self.values.iter().any(|(length, secret)| {
                text == secret || length.0 >= SHORTEST_IN_TEXT && text.contains(secret)
            })
        };
        match value {
            Value::Array(items) => items.iter().any(|item| self.is_in(item)),
            Value::Object(fields) => fields.values().any(|field| self.is_in(field)),
            Value::String(text) => holds(text),
            scalar => holds(&scalar.to_string()),
        }
    }
}

fn mask_all(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(mask_all),
        Value::Object(fields) => fields.values_mut().for_each(mask_all),
        scalar => *scalar = MASK.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn masked(secrets: &Secrets, live: Value, wanted: Value) -> [Value; 2] {
        let [mut live, mut wanted] = [live, wanted].map(|value| value.as_object().unwrap().clone());
        secrets.mask_pair(&mut live, &mut wanted);
        [live.into(), wanted.into()]
    }

    #[test]
    fn a_secrets_keys_show_and_its_values_do_not() {
        let secret = |data| json!({"kind": "Secret", "data": data});
        assert_eq!(
            masked(
                &Secrets::default(),
                secret(json!({"same": "a", "changed": "b", "removed": "c"})),
                secret(json!({"same": "a", "changed": "d"}))
            ),
            [
                secret(json!({"same": MASK, "changed": MASK, "removed": MASK})),
                secret(json!({"same": MASK, "changed": MASK_OF_OTHER}))
            ]
        );
    }

    #[test]
    fn the_value_that_a_secret_replaces_is_masked_too() {
        let mut secrets = Secrets::default();
        secrets.add("new-password");
        let pod =
            |env: &str, args| json!({"env": [{"name": "A", "value": env}], "args": args, "image": "plain"});
        let [live, wanted] = masked(
            &secrets,
            pod("old-password", json!(["-p=old-password"])),
            pod("new-password", json!(["-p=new-password", "-p=old-password"])),
        );
        assert_eq!([live, wanted], [pod(MASK, json!([MASK])), pod(MASK_OF_OTHER, json!(MASK_OF_OTHER))]);
    }

    #[test]
    fn a_value_stays_masked_once_its_key_has_left_the_secret() {
        let secrets = Secrets { is_sensitive: true, ..Secrets::default() };
        let live = json!({"env": [{"name": "A", "value": "old"}, {"name": "B", "value": "old"}], "args": ["-p=old"], "map": {"k": "old"}, "gone": "old", "image": "plain"});
        let wanted = json!({"env": [{"name": "A", "value": ""}], "args": ["-p=", "-p=old"], "map": {}, "image": "plain"});
        for side in masked(&secrets, live, wanted) {
            assert!(!side.to_string().contains("old") && side["image"] == "plain", "{side}");
        }
    }

    #[test]
    fn no_way_of_escaping_a_value_shows_it() {
        let mut secrets = Secrets::default();
        secrets.add("p&ss\u{1}word");
        assert_eq!(
            secrets.mask_quoted(r#"Pod "web": {"a":"p\u0026ss\u0001word"} or "p&ss\x01word""#.into()),
            r#"Pod "web": {"a":"<masked>"} or "<masked>""#
        );
    }

    #[test]
    fn text_loses_a_value_in_each_of_its_spellings() {
        let mut secrets = Secrets::default();
        secrets.add_values_of(json!({"stringData": {"a": "two\nlines", "b": "e"}}).as_object().unwrap());
        assert_eq!(
            secrets.mask(r#"refused "two\nlines" or dHdvCmxpbmVz"#.into()),
            r#"refused "<masked>" or <masked>"#
        );
    }
}
