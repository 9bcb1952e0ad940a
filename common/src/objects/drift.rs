//! Tells whether a live object still holds everything that was applied to it.

use serde_json::Value;

use super::quantity;

/// Defaults and other people's additions are not drift, nor is the server's own spelling.
pub(super) fn contains(live: &Value, planned: &Value) -> bool {
    holds(Some(live), planned, false)
}

/// The fields that do not hold, two levels down, such as `spec.template`.
pub(super) fn fields(live: &Value, planned: &Value) -> Vec<String> {
    let mut drifted = Vec::new();
    for (top, planned) in planned.as_object().into_iter().flatten() {
        let live = live.get(top);
        match planned.as_object() {
            Some(fields) => {
                let differing = fields
                    .iter()
                    .filter(|(key, value)| !holds(live.and_then(|live| live.get(key)), value, false));
                drifted.extend(differing.map(|(key, _)| format!("{top}.{key}")));
            }
            None => drifted.extend((!holds(live, planned, false)).then(|| top.clone())),
        }
    }
    drifted
}

fn holds(live: Option<&Value>, planned: &Value, in_quantity: bool) -> bool {
    match (live, planned) {
        (_, Value::Null) => true,
        // The server leaves zero values out.
        (None | Some(Value::Null), planned) => is_zero(planned),
        (Some(Value::Object(live)), Value::Object(planned)) => planned.iter().all(|(key, value)| {
            let in_quantity = in_quantity || matches!(key.as_str(), "resources" | "sizeLimit" | "divisor");
            holds(live.get(key), value, in_quantity)
        }),
        // Lists of named things merge by name, so others may have added items.
        (Some(Value::Array(live)), Value::Array(planned))
            if planned.iter().all(|item| item.get("name").is_some()) =>
        {
            let mut live = live.iter();
            planned.iter().all(|item| live.any(|candidate| holds(Some(candidate), item, in_quantity)))
        }
        (Some(Value::Array(live)), Value::Array(planned)) => {
            live.len() == planned.len()
                && live.iter().zip(planned).all(|(live, planned)| holds(Some(live), planned, in_quantity))
        }
        (Some(Value::String(live)), Value::String(planned)) if in_quantity => {
            live == planned || quantity::equal(live, planned)
        }
        (Some(live), planned) => live == planned,
    }
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_zero),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_the_server_and_others_do_to_an_object_is_not_drift() {
        for (live, planned) in [
            (json!({"a": 1, "defaulted": 2}), json!({"a": 1})),
            (json!({}), json!({"flag": false, "text": "", "list": [], "map": {}})),
            (json!({"resources": {"cpu": "1"}}), json!({"resources": {"cpu": "1000m"}})),
            (json!([{"name": "injected"}, {"name": "a", "x": 1}]), json!([{"name": "a"}])),
        ] {
            assert!(contains(&live, &planned), "{live} should hold {planned}");
        }
    }

    #[test]
    fn an_edit_to_our_fields_is_drift() {
        for (live, planned) in [
            (json!({"a": 2}), json!({"a": 1})),
            (json!({}), json!({"a": 1})),
            (json!({"flag": true}), json!({"flag": false})),
            (json!({"labels": {"v": "1.1"}}), json!({"labels": {"v": "1.10"}})),
            (json!({"args": ["a", "added"]}), json!({"args": ["a"]})),
            (json!([{"name": "b"}, {"name": "a"}]), json!([{"name": "a"}, {"name": "b"}])),
        ] {
            assert!(!contains(&live, &planned), "{live} should not hold {planned}");
        }
    }
}
