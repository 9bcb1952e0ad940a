//! `minio.min.io/v2` Tenant. Defaults are applied in memory, and never written to the object.

mod kes;
mod pod_settings;
mod pool;
mod spec;
mod status;

use std::borrow::Cow;

use k8s_openapi::{
    NamespaceResourceScope, apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{
    CustomResourceExt, Resource,
    core::{ObjectMeta, object::HasStatus},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{kes::*, pod_settings::PodSettings, pool::*, spec::*, status::*};

/// On a Tenant: any new value asks for a restart.
pub const RESTART: &str = "ballast.dev/restart";
/// On a Tenant: the pools, separated by commas, that may be drained once they leave the spec.
pub const DECOMMISSION: &str = "ballast.dev/decommission";

/// Written out because `scheduler` stands beside `spec`, which kube's derive cannot express.
/// [`Derived`] supplies the rest.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Tenant {
    pub metadata: ObjectMeta,
    #[serde(default)]
    pub scheduler: Reference,
    pub spec: TenantSpec,
    pub status: Option<TenantStatus>,
}

/// An object in the Tenant's namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Reference {
    /// Its name.
    pub name: String,
}

/// A Secret that holds a certificate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CertificateReference {
    /// The Secret's name.
    pub name: String,
    /// Chooses the keys to prefer: tls.crt and tls.key for kubernetes.io/tls, ca.crt too for
    /// cert-manager.io/v1, and otherwise public.crt and private.key.
    #[serde(rename = "type", default)]
    pub type_: String,
}

impl Tenant {
    pub fn crd() -> CustomResourceDefinition {
        let mut crd = Derived::crd();
        let schemas = crd
            .spec
            .versions
            .iter_mut()
            .filter_map(|version| version.schema.as_mut()?.open_api_v3_schema.as_mut());
        for properties in schemas.filter_map(|schema| schema.properties.as_mut()) {
            let spec = properties.get("spec").and_then(|spec| spec.properties.as_ref());
            let mut reference =
                spec.and_then(|fields| fields.get("configuration")).cloned().unwrap_or_default();
            reference.description = Some("The scheduler of the server and KES pods.".to_owned());
            properties.insert("scheduler".to_owned(), reference);
        }
        crd
    }
}

impl Resource for Tenant {
    type DynamicType = ();
    type Scope = NamespaceResourceScope;

    fn kind(_: &()) -> Cow<'_, str> {
        Derived::kind(&())
    }

    fn group(_: &()) -> Cow<'_, str> {
        Derived::group(&())
    }

    fn version(_: &()) -> Cow<'_, str> {
        Derived::version(&())
    }

    fn plural(_: &()) -> Cow<'_, str> {
        Derived::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl HasStatus for Tenant {
    type Status = TenantStatus;

    fn status(&self) -> Option<&TenantStatus> {
        self.status.as_ref()
    }

    fn status_mut(&mut self) -> &mut Option<TenantStatus> {
        &mut self.status
    }
}
