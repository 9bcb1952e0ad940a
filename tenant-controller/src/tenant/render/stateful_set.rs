//! A pool's StatefulSet.

use common::{
    api::ApiError,
    objects::{
        metadata::{self, Map, child_of, map, merge},
        quantity,
    },
};
use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy},
        core::v1::{PersistentVolumeClaim, PodTemplateSpec},
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{ResourceExt, core::ObjectMeta};

use super::non_empty;
use crate::{
    api::ClaimTemplate,
    tenant::{pools::Member, record::RECORD, validate::Valid},
};

pub fn stateful_set(
    valid: &Valid<'_>,
    member: &Member,
    template: PodTemplateSpec,
) -> Result<StatefulSet, ApiError> {
    let (common, pool) = (&valid.spec.pools_metadata, &member.pool);
    let metadata = ObjectMeta {
        labels: metadata::labels([&common.labels, &pool.labels], &valid.names.pool_labels(&pool.name)),
        annotations: merge([
            &common.annotations,
            &pool.annotations,
            &map([(RECORD, &member.record(valid)?)]),
        ]),
        ..child_of(valid.tenant, &member.stateful_set_name)
    };
    let fresh = StatefulSetSpec {
        replicas: Some(pool.servers),
        // The controller decides which pods restart, and when.
        update_strategy: Some(StatefulSetUpdateStrategy {
            type_: Some("OnDelete".to_owned()),
            rolling_update: None,
        }),
        selector: LabelSelector { match_labels: Some(selector(valid, member)), match_expressions: None },
        service_name: Some(valid.names.headless_service()),
        pod_management_policy: Some(pod_management_policy(valid)),
        volume_claim_templates: Some(claims(valid, member)),
        template,
        ..StatefulSetSpec::default()
    };
    Ok(StatefulSet {
        metadata,
        spec: Some(keeping_what_is_immutable(fresh, member.live.as_deref())),
        status: None,
    })
}

pub(super) fn keeping_what_is_immutable(
    fresh: StatefulSetSpec,
    live: Option<&StatefulSet>,
) -> StatefulSetSpec {
    let Some(live) = live.and_then(|live| live.spec.clone()) else { return fresh };
    // The same claims in the server's spelling would make a second plan, and a second write.
    let spelled_alike = |planned: &Vec<_>| {
        live.volume_claim_templates.as_ref().is_some_and(|live| same_claims(live, planned))
    };
    let volume_claim_templates =
        fresh.volume_claim_templates.clone().filter(spelled_alike).or(live.volume_claim_templates);
    StatefulSetSpec {
        selector: live.selector,
        service_name: live.service_name,
        pod_management_policy: live.pod_management_policy,
        volume_claim_templates,
        ..fresh
    }
}

fn same_claims(live: &[PersistentVolumeClaim], planned: &[PersistentVolumeClaim]) -> bool {
    let normal = |claim: &PersistentVolumeClaim| {
        let mut spec = claim.spec.clone().unwrap_or_default();
        let requests =
            spec.resources.as_mut().and_then(|resources| resources.requests.take()).unwrap_or_default();
        let sizes: Vec<_> =
            requests.into_iter().map(|(name, size)| (name, quantity::nanos(&size.0))).collect();
        (claim.metadata.clone(), spec, sizes)
    };
    live.iter().map(normal).eq(planned.iter().map(normal))
}

/// The settings of an existing pool that differ from the spec and that Kubernetes cannot change.
pub fn fixed_settings(valid: &Valid<'_>, member: &Member) -> Vec<&'static str> {
    let Some(live) = member.live.as_ref().and_then(|live| live.spec.as_ref()) else { return Vec::new() };
    // The size is grown on the claims themselves.
    let essence = |claims: &[PersistentVolumeClaim]| -> Vec<_> {
        let essence = |claim: &PersistentVolumeClaim| {
            let spec = claim.spec.clone().unwrap_or_default();
            (
                claim.name_any(),
                claim.labels().clone(),
                claim.annotations().clone(),
                spec.storage_class_name,
                spec.access_modes,
            )
        };
        claims.iter().map(essence).collect()
    };
    let differing = [
        (live.pod_management_policy != Some(pod_management_policy(valid)), "podManagementPolicy"),
        (
            essence(live.volume_claim_templates.as_deref().unwrap_or_default())
                != essence(&claims(valid, member)),
            "claim templates, apart from their size",
        ),
    ];
    differing.into_iter().filter_map(|(differs, what)| differs.then_some(what)).collect()
}

/// Old tenants have selectors of other shapes.
pub(super) fn selector(valid: &Valid<'_>, member: &Member) -> Map {
    let live = member.live.as_ref().and_then(|live| live.spec.as_ref()?.selector.match_labels.clone());
    live.unwrap_or_else(|| valid.names.pool_selector(&member.pool.name))
}

pub(super) fn pod_management_policy(valid: &Valid<'_>) -> String {
    if valid.spec.pod_management_policy == "OrderedReady" { "OrderedReady" } else { "Parallel" }.to_owned()
}

fn claims(valid: &Valid<'_>, member: &Member) -> Vec<PersistentVolumeClaim> {
    let data = member.claim_names().map(|name| claim(name, &member.pool.volume_claim_template));
    let of_sidecars = valid
        .spec
        .side_cars
        .volume_claim_templates
        .iter()
        .map(|template| claim(template.metadata.name.clone(), template));
    data.chain(of_sidecars).collect()
}

/// It spells out what the server would default, so that the plan is the same before and after.
fn claim(name: String, ClaimTemplate { metadata, spec, .. }: &ClaimTemplate) -> PersistentVolumeClaim {
    let mut spec = spec.clone();
    spec.volume_mode.get_or_insert_with(|| "Filesystem".to_owned());
    PersistentVolumeClaim {
        metadata: ObjectMeta {
            name: Some(name),
            labels: merge([&metadata.labels]),
            annotations: merge([&metadata.annotations]),
            finalizers: non_empty(metadata.finalizers.clone()),
            ..ObjectMeta::default()
        },
        spec: Some(spec),
        status: None,
    }
}
