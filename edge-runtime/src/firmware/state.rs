//! What the threads leave for each other. It is plain data, which knows nothing of them.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    sync::{Arc, mpsc::Sender},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use super::{Counters, Counts, Live, RunStatus, Teaching, rejects::Rejects, run_status::StoredRun};
use crate::{
    base::{Fault, HeatMap, Inspection, Rejection},
    device::panel::Lamps,
    store::library::View,
    vision::watch::LearntBelt,
};

#[derive(Default)]
pub(super) struct State {
    pub counters: Counters,
    pub counts: Counts,
    /// The number of the last verdict before they were reset.
    counted_after: u64,
    pub faults: BTreeMap<Fault, String>,
    pub has_frames: bool,
    pub is_key_locked: bool,
    /// Whether parts have moved since the encoder's last count.
    pub is_encoder_still: bool,
    pub fingerprints: Arc<BTreeMap<String, String>>,
    pub teaching: Option<(Teaching, Instant)>,
    pub last: Option<Inspection>,
    /// Those of the latest rejects, by their verdicts' numbers.
    pub heat_maps: BTreeMap<u64, Arc<HeatMap>>,
    pub live: Option<Arc<Live>>,
    pub rejects: Rejects,
    /// It may have lapsed.
    pub run: Option<RunStatus>,
    /// The class of the latest known part and when that came, if the class wanted it.
    pub settling: Option<(i64, Instant)>,
}

impl State {
    pub fn new(is_key_locked: bool) -> Self {
        Self { counts: Counts::from_now(), is_key_locked, ..Self::default() }
    }

    pub fn memory(&self) -> Memory {
        Memory { counts: self.counts, run: self.run.as_ref().map(RunStatus::stored) }
    }

    /// Returns what they were.
    pub fn reset_counts(&mut self) -> Counts {
        self.counted_after = self.counters.passed + self.counters.rejected;
        mem::replace(&mut self.counts, Counts::from_now())
    }

    pub fn count(&mut self, reason: Option<Rejection>) {
        let Self { counters, counts, .. } = self;
        match reason {
            Some(reason) => {
                (counters.rejected, counts.rejected) = (counters.rejected + 1, counts.rejected + 1);
                *counters.rejections.entry(reason).or_default() += 1;
            }
            None => (counters.passed, counts.passed) = (counters.passed + 1, counts.passed + 1),
        }
    }

    /// Moves the pass with this number to the rejects.
    pub fn count_overruled(&mut self, number: u64) {
        let Self { counters: all, counts: recent, .. } = self;
        (all.passed, all.rejected, all.overruled) = (all.passed - 1, all.rejected + 1, all.overruled + 1);
        *all.rejections.entry(Rejection::Overruled).or_default() += 1;
        if number > self.counted_after {
            (recent.passed, recent.rejected, recent.overruled) =
                (recent.passed - 1, recent.rejected + 1, recent.overruled + 1);
        }
    }

    pub fn run(&self) -> Option<&RunStatus> {
        self.run.as_ref().filter(|run| !run.has_lapsed())
    }

    pub fn stopping_fault(&self) -> Option<Fault> {
        self.faults.keys().copied().find(|fault| fault.stops_inspection())
    }

    pub fn has_fault(&self, fault: Fault) -> bool {
        self.faults.contains_key(&fault)
    }

    pub fn is_ready(&self) -> bool {
        self.has_frames && self.stopping_fault().is_none()
    }

    /// What the lamps tell, if anything, and how.
    pub fn lamps(&self, now: Instant) -> (Option<&Teaching>, Lamps) {
        let told = self
            .teaching
            .as_ref()
            .and_then(|(teaching, since)| Some((teaching, teaching.signal().lamps(now - *since)?)));
        let run_time = self.run().filter(|run| run.teaches()).map(|run| run.age(now));
        let settling_time = self.settling.map(|(_, since)| now.saturating_duration_since(since));
        told.map_or((None, Lamps::idle(self.is_ready(), run_time, settling_time)), |(teaching, lamps)| {
            (Some(teaching), lamps)
        })
    }
}

/// What a station takes up again after a restart. It is written with the history.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Memory {
    pub counts: Counts,
    pub run: Option<StoredRun>,
}

/// The views of the last teaching.
pub(super) struct Undoable {
    pub class_id: i64,
    pub views: Vec<i64>,
    /// The change that takes back a run, with its samples.
    pub run: Option<i64>,
    pub at: Instant,
}

/// A part that its class has passed and wants.
pub(super) struct Offer {
    /// The class's id and its mark.
    pub class: (i64, i64),
    pub part_id: i64,
    pub view: View,
}

#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub number: u64,
    /// It needs a frame captured no earlier than this.
    pub due: Instant,
}

#[derive(Default)]
pub(super) struct Triggers {
    /// Soonest first.
    pub waiting: VecDeque<Trigger>,
    pub count: u64,
}

/// A belt with the id of its program, or why none was learnt.
pub(super) type BeltOutcome = Result<(i64, LearntBelt), String>;

/// What a front end asks of the inspection thread, which owns the watcher.
pub(super) enum BeltRequest {
    /// With a time, learning ends by itself after that long or with its recording, and the station stops.
    Start(Option<(Duration, Sender<BeltOutcome>)>),
    Finish(Sender<BeltOutcome>),
}
