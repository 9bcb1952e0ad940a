//! The MinIO Operator's status fields, and each tenant's metrics.

use common::{
    pki::Certificate,
    process::{Family, Sample},
    reconcile::{Failure, Notice, Progress},
};
use k8s_openapi::jiff::Timestamp;

use super::{
    health::Health,
    names::Names,
    notice,
    pools::Member,
    tls_files::{Pair, TlsFiles},
    validate::Valid,
};
use crate::api::{CertificateStatus, CustomCertificate, CustomCertificates, PoolStatus, TenantStatus, Usage};

const MOST_CERTIFICATES: usize = 20;
const DAY: i64 = 86_400;

const HEALTH: Family = Family {
    name: "ballast_tenant_health",
    help: "1 for the tenant's colour, 0 for the others.",
    labels: &["namespace", "tenant", "status"],
};
const DRIVES: Family = Family {
    name: "ballast_tenant_drives",
    help: "Drives that are online, offline and healing.",
    labels: &["namespace", "tenant", "state"],
};
const CAPACITY: Family = Family {
    name: "ballast_tenant_capacity_bytes",
    help: "All space, less what parity takes.",
    labels: &["namespace", "tenant"],
};
const USAGE: Family = Family {
    name: "ballast_tenant_usage_bytes",
    help: "Used space, less what parity takes.",
    labels: &["namespace", "tenant"],
};
const EXPIRY: Family = Family {
    name: "ballast_tenant_certificate_expiry_timestamp_seconds",
    help: "When the certificate of a key pair expires.",
    labels: &["namespace", "tenant", "secret"],
};
pub const GAUGES: [&Family; 5] = [&HEALTH, &DRIVES, &CAPACITY, &USAGE, &EXPIRY];

/// `currentState`. Argo CD takes `Initialized` for healthy, a few exact phrases for degraded, and
/// anything else for progressing.
pub fn legacy_state(outcome: &Result<Progress, Failure>) -> &str {
    let (reason, message) = match outcome {
        Ok(Progress::Ready(_)) => return "Initialized",
        Ok(Progress::Underway { reason, message }) | Err(Failure { reason, message, .. }) => {
            (*reason, message)
        }
    };
    match reason {
        "WaitingForServers" | "Unreachable" | "NoWriteQuorum" | "Degraded" => {
            "Waiting for Tenant to be healthy"
        }
        "WaitingForCertificate" => "Waiting for MinIO TLS Certificate",
        "WaitingForKesCertificate" => "Waiting for KES TLS Certificate",
        "WaitingForKes" => "Provisioning KES StatefulSet",
        "WaitingForPool" => "Provisioning MinIO Statefulset",
        "CheckingImage" => "Updating MinIO Version",
        "Restarting" => "Restarting MinIO",
        "Decommissioning" => "Waiting for a pool to be drained",
        "PoolNotDrained" => "Pool Decommissioning Not Allowed",
        "NamespaceTaken" => "Another MinIO Tenant already exists in the namespace",
        "NotOurs" if message.starts_with("StatefulSet") => "Statefulset not controlled by operator",
        _ if message.starts_with("spec.configuration") => "Tenant credentials are not set properly",
        _ if message.starts_with("spec.users") => "Provisioning initial users",
        _ if message.starts_with("spec.buckets") => "Provisioning default buckets",
        other => other,
    }
}

pub fn pools(status: &mut TenantStatus, valid: &Valid<'_>, members: &[Member], is_serving: bool) {
    let before = status.pools.take().unwrap_or_default();
    let mut members: Vec<_> = members.iter().collect();
    // The MinIO Operator, should it return, matches this list to the spec's by position.
    members.sort_by_key(|member| {
        valid.spec.pools.iter().position(|pool| pool.name == member.pool.name).unwrap_or(usize::MAX)
    });
    let pool = |member: &Member| {
        let old =
            before.iter().find(|old| old.ss_name == member.stateful_set_name).cloned().unwrap_or_default();
        let state = if is_serving && member.has_joined || old.state == "PoolInitialized" {
            "PoolInitialized"
        } else {
            "PoolCreated"
        };
        PoolStatus { ss_name: member.stateful_set_name.clone(), state: state.to_owned(), ..old }
    };
    status.pools = Some(members.into_iter().map(pool).collect());
}

pub fn health(status: &mut TenantStatus, health: &Health) {
    let (colour, words) = health.colour();
    (status.health_status, status.health_message) = (colour.to_owned(), words.to_owned());
    let Health::Measured(drives) = health else {
        (status.drives_online, status.drives_offline, status.drives_healing) = (0, 0, 0);
        return;
    };
    (status.drives_online, status.drives_offline, status.drives_healing) =
        (drives.online, drives.offline, drives.healing);
    status.write_quorum = drives.write_quorum;
    // Every write moves the figures a little, and a status write for each would never end.
    let figures = |usage: &Usage| {
        [usage.raw_capacity, usage.raw_usage]
            .into_iter()
            .chain(usage.tiers.iter().map(|tier| tier.total_size))
            .collect::<Vec<_>>()
    };
    let (old, new) = (figures(&status.usage), figures(&drives.usage));
    if old.len() != new.len()
        || old.iter().zip(new).any(|(old, new)| old.abs_diff(new) > old.unsigned_abs() / 20)
    {
        status.usage = drives.usage.clone();
    }
    if health.is_green() {
        status.waiting_on_ready = None;
    }
}

/// Also returns a notice for each of the user's certificates that nears its end.
pub fn certificates(
    status: &mut TenantStatus,
    valid: &Valid<'_>,
    tls: &TlsFiles,
    now: Timestamp,
) -> Vec<Notice> {
    let days_left =
        |certificate: &Certificate| (certificate.not_after.as_second() - now.as_second()).div_euclid(DAY);
    let leaves = |pairs: &'_ [Pair]| -> Vec<(String, Certificate)> {
        pairs
            .iter()
            .filter(|pair| !pair.is_generated)
            .filter_map(|pair| Some((pair.secret.clone(), pair.chain.first()?.clone())))
            .collect()
    };
    let mut authorities: Vec<_> = tls
        .authorities
        .iter()
        .flat_map(|ca| ca.certificates.iter().map(|c| (ca.secret.clone(), c.clone())))
        .collect();
    authorities.sort_by_key(|(_, certificate)| certificate.not_after);
    let lists = [leaves(&tls.serving), leaves(&tls.clients), authorities];
    let [minio, client, minio_cas] = lists.each_ref().map(|list| {
        let described = |(secret, certificate): &(String, Certificate)| CustomCertificate {
            cert_name: secret.clone(),
            domains: certificate.dns_names.iter().take(MOST_CERTIFICATES).cloned().collect(),
            expiry: certificate.not_after.to_string(),
            expires_in: if days_left(certificate) < 0 {
                "EXPIRED".to_owned()
            } else {
                format!("{} days", days_left(certificate))
            },
            serial_no: certificate.serial.clone(),
        };
        list.iter().take(MOST_CERTIFICATES).map(described).collect()
    });
    let custom = Some(CustomCertificates { minio, client, minio_cas })
        .filter(|custom| *custom != CustomCertificates::default());
    status.certificates =
        Some(CertificateStatus { auto_cert_enabled: Some(valid.auto_cert), custom_certificates: custom });

    let threshold = valid.spec.cert_expiry_alert_threshold.map_or(30, |days| i64::from(days).clamp(0, 30));
    let of_kes = [leaves(tls.kes_client.as_slice()), leaves(tls.kes_serving.as_slice())];
    let mut ending: Vec<_> = lists
        .iter()
        .chain(&of_kes)
        .flatten()
        .filter(|(_, certificate)| days_left(certificate) < threshold)
        .collect();
    ending.sort_by_key(|(_, certificate)| certificate.not_after);
    let notice = |(secret, certificate): &(String, Certificate)| {
        let reason = match days_left(certificate) {
            ..0 => "CertificateExpired",
            0..10 => "CertificateExpiryImminent",
            _ => "CertificateExpiring",
        };
        notice::expiring(
            reason,
            format!("a certificate in Secret {secret} is valid until {}; renew it", certificate.not_after),
        )
    };
    ending.into_iter().take(5).map(notice).collect()
}

pub fn samples(names: &Names, health: &Health, tls: Option<&TlsFiles>) -> Vec<Sample> {
    let (namespace, tenant) = (names.namespace.as_str(), names.tenant.as_str());
    let mut samples: Vec<_> = ["green", "yellow", "red"]
        .map(|colour| HEALTH.sample(&[namespace, tenant, colour], (colour == health.colour().0).into()))
        .into();
    if let Health::Measured(drives) = health {
        let counts = [("online", drives.online), ("offline", drives.offline), ("healing", drives.healing)];
        samples.extend(counts.map(|(state, count)| DRIVES.sample(&[namespace, tenant, state], count.into())));
        samples.push(CAPACITY.sample(&[namespace, tenant], drives.usage.capacity as f64));
        samples.push(USAGE.sample(&[namespace, tenant], drives.usage.usage as f64));
    }
    let expiry = |pair: &Pair| {
        Some(
            EXPIRY
                .sample(&[namespace, tenant, &pair.secret], pair.chain.first()?.not_after.as_second() as f64),
        )
    };
    samples.extend(tls.into_iter().flat_map(TlsFiles::pairs).filter_map(expiry));
    samples
}
