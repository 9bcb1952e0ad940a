//! Which pools make up the tenant, and in what order. The spec alone does not say: a pool that has
//! left it still holds data.

use std::{collections::BTreeSet, sync::Arc};

use common::{
    objects::metadata::{annotation, label},
    reconcile::Failure,
};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::PodSpec};
use kube::ResourceExt;

use super::{
    erasure,
    names::POOL_LABEL,
    observe::Observed,
    pods,
    record::{self, Record},
    validate::{Valid, invalid},
    variables::Variables,
};
use crate::api::Pool;

pub struct Member {
    pub pool: Pool,
    pub stateful_set_name: String,
    pub live: Option<Arc<StatefulSet>>,
    /// False for a pool that has left the spec and waits to be drained.
    pub in_spec: bool,
    /// False for a new pool whose pods have no place yet. The servers know nothing of it.
    pub has_joined: bool,
    pub set_size: Option<i32>,
    position: usize,
}

impl Member {
    pub fn record(&self, valid: &Valid<'_>) -> serde_json::Result<String> {
        serde_json::to_string(&Record {
            position: self.position,
            cluster_domain: valid.names.cluster_domain.clone(),
            mount_path: valid.mount_path.to_owned(),
            sub_path: valid.spec.sub_path.clone(),
            set_size: self.set_size,
            waits_to_join: !self.has_joined,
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
pub fn members(
    valid: &Valid<'_>,
    observed: &Observed,
    variables: &Variables,
) -> Result<Vec<Member>, Failure> {
    let mut records = record::all(observed);
    let is_serving = observed.pods.iter().any(|pod| pods::is_ready(pod));
    let member = |pool: &Pool, record: Option<&Record>, in_spec| {
        let stateful_set_name = valid.names.of(&pool.name);
        let live = observed.stateful_sets.iter().find(|set| set.name_any() == stateful_set_name).cloned();
        let placed = observed
            .pods
            .iter()
            .filter(|pod| label(&pod.metadata, POOL_LABEL) == Some(&pool.name) && pods::is_scheduled(pod));
        let waits = record.map_or(live.is_none() && is_serving, |record| record.waits_to_join);
        let member = Member {
            // Servers that were told of a pool that cannot start would wait for it for ever.
            has_joined: !waits || i32::try_from(placed.count()) == Ok(pool.servers),
            set_size: erasure::set_size(pool, erasure::chosen_set_size(variables)),
            position: record.map_or(usize::MAX, |record| record.position),
            pool: pool.clone(),
            stateful_set_name,
            live,
            in_spec,
        };
        check_same_data(valid, &member, record).map(|()| member)
    };

    let mut members = Vec::new();
    for pool in &valid.spec.pools {
        if record::is_drained(observed, &pool.name) {
            let fix = format!(
                "pool {} has been drained, and MinIO does not take it back; give the new pool another name",
                pool.name
            );
            return Err(invalid("spec.pools", fix));
        }
        members.push(member(pool, records.remove(&pool.name).as_ref(), true)?);
    }
    let has_new = members.iter().any(|member| member.position == usize::MAX && member.live.is_none());
    for record in records
        .values()
        .filter(|record| !record.waits_to_join && !record::is_drained(observed, &record.spec.name))
    {
        if has_new {
            // The new one would come up empty, and the old one can be left only by draining it.
            let message = format!(
                "spec.pools: a pool cannot be renamed, nor added while another is leaving; put pool {} back, or drain it \
                 first. To start afresh without its data, delete its PersistentVolumeClaims",
                record.spec.name
            );
            return Err(Failure::invalid("UnsafeEdit", message));
        }
        members.push(member(&record.spec, Some(record), false)?);
    }
    let is_unknown = |set: &&Arc<StatefulSet>| {
        Record::on(&set.metadata).is_none()
            && !members.iter().any(|member| member.stateful_set_name == set.name_any())
    };
    if let Some(name) = observed.stateful_sets.iter().find(is_unknown).map(|set| set.name_any()) {
        let message = format!(
            "StatefulSet {name} is not a pool of the spec and may hold data; put its pool back in spec.pools"
        );
        return Err(Failure::blocked("PoolNotDrained", message));
    }

    members.sort_by_key(|member| (member.position, member.live.is_none()));
    let mut next = 0;
    for member in &mut members {
        member.position = if member.position == usize::MAX { next } else { member.position };
        next = member.position.saturating_add(1);
    }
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

/// The CRD refuses most of these edits too, but it may not be ours, and it cannot see a Tenant
/// that was deleted and created again.
fn check_same_data(valid: &Valid<'_>, member: &Member, record: Option<&Record>) -> Result<(), Failure> {
    let pool = &member.pool;
    let claim_name = |pool: &Pool| pool.volume_claim_template.metadata.name.clone();
    let differences = match (record, member.live.as_deref()) {
        (Some(record), _) => [
            (claim_name(&record.spec) != claim_name(pool), "volumeClaimTemplate.metadata.name"),
            (record.spec.volumes_per_server != pool.volumes_per_server, "volumesPerServer"),
            (record.spec.servers != pool.servers, "servers"),
            (record.mount_path != valid.mount_path, "spec.mountPath"),
            (record.sub_path != valid.spec.sub_path, "spec.subPath"),
            (
                record.set_size.is_some() && record.set_size != member.set_size,
                "MINIO_ERASURE_SET_DRIVE_COUNT",
            ),
        ]
        .to_vec(),
        (None, Some(inherited)) => differences_from_inherited(valid, member, inherited).to_vec(),
        (None, None) => Vec::new(),
    };
    differences.into_iter().find(|(differs, _)| *differs).map_or(Ok(()), |(_, field)| {
        let message = format!("pool {}: {field} differs from what its volumes were made with, and the servers would not find their data; change it back", pool.name);
        Err(Failure::invalid("UnsafeEdit", message))
    })
}

fn differences_from_inherited(
    valid: &Valid<'_>,
    member: &Member,
    live: &StatefulSet,
) -> [(bool, &'static str); 4] {
    let (spec, pool) = (live.spec.as_ref(), &member.pool);
    let claims: BTreeSet<_> = spec
        .iter()
        .flat_map(|spec| spec.volume_claim_templates.iter().flatten())
        .map(ResourceExt::name_any)
        .collect();
    let first_claim = member.claim_names().next().unwrap_or_default();
    let mounts = server_pod(live).and_then(|pod| pod.containers.first()?.volume_mounts.as_ref());
    let mounted_at = mounts
        .into_iter()
        .flatten()
        .find(|mount| mount.name == first_claim)
        .map(|mount| mount.mount_path.as_str());
    let one_more = format!("{}{}", pool.volume_claim_template.metadata.name, pool.volumes_per_server);
    [
        (!claims.contains(&first_claim), "volumeClaimTemplate.metadata.name"),
        (
            !member.claim_names().all(|name| claims.contains(&name)) || claims.contains(&one_more),
            "volumesPerServer",
        ),
        (
            spec.and_then(|spec| spec.replicas)
                .is_some_and(|replicas| replicas != 0 && replicas != pool.servers),
            "servers",
        ),
        (mounted_at.is_some_and(|path| path != mount_point(valid, pool, 0)), "spec.mountPath"),
    ]
}

pub fn mount_point(valid: &Valid<'_>, pool: &Pool, volume: usize) -> String {
    if pool.volumes_per_server == 1 {
        valid.mount_path.to_owned()
    } else {
        format!("{}{volume}", valid.mount_path)
    }
}

fn server_pod(set: &StatefulSet) -> Option<&PodSpec> {
    set.spec.as_ref()?.template.spec.as_ref()
}

pub fn pod_annotation<'a>(set: &'a StatefulSet, key: &str) -> Option<&'a str> {
    annotation(set.spec.as_ref()?.template.metadata.as_ref()?, key)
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
    Record::on(&set.metadata)
        .map(|record| record.cluster_domain)
        .or_else(of_helper)
        .filter(|domain| !domain.is_empty())
}
