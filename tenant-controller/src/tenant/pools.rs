//! Which pools make up the tenant, and in what order. The spec alone does not say: a pool that has
//! left it still holds data.

use std::{collections::BTreeSet, sync::Arc};

use common::{
    objects::metadata::{annotation, controller_of},
    reconcile::Failure,
};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::PodSpec};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use super::{
    observe::Observed,
    validate::{Valid, invalid},
};
use crate::api::Pool;

/// On a pool's StatefulSet: its [`Record`].
pub const RECORD: &str = "ballast.dev/pool";
/// On a pool's StatefulSet: MinIO has reported that the pool holds no data any more.
pub const DRAINED: &str = "ballast.dev/drained";

/// All that is needed to run a pool without its entry in the spec. Users store it, so every
/// later release must read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    position: usize,
    cluster_domain: String,
    mount_path: String,
    sub_path: String,
    spec: Pool,
}

pub struct Member {
    pub pool: Pool,
    pub stateful_set_name: String,
    pub live: Option<Arc<StatefulSet>>,
    /// False for a pool that has left the spec and waits to be drained.
    pub in_spec: bool,
    position: usize,
}

impl Member {
    pub fn record(&self, valid: &Valid<'_>) -> serde_json::Result<String> {
        serde_json::to_string(&Record {
            position: self.position,
            cluster_domain: valid.names.cluster_domain.clone(),
            mount_path: valid.mount_path.to_owned(),
            sub_path: valid.spec.sub_path.clone(),
            spec: self.pool.clone(),
        })
    }

    /// The names of the data claims. With no name in the template, they are bare numbers.
    pub fn claim_names(&self) -> impl Iterator<Item = String> {
        (0..self.pool.volumes_per_server)
            .map(|index| format!("{}{index}", self.pool.volume_claim_template.metadata.name))
    }

    /// The pool's item in `MINIO_ARGS`, by which the server knows it.
    pub fn endpoints(&self, valid: &Valid<'_>, is_alone: bool) -> String {
        let range = |count: i32| (count > 1).then(|| format!("{{0...{}}}", count - 1));
        let drives = format!(
            "{}{}/{}",
            valid.mount_path,
            range(self.pool.volumes_per_server).unwrap_or_default(),
            valid.spec.sub_path
        );
        let path: String = drives
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
            .map(|part| format!("/{part}"))
            .collect();
        match range(self.pool.servers) {
            None if is_alone => path,
            servers => {
                let pods = format!("{}-{}", self.stateful_set_name, servers.as_deref().unwrap_or("0"));
                format!("{}://{}{path}", valid.scheme(), valid.names.pod_host(&pods))
            }
        }
    }
}

/// Running pools keep their order, and new ones follow: a new pool in first place would take
/// itself for a new deployment.
pub fn members(valid: &Valid<'_>, observed: &Observed) -> Result<Vec<Member>, Failure> {
    let mut members = Vec::new();
    let mut unplaced = Vec::new();
    for pool in &valid.spec.pools {
        let stateful_set_name = valid.names.of(&pool.name);
        let live = observed.stateful_sets.iter().find(|set| set.name_any() == stateful_set_name).cloned();
        let record = live.as_deref().and_then(record);
        let member = Member {
            pool: pool.clone(),
            stateful_set_name,
            live,
            in_spec: true,
            position: record.as_ref().map_or(0, |record| record.position),
        };
        check_same_data(valid, &member, record.as_ref())?;
        if record.is_some() { members.push(member) } else { unplaced.push(member) }
    }
    let in_spec: BTreeSet<_> =
        members.iter().chain(&unplaced).map(|member| member.stateful_set_name.clone()).collect();
    for live in
        observed.stateful_sets.iter().filter(|set| !in_spec.contains(&set.name_any()) && !is_drained(set))
    {
        // One whose Tenant was deleted is on its way out, whatever a namesake's spec says.
        if controller_of(&live.metadata)
            .is_none_or(|owner| Some(&owner.uid) != valid.tenant.metadata.uid.as_ref())
            && record(live).is_none()
        {
            continue;
        }
        let name = live.name_any();
        let unknown = || {
            Failure::blocked(
                "PoolNotDrained",
                format!(
                    "StatefulSet {name} is not a pool of the spec and may hold data; put its pool back in spec.pools"
                ),
            )
        };
        let record = record(live).ok_or_else(unknown)?;
        let member = Member {
            pool: record.spec.clone(),
            stateful_set_name: name,
            live: Some(live.clone()),
            in_spec: false,
            position: record.position,
        };
        check_same_data(valid, &member, Some(&record))?;
        members.push(member);
    }

    if members.iter().any(|member| !member.in_spec) && unplaced.iter().any(|member| member.live.is_none()) {
        // It would come up empty beside the old one, and a pool can only be left by draining it.
        let fix = "a pool cannot be renamed, nor added while another is leaving; put the old pool back, or drain it first";
        return Err(Failure::invalid("UnsafeEdit", format!("spec.pools: {fix}")));
    }
    members.sort_by_key(|member| member.position);
    unplaced.sort_by_key(|member| member.live.is_none());
    let next = members.last().map_or(0, |last| last.position.saturating_add(1));
    members.extend(
        unplaced
            .into_iter()
            .enumerate()
            .map(|(offset, member)| Member { position: next.saturating_add(offset), ..member }),
    );
    match members
        .iter()
        .find(|member| members.len() > 1 && (member.pool.servers, member.pool.volumes_per_server) == (1, 1))
    {
        Some(single) => Err(invalid(
            "spec.pools",
            format!(
                "pool {} has one server with one volume, and cannot be combined with other pools",
                single.pool.name
            ),
        )),
        None => Ok(members),
    }
}

/// The CRD refuses these edits too, but it may not be ours, and it cannot see a recreated Tenant.
fn check_same_data(valid: &Valid<'_>, member: &Member, record: Option<&Record>) -> Result<(), Failure> {
    let Some(live) = member.live.as_deref() else { return Ok(()) };
    let (spec, pool) = (live.spec.clone().unwrap_or_default(), &member.pool);
    let claims: BTreeSet<_> =
        spec.volume_claim_templates.iter().flatten().map(ResourceExt::name_any).collect();
    let first_claim = member.claim_names().next().unwrap_or_default();
    let mounts = server_pod(live).and_then(|pod| pod.containers.first()?.volume_mounts.as_ref());
    let mounted_at = mounts
        .into_iter()
        .flatten()
        .find(|mount| mount.name == first_claim)
        .map(|mount| mount.mount_path.as_str());
    let one_more = format!("{}{}", pool.volume_claim_template.metadata.name, pool.volumes_per_server);

    let field = match record {
        _ if !claims.contains(&first_claim) => "volumeClaimTemplate.metadata.name",
        _ if !member.claim_names().all(|name| claims.contains(&name)) || claims.contains(&one_more) => {
            "volumesPerServer"
        }
        Some(record) if record.spec.servers != pool.servers => "servers",
        Some(record) if record.mount_path != valid.mount_path => "spec.mountPath",
        Some(record) if record.sub_path != valid.spec.sub_path => "spec.subPath",
        None if spec.replicas.is_some_and(|replicas| replicas != 0 && replicas != pool.servers) => "servers",
        None if mounted_at.is_some_and(|path| path != mount_point(valid, pool, 0)) => "spec.mountPath",
        _ if member.in_spec && is_drained(live) => {
            return Err(invalid(
                "spec.pools",
                format!(
                    "pool {} has been drained, and MinIO does not take it back; give the new pool another name",
                    pool.name
                ),
            ));
        }
        _ => return Ok(()),
    };
    Err(Failure::invalid(
        "UnsafeEdit",
        format!(
            "pool {}: {field} differs from what runs, and would point the servers at other data; change it back",
            pool.name
        ),
    ))
}

pub fn mount_point(valid: &Valid<'_>, pool: &Pool, volume: usize) -> String {
    if pool.volumes_per_server == 1 {
        valid.mount_path.to_owned()
    } else {
        format!("{}{volume}", valid.mount_path)
    }
}

pub fn is_drained(set: &StatefulSet) -> bool {
    annotation(&set.metadata, DRAINED).is_some()
}

pub fn server_pod(set: &StatefulSet) -> Option<&PodSpec> {
    set.spec.as_ref()?.template.spec.as_ref()
}

pub fn image(set: &StatefulSet) -> Option<&str> {
    server_pod(set)?.containers.first()?.image.as_deref()
}

pub fn cluster_domain(set: &StatefulSet) -> Option<String> {
    let of_helper = || {
        let mut variables =
            server_pod(set)?.containers.iter().flat_map(|container| container.env.iter().flatten());
        variables.find(|variable| variable.name == "CLUSTER_DOMAIN")?.value.clone()
    };
    record(set).map(|record| record.cluster_domain).or_else(of_helper).filter(|domain| !domain.is_empty())
}

fn record(set: &StatefulSet) -> Option<Record> {
    serde_json::from_str(annotation(&set.metadata, RECORD)?).ok()
}

/// How many servers and how many drives there should be.
pub fn expected(sets: &[Arc<StatefulSet>]) -> (i32, i32) {
    let pools = sets.iter().filter(|set| !is_drained(set)).filter_map(|set| record(set));
    pools.fold((0, 0), |(servers, drives), Record { spec, .. }| {
        (
            spec.servers.saturating_add(servers),
            spec.servers.saturating_mul(spec.volumes_per_server).saturating_add(drives),
        )
    })
}
