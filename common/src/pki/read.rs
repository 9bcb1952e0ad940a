//! Reads one value that holds certificates, and accounts for every block in it.
//!
//! PEM libraries skip without a word what does not start a line: a block after a BOM, after
//! indentation, or glued to the one before. So blocks are found here and decoded one at a time.

use std::collections::BTreeSet;

use x509_parser::{
    asn1_rs::{Any, Class, FromDer, Oid, oid},
    parse_x509_certificate,
};

use super::Certificate;

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";
const DASHES: &str = "-----";

#[derive(Debug, Default)]
pub struct Contents {
    /// In the order found. Empty only for a blank value.
    pub certificates: Vec<Certificate>,
    pub warnings: BTreeSet<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Warning {
    #[error("it is not plain PEM, and some programs would miss certificates in it")]
    Repaired,
    #[error("it holds a private key, which is left out")]
    KeyDropped,
    #[error("it holds a block that is not a certificate, which is left out")]
    BlockIgnored,
    #[error("it holds a certificate that is marked as not trusted for servers, which is left out")]
    DistrustedDropped,
    #[error("it holds a certificate with a negative serial number, which Go programs reject")]
    NegativeSerial,
}

/// Never quotes the value, which may hold a key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("it holds {0} but no certificate; store a PEM certificate there")]
    NoCertificate(&'static str),
    #[error("it is PKCS#7; convert it with `openssl pkcs7 -print_certs`")]
    Pkcs7,
    #[error("block {block} {fault}; copy it again from its source")]
    Malformed { block: usize, fault: &'static str },
}

pub fn read(value: &[u8]) -> Result<Contents, ReadError> {
    read_layer(value).or_else(|error| {
        // A value that was base64-encoded once too often, or lost its BEGIN and END lines.
        let inner = str::from_utf8(value).ok().filter(|text| !text.contains(DASHES)).and_then(decode_base64);
        let contents = inner.and_then(|inner| read_layer(&inner).ok());
        let mut contents = contents.filter(|contents| !contents.certificates.is_empty()).ok_or(error)?;
        contents.warnings.insert(Warning::Repaired);
        Ok(contents)
    })
}

fn read_layer(value: &[u8]) -> Result<Contents, ReadError> {
    let mut contents = Contents::default();
    if contents.add_der(value).is_some() {
        contents.warnings.insert(Warning::Repaired);
        return Ok(contents);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(value);
    if text.trim().is_empty() {
        return Ok(contents);
    }
    let starts_a_line = |(at, _)| at == 0 || value.get(at - 1) == Some(&b'\n');
    if text.as_bytes() != value || !text.match_indices(BEGIN).all(starts_a_line) {
        contents.warnings.insert(Warning::Repaired);
    }

    let mut blocks = text.split(BEGIN);
    let preamble = blocks.next().unwrap_or_default();
    check_is_only_a_comment(preamble, 1)?;
    let mut found = "text";
    for (text, block) in blocks.zip(1..) {
        found = contents.add_block(text, block)?;
    }
    if contents.certificates.is_empty() { Err(ReadError::NoCertificate(found)) } else { Ok(contents) }
}

/// Text between blocks is dropped, so it must not be what is left of a certificate.
fn check_is_only_a_comment(text: &str, block: usize) -> Result<(), ReadError> {
    let fault = if text.contains(|c: char| c.is_ascii_control() && !c.is_whitespace()) {
        "is binary, or in another encoding than the text around it"
    } else if ["--BEGIN", "--END", "CERTIFICATE--"].iter().any(|marker| text.contains(marker)) {
        "has no whole BEGIN line"
    } else {
        return Ok(());
    };
    Err(ReadError::Malformed { block, fault })
}

impl Contents {
    /// Takes the text from one BEGIN to the next, and says what it was.
    fn add_block(&mut self, text: &str, block: usize) -> Result<&'static str, ReadError> {
        let malformed = |fault| ReadError::Malformed { block, fault };
        let (label, rest) = text.split_once(DASHES).ok_or(malformed("has a broken BEGIN line"))?;
        let (body, after) =
            rest.split_once(&format!("{END}{label}{DASHES}")).ok_or(malformed("has no END line"))?;
        check_is_only_a_comment(after, block + 1)?;
        let (warning, what) = match label {
            "CERTIFICATE" | "X509 CERTIFICATE" | "TRUSTED CERTIFICATE" => {
                if label != "CERTIFICATE" || !body.starts_with(['\n', '\r', ' ']) || !body.contains('\n') {
                    self.warnings.insert(Warning::Repaired);
                }
                let der = decode_base64(body).ok_or(malformed("is not valid base64"))?;
                let added = match label {
                    "TRUSTED CERTIFICATE" => self.add_with_trust_settings(&der),
                    _ => self.add_der(&der),
                };
                return added
                    .map(|()| "a distrusted certificate")
                    .ok_or(malformed("is not a whole certificate"));
            }
            "PKCS7" | "CMS" => return Err(ReadError::Pkcs7),
            _ if label.ends_with("PRIVATE KEY") => (Warning::KeyDropped, "a private key"),
            _ if label.ends_with("CERTIFICATE REQUEST") => (Warning::BlockIgnored, "a certificate request"),
            _ => (Warning::BlockIgnored, "another kind of PEM block"),
        };
        self.warnings.insert(warning);
        Ok(what)
    }

    fn add_der(&mut self, der: &[u8]) -> Option<()> {
        let (_, parsed) = parse_x509_certificate(der).ok().filter(|(rest, _)| rest.is_empty())?;
        let certificate = Certificate::new(der, &parsed);
        if certificate.serial.starts_with('-') {
            self.warnings.insert(Warning::NegativeSerial);
        }
        self.certificates.push(certificate);
        Some(())
    }

    /// OpenSSL's form: a certificate, then the purposes that it is trusted and rejected for.
    fn add_with_trust_settings(&mut self, der: &[u8]) -> Option<()> {
        let (settings, _) = Any::from_der(der).ok()?;
        if !settings.is_empty() && !allows_servers(settings)? {
            self.warnings.insert(Warning::DistrustedDropped);
            return Some(());
        }
        self.add_der(der.strip_suffix(settings)?)
    }
}

fn allows_servers(settings: &[u8]) -> Option<bool> {
    const SERVER_OR_ANY: [Oid<'static>; 2] = [oid!(1.3.6.1.5.5.7.3.1), oid!(2.5.29.37.0)];
    let names_servers = |list: &Any<'_>| {
        let purposes = elements(list.data)?;
        Some(purposes.iter().any(|purpose| SERVER_OR_ANY.iter().any(|oid| oid.as_bytes() == purpose.data)))
    };
    let mut allowed = true;
    for field in elements(Any::from_der(settings).ok()?.1.data)? {
        allowed &= match (field.class(), field.tag().0) {
            (Class::Universal, 16) => names_servers(&field)?,
            (Class::ContextSpecific, 0) => !names_servers(&field)?,
            _ => true,
        };
    }
    Some(allowed)
}

fn elements(mut der: &[u8]) -> Option<Vec<Any<'_>>> {
    let mut elements = Vec::new();
    while !der.is_empty() {
        let (rest, element) = Any::from_der(der).ok()?;
        elements.push(element);
        der = rest;
    }
    Some(elements)
}

/// Line breaks may have become spaces, or a literal `\n`.
fn decode_base64(body: &str) -> Option<Vec<u8>> {
    let body: String = body.replace("\\n", "").replace("\\r", "").split_whitespace().collect();
    let pem = format!("{BEGIN}CERTIFICATE{DASHES}\n{body}\n{END}CERTIFICATE{DASHES}\n");
    Some(rustls_pemfile::certs(&mut pem.as_bytes()).next()?.ok()?.to_vec())
}
