//! Gathering verdicts, so that the history costs the flash few writes and a slow disk costs inspection nothing.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::shared::{Shared, lock};
use crate::{
    base::{Error, Fault, Result},
    store::history::{Batch, Entry, FILE_NAME, History},
};

/// With the write itself, a power cut then loses the verdicts of one second at most.
const FLUSH_TIME: Duration = Duration::from_millis(800);
const RETRY_TIME: Duration = Duration::from_secs(30);

/// Has the counts and the run written soon, if they have changed.
pub(super) fn keep_memory(shared: &Shared) {
    let (memory, mut waiting) = (shared.state().memory(), shared.unwritten());
    if lock(&shared.memory).replace(memory.clone()).is_some_and(|last| last != memory) {
        waiting.batch.memory = serde_json::to_string(&memory).ok();
        waiting.since.get_or_insert_with(Instant::now);
    }
}

pub(super) fn record(shared: &Shared, entry: Entry) {
    let has_room = shared.unwritten().push(entry);
    shared.state().counters.unrecorded += u64::from(!has_room);
}

/// Lets a recording, which is in no hurry, wait for the disk.
pub(super) fn keep_pace(shared: &Shared) {
    let is_crowded = lock(&shared.unwritten).is_crowded();
    if is_crowded && !shared.state().has_fault(Fault::HistoryUnwritable) {
        flush(shared);
    }
}

pub(super) fn run(shared: &Shared) {
    let mut next_try = Instant::now();
    while !shared.is_stopping() {
        thread::sleep(Duration::from_millis(50));
        keep_memory(shared);
        let waiting = shared.unwritten();
        let is_due = waiting.is_crowded() || waiting.since.is_some_and(|since| since.elapsed() >= FLUSH_TIME);
        drop(waiting);
        if is_due && Instant::now() >= next_try && !flush(shared) {
            next_try = Instant::now() + RETRY_TIME;
        }
    }
}

/// Writes what is waiting, and says whether that worked. If not, it goes on waiting.
pub(super) fn flush(shared: &Shared) -> bool {
    let mut history = lock(&shared.history);
    let has_file = shared.folder.join(FILE_NAME).exists();
    keep_memory(shared);
    let mut waiting = shared.unwritten();
    // A history begins with its first verdict, or with a run.
    let Batch { entries, notes, memory, .. } = &waiting.batch;
    if entries.is_empty() && memory.is_none() && (notes.is_empty() || !has_file) {
        waiting.since = None;
        return true;
    }
    let mut batch = waiting.take();
    drop(waiting);
    let cap = u64::from(shared.settings.history.max_megabytes) << 20;
    let mut append = || open(&mut history, shared, |history| history.append(&shared.folder, &batch, cap));
    let mut outcome = append();
    if let Err(error @ Error::Damaged { .. }) = &outcome {
        shared.set_fault(Fault::HistoryDamaged, Some(error.to_string()));
        outcome = History::set_aside(&shared.folder).and_then(|()| append());
    }
    if outcome.is_err() {
        let mut waiting = lock(&shared.unwritten);
        let newer = waiting.take();
        batch.move_by(newer.step);
        (waiting.batch.step, waiting.batch.memory) = (batch.step, newer.memory.or(batch.memory));
        waiting.since = Some(Instant::now());
        batch.notes.into_iter().chain(newer.notes).for_each(|note| waiting.note(note));
        let entries = batch.entries.into_iter().chain(newer.entries);
        let lost: u64 = entries.map(|entry| u64::from(!waiting.push(entry))).sum();
        drop(waiting);
        shared.state().counters.unrecorded += lost;
    }
    shared.set_fault(Fault::HistoryUnwritable, outcome.as_ref().err().map(Error::to_string));
    outcome.is_ok()
}

pub(super) fn with_history<T>(shared: &Shared, work: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
    open(&mut lock(&shared.history), shared, work)
}

fn open<T>(slot: &mut Option<History>, shared: &Shared, work: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
    let mut history = slot.take().map_or_else(|| History::open(&shared.folder), Ok)?;
    let outcome = work(&mut history);
    // A file that was opened on a read-only disk stays read-only until it is opened again.
    *slot = outcome.is_ok().then_some(history);
    outcome
}
