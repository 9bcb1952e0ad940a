//! What each client asked of the API server, from the server's own audit log.

use std::{fmt, fs};

use anyhow::Result;
use serde::Deserialize;

use crate::cluster::Cluster;

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub verb: String,
    #[serde(rename = "requestURI")]
    pub uri: String,
    #[serde(default)]
    pub user_agent: String,
    stage: String,
    user: Identity,
    #[serde(default)]
    pub object_ref: Target,
}

#[derive(Clone, Debug, Deserialize)]
struct Identity {
    username: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Target {
    pub namespace: String,
    pub resource: String,
    pub subresource: String,
}

impl Request {
    /// Leases aside. Reviews and dry runs store nothing.
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
            && self.object_ref.resource != "leases"
            && !self.object_ref.resource.ends_with("reviews")
            && !self.uri.contains("dryRun=")
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Target { resource, subresource, .. } = &self.object_ref;
        write!(f, "{} {resource}{}{subresource}", self.verb, if subresource.is_empty() { "" } else { "/" })
    }
}

/// The requests of one service account, oldest first.
pub fn requests_of(cluster: &Cluster, account: &str) -> Result<Vec<Request>> {
    let (log, suffix) = (fs::read_to_string(cluster.state.log("audit"))?, format!(":{account}"));
    // The server may be in the middle of the last line.
    let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains(&suffix));
    let mut requests = lines.map(serde_json::from_str).collect::<Result<Vec<Request>, _>>()?;
    // A watch is logged when it starts and again when it ends.
    requests.retain(|request| {
        request.user.username.ends_with(&suffix)
            && (request.verb == "watch") == (request.stage == "ResponseStarted")
    });
    Ok(requests)
}
