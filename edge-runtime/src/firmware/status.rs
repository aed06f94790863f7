//! A station's state at one moment.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Inspection, Rejection, RunStatus, Teaching};
use crate::{
    base::{ActiveFault, Fault, Lock, Verdict},
    device::panel::Lamps,
    settings::{Masks, ThresholdSource, TriggerMode},
    store::library::{BeltInfo, Program, Settling},
};

/// A copy of the state. Taking one never waits for the camera or the disk.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Status {
    /// Where the frames come from.
    pub source: String,
    /// Whether frames arrive and nothing stops inspection.
    pub ready: bool,
    /// The present faults and warnings, by number.
    pub faults: Vec<ActiveFault>,
    /// Since the start.
    #[serde(flatten)]
    pub counters: Counters,
    /// Since the counters were last reset.
    pub counts: Counts,
    /// The lot that verdicts are recorded under.
    pub lot: Option<String>,
    /// The active program.
    pub program: Program,
    /// The threshold in force, wherever it comes from.
    pub threshold: f64,
    /// Where that is.
    pub threshold_source: ThresholdSource,
    /// How far a part may be turned from its views, in degrees either way.
    pub max_turn: f32,
    /// How far a part's size may be from its nearest view's, in percent.
    pub size_tolerance: Option<f32>,
    /// The region of interest in force.
    pub region: Option<[u32; 4]>,
    /// The masks in force.
    pub masks: Masks,
    /// The smallest part in force, in camera pixels across.
    pub smallest_part: Option<u32>,
    /// The largest.
    pub largest_part: Option<u32>,
    /// The learnt belt in force.
    pub learnt_belt: Option<BeltInfo>,
    /// Whether the region is the part.
    pub whole: bool,
    /// How many parts a trigger must find.
    pub parts: Option<u32>,
    /// Whether the model has the feature maps for a close look.
    pub can_look_closely: bool,
    /// How many times better than another class that passes it a class must fit a part.
    pub margin: f64,
    /// The class of the latest known part, if that has not settled and may.
    pub settling: Option<SettlingClass>,
    /// The scale, if one is set.
    pub mm_per_pixel: Option<f64>,
    /// The run that is going on.
    pub run: Option<RunStatus>,
    /// What makes the station inspect.
    pub trigger_mode: TriggerMode,
    /// What locks teaching, if anything does.
    pub lock: Option<Lock>,
    /// The lamps, whether or not any are wired.
    pub lamps: Lamps,
    /// What the lamps are telling.
    pub teaching: Option<Teaching>,
    /// The latest verdict.
    pub last: Option<Inspection>,
    /// Each class's [fingerprint](crate::library::fingerprints::by_name), a moment after any change.
    pub fingerprints: Arc<BTreeMap<String, String>>,
}

/// A class that is taking its samples from the line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct SettlingClass {
    /// Its id.
    pub id: i64,
    /// Its name.
    pub name: String,
    /// How far it has got.
    #[serde(flatten)]
    pub settling: Settling,
    /// How many parts it has to take.
    pub needed: u32,
}

/// The counters that a person or a PLC may reset. They outlast a restart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// When they were, or else when the station first started, in milliseconds since 1970.
    pub since: i64,
    /// Verdicts that passed.
    pub passed: u64,
    /// Verdicts that did not.
    pub rejected: u64,
    /// Those of `rejected` that had passed, and were then overruled.
    pub overruled: u64,
}

impl Counts {
    pub(super) fn from_now() -> Self {
        Self { since: crate::base::now(), ..Self::default() }
    }
}

/// Counts since the start.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Counters {
    /// Frames that were read.
    pub frames: u64,
    /// Frames that were corrupt.
    pub lost_frames: u64,
    /// Frames that came faster than they could be inspected.
    pub dropped_frames: u64,
    /// Verdicts that passed.
    pub passed: u64,
    /// Verdicts that did not.
    pub rejected: u64,
    /// Those of `rejected` that had passed, and were then overruled, mostly for a rejected neighbour.
    pub overruled: u64,
    /// Those of `passed` whose pulse is over, or that have none.
    #[serde(skip)]
    pub let_through: u64,
    /// Verdicts that the history had no room to wait for.
    pub unrecorded: u64,
    /// Verdicts by kind.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// Rejections by reason.
    pub rejections: BTreeMap<Rejection, u64>,
    /// Things that were ignored and so had no verdict, by the name of the cause.
    pub ignored: BTreeMap<&'static str, u64>,
    /// How often each fault has begun.
    pub fault_counts: BTreeMap<Fault, u64>,
}
