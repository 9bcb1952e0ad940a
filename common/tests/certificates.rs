//! The reader against certificate values as people really store them.
#![cfg(test)]

use std::{collections::BTreeSet, fs, path::PathBuf};

use ballast_common::{
    api::Key,
    objects::secret::Secrets,
    pki::{self, CERTIFICATE_KEYS, ReadError, SourceError, Warning},
};
use k8s_openapi::{ByteString, api::core::v1::Secret, jiff::Timestamp};

fn sample(name: &str) -> Vec<u8> {
    fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/pem").join(name)).unwrap()
}

fn outcome(value: &[u8]) -> (&'static str, String) {
    let contents = match pki::read(value) {
        Ok(contents) if contents.certificates.is_empty() => return ("absent", "-".into()),
        Ok(contents) => contents,
        Err(ReadError::NoCertificate(_)) => return ("error:no-certificate", "-".into()),
        Err(ReadError::Pkcs7) => return ("error:unsupported-format", "-".into()),
        Err(ReadError::Malformed { .. }) => return ("error:malformed", "-".into()),
    };
    let outcome = match contents.warnings.last() {
        Some(Warning::Repaired) => "ok:repaired",
        Some(Warning::KeyDropped) => "ok:key-dropped",
        Some(Warning::BlockIgnored) => "ok:block-ignored",
        Some(Warning::DistrustedDropped) => "ok:distrusted-dropped",
        Some(Warning::NegativeSerial) => "ok:negative-serial",
        None if contents.certificates.iter().any(|c| c.not_after < Timestamp::now()) => "ok:expired",
        None => "ok",
    };
    let fingerprints: BTreeSet<_> = contents.certificates.into_iter().map(|c| c.sha256).collect();
    (outcome, Vec::from_iter(fingerprints).join(","))
}

#[test]
fn every_sample_gives_its_expected_result() {
    let table = String::from_utf8(sample("expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 44);
    for row in rows {
        assert_eq!(outcome(&sample(row[0])), (row[1], row[2].to_owned()), "{}", row[0]);
    }
}

#[test]
fn damage_never_loses_a_certificate_silently() {
    let whole = sample("two-roots.pem");
    for lost in 0..whole.len() {
        let damaged = [&whole[..lost], &whole[lost + 1..]].concat();
        if let Ok(contents) = pki::read(&damaged) {
            assert_eq!(contents.certificates.len(), 2, "without byte {lost}");
        }
    }
}

#[test]
fn a_certificate_in_another_form_after_a_good_one_is_an_error() {
    let broken_markers =
        String::from_utf8(sample("plain.pem")).unwrap().replace(" CERT", "\u{a0}CERT").into_bytes();
    for appended in [sample("utf16le.pem"), sample("der.cer"), broken_markers, b"-----BEGIN".to_vec()] {
        let result = pki::read(&[sample("v1-root.pem"), appended].concat());
        assert!(matches!(result, Err(ReadError::Malformed { block: 2, .. })), "{result:?}");
    }
}

fn read_secret(values: &[(&str, &str)]) -> Result<usize, SourceError> {
    let data = values.iter().map(|(key, file)| ((*key).to_owned(), ByteString(sample(file)))).collect();
    let mut secrets = Secrets::default();
    secrets.insert(Secret { data: Some(data), ..Secret::default() });
    pki::read_secret(&secrets, &Key::cluster("")).map(|bundle| bundle.anchors().certificates().len())
}

#[test]
fn a_secret_is_the_union_of_the_keys_that_it_has() {
    for key in CERTIFICATE_KEYS {
        assert_eq!(read_secret(&[(key, "plain.pem")]), Ok(1));
    }
    assert_eq!(read_secret(&[("tls.crt", "v1-root.pem"), ("ca.crt", "two-roots.pem")]), Ok(3));
    assert_eq!(read_secret(&[("tls.crt", "plain.pem"), ("ca.crt", "empty.pem")]), Ok(1));
    assert!(matches!(read_secret(&[("ca.crt", "empty.pem")]), Err(SourceError::NoKeys { .. })));
}

#[test]
fn one_damaged_key_fails_the_secret() {
    let result = read_secret(&[("tls.crt", "plain.pem"), ("ca.crt", "truncated.pem")]);
    assert!(matches!(result, Err(SourceError::Unreadable { key, .. }) if key == "ca.crt"));
}

#[test]
fn a_leaf_is_left_out_beside_its_issuers() {
    assert_eq!(read_secret(&[("tls.crt", "chain.pem")]), Ok(2));
}

#[test]
fn no_input_panics() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pem")).unwrap();
    let samples = files.map(|file| fs::read(file.unwrap().path()).unwrap());
    ballast_common::fuzz!(samples, |bytes| drop(pki::read(bytes)));
}
