//! Private keys and certificate signing requests.

use std::ops::Range;

use k8s_openapi::jiff::Timestamp;
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, KeyPair, PublicKeyData};
use x509_parser::time::ASN1Time;

use super::Certificate;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct KeyError(#[from] rcgen::Error);

/// Whom a certificate is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub common_name: String,
    pub organization: String,
    pub dns_names: Vec<String>,
}

pub struct PrivateKey(KeyPair);

impl PrivateKey {
    /// A P-256 key.
    pub fn generate() -> Result<Self, KeyError> {
        Ok(Self(KeyPair::generate()?))
    }

    pub fn generate_ed25519() -> Result<Self, KeyError> {
        Ok(Self(KeyPair::generate_for(&rcgen::PKCS_ED25519)?))
    }

    pub fn from_pem(pem: &[u8]) -> Result<Self, KeyError> {
        Ok(Self(KeyPair::from_pem(&String::from_utf8_lossy(pem))?))
    }

    /// PKCS#8.
    pub fn to_pem(&self) -> String {
        self.0.serialize_pem()
    }

    pub fn belongs_to(&self, certificate: &Certificate) -> bool {
        certificate.public_key == self.0.subject_public_key_info()
    }

    /// A client certificate, in PEM.
    pub fn self_signed(&self, common_name: &str, validity: Range<Timestamp>) -> Result<String, KeyError> {
        let time =
            |time: Timestamp| ASN1Time::from_timestamp(time.as_second()).map(|time| time.to_datetime());
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, common_name);
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.not_before = time(validity.start).map_err(|_| rcgen::Error::Time)?;
        params.not_after = time(validity.end).map_err(|_| rcgen::Error::Time)?;
        Ok(params.self_signed(&self.0)?.pem())
    }

    /// A signing request, in PEM.
    pub fn request(&self, subject: &Subject) -> Result<String, KeyError> {
        let mut params = CertificateParams::new(subject.dns_names.clone())?;
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::OrganizationName, &subject.organization);
        params.distinguished_name.push(DnType::CommonName, &subject.common_name);
        Ok(params.serialize_request(&self.0)?.pem()?)
    }
}
