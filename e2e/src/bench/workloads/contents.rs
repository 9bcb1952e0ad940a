//! Buckets, or access keys with one policy, in a running tenant of one server.

use anyhow::Result;
use futures::FutureExt;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};
use tenant_controller::minio::{Client, Credentials};

use super::{Drift, Phase, Workload};
use crate::{
    bench::{
        floor::{self, Write},
        observe::Goal,
        peers::Peer,
    },
    cluster::Mode,
    contents::{add_tenant, bare_client, key, managed, policy, wait_synced},
    user::{User, condition, text},
    world::{TENANTS, World},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Buckets,
    Keys,
}

impl Workload for Contents {
    fn name(&self) -> &'static str {
        if *self == Self::Buckets { "buckets" } else { "keys" }
    }

    fn binary(&self) -> &'static str {
        TENANTS
    }

    fn usual_size(&self) -> usize {
        100
    }

    fn peer(&self) -> Option<Peer> {
        None
    }

    fn mode(&self) -> Option<Mode> {
        Some(Mode::WithNode)
    }

    fn prepare(&self, world: &World, size: usize, _: bool) -> Result<Vec<Phase>> {
        let controller = world.spawn(TENANTS, &["--leader-elect=false"])?;
        add_tenant(world, 1, 1)?;
        world.apply_all([
            &managed("Bucket", "default/data", json!({})),
            &policy("default/app", "data", "", "Read"),
        ])?;
        let granted =
            text(&wait_synced(world, "AccessPolicy", "default/app")?["status"]["externalName"]).to_owned();
        drop(controller);

        let (this, client) = (*self, bare_client(world)?);
        let (kind, count) = if this == Self::Buckets { ("Bucket", size + 1) } else { ("AccessKey", size) };
        let object = |index| match (this, format!("default/load-{index}")) {
            (Self::Buckets, path) => managed(kind, &path, json!({})),
            (Self::Keys, path) => key(&path, "app"),
        };
        let objects: Vec<_> = (0..size).map(object).collect();
        world.apply_all(&objects)?;
        let is_right =
            Box::new(|found: &kube::api::DynamicObject| condition(&found.data, "Ready")["status"] == "True");
        let floor = Box::new(move |user: &User| {
            objects.iter().map(|object| this.writes(user, &client, object, &granted)).collect()
        });
        Ok(vec![Phase {
            name: "cold start",
            trigger: Vec::new(),
            goals: vec![Goal { kind, name: None, count, is_right }],
            floor,
        }])
    }

    /// What is in MinIO is polled, so the interval decides.
    fn drift(&self, _: &str) -> Option<Drift> {
        None
    }
}

impl Contents {
    fn writes(self, user: &User, client: &Client, object: &Value, granted: &str) -> Result<floor::Writes> {
        let (client, name, granted) =
            (client.clone(), text(&object["metadata"]["name"]).to_owned(), granted.to_owned());
        let report = |status| floor::report(user, object, "status", status);
        let ready = report(json!({"conditions": floor::ready()}))?;
        if self == Self::Buckets {
            let claim = report(json!({"externalName": name}))?;
            let make = async move {
                client.make_bucket(&name, "", false).await?;
                Ok(client.set_tags(&name, [("owner".to_owned(), name.clone())].into()).await?)
            };
            return Ok(vec![claim, Write::Minio(make.boxed()), ready]);
        }
        let finalizer = Patch::Merge(json!({"metadata": {"finalizers": ["storage.ballast.dev/delete"]}}));
        let finalizer =
            user.requests("AccessKey", Some("default"))?.patch(&name, &PatchParams::default(), &finalizer)?;
        let values = json!({"AWS_ACCESS_KEY_ID": name, "AWS_SECRET_ACCESS_KEY": "secret-key"});
        let secret = floor::create(
            user,
            &json!({"apiVersion": "v1", "kind": "Secret", "metadata": object["metadata"], "stringData": values}),
        )?;
        let make = async move {
            client
                .put_user(&Credentials { user: name.clone(), password: "secret-key".to_owned() }, true)
                .await?;
            Ok(client.set_policies(&name, &[&granted]).await?)
        };
        Ok(vec![Write::Api(finalizer.into()), secret, Write::Minio(make.boxed()), ready])
    }
}
