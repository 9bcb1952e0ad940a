//! What a Tenant's annotations let other namespaces do. Its own may do everything.

use common::{api::Key, objects::metadata::annotation, reconcile::Failure};
use kube::core::ObjectMeta;

const NAMESPACES: &str = "storage.ballast.dev/allowed-namespaces";
const ADOPTION: &str = "storage.ballast.dev/allow-adoption";
const ANONYMOUS: &str = "storage.ballast.dev/allow-anonymous-access";
const COMPLIANCE: &str = "storage.ballast.dev/allow-compliance-locks";
const WEBHOOK_HOSTS: &str = "storage.ballast.dev/allowed-webhook-hosts";
pub const RESTARTS: &str = "storage.ballast.dev/allow-restarts";

#[derive(Clone, Copy)]
pub enum Right<'a> {
    Use,
    /// To take over or observe what is there already.
    Adopt,
    Anonymous,
    /// Not even root can free the space.
    ComplianceLock,
    /// The servers dial it from inside the tenant's network.
    WebhookHost(&'a str),
}

pub fn check(tenant: &ObjectMeta, namespace: &str, right: Right<'_>) -> Result<(), Failure> {
    let (key, name) = match right {
        Right::Use => (NAMESPACES, namespace),
        Right::Adopt => (ADOPTION, namespace),
        Right::Anonymous => (ANONYMOUS, namespace),
        Right::ComplianceLock => (COMPLIANCE, namespace),
        Right::WebhookHost(host) => (WEBHOOK_HOSTS, host),
    };
    if tenant.namespace.as_deref() == Some(namespace) || lists(tenant, key, |pattern| pattern.matches(name)) {
        return Ok(());
    }
    let message = format!(
        "Tenant {} does not consent; its owner can add {name} to its annotation {key}",
        Key::of(tenant)
    );
    Err(Failure::blocked("NoConsent", message))
}

fn lists(tenant: &ObjectMeta, key: &str, matches: impl Fn(&glob::Pattern) -> bool) -> bool {
    let patterns = annotation(tenant, key).unwrap_or_default().split([',', ' ', '\n']);
    patterns
        .filter(|text| !text.is_empty())
        .filter_map(|text| glob::Pattern::new(text).ok())
        .any(|pattern| matches(&pattern))
}

#[cfg(test)]
mod tests {
    use common::objects::metadata::map;

    use super::*;

    #[test]
    fn each_right_is_given_apart_and_only_to_those_named() {
        let annotations = Some(map([(NAMESPACES, "a, team-*"), (WEBHOOK_HOSTS, "*.hooks.svc")]));
        let tenant = ObjectMeta { namespace: Some("own".into()), annotations, ..ObjectMeta::default() };
        let may = |namespace, right| check(&tenant, namespace, right).is_ok();
        assert!(may("a", Right::Use) && may("team-b", Right::Use) && may("own", Right::Adopt));
        assert!(!may("ab", Right::Use) && !may("a", Right::Adopt) && !may("a", Right::Anonymous));
        assert!(
            may("a", Right::WebhookHost("x.hooks.svc")) && !may("a", Right::WebhookHost("x.hooks.svc.evil"))
        );
    }
}
