//! The functions that read the cluster, and `skipObject`.

use kube::core::Selector;
use serde_json::Value as Json;

use super::{
    super::{LookupError, Query, selector},
    ANY, Call, Fault, Function, Outcome, Value, convert, limits, passes,
};

const CLAIMS: &str = "cluster.open-cluster-management.io/v1alpha1";
const ROLE: &str = "node-role.kubernetes.io";

pub const FUNCTIONS: &[Function] = &[
    passes("lookup", 4..=ANY, lookup),
    passes("fromSecret", 3..=3, |call| entry(call, "Secret")),
    passes("fromConfigMap", 3..=3, |call| entry(call, "ConfigMap")),
    passes("copySecretData", 2..=2, |call| {
        let data = data(call, "Secret")?;
        let copy = convert::to_json(&data).into();
        call.session.secrets.follow(&[Value::from(&data)], &copy);
        Ok(copy)
    }),
    passes("copyConfigMapData", 2..=2, |call| Ok(convert::to_json(&data(call, "ConfigMap")?).into())),
    passes("fromClusterClaim", 1..=1, |call| {
        let name = call.text(0)?;
        claim(call)?.ok_or_else(|| Fault::Quoting(format!("ClusterClaim {name} not found")))
    }),
    passes("lookupClusterClaim", 1..=1, |call| Ok(claim(call)?.unwrap_or_else(|| "".into()))),
    passes("getNodesWithExactRoles", 0..=ANY, |call| Ok(items(&nodes(call)?))),
    passes("hasNodesWithExactRoles", 0..=ANY, |call| Ok((!nodes(call)?.is_empty()).into())),
    passes("protect", 1..=1, |_| Err(Fault::Invalid("only a hub template can encrypt"))),
];

pub const FOR_DEFINITIONS: &[Function] = &[passes("skipObject", 0..=1, |call| {
    call.session.is_skipped |= call.arguments.is_empty() || call.bool(0)?;
    Ok("".into())
})];

fn query(api_version: &str, kind: &str, namespace: &str, name: &str) -> Query {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Query {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
        namespace: given(namespace),
        name: given(name),
        selector: Selector::default(),
    }
}

fn find(call: &mut Call, query: &Query) -> Result<Vec<Json>, Fault> {
    let lookups =
        call.session.lookups.as_ref().ok_or(Fault::Invalid("this template cannot read the cluster"))?;
    let objects = call.session.budget.off_the_clock(|| lookups.find(query)).map_err(|error| {
        Fault::Quoting(match error {
            LookupError::NotServed => format!(
                "one or more API resources are not installed on the API server: {} in {}",
                query.kind, query.api_version
            ),
            LookupError::Failed(message) => message,
        })
    })?;
    // One that is gone may have left its value in the object.
    if query.kind == "Secret" {
        call.session.secrets.note_read();
    }
    objects.iter().for_each(|object| call.session.secrets.add_object(object));
    Ok(objects)
}

fn select(requirements: &[impl AsRef<str>]) -> Result<Selector, Fault> {
    let text = requirements.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(",");
    limits::check_items(text.len())?;
    selector::parse(&text).ok_or_else(|| Fault::Quoting(format!("\"{text}\" is not a valid label selector")))
}

fn items(objects: &[Json]) -> Value {
    Value::map([("items".to_owned(), Value::list(objects))])
}

fn lookup(call: &mut Call) -> Outcome {
    let query = query(call.text(0)?, call.text(1)?, call.text(2)?, call.text(3)?);
    if query.api_version.is_empty() || query.kind.is_empty() {
        return Err(Fault::Invalid("the apiVersion and kind are required"));
    }
    let requirements = call.texts_from(4)?;
    let is_selective = requirements.first().is_some_and(|first| !first.is_empty());
    let selector = if is_selective { select(&requirements)? } else { Selector::default() };
    if query.name.is_some() {
        return Ok(find(call, &query)?.first().map_or_else(|| Value::map([]), Value::from));
    }
    Ok(items(&find(call, &Query { selector, ..query })?))
}

fn required<'a>(call: &Call<'a>, index: usize) -> Result<&'a str, Fault> {
    Some(call.text(index)?).filter(|text| !text.is_empty()).ok_or(Fault::Invalid("no argument may be empty"))
}

fn data(call: &mut Call, kind: &str) -> Result<Json, Fault> {
    let (namespace, name) = (required(call, 0)?, required(call, 1)?);
    let found = find(call, &query("v1", kind, namespace, name))?.pop();
    let mut object =
        found.ok_or_else(|| Fault::Quoting(format!("{kind} {name} not found in namespace {namespace}")))?;
    Ok(object.get_mut("data").map(Json::take).unwrap_or_default())
}

fn entry(call: &mut Call, kind: &str) -> Outcome {
    let key = required(call, 2)?;
    Ok(data(call, kind)?.get(key).and_then(Json::as_str).unwrap_or_default().into())
}

fn claim(call: &mut Call) -> Result<Option<Value>, Fault> {
    let claims = find(call, &query(CLAIMS, "ClusterClaim", "", required(call, 0)?))?;
    Ok(claims
        .first()
        .map(|claim| claim.pointer("/spec/value").and_then(Json::as_str).unwrap_or_default().into()))
}

/// Nodes with all the given roles, and no other but `worker`.
fn nodes(call: &mut Call) -> Result<Vec<Json>, Fault> {
    let roles = call.texts_from(0)?.into_iter().filter(|role| !role.trim().is_empty());
    let mut labels: Vec<_> = roles.map(|role| format!("{ROLE}/{role}")).collect();
    if labels.is_empty() {
        return Err(Fault::Invalid("at least one role is required"));
    }
    let mut nodes = find(call, &Query { selector: select(&labels)?, ..query("v1", "Node", "", "") })?;
    labels.push(format!("{ROLE}/worker"));
    nodes.retain(|node| {
        let mut present = node.pointer("/metadata/labels").and_then(Json::as_object).into_iter().flatten();
        present.all(|(label, _)| !label.starts_with(ROLE) || labels.contains(label))
    });
    Ok(nodes)
}
