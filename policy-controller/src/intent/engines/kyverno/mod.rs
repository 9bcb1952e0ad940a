//! Kyverno validates, mutates and generates at admission.

mod api;
pub mod patches;

use serde::Serialize;
use serde_json::json;

use self::api::{Filters, Mutate, PodSecurity, Resources, Rule, Spec, Target, Validate};
use super::{Engine, GeneratedKind, Job, Listed, Object, Output, Place, Scope, Skip, only_blocks};
use crate::intent::{
    catalog::{Action, Level, Measure},
    selector::{self, Labelled, SYSTEM},
};

const POLICY: GeneratedKind = GeneratedKind {
    api_version: "kyverno.io/v1",
    kind: "Policy",
    place: Place::Beside,
    listed_as: Listed::Adapter("KyvernoPolicy"),
};
const CLUSTER_POLICY: GeneratedKind = GeneratedKind {
    api_version: "kyverno.io/v1",
    kind: "ClusterPolicy",
    place: Place::Cluster,
    listed_as: Listed::Adapter("KyvernoClusterPolicy"),
};
const POD: &str = "v1/Pod";
const TRIGGERS_NAME: &str = "{{ request.object.metadata.name }}";

pub static ENGINE: Engine = Engine {
    name: "kyverno",
    managed_by: "nimbus-kyverno",
    kinds: &[POLICY, CLUSTER_POLICY],
    takes: |measure, scope| match measure {
        Measure::PodSecurity(_) | Measure::RuntimeClass { .. } => scope != Scope::Member,
        Measure::Patches(_) => scope == Scope::Namespace,
        _ => false,
    },
    generate: |job| match job.measure {
        Measure::PodSecurity(level) => Ok(pod_security(job, *level)),
        Measure::RuntimeClass { class, .. } => runtime_class(job, class),
        Measure::Patches(cves) => patches::generate(job, cves),
        _ => Ok(Output::default()),
    },
};

fn pod_security(job: &Job<'_>, level: Level) -> Output {
    let validate = Validate { pod_security: PodSecurity { level: level.name(), version: "latest" } };
    let rule = Rule { validate: Some(validate), ..rule(job, "pod-security-standard", POD) };
    let action = if job.intent.action == Action::Block { "Enforce" } else { "Audit" };
    vec![object(job, job.name(None), Spec { validation_failure_action: Some(action), ..rule.into() })].into()
}

fn runtime_class(job: &Job<'_>, class: &str) -> Result<Output, Skip> {
    only_blocks(job, "a mutation")?;
    let setting = |targets| {
        let patch = json!({"spec": {"template": {"spec": {"runtimeClassName": class}}}});
        Spec::from(Rule {
            mutate: Mutate { targets, patch_strategic_merge: Some(patch) },
            ..rule(job, "add-runtime", "apps/v1/Deployment")
        })
    };
    let objects = match job.policy.namespace.clone() {
        None => vec![object(job, job.name(None), setting(Vec::new()))],
        Some(namespace) => {
            // Each Deployment is its own target: an older Kyverno would drop a target's selector.
            let itself = Target {
                api_version: "apps/v1",
                kind: "Deployment",
                namespace,
                name: TRIGGERS_NAME.to_owned(),
            };
            let existing = Spec { mutate_existing_on_policy_update: true, ..setting(vec![itself]) };
            [("mutateoncreate", setting(Vec::new())), ("mutateexisting", existing)]
                .map(|(suffix, spec)| object(job, format!("{}-{suffix}", job.policy.name), spec))
                .into()
        }
    };
    Ok(Output {
        notes: vec!["it changes only Deployments, chosen by their own labels".to_owned()],
        ..objects.into()
    })
}

fn rule(job: &Job<'_>, name: &'static str, kind: &'static str) -> Rule {
    let selector = (*job.pods != Labelled::default()).then(|| job.pods.to_selector());
    let mut selected = Resources { kinds: vec![kind], selector, ..Resources::default() };
    let mut exclude = Filters::default();
    if job.policy.namespace.is_none() {
        match job.namespaces.rules().next() {
            Some((_, selector::Rule::In(names))) => selected.namespaces.extend(names.iter().cloned()),
            _ => selected.namespace_selector = Some(job.namespaces.to_selector()),
        }
        exclude = Resources { namespaces: vec![SYSTEM.to_owned()], ..Resources::default() }.into();
    }
    Rule { name, match_: selected.into(), exclude, ..Rule::default() }
}

fn object(job: &Job<'_>, name: String, spec: impl Serialize) -> Object {
    let mut object = job.object(
        if job.policy.namespace.is_some() { &POLICY } else { &CLUSTER_POLICY },
        name,
        "spec",
        spec,
    );
    let description = job
        .intent
        .description
        .clone()
        .map(|text| [("policies.kyverno.io/description".to_owned(), text)].into());
    object.body.meta_mut().annotations = description;
    object
}
