//! Decides one request.

use std::{collections::BTreeSet, sync::Arc};

use common::{
    cache::Cache,
    reconcile::{Failure, Pass},
};
use tracing::warn;

use super::{
    PolicyBinding, narrowing,
    protocol::{Code, Refusal, Request},
};
use crate::{
    minio::{MinioError, TemporaryCredentials},
    sessions::Sessions,
};

const AUDIENCE: &str = "sts.min.io";

pub struct Exchange {
    pub sessions: Arc<Sessions>,
    pub bindings: Cache<PolicyBinding>,
}

impl Exchange {
    pub async fn run(
        &self,
        pass: &Pass,
        namespace: &str,
        request: Request,
    ) -> Result<TemporaryCredentials, Refusal> {
        let invalid = || {
            Code::InvalidIdentityToken.because(format!("the token is not valid for the audience {AUDIENCE}"))
        };
        let caller =
            pass.review_token(&request.token, AUDIENCE).await.map_err(internal)?.ok_or_else(invalid)?;
        let bindings = self.bindings.in_namespace(pass, namespace).await.map_err(internal)?;
        let theirs = bindings.iter().filter(|binding| {
            let application = &binding.spec.application;
            binding.metadata.deletion_timestamp.is_none()
                && caller
                    == format!(
                        "system:serviceaccount:{}:{}",
                        application.namespace, application.serviceaccount
                    )
        });
        let names: BTreeSet<_> = theirs.flat_map(|binding| &binding.spec.policies).collect();
        let tenant = self.sessions.tenant_in(pass, namespace).await.map_err(internal)?;
        let unbound = || {
            Code::AccessDenied
                .because(format!("no PolicyBinding beside a Tenant in that namespace names {caller}"))
        };
        let session = self
            .sessions
            .open(pass, &*tenant.filter(|_| !names.is_empty()).ok_or_else(unbound)?)
            .await
            .map_err(internal)?;

        let mut bound = BTreeSet::new();
        for name in names {
            bound.extend(
                session
                    .client
                    .policy(name)
                    .await
                    .map_err(internal)?
                    .into_iter()
                    .flat_map(|policy| policy.statements),
            );
        }
        let has_own_policy = request.policy.is_some();
        let policy = narrowing::session_policy(bound, request.policy)?;
        session.client.assume_role(&policy, request.seconds).await.map_err(|error| match error {
            MinioError::Answered { status: 400, .. } if has_own_policy => {
                Code::MalformedPolicyDocument.because(error)
            }
            error => internal(error),
        })
    }
}

/// The cause is for the log. The caller may not be anybody yet.
fn internal(cause: impl Into<Failure>) -> Refusal {
    let failure = cause.into();
    warn!(reason = failure.reason, "an STS request failed: {failure}");
    Code::InternalError.because(format!("{}; try again", failure.reason))
}
