//! The key pairs that a tenant's pods mount, and the CAs that its servers trust.

use std::collections::BTreeSet;

use common::{
    objects::text::digest,
    pki::{self, Bundle, CERTIFICATE_KEYS, Certificate, SourceError},
    reconcile::Failure,
};
use k8s_openapi::jiff::Timestamp;

use super::{inputs::Resolver, observe::CLUSTER_CA};
use crate::{api::CertificateReference, minio::tls};

/// A certificate and its key in a Secret.
pub struct Pair {
    pub secret: String,
    pub certificate: &'static str,
    pub private_key: &'static str,
    /// The key whose content peers are to trust.
    pub trust: &'static str,
    /// Leaf first. Empty while the Secret is absent.
    pub chain: Vec<Certificate>,
    pub is_generated: bool,
}

pub struct Authority {
    pub secret: String,
    pub key: &'static str,
    pub certificates: Vec<Certificate>,
}

pub struct TlsFiles {
    /// The external ones, then the automatic one.
    pub serving: Vec<Pair>,
    pub clients: Vec<Pair>,
    pub authorities: Vec<Authority>,
    pub kes_client: Option<Pair>,
    pub kes_serving: Option<Pair>,
    /// All that the servers trust beyond the public roots. They read it only at start.
    pub trusted: Bundle,
    /// The chain that servers show to each other.
    peer_chain: Vec<Certificate>,
}

/// Stands for a set of trusted certificates in a pod's annotation.
#[derive(Clone, Debug, PartialEq)]
pub struct Fingerprints(pub String);

impl TlsFiles {
    pub fn resolve(resolver: &mut Resolver<'_>) -> Self {
        let (spec, names) = (resolver.valid.spec, &resolver.valid.names);
        let automatic = resolver.valid.auto_cert.then(|| names.tls_secret());
        let mut everything = Bundle::default();
        let mut pairs = |field: &str,
                         references: &[CertificateReference],
                         generated: Option<String>,
                         is_trusted: fn(&Pair) -> bool| {
            let mut pairs: Vec<_> =
                references.iter().map(|reference| pair(resolver, field, reference, false)).collect();
            pairs.extend(generated.map(|name| {
                pair(resolver, field, &CertificateReference { name, type_: String::new() }, true)
            }));
            for pair in pairs.iter().filter(|pair| is_trusted(pair) && !pair.chain.is_empty()) {
                everything.extend(certificates(resolver, field, &pair.secret));
            }
            pairs
        };
        let serving = pairs("spec.externalCertSecret", &spec.external_cert_secret, automatic, |_| true);
        let clients =
            pairs("spec.externalClientCertSecrets", &spec.external_client_cert_secrets, None, |pair| {
                pair.trust == "ca.crt"
            });
        let (mut kes_client, mut kes_serving) = (None, None);
        if let Some(kes) = &spec.kes {
            let (client, server) = (&spec.external_client_cert_secret, &kes.external_cert_secret);
            kes_client = pairs(
                "spec.externalClientCertSecret",
                client.as_slice(),
                client.is_none().then(|| names.client_tls_secret()),
                |_| false,
            )
            .pop();
            kes_serving = pairs(
                "spec.kes.externalCertSecret",
                server.as_slice(),
                server.is_none().then(|| names.kes_tls_secret()),
                |_| true,
            )
            .pop();
        }
        let authorities: Vec<_> =
            spec.external_ca_cert_secret.iter().map(|reference| authority(resolver, reference)).collect();
        let cluster_ca = resolver
            .observed
            .config_maps
            .get(CLUSTER_CA)
            .and_then(|found| found.data.as_ref()?.get("ca.crt"));
        everything.extend(
            cluster_ca
                .and_then(|pem| pki::read(pem.as_bytes()).ok())
                .into_iter()
                .flat_map(|read| read.certificates),
        );

        // A leaf is trusted only where no CA vouches for it, or each renewal would restart the pods.
        let mut trusted = Bundle::default();
        trusted.extend(everything.certificates().filter(|certificate| certificate.is_anchor()).cloned());
        trusted.extend(authorities.iter().flat_map(|authority| authority.certificates.clone()));
        let is_vouched_for = |chain: &[Certificate]| {
            trusted.certificates().any(|anchor| tls::vouches(anchor, chain, resolver.now))
        };
        let pins: Vec<_> = serving
            .iter()
            .chain(&kes_serving)
            .filter(|pair| !is_vouched_for(&pair.chain))
            .filter_map(|pair| pair.chain.first().cloned())
            .collect();
        trusted.extend(pins);

        let peer = names.pod_host("any");
        let names_peers = |pair: &&Pair| {
            pair.chain.first().is_some_and(|leaf| leaf.dns_names.iter().any(|name| covers(name, &peer)))
        };
        let peer_chain = serving
            .iter()
            .find(names_peers)
            .or(serving.first())
            .map(|pair| pair.chain.clone())
            .unwrap_or_default();
        Self { serving, clients, authorities, kes_client, kes_serving, trusted, peer_chain }
    }

    pub fn pairs(&self) -> impl Iterator<Item = &Pair> {
        self.serving.iter().chain(&self.clients).chain(&self.kes_client).chain(&self.kes_serving)
    }

    /// Each certificate and its key, and the Secrets that are mounted for them.
    pub fn fingerprints(&self) -> Fingerprints {
        let of_certificates = self
            .trusted
            .certificates()
            .flat_map(|anchor| [Some(short_fingerprint(anchor)), anchor.key_id.as_ref().map(digest)]);
        let of_mounts = self
            .authorities
            .iter()
            .enumerate()
            .map(|(index, ca)| digest(format!("{index} {} {}", ca.secret, ca.key)));
        Fingerprints(
            Vec::from_iter(of_certificates.flatten().chain(of_mounts).collect::<BTreeSet<_>>()).join(","),
        )
    }

    /// Whether a server that started with `old` refuses what its peers show now.
    pub fn cuts_off(&self, old: &Fingerprints, now: Timestamp) -> bool {
        let mut known =
            self.trusted.certificates().filter(|anchor| old.0.contains(&short_fingerprint(anchor)));
        // The issuer may have left the trusted set since, and then only its key's name tells.
        let mut issuers = self.peer_chain.iter().filter_map(|link| link.issuer_key_id.as_ref());
        !self.peer_chain.is_empty()
            && !issuers.any(|key_id| old.0.contains(&digest(key_id)))
            && !known.any(|anchor| tls::vouches(anchor, &self.peer_chain, now))
            && !tls::is_publicly_trusted(&self.peer_chain, now)
    }
}

fn short_fingerprint(certificate: &Certificate) -> String {
    digest(certificate.der())
}

fn covers(pattern: &str, host: &str) -> bool {
    pattern == host
        || pattern
            .strip_prefix("*.")
            .is_some_and(|parent| host.split_once('.').is_some_and(|(_, rest)| rest == parent))
}

/// The keys that the reference's type asks for: certificate, private key, and what to trust.
fn preferred_keys(reference: &CertificateReference) -> [&'static str; 3] {
    match reference.type_.as_str() {
        "kubernetes.io/tls" => ["tls.crt", "tls.key", "tls.crt"],
        "cert-manager.io/v1" | "cert-manager.io/v1alpha2" => ["tls.crt", "tls.key", "ca.crt"],
        _ => ["public.crt", "private.key", "public.crt"],
    }
}

/// A missing key would keep the pod from starting, so any other that the Secret has stands in.
fn present(
    resolver: &Resolver<'_>,
    secret: &str,
    preferred: &'static str,
    others: &[&'static str],
) -> &'static str {
    [preferred].iter().chain(others).find(|key| resolver.secret(secret, key).is_ok()).unwrap_or(&preferred)
}

fn pair(
    resolver: &mut Resolver<'_>,
    field: &str,
    reference: &CertificateReference,
    is_generated: bool,
) -> Pair {
    let (secret, [certificate, private_key, trust]) = (reference.name.clone(), preferred_keys(reference));
    let certificate = present(resolver, &secret, certificate, &["public.crt", "tls.crt"]);
    let private_key = present(resolver, &secret, private_key, &["private.key", "tls.key"]);
    let trust = present(resolver, &secret, trust, &[certificate]);
    let read = || -> Result<_, Failure> {
        resolver.secret(&secret, private_key)?;
        let contents = pki::read(resolver.secret(&secret, certificate)?.expose());
        let object = format!("Secret {}", resolver.valid.names.key(&secret));
        let contents = contents.map_err(|cause| SourceError::Unreadable {
            object: object.clone(),
            key: certificate.to_owned(),
            cause,
        })?;
        // The server is stricter than our reader, and would not start.
        match contents.warnings.first() {
            Some(warning) => Err(Failure::blocked(
                "CertificateUnreadable",
                format!("{object}, key {certificate}: {warning}; MinIO takes only PEM certificates there"),
            )),
            None => Ok(contents.certificates),
        }
    };
    // One that we generate is the issuer's to mend.
    let read = read();
    let chain = if is_generated { read.ok() } else { resolver.check(field, read) };
    Pair { secret, certificate, private_key, trust, chain: chain.unwrap_or_default(), is_generated }
}

fn authority(resolver: &mut Resolver<'_>, reference: &CertificateReference) -> Authority {
    let [.., preferred] = preferred_keys(reference);
    let key = present(resolver, &reference.name, preferred, &CERTIFICATE_KEYS);
    let mut all = Bundle::default();
    all.extend(certificates(resolver, "spec.externalCaCertSecret", &reference.name));
    Authority {
        secret: reference.name.clone(),
        key,
        certificates: all.anchors().certificates().cloned().collect(),
    }
}

fn certificates(resolver: &mut Resolver<'_>, field: &str, secret: &str) -> Vec<Certificate> {
    let read = pki::read_secret(&resolver.observed.secrets, &resolver.valid.names.key(secret));
    resolver.check(field, read).iter().flat_map(Bundle::certificates).cloned().collect()
}
