//! `sts.min.io` PolicyBinding.

use std::{sync::Arc, time::Duration};

use common::{
    objects::text::some_of,
    reconcile::{Conditions, Failure, Pass, Progress, Reconciler, Status},
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{CustomResource, CustomResourceExt, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sessions::Sessions;

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "sts.min.io",
    version = "v1beta1",
    kind = "PolicyBinding",
    namespaced,
    shortname = "policybinding"
)]
#[kube(status = "BindingStatus", derive = "PartialEq")]
#[kube(doc = "Lets a service account get temporary credentials for the Tenant of this namespace.")]
#[kube(printcolumn = r#"{"name": "State", "type": "string", "jsonPath": ".status.currentState"}"#)]
#[kube(printcolumn = r#"{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}"#)]
pub struct BindingSpec {
    /// Who gets them.
    pub application: Application,
    /// The names in MinIO of the policies that say what they allow.
    pub policies: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Application {
    /// The account's namespace.
    pub namespace: String,
    /// The account's name.
    pub serviceaccount: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct BindingStatus {
    /// Ready, or the reason why it is not.
    pub current_state: String,
    /// Never set. The metrics count requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(flatten)]
    pub standard: Conditions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// Spelt as the MinIO Operator spells it.
    pub authotizations: i64,
}

impl PolicyBinding {
    pub fn crd_of_both_versions() -> CustomResourceDefinition {
        let mut crd = Self::crd();
        let older = crd.spec.versions.first().cloned().map(|mut version| {
            (version.name, version.storage) = ("v1alpha1".to_owned(), false);
            version
        });
        crd.spec.versions.extend(older);
        crd
    }
}

impl Status for BindingStatus {
    fn conditions(&mut self) -> &mut Conditions {
        &mut self.standard
    }

    fn summarize(&mut self, outcome: &Result<Progress, Failure>) {
        outcome
            .as_ref()
            .map_or_else(|failure| failure.reason, |_| "Ready")
            .clone_into(&mut self.current_state);
    }
}

/// It only reports. A request reads the bindings for itself.
pub struct Bindings {
    pub sessions: Arc<Sessions>,
    pub poll_interval: Duration,
}

impl Reconciler for Bindings {
    type Object = PolicyBinding;
    type Status = BindingStatus;

    async fn reconcile(
        &self,
        pass: &Pass,
        binding: &PolicyBinding,
        _: &mut BindingStatus,
    ) -> Result<Progress, Failure> {
        let tenant = self.sessions.tenant_in(pass, &binding.namespace().unwrap_or_default()).await?;
        let tenant = tenant.ok_or_else(|| {
            Failure::blocked("TenantMissing", "this namespace has no Tenant; move it to the Tenant's")
        })?;
        let session = self.sessions.open(pass, &tenant).await?;
        pass.again_after(self.poll_interval);
        let (_turn, mut unknown) = (session.state.turns.acquire().await, Vec::new());
        for name in &binding.spec.policies {
            unknown.extend(session.client.policy(name).await?.is_none().then_some(name));
        }
        if !unknown.is_empty() {
            let message = format!("spec.policies: MinIO has no policy {}; create it", some_of(unknown, 10));
            return Err(Failure::blocked("PolicyMissing", message));
        }
        let Application { namespace, serviceaccount } = &binding.spec.application;
        Ok(Progress::Ready(format!("ServiceAccount {namespace}/{serviceaccount} can get credentials")))
    }
}
