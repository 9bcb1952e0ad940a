//! Compliance events, by which the policy framework learns the state, and Events for people.

use common::{
    api::{ApiError, Kind},
    objects::write,
    reconcile::{Event, Pass},
};
use k8s_openapi::{
    api::core::v1::{self as core, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::{OwnerReference, Time},
};
use kube::{Resource, ResourceExt, core::ObjectMeta};

use crate::configuration::{
    api::{Compliance, ConfigurationPolicy},
    report::News,
};

/// The framework listens to this name.
const SOURCE: &str = "configuration-policy-controller";

/// Without `Ok` the status must stay as it was, so that the next pass has the same news.
pub async fn publish(
    pass: &Pass,
    policy: &ConfigurationPolicy,
    news: &[News],
    is_policy_wide: bool,
) -> Result<(), ApiError> {
    if let Some(owner) = policy.owner_references().first() {
        for news in news {
            write::event(pass, &compliance_event(policy, owner, news)).await?;
        }
    }
    let Some(last) = news.iter().rfind(|news| !news.is_echo) else { return Ok(()) };
    // A policy may be about Events.
    pass.note_rewrite();
    let update = format!("Policy status is {:?}: {}", last.state, last.details);
    let event = if last.state == Compliance::NonCompliant { Event::warning } else { Event::normal };
    let kind = Kind::of::<ConfigurationPolicy>();
    if is_policy_wide {
        event("PolicyInfo", &last.details).publish(pass, &kind, &policy.metadata).await;
    }
    event("PolicyUpdate", &update).publish(pass, &kind, &policy.metadata).await;
    Ok(())
}

fn compliance_event(policy: &ConfigurationPolicy, owner: &OwnerReference, news: &News) -> core::Event {
    let namespace = policy.namespace();
    core::Event {
        metadata: ObjectMeta {
            name: Some(format!("{}.{:x}", owner.name, news.at.as_nanosecond())),
            namespace: namespace.clone(),
            ..ObjectMeta::default()
        },
        involved_object: ObjectReference {
            api_version: Some(owner.api_version.clone()),
            kind: Some(owner.kind.clone()),
            namespace: namespace.clone(),
            name: Some(owner.name.clone()),
            uid: Some(owner.uid.clone()),
            ..ObjectReference::default()
        },
        related: Some(policy.object_ref(&())),
        reason: Some(format!("policy: {}/{}", namespace.unwrap_or_default(), policy.name_any())),
        action: Some("ComplianceStateUpdate".to_owned()),
        message: Some(news.message.clone()),
        type_: Some(if news.state == Compliance::Compliant { "Normal" } else { "Warning" }.to_owned()),
        count: Some(1),
        first_timestamp: Some(Time(news.at)),
        last_timestamp: Some(Time(news.at)),
        source: Some(EventSource { component: Some(SOURCE.to_owned()), host: None }),
        reporting_component: Some(SOURCE.to_owned()),
        ..core::Event::default()
    }
}
