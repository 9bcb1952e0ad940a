//! Requests to the API server: their addresses, their errors, and the one place that sends them.

mod error;
mod key;
mod kind;
mod server;

pub use error::ApiError;
pub use key::Key;
pub use kind::Kind;
pub use server::Verb;
pub(crate) use server::{ApiServer, Built, Fence};
