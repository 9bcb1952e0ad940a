//! Sprig's lists and maps.

use super::{
    ANY, Call, Fault, Function, Map, Outcome, Session, Value, bounded_list, convert::to_int, derives, limits,
    part, passes,
};

pub const FUNCTIONS: &[Function] = &[
    passes("list", 0..=ANY, |call| bounded_list(call.arguments.iter().cloned())),
    passes("append mustAppend", 2..=2, |call| {
        bounded_list(call.list(0)?.iter().chain([call.value(1)?]).cloned())
    }),
    passes("prepend mustPrepend", 2..=2, |call| {
        bounded_list([call.value(1)?].into_iter().chain(call.list(0)?).cloned())
    }),
    passes("concat", 0..=ANY, |call| {
        let lists = (0..call.arguments.len()).map(|index| call.list(index)).collect::<Result<Vec<_>, _>>()?;
        bounded_list(lists.into_iter().flatten().cloned())
    }),
    passes("slice mustSlice", 1..=3, slice),
    passes("has mustHas", 2..=2, has),
    passes("until", 1..=1, |call| steps(0, call.int(0)?, call.int(0)?.signum())),
    passes("untilStep", 3..=3, |call| steps(call.int(0)?, call.int(1)?, call.int(2)?)),
    derives("sortAlpha", 1..=1, |call| {
        let mut texts = printed_items(call.value(0)?);
        texts.sort();
        Ok(Value::list(texts))
    }),
    passes("dict", 0..=ANY, dict),
    passes("get", 2..=2, |call| {
        Ok(call.map(0)?.borrow().get(call.text(1)?).cloned().unwrap_or_else(|| "".into()))
    }),
    passes("hasKey", 2..=2, |call| Ok(call.map(0)?.borrow().contains_key(call.text(1)?).into())),
    passes("dig", 3..=ANY, dig),
    passes("keys", 0..=ANY, keys),
    passes("values", 1..=1, |call| Ok(Value::list(call.map(0)?.borrow().values().cloned()))),
    passes("set", 3..=3, |call| {
        let Value::Map(map) = call.value(0)? else { return Err(call.value(0)?.is_not("map")) };
        call.session.set(map, call.text(1)?.to_owned(), call.value(2)?.clone());
        call.value(0).cloned()
    }),
    passes("unset", 2..=2, |call| {
        let map = call.map(0)?;
        map.borrow_mut().remove(call.text(1)?);
        Ok(Value::Map(map))
    }),
    passes("merge mustMerge", 1..=ANY, |call| {
        let target = call.map(0)?;
        for index in 1..call.arguments.len() {
            merge(&target, &call.map(index)?, 0, call.session)?;
        }
        Ok(Value::Map(target))
    }),
    derives("join", 2..=2, |call| {
        let (separator, items) = (call.bytes(0)?, printed_items(call.value(1)?));
        limits::check_size(separator.len().saturating_mul(items.len().saturating_sub(1)))?;
        Ok(items.join(separator).into())
    }),
];

/// Anything but a list is one item, and nil is none.
fn printed_items(value: &Value) -> Vec<Vec<u8>> {
    let items = match value {
        Value::List(list) => list.as_slice(),
        other => std::slice::from_ref(other),
    };
    items.iter().filter(|item| !matches!(item, Value::Nil)).map(|item| item.printed().into_owned()).collect()
}

fn slice(call: &mut Call) -> Outcome {
    let list = call.list(0)?;
    if list.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize| call.arguments.get(index).map(to_int);
    Ok(Value::list(part(list, bound(1).unwrap_or(0), bound(2).unwrap_or(list.len() as i64))?.iter().cloned()))
}

fn has(call: &mut Call) -> Outcome {
    let wanted = call.value(0)?;
    if matches!(call.value(1)?, Value::Nil) {
        return Ok(false.into());
    }
    // A comparison goes no further than its smaller side.
    Value::check_walkable(std::slice::from_ref(wanted))?;
    for items in call.list(1)?.chunks(64) {
        call.session.budget.check()?;
        if items.contains(wanted) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn steps(start: i64, stop: i64, step: i64) -> Outcome {
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
    bounded_list(numbers.take_while(|number| step != 0 && stop.cmp(number) == step.cmp(&0)))
}

fn dict(call: &mut Call) -> Outcome {
    let keys: Vec<_> = call.arguments.iter().step_by(2).cloned().collect();
    Value::check_walkable(&keys)?;
    let values = call.arguments.iter().skip(1).step_by(2).cloned().chain(["".into()]);
    Ok(Value::map(keys.iter().map(Value::printed_text).zip(values)))
}

/// The arguments are keys, a default and a map.
fn dig(call: &mut Call) -> Outcome {
    let keys = call.arguments.len() - 2;
    let mut found = call.value(keys + 1)?.clone();
    for key in 0..keys {
        let Value::Map(map) = found else { return Err(found.is_not("map")) };
        let Some(next) = map.borrow().get(call.text(key)?).cloned() else { return call.value(keys).cloned() };
        found = next;
    }
    Ok(found)
}

fn keys(call: &mut Call) -> Outcome {
    let mut keys = Vec::new();
    for index in 0..call.arguments.len() {
        call.session.budget.check()?;
        keys.extend(call.map(index)?.borrow().keys().map(|key| Value::from(key.as_str())));
    }
    bounded_list(keys)
}

/// Fills what is absent or empty in `target`, in place.
fn merge(target: &Map, source: &Map, depth: usize, session: &mut Session) -> Result<(), Fault> {
    limits::check_depth(depth)?;
    // A copy, because the two may be one map.
    let entries: Vec<_> =
        source.borrow().iter().map(|(key, item)| (Value::from(key.as_str()), item.clone())).collect();
    for (key, offered) in entries {
        session.budget.check()?;
        let key = key.printed_text();
        let present = target.borrow().get(&key).cloned();
        match (present, offered) {
            (Some(Value::Map(present)), Value::Map(offered)) => {
                merge(&present, &offered, depth + 1, session)?
            }
            (_, Value::Nil) => {}
            (Some(present), _) if present.is_true() => {}
            (_, offered) => session.set(target, key, offered),
        }
    }
    Ok(())
}
