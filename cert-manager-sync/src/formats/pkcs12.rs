//! RFC 7292.

use aws_lc_rs::{
    digest::{SHA256, digest},
    hmac,
};
use common::pki::{Bundle, Certificate};
use yasna::{DERWriter, Tag, construct_der, models::ObjectIdentifier, tags::TAG_BMPSTRING};

use super::utf16;

const DATA: &[u64] = &[1, 2, 840, 113549, 1, 7, 1];
const CERTIFICATE_BAG: &[u64] = &[1, 2, 840, 113549, 1, 12, 10, 1, 3];
const X509_CERTIFICATE: &[u64] = &[1, 2, 840, 113549, 1, 9, 22, 1];
const FRIENDLY_NAME: &[u64] = &[1, 2, 840, 113549, 1, 9, 20];
/// Java ignores a certificate without this attribute.
const JAVA_TRUSTED_FOR: &[u64] = &[2, 16, 840, 1, 113894, 746875, 1, 1];
const ANY_PURPOSE: &[u64] = &[2, 5, 29, 37, 0];
const SHA256_ID: &[u64] = &[2, 16, 840, 1, 101, 3, 4, 2, 1];
const ITERATIONS: u32 = 2048;

/// Aliases are the certificates' fingerprints. An empty password leaves out the checksum.
pub fn pkcs12(bundle: &Bundle, password: &str) -> Vec<u8> {
    let bags = construct_der(|der| {
        der.write_sequence(|list| bundle.certificates().for_each(|c| bag(list.next(), c)))
    });
    let contents = construct_der(|der| der.write_sequence(|list| typed_bytes(list.next(), DATA, &bags)));
    construct_der(|der| {
        der.write_sequence(|pfx| {
            pfx.next().write_u8(3);
            typed_bytes(pfx.next(), DATA, &contents);
            if !password.is_empty() {
                mac(pfx.next(), &contents, password);
            }
        });
    })
}

fn bag(der: DERWriter<'_>, certificate: &Certificate) {
    der.write_sequence(|bag| {
        oid(bag.next(), CERTIFICATE_BAG);
        bag.next()
            .write_tagged(Tag::context(0), |value| typed_bytes(value, X509_CERTIFICATE, certificate.der()));
        bag.next().write_set_of(|attributes| {
            attribute(attributes.next(), FRIENDLY_NAME, |value| {
                value.write_tagged_implicit(TAG_BMPSTRING, |name| {
                    name.write_bytes(&utf16(&certificate.sha256))
                });
            });
            attribute(attributes.next(), JAVA_TRUSTED_FOR, |value| oid(value, ANY_PURPOSE));
        });
    });
}

fn mac(der: DERWriter<'_>, contents: &[u8], password: &str) {
    // Taken from the contents, not from chance, so that equal bundles give equal bytes.
    let salt = digest(&SHA256, contents);
    let key = hmac::Key::new(hmac::HMAC_SHA256, &mac_key(password, salt.as_ref()));
    der.write_sequence(|mac| {
        mac.next().write_sequence(|info| {
            info.next().write_sequence(|algorithm| {
                oid(algorithm.next(), SHA256_ID);
                algorithm.next().write_null();
            });
            info.next().write_bytes(hmac::sign(&key, contents).as_ref());
        });
        mac.next().write_bytes(salt.as_ref());
        mac.next().write_u32(ITERATIONS);
    });
}

/// Appendix B.2, for a key of one digest's length.
fn mac_key(password: &str, salt: &[u8]) -> Vec<u8> {
    const BLOCK: usize = 64;
    const PURPOSE_MAC: u8 = 3;
    let filled =
        |bytes: &[u8]| bytes.iter().copied().cycle().take(bytes.len().next_multiple_of(BLOCK)).collect();
    let input = [vec![PURPOSE_MAC; BLOCK], filled(salt), filled(&utf16(&format!("{password}\0")))].concat();
    (0..ITERATIONS).fold(input, |bytes, _| digest(&SHA256, &bytes).as_ref().to_vec())
}

fn typed_bytes(der: DERWriter<'_>, type_: &[u64], bytes: &[u8]) {
    der.write_sequence(|fields| {
        oid(fields.next(), type_);
        fields.next().write_tagged(Tag::context(0), |value| value.write_bytes(bytes));
    });
}

fn attribute(der: DERWriter<'_>, type_: &[u64], value: impl FnOnce(DERWriter<'_>)) {
    der.write_sequence(|fields| {
        oid(fields.next(), type_);
        fields.next().write_set_of(|values| value(values.next()));
    });
}

fn oid(der: DERWriter<'_>, components: &[u64]) {
    der.write_oid(&ObjectIdentifier::from_slice(components));
}
