//! `cargo e2e docs`: the files that are generated from the code and from the benchmarks.

use std::{fmt::Write, process::Command};

use anyhow::Result;
use common::objects::manifests;
use serde_json::Value;

use crate::{
    bench::figures,
    user::{items, text},
    workspace::{self, output},
    world::BINARIES,
};

const NOTE: &str = "Generated from the code by `cargo e2e docs`.";

/// Each file's path in the checkout, and what it must hold.
pub fn files() -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    let mut fields =
        format!("# Fields\n\n{NOTE} A field of one of Kubernetes' own types is not spelt out.\n");
    let mut flags = format!("# Commands and flags\n\n{NOTE}\n");
    let mut metrics = format!("# Metrics\n\n{NOTE} Every binary also serves the usual `process_*`.\n");
    let listings = BINARIES.iter().map(|binary| run(binary, &["metrics"])).collect::<Result<Vec<_>>>()?;
    let is_shared = |line: &&str| listings.iter().all(|listing| listing.contains(line));
    metric_table(&mut metrics, "Every binary", listings[0].lines().filter(is_shared))?;
    for (binary, listing) in BINARIES.into_iter().zip(&listings) {
        let crds = run(binary, &["crds"])?;
        for crd in manifests::parse(binary, crds.as_bytes())? {
            field_table(&mut fields, &crd.value["spec"])?;
        }
        files.push((format!("deploy/{binary}/crds/crds.yaml"), crds));
        command_help(&mut flags, binary, &[])?;
        metric_table(&mut metrics, binary, listing.lines().filter(|line| !is_shared(line)))?;
    }
    files.extend(
        [("fields", fields), ("flags", flags), ("metrics", metrics)]
            .map(|(name, page)| (format!("docs/reference/{name}.md"), page)),
    );
    files.extend(figures::files()?);
    Ok(files)
}

pub fn write() -> Result<()> {
    workspace::build("--bins")?;
    files()?.into_iter().try_for_each(|(path, content)| Ok(std::fs::write(workspace::path(&path), content)?))
}

fn run(binary: &str, arguments: &[&str]) -> Result<String> {
    output(Command::new(workspace::binary(binary)?).args(arguments).env_clear())
}

fn command_help(page: &mut String, binary: &str, command: &[&str]) -> Result<()> {
    let help = run(binary, &[command, &["-h"]].concat())?;
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    write!(
        page,
        "\n{} {}\n\n```text\n{}\n```\n",
        if command.is_empty() { "##" } else { "###" },
        [&[binary], command].concat().join(" "),
        lines.join("\n")
    )?;
    let listed = lines
        .iter()
        .skip_while(|line| **line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    listed
        .filter(|name| !["help", "crds", "metrics", "completions"].contains(name))
        .try_for_each(|name| command_help(page, binary, &[command, &[name]].concat()))
}

fn metric_table<'a>(page: &mut String, title: &str, lines: impl Iterator<Item = &'a str>) -> Result<()> {
    write!(page, "\n## {title}\n\n| Metric | Labels | Meaning |\n|---|---|---|\n")?;
    for line in lines {
        writeln!(page, "| `{} |", line.replacen('\t', "` | ", 1).replace('\t', " | "))?;
    }
    Ok(())
}

fn field_table(page: &mut String, crd: &Value) -> Result<()> {
    let version = &crd["versions"][0];
    let schema = &version["schema"]["openAPIV3Schema"];
    write!(
        page,
        "\n## {}\n\n`{}/{}`. {}\n\n",
        text(&crd["names"]["kind"]),
        text(&crd["group"]),
        text(&version["name"]),
        text(&schema["description"])
    )?;
    page.push_str("| Field | Type | Meaning |\n|---|---|---|\n");
    field_rows(page, "", schema)
}

fn field_rows(page: &mut String, path: &str, schema: &Value) -> Result<()> {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let (path, inner) = match field.get("items") {
            Some(item) => (format!("{path}{name}[]"), item),
            None => (format!("{path}{name}"), field),
        };
        if let Some(description) =
            field["description"].as_str().filter(|_| !["spec", "status"].contains(&path.as_str()))
        {
            let values: Vec<_> = items(&inner["enum"]).iter().filter_map(Value::as_str).collect();
            let type_ = if values.is_empty() {
                inner["type"].as_str().unwrap_or("any").to_owned()
            } else {
                values.join(", ")
            };
            let required =
                if items(&schema["required"]).iter().any(|each| each == name) { "; required" } else { "" };
            writeln!(page, "| `{path}` | {type_}{required} | {} |", description.replace('|', "\\|"))?;
        }
        if path != "status.conditions[]" {
            field_rows(page, &format!("{path}."), inner)?;
        }
    }
    Ok(())
}
