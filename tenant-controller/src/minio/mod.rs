//! A small client for the few MinIO calls that the controller makes.

mod admin;
mod client;
mod encryption;
mod s3;
pub mod tls;

pub use self::{
    admin::{Decommission, StorageInfo},
    client::{Client, Credentials, Endpoint, MinioError},
};
