//! Choosing namespaces by name pattern and by label.

use std::collections::BTreeSet;

use glob::Pattern;
use k8s_openapi::{
    api::core::v1::Namespace,
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
};
use kube::{
    ResourceExt,
    core::{ParseExpressionError, Selector, SelectorExt},
};

use super::text::{is_dns_label, is_label};
use crate::cache::Watch;

/// Holds of each namespace what selection needs.
pub fn watch() -> Watch<Namespace> {
    Watch::all().trimming(|namespace: &mut Namespace| namespace.metadata.annotations = None)
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidSelection {
    #[error("the pattern {0:?} is not valid; use *, ? and [a-z]")]
    Pattern(String),
    #[error("nothing can have the label {0:?}; correct it")]
    Label(String),
    #[error("{0:?} is not a valid label selector operator")]
    Operator(String),
    /// In Kubernetes' own words, which tools match on.
    #[error("values: Invalid value: null: for 'in', 'notin' operators, values set can't be empty")]
    NoValues,
    #[error(transparent)]
    Labels(#[from] ParseExpressionError),
}

/// A namespace is selected if it is included, is not excluded, and has the labels.
pub struct Selection {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    labels: Selector,
}

impl Selection {
    pub fn new(
        include: &[String],
        exclude: &[String],
        labels: LabelSelector,
    ) -> Result<Self, InvalidSelection> {
        // Go negates a class with `^`, and has no special meaning for `**`.
        let compile = |text: &String| {
            let mut pattern: Vec<_> = text.replace("[^", "[!").chars().collect();
            pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
            Pattern::new(&String::from_iter(pattern)).map_err(|_| InvalidSelection::Pattern(text.clone()))
        };
        Ok(Self {
            include: include.iter().map(compile).collect::<Result<_, _>>()?,
            exclude: exclude.iter().map(compile).collect::<Result<_, _>>()?,
            labels: label_selector(labels)?,
        })
    }

    /// All that it could select, if it includes by plain names alone.
    pub fn names(&self) -> Option<BTreeSet<&str>> {
        self.include.iter().map(|pattern| Some(pattern.as_str()).filter(|name| is_dns_label(name))).collect()
    }

    pub fn selects(&self, namespace: &Namespace) -> bool {
        let name = namespace.metadata.name.as_deref().unwrap_or_default();
        let named_by = |patterns: &[Pattern]| patterns.iter().any(|pattern| pattern.matches(name));
        named_by(&self.include) && !named_by(&self.exclude) && self.labels.matches(namespace.labels())
    }
}

/// Refuses what the API server would, so that the selector is safe to send as text.
pub fn label_selector(labels: LabelSelector) -> Result<Selector, InvalidSelection> {
    let expressions = labels.match_expressions.iter().flatten();
    let is_known = |operator: &str| matches!(operator, "In" | "NotIn" | "Exists" | "DoesNotExist");
    if let Some(unknown) = expressions.clone().find(|each| !is_known(&each.operator)) {
        return Err(InvalidSelection::Operator(unknown.operator.clone()));
    }
    let lacks_values = |each: &LabelSelectorRequirement| {
        each.operator.ends_with("In") && each.values.as_ref().is_none_or(Vec::is_empty)
    };
    if expressions.clone().any(lacks_values) {
        return Err(InvalidSelection::NoValues);
    }
    let in_expressions = expressions.flat_map(|each| {
        each.values.iter().flatten().map(String::as_str).chain([""]).map(|value| (&each.key, value))
    });
    let mut pairs =
        labels.match_labels.iter().flatten().map(|(key, value)| (key, value.as_str())).chain(in_expressions);
    if let Some((key, value)) = pairs.find(|(key, value)| !is_label(key, value)) {
        return Err(InvalidSelection::Label(format!("{key}={value}")));
    }
    Ok(labels.clone().try_into()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::metadata::map;

    fn selected(include: &[&str], exclude: &[&str], labels: LabelSelector) -> Vec<String> {
        let namespaces = ["team-a", "team-b", "infra"].map(|name| {
            let mut namespace = Namespace::default();
            namespace.metadata.name = Some(name.into());
            namespace.metadata.labels = Some(map([("name", name)]));
            namespace
        });
        let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect::<Vec<_>>();
        let selection = Selection::new(&owned(include), &owned(exclude), labels).unwrap();
        namespaces
            .iter()
            .filter(|namespace| selection.selects(namespace))
            .map(ResourceExt::name_any)
            .collect()
    }

    #[test]
    fn exclusion_wins_and_alone_selects_nothing() {
        let any = LabelSelector::default;
        assert_eq!(selected(&["team-**"], &["*-[^a]"], any()), ["team-a"]);
        assert_eq!(selected(&[], &["infra"], any()), [""; 0]);
    }

    #[test]
    fn not_in_nothing_is_refused_and_does_not_select_everything() {
        let all =
            LabelSelectorRequirement { key: "a".into(), operator: "NotIn".into(), values: Some(Vec::new()) };
        let labels = LabelSelector { match_expressions: Some(vec![all]), match_labels: None };
        assert!(matches!(label_selector(labels), Err(InvalidSelection::NoValues)));
    }

    #[test]
    fn labels_narrow_the_names() {
        let labels =
            LabelSelector { match_labels: Some(map([("name", "infra")])), ..LabelSelector::default() };
        assert_eq!(selected(&["*"], &[], labels.clone()), ["infra"]);
        assert_eq!(selected(&["team-?"], &[], labels), [""; 0]);
    }
}
