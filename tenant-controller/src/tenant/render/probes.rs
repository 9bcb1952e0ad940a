//! The defaults that keep clients away from a server that is starting or stopping.

use k8s_openapi::{
    api::core::v1::{HTTPGetAction, Lifecycle, LifecycleHandler, Probe, SleepAction},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::stateful_set::pod_management_policy;
use crate::{
    api::Pool,
    tenant::{names::S3_PORT, pools::Member, rejoin::SWEEP_SECONDS, validate::Valid},
};

const LEAVE_SECONDS: i64 = 2;

/// A stricter probe would take every server out of the Service when one erasure set has trouble.
pub(super) fn port_answers(valid: &Valid<'_>, member: &Member) -> Probe {
    // It starts once the server has joined, which may then lack drives until its next sweep.
    let success_threshold = restarts_beside_peers(valid, member).then_some(SWEEP_SECONDS);
    Probe { success_threshold, ..probe(valid, "/minio/health/live") }
}

/// The port answers long before the server can. This probe waits for that, and never gives up.
pub(super) fn has_joined(valid: &Valid<'_>, member: &Member) -> Option<Probe> {
    let path = match restarts_beside_peers(valid, member) {
        true => "/minio/health/cluster",
        false => "/minio/health/cluster/read",
    };
    // In order, the first server would wait for peers that wait for it.
    starts_together(valid, member).then(|| Probe { failure_threshold: Some(i32::MAX), ..probe(valid, path) })
}

/// Whether others take writes meanwhile, so that this server must not get any until it can too.
/// Of two servers, neither can.
fn restarts_beside_peers(valid: &Valid<'_>, member: &Member) -> bool {
    member.pool.servers > 2 && starts_together(valid, member)
}

fn starts_together(valid: &Valid<'_>, member: &Member) -> bool {
    let live = member.live.as_ref().and_then(|live| live.spec.as_ref()?.pod_management_policy.clone());
    live.unwrap_or_else(|| pod_management_policy(valid)) == "Parallel"
}

/// New connections arrive until every node has heard that the pod is going.
pub(super) fn leave_service_first(pool: &Pool) -> Option<Lifecycle> {
    let sleep = LifecycleHandler {
        sleep: Some(SleepAction { seconds: LEAVE_SECONDS }),
        ..LifecycleHandler::default()
    };
    let has_time = pool.termination_grace_period_seconds.is_none_or(|grace| grace > LEAVE_SECONDS);
    has_time.then(|| Lifecycle { pre_stop: Some(sleep), ..Lifecycle::default() })
}

fn probe(valid: &Valid<'_>, path: &str) -> Probe {
    let http_get = HTTPGetAction {
        scheme: Some(valid.scheme().to_uppercase()),
        port: IntOrString::Int(S3_PORT.into()),
        path: Some(path.to_owned()),
        ..HTTPGetAction::default()
    };
    Probe { http_get: Some(http_get), period_seconds: Some(1), timeout_seconds: Some(10), ..Probe::default() }
}
