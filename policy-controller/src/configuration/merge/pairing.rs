//! Pairs the items of two lists one to one, so that as many defined items as can be are satisfied.

use std::{
    borrow::Cow,
    collections::{HashMap, VecDeque},
};

use serde_json::Value;

use super::{Strings, name, satisfies};

/// For each live item, the defined item that it satisfies.
pub fn pair(live: &[Value], defined: &[Value], strings: Strings) -> Vec<Option<usize>> {
    let mut by_handle = HashMap::<_, Vec<_>>::new();
    live.iter().enumerate().for_each(|(at, item)| by_handle.entry(handle(item)).or_default().push(at));
    let all = Vec::from_iter(0..live.len());
    let fitting = |item: &Value| {
        let strings = if item.is_string() { Strings::Text } else { strings };
        let places = handle(item).map_or(Some(&all), |handle| by_handle.get(&Some(handle)));
        let fits = |at: &usize| live.get(*at).is_some_and(|candidate| satisfies(candidate, item, strings));
        places.into_iter().flatten().copied().filter(fits).collect::<Vec<_>>()
    };
    // Equal items share their list.
    let mut lists = HashMap::new();
    for item in defined {
        lists.entry(item).or_insert_with(|| fitting(item));
    }
    let candidates: Vec<_> =
        defined.iter().map(|item| lists.get(item).map_or(&[][..], Vec::as_slice)).collect();

    let mut partners = vec![None; live.len()];
    // Named items go first, so that each gets its namesake where it can.
    let (named, nameless): (Vec<_>, Vec<_>) =
        defined.iter().enumerate().partition(|(_, item)| name(item).is_some());
    for (index, _) in named.into_iter().chain(nameless) {
        seat(index, &candidates, &mut partners);
    }
    partners
}

/// What an item shares with any that satisfies it.
fn handle(item: &Value) -> Option<Cow<'_, str>> {
    match item {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(item.to_string().into()),
        _ => name(item).map(Cow::from),
    }
}

/// Finds `item` a free live item, moving others along if need be. Breadth first, so that a long
/// list cannot overflow the stack.
fn seat(item: usize, candidates: &[&[usize]], partners: &mut [Option<usize>]) {
    // For each live item reached: the defined item that would take it, and the place that it leaves.
    let mut reached = HashMap::new();
    let mut unseated = VecDeque::from([(item, None)]);
    while let Some((mover, leaves)) = unseated.pop_front() {
        let places = candidates.get(mover).copied().unwrap_or_default();
        if let Some(&free) = places.iter().find(|place| partners.get(**place) == Some(&None)) {
            reached.insert(free, (mover, leaves));
            let mut next = Some(free);
            while let Some((partner, &(mover, leaves))) =
                next.and_then(|place| partners.get_mut(place).zip(reached.get(&place)))
            {
                (*partner, next) = (Some(mover), leaves);
            }
            return;
        }
        for &place in places {
            if let (false, Some(&Some(occupant))) = (reached.contains_key(&place), partners.get(place)) {
                reached.insert(place, (mover, leaves));
                unseated.push_back((occupant, Some(place)));
            }
        }
    }
}
