//! Compares a status with the part of it that `--desired-status` spells out.

use serde_json::{Map, Value};

/// One line of the comparison.
pub struct Check {
    pub holds: bool,
    pub text: String,
}

/// A list's items may come in any order, and get one line each.
pub fn compare(path: &str, desired: &Map<String, Value>, actual: &Value) -> Vec<Check> {
    let mut checks = Vec::new();
    for (key, desired) in desired {
        let here = format!("{path}.{key}");
        let mut note = |holds, text| checks.push(Check { holds, text });
        match (desired, actual.get(key)) {
            (_, None) => note(false, format!("Key '{key}' not found in result at path '{path}'")),
            (Value::Object(desired), Some(actual)) => checks.extend(compare(&here, desired, actual)),
            (Value::Array(desired), Some(actual)) => {
                let actual = actual.as_array().map_or(&[][..], Vec::as_slice);
                let found =
                    desired.iter().take_while(|item| actual.iter().any(|actual| fits(item, actual))).count();
                (0..found).for_each(|index| note(true, format!("{here}[{index}] matches")));
                if found == desired.len() {
                    note(true, format!("{here} matches"));
                } else {
                    note(false, format!("{here}[{found}] does not match any elements"));
                    note(false, format!("{here} does not match the elements"));
                }
            }
            (desired, Some(actual)) => {
                let holds = fits(desired, actual);
                let does = if holds { "does" } else { "does not" };
                note(holds, format!("{here}: '{}' {does} match '{}'", plain(desired), plain(actual)));
            }
        }
    }
    checks
}

fn fits(desired: &Value, actual: &Value) -> bool {
    match desired {
        Value::Object(desired) => compare("", desired, actual).iter().all(|check| check.holds),
        scalar => plain(scalar) == plain(actual),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
