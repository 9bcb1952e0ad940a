//! Digests, and text that must fit a limit.

use std::borrow::Cow;

use aws_lc_rs::digest::{SHA256, digest as hash};

/// The SHA-256 in hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(hash(&SHA256, bytes.as_ref()))
}

/// The first 64 bits of the SHA-256 in hex: enough to tell whether content changed.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let mut digest = sha256(bytes);
    digest.truncate(16);
    digest
}

/// Cuts text to at most `limit` bytes, and says so.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    const MARK: &str = "...[truncated]";
    if text.len() <= limit {
        return text.into();
    }
    let (kept, _) = text.split_at(text.floor_char_boundary(limit.saturating_sub(MARK.len())));
    format!("{kept}{MARK}").into()
}

/// Of an object, for most kinds.
pub const LONGEST_NAME: usize = 253;

/// Whether it is a DNS subdomain, which the name of most kinds must be.
pub fn is_object_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME && text.split('.').all(is_label_of_any_length)
}

/// Whether it is one label of a DNS name.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_label_of_any_length(text)
}

/// Whether an object could have this label.
pub fn is_label(key: &str, value: &str) -> bool {
    let is_word = |text: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric();
        text.len() <= 63
            && text.starts_with(is_plain)
            && text.ends_with(is_plain)
            && text.chars().all(|c| is_plain(c) || "-_.".contains(c))
    };
    let is_key =
        key.split_once('/').map_or(is_word(key), |(prefix, name)| is_object_name(prefix) && is_word(name));
    is_key && (value.is_empty() || is_word(value))
}

fn is_label_of_any_length(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.chars().all(|c| is_plain(c) || c == '-')
}

/// Joins the first few items, and counts the rest.
pub fn some_of(items: impl IntoIterator<Item: ToString>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// Makes a generated name fit `limit`, and keeps names that differ apart.
pub fn fit_name(name: String, limit: usize) -> String {
    if name.len() <= limit {
        return name;
    }
    let digest = digest(&name);
    let (kept, _) = name.split_at(name.floor_char_boundary(limit.saturating_sub(digest.len() + 1)));
    format!("{}-{digest}", kept.trim_end_matches(['.', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_never_splits_a_character() {
        assert_eq!(shorten(&"é".repeat(20), 19), "éé...[truncated]");
        assert_eq!(shorten("short", 19), "short");
    }

    #[test]
    fn long_names_fit_and_stay_distinct() {
        let [a, b] = ["a", "b"].map(|end| fit_name(format!("{}{end}", "x".repeat(70)), 63));
        assert_eq!((a.len(), b.len()), (63, 63));
        assert_ne!(a, b);
    }
}
