//! A policy's entries: its `object-templates`, or what its `object-templates-raw` renders to.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::STANDARD};
use common::{
    api::{Key, Kind},
    objects::{metadata::annotation, secret::Unresolved},
    reconcile::{Class, Failure},
};
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use serde_json::Value;

use super::{
    api::{ConfigurationPolicy, ObjectTemplate},
    cluster::Cluster,
    mask::Secrets,
    problem::{Problem, TEMPLATE_ERROR},
    render::{Rendered, render},
    spelling::respell,
    template::{self, Context, Keys, Options, Output, Template, TemplateError},
};

const DISABLE_TEMPLATES: &str = "policy.open-cluster-management.io/disable-templates";
const ENCRYPTION_IV: &str = "policy.open-cluster-management.io/encryption-iv";
const KEY_SECRET: &str = "policy-encryption-key";
const ENCRYPTION_ERROR: &str = "Template encryption configuration error";

pub struct Entries<'a> {
    pub list: Cow<'a, [ObjectTemplate]>,
    /// False once they have been rendered, so that no output is ever run as a template.
    pub may_hold_templates: bool,
    pub has_templates: bool,
    pub keys: Option<Keys>,
    /// What went into rendering them.
    pub secrets: Secrets,
}

impl<'a> Entries<'a> {
    pub async fn of(
        policy: &'a ConfigurationPolicy,
        cluster: &Cluster<'_>,
        denied: &[String],
    ) -> Result<Self, Problem> {
        let is_literal = annotation(&policy.metadata, DISABLE_TEMPLATES)
            .is_some_and(|value| matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE"));
        let spec = serde_json::to_string(&policy.spec).unwrap_or_default();
        let mut entries = Self {
            list: Cow::Borrowed(&policy.spec.object_templates),
            may_hold_templates: !is_literal,
            has_templates: !is_literal && template::is_templated(&spec),
            keys: None,
            secrets: Secrets::default(),
        };
        if !is_literal {
            check_no_hub_templates(&spec)?;
            entries.keys = keys(policy, cluster).await?;
        }
        let Some(raw) = &policy.spec.object_templates_raw else { return Ok(entries) };
        let list = if is_literal || !template::is_templated(raw) {
            template::from_yaml(raw).map_err(|error| match error {
                TemplateError::Yaml(cause) => not_entries(cause),
                other => not_entries(other),
            })?
        } else {
            let template = Template::of_raw(raw, &Options { keys: entries.keys.as_ref(), denied })
                .map_err(|error| Problem::error(Class::Invalid, TEMPLATE_ERROR, error))?;
            match render(cluster, template, vec![Context::default()]).await?.pop() {
                Some(Rendered { output: Output::Value(list), secrets }) => {
                    entries.secrets = secrets;
                    list
                }
                _ => return Err(not_entries("skipObject has no meaning here")),
            }
        };
        let list = decode(list).map_err(|cause| not_entries(entries.secrets.mask(cause)))?;
        Ok(Self { list: Cow::Owned(list), may_hold_templates: false, ..entries })
    }
}

/// No schema has checked it. A selector that lost a misspelt field would select everything.
fn decode(mut list: Value) -> Result<Vec<ObjectTemplate>, String> {
    respell(&mut list);
    let mut strays = Vec::new();
    let mut note = |path: serde_ignored::Path<'_>| strays.push(path.to_string().replace("?.", ""));
    let list: Option<Vec<ObjectTemplate>> =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(list, &mut note))
            .map_err(|error| error.to_string())?;
    match strays.iter().find(|path| path.to_lowercase().contains("selector")) {
        Some(stray) => Err(format!("{stray} is not a field; correct or remove it")),
        None => Ok(list.unwrap_or_default()),
    }
}

fn not_entries(cause: impl std::fmt::Display) -> Problem {
    Problem::mistake(
        Class::Invalid,
        TEMPLATE_ERROR,
        format!("Error parsing object-templates-raw YAML: {cause:#}"),
    )
}

fn check_no_hub_templates(spec: &str) -> Result<(), Problem> {
    if !template::has_hub_template(spec) {
        return Ok(());
    }
    let message = "the governance-standalone-hub-templating addon must be enabled to resolve hub templates on the managed cluster";
    Err(Problem::error(Class::Invalid, "Hub template resolution failure", message))
}

/// Read with the policy's rights: whoever can have a value decrypted can learn it.
async fn keys(policy: &ConfigurationPolicy, cluster: &Cluster<'_>) -> Result<Option<Keys>, Problem> {
    let Some(iv) = annotation(&policy.metadata, ENCRYPTION_IV).filter(|iv| !iv.is_empty()) else {
        return Ok(None);
    };
    let key = Key::new(policy.namespace().unwrap_or_default(), KEY_SECRET);
    let unread = |failure: Failure| {
        Problem::of_request(
            ENCRYPTION_ERROR,
            format_args!("failed to get the encryption key from Secret {key}"),
            failure,
        )
    };
    let secret = cluster.get(&Kind::of::<Secret>(), &key).await.map_err(unread)?;
    let secret = secret.ok_or_else(|| unread(Unresolved::SecretMissing(key.clone()).into()))?;
    let value = |name| {
        STANDARD.decode(secret.data.get("data")?.get(name)?.as_str()?).ok().filter(|value| !value.is_empty())
    };
    let keys = Keys::new(iv, &value("key").unwrap_or_default(), value("previousKey").as_deref());
    keys.map(Some).map_err(|error| Problem::error(Class::Blocked, ENCRYPTION_ERROR, error))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_misspelt_selector_never_selects_everything() {
        let with = |selector| {
            decode(
                json!([{"complianceType": "mustnothave", "objectDefinition": {}, "objectSelector": selector}]),
            )
        };
        let respelt = with(json!({"matchlabels": {"app": "web"}})).unwrap().remove(0);
        assert!(respelt.object_selector.unwrap().match_labels.is_some());
        assert_eq!(
            with(json!({"labels": {"app": "web"}})).unwrap_err(),
            "0.objectSelector.labels is not a field; correct or remove it"
        );
    }
}
