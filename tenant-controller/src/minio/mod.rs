//! A small client for the MinIO calls that the controller makes.

mod admin;
mod client;
mod connections;
mod encryption;
mod iam;
mod notifications;
pub mod policy;
mod s3;
mod sts;
pub mod tls;
pub mod xml;

pub use self::{
    admin::{Decommission, Info, StorageInfo, Tier},
    client::{Client, Credentials, Endpoint, MinioError},
    iam::User,
    notifications::{EventRule, Webhook},
    s3::{Setting, Tags},
    sts::TemporaryCredentials,
};
