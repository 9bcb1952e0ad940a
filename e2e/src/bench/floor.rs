//! The floor: a bare client that makes only the writes that cannot be avoided. Its requests are
//! built before the clock starts, and it reads nothing.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};

use crate::user::{User, text};

/// The writes for one object of a workload, in the order in which they depend on each other.
pub type Writes = Vec<http::Request<Vec<u8>>>;

pub fn write(client: &User, all: Vec<Writes>, concurrency: usize) -> Result<()> {
    let in_order = async |writes: Writes| {
        for request in writes {
            client.client.request_text(request).await?;
        }
        Ok(())
    };
    client.runtime.block_on(stream::iter(all).map(Ok).try_for_each_concurrent(concurrency, in_order))
}

pub fn create(user: &User, object: &Value) -> Result<http::Request<Vec<u8>>> {
    Ok(requests(user, object)?.create(&PostParams::default(), serde_json::to_vec(object)?)?)
}

pub fn replace(user: &User, object: &Value) -> Result<http::Request<Vec<u8>>> {
    Ok(requests(user, object)?.replace(
        text(&object["metadata"]["name"]),
        &PostParams::default(),
        serde_json::to_vec(object)?,
    )?)
}

/// Sets the status through `subresource`.
pub fn report(
    user: &User,
    object: &Value,
    subresource: &str,
    status: Value,
) -> Result<http::Request<Vec<u8>>> {
    let (name, patch) = (text(&object["metadata"]["name"]), Patch::Merge(json!({"status": status})));
    Ok(requests(user, object)?.patch_subresource(subresource, name, &PatchParams::default(), &patch)?)
}

/// The status of any kind must at least say this.
pub fn ready() -> Value {
    json!([{"type": "Ready", "status": "True", "reason": "Reconciled", "message": "", "lastTransitionTime": "2027-01-01T00:00:00Z"}])
}

fn requests(user: &User, object: &Value) -> Result<kube::core::Request> {
    user.requests(text(&object["kind"]), object["metadata"]["namespace"].as_str())
}
