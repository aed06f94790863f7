//! Gathering verdicts, so that the history costs the flash few writes and a slow disk costs inspection nothing.

use std::{
    mem,
    path::Path,
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicI64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    memory::Memory,
    shared::{Shared, lock},
};
use crate::{
    base::{Error, Fault, Result, now},
    store::history::{Batch, Entry, FILE_NAME, History, Note, Transition},
};

/// With the write itself, a power cut then loses the verdicts of one second at most.
const FLUSH_TIME: Duration = Duration::from_millis(800);
/// The clock is slewed by less, and stepped by more.
const MIN_STEP_MS: i64 = 2000;
const RETRY_TIME: Duration = Duration::from_secs(30);
/// What may wait for the disk. A write comes early once half of either is waiting.
const MAX_ENTRIES: usize = 8192;
const MAX_PICTURE_BYTES: usize = 12 << 20;
/// Whole frames have room of their own, so that they never cost Review a picture.
const MAX_FRAME_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Recorder {
    waiting: Mutex<Waiting>,
    /// `None` until it is needed, and after a failure.
    history: Mutex<Option<History>>,
    /// As it was last written.
    memory: Mutex<Option<Memory>>,
    last_id: AtomicI64,
}

#[derive(Default)]
struct Waiting {
    batch: Batch,
    picture_bytes: usize,
    frame_bytes: usize,
    since: Option<Instant>,
    /// What the clock showed at some moment.
    clock: Option<(i64, Instant)>,
}

impl Waiting {
    /// Notices a step of the clock, against the monotonic one. Whatever is stamped after this has the new time.
    fn follow_clock(&mut self) {
        let (before, time, moment) = (Instant::now(), now(), Instant::now());
        // A thread that is held up between the two readings would find a step where there is none.
        if (moment - before).as_millis() > 1 {
            return;
        }
        let step = self.clock.replace((time, moment)).map(|(then, at)| time - then - (moment - at).as_millis() as i64);
        if let Some(step) = step.filter(|step| step.abs() >= MIN_STEP_MS) {
            self.batch.step_clock(step, time);
            self.since.get_or_insert(moment);
        }
    }

    fn take(&mut self) -> Batch {
        (self.picture_bytes, self.frame_bytes, self.since) = (0, 0, None);
        mem::take(&mut self.batch)
    }

    /// Whether there was room. Pictures give way first.
    fn push(&mut self, mut entry: Entry) -> bool {
        entry.view.iter_mut().for_each(|view| view.detail = None);
        let bytes = entry.view.as_ref().map_or(0, |view| view.close_up.len() + view.scene.len());
        // Only the main part's heat map is recorded, and only with its picture.
        let answer = &mut entry.inspection.answer;
        answer.parts.iter_mut().for_each(|part| part.decision.heat_map = None);
        answer.main.heat_map.take_if(|_| entry.view.is_none());
        let bytes = bytes + answer.main.heat_map.as_ref().map_or(0, |map| map.bytes());
        if self.batch.entries.len() >= MAX_ENTRIES {
            return false;
        } else if self.picture_bytes + bytes > MAX_PICTURE_BYTES {
            (entry.view, entry.inspection.answer.main.heat_map) = (None, None);
        } else {
            self.picture_bytes += bytes;
        }
        entry.frame.take_if(|_| self.frame_bytes >= MAX_FRAME_BYTES);
        self.frame_bytes += entry.frame.as_ref().map_or(0, |frame| frame.bytes());
        self.since.get_or_insert_with(Instant::now);
        self.batch.entries.push(entry);
        true
    }

    fn note(&mut self, note: Note) {
        if self.batch.notes.len() < MAX_ENTRIES {
            self.since.get_or_insert_with(Instant::now);
            self.batch.notes.push(note);
        }
    }

    fn is_crowded(&self) -> bool {
        self.batch.entries.len().max(self.batch.notes.len()) >= MAX_ENTRIES / 2
            || self.picture_bytes >= MAX_PICTURE_BYTES / 2
            || self.frame_bytes >= MAX_FRAME_BYTES / 2
    }
}

impl Recorder {
    pub fn new(folder: &Path) -> Self {
        let last_id = History::open(folder).and_then(|history| history.last_id()).unwrap_or(0);
        Self { last_id: last_id.into(), ..Self::default() }
    }

    /// A verdict is announced with its id before it is written.
    pub fn next_id(&self) -> i64 {
        self.last_id.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        let mut waiting = lock(&self.waiting);
        waiting.follow_clock();
        waiting
    }

    /// Has the counts and the run written soon, if they have changed.
    pub fn keep_memory(&self, shared: &Shared) {
        let (memory, mut waiting) = (Memory::of(&shared.state()), self.waiting());
        if lock(&self.memory).replace(memory.clone()).is_some_and(|last| last != memory) {
            waiting.batch.memory = serde_json::to_string(&memory).ok();
            waiting.since.get_or_insert_with(Instant::now);
        }
    }

    pub fn record(&self, shared: &Shared, entry: Entry) {
        let has_room = self.waiting().push(entry);
        shared.state().counters.unrecorded += u64::from(!has_room);
    }

    pub fn note(&self, note: Note) {
        self.waiting().note(note);
    }

    pub fn note_transition(&self, transition: Transition) {
        self.note(Note::Transition(now(), transition));
    }

    /// Lets a recording, which is in no hurry, wait for the disk.
    pub fn keep_pace(&self, shared: &Shared) {
        let is_crowded = lock(&self.waiting).is_crowded();
        if is_crowded && !shared.state().has_fault(Fault::HistoryUnwritable) {
            self.flush(shared);
        }
    }

    pub fn run(&self, shared: &Shared) {
        let mut next_try = Instant::now();
        while !shared.is_stopping() {
            thread::sleep(Duration::from_millis(50));
            self.keep_memory(shared);
            let waiting = self.waiting();
            let is_due = waiting.is_crowded() || waiting.since.is_some_and(|since| since.elapsed() >= FLUSH_TIME);
            drop(waiting);
            if is_due && Instant::now() >= next_try && !self.flush(shared) {
                next_try = Instant::now() + RETRY_TIME;
            }
        }
    }

    /// Writes what is waiting, and says whether that worked. If not, it goes on waiting.
    pub fn flush(&self, shared: &Shared) -> bool {
        let mut history = lock(&self.history);
        let has_file = shared.folder.join(FILE_NAME).exists();
        self.keep_memory(shared);
        let mut waiting = self.waiting();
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
            let mut waiting = lock(&self.waiting);
            let newer = waiting.take();
            batch.move_by(newer.step);
            (waiting.batch.step, waiting.batch.memory) = (batch.step, newer.memory.or(batch.memory));
            waiting.since = Some(Instant::now());
            batch.notes.into_iter().chain(newer.notes).for_each(|note| waiting.note(note));
            let lost = batch
                .entries
                .into_iter()
                .chain(newer.entries)
                .map(|entry| u64::from(!waiting.push(entry)))
                .sum::<u64>();
            drop(waiting);
            shared.state().counters.unrecorded += lost;
        }
        shared.set_fault(Fault::HistoryUnwritable, outcome.as_ref().err().map(Error::to_string));
        outcome.is_ok()
    }

    pub fn with_history<T>(&self, shared: &Shared, work: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
        open(&mut lock(&self.history), shared, work)
    }
}

fn open<T>(slot: &mut Option<History>, shared: &Shared, work: impl FnOnce(&mut History) -> Result<T>) -> Result<T> {
    let mut history = slot.take().map_or_else(|| History::open(&shared.folder), Ok)?;
    let outcome = work(&mut history);
    // A file that was opened on a read-only disk stays read-only until it is opened again.
    *slot = outcome.is_ok().then_some(history);
    outcome
}
