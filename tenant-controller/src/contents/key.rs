//! An AccessKey is one user, and a record beside it.
//!
//! The record is a policy that is written before the user and attached to it. It denies service
//! accounts, and its id says whose the user is, so ownership needs no status.

use std::collections::BTreeSet;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use common::{
    api::Key,
    objects::{
        Fit, apply, difference,
        metadata::child_of,
        prune::{Consent, Deletion, Wanted, prune},
        secret::Secrets,
        text::is_object_name,
    },
    reconcile::{Class, Failure, Progress},
};
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{ResourceExt, core::ObjectMeta};

use super::{
    api::{AccessKey, DeletionPolicy, Management},
    identity::{PREFIX, chosen_or_generated_name, mark, marked_owner},
    managed::{Found, Managed, Site, invalid},
    references::{Allowed, Resolver, both},
};
use crate::minio::{
    Credentials, User,
    policy::{Document, Statement},
};

/// The user's name follows.
pub const RECORD_PREFIX: &str = "ballast-key.";
const ORPHAN: &str = ":orphan";
const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const SHORTEST_SECRET: usize = 8;

pub struct Inputs {
    object: ObjectMeta,
    policies: Allowed<String>,
    /// Still without its data.
    connection: Secret,
    /// The one that is asked for, or else the one in the connection Secret.
    secret_key: Option<String>,
    is_enabled: bool,
    record: Document,
}

pub struct State {
    user: Option<User>,
    record: Option<Document>,
}

pub struct Record {
    pub owner: Key,
    /// The user is to outlive its object.
    pub is_orphan: bool,
}

impl Record {
    pub fn read(policy: &Document) -> Option<Self> {
        let plain = policy.id.strip_suffix(ORPHAN);
        Some(Self { owner: marked_owner(plain.unwrap_or(&policy.id))?, is_orphan: plain.is_some() })
    }

    pub fn write(&self) -> Document {
        Document::new(
            &(mark(&self.owner) + if self.is_orphan { ORPHAN } else { "" }),
            [Statement::no_service_accounts()],
        )
    }
}

fn record_name(site: &Site<'_>) -> String {
    format!("{RECORD_PREFIX}{}", site.identity.external_name)
}

impl Managed for AccessKey {
    type Inputs = Inputs;
    type State = State;

    fn management(&self) -> &Management {
        &self.spec.management
    }

    fn external_name(&self) -> Result<String, Failure> {
        chosen_or_generated_name(&self.metadata, self.management())
    }

    fn check_complete(inputs: &Inputs) -> Result<(), Failure> {
        inputs.policies.check_resolved()
    }

    async fn resolve(&self, resolver: &Resolver<'_>) -> Result<Inputs, Failure> {
        let name = self
            .spec
            .write_connection_secret_to_ref
            .as_ref()
            .map_or_else(|| self.name_any(), |secret| secret.name.clone());
        let connection = Secret { metadata: child_of(self, name), ..Secret::default() };
        let (asked, held) =
            both(self.asked_secret_key(resolver).await, held_secret_key(resolver, &connection).await)?;
        let (mut policies, known) = (Allowed::new([]), &resolver.contents.references.policies);
        for (index, reference) in self.spec.policy_refs.iter().enumerate() {
            policies.add(
                resolver.external_name(&format!("spec.policyRefs[{index}]"), known, reference).await?,
                |name| vec![name],
            );
        }
        let record = Record {
            owner: Key::of(&self.metadata),
            is_orphan: self.deletion_policy() == DeletionPolicy::Orphan,
        };
        let (object, is_enabled) = (self.metadata.clone(), !self.spec.disabled);
        Ok(Inputs {
            object,
            policies,
            connection,
            secret_key: asked.or(held),
            is_enabled,
            record: record.write(),
        })
    }

    async fn observe(site: &mut Site<'_>) -> Result<Option<Found<State>>, Failure> {
        let client = &site.session.client;
        let state = State {
            user: client.user(&site.identity.external_name).await?,
            record: client.policy(&record_name(site)).await?,
        };
        let owner = state.record.as_ref().and_then(Record::read).map(|record| record.owner);
        Ok((state.user.is_some() || state.record.is_some()).then_some(Found { owner, state }))
    }

    async fn create(site: &mut Site<'_>, inputs: &Inputs) -> Result<State, Failure> {
        site.session.client.put_policy(&record_name(site), &inputs.record).await?;
        Ok(State { user: None, record: Some(inputs.record.clone()) })
    }

    async fn update(
        site: &mut Site<'_>,
        inputs: &Inputs,
        State { user, record }: State,
    ) -> Result<Progress, Failure> {
        let (client, name, record_name) =
            (&site.session.client, site.identity.external_name.clone(), record_name(site));
        let credentials = Credentials {
            user: name.clone(),
            password: inputs.secret_key.clone().map_or_else(random_secret, Ok)?,
        };
        // The secret of a disabled user cannot be tried. It is when the user is enabled again.
        let is_in_use = user.as_ref().is_some_and(User::is_enabled);
        let has_it = is_in_use && inputs.secret_key.is_some() && client.accepts(&credentials).await?;
        if site.is_adopting && user.is_some() && !has_it {
            let message = format!(
                "user {name} is never reset; enable it, and name its present secret key in spec.secretKeySecretRef"
            );
            return Err(Failure::blocked("NotOurs", message));
        }
        if record.as_ref() != Some(&inputs.record) {
            client.put_policy(&record_name, &inputs.record).await?;
        }
        // Replacing a user ends the temporary credentials of its old secret. An adopted one may have more to lose.
        let is_replaced = user.is_some() && inputs.is_enabled && !has_it && name.starts_with(PREFIX);
        if is_replaced {
            site.pass.check_is_current().await?;
        }
        // Before the user, so that no secret key is ever only in MinIO.
        publish(site, inputs, &credentials).await?;
        if is_replaced {
            client.remove_user(&name).await?;
        }
        match &user {
            Some(_) if !inputs.is_enabled && is_in_use => client.enable_user(&name, false).await?,
            Some(_) if !inputs.is_enabled || has_it => {}
            _ => client.put_user(&credentials, inputs.is_enabled).await?,
        }
        let user = user.unwrap_or_default();
        let held: BTreeSet<_> = user.policies().into_iter().map(str::to_owned).collect();
        let mut wanted = inputs.policies.given(&held);
        wanted.insert(record_name);
        if is_replaced || held != wanted {
            let attached =
                client.set_policies(&name, &Vec::from_iter(wanted.iter().map(String::as_str))).await;
            attached.map_err(|error| Failure::from(error).context("spec.policyRefs"))?;
        }
        for group in user.member_of.iter().filter(|_| !is_replaced) {
            client.leave_group(&name, group).await?;
        }
        let state = if inputs.is_enabled { "works" } else { "is disabled" };
        Ok(Progress::Ready(format!("the key in Secret {} {state}", inputs.connection.name_any())))
    }

    async fn delete(site: &mut Site<'_>) -> Result<(), Failure> {
        site.session.client.remove_user(&site.identity.external_name).await?;
        Ok(site.session.client.remove_policy(&record_name(site)).await?)
    }
}

impl AccessKey {
    async fn asked_secret_key(&self, resolver: &Resolver<'_>) -> Result<Option<String>, Failure> {
        const FIELD: &str = "spec.secretKeySecretRef";
        let Some(reference) = &self.spec.secret_key_secret_ref else { return Ok(None) };
        let unusable = || {
            let message = format!(
                "{FIELD}: Secret {}, key {:?}, needs {SHORTEST_SECRET} characters of text",
                resolver.key(&reference.name),
                reference.key
            );
            Failure::blocked("SecretValueInvalid", message)
        };
        usable(resolver.secret(FIELD, reference).await?.0.expose()).map(Some).ok_or_else(unusable)
    }
}

/// It fails if the Secret is someone else's.
async fn held_secret_key(resolver: &Resolver<'_>, connection: &Secret) -> Result<Option<String>, Failure> {
    const FIELD: &str = "spec.writeConnectionSecretToRef";
    let (cache, key) = (&resolver.contents.sessions.secrets, Key::of(&connection.metadata));
    if !is_object_name(&key.name) {
        return Err(invalid(FIELD, format!("no Secret can be named {:?}", key.name)));
    }
    difference(resolver.pass, cache, connection).await.map_err(|failure| failure.context(FIELD))?;
    let secrets = Secrets::observe(resolver.pass, cache, [key.clone()]).await?;
    Ok(secrets.value(&key, SECRET_KEY).ok().and_then(|value| usable(value.expose())))
}

fn usable(value: &[u8]) -> Option<String> {
    Some(str::from_utf8(value).ok()?.trim().to_owned()).filter(|text| text.len() >= SHORTEST_SECRET)
}

fn random_secret() -> Result<String, Failure> {
    let mut bytes = [0; 30];
    aws_lc_rs::rand::fill(&mut bytes)
        .map_err(|_| Failure::new(Class::Fault, "KeyGenerationFailed", "no random numbers"))?;
    // A leading dash would be taken for a flag.
    Ok(URL_SAFE_NO_PAD.encode(bytes).replace('-', "x"))
}

async fn publish(site: &mut Site<'_>, inputs: &Inputs, credentials: &Credentials) -> Result<(), Failure> {
    let (session, cache) = (site.session, &site.contents.sessions.secrets);
    let region = Some(session.info().await?.0.region.clone()).filter(|region| !region.is_empty());
    let texts = [
        ("AWS_ACCESS_KEY_ID", credentials.user.as_str()),
        (SECRET_KEY, &credentials.password),
        ("AWS_ENDPOINT_URL", &session.url),
        ("AWS_REGION", region.as_deref().unwrap_or("us-east-1")),
    ];
    let values = texts
        .into_iter()
        .map(|(key, text)| (key, text.into()))
        .chain(session.authorities.clone().map(|pem| ("ca.crt", pem)));
    let data = Some(values.map(|(key, value)| (key.to_owned(), ByteString(value))).collect());
    let written =
        apply(site.pass, cache, Secret { data, ..inputs.connection.clone() }, Fit::Shared).await?.object;
    if written.data.as_ref().and_then(|data| usable(&data.get(SECRET_KEY)?.0)).as_ref()
        != Some(&credentials.password)
    {
        return Err(Failure::blocked(
            "Paused",
            format!("Secret {} is paused; remove its annotation", written.name_any()),
        ));
    }

    if let Some(former) =
        site.recorded.connection_secret.clone().filter(|former| *former != written.name_any())
    {
        let live = cache.get(site.pass, &Key { name: former, ..Key::of(&inputs.object) }).await?;
        let deletion = live.and_then(|live| {
            Deletion::of(cache.kind(), &live.metadata, Consent::GeneratedFor(&inputs.object))
        });
        prune(site.pass, &Wanted::nothing(), Vec::from_iter(deletion)).await?;
    }
    site.recorded.connection_secret = Some(written.name_any());
    Ok(())
}
