//! One thing that is followed from frame to frame, and whether it is a part at all.

use super::{
    Due,
    area::Area,
    motion::{Belt, Motion, SAME_SIZE, Step, growth},
    shots::Shots,
};
use crate::vision::watch::find::{Find, Substance};

/// A part has left when this many readable frames in a row, or this many of any kind, have not shown it.
const MAX_UNSEEN: u32 = 2;
const MAX_MISSED: u32 = 8;
const MIN_SIGHTINGS: u32 = 3;
/// A bright spot that stays this many frames is a part, even if it never moves, unless it is glare.
const LASTING: u32 = 10;
/// One sighting is enough for a part this large. Lengths are shares of the view's shorter side.
const LARGE: f32 = 0.15;
/// A thing that is never whole must be this thick, or come this far. Less is a seam's end or a shadow.
const SLIVER: f32 = 0.06;
const SLIVER_JOURNEY: f32 = 0.25;
/// A thing is scenery once the belt has moved this far without it: if it may always have been, and if it came as a part.
const SUSPECT_LAG: f32 = 0.15;
const MAX_LAG: f32 = 4.0;

pub(super) struct Track<F> {
    pub id: u64,
    pub last: Find,
    pub motion: Motion,
    pub shots: Shots<F>,
    /// Whether the first frame showed it already.
    pub is_from_start: bool,
    /// Whether it came out of something that moved, as a part from a hand.
    pub was_brought: bool,
    /// Whether it first showed inside another outline, whose verdict therefore saw it.
    pub is_offshoot: bool,
    /// Whether it is the joint outline of several parts, or of a part and a hand.
    pub is_host: bool,
    /// Whether its part lies inside such an outline.
    pub is_guest: bool,
    /// The track of a part that came out of this one.
    pub let_go: Option<u64>,
    /// The size of its box when it was last whole.
    pub whole_pixels: f32,
    pub sightings: u32,
    whole_sightings: u32,
    unseen: u32,
}

impl<F: Clone> Track<F> {
    pub fn new(id: u64, frame: &F, find: Find, shots: Shots<F>, belt: &Belt) -> Self {
        let mut track = Self {
            id,
            last: find,
            motion: Motion::new(belt),
            shots,
            is_from_start: false,
            was_brought: false,
            is_offshoot: false,
            is_host: false,
            is_guest: false,
            let_go: None,
            whole_pixels: 0.0,
            sightings: 0,
            whole_sightings: 0,
            unseen: 0,
        };
        track.record(frame, find, Step::Jump, belt);
        track
    }

    /// How unlike this track's next sighting `find` is, if it can be that at all.
    pub fn mismatch(&self, find: &Find, belt: &Belt) -> Option<f32> {
        // A glint neither turns into a part nor takes over from one.
        let [was_solid, is_solid] = [&self.last, find].map(|find| find.substance == Substance::Solid);
        let is_alike = self.last.part.cut_off == find.part.cut_off && growth(&self.last.part, &find.part) < SAME_SIZE;
        // A scrap that was seen once must not take a part away from its track.
        let handicap = if self.sightings > 1 { 0.0 } else { 0.1 };
        let mismatch = self.motion.mismatch(&self.last.part, &find.part, belt)?;
        (was_solid == is_solid || is_alike).then_some(mismatch + handicap)
    }

    /// Takes the next sighting. Returns the frames of an undecided part that another has just replaced.
    pub fn follow(&mut self, frame: &F, find: Find, belt: &mut Belt) -> Option<Due<F>> {
        let had_gap = self.motion.missed > 0 || self.is_guest;
        let was_at_rest = self.motion.is_at_rest();
        let step = self.motion.follow(&self.last.part, &find.part, belt);
        let may_be_another = step != Step::Onward && (had_gap || was_at_rest);
        let is_displaced = may_be_another && self.shots.is_displaced_by(&find) && !self.is_suspect(belt);
        let displaced = is_displaced.then(|| self.shots.decide(self.id)).flatten();
        if may_be_another && had_gap && !find.part.cut_off {
            self.shots.doubt();
        }
        self.is_guest = false;
        self.record(frame, find, step, belt);
        displaced
    }

    /// Stands in for [`Self::follow`] while the part lies inside the outline of `host`.
    pub fn ride(&mut self, host: &Self, belt: &Belt) {
        self.motion.carry(&self.last.part, &host.last.part, &host.motion, belt);
        (self.is_guest, self.unseen) = (true, 0);
        self.shots.wait();
    }

    pub fn miss(&mut self, is_frame_read: bool) {
        self.motion.missed += 1;
        self.unseen += u32::from(is_frame_read);
        self.shots.wait();
    }

    pub fn has_left(&self) -> bool {
        self.unseen > MAX_UNSEEN || self.motion.missed > MAX_MISSED
    }

    /// Whether it has been seen whole and on its own for long enough to stay a part when it touches another.
    pub fn is_established(&self, belt: &Belt) -> bool {
        self.whole_sightings >= MIN_SIGHTINGS && !self.is_host && (self.shots.is_judged() || self.is_credible(belt))
    }

    /// Whether it may be a part that has had no verdict.
    pub fn may_be_stranger(&self, belt: &Belt) -> bool {
        self.sightings > 1 && !self.is_offshoot && !self.shots.is_judged() && !self.is_suspect(belt)
    }

    /// Whether it is probably a reflection, and not worth showing.
    pub fn is_glare(&self, belt: &Belt) -> bool {
        self.last.substance == Substance::Glare && !self.shots.is_judged() && !self.has_moved(belt)
    }

    pub fn is_scenery(&self, belt: &Belt) -> bool {
        let may_always_have_been =
            !self.has_moved(belt) && (self.is_from_start || self.last.substance != Substance::Solid);
        let is_alone = self.motion.missed == 0 && !self.is_guest && !self.is_host;
        let is_left_behind = self.motion.lag(belt) > if may_always_have_been { SUSPECT_LAG } else { MAX_LAG };
        let is_lamp = self.is_glare(belt)
            && !self.last.part.cut_off
            && self.motion.has_never_stirred()
            && self.sightings >= LASTING;
        is_alone && self.motion.is_at_rest() && (is_left_behind || is_lamp)
    }

    /// Whether the frames so far show a part that is owed a verdict, and not dust, light or a seam's end.
    pub fn is_credible(&self, belt: &Belt) -> bool {
        let Some(best) = self.shots.best() else { return false };
        let (view, is_often_seen) = (belt.view.min_element(), self.sightings >= MIN_SIGHTINGS);
        if self.shots.is_judged() {
            !self.shots.is_fluke()
        } else if self.is_suspect(belt) {
            best.substance == Substance::Shine && !self.is_from_start && self.sightings >= LASTING
        } else if self.is_host {
            is_often_seen
        } else if best.part.cut_off {
            let is_more_than_sliver = best.thickness >= SLIVER * view || self.motion.journey(belt) >= SLIVER_JOURNEY;
            best.thickness >= LARGE * view || (is_often_seen && is_more_than_sliver)
        } else {
            is_often_seen || (best.part.diameter >= LARGE * view && !best.is_faint)
        }
    }

    /// When the frames end, what is still in view gets the benefit of the doubt.
    pub fn is_credible_at_end(&self, belt: &Belt) -> bool {
        let is_plain = match self.last.substance {
            Substance::Solid => {
                self.sightings > 1
                    || (!self.is_offshoot && self.last.thickness >= SLIVER / 2.0 * belt.view.min_element())
            }
            Substance::Shine => self.sightings >= MIN_SIGHTINGS && self.motion.has_never_stirred(),
            Substance::Glare => false,
        };
        self.is_credible(belt) || (self.motion.missed == 0 && is_plain)
    }

    fn has_moved(&self, belt: &Belt) -> bool {
        (self.was_brought && self.motion.lag(belt) <= SUSPECT_LAG) || self.motion.has_moved(belt)
    }

    /// Whether it looks like light or like a piece of the scenery, and has not yet shown otherwise by moving.
    pub fn is_suspect(&self, belt: &Belt) -> bool {
        let best = self.shots.best().unwrap_or(&self.last);
        let is_fixed_at_edge = self.is_from_start && best.part.cut_off && self.motion.is_at_rest();
        !self.has_moved(belt) && (best.substance != Substance::Solid || is_fixed_at_edge)
    }

    fn record(&mut self, frame: &F, find: Find, step: Step, belt: &Belt) {
        (self.last, self.unseen, self.sightings) = (find, 0, self.sightings.saturating_add(1));
        if !find.part.cut_off {
            self.whole_sightings = self.whole_sightings.saturating_add(1);
            self.whole_pixels = Area::of(&find.part).pixels();
        }
        self.shots.take(frame, find, step, belt.view / 2.0);
    }
}
