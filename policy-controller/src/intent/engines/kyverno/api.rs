//! The part of Kyverno's Policy and ClusterPolicy that we write.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Serialize;
use serde_json::Value;

use crate::intent::engines::Empty;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_failure_action: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mutate_existing_on_policy_update: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub generate_existing: bool,
}

impl From<Rule> for Spec {
    fn from(rule: Rule) -> Self {
        Self {
            rules: vec![rule],
            validation_failure_action: None,
            mutate_existing_on_policy_update: false,
            generate_existing: false,
        }
    }
}

#[derive(Default, Serialize)]
pub struct Rule {
    pub name: &'static str,
    #[serde(rename = "match")]
    pub match_: Filters,
    pub exclude: Filters,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preconditions: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validate: Option<Validate>,
    pub mutate: Mutate,
    pub generate: Generate,
}

#[derive(Default, Serialize)]
pub struct Filters {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    any: Vec<Filter>,
    resources: Empty,
}

impl From<Resources> for Filters {
    fn from(resources: Resources) -> Self {
        Self { any: vec![Filter { resources }], resources: Empty {} }
    }
}

#[derive(Serialize)]
struct Filter {
    resources: Resources,
}

/// Each field that is set must match.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<LabelSelector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Validate {
    pub pod_security: PodSecurity,
}

#[derive(Serialize)]
pub struct PodSecurity {
    pub level: &'static str,
    pub version: &'static str,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mutate {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_strategic_merge: Option<Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub namespace: String,
    pub name: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Generate {
    #[serde(flatten)]
    pub target: Option<Target>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub synchronize: bool,
    pub(in crate::intent::engines) clone: Empty,
    pub(in crate::intent::engines) clone_list: Empty,
}
