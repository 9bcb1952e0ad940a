//! The floor: a bare client that makes only the writes that cannot be avoided. Its requests are
//! built before the clock starts, and it reads nothing.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::user::{User, text};

/// The writes for one object of a workload, in the order in which they depend on each other.
pub type Writes = Vec<Write>;

pub enum Write {
    Api(Box<http::Request<Vec<u8>>>),
    Minio(BoxFuture<'static, Result<()>>),
}

pub fn write(client: &User, all: Vec<Writes>, concurrency: usize) -> Result<()> {
    let in_order = async |writes: Writes| {
        for write in writes {
            match write {
                Write::Api(request) => drop(client.client.request_text(*request).await?),
                Write::Minio(calls) => calls.await?,
            }
        }
        Ok(())
    };
    client.runtime.block_on(stream::iter(all).map(Ok).try_for_each_concurrent(concurrency, in_order))
}

pub fn create(user: &User, object: &Value) -> Result<Write> {
    Ok(Write::Api(
        requests(user, object)?.create(&PostParams::default(), serde_json::to_vec(object)?)?.into(),
    ))
}

pub fn replace(user: &User, object: &Value) -> Result<Write> {
    Ok(Write::Api(
        requests(user, object)?
            .replace(text(&object["metadata"]["name"]), &PostParams::default(), serde_json::to_vec(object)?)?
            .into(),
    ))
}

/// Sets the status through `subresource`.
pub fn report(user: &User, object: &Value, subresource: &str, status: Value) -> Result<Write> {
    let (name, patch) = (text(&object["metadata"]["name"]), Patch::Merge(json!({"status": status})));
    Ok(Write::Api(
        requests(user, object)?.patch_subresource(subresource, name, &PatchParams::default(), &patch)?.into(),
    ))
}

/// The status of any kind must at least say this.
pub fn ready() -> Value {
    json!([{"type": "Ready", "status": "True", "reason": "Reconciled", "message": "", "lastTransitionTime": "2027-01-01T00:00:00Z"}])
}

fn requests(user: &User, object: &Value) -> Result<kube::core::Request> {
    user.requests(text(&object["kind"]), object["metadata"]["namespace"].as_str())
}
