//! Macros for the tests of every crate. Nothing of them is in a binary.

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

/// Calls `$parse` on samples in which bytes are changed, dropped, copied and repeated. It must not panic.
#[doc(hidden)]
#[macro_export]
macro_rules! fuzz {
    ($samples:expr, $parse:expr) => {{
        use proptest::{collection::vec, prelude::*, sample, test_runner::TestRunner};
        let samples: Vec<Vec<u8>> = $samples.into_iter().map(Into::into).collect();
        let edit = (0..5u8, any::<sample::Index>(), any::<sample::Index>(), 1..12usize, any::<u8>());
        let damaged = (sample::select(samples), vec(edit, 0..5)).prop_map(|(mut bytes, edits)| {
            for (how, at, from, length, byte) in edits {
                let [at, from] = [at, from].map(|place| place.index(bytes.len() + 1));
                let piece: Vec<u8> = bytes.iter().skip(from).take(length).copied().collect();
                let (dropped, added) = match how {
                    0 => (1, vec![byte]),
                    1 => (0, char::from(byte).to_string().into_bytes()),
                    2 => (length, Vec::new()),
                    3 => (0, piece),
                    _ => (0, piece.repeat(byte.into())),
                };
                bytes.splice(at..bytes.len().min(at + dropped), added);
            }
            bytes
        });
        let config = $crate::seeded!();
        let parse: &dyn Fn(&[u8]) = &$parse;
        let ran =
            TestRunner::new(ProptestConfig { cases: config.cases * 4, ..config }).run(&damaged, |bytes| {
                parse(&bytes);
                Ok(())
            });
        ran.unwrap()
    }};
}
