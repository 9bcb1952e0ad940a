//! What a copy holds. Caches keep digests in place of values, so memory does not grow with the
//! size of a bundle times the number of namespaces.

use std::collections::BTreeMap;

use common::{
    objects::{
        metadata::{self, Map, annotation, drop_last_applied, map},
        text::sha256,
    },
    pki::Bundle,
    reconcile::Failure,
};
use k8s_openapi::{
    ByteString,
    api::core::v1::{ConfigMap, Secret},
};
use kube::{ResourceExt, core::ObjectMeta};
use serde::Serialize;

use super::{BUNDLE_LABEL, label_value};
use crate::{api::Layout, formats, sources::Values, validate::Valid};

/// A digest of everything that a copy should be, which shows when something was taken out.
pub const CONTENT: &str = "trust.ballast.dev/content";
/// What the API server allows for the values of one object.
const MOST_BYTES: usize = 1 << 20;

type Binary = BTreeMap<String, ByteString>;

/// A kind that can hold a bundle.
pub trait Copy: Values + Serialize {
    fn holding(metadata: ObjectMeta, text: Map, binary: Binary) -> Self;
    fn digest_values(&mut self);
}

impl Copy for Secret {
    fn holding(metadata: ObjectMeta, text: Map, mut data: Binary) -> Self {
        data.extend(text.into_iter().map(|(key, text)| (key, ByteString(text.into_bytes()))));
        Self { metadata, data: Some(data), ..Self::default() }
    }

    fn digest_values(&mut self) {
        drop_last_applied(&mut self.metadata);
        self.data.iter_mut().for_each(digest_binary);
    }
}

impl Copy for ConfigMap {
    fn holding(metadata: ObjectMeta, text: Map, binary: Binary) -> Self {
        Self {
            metadata,
            data: Some(text),
            binary_data: (!binary.is_empty()).then_some(binary),
            immutable: None,
        }
    }

    fn digest_values(&mut self) {
        drop_last_applied(&mut self.metadata);
        self.data.iter_mut().flat_map(Map::values_mut).for_each(|text| *text = sha256(&text));
        self.binary_data.iter_mut().for_each(digest_binary);
    }
}

fn digest_binary(values: &mut Binary) {
    values.values_mut().for_each(|value| value.0 = sha256(&value.0).into_bytes());
}

/// A copy with no namespace yet.
pub struct Content<K> {
    whole: K,
    digested: K,
    /// The key and digest of the PEM as trust-manager writes it: the same, less the last newline.
    as_trust_manager: Vec<(String, String)>,
}

impl<K: Copy> Content<K> {
    pub fn new(valid: &Valid, layout: &Layout, bundle: &Bundle) -> Result<Self, Failure> {
        let pem = bundle.to_pem();
        let mut binary = Binary::new();
        if let Some(store) = &layout.pkcs12 {
            binary.insert(
                store.key.clone(),
                ByteString(formats::pkcs12(bundle, store.password.as_deref().unwrap_or(""))),
            );
        }
        if let Some(store) = &layout.jks {
            binary.insert(
                store.key.clone(),
                ByteString(formats::jks(bundle, store.password.as_deref().unwrap_or("changeit"))),
            );
        }
        let size = pem.len().saturating_mul(layout.keys.len())
            + binary.values().map(|store| store.0.len()).sum::<usize>();
        if size > MOST_BYTES {
            let message = format!(
                "a {} with this bundle would hold {size} bytes, and the limit is {MOST_BYTES}; use fewer keys, formats or sources",
                K::kind(&())
            );
            return Err(Failure::blocked("BundleTooLarge", message));
        }

        let metadata = ObjectMeta {
            name: Some(valid.target_name.clone()),
            labels: metadata::labels([&layout.labels], &map([(BUNDLE_LABEL, &label_value(&valid.id))])),
            annotations: metadata::merge([&layout.annotations]),
            ..ObjectMeta::default()
        };
        let mut whole =
            K::holding(metadata, layout.keys.iter().map(|key| (key.clone(), pem.clone())).collect(), binary);
        let mut digested = whole.clone();
        digested.digest_values();
        let content = common::objects::digest_of(&digested)?;
        for copy in [&mut whole, &mut digested] {
            copy.annotations_mut().insert(CONTENT.to_owned(), content.clone());
        }
        let as_trust_manager = layout.keys.iter().map(|key| (key.clone(), sha256(pem.trim_end()))).collect();
        Ok(Self { whole, digested, as_trust_manager })
    }

    pub fn name(&self) -> &str {
        self.whole.meta().name.as_deref().unwrap_or_default()
    }

    pub fn label(&self) -> &str {
        metadata::label(self.whole.meta(), BUNDLE_LABEL).unwrap_or_default()
    }

    pub fn in_namespace(&self, namespace: String) -> K {
        let mut copy = self.whole.clone();
        copy.meta_mut().namespace = Some(namespace);
        copy
    }

    /// `live` comes from a cache, and so holds digests.
    pub fn is_held_by(&self, live: &K) -> bool {
        let values = live.values();
        self.digested.values().iter().all(|(key, digest)| values.get(key) == Some(digest))
            && self.digested.labels().iter().all(|(key, value)| live.labels().get(key) == Some(value))
            && self
                .digested
                .annotations()
                .iter()
                .all(|(key, value)| annotation(live.meta(), key) == Some(value))
    }

    pub fn has_same_certificates(&self, written_by_trust_manager: &K) -> bool {
        let values = written_by_trust_manager.values();
        self.as_trust_manager.iter().all(|(key, digest)| values.get(key.as_str()) == Some(&digest.as_bytes()))
    }
}
