//! Go's own functions, and Sprig's for choosing between values.

use std::cmp::Ordering;

use super::{ANY, Call, Fault, Function, OUT_OF_RANGE, Outcome, Value, derives, passes};

pub const FUNCTIONS: &[Function] = &[
    passes("not empty", 1..=1, |call| Ok((!call.value(0)?.is_true()).into())),
    passes("eq", 2..=ANY, |call| Ok(equals_any(call)?.into())),
    passes("ne", 2..=2, |call| Ok((!equals_any(call)?).into())),
    passes("lt", 2..=2, |call| order(call, Ordering::is_lt)),
    passes("le", 2..=2, |call| order(call, Ordering::is_le)),
    passes("gt", 2..=2, |call| order(call, Ordering::is_gt)),
    passes("ge", 2..=2, |call| order(call, Ordering::is_ge)),
    passes("len", 1..=1, len),
    passes("index", 1..=ANY, index),
    passes("default", 1..=ANY, |call| {
        Ok(call.arguments.get(1).filter(|given| given.is_true()).unwrap_or(call.value(0)?).clone())
    }),
    passes("ternary", 3..=3, |call| Ok(call.value(if call.bool(2)? { 0 } else { 1 })?.clone())),
    derives("fail", 1..=1, |call| Err(Fault::Quoting(call.text(0)?.to_owned()))),
];

fn equals_any(call: &Call) -> Result<bool, Fault> {
    let left = call.value(0)?;
    for right in call.arguments.iter().skip(1) {
        call.session.budget.check()?;
        let is_equal = match (left, right) {
            // `lookup` returns an empty map where Go has a nil one.
            (Value::Nil, map @ Value::Map(_)) | (map @ Value::Map(_), Value::Nil) => !map.is_true(),
            (Value::Nil, other) | (other, Value::Nil) => matches!(other, Value::Nil),
            _ if left.kind() == right.kind() && left.depth() == 0 => left == right,
            _ => return Err(Fault::Incomparable(left.kind(), right.kind())),
        };
        if is_equal {
            return Ok(true);
        }
    }
    Ok(false)
}

fn order(call: &Call, test: fn(Ordering) -> bool) -> Outcome {
    let order = match (call.value(0)?, call.value(1)?) {
        (Value::Int(left), Value::Int(right)) => left.partial_cmp(right),
        (Value::Float(left), Value::Float(right)) => left.partial_cmp(right),
        (Value::Text(left), Value::Text(right)) => left.as_slice().partial_cmp(right.as_slice()),
        (left, right) => return Err(Fault::Incomparable(left.kind(), right.kind())),
    };
    Ok(order.is_some_and(test).into())
}

fn len(call: &mut Call) -> Outcome {
    let length = match call.value(0)? {
        Value::Text(text) => text.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.borrow().len(),
        other => return Err(other.is_not("string, list or map")),
    };
    Ok(Value::Int(length as i64))
}

fn index(call: &mut Call) -> Outcome {
    let mut found = call.value(0)?.clone();
    for key in 1..call.arguments.len() {
        let position = || usize::try_from(call.int(key)?).map_err(|_| OUT_OF_RANGE);
        found = match &found {
            Value::Map(map) => map.borrow().get(call.text(key)?).cloned().unwrap_or_default(),
            Value::List(list) => list.get(position()?).ok_or(OUT_OF_RANGE)?.clone(),
            Value::Text(text) => Value::Int((*text.get(position()?).ok_or(OUT_OF_RANGE)?).into()),
            other => return Err(other.is_not("a list or map to index")),
        };
    }
    Ok(found)
}
