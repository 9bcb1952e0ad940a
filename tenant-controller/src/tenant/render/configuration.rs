//! The Secret from which the servers read their variables and their CAs.

use common::objects::{
    metadata::{annotation, map},
    text::digest,
};
use k8s_openapi::api::core::v1::Secret;

use super::secret;
use crate::tenant::{
    inputs::Inputs,
    names::{KES_PORT, S3_SERVICE},
    pools::Member,
    validate::{Valid, or},
    variables::{VariableError, Variables},
};

pub const CONFIG_KEY: &str = "config.env";
pub const TRUST_KEY: &str = "trusted.crt";
pub const ARGS: &str = "MINIO_ARGS";

const DIGEST: &str = "ballast.dev/peer-digest";
const UPDATE_KEY: &str = "RWTx5Zr1tiHQLwG9keckT0c45M3AGeHD6IvimQHpyRywVWGbP1aVSGav";

/// Counts the changes to what all servers must agree on: their image and their variables. Pods
/// carry the number. The digest stays on the Secret, since it would let others guess a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Generation {
    pub revision: u64,
    pub digest: String,
}

impl Generation {
    pub fn digest_of(image: &str, variables: &Variables) -> String {
        digest(format!("{image}\n{}", variables.to_file()))
    }

    pub fn recorded_on(secret: &Secret) -> Option<Self> {
        let revision = annotation(&secret.metadata, super::PEER_REVISION)?.parse().ok()?;
        Some(Self { revision, digest: annotation(&secret.metadata, DIGEST)?.to_owned() })
    }
}

/// The same as the MinIO Operator's helpers generate, so that its pods and ours can be peers.
pub fn generated_variables(valid: &Valid<'_>, members: &[Member]) -> Result<Variables, VariableError> {
    let (spec, names, scheme) = (valid.spec, &valid.names, valid.scheme());
    let members: Vec<_> = members.iter().filter(|member| member.has_joined).collect();
    let url = |domain: &str| {
        if domain.contains("://") { domain.to_owned() } else { format!("{scheme}://{domain}") }
    };
    let service_url = format!("{scheme}://{}:{}", names.host(S3_SERVICE), valid.service_port());
    let endpoints: Vec<_> =
        members.iter().map(|member| member.endpoints(valid, members.len() == 1)).collect();

    let mut variables = Variables::default();
    variables.set(ARGS, &endpoints.join(" "))?;
    variables.set("MINIO_UPDATE", "on")?;
    variables.set("MINIO_UPDATE_MINISIGN_PUBKEY", UPDATE_KEY)?;
    variables.set("MINIO_PROMETHEUS_JOB_ID", &super::monitor::job(valid))?;
    let first_domain = spec.features.domains.minio.iter().find(|domain| !domain.is_empty());
    variables.set("MINIO_SERVER_URL", &first_domain.map_or(service_url, |domain| url(domain)))?;
    if !valid.domains.is_empty() {
        variables.set("MINIO_DOMAIN", &valid.domains.join(","))?;
    }
    if !spec.features.domains.console.is_empty() {
        variables.set("MINIO_BROWSER_REDIRECT_URL", &url(&spec.features.domains.console))?;
    }
    if members.iter().any(|member| member.pool.runtime_class_name.as_deref() == Some("crun")) {
        variables.set("HOME", "/")?;
    }
    if let Some(kes) = &spec.kes {
        for (name, value) in [
            ("ENDPOINT", format!("https://{}:{KES_PORT}", names.host(&names.kes_service())).as_str()),
            ("CERT_FILE", "/tmp/certs/client.crt"),
            ("KEY_FILE", "/tmp/certs/client.key"),
            ("CA_PATH", "/tmp/certs/CAs/kes.crt"),
            ("CAPATH", "/tmp/certs/CAs/kes.crt"),
            ("KEY_NAME", or(&kes.key_name, "my-minio-key")),
        ] {
            variables.set(&format!("MINIO_KMS_KES_{name}"), value)?;
        }
    }
    Ok(variables)
}

pub fn server_secret(
    valid: &Valid<'_>,
    inputs: &Inputs,
    variables: &Variables,
    generation: &Generation,
) -> Secret {
    let (file, trusted) = (variables.to_file(), inputs.tls.trusted.to_pem());
    let mut secret = secret(
        valid,
        &valid.names.server_secret(),
        [(CONFIG_KEY, file.as_bytes()), (TRUST_KEY, trusted.as_bytes())],
    );
    secret.metadata.labels = Some(valid.names.tenant_selector());
    secret.metadata.annotations =
        Some(map([(super::PEER_REVISION, &generation.revision.to_string()), (DIGEST, &generation.digest)]));
    secret
}
