//! Gauges that describe served objects. An object's series are replaced together and go with it,
//! so their number is bounded by what exists.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use prometheus::{
    GaugeVec, Opts,
    core::{Collector, Desc},
    proto::MetricFamily,
};

use crate::api::Key;

pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub labels: &'static [&'static str],
}

pub struct Sample {
    gauge: &'static str,
    labels: Vec<String>,
    value: f64,
}

impl Gauge {
    pub fn sample(&self, labels: &[&str], value: f64) -> Sample {
        Sample { gauge: self.name, labels: labels.iter().map(ToString::to_string).collect(), value }
    }
}

#[derive(Clone)]
pub struct Gauges {
    families: Arc<HashMap<&'static str, GaugeVec>>,
    samples: Arc<Mutex<HashMap<Key, Vec<Sample>>>>,
}

impl Gauges {
    pub(super) fn new(definitions: &[&'static Gauge]) -> prometheus::Result<Self> {
        let family = |gauge: &&Gauge| {
            Ok((gauge.name, GaugeVec::new(Opts::new(gauge.name, gauge.help), gauge.labels)?))
        };
        Ok(Self {
            families: Arc::new(definitions.iter().map(family).collect::<prometheus::Result<_>>()?),
            samples: Arc::default(),
        })
    }

    pub fn set(&self, object: Key, samples: Vec<Sample>) {
        self.samples.lock().insert(object, samples);
    }

    pub fn forget(&self, object: &Key) {
        self.samples.lock().remove(object);
    }
}

impl Collector for Gauges {
    fn desc(&self) -> Vec<&Desc> {
        self.families.values().flat_map(Collector::desc).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        // The lock also keeps two scrapes from filling the families at once.
        let samples = self.samples.lock();
        for sample in samples.values().flatten() {
            if let Some(Ok(series)) =
                self.families.get(sample.gauge).map(|f| f.get_metric_with_label_values(&sample.labels))
            {
                series.set(sample.value);
            }
        }
        let collected = self.families.values().flat_map(Collector::collect).collect();
        self.families.values().for_each(GaugeVec::reset);
        collected
    }
}
