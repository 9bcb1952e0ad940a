//! Gets certificates signed, and renews them in place, so that there is no moment without one.

use std::{collections::HashMap, sync::Arc, time::Duration};

use common::{
    api::Key,
    cache::{Cache, Caches, Watch},
    objects::{
        Fit, apply,
        metadata::{Map, annotation, map},
        prune::{Consent, Deletion, Wanted, prune},
        secret::Secrets,
        text::digest,
        write,
    },
    pki::{self, Certificate, KeyError, PrivateKey, Subject},
    process::Runtime,
    reconcile::{Class, Failure, Pass},
};
use k8s_openapi::{
    ByteString,
    api::{
        certificates::v1::{
            CertificateSigningRequest as Request, CertificateSigningRequestCondition,
            CertificateSigningRequestSpec,
        },
        core::v1::Secret,
    },
    jiff::{SignedDuration, Timestamp},
};
use kube::core::ObjectMeta;
use parking_lot::Mutex;

use super::{render, validate::Valid};

/// On a generated Secret: a digest of the subject that its certificate was asked for.
const SUBJECT: &str = "ballast.dev/subject";
/// On a signing request: the Secret that it is for.
const FOR_SECRET: &str = "ballast.dev/for-secret";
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

/// A key whose request is out. It exists nowhere else: after a restart we start again.
struct Pending {
    subject: Subject,
    key_pem: String,
    request_pem: String,
}

pub struct Issuer {
    signer: String,
    requests: Caches<(), Request>,
    pending: Mutex<HashMap<Key, HashMap<String, Arc<Pending>>>>,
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

    /// When a new certificate is needed: now, or at four fifths of this one's life.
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
        let fifth = leaf.not_after.duration_since(leaf.not_before) / 5;
        leaf.not_after.checked_sub(fifth).ok().filter(|_| has_its_names).unwrap_or(Timestamp::MIN)
    }

    pub fn to_secret(&self, valid: &Valid<'_>, certificate: &[u8], key: &[u8]) -> Secret {
        let mut secret =
            render::secret(valid, &self.secret, [("public.crt", certificate), ("private.key", key)]);
        secret.metadata.labels = Some(self.labels.clone());
        secret.metadata.annotations = self.subject_digest().map(|subject| map([(SUBJECT, &subject)]));
        secret
    }
}

impl Issuer {
    pub fn new(runtime: &Runtime, signer: &str) -> Self {
        Self { signer: signer.to_owned(), requests: runtime.caches(), pending: Mutex::default() }
    }

    pub fn forget(&self, tenant: &Key) {
        self.pending.lock().remove(tenant);
    }

    /// Leaves the order's Secret current in `secrets`, or says what it waits for.
    pub async fn keep(
        &self,
        pass: &Pass,
        cache: &Cache<Secret>,
        valid: &Valid<'_>,
        order: &Order,
        secrets: &mut Secrets,
    ) -> Result<(), Failure> {
        let (certificate, key) = match (order.held(valid, secrets), &order.request) {
            (Some(held), _) if order.due(valid, secrets) > pass.now() => (held.certificate_pem, held.key_pem),
            (_, Some((name, subject))) => {
                // Before anything is signed: the Secret may be someone else's.
                common::objects::difference(pass, cache, &order.to_secret(valid, &[], &[])).await?;
                self.sign(pass, valid, order, name, subject).await?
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
        secrets.update(
            apply(pass, cache, order.to_secret(valid, &certificate, &key), Fit::Shared).await?.object,
        );
        let mut pending = self.pending.lock();
        let tenant = Key::of(&valid.tenant.metadata);
        if pending
            .get_mut(&tenant)
            .is_some_and(|orders| orders.remove(&order.secret).is_some() && orders.is_empty())
        {
            pending.remove(&tenant);
        }
        // A signer's own CA may be about to expire, and its certificates then are due at once.
        let until_due =
            order.due(valid, secrets).duration_since(pass.now()).max(SignedDuration::from_mins(1));
        pass.again_after(Duration::try_from(until_due).unwrap_or(Duration::MAX));
        Ok(())
    }

    async fn sign(
        &self,
        pass: &Pass,
        valid: &Valid<'_>,
        order: &Order,
        name: &str,
        subject: &Subject,
    ) -> Result<(Vec<u8>, Vec<u8>), Failure> {
        let pending = self.pending_for(valid, order, subject)?;
        let requests = self.requests.get(pass, (), Watch::all);
        let for_secret = valid.names.key(&order.secret).to_string();
        let (mut key, is_anothers) = (Key::cluster(name), |live: &Request| {
            annotation(&live.metadata, FOR_SECRET).is_some_and(|other| other != for_secret)
        });
        // Tenant a-b in namespace c, and tenant a in namespace b-c, come to the same name.
        if requests.get(pass, &key).await?.is_some_and(|live| is_anothers(&live)) {
            key.name = format!("{name}-{}", digest(&for_secret));
        }
        let waiting = |class, what: String| {
            Err(Failure::new(class, order.waiting_reason, format!("CertificateSigningRequest {key} {what}")))
        };

        let live = match requests.get(pass, &key).await? {
            Some(live)
                if live.spec.request.0 == pending.request_pem.as_bytes()
                    && live.spec.signer_name == self.signer =>
            {
                live
            }
            // An earlier one, whose key is stored or lost. Only our own request is ever approved.
            Some(stale) => {
                let nothing = Wanted::nothing();
                prune(
                    pass,
                    &nothing,
                    Vec::from_iter(Deletion::of(requests.kind(), &stale.metadata, Consent::Marked)),
                )
                .await?;
                return waiting(Class::Race, "is being replaced".to_owned());
            }
            None => write::create(pass, &requests, &self.request(&key, &for_secret, &pending)).await?,
        };
        let status = live.status.clone().unwrap_or_default();
        let conditions = status.conditions.unwrap_or_default();
        if let Some(refusal) =
            conditions.iter().find(|condition| condition.type_ == "Denied" || condition.type_ == "Failed")
        {
            let cause = refusal.message.as_deref().unwrap_or(&refusal.type_);
            return waiting(
                Class::Blocked,
                format!("was not signed: {cause}; check --csr-signer, then delete the request"),
            );
        }
        if let Some(certificate) = status.certificate {
            return Ok((certificate.0, pending.key_pem.clone().into_bytes()));
        }
        if conditions.is_empty() {
            write::subresource_field(
                pass,
                &requests,
                &live.metadata,
                ("approval", "/status/conditions"),
                &[approval()],
            )
            .await?;
        }
        waiting(Class::Race, format!("waits for the signer {}", self.signer))
    }

    fn pending_for(
        &self,
        valid: &Valid<'_>,
        order: &Order,
        subject: &Subject,
    ) -> Result<Arc<Pending>, Failure> {
        let mut all = self.pending.lock();
        let orders = all.entry(Key::of(&valid.tenant.metadata)).or_default();
        if let Some(pending) = orders.get(&order.secret).filter(|pending| pending.subject == *subject) {
            return Ok(pending.clone());
        }
        let key = PrivateKey::generate().map_err(key_failure)?;
        let pending = Arc::new(Pending {
            subject: subject.clone(),
            request_pem: key.request(subject).map_err(key_failure)?,
            key_pem: key.to_pem(),
        });
        orders.insert(order.secret.clone(), pending.clone());
        Ok(pending)
    }

    fn request(&self, key: &Key, for_secret: &str, pending: &Pending) -> Request {
        Request {
            metadata: ObjectMeta {
                name: Some(key.name.clone()),
                annotations: Some(map([(FOR_SECRET, for_secret)])),
                ..ObjectMeta::default()
            },
            spec: CertificateSigningRequestSpec {
                request: ByteString(pending.request_pem.clone().into_bytes()),
                signer_name: self.signer.clone(),
                usages: Some(
                    ["digital signature", "key encipherment", "server auth"].map(str::to_owned).into(),
                ),
                ..CertificateSigningRequestSpec::default()
            },
            status: None,
        }
    }
}

fn approval() -> CertificateSigningRequestCondition {
    CertificateSigningRequestCondition {
        type_: "Approved".to_owned(),
        status: "True".to_owned(),
        reason: Some("TenantCertificate".to_owned()),
        message: Some("tenant-controller made this request, for names that the Tenant may have".to_owned()),
        ..CertificateSigningRequestCondition::default()
    }
}

fn key_failure(error: KeyError) -> Failure {
    Failure::new(Class::Fault, "KeyGenerationFailed", error)
}
