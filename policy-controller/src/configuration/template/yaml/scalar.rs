//! What an unquoted value means.

use std::sync::LazyLock;

use k8s_openapi::jiff::civil::DateTime;
use regex::Regex;
use serde_json::Value as Json;

use super::{super::value::json_number, Dialect};

pub enum Plain {
    Text,
    Typed(Json),
    /// In RFC 3339.
    Time(String),
    NotFinite,
}

pub fn resolve(text: &str, dialect: Dialect) -> Plain {
    let is_old = dialect == Dialect::Manifest;
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Typed(Json::Null),
        "true" | "True" | "TRUE" => Plain::Typed(true.into()),
        "false" | "False" | "FALSE" => Plain::Typed(false.into()),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" if is_old => Plain::Typed(true.into()),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" if is_old => Plain::Typed(false.into()),
        ".nan" | ".NaN" | ".NAN" => Plain::NotFinite,
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => Plain::NotFinite,
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            number(text).map(Plain::Typed).or_else(|| time(text).map(Plain::Time)).unwrap_or(Plain::Text)
        }
        _ => Plain::Text,
    }
}

/// Whether some YAML reader would take it for other than a string.
pub fn is_ambiguous(text: &str) -> bool {
    static BASE_60: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$").ok());
    text == "<<"
        || !matches!(resolve(text, Dialect::Manifest), Plain::Text)
        || text.contains(':') && BASE_60.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// An integer as Go spells it: `0x`, `0b`, `0o` or a leading zero sets the base.
pub fn integer(text: &str) -> Option<i128> {
    let magnitude = unsigned(text).replace('_', "").to_ascii_lowercase();
    let (digits, base) = [("0x", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find_map(|(prefix, base)| Some((magnitude.strip_prefix(prefix)?, base)))
        .unwrap_or((&magnitude, if magnitude.starts_with('0') { 8 } else { 10 }));
    let value = i128::from(u64::from_str_radix(digits, base).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if text.starts_with('-') { -value } else { value })
}

fn number(text: &str) -> Option<Json> {
    if let Some(number) = integer(text).and_then(serde_json::Number::from_i128) {
        return Some(number.into());
    }
    let float = if text.starts_with('.') { text.parse::<f64>() } else { text.replace('_', "").parse() };
    float.ok().filter(|float| float.is_finite()).map(json_number)
}

fn time(text: &str) -> Option<String> {
    static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let date = r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})";
        let clock = r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(\.[0-9]+)?";
        Regex::new(&format!(r"^{date}(?:([Tt]| +){clock}(Z|[-+][0-9]{{2}}:[0-9]{{2}})?)?$")).ok()
    });
    let found = TIME.as_ref()?.captures(text)?;
    let part = |index| found.get(index).map_or("", |part| part.as_str());
    let small = |index| part(index).parse().unwrap_or(0);
    // A zone goes with a `T`, and only with it.
    if part(4).trim().is_empty() != part(9).is_empty() {
        return None;
    }
    let time =
        DateTime::new(part(1).parse().ok()?, small(2), small(3), small(5), small(6), small(7), 0).ok()?;
    let fraction = part(8).trim_end_matches('0').trim_end_matches('.');
    let zone = if matches!(part(9), "" | "+00:00" | "-00:00") { "Z" } else { part(9) };
    Some(format!("{time}{fraction}{zone}"))
}
