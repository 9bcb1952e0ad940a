//! Pods that the MinIO Operator made. Their template is left exactly as it is until the Tenant
//! changes, so that a takeover restarts nothing.

use std::collections::BTreeMap;

use common::objects::{is_applied, metadata::annotation};
use k8s_openapi::{api::apps::v1::StatefulSet, jiff::Timestamp};
use serde_json::{Value, json};

use super::{
    inputs::Inputs,
    plan::Plan,
    pools::pod_annotation,
    record::RECORD,
    render::{TEMPLATE, TRUST},
    tls_files::Fingerprints,
    validate::Valid,
    variables::Variables,
};

/// On an inherited StatefulSet: the values of [`TEMPLATE`] and [`TRUST`] at the takeover.
const BASELINE: [(&str, &str); 2] =
    [("ballast.dev/inherited-template", TEMPLATE), ("ballast.dev/inherited-trust", TRUST)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inheritance {
    /// Every template is ours.
    None,
    Holds,
    /// Only the trusted CAs have changed, and acting on that would be an outage.
    HoldsWithRestartDue,
    /// The Tenant has changed, so our template replaces the operator's now.
    Ends,
}

impl Inheritance {
    pub fn holds(self) -> bool {
        matches!(self, Self::Holds | Self::HoldsWithRestartDue)
    }
}

pub fn is_inherited(live: &StatefulSet) -> bool {
    !is_applied(&live.metadata)
}

pub fn inheritance(plan: &Plan, valid: &Valid<'_>, inputs: &Inputs, now: Timestamp) -> Inheritance {
    let inherited: Vec<_> = inherited(plan).collect();
    let changed = |mark| inherited.iter().any(|(live, planned)| has_changed(live, planned, mark));
    let serving: Vec<_> =
        plan.members.iter().filter(|member| member.has_joined).map(|member| &member.pool.name).collect();
    // The helpers rewrite their file as soon as a pool leaves the spec or moves in it.
    let has_moved = !valid
        .spec
        .pools
        .iter()
        .map(|pool| &pool.name)
        .filter(|name| serving.contains(name))
        .eq(serving.iter().copied());
    if inherited.is_empty() {
        Inheritance::None
    } else if inherited.len() < serving.len()
        || plan.generation.revision > 0
        || has_moved
        || changed(TEMPLATE)
    {
        Inheritance::Ends
    } else if !changed(TRUST) {
        Inheritance::Holds
    } else if plan.can_roll || is_cut_off(plan, inputs, now) {
        Inheritance::Ends
    } else {
        Inheritance::HoldsWithRestartDue
    }
}

/// Whether the inherited servers refuse the certificate that their peers show now.
pub fn is_cut_off(plan: &Plan, inputs: &Inputs, now: Timestamp) -> bool {
    let mut baselines = inherited(plan).filter_map(|(live, _)| baseline(live, TRUST));
    plan.members.iter().map(|member| member.pool.servers).sum::<i32>() > 1
        && baselines.any(|trusted| inputs.tls.cuts_off(&Fingerprints(trusted.to_owned()), now))
}

/// Whether KES keeps an inherited template. It does so whatever becomes of the pools'.
pub fn kes_holds(live: Option<&StatefulSet>, planned: &StatefulSet) -> bool {
    live.is_some_and(|live| !has_changed(live, planned, TEMPLATE))
}

fn has_changed(live: &StatefulSet, planned: &StatefulSet, mark: &str) -> bool {
    baseline(live, mark).is_some_and(|baseline| Some(baseline) != marked(planned, mark))
}

/// The patch that records an inherited StatefulSet and leaves its template alone, if one is needed.
/// A pool's is also switched to `OnDelete`, which restarts nothing.
pub fn hold(live: &StatefulSet, planned: &StatefulSet) -> Option<Value> {
    let unrecorded = BASELINE.iter().filter(|(key, _)| annotation(&live.metadata, key).is_none());
    let mut annotations: BTreeMap<_, _> =
        unrecorded.filter_map(|(key, mark)| Some((*key, marked(planned, mark)?))).collect();
    let record = annotation(&planned.metadata, RECORD);
    annotations.extend(
        record.filter(|_| record != annotation(&live.metadata, RECORD)).map(|record| (RECORD, record)),
    );

    let strategy = |set: &StatefulSet| set.spec.as_ref()?.update_strategy.as_ref()?.type_.clone();
    let spec = match strategy(planned).filter(|wanted| strategy(live).as_ref() != Some(wanted)) {
        Some(wanted) => json!({"updateStrategy": {"type": wanted, "rollingUpdate": null}}),
        None if annotations.is_empty() => return None,
        None => json!({}),
    };
    Some(json!({"metadata": {"annotations": annotations}, "spec": spec}))
}

/// Whether a server with our file would pass the check that running servers make of each other.
/// `users_file` is the user's `config.env`.
pub fn would_be_peers(ours: &Variables, users_file: &str, running: &[BTreeMap<String, String>]) -> bool {
    // The server hides secret values, so those are compared by the way they were read: the helpers
    // keep only `export` lines, and remove only double quotes.
    let is_read_alike = |line: &str| match line.split_once('=') {
        _ if line.trim().is_empty() || line.trim().starts_with('#') => true,
        Some((name, value)) => name.starts_with("export ") && !value.starts_with('\''),
        None => false,
    };
    let is_hidden = |value: &str| value.contains("REDACTED");
    // Service links and the image set these, in our pods too while the revision is 0.
    let is_from_elsewhere =
        |name: &str| name.contains("_PORT") || name.contains("_SERVICE_") || name.ends_with("_FILE");
    let agrees = |server: &BTreeMap<String, String>| {
        let mut ours_for_server = ours.iter().filter(|(name, _)| name.starts_with("MINIO_"));
        ours_for_server
            .all(|(name, value)| server.get(name).is_some_and(|theirs| theirs == value || is_hidden(theirs)))
            && !server
                .keys()
                .any(|name| !is_from_elsewhere(name) && !ours.iter().any(|(ours, _)| ours == name))
    };
    users_file.lines().all(is_read_alike) && !running.is_empty() && running.iter().all(agrees)
}

fn inherited(plan: &Plan) -> impl Iterator<Item = (&StatefulSet, &StatefulSet)> {
    plan.live_pools().filter(|(live, _)| is_inherited(live))
}

fn baseline<'a>(live: &'a StatefulSet, mark: &str) -> Option<&'a str> {
    annotation(&live.metadata, BASELINE.iter().find(|(_, of)| *of == mark)?.0)
}

/// A pool's marks are on its pods. KES's is on the StatefulSet.
fn marked<'a>(planned: &'a StatefulSet, mark: &str) -> Option<&'a str> {
    pod_annotation(planned, mark).or_else(|| annotation(&planned.metadata, mark))
}
