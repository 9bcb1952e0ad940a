//! What goes wrong in each act of one run.

use std::{fmt, time::Duration};

use fastrand::Rng;

/// For every run of the tests.
pub const QUICK_SEEDS: [u64; 4] = [0, 1, 2, 12];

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_seeds_bring_every_sort_of_trouble_to_the_shortest_story() {
        let acts = |seed| {
            let mut rng = Rng::with_seed(seed);
            [(); 5].map(|()| Trouble::draw(&mut rng, &["/secrets".to_owned()]))
        };
        let troubles = QUICK_SEEDS.map(acts);
        let occurs = |sort: &dyn Fn(&Trouble) -> bool| troubles.iter().flatten().any(sort);
        for blindfold in
            [Blindfold::Stopped, Blindfold::Outage, Blindfold::WatchesHeld("/secrets".to_owned())]
        {
            assert!(occurs(&|trouble| trouble.blindfold == blindfold), "{blindfold:?}");
        }
        assert!(occurs(&|trouble| trouble.cut > Some(0)) && occurs(&|trouble| trouble.failed_requests > 0));
        // There is nothing to restore before the first act.
        assert!(troubles.iter().flat_map(|acts| &acts[1..]).any(|trouble| trouble.is_restored));
    }
}
