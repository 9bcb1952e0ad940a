use std::sync::LazyLock;

use proptest::prelude::*;
use rcgen::{CertificateParams, DnType, KeyPair, date_time_ymd};

use super::*;

const HOUR: i64 = 3600;

/// Two generations of the CA "a", and a CA "b". All expire at the start of 2040.
static CAS: LazyLock<[Certificate; 3]> = LazyLock::new(|| {
    ["a", "a", "b"].map(|subject| {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, subject);
        params.not_after = date_time_ymd(2040, 1, 1);
        pki::read(params.self_signed(&KeyPair::generate().unwrap()).unwrap().der())
            .unwrap()
            .certificates
            .remove(0)
    })
});

fn rules() -> Rules {
    Rules {
        keep_renewed: None,
        keep_removed: SignedDuration::from_hours(24),
        drop_expired: false,
        dropped: BTreeSet::new(),
    }
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn good(source: &str, cas: &[usize]) -> Reading {
    let mut bundle = Bundle::default();
    bundle.extend(cas.iter().map(|index| CAS[*index].clone()));
    Reading { source: source.into(), object: Some(source.into()), result: Ok(bundle), warnings: Vec::new() }
}

fn missing(source: &str) -> Reading {
    Reading {
        source: source.into(),
        object: None,
        result: Err(Failure::blocked("Missing", "")),
        warnings: Vec::new(),
    }
}

/// Plays readings at given seconds, through the stored form, and returns which CAs are left.
fn play(rules: &Rules, steps: Vec<(i64, Vec<Reading>)>) -> Vec<usize> {
    let mut history = History::default();
    for (second, readings) in steps {
        history =
            History::from_data(&history.advance(&readings, rules, at(second)).to_data().unwrap()).unwrap();
    }
    (0..3).filter(|index| history.certificates.contains_key(&CAS[*index].sha256)).collect()
}

#[test]
fn a_renewed_ca_stays_until_it_expires() {
    let expiry = CAS[0].not_after.as_second();
    let renewed_then = |second| {
        play(
            &rules(),
            vec![(0, vec![good("x", &[0])]), (1, vec![good("x", &[1])]), (second, vec![good("x", &[1])])],
        )
    };
    assert_eq!(renewed_then(expiry - 1), [0, 1]);
    assert_eq!(renewed_then(expiry), [1]);
}

#[test]
fn any_other_ca_stays_for_a_day() {
    // The namesake is in another source, so this is no renewal.
    let after = || vec![good("x", &[2]), good("y", &[1])];
    let removed_then =
        |second| play(&rules(), vec![(0, vec![good("x", &[0])]), (HOUR, after()), (second, after())]);
    assert_eq!(removed_then(25 * HOUR - 1), [0, 1, 2]);
    assert_eq!(removed_then(25 * HOUR), [1, 2]);
}

#[test]
fn a_renewal_that_arrives_after_the_removal_still_counts() {
    let steps = vec![
        (0, vec![good("x", &[0, 2])]),
        (1, vec![good("x", &[2])]),
        (2, vec![good("x", &[1, 2])]),
        (99 * HOUR, vec![good("x", &[1, 2])]),
    ];
    assert_eq!(play(&rules(), steps), [0, 1, 2]);
}

#[test]
fn a_bad_source_keeps_its_last_good_certificates_while_others_update() {
    let after = || vec![missing("x"), good("y", &[2])];
    assert_eq!(play(&rules(), vec![(0, vec![good("x", &[0])]), (1, after()), (999 * HOUR, after())]), [0, 2]);
}

#[test]
fn a_mistyped_source_loses_nothing() {
    let steps =
        vec![(0, vec![good("x", &[0])]), (1, vec![missing("typo")]), (999 * HOUR, vec![missing("typo")])];
    assert_eq!(play(&rules(), steps), [0]);
}

#[test]
fn a_good_neighbour_does_not_vouch_for_what_was_never_read() {
    let of = |source: &str, object: Option<&str>, reading| Reading {
        source: source.into(),
        object: object.map(Into::into),
        ..reading
    };
    let by_prefix = [of("ca-*", Some("ca-1"), good("", &[0])), of("ca-*", Some("ca-2"), missing(""))];
    let inline = [of("inline", None, good("", &[0])), of("inline", None, missing(""))];
    for readings in [&by_prefix, &inline] {
        let history = History::default().advance(readings, &rules(), at(0));
        assert!(history.is_in_doubt(readings) && !history.has_been_whole());
        let outage = [missing(&readings[0].source)];
        let history = history.advance(&outage, &rules(), at(1));
        assert!(history.is_in_doubt(&outage) && !history.has_been_whole());
    }
    let whole = History::default().advance(&[of("ca-*", Some("ca-2"), good("", &[2]))], &rules(), at(0));
    assert!(!whole.advance(&by_prefix, &rules(), at(1)).is_in_doubt(&by_prefix));
}

#[test]
fn a_dropped_ca_goes_at_once() {
    let renewed = History::default().advance(&[good("x", &[0])], &rules(), at(0)).advance(
        &[good("x", &[1])],
        &rules(),
        at(1),
    );
    let dropping = Rules { dropped: [CAS[0].sha256.clone()].into(), ..rules() };
    let dropped = renewed.advance(&[good("x", &[1])], &dropping, at(2));
    let later = dropped.advance(&[good("x", &[1])], &rules(), at(3));
    assert_eq!(later.certificates.keys().collect::<Vec<_>>(), [&CAS[1].sha256]);
}

#[test]
fn dropping_a_successor_does_not_shorten_its_predecessors_stay() {
    let dropping = Rules { dropped: [CAS[1].sha256.clone()].into(), ..rules() };
    let steps =
        vec![(0, vec![good("x", &[0])]), (1, vec![good("x", &[1])]), (99 * HOUR, vec![good("x", &[1])])];
    assert_eq!(play(&dropping, steps), [0]);
}

#[test]
fn dropping_expired_certificates_never_empties_the_bundle() {
    let (rules, late) = (Rules { drop_expired: true, ..rules() }, CAS[0].not_after);
    assert_eq!(
        History::default()
            .advance(&[good("x", &[0])], &rules, late)
            .bundle(&rules, late)
            .unwrap()
            .certificates()
            .len(),
        1
    );
}

#[test]
fn the_first_stored_format_still_opens() {
    let record = format!(
        r#"{{"format":1,"sources":[{{"source":"Secret a/b*","object":"Secret a/b1","sha256":"{}"}}],
            "retained":{{"{}":{{"from":["Secret a/b1"],"reason":"Renewed","since":"2027-01-02T00:00:00Z"}}}},
            "targets":[["Secret","roots"]]}}"#,
        CAS[1].sha256, CAS[0].sha256
    );
    let data =
        [(RECORD_KEY.to_owned(), record), (CERTIFICATES_KEY.to_owned(), CAS[0].to_pem() + &CAS[1].to_pem())];
    let (history, rules) = (History::from_data(&data.into()).unwrap(), rules());
    assert_eq!(
        history.retained(&rules).collect::<Vec<_>>(),
        [(&CAS[0], Departure::Renewed, CAS[0].not_after)]
    );
}

/// For each of two sources: the CAs that it holds, or `None` if it is bad.
fn readings(state: &[Option<Vec<usize>>; 2]) -> Vec<Reading> {
    ["x", "y"]
        .iter()
        .zip(state)
        .map(|(source, cas)| cas.as_ref().map_or_else(|| missing(source), |cas| good(source, cas)))
        .collect()
}

proptest! {
    #![proptest_config(common::seeded!())]

    #[test]
    fn within_the_overlap_nothing_is_lost_order_is_nothing_and_a_repeat_changes_nothing(
        states in prop::collection::vec(prop::array::uniform2(prop::option::of(prop::collection::vec(0..3usize, 1..3))), 1..6),
    ) {
        let mut history = History::default();
        for (state, second) in states.iter().zip(0..) {
            let mut readings = readings(state);
            let next = history.advance(&readings, &rules(), at(second));
            prop_assert!(history.certificates.keys().all(|sha256| next.certificates.contains_key(sha256)));
            prop_assert_eq!(&next.advance(&readings, &rules(), at(second + 1)), &next);
            readings.reverse();
            prop_assert_eq!(&history.advance(&readings, &rules(), at(second)), &next);
            history = next;
        }
    }
}
