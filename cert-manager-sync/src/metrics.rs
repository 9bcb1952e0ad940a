use std::collections::BTreeMap;

use common::process::{Family, Sample};

use crate::report::Report;

const EXPIRY: Family = Family {
    name: "ballast_trust_certificate_expiry_timestamp_seconds",
    help: "When a certificate of the bundle expires.",
    labels: &["bundle", "sha256"],
};
const SOURCE_UP: Family = Family {
    name: "ballast_trust_source_up",
    help: "1 if the source can be read in full, 0 if its last good certificates stand in.",
    labels: &["bundle", "source"],
};
const COPIES: Family = Family {
    name: "ballast_trust_copies",
    help: "Copies that hold the current bundle, and stale ones that do not.",
    labels: &["bundle", "state"],
};
const UNUSED: Family = Family {
    name: "ballast_trust_tenants_not_using_bundle",
    help: "Tenants that have a copy but do not name it in externalCaCertSecret.",
    labels: &["bundle"],
};

pub const ALL: [&Family; 4] = [&EXPIRY, &SOURCE_UP, &COPIES, &UNUSED];

pub fn samples(bundle: &str, report: &Report) -> Vec<Sample> {
    let mut sources = BTreeMap::new();
    for reading in &report.readings {
        *sources.entry(&reading.source).or_insert(true) &= reading.result.is_ok();
    }
    let mut samples = vec![
        COPIES.sample(&[bundle, "current"], report.current_copies() as f64),
        COPIES.sample(&[bundle, "stale"], report.stale_copies() as f64),
        UNUSED.sample(&[bundle], report.tenants_not_using_it.len() as f64),
    ];
    samples.extend(sources.into_iter().map(|(source, up)| SOURCE_UP.sample(&[bundle, source], up.into())));
    samples.extend(
        report
            .bundle
            .certificates()
            .map(|c| EXPIRY.sample(&[bundle, &c.sha256], c.not_after.as_second() as f64)),
    );
    samples
}
