//! Gets certificates signed by the cluster.

use std::{collections::HashMap, sync::Arc, time::Duration};

use common::{
    api::Key,
    cache::{Caches, Watch},
    objects::{
        metadata::{annotation, map},
        prune::{Consent, Deletion, Wanted, prune},
        text::digest,
        write,
    },
    pki::{Certificate, KeyError, PrivateKey, Subject},
    process::Runtime,
    reconcile::{Class, Failure, Pass},
};
use k8s_openapi::{
    ByteString,
    api::certificates::v1::{
        CertificateSigningRequest as Request, CertificateSigningRequestCondition,
        CertificateSigningRequestSpec,
    },
    jiff::{SignedDuration, Timestamp},
};
use kube::core::ObjectMeta;
use parking_lot::Mutex;

/// On a signing request: the Secret that it is for.
const FOR_SECRET: &str = "ballast.dev/for-secret";
/// The default signer insists on this form, though we never ask for a client certificate.
pub const NODE_PREFIX: &str = "system:node:";
pub const NODE_GROUP: &str = "system:nodes";

pub struct Application<'a> {
    pub owner: &'a Key,
    /// Where the pair is to be stored.
    pub secret: &'a Key,
    /// Of the signing request.
    pub name: &'a str,
    pub subject: &'a Subject,
    pub waiting_reason: &'static str,
}

/// A key whose request is out. It exists nowhere else: after a restart we start again.
struct Pending {
    subject: Subject,
    key_pem: String,
    request_pem: String,
}

pub struct Signer {
    signer: String,
    requests: Caches<(), Request>,
    pending: Mutex<HashMap<Key, HashMap<String, Arc<Pending>>>>,
}

impl Signer {
    pub fn new(runtime: &Runtime, signer: &str) -> Self {
        Self { signer: signer.to_owned(), requests: runtime.caches(), pending: Mutex::default() }
    }

    pub fn forget(&self, owner: &Key) {
        self.pending.lock().remove(owner);
    }

    /// The pair has been stored.
    pub fn finish(&self, owner: &Key, secret: &str) {
        let mut pending = self.pending.lock();
        if pending.get_mut(owner).is_some_and(|orders| orders.remove(secret).is_some() && orders.is_empty()) {
            pending.remove(owner);
        }
    }

    /// Returns the certificate and its key, or says what it waits for.
    pub async fn sign(&self, pass: &Pass, order: &Application<'_>) -> Result<(Vec<u8>, Vec<u8>), Failure> {
        let (pending, name) = (self.pending_for(order)?, order.name);
        let requests = self.requests.get(pass, (), Watch::all);
        let for_secret = order.secret.to_string();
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
        &Application { owner, secret, subject, .. }: &Application<'_>,
    ) -> Result<Arc<Pending>, Failure> {
        let mut all = self.pending.lock();
        let orders = all.entry(owner.clone()).or_default();
        if let Some(pending) = orders.get(&secret.name).filter(|pending| pending.subject == *subject) {
            return Ok(pending.clone());
        }
        let key = PrivateKey::generate().map_err(key_failure)?;
        let pending = Arc::new(Pending {
            subject: subject.clone(),
            request_pem: key.request(subject).map_err(key_failure)?,
            key_pem: key.to_pem(),
        });
        orders.insert(secret.name.clone(), pending.clone());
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
        message: Some("tenant-controller made this request, for names that it has checked".to_owned()),
        ..CertificateSigningRequestCondition::default()
    }
}

pub fn key_failure(error: KeyError) -> Failure {
    Failure::new(Class::Fault, "KeyGenerationFailed", error)
}

/// At four fifths of its life.
pub fn renewal_time(leaf: &Certificate) -> Timestamp {
    leaf.not_after.checked_sub(leaf.not_after.duration_since(leaf.not_before) / 5).unwrap_or(Timestamp::MIN)
}

/// At least a minute: a signer's own CA may be about to expire, and its certificates then are due at once.
pub fn until_renewal(due: Timestamp, now: Timestamp) -> Duration {
    due.duration_since(now).max(SignedDuration::from_mins(1)).unsigned_abs()
}
