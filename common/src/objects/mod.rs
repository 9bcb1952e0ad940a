//! Making, comparing, writing and deleting objects.

mod apply;
pub mod crd;
mod drift;
mod handover;
pub mod manifests;
pub mod metadata;
pub mod namespaces;
pub mod prune;
pub mod quantity;
pub mod secret;
pub mod text;
pub mod write;

pub use apply::{Applied, Difference, Fit, adopt, apply, difference, digest_of, is_applied};
