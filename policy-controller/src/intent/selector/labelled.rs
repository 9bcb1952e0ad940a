//! Sets of objects that one label selector can describe, with the arithmetic on them.

use std::collections::{BTreeMap, BTreeSet};

use common::objects::metadata::Map;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use serde::{Deserialize, Serialize};

/// All that meets every key's rule. The default is everything, and none is ever empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Labelled(BTreeMap<String, Rule>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rule {
    In(BTreeSet<String>),
    /// Absent, or with another value.
    NotIn(BTreeSet<String>),
    /// Present with another value.
    OtherThan(BTreeSet<String>),
    Absent,
}

impl Rule {
    pub fn holds(&self, value: Option<&str>) -> bool {
        match (self, value) {
            (Self::In(values), Some(value)) => values.contains(value),
            (Self::NotIn(values) | Self::OtherThan(values), Some(value)) => !values.contains(value),
            (Self::Absent, Some(_)) => false,
            (rule, None) => matches!(rule, Self::NotIn(_) | Self::Absent),
        }
    }

    fn and(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::In(values), rule) | (rule, Self::In(values)) => {
                let both: BTreeSet<_> =
                    values.iter().filter(|value| rule.holds(Some(value))).cloned().collect();
                (!both.is_empty()).then_some(Self::In(both))
            }
            (Self::Absent, rule) | (rule, Self::Absent) => rule.holds(None).then_some(Self::Absent),
            (Self::NotIn(a), Self::NotIn(b)) => Some(Self::NotIn(a | b)),
            (Self::NotIn(a) | Self::OtherThan(a), Self::NotIn(b) | Self::OtherThan(b)) => {
                Some(Self::OtherThan(a | b))
            }
        }
    }

    /// Rules that do not overlap, and together hold wherever this one does not.
    fn complement(&self) -> Vec<Self> {
        match self {
            Self::In(values) => vec![Self::NotIn(values.clone())],
            Self::NotIn(values) => vec![Self::In(values.clone())],
            Self::OtherThan(values) => vec![Self::Absent, Self::In(values.clone())],
            Self::Absent => vec![Self::OtherThan(BTreeSet::new())],
        }
    }
}

impl Labelled {
    /// `None` if nothing can match.
    pub fn of(selector: &LabelSelector) -> Option<Self> {
        let mut expressions = selector.match_expressions.iter().flatten();
        let labels = Self::having(selector.match_labels.iter().flatten());
        expressions.try_fold(labels, |all, LabelSelectorRequirement { key, operator, values }| {
            let values = values.iter().flatten().cloned().collect();
            all.with(
                key,
                &match operator.as_str() {
                    "In" => Rule::In(values),
                    "NotIn" => Rule::NotIn(values),
                    "Exists" => Rule::OtherThan(BTreeSet::new()),
                    _ => Rule::Absent,
                },
            )
        })
    }

    pub fn having(labels: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Self {
        Self(
            labels
                .into_iter()
                .map(|(key, value)| (key.to_string(), Rule::In([value.to_string()].into())))
                .collect(),
        )
    }

    pub fn with(mut self, key: &str, rule: &Rule) -> Option<Self> {
        let anything = Rule::NotIn(BTreeSet::new());
        let rule = self.0.remove(key).unwrap_or(anything.clone()).and(rule)?;
        self.0.extend((rule != anything).then(|| (key.to_owned(), rule)));
        Some(self)
    }

    pub fn and(&self, other: &Self) -> Option<Self> {
        other.rules().try_fold(self.clone(), |both, (key, rule)| both.with(key, rule))
    }

    /// What is in this set and not in the other, as sets that do not overlap.
    pub fn minus(&self, other: &Self) -> Vec<Self> {
        if self.and(other).is_none() {
            return vec![self.clone()];
        }
        let (mut outside, mut rest) = (Vec::new(), Some(self.clone()));
        for (key, rule) in other.rules() {
            outside.extend(rule.complement().iter().filter_map(|not| rest.clone()?.with(key, not)));
            rest = rest.and_then(|rest| rest.with(key, rule));
        }
        outside
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.and(other).as_ref() == Some(self)
    }

    pub fn matches(&self, labels: &Map) -> bool {
        self.rules().all(|(key, rule)| rule.holds(labels.get(key).map(String::as_str)))
    }

    pub fn rules(&self) -> impl Iterator<Item = (&str, &Rule)> {
        self.0.iter().map(|(key, rule)| (key.as_str(), rule))
    }

    pub fn to_selector(&self) -> LabelSelector {
        let (mut labels, mut expressions) = (Map::new(), Vec::new());
        for (key, rule) in self.rules() {
            let mut require = |operator: &str, values: Option<&BTreeSet<String>>| {
                let values = values.map(|values| values.iter().cloned().collect());
                expressions.push(LabelSelectorRequirement {
                    key: key.to_owned(),
                    operator: operator.to_owned(),
                    values,
                });
            };
            match rule {
                Rule::In(values) if values.len() == 1 => {
                    labels.extend(values.first().map(|value| (key.to_owned(), value.clone())))
                }
                Rule::In(values) => require("In", Some(values)),
                Rule::NotIn(values) => require("NotIn", Some(values)),
                Rule::OtherThan(values) => {
                    require("Exists", None);
                    if !values.is_empty() {
                        require("NotIn", Some(values));
                    }
                }
                Rule::Absent => require("DoesNotExist", None),
            }
        }
        LabelSelector {
            match_labels: Some(labels).filter(|labels| !labels.is_empty()),
            match_expressions: Some(expressions).filter(|expressions| !expressions.is_empty()),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use kube::core::{Selector, SelectorExt};
    use proptest::{collection::*, prelude::*};

    use super::*;

    pub fn any_labels() -> impl Strategy<Value = Map> {
        btree_map("[ab]", "[xyz]", 0..3)
    }

    pub fn any_set() -> impl Strategy<Value = Labelled> {
        let values = || btree_set("[xy]", 0..3);
        let rule = prop_oneof![
            values().prop_map(Rule::In),
            values().prop_map(Rule::NotIn),
            values().prop_map(Rule::OtherThan),
            Just(Rule::Absent)
        ];
        btree_map("[ab]", rule, 0..3).prop_filter_map("empty", |rules| {
            rules.iter().try_fold(Labelled::default(), |set, (key, rule)| set.with(key, rule))
        })
    }

    proptest! {
        #![proptest_config(common::seeded!())]

        #[test]
        fn the_arithmetic_agrees_with_matching(a in any_set(), b in any_set(), labels in any_labels()) {
            let (in_a, in_b) = (a.matches(&labels), b.matches(&labels));
            prop_assert_eq!(a.and(&b).is_some_and(|both| both.matches(&labels)), in_a && in_b);
            prop_assert_eq!(a.minus(&b).iter().filter(|part| part.matches(&labels)).count(), usize::from(in_a && !in_b));
            prop_assert_eq!(a.is_within(&b), a.minus(&b).is_empty());
        }

        #[test]
        fn a_selector_means_the_same_to_kubernetes(set in any_set(), labels in any_labels()) {
            prop_assert_eq!(Selector::try_from(set.to_selector()).unwrap().matches(&labels), set.matches(&labels));
            prop_assert_eq!(Labelled::of(&set.to_selector()), Some(set));
        }
    }
}
