//! The compliance message: the default one, or the policy's own.

use std::{collections::HashMap, sync::Arc};

use common::objects::text::shorten;
use serde_json::{Value, json};

use super::summary::LONGEST_MESSAGE;
use crate::configuration::{
    api::{ConfigurationPolicy, PolicyStatus},
    definition::{essence, untyped},
    finding::{Evaluation, Finding},
    mask::Secrets,
    merge::{self, Rules},
    template,
};

/// Such as `NonCompliant; violation - pods [web] not found in namespace default`.
pub fn default(status: &PolicyStatus) -> String {
    let Some(state) = status.compliant else { return "ComplianceState is still unknown".to_owned() };
    let conditions = status.compliancy_details.iter().flat_map(|detail| &detail.conditions);
    let details: String =
        conditions.map(|condition| format!("; {} - {}", condition.type_, condition.message)).collect();
    shorten(&format!("{state:?}{details}"), LONGEST_MESSAGE).into_owned()
}

/// With `whole_objects`, the template sees the related objects as they are in the cluster.
pub async fn compliance(
    policy: &ConfigurationPolicy,
    status: &PolicyStatus,
    evaluation: &Evaluation,
    whole_objects: bool,
) -> String {
    let default = default(status);
    let custom =
        policy.spec.custom_message.as_ref().and_then(|custom| custom.of(status.compliant)).map(str::to_owned);
    let (Some(source), Some(state)) = (custom, status.compliant) else { return default };

    let mut secrets = Secrets::default();
    let mut definitions: Vec<_> = evaluation.findings().map(|finding| &finding.definition).collect();
    definitions.dedup_by(|a, b| Arc::ptr_eq(a, b));
    definitions.iter().for_each(|definition| secrets.extend(&definition.secrets));
    let mut data = json!({"DefaultMessage": default, "Policy": policy});
    let mut shown = json!(status);
    if let Some(Value::Array(related)) = shown.get_mut("relatedObjects").filter(|_| whole_objects) {
        let findings: HashMap<_, _> = evaluation.findings().map(|finding| (finding.id(), finding)).collect();
        for (shown, related) in
            related.iter_mut().filter_map(Value::as_object_mut).zip(&status.related_objects)
        {
            shown.extend(
                findings
                    .get(&related.object.id())
                    .and_then(|finding| masked(finding))
                    .map(|object| ("object".to_owned(), object)),
            );
        }
    }
    data.get_mut("Policy")
        .and_then(Value::as_object_mut)
        .map(|policy| policy.insert("status".to_owned(), shown));

    let rendered = tokio::task::spawn_blocking(move || {
        template::custom_message(&source, &data).map_err(|error| error.to_string())
    });
    let prefix = format!("{state:?}; ");
    let message = match rendered.await.unwrap_or_else(|crash| Err(crash.to_string())) {
        Ok(message) => {
            prefix.clone() + &secrets.mask(message.strip_prefix(&prefix).unwrap_or(&message).to_owned())
        }
        Err(error) => format!("{default} (failure processing the custom message: {})", secrets.mask(error)),
    };
    shorten(&message, LONGEST_MESSAGE).into_owned()
}

fn masked(finding: &Finding) -> Option<Value> {
    let mut live = untyped(&finding.kind, finding.seen.as_ref().or(finding.live.as_ref())?);
    let secrets = &finding.definition.secrets;
    if secrets.is_sensitive {
        live = essence(live);
        let mut wanted = merge::merge(&live, &finding.definition.body, Rules::AT_LEAST);
        secrets.mask_pair(&mut live, &mut wanted);
    }
    Some(live.into())
}
