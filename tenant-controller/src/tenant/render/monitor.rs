//! A PodMonitor and its Secret, with which Prometheus scrapes the tenant.

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use common::{api::Kind, objects::metadata::child_of};
use k8s_openapi::api::core::v1::Secret;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind, ObjectMeta};
use serde_json::json;

use super::secret;
use crate::{
    minio::Credentials,
    tenant::{inputs::Inputs, names::S3_SERVICE, validate::Valid},
};

/// The start of 2125. The token ends when the root password does.
const TOKEN_EXPIRY: u64 = 4_891_363_200;

pub fn monitor_kind() -> Kind {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("monitoring.coreos.com", "v1", "PodMonitor"));
    Kind { resource, namespaced: true, watchable: true }
}

pub(super) fn job(valid: &Valid<'_>) -> String {
    if valid.spec.prometheus_operator { valid.names.of("minio-job") } else { "minio-job".to_owned() }
}

pub fn monitor(valid: &Valid<'_>, inputs: &Inputs) -> (DynamicObject, Secret) {
    let (names, secret_name) = (&valid.names, valid.names.scrape_secret());
    let host = names.host(S3_SERVICE);
    let default_path = ["/minio/v2/metrics/cluster".to_owned()];
    let paths = match valid.spec.prometheus_operator_scrape_metrics_paths.as_slice() {
        [] => &default_path,
        paths => paths,
    };
    let endpoint = |(index, path)| {
        let job = if index == 0 { job(valid) } else { format!("{}-{index}", job(valid)) };
        let mut endpoint = json!({
            "port": "minio-port",
            "scheme": valid.scheme(),
            "path": path,
            "authorization": {"type": "Bearer", "credentials": {"name": secret_name, "key": "token"}},
            // Every pod becomes the same target, the Service, so that the tenant is scraped once.
            "relabelings": [
                {"action": "replace", "targetLabel": "__address__", "replacement": format!("{host}:{}", valid.service_port())},
                {"action": "replace", "targetLabel": "job", "replacement": job},
                {"action": "labeldrop", "regex": "pod|container"},
            ],
        });
        if let Some(fields) = endpoint.as_object_mut().filter(|_| valid.tls) {
            fields.insert(
                "tlsConfig".to_owned(),
                json!({"ca": {"secret": {"name": secret_name, "key": "ca.crt"}}, "serverName": host}),
            );
        }
        endpoint
    };
    let spec = json!({
        "selector": {"matchLabels": names.tenant_selector()},
        "podMetricsEndpoints": paths.iter().enumerate().map(endpoint).collect::<Vec<_>>(),
    });
    let mut monitor = DynamicObject::new(&names.tenant, &monitor_kind().resource).data(json!({"spec": spec}));
    // A Prometheus picks its monitors by label, so this object gets the Tenant's own.
    let labels = common::objects::metadata::labels(&valid.tenant.metadata.labels, &names.tenant_selector());
    monitor.metadata = ObjectMeta { labels, ..child_of(valid.tenant, &names.tenant) };

    let (token, trusted) = (inputs.root.as_ref().map(token).unwrap_or_default(), inputs.tls.trusted.to_pem());
    (monitor, secret(valid, &secret_name, [("token", token.as_bytes()), ("ca.crt", trusted.as_bytes())]))
}

/// A JSON Web Token that MinIO accepts for its metrics.
fn token(root: &Credentials) -> String {
    let parts = [
        json!({"alg": "HS512", "typ": "JWT"}),
        json!({"exp": TOKEN_EXPIRY, "iss": "prometheus", "sub": root.user}),
    ];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let signature =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA512, root.password.as_bytes()), signed.as_bytes());
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
}
