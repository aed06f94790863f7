//! How far the belt has come: in nanoseconds of its running time, or with an encoder in micrometres.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::settings::EncoderSettings;

/// The most counts a second that an encoder may give. The kernel's queue then holds a fifth of a second.
pub const MAX_COUNT_RATE: u32 = 5000;
/// The rate is taken over so many counts.
const RATE_COUNTS: u32 = 250;
/// Changes that are remembered, since a verdict comes some time after its frame. That is 13 s at the highest rate.
const REMEMBERED_CHANGES: usize = 1 << 16;

/// One count of an encoder.
#[derive(Debug, Clone, Copy)]
pub struct Count {
    /// When its edge came.
    pub at: Instant,
    /// Always set with one pin.
    pub is_forward: bool,
}

/// Where and when a part was seen.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sighting {
    /// When it was nearest the middle of the region. Delays count from then.
    pub crossed: Instant,
    /// When its frame was taken.
    pub captured: Instant,
    /// How far the belt had carried it beyond the middle of the picture then. Distances count from there.
    pub beyond_mm: f64,
}

impl From<Instant> for Sighting {
    fn from(moment: Instant) -> Self {
        Self { crossed: moment, captured: moment, beyond_mm: 0.0 }
    }
}

#[derive(Clone, Copy)]
struct Change {
    at: Instant,
    /// The running time, or the count.
    reading: i64,
    /// Whether the reading goes on with the clock.
    is_running: bool,
}

pub(super) struct Travel {
    /// Never empty.
    changes: VecDeque<Change>,
    /// Millimetres for a count, and the clearance.
    encoder: Option<(f64, i64)>,
}

pub(super) fn of_time(time: Duration) -> i64 {
    time.as_nanos() as i64
}

pub(super) fn of_distance(millimetres: f64) -> i64 {
    (1000.0 * millimetres).round() as i64
}

impl Travel {
    pub fn new(encoder: Option<&EncoderSettings>, now: Instant) -> Self {
        Self {
            changes: [Change { at: now, reading: 0, is_running: encoder.is_none() }].into(),
            encoder: encoder.map(|encoder| (encoder.mm_per_count, of_distance(encoder.clearance_mm))),
        }
    }

    /// An encoder tells that by itself.
    pub fn set_running(&mut self, now: Instant, is_running: bool) {
        if self.encoder.is_none() && self.last().is_running != is_running {
            self.note(Change { at: now, reading: self.present(now), is_running });
        }
    }

    /// Says whether the counts still come slowly enough.
    pub fn count(&mut self, Count { at, is_forward }: Count) -> bool {
        let last = self.last();
        self.note(Change { at: at.max(last.at), reading: last.reading + if is_forward { 1 } else { -1 }, ..last });
        let earlier = self.changes.iter().nth_back(RATE_COUNTS as usize);
        earlier.is_none_or(|earlier| at - earlier.at >= Duration::from_secs(RATE_COUNTS.into()) / MAX_COUNT_RATE)
    }

    /// For when counts were lost: no part that was seen before can be placed.
    pub fn forget(&mut self, now: Instant) {
        self.changes = [Change { at: now, ..self.last() }].into();
    }

    pub fn is_running(&self) -> bool {
        self.last().is_running
    }

    pub fn count_at(&self, moment: Instant) -> Option<i64> {
        self.encoder.and_then(|_| self.reading(moment))
    }

    pub fn present(&self, now: Instant) -> i64 {
        self.position(now.max(self.last().at)).unwrap_or_default()
    }

    /// Where the belt stood as a part passed the middle. `None` if that was before all that is remembered.
    pub fn place(&self, seen: Sighting) -> Option<i64> {
        match self.encoder {
            Some(_) => Some(self.position(seen.captured)? - of_distance(seen.beyond_mm)),
            None => self.position(seen.crossed),
        }
    }

    /// How much of the belt a pulse of this width acts on.
    pub fn reach(&self, now: Instant, width: Duration) -> i64 {
        let Some((_, clearance)) = self.encoder else { return of_time(width) };
        let before = now.checked_sub(width).and_then(|then| self.position(then));
        before.map_or(0, |before| (self.present(now) - before).abs()).max(clearance)
    }

    fn position(&self, moment: Instant) -> Option<i64> {
        let reading = self.reading(moment)?;
        Some(self.encoder.map_or(reading, |(mm_per_count, _)| of_distance(reading as f64 * mm_per_count)))
    }

    fn reading(&self, moment: Instant) -> Option<i64> {
        let change = self.changes[self.changes.partition_point(|change| change.at <= moment).checked_sub(1)?];
        Some(change.reading + if change.is_running { of_time(moment - change.at) } else { 0 })
    }

    fn last(&self) -> Change {
        self.changes[self.changes.len() - 1]
    }

    fn note(&mut self, change: Change) {
        if self.changes.len() == REMEMBERED_CHANGES {
            self.changes.pop_front();
        }
        self.changes.push_back(change);
    }
}
