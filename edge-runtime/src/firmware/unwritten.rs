//! What waits to be written to the history, within its limits.

use std::{mem, time::Instant};

use crate::{
    base::now,
    store::history::{Batch, Entry, Note},
};

/// The clock is slewed by less, and stepped by more.
const MIN_STEP_MS: i64 = 2000;
/// What may wait for the disk. A write comes early once half of either is waiting.
const MAX_ENTRIES: usize = 8192;
const MAX_PICTURE_BYTES: usize = 12 << 20;
/// Whole frames have room of their own, so that they never cost Review a picture.
const MAX_FRAME_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Unwritten {
    pub batch: Batch,
    picture_bytes: usize,
    frame_bytes: usize,
    pub since: Option<Instant>,
    /// What the clock showed at some moment.
    clock: Option<(i64, Instant)>,
}

impl Unwritten {
    /// Notices a step of the clock, against the monotonic one. Whatever is stamped after this has the new time.
    pub fn follow_clock(&mut self) {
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

    pub fn take(&mut self) -> Batch {
        (self.picture_bytes, self.frame_bytes, self.since) = (0, 0, None);
        mem::take(&mut self.batch)
    }

    /// Whether there was room. Pictures give way first.
    pub fn push(&mut self, mut entry: Entry) -> bool {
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

    pub fn note(&mut self, note: Note) {
        if self.batch.notes.len() < MAX_ENTRIES {
            self.since.get_or_insert_with(Instant::now);
            self.batch.notes.push(note);
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.batch.entries.len().max(self.batch.notes.len()) >= MAX_ENTRIES / 2
            || self.picture_bytes >= MAX_PICTURE_BYTES / 2
            || self.frame_bytes >= MAX_FRAME_BYTES / 2
    }
}
