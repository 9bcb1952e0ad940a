//! KubeArmor confines running processes.

use std::collections::BTreeSet;

use common::objects::metadata::Map;
use serde::Serialize;

use super::{Empty, Engine, GeneratedKind, Job, Listed, Output, Place, Scope, Skip};
use crate::intent::{
    catalog::{Action, Measure},
    selector::{Labelled, Rule, values},
};

pub const POLICY: GeneratedKind = GeneratedKind {
    api_version: "security.kubearmor.com/v1",
    kind: "KubeArmorPolicy",
    place: Place::Beside,
    listed_as: Listed::Adapter("KubeArmorPolicy"),
};

pub static ENGINE: Engine = Engine {
    name: "kubearmor",
    managed_by: "nimbus-kubearmor",
    kinds: &[POLICY],
    takes: |measure, scope| matches!(measure, Measure::Confine(..)) && scope != Scope::Cluster,
    generate,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Confinement {
    ReadOnly(&'static str),
    NoAccessUnder(&'static str),
    NoPrograms(Vec<String>),
    NoProgramsUnder(&'static [&'static str]),
    NoCapabilities(&'static [&'static str]),
}

#[derive(Serialize)]
struct Spec<'a> {
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    selector: Selector,
    file: Section<'a>,
    process: Section<'a>,
    capabilities: Section<'a>,
    network: Empty,
    syscalls: Empty,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Section<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_paths: Vec<Match<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_directories: Vec<Match<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_capabilities: Vec<Match<'a>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Match<'a> {
    Program { path: &'a str },
    File { path: &'a str, read_only: bool },
    Folder { dir: &'a str, recursive: bool },
    Capability { capability: &'a str },
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub match_labels: Map,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Expression>,
}

#[derive(Debug, PartialEq, Serialize)]
struct Expression {
    key: &'static str,
    operator: &'static str,
    values: Vec<String>,
}

fn generate(job: &Job<'_>) -> Result<Output, Skip> {
    let Measure::Confine(suffix, confinement) = job.measure else { return Ok(Output::default()) };
    let mut spec = Spec {
        action: job.intent.action,
        message: job.intent.description.as_deref(),
        selector: selector(job.pods, job.around.pods)?,
        file: Section::default(),
        process: Section::default(),
        capabilities: Section::default(),
        network: Empty {},
        syscalls: Empty {},
    };
    let folder = |dir| Match::Folder { dir, recursive: true };
    match confinement {
        Confinement::ReadOnly(path) => spec.file.match_paths.push(Match::File { path, read_only: true }),
        Confinement::NoAccessUnder(dir) => spec.file.match_directories.push(folder(dir)),
        Confinement::NoPrograms(paths) => {
            spec.process.match_paths.extend(paths.iter().map(|path| Match::Program { path }))
        }
        Confinement::NoProgramsUnder(dirs) => {
            spec.process.match_directories.extend(dirs.iter().copied().map(folder))
        }
        Confinement::NoCapabilities(names) => spec
            .capabilities
            .match_capabilities
            .extend(names.iter().map(|capability| Match::Capability { capability })),
    }
    Ok(vec![job.object(&POLICY, job.name(*suffix), "spec", spec)].into())
}

/// KubeArmor cannot ask whether a label is present, so it is given the values that pods have.
pub fn needs_pods(selected: &Labelled) -> bool {
    selected.rules().any(|(_, rule)| matches!(rule, Rule::OtherThan(_)))
}

/// KubeArmor takes any value of any `In` as a match, and lets a `NotIn` overrule them all. So one
/// `In`, or `NotIn` alone, is all that it reads as Kubernetes would.
pub fn selector(selected: &Labelled, pods: &[&Map]) -> Result<Selector, Skip> {
    let inexpressible =
        || Skip::KeepingTheLast("it cannot express this selector, so what it had stays".to_owned());
    let (mut selector, mut lists, mut excluded) = (Selector::default(), Vec::new(), Vec::new());
    for (key, rule) in selected.rules() {
        let pairs = |values: &BTreeSet<String>| {
            values.iter().map(|value| format!("{key}={value}")).collect::<Vec<_>>()
        };
        let allowed = match rule {
            Rule::In(allowed) => allowed.clone(),
            Rule::OtherThan(_) => {
                values(key, pods).filter(|value| rule.holds(Some(value))).map(str::to_owned).collect()
            }
            Rule::NotIn(values) => {
                excluded.extend(pairs(values));
                continue;
            }
            Rule::Absent => return Err(inexpressible()),
        };
        match allowed.first() {
            None => {
                return Err(Skip::KeepingTheLast(format!(
                    "no pod has a matching value for {key}, so what it had stays"
                )));
            }
            Some(only) if allowed.len() == 1 => {
                drop(selector.match_labels.insert(key.to_owned(), only.clone()))
            }
            Some(_) => lists.push(Expression { key: "label", operator: "In", values: pairs(&allowed) }),
        }
    }
    lists.extend((!excluded.is_empty()).then_some(Expression {
        key: "label",
        operator: "NotIn",
        values: excluded,
    }));
    if lists.len() > 1 { Err(inexpressible()) } else { Ok(Selector { match_expressions: lists, ..selector }) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::intent::selector::labelled::tests::{any_labels, any_set};

    proptest! {
        #![proptest_config(common::seeded!())]

        #[test]
        fn a_selector_is_exact_on_the_pods_there_and_never_wider(set in any_set(), there in any_labels(), later in any_labels()) {
            let Ok(selector) = selector(&set, &[&there]) else { return Ok(()) };
            let selects = |labels: &Map| {
                let has = |pair: &String| labels.iter().any(|(key, value)| *pair == format!("{key}={value}"));
                selector.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
                    && selector.match_expressions.last().is_none_or(|last| last.values.iter().any(has) == (last.operator == "In"))
            };
            prop_assert_eq!(selects(&there), set.matches(&there));
            prop_assert!(!selects(&later) || set.matches(&later));
        }
    }
}
