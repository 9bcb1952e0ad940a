use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::{StreamExt, stream};
use k8s_openapi::{
    api::{
        authentication::v1::{TokenReview, TokenReviewSpec},
        core::v1::Namespace,
    },
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    jiff::Timestamp,
};
use kube::core::{ObjectMeta, PartialObjectMeta};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use super::{Failure, Queue, Waker, premise::Premise};
use crate::{
    api::{ApiError, ApiServer, Key, Kind, Verb},
    cache::Change,
};

pub(crate) type PassId = u64;

/// One run of a reconciler on one object, and its only way to the cluster.
#[derive(Clone)]
pub struct Pass {
    id: PassId,
    waker: Waker,
    now: Timestamp,
    pub(crate) server: ApiServer,
    record: Arc<Mutex<Record>>,
    slot: Arc<Mutex<Option<OwnedSemaphorePermit>>>,
    /// Of this part of the pass, if it stands apart.
    failed_read: Option<Arc<AtomicBool>>,
    /// The custom resource that it is about.
    subject: Option<Arc<Premise>>,
}

/// Makes passes that nothing wakes.
#[derive(Clone)]
pub struct Passes(ApiServer, Waker);

impl Passes {
    pub(crate) fn new(server: ApiServer) -> prometheus::Result<Self> {
        let unread = Arc::new(Queue::new(prometheus::IntGauge::new("unread", "unread")?));
        Ok(Self(server, Waker::new(unread, Key::cluster("once"))))
    }

    pub fn begin(&self) -> Pass {
        Pass::new(self.0.clone(), self.1.clone(), None)
    }
}

/// What a pass did, for the worker to act on.
#[derive(Default)]
pub(super) struct Record {
    pub subscriptions: Vec<Subscription>,
    pub own_writes: HashSet<Change>,
    pub again_after: Option<Duration>,
    /// It changed an object that existed, status aside.
    pub rewrote: bool,
    failed_read: bool,
    chosen_among: Vec<Arc<Namespace>>,
}

/// Ends when dropped.
pub(super) struct Subscription(Option<Box<dyn FnOnce() + Send>>);

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(unsubscribe) = self.0.take() {
            unsubscribe();
        }
    }
}

impl Pass {
    pub(crate) fn new(server: ApiServer, waker: Waker, slot: Option<OwnedSemaphorePermit>) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            waker,
            now: Timestamp::now(),
            server,
            record: Arc::default(),
            slot: Arc::new(Mutex::new(slot)),
            failed_read: None,
            subject: None,
        }
    }

    pub(super) fn about(&self, kind: &Kind, object: &ObjectMeta) -> Self {
        Self { subject: Some(Arc::new(Premise::new(&self.server, kind.clone(), object))), ..self.clone() }
    }

    /// Asks the server whether the object that the pass is about is still as it was read. Call it
    /// before destroying anything outside the cluster.
    pub async fn check_is_current(&self) -> Result<(), Failure> {
        match &self.subject {
            Some(subject) => Box::pin(subject.check()).await,
            None => Ok(()),
        }
    }

    /// The plan goes by the labels of these, so a deletion in one of them needs it to be unchanged.
    pub fn note_chosen_among(&self, namespaces: &[Arc<Namespace>]) {
        self.record.lock().chosen_among = namespaces.to_vec();
    }

    pub(crate) async fn check_namespaces_are_current(&self, names: HashSet<&str>) -> Result<(), Failure> {
        let is_named = |meta: &&ObjectMeta| meta.name.as_deref().is_some_and(|name| names.contains(name));
        let premises: Vec<_> = (self.record.lock().chosen_among.iter())
            .map(|namespace| &namespace.metadata)
            .filter(is_named)
            .map(|read| Premise::new(&self.server, Kind::of::<Namespace>(), read))
            .collect();
        let checks: Vec<_> = premises.iter().map(Premise::check).collect();
        self.concurrently(checks).await.into_iter().collect()
    }

    /// The same pass, with only a service account's rights, for cached reads too.
    pub fn acting_as(&self, account: &Key) -> Result<Self, ApiError> {
        Ok(Self { server: self.server.acting_as(account)?, ..self.clone() })
    }

    /// The same pass, for work whose deletions depend on its own reads alone. A read that fails
    /// there still counts against the whole.
    pub fn apart(&self) -> Self {
        Self { failed_read: Some(Arc::default()), ..self.clone() }
    }

    /// Fails unless the pass may read the named object, or list. Ask before starting a watch.
    pub async fn check_may_read(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Result<(), ApiError> {
        self.server.authorize_read(kind, namespace, name).await.inspect_err(|_| self.note_failed_read())
    }

    /// When the pass began. Planning takes this, and has no clock of its own.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Asks for another pass, for what no watch can report. The earliest request wins.
    pub fn again_after(&self, delay: Duration) {
        let again_after = &mut self.record.lock().again_after;
        *again_after = Some(again_after.map_or(delay, |earlier| earlier.min(delay)));
    }

    /// Stops counting against `--concurrency`. Call it before waiting on anything but the API
    /// server, so that a slow peer delays no other object.
    pub fn leave_slot(&self) {
        self.slot.lock().take();
    }

    /// Runs futures a bounded number at a time, and returns their results in order.
    pub fn concurrently<F: Future<Output: Send> + Send>(
        &self,
        work: impl IntoIterator<Item = F, IntoIter: Send>,
    ) -> impl Future<Output = Vec<F::Output>> + Send {
        stream::iter(work).buffered(self.server.concurrency).collect()
    }

    /// Finds how a kind is served, or `None` if it is not.
    pub async fn discover(&self, api_version: &str, kind: &str) -> Result<Option<Kind>, ApiError> {
        self.server.discover(api_version, kind).await.inspect_err(|_| self.note_failed_read())
    }

    /// Whether the kind's CRD is being deleted. It asks the server: a cache could be late.
    pub async fn is_being_uninstalled(&self, kind: &Kind) -> Result<bool, ApiError> {
        let requests = Kind::of::<CustomResourceDefinition>().requests(None);
        let request = requests.get_metadata(&kind.qualified_plural(), &Default::default());
        match self.server.call::<PartialObjectMeta>(Verb::Get, request).await {
            Err(ApiError::NotFound(_)) => Ok(true),
            crd => Ok(crd?.metadata.deletion_timestamp.is_some()),
        }
    }

    /// The user whom a token stands for, if it is valid for this audience.
    pub async fn review_token(&self, token: &str, audience: &str) -> Result<Option<String>, ApiError> {
        let spec =
            TokenReviewSpec { token: Some(token.to_owned()), audiences: Some(vec![audience.to_owned()]) };
        let reply = self
            .server
            .create(&Kind::of::<TokenReview>(), None, &TokenReview { spec, ..Default::default() })
            .await?;
        let status = serde_json::from_str::<TokenReview>(&reply)?.status.unwrap_or_default();
        let is_valid = status.authenticated == Some(true)
            && status.audiences.iter().flatten().any(|valid| valid == audience);
        Ok(status.user.and_then(|user| user.username).filter(|_| is_valid))
    }

    pub(crate) fn id(&self) -> PassId {
        self.id
    }

    pub(crate) fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// Runs `unsubscribe` once the object's next pass has made its own reads.
    pub(crate) fn on_superseded(&self, unsubscribe: impl FnOnce() + Send + 'static) {
        self.record.lock().subscriptions.push(Subscription(Some(Box::new(unsubscribe))));
    }

    pub(crate) fn note_own(&self, write: Change) {
        self.record.lock().own_writes.insert(write);
    }

    /// The pass did what could wake it again. Very many such passes in a row are slowed down.
    pub fn note_rewrite(&self) {
        self.record.lock().rewrote = true;
    }

    pub(crate) fn note_failed_read(&self) {
        self.record.lock().failed_read = true;
        self.failed_read.iter().for_each(|apart| apart.store(true, Ordering::Relaxed));
    }

    pub(crate) fn had_failed_read(&self) -> bool {
        self.failed_read
            .as_ref()
            .map_or_else(|| self.record.lock().failed_read, |apart| apart.load(Ordering::Relaxed))
    }

    pub(super) fn into_record(self) -> Record {
        std::mem::take(&mut self.record.lock())
    }
}
