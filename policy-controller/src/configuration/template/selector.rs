//! Reads a label selector as `kubectl -l` takes it.

use std::collections::BTreeSet;

use kube::core::{Expression, Selector};

pub fn parse(text: &str) -> Option<Selector> {
    if text.trim().is_empty() {
        return Some(Selector::default());
    }
    let mut is_in_set = false;
    let requirements = text.split(|character| {
        is_in_set = character == '(' || is_in_set && character != ')';
        character == ',' && !is_in_set
    });
    requirements.map(|text| requirement(text.trim())).collect()
}

fn requirement(text: &str) -> Option<Expression> {
    if let Some((start, values)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        let values = values.split(',').map(value).collect::<Option<BTreeSet<_>>>()?;
        return match start.trim_end().rsplit_once(char::is_whitespace)? {
            (name, "in") => Some(Expression::In(key(name)?, values)),
            (name, "notin") => Some(Expression::NotIn(key(name)?, values)),
            _ => None,
        };
    }
    Some(if let Some((name, unwanted)) = text.split_once("!=") {
        Expression::NotEqual(key(name)?, value(unwanted)?)
    } else if let Some((name, wanted)) = text.split_once("==").or_else(|| text.split_once('=')) {
        Expression::Equal(key(name)?, value(wanted)?)
    } else if let Some(name) = text.strip_prefix('!') {
        Expression::DoesNotExist(key(name)?)
    } else {
        Expression::Exists(key(text)?)
    })
}

fn key(text: &str) -> Option<String> {
    let text = text.trim();
    let is_valid = match text.split_once('/') {
        Some((prefix, name)) => is_word(prefix, 253) && is_word(name, 63),
        None => is_word(text, 63),
    };
    is_valid.then(|| text.to_owned())
}

fn value(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| text.is_empty() || is_word(text, 63)).map(str::to_owned)
}

fn is_word(text: &str, longest: usize) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|character| is_alphanumeric(character) || "-_.".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_input_panics() {
        let samples = ["a in (b, c),!d, e.f/g==h,i!=j,k notin (),l"];
        common::fuzz!(samples, |bytes| drop(parse(&String::from_utf8_lossy(bytes))));
    }
}
