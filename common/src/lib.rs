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

/// The configuration of a property test that tries the same cases on every run.
#[doc(hidden)]
#[macro_export]
macro_rules! seeded {
    () => {
        proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        }
    };
}
