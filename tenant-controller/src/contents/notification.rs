//! A BucketNotification is a target, which the servers load only when they start, and a rule on
//! the bucket. The token cannot be read back, so the target's comment holds a digest of it.

use std::time::{Duration, Instant};

use common::{
    api::Key,
    objects::{metadata::is_set, text::digest},
    reconcile::{Class, Failure, Progress},
};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use tracing::info;

use super::{
    api::{BucketNotification, Management},
    consent::{RESTARTS, Right},
    grants,
    identity::{generated_name, namespace_prefix},
    managed::{Found, Managed, Site, invalid},
    references::{Resolver, both},
};
use crate::{
    minio::{EventRule, MinioError, Webhook},
    sessions::is_at_rest,
};

const POLL_WHILE_PENDING: Duration = Duration::from_secs(2);
/// A restart waits this long for more changes, and for servers that have only just started.
const BATCH: Duration = Duration::from_secs(5);
const BETWEEN_RESTARTS: Duration = Duration::from_secs(60);

/// After this many, another restart is no use.
const MOST_REWRITES: i32 = 1;

pub struct Inputs {
    bucket: String,
    host: String,
    target: Webhook,
    token: String,
    /// Changes whenever the target may have, and gives nothing away.
    version: String,
    events: Vec<String>,
    prefix: String,
    suffix: String,
}

/// The target as the servers have loaded it.
pub struct Loaded {
    arn: String,
    target: Webhook,
}

impl Managed for BucketNotification {
    type Inputs = Inputs;
    type State = Option<Loaded>;

    fn management(&self) -> &Management {
        &self.spec.management
    }

    fn external_name(&self) -> Result<String, Failure> {
        Ok(generated_name(&Key::of(&self.metadata)))
    }

    fn rights(inputs: &Inputs) -> Vec<Right<'_>> {
        vec![Right::WebhookHost(&inputs.host)]
    }

    async fn resolve(&self, resolver: &Resolver<'_>) -> Result<Inputs, Failure> {
        let (spec, url) = (&self.spec, &self.spec.webhook.url);
        let bucket = resolver
            .external_name("spec.bucketRef", &resolver.contents.references.buckets, &spec.bucket_ref)
            .await
            .and_then(|bucket| bucket.map_err(|awaited| awaited.failure));
        let ((token, secret_version), (host, bucket)) =
            both(self.token(resolver).await, both(host_of(url), bucket))?;
        Ok(Inputs {
            bucket,
            host,
            target: Webhook {
                url: url.clone(),
                comment: digest(format!("{}\n{token}", Key::of(&self.metadata))),
            },
            token,
            version: format!("{} {secret_version}", digest(url)),
            events: spec.events.clone(),
            prefix: spec.prefix.clone(),
            suffix: spec.suffix.clone(),
        })
    }

    /// One that is stored and not loaded cannot be seen, so it always counts as there.
    async fn observe(site: &mut Site<'_>) -> Result<Option<Found<Option<Loaded>>>, Failure> {
        let (session, id) = (site.session, &site.identity.external_name);
        let mut state = None;
        if let Some(arn) = session.info().await?.0.targets.iter().find(|arn| EventRule::is_for(arn, id)) {
            let started = last_start(site).await?;
            let (loaded, _) = session
                .state
                .webhooks
                .get(|asked| asked > started, session.client.running_webhooks())
                .await?;
            state = loaded.get(id).map(|target| Loaded { arn: arn.clone(), target: target.clone() });
        }
        Ok(Some(Found { owner: Some(site.identity.owner.clone()), state }))
    }

    async fn create(_: &mut Site<'_>, _: &Inputs) -> Result<Option<Loaded>, Failure> {
        Ok(None)
    }

    async fn update(
        site: &mut Site<'_>,
        inputs: &Inputs,
        loaded: Option<Loaded>,
    ) -> Result<Progress, Failure> {
        let is_current = loaded.as_ref().is_some_and(|loaded| loaded.target == inputs.target);
        grants::check_is_held(site, &inputs.bucket).await?;
        if site.recorded.target_version.as_ref() != Some(&inputs.version)
            || !is_current && !is_awaiting_restart(site).await?
        {
            write_target(site, inputs).await?;
        }
        if let Some(former) = site.recorded.bucket.clone().filter(|former| *former != inputs.bucket) {
            set_rule(site, &former, None).await?;
        }
        site.recorded.bucket = Some(inputs.bucket.clone());
        if let Some(Loaded { arn, .. }) = &loaded {
            let rule = EventRule::new(arn, &inputs.events, &inputs.prefix, &inputs.suffix);
            set_rule(site, &inputs.bucket, Some(rule))
                .await
                .map_err(|error| Failure::from(error).context("spec.events, spec.prefix or spec.suffix"))?;
        }
        if !is_current {
            return await_restart(site).await;
        }
        (site.recorded.target_written_at, site.recorded.target_rewrites) = (None, None);
        Ok(Progress::Ready(format!("the events of {} go to {}", inputs.bucket, inputs.host)))
    }

    /// The servers keep the target until they restart, but no rule leads to it.
    async fn delete(site: &mut Site<'_>) -> Result<(), Failure> {
        let is_loaded = site
            .session
            .info()
            .await?
            .0
            .targets
            .iter()
            .any(|arn| EventRule::is_for(arn, &site.identity.external_name));
        let buckets = match site.recorded.bucket.clone() {
            // The status has been lost.
            None if is_loaded => site.session.client.buckets().await?,
            recorded => recorded.into_iter().collect(),
        };
        for bucket in buckets {
            set_rule(site, &bucket, None).await?;
        }
        let _alone = site.session.state.lock("configuration".to_owned()).await;
        Ok(site.session.client.remove_webhook(&site.identity.external_name).await?)
    }
}

impl BucketNotification {
    /// With the version of its Secret. Both are empty if none is named.
    async fn token(&self, resolver: &Resolver<'_>) -> Result<(String, String), Failure> {
        const FIELD: &str = "spec.webhook.authTokenSecretRef";
        let Some(reference) = &self.spec.webhook.auth_token_secret_ref else { return Ok(Default::default()) };
        let (value, version) = resolver.secret(FIELD, reference).await?;
        let token = check_token(value.expose()).map_err(|why| {
            Failure::blocked(
                "SecretValueInvalid",
                format!("{FIELD}: Secret {}, key {:?}: {why}", resolver.key(&reference.name), reference.key),
            )
        })?;
        Ok((token.to_owned(), format!("{version}/{}", reference.key)))
    }
}

/// Given more than two words, MinIO would send no header at all.
fn check_token(value: &[u8]) -> Result<&str, String> {
    let token =
        str::from_utf8(value).ok().filter(|text| text.is_ascii()).ok_or("it is not ASCII text")?.trim();
    Webhook::check_value(token)?;
    if token.split_whitespace().count() > 2 {
        Err("it has more than two words".to_owned())
    } else {
        Ok(token)
    }
}

fn host_of(url: &str) -> Result<String, Failure> {
    let refused = |why: String| invalid("spec.webhook.url", why);
    Webhook::check_value(url).map_err(refused)?;
    let parsed =
        url.parse::<http::Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    let authority = parsed
        .as_ref()
        .and_then(http::Uri::authority)
        .filter(|authority| !authority.as_str().contains(['@', '%']));
    let host = authority.map(|authority| authority.host().to_lowercase());
    host.ok_or_else(|| refused("write it like https://HOST:PORT/PATH, with no password".to_owned()))
}

/// No earlier than the server that started last did.
async fn last_start(site: &Site<'_>) -> Result<Instant, MinioError> {
    let (info, asked) = site.session.info().await?;
    let uptime = info
        .servers
        .iter()
        .map(|server| server.uptime)
        .filter(|uptime| *uptime > 0)
        .min()
        .unwrap_or_default();
    Ok(asked.checked_sub(Duration::from_secs(uptime)).unwrap_or(asked))
}

/// Whether no server has started since the target was written.
async fn is_awaiting_restart(site: &Site<'_>) -> Result<bool, MinioError> {
    let Some(Time(written)) = site.recorded.target_written_at else { return Ok(false) };
    Ok(site.pass.now().duration_since(written).unsigned_abs() < last_start(site).await?.elapsed() + BATCH)
}

async fn write_target(site: &mut Site<'_>, inputs: &Inputs) -> Result<(), Failure> {
    let state = &site.session.state;
    let _alone = state.lock("configuration".to_owned()).await;
    let written =
        site.session.client.put_webhook(&site.identity.external_name, &inputs.target, &inputs.token).await;
    written.map_err(|error| match error {
        MinioError::Answered { .. } => Failure::new(
            Class::Refused,
            "RefusedByMinIO",
            format!("spec.webhook.url: {error}; the servers must be able to connect to it"),
        ),
        error => error.into(),
    })?;
    *state.last_webhook_change.lock() = Some(Instant::now());
    let is_again =
        site.recorded.target_version.replace(inputs.version.clone()).as_ref() == Some(&inputs.version);
    site.recorded.target_rewrites =
        is_again.then(|| site.recorded.target_rewrites.unwrap_or_default().saturating_add(1));
    site.recorded.target_written_at = Timestamp::from_second(Timestamp::now().as_second()).ok().map(Time);
    Ok(())
}

/// Leaves the bucket's other rules as they are.
async fn set_rule(site: &Site<'_>, bucket: &str, wanted: Option<EventRule>) -> Result<(), MinioError> {
    let (client, _alone) =
        (&site.session.client, site.session.state.lock(format!("rules of {bucket}")).await);
    let rules = match client.event_rules(bucket).await {
        Err(error) if wanted.is_none() && error.has_code("NoSuchBucket") => return Ok(()),
        rules => rules?,
    };
    let (ours, others): (Vec<_>, Vec<_>) =
        rules.into_iter().partition(|rule| EventRule::is_for(&rule.queue, &site.identity.external_name));
    if ours == wanted.as_slice() {
        Ok(())
    } else {
        client.set_event_rules(bucket, others.into_iter().chain(wanted).collect()).await
    }
}

/// The site's bucket has left this namespace.
pub async fn remove_rules_of(site: &Site<'_>, namespace: &str) -> Result<(), MinioError> {
    let (client, bucket) = (&site.session.client, &site.identity.external_name);
    let _alone = site.session.state.lock(format!("rules of {bucket}")).await;
    let (theirs, others): (Vec<_>, _) = client
        .event_rules(bucket)
        .await?
        .into_iter()
        .partition(|rule| rule.queue.contains(&namespace_prefix(namespace)));
    if theirs.is_empty() { Ok(()) } else { client.set_event_rules(bucket, others).await }
}

async fn await_restart(site: &Site<'_>) -> Result<Progress, Failure> {
    let (state, tenant) = (&site.session.state, Key::of(&site.tenant.metadata));
    site.pass.again_after(POLL_WHILE_PENDING);
    let pending = |message| Ok(Progress::Underway { reason: "RestartRequired", message });
    if !is_set(&site.tenant.metadata, RESTARTS) {
        return pending(format!(
            "it takes effect when the servers of Tenant {tenant} restart; its annotation {RESTARTS} would allow that"
        ));
    }
    if site.recorded.target_rewrites > Some(MOST_REWRITES) {
        return pending(format!(
            "the servers of Tenant {tenant} have restarted and not loaded it; see their log"
        ));
    }
    let _alone = state.lock("configuration".to_owned()).await;
    let is_past = |moment: Option<Instant>, pause| moment.is_none_or(|moment| moment.elapsed() >= pause);
    let is_settled =
        last_start(site).await?.elapsed() >= BATCH && is_past(*state.last_webhook_change.lock(), BATCH);
    if is_settled && is_at_rest(site.tenant) && is_past(*state.last_restart.lock(), BETWEEN_RESTARTS) {
        *state.last_restart.lock() = Some(Instant::now());
        info!("restarting the servers of Tenant {tenant}, so that they load their webhooks");
        site.session.client.restart().await?;
    }
    pending(format!(
        "the servers of Tenant {tenant} restart for it, once they are healthy and at most once a minute"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_but_a_token_and_a_url_reaches_the_configuration() {
        assert_eq!(check_token(b" Basic YQ==\r\n"), Ok("Basic YQ=="));
        for token in ["a b c", "a\nnotify_webhook:x", "a\"", "a'", "client_key=/etc/key", "\u{feff}a"] {
            assert!(check_token(token.as_bytes()).is_err(), "{token:?}");
        }
        assert_eq!(host_of("https://Hooks.example:8443/a?b=c"), Ok("hooks.example".to_owned()));
        for url in
            ["hooks.example", "ftp://a", "http://allowed@other", "http://a/?queue_dir=/export", "http://a/ b"]
        {
            assert!(host_of(url).is_err(), "{url}");
        }
    }
}
