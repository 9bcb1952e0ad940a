//! Grows data volumes. Nothing that happens here holds up anything else.

use std::{cmp::Ordering, sync::Arc};

use common::{
    api::ApiError,
    cache::Cache,
    objects::{quantity, write},
    reconcile::{Failure, Notice, Pass},
};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use serde_json::json;

use super::{notice, pools::Member, validate::requested_storage};

pub async fn grow(
    pass: &Pass,
    cache: &Cache<PersistentVolumeClaim>,
    claims: &[Arc<PersistentVolumeClaim>],
    members: &[Member],
) -> Result<Vec<Notice>, Failure> {
    let mut notices = Vec::new();
    for member in members {
        let wanted = requested_storage(&member.pool.volume_claim_template.spec).unwrap_or_default();
        let compared = |claim: &PersistentVolumeClaim| {
            quantity::nanos(claim.spec.as_ref().and_then(requested_storage)?)
                .partial_cmp(&quantity::nanos(wanted))
        };
        let prefixes: Vec<_> =
            member.claim_names().map(|claim| format!("{claim}-{}-", member.stateful_set_name)).collect();
        let is_data = |name: &str| {
            prefixes
                .iter()
                .filter_map(|prefix| name.strip_prefix(prefix))
                .any(|ordinal| ordinal.parse::<u16>().is_ok())
        };
        let data: Vec<_> = claims.iter().filter(|claim| is_data(&claim.name_any())).collect();
        let pool = &member.pool.name;

        if data.iter().any(|claim| compared(claim) == Some(Ordering::Greater)) {
            notices.push(notice::storage_not_resized(format!(
                "pool {pool} has volumes larger than {wanted}, and volumes cannot shrink"
            )));
        }
        let patch = json!({"spec": {"resources": {"requests": {"storage": wanted}}}});
        for claim in data.into_iter().filter(|claim| compared(claim) == Some(Ordering::Less)) {
            // A class that forbids it will do so on every pass, and a dry run is not a write.
            match write::try_merge(pass, cache, &claim.metadata, patch.clone()).await {
                Err(ApiError::Refused(cause)) => {
                    notices.push(notice::storage_not_resized(format!(
                        "pool {pool} cannot grow to {wanted}: {}",
                        cause.lines().next().unwrap_or_default()
                    )));
                    break;
                }
                tried => tried?,
            }
            write::merge(pass, cache, &claim.metadata, patch.clone()).await?;
        }
    }
    Ok(notices)
}
