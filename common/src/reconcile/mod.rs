//! The driver. A reconciler observes, plans and applies; everything around that is here.

mod backoff;
mod conditions;
mod driver;
mod events;
mod failure;
mod pass;
mod premise;
mod queue;
mod worker;

pub(crate) use self::{
    backoff::Backoff,
    driver::Driver,
    pass::PassId,
    queue::{Queue, Waker},
    worker::Worker,
};
pub use self::{
    conditions::{Condition, Conditions, Notice, Progress, READY},
    driver::{PAUSED, Reconciler, Status, Turn, is_paused},
    events::Event,
    failure::{Class, Failure},
    pass::{Pass, Passes},
    worker::Task,
};
