//! The reconciler: decides whether a policy is due, evaluates it, prunes, and reports.

mod events;
mod flags;
mod metrics;
mod prune;
mod schedule;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use common::{
    api::{Key, Kind, Permission, Verb},
    objects::text::{digest, some_of},
    process::{ObjectMetrics, Runtime},
    reconcile::{Class, Failure, Notice, Pass, Progress, Reconciler, Turn},
};
use k8s_openapi::api::core::v1::Event;
use kube::core::ObjectMeta;
use parking_lot::Mutex;

use self::schedule::Due;
pub use self::{flags::PolicyFlags, metrics::ALL as METRICS};
use super::{
    api::{Compliance, ConfigurationPolicy, Interval, PolicyStatus, Pruning, Remediation},
    cluster::{Cluster, Live, Watches},
    compare::Memo,
    enforce::Enforcement,
    evaluate::{Evaluator, Settings},
    fights::Fights,
    finding::{Evaluation, Verdict},
    inventory::{Inventory, Records},
    problem::{Gravity, Problem},
    report::{self, Report},
    targets::selected_namespaces,
    uninstall::Uninstalling,
};

use crate::kinds::Kinds;

pub const FINALIZER: &str = "policy.open-cluster-management.io/delete-related-objects";
/// What a policy outside the trusted namespaces acts as, so that its author is no administrator.
const ACCOUNT: &str = "ballast-policy";
const CONFLICT: &str = "Conflict";
/// Nothing tells a policy that its rival has been edited.
const FIGHT_POLL: Duration = Duration::from_secs(2);
/// A template that never renders the same twice would follow itself up for ever.
const MOST_FOLLOW_UPS: u8 = 3;

pub fn register(runtime: &mut Runtime, flags: &PolicyFlags, kinds: Arc<Kinds>) -> anyhow::Result<()> {
    let served = flags.served_namespaces().unwrap_or_else(|| runtime.namespaces().to_vec());
    runtime.require_where_served(Permission::on(&Kind::of::<Event>()), &[Verb::Create]);
    let reconciler = Policies {
        trusted_namespaces: flags.trusted_namespaces(runtime.own_namespace()),
        settings: flags.settings.clone(),
        watches: Watches::new(runtime, kinds, flags.managed_namespaces.clone()),
        records: Records::new(runtime),
        uninstalling: flags.deployment_name.as_deref().map(|name| Uninstalling::new(runtime, name)),
        metrics: runtime.object_metrics(&METRICS)?,
        fights: Fights::default(),
        memories: Mutex::default(),
    };
    let policies = runtime.served_in(served);
    runtime.drive(policies, reconciler);
    Ok(())
}

struct Policies {
    trusted_namespaces: Vec<String>,
    settings: Settings,
    watches: Watches,
    records: Records,
    uninstalling: Option<Uninstalling>,
    metrics: ObjectMetrics,
    fights: Fights,
    memories: Mutex<HashMap<Key, Memory>>,
}

/// Carried from one pass of a policy to the next. Losing it costs only an evaluation.
#[derive(Default)]
struct Memory {
    generation: Option<i64>,
    memo: Memo,
    /// A digest of the namespaces that this pass selects, for a policy with an interval.
    selection: Option<String>,
    /// The last pass left something that must not wait for the interval.
    is_unfinished: bool,
    follow_ups: u8,
}

impl Reconciler for Policies {
    type Object = ConfigurationPolicy;
    type Status = PolicyStatus;

    const FINALIZER: Option<&'static str> = Some(FINALIZER);
    const ANNOUNCES_FAILURES: bool = false;

    async fn turn(&self, pass: &Pass, policy: &Self::Object) -> Result<Turn, Failure> {
        if let Some(uninstalling) = &self.uninstalling
            && uninstalling.has_begun(pass).await?
        {
            return Ok(Turn::LetGo);
        } else if policy.spec.evaluation_interval.is_none() {
            return Ok(Turn::Act);
        }
        let (key, status) = (Key::of(&policy.metadata), policy.status.clone().unwrap_or_default());
        let cluster = Cluster::Live(self.live(pass, policy, true)?);
        let selected = selected_namespaces(policy, &cluster, &self.settings).await.ok().flatten();
        let selection = selected.map(|selected| digest(selected.join(" ")));
        let mut memories = self.memories.lock();
        let memory = memories.entry(key.clone()).or_default();
        memory.is_unfinished |= selection != status.last_evaluated_namespaces;
        memory.selection = selection;
        match schedule::due(policy, &status, pass.now()) {
            _ if memory.is_unfinished => return Ok(Turn::Act),
            Due::Now | Due::IntervalHasPassed => return Ok(Turn::Act),
            Due::In(delay) => pass.again_after(delay),
            Due::Never => {}
        }
        self.metrics.set(key, metrics::state(policy, status.compliant));
        Ok(Turn::Wait)
    }

    async fn reconcile(
        &self,
        pass: &Pass,
        policy: &Self::Object,
        status: &mut PolicyStatus,
    ) -> Result<Progress, Failure> {
        let key = Key::of(&policy.metadata);
        let mut memory = self.memories.lock().remove(&key).unwrap_or_default();
        if std::mem::replace(&mut memory.generation, policy.metadata.generation)
            .is_some_and(|last| Some(last) != memory.generation)
        {
            self.fights.end(&key);
        }
        memory.is_unfinished = false;
        let outcome = self.evaluate(pass, policy, status, &mut memory).await;
        memory.is_unfinished |= outcome.as_ref().is_err_and(|failure| !failure.class.is_for_the_user());
        self.memories.lock().insert(key, Memory { memo: memory.memo.turned(), ..memory });
        outcome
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
        self.clean_up_after(pass, policy, status).await
    }

    fn status_failed(&self, policy: &ObjectMeta) {
        self.metrics.add(Key::of(policy), metrics::status_failed(policy));
    }

    fn forget(&self, key: &Key) {
        self.memories.lock().remove(key);
        self.metrics.forget(key);
        self.fights.end(key);
    }
}

impl Policies {
    async fn evaluate(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
        status: &mut PolicyStatus,
        memory: &mut Memory,
    ) -> Result<Progress, Failure> {
        let (key, started) = (Key::of(&policy.metadata), Instant::now());
        let live = self.live(pass, policy, policy.interval(status.compliant) == Interval::Watch)?;
        let mut inventory = self.records.load(pass, policy, status).await?;

        let enforcement = (policy.spec.remediation_action == Remediation::Enforce).then_some(Enforcement {
            policy,
            fights: &self.fights,
            inventory: &mut inventory,
            records: &self.records,
        });
        let evaluator = Evaluator {
            policy,
            cluster: &Cluster::Live(live.clone()),
            settings: &self.settings,
            memo: &memory.memo,
        };
        let evaluation = evaluator.evaluate(enforcement).await;
        self.metrics.add(key.clone(), metrics::evaluated(policy, &evaluation, started.elapsed()));

        let problems = evaluation.problems().filter(|problem| problem.gravity > Gravity::Harmless);
        let mut failures: Vec<_> = problems.map(Problem::to_failure).collect();
        inventory.update(&evaluation);
        if let Some(wanted) = evaluation.wanted() {
            match prune::release(&live, policy, &inventory, &wanted).await {
                Ok(_) => inventory.let_go(&wanted),
                Err(failure) => failures.push(failure),
            }
        }
        failures.extend(self.records.save(pass, policy, &mut inventory).await.err());

        // The next pass follows at once, and knows better.
        let has_written = evaluation.findings().any(|finding| finding.written);
        if let Some(race) =
            evaluation.problems().find(|problem| problem.class == Class::Race).filter(|_| !has_written)
        {
            return Err(race.to_failure());
        }
        if schedule::due(policy, status, pass.now()) == Due::IntervalHasPassed {
            status.set_evaluated(pass.now());
        }
        self.report(&live, policy, &evaluation, &inventory, status).await?;
        status.last_evaluated_namespaces = memory.selection.take();
        self.notice_fights(pass, &key, status, memory);
        plan_next_pass(&live, policy, &evaluation, status, memory);
        Failure::worst(failures)?;
        match (status.compliant, report::default_message(status)) {
            (Some(Compliance::Compliant), message) => Ok(Progress::Ready(message)),
            (_, message) => Err(Failure::blocked("NonCompliant", message)),
        }
    }

    async fn report(
        &self,
        live: &Live<'_>,
        policy: &ConfigurationPolicy,
        evaluation: &Evaluation,
        inventory: &Inventory,
        status: &mut PolicyStatus,
    ) -> Result<(), Failure> {
        let mut next = status.clone();
        let report = Report {
            policy,
            evaluation,
            inventory,
            is_watched: live.is_watched,
            is_bounded: true,
            now: live.own.now(),
        };
        let news = report.write(&mut next).await;
        self.metrics.set(Key::of(&policy.metadata), metrics::state(policy, next.compliant));
        let published = events::publish(live.own, policy, &news, evaluation.is_policy_wide).await;
        // A namespace that is going takes no Events, and the status must still say what holds it up.
        if published.is_ok() || policy.metadata.deletion_timestamp.is_some() {
            *status = next;
        }
        published.map_err(|error| Failure::from(error).context("cannot send the compliance event"))
    }

    fn notice_fights(&self, pass: &Pass, policy: &Key, status: &mut PolicyStatus, memory: &mut Memory) {
        let fights = self.fights.of(policy, Instant::now());
        let each =
            fights.iter().map(|(object, rivals)| format!("policy {} over {object}", some_of(rivals, 5)));
        let message =
            format!("it fights with {}; neither changes the object until they agree", some_of(each, 10));
        let notice = (!fights.is_empty()).then(|| Notice::new(CONFLICT, "PoliciesDisagree", message));
        if notice.is_some() {
            memory.is_unfinished = true;
            pass.again_after(FIGHT_POLL);
        }
        status.standard.set_notices(&[CONFLICT], notice.as_slice(), pass.now());
    }

    fn is_trusted(&self, policy: &Key) -> bool {
        policy.namespace.as_ref().is_some_and(|namespace| self.trusted_namespaces.contains(namespace))
    }

    fn live<'a>(
        &'a self,
        own: &'a Pass,
        policy: &ConfigurationPolicy,
        is_watched: bool,
    ) -> Result<Live<'a>, Failure> {
        let key = Key::of(&policy.metadata);
        let pass = if self.is_trusted(&key) {
            own.clone()
        } else {
            own.acting_as(&Key { name: ACCOUNT.to_owned(), ..key })?
        };
        Ok(Live { pass, own, watches: &self.watches, is_watched })
    }
}

fn plan_next_pass(
    live: &Live<'_>,
    policy: &ConfigurationPolicy,
    evaluation: &Evaluation,
    status: &PolicyStatus,
    memory: &mut Memory,
) {
    // Our own writes wake nobody, though another entry or a template may have read the object.
    let written = || evaluation.findings().filter(|finding| finding.written);
    let may_be_outdated = written().next().is_some()
        && (evaluation.outcomes.len() > 1 || evaluation.has_templates)
        || written()
            .any(|finding| finding.verdict != Verdict::Created && finding.verdict != Verdict::Updated);
    memory.follow_ups = if may_be_outdated { memory.follow_ups.saturating_add(1) } else { 0 };
    match policy.interval(status.compliant) {
        Interval::Watch if !live.is_watched || (1..=MOST_FOLLOW_UPS).contains(&memory.follow_ups) => {
            live.own.again_after(Duration::ZERO)
        }
        // The pass after this one lets go of the watches.
        Interval::Every(_) | Interval::Never if live.is_watched => live.own.again_after(Duration::ZERO),
        Interval::Every(interval) => match schedule::due(policy, status, live.own.now()) {
            Due::In(left) => live.own.again_after(left),
            _ => live.own.again_after(interval),
        },
        Interval::Watch | Interval::Never => {}
    }
}
