//! Whom a tenant's automatic certificates are for. The cluster's CA signs whatever we approve, so
//! a Tenant's author gets only the names that are theirs.

use common::{
    objects::text::{is_object_name, some_of},
    pki::Subject,
    reconcile::Notice,
};

use super::{
    issuer::Order,
    names::{Names, S3_SERVICE},
    notice,
    observe::Observed,
    render,
    validate::Valid,
};
use crate::{
    settings::{DEFAULT_SIGNER, Settings},
    signer::{NODE_GROUP, NODE_PREFIX},
};

/// The key pairs that the controller keeps for this tenant, and a notice about names left out.
pub fn orders(valid: &Valid<'_>, observed: &Observed, settings: &Settings) -> (Vec<Order>, Option<Notice>) {
    let (names, mut orders, mut withheld) = (&valid.names, Vec::new(), None);
    let request = |owner: &str, subject| Some((format!("{owner}-{}-csr", names.namespace), subject));
    if valid.auto_cert {
        let subject;
        (subject, withheld) = server(valid, observed, settings);
        let request = request(&names.tenant, subject);
        orders.push(Order {
            secret: names.tls_secret(),
            labels: names.tenant_selector(),
            request,
            waiting_reason: "WaitingForCertificate",
        });
    }
    if let Some(spec) = &valid.spec.kes {
        let waiting_reason = "WaitingForKesCertificate";
        if valid.spec.external_client_cert_secret.is_none() {
            orders.push(Order {
                secret: names.client_tls_secret(),
                labels: names.tenant_selector(),
                request: None,
                waiting_reason,
            });
        }
        if spec.external_cert_secret.is_none() {
            let request = request(&names.kes(), kes(valid));
            orders.push(Order {
                secret: names.kes_tls_secret(),
                labels: names.kes_selector(),
                request,
                waiting_reason,
            });
        }
    }
    (orders, withheld)
}

/// The server's subject, and what was left out of it.
fn server(valid: &Valid<'_>, observed: &Observed, settings: &Settings) -> (Subject, Option<Notice>) {
    let (names, config) = (&valid.names, &valid.spec.cert_config);
    let (namespace, pods) = (&names.namespace, names.pod_host("*"));
    let mut dns_names = vec![
        names.host(S3_SERVICE),
        format!("{S3_SERVICE}.{namespace}"),
        format!("{S3_SERVICE}.{namespace}.svc"),
        pods.clone(),
        names.host("*"),
    ];
    let mut withheld = Vec::new();
    let is_permitted = |name: &String| {
        let is_a_name = is_object_name(name.strip_prefix("*.").unwrap_or(name));
        is_a_name
            && (is_own(names, name) || settings.allowed_names.iter().any(|pattern| pattern.matches(name)))
    };
    // The MinIO Operator writes its own defaults with braces, which no host has.
    for name in config.dns_names.iter().filter(|name| !name.contains('{')).map(|name| name.to_lowercase()) {
        if !dns_names.contains(&name) {
            if is_permitted(&name) { dns_names.push(name) } else { withheld.push(name) }
        }
    }

    let mut common_name = pods;
    if is_permitted(&config.common_name) && !observed.common_name_is_a_node {
        common_name.clone_from(&config.common_name);
    } else if !config.common_name.is_empty() {
        withheld.push(format!("commonName {}", config.common_name));
    }
    let is_harmless = |group: &&String| settings.signer() != DEFAULT_SIGNER && !group.starts_with("system:");
    let organization =
        config.organization_name.first().filter(is_harmless).map_or(NODE_GROUP, String::as_str).to_owned();
    withheld.extend(
        config
            .organization_name
            .iter()
            .filter(|group| **group != organization)
            .map(|group| format!("organizationName {group}")),
    );

    let notice = (!withheld.is_empty()).then(|| {
        notice::names_withheld(format!(
            "spec.certConfig: the certificate leaves out {}; a name outside the namespace needs the controller's \
             --allow-certificate-name, and a node's name is never a subject",
            some_of(&withheld, 10)
        ))
    });
    (Subject { common_name: format!("{NODE_PREFIX}{common_name}"), organization, dns_names }, notice)
}

fn kes(valid: &Valid<'_>) -> Subject {
    let (names, replicas) = (&valid.names, valid.spec.kes.as_ref().map_or(0, render::kes_replicas));
    let service = names.host(&names.kes_service());
    let pods = (0..replicas).map(|ordinal| format!("{}-{ordinal}.{service}", names.kes()));
    let dns_names = pods.chain([service.clone()]).collect();
    Subject {
        common_name: format!("{NODE_PREFIX}*.{service}"),
        organization: NODE_GROUP.to_owned(),
        dns_names,
    }
}

fn is_own(names: &Names, name: &str) -> bool {
    name.ends_with(&format!(".{}", names.domain())) || name.ends_with(&format!(".{}.svc", names.namespace))
}
