//! What `dryrun` prints for one policy.

use serde::Serialize;

use super::expectation::Check;
use crate::configuration::api::{ObjectName, PolicyStatus};

const GREEN: u8 = 32;
const RED: u8 = 31;
const BOLD: u8 = 1;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Result {
    pub namespace: String,
    pub name: String,
    /// The evaluation failed, and the rest says no more than that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub status: PolicyStatus,
    pub messages: Vec<String>,
    pub would_prune: Vec<ObjectName>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches_desired_status: Option<bool>,
    #[serde(skip)]
    pub checks: Vec<Check>,
}

pub struct Printer {
    pub colors: bool,
    pub diffs: bool,
    pub messages: bool,
}

impl Printer {
    pub fn print(&self, result: &Result) -> String {
        let mut lines = Vec::new();
        if let Some(matches) = result.matches_desired_status {
            lines.push("# Status compare:".to_owned());
            lines.extend(result.checks.iter().map(|check| self.verdict(check.holds, &check.text)));
            let conclusion = if matches {
                " Expected status matches the actual status"
            } else {
                " Expected status does not match the actual status"
            };
            lines.extend([self.verdict(matches, &self.paint(BOLD, conclusion)), String::new()]);
        }
        if self.diffs {
            lines.push("# Diffs:".to_owned());
            for related in &result.status.related_objects {
                lines.push(format!("{}:", describe(&related.object)));
                let diff = related
                    .properties
                    .as_ref()
                    .and_then(|properties| properties.diff.as_deref())
                    .unwrap_or_default();
                lines.extend(
                    diff.strip_suffix('\n').unwrap_or(diff).split('\n').map(|line| self.diff_line(line)),
                );
            }
        }
        if !result.would_prune.is_empty() {
            lines.push("# Would be pruned:".to_owned());
            lines.extend(result.would_prune.iter().map(describe));
        }
        if self.messages {
            lines.push("# Compliance messages:".to_owned());
            lines.extend(result.messages.iter().cloned());
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    fn diff_line(&self, line: &str) -> String {
        match line.as_bytes() {
            [b'-', b'-', b'-', ..] | [b'+', b'+', b'+', ..] => line.to_owned(),
            [sign @ (b'-' | b'+'), ..] => self.verdict(*sign == b'+', line),
            _ => line.to_owned(),
        }
    }

    fn verdict(&self, is_good: bool, text: &str) -> String {
        self.paint(if is_good { GREEN } else { RED }, text)
    }

    fn paint(&self, code: u8, text: &str) -> String {
        if self.colors { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }
}

fn describe(object: &ObjectName) -> String {
    format!("{} {} {}", object.api_version, object.kind, object.id().key)
}
