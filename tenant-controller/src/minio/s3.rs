//! Buckets and their settings.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Client, MinioError,
    admin::admin,
    client::{Call, escape, unless_absent},
    xml,
};

pub type Tags = BTreeMap<String, String>;

/// A document that is stored with a bucket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting {
    Versioning,
    ObjectLock,
    Lifecycle,
    Policy,
    Tagging,
    Notification,
}

impl Setting {
    /// Its name in a URL, and the error that means "never set".
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Versioning => ("versioning", ""),
            Self::ObjectLock => ("object-lock", "ObjectLockConfigurationNotFoundError"),
            Self::Lifecycle => ("lifecycle", "NoSuchLifecycleConfiguration"),
            Self::Policy => ("policy", "NoSuchBucketPolicy"),
            Self::Tagging => ("tagging", "NoSuchTagSet"),
            Self::Notification => ("notification", ""),
        }
    }

    fn call(self, method: Method, bucket: &str) -> Call {
        Call::new(method, &path(bucket), &[(self.words().0, "")])
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Tagging {
    tag_set: TagSet,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TagSet {
    tag: Vec<Tag>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Tag {
    key: String,
    value: String,
}

fn path(bucket: &str) -> String {
    format!("/{}", escape(bucket))
}

impl Client {
    pub async fn buckets(&self) -> Result<BTreeSet<String>, MinioError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Listing {
            buckets: Buckets,
        }
        #[derive(Deserialize)]
        struct Buckets {
            #[serde(rename = "Bucket", default)]
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Entry {
            name: String,
        }
        let listing: Listing = xml::read(&self.call(Call::new(Method::GET, "/", &[])).await?)?;
        Ok(listing.buckets.entries.into_iter().map(|entry| entry.name).collect())
    }

    /// Returns false if it existed. An empty `region` is the server's.
    pub async fn make_bucket(&self, name: &str, region: &str, object_lock: bool) -> Result<bool, MinioError> {
        let mut call = Call::new(Method::PUT, &path(name), &[]);
        if object_lock {
            call = call.header("x-amz-bucket-object-lock-enabled", "true");
        }
        if !region.is_empty() {
            call = call.body(
                xml::write("CreateBucketConfiguration", &json!({"LocationConstraint": region}))?.into(),
            );
        }
        Ok(unless_absent(self.call(call).await, "BucketAlreadyOwnedByYou")?.is_some())
    }

    /// The server refuses while it holds any version of any object.
    pub async fn remove_bucket(&self, name: &str) -> Result<(), MinioError> {
        unless_absent(self.call(Call::new(Method::DELETE, &path(name), &[])).await, "NoSuchBucket").map(drop)
    }

    pub async fn has_bucket(&self, name: &str) -> Result<bool, MinioError> {
        let location = self.call(Call::new(Method::GET, &path(name), &[("location", "")])).await;
        Ok(unless_absent(location, "NoSuchBucket")?.is_some())
    }

    /// Empty if it was never set.
    pub async fn setting(&self, bucket: &str, setting: Setting) -> Result<String, MinioError> {
        let reply = unless_absent(self.call(setting.call(Method::GET, bucket)).await, setting.words().1)?;
        Ok(String::from_utf8_lossy(&reply.unwrap_or_default()).into_owned())
    }

    /// An empty `document` removes it.
    pub async fn set(&self, bucket: &str, setting: Setting, document: &str) -> Result<(), MinioError> {
        let method = if document.is_empty() { Method::DELETE } else { Method::PUT };
        self.call(setting.call(method, bucket).body_with_md5(document.into())).await.map(drop)
    }

    pub async fn tags(&self, bucket: &str) -> Result<Tags, MinioError> {
        let document = self.setting(bucket, Setting::Tagging).await?;
        let tagging = if document.is_empty() { Tagging::default() } else { xml::read(document.as_bytes())? };
        Ok(tagging.tag_set.tag.into_iter().map(|Tag { key, value }| (key, value)).collect())
    }

    pub async fn set_tags(&self, bucket: &str, tags: Tags) -> Result<(), MinioError> {
        let tag = tags.into_iter().map(|(key, value)| Tag { key, value }).collect();
        self.set(bucket, Setting::Tagging, &xml::write("Tagging", &Tagging { tag_set: TagSet { tag } })?)
            .await
    }

    /// In bytes. Zero is none.
    pub async fn quota(&self, bucket: &str) -> Result<u64, MinioError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Quota {
            size: u64,
            /// What older clients set.
            quota: u64,
        }
        let Quota { size, quota } = self.get("get-bucket-quota", &[("bucket", bucket)]).await?;
        Ok(if size > 0 { size } else { quota })
    }

    pub async fn set_quota(&self, bucket: &str, bytes: u64) -> Result<(), MinioError> {
        let quota = json!({"size": bytes, "quotatype": "hard"}).to_string();
        self.call(admin(Method::PUT, "set-bucket-quota", &[("bucket", bucket)]).body(quota.into()))
            .await
            .map(drop)
    }
}
