//! Lists the certificates in files, as a source would yield them.

use std::{fmt::Write, path::PathBuf, process::ExitCode};

use anyhow::Context;
use clap::Args;
use common::{
    objects::manifests::read_limited,
    pki::{self, Certificate, Contents},
    process,
};
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::{BAD_INPUT, Output, to_json};

#[derive(Args, Debug)]
pub struct Inspect {
    /// Files that hold certificates, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Format of the list
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(Serialize)]
struct File<'a> {
    file: String,
    certificates: Vec<Described<'a>>,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Described<'a> {
    sha256: &'a str,
    subject: &'a str,
    issuer: &'a str,
    serial: &'a str,
    not_before: Timestamp,
    not_after: Timestamp,
    /// A CA, or self-signed.
    anchor: bool,
}

impl<'a> Described<'a> {
    pub fn of(certificate: &'a Certificate) -> Self {
        let Certificate { sha256, subject, issuer, serial, not_before, not_after, .. } = certificate;
        Self {
            sha256,
            subject,
            issuer,
            serial,
            not_before: *not_before,
            not_after: *not_after,
            anchor: certificate.is_anchor(),
        }
    }
}

impl Inspect {
    pub fn run(&self) -> ExitCode {
        let read = |path| anyhow::Ok(pki::read(&read_limited(path).context("cannot read it")?)?);
        let contents: Vec<_> = self.files.iter().map(|path| read(path)).collect();
        let files: Vec<_> = self
            .files
            .iter()
            .zip(&contents)
            .map(|(path, contents)| File::of(path.display().to_string(), contents))
            .collect();
        for File { file, error, .. } in &files {
            error.iter().for_each(|error| eprintln!("error: {file}: {error}"));
        }
        let printed = process::offline(match self.output {
            Output::Json => to_json(&files),
            Output::Text => files.iter().filter(|file| file.error.is_none()).map(File::to_text).collect(),
        });
        if contents.iter().any(Result::is_err) { BAD_INPUT.into() } else { printed }
    }
}

impl<'a> File<'a> {
    fn of(file: String, contents: &'a anyhow::Result<Contents>) -> Self {
        let contents = match contents {
            Ok(contents) => contents,
            Err(error) => {
                return Self {
                    file,
                    certificates: Vec::new(),
                    warnings: Vec::new(),
                    error: Some(format!("{error:#}")),
                };
            }
        };
        let (now, mut seen) = (Timestamp::now(), std::collections::HashSet::new());
        let distinct: Vec<_> =
            contents.certificates.iter().filter(|certificate| seen.insert(&certificate.sha256)).collect();
        let mut warnings: Vec<_> = contents.warnings.iter().map(ToString::to_string).collect();
        warnings.extend(
            distinct.is_empty().then(|| "it is blank, which a source counts as an absent key".to_owned()),
        );
        for Certificate { subject, not_before, not_after, .. } in &distinct {
            warnings.extend((*not_after <= now).then(|| format!("{subject} expired at {not_after}")));
            warnings
                .extend((*not_before > now).then(|| format!("{subject} is not valid until {not_before}")));
        }
        Self { file, certificates: distinct.into_iter().map(Described::of).collect(), warnings, error: None }
    }

    fn to_text(&self) -> anyhow::Result<String> {
        let mut text = format!("{}\n", self.file);
        for Described { sha256, subject, issuer, not_before, not_after, anchor, .. } in &self.certificates {
            // A subject is anybody's text, and must not drive the terminal.
            writeln!(
                text,
                "  - subject  {}\n    issuer   {}",
                subject.escape_debug(),
                issuer.escape_debug()
            )?;
            writeln!(text, "    valid    {not_before} to {not_after}\n    sha256   {sha256}")?;
            if !anchor {
                writeln!(text, "    not a CA: a bundle takes it only if its source holds no CA")?;
            }
        }
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(text, "  warning: {}", warning.escape_debug()))?;
        Ok(text)
    }
}
