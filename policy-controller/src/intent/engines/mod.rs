//! What enforces a measure. Each goes to the first engine that is there and can take it.

mod admission;
pub mod k8tls;
pub mod kubearmor;
mod kyverno;
pub mod network;

use std::sync::Arc;

use common::{
    api::{Key, Kind},
    objects::{
        metadata::Map,
        text::{LONGEST_NAME, fit_name},
    },
};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::core::{DynamicObject, ObjectMeta};
use serde::Serialize;

pub use self::{k8tls::Environment as ScanEnvironment, kyverno::patches::PatchData};
use super::{bound::Active, catalog::Measure, selector::Labelled};

pub static ENGINES: [&Engine; 5] =
    [&network::ENGINE, &kubearmor::ENGINE, &kyverno::ENGINE, &admission::ENGINE, &k8tls::ENGINE];

pub struct Engine {
    /// In `--engines` and in status.
    pub name: &'static str,
    /// For the annotation `app.kubernetes.io/managed-by`.
    pub managed_by: &'static str,
    /// It is there if the cluster serves these.
    pub kinds: &'static [GeneratedKind],
    pub takes: fn(&Measure, Scope) -> bool,
    pub generate: fn(&Job<'_>) -> Result<Output, Skip>,
}

impl Engine {
    pub fn is_among(&self, engines: &[&Self]) -> bool {
        engines.iter().any(|other| other.name == self.name)
    }
}

#[derive(PartialEq)]
pub struct GeneratedKind {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub place: Place,
    pub listed_as: Listed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// In the namespace of its NimbusPolicy.
    Beside,
    Cluster,
    Namespace(&'static str),
}

/// Where a policy's status lists an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Listed {
    /// In `adapterPolicies`, with this before its name.
    Adapter(&'static str),
    Admission,
    No,
}

impl GeneratedKind {
    pub fn kind(&self) -> Kind {
        crate::kinds::assumed(self.api_version, self.kind, self.place != Place::Cluster)
    }

    /// Otherwise it comes with a CRD.
    pub fn is_built_in(&self) -> bool {
        !self.api_version.contains('.') || self.api_version.contains(".k8s.io/")
    }
}

/// Which of a binding's policies the measure is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// The NimbusPolicy of a namespaced binding.
    Namespace,
    /// One NimbusPolicy of a cluster binding.
    Member,
    /// Its ClusterNimbusPolicy.
    Cluster,
}

/// One measure, for one NimbusPolicy or ClusterNimbusPolicy.
pub struct Job<'a> {
    pub policy: &'a Key,
    pub intent: &'a Active,
    pub measure: &'a Measure,
    /// All of the binding's, this one included.
    pub intents: &'a [Active],
    pub pods: &'a Labelled,
    pub namespaces: &'a Labelled,
    pub around: &'a Surroundings<'a>,
}

/// What is there besides. Each part is read only if the binding needs it.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub engines: &'a [&'static Engine],
    /// The labels of the pods, and the NetworkPolicies, of the policy's namespace.
    pub pods: &'a [&'a Map],
    pub network_policies: &'a [Arc<NetworkPolicy>],
    pub patches: &'a PatchData,
    pub scan: &'a ScanEnvironment,
}

#[derive(Default)]
pub struct Output {
    pub objects: Vec<Object>,
    pub notes: Vec<String>,
    /// The objects do not achieve the measure, and the notes say why.
    pub falls_short: bool,
}

pub struct Object {
    pub kind: &'static GeneratedKind,
    pub body: Body,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Body {
    /// Typed, since engines read their neighbours too.
    Network(Box<NetworkPolicy>),
    Other(Box<DynamicObject>),
}

impl Body {
    pub fn meta(&self) -> &ObjectMeta {
        match self {
            Self::Network(policy) => &policy.metadata,
            Self::Other(object) => &object.metadata,
        }
    }

    pub fn meta_mut(&mut self) -> &mut ObjectMeta {
        match self {
            Self::Network(policy) => &mut policy.metadata,
            Self::Other(object) => &mut object.metadata,
        }
    }
}

/// Why an engine generates nothing.
pub enum Skip {
    /// Nor should anything of it remain.
    Unwanted(String),
    /// What it generated before is the best that there is.
    KeepingTheLast(String),
}

impl Job<'_> {
    /// Such as `web-escapetohost-disallowchroot`.
    fn name(&self, suffix: Option<&str>) -> String {
        let suffix = suffix.map(|suffix| format!("-{suffix}")).unwrap_or_default();
        format!("{}-{}{suffix}", self.policy.name, self.intent.id.to_lowercase())
    }

    fn meta(&self, kind: &GeneratedKind, name: String) -> ObjectMeta {
        let namespace = match kind.place {
            Place::Beside => self.policy.namespace.clone(),
            Place::Cluster => None,
            Place::Namespace(namespace) => Some(namespace.to_owned()),
        };
        ObjectMeta { namespace, name: Some(fit_name(name, LONGEST_NAME)), ..ObjectMeta::default() }
    }

    /// An object that has `content` under its one top-level `field`.
    fn object(
        &self,
        kind: &'static GeneratedKind,
        name: String,
        field: &str,
        content: impl Serialize,
    ) -> Object {
        let mut object =
            DynamicObject::new("", &kind.kind().resource).data(serde_json::json!({field: content}));
        object.metadata = self.meta(kind, name);
        Object { kind, body: Body::Other(Box::new(object)) }
    }
}

impl From<Vec<Object>> for Output {
    fn from(objects: Vec<Object>) -> Self {
        Self { objects, ..Self::default() }
    }
}

/// Serializes as `{}`. Nimbus writes such fields, and tools that check its output expect them.
#[derive(Default, Serialize)]
struct Empty {}

fn only_blocks(job: &Job<'_>, what: &str) -> Result<(), Skip> {
    match job.intent.action {
        super::catalog::Action::Block => Ok(()),
        super::catalog::Action::Audit => {
            Err(Skip::Unwanted(format!("skipped, since {what} has no audit mode")))
        }
    }
}
