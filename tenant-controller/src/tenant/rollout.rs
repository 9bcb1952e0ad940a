//! Decides which pods restart, and when.

use std::sync::Arc;

use common::{
    api::Key,
    cache::Cache,
    objects::{
        metadata::{annotation, controller_of, label},
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::some_of,
    },
    reconcile::{Failure, Pass, Progress},
};
use k8s_openapi::{
    api::{apps::v1::StatefulSet, core::v1::Pod},
    jiff::Timestamp,
};
use kube::{ResourceExt, core::ObjectMeta};

use super::{
    health::Health,
    pods,
    pools::pod_annotation,
    rejoin::WholeSince,
    render::{PEER_REVISION, TEMPLATE, TRUST},
    servers::Servers,
    tls_files::{Fingerprints, TlsFiles},
};

/// How a pod differs from its template, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Current,
    /// Only in the CAs that it trusts.
    Trust,
    Template,
    /// It and a new pod could not work together.
    Peers,
}

struct Server<'a> {
    pod: &'a Pod,
    owner: &'a StatefulSet,
    staleness: Staleness,
}

pub struct Rollout<'a> {
    servers: Vec<Server<'a>>,
    expected: usize,
    can_roll: bool,
    /// Kubernetes has seen the newest templates, and so would recreate a pod from them.
    is_staged: bool,
    now: Timestamp,
}

#[derive(Debug, PartialEq)]
pub enum Restart {
    None,
    /// Only trust has changed, and a restart would be an outage that nobody asked for.
    Due,
    OneAtATime,
    Together(&'static str),
}

impl<'a> Rollout<'a> {
    pub fn new(
        pools: &'a [Arc<StatefulSet>],
        pods: &'a [Arc<Pod>],
        tls: &TlsFiles,
        can_roll: bool,
        now: Timestamp,
    ) -> Self {
        let expected =
            pools.iter().filter_map(|set| usize::try_from(set.spec.as_ref()?.replicas?).ok()).sum();
        let trusted = tls.fingerprints();
        let server = |pod: &'a Arc<Pod>| {
            let owner = pools.iter().find(|set| {
                controller_of(&pod.metadata)
                    .is_some_and(|owner| Some(&owner.uid) == set.metadata.uid.as_ref())
            })?;
            let started_with =
                annotation(&pod.metadata, TRUST).map(|trusted| Fingerprints(trusted.to_owned()));
            let is_cut_off =
                || expected > 1 && started_with.is_some_and(|old| old != trusted && tls.cuts_off(&old, now));
            let staleness = if is_cut_off() { Staleness::Peers } else { staleness(&pod.metadata, owner) };
            Some(Server { pod, owner, staleness })
        };
        let is_staged = pools.iter().all(|set| {
            set.status.as_ref().is_some_and(|status| status.observed_generation == set.metadata.generation)
        });
        Self { servers: pods.iter().filter_map(server).collect(), expected, can_roll, is_staged, now }
    }

    pub fn restart(&self) -> Restart {
        match self.servers.iter().map(|server| server.staleness).max() {
            None | Some(Staleness::Current) => Restart::None,
            Some(Staleness::Peers) => {
                Restart::Together("servers must agree on their image, variables, pools and CAs")
            }
            Some(_) if self.can_roll => Restart::OneAtATime,
            Some(Staleness::Trust) => Restart::Due,
            Some(Staleness::Template) => {
                Restart::Together("this tenant cannot lose a server and keep taking writes")
            }
        }
    }

    /// Restarts the next pod or pods if it may, and says what is going on.
    pub async fn advance(
        &self,
        pass: &Pass,
        cache: &Cache<Pod>,
        servers: Option<&Servers>,
        health: &Health,
        whole_since: &mut Option<WholeSince>,
    ) -> Result<Option<Progress>, Failure> {
        let last_pass = whole_since.take();
        let stale = || self.servers.iter().filter(|server| server.staleness != Staleness::Current);
        let (chosen, message) = match self.restart() {
            Restart::None | Restart::Due => return Ok(None),
            Restart::Together(why) => (stale().collect(), format!("all servers restart together: {why}")),
            Restart::OneAtATime => {
                if let (Some(servers), Health::Measured(drives), true) = (servers, health, health.is_green())
                {
                    let pods = self.servers.iter().map(|server| server.pod);
                    *whole_since = WholeSince::check(last_pass, servers, pods, drives.online).await;
                }
                let (chosen, waits_for) = self.next(stale().collect(), servers, health, *whole_since).await;
                whole_since.take_if(|_| !chosen.is_empty());
                (chosen, format!("servers restart one at a time, {} to go{waits_for}", stale().count()))
            }
        };
        if self.is_staged {
            let id = |server: &Server<'_>| ObjectId::new(cache.kind(), Key::of(&server.pod.metadata));
            let staying = self
                .servers
                .iter()
                .filter(|server| !chosen.iter().any(|other| std::ptr::eq(*other, *server)));
            let wanted = Wanted::from_plan(staying.map(|server| Ok::<_, Failure>(id(server))))?;
            let deletion = |server: &&Server<'_>| {
                Deletion::of(
                    cache.kind(),
                    &server.pod.metadata,
                    Consent::GeneratedFor(&server.owner.metadata),
                )
            };
            prune(pass, &wanted, chosen.iter().filter_map(deletion).collect()).await?;
        }
        Ok(Some(Progress::Underway { reason: "Restarting", message }))
    }

    async fn next<'s>(
        &self,
        stale: Vec<&'s Server<'a>>,
        servers: Option<&Servers>,
        health: &Health,
        whole_since: Option<WholeSince>,
    ) -> (Vec<&'s Server<'a>>, String) {
        // One that is down costs nothing, and may be down because of the very edit that was undone.
        let mut down = Vec::new();
        for server in &stale {
            let client = servers
                .filter(|_| health.has_quorum() && !health.is_green())
                .and_then(|servers| servers.of_pod(server.pod));
            let never_joined = match client {
                Some(client) => client.is_still_starting().await,
                None => false,
            };
            down.extend((!pods::is_ready(server.pod) || never_joined).then_some(*server));
        }
        let unready: Vec<_> = self
            .servers
            .iter()
            .filter(|server| !pods::is_ready(server.pod))
            .map(|server| server.pod.name_any())
            .collect();
        if !down.is_empty() {
            return (down, String::new());
        } else if !unready.is_empty() {
            return (Vec::new(), format!("; waiting for {}", some_of(unready, 3)));
        } else if self.servers.len() < self.expected
            || !whole_since.is_some_and(|since| since.has_settled(self.now))
        {
            return (Vec::new(), "; waiting until every server uses every drive".to_owned());
        }
        // Always the same one until it is gone, so that a late cache can never cost two.
        let Some(next) = stale.into_iter().max_by_key(|server| server.pod.name_any()) else {
            return (Vec::new(), String::new());
        };
        let allowed = match servers.and_then(|servers| servers.of_pod(next.pod)) {
            Some(client) => client.may_be_taken_down().await.unwrap_or(false),
            None => false,
        };
        if allowed {
            (vec![next], String::new())
        } else {
            (Vec::new(), format!("; MinIO does not yet allow {} to stop", next.pod.name_any()))
        }
    }
}

fn staleness(pod: &ObjectMeta, owner: &StatefulSet) -> Staleness {
    let differs = |mark, absent| annotation(pod, mark).or(absent) != pod_annotation(owner, mark).or(absent);
    // Kubernetes' own hash also shows what others did, such as `kubectl rollout restart`.
    let newest = owner
        .status
        .as_ref()
        .filter(|status| status.observed_generation == owner.metadata.generation)
        .and_then(|status| status.update_revision.as_deref());
    if differs(PEER_REVISION, Some("0")) {
        Staleness::Peers
    } else if differs(TEMPLATE, None) {
        Staleness::Template
    } else if differs(TRUST, None) {
        Staleness::Trust
    } else if newest.is_some() && label(pod, "controller-revision-hash") != newest {
        Staleness::Template
    } else {
        Staleness::Current
    }
}
