//! Turns an object template into the objects that it stands for.

use std::sync::Arc;

use common::{
    api::{Key, Kind},
    objects::{metadata::annotation, namespaces::Selection},
    reconcile::Class,
};
use k8s_openapi::{api::core::v1::Namespace, apimachinery::pkg::apis::meta::v1::LabelSelector};
use kube::ResourceExt;
use serde_json::{Map, Value};

use super::{
    api::{
        ComplianceType, ConfigurationPolicy, NamespaceSelector, ObjectTemplate, Recreate,
        TerminatingInclusion,
    },
    merge::{Rule, Rules},
    report::Problem,
};

const DISABLE_TEMPLATES: &str = "policy.open-cluster-management.io/disable-templates";

/// An object template that can be evaluated.
pub struct Definition<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    name: &'a str,
    namespace: Option<&'a str>,
    pub body: &'a Map<String, Value>,
    /// `None` for an object that must not exist.
    pub rules: Option<Rules>,
}

/// Refuses a policy that would do something other than it says.
pub fn check_supported(policy: &ConfigurationPolicy) -> Result<(), Problem> {
    let never = policy.spec.evaluation_interval.iter().flat_map(|each| [&each.compliant, &each.noncompliant]);
    if policy.spec.object_templates_raw.is_some() {
        Err(unsupported("spec.object-templates-raw"))
    } else if never.flatten().any(|interval| interval == "never") {
        Err(unsupported("the evaluationInterval never"))
    } else {
        Ok(())
    }
}

impl<'a> Definition<'a> {
    pub fn new(
        policy: &ConfigurationPolicy,
        index: usize,
        template: &'a ObjectTemplate,
    ) -> Result<Self, Problem> {
        let body = &template.object_definition;
        let text = |value: Option<&'a Value>| value?.as_str().map(str::trim).filter(|text| !text.is_empty());
        let metadata = |field| text(body.get("metadata")?.get(field));
        let (Some(api_version), Some(kind)) = (text(body.get("apiVersion")), text(body.get("kind"))) else {
            let name = policy.name_any();
            let message = format!(
                "The kind and apiVersion fields are required on the object template at index {index} in policy {name}"
            );
            return Err(Problem::new(Class::Invalid, "K8s decode object definition error", message));
        };

        let literal = annotation(&policy.metadata, DISABLE_TEMPLATES)
            .is_some_and(|value| matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE"));
        let source = Value::Object(body.clone()).to_string();
        if !literal && (source.contains("{{") || source.contains("$ocm_encrypted:")) {
            return Err(unsupported("a template or an encrypted value"));
        } else if template.recreate_option.is_some_and(|option| option != Recreate::None) {
            return Err(unsupported("recreateOption"));
        }
        // Read as absent, it would send the template to every selected namespace.
        let namespace = body.get("metadata").and_then(|metadata| metadata.get("namespace"));
        if let Some(namespace) = namespace.filter(|namespace| !namespace.is_string() && !namespace.is_null())
        {
            let message = format!(
                "spec.object-templates[{index}].objectDefinition.metadata.namespace is {namespace}, which is not text; put it in quotes"
            );
            return Err(Problem::new(Class::Invalid, "K8s decode object definition error", message));
        }
        let name = metadata("name").ok_or_else(|| unsupported("a definition without metadata.name"))?;
        let rule = |type_| if type_ == ComplianceType::MustOnlyHave { Rule::Exactly } else { Rule::AtLeast };
        let rules = Rules {
            body: rule(template.compliance_type),
            metadata: rule(template.metadata_compliance_type.unwrap_or(template.compliance_type)),
        };
        let rules = (template.compliance_type != ComplianceType::MustNotHave).then_some(rules);
        Ok(Self { api_version, kind, name, namespace: metadata("namespace"), body, rules })
    }

    pub fn needs_namespaces(&self, kind: &Kind) -> bool {
        kind.namespaced && self.namespace.is_none()
    }

    /// `selected` is what the policy's namespaceSelector selects, if it has one.
    pub fn keys(&self, kind: &Kind, selected: Option<Vec<String>>) -> Result<Vec<Key>, Problem> {
        match (self.namespace, selected) {
            _ if !kind.namespaced => Ok(vec![Key::cluster(self.name)]),
            (Some(namespace), _) => Ok(vec![Key::new(namespace, self.name)]),
            (None, Some(selected)) => {
                Ok(selected.into_iter().map(|namespace| Key::new(namespace, self.name)).collect())
            }
            (None, None) => Err(self.no_namespace()),
        }
    }

    pub fn no_namespace(&self) -> Problem {
        let message = format!(
            "namespaced object {} of kind {} has no namespace specified from the policy namespaceSelector nor the object metadata",
            self.name, self.kind
        );
        Problem::new(Class::Blocked, "K8s missing namespace", message)
    }

    pub fn not_served(&self) -> Problem {
        let message = format!(
            "couldn't find mapping resource with kind {} in API version {}, please check if you have CRD deployed",
            self.kind, self.api_version
        );
        Problem::new(Class::Refused, "K8s error", message)
    }
}

/// `None` for a selector that says nothing about what to include.
pub fn select(
    selector: &NamespaceSelector,
    namespaces: &[Arc<Namespace>],
) -> Result<Option<Vec<String>>, Problem> {
    let by_label = selector.match_labels.is_some() || selector.match_expressions.is_some();
    let include = match selector.include.as_slice() {
        [] if by_label => &["*".to_owned()],
        [] => return Ok(None),
        include => include,
    };
    let labels = LabelSelector {
        match_labels: selector.match_labels.clone(),
        match_expressions: selector.match_expressions.clone(),
    };
    let selection = Selection::new(include, &selector.exclude, labels).map_err(|error| {
        Problem::new(Class::Invalid, "namespaceSelector error", format!("spec.namespaceSelector: {error}"))
    })?;
    let skip_terminating = selector.terminating_inclusion == Some(TerminatingInclusion::Never);
    let selected = namespaces
        .iter()
        .filter(|found| selection.selects(found))
        .filter(|found| !skip_terminating || found.metadata.deletion_timestamp.is_none());
    Ok(Some(selected.map(|found| found.name_any()).collect()))
}

fn unsupported(what: &str) -> Problem {
    Problem::new(Class::Invalid, "Invalid spec", format!("{what} is not supported by this release"))
}
