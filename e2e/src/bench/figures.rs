//! The table and the chart of `docs/performance.md`, from what `cargo e2e bench --json` printed.

use std::fmt::Write;

use anyhow::{Context, Result};

use super::{report::Row, workloads};
use crate::workspace;

const PAGE: &str = "docs/performance.md";
const TABLE_HEAD: &str = "| Workload | Size | Ours, s | Ours over floor | Peer over ours | Tuned over ours | Writes each | CPU s: ours, peer | Peak MiB: ours, peer |\n|---|---|---|---|---|---|---|---|---|\n";
const COLOURS: [(&str, &str); 4] =
    [("floor", "#999999"), ("ours", "#0072b2"), ("tuned", "#e69f00"), ("peer", "#d55e00")];
const LEFT: usize = 190;
const BAR: usize = 13;
const LONGEST_BAR: f64 = 440.0;

/// Each file's path in the checkout, and what it must hold.
pub fn files() -> Result<[(String, String); 2]> {
    let measured = workspace::read("docs/performance.jsonl")?;
    let rows = measured.lines().map(serde_json::from_str).collect::<Result<Vec<Row>, _>>()?;
    let page = workspace::read(PAGE)?;
    let (before, rest) = page.split_once(TABLE_HEAD).context("the page has no table")?;
    let after = rest.lines().skip_while(|line| line.starts_with('|')).map(|line| line.to_owned() + "\n");
    let page = [before, TABLE_HEAD, &table(&rows)?, &after.collect::<String>()].concat();
    Ok([(PAGE.to_owned(), page), ("docs/performance.svg".to_owned(), chart(&rows)?)])
}

fn beside<'a>(rows: &'a [Row], ours: &Row, contender: &str) -> Option<&'a Row> {
    rows.iter().find(|row| {
        (&row.workload, row.size, &row.phase) == (&ours.workload, ours.size, &ours.phase)
            && row.contender == contender
    })
}

fn table(rows: &[Row]) -> Result<String> {
    let mut table = String::new();
    for ours in rows.iter().filter(|row| row.contender == "ours") {
        let [floor, peer, tuned] = ["floor", "peer", "tuned"].map(|contender| beside(rows, ours, contender));
        let ratio = |other: Option<&Row>| other.map(|row| row.show(row.times_ours)).unwrap_or_default();
        let both = |figure: fn(&Row) -> Option<f64>| {
            let each = [Some(ours), tuned.or(peer)].into_iter().flatten().map(|row| row.figure(figure(row)));
            each.filter(|figure| !figure.is_empty()).collect::<Vec<_>>().join(", ")
        };
        let is_first = ["cold start", "whole process"].contains(&ours.phase.as_str());
        let cells = [
            if is_first { ours.workload.clone() } else { format!("{}, {}", ours.workload, ours.phase) },
            ours.size.to_string(),
            ours.show(Some(ours.seconds)),
            ours.show(floor.map(|floor| ours.seconds.over(floor.seconds))),
            ratio(peer),
            ratio(tuned),
            format!("{:.1}", ours.writes_per_object),
            both(|row| row.cpu_seconds),
            both(|row| row.peak_rss_mib),
        ];
        writeln!(table, "| {} |", cells.join(" | "))?;
    }
    Ok(table)
}

/// The time to converge from a cold start, at the usual sizes.
fn chart(rows: &[Row]) -> Result<String> {
    let is_usual = |row: &&Row| {
        row.phase == "cold start"
            && workloads::named(&row.workload).is_some_and(|workload| workload.usual_size() == row.size)
    };
    let longest = rows.iter().filter(is_usual).map(|row| row.seconds.median).fold(0.0, f64::max);
    let (mut shapes, mut y) = (String::new(), BAR);
    for ours in rows.iter().filter(is_usual).filter(|row| row.contender == "ours") {
        writeln!(shapes, r#"<text x="10" y="{}">{} x {}</text>"#, y + BAR, ours.workload, ours.size)?;
        for (row, colour) in
            COLOURS.iter().filter_map(|(who, colour)| Some((beside(rows, ours, who)?, colour)))
        {
            let (width, label) =
                ((row.seconds.median / longest * LONGEST_BAR) as usize, row.figure(Some(row.seconds.median)));
            writeln!(
                shapes,
                r#"<rect x="{LEFT}" y="{y}" width="{width}" height="{}" fill="{colour}"/>"#,
                BAR - 2
            )?;
            y += BAR;
            writeln!(
                shapes,
                r#"<text x="{}" y="{}">{} {label} s</text>"#,
                LEFT + width + 5,
                y - 3,
                row.contender
            )?;
        }
        y += BAR;
    }
    let size = format!(r#"width="740" height="{y}""#);
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="11"><rect {size} fill="white"/>{shapes}</svg>"#
    ))
}
