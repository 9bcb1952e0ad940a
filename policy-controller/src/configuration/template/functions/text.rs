//! Sprig's string functions, and the controller's `indent`.

use std::collections::BTreeSet;

use super::{Call, Fault, Function, Outcome, Value, bounded_list, derives, limits, part, passes};

pub const FUNCTIONS: &[Function] = &[
    passes("contains", 2..=2, |call| Ok(call.text(1)?.contains(call.text(0)?).into())),
    passes("hasPrefix", 2..=2, |call| Ok(call.bytes(1)?.starts_with(call.bytes(0)?).into())),
    passes("hasSuffix", 2..=2, |call| Ok(call.bytes(1)?.ends_with(call.bytes(0)?).into())),
    derives("lower", 1..=1, |call| Ok(change_case(call.text(0)?, char::to_lowercase))),
    derives("upper", 1..=1, |call| Ok(change_case(call.text(0)?, char::to_uppercase))),
    derives("trim", 1..=1, |call| Ok(call.text(0)?.trim().into())),
    derives("trimAll", 2..=2, |call| {
        let unwanted: BTreeSet<char> = call.text(0)?.chars().collect();
        Ok(call.text(1)?.trim_matches(|character| unwanted.contains(&character)).into())
    }),
    derives("trunc", 2..=2, |call| {
        let (count, text) = (call.int(0)?, call.bytes(1)?);
        let length = text.len() as i64;
        let (start, end) = if count < 0 { ((length + count).max(0), length) } else { (0, count.min(length)) };
        Ok(part(text, start, end)?.into())
    }),
    derives("substr", 3..=3, |call| {
        let (start, end, text) = (call.int(0)?, call.int(1)?, call.bytes(2)?);
        let length = text.len() as i64;
        Ok(part(text, start.max(0), if end < 0 { length } else { end.min(length) })?.into())
    }),
    derives("replace", 3..=3, |call| Ok(replace(call.text(2)?, call.text(0)?, call.text(1)?)?.into())),
    derives("splitList", 2..=2, |call| bounded_list(split(call.text(1)?, call.text(0)?, usize::MAX))),
    derives("split", 2..=2, |call| numbered(split(call.text(1)?, call.text(0)?, usize::MAX))),
    derives("splitn", 3..=3, |call| {
        numbered(split(call.text(2)?, call.text(0)?, call.int(1)?.try_into().unwrap_or(usize::MAX)))
    }),
    // The first line continues one that the YAML has already indented.
    derives("indent", 2..=2, |call| Ok(indent(call)?.trim().into())),
    passes("autoindent", 1..=1, |_| Err(Fault::Invalid("it must end its pipeline, once in a line"))),
    derives("htpasswd", 2..=2, htpasswd),
];

/// Sprig's own `indent`, which covers the first line too.
pub const FOR_MESSAGES: &[Function] = &[derives("indent", 2..=2, |call| Ok(indent(call)?.into()))];

/// Go maps one character to one, so `ß` stays.
fn change_case<Changed: ExactSizeIterator<Item = char>>(text: &str, change: fn(char) -> Changed) -> Value {
    let changed = text.chars().map(|character| {
        Some(change(character)).filter(|all| all.len() == 1).and_then(Iterator::last).unwrap_or(character)
    });
    changed.collect::<String>().into()
}

fn replace(text: &str, old: &str, new: &str) -> Result<String, Fault> {
    limits::check_size(text.matches(old).count().saturating_mul(new.len()))?;
    Ok(text.replace(old, new))
}

fn indent(call: &Call) -> Result<String, Fault> {
    let width = usize::try_from(call.int(0)?).map_err(|_| Fault::Invalid("the width is negative"))?;
    limits::check_size(width)?;
    let margin = " ".repeat(width);
    Ok(format!("{margin}{}", replace(call.text(1)?, "\n", &format!("\n{margin}"))?))
}

/// An empty separator splits into characters.
fn split<'a>(text: &'a str, separator: &'a str, most: usize) -> impl Iterator<Item = &'a str> {
    let by_character = separator.is_empty() && most > 0;
    let parts = text.splitn(most.saturating_add(by_character.into()), separator);
    parts.filter(move |part| !by_character || !part.is_empty())
}

fn numbered<'a>(parts: impl Iterator<Item = &'a str>) -> Outcome {
    let entries = parts.enumerate().map(|(index, part)| {
        limits::check_items(index)?;
        Ok((format!("_{index}"), part.into()))
    });
    Ok(Value::map(entries.collect::<Result<Vec<_>, Fault>>()?))
}

fn htpasswd(call: &mut Call) -> Outcome {
    const COST: u32 = 10;
    const LONGEST_PASSWORD: usize = 72;
    let (user, password) = (call.text(0)?, call.bytes(1)?);
    if user.contains(':') {
        return Err(Fault::Invalid("the user name contains a colon"));
    }
    if password.len() > LONGEST_PASSWORD {
        return Err(Fault::Invalid("the password is longer than 72 bytes"));
    }
    let hash = bcrypt::hash_with_result(password, COST).map_err(|_| Fault::Invalid("bcrypt failed"))?;
    Ok(format!("{user}:{}", hash.format_for_version(bcrypt::Version::TwoA)).into())
}
