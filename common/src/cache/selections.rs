//! Which objects may match the label selectors that are in use.
//!
//! A selection is opened before it is listed, and from then on hears of every object that
//! matches. So it misses none, in whatever order the list and the watch arrive. Its readers drop
//! the candidates that no longer match.

use std::collections::{BTreeMap, BTreeSet};

use kube::core::{Selector, SelectorExt};

use crate::{api::Key, objects::metadata::Map};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SelectionId {
    /// `None` is the whole cluster.
    pub namespace: Option<String>,
    pub selector: String,
}

pub(super) struct Selection {
    pub selector: Selector,
    pub candidates: BTreeSet<Key>,
    pub is_listed: bool,
}

#[derive(Default)]
pub(super) struct Selections(BTreeMap<SelectionId, Selection>);

impl Selections {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn open(&mut self, id: &SelectionId, selector: &Selector) -> &mut Selection {
        self.0.entry(id.clone()).or_insert_with(|| Selection {
            selector: selector.clone(),
            candidates: BTreeSet::new(),
            is_listed: false,
        })
    }

    pub fn close(&mut self, id: &SelectionId) {
        self.0.remove(id);
    }

    /// Returns the selections to which the object is new.
    pub fn offer(&mut self, key: &Key, labels: &Map) -> Vec<SelectionId> {
        let mut grown = Vec::new();
        for namespace in BTreeSet::from([&None, &key.namespace]) {
            let first = SelectionId { namespace: namespace.clone(), selector: String::new() };
            for (id, selection) in self.0.range_mut(first..).take_while(|(id, _)| id.namespace == *namespace)
            {
                if selection.selector.matches(labels) && selection.candidates.insert(key.clone()) {
                    grown.push(id.clone());
                }
            }
        }
        grown
    }
}
