//! The MinIO client of `tenant-controller`. It is a library so that `e2e` can make bare calls.

pub mod minio;
