//! Where an evaluation reads: a real cluster, or `dryrun`'s files.

mod live;
mod snapshot;

use std::{collections::BTreeSet, sync::Arc};

use common::{
    api::{ApiError, Key, Kind},
    objects::write,
    reconcile::Failure,
};
use k8s_openapi::api::core::v1::Namespace;
use kube::core::{DynamicObject, Selector};

pub use self::{
    live::{Live, Watches},
    snapshot::Snapshot,
};

pub type Object = Arc<DynamicObject>;

#[allow(clippy::large_enum_variant, reason = "there is one for an evaluation")]
pub enum Cluster<'a> {
    Live(Live<'a>),
    Files(&'a Snapshot),
}

impl Cluster<'_> {
    /// The same cluster, for work that a failed read elsewhere need not stop.
    pub fn apart(&self) -> Self {
        match self {
            Self::Live(live) => Self::Live(live.apart()),
            Self::Files(files) => Self::Files(files),
        }
    }

    pub fn is_watched(&self) -> bool {
        matches!(self, Self::Live(live) if live.is_watched)
    }

    /// `None` if the kind is not served.
    pub async fn kind(&self, api_version: &str, kind: &str) -> Result<Option<Kind>, Failure> {
        match self {
            Self::Live(live) => live.kind(api_version, kind).await,
            Self::Files(files) => Ok(files.kind(api_version, kind).cloned()),
        }
    }

    /// Sorted by name. It may leave out those that are not among `only`.
    pub async fn namespaces(&self, only: Option<BTreeSet<&str>>) -> Result<Vec<Arc<Namespace>>, Failure> {
        match self {
            Self::Live(live) => live.namespaces(only).await,
            Self::Files(files) => Ok(files.namespaces()),
        }
    }

    pub async fn get(&self, kind: &Kind, key: &Key) -> Result<Option<Object>, Failure> {
        match self {
            Self::Live(live) => live.get(kind, key).await,
            Self::Files(files) => Ok(files.get(kind, key)),
        }
    }

    /// Sorted by namespace and name. No namespace means all.
    pub async fn list(
        &self,
        kind: &Kind,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Vec<Object>, Failure> {
        match self {
            Self::Live(live) => live.list(kind, namespace, selector).await,
            Self::Files(files) => Ok(files.list(kind, namespace, selector)),
        }
    }

    /// What an update would store. Files have no defaults and no validation.
    pub async fn preview(&self, kind: &Kind, object: &DynamicObject) -> Result<DynamicObject, ApiError> {
        match self {
            Self::Live(live) => write::preview(&live.pass, &live.cache(kind), object).await,
            Self::Files(_) => Ok(object.clone()),
        }
    }

    /// The results are in the order of the work.
    pub async fn concurrently<F: Future<Output: Send> + Send>(
        &self,
        work: impl IntoIterator<Item = F, IntoIter: Send>,
    ) -> Vec<F::Output> {
        match self {
            Self::Live(live) => live.pass.concurrently(work).await,
            Self::Files(_) => {
                let mut results = Vec::new();
                for future in work {
                    results.push(future.await);
                }
                results
            }
        }
    }
}
