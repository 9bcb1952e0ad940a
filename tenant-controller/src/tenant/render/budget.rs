use common::objects::metadata::child_of;
use k8s_openapi::{
    api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};

use crate::tenant::{pools::Member, validate::Valid};

/// None for a pool with no server to spare: such a budget would block every drain.
pub fn budget(valid: &Valid<'_>, member: &Member, spare_servers: i32) -> Option<PodDisruptionBudget> {
    let spec = PodDisruptionBudgetSpec {
        selector: Some(LabelSelector {
            match_labels: Some(super::stateful_set::selector(valid, member)),
            match_expressions: None,
        }),
        max_unavailable: Some(IntOrString::Int(spare_servers)),
        // A server that is down already costs no quorum.
        unhealthy_pod_eviction_policy: Some("AlwaysAllow".to_owned()),
        min_available: None,
    };
    (spare_servers > 0).then(|| PodDisruptionBudget {
        metadata: child_of(valid.tenant, &member.stateful_set_name),
        spec: Some(spec),
        status: None,
    })
}
