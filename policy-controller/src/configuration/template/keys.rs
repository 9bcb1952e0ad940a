//! Decrypts the values that the hub encrypts: AES-CBC with PKCS#7 padding.

use aws_lc_rs::cipher::{
    AES_128, AES_192, AES_256, DecryptionContext, PaddedBlockDecryptingKey, UnboundCipherKey,
};
use base64::{Engine, engine::general_purpose::STANDARD};

use super::error::{Fault, TemplateError};

pub const PREFIX: &str = "$ocm_encrypted:";
const BLOCK: usize = 16;

pub struct Keys {
    iv: [u8; BLOCK],
    /// The current key first.
    keys: Vec<PaddedBlockDecryptingKey>,
}

impl Keys {
    pub fn new(iv_base64: &str, key: &[u8], previous_key: Option<&[u8]>) -> Result<Self, TemplateError> {
        let iv =
            STANDARD.decode(iv_base64).ok().and_then(|iv| iv.try_into().ok()).ok_or(TemplateError::Iv)?;
        let keys = [key].into_iter().chain(previous_key.filter(|key| !key.is_empty())).map(cipher);
        Ok(Self { iv, keys: keys.collect::<Option<_>>().ok_or(TemplateError::Key)? })
    }

    /// `text` with each encrypted value replaced by what `place` makes of its plaintext.
    pub(super) fn decrypt_all(
        &self,
        text: &str,
        mut place: impl FnMut(Vec<u8>) -> Vec<u8>,
    ) -> Result<Vec<u8>, Fault> {
        let mut parts = text.split(PREFIX);
        let mut result = parts.next().unwrap_or_default().as_bytes().to_vec();
        for part in parts {
            let rest = part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
            match part.strip_suffix(rest).filter(|encoded| !encoded.is_empty()) {
                Some(encoded) => result.extend(place(self.decrypt(encoded)?)),
                None => result.extend(PREFIX.as_bytes()),
            }
            result.extend(rest.as_bytes());
        }
        Ok(result)
    }

    fn decrypt(&self, encoded: &str) -> Result<Vec<u8>, Fault> {
        let ciphertext = STANDARD.decode(encoded).map_err(|_| Fault::Ciphertext)?;
        if ciphertext.is_empty() || !ciphertext.len().is_multiple_of(BLOCK) {
            return Err(Fault::Ciphertext);
        }
        let plaintexts = self.keys.iter().filter_map(|key| {
            let context = DecryptionContext::Iv128(self.iv.into());
            key.decrypt(&mut ciphertext.clone(), context).ok().map(|plaintext| plaintext.to_vec())
        });
        // A wrong key yields valid padding once in 256 times, but next to never valid text.
        plaintexts.min_by_key(|plaintext| str::from_utf8(plaintext).is_err()).ok_or(Fault::WrongKey)
    }
}

fn cipher(key: &[u8]) -> Option<PaddedBlockDecryptingKey> {
    let algorithm = match key.len() {
        16 => &AES_128,
        24 => &AES_192,
        32 => &AES_256,
        _ => return None,
    };
    PaddedBlockDecryptingKey::cbc_pkcs7(UnboundCipherKey::new(algorithm, key).ok()?).ok()
}

/// How a plaintext goes into YAML text, where a line break would end the value.
pub fn on_one_line(plaintext: &[u8]) -> Vec<u8> {
    plaintext.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(br"\n".as_slice())
}
