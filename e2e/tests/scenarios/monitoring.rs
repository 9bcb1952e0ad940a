//! A real Prometheus, which finds the controllers through the shipped Services.

use std::{collections::BTreeSet, fs::File};

use anyhow::{Result, ensure};
use common::objects::manifests;
use e2e::{
    controller::Process,
    installation::kubectl,
    intents::binding,
    objects::configuration_policy,
    user::{items, text},
    wait::eventually,
    workspace::{self, output},
    world::World,
};
use serde_json::{Value, json};

use crate::installation::{add_storage, example, install, prepare};

crate::scenarios! {
    Pods prometheus_scrapes_all_three_and_answers_every_query,
}

/// In the node's own network.
const ADDRESS: &str = "127.0.0.1:9090";

fn ask(world: &World, path: &str, query: &[(&str, &str)]) -> Result<Value> {
    let reply = world.cluster.http_get(&format!("http://{ADDRESS}/api/v1/{path}"), query)?;
    Ok(serde_json::from_str::<Value>(&reply)?["data"].take())
}

fn prometheus_scrapes_all_three_and_answers_every_query(world: &mut World) -> Result<()> {
    let (state, (prometheus, promtool)) =
        (&world.cluster.state, world.cluster.state.programs().fetch_prometheus()?);
    let promtool = || world.cluster.command(&promtool);
    let alerts =
        manifests::parse("alerts", workspace::read("deploy/components/monitoring/alerts.yaml")?.as_bytes())?
            .remove(0)
            .value["spec"]
            .take();
    let (rules, cases, manual) = (
        items(&alerts["groups"][0]["rules"]),
        include_str!("alert-cases.yaml"),
        workspace::read("docs/monitoring.md")?,
    );
    state.write("rules.yaml", alerts.to_string())?;
    output(promtool()?.args(["test", "rules"]).arg(state.write("cases.yaml", cases)?))?;
    for name in rules.iter().map(|rule| text(&rule["alert"])) {
        assert!(
            cases.contains(name) && manual.contains(&format!("### {name}\n")),
            "{name} has no test or no runbook"
        );
    }

    prepare(world)?;
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        world.add_schemaless_kind("monitoring.coreos.com/v1", kind, "Namespaced")?;
    }
    install(world, "overlays/monitored")?;
    add_storage(world)?;
    world.apply_all(example("trust-bundle")?.iter().chain([
        &configuration_policy("p", "absent", "c"),
        &binding("default", "web", &["absent"], "web"),
    ]))?;

    // What the Prometheus Operator makes of the ServiceMonitor.
    let monitor = world.get("ServiceMonitor", "ballast-system/ballast")?["spec"].take();
    let label =
        |name: &str| format!("__meta_kubernetes_service_label_{}", name.replace(['.', '/', '-'], "_"));
    let selected = monitor["selector"]["matchLabels"].as_object().unwrap().iter();
    let mut relabel: Vec<_> = selected
        .map(|(name, value)| json!({"action": "keep", "source_labels": [label(name)], "regex": value}))
        .collect();
    relabel.push(json!({"action": "keep", "source_labels": ["__meta_kubernetes_endpoint_port_name"], "regex": monitor["endpoints"][0]["port"]}));
    relabel.push(json!({"source_labels": [label(text(&monitor["jobLabel"]))], "target_label": "job"}));
    let discovery = json!([{"role": "endpoints", "kubeconfig_file": world.cluster.kubeconfig()}]);
    let scrape = json!({"job_name": "ballast", "honor_labels": monitor["endpoints"][0]["honorLabels"], "kubernetes_sd_configs": discovery, "relabel_configs": relabel});
    let config = json!({"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": ["rules.yaml"], "scrape_configs": [scrape]});
    state.write("prometheus.yml", config.to_string())?;
    let mut server = world.cluster.command(prometheus)?;
    let mut server = Process::spawn(
        &world.cluster,
        "prometheus",
        server
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=samples"])
            .arg(format!("--web.listen-address={ADDRESS}")),
    )?;

    let dashboard: Value = serde_json::from_str(text(
        &world.get("ConfigMap", "ballast-system/ballast-dashboard")?["data"]["dashboard.json"],
    ))?;
    let panels: Vec<_> =
        items(&dashboard["panels"]).iter().map(|panel| text(&panel["targets"][0]["expr"])).collect();
    for query in &panels {
        eventually(|| {
            server.ensure_running()?;
            ensure!(
                !items(&ask(world, "query", &[("query", query)])?["result"]).is_empty(),
                "{query} finds nothing"
            );
            Ok(())
        })?;
    }
    let names = ask(world, "label/__name__/values", &[])?;
    for query in rules.iter().map(|rule| text(&rule["expr"])).chain(panels) {
        ask(world, "query", &[("query", query)])?;
        let words = query.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        for metric in words
            .filter(|word| ["ballast_", "cluster_", "process_"].iter().any(|prefix| word.starts_with(prefix)))
        {
            assert!(items(&names).contains(&metric.into()), "{metric} does not exist");
        }
    }
    eventually(|| {
        let pending = ask(world, "alerts", &[])?;
        let pending: BTreeSet<_> =
            items(&pending["alerts"]).iter().map(|alert| text(&alert["labels"]["alertname"])).collect();
        ensure!(
            pending.is_superset(&["BallastIntentNotEnforced", "BallastPolicyViolated"].into())
                && pending.is_disjoint(&["BallastControllerDown", "BallastBundleStale"].into()),
            "{pending:?}"
        );
        Ok(())
    })?;

    let targets = ask(world, "targets", &[])?;
    assert_eq!(
        items(&targets["activeTargets"]).len(),
        3,
        "{}",
        kubectl(world, "-n ballast-system get endpoints")?
    );
    for target in items(&targets["activeTargets"]) {
        let scraped = state.write("scraped", world.cluster.http_get(text(&target["scrapeUrl"]), &[])?)?;
        output(promtool()?.args(["check", "metrics"]).stdin(File::open(scraped)?))?;
    }
    Ok(())
}
