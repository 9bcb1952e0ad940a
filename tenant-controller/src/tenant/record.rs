//! What is written down about each pool. It is on the pool's StatefulSet, and once the pool has
//! served, on its first claim too: there it lasts exactly as long as the data.

use std::collections::BTreeMap;

use common::{
    objects::{
        metadata::{annotation, label},
        write,
    },
    reconcile::{Class, Failure, Pass},
};
use kube::core::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    names::POOL_LABEL,
    observe::{Cluster, Observed},
    pools::Member,
    validate::Valid,
};
use crate::api::Pool;

pub const RECORD: &str = "ballast.dev/pool";
/// On the claim: how far the pool's draining has come: [`STARTED`] or [`COMPLETE`].
pub const DRAINING: &str = "ballast.dev/draining";
pub const STARTED: &str = "started";
pub const COMPLETE: &str = "complete";

/// All that is needed to run a pool without its entry in the spec. Users store it, so every
/// later release must read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub position: usize,
    pub cluster_domain: String,
    pub mount_path: String,
    pub sub_path: String,
    pub set_size: Option<i32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub waits_to_join: bool,
    pub spec: Pool,
}

impl Record {
    pub fn on(object: &ObjectMeta) -> Option<Self> {
        serde_json::from_str(annotation(object, RECORD)?).ok()
    }
}

/// Claims first, then StatefulSets.
fn holders(observed: &Observed) -> impl Iterator<Item = &ObjectMeta> {
    let claims = observed
        .claims
        .iter()
        .map(|claim| &claim.metadata)
        .filter(|claim| claim.deletion_timestamp.is_none());
    claims.chain(observed.stateful_sets.iter().map(|set| &set.metadata))
}

/// By pool. A StatefulSet's is never older than a claim's.
pub fn all(observed: &Observed) -> BTreeMap<String, Record> {
    holders(observed).filter_map(Record::on).map(|record| (record.spec.name.clone(), record)).collect()
}

pub fn has_reached(observed: &Observed, pool: &str, stage: &str) -> bool {
    holders(observed)
        .any(|holder| label(holder, POOL_LABEL) == Some(pool) && annotation(holder, DRAINING) == Some(stage))
}

pub fn is_drained(observed: &Observed, pool: &str) -> bool {
    has_reached(observed, pool, COMPLETE)
}

/// Whether a StatefulSet holds no data, because its pool is drained or never joined.
pub fn is_empty(observed: &Observed, set: &ObjectMeta) -> bool {
    Record::on(set).is_some_and(|record| record.waits_to_join || is_drained(observed, &record.spec.name))
}

/// How many servers and how many drives there should be.
pub fn expected(observed: &Observed) -> (i32, i32) {
    let serving =
        observed.stateful_sets.iter().map(|set| &set.metadata).filter(|set| !is_empty(observed, set));
    serving.filter_map(Record::on).fold((0, 0), |(servers, drives), Record { spec, .. }| {
        (
            spec.servers.saturating_add(servers),
            spec.servers.saturating_mul(spec.volumes_per_server).saturating_add(drives),
        )
    })
}

/// Sets an annotation on the pool's first claim, unless it is set.
pub async fn note_on_claim(
    pass: &Pass,
    cluster: &Cluster,
    valid: &Valid<'_>,
    member: &Member,
    (key, value): (&str, &str),
) -> Result<(), Failure> {
    let name = format!("{}-{}-0", member.claim_names().next().unwrap_or_default(), member.stateful_set_name);
    let absent =
        || Failure::new(Class::Race, "ClaimMissing", format!("PersistentVolumeClaim {name} does not exist"));
    let claim = cluster.claims.get(pass, &valid.names.key(&name)).await?.ok_or_else(absent)?;
    if annotation(&claim.metadata, key) != Some(value) {
        // A claim that was made by hand lacks the labels by which we find it again.
        let metadata =
            json!({"labels": valid.names.pool_labels(&member.pool.name), "annotations": {key: value}});
        write::merge(pass, &cluster.claims, &claim.metadata, json!({"metadata": metadata})).await?;
    }
    Ok(())
}
