//! Security intents: a binding and its intents become NimbusPolicies, and the policies that
//! enforce them.
//!
//! The [`catalog`] turns an intent into measures, and the [`engines`] turn measures into objects.
//! [`plan`] does both for one binding with no cluster, for the [`controller`] and for [`render`].

pub mod api;
mod bound;
mod catalog;
mod controller;
mod engines;
mod flags;
mod outcome;
mod params;
mod plan;
mod render;
mod selector;

pub use self::{controller::register, flags::IntentFlags, render::Render};
