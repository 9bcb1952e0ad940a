//! The envelope in which the admin API takes and gives secrets: a salt, an algorithm, a nonce, and
//! the content in sealed chunks.

use std::num::NonZeroU32;

use argon2::{Argon2, Params, Version};
use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey},
    error::Unspecified,
    pbkdf2, rand,
};

const ARGON2_AES_GCM: u8 = 0;
const ARGON2_CHACHA: u8 = 1;
const PBKDF2_AES_GCM: u8 = 2;
const ROUNDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(8191);
const ARGON2_KIB: u32 = 64 << 10;
const CHUNK: usize = 16384;
const TAG: usize = 16;
const LAST_CHUNK: u8 = 0x80;

/// It uses PBKDF2, which spares both sides the 64 MiB of Argon2id.
pub(super) fn seal(password: &str, plaintext: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let (mut salt, mut nonce) = ([0; 32], [0; 8]);
    rand::fill(&mut salt)?;
    rand::fill(&mut nonce)?;
    let stream = Stream::new(password, &salt, PBKDF2_AES_GCM, nonce)?;
    let mut envelope = [&salt[..], &[PBKDF2_AES_GCM], &nonce].concat();
    for (nonce, associated, mut chunk) in stream.chunks(plaintext, CHUNK)? {
        stream.key.seal_in_place_append_tag(nonce, Aad::from(associated), &mut chunk)?;
        envelope.extend(chunk);
    }
    Ok(envelope)
}

/// The server chooses the algorithm, so this can take 64 MiB and a tenth of a second.
pub(super) fn open(password: &str, envelope: &[u8]) -> Result<Vec<u8>, Unspecified> {
    let (salt, rest) = envelope.split_first_chunk::<32>().ok_or(Unspecified)?;
    let (algorithm, rest) = rest.split_first().ok_or(Unspecified)?;
    let (nonce, sealed) =
        rest.split_first_chunk().filter(|(_, sealed)| !sealed.is_empty()).ok_or(Unspecified)?;
    let stream = Stream::new(password, salt, *algorithm, *nonce)?;
    let mut plaintext = Vec::new();
    for (nonce, associated, mut chunk) in stream.chunks(sealed, CHUNK + TAG)? {
        plaintext.extend_from_slice(stream.key.open_in_place(nonce, Aad::from(associated), &mut chunk)?);
    }
    Ok(plaintext)
}

struct Stream {
    key: LessSafeKey,
    nonce: [u8; 8],
}

/// Its nonce, what it is bound to, and its bytes.
type Chunk = (Nonce, Vec<u8>, Vec<u8>);

impl Stream {
    fn new(password: &str, salt: &[u8], algorithm: u8, nonce: [u8; 8]) -> Result<Self, Unspecified> {
        let mut key = [0; 32];
        match algorithm {
            PBKDF2_AES_GCM => {
                pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, ROUNDS, salt, password.as_bytes(), &mut key)
            }
            ARGON2_AES_GCM | ARGON2_CHACHA => Params::new(ARGON2_KIB, 1, 4, None)
                .map(|params| Argon2::new(argon2::Algorithm::Argon2id, Version::V0x13, params))
                .and_then(|argon2| argon2.hash_password_into(password.as_bytes(), salt, &mut key))
                .map_err(|_| Unspecified)?,
            _ => return Err(Unspecified),
        }
        let cipher = if algorithm == ARGON2_CHACHA { &CHACHA20_POLY1305 } else { &AES_256_GCM };
        Ok(Self { key: LessSafeKey::new(UnboundKey::new(cipher, &key)?), nonce })
    }

    /// Every chunk is bound to the tag of an empty message, and to whether it is the last.
    fn chunks(&self, bytes: &[u8], size: usize) -> Result<Vec<Chunk>, Unspecified> {
        let nonce = |counter: u32| {
            Nonce::try_assume_unique_for_key(&[&self.nonce[..], &counter.to_le_bytes()].concat())
        };
        let mut tag = Vec::new();
        self.key.seal_in_place_append_tag(nonce(0)?, Aad::empty(), &mut tag)?;
        let count = bytes.len().div_ceil(size);
        let chunk = |(bytes, counter): (&[u8], u32)| {
            let flag = if usize::try_from(counter) == Ok(count) { LAST_CHUNK } else { 0 };
            Ok((nonce(counter)?, [&[flag][..], &tag].concat(), bytes.to_vec()))
        };
        bytes.chunks(size).zip(1..).map(chunk).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_envelope_opens_and_only_with_its_password() {
        for length in [1, CHUNK, CHUNK + 1, 3 * CHUNK] {
            let (content, whole_chunks) = (vec![7; length], 41 + (length - 1) / CHUNK * (CHUNK + TAG));
            let envelope = seal("password", &content).unwrap();
            assert_eq!(open("password", &envelope), Ok(content));
            assert!(open("other", &envelope).is_err());
            assert!(open("password", &envelope[..whole_chunks]).is_err());
        }
    }
}
