//! `intent.security.nimbus.com/v1alpha1`.

mod binding;
mod intent;
mod policy;

pub use self::{binding::*, intent::*, policy::*};

/// `status.status` of an accepted object.
pub const CREATED: &str = "Created";
/// `status.status` of a cluster binding whose selector is refused.
pub const VALIDATION_FAIL: &str = "ValidationFail";
