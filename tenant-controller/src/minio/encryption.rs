//! The envelope in which the admin API takes a secret.
//!
//! Of the server's three algorithms this is the one keyed by PBKDF2. The other two take 64 MiB
//! for Argon2id, several times what the whole controller needs.

use std::num::NonZeroU32;

use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    error::Unspecified,
    pbkdf2, rand,
};

const PBKDF2_AES_GCM: u8 = 2;
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(8191);
const CHUNK: usize = 16384;
const LAST_CHUNK: u8 = 0x80;

pub(super) fn seal(password: &str, plaintext: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let (mut salt, mut nonce, mut key) = ([0; 32], [0; 8], [0; 32]);
    rand::fill(&mut salt)?;
    rand::fill(&mut nonce)?;
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, &salt, password.as_bytes(), &mut key);
    let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &key)?);
    let sealed = |counter: u32, associated: &[u8], chunk: &[u8]| {
        let (nonce, mut chunk) = ([&nonce[..], &counter.to_le_bytes()].concat(), chunk.to_vec());
        key.seal_in_place_append_tag(
            Nonce::try_assume_unique_for_key(&nonce)?,
            Aad::from(associated),
            &mut chunk,
        )?;
        Ok::<_, Unspecified>(chunk)
    };

    // Every chunk is bound to the tag of an empty message, and to whether it is the last.
    let tag = sealed(0, &[], &[])?;
    let mut envelope = [&salt[..], &[PBKDF2_AES_GCM], &nonce].concat();
    let mut chunks = plaintext.chunks(CHUNK).zip(1..).peekable();
    while let Some((chunk, counter)) = chunks.next() {
        let flag = if chunks.peek().is_none() { LAST_CHUNK } else { 0 };
        envelope.extend(sealed(counter, &[&[flag][..], &tag].concat(), chunk)?);
    }
    Ok(envelope)
}
