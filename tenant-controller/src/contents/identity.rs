//! What things are called in MinIO, and how they say whose they are.

use common::{
    api::Key,
    objects::{metadata::annotation, text::digest},
    reconcile::Failure,
};
use kube::core::ObjectMeta;

use super::api::Management;

pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";
/// Begins every name that we make up.
pub const PREFIX: &str = "ballast-";

/// All that finding and deleting need. None of it comes from another object.
pub struct Identity {
    pub owner: Key,
    pub external_name: String,
}

pub fn tenant_of(meta: &ObjectMeta, management: &Management) -> Key {
    let reference = &management.tenant_ref;
    let namespace =
        reference.namespace.clone().filter(|name| !name.is_empty()).or_else(|| meta.namespace.clone());
    Key { namespace, name: reference.name.clone() }
}

pub fn is_guest(meta: &ObjectMeta, management: &Management) -> bool {
    tenant_of(meta, management).namespace != meta.namespace
}

/// It can be neither a built-in policy's nor another namespace's.
pub fn generated_name(key: &Key) -> String {
    format!("{}{}", namespace_prefix(key.namespace.as_deref().unwrap_or_default()), digest(key.to_string()))
}

pub fn namespace_prefix(namespace: &str) -> String {
    format!("{PREFIX}{}-", digest(namespace))
}

/// For a user or a policy. To choose one is an administrator's right.
pub fn chosen_or_generated_name(meta: &ObjectMeta, management: &Management) -> Result<String, Failure> {
    let Some(name) = annotation(meta, EXTERNAL_NAME) else { return Ok(generated_name(&Key::of(meta))) };
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.@+".contains(c);
    let problem = if is_guest(meta, management) {
        "only the Tenant's own namespace may choose a name; remove it"
    } else if !(3..=128).contains(&name.len()) || !name.chars().all(is_plain) || name.starts_with(PREFIX) {
        "use 3 to 128 letters, digits and -_.@+ that do not begin with ballast-"
    } else {
        return Ok(name.to_owned());
    };
    Err(Failure::invalid("InvalidSpec", format!("annotation {EXTERNAL_NAME}: {problem}")))
}

/// As it is stored in a policy's id.
pub fn mark(owner: &Key) -> String {
    format!("ballast.dev:{owner}")
}

pub fn marked_owner(mark: &str) -> Option<Key> {
    mark.strip_prefix("ballast.dev:")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tenants hold these, so no release may change them.
    #[test]
    fn names_and_marks_keep_their_first_form() {
        let key = Key::new("storage", "uploader");
        assert_eq!(generated_name(&key), "ballast-49a25f9feefaffec-ff3fba5d1bf11971");
        assert_eq!(marked_owner("ballast.dev:storage/uploader"), Some(key));
    }
}
