//! The decision for one named object.

use std::sync::Arc;

use common::{
    api::{ApiError, Key, Kind},
    cache::{Cache, ReadError},
    objects::{
        metadata::LAST_APPLIED,
        prune::{Consent, Deletion, Wanted, prune},
        write,
    },
    reconcile::{Class, Failure, Pass, is_paused},
};
use kube::{ResourceExt, core::DynamicObject};
use serde_json::{Map, Value};

use super::{
    inventory::{CREATED_BY, creation_mark},
    merge,
    plan::Definition,
    report::{Problem, Verdict},
};

/// One object of a template, and what became of it.
pub struct Finding {
    pub kind: Kind,
    pub key: Key,
    pub verdict: Verdict,
    pub live: Option<Arc<DynamicObject>>,
    pub just_created: bool,
}

impl Finding {
    pub fn problem(&self) -> Option<&Problem> {
        match &self.verdict {
            Verdict::Failed(problem) => Some(problem),
            _ => None,
        }
    }
}

pub struct Evaluation<'a> {
    pub pass: &'a Pass,
    pub cache: &'a Cache<DynamicObject>,
    pub definition: &'a Definition<'a>,
    /// The policy, if it may write.
    pub enforcer: Option<&'a Key>,
}

impl Evaluation<'_> {
    pub async fn evaluate(&self, key: Key) -> Finding {
        let found = self.cache.get(self.pass, &key).await;
        let was_absent = matches!(found, Ok(None));
        let (verdict, live) = match found {
            Err(error) => (self.failed("api error", &key, "cannot be read", error), None),
            Ok(None) if self.definition.rules.is_none() => (Verdict::RightlyAbsent, None),
            Ok(Some(live)) if self.definition.rules.is_none() => (self.remove(&key, &live).await, None),
            Ok(None) => self.create(&key).await,
            Ok(Some(live)) => match self.update(&live).await {
                Ok((verdict, updated)) => (verdict, updated.or(Some(live))),
                Err(error) => {
                    (self.failed("K8s update template error", &key, "cannot be updated", error), Some(live))
                }
            },
        };
        Finding {
            kind: self.cache.kind().clone(),
            key,
            verdict,
            just_created: was_absent && live.is_some(),
            live,
        }
    }

    /// `mustnothave` is about existence alone.
    async fn remove(&self, key: &Key, live: &DynamicObject) -> Verdict {
        let consent = Consent::Recorded { uid: live.metadata.uid.as_deref().unwrap_or_default() };
        let Some(deletion) =
            self.enforcer.and_then(|_| Deletion::of(self.cache.kind(), &live.metadata, consent))
        else {
            return Verdict::WronglyPresent;
        };
        match prune(self.pass, &Wanted::nothing(), vec![deletion]).await {
            Ok(()) => Verdict::Deleted,
            Err(failure) => self.problem("K8s deletion error", key, "exists, and cannot be deleted", failure),
        }
    }

    fn merged(&self, live: &Map<String, Value>, definition: &Map<String, Value>) -> Map<String, Value> {
        self.definition.rules.map_or_else(|| live.clone(), |rules| merge::merge(live, definition, rules))
    }

    async fn create(&self, key: &Key) -> (Verdict, Option<Arc<DynamicObject>>) {
        let Some(policy) = self.enforcer else { return (Verdict::Missing, None) };
        let created = async {
            let mut object = self.typed(self.definition.body.clone())?;
            (object.metadata.namespace, object.metadata.name) =
                (key.namespace.clone(), Some(key.name.clone()));
            // In the create request itself, so that no crash can lose the fact.
            object.annotations_mut().insert(CREATED_BY.to_owned(), creation_mark(policy, key));
            write::create(self.pass, self.cache, &object).await
        };
        match created.await {
            Ok(created) if self.status_differs(&created) => (Verdict::Differs, Some(created)),
            Ok(created) => (Verdict::Created, Some(created)),
            // Nothing went wrong, and a namespace can stay in that state for long.
            Err(ReadError::Api(ApiError::Conflict(cause))) if cause.contains("being terminated") => {
                (Verdict::Missing, None)
            }
            Err(error) => {
                (self.failed("K8s creation error", key, "is missing, and cannot be created", error), None)
            }
        }
    }

    async fn update(&self, live: &DynamicObject) -> Result<(Verdict, Option<Arc<DynamicObject>>), ReadError> {
        let found = untyped(live)?;
        let mut merged = self.merged(&found, self.definition.body);
        if merged == found {
            return Ok((Verdict::Matches, None));
        }
        // The status is compared, and never written.
        merged.remove("status");
        merged.extend(found.get("status").map(|status| ("status".to_owned(), status.clone())));
        let unless_status_differs =
            |verdict| if self.status_differs(live) { Verdict::Differs } else { verdict };
        if merged == found {
            return Ok((Verdict::Differs, None));
        }

        // The server may default or drop the difference away.
        let merged = self.typed(merged)?;
        let enforces = self.enforcer.is_some() && !is_paused(&live.metadata);
        match write::preview(self.pass, self.cache, &merged).await {
            Ok(previewed) if self.is_no_change(live, &previewed)? => {
                Ok((unless_status_differs(Verdict::MatchesAfterDryRun), None))
            }
            Ok(_) if enforces => Ok((
                unless_status_differs(Verdict::Updated),
                Some(write::replace(self.pass, self.cache, &merged).await?),
            )),
            Ok(_) => Ok((Verdict::Differs, None)),
            Err(ApiError::Refused(_)) if !enforces => Ok((Verdict::Differs, None)),
            Err(error) => Err(error.into()),
        }
    }

    /// The server may also spell a list item in its own way, and then the item never pairs:
    /// enforcing would add it again on every pass.
    fn is_no_change(&self, live: &DynamicObject, previewed: &DynamicObject) -> Result<bool, ApiError> {
        let (live, previewed) = (untyped(&essence(live))?, untyped(&essence(previewed))?);
        let never_settles = || self.merged(&previewed, self.definition.body) != previewed;
        Ok(live == previewed || merge::only_repeats_items(&live, &previewed) && never_settles())
    }

    fn status_differs(&self, live: &DynamicObject) -> bool {
        let only_status = |status: Option<&Value>| {
            Map::from_iter(status.map(|status| ("status".to_owned(), status.clone())))
        };
        let found = only_status(live.data.get("status"));
        self.merged(&found, &only_status(self.definition.body.get("status"))) != found
    }

    fn typed(&self, mut object: Map<String, Value>) -> Result<DynamicObject, ApiError> {
        let resource = &self.cache.kind().resource;
        object.insert("apiVersion".to_owned(), resource.api_version.clone().into());
        object.insert("kind".to_owned(), resource.kind.clone().into());
        serde_json::from_value(object.into()).map_err(|_| {
            ApiError::Refused(
                "its metadata is not valid; labels and annotations must be quoted text".to_owned(),
            )
        })
    }

    fn failed(&self, reason: &'static str, key: &Key, what: &str, error: ReadError) -> Verdict {
        let failure = match error {
            // No race will bring the namespace.
            ReadError::Api(ApiError::NotFound(cause)) if cause.starts_with("namespaces ") => {
                Failure::new(Class::Refused, reason, cause)
            }
            other => other.into(),
        };
        self.problem(reason, key, what, failure)
    }

    fn problem(&self, reason: &'static str, key: &Key, what: &str, failure: Failure) -> Verdict {
        let (kind, Failure { class, mut message, .. }) = (self.cache.kind(), super::of_the_policy(failure));
        if kind.name() == "Secret" {
            // An admission webhook may quote what it refuses. Masking a few letters would only garble.
            let values = ["data", "stringData"]
                .into_iter()
                .filter_map(|field| self.definition.body.get(field)?.as_object());
            for value in
                values.flat_map(Map::values).filter_map(Value::as_str).filter(|value| value.len() >= 4)
            {
                message = message.replace(value, "<masked>");
            }
        }
        let place =
            key.namespace.as_ref().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
        let message = format!("{} [{}]{place} {what}, reason: `{message}`", kind.resource.plural, key.name);
        Verdict::Failed(Problem::new(class, reason, message))
    }
}

fn untyped(object: &DynamicObject) -> Result<Map<String, Value>, ApiError> {
    Ok(serde_json::from_value(serde_json::to_value(object)?)?)
}

/// Without what changes on any update.
fn essence(object: &DynamicObject) -> DynamicObject {
    let mut object = object.clone();
    object.metadata.generation = None;
    object.annotations_mut().remove(LAST_APPLIED);
    object
}
