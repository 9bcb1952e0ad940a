//! References to Secrets. Resolving one gives a value that is not empty, or a reason.

use std::{collections::BTreeMap, fmt, sync::Arc};

use k8s_openapi::api::core::v1::Secret;

use crate::{
    api::Key,
    cache::{Cache, ReadError},
    reconcile::{Failure, Pass},
};

/// A value from a Secret. Only [`Secrets::value`] makes one, and it prints as nothing.
#[derive(Clone, PartialEq)]
pub struct SecretValue(Vec<u8>);

impl SecretValue {
    pub fn expose(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unresolved {
    #[error("Secret {0} does not exist; create it")]
    SecretMissing(Key),
    #[error("Secret {0} has no key {1:?}; add it")]
    KeyMissing(Key, String),
    #[error("Secret {0} has an empty value under {1:?}; fill it in")]
    ValueEmpty(Key, String),
}

impl From<Unresolved> for Failure {
    fn from(unresolved: Unresolved) -> Self {
        let reason = match unresolved {
            Unresolved::SecretMissing(_) => "SecretMissing",
            Unresolved::KeyMissing(..) => "SecretKeyMissing",
            Unresolved::ValueEmpty(..) => "SecretValueEmpty",
        };
        Self::blocked(reason, unresolved)
    }
}

/// The Secrets that a plan may use, as observed in a cluster or read from files.
#[derive(Clone, Default)]
pub struct Secrets(BTreeMap<Key, Arc<Secret>>);

impl Secrets {
    /// Reads them through the pass, so that the arrival of a missing one wakes the object.
    pub async fn observe(
        pass: &Pass,
        cache: &Cache<Secret>,
        keys: impl IntoIterator<Item = Key>,
    ) -> Result<Self, ReadError> {
        let mut secrets = BTreeMap::new();
        for key in keys {
            if let Some(secret) = cache.get(pass, &key).await? {
                secrets.insert(key, secret);
            }
        }
        Ok(Self(secrets))
    }

    /// Folds `stringData` into `data`, as the API server would.
    pub fn insert(&mut self, mut secret: Secret) {
        for (key, text) in secret.string_data.take().unwrap_or_default() {
            secret.data.get_or_insert_default().insert(key, k8s_openapi::ByteString(text.into_bytes()));
        }
        self.update(Arc::new(secret));
    }

    /// Takes in a Secret that the pass has just written.
    pub fn update(&mut self, secret: Arc<Secret>) {
        self.0.insert(Key::of(&secret.metadata), secret);
    }

    pub fn get(&self, secret: &Key) -> Result<&Secret, Unresolved> {
        self.0.get(secret).map(|secret| &**secret).ok_or_else(|| Unresolved::SecretMissing(secret.clone()))
    }

    /// White space alone counts as empty: it is what `echo "$UNSET"` leaves behind.
    pub fn value(&self, secret: &Key, key: &str) -> Result<SecretValue, Unresolved> {
        match self.get(secret)?.data.as_ref().and_then(|data| data.get(key)) {
            None => Err(Unresolved::KeyMissing(secret.clone(), key.to_owned())),
            Some(value) if value.0.trim_ascii().is_empty() => {
                Err(Unresolved::ValueEmpty(secret.clone(), key.to_owned()))
            }
            Some(value) => Ok(SecretValue(value.0.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::metadata::map;

    #[test]
    fn a_reference_gives_a_value_or_says_what_is_missing() {
        let (name, other) = (Key::cluster("login"), Key::cluster("other"));
        let mut secret =
            Secret { string_data: Some(map([("token", "hunter2"), ("blank", " \n")])), ..Secret::default() };
        secret.metadata.name = Some("login".into());
        let mut secrets = Secrets::default();
        secrets.insert(secret);

        let token = secrets.value(&name, "token").unwrap();
        assert_eq!((token.expose(), format!("{token:?}")), (&b"hunter2"[..], "<secret>".to_owned()));
        assert_eq!(secrets.value(&other, "token"), Err(Unresolved::SecretMissing(other)));
        assert_eq!(secrets.value(&name, "x"), Err(Unresolved::KeyMissing(name.clone(), "x".into())));
        assert_eq!(secrets.value(&name, "blank"), Err(Unresolved::ValueEmpty(name, "blank".into())));
    }
}
