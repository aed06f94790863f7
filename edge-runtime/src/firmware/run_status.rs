//! A run that is going on, and what is kept of it through a restart.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    base::now,
    recognise::Run,
    store::library::{Circumstances, Library, Settling, runs},
};

/// A run that has been forgotten must not be finished by whoever presses the button next.
const LAPSE_TIME: Duration = Duration::from_secs(30 * 60);

/// What a run is for. In JSON, `purpose` gives its kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "purpose", rename_all = "kebab-case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum Purpose {
    /// Good parts, to teach the class with this id.
    Teach { class_id: i64 },
    /// Good parts, to teach a new class that the active program passes.
    TeachNew { name: Option<String> },
    /// Good parts of the class with this id, to count its false rejects.
    Trial { class_id: i64 },
    /// Bad parts of the class with this id, or any, to count those that pass.
    Challenge { class_id: Option<i64> },
}

/// A run that is going on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RunStatus {
    /// What it is for.
    #[serde(flatten)]
    pub purpose: Purpose,
    /// How many whole parts have come.
    pub parts: usize,
    /// How many are enough.
    pub enough: usize,
    #[serde(skip)]
    pub(super) start: Start,
    #[serde(skip)]
    began: Instant,
}

/// How things stood when a run began.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Start {
    /// The history's last record.
    pub after: i64,
    /// In milliseconds since 1970.
    pub time: i64,
    /// The library's last change.
    pub change: i64,
    pub circumstances: Circumstances,
}

/// A run as it outlasts a restart. The history has its parts.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredRun {
    purpose: Purpose,
    parts: usize,
    #[serde(flatten)]
    start: Start,
}

impl Purpose {
    fn enough(&self) -> usize {
        match self {
            Self::Teach { .. } | Self::TeachNew { .. } => Settling::ENOUGH as usize,
            // If none of them is rejected, the likely range then ends at 6%.
            Self::Trial { .. } => 60,
            Self::Challenge { .. } => 10,
        }
    }
}

impl StoredRun {
    /// `None` if it was finished just before the station ended, which the history may not have heard.
    pub fn resume(self, library: &Library) -> Option<RunStatus> {
        let Self { purpose, parts, start } = self;
        let age = Duration::from_millis(now().saturating_sub(start.time).try_into().unwrap_or(0)).min(LAPSE_TIME);
        let run = RunStatus::new(purpose, start);
        let run = RunStatus { parts, began: run.began.checked_sub(age).unwrap_or(run.began), ..run };
        runs::has_finished_since(library, run.start.change).is_ok_and(|has| !has).then_some(run)
    }
}

impl RunStatus {
    pub(super) fn new(purpose: Purpose, start: Start) -> Self {
        Self { enough: purpose.enough(), purpose, parts: 0, start, began: Instant::now() }
    }

    pub(super) fn stored(&self) -> StoredRun {
        StoredRun { purpose: self.purpose.clone(), parts: self.parts, start: self.start.clone() }
    }

    pub(super) fn age(&self, now: Instant) -> Duration {
        now - self.began
    }

    pub(super) fn has_lapsed(&self) -> bool {
        self.began.elapsed() >= LAPSE_TIME
    }

    pub(super) fn teaches(&self) -> bool {
        matches!(self.purpose, Purpose::Teach { .. } | Purpose::TeachNew { .. })
    }

    /// A replay may show a trial the very parts that were taught, which only their pictures can tell.
    pub(super) fn wants_pictures(&self, is_replay: bool) -> bool {
        (self.teaches() || (is_replay && matches!(self.purpose, Purpose::Trial { .. }))) && self.parts < Run::MAX_PARTS
    }
}
