//! A bucket is never emptied, and never made anew to apply a change.

use common::{
    api::Key,
    objects::{metadata::annotation, quantity, text::is_object_name},
    reconcile::{Failure, Progress},
};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{
    api::{
        Anonymous, Bucket, DeletionPolicy, LifecycleRule, LockMode, Management, ObjectLock, Size, Versioning,
    },
    consent::Right,
    grants,
    identity::EXTERNAL_NAME,
    managed::{Found, Managed, Site, invalid},
    notification,
    references::Resolver,
};
use crate::minio::{
    Client, MinioError, Setting, Tags,
    policy::{Document, Effect, Statement},
    xml::{self, Meaning},
};

/// A tag holds at most 256 characters, and a namespace and a name together may have more.
const OWNER_NAMESPACE: &str = "ballast.dev/namespace";
const OWNER_NAME: &str = "ballast.dev/name";

pub struct Inputs {
    versioning: Option<Versioning>,
    /// These two are documents.
    object_lock: Option<String>,
    lifecycle: Option<String>,
    quota: Option<i64>,
    anonymous: Option<Anonymous>,
    locks_for_good: bool,
}

/// The default is a new bucket.
#[derive(Default)]
pub struct State {
    tags: Tags,
    versioning: String,
    object_lock: String,
}

impl Managed for Bucket {
    type Inputs = Inputs;
    type State = State;

    const DELETION_POLICY: DeletionPolicy = DeletionPolicy::Orphan;
    const CLAIMS_FIRST: bool = true;

    fn management(&self) -> &Management {
        &self.spec.management
    }

    fn external_name(&self) -> Result<String, Failure> {
        let name = self
            .spec
            .name
            .as_deref()
            .or(annotation(&self.metadata, EXTERNAL_NAME))
            .map_or_else(|| self.name_any(), str::to_owned);
        let is_reserved = name == "minio" || name.parse::<std::net::Ipv4Addr>().is_ok();
        if (3..=63).contains(&name.len()) && is_object_name(&name) && !is_reserved {
            return Ok(name);
        }
        Err(invalid(
            "spec.name",
            format!(
                "no bucket can be named {name:?}; use 3 to 63 lower-case letters, digits, dots and dashes"
            ),
        ))
    }

    fn default_name(key: &Key) -> String {
        key.name.clone()
    }

    fn rights(inputs: &Inputs) -> Vec<Right<'_>> {
        let anonymous = (inputs.anonymous == Some(Anonymous::Download)).then_some(Right::Anonymous);
        anonymous.into_iter().chain(inputs.locks_for_good.then_some(Right::ComplianceLock)).collect()
    }

    async fn resolve(&self, _: &Resolver<'_>) -> Result<Inputs, Failure> {
        let spec = &self.spec;
        if spec.object_lock.is_some() && spec.versioning == Some(Versioning::Suspended) {
            return Err(invalid(
                "spec.versioning",
                "it cannot be Suspended beside spec.objectLock; remove one",
            ));
        }
        Ok(Inputs {
            versioning: spec.versioning,
            object_lock: spec.object_lock.as_ref().map(object_lock).transpose()?,
            lifecycle: spec.lifecycle.as_deref().map(lifecycle).transpose()?,
            quota: spec.quota.as_ref().map(bytes).transpose()?,
            anonymous: spec.anonymous,
            locks_for_good: spec
                .object_lock
                .as_ref()
                .is_some_and(|lock| lock.mode == Some(LockMode::Compliance)),
        })
    }

    async fn observe(site: &mut Site<'_>) -> Result<Option<Found<State>>, Failure> {
        let (client, name) = (&site.session.client, &site.identity.external_name);
        if !client.has_bucket(name).await? {
            return Ok(None);
        }
        let state = State {
            tags: client.tags(name).await?,
            versioning: client.setting(name, Setting::Versioning).await?,
            object_lock: client.setting(name, Setting::ObjectLock).await?,
        };
        site.recorded.quota = client.quota(name).await?.try_into().ok().filter(|bytes| *bytes > 0);
        site.recorded.object_lock = !state.object_lock.is_empty();
        site.recorded.versioning = [Versioning::Enabled, Versioning::Suspended]
            .into_iter()
            .find(|status| state.versioning.contains(&format!("<Status>{status:?}<")));
        Ok(Some(Found { owner: owner(&state.tags), state }))
    }

    async fn create(site: &mut Site<'_>, inputs: &Inputs) -> Result<State, Failure> {
        let (name, is_locked) = (&site.identity.external_name, inputs.object_lock.is_some());
        grants::withdraw(site, site.identity.owner.namespace.as_deref()).await?;
        if !site.session.client.make_bucket(name, "", is_locked).await? {
            return Err(Failure::blocked("NotOurs", format!("someone else has just created {name}")));
        }
        (site.recorded.object_lock, site.recorded.versioning) =
            (is_locked, is_locked.then_some(Versioning::Enabled));
        Ok(State::default())
    }

    async fn update(site: &mut Site<'_>, inputs: &Inputs, mut state: State) -> Result<Progress, Failure> {
        let (client, name, us) = (&site.session.client, &site.identity.external_name, &site.identity.owner);
        if inputs.object_lock.is_some() && !site.recorded.object_lock {
            return Err(Failure::blocked(
                "ObjectLockMissing",
                format!("spec.objectLock: {name} was created without it, and cannot get it now; remove it"),
            ));
        }
        if site.is_adopting {
            grants::withdraw(site, us.namespace.as_deref()).await?;
            if let Some(former) = owner(&state.tags)
                .and_then(|former| former.namespace)
                .filter(|former| Some(former) != us.namespace.as_ref())
            {
                notification::remove_rules_of(site, &former).await?;
                set_anonymous(client, name, Anonymous::None).await?;
            }
        }
        if owner(&state.tags).as_ref() != Some(us) {
            state.tags.extend([
                (OWNER_NAMESPACE.into(), us.namespace.clone().unwrap_or_default()),
                (OWNER_NAME.into(), us.name.clone()),
            ]);
            client.set_tags(name, state.tags).await?;
        }
        let refused = |field| move |error: MinioError| Failure::from(error).context(field);
        if let Some(wanted) = inputs
            .versioning
            .filter(|wanted| *wanted == Versioning::Enabled || site.recorded.versioning.is_some())
        {
            let document = xml::write("VersioningConfiguration", &json!({"Status": wanted}))?;
            set_if_different(client, name, Setting::Versioning, &state.versioning, &document)
                .await
                .map_err(refused("spec.versioning"))?;
            site.recorded.versioning = Some(wanted);
        }
        if let Some(wanted) = &inputs.object_lock {
            set_if_different(client, name, Setting::ObjectLock, &state.object_lock, wanted)
                .await
                .map_err(refused("spec.objectLock"))?;
        }
        if let Some(wanted) = inputs.quota.filter(|wanted| *wanted != site.recorded.quota.unwrap_or_default())
        {
            client.set_quota(name, wanted.unsigned_abs()).await.map_err(refused("spec.quota"))?;
            site.recorded.quota = (wanted > 0).then_some(wanted);
        }
        if let Some(wanted) = &inputs.lifecycle {
            let found = client.setting(name, Setting::Lifecycle).await?;
            set_if_different(client, name, Setting::Lifecycle, &found, wanted)
                .await
                .map_err(refused("spec.lifecycle"))?;
        }
        if let Some(wanted) = inputs.anonymous {
            set_anonymous(client, name, wanted).await.map_err(refused("spec.anonymous"))?;
        }
        Ok(Progress::Ready(format!("bucket {name} is as declared")))
    }

    async fn delete(site: &mut Site<'_>) -> Result<(), Failure> {
        let name = &site.identity.external_name;
        match site.session.client.remove_bucket(name).await {
            Err(error) if error.has_code("BucketNotEmpty") => Err(Failure::blocked(
                "BucketNotEmpty",
                format!(
                    "BucketNotEmpty: {name} holds objects or old versions, which are never deleted for you"
                ),
            )),
            Err(error) => Err(error.into()),
            Ok(()) => grants::withdraw(site, None).await,
        }
    }
}

pub fn owner(tags: &Tags) -> Option<Key> {
    Some(Key::new(tags.get(OWNER_NAMESPACE)?, tags.get(OWNER_NAME)?))
}

async fn set_if_different(
    client: &Client,
    bucket: &str,
    setting: Setting,
    found: &str,
    wanted: &str,
) -> Result<(), MinioError> {
    if Meaning::of(found) == Meaning::of(wanted) { Ok(()) } else { client.set(bucket, setting, wanted).await }
}

async fn set_anonymous(client: &Client, bucket: &str, wanted: Anonymous) -> Result<(), MinioError> {
    let mut download = Statement::new(Effect::Allow, &["s3:GetObject"], &[&format!("{bucket}/*")]);
    download.principal.insert("AWS".to_owned(), "*".into());
    let (download, found) = (Document::new("", [download]), client.setting(bucket, Setting::Policy).await?);
    match wanted {
        Anonymous::None if !found.is_empty() => client.set(bucket, Setting::Policy, "").await,
        Anonymous::Download if serde_json::from_str(&found).ok().as_ref() != Some(&download) => {
            client.set(bucket, Setting::Policy, &download.to_string()).await
        }
        _ => Ok(()),
    }
}

fn bytes(size: &Size) -> Result<i64, Failure> {
    let bytes = match size {
        Size::Bytes(bytes) => Some(*bytes),
        Size::Quantity(text) => quantity::nanos(text)
            .filter(|nanos| nanos % 1_000_000_000 == 0)
            .and_then(|nanos| (nanos / 1_000_000_000).try_into().ok()),
    };
    bytes
        .filter(|bytes| *bytes >= 0)
        .ok_or_else(|| invalid("spec.quota", "it is no number of bytes; write it like 500Mi or 10G"))
}

fn object_lock(lock: &ObjectLock) -> Result<String, Failure> {
    let document = match (lock.mode, lock.days) {
        (None, None) => json!({"ObjectLockEnabled": "Enabled"}),
        (Some(mode), Some(days)) => {
            json!({"ObjectLockEnabled": "Enabled", "Rule": {"DefaultRetention": {"Mode": format!("{mode:?}").to_uppercase(), "Days": days}}})
        }
        _ => return Err(invalid("spec.objectLock", "set both mode and days, or neither")),
    };
    Ok(xml::write("ObjectLockConfiguration", &document)?)
}

fn lifecycle(rules: &[LifecycleRule]) -> Result<String, Failure> {
    let rule = |(index, rule): (usize, &LifecycleRule)| {
        let actions = [
            rule.expiration_days.map(|days| ("Expiration", json!({"Days": days}))),
            rule.noncurrent_expiration_days
                .map(|days| ("NoncurrentVersionExpiration", json!({"NoncurrentDays": days}))),
        ];
        if actions.iter().all(Option::is_none) {
            return Err(invalid(
                &format!("spec.lifecycle[{index}]"),
                "set expirationDays or noncurrentExpirationDays",
            ));
        }
        let id = rule.id.clone().filter(|id| !id.is_empty()).unwrap_or_else(|| format!("rule-{index}"));
        let head =
            [("ID", id.into()), ("Status", "Enabled".into()), ("Filter", json!({"Prefix": rule.prefix}))];
        Ok(Value::from_iter(head.into_iter().chain(actions.into_iter().flatten())))
    };
    match rules.iter().enumerate().map(rule).collect::<Result<Vec<_>, _>>()? {
        rules if rules.is_empty() => Ok(String::new()),
        rules => Ok(xml::write("LifecycleConfiguration", &json!({"Rule": rules}))?),
    }
}
