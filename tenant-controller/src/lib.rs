//! The MinIO client of `tenant-controller`. It is a library so that benchmarks can make bare calls.

pub mod minio;
