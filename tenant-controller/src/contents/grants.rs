//! What a grant allows, and the rule that it never outlives its namespace's hold on the bucket.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use common::reconcile::Failure;

use super::{
    api::Access,
    bucket,
    identity::{PREFIX, marked_owner, namespace_prefix},
    managed::Site,
};
use crate::{
    minio::policy::{Document, Effect, Statement},
    sessions::Session,
};

const READ: [&str; 3] = ["s3:GetObject", "s3:GetObjectVersion", "s3:GetObjectTagging"];
const WRITE: [&str; 6] = [
    "s3:PutObject",
    "s3:PutObjectTagging",
    "s3:DeleteObjectTagging",
    "s3:DeleteObject",
    "s3:AbortMultipartUpload",
    "s3:ListMultipartUploadParts",
];
const LIST: [&str; 2] = ["s3:ListBucket", "s3:ListBucketVersions"];
/// Creating many buckets reads the policies this often.
const LISTING_LIFETIME: Duration = Duration::from_secs(1);

pub fn statements(bucket: &str, prefix: &str, access: Access) -> Vec<Statement> {
    let objects = format!("{bucket}/{prefix}*");
    let mut statements = vec![Statement::new(Effect::Allow, &["s3:GetBucketLocation"], &[bucket])];
    if access != Access::Write {
        let mut list = Statement::new(Effect::Allow, &LIST, &[bucket]);
        if !prefix.is_empty() {
            list.condition.insert(
                "StringLike".into(),
                [("s3:prefix".into(), format!("{prefix}*").as_str().into())].into(),
            );
        }
        statements.extend([list, Statement::new(Effect::Allow, &READ, &[&objects])]);
    }
    if access != Access::Read {
        statements.push(Statement::new(Effect::Allow, &WRITE, &[&objects]));
        // MinIO lets whoever may delete an object destroy its old versions too, unless that is denied.
        statements.push(Statement::new(Effect::Deny, &["s3:DeleteObjectVersion"], &[&objects]));
        statements.extend(
            prefix
                .is_empty()
                .then(|| Statement::new(Effect::Allow, &["s3:ListBucketMultipartUploads"], &[bucket])),
        );
    }
    statements
}

/// A Bucket that is ready may have been only observed, or have changed hands since.
pub async fn check_is_held(site: &Site<'_>, bucket: &str) -> Result<(), Failure> {
    if !site.is_guest() {
        return Ok(());
    }
    match bucket::owner(&site.session.client.tags(bucket).await?) {
        Some(owner) if owner.namespace == site.identity.owner.namespace => Ok(()),
        _ => Err(Failure::blocked(
            "NotOurs",
            format!("no Bucket of this namespace has created or adopted {bucket}"),
        )),
    }
}

/// Takes the site's bucket out of the policies of all guests but one. A policy that is paused or
/// orphaned would otherwise open the bucket's next holder's data.
pub async fn withdraw(site: &Site<'_>, holder: Option<&str>) -> Result<(), Failure> {
    let (client, bucket) = (&site.session.client, site.identity.external_name.as_str());
    let is_fresh =
        |asked: Instant| holder.is_some() && !site.is_adopting && asked.elapsed() < LISTING_LIFETIME;
    let (policies, _) = site.session.state.policies.get(is_fresh, client.policies(PREFIX)).await?;
    let staying =
        [holder, site.tenant.metadata.namespace.as_deref()].map(|namespace| namespace.map(namespace_prefix));
    let names_it = |statement: &Statement| statement.buckets().any(|named| named == bucket);
    for (name, listed) in policies.iter() {
        let stays = staying.iter().flatten().any(|prefix| name.starts_with(prefix));
        if stays || marked_owner(&listed.id).is_none() || !listed.statements.iter().any(names_it) {
            continue;
        }
        remove_from(site.session, name, bucket).await?;
    }
    Ok(())
}

/// Takes out of a guest's policy the buckets that its namespace no longer holds.
pub async fn recheck(
    session: &Session,
    name: &str,
    policy: &Document,
    namespace: &str,
) -> Result<(), Failure> {
    for bucket in BTreeSet::from_iter(policy.statements.iter().flat_map(Statement::buckets)) {
        // A bucket that is being created has no mark yet.
        let _alone = session.state.lock(format!("Bucket {bucket}")).await;
        let holder = match session.client.tags(bucket).await {
            Err(error) if error.has_code("NoSuchBucket") => None,
            tags => bucket::owner(&tags?).and_then(|owner| owner.namespace),
        };
        if holder.as_deref() != Some(namespace) {
            remove_from(session, name, bucket).await?;
        }
    }
    Ok(())
}

async fn remove_from(session: &Session, policy: &str, bucket: &str) -> Result<(), Failure> {
    let _alone = session.state.lock(format!("AccessPolicy {policy}")).await;
    let Some(current) = session.client.policy(policy).await? else { return Ok(()) };
    let rest =
        current.statements.into_iter().filter(|statement| statement.buckets().all(|named| named != bucket));
    Ok(session.client.put_policy(policy, &document(&current.id, rest.collect())).await?)
}

/// MinIO takes no empty policy.
pub fn document(id: &str, statements: BTreeSet<Statement>) -> Document {
    let harmless = statements.is_empty().then(Statement::no_service_accounts);
    Document::new(id, statements.into_iter().chain(harmless))
}
