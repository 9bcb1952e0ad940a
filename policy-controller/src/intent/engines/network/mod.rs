//! NetworkPolicies add up: a pod may do what any of its policies allows.
//!
//! So an intent's pods are split into regions by what else selects them. Its main policy isolates
//! them all, and allows what every region may do. A region that may do more gets a policy of its own.

#[cfg(test)]
mod tests;
mod traffic;

use common::objects::{
    metadata::{annotation, controller_of, label, map},
    text::{digest, some_of},
};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

pub use self::traffic::{Allowance, Peer, Ports, Traffic};
use self::traffic::{DIRECTIONS, Direction};
use super::{
    Body, Engine, GeneratedKind, Job, Listed, Object, Output, Place, Scope, Skip, kyverno::patches::PATCH_OF,
    only_blocks,
};
use crate::intent::{
    catalog::{Action, Measure},
    selector::Labelled,
};

/// On a policy of ours that its neighbours have shaped: the [`Restriction`] that it stands for.
const INTENDED: &str = "ballast.dev/intended";
const MOST_REGIONS: usize = 100;

pub const POLICY: GeneratedKind = GeneratedKind {
    api_version: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    place: Place::Beside,
    listed_as: Listed::Adapter("NetworkPolicy"),
};

pub static ENGINE: Engine = Engine {
    name: "network-policy",
    managed_by: "nimbus-netpol",
    kinds: &[POLICY],
    takes: |measure, scope| matches!(measure, Measure::Restrict(..)) && scope != Scope::Cluster,
    generate,
};

/// These pods may do no more than this.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Restriction {
    pods: Labelled,
    traffic: Traffic,
}

/// A NetworkPolicy that selects some of the same pods.
pub struct Neighbour<'a> {
    pub policy: &'a NetworkPolicy,
    actual: Restriction,
}

/// Those that are not of the job's own NimbusPolicy.
pub fn neighbours<'a>(job: &Job<'a>) -> impl Iterator<Item = Neighbour<'a>> {
    job.around.network_policies.iter().filter(|policy| owner(policy) != Some(&job.policy.name)).filter_map(
        |policy| {
            let spec = policy.spec.as_ref()?;
            let pods = spec.pod_selector.as_ref().map_or(Some(Labelled::default()), Labelled::of)?;
            job.pods.and(&pods)?;
            Some(Neighbour {
                policy,
                actual: Restriction { pods, traffic: Traffic::read(spec, job.policy.namespace.as_deref()?) },
            })
        },
    )
}

/// Whether only the pods can tell if this policy defeats one of ours.
pub fn may_defeat(policy: &NetworkPolicy) -> bool {
    owner(policy).is_none()
        && policy.spec.as_ref().is_some_and(|spec| spec.ingress.is_some() || spec.egress.is_some())
}

fn owner(policy: &NetworkPolicy) -> Option<&String> {
    controller_of(&policy.metadata).filter(|owner| owner.kind == "NimbusPolicy").map(|owner| &owner.name)
}

impl Neighbour<'_> {
    /// What we may allow its pods. To someone else's policy we add nothing at all.
    fn limit(&self) -> Restriction {
        let Restriction { pods, traffic } = &self.actual;
        match annotation(&self.policy.metadata, INTENDED).and_then(|text| serde_json::from_str(text).ok()) {
            _ if owner(self.policy).is_none() => {
                let [ingress, egress] =
                    DIRECTIONS.map(|direction| traffic.get(direction).map(|_| Allowance::default()));
                Restriction { pods: pods.clone(), traffic: Traffic { ingress, egress } }
            }
            Some(intended) => intended,
            None => self.actual.clone(),
        }
    }

    /// Whether a patch with this traffic and this mark must stay away. Of two patches, one does.
    pub fn is_opened_by(&self, traffic: &Traffic, mark: &str) -> bool {
        label(&self.policy.metadata, PATCH_OF).is_none_or(|theirs| theirs < mark)
            && traffic.adds_to(&self.actual.traffic)
    }
}

fn generate(job: &Job<'_>) -> Result<Output, Skip> {
    let Measure::Restrict(traffic, caveat) = job.measure else { return Ok(Output::default()) };
    only_blocks(job, "a NetworkPolicy")?;
    let (intended, neighbours) =
        (Restriction { pods: job.pods.clone(), traffic: traffic.clone() }, Vec::from_iter(neighbours(job)));
    let siblings = job
        .intents
        .iter()
        .filter(|intent| intent.action == Action::Block && intent.id != job.intent.id)
        .flat_map(|intent| &intent.measures);
    let mut limits: Vec<_> = neighbours.iter().map(Neighbour::limit).collect();
    limits.extend(siblings.filter_map(|measure| match measure {
        Measure::Restrict(traffic, _) => {
            Some(Restriction { pods: job.pods.clone(), traffic: traffic.clone() })
        }
        _ => None,
    }));
    // The widest first, so that fewer regions arise.
    limits.sort_by_key(|limit| limit.pods.rules().count());
    let shaped = shape(&intended, &limits);
    let too_many = shaped.is_none().then(|| {
        format!("other NetworkPolicies split its pods into more than {MOST_REGIONS} groups, so it allows only what all of them do")
    });
    let (main, regions) = shaped.unwrap_or_else(|| (narrowest(&intended, &limits), Vec::new()));

    // The regions come first, so that their pods lose nothing while the main policy narrows.
    let mut objects = Vec::new();
    for region in regions {
        let suffix = digest(json(&region));
        objects.push(object(job, Some(&suffix), &region, Some(&Restriction::default())));
    }
    objects.push(object(job, None, &main, (main != intended).then_some(&intended)));
    let mut output =
        Output { notes: caveat.map(str::to_owned).into_iter().chain(too_many).collect(), ..objects.into() };
    judge(job, traffic, &neighbours, &mut output);
    Ok(output)
}

/// The main policy, and those of the regions. `None` if there would be too many.
fn shape(intended: &Restriction, limits: &[Restriction]) -> Option<(Restriction, Vec<Restriction>)> {
    let (mut main, mut extra) = (intended.clone(), Vec::new());
    for direction in DIRECTIONS {
        let Some(allowed) = intended.traffic.get(direction) else { continue };
        let regions = split(&intended.pods, allowed, limits, direction)?;
        let everywhere =
            regions.iter().fold(
                allowed.clone(),
                |all, (_, allowed)| if all.is_within(allowed) { all } else { all.and(allowed) },
            );
        let wider = regions.into_iter().filter(|(_, allowed)| !allowed.is_within(&everywhere));
        extra.extend(
            wider.map(|(pods, allowed)| Restriction { pods, traffic: Traffic::only(direction, allowed) }),
        );
        *main.traffic.slot(direction) = Some(everywhere);
    }
    Some((main, extra))
}

fn narrowest(intended: &Restriction, limits: &[Restriction]) -> Restriction {
    let mut main = intended.clone();
    for direction in DIRECTIONS {
        let all = limits.iter().filter_map(|limit| limit.traffic.get(direction));
        let slot = main.traffic.slot(direction);
        *slot = slot.take().map(|allowed| all.fold(allowed, |allowed, limit| allowed.and(limit)));
    }
    main
}

fn split(
    pods: &Labelled,
    allowed: &Allowance,
    limits: &[Restriction],
    direction: Direction,
) -> Option<Vec<(Labelled, Allowance)>> {
    let mut regions = vec![(pods.clone(), allowed.clone())];
    for (limited, limit) in
        limits.iter().filter_map(|limit| Some((&limit.pods, limit.traffic.get(direction)?)))
    {
        for (pods, allowed) in std::mem::take(&mut regions) {
            match pods.and(limited).filter(|_| !allowed.is_within(limit)) {
                Some(inside) => {
                    regions.push((inside, allowed.and(limit)));
                    regions.extend(pods.minus(limited).into_iter().map(|outside| (outside, allowed.clone())));
                }
                None => regions.push((pods, allowed)),
            }
        }
        // One region that may do nothing says as much as many.
        let mut has_closed = false;
        regions.retain(|(_, allowed)| !allowed.is_empty() || !std::mem::replace(&mut has_closed, true));
        if regions.len() > MOST_REGIONS {
            return None;
        }
    }
    Some(regions)
}

/// Says which neighbours get in the way, for pods that exist or for all that we select.
fn judge(job: &Job<'_>, ours: &Traffic, neighbours: &[Neighbour<'_>], output: &mut Output) {
    let meets_us = |Neighbour { actual, .. }: &&Neighbour<'_>| {
        job.pods.is_within(&actual.pods)
            || job.around.pods.iter().any(|labels| job.pods.matches(labels) && actual.pods.matches(labels))
    };
    let (mut wider, mut isolating) = (Vec::new(), Vec::new());
    for Neighbour { policy, actual } in neighbours.iter().filter(meets_us) {
        let mut shared = DIRECTIONS
            .into_iter()
            .filter_map(|direction| ours.get(direction).zip(actual.traffic.get(direction)))
            .peekable();
        let isolates = shared.peek().is_some() && owner(policy).is_none();
        if shared.any(|(ours, theirs)| !theirs.is_within(ours)) {
            wider.push(policy.name_any());
        } else if isolates {
            isolating.push(policy.name_any());
        }
    }
    output.falls_short = !wider.is_empty();
    output.notes.extend(
        (!wider.is_empty()).then(|| format!("defeated by the wider NetworkPolicy {}", some_of(&wider, 5))),
    );
    output.notes.extend((!isolating.is_empty()).then(|| {
        format!("it allows nothing to the pods that NetworkPolicy {} isolates", some_of(&isolating, 5))
    }));
}

fn object(
    job: &Job<'_>,
    suffix: Option<&str>,
    actual: &Restriction,
    intended: Option<&Restriction>,
) -> Object {
    let mut metadata = job.meta(&POLICY, job.name(suffix));
    metadata.annotations = intended.map(|intended| map([(INTENDED, &json(intended))]));
    Object {
        kind: &POLICY,
        body: Body::Network(Box::new(NetworkPolicy {
            metadata,
            spec: Some(actual.traffic.write(&actual.pods)),
        })),
    }
}

fn json(restriction: &Restriction) -> String {
    serde_json::to_string(restriction).unwrap_or_default()
}
