use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use common::pki::Bundle;

use super::utf16;

const MAGIC: u32 = 0xFEED_FEED;
const VERSION: u32 = 2;
const TRUSTED_CERTIFICATE: u32 = 2;
/// The format mixes these words into its checksum.
const CHECKSUM_SALT: &[u8] = b"Mighty Aphrodite";

/// Aliases are the certificates' fingerprints.
pub fn jks(bundle: &Bundle, password: &str) -> Vec<u8> {
    // An object holds 1 MiB, so a count or a length that is cut here is refused there.
    let mut store = [MAGIC, VERSION, bundle.certificates().len() as u32].map(u32::to_be_bytes).concat();
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    for certificate in bundle.certificates() {
        store.extend(TRUSTED_CERTIFICATE.to_be_bytes());
        store.extend(text(&certificate.sha256));
        store.extend(certificate.not_before.as_millisecond().to_be_bytes());
        store.extend(text("X.509"));
        store.extend((certificate.der().len() as u32).to_be_bytes());
        store.extend(certificate.der());
    }
    let checksum = digest(&SHA1_FOR_LEGACY_USE_ONLY, &[&utf16(password), CHECKSUM_SALT, &store].concat());
    store.extend(checksum.as_ref());
    store
}
