//! The life of a custom resource around its reconciler: pause, finalizer, status and Events.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use kube::{
    Resource, ResourceExt,
    core::{ObjectMeta, object::HasStatus},
};
use serde::{Serialize, de::DeserializeOwned};
use tracing::info;

use super::{Class, Conditions, Event, Failure, Pass, Progress, READY, Task, failure::contain};
use crate::{
    api::{ApiError, Key},
    cache::{Cache, Cached},
    objects::{metadata::is_set, write},
};

/// Set to `true`, this annotation stops all changes for one object.
pub const PAUSED: &str = "ballast.dev/paused";

/// A race that is lost this many times in a row is no longer luck, and is reported.
const QUIET_RACES: u32 = 8;

pub fn is_paused(meta: &ObjectMeta) -> bool {
    is_set(meta, PAUSED)
}

pub trait Status: Clone + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The condition that says how the last pass ended.
    const VERDICT: &'static str = READY;

    fn conditions(&mut self) -> &mut Conditions;

    fn conclude(&mut self, outcome: &Result<Progress, Failure>, now: Timestamp) {
        self.conditions().conclude(outcome, now);
    }

    fn pause(&mut self, now: Timestamp) {
        self.conditions().pause(now);
    }

    /// Sets legacy fields from the way the pass ended. It runs however the pass ended.
    fn summarize(&mut self, _outcome: &Result<Progress, Failure>) {}

    /// Sets timestamps. It runs only when something else has changed.
    fn touch(&mut self, _now: Timestamp) {}
}

/// What is to be done with an object that has been woken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn {
    Act,
    /// Nothing, and its status stands.
    Wait,
    /// Only the finalizer is removed, with no clean-up.
    LetGo,
}

pub trait Reconciler: Send + Sync + 'static {
    type Object: Cached + HasStatus<Status = Self::Status>;
    type Status: Status;

    /// The finalizer that holds an object for [`Self::clean_up`].
    const FINALIZER: Option<&'static str> = None;

    /// False for a kind that has Events of its own for what the user must mend.
    const ANNOUNCES_FAILURES: bool = true;

    fn is_paused(meta: &ObjectMeta) -> bool {
        is_paused(meta)
    }

    /// Observes, plans and applies. `status` is stored afterwards, whatever the result.
    fn reconcile(
        &self,
        pass: &Pass,
        object: &Self::Object,
        status: &mut Self::Status,
    ) -> impl Future<Output = Result<Progress, Failure>> + Send;

    /// While this is false nothing is done for any object, and no status is written.
    fn may_act(&self, _pass: &Pass) -> impl Future<Output = Result<bool, Failure>> + Send {
        async { Ok(true) }
    }

    fn turn(
        &self,
        _pass: &Pass,
        _object: &Self::Object,
    ) -> impl Future<Output = Result<Turn, Failure>> + Send {
        async { Ok(Turn::Act) }
    }

    fn needs_clean_up(&self, _object: &Self::Object) -> bool {
        Self::FINALIZER.is_some()
    }

    /// Runs in place of `reconcile` while the object is being deleted, until it is `Ready`.
    fn clean_up(
        &self,
        _pass: &Pass,
        _object: &Self::Object,
        _status: &mut Self::Status,
    ) -> impl Future<Output = Result<Progress, Failure>> + Send {
        async { Ok(Progress::Ready(String::new())) }
    }

    /// The object's status could not be written.
    fn status_failed(&self, _object: &ObjectMeta) {}

    /// The object is gone: drop whatever is kept in memory for it.
    fn forget(&self, _key: &Key) {}
}

pub(crate) struct Driver<R: Reconciler> {
    pub reconciler: R,
    pub objects: Cache<R::Object>,
}

#[derive(Default)]
pub(crate) struct Memory<S> {
    /// A status that could not be stored, and its object's UID. It may record work that was done.
    unsaved: Option<Box<(Option<String>, S)>>,
    races: u32,
}

impl<R: Reconciler> Task for Driver<R> {
    type Memory = Memory<R::Status>;

    async fn run(&self, pass: &Pass, key: &Key, memory: &mut Self::Memory) -> Result<(), Failure> {
        let Some(decoded) = self.objects.peek(key) else {
            self.reconciler.forget(key);
            return Ok(());
        };
        if !self.reconciler.may_act(pass).await? {
            return Ok(());
        }
        let (mut meta, stored) = match &decoded {
            Ok(object) => (object.meta().clone(), object.status().cloned()),
            Err(broken) => {
                let status = broken.status.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
                (broken.meta.clone(), status)
            }
        };
        if let Ok(object) = &decoded {
            match self.reconciler.turn(pass, object).await? {
                Turn::LetGo if Self::holds(object) => {
                    return self.set_finalizer(pass, object, false).await.map(drop);
                }
                Turn::LetGo => return Ok(()),
                Turn::Wait if memory.unsaved.is_none() && !R::is_paused(&meta) => return Ok(()),
                Turn::Wait | Turn::Act => {}
            }
        }
        let stored = stored.unwrap_or_default();
        let unsaved = memory.unsaved.take().filter(|unsaved| unsaved.0 == meta.uid);
        let mut status = unsaved.map_or_else(|| stored.clone(), |unsaved| unsaved.1);

        if R::is_paused(&meta) {
            status.pause(pass.now());
            return self.store(pass, &meta, &stored, status, memory).await;
        }
        let before = status.clone();
        status.conditions().observed_generation = meta.generation;
        let outcome = match decoded {
            Ok(object) => contain(self.advance(pass, object, &mut meta, &mut status)).await,
            Err(broken) => Err(Failure::invalid("Undecodable", broken)),
        };
        let Some(outcome) = outcome.transpose() else { return Ok(()) };

        let raced = outcome.as_ref().is_err_and(|failure| failure.class == Class::Race);
        memory.races = if raced { memory.races.saturating_add(1) } else { 0 };
        if raced && memory.races < QUIET_RACES {
            *status.conditions() = { before }.conditions().clone();
            memory.unsaved = Some(Box::new((meta.uid, status)));
            return outcome.map(drop);
        }
        Box::pin(self.report(pass, &meta, stored, status, &outcome, memory)).await?;
        outcome.map(drop)
    }
}

impl<R: Reconciler> Driver<R> {
    /// Returns `None` when the object is going away and there is nothing left to say about it.
    async fn advance(
        &self,
        pass: &Pass,
        object: Arc<R::Object>,
        meta: &mut ObjectMeta,
        status: &mut R::Status,
    ) -> Result<Option<Progress>, Failure> {
        let held = Self::holds(&object);
        let needed = self.reconciler.needs_clean_up(&object);
        if meta.deletion_timestamp.is_none() {
            // The finalizer is stored before anything that it guards is made.
            if held != needed {
                *meta = self.set_finalizer(pass, &object, needed).await?;
            }
            let pass = &pass.about(self.objects.kind(), meta);
            return self.reconciler.reconcile(pass, &object, status).await.map(Some);
        }
        // Deleting a CRD deletes all of its objects, and nobody means that as a request to clean up.
        if held && needed && !pass.is_being_uninstalled(self.objects.kind()).await? {
            let pass = &pass.about(self.objects.kind(), meta);
            let progress = self.reconciler.clean_up(pass, &object, status).await?;
            if !matches!(progress, Progress::Ready(_)) {
                return Ok(Some(progress));
            }
        }
        if held {
            self.set_finalizer(pass, &object, false).await?;
        }
        Ok(None)
    }

    fn holds(object: &R::Object) -> bool {
        object.finalizers().iter().any(|name| Some(name.as_str()) == R::FINALIZER)
    }

    async fn set_finalizer(&self, pass: &Pass, object: &R::Object, on: bool) -> Result<ObjectMeta, Failure> {
        let others =
            object.finalizers().iter().map(String::as_str).filter(|name| Some(*name) != R::FINALIZER);
        let finalizers: Vec<_> = others.chain(R::FINALIZER.filter(|_| on)).collect();
        let updated =
            write::field(pass, &self.objects, object.meta(), "/metadata/finalizers", &finalizers).await?;
        if !on && object.meta().deletion_timestamp.is_some() {
            // Its disappearance has the version of this very write, and must still be noticed.
            pass.waker().wake(None);
        }
        Ok(updated.meta().clone())
    }

    async fn report(
        &self,
        pass: &Pass,
        meta: &ObjectMeta,
        mut stored: R::Status,
        mut status: R::Status,
        outcome: &Result<Progress, Failure>,
        memory: &mut Memory<R::Status>,
    ) -> Result<(), Failure> {
        status.conclude(outcome, pass.now());
        status.summarize(outcome);
        let said = |status: &mut R::Status| {
            status
                .conditions()
                .get(R::Status::VERDICT)
                .map(|said| (said.reason.clone(), said.message.clone()))
        };
        let is_news = said(&mut stored) != said(&mut status);
        let notices: Vec<_> = status
            .conditions()
            .notices_since(stored.conditions())
            .filter(|notice| notice.type_ != R::Status::VERDICT)
            .cloned()
            .collect();
        self.store(pass, meta, &stored, status, memory).await?;
        for notice in notices {
            Event::warning(&notice.reason, &notice.message).publish(pass, self.objects.kind(), meta).await;
        }
        match outcome {
            Ok(Progress::Ready(message) | Progress::Underway { message, .. }) if is_news => {
                info!("{message}")
            }
            Err(failure) if R::ANNOUNCES_FAILURES && is_news && failure.class.is_for_the_user() => {
                Event::of(failure).publish(pass, self.objects.kind(), meta).await;
            }
            _ => {}
        }
        Ok(())
    }

    /// The pass's one status write, made only if something changed.
    async fn store(
        &self,
        pass: &Pass,
        meta: &ObjectMeta,
        stored: &R::Status,
        mut status: R::Status,
        memory: &mut Memory<R::Status>,
    ) -> Result<(), Failure> {
        if status == *stored {
            return Ok(());
        }
        status.touch(pass.now());
        let written = write::status(pass, &self.objects, meta, &status).await;
        if let Err(error) = &written {
            if !matches!(error, ApiError::Conflict(_) | ApiError::NotFound(_)) {
                self.reconciler.status_failed(meta);
            }
            memory.unsaved = Some(Box::new((meta.uid.clone(), status)));
        }
        let echoed = written?.ok().and_then(|object| object.status().cloned());
        if echoed.is_some_and(|mut echoed| echoed.conditions().conditions.is_empty()) {
            let (crd, binary) = (self.objects.kind().qualified_plural(), pass.server.manager);
            let message =
                format!("the CRD {crd} drops status.conditions; run `{binary} crds | kubectl apply -f -`");
            return Err(Failure::new(Class::Fault, "CrdOutdated", message));
        }
        Ok(())
    }
}
