//! Checks a Tenant by itself, once, so that nothing later has to.

use std::collections::BTreeSet;

use common::{
    objects::{quantity, text::is_dns_label},
    reconcile::{Failure, Notice},
};
use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;

use super::{erasure, names::Names, notice};
use crate::api::{Pool, Tenant, TenantSpec};

/// Kubernetes appends 11 characters to it in a label's value.
const LONGEST_STATEFUL_SET_NAME: usize = 52;
const MOST_POOLS: usize = 128;
const MOST_SERVERS: i32 = 1024;
const MOST_VOLUMES: i32 = 256;

pub struct Valid<'a> {
    pub tenant: &'a Tenant,
    pub spec: &'a TenantSpec,
    pub names: Names,
    pub auto_cert: bool,
    pub tls: bool,
    pub mount_path: &'a str,
    /// The host parts of `features.domains.minio`, after bucket DNS's.
    pub domains: Vec<String>,
}

pub fn invalid(field: &str, fix: impl std::fmt::Display) -> Failure {
    Failure::invalid("InvalidSpec", format!("{field}: {fix}"))
}

impl<'a> Valid<'a> {
    pub fn new(tenant: &'a Tenant, names: Names) -> Result<Self, Failure> {
        let spec = &tenant.spec;
        if !is_dns_label(&names.kes_service()) || !names.tenant.starts_with(|c: char| c.is_ascii_lowercase())
        {
            return Err(invalid(
                "metadata.name",
                "Services are named after it; start with a letter, use no dots, and keep it short",
            ));
        }
        check_pools(spec, &names)?;
        let auto_cert = spec.request_auto_cert != Some(false);
        let tls = auto_cert || !spec.external_cert_secret.is_empty();
        if spec.features.enable_sftp && !tls {
            return Err(invalid(
                "spec.features.enableSFTP",
                "its host key is the TLS key; turn TLS on, or SFTP off",
            ));
        }
        let mount_path = or(&spec.mount_path, "/export");
        for (field, path) in [("spec.mountPath", mount_path), ("spec.subPath", &spec.sub_path)] {
            if path.contains(|c: char| c.is_whitespace() || "{}?#%".contains(c))
                || path.split('/').any(|part| part == "..")
            {
                return Err(invalid(
                    field,
                    "the server would not read it as one path; use no spaces, braces, ?, #, % or ..",
                ));
            }
        }
        if !mount_path.starts_with('/') {
            return Err(invalid("spec.mountPath", "start it with /"));
        }
        if let Some(kes) = &spec.kes {
            if kes.kes_secret.name.is_empty() {
                return Err(invalid(
                    "spec.kes.kesSecret.name",
                    "name the Secret that holds server-config.yaml",
                ));
            } else if kes.gcp_credential_secret_name.is_empty() != kes.gcp_workload_identity_pool.is_empty() {
                return Err(invalid(
                    "spec.kes",
                    "set both gcpCredentialSecretName and gcpWorkloadIdentityPool, or neither",
                ));
            } else if !(0..=MOST_SERVERS).contains(&kes.replicas) {
                return Err(invalid("spec.kes.replicas", format!("use 1 to {MOST_SERVERS}")));
            }
        }
        Ok(Self { tenant, spec, domains: domains(spec, &names)?, names, auto_cert, tls, mount_path })
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls { "https" } else { "http" }
    }

    /// Of the S3 Service.
    pub fn service_port(&self) -> u16 {
        if self.tls { 443 } else { 80 }
    }

    /// The settings that are accepted and have no effect.
    pub fn ignored(&self) -> Vec<Notice> {
        let spec = self.spec;
        let ignored = [
            (
                spec.side_cars.resources.as_ref().is_some_and(|resources| *resources != Default::default()),
                "spec.sideCars.resources has no effect: server pods have no helper container",
            ),
            (
                spec.external_client_cert_secret.is_some() && spec.kes.is_none(),
                "spec.externalClientCertSecret has no effect without spec.kes",
            ),
            (
                spec.cert_config != Default::default() && !self.auto_cert,
                "spec.certConfig has no effect while requestAutoCert is false",
            ),
            (
                !spec.prometheus_operator_scrape_metrics_paths.is_empty() && !spec.prometheus_operator,
                "spec.prometheusOperatorScrapeMetricsPaths has no effect without spec.prometheusOperator",
            ),
            (
                !["", "Parallel", "OrderedReady"].contains(&spec.pod_management_policy.as_str()),
                "spec.podManagementPolicy is neither Parallel nor OrderedReady, so Parallel is used",
            ),
        ];
        ignored
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, message)| notice::setting_ignored(message))
            .collect()
    }
}

/// The API's way to leave a string out is often to leave it empty.
pub fn or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

pub fn requested_storage(claim: &PersistentVolumeClaimSpec) -> Option<&str> {
    Some(&claim.resources.as_ref()?.requests.as_ref()?.get("storage")?.0)
}

fn check_pools(spec: &TenantSpec, names: &Names) -> Result<(), Failure> {
    if spec.pools.is_empty() {
        return Err(invalid("spec.pools", "a tenant needs at least one pool"));
    } else if spec.pools.len() > MOST_POOLS {
        return Err(invalid(
            "spec.pools",
            format!("a tenant has at most {MOST_POOLS} pools; use fewer and larger ones"),
        ));
    }
    let mut seen = BTreeSet::new();
    for (index, pool) in spec.pools.iter().enumerate() {
        let at = |field: &str, fix: &str| Err(invalid(&format!("spec.pools[{index}].{field}"), fix));
        let Pool { name, servers, volumes_per_server: volumes, volume_claim_template: claim, .. } = pool;
        if !is_dns_label(name) || !seen.insert(name) || name == "kes" {
            return at(
                "name",
                "use lower-case letters, digits and -, a name that no other pool has, and not kes",
            );
        } else if names.of(name).len() > LONGEST_STATEFUL_SET_NAME {
            return at(
                "name",
                &format!(
                    "with the Tenant's name it may have {LONGEST_STATEFUL_SET_NAME} characters; shorten it"
                ),
            );
        } else if !(1..=MOST_SERVERS).contains(servers) {
            return at("servers", &format!("use 1 to {MOST_SERVERS}"));
        } else if !(1..=MOST_VOLUMES).contains(volumes) {
            return at("volumesPerServer", &format!("use 1 to {MOST_VOLUMES}"));
        } else if matches!((servers, volumes), (2 | 3, 1)) {
            return at("volumesPerServer", "two or three servers need at least two volumes each");
        } else if erasure::set_size(pool, None).is_none() {
            return at(
                "servers",
                "MinIO cannot divide these drives evenly into sets of 2 to 16; change servers or volumesPerServer",
            );
        } else if requested_storage(&claim.spec).and_then(quantity::nanos).is_none_or(|size| size <= 0) {
            return at(
                "volumeClaimTemplate.spec.resources.requests.storage",
                "ask for a size, such as 100Gi",
            );
        } else if claim.spec.access_modes.as_ref().is_none_or(Vec::is_empty) {
            return at("volumeClaimTemplate.spec.accessModes", "name one, such as ReadWriteOnce");
        }
    }
    Ok(())
}

fn domains(spec: &TenantSpec, names: &Names) -> Result<Vec<String>, Failure> {
    const FIELD: &str = "spec.features.domains.minio";
    let mut hosts = Vec::from_iter(spec.features.bucket_dns.then(|| names.domain()));
    for domain in spec.features.domains.minio.iter().filter(|domain| !domain.is_empty()) {
        let url = domain.parse::<http::Uri>().ok();
        let host = url.as_ref().and_then(http::Uri::host).filter(|host| !host.contains(','));
        hosts.push(
            host.ok_or_else(|| invalid(FIELD, format!("{domain:?} is neither a host name nor a URL")))?
                .to_owned(),
        );
    }
    match hosts.iter().find(|host| hosts.len() > 1 && hosts.iter().all(|other| other.ends_with(*host))) {
        Some(host) => {
            Err(invalid(FIELD, format!("every name ends in {host}, and MinIO refuses domains that overlap")))
        }
        None => Ok(hosts),
    }
}
