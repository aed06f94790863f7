//! What the console counts beyond the station's own counters.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Mutex,
    time::{Duration, Instant},
};

use super::lock;
use crate::firmware::Event;

const SCORES: usize = 1000;
const RATE_WINDOW: Duration = Duration::from_secs(60);
/// Over a shorter time, one part would pass for a high rate.
const SHORTEST_WINDOW: Duration = Duration::from_secs(5);
const MAX_TIMES: usize = 1 << 14;

/// Its lock is held only to add or to copy, so inspection may take it.
pub struct Tally {
    started: Instant,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    scores: VecDeque<f64>,
    times: VecDeque<Instant>,
    by_class: BTreeMap<i64, (String, u64)>,
}

impl Tally {
    pub fn new() -> Self {
        Self { started: Instant::now(), counts: Mutex::default() }
    }

    pub fn count(&self, event: &Event) {
        let Event::Verdict(inspection) = event else { return };
        let (main, mut counts) = (&inspection.answer.main, lock(&self.counts));
        keep_latest(&mut counts.times, Some(Instant::now()), MAX_TIMES);
        keep_latest(&mut counts.scores, main.score, SCORES);
        if let Some((id, class)) = inspection.class_id.zip(main.class.as_ref()) {
            let (name, parts) = counts.by_class.entry(id).or_default();
            name.clone_from(class);
            *parts += 1;
        }
    }

    /// Oldest first.
    pub fn scores(&self) -> Vec<f64> {
        lock(&self.counts).scores.iter().copied().collect()
    }

    /// By class id: the name at its latest verdict, and how many parts were known as it.
    pub fn by_class(&self) -> BTreeMap<i64, (String, u64)> {
        lock(&self.counts).by_class.clone()
    }

    /// Over the minute up to `now`, or since the start.
    pub fn parts_per_minute(&self, now: Instant) -> f64 {
        let times = &lock(&self.counts).times;
        let recent = times.len() - times.partition_point(|&time| now - time > RATE_WINDOW);
        recent as f64 * 60.0 / (now - self.started).clamp(SHORTEST_WINDOW, RATE_WINDOW).as_secs_f64()
    }
}

fn keep_latest<T>(latest: &mut VecDeque<T>, new: Option<T>, most: usize) {
    if new.is_some() && latest.len() == most {
        latest.pop_front();
    }
    latest.extend(new);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_is_right_from_the_start_and_falls_when_the_belt_stops() {
        let tally = Tally::new();
        let at = |seconds: u64| tally.started + Duration::from_secs(seconds);
        lock(&tally.counts).times.extend((1..=10).map(|part| at(2 * part)));
        assert_eq!([20, 60, 71, 81].map(|seconds| tally.parts_per_minute(at(seconds))), [30.0, 10.0, 5.0, 0.0]);
    }
}
