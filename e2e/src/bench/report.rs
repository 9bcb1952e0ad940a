//! Medians and ranges over the rounds.

use serde::Serialize;

use super::round::Measured;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    workload: &'static str,
    size: usize,
    phase: &'static str,
    contender: &'static str,
    seconds: Spread,
    /// `seconds` and `times_ours` are lower bounds.
    cut_off: bool,
    /// This contender's time over ours.
    times_ours: Option<Spread>,
    writes_per_object: f64,
    reads_per_object: f64,
    cpu_seconds: Option<f64>,
    peak_rss_mib: Option<f64>,
}

#[derive(Clone, Copy, Serialize)]
struct Spread {
    median: f64,
    min: f64,
    max: f64,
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

    fn over(self, other: Self) -> Self {
        Self { median: self.median / other.median, min: self.min / other.max, max: self.max / other.min }
    }
}

impl Row {
    /// `results` holds each contender's phases, once for each round.
    pub fn summarize(
        workload: &'static str,
        size: usize,
        results: &[(&'static str, Vec<Measured>)],
    ) -> Vec<Self> {
        let of = |contender, phase| {
            results
                .iter()
                .filter(move |(who, _)| *who == contender)
                .flat_map(|(_, phases)| phases)
                .filter(move |measured| measured.phase == phase)
        };
        let phases = results.iter().map(|(_, phases)| phases).max_by_key(|phases| phases.len());
        let row = |phase, contender| {
            let spread =
                |figure: fn(&Measured) -> Option<f64>| Spread::of(of(contender, phase).filter_map(figure));
            let seconds = spread(|measured| Some(measured.seconds))?;
            let ours = Spread::of(of("ours", phase).map(|measured| measured.seconds))
                .filter(|_| contender != "ours");
            Some(Self {
                workload,
                size,
                phase,
                contender,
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

/// In Markdown.
pub fn table(rows: &[Row]) -> String {
    let head = "| Workload | Size | Phase | Who | Seconds | Over ours | Writes each | Other requests each | CPU s | Peak MiB |\n|---|---|---|---|---|---|---|---|---|---|";
    let line = |row: &Row| {
        let bound = if row.cut_off { "> " } else { "" };
        let spread = |Spread { median, min, max }, digits: usize| {
            format!("{bound}{median:.digits$} ({min:.digits$}-{max:.digits$})")
        };
        let figure = |value: Option<f64>, digits: usize| {
            value.map(|value| format!("{value:.digits$}")).unwrap_or_default()
        };
        format!(
            "\n| {} | {} | {} | {} | {} | {} | {:.2} | {:.2} | {} | {} |",
            row.workload,
            row.size,
            row.phase,
            row.contender,
            spread(row.seconds, 3),
            row.times_ours.map(|ratio| spread(ratio, 2)).unwrap_or_default(),
            row.writes_per_object,
            row.reads_per_object,
            figure(row.cpu_seconds, 2),
            figure(row.peak_rss_mib, 0),
        )
    };
    head.to_owned() + &rows.iter().map(line).collect::<String>()
}
