//! What one rendering may use.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

const MOST_TIME: Duration = Duration::from_secs(10);
const MOST_ROUNDS: usize = 5_000_000;
const MOST_MEMORY: usize = 256 << 20;
/// Of the output, and of any one value that is built or printed.
pub const MOST_BYTES: usize = 8 << 20;
/// What an item of a list or map counts for, apart from its text.
pub const ITEM_BYTES: usize = 16;
/// Of values, blocks and template calls. Each level is a recursion here.
const MOST_DEPTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Limit {
    #[error("the template ran for more than {} seconds", MOST_TIME.as_secs())]
    Time,
    #[error("the template made more than {MOST_ROUNDS} loop rounds and template calls")]
    Rounds,
    #[error("the template holds more than {} MiB of values", MOST_MEMORY >> 20)]
    Memory,
    #[error("a value or the output is larger than {} MiB", MOST_BYTES >> 20)]
    Size,
    #[error("nested more than {MOST_DEPTH} levels deep")]
    Depth,
}

pub fn check_size(bytes: usize) -> Result<(), Limit> {
    if bytes > MOST_BYTES { Err(Limit::Size) } else { Ok(()) }
}

pub fn check_items(count: usize) -> Result<(), Limit> {
    check_size(count.saturating_mul(ITEM_BYTES))
}

pub fn check_depth(depth: usize) -> Result<(), Limit> {
    if depth > MOST_DEPTH { Err(Limit::Depth) } else { Ok(()) }
}

thread_local! {
    /// A rendering has its thread to itself, and its values cannot leave it.
    static HELD: Cell<usize> = const { Cell::new(0) };
}

/// Counts against the memory limit until it is dropped.
pub struct Charge(usize);

impl Charge {
    pub fn new(bytes: usize) -> Self {
        HELD.set(HELD.get() + bytes);
        Self(bytes)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        HELD.set(HELD.get().saturating_sub(self.0));
    }
}

pub struct Budget {
    deadline: Instant,
    rounds: usize,
}

impl Budget {
    pub fn new() -> Self {
        Self { deadline: Instant::now() + MOST_TIME, rounds: MOST_ROUNDS }
    }

    pub fn check(&self) -> Result<(), Limit> {
        if HELD.get() > MOST_MEMORY {
            Err(Limit::Memory)
        } else if Instant::now() >= self.deadline {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }

    pub fn take_round(&mut self) -> Result<(), Limit> {
        self.rounds = self.rounds.checked_sub(1).ok_or(Limit::Rounds)?;
        self.check()
    }

    /// A slow API server is not the template's fault.
    pub fn off_the_clock<T>(&mut self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = wait();
        self.deadline += start.elapsed();
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_templates_own_time_counts() {
        let mut budget = Budget { deadline: Instant::now() + Duration::from_millis(200), rounds: 0 };
        let wait = || std::thread::sleep(Duration::from_millis(250));
        budget.off_the_clock(wait);
        assert_eq!(budget.check(), Ok(()));
        wait();
        assert_eq!(budget.check(), Err(Limit::Time));
    }
}
