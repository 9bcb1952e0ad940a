//! Trust bundles, and the one way to read certificates from a Secret.

use std::collections::BTreeMap;

use super::{Certificate, ReadError, Warning, read};
use crate::{
    api::Key,
    objects::secret::{Secrets, Unresolved},
    reconcile::Failure,
};

/// MinIO's name for a certificate, Kubernetes' and cert-manager's. Any one is enough.
pub const CERTIFICATE_KEYS: [&str; 3] = ["public.crt", "tls.crt", "ca.crt"];

/// A set of certificates. The order in which they came changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle(BTreeMap<String, Certificate>);

impl Bundle {
    /// Sorted by fingerprint.
    pub fn certificates(&self) -> impl ExactSizeIterator<Item = &Certificate> {
        self.0.values()
    }

    pub fn to_pem(&self) -> String {
        self.certificates().map(Certificate::to_pem).collect()
    }

    /// The CAs and self-signed certificates. With none, the leaves stay, to be trusted as pins.
    pub fn anchors(mut self) -> Self {
        if self.certificates().any(Certificate::is_anchor) {
            self.0.retain(|_, certificate| certificate.is_anchor());
        }
        self
    }
}

impl Extend<Certificate> for Bundle {
    fn extend<I: IntoIterator<Item = Certificate>>(&mut self, certificates: I) {
        self.0.extend(certificates.into_iter().map(|certificate| (certificate.sha256.clone(), certificate)));
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    Unresolved(#[from] Unresolved),
    #[error("{object} has no certificate under any of {keys}; add one of these keys")]
    NoKeys { object: String, keys: String },
    #[error("{object}, key {key}: {cause}")]
    Unreadable { object: String, key: String, cause: ReadError },
}

impl From<SourceError> for Failure {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Unresolved(unresolved) => unresolved.into(),
            SourceError::NoKeys { .. } => Self::blocked("CertificateMissing", error),
            SourceError::Unreadable { .. } => Self::blocked("CertificateUnreadable", error),
        }
    }
}

/// The union of those of `keys` that are present and not blank. One key that cannot be read in
/// full fails the object: a partial result would quietly withdraw trust.
pub fn read_keys<'a>(
    object: &str,
    keys: &[&str],
    value_of: impl Fn(&str) -> Option<&'a [u8]>,
    warn: &mut dyn FnMut(&str, Warning),
) -> Result<Bundle, SourceError> {
    let mut bundle = Bundle::default();
    for (key, value) in keys.iter().filter_map(|key| Some((*key, value_of(key)?))) {
        let unreadable =
            |cause| SourceError::Unreadable { object: object.to_owned(), key: key.to_owned(), cause };
        let contents = read(value).map_err(unreadable)?;
        contents.warnings.into_iter().for_each(|warning| warn(key, warning));
        bundle.extend(contents.certificates);
    }
    if bundle.0.is_empty() {
        return Err(SourceError::NoKeys { object: object.to_owned(), keys: keys.join(", ") });
    }
    Ok(bundle)
}

/// [`read_keys`] for a Secret, with the usual keys.
pub fn read_secret(secrets: &Secrets, secret: &Key) -> Result<Bundle, SourceError> {
    let data = secrets.get(secret)?.data.as_ref();
    let value_of = |key: &str| Some(data?.get(key)?.0.as_slice());
    read_keys(&format!("Secret {secret}"), &CERTIFICATE_KEYS, value_of, &mut |_, _| ())
}
