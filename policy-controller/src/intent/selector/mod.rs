//! Which pods a binding covers. Whatever cannot be said exactly is refused, and never widened.

mod expression;
pub mod labelled;
mod namespaces;
#[cfg(test)]
mod tests;

use common::{
    objects::{metadata::Map, text::is_label},
    reconcile::Failure,
};

use self::expression::{LabelTest, Untranslatable};
pub use self::{
    labelled::{Labelled, Rule},
    namespaces::{NAME_LABEL, Reach, SYSTEM, namespaces, no_namespace},
};

pub const INVALID_SELECTOR: &str = "InvalidSelector";
pub const MATCHES_NOTHING: &str = "MatchesNothing";
const MOST_EXPRESSIONS: usize = 64;
const MOST_BYTES: usize = 8192;
const MOST_PATTERNS: usize = 16;

pub struct PodSelector {
    labels: Labelled,
    /// Each with the index of its expression.
    tests: Vec<(usize, LabelTest)>,
}

impl PodSelector {
    pub fn new(labels: &Map, expressions: &[String]) -> Result<Self, Failure> {
        if let Some((key, value)) = labels.iter().find(|(key, value)| !is_label(key, value)) {
            let message = format!(
                "spec.selector.workloadSelector: no pod can have the label {key:?}: {value:?}; correct it"
            );
            return Err(Failure::invalid(INVALID_SELECTOR, message));
        }
        let all = expressions.concat();
        if expressions.len() > MOST_EXPRESSIONS
            || all.len() > MOST_BYTES
            || all.matches("matches").count() > MOST_PATTERNS
        {
            let message = format!(
                "spec.cel may have {MOST_EXPRESSIONS} expressions, {MOST_BYTES} bytes and {MOST_PATTERNS} calls of matches in all; shorten it"
            );
            return Err(Failure::invalid(INVALID_SELECTOR, message));
        }
        let mut tests = Vec::new();
        for (index, text) in expressions.iter().enumerate() {
            tests.extend(
                expression::parse(text)
                    .map_err(|why| refused(index, why))?
                    .into_iter()
                    .map(|test| (index, test)),
            );
        }
        Ok(Self { labels: Labelled::having(labels), tests })
    }

    /// Whether it follows the values that pods have.
    pub fn needs_pods(&self) -> bool {
        self.tests.iter().any(|(_, test)| test.needs_values())
    }

    pub fn resolve(&self, pods: &[&Map]) -> Result<Labelled, Failure> {
        let mut selected = Some(self.labels.clone());
        for (index, test) in &self.tests {
            let rule = test.to_rule(values(&test.key, pods)).map_err(|why| refused(*index, why))?;
            selected = selected.and_then(|selected| selected.with(&test.key, &rule));
        }
        let message = if self.needs_pods() {
            "spec.cel matches no pod"
        } else {
            "no pod can match both spec.cel and the workloadSelector"
        };
        selected.ok_or_else(|| Failure::blocked(MATCHES_NOTHING, message))
    }
}

impl From<Labelled> for PodSelector {
    fn from(labels: Labelled) -> Self {
        Self { labels, tests: Vec::new() }
    }
}

/// The values that the pods have for one label.
pub fn values<'a>(key: &'a str, pods: &'a [&Map]) -> impl Iterator<Item = &'a str> {
    pods.iter().filter_map(move |labels| labels.get(key)).map(String::as_str)
}

fn refused(index: usize, why: Untranslatable) -> Failure {
    Failure::invalid(INVALID_SELECTOR, format!("spec.cel[{index}]: {why}"))
}
