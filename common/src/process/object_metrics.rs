//! Metrics that describe served objects. An object's series go with it, so their number is bounded
//! by what exists.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use prometheus::{
    CounterVec, GaugeVec, Opts,
    core::{Collector, Desc},
    proto::MetricFamily,
};

use crate::api::Key;

/// Counters only grow, so an object whose labels keep changing would have no end of them.
const MOST_COUNTERS: usize = 1000;

/// A counter if its name ends in `_total`, and otherwise a gauge.
pub struct Family {
    pub name: &'static str,
    pub help: &'static str,
    pub labels: &'static [&'static str],
}

pub struct Sample {
    series: Series,
    value: f64,
}

/// A family's name, and the values of its labels.
type Series = (&'static str, Box<[String]>);

impl Family {
    pub fn sample(&self, labels: &[&str], value: f64) -> Sample {
        Sample { series: (self.name, labels.iter().map(ToString::to_string).collect()), value }
    }
}

#[derive(Clone)]
pub struct ObjectMetrics(Arc<Shared>);

#[derive(Default)]
struct Shared {
    gauges: HashMap<&'static str, GaugeVec>,
    counters: HashMap<&'static str, CounterVec>,
    objects: Mutex<HashMap<Key, OfObject>>,
}

#[derive(Default)]
struct OfObject {
    gauges: Vec<Sample>,
    counters: HashMap<Series, f64>,
}

impl ObjectMetrics {
    pub(super) fn new(families: &[&'static Family]) -> prometheus::Result<Self> {
        let mut shared = Shared::default();
        for Family { name, help, labels } in families {
            let options = Opts::new(*name, *help);
            if name.ends_with("_total") {
                shared.counters.insert(name, CounterVec::new(options, labels)?);
            } else {
                shared.gauges.insert(name, GaugeVec::new(options, labels)?);
            }
        }
        Ok(Self(Arc::new(shared)))
    }

    /// Replaces all of the object's gauges.
    pub fn set(&self, object: Key, samples: Vec<Sample>) {
        self.0.objects.lock().entry(object).or_default().gauges = samples;
    }

    /// Adds to the object's counters.
    pub fn add(&self, object: Key, samples: Vec<Sample>) {
        let mut objects = self.0.objects.lock();
        let counters = &mut objects.entry(object).or_default().counters;
        for Sample { series, value } in samples {
            if counters.len() < MOST_COUNTERS || counters.contains_key(&series) {
                *counters.entry(series).or_default() += value;
            }
        }
    }

    pub fn forget(&self, object: &Key) {
        self.0.objects.lock().remove(object);
    }
}

impl Collector for ObjectMetrics {
    fn desc(&self) -> Vec<&Desc> {
        let Shared { gauges, counters, .. } = &*self.0;
        gauges.values().flat_map(Collector::desc).chain(counters.values().flat_map(Collector::desc)).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let Shared { gauges, counters, objects } = &*self.0;
        // The lock also keeps two scrapes from filling the families at once.
        let objects = objects.lock();
        for Sample { series: (name, labels), value } in objects.values().flat_map(|object| &object.gauges) {
            if let Some(Ok(gauge)) =
                gauges.get(name).map(|family| family.get_metric_with_label_values(labels))
            {
                gauge.set(*value);
            }
        }
        for ((name, labels), value) in objects.values().flat_map(|object| &object.counters) {
            if let Some(Ok(counter)) =
                counters.get(name).map(|family| family.get_metric_with_label_values(labels))
            {
                counter.inc_by(*value);
            }
        }
        let collected = gauges
            .values()
            .flat_map(Collector::collect)
            .chain(counters.values().flat_map(Collector::collect))
            .collect();
        gauges.values().for_each(GaugeVec::reset);
        counters.values().for_each(CounterVec::reset);
        collected
    }
}
