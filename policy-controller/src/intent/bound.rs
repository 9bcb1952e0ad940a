//! A binding of either kind, with its intents looked up.

use std::{collections::HashSet, sync::Arc};

use common::{api::Key, objects::metadata::child_of, reconcile::Failure};
use kube::{ResourceExt, core::ObjectMeta};

use super::{
    api::{
        ClusterSecurityIntentBinding, GoodIntent, Intent, IntentReference, LastGood, NamespaceNames, Rule,
        RuleAction, SecurityIntent, SecurityIntentBinding,
    },
    catalog::{self, Action, Measure, NotEnforceable},
    selector::{self, Labelled, NAME_LABEL, PodSelector, Reach},
};

pub struct Binding<'a> {
    pub meta: &'a ObjectMeta,
    /// For a policy that it owns, still without a name.
    pub child: ObjectMeta,
    pub intents: &'a [IntentReference],
    /// `None` for a namespaced binding.
    pub namespace_names: Option<&'a NamespaceNames>,
    pub selectors: Result<Selectors, Failure>,
}

pub struct Selectors {
    pub pods: PodSelector,
    pub namespaces: Labelled,
}

impl<'a> Binding<'a> {
    pub fn namespaced(binding: &'a SecurityIntentBinding) -> Self {
        let namespaces = Labelled::having([(NAME_LABEL, binding.namespace().unwrap_or_default())]);
        let pods = PodSelector::new(&binding.spec.selector.workload_selector.match_labels, &binding.spec.cel);
        Self {
            meta: &binding.metadata,
            child: child_of(binding, ""),
            intents: &binding.spec.intents,
            namespace_names: None,
            selectors: pods.map(|pods| Selectors { pods, namespaces }),
        }
    }

    pub fn of_the_cluster(binding: &'a ClusterSecurityIntentBinding, reach: &Reach) -> Self {
        let selectors = selector::namespaces(&binding.spec.selector, reach).and_then(|namespaces| {
            Ok(Selectors {
                pods: PodSelector::new(
                    &binding.spec.selector.workload_selector.match_labels,
                    &binding.spec.cel,
                )?,
                namespaces,
            })
        });
        Self {
            meta: &binding.metadata,
            child: child_of(binding, ""),
            intents: &binding.spec.intents,
            namespace_names: Some(&binding.spec.selector.ns_selector),
            selectors,
        }
    }

    /// The binding as it was when its selectors last worked.
    pub fn as_last(&self, last: &LastGood, names: &'a NamespaceNames) -> Option<Self> {
        let covered = self.meta.namespace.iter().chain(&names.match_names).cloned().collect();
        let namespaces = Labelled::default().with(NAME_LABEL, &selector::Rule::In(covered))?;
        Some(Self {
            child: self.child.clone(),
            namespace_names: self.namespace_names.map(|_| names),
            selectors: Ok(Selectors { pods: Labelled::of(&last.selector)?.into(), namespaces }),
            ..*self
        })
    }

    pub fn key(&self) -> Key {
        Key::of(self.meta)
    }
}

/// An intent whose measures are to be taken.
pub struct Active {
    pub name: String,
    pub id: String,
    pub action: Action,
    pub description: Option<String>,
    pub measures: Vec<Measure>,
    /// What they were made from.
    pub source: GoodIntent,
}

pub enum Standing {
    Missing,
    Unusable(NotEnforceable),
    /// The index of the active intent with its id and params: itself, or one that does at least as much.
    Active(usize),
    /// Another with its id has other params, and their objects would have the same names.
    Displaced {
        by: String,
    },
}

/// The intents that a binding names, in its order.
pub struct Bound {
    pub named: Vec<(String, Standing)>,
    pub active: Vec<Active>,
    /// One for each intent that exists.
    pub rules: Vec<Rule>,
}

impl Bound {
    /// `found` holds those of the named intents that exist.
    pub fn new(names: &[IntentReference], found: &[Arc<SecurityIntent>], last: &[GoodIntent]) -> Self {
        let mut seen = HashSet::new();
        let names = names.iter().map(|reference| &reference.name).filter(|name| seen.insert(*name));
        let intents: Vec<_> = names
            .map(|name| {
                (
                    name,
                    found
                        .iter()
                        .find(|intent| intent.metadata.name.as_ref() == Some(name))
                        .map(|found| &found.spec.intent),
                )
            })
            .collect();

        // Of two with one id, Block beats Audit, and then the first wins.
        let mut active: Vec<Active> = Vec::new();
        for (name, intent) in intents.iter().filter_map(|(name, intent)| Some((name, (*intent)?))) {
            // A typo in a param is no request to drop the protection.
            let former = last
                .iter()
                .find(|good| is_like(good, intent))
                .map(|good| Intent { params: good.params.clone(), ..intent.clone() });
            let mut usable = [intent]
                .into_iter()
                .chain(&former)
                .filter_map(|each| Some((catalog::look_up(each).ok()?, each.params.clone())));
            let Some(((action, measures), params)) = usable.next() else { continue };
            let this = Active {
                name: (*name).clone(),
                id: intent.id.clone(),
                action,
                description: intent.description.clone(),
                measures,
                source: GoodIntent { id: intent.id.clone(), action: intent.action.clone(), params },
            };
            match active.iter_mut().find(|other| other.id == this.id) {
                Some(other) if this.action > other.action => *other = this,
                Some(_) => {}
                None => active.push(this),
            }
        }
        let standing = |intent| match catalog::look_up(intent) {
            Err(why) => Standing::Unusable(why),
            Ok((_, measures)) => match active.iter().enumerate().find(|(_, winner)| winner.id == intent.id) {
                Some((index, winner)) if winner.measures == measures => Standing::Active(index),
                winner => Standing::Displaced {
                    by: winner.map(|(_, winner)| winner.name.clone()).unwrap_or_default(),
                },
            },
        };
        let named = intents
            .iter()
            .map(|(name, intent)| ((*name).clone(), intent.map_or(Standing::Missing, standing)))
            .collect();
        let rules = intents.iter().filter_map(|(_, intent)| *intent).map(|intent| Rule {
            id: intent.id.clone(),
            type_: None,
            description: intent.description.clone(),
            rule: RuleAction { action: intent.action.clone(), params: intent.params.clone() },
        });
        Self { named, rules: rules.collect(), active }
    }

    pub fn existing(&self) -> Vec<String> {
        self.named
            .iter()
            .filter(|(_, standing)| !matches!(standing, Standing::Missing))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The last good selector says nothing about where any other intent was meant to go.
    pub fn limited_to(mut self, last: &[GoodIntent]) -> Self {
        let is_old = |active: &Active| {
            last.iter().any(|good| (&good.id, &good.action) == (&active.id, &active.source.action))
        };
        self.active.iter_mut().filter(|active| !is_old(active)).for_each(|active| active.measures.clear());
        self
    }

    pub fn has_measure(&self, is_it: impl Fn(&Measure) -> bool) -> bool {
        self.active.iter().flat_map(|intent| &intent.measures).any(is_it)
    }
}

fn is_like(good: &GoodIntent, intent: &Intent) -> bool {
    (&good.id, &good.action) == (&intent.id, &intent.action)
}
