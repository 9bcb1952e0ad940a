//! Resolves every reference of a Tenant. Planning takes only the result, so nothing is ever
//! rendered from a Secret that is not there.

use common::{
    objects::{
        secret::{SecretValue, Unresolved},
        text::{digest, sha256},
    },
    reconcile::Failure,
};
use k8s_openapi::{api::core::v1::EnvVar, jiff::Timestamp};

use super::{
    observe::Observed,
    tls_files::TlsFiles,
    validate::{Valid, invalid},
    variables::Variables,
};
use crate::minio::Credentials;

pub struct Inputs {
    /// `spec.env`, overridden by the user's `config.env`.
    pub variables: Variables,
    /// The entries of `spec.env` that only the kubelet can resolve.
    pub container_env: Vec<EnvVar>,
    pub root: Option<Credentials>,
    pub tls: TlsFiles,
    pub kes: KesInputs,
}

#[derive(Default)]
pub struct KesInputs {
    /// How KES knows the server: the SHA-256 of its public key.
    pub identity: String,
    /// Changes with KES's configuration, and gives none of it away.
    pub digest: String,
}

pub struct Incomplete {
    pub failures: Vec<Failure>,
    /// What could be resolved. It is fit to show, and never to apply.
    pub for_display: Inputs,
}

impl From<Box<Incomplete>> for Failure {
    fn from(incomplete: Box<Incomplete>) -> Self {
        Self::worst(incomplete.failures)
            .err()
            .unwrap_or_else(|| Self::blocked("SecretMissing", "an input is missing"))
    }
}

/// Collects what is wrong, so that the user hears of it all at once.
pub struct Resolver<'a> {
    pub valid: &'a Valid<'a>,
    pub observed: &'a Observed,
    pub now: Timestamp,
    failures: Vec<Failure>,
}

pub fn resolve(valid: &Valid<'_>, observed: &Observed, now: Timestamp) -> Result<Inputs, Box<Incomplete>> {
    let mut resolver = Resolver { valid, observed, now, failures: Vec::new() };
    let file = resolver.configuration();
    let (from_spec, container_env) = resolver.env();
    let variables = from_spec.overridden_by(&file);
    let root = resolver.root_credentials(&variables);
    let tls = TlsFiles::resolve(&mut resolver);
    let kes = resolver.kes(&tls);
    let inputs = Inputs { variables, container_env, root, tls, kes };
    if resolver.failures.is_empty() {
        Ok(inputs)
    } else {
        Err(Box::new(Incomplete { failures: resolver.failures, for_display: inputs }))
    }
}

impl Resolver<'_> {
    pub fn check<T>(&mut self, field: &str, result: Result<T, impl Into<Failure>>) -> Option<T> {
        result.map_err(|failure| self.failures.push(failure.into().context(field))).ok()
    }

    pub fn secret(&self, name: &str, key: &str) -> Result<SecretValue, Unresolved> {
        self.observed.secrets.value(&self.valid.names.key(name), key)
    }

    fn configuration(&mut self) -> Variables {
        let name = &self.valid.spec.configuration.name;
        if name.is_empty() {
            return Variables::default();
        }
        let parsed = self.secret(name, "config.env").map_err(Failure::from).and_then(|file| {
            Variables::parse(file.expose()).map_err(|error| {
                Failure::blocked(
                    "ConfigurationInvalid",
                    format!("Secret {}, key config.env: {error}", self.valid.names.key(name)),
                )
            })
        });
        self.check("spec.configuration", parsed).unwrap_or_default()
    }

    fn env(&mut self) -> (Variables, Vec<EnvVar>) {
        let (mut variables, mut for_kubelet) = (Variables::default(), Vec::new());
        for (index, variable) in self.valid.spec.env.iter().enumerate() {
            let set = self.value_of(variable, &mut for_kubelet).and_then(|value| match value {
                Some(value) => variables
                    .set(&variable.name, &value)
                    .map_err(|error| Failure::blocked("ConfigurationInvalid", error)),
                None => Ok(()),
            });
            self.check(&format!("spec.env[{index}]"), set);
        }
        (variables, for_kubelet)
    }

    /// `None` for an optional value that is absent, and for one that is left to the kubelet.
    fn value_of(&self, variable: &EnvVar, for_kubelet: &mut Vec<EnvVar>) -> Result<Option<String>, Failure> {
        let Some(source) = &variable.value_from else {
            return Ok(Some(variable.value.clone().unwrap_or_default()));
        };
        if let Some(reference) = &source.secret_key_ref {
            return match self.secret(&reference.name, &reference.key) {
                Err(_) if reference.optional == Some(true) => Ok(None),
                value => String::from_utf8(value?.expose().to_vec()).map(Some).map_err(|_| {
                    Failure::blocked(
                        "ConfigurationInvalid",
                        format!("the value of {} is not UTF-8 text", variable.name),
                    )
                }),
            };
        }
        if let Some(reference) = &source.config_map_key_ref {
            let value = self
                .observed
                .config_maps
                .get(&reference.name)
                .and_then(|found| found.data.as_ref()?.get(&reference.key));
            let missing = format!(
                "ConfigMap {} or its key {:?} does not exist; create it",
                self.valid.names.key(&reference.name),
                reference.key
            );
            return if value.is_some() || reference.optional == Some(true) {
                Ok(value.cloned())
            } else {
                Err(Failure::blocked("ConfigMapMissing", missing))
            };
        }
        if source.field_ref.as_ref().is_some_and(|field| field.field_path == "metadata.namespace") {
            return Ok(Some(self.valid.names.namespace.clone()));
        }
        if variable.name.starts_with("MINIO_")
            && self.valid.spec.pools.iter().map(|pool| pool.servers).sum::<i32>() > 1
        {
            return Err(invalid(
                &variable.name,
                "it could differ from pod to pod, and servers whose MINIO_ variables differ do not start",
            ));
        }
        for_kubelet.push(variable.clone());
        Ok(None)
    }

    fn root_credentials(&mut self, variables: &Variables) -> Option<Credentials> {
        // A Secret that is missing has been named already.
        if !self.failures.is_empty() {
            return None;
        }
        let place = match self.valid.spec.configuration.name.as_str() {
            "" => "a Secret's key config.env, and name the Secret here".to_owned(),
            name => format!("Secret {}, key config.env", self.valid.names.key(name)),
        };
        let fix = match variables.root_credentials() {
            Some(root) if root.user.len() >= 3 && root.password.len() >= 8 => return Some(root),
            Some(_) => format!(
                "MinIO needs a root user of 3 characters and a password of 8; lengthen them in {place}"
            ),
            None => format!("set MINIO_ROOT_USER and MINIO_ROOT_PASSWORD in {place}"),
        };
        self.check("spec.configuration", Err(Failure::blocked("CredentialsMissing", fix)))
    }

    fn kes(&mut self, tls: &TlsFiles) -> KesInputs {
        let Some(kes) = &self.valid.spec.kes else { return KesInputs::default() };
        let configuration =
            self.check("spec.kes.kesSecret", self.secret(&kes.kes_secret.name, "server-config.yaml"));
        if !kes.gcp_credential_secret_name.is_empty() {
            self.check(
                "spec.kes.gcpCredentialSecretName",
                self.secret(&kes.gcp_credential_secret_name, "config"),
            );
        }
        if let Some(reference) = &kes.client_cert_secret {
            self.check(
                "spec.kes.clientCertSecret",
                self.observed.secrets.get(&self.valid.names.key(&reference.name)),
            );
        }
        let client = tls.kes_client.as_ref();
        // Pods show the digest to more people than may read the Secret, so a private key salts it.
        let salt = client.and_then(|pair| self.secret(&pair.secret, pair.private_key).ok());
        KesInputs {
            identity: client
                .and_then(|pair| pair.chain.first())
                .map(|leaf| sha256(&leaf.public_key))
                .unwrap_or_default(),
            digest: digest(
                [salt, configuration]
                    .iter()
                    .flatten()
                    .flat_map(SecretValue::expose)
                    .copied()
                    .collect::<Vec<_>>(),
            ),
        }
    }
}
