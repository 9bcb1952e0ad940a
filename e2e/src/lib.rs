//! A real Kubernetes cluster made of plain processes, and what is needed to test on it.
// Indexing a JSON value yields null and never panics, and this crate plays the user, not a controller.
#![allow(clippy::indexing_slicing, clippy::disallowed_types)]

pub mod audit;
pub mod bench;
pub mod certificates;
pub mod cluster;
pub mod conformance;
pub mod contents;
pub mod controller;
pub mod demo;
pub mod faults;
pub mod https;
pub mod images;
pub mod installation;
pub mod intents;
mod kes;
pub mod objects;
pub mod programs;
pub mod reference;
pub mod s3;
pub mod user;
pub mod wait;
pub mod webhook;
pub mod workspace;
pub mod world;
