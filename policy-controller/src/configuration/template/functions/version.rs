//! Sprig's semantic versions. Its constraints are not Cargo's: a bare version means `=`, `||` and
//! `!=` exist, and `>=1.2.0-0` admits the pre-releases of every later version.

use std::cmp::Ordering;

use semver::{BuildMetadata, Prerelease};

use super::{super::value::Held, Call, Fault, Function, Value, derives, passes};

#[derive(PartialEq)]
pub struct Version {
    pub parsed: semver::Version,
    pub original: String,
}

pub const FUNCTIONS: &[Function] = &[
    derives("semver", 1..=1, |call| {
        let original = call.text(0)?;
        let version = Version { parsed: parse(original)?, original: original.to_owned() };
        Ok(Value::Version(Held::new(version, 0, 2 * original.len())))
    }),
    derives("semverCompare", 2..=2, |call| {
        let version = parse(call.text(1)?)?;
        let mut is_met = false;
        for alternative in call.text(0)?.split("||") {
            call.session.budget.check()?;
            is_met |= meets(&version, alternative).ok_or(Fault::Invalid("the constraint is not valid"))?;
        }
        Ok(is_met.into())
    }),
];

pub const METHODS: &[Function] = &[
    derives("Major", 1..=1, |call| Ok(Value::Int(version(call, 0)?.parsed.major as i64))),
    derives("Minor", 1..=1, |call| Ok(Value::Int(version(call, 0)?.parsed.minor as i64))),
    derives("Patch", 1..=1, |call| Ok(Value::Int(version(call, 0)?.parsed.patch as i64))),
    derives("Prerelease", 1..=1, |call| Ok(version(call, 0)?.parsed.pre.as_str().into())),
    derives("Metadata", 1..=1, |call| Ok(version(call, 0)?.parsed.build.as_str().into())),
    derives("Original", 1..=1, |call| Ok(version(call, 0)?.original.as_str().into())),
    derives("String", 1..=1, |call| Ok(version(call, 0)?.parsed.to_string().into())),
    passes("Compare", 2..=2, |call| Ok(Value::Int(compare(call)? as i64))),
    passes("Equal", 2..=2, |call| Ok(compare(call)?.is_eq().into())),
    passes("LessThan", 2..=2, |call| Ok(compare(call)?.is_lt().into())),
    passes("GreaterThan", 2..=2, |call| Ok(compare(call)?.is_gt().into())),
];

const LONGEST: usize = 256;

fn version<'a>(call: &Call<'a>, index: usize) -> Result<&'a Version, Fault> {
    match call.value(index)? {
        Value::Version(version) => Ok(version),
        other => Err(other.is_not("version")),
    }
}

fn compare(call: &Call) -> Result<Ordering, Fault> {
    Ok(version(call, 0)?.parsed.cmp_precedence(&version(call, 1)?.parsed))
}

fn parse(text: &str) -> Result<semver::Version, Fault> {
    partial(text, &[]).map(|(version, _)| version).ok_or(Fault::Invalid("the version is not valid"))
}

/// A version whose absent numbers are 0, and how many numbers it has.
fn partial(text: &str, wildcards: &[&str]) -> Option<(semver::Version, usize)> {
    let text = Some(text.strip_prefix('v').unwrap_or(text)).filter(|text| text.len() <= LONGEST)?;
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (text, pre) = text.split_once('-').unwrap_or((text, ""));
    let numbers = text.splitn(3, '.').take_while(|number| !wildcards.contains(number));
    let numbers: Vec<u64> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let [major, minor, patch] = [0, 1, 2].map(|index| numbers.get(index).copied().unwrap_or(0));
    let (pre, build) = (Prerelease::new(pre).ok()?, BuildMetadata::new(build).ok()?);
    Some((semver::Version { major, minor, patch, pre, build }, numbers.len()))
}

/// Whether `version` meets all of a list of conditions; `None` if they are malformed.
fn meets(version: &semver::Version, conditions: &str) -> Option<bool> {
    let mut words = conditions.split([' ', '\t', ',']).filter(|word| !word.is_empty()).peekable();
    words.peek()?;
    let (mut is_met, mut admits_prereleases) = (true, false);
    while let Some(word) = words.next() {
        let text = word.trim_start_matches(['=', '!', '<', '>', '~', '^']);
        let operator = match word.strip_suffix(text)? {
            "" if words.peek() == Some(&"-") => ">=",
            "" if word == "-" => "<=",
            operator => operator,
        };
        let text = if text.is_empty() || word == "-" { words.next()? } else { text };
        let (bound, given) = partial(text, &["x", "X", "*"])?;
        admits_prereleases |= !bound.pre.is_empty();
        is_met &= holds(version, operator, &bound, given)?;
    }
    Some(is_met && (admits_prereleases || version.pre.is_empty()))
}

fn holds(version: &semver::Version, operator: &str, bound: &semver::Version, given: usize) -> Option<bool> {
    let numbers = |version: &semver::Version| [version.major, version.minor, version.patch].into_iter();
    let leading = |count: usize| numbers(version).take(count).cmp(numbers(bound).take(count));
    let exact = version.cmp_precedence(bound);
    let loose = if given < 3 { leading(given) } else { exact };
    let first_nonzero = numbers(bound).position(|number| number > 0).map_or(3, |index| index + 1);
    Some(match operator {
        "" | "=" => exact.is_ge() && loose.is_eq(),
        "!=" => loose.is_ne(),
        ">" => loose.is_gt(),
        "<" => exact.is_lt(),
        ">=" | "=>" => exact.is_ge(),
        "<=" | "=<" => loose.is_le(),
        "~" | "~>" => exact.is_ge() && leading(given.min(2)).is_eq(),
        "^" => exact.is_ge() && leading(given.min(first_nonzero)).is_eq(),
        _ => return None,
    })
}
