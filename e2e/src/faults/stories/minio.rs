//! Looks into the tenant `default/main`, past its Service and so past the proxy.

use std::{collections::BTreeSet, net::SocketAddr};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tenant_controller::minio::{Client, Credentials, Endpoint, Setting};
use tokio::runtime::Runtime;

use crate::{
    contents::{MINIO_HOST, bare_client},
    user::{secret_text, text},
    world::World,
};

/// Of the policy that stands beside each user.
const RECORD: &str = "ballast-key.";

pub struct Minio {
    pub address: SocketAddr,
    client: Client,
    /// Its thread is on the cluster's network.
    runtime: Runtime,
    /// Those of every key that has been seen, since a user may outlive its record.
    users: Mutex<BTreeSet<String>>,
}

impl Minio {
    pub fn new(world: &World) -> Result<Self> {
        let pod = world.get("Pod", "default/main-pool-0-0")?;
        let address = SocketAddr::new(text(&pod["status"]["podIP"]).parse()?, 9000);
        let host = MINIO_HOST.to_owned();
        let runtime = world.cluster.runtime()?;
        Ok(Self {
            address,
            client: bare_client(world)?.at(Endpoint { address, host }),
            runtime,
            users: Mutex::default(),
        })
    }

    pub fn restart(&self) -> Result<()> {
        self.run(|client| async move { Ok(client.restart().await?) })
    }

    /// With whether the key in each Secret among `objects` works.
    pub fn contents(&self, objects: &[Value]) -> Result<Value> {
        let key = |secret| Credentials {
            user: secret_text(secret, "AWS_ACCESS_KEY_ID"),
            password: secret_text(secret, "AWS_SECRET_ACCESS_KEY"),
        };
        let keys: Vec<_> = objects.iter().map(key).filter(|key| !key.user.is_empty()).collect();
        self.users.lock().extend(keys.iter().map(|key| key.user.clone()));
        let seen = self.users.lock().clone();
        self.run(|client| async move {
            let mut contents = json!({});
            for name in client.buckets().await? {
                let bucket = &mut contents["buckets"][&name];
                (bucket["tags"], bucket["quota"]) =
                    (json!(client.tags(&name).await?), client.quota(&name).await?.into());
                for setting in
                    [Setting::Versioning, Setting::Lifecycle, Setting::Policy, Setting::Notification]
                {
                    bucket[format!("{setting:?}")] = client.setting(&name, setting).await?.into();
                }
            }
            let policies = client.policies("ballast-").await?;
            for name in with_recorded(seen, policies.keys()) {
                if let Some(user) = client.user(&name).await? {
                    contents["users"][&name] = json!([user.is_enabled(), user.policies()]);
                }
            }
            contents["policies"] =
                policies.iter().map(|(name, policy)| (name.clone(), policy.to_string())).collect();
            for key in keys {
                contents["works"][&key.user] = client.accepts(&key).await.unwrap_or(false).into();
            }
            Ok(contents)
        })
    }

    pub fn clear(&self) -> Result<()> {
        let seen = self.users.lock().clone();
        self.run(|client| async move {
            for name in client.buckets().await? {
                client.remove_bucket(&name).await?;
            }
            let policies = client.policies("ballast-").await?;
            for name in with_recorded(seen, policies.keys()) {
                client.remove_user(&name).await?;
            }
            for name in policies.keys() {
                client.remove_policy(name).await?;
            }
            Ok(())
        })
    }

    fn run<T, F>(&self, calls: impl FnOnce(Client) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        self.runtime.block_on(self.runtime.spawn(calls(self.client.clone())))?
    }
}

fn with_recorded<'a>(
    mut users: BTreeSet<String>,
    policies: impl Iterator<Item = &'a String>,
) -> BTreeSet<String> {
    users.extend(policies.filter_map(|name| name.strip_prefix(RECORD)).map(str::to_owned));
    users
}
