//! The metrics of every binary. Label values come from code, never from input.

use std::{cell::RefCell, time::Duration};

use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, PullingGauge, Registry,
    core::{Collector, Desc},
};
use tokio::runtime::Handle;

use super::Binary;
use crate::reconcile::{Class, Failure};

pub(crate) struct Metrics {
    pub registry: Registry,
    /// Of all that is registered here.
    pub descriptions: Vec<Desc>,
    passes: IntCounterVec,
    pass_errors: IntCounterVec,
    pass_seconds: HistogramVec,
    pub failing: IntGaugeVec,
    pub queue_depth: IntGaugeVec,
    pub active_passes: IntGaugeVec,
    pub api_requests: IntCounterVec,
    pub leader: IntGauge,
    pub watches: IntGauge,
}

impl Metrics {
    pub fn new(binary: Binary) -> prometheus::Result<Self> {
        let registry = Registrar::default();
        let counters =
            |name, help, labels| register(&registry, IntCounterVec::new(Opts::new(name, help), labels)?);
        let gauges =
            |name, help, labels| register(&registry, IntGaugeVec::new(Opts::new(name, help), labels)?);

        #[cfg(target_os = "linux")]
        registry.0.register(Box::new(prometheus::process_collector::ProcessCollector::for_self()))?;
        gauges("ballast_build_info", "Always 1, with the binary and its version.", &["binary", "version"])?
            .with_label_values(&[binary.name, binary.version])
            .set(1);
        let tasks = || Handle::try_current().map_or(0, |tokio| tokio.metrics().num_alive_tasks()) as f64;
        register(
            &registry,
            PullingGauge::new(
                "ballast_tasks",
                "Tasks that are alive, one for each connection among them.",
                Box::new(tasks),
            )?,
        )?;
        let seconds = HistogramOpts::new("ballast_pass_duration_seconds", "How long passes take.")
            .buckets(vec![0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0]);
        Ok(Self {
            passes: counters("ballast_passes_total", "Passes that have ended.", &["kind"])?,
            pass_errors: counters(
                "ballast_pass_errors_total",
                "Passes that failed, by the reason in the Ready condition.",
                &["kind", "reason"],
            )?,
            pass_seconds: register(&registry, HistogramVec::new(seconds, &["kind"])?)?,
            failing: gauges(
                "ballast_failing_objects",
                "Objects whose last pass failed.",
                &["kind", "reason"],
            )?,
            queue_depth: gauges("ballast_queue_depth", "Objects that wait for a pass.", &["kind"])?,
            active_passes: gauges("ballast_active_passes", "Passes that are running.", &["kind"])?,
            api_requests: counters(
                "ballast_api_requests_total",
                "Requests to the API server.",
                &["verb", "result"],
            )?,
            leader: register(
                &registry,
                IntGauge::new("ballast_leader", "1 while this replica does the work.")?,
            )?,
            watches: register(
                &registry,
                IntGauge::new("ballast_watches", "Watches that the caches keep open.")?,
            )?,
            descriptions: registry.1.take(),
            registry: registry.0,
        })
    }

    /// An object's last failure has changed.
    pub fn record_failing(&self, kind: &str, before: Option<&str>, now: Option<&str>) {
        for (reason, change) in [(before, -1), (now, 1)] {
            reason.into_iter().for_each(|reason| self.failing.with_label_values(&[kind, reason]).add(change));
        }
    }

    pub fn record_pass(&self, kind: &str, took: Duration, failure: Option<&Failure>) {
        self.passes.with_label_values(&[kind]).inc();
        self.pass_seconds.with_label_values(&[kind]).observe(took.as_secs_f64());
        if let Some(failure) = failure.filter(|failure| failure.class != Class::Race) {
            self.pass_errors.with_label_values(&[kind, failure.reason]).inc();
        }
    }
}

/// A registry shows no metric that has no series yet.
#[derive(Default)]
struct Registrar(Registry, RefCell<Vec<Desc>>);

fn register<C: Collector + Clone + 'static>(registry: &Registrar, metric: C) -> prometheus::Result<C> {
    registry.0.register(Box::new(metric.clone()))?;
    registry.1.borrow_mut().extend(metric.desc().into_iter().cloned());
    Ok(metric)
}
