//! Reads `dryrun`'s policies, and the files that stand for a cluster.

use std::{
    fs::File,
    os::{fd::AsFd, unix::fs::FileTypeExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use common::{
    api::Kind,
    objects::manifests::{self, Files, Manifest},
};
use kube::core::DynamicObject;
use serde_json::Value;

use crate::configuration::{
    api::ConfigurationPolicy, cluster::Snapshot, definition::text, merge::fold_string_data, spelling::respell,
};

/// The one YAML document of a file.
pub fn read_document(path: &Path) -> anyhow::Result<Value> {
    let bytes = manifests::read_limited(path).with_context(|| format!("cannot read {}", path.display()))?;
    let documents = manifests::documents(&path.display().to_string(), &bytes)?;
    <[_; 1]>::try_from(documents)
        .map(|[only]| only)
        .map_err(|all| anyhow!("{} must hold one document, and holds {}", path.display(), all.len()))
}

/// ConfigurationPolicies, on their own or inside a Policy.
pub fn policies(paths: &[PathBuf]) -> anyhow::Result<Vec<ConfigurationPolicy>> {
    let mut policies = Vec::new();
    for manifest in (Files { paths: paths.to_vec() }).read()? {
        let wrapper = Some(&manifest.value).filter(|value| text(value.get("kind")) == Some("Policy"));
        let Some(wrapper) = wrapper else {
            policies.extend(decode(manifest)?);
            continue;
        };
        let templates =
            wrapper.pointer("/spec/policy-templates").and_then(Value::as_array).into_iter().flatten();
        for (index, definition) in
            templates.filter_map(|template| template.get("objectDefinition")).enumerate()
        {
            let origin = format!("{}, spec.policy-templates[{index}]", manifest.origin);
            policies.extend(decode(Manifest { origin, value: definition.clone() })?);
        }
    }
    ensure!(
        !policies.is_empty(),
        "--policy holds no ConfigurationPolicy of policy.open-cluster-management.io/v1, on its own or in a Policy"
    );
    Ok(policies)
}

/// Strictly, since a misspelt field would change the verdict.
fn decode(mut manifest: Manifest) -> anyhow::Result<Option<ConfigurationPolicy>> {
    manifest.value.get_mut("spec").into_iter().for_each(respell);
    let mut unknown = Vec::new();
    let Some(mut policy) = manifest.decode::<ConfigurationPolicy>(&mut |warning| unknown.push(warning))?
    else {
        return Ok(None);
    };
    if let Some(first) = unknown.first() {
        bail!("{first}; correct or remove it");
    }
    // In a definition a null means something, and decoding has dropped it.
    let entries =
        manifest.value.pointer("/spec/object-templates").and_then(Value::as_array).into_iter().flatten();
    for (entry, written) in policy.spec.object_templates.iter_mut().zip(entries) {
        entry.object_definition =
            written.get("objectDefinition").and_then(Value::as_object).cloned().unwrap_or_default();
    }
    let has = |field| {
        manifest.value.get("spec").and_then(|spec| spec.get(field)).is_some_and(|value| !value.is_null())
    };
    ensure!(
        !(has("object-templates") && has("object-templates-raw")),
        "{}: spec has both object-templates and object-templates-raw; keep one",
        manifest.origin
    );
    Ok(Some(policy))
}

/// Standard input counts whenever something is piped or redirected into it.
pub fn snapshot(kinds: Vec<Kind>, paths: &[PathBuf], may_read_stdin: bool) -> anyhow::Result<Snapshot> {
    let (mut paths, stdin) = (paths.to_vec(), PathBuf::from("-"));
    let type_of_stdin = File::from(std::io::stdin().as_fd().try_clone_to_owned()?).metadata()?.file_type();
    if may_read_stdin && !paths.contains(&stdin) && (type_of_stdin.is_fifo() || type_of_stdin.is_file()) {
        paths.insert(0, stdin);
    }
    let mut snapshot = Snapshot::new(kinds);
    for Manifest { origin, mut value } in (Files { paths }).read()? {
        let [api_version, name] =
            ["apiVersion", "kind"].map(|field| text(value.get(field)).unwrap_or_default());
        let kind = snapshot.kind(api_version, name).cloned().with_context(|| {
            format!("{origin}: the kind {name} of {api_version} is not known; for a custom resource, pass --mappings-file")
        })?;
        value.get_mut("metadata").into_iter().for_each(manifests::drop_nulls);
        value.as_object_mut().into_iter().for_each(fold_string_data);
        let mut object: DynamicObject = serde_json::from_value(value)
            .map_err(|error| anyhow!("{origin}: metadata is not valid: {error}"))?;
        let meta = &mut object.metadata;
        ensure!(meta.name.is_some(), "{origin}: the {} needs a metadata.name", kind.name());
        meta.namespace =
            kind.namespaced.then(|| meta.namespace.take().unwrap_or_else(|| "default".to_owned()));
        (meta.uid, meta.resource_version, meta.creation_timestamp, meta.self_link, meta.managed_fields) =
            Default::default();
        snapshot.insert(&kind, object);
    }
    Ok(snapshot)
}
