//! Watching a belt: finding the parts in each frame, and following each until it is due for its one verdict.

mod learning;
mod masks;
mod rules;
#[cfg(test)]
mod tests;
mod troubles;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use glam::{UVec2, Vec2};
use learning::Learning;
pub(crate) use learning::LearntBelt;
use masks::Masks;
pub(crate) use rules::{Ignored, Mark, Rules};
use smart_default::SmartDefault;
use troubles::Troubles;

use super::{
    Frame,
    find::{Evidence, Find, Finder, Sight},
    locate::Region,
    track::{Due, Gap, Tracker},
};
use crate::base::Fault;

/// A part that has gone less than this many diameters is at rest.
const MIN_TRAVEL: f32 = 0.1;
/// No crossing is placed further back. A part that slow is timed like one at rest.
const MAX_HEAD_START: Duration = Duration::from_secs(10);
/// Seams are followed apart from the parts that lie on them, under numbers that no part reaches.
const FIRST_SEAM_TRACK: u64 = 1 << 48;

/// A part as one frame shows it.
#[derive(Clone)]
pub(crate) struct PartInFrame {
    pub frame: Arc<Frame>,
    pub part: Region,
    /// How many parts the frame shows in all.
    pub parts_in_frame: usize,
}

/// A part that is due for its verdict.
pub(crate) struct Passage {
    /// A track is due again only when its part may have been exchanged for another, or joined by one: after it has
    /// changed at rest, been hidden, or stayed in view through [`Watcher::interrupt`].
    pub track: u64,
    /// The frame that shows the part whole and nearest the middle.
    pub best: PartInFrame,
    /// When it was nearest the middle. The travel delay counts from then.
    pub crossed: Instant,
    /// Up to two more frames that show it about as well.
    pub others: Vec<PartInFrame>,
    /// What to remember if it is no part.
    pub mark: Mark,
    /// Why the rules take it for no part.
    pub ignored: Option<Ignored>,
}

/// A part in the latest frame.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InView {
    pub track: u64,
    pub part: Region,
}

/// A frame, and how many parts it shows.
type Shown = (Arc<Frame>, usize);

#[derive(SmartDefault)]
pub(crate) struct Watcher {
    #[default(Tracker::new(0))]
    parts: Tracker<Shown>,
    #[default(Tracker::new(FIRST_SEAM_TRACK))]
    seams: Tracker<Shown>,
    /// For `view`. There is none for frames too small to search.
    finder: Option<Finder>,
    /// The frames' box in the camera's picture.
    view: Option<[u32; 4]>,
    /// When the last frame was taken, and the usual seconds from one to the next.
    pace: Option<(Instant, f32)>,
    rules: Rules,
    masks: Masks,
    learnt: Option<Arc<LearntBelt>>,
    learning: Option<Learning>,
    /// That of a recording which has ended. What was learnt from it may be asked for later.
    ended_view: Option<[u32; 4]>,
    troubles: Troubles,
    is_frame_damaged: bool,
}

impl Watcher {
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next frame, cut to the region of interest, and returns the parts that are now due.
    /// Call [`Self::interrupt`] before a frame of another region, or this returns parts from frames of both.
    pub fn observe(&mut self, frame: &Arc<Frame>) -> Vec<Passage> {
        let mut due = self.turn_to(frame);
        let seams = Vec::from_iter(self.marks().filter_map(|mark| mark.seam));
        let Some(finder) = &mut self.finder else { return due };
        let sight = finder.find(frame, &seams);
        self.troubles.note_frame(finder, &sight);
        let (finds, seams) = match sight {
            Sight::Belt { finds, seams } if finder.is_perforated() || !self.parts.is_leap(&finds) => (finds, seams),
            _ => {
                self.is_frame_damaged = true;
                due.extend(if self.troubles.is_covered() { self.interrupt() } else { self.miss_frame() });
                return due;
            }
        };
        self.is_frame_damaged = false;
        self.note_pace(frame.captured);
        self.parts.set_belt_empty(self.learning.is_some());
        let count = finds.iter().filter(|find| find.evidence >= Evidence::Slight).count().max(1);
        let (shown, size) = ((frame.clone(), count), UVec2::from(frame.dimensions()).as_vec2());
        let (parts, seams) = (self.parts.observe(&shown, size, &finds), self.seams.observe(&shown, size, &seams));
        let origin = self.view.map_or(Vec2::ZERO, corner);
        if let Some(learning) = &mut self.learning {
            learning.count_frame();
            // A seam turns and widens on its way through a slanted view, so each of its looks is learnt.
            for seam in finds.iter().filter(|find| find.line.is_some()) {
                learning.remember(&Mark::of(seam, origin, Vec2::ZERO));
            }
        }
        self.finder.iter_mut().for_each(|finder| finder.learn(&parts.roles, self.learning.is_some()));
        due.extend(self.passages(parts.due.into_iter().chain(seams.due)));
        due
    }

    /// Stands in for [`Self::observe`] when a frame was unreadable or dropped.
    pub fn miss_frame(&mut self) -> Vec<Passage> {
        let due = [self.parts.miss_frame(), self.seams.miss_frame()];
        self.passages(due.into_iter().flatten())
    }

    /// For when the frames stop, or are about to show another region. Returns the parts that were still undecided.
    /// A part that is still in view when they go on keeps its track, and is due for a second look.
    pub fn interrupt(&mut self) -> Vec<Passage> {
        let due = [self.parts.interrupt(), self.seams.interrupt()];
        self.passages(due.into_iter().flatten())
    }

    /// Like [`Self::interrupt`], for when the next frame has nothing to do with the last. The belt is learnt afresh.
    pub fn finish(&mut self) -> Vec<Passage> {
        let due = self.interrupt();
        self.parts.forget();
        self.ended_view = self.view.take().or(self.ended_view);
        due
    }

    /// Every part in the latest frame, decided or not, but for those that the rules ignore.
    pub fn in_view(&self) -> Vec<InView> {
        self.sort_view().filter(|seen| seen.1.is_none()).map(|seen| seen.0).collect()
    }

    /// What the rules ignore in the latest frame.
    pub fn ignored_in_view(&self) -> Vec<(InView, Ignored)> {
        self.sort_view().filter_map(|(seen, ignored)| Some((seen, ignored?))).collect()
    }

    /// What to remember of something in the latest frame, if it is no part.
    pub fn mark_in_view(&self, track: u64) -> Option<Mark> {
        self.parts.in_view().iter().find(|seen| seen.0 == track).map(|(_, find)| self.mark(find, Vec2::ZERO))
    }

    /// The best frame so far of each part that has had no verdict, and the part in it.
    pub fn undecided(&self) -> impl Iterator<Item = (&Frame, &Region)> {
        self.parts.undecided().map(|((frame, _), find)| (&**frame, &find.part))
    }

    /// Whether the track goes on, even if the latest frame missed its part or there have been no frames since.
    pub fn is_following(&self, track: u64) -> bool {
        self.parts.is_following(track) || self.seams.is_following(track)
    }

    /// Whether the latest frame was torn, shifted or covered. Nothing may be judged or taught from it.
    pub fn is_frame_damaged(&self) -> bool {
        self.is_frame_damaged
    }

    /// Each fault that the frames tell of, with its detail while it is present. They clear only as more are observed.
    /// A part's course matters only where each one that crosses the view is counted.
    pub fn troubles(&self, counts_crossings: bool) -> [(Fault, Option<String>); 5] {
        self.troubles.faults(&self.masks, counts_crossings)
    }

    /// Takes effect from the next frame. Setting the same rules again costs little.
    pub fn set_rules(&mut self, rules: Rules) {
        let has_other_masks = rules.masks != self.rules.masks;
        self.rules = rules;
        if has_other_masks {
            self.apply_masks();
        }
    }

    /// Its marks count from the next frame. Its picture is used when the watcher next begins with the same region.
    pub fn use_belt(&mut self, belt: Option<Arc<LearntBelt>>) {
        self.learnt = belt;
    }

    /// From now on, whatever is due is remembered as a mark of the empty belt. It is still returned, so that the caller
    /// can refuse the learning if a real part came.
    pub fn start_learning(&mut self) {
        self.learning = Some(Learning::default());
    }

    /// Ends the learning. The result is not used until it is given to [`Self::use_belt`].
    pub fn finish_learning(&mut self) -> Result<LearntBelt, String> {
        let learning = self.learning.take().ok_or("the belt is not being learnt")?;
        let belt = self.view.or(self.ended_view).zip(self.finder.as_ref().and_then(Finder::backdrop));
        learning.finish(belt.ok_or("no frame has come")?)
    }

    /// Begins again if the frames have another box.
    fn turn_to(&mut self, frame: &Frame) -> Vec<Passage> {
        let ([x, y], (width, height)) = (frame.pixels.origin(), frame.dimensions());
        let (view, before, mut due) = ([x, y, width, height], self.view, Vec::new());
        if before != Some(view) {
            due = self.interrupt();
            let backdrop = self.learnt.as_ref().and_then(|belt| belt.backdrop_for(view));
            (self.view, self.finder) = (Some(view), Finder::new((width, height), backdrop));
            self.apply_masks();
        }
        let frames = self.pace.map_or(1.0, |(last, usual)| (frame.captured - last).as_secs_f32() / usual.max(1e-4));
        self.parts.gap =
            Gap { frames: frames.max(1.0), shift: before.map_or(Vec2::ZERO, |before| corner(before) - corner(view)) };
        due
    }

    fn note_pace(&mut self, now: Instant) {
        let usual = self.pace.map_or(0.0, |(last, usual)| {
            let seconds = (now - last).as_secs_f32();
            // One long gap is no new pace.
            if usual > 0.0 { usual + 0.2 * (seconds.min(2.0 * usual) - usual) } else { seconds }
        });
        self.pace = Some((now, usual));
    }

    fn apply_masks(&mut self) {
        let (Some(finder), Some(view)) = (&mut self.finder, self.view) else { return };
        self.masks = Masks::new(&self.rules.masks, view);
        self.troubles.forget_courses();
        finder.set_masks(self.masks.shares());
    }

    fn marks(&self) -> impl Iterator<Item = &Mark> {
        let learnt = self.learnt.iter().flat_map(|belt| belt.marks());
        self.rules.marks.iter().chain(learnt).chain(self.learning.iter().flat_map(|learning| &learning.marks))
    }

    fn mark(&self, find: &Find, velocity: Vec2) -> Mark {
        Mark::of(find, self.view.map_or(Vec2::ZERO, corner), velocity)
    }

    fn sort_view(&self) -> impl Iterator<Item = (InView, Option<Ignored>)> {
        self.parts.in_view().iter().map(|&(track, ref find)| {
            (InView { track, part: find.part }, self.ignores(find, &self.mark(find, Vec2::ZERO)))
        })
    }

    fn ignores(&self, find: &Find, mark: &Mark) -> Option<Ignored> {
        self.rules.ignores(find).or_else(|| self.marks().any(|known| known.is_like(mark)).then_some(Ignored::Mark))
    }

    fn passages(&mut self, due: impl Iterator<Item = Due<Shown>>) -> Vec<Passage> {
        let in_frame = |((frame, parts_in_frame), part)| PartInFrame { frame, part, parts_in_frame };
        let passage = |Due { track, shots, leaving, velocity }: Due<Shown>| {
            let find = shots.first()?.1;
            let mark = self.mark(&find, velocity);
            let ignored = if track >= FIRST_SEAM_TRACK { Some(Ignored::Mark) } else { self.ignores(&find, &mark) };
            if ignored.is_none() {
                self.troubles.note_part(&find, velocity, &self.masks);
            }
            self.learning.iter_mut().for_each(|learning| learning.remember(&mark));
            let mut in_frames = shots.into_iter().map(|(shown, find)| in_frame((shown, find.part)));
            let best = in_frames.next()?;
            let crossed =
                leaving.and_then(|later| unseen_crossing(&best, &in_frame(later))).unwrap_or(best.frame.captured);
            Some(Passage { track, best, crossed, others: in_frames.collect(), mark, ignored })
        };
        due.filter_map(passage).collect()
    }
}

fn corner([x, y, ..]: [u32; 4]) -> Vec2 {
    UVec2::new(x, y).as_vec2()
}

/// When a part that was already moving away when first seen, as after a fault, had passed the middle.
/// Timed from its best frame, its pulse would meet the part behind it.
fn unseen_crossing(best: &PartInFrame, later: &PartInFrame) -> Option<Instant> {
    let (place, then) = (Vec2::from(best.part.centre), best.frame.captured);
    let (offset, travel) =
        (place - UVec2::from(best.frame.dimensions()).as_vec2() / 2.0, Vec2::from(later.part.centre) - place);
    let head_start = offset.dot(travel) / travel.length_squared() * (later.frame.captured - then).as_secs_f32();
    let head_start = Duration::try_from_secs_f32(head_start).ok().filter(|&time| time <= MAX_HEAD_START)?;
    then.checked_sub(head_start).filter(|_| travel.length() >= MIN_TRAVEL * best.part.diameter)
}
