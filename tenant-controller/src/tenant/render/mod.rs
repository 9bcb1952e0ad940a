//! One file for each kind that a Tenant becomes. Every function here is pure.

mod budget;
mod configuration;
mod kes;
mod monitor;
mod pod;
mod probes;
mod services;
mod stateful_set;
mod trials;

use common::objects::metadata::child_of;
use k8s_openapi::{
    ByteString,
    api::core::v1::{KeyToPath, Secret, SecretProjection, ServiceAccount, VolumeProjection},
};

pub use self::{
    budget::budget,
    configuration::{ARGS, CONFIG_KEY, Generation, TRUST_KEY, generated_variables, server_secret},
    kes::{kes_replicas, kes_stateful_set},
    monitor::{monitor, monitor_kind},
    pod::{PEER_REVISION, ServerPod, TEMPLATE, TRUST},
    services::{BUCKET_LABEL, bucket_service, services},
    stateful_set::{fixed_settings, stateful_set},
    trials::{IMAGE_CHECK_LABEL, image_check, trial_pod},
};
use super::validate::{Valid, or};

pub fn secret<'a>(
    valid: &Valid<'_>,
    name: &str,
    values: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Secret {
    let data = values.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value.to_vec()))).collect();
    Secret { metadata: child_of(valid.tenant, name), data: Some(data), ..Secret::default() }
}

pub fn account(valid: &Valid<'_>) -> ServiceAccount {
    ServiceAccount { metadata: child_of(valid.tenant, account_name(valid)), ..ServiceAccount::default() }
}

fn account_name(valid: &Valid<'_>) -> String {
    or(&valid.spec.service_account_name, &valid.names.of("sa")).to_owned()
}

/// Keys of a Secret, each with its path. With none, all keys appear under their own names.
fn project(secret: &str, files: &[(&str, &str)]) -> VolumeProjection {
    let item = |(key, path): &(&str, &str)| KeyToPath {
        key: (*key).to_owned(),
        path: (*path).to_owned(),
        mode: None,
    };
    let secret = SecretProjection {
        name: secret.to_owned(),
        items: non_empty(files.iter().map(item).collect()),
        optional: None,
    };
    VolumeProjection { secret: Some(secret), ..VolumeProjection::default() }
}

/// Absent and empty are the same to the API server, and so must be in a plan.
fn non_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

fn text(value: &str) -> Option<String> {
    (!value.is_empty()).then(|| value.to_owned())
}
