use base64::{Engine, engine::general_purpose::STANDARD};
use k8s_openapi::jiff::Timestamp;
use x509_parser::{
    extensions::{GeneralName, ParsedExtension},
    prelude::X509Certificate,
};

use crate::objects::text::sha256;

/// A certificate that parsed in full.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    der: Vec<u8>,
    /// The SHA-256 of the DER, in hex.
    pub sha256: String,
    pub subject: String,
    pub issuer: String,
    /// In decimal.
    pub serial: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub dns_names: Vec<String>,
    /// The DER of the SubjectPublicKeyInfo.
    pub public_key: Vec<u8>,
    /// Names its key, and its issuer's, in hex.
    pub key_id: Option<String>,
    pub issuer_key_id: Option<String>,
    is_ca: bool,
}

impl Certificate {
    pub(super) fn new(der: &[u8], parsed: &X509Certificate<'_>) -> Self {
        // RFC 5280's "never expires" lies just past the end of our clock.
        let time = |time: x509_parser::time::ASN1Time| {
            Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
        };
        let alternative_names = parsed.subject_alternative_name().ok().flatten();
        let names = alternative_names.iter().flat_map(|extension| &extension.value.general_names);
        let dns_name = |name: &GeneralName<'_>| match name {
            GeneralName::DNSName(name) => Some((*name).to_owned()),
            _ => None,
        };
        let extensions = || parsed.extensions().iter().map(|extension| extension.parsed_extension());
        Self {
            der: der.to_vec(),
            sha256: sha256(der),
            subject: parsed.subject().to_string(),
            issuer: parsed.issuer().to_string(),
            serial: x509_parser::num_bigint::BigInt::from_signed_bytes_be(parsed.raw_serial()).to_string(),
            not_before: time(parsed.validity().not_before),
            not_after: time(parsed.validity().not_after),
            dns_names: names.filter_map(dns_name).collect(),
            public_key: parsed.public_key().raw.to_vec(),
            key_id: extensions().find_map(|extension| match extension {
                ParsedExtension::SubjectKeyIdentifier(id) => Some(hex::encode(id.0)),
                _ => None,
            }),
            issuer_key_id: extensions().find_map(|extension| match extension {
                ParsedExtension::AuthorityKeyIdentifier(authority) => {
                    Some(hex::encode(authority.key_identifier.as_ref()?.0))
                }
                _ => None,
            }),
            is_ca: parsed.is_ca(),
        }
    }

    pub fn der(&self) -> &[u8] {
        &self.der
    }

    /// A CA, or self-issued: version 1 roots and self-signed servers do not say that they are CAs.
    pub fn is_anchor(&self) -> bool {
        self.is_ca || self.subject == self.issuer
    }

    /// Encoded afresh, so nothing that stood beside the certificate can come along.
    pub fn to_pem(&self) -> String {
        let lines: String = self.der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    }
}
