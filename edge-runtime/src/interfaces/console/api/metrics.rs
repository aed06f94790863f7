//! The counters, for Prometheus.

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};

use super::{media::Metrics, prelude::*};
use crate::{
    base::{Fault, Rejection, Verdict},
    firmware::Status,
    vision::watch::Ignored,
};

type Labels = Vec<(&'static str, String)>;

pub async fn metrics(State(console): Shared) -> Reply<impl Answer> {
    let (status, mut registry, mut text) =
        (console.station.status(), Registry::with_prefix("twinsight"), String::new());
    add_state(&mut registry, &status);
    add_counters(&mut registry, &status);
    let by_class = console.tally.by_class().into_iter();
    let by_class = by_class.map(|(id, (name, parts))| (vec![("class_id", id.to_string()), ("class", name)], parts));
    registry.register("known", "Parts named as each class", family(by_class));
    encode(&mut text, &registry).map_err(Failure::internal)?;
    Ok(Metrics(text))
}

fn add_state(registry: &mut Registry, status: &Status) {
    for (name, help, value) in [
        ("ready", "Whether the station inspects", f64::from(status.ready)),
        ("locked", "Whether teaching is locked", f64::from(status.lock.is_some())),
        ("program", "The active program's id", status.program.id as f64),
        ("threshold", "The threshold in force", status.threshold),
    ] {
        registry.register(name, help, ConstGauge::new(value));
    }
    let present = Family::<Labels, Gauge>::default();
    for &fault in Fault::ALL {
        let is_present = status.faults.iter().any(|raised| raised.fault == fault);
        present.get_or_create(&label("fault", fault.name())).set(is_present.into());
    }
    registry.register("fault_present", "Whether each fault is present", present);
}

fn add_counters(registry: &mut Registry, Status { counters, .. }: &Status) {
    for (name, help, value) in [
        ("passed", "Verdicts that passed, once their pulse is over", counters.let_through),
        ("overruled", "Passes whose pulse was withheld or cut short", counters.overruled),
        ("unrecorded", "Verdicts that the history had no room for", counters.unrecorded),
        ("frames", "Frames that were read", counters.frames),
        ("lost_frames", "Frames that were corrupt", counters.lost_frames),
        ("dropped_frames", "Frames that came too fast to be inspected", counters.dropped_frames),
    ] {
        registry.register(name, help, ConstCounter::new(value));
    }
    // Every kind is listed from the start, or a rate would miss its first occurrence.
    let sample = |key, name, count: Option<&u64>| (label(key, name), count.copied().unwrap_or(0));
    let verdicts = Verdict::ALL.iter().map(|kind| sample("verdict", kind.name(), counters.verdicts.get(kind)));
    registry.register("verdicts", "Verdicts of each kind", family(verdicts));
    let rejections = Rejection::ALL.iter().map(|kind| sample("reason", kind.name(), counters.rejections.get(kind)));
    registry.register("rejected", "Verdicts that did not pass, for each reason", family(rejections));
    let ignored = Ignored::ALL.iter().map(|kind| sample("cause", kind.name(), counters.ignored.get(kind.name())));
    registry.register("ignored", "Things that were no parts and had no verdict, for each cause", family(ignored));
    let faults = Fault::ALL.iter().map(|kind| sample("fault", kind.name(), counters.fault_counts.get(kind)));
    registry.register("faults", "How often each fault has begun", family(faults));
}

fn family(samples: impl Iterator<Item = (Labels, u64)>) -> Family<Labels, Counter> {
    let family = Family::<Labels, Counter>::default();
    for (labels, count) in samples {
        family.get_or_create(&labels).inc_by(count);
    }
    family
}

fn label(key: &'static str, value: &str) -> Labels {
    vec![(key, value.to_owned())]
}
