//! Keeps a tenant's key pairs, and renews them in place, so that there is no moment without one.

use common::{
    api::Key,
    cache::Cache,
    objects::{
        Fit, apply,
        metadata::{Map, annotation, map},
        secret::Secrets,
        text::digest,
    },
    pki::{self, Certificate, PrivateKey, Subject},
    reconcile::{Failure, Pass},
};
use k8s_openapi::{
    api::core::v1::Secret,
    jiff::{SignedDuration, Timestamp},
};

use super::{render, validate::Valid};
use crate::signer::{Application, Signer, key_failure, renewal_time, until_renewal};

/// On a generated Secret: a digest of the subject that its certificate was asked for.
const SUBJECT: &str = "ballast.dev/subject";
const CLIENT_VALIDITY: SignedDuration = SignedDuration::from_hours(365 * 24);

/// A Secret with a key pair that the controller keeps.
pub struct Order {
    pub secret: String,
    pub labels: Map,
    /// The signing request's name and subject. Without one, the certificate signs itself.
    pub request: Option<(String, Subject)>,
    /// The reason in `Ready` while there is no certificate yet.
    pub waiting_reason: &'static str,
}

/// What a Secret holds, if it is a pair that belongs together.
struct Held {
    key: PrivateKey,
    leaf: Certificate,
    certificate_pem: Vec<u8>,
    key_pem: Vec<u8>,
}

impl Order {
    fn held(&self, valid: &Valid<'_>, secrets: &Secrets) -> Option<Held> {
        let value = |key| Some(secrets.value(&valid.names.key(&self.secret), key).ok()?.expose().to_vec());
        let (certificate_pem, key_pem) = (value("public.crt")?, value("private.key")?);
        let leaf = pki::read(&certificate_pem).ok()?.certificates.into_iter().next()?;
        let key = PrivateKey::from_pem(&key_pem).ok().filter(|key| key.belongs_to(&leaf))?;
        Some(Held { key, leaf, certificate_pem, key_pem })
    }

    fn subject_digest(&self) -> Option<String> {
        let (_, Subject { common_name, organization, dns_names }) = self.request.as_ref()?;
        Some(digest(format!("{common_name}\n{organization}\n{}", dns_names.join("\n"))))
    }

    /// When a new certificate is needed.
    pub fn due(&self, valid: &Valid<'_>, secrets: &Secrets) -> Timestamp {
        let Some(Held { leaf, .. }) = self.held(valid, secrets) else { return Timestamp::MIN };
        let recorded = secrets
            .get(&valid.names.key(&self.secret))
            .ok()
            .and_then(|secret| annotation(&secret.metadata, SUBJECT));
        let has_its_names = match (recorded, &self.request) {
            (Some(recorded), _) => Some(recorded) == self.subject_digest().as_deref(),
            // The MinIO Operator's is good as long as it covers our names.
            (None, request) => request
                .iter()
                .flat_map(|(_, subject)| &subject.dns_names)
                .all(|name| leaf.dns_names.contains(name)),
        };
        if has_its_names { renewal_time(&leaf) } else { Timestamp::MIN }
    }

    pub fn to_secret(&self, valid: &Valid<'_>, certificate: &[u8], key: &[u8]) -> Secret {
        let mut secret =
            render::secret(valid, &self.secret, [("public.crt", certificate), ("private.key", key)]);
        secret.metadata.labels = Some(self.labels.clone());
        secret.metadata.annotations = self.subject_digest().map(|subject| map([(SUBJECT, &subject)]));
        secret
    }

    /// Leaves the order's Secret current in `secrets`, or says what it waits for.
    pub async fn keep(
        &self,
        pass: &Pass,
        cache: &Cache<Secret>,
        valid: &Valid<'_>,
        signer: &Signer,
        secrets: &mut Secrets,
    ) -> Result<(), Failure> {
        let tenant = Key::of(&valid.tenant.metadata);
        let (certificate, key) = match (self.held(valid, secrets), &self.request) {
            (Some(held), _) if self.due(valid, secrets) > pass.now() => (held.certificate_pem, held.key_pem),
            (_, Some((name, subject))) => {
                // Before anything is signed: the Secret may be someone else's.
                common::objects::difference(pass, cache, &self.to_secret(valid, &[], &[])).await?;
                let secret = valid.names.key(&self.secret);
                signer
                    .sign(
                        pass,
                        &Application {
                            owner: &tenant,
                            secret: &secret,
                            name,
                            subject,
                            waiting_reason: self.waiting_reason,
                        },
                    )
                    .await?
            }
            // KES knows the server by its key, so a renewal keeps that.
            (held, None) => {
                let key = held
                    .map_or_else(PrivateKey::generate_ed25519, |held| Ok(held.key))
                    .map_err(key_failure)?;
                let from = pass.now().checked_sub(SignedDuration::from_mins(5)).unwrap_or(pass.now());
                let certificate = key.self_signed(
                    &valid.names.tenant,
                    from..from.checked_add(CLIENT_VALIDITY).unwrap_or(from),
                );
                (certificate.map_err(key_failure)?.into_bytes(), key.to_pem().into_bytes())
            }
        };
        secrets
            .update(apply(pass, cache, self.to_secret(valid, &certificate, &key), Fit::Shared).await?.object);
        signer.finish(&tenant, &self.secret);
        pass.again_after(until_renewal(self.due(valid, secrets), pass.now()));
        Ok(())
    }
}
