//! The little that is read from a pod.

use common::reconcile::Failure;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition, PodStatus};

pub fn trim(pod: &mut Pod) {
    let status = pod.status.take().unwrap_or_default();
    let condition = |PodCondition { type_, status, .. }| {
        (type_ == "Ready" || type_ == "PodScheduled").then(|| PodCondition {
            type_,
            status,
            ..PodCondition::default()
        })
    };
    let containers = status.init_container_statuses.into_iter().chain(status.container_statuses).flatten();
    let waiting = containers.filter_map(|ContainerStatus { name, image, state, .. }| {
        let mut state = state.filter(|state| state.waiting.is_some())?;
        state.waiting.iter_mut().for_each(|waiting| waiting.message = None);
        Some(ContainerStatus { name, image, state: Some(state), ..ContainerStatus::default() })
    });
    pod.status = Some(PodStatus {
        phase: status.phase,
        pod_ip: status.pod_ip,
        conditions: Some(status.conditions.into_iter().flatten().filter_map(condition).collect()),
        container_statuses: Some(waiting.collect()),
        ..PodStatus::default()
    });
    pod.spec = None;
    super::observe::keep_only_our_annotations(&mut pod.metadata);
}

pub fn is_ready(pod: &Pod) -> bool {
    holds(pod, "Ready")
}

pub fn is_scheduled(pod: &Pod) -> bool {
    holds(pod, "PodScheduled")
}

fn holds(pod: &Pod, type_: &str) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    pod.metadata.deletion_timestamp.is_none()
        && conditions.any(|condition| condition.type_ == type_ && condition.status == "True")
}

pub fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}

pub fn check_images_pull<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> Result<(), Failure> {
    const REASONS: [&str; 4] = ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];
    let reason =
        |container: &'a ContainerStatus| container.state.as_ref()?.waiting.as_ref()?.reason.as_deref();
    let mut containers =
        pods.into_iter().filter_map(|pod| pod.status.as_ref()?.container_statuses.as_ref()).flatten();
    match containers.find(|container| reason(container).is_some_and(|reason| REASONS.contains(&reason))) {
        Some(ContainerStatus { image, .. }) => Err(Failure::blocked(
            "ImageNotPulled",
            format!("the image {image} cannot be pulled; correct its name, or spec.imagePullSecret"),
        )),
        None => Ok(()),
    }
}
