//! Which kinds the cluster serves, kept current as CRDs come and go.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use common::{
    api::{ApiError, Kind},
    cache::{Caches, Watch},
    process::Runtime,
    reconcile::Pass,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind};
use parking_lot::Mutex;

/// No CRD tells of an aggregated API that comes or goes.
const LIFETIME: Duration = Duration::from_secs(30);
/// The API server shows a CRD to watchers a moment before it serves the kind.
const LAG: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(200);

pub struct Kinds {
    crds: Caches<(), DynamicObject>,
    /// By API version and kind.
    known: Mutex<HashMap<(String, String), Arc<Slot>>>,
}

/// Locked while it is filled, so that passes that start together ask once, and a slow API holds up no other.
type Slot = tokio::sync::Mutex<Option<Discovered>>;

#[derive(Clone)]
struct Discovered {
    kind: Option<Kind>,
    at: Instant,
}

impl Kinds {
    pub fn new(runtime: &Runtime) -> Self {
        Self { crds: runtime.caches(), known: Mutex::default() }
    }

    /// `None` if the kind is not served. Its CRD then wakes the pass's object.
    pub async fn find(&self, pass: &Pass, api_version: &str, kind: &str) -> Result<Option<Kind>, ApiError> {
        let crds = self.crds.get(pass, (), || Watch::discovered(Kind::of::<CustomResourceDefinition>()));
        drop(crds.readable().await);
        let is_settled =
            |found: &Discovered| crds.changed_at().is_none_or(|changed_at| found.at > changed_at + LAG);
        let is_fresh =
            |found: &Discovered| found.at.elapsed() < if is_settled(found) { LIFETIME } else { RETRY };
        let slot = self.slot((api_version.to_owned(), kind.to_owned()));
        let mut slot = slot.lock().await;
        let found = match slot.clone().filter(is_fresh) {
            Some(found) => found,
            None => slot
                .insert(Discovered { at: Instant::now(), kind: pass.discover(api_version, kind).await? })
                .clone(),
        };
        if found.kind.is_none() {
            crds.wake_on_any_change(pass);
            if !is_settled(&found) {
                pass.again_after(RETRY);
            }
        }
        Ok(found.kind)
    }

    fn slot(&self, id: (String, String)) -> Arc<Slot> {
        let mut known = self.known.lock();
        if !known.contains_key(&id) {
            let is_recent = |slot: &Slot| {
                slot.try_lock()
                    .is_ok_and(|found| found.as_ref().is_some_and(|found| found.at.elapsed() < LIFETIME))
            };
            known.retain(|_, slot| Arc::strong_count(slot) > 1 || is_recent(slot));
        }
        known.entry(id).or_default().clone()
    }
}

/// A kind as it would be served, with no cluster to ask. Its plural follows from its name.
pub fn assumed(api_version: &str, name: &str, namespaced: bool) -> Kind {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, name));
    Kind { resource, namespaced, watchable: true }
}
