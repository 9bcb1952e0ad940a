//! Checks many permissions with few requests.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};
use k8s_openapi::api::authorization::v1::{ResourceRule, SelfSubjectRulesReview, SelfSubjectRulesReviewSpec};

use crate::api::{ApiError, ApiServer, Kind, Permission, Verb};

/// No namespace can have this name, so only the rules of the whole cluster apply in it.
const NO_NAMESPACE: &str = "-";

/// One review lists a namespace's rules. Not every authorizer can list its own, so whatever that
/// does not show is asked about on its own.
pub(super) async fn denied<'a>(
    server: &ApiServer,
    needs: &'a BTreeSet<(Permission, Verb)>,
) -> Result<Vec<&'a (Permission, Verb)>, ApiError> {
    let scopes: BTreeSet<_> = needs.iter().map(|(permission, _)| permission.namespace()).collect();
    let listed = join_all(scopes.iter().map(|scope| rules(server, scope.unwrap_or(NO_NAMESPACE)))).await;
    let rules: BTreeMap<_, _> =
        scopes.into_iter().zip(listed.into_iter().map(Result::unwrap_or_default)).collect();
    let unlisted = needs.iter().filter(|(permission, verb)| {
        !rules.get(&permission.namespace()).into_iter().flatten().any(|rule| permission.is_in(rule, *verb))
    });
    let reviews = unlisted
        .map(async |need| Ok::<_, ApiError>((!need.0.is_granted(server, need.1).await?).then_some(need)));
    Ok(try_join_all(reviews).await?.into_iter().flatten().collect())
}

async fn rules(server: &ApiServer, namespace: &str) -> Result<Vec<ResourceRule>, ApiError> {
    let spec = SelfSubjectRulesReviewSpec { namespace: Some(namespace.to_owned()) };
    let review = SelfSubjectRulesReview { spec, ..Default::default() };
    let reply = server.create(&Kind::of::<SelfSubjectRulesReview>(), None, &review).await?;
    Ok(serde_json::from_str::<SelfSubjectRulesReview>(&reply)?
        .status
        .map(|status| status.resource_rules)
        .unwrap_or_default())
}
