//! Checks a spec once, so that nothing later has to.

use std::collections::BTreeSet;

use common::{
    objects::{metadata::Map, namespaces::Selection},
    pki::CERTIFICATE_KEYS,
    reconcile::Failure,
};
use k8s_openapi::jiff::{SignedDuration, Span, SpanRelativeTo};
use kube::core::Selector;

use crate::{
    api::{BundleSpec, DeletionPolicy, Layout, Namespaces, Objects, Source as SourceSpec},
    history::Rules,
    sources::{Holder, Origin, Pick, Source},
};

const KEEP_REMOVED: SignedDuration = SignedDuration::from_hours(24);

pub struct Valid {
    /// Names the bundle in its copies' label, its history and its metrics.
    pub id: String,
    pub sources: Vec<Source>,
    pub rules: Rules,
    pub target_name: String,
    pub namespaces: Selection,
    pub by_label: bool,
    pub with_tenant: bool,
    pub layouts: Vec<(Holder, Layout)>,
    pub adopt: bool,
    pub deletes: bool,
}

impl Valid {
    pub fn makes_secrets(&self) -> bool {
        self.layouts.iter().any(|(holder, _)| *holder == Holder::Secret)
    }
}

pub fn validate(id: &str, spec: &BundleSpec, dropped: &str) -> Result<Valid, Failure> {
    let target = &spec.target;
    let sources = spec
        .sources
        .iter()
        .enumerate()
        .map(|(index, spec)| source(spec).map_err(at(&format!("spec.sources[{index}]"))));
    let mut layouts = Vec::new();
    for (holder, field, given) in
        [(Holder::Secret, "secret", &target.secret), (Holder::ConfigMap, "configMap", &target.config_map)]
    {
        layouts.extend(
            given
                .as_ref()
                .map(layout)
                .transpose()
                .map_err(at(&format!("spec.target.{field}")))?
                .map(|layout| (holder, layout)),
        );
    }
    if layouts.is_empty() {
        return Err(at("spec.target")("set secret, configMap or both".to_owned()));
    }
    let target_name = target.name.as_deref().unwrap_or(id);
    Ok(Valid {
        id: id.to_owned(),
        sources: sources.collect::<Result<_, _>>()?,
        rules: Rules {
            keep_renewed: duration(&spec.rotation.keep_renewed).map_err(at("spec.rotation.keepRenewed"))?,
            keep_removed: duration(&spec.rotation.keep_removed)
                .map_err(at("spec.rotation.keepRemoved"))?
                .unwrap_or(KEEP_REMOVED),
            drop_expired: spec.drop_expired,
            dropped: fingerprints(dropped).map_err(at(crate::api::DROP))?,
        },
        target_name: name(target_name).map_err(at("spec.target.name"))?,
        namespaces: namespaces(&target.namespaces).map_err(at("spec.target.namespaces"))?,
        by_label: target.namespaces.selector.is_some(),
        with_tenant: target.namespaces.with_tenant,
        layouts,
        adopt: target.adopt,
        deletes: spec.deletion_policy == DeletionPolicy::Delete,
    })
}

fn at(field: &str) -> impl Fn(String) -> Failure {
    move |fix| Failure::invalid("InvalidSpec", format!("{field}: {fix}"))
}

fn source(spec: &SourceSpec) -> Result<Source, String> {
    let objects =
        |holder, given: &Option<Objects>| given.as_ref().map(|given| origin(holder, given)).transpose();
    let origins = [
        objects(Holder::Secret, &spec.secret)?,
        objects(Holder::ConfigMap, &spec.config_map)?,
        spec.inline.clone().map(Origin::Inline),
        spec.cluster_ca.then_some(Origin::ClusterCa),
        spec.system_roots.then_some(Origin::SystemRoots),
    ];
    let origin = exactly_one(origins)
        .ok_or("set exactly one of secret, configMap, inline, clusterCA and systemRoots")?;
    Ok(Source { origin, optional: spec.optional })
}

fn origin(holder: Holder, objects: &Objects) -> Result<Origin, String> {
    let selector =
        objects.selector.clone().map(Selector::try_from).transpose().map_err(|error| error.to_string())?;
    let picks = [
        objects.name.as_deref().map(name).transpose()?.map(Pick::Name),
        objects.prefix.clone().map(Pick::Prefix),
        selector.map(|selector| Pick::Labels(selector.to_string())),
    ];
    let pick = exactly_one(picks).ok_or("set exactly one of name, prefix and selector")?;
    Ok(Origin::Objects {
        holder,
        namespace: name(&objects.namespace)?,
        pick,
        keys: keys_or_default(&objects.keys),
    })
}

fn exactly_one<T>(options: impl IntoIterator<Item = Option<T>>) -> Option<T> {
    let mut set = options.into_iter().flatten();
    set.next().filter(|_| set.next().is_none())
}

fn keys_or_default(keys: &[String]) -> Vec<String> {
    if keys.is_empty() { CERTIFICATE_KEYS.map(str::to_owned).into() } else { keys.to_vec() }
}

/// A name goes into a URL and a field selector.
pub fn name(text: &str) -> Result<String, String> {
    match common::objects::text::is_object_name(text) {
        true => Ok(text.to_owned()),
        false => Err(format!("{text:?} is not a name; use lower-case letters, digits, - and .")),
    }
}

fn layout(given: &Layout) -> Result<Layout, String> {
    let layout = Layout { keys: keys_or_default(&given.keys), ..given.clone() };
    let mut seen = BTreeSet::new();
    for key in
        layout.keys.iter().chain([&layout.pkcs12, &layout.jks].into_iter().flatten().map(|store| &store.key))
    {
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            return Err(format!("{key:?} is not a key; use letters, digits, -, _ and ."));
        } else if !seen.insert(key) {
            return Err(format!("the key {key} is used twice; give each format its own"));
        }
    }
    let reserved = |map: &Map| map.keys().find(|key| key.contains("ballast.dev/")).cloned();
    match reserved(&layout.labels).or(reserved(&layout.annotations)) {
        Some(key) => Err(format!("the key {key} is reserved; remove it")),
        None => Ok(layout),
    }
}

fn namespaces(given: &Namespaces) -> Result<Selection, String> {
    if *given == Namespaces::default() {
        return Err("set names, selector or withTenant; names: [\"*\"] means all".to_owned());
    }
    let fits = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-*?[]^!".contains(c);
    if let Some(name) = given.names.iter().find(|name| name.is_empty() || !name.chars().all(fits)) {
        return Err(format!("no namespace can be named {name:?}; correct it"));
    }
    let names = if given.names.is_empty() { &["*".to_owned()][..] } else { &given.names };
    Selection::new(names, &[], given.selector.clone().unwrap_or_default()).map_err(|error| error.to_string())
}

pub fn duration(text: &Option<String>) -> Result<Option<SignedDuration>, String> {
    let parse = |text: &String| {
        let parsed =
            text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        parsed
            .ok()
            .filter(|parsed| !parsed.is_negative())
            .ok_or(format!("{text:?} is not a duration; write it like 0s, 90m, 24h or 30d"))
    };
    text.as_ref().map(parse).transpose()
}

/// Takes them as `inspect` prints them, and as OpenSSL does.
pub fn fingerprints(list: &str) -> Result<BTreeSet<String>, String> {
    let fingerprint = |text: &str| {
        let hex = text.replace(':', "").to_lowercase();
        let is_sha256 = hex.len() == 64 && hex.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_sha256.then_some(hex).ok_or(format!("{text:?} is not a SHA-256 fingerprint; copy all 64 digits"))
    };
    list.split([',', ' ', '\n']).filter(|text| !text.is_empty()).map(fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn refusal(source: Value, target: Value) -> String {
        let spec = serde_json::from_value(json!({"sources": [source], "target": target})).unwrap();
        validate("b", &spec, "").err().unwrap().message
    }

    #[test]
    fn a_mistake_is_named_with_its_field() {
        let (source, target) =
            (json!({"clusterCA": true}), json!({"namespaces": {"names": ["*"]}, "secret": {}}));
        let twice = json!({"namespaces": {"withTenant": true}, "configMap": {"jks": {"key": "ca.crt"}}});
        for (message, expected) in [
            (
                refusal(json!({"clusterCA": true, "systemRoots": true}), target.clone()),
                "spec.sources[0]: set exactly one of secret",
            ),
            (
                refusal(json!({"secret": {"namespace": "a"}}), target.clone()),
                "spec.sources[0]: set exactly one of name",
            ),
            (
                refusal(json!({"secret": {"namespace": "", "name": "a"}}), target),
                "spec.sources[0]: \"\" is not a name",
            ),
            (
                refusal(source.clone(), json!({"namespaces": {}, "secret": {}})),
                "spec.target.namespaces: set names",
            ),
            (refusal(source, twice), "spec.target.configMap: the key ca.crt is used twice"),
        ] {
            assert!(message.starts_with(expected), "{message}");
        }
    }

    #[test]
    fn durations_take_days_and_refuse_the_past() {
        let parse = |text: &str| duration(&Some(text.to_owned())).map(|parsed| parsed.unwrap().as_secs());
        assert_eq!([parse("0s"), parse("1h30m"), parse("2d")], [Ok(0), Ok(5400), Ok(172_800)]);
        assert!(parse("-1h").is_err() && parse("24").is_err());
    }
}
