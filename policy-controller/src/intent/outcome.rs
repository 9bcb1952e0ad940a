//! What enforces each of a binding's intents, or why nothing does.

use std::collections::{BTreeMap, BTreeSet};

use common::{
    objects::text::some_of,
    reconcile::{Failure, Progress},
};

use super::{
    api::IntentOutcome,
    bound::{Binding, Bound, Standing},
    catalog::Action,
    plan::Observed,
};

const MOST_NOTES: usize = 20;

/// One engine's go at one measure.
pub struct Attempt {
    /// An index into the active intents.
    pub intent: usize,
    pub engine: &'static str,
    pub works: bool,
    pub notes: Vec<String>,
}

/// The attempts for one policy. `None` is the ClusterNimbusPolicy.
pub type Attempts<'a> = (Option<&'a str>, &'a [Attempt]);

pub fn outcomes(bound: &Bound, policies: &[Attempts<'_>]) -> Vec<IntentOutcome> {
    let outcome = |(name, standing): &(String, Standing)| {
        let unenforced =
            |why: String| IntentOutcome { name: name.clone(), notes: vec![why], ..IntentOutcome::default() };
        match standing {
            Standing::Missing => unenforced("it does not exist; create it".to_owned()),
            Standing::Unusable(why) => unenforced(why.to_string()),
            Standing::Displaced { by } => {
                unenforced(format!("SecurityIntent {by} has the same id and other params; bind one of them"))
            }
            Standing::Active(index) => {
                let mut outcome = IntentOutcome { name: name.clone(), ..of_active(*index, policies) };
                let winner = bound.active.get(*index);
                outcome.notes.extend(
                    winner
                        .filter(|winner| winner.name != *name)
                        .map(|winner| format!("SecurityIntent {} stands for it", winner.name)),
                );
                outcome.notes.extend(
                    winner
                        .filter(|winner| winner.action == Action::Audit)
                        .map(|_| "it only audits".to_owned()),
                );
                outcome
            }
        }
    };
    bound.named.iter().map(outcome).collect()
}

fn of_active(intent: usize, policies: &[Attempts<'_>]) -> IntentOutcome {
    let (mut engines, mut notes) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    let (mut covered, mut is_covered_whole) = (0, false);
    for (namespace, attempts) in policies {
        let attempts = || attempts.iter().filter(|attempt| attempt.intent == intent);
        let works = |engine: &&str| attempts().all(|attempt| attempt.engine != *engine || attempt.works);
        let working: BTreeSet<_> = attempts().map(|attempt| attempt.engine).filter(works).collect();
        covered += usize::from(!working.is_empty());
        is_covered_whole |= namespace.is_none() && !working.is_empty();
        engines.extend(working);
        for (engine, note) in
            attempts().flat_map(|attempt| attempt.notes.iter().map(|note| (attempt.engine, note)))
        {
            notes.entry((engine, note)).or_default().extend(*namespace);
        }
    }
    let namespaces = policies.iter().filter(|(namespace, _)| namespace.is_some()).count();
    let note = |((engine, note), places): ((&str, &String), BTreeSet<&str>)| match places.len() {
        count if count == 0 || count == namespaces => format!("{engine}: {note}"),
        _ => format!("{engine}, in {}: {note}", some_of(places, 5)),
    };
    let mut notes: Vec<_> = notes.into_iter().take(MOST_NOTES).map(note).collect();
    if notes.is_empty() && engines.is_empty() && !policies.is_empty() {
        let other = if namespaces < policies.len() {
            "a SecurityIntentBinding"
        } else {
            "a ClusterSecurityIntentBinding"
        };
        notes.push(format!("only {other} can bind it"));
    }
    let enforced = is_covered_whole || namespaces > 0 && covered == namespaces;
    IntentOutcome {
        name: String::new(),
        enforced,
        engines: engines.into_iter().map(str::to_owned).collect(),
        notes,
    }
}

/// Says where the selectors reach less far than they seem to.
pub fn note_reach(outcomes: &mut [IntentOutcome], binding: &Binding<'_>, observed: &Observed) {
    let named = binding.namespace_names.iter().flat_map(|names| &names.match_names);
    let absent = some_of(named.filter(|name| *name != "*" && !observed.namespaces.contains_key(*name)), 5);
    let follows_pods = binding.selectors.as_ref().is_ok_and(|selectors| selectors.pods.needs_pods());
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.enforced) {
        outcome.notes.extend(
            (!absent.is_empty()).then(|| format!("these namespaces are absent or out of reach: {absent}")),
        );
        outcome.notes.extend(
            follows_pods
                .then(|| "a pod with a new value for a label is covered only once it exists".to_owned()),
        );
    }
}

/// `Ready` only when every intent is enforced by something.
pub fn conclude(bound: &Bound, outcomes: &[IntentOutcome]) -> Result<Progress, Failure> {
    if outcomes.is_empty() {
        return Err(Failure::invalid("NoIntents", "spec.intents is empty; name a SecurityIntent"));
    }
    let unenforced = outcomes.iter().zip(&bound.named).filter(|(outcome, _)| !outcome.enforced).map(
        |(outcome, (name, standing))| {
            let reason = if matches!(standing, Standing::Missing) { "IntentMissing" } else { "NotEnforced" };
            Failure::blocked(
                reason,
                format!("SecurityIntent {name} is not enforced: {}", outcome.notes.join("; ")),
            )
        },
    );
    Failure::worst(unenforced)?;
    let each =
        outcomes.iter().map(|outcome| format!("{} by {}", outcome.name, outcome.engines.join(" and ")));
    Ok(Progress::Ready(format!("in force: {}", some_of(each, 20))))
}
