use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

pub(crate) struct Backoff {
    pub first: Duration,
    pub longest: Duration,
}

impl Backoff {
    /// Doubles with each failure, less up to a quarter so that objects do not retry in step.
    pub fn delay(&self, failures: u32) -> Duration {
        let doubled = self.first.saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
        let jitter = (RandomState::new().hash_one(failures) % 250) as f64 / 1000.0;
        doubled.min(self.longest).mul_f64(1.0 - jitter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_up_to_the_limit() {
        let backoff = Backoff { first: Duration::from_secs(4), longest: Duration::from_secs(40) };
        for (failures, seconds) in [(1, 3..=4), (2, 6..=8), (3, 12..=16), (u32::MAX, 30..=40)] {
            assert!(seconds.contains(&backoff.delay(failures).as_secs()), "{failures} failures");
        }
    }
}
