//! Watching a belt: finding the parts in each frame, and following each until it is due for its one verdict.

mod find;
mod follow;
#[cfg(test)]
mod tests;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use find::{Finder, Substance};
use follow::{Due, Tracker};
use glam::{UVec2, Vec2};

use crate::vision::{Frame, locate::Region};

/// A part that has gone less than this many diameters is at rest.
const MIN_TRAVEL: f32 = 0.1;
/// No crossing is placed further back. A part that slow is timed like one at rest.
const MAX_HEAD_START: Duration = Duration::from_secs(10);

/// A part as one frame shows it.
#[derive(Clone)]
pub(crate) struct Glimpse {
    pub frame: Arc<Frame>,
    pub part: Region,
    /// How many parts the frame shows in all.
    pub parts_in_frame: usize,
}

/// A part that is due for its verdict.
pub(crate) struct Passage {
    /// A track is due again when its part may have been exchanged for another.
    pub track: u64,
    /// The frame that shows the part whole and nearest the middle.
    pub best: Glimpse,
    /// When it was nearest the middle. The travel delay counts from then.
    pub crossed: Instant,
    /// Up to two more frames that show it about as well.
    pub others: Vec<Glimpse>,
}

/// A part in the latest frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InView {
    pub track: u64,
    pub part: Region,
}

pub(crate) struct Watcher {
    tracker: Tracker<(Arc<Frame>, usize)>,
    /// For frames of `size`. There is none for frames too small to search.
    finder: Option<Finder>,
    size: Option<(u32, u32)>,
}

impl Watcher {
    pub fn new() -> Self {
        Self { tracker: Tracker::new(), finder: None, size: None }
    }

    /// Takes the next frame, and returns the parts that are now due.
    pub fn observe(&mut self, frame: &Arc<Frame>) -> Vec<Passage> {
        let (pixels, mut due) = (&frame.pixels, Vec::new());
        if self.size.replace(pixels.dimensions()) != self.size {
            due = self.tracker.finish();
            self.finder = Finder::new(pixels.dimensions());
        }
        let Some(finder) = &mut self.finder else { return passages(due) };
        let finds = finder.find(pixels);
        let count = finds.iter().filter(|find| find.substance != Substance::Glare).count().max(1);
        let news = self.tracker.observe(&(frame.clone(), count), UVec2::from(pixels.dimensions()).as_vec2(), &finds);
        news.scenery.into_iter().for_each(|find| finder.adopt(find));
        due.extend(news.due);
        passages(due)
    }

    /// Stands in for [`Self::observe`] when a frame was unreadable or dropped.
    pub fn miss_frame(&mut self) -> Vec<Passage> {
        passages(self.tracker.miss_frame())
    }

    /// Ends every track, as when the frames stop, and returns the parts that were still undecided.
    /// The belt is learnt afresh from the next frame.
    pub fn finish(&mut self) -> Vec<Passage> {
        self.size = None;
        passages(self.tracker.finish())
    }

    /// Every part in the latest frame, decided or not.
    pub fn in_view(&self) -> Vec<InView> {
        self.tracker.in_view().to_vec()
    }

    /// When each part that has had no verdict was nearest the middle, so far.
    pub fn undecided(&self) -> Vec<Instant> {
        self.tracker.undecided().map(|(frame, _)| frame.captured).collect()
    }

    /// Whether the track goes on, even if the latest frame missed its part.
    pub fn is_following(&self, track: u64) -> bool {
        self.tracker.is_following(track)
    }

    /// Whether the belt is so strongly patterned that parts on it may go unseen.
    pub fn is_belt_busy(&self) -> bool {
        self.finder.as_ref().is_some_and(Finder::is_belt_busy)
    }
}

fn passages(due: Vec<Due<(Arc<Frame>, usize)>>) -> Vec<Passage> {
    let glimpse = |((frame, parts_in_frame), part)| Glimpse { frame, part, parts_in_frame };
    let passage = |Due { track, shots, leaving }: Due<_>| {
        let mut glimpses = shots.into_iter().map(glimpse);
        let best = glimpses.next()?;
        let crossed = leaving.and_then(|later| unseen_crossing(&best, &glimpse(later))).unwrap_or(best.frame.captured);
        Some(Passage { track, best, crossed, others: glimpses.collect() })
    };
    due.into_iter().filter_map(passage).collect()
}

/// When a part that was already moving away when first seen, as after a fault, had passed the middle.
/// Timed from its best frame, its pulse would meet the part behind it.
fn unseen_crossing(best: &Glimpse, later: &Glimpse) -> Option<Instant> {
    let (place, then) = (Vec2::from(best.part.centre), best.frame.captured);
    let (offset, travel) =
        (place - UVec2::from(best.frame.dimensions()).as_vec2() / 2.0, Vec2::from(later.part.centre) - place);
    let head_start = offset.dot(travel) / travel.length_squared() * (later.frame.captured - then).as_secs_f32();
    let head_start = Duration::try_from_secs_f32(head_start).ok().filter(|&time| time <= MAX_HEAD_START)?;
    then.checked_sub(head_start).filter(|_| travel.length() >= MIN_TRAVEL * best.part.diameter)
}
