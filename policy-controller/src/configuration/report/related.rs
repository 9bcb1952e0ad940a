//! `status.relatedObjects`, within a bound.

use std::collections::BTreeMap;

use common::objects::prune::ObjectId;

use super::summary::{Stage, wording};
use crate::configuration::{
    api::{Compliance, ObjectName, PolicyStatus, Properties, RelatedObject},
    finding::{Evaluation, Finding, Verdict},
    inventory::{Hold, Inventory},
};

const MOST_OBJECTS: usize = 500;
const MOST_DIFF_BYTES: usize = 128 << 10;
const DIFF_LEFT_OUT: &str = "# The status has no room for this difference.";

pub fn set(
    status: &mut PolicyStatus,
    evaluation: &Evaluation,
    inventory: &Inventory,
    stage: Stage,
    is_same_spec: bool,
) {
    let listed = std::mem::take(&mut status.related_objects);
    let mut before: BTreeMap<_, _> =
        listed.into_iter().map(|related| (related.object.id(), related)).collect();
    // A later entry has the last word on an object.
    let findings: BTreeMap<ObjectId, _> =
        evaluation.findings().map(|finding| (finding.id(), finding)).collect();
    let mut all = BTreeMap::new();
    for (id, finding) in findings {
        let before = before.remove(&id).and_then(|related| related.properties);
        let related = describe(finding, properties(finding, &id, inventory, before, is_same_spec), stage);
        all.insert(id, related);
    }
    // After an error, the inventory may have nothing else to go by.
    all.extend(
        before
            .into_iter()
            .filter(|(id, _)| inventory.get(id).is_some_and(|item| item.hold != Hold::Observed)),
    );
    status.related_objects = all.into_values().collect();
    status.related_objects_omitted = None;
}

/// Violations go first.
pub fn bound(status: &mut PolicyStatus) {
    let related = &mut status.related_objects;
    if related.len() > MOST_OBJECTS {
        status.related_objects_omitted = Some(related.len() - MOST_OBJECTS);
        related.sort_by_key(|related| related.compliant == Some(Compliance::Compliant));
        related.truncate(MOST_OBJECTS);
        related.sort_by_cached_key(|related| related.object.id());
    }
    let mut bytes = 0;
    for diff in related.iter_mut().filter_map(|related| related.properties.as_mut()?.diff.as_mut()) {
        bytes += diff.len();
        if bytes > MOST_DIFF_BYTES {
            DIFF_LEFT_OUT.clone_into(diff);
        }
    }
}

fn describe(finding: &Finding, properties: Option<Properties>, stage: Stage) -> RelatedObject {
    let verdict = stage.verdict(finding);
    RelatedObject {
        object: ObjectName::new(&finding.kind, finding.key.clone()),
        compliant: Some(Compliance::of(verdict.complies())),
        reason: wording(verdict).related_reason.to_owned(),
        properties,
    }
}

fn properties(
    finding: &Finding,
    id: &ObjectId,
    inventory: &Inventory,
    before: Option<Properties>,
    is_same_spec: bool,
) -> Option<Properties> {
    let item = inventory
        .get(id)
        .filter(|_| finding.live.is_some() || matches!(finding.verdict, Verdict::Failed(_)))?;
    let uid = item.uid.clone()?;
    // The diff of a repair stays until the object changes again.
    let version = finding.live.as_ref().and_then(|live| live.metadata.resource_version.clone());
    let of_repair = before.filter(|before| {
        is_same_spec
            && version.is_some()
            && before.repaired_at == version
            && finding.verdict == Verdict::Matches
    });
    Some(Properties {
        created_by_policy: item.created,
        uid,
        repaired_at: version
            .filter(|_| of_repair.is_some() || finding.verdict == Verdict::Updated && finding.diff.is_some()),
        diff: finding.diff.clone().or(of_repair.and_then(|before| before.diff)),
        matches_after_dry_run: finding.after_dry_run,
        only_informed: item.hold != Hold::Named,
    })
}
