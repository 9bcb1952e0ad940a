//! Medians and ranges over the rounds.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

#[derive(Default)]
pub struct Measured {
    pub phase: &'static str,
    pub seconds: f64,
    /// It did not finish, so `seconds` is a lower bound.
    pub cut_off: bool,
    pub writes: usize,
    pub reads: usize,
    pub cpu_seconds: Option<f64>,
    pub peak_rss_mib: Option<f64>,
}

impl Measured {
    pub fn time(phase: &'static str, took: Duration) -> Self {
        Self { phase, seconds: took.as_secs_f64(), ..Self::default() }
    }
}

pub fn percentile(times: &mut [Duration], rank: usize) -> Option<Duration> {
    times.sort();
    times.get((times.len() * rank).div_ceil(100).saturating_sub(1)).copied()
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub workload: String,
    pub size: usize,
    pub phase: String,
    pub contender: String,
    pub rounds: usize,
    pub seconds: Spread,
    /// `seconds` and `times_ours` are lower bounds.
    pub cut_off: bool,
    /// This contender's time over ours.
    pub times_ours: Option<Spread>,
    pub writes_per_object: f64,
    pub reads_per_object: f64,
    pub cpu_seconds: Option<f64>,
    pub peak_rss_mib: Option<f64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        Some(Self {
            min: *values.first()?,
            max: *values.last()?,
            median: values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]),
        })
    }

    pub fn over(self, other: Self) -> Self {
        Self { median: self.median / other.median, min: self.min / other.max, max: self.max / other.min }
    }
}

impl Row {
    /// `results` holds each contender's phases, once for each round.
    pub fn summarize(workload: &str, size: usize, results: &[(&'static str, Vec<Measured>)]) -> Vec<Self> {
        let of = |contender, phase| {
            results
                .iter()
                .filter(move |(who, _)| *who == contender)
                .flat_map(|(_, phases)| phases)
                .filter(move |measured| measured.phase == phase)
        };
        let phases = results.iter().map(|(_, phases)| phases).max_by_key(|phases| phases.len());
        let row = |phase: &'static str, contender: &'static str| {
            let spread =
                |figure: fn(&Measured) -> Option<f64>| Spread::of(of(contender, phase).filter_map(figure));
            let seconds = spread(|measured| Some(measured.seconds))?;
            let ours = Spread::of(of("ours", phase).map(|measured| measured.seconds))
                .filter(|_| contender != "ours");
            Some(Self {
                workload: workload.to_owned(),
                size,
                phase: phase.to_owned(),
                contender: contender.to_owned(),
                rounds: of(contender, phase).count(),
                seconds,
                cut_off: of(contender, phase).any(|measured| measured.cut_off),
                times_ours: ours.map(|ours| seconds.over(ours)),
                writes_per_object: spread(|measured| Some(measured.writes as f64))?.median / size as f64,
                reads_per_object: spread(|measured| Some(measured.reads as f64))?.median / size as f64,
                cpu_seconds: spread(|measured| measured.cpu_seconds).map(|spread| spread.median),
                peak_rss_mib: spread(|measured| measured.peak_rss_mib).map(|spread| spread.median),
            })
        };
        phases
            .into_iter()
            .flatten()
            .flat_map(|measured| {
                ["floor", "ours", "peer", "tuned"].map(|contender| row(measured.phase, contender))
            })
            .flatten()
            .collect()
    }
}

pub const TABLE_HEAD: &str = "| Workload | Size | Phase | Who | Seconds | Over ours | Writes each | Other requests each | CPU s | Peak MiB |\n|---|---|---|---|---|---|---|---|---|---|";

/// As a line of a Markdown table.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, size, phase, contender, writes_per_object, reads_per_object, .. } = self;
        let seconds = self.show(Some(self.seconds));
        let (ratio, cpu, memory) =
            (self.show(self.times_ours), self.figure(self.cpu_seconds), self.figure(self.peak_rss_mib));
        write!(
            f,
            "| {workload} | {size} | {phase} | {contender} | {seconds} | {ratio} | {writes_per_object:.2} | {reads_per_object:.2} | {cpu} | {memory} |"
        )
    }
}

impl Row {
    /// With its range, if it has one.
    pub fn show(&self, spread: Option<Spread>) -> String {
        let range = spread.filter(|_| self.rounds > 1 && !self.cut_off);
        let range = range.map(|Spread { min, max, .. }| format!(" ({}-{})", rounded(min), rounded(max)));
        self.figure(spread.map(|spread| spread.median)) + &range.unwrap_or_default()
    }

    pub fn figure(&self, value: Option<f64>) -> String {
        value
            .map(|value| format!("{}{}", if self.cut_off { "> " } else { "" }, rounded(value)))
            .unwrap_or_default()
    }
}

fn rounded(value: f64) -> String {
    let decimals = match value {
        ..0.1 => 3,
        ..10.0 => 2,
        _ => 0,
    };
    format!("{value:.decimals$}")
}
