//! The objects that a policy manages, kept in `status.relatedObjects`, and their pruning.

use std::collections::BTreeMap;

use common::{
    api::Key,
    objects::{
        metadata::annotation,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
    },
    reconcile::{Event, Failure, Pass},
};

use super::{
    Policies,
    api::{
        ConfigurationPolicy, NameAndNamespace, ObjectName, Properties, Pruning, RelatedObject, Remediation,
    },
    evaluate::Finding,
    report::{Verdict, settled},
};

/// On an object that a policy created.
pub const CREATED_BY: &str = "ballast.dev/created-by";

/// It names the object too, so that a copy under another name or namespace is not taken for ours.
pub fn creation_mark(policy: &Key, object: &Key) -> String {
    format!("{policy} as {object}")
}

pub struct Inventory(BTreeMap<ObjectId, RelatedObject>);

impl Inventory {
    pub fn new(related: &[RelatedObject]) -> Self {
        let entry = |related: &RelatedObject| {
            let ObjectName { api_version, kind, metadata } = related.object.clone();
            let group = api_version.rsplit_once('/').map(|(group, _)| group.to_owned()).unwrap_or_default();
            let key =
                Key { namespace: metadata.namespace.filter(|name| !name.is_empty()), name: metadata.name };
            (ObjectId { kind, key, group }, related.clone())
        };
        Self(related.iter().map(entry).collect())
    }

    pub fn to_status(&self) -> Vec<RelatedObject> {
        self.0.values().cloned().collect()
    }

    pub fn record(&mut self, policy: &ConfigurationPolicy, finding: &Finding) {
        let id = ObjectId::new(&finding.kind, finding.key.clone());
        let before = self.0.remove(&id).and_then(|related| related.properties);
        let properties = match (&finding.live, &finding.verdict) {
            (Some(live), verdict) => {
                let uid = live.metadata.uid.clone().unwrap_or_default();
                let marked = annotation(&live.metadata, CREATED_BY)
                    == Some(&creation_mark(&Key::of(&policy.metadata), &finding.key));
                // A copy that someone made of our object bears the mark too, but has another UID.
                let was_enforced =
                    before.as_ref().is_some_and(|before| !before.only_informed && before.uid == uid);
                let only_informed = !was_enforced && policy.spec.remediation_action == Remediation::Inform;
                let created_by_policy = finding.just_created
                    || before.map_or(marked, |before| before.created_by_policy && before.uid == uid);
                let matches_after_dry_run = *verdict == Verdict::MatchesAfterDryRun;
                Some(Properties { created_by_policy, uid, diff: None, matches_after_dry_run, only_informed })
            }
            // It may well exist, so what was known of it stands.
            (None, Verdict::Failed(problem)) if problem.is_failed_read() => before,
            (None, _) => None,
        };
        let related = RelatedObject {
            object: ObjectName {
                api_version: finding.kind.resource.api_version.clone(),
                kind: id.kind.clone(),
                metadata: NameAndNamespace { name: id.key.name.clone(), namespace: id.key.namespace.clone() },
            },
            compliant: Some(finding.verdict.compliance()),
            reason: settled(finding).related_reason().to_owned(),
            properties,
        };
        self.0.insert(id, related);
    }

    /// Lets go of what is not wanted, and first deletes it if the policy asks for that. Returns
    /// the objects that were told to go and are still there.
    pub async fn release(
        &mut self,
        pass: &Pass,
        policies: &Policies,
        policy: &ConfigurationPolicy,
        wanted: &Wanted,
    ) -> Result<Vec<ObjectId>, Failure> {
        let (mut deletions, mut going) = (Vec::new(), Vec::new());
        for (id, related) in self.0.iter().filter(|(id, _)| !wanted.contains(id)) {
            let Some(uid) = deletable_uid(policy, related) else { continue };
            // A kind that is no longer served has no objects.
            let Some(cache) = policies.cache_for(pass, &related.object.api_version, &id.kind).await? else {
                continue;
            };
            let Some(live) = cache.get(pass, &id.key).await? else { continue };
            let deletion = Deletion::of(cache.kind(), &live.metadata, Consent::Recorded { uid });
            let is_going =
                live.metadata.deletion_timestamp.is_some() && live.metadata.uid.as_deref() == Some(uid);
            if deletion.is_some() || is_going {
                going.push(id.clone());
            }
            deletions.extend(deletion);
        }
        let deletes = !deletions.is_empty();
        prune(pass, wanted, deletions).await?;
        if deletes {
            let note = format!("deleted {}", common::objects::text::some_of(&going, 10));
            Event::normal("Pruned", &note)
                .publish(pass, &common::api::Kind::of::<ConfigurationPolicy>(), &policy.metadata)
                .await;
        }
        let awaited = policy.metadata.deletion_timestamp.is_some();
        self.0.retain(|id, _| wanted.contains(id) || awaited && going.binary_search(id).is_ok());
        Ok(going)
    }
}

/// Only a policy that enforces at this moment deletes anything, and never a successor of the
/// object that it knew.
fn deletable_uid<'a>(policy: &ConfigurationPolicy, related: &'a RelatedObject) -> Option<&'a str> {
    let properties = related.properties.as_ref()?;
    let is_covered = match policy.spec.prune_object_behavior {
        Pruning::None => false,
        Pruning::DeleteIfCreated => properties.created_by_policy,
        Pruning::DeleteAll => !properties.only_informed,
    };
    (is_covered && policy.spec.remediation_action == Remediation::Enforce).then_some(&properties.uid)
}
