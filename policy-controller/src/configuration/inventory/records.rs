//! Keeps the inventory of a policy that prunes in a ConfigMap of the controller's own namespace.
//!
//! A status may be cut short or lost. And beside the policy, anyone who may write ConfigMaps
//! could have it delete what they name.

use std::io::Write;

use base64::{Engine, engine::general_purpose::STANDARD};
use common::{
    api::{ApiError, Key, Kind, Verb},
    cache::{Cache, Watch},
    objects::{
        metadata::map,
        prune::{Consent, Deletion, ObjectId, Wanted, prune},
        text::{LONGEST_NAME, digest, fit_name},
        write,
    },
    process::Runtime,
    reconcile::{Failure, Pass},
};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use k8s_openapi::{ByteString, api::core::v1::ConfigMap};
use kube::core::{DynamicObject, ObjectMeta};
use serde::{Deserialize, Serialize};

use super::{Hold, Inventory, Item, Items};
use crate::configuration::api::{ConfigurationPolicy, PolicyStatus, Pruning};

const LABEL: &str = "ballast.dev/policy-inventory";
const DATA_KEY: &str = "inventory.json.gz";
const FORMAT: u32 = 1;
/// What a ConfigMap holds.
const MOST_BYTES: usize = 1 << 20;

/// Users store it, so every later release must read it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    format: u32,
    /// A namesake of the policy inherits nothing.
    policy_uid: Option<String>,
    objects: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    kind: String,
    namespace: Option<String>,
    name: String,
    #[serde(flatten)]
    item: Item,
}

pub struct Records {
    cache: Cache<ConfigMap>,
    namespace: String,
}

impl Records {
    pub fn new(runtime: &mut Runtime) -> Self {
        let namespace = runtime.own_namespace().to_owned();
        let watch = Watch::on_demand().namespaces([namespace.clone()]).labelled(LABEL);
        Self { cache: runtime.cache(watch.needing(&[Verb::Create, Verb::Update, Verb::Delete])), namespace }
    }

    /// Where a policy's record is, for a controller in this namespace.
    pub fn key(namespace: &str, policy: &Key) -> Key {
        let name = format!("policy-inventory-{}-{}", policy.name, digest(policy.to_string()));
        Key::new(namespace, fit_name(name, LONGEST_NAME))
    }

    pub async fn load(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
        status: &PolicyStatus,
    ) -> Result<Inventory, Failure> {
        let found = self.find(pass, policy).await?;
        let bytes =
            found.as_ref().map(|found| found.binary_data.as_ref().and_then(|data| data.get(DATA_KEY)));
        Inventory::open(policy, status, bytes.map(|bytes| bytes.map_or(&[][..], |bytes| &bytes.0)))
            .map_err(|failure| failure.context(format_args!("ConfigMap {}", self.key_of(policy))))
    }

    /// Writes only what has changed. A policy that has never had anything to prune has no record.
    pub async fn save(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
        inventory: &mut Inventory,
    ) -> Result<(), Failure> {
        let has_record = inventory.recorded.is_some()
            || policy.prunes()
            || inventory.items.values().any(|item| item.hold != Hold::Observed);
        if policy.spec.prune_object_behavior == Pruning::None || !has_record {
            inventory.recorded = None;
            return self.remove(pass, policy).await;
        } else if inventory.recorded.as_ref() == Some(&inventory.items) {
            return Ok(());
        }
        let bytes = encode(policy, &inventory.items).map_err(|error| ApiError::Refused(error.to_string()))?;
        if bytes.len() > MOST_BYTES {
            let message = format!(
                "its {} objects are too many to keep on record for pruning; split the policy",
                inventory.items.len()
            );
            return Err(Failure::blocked("InventoryTooLarge", message));
        }
        let (Key { namespace, name }, found) = (self.key_of(policy), self.find(pass, policy).await?);
        let metadata = found.as_ref().map_or_else(
            || ObjectMeta {
                namespace,
                name: Some(name),
                labels: Some(map([(LABEL, "true")])),
                ..ObjectMeta::default()
            },
            |found| found.metadata.clone(),
        );
        let record = ConfigMap {
            metadata,
            data: Some(map([("policy", &inventory.policy.to_string())])),
            binary_data: Some([(DATA_KEY.to_owned(), ByteString(bytes))].into()),
            immutable: None,
        };
        match found {
            Some(_) => write::replace(pass, &self.cache, &record).await?,
            None => write::create(pass, &self.cache, &record).await?,
        };
        inventory.recorded = Some(inventory.items.clone());
        Ok(())
    }

    pub async fn remove(&self, pass: &Pass, policy: &ConfigurationPolicy) -> Result<(), Failure> {
        let pass = &pass.apart();
        let found = self.find(pass, policy).await?;
        let deletion =
            found.and_then(|found| Deletion::of(&Kind::of::<ConfigMap>(), &found.metadata, Consent::Marked));
        prune(pass, &Wanted::nothing(), Vec::from_iter(deletion)).await
    }

    async fn find(
        &self,
        pass: &Pass,
        policy: &ConfigurationPolicy,
    ) -> Result<Option<std::sync::Arc<ConfigMap>>, Failure> {
        Ok(self.cache.get(pass, &self.key_of(policy)).await?)
    }

    fn key_of(&self, policy: &ConfigurationPolicy) -> Key {
        Self::key(&self.namespace, &Key::of(&policy.metadata))
    }
}

impl Inventory {
    /// For a record that was read as an object of any kind.
    pub fn of_record(
        policy: &ConfigurationPolicy,
        status: &PolicyStatus,
        record: Option<&DynamicObject>,
    ) -> Result<Self, Failure> {
        let bytes = |record: &DynamicObject| {
            STANDARD.decode(record.data.get("binaryData")?.get(DATA_KEY)?.as_str()?).ok()
        };
        Self::open(policy, status, record.map(|record| bytes(record).unwrap_or_default()).as_deref())
    }

    pub(super) fn open(
        policy: &ConfigurationPolicy,
        status: &PolicyStatus,
        record: Option<&[u8]>,
    ) -> Result<Self, Failure> {
        let key = Key::of(&policy.metadata);
        let read = |bytes| {
            serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(bytes)))
                .ok()
                .filter(|record: &Record| record.format == FORMAT)
        };
        let unreadable = || {
            Failure::blocked(
                "InventoryUnreadable",
                "it is damaged, or from a later release; delete it to have it rebuilt",
            )
        };
        let record = record.map(|bytes| read(bytes).ok_or_else(unreadable)).transpose()?;
        let Some(record) = record.filter(|record| record.policy_uid == policy.metadata.uid) else {
            return Ok(Self::of_status(&key, status));
        };
        let entry = |Line { kind, namespace, name, item }| {
            (ObjectId::at_version(&item.api_version, &kind, Key { namespace, name }), item)
        };
        let items: Items = record.objects.into_iter().map(entry).collect();
        Ok(Self { policy: key, recorded: Some(items.clone()), items })
    }
}

pub(super) fn encode(policy: &ConfigurationPolicy, items: &Items) -> std::io::Result<Vec<u8>> {
    let line = |(id, item): (&ObjectId, &Item)| Line {
        kind: id.kind.clone(),
        namespace: id.key.namespace.clone(),
        name: id.key.name.clone(),
        item: item.clone(),
    };
    let record = Record {
        format: FORMAT,
        policy_uid: policy.metadata.uid.clone(),
        objects: items.iter().map(line).collect(),
    };
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&serde_json::to_vec(&record)?)?;
    encoder.finish()
}
