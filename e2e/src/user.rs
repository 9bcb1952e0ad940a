//! What a person does with `kubectl`, without the cost of a process for each step.
//!
//! An object is named by its kind and `NAMESPACE/NAME`, or `NAME` alone if it has no namespace.

use std::{collections::HashMap, path::Path, sync::Mutex};

use anyhow::{Context, Result, anyhow, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use common::objects::manifests;
use futures::{StreamExt, TryStreamExt, stream};
use kube::{
    Client, Config, Discovery, Resource,
    api::{ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams},
    config::Kubeconfig,
    core::Request,
};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{
    objects::{labelled_namespace, secret},
    wait::{eventually, until},
};

pub struct User {
    pub client: Client,
    pub runtime: Runtime,
    kinds: Mutex<HashMap<String, ApiResource>>,
}

impl User {
    pub fn new(kubeconfig: &Path) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let client = runtime.block_on(async {
            let file = Kubeconfig::read_from(kubeconfig)?;
            let mut config = Config::from_custom_kubeconfig(file, &Default::default()).await?;
            config.proxy_url = None;
            anyhow::Ok(Client::try_from(config)?)
        })?;
        Ok(Self { client, runtime, kinds: Mutex::default() })
    }

    /// Applies each document in turn, server-side, and refuses unknown fields.
    pub fn apply(&self, yaml: &str) -> Result<()> {
        manifests::parse("manifest", yaml.as_bytes())?
            .iter()
            .try_for_each(|manifest| self.apply_all([&manifest.value]))
    }

    /// Applies many objects at once.
    pub fn apply_all<'a>(&self, objects: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        let params = PatchParams::apply("user").force().validation_strict();
        let request = |object: &Value| {
            let requests = self.requests(text(&object["kind"]), object["metadata"]["namespace"].as_str())?;
            Ok(requests.patch(text(&object["metadata"]["name"]), &params, &Patch::Apply(object))?)
        };
        let requests = objects.into_iter().map(request).collect::<Result<Vec<_>>>()?;
        let replies =
            stream::iter(requests).map(|request| self.client.request_text(request)).buffer_unordered(16);
        Ok(self.runtime.block_on(replies.try_for_each(async |_| Ok(())))?)
    }

    /// Fails if it exists.
    pub fn create(&self, object: &Value) -> Result<()> {
        let requests = self.requests(text(&object["kind"]), object["metadata"]["namespace"].as_str())?;
        self.send(requests.create(&Default::default(), serde_json::to_vec(object)?)?).map(drop)
    }

    /// Replaces the spec whole, whoever set its fields.
    pub fn replace_spec(&self, object: &Value) -> Result<()> {
        let (kind, metadata) = (text(&object["kind"]), &object["metadata"]);
        let patch = serde_json::from_value(json!([{"op": "add", "path": "/spec", "value": object["spec"]}]))?;
        let requests = self.requests(kind, metadata["namespace"].as_str())?;
        self.send(requests.patch(
            text(&metadata["name"]),
            &PatchParams::default(),
            &Patch::<()>::Json(patch),
        )?)
        .map(drop)
    }

    pub fn create_namespaces(&self, names: &[impl AsRef<str>]) -> Result<()> {
        self.apply_all(
            &names.iter().map(|name| labelled_namespace(name.as_ref(), json!({}))).collect::<Vec<_>>(),
        )
    }

    /// Creates them, and returns once Kubernetes has put its own objects into every namespace.
    pub fn furnish_namespaces(&self, names: &[impl AsRef<str>]) -> Result<()> {
        self.create_namespaces(names)?;
        let count = |resource: &str, selector: &str| {
            let list: Value = serde_json::from_str(
                &self.get_text(&format!("/api/v1/{resource}?fieldSelector={selector}"))?,
            )?;
            anyhow::Ok(items(&list["items"]).len())
        };
        let namespaces = count("namespaces", "")?;
        until("the namespaces are furnished", || {
            Ok(count("serviceaccounts", "metadata.name=default")? == namespaces
                && count("configmaps", "metadata.name=kube-root-ca.crt")? == namespaces)
        })
    }

    /// Creates or replaces a Secret.
    pub fn put_secret(&self, path: &str, values: &[(&str, &str)]) -> Result<()> {
        self.apply_all([&secret(path, values)])
    }

    /// With no `audiences`, it is for the API server.
    pub fn token_of(&self, namespace: &str, account: &str, audiences: &[&str]) -> Result<String> {
        let body = json!({"spec": {"audiences": audiences, "expirationSeconds": 86_400}}).to_string();
        let requests = self.requests("ServiceAccount", Some(namespace))?;
        let reply =
            self.send(requests.create_subresource("token", account, &Default::default(), body.into())?)?;
        Ok(text(&reply["status"]["token"]).to_owned())
    }

    /// A JSON merge patch, made by someone other than whoever applied the object.
    pub fn patch(&self, kind: &str, path: &str, patch: Value) -> Result<Value> {
        let (namespace, name) = split(path);
        self.send(self.requests(kind, namespace)?.patch(
            name,
            &PatchParams::default(),
            &Patch::Merge(patch),
        )?)
    }

    /// Returns at once, and does not mind an object that is absent.
    pub fn delete(&self, kind: &str, path: &str) -> Result<()> {
        let (namespace, name) = split(path);
        unless_absent(self.send(self.requests(kind, namespace)?.delete(name, &DeleteParams::background())?))
            .map(drop)
    }

    pub fn delete_and_wait(&self, kind: &str, path: &str) -> Result<()> {
        self.delete(kind, path)?;
        self.wait_gone(kind, path)
    }

    /// Deletes it, and takes its finalizers off.
    pub fn force_delete(&self, kind: &str, path: &str) -> Result<()> {
        self.delete(kind, path)?;
        unless_absent(self.patch(kind, path, json!({"metadata": {"finalizers": null}}))).map(drop)
    }

    pub fn find(&self, kind: &str, path: &str) -> Result<Option<Value>> {
        let (namespace, name) = split(path);
        unless_absent(self.send(self.requests(kind, namespace)?.get(name, &Default::default())?))
    }

    pub fn get(&self, kind: &str, path: &str) -> Result<Value> {
        self.find(kind, path)?.with_context(|| format!("{kind} {path} does not exist"))
    }

    pub fn list(&self, kind: &str, namespace: Option<&str>) -> Result<Vec<Value>> {
        let mut list = self.send(self.requests(kind, namespace)?.list(&ListParams::default())?)?;
        Ok(serde_json::from_value(list["items"].take())?)
    }

    /// The objects of these kinds in every namespace, each with its type.
    pub fn list_all(&self, kinds: &[&str]) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for kind in kinds {
            let api_version = self.resource(kind)?.api_version;
            for mut object in self.list(kind, None)? {
                (object["apiVersion"], object["kind"]) = (api_version.as_str().into(), (*kind).into());
                all.push(object);
            }
        }
        Ok(all)
    }

    pub fn get_text(&self, url_path: &str) -> Result<String> {
        Ok(self.runtime.block_on(self.client.request_text(http::Request::get(url_path).body(Vec::new())?))?)
    }

    /// Waits until the object exists and passes `check`, and returns it.
    pub fn wait_until(&self, kind: &str, path: &str, check: impl Fn(&Value) -> bool) -> Result<Value> {
        eventually(|| {
            let mut object = self.get(kind, path)?;
            object["metadata"]["managedFields"].take();
            ensure!(check(&object), "{kind} {path} is not as expected: {object}");
            Ok(object)
        })
    }

    pub fn wait_for(&self, kind: &str, path: &str) -> Result<Value> {
        self.wait_until(kind, path, |_| true)
    }

    pub fn wait_gone(&self, kind: &str, path: &str) -> Result<()> {
        eventually(|| {
            let stays = |found: Value| anyhow!("{kind} {path} stays, with the status {}", found["status"]);
            self.find(kind, path)?.map(stays).map_or(Ok(()), Err)
        })
    }

    /// Waits until `Ready` gives this reason for the object's current generation.
    pub fn wait_reason(&self, kind: &str, path: &str, reason: &str) -> Result<Value> {
        self.wait_until(kind, path, |object| {
            let ready = condition(object, "Ready");
            ready["reason"] == reason && ready["observedGeneration"] == object["metadata"]["generation"]
        })
    }

    pub fn wait_ready(&self, kind: &str, path: &str) -> Result<Value> {
        self.wait_reason(kind, path, "Reconciled")
    }

    /// Waits for an Event with this reason about the object, and returns its message.
    pub fn wait_event(&self, path: &str, reason: &str) -> Result<String> {
        let (namespace, name) = split(path);
        eventually(|| {
            let events = self.list("Event", namespace.or(Some("default")))?;
            let event = events
                .iter()
                .rfind(|event| event["involvedObject"]["name"] == name && event["reason"] == reason);
            Ok(text(&event.with_context(|| format!("{path} has no Event {reason}"))?["message"]).to_owned())
        })
    }

    pub fn resource(&self, kind: &str) -> Result<ApiResource> {
        let mut kinds = self.kinds.lock().map_err(|_| anyhow!("poisoned"))?;
        // A CRD is served a moment after it is applied.
        eventually(|| {
            if !kinds.contains_key(kind) {
                let discovery =
                    self.runtime.block_on(Discovery::new(self.client.clone()).run_aggregated())?;
                for (resource, _) in
                    discovery.groups_alphabetical().iter().flat_map(|group| group.recommended_resources())
                {
                    kinds.entry(resource.kind.clone()).or_insert(resource);
                }
            }
            kinds.get(kind).cloned().with_context(|| format!("the cluster does not serve {kind}"))
        })
    }

    pub fn requests(&self, kind: &str, namespace: Option<&str>) -> Result<Request> {
        Ok(Request::new(DynamicObject::url_path(&self.resource(kind)?, namespace)))
    }

    pub fn send(&self, request: http::Request<Vec<u8>>) -> Result<Value> {
        Ok(self.runtime.block_on(self.client.request(request))?)
    }
}

fn split(path: &str) -> (Option<&str>, &str) {
    path.split_once('/').map_or((None, path), |(namespace, name)| (Some(namespace), name))
}

fn unless_absent(reply: Result<Value>) -> Result<Option<Value>> {
    match reply {
        Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 404) => {
            Ok(None)
        }
        reply => reply.map(Some),
    }
}

/// A JSON string's text; empty for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    items(&object["status"]["conditions"])
        .iter()
        .find(|condition| condition["type"] == type_)
        .unwrap_or(&Value::Null)
}

pub fn ready_message(object: &Value) -> &str {
    text(&condition(object, "Ready")["message"])
}

/// A value of a Secret, decoded.
pub fn secret_text(secret: &Value, key: &str) -> String {
    String::from_utf8_lossy(&STANDARD.decode(text(&secret["data"][key])).unwrap_or_default()).into_owned()
}
