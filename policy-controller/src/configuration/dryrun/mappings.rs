//! Which kinds exist when there is no cluster to ask.

use std::path::Path;

use anyhow::Context;
use common::api::Kind;
use kube::core::{ApiResource, GroupVersionKind};
use serde::{Deserialize, Serialize};

use super::inputs::read_document;

/// Each API version with its namespaced kinds, and then its cluster-scoped ones.
const BUILT_IN: [(&str, &str, &str); 23] = [
    (
        "v1",
        "Binding ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "ComponentStatus Namespace Node PersistentVolume",
    ),
    (
        "admissionregistration.k8s.io/v1",
        "",
        "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1", "", "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", "", "APIService"),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""),
    ("authentication.k8s.io/v1", "", "SelfSubjectReview TokenReview"),
    (
        "authorization.k8s.io/v1",
        "LocalSubjectAccessReview",
        "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    ),
    ("autoscaling/v1", "HorizontalPodAutoscaler", ""),
    ("autoscaling/v2", "HorizontalPodAutoscaler", ""),
    ("batch/v1", "CronJob Job", ""),
    ("certificates.k8s.io/v1", "", "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", "Lease", ""),
    ("discovery.k8s.io/v1", "EndpointSlice", ""),
    ("events.k8s.io/v1", "Event", ""),
    ("flowcontrol.apiserver.k8s.io/v1", "", "FlowSchema PriorityLevelConfiguration"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", "Ingress NetworkPolicy", "IngressClass"),
    ("node.k8s.io/v1", "", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget", ""),
    ("rbac.authorization.k8s.io/v1", "Role RoleBinding", "ClusterRole ClusterRoleBinding"),
    ("scheduling.k8s.io/v1", "", "PriorityClass"),
    ("storage.k8s.io/v1", "CSIStorageCapacity", "CSIDriver CSINode StorageClass VolumeAttachment"),
    POLICIES,
];
/// They exist whatever the mappings say.
const POLICIES: (&str, &str, &str) =
    ("policy.open-cluster-management.io/v1", "ConfigurationPolicy Policy", "");

#[derive(Serialize, Deserialize)]
pub struct Mapping {
    #[serde(default, alias = "Group")]
    group: String,
    #[serde(alias = "Kind")]
    kind: String,
    #[serde(alias = "Plural")]
    plural: String,
    #[serde(alias = "Scope")]
    scope: Scope,
    #[serde(default, alias = "Singular")]
    singular: String,
    /// None means all.
    #[serde(default, alias = "Verbs")]
    verbs: Vec<String>,
    #[serde(alias = "Version")]
    version: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Namespace,
    Root,
}

impl From<(Kind, Vec<String>)> for Mapping {
    fn from((kind, verbs): (Kind, Vec<String>)) -> Self {
        let ApiResource { group, version, kind: name, plural, .. } = kind.resource;
        let scope = if kind.namespaced { Scope::Namespace } else { Scope::Root };
        Self { group, singular: name.to_lowercase(), kind: name, plural, scope, verbs, version }
    }
}

pub fn kinds(file: Option<&Path>) -> anyhow::Result<Vec<Kind>> {
    let Some(file) = file else { return Ok(BUILT_IN.into_iter().flat_map(expand).collect()) };
    let mappings: Vec<Mapping> =
        serde_path_to_error::deserialize(read_document(file)?).with_context(|| {
            format!("{} is not a list of mappings, as `dryrun generate` prints", file.display())
        })?;
    let readable = mappings
        .iter()
        .filter(|mapping| mapping.verbs.is_empty() || mapping.verbs.iter().any(|verb| verb == "get"));
    let kind = |Mapping { group, version, kind, plural, scope, .. }: &Mapping| Kind {
        resource: ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural),
        namespaced: *scope == Scope::Namespace,
        watchable: true,
    };
    Ok(readable.map(kind).chain(expand(POLICIES)).collect())
}

fn expand(
    (api_version, namespaced, cluster_scoped): (&'static str, &'static str, &'static str),
) -> impl Iterator<Item = Kind> {
    let names = [(namespaced, true), (cluster_scoped, false)].into_iter();
    names.flat_map(move |(names, namespaced)| {
        names.split_whitespace().map(move |name| crate::kinds::assumed(api_version, name, namespaced))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn irregular_plurals_are_the_servers() {
        let plurals: Vec<_> = kinds(None).unwrap().into_iter().map(|kind| kind.resource.plural).collect();
        for plural in [
            "endpoints",
            "componentstatuses",
            "ingressclasses",
            "csistoragecapacities",
            "networkpolicies",
            "policies",
        ] {
            assert!(plurals.iter().any(|known| known == plural), "{plural}");
        }
    }
}
