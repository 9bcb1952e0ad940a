//! What makes a binary a good controller. This crate knows no product kind.
//!
//! A controller builds a [`process::Runtime`], asks it for [`cache::Cache`]s and hands it
//! [`reconcile::Reconciler`]s. Each run of a reconciler gets a [`reconcile::Pass`], its only way
//! to the cluster, and writes through [`objects`].

pub mod api;
pub mod cache;
pub mod objects;
pub mod pki;
pub mod process;
pub mod reconcile;
mod testing;
