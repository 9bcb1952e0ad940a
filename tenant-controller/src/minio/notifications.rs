//! Webhook targets, which belong to the whole server, and the rules that send a bucket's events there.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use serde::{Deserialize, Serialize};

use super::{Client, MinioError, Setting, admin::admin, client::unless_absent, xml};

const SUBSYSTEM: &str = "notify_webhook";
/// The server finds a field by looking for `NAME=` anywhere in the line, quoted or not.
const FIELDS: [&str; 8] =
    ["enable", "endpoint", "auth_token", "queue_limit", "queue_dir", "client_cert", "client_key", "comment"];

/// What can be read back of a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Webhook {
    pub url: String,
    pub comment: String,
}

impl Webhook {
    /// Says why the server would not read a value as it is meant.
    pub fn check_value(text: &str) -> Result<(), String> {
        if text.contains(|c: char| c.is_control() || c == '"' || c == '\'') {
            return Err("it holds a quote or a control character".to_owned());
        }
        let field = FIELDS.iter().find(|field| text.contains(&format!("{field}=")));
        field.map_or(Ok(()), |field| Err(format!("it holds {field}=, which MinIO takes for a setting")))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct EventRule {
    id: String,
    /// The target's ARN.
    pub queue: String,
    event: BTreeSet<String>,
    filter: Filter,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Filter {
    #[serde(rename = "S3Key")]
    key: KeyFilter,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct KeyFilter {
    filter_rule: BTreeSet<FilterRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct FilterRule {
    name: String,
    value: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Rules {
    queue_configuration: Vec<EventRule>,
}

impl EventRule {
    pub fn new(arn: &str, events: &[String], prefix: &str, suffix: &str) -> Self {
        let filters =
            [("prefix", prefix), ("suffix", suffix)].into_iter().filter(|(_, value)| !value.is_empty());
        let filter_rule =
            filters.map(|(name, value)| FilterRule { name: name.into(), value: value.into() }).collect();
        let filter = Filter { key: KeyFilter { filter_rule } };
        Self { id: String::new(), queue: arn.to_owned(), event: events.iter().cloned().collect(), filter }
    }

    pub fn is_for(arn: &str, target: &str) -> bool {
        arn.ends_with(&format!(":{target}:webhook"))
    }
}

impl Client {
    /// The targets as the server loaded them when it started, by id.
    pub async fn running_webhooks(&self) -> Result<BTreeMap<String, Webhook>, MinioError> {
        let reply = self.opened(admin(Method::GET, "get-config-kv", &[("key", SUBSYSTEM)])).await?;
        let target = |line: &str| {
            let (id, fields) = line.strip_prefix(SUBSYSTEM)?.strip_prefix(':')?.split_once(' ')?;
            let field =
                |name| fields.split(' ').find_map(|field| field.strip_prefix(name)).unwrap_or_default();
            Some((
                id.to_owned(),
                Webhook { url: field("endpoint=").into(), comment: field("comment=").into() },
            ))
        };
        Ok(String::from_utf8_lossy(&reply).lines().filter_map(target).collect())
    }

    /// It takes effect at the next start. Each value must have passed [`Webhook::check_value`].
    pub async fn put_webhook(
        &self,
        id: &str,
        Webhook { url, comment }: &Webhook,
        token: &str,
    ) -> Result<(), MinioError> {
        let line = format!(
            r#"{SUBSYSTEM}:{id} enable=on endpoint="{url}" auth_token="{token}" comment="{comment}""#
        );
        self.call(self.sealed(admin(Method::PUT, "set-config-kv", &[]), &line)?).await.map(drop)
    }

    pub async fn remove_webhook(&self, id: &str) -> Result<(), MinioError> {
        let call = self.sealed(admin(Method::DELETE, "del-config-kv", &[]), &format!("{SUBSYSTEM}:{id}"))?;
        unless_absent(self.call(call).await, "XMinioConfigNotFoundError").map(drop)
    }

    pub async fn event_rules(&self, bucket: &str) -> Result<Vec<EventRule>, MinioError> {
        Ok(xml::read::<Rules>(self.setting(bucket, Setting::Notification).await?.as_bytes())?
            .queue_configuration)
    }

    /// They replace all that the bucket has.
    pub async fn set_event_rules(&self, bucket: &str, rules: Vec<EventRule>) -> Result<(), MinioError> {
        let document = xml::write("NotificationConfiguration", &Rules { queue_configuration: rules })?;
        self.set(bucket, Setting::Notification, &document).await
    }
}
