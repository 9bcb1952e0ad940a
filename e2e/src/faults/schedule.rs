//! What goes wrong in each act of one run.

use std::{fmt, time::Duration};

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Schedule {
    /// The controller is killed after this write of the story, and nothing else goes wrong.
    Crash(usize),
    Seeded(u64),
    /// A chain of odd edits to one of the story's objects.
    Edits(u64),
}

/// As the flag that replays it.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Crash(write) => write!(f, "--crash-after {write}"),
            Self::Seeded(seed) => write!(f, "--seed {seed}"),
            Self::Edits(seed) => write!(f, "--edits-seed {seed}"),
        }
    }
}

/// What keeps the controller from seeing the user's steps as they are made.
#[derive(Clone, Debug, PartialEq)]
pub enum Blindfold {
    None,
    Stopped,

    Outage,
    /// Of one resource, or of all if the name is empty.
    WatchesHeld(String),
}

#[derive(Clone, Debug)]
pub struct Trouble {
    /// First, everything is restored from a backup.
    pub is_restored: bool,
    pub blindfold: Blindfold,
    /// How long it stays on after the last step.
    pub lasts: Duration,
    /// Every watch is dropped as it comes off, and this many then find their history gone.
    pub cut: Option<usize>,
    pub failed_requests: usize,
    pub request_seed: u64,
    pub crash_after: Option<usize>,
}

impl Trouble {
    pub const NONE: Self = Self {
        is_restored: false,
        blindfold: Blindfold::None,
        lasts: Duration::ZERO,
        cut: None,
        failed_requests: 0,
        request_seed: 0,
        crash_after: None,
    };

    pub fn draw(rng: &mut Rng, resources: &[String]) -> Self {
        let blindfold = match rng.u8(..12) {
            0..5 => Blindfold::None,
            5..8 => Blindfold::Stopped,
            8 => Blindfold::Outage,
            9 => Blindfold::WatchesHeld(String::new()),
            _ => Blindfold::WatchesHeld(rng.choice(resources).cloned().unwrap_or_default()),
        };
        Self {
            is_restored: rng.u8(..12) == 0,
            blindfold,
            lasts: Duration::from_millis(rng.u64(..300)),
            cut: (rng.u8(..5) == 0).then(|| rng.usize(..20)),
            failed_requests: if rng.bool() { rng.usize(1..=5) } else { 0 },
            request_seed: rng.u64(..),
            crash_after: (rng.u8(..6) == 0).then(|| rng.usize(1..=5)),
        }
    }
}
