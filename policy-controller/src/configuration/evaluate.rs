//! Evaluates a policy's entries in order, for the controller and for `dryrun` alike.

use std::{sync::Arc, time::Instant};

use clap::{Args, ValueEnum};
use common::{
    api::{Key, Kind},
    objects::text::shorten,
    reconcile::{Class, Failure},
};
use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};

use super::{
    api::{ComplianceType, ConfigurationPolicy, ObjectTemplate},
    cluster::{Cluster, Object},
    compare::{Comparer, Comparison, MALFORMED, Memo, Repair},
    definition::{Definition, text, untyped},
    enforce::{Enforcement, Enforcer},
    entries::Entries,
    finding::{Evaluation, Finding, NO_NAME, Outcome, Verdict},
    inventory::Hold,
    merge::{self, Rules},
    problem::Problem,
    report::{LONGEST_MESSAGE, in_namespaces},
    targets::{Resolver, Target, Targets},
};

/// An object that changes this often while we judge it is left for the next pass.
const MOST_ATTEMPTS: usize = 3;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "ConfigurationPolicies")]
pub struct Settings {
    /// Template functions that fail when they are called; repeatable
    #[arg(
        long = "template-function-denylist",
        env = "BALLAST_TEMPLATE_FUNCTION_DENYLIST",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub denied_functions: Vec<String>,

    /// Whether a namespaceSelector that does not say so selects namespaces that are being deleted
    #[arg(
        long = "default-terminating-namespace-inclusion",
        env = "BALLAST_DEFAULT_TERMINATING_NAMESPACE_INCLUSION"
    )]
    #[arg(value_name = "CHOICE", default_value = "IfMatch", ignore_case = true)]
    pub terminating: Terminating,

    #[arg(skip)]
    pub full_diffs: bool,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
#[value(rename_all = "PascalCase")]
pub enum Terminating {
    IfMatch,
    Drop,
}

pub struct Evaluator<'a> {
    pub policy: &'a ConfigurationPolicy,
    pub cluster: &'a Cluster<'a>,
    pub settings: &'a Settings,
    pub memo: &'a Memo,
}

/// A named object of an entry, as it was read.
pub struct Observed {
    pub key: Key,
    pub definition: Arc<Definition>,
    pub live: Result<Option<Object>, Failure>,
}

impl Evaluator<'_> {
    /// Each entry is enforced before the next is rendered, which may depend on it.
    pub async fn evaluate(&self, mut enforcement: Option<Enforcement<'_>>) -> Evaluation {
        let Self { policy, settings, .. } = *self;
        let entries = match Entries::of(policy, self.cluster, &settings.denied_functions).await {
            Ok(entries) => entries,
            Err(problem) => return Evaluation::failed(problem),
        };
        let (mut outcomes, mut has_lost_a_name) = (Vec::new(), false);
        for (index, entry) in entries.list.iter().enumerate() {
            let cluster = &self.cluster.apart();
            outcomes.push(
                match (Resolver { policy, cluster, settings, entries: &entries, index, entry })
                    .resolve()
                    .await
                {
                    Err(problem) => Outcome::Failed(problem),
                    Ok(Targets::None(message)) => Outcome::Idle { message, seen: Vec::new() },
                    Ok(Targets::Some { kind, selector, targets }) => {
                        has_lost_a_name |=
                            name_field(entry).is_some() && targets.iter().any(|target| target.name.is_none());
                        let judge =
                            Judge { evaluator: self, cluster, kind: Arc::new(kind), index, entry, selector };
                        judge.all(targets, &entries, enforcement.as_mut()).await
                    }
                },
            );
        }
        let is_policy_wide = outcomes.is_empty();
        if is_policy_wide {
            let message = format!(
                "{} contains no object templates to check, and thus has no violations",
                policy.name_any()
            );
            outcomes.push(Outcome::Idle { message, seen: Vec::new() });
        }
        Evaluation { outcomes, is_policy_wide, has_templates: entries.has_templates, has_lost_a_name }
    }
}

/// Judges the objects of one entry.
struct Judge<'a> {
    evaluator: &'a Evaluator<'a>,
    cluster: &'a Cluster<'a>,
    kind: Arc<Kind>,
    index: usize,
    entry: &'a ObjectTemplate,
    selector: Option<Selector>,
}

impl Judge<'_> {
    async fn all(
        &self,
        targets: Vec<Target>,
        entries: &Entries<'_>,
        enforcement: Option<&mut Enforcement<'_>>,
    ) -> Outcome {
        let (named, nameless): (Vec<_>, Vec<_>) =
            targets.into_iter().partition(|target| target.name.is_some());
        let observed = self.cluster.concurrently(named.into_iter().map(|target| self.observe(target))).await;
        let (observed, spared): (Vec<_>, Vec<_>) =
            observed.into_iter().partition(|observed| !self.spares(observed));
        if observed.is_empty() && !spared.is_empty() {
            return self.all_spared(spared);
        }
        let enforcer = match (enforcement, self.cluster) {
            (Some(enforcement), Cluster::Live(live)) => {
                match enforcement.prepare(live, &self.kind, entries, self.index, &observed).await {
                    Ok(enforcer) => Some(enforcer),
                    Err(problem) => return Outcome::Failed(problem),
                }
            }
            _ => None,
        };
        let enforcer = enforcer.as_ref();
        let mut findings = self
            .cluster
            .concurrently(observed.into_iter().map(|observed| self.named(observed, enforcer)))
            .await;
        findings.extend(
            self.cluster
                .concurrently(nameless.into_iter().map(|target| self.nameless(target)))
                .await
                .into_iter()
                .flatten(),
        );
        Outcome::Judged(findings)
    }

    async fn observe(&self, Target { namespace, name, definition }: Target) -> Observed {
        let key = Key { namespace, name: name.unwrap_or_default() };
        Observed { live: self.cluster.get(&self.kind, &key).await, key, definition }
    }

    fn forbids(&self) -> bool {
        self.entry.compliance_type == ComplianceType::MustNotHave
    }

    /// Of the objects that a selector finds, `mustnothave` forbids only those that fit the body.
    fn spares(&self, Observed { definition, live, .. }: &Observed) -> bool {
        let (Some(selector), Ok(Some(live))) = (&self.selector, live) else { return false };
        let has_name = text(name_field(self.entry)).is_some();
        self.forbids() && (!selector.matches(live.labels()) || !has_name && !self.fits(live, definition))
    }

    fn all_spared(&self, spared: Vec<Observed>) -> Outcome {
        let mut namespaces: Vec<_> =
            spared.iter().filter_map(|observed| observed.key.namespace.as_deref()).collect();
        namespaces.dedup();
        let message =
            format!("{} missing as expected{}", self.kind.resource.plural, in_namespaces(&namespaces));
        let seen = |Observed { key, definition, .. }| {
            Finding::new(&self.kind, key, &definition, Hold::Observed, Verdict::RightlyAbsent)
        };
        Outcome::Idle { message, seen: spared.into_iter().map(seen).collect() }
    }

    fn fits(&self, live: &Object, definition: &Definition) -> bool {
        merge::fits(&untyped(&self.kind, live), &definition.body, Rules::of(self.entry).body)
    }

    async fn named(&self, mut observed: Observed, enforcer: Option<&Enforcer<'_>>) -> Finding {
        let mut attempts = 1..MOST_ATTEMPTS;
        loop {
            let finding = self.attempt(&observed, enforcer).await;
            match (&finding.verdict, self.cluster) {
                (Verdict::Failed(Problem { class: Class::Race, .. }), Cluster::Live(live))
                    if observed.live.is_ok()
                        && !finding.written
                        && !self.forbids()
                        && self.selector.is_none()
                        && attempts.next().is_some() =>
                {
                    observed.live = live
                        .cache(&self.kind)
                        .get_anew(&live.pass, &observed.key)
                        .await
                        .map_err(Failure::from);
                }
                _ => return finding,
            }
        }
    }

    async fn attempt(
        &self,
        Observed { key, definition, live }: &Observed,
        enforcer: Option<&Enforcer<'_>>,
    ) -> Finding {
        let hold = match (enforcer, &self.selector) {
            (Some(_), None) if !self.forbids() => Hold::Named,
            (Some(_), Some(selector)) if !self.forbids() => Hold::Selected(selector.clone()),
            _ => Hold::Observed,
        };
        let mut finding = Finding::new(&self.kind, key.clone(), definition, hold, Verdict::Missing);
        let Evaluator { memo, settings, .. } = *self.evaluator;
        let comparer = Comparer {
            cluster: self.cluster,
            kind: &self.kind,
            entry: self.entry,
            definition,
            memo,
            enforces: enforcer.is_some(),
            full_diffs: settings.full_diffs,
        };
        match (live, enforcer) {
            (Err(failure), _) => finding.fail(self.unread(failure.clone())),
            (Ok(None), _) if self.forbids() => finding.verdict = Verdict::RightlyAbsent,
            (Ok(Some(live)), None) if self.forbids() => {
                (finding.verdict, finding.seen) = (Verdict::WronglyPresent, Some(live.clone()))
            }
            (Ok(Some(live)), Some(enforcer)) if self.forbids() => enforcer.delete(&mut finding, live).await,
            // A selector chose it a moment ago, and never asks for anything to be created.
            (Ok(None), _) if self.selector.is_some() => {
                finding.fail(self.unread(Failure::new(
                    Class::Race,
                    "Conflict",
                    format!("{key} has just been deleted"),
                )));
            }
            (Ok(None), None) => {}
            (Ok(None), Some(enforcer)) => enforcer.create(&mut finding, &comparer).await,
            (Ok(Some(live)), _) => {
                finding.live = Some(live.clone());
                if let (Some(repair), Some(enforcer)) =
                    (compare(&mut finding, live, &comparer).await, enforcer)
                {
                    enforcer.repair(&mut finding, live, repair, &comparer).await;
                }
            }
        }
        finding
    }

    /// At least one object must fit the definition, or for `mustnothave` none. Never enforced.
    async fn nameless(&self, Target { namespace, definition, .. }: Target) -> Vec<Finding> {
        let finding = |name: &str, listed_as: &Arc<str>, verdict| Finding {
            listed_as: Some(listed_as.clone()),
            ..Finding::new(
                &self.kind,
                Key { namespace: namespace.clone(), name: name.to_owned() },
                &definition,
                Hold::Observed,
                verdict,
            )
        };
        let of_none = |verdict| vec![finding(NO_NAME, &"".into(), verdict)];
        let objects = match self.cluster.list(&self.kind, namespace.as_deref(), &Selector::default()).await {
            Ok(objects) => objects,
            Err(failure) => return of_none(Verdict::Failed(self.unread(failure))),
        };
        let fitting: Vec<_> = objects.iter().filter(|object| self.fits(object, &definition)).collect();
        match fitting.as_slice() {
            [] if self.forbids() => of_none(Verdict::RightlyAbsent),
            [] if objects.is_empty() => of_none(Verdict::Missing),
            [] => of_none(Verdict::Differs),
            [sole] => {
                let observed = Observed {
                    key: Key::of(&sole.metadata),
                    definition: definition.clone(),
                    live: Ok(Some((*sole).clone())),
                };
                vec![self.named(observed, None).await]
            }
            several => {
                let names: Vec<_> = several.iter().map(|object| object.name_any()).collect();
                let (all, verdict) = (
                    shorten(&names.join(", "), LONGEST_MESSAGE).into(),
                    if self.forbids() { Verdict::WronglyPresent } else { Verdict::Matches },
                );
                let of_one = |(name, object): (&String, &&Object)| Finding {
                    seen: Some((*object).clone()),
                    ..finding(name, &all, verdict.clone())
                };
                names.iter().zip(several).map(of_one).collect()
            }
        }
    }

    fn unread(&self, failure: Failure) -> Problem {
        Problem::of_request(
            "api error",
            format_args!("Error retrieving an object for object-template at index [{}]", self.index),
            failure,
        )
    }
}

fn name_field(entry: &ObjectTemplate) -> Option<&serde_json::Value> {
    entry.object_definition.get("metadata")?.get("name")
}

/// Sets the finding's verdict, and returns what would make the object comply.
async fn compare(finding: &mut Finding, live: &Object, comparer: &Comparer<'_>) -> Option<Repair> {
    let comparison = match comparer.recall(live) {
        Some(known) => Ok(known),
        None => {
            let started = Instant::now();
            let comparison = comparer.compare(live).await;
            finding.compared_in = Some(started.elapsed());
            comparison
        }
    };
    match comparison {
        Ok(Comparison::Matches { after_dry_run }) => {
            comparer.remember(live, Comparison::Matches { after_dry_run });
            (finding.verdict, finding.after_dry_run) = (Verdict::Matches, after_dry_run);
            None
        }
        Ok(Comparison::Differs { diff, repair }) => {
            if !comparer.enforces || matches!(repair, Repair::None) {
                comparer.remember(live, Comparison::Differs { diff: diff.clone(), repair: Repair::None });
            }
            (finding.verdict, finding.diff) = (Verdict::Differs, diff);
            Some(repair)
        }
        Err(problem) => {
            finding.before = (!problem.message.starts_with(MALFORMED)).then_some(Verdict::Differs);
            finding.fail(problem);
            None
        }
    }
}
