//! Verifies a tenant's servers. There is no way to turn it off.

use std::sync::{Arc, LazyLock};

use common::pki::Certificate;
use k8s_openapi::jiff::Timestamp;
use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(aws_lc_rs::default_provider()));
static PUBLIC_ROOTS: LazyLock<RootCertStore> =
    LazyLock::new(|| store(rustls_native_certs::load_native_certs().certs));

/// Accepts a server that the tenant's CAs or the public ones vouch for, or that shows one of the
/// tenant's own certificates: such a one may name only outside domains, and have no CA at hand.
pub(super) fn config<'a>(
    trusted: impl IntoIterator<Item = &'a Certificate>,
    own: &[Certificate],
) -> Result<ClientConfig, Error> {
    let verifier = Verifier {
        roots: store(trusted.into_iter().map(der)),
        own: own.iter().map(|c| der(c).into_owned()).collect(),
    };
    let builder =
        ClientConfig::builder_with_provider(PROVIDER.clone()).with_safe_default_protocol_versions()?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

/// Whether a peer that trusts only `anchor` accepts the chain, leaf first.
pub fn vouches(anchor: &Certificate, chain: &[Certificate], now: Timestamp) -> bool {
    let may_have_signed = || chain.iter().any(|link| link.issuer == anchor.subject);
    chain.first() == Some(anchor) || may_have_signed() && leads_to(&store([der(anchor)]), chain, now)
}

pub fn is_publicly_trusted(chain: &[Certificate], now: Timestamp) -> bool {
    leads_to(&PUBLIC_ROOTS, chain, now)
}

fn leads_to(roots: &RootCertStore, chain: &[Certificate], now: Timestamp) -> bool {
    let Some(leaf) = chain.first() else { return false };
    // Who signed it does not depend on whether it has expired.
    let then = now.max(leaf.not_before).min(leaf.not_after);
    let then = UnixTime::since_unix_epoch(then.as_duration().unsigned_abs());
    let issuers: Vec<_> = chain.iter().skip(1).map(der).collect();
    verify_chain(roots, &der(leaf), &issuers, then).is_ok()
}

fn verify_chain(
    roots: &RootCertStore,
    leaf: &CertificateDer<'_>,
    issuers: &[CertificateDer<'_>],
    now: UnixTime,
) -> Result<(), Error> {
    let algorithms = PROVIDER.signature_verification_algorithms.all;
    verify_server_cert_signed_by_trust_anchor(
        &ParsedCertificate::try_from(leaf)?,
        roots,
        issuers,
        now,
        algorithms,
    )
}

fn der(certificate: &Certificate) -> CertificateDer<'_> {
    certificate.der().into()
}

fn store<'a>(certificates: impl IntoIterator<Item = CertificateDer<'a>>) -> RootCertStore {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(certificates);
    store
}

#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    own: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        issuers: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.own.contains(leaf) {
            verify_chain(&self.roots, leaf, issuers, now)
                .or_else(|error| verify_chain(&PUBLIC_ROOTS, leaf, issuers, now).map_err(|_| error))?;
            verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signed, &PROVIDER.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, Issuer, KeyPair};

    use super::*;

    /// A CA, and a certificate for `minio.test` from it. All such CAs have the same subject.
    fn ca_and_leaf() -> (Certificate, Certificate) {
        let read = |made: rcgen::Certificate| common::pki::read(made.der()).unwrap().certificates.remove(0);
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let ca = read(params.self_signed(&key).unwrap());
        let leaf = CertificateParams::new(["minio.test".to_owned()]).unwrap();
        (ca, read(leaf.signed_by(&KeyPair::generate().unwrap(), &Issuer::new(params, key)).unwrap()))
    }

    #[test]
    fn a_namesake_of_the_issuer_does_not_vouch() {
        let ((ca, leaf), (namesake, _)) = (ca_and_leaf(), ca_and_leaf());
        assert!(vouches(&ca, std::slice::from_ref(&leaf), Timestamp::now()));
        assert!(!vouches(&namesake, &[leaf], Timestamp::now()));
    }

    #[test]
    fn a_server_needs_a_trusted_ca_and_its_name_or_to_be_the_tenants_own() {
        let ((ca, leaf), (other_ca, _)) = (ca_and_leaf(), ca_and_leaf());
        let accepts = |root: &Certificate, own: &[&Certificate], name: &'static str| {
            let verifier = Verifier {
                roots: store([der(root)]),
                own: own.iter().map(|c| der(c).into_owned()).collect(),
            };
            verifier
                .verify_server_cert(&der(&leaf), &[], &name.try_into().unwrap(), &[], UnixTime::now())
                .is_ok()
        };
        assert!(accepts(&ca, &[], "minio.test"));
        assert!(!accepts(&ca, &[], "other.test"));
        assert!(!accepts(&other_ca, &[], "minio.test"));
        assert!(accepts(&other_ca, &[&leaf], "other.test"));
    }
}
