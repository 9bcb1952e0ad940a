//! Requests to the API server: their addresses, their errors, and the one place that sends them.

mod error;
mod impersonation;
mod key;
mod kind;
mod permission;
mod server;

pub use error::ApiError;
pub use key::Key;
pub use kind::Kind;
pub use permission::Permission;
pub use server::Verb;
pub(crate) use server::{ApiServer, Built, Fence};
