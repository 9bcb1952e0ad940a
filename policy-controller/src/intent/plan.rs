//! What a binding becomes.

use std::{collections::BTreeMap, sync::Arc};

use common::{
    api::Key,
    objects::{
        metadata::{Map, OWNER_UID, annotation, child_of, merge},
        text::{LONGEST_NAME, fit_name},
    },
    reconcile::Failure,
};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::core::{DynamicObject, ObjectMeta};

use super::{
    api::{ClusterNimbusPolicy, ClusterPolicySpec, LastGood, NimbusPolicy, PolicySpec},
    bound::{Active, Binding, Bound, Selectors, Standing},
    catalog::NotEnforceable,
    engines::{
        ENGINES, Engine, Job, Object, PatchData, Place, ScanEnvironment, Scope, Skip, Surroundings, network,
    },
    outcome::Attempt,
    selector::{self, Labelled},
};

/// On a generated object: the id and the action that it was made for.
const MADE_FOR: &str = "ballast.dev/intent";
/// On a cluster-scoped object of a namespaced binding, which cannot own it.
pub const BINDING: &str = "ballast.dev/binding";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

/// What is in the cluster, as far as the binding needs it.
pub struct Observed {
    /// Those that are switched on, and of them those that are there.
    pub enabled: Vec<&'static Engine>,
    pub engines: Vec<&'static Engine>,
    /// The selected ones that exist.
    pub namespaces: BTreeMap<String, Namespace>,
    pub patches: PatchData,
    pub scan: ScanEnvironment,
}

#[derive(Clone, Default)]
pub struct Namespace {
    /// Only their metadata.
    pub pods: Vec<Arc<DynamicObject>>,
    pub network_policies: Vec<Arc<NetworkPolicy>>,
}

impl Namespace {
    fn pod_labels(&self) -> impl Iterator<Item = &Map> {
        self.pods.iter().map(|pod| kube::ResourceExt::labels(&**pod))
    }
}

#[derive(Default)]
pub struct Plan {
    pub last_good: Option<LastGood>,
    pub cluster: Option<Unit<ClusterNimbusPolicy>>,
    pub namespaced: Vec<Unit<NimbusPolicy>>,
}

/// A NimbusPolicy or a ClusterNimbusPolicy, and what the engines make for it.
pub struct Unit<P> {
    pub policy: P,
    pub attempts: Vec<Attempt>,
    /// Each with the index of its attempt.
    pub objects: Vec<(usize, Object)>,
    pub keep: Keep,
}

/// Which of the objects that are there stay, though they are not planned.
#[derive(Default)]
pub struct Keep(Vec<(String, Option<&'static str>)>);

impl Keep {
    /// All that was made for the intents as they are still bound.
    pub fn all(bound: &Bound) -> Self {
        Self(bound.rules.iter().map(|rule| (format!("{}/{}", rule.id, rule.rule.action), None)).collect())
    }

    /// Also what an object that was refused was to replace.
    pub fn add_like(&mut self, planned: &ObjectMeta) {
        self.0.extend(annotation(planned, MADE_FOR).map(|intent| (intent.to_owned(), None)));
    }

    pub fn covers(&self, engine: &Engine, live: &ObjectMeta) -> bool {
        // What Nimbus made does not say what for, and its NetworkPolicies block whatever the action.
        let may_be_for = |intent: &str| {
            let name = live.name.as_deref().unwrap_or_default();
            engine.name != network::ENGINE.name
                || intent.strip_suffix("/Block").is_some_and(|id| name.ends_with(&id.to_lowercase()))
        };
        let is_for = |intent: &String| {
            annotation(live, MADE_FOR).map_or_else(|| may_be_for(intent), |made_for| made_for == intent)
        };
        self.0.iter().any(|(intent, only)| only.is_none_or(|only| only == engine.name) && is_for(intent))
    }
}

impl Plan {
    /// It fails if the selectors select nothing.
    pub fn new(binding: &Binding<'_>, bound: &Bound, observed: &Observed) -> Result<Self, Failure> {
        let Selectors { pods, namespaces } = binding.selectors.as_ref().map_err(Failure::clone)?;
        if bound.rules.is_empty() {
            return Ok(Self::default());
        } else if observed.namespaces.is_empty() {
            return Err(selector::no_namespace());
        }
        let pods =
            pods.resolve(&Vec::from_iter(observed.namespaces.values().flat_map(Namespace::pod_labels)))?;
        let planner = Planner { binding, bound, observed, pods: &pods, namespaces };
        let name = binding.key().name;
        let (scope, policy_name) = match binding.namespace_names {
            None => (Scope::Namespace, name.clone()),
            Some(_) => (Scope::Member, fit_name(format!("nimbus-ctlr-gen-{name}"), LONGEST_NAME)),
        };
        let namespaced = observed.namespaces.iter().map(|(namespace, there)| {
            let key = Key::new(namespace, &policy_name);
            let spec = PolicySpec { selector: pods.to_selector(), rules: bound.rules.clone() };
            planner.unit(
                NimbusPolicy { metadata: planner.meta(&key), spec, status: None },
                &key,
                scope,
                there,
            )
        });
        let cluster = binding.namespace_names.map(|names| {
            let (key, rules) = (Key::cluster(name), bound.rules.clone());
            let spec = ClusterPolicySpec {
                node_selector: Default::default(),
                ns_selector: names.clone(),
                workload_selector: pods.to_selector(),
                rules,
            };
            planner.unit(
                ClusterNimbusPolicy { metadata: planner.meta(&key), spec, status: None },
                &key,
                Scope::Cluster,
                &Namespace::default(),
            )
        });
        let intents = bound.active.iter().map(|intent| intent.source.clone()).collect();
        Ok(Self {
            namespaced: namespaced.collect(),
            cluster,
            last_good: Some(LastGood { selector: pods.to_selector(), intents }),
        })
    }
}

struct Planner<'a> {
    binding: &'a Binding<'a>,
    bound: &'a Bound,
    observed: &'a Observed,
    pods: &'a Labelled,
    namespaces: &'a Labelled,
}

impl Planner<'_> {
    fn meta(&self, key: &Key) -> ObjectMeta {
        let Key { namespace, name } = key.clone();
        ObjectMeta {
            namespace,
            name: Some(name),
            labels: merge(&self.binding.meta.labels),
            ..self.binding.child.clone()
        }
    }

    fn unit<P>(&self, policy: P, key: &Key, scope: Scope, there: &Namespace) -> Unit<P> {
        let Observed { engines, patches, scan, .. } = self.observed;
        let pods = Vec::from_iter(there.pod_labels());
        let around =
            &Surroundings { engines, pods: &pods, network_policies: &there.network_policies, patches, scan };
        let mut unit =
            Unit { policy, attempts: Vec::new(), objects: Vec::new(), keep: self.keep_for_bad_params() };
        for (index, intent) in self.bound.active.iter().enumerate() {
            for measure in &intent.measures {
                let job = Job {
                    policy: key,
                    intent,
                    measure,
                    intents: &self.bound.active,
                    pods: self.pods,
                    namespaces: self.namespaces,
                    around,
                };
                let mut candidates = ENGINES.iter().filter(|engine| (engine.takes)(measure, scope));
                candidates.any(|engine| self.try_engine(engine, &job, index, &mut unit));
            }
        }
        unit
    }

    /// Returns whether the engine took the measure.
    fn try_engine<P>(
        &self,
        engine: &'static Engine,
        job: &Job<'_>,
        intent: usize,
        unit: &mut Unit<P>,
    ) -> bool {
        let Observed { enabled, engines, .. } = self.observed;
        let generated = match (engine.is_among(enabled), engine.is_among(engines)) {
            (false, _) => Err(Skip::Unwanted("it is not in --engines".to_owned())),
            (_, false) => Err(Skip::Unwanted("it is not installed".to_owned())),
            _ => (engine.generate)(job),
        };
        let (took_it, mut attempt) =
            (generated.is_ok(), Attempt { intent, engine: engine.name, works: false, notes: Vec::new() });
        match generated {
            Ok(output) => {
                (attempt.works, attempt.notes) = (!output.falls_short, output.notes);
                for mut object in output.objects {
                    let marks =
                        [(MANAGED_BY, engine.managed_by.to_owned()), (MADE_FOR, made_for(job.intent))];
                    object
                        .body
                        .meta_mut()
                        .annotations
                        .get_or_insert_default()
                        .extend(marks.map(|(key, value)| (key.to_owned(), value)));
                    unit.objects.push((unit.attempts.len(), object));
                }
            }
            Err(Skip::Unwanted(why)) => attempt.notes.push(why),
            Err(Skip::KeepingTheLast(why)) => {
                attempt.notes.push(why);
                unit.keep.0.push((made_for(job.intent), Some(engine.name)));
            }
        }
        unit.attempts.push(attempt);
        took_it
    }

    /// For an intent with no last good params, as after a takeover or a restore.
    fn keep_for_bad_params(&self) -> Keep {
        let standings = self
            .bound
            .named
            .iter()
            .map(|(_, standing)| standing)
            .filter(|standing| !matches!(standing, Standing::Missing));
        let kept = Keep::all(self.bound).0.into_iter().zip(standings);
        Keep(
            kept.filter(|(_, standing)| matches!(standing, Standing::Unusable(NotEnforceable::Param(_))))
                .map(|(kept, _)| kept)
                .filter(|(kept, _)| self.bound.active.iter().all(|active| made_for(active) != *kept))
                .collect(),
        )
    }
}

fn made_for(intent: &Active) -> String {
    format!("{}/{:?}", intent.id, intent.action)
}

/// Gives the object its owner. That is all that it takes from the policy, so a NimbusPolicy that
/// was tampered with reaches no engine.
pub fn adopt<P: kube::Resource<DynamicType = ()>>(object: &mut Object, policy: &P, binding: &ObjectMeta) {
    let is_out_of_reach = object.kind.place == Place::Cluster && binding.namespace.is_some();
    let meta = object.body.meta_mut();
    if is_out_of_reach {
        let marks =
            [(BINDING, Key::of(binding).to_string()), (OWNER_UID, binding.uid.clone().unwrap_or_default())];
        meta.annotations.get_or_insert_default().extend(marks.map(|(key, value)| (key.to_owned(), value)));
    } else {
        meta.owner_references = child_of(policy, "").owner_references;
    }
}
