//! Sprig's regular expressions.

use regex::{Regex, RegexBuilder};

use super::{Call, Fault, Function, Outcome, Value, derives, limits, passes};

const LONGEST_PATTERN: usize = 64 << 10;
const LARGEST_PROGRAM: usize = 1 << 20;
/// A search cannot be interrupted, and at worst costs the compiled size times the text's length.
const MOST_WORK: usize = 1 << 33;
const INVALID: &str = "the regular expression is not valid";

pub const FUNCTIONS: &[Function] = &[
    passes("regexMatch", 2..=2, |call| match is_match(call) {
        Err(Fault::Invalid(INVALID)) => Ok(false.into()),
        outcome => outcome,
    }),
    passes("mustRegexMatch", 2..=2, is_match),
    derives("regexFind mustRegexFind", 2..=2, |call| {
        Ok(compile(call)?.find(call.text(1)?).map_or("", |found| found.as_str()).into())
    }),
    derives("regexFindAll mustRegexFindAll", 3..=3, find_all),
    derives("regexQuoteMeta", 1..=1, |call| {
        let escaped = call
            .text(0)?
            .chars()
            .flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]));
        Ok(escaped.collect::<String>().into())
    }),
];

fn is_match(call: &mut Call) -> Outcome {
    Ok(compile(call)?.is_match(call.text(1)?).into())
}

fn find_all(call: &mut Call) -> Outcome {
    let most = call.int(2)?.try_into().unwrap_or(usize::MAX);
    let mut matches = Vec::new();
    for found in compile(call)?.find_iter(call.text(1)?).take(most) {
        call.session.budget.check()?;
        limits::check_items(matches.len())?;
        matches.push(found.as_str());
    }
    Ok(Value::list(matches))
}

fn compile(call: &Call) -> Result<Regex, Fault> {
    const TOO_LARGE: Fault = Fault::Invalid("the regular expression is too large for a text of this length");
    let pattern = Some(call.text(0)?).filter(|pattern| pattern.len() <= LONGEST_PATTERN).ok_or(TOO_LARGE)?;
    let size = LARGEST_PROGRAM.min(MOST_WORK / call.bytes(1)?.len().max(1));
    RegexBuilder::new(&from_go(pattern)).size_limit(size).build().map_err(|error| match error {
        regex::Error::CompiledTooBig(_) => TOO_LARGE,
        _ => Fault::Invalid(INVALID),
    })
}

/// Go's classes are ASCII, and it takes more punctuation literally than the `regex` crate does.
fn from_go(pattern: &str) -> String {
    let mut result = String::new();
    let mut is_in_class = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        // What to write, and how many further bytes it stands for.
        let (text, taken) = match (character, rest.chars().next()) {
            ('\\', Some('Q')) => {
                let quoted = rest.get(1..).and_then(|rest| rest.split(r"\E").next()).unwrap_or_default();
                (regex::escape(quoted), quoted.len() + 3)
            }
            ('\\', Some(kind @ ('p' | 'P' | 'x'))) if rest.chars().nth(1) == Some('{') => {
                (format!(r"\{kind}{{"), 2)
            }
            ('\\', Some(escaped)) => (escape(escaped), escaped.len_utf8()),
            ('[', Some(':')) if is_in_class => {
                let name = rest.split_inclusive(']').next().unwrap_or_default();
                (format!("[{name}"), name.len())
            }
            ('[' | '&' | '~', _) if is_in_class => (format!(r"\{character}"), 0),
            ('[', _) => {
                is_in_class = true;
                let start = ["^]", "]"].into_iter().find(|start| rest.starts_with(start)).unwrap_or_default();
                (format!("[{start}"), start.len())
            }
            ('{', next) if !next.is_some_and(|next| next.is_ascii_digit()) => (r"\{".to_owned(), 0),
            _ => {
                is_in_class &= character != ']';
                (character.to_string(), 0)
            }
        };
        result.push_str(&text);
        characters = rest.get(taken..).unwrap_or_default().chars();
    }
    result
}

fn escape(escaped: char) -> String {
    let negation = if escaped.is_uppercase() { "^" } else { "" };
    match escaped {
        'd' | 'D' => format!("[{negation}0-9]"),
        'w' | 'W' => format!("[{negation}0-9A-Za-z_]"),
        's' | 'S' => format!(r"[{negation}\t\n\f\r ]"),
        'b' => r"(?-u:\b)".to_owned(),
        '<' | '>' => escaped.to_string(),
        _ => format!(r"\{escaped}"),
    }
}
