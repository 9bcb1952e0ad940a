use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{Stream, StreamExt};
use http::HeaderValue;
use kube::{
    Discovery,
    core::{WatchEvent, request},
    discovery::{ApiCapabilities, Scope},
};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tokio::{sync::Semaphore, time::timeout};

use super::{ApiError, Kind, impersonation::Grants};
use crate::{objects::prune::RecentlyDeleted, process::Metrics};

/// The client retries 429, 503 and 504 by itself, for minutes if nothing stops it.
const DEADLINE: Duration = Duration::from_secs(30);

/// A server that has just started denies everybody, until it has loaded the roles.
const WARM_UP: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
    Approve,
}

impl Verb {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Create => "create",
            Self::Update => "update",
            Self::Patch => "patch",
            Self::Delete => "delete",
            Self::Approve => "approve",
        }
    }
}

/// The moment until which this replica may write. Without leader election there is none.
#[derive(Clone, Default)]
pub(crate) struct Fence(Arc<Mutex<Option<Instant>>>);

impl Fence {
    pub fn allow_until(&self, deadline: Instant) {
        *self.0.lock() = Some(deadline);
    }

    fn is_closed(&self) -> bool {
        self.0.lock().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

pub(crate) type Built = Result<http::Request<Vec<u8>>, request::Error>;

/// Sends every request: bounded in number, with a deadline, counted, and fenced if it writes.
#[derive(Clone)]
pub(crate) struct ApiServer {
    client: kube::Client,
    in_flight: Arc<Semaphore>,
    /// When a request last got no reply at all.
    unanswered_at: Arc<Mutex<Option<Instant>>>,
    /// Our field manager, user agent and the source of our Events.
    pub manager: &'static str,
    pub concurrency: usize,
    pub fence: Fence,
    pub metrics: Arc<Metrics>,
    pub deleted: Arc<Mutex<RecentlyDeleted>>,
    pub(super) impersonated: Option<HeaderValue>,
    pub(super) grants: Arc<Grants>,
}

impl ApiServer {
    pub fn new(
        client: kube::Client,
        manager: &'static str,
        concurrency: usize,
        metrics: Arc<Metrics>,
    ) -> Self {
        let in_flight = Arc::new(Semaphore::new(concurrency));
        Self {
            client,
            in_flight,
            unanswered_at: Arc::default(),
            manager,
            concurrency,
            fence: Fence::default(),
            metrics,
            deleted: Arc::default(),
            impersonated: None,
            grants: Arc::default(),
        }
    }

    /// A handle whose requests neither queue behind work nor meet the fence.
    pub fn unfenced(&self, concurrency: usize) -> Self {
        Self::new(self.client.clone(), self.manager, concurrency, self.metrics.clone())
    }

    /// Returns the reply as text: the client's own decoding logs a body that it cannot read.
    pub async fn send(&self, verb: Verb, request: Built) -> Result<String, ApiError> {
        let mut request = request?;
        if let Some(user) = &self.impersonated {
            request.headers_mut().insert("Impersonate-User", user.clone());
        }
        let _permit = self.in_flight.acquire().await;
        if verb >= Verb::Create && self.fence.is_closed() {
            return Err(ApiError::NotLeader);
        }
        self.counted(verb, self.client.request_text(request)).await
    }

    pub async fn call<T: DeserializeOwned>(&self, verb: Verb, request: Built) -> Result<T, ApiError> {
        Ok(serde_json::from_str(&self.send(verb, request).await?)?)
    }

    pub async fn create(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        object: &impl Serialize,
    ) -> Result<String, ApiError> {
        let request = kind.requests(namespace).create(&Default::default(), serde_json::to_vec(object)?);
        self.send(Verb::Create, request).await
    }

    pub async fn watch(
        &self,
        request: Built,
    ) -> Result<impl Stream<Item = Result<WatchEvent<Box<RawValue>>, ApiError>> + use<>, ApiError> {
        let events = self.counted(Verb::Watch, self.client.request_events(request?)).await?;
        Ok(events.map(|event| Ok(event?)))
    }

    /// Finds how a kind is served, or `None` if it is not.
    pub async fn discover(&self, api_version: &str, kind: &str) -> Result<Option<Kind>, ApiError> {
        use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResource, APIResourceList};

        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
        };
        let (group, version, root) = match api_version.split_once('/') {
            Some((group, version)) if is_name(group) && is_name(version) => (group, version, "apis"),
            None if is_name(api_version) => ("", api_version, "api"),
            _ => return Ok(None),
        };
        let request = http::Request::get(format!("/{root}/{api_version}")).body(Vec::new());
        let served: APIResourceList =
            match self.call(Verb::Get, request.map_err(request::Error::BuildRequest)).await {
                Err(ApiError::NotFound(_)) => return Ok(None),
                reply => reply?,
            };
        let allows = |resource: &APIResource, verb: Verb| resource.verbs.iter().any(|v| v == verb.as_str());
        let of_kind = served.resources.iter().filter(|r| r.kind == kind && !r.name.contains('/'));
        // A kind may also be served at an address that only takes creates.
        let found = of_kind.min_by_key(|resource| !allows(resource, Verb::Get));
        Ok(found.map(|found| Kind {
            resource: kube::core::ApiResource::from_gvk_with_plural(
                &kube::core::GroupVersionKind::gvk(group, version, kind),
                &found.name,
            ),
            namespaced: found.namespaced,
            watchable: allows(found, Verb::Watch),
        }))
    }

    /// Every kind at every version, with the verbs that it allows.
    pub async fn discover_all(&self) -> Result<Vec<(Kind, Vec<String>)>, ApiError> {
        let discovery = self.counted(Verb::Get, Discovery::new(self.client.clone()).run_aggregated()).await?;
        let groups = discovery.groups_alphabetical();
        let resources = groups
            .iter()
            .flat_map(|group| group.versions().flat_map(|version| group.versioned_resources(version)));
        let describe = |(resource, allowed): (_, ApiCapabilities)| {
            let (namespaced, watchable) =
                (allowed.scope == Scope::Namespaced, allowed.supports_operation(Verb::Watch.as_str()));
            (Kind { resource, namespaced, watchable }, allowed.operations)
        };
        Ok(resources.map(describe).collect())
    }

    async fn counted<T>(
        &self,
        verb: Verb,
        reply: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, ApiError> {
        let reply = match timeout(DEADLINE, reply).await {
            Ok(Ok(reply)) => Ok(reply),
            Ok(Err(kube::Error::Api(status))) => Err(self.answered((*status).into())),
            Ok(Err(error)) => Err(self.unanswered(error.into())),
            Err(_) => Err(self.unanswered(ApiError::Unavailable(format!("no reply within {DEADLINE:?}")))),
        };
        let result = match &reply {
            Ok(_) => "ok",
            Err(ApiError::NotFound(_)) => "not_found",
            Err(ApiError::Conflict(_) | ApiError::Expired(_)) => "conflict",
            Err(ApiError::Refused(_)) => "refused",
            Err(ApiError::Denied(_)) => "denied",
            Err(ApiError::Unavailable(_) | ApiError::NotLeader) => "unavailable",
        };
        self.metrics.api_requests.with_label_values(&[verb.as_str(), result]).inc();
        reply
    }

    fn unanswered(&self, error: ApiError) -> ApiError {
        *self.unanswered_at.lock() = Some(Instant::now());
        error
    }

    fn answered(&self, error: ApiError) -> ApiError {
        match error {
            ApiError::Denied(cause) if self.unanswered_at.lock().is_some_and(|at| at.elapsed() < WARM_UP) => {
                ApiError::Unavailable(format!("it may still be starting, and says: {cause}"))
            }
            error => error,
        }
    }
}
