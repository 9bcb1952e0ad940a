//! ConfigurationPolicy: compares cluster objects with their definitions, and repairs them.

pub mod api;
mod evaluate;
mod identity;
mod inventory;
mod merge;
mod plan;
mod report;

use std::collections::HashMap;

use common::{
    api::{ApiError, Key, Kind},
    cache::{Cache, Caches, ReadError, Watch},
    objects::{
        namespaces,
        prune::{ObjectId, Wanted},
        text::some_of,
    },
    process::Runtime,
    reconcile::{Class, Failure, Pass, Progress, Reconciler},
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{ResourceExt, core::DynamicObject};

use parking_lot::Mutex;

pub use self::identity::PolicyFlags;
use self::{
    api::{Compliance, ConfigurationPolicy, ObjectTemplate, PolicyStatus, Pruning, Remediation},
    evaluate::{Evaluation, Finding},
    identity::Identities,
    inventory::Inventory,
    plan::Definition,
    report::{Problem, Summary, Verdict},
};

pub fn register(runtime: &mut Runtime, flags: &PolicyFlags) {
    let reconciler = Policies {
        identities: flags.identities(runtime.own_namespace()),
        namespaces: runtime.caches(),
        objects: runtime.caches(),
        kinds: Mutex::default(),
    };
    let policies =
        runtime.served_in(flags.served_namespaces().unwrap_or_else(|| runtime.namespaces().to_vec()));
    runtime.drive(policies, reconciler);
}

pub struct Policies {
    identities: Identities,
    namespaces: Caches<(), Namespace>,
    objects: Caches<Kind, DynamicObject>,
    /// By API version and kind.
    kinds: Mutex<HashMap<(String, String), Kind>>,
}

/// What one template came to.
struct Evaluated {
    findings: Vec<Finding>,
    /// A violation, though the evaluation is complete: its selector selects no namespace.
    nowhere: Option<Problem>,
}

impl Reconciler for Policies {
    type Object = ConfigurationPolicy;
    type Status = PolicyStatus;

    const FINALIZER: Option<&'static str> = Some("policy.open-cluster-management.io/delete-related-objects");

    async fn reconcile(
        &self,
        pass: &Pass,
        policy: &Self::Object,
        status: &mut PolicyStatus,
    ) -> Result<Progress, Failure> {
        let confined = self.identities.confine(pass, policy)?;
        let pass = confined.as_ref().unwrap_or(pass);
        let mut templates = Vec::new();
        match plan::check_supported(policy) {
            Err(problem) => templates.push(Err(problem)),
            Ok(()) => {
                for (index, template) in policy.spec.object_templates.iter().enumerate() {
                    templates.push(self.evaluate(pass, policy, index, template).await);
                }
            }
        }
        let findings = || templates.iter().flatten().flat_map(|evaluated| &evaluated.findings);
        let mut problems: Vec<_> = templates.iter().filter_map(|template| template.as_ref().err()).collect();
        problems.extend(findings().filter_map(Finding::problem));

        let mut inventory = Inventory::new(&status.related_objects);
        findings().for_each(|finding| inventory.record(policy, finding));
        let planned = findings().map(|finding| Ok(ObjectId::new(&finding.kind, finding.key.clone())));
        let released = match Wanted::from_plan(problems.iter().map(Err).chain(planned)) {
            Ok(wanted) => {
                inventory.release(pass, self, policy, &wanted).await.map(drop).map_err(of_the_policy)
            }
            Err(_) => Ok(()),
        };
        status.related_objects = inventory.to_status();

        let failed =
            Failure::worst(problems.iter().map(|problem| problem.to_failure()).chain(released.err()));
        if let Err(raced @ Failure { class: Class::Race, .. }) = &failed
            && status.compliant.is_some()
            && status.last_evaluated_generation == policy.metadata.generation
        {
            return Err(raced.clone());
        }
        if findings().any(|finding| report::settled(finding) != finding.verdict) {
            report::remember(
                status,
                &summarize(policy, &templates, |finding| finding.verdict.clone()),
                pass.now(),
            );
        }
        status.last_evaluated_generation = policy.metadata.generation;
        let verdict = report::conclude(status, &summarize(policy, &templates, report::settled), pass.now());
        failed.and(verdict)
    }

    fn needs_clean_up(&self, policy: &Self::Object) -> bool {
        policy.spec.prune_object_behavior != Pruning::None
    }

    async fn clean_up(
        &self,
        pass: &Pass,
        policy: &Self::Object,
        status: &mut PolicyStatus,
    ) -> Result<Progress, Failure> {
        let confined = self.identities.confine(pass, policy)?;
        status.compliant = Some(Compliance::Terminating);
        let Some(nothing) = Wanted::after_deletion(&policy.metadata) else {
            return Ok(Progress::Ready(String::new()));
        };
        let mut inventory = Inventory::new(&status.related_objects);
        let going = match inventory.release(confined.as_ref().unwrap_or(pass), self, policy, &nothing).await {
            // Its account's rights go with the namespace, and nobody can grant them there again.
            Err(denied)
                if denied.reason == Failure::PERMISSION_MISSING
                    && confined.is_some()
                    && self.namespace_is_going(pass, policy).await? =>
            {
                Vec::new()
            }
            released => released.map_err(of_the_policy)?,
        };
        status.related_objects = inventory.to_status();
        match going.as_slice() {
            [] => Ok(Progress::Ready(String::new())),
            _ => Err(Failure::new(
                Class::Race,
                "Pruning",
                format!("waiting for {} to go", some_of(&going, 10)),
            )),
        }
    }
}

impl Policies {
    async fn evaluate(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
        index: usize,
        template: &ObjectTemplate,
    ) -> Result<Evaluated, Problem> {
        let definition = Definition::new(policy, index, template)?;
        let cache =
            self.cache_for(pass, definition.api_version, definition.kind).await.map_err(Problem::of_read)?;
        let cache = cache.ok_or_else(|| definition.not_served())?;
        let selected = match &policy.spec.namespace_selector {
            Some(selector) if definition.needs_namespaces(cache.kind()) => {
                let all = self.namespaces.get(pass, (), namespaces::watch).all(pass).await;
                plan::select(selector, &all.map_err(|error| Problem::of_read(of_the_policy(error.into())))?)?
            }
            _ => None,
        };
        let keys = definition.keys(cache.kind(), selected)?;
        let nowhere = keys.is_empty().then(|| definition.no_namespace());

        let owner = Key::of(&policy.metadata);
        let enforcer = (policy.spec.remediation_action == Remediation::Enforce).then_some(&owner);
        let evaluation = Evaluation { pass, cache: &cache, definition: &definition, enforcer };
        let work: Vec<_> = keys.into_iter().map(|key| evaluation.evaluate(key)).collect();
        Ok(Evaluated { findings: pass.concurrently(work).await, nowhere })
    }

    async fn namespace_is_going(&self, pass: &Pass, policy: &ConfigurationPolicy) -> Result<bool, Failure> {
        let key = Key::cluster(policy.namespace().unwrap_or_default());
        let namespace = self.namespaces.get(pass, (), namespaces::watch).get(pass, &key).await?;
        Ok(namespace.is_some_and(|namespace| namespace.metadata.deletion_timestamp.is_some()))
    }

    /// The one cache of a kind, which all policies share. `None` if the kind is not served.
    async fn cache_for(
        &self,
        pass: &Pass,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Cache<DynamicObject>>, Failure> {
        let id = (api_version.to_owned(), kind.to_owned());
        // A policy may manage objects in any namespace, whichever namespaces its own kind is served in.
        let cache_of =
            |kind: Kind| self.objects.get(pass, kind.clone(), || Watch::discovered(kind).namespaces([]));
        let known = self.kinds.lock().get(&id).cloned();
        if let Some(cache) = known.map(cache_of) {
            if !matches!(cache.readable().await, Err(ReadError::Api(ApiError::NotFound(_)))) {
                return Ok(Some(cache));
            }
            self.kinds.lock().remove(&id);
        }
        let found = pass.discover(api_version, kind).await?;
        self.kinds.lock().extend(found.clone().map(|found| (id, found)));
        Ok(found.map(cache_of))
    }
}

/// What a policy may not do is its own violation, and no fault of the controller.
fn of_the_policy(failure: Failure) -> Failure {
    if failure.reason == Failure::PERMISSION_MISSING {
        Failure { class: Class::Refused, ..failure }
    } else {
        failure
    }
}

fn summarize(
    policy: &ConfigurationPolicy,
    templates: &[Result<Evaluated, Problem>],
    verdict: impl Fn(&Finding) -> Verdict + Copy,
) -> Vec<Summary> {
    if templates.is_empty() {
        return vec![Summary::of_empty_policy(&policy.name_any())];
    }
    let summary = |template: &Result<Evaluated, Problem>| match template {
        Err(problem) | Ok(Evaluated { nowhere: Some(problem), .. }) => Summary::of_problem(problem),
        Ok(Evaluated { findings, .. }) => {
            let plural = findings.first().map_or("", |finding| &finding.kind.resource.plural);
            Summary::of_findings(plural, findings.iter().map(|finding| (&finding.key, verdict(finding))))
        }
    };
    templates.iter().map(summary).collect()
}
