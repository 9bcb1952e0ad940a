use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1 as events},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::core::ObjectMeta;
use tracing::debug;

use super::{Failure, Pass};
use crate::{api::Kind, objects::text::shorten};

/// The API server's limit.
const LONGEST_NOTE: usize = 1024;

/// Something that `kubectl describe` should show.
pub struct Event<'a> {
    warning: bool,
    reason: &'a str,
    note: &'a str,
}

impl<'a> Event<'a> {
    pub fn normal(reason: &'a str, note: &'a str) -> Self {
        Self { warning: false, reason, note }
    }

    pub fn warning(reason: &'a str, note: &'a str) -> Self {
        Self { warning: true, reason, note }
    }

    pub fn of(failure: &'a Failure) -> Self {
        Self::warning(failure.reason, &failure.message)
    }

    /// An Event is a courtesy: losing one fails nothing.
    pub async fn publish(self, pass: &Pass, kind: &Kind, about: &ObjectMeta) {
        let manager = pass.server.manager;
        let event = events::Event {
            metadata: ObjectMeta { generate_name: Some(format!("{manager}-")), ..ObjectMeta::default() },
            event_time: Some(MicroTime(pass.now())),
            type_: Some(if self.warning { "Warning" } else { "Normal" }.to_owned()),
            action: Some("Reconcile".to_owned()),
            reason: Some(self.reason.to_owned()),
            note: Some(shorten(self.note, LONGEST_NOTE).into_owned()),
            reporting_controller: Some(format!("ballast.dev/{manager}")),
            reporting_instance: Some(manager.to_owned()),
            regarding: Some(ObjectReference {
                api_version: Some(kind.resource.api_version.clone()),
                kind: Some(kind.name().to_owned()),
                namespace: about.namespace.clone(),
                name: about.name.clone(),
                uid: about.uid.clone(),
                ..ObjectReference::default()
            }),
            ..events::Event::default()
        };
        // Kubernetes keeps the Events of cluster-scoped objects in `default`.
        let namespace = about.namespace.as_deref().unwrap_or("default");
        if let Err(error) =
            pass.server.as_controller().create(&Kind::of::<events::Event>(), Some(namespace), &event).await
        {
            debug!(%error, "an Event was not recorded");
        }
    }
}
