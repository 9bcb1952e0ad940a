//! ConfigurationPolicy: compares cluster objects with their definitions, and repairs them.
//!
//! [`evaluate`] takes a policy's entries in order. For each, [`targets`] says which objects it
//! stands for, [`compare`] how each differs, and [`enforce`] repairs it. [`report`] turns the
//! findings into a status, and [`inventory`] remembers what may one day be pruned. The
//! [`controller`] and [`dryrun`] differ only in their [`cluster`], and in whether they enforce.

pub mod api;
mod cluster;
mod compare;
pub mod controller;
mod definition;
mod diff;
pub mod dryrun;
mod enforce;
mod entries;
mod evaluate;
mod fights;
mod finding;
mod inventory;
mod mask;
mod merge;
mod problem;
mod render;
mod report;
mod spelling;
mod targets;
mod template;
pub mod uninstall;
