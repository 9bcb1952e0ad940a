//! Trust stores for Java and .NET.
//!
//! Both encoders are ours because a store must be the same bytes for the same certificates, or
//! every pass would rewrite it, and because PKCS#12 must work without a password. The libraries
//! offer neither. A trust store holds no key, so nothing here encrypts.

mod jks;
mod pkcs12;

pub use self::{jks::jks, pkcs12::pkcs12};

/// Both formats take passwords, and PKCS#12 names, in this encoding.
fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}
