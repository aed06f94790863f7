//! What a station keeps on the disk for its next start, and for the commands that run beside it.

use std::{collections::BTreeMap, fs};

use serde::{Deserialize, Serialize};

use super::{
    Handle, Lock, Refusal, RunStatus, Teaching, recorder,
    shared::{Shared, lock},
    state::Memory,
};
use crate::{
    base::durable,
    recognise::drift::Baseline,
    store::{
        folder,
        history::History,
        library::{captures, runs},
    },
};

const BASELINES_FILE: &str = "baselines.json";
const BASELINES_VERSION: u32 = 1;

/// What drift is measured from, by the classes' marks. Without the file, the next parts take their place.
#[derive(Serialize, Deserialize)]
struct Baselines {
    version: u32,
    classes: BTreeMap<i64, Baseline>,
}

/// A history that cannot be read has a warning of its own.
pub(super) fn recall(shared: &Shared) {
    let stored = History::open(&shared.folder).and_then(|history| history.memory()).ok().flatten();
    if let Some(Memory { counts, run }) = stored.and_then(|text| serde_json::from_str(&text).ok()) {
        let run = run.and_then(|run| run.resume(&lock(&shared.station).library));
        let mut state = shared.state();
        (state.counts, state.run) = (counts, run);
    }
    recorder::keep_memory(shared);
    let stored =
        fs::read(shared.folder.join(BASELINES_FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    if let Some(Baselines { version: BASELINES_VERSION, classes }) = stored {
        lock(&shared.matcher.drift).resume(classes);
    }
}

/// Writes what has changed of the rest. A disk that fails has a warning of its own too.
pub(super) struct Keeper {
    station: Handle,
    /// As it was last written.
    lock: Option<Option<Lock>>,
    /// The doubt that has last been stored, or tried to be.
    doubt: Option<String>,
}

impl Keeper {
    pub fn new(station: Handle) -> Self {
        Self { station, lock: None, doubt: None }
    }

    pub fn work(&mut self) {
        let shared = &*self.station.shared;
        let lock = shared.teaching_lock().filter(|&lock| lock != Lock::Switch);
        // A recording that is tried on the folder says nothing of the line.
        if shared.may_be_camera && self.lock.replace(lock) != Some(lock) {
            folder::note_lock(&shared.folder, lock).ok();
        }

        let baselines = self::lock(&shared.matcher.drift).take_baselines().filter(|_| shared.may_be_camera);
        let baselines = baselines.map(|classes| Baselines { version: BASELINES_VERSION, classes });
        if let Some(json) = baselines.and_then(|baselines| serde_json::to_vec(&baselines).ok()) {
            durable::write(&shared.folder.join(BASELINES_FILE), &json).ok();
        }

        let snapshot = shared.matcher.snapshot();
        let (doubt, is_stored) =
            (shared.matcher.size_drift().doubt(&snapshot), snapshot.switches().size_doubt.open.is_some());
        drop(snapshot);
        let is_new = std::mem::replace(&mut self.doubt, doubt.clone()).is_none();
        if let Some(doubt) = doubt.filter(|_| is_new && !is_stored && shared.may_be_camera) {
            self.station.switch(|library| captures::doubt_sizes(library, &doubt)).ok();
        }

        let lapsed = shared.state().run.take_if(|run| run.has_lapsed());
        if let Some(RunStatus { parts, .. }) = lapsed {
            let detail = format!("it lapsed after half an hour; parts: {parts}");
            self.station.switch(|library| runs::log_dropped(library, &detail)).ok();
            shared.tell(Teaching::refused(Refusal::Nothing, format!("a run was not finished, and {detail}")));
        }
    }
}
