//! Whether a track is a part. The less a single frame says for it, the farther it must have travelled.
//!
//! Travel is evidence and no condition: belts stop, and parts are put down by hand. Lengths are shares of the view's
//! shorter side.

use glam::Vec2;

use super::{
    area::Area,
    motion::{Flow, Step},
    thing::Track,
};
use crate::vision::find::{Evidence, Ground, Role};

const MIN_SIGHTINGS: u32 = 3;
/// A piece that has come off a part must stay apart for this many frames.
const OFFSHOOT_SIGHTINGS: u32 = 6;
/// The joints of a belt show now and then as they travel. So a small thing needs this many more for each lapse, up to the second.
const PER_LAPSE: (u32, u32) = (2, 4);
/// A sharp thing that lies still for this many frames is a part. Off the belt it takes that many.
const LASTING: (u32, u32) = (10, 45);
/// A thing this large is no flaw of one frame.
const LARGE: f32 = 0.15;
/// How far a thing must travel if it is never whole, or was slight when it was put down.
const SHORT_WAY: f32 = 0.25;
/// The same if it was on its way out in the first frame.
const WAY_OUT: f32 = 0.08;
/// A part shows all the way across the view, and light only under its lamp. These are the shares of that way which a
/// thing must show for: if it is slight or in the dark, and if it may be light.
const CROSSING: (f32, f32) = (0.3, 0.55);
/// A thing is scenery once the belt has moved this far without it: if it may always have been, and if it came as a part.
const SUSPECT_LAG: f32 = 0.15;
const MAX_LAG: f32 = 4.0;
/// What appeared all at once at the view's border and has not stirred for this many frames is a wall that has moved.
const WALL_FRAMES: u32 = 45;

impl<F: Clone> Track<F> {
    /// Whether it has been seen whole and on its own for long enough to stay a part when it touches another.
    pub fn is_established(&self, belt: &Flow) -> bool {
        self.whole_sightings >= MIN_SIGHTINGS && !self.is_host && (self.shots.is_judged() || self.is_credible(belt))
    }

    /// Whether it may be a part that has had no verdict.
    pub fn may_be_stranger(&self, belt: &Flow) -> bool {
        self.sightings > 1 && !self.origin.is_offshoot && !self.shots.is_judged() && !self.is_suspect(belt)
    }

    /// Whether a trigger is to judge it, and a technician to see its box.
    pub fn is_worth_showing(&self, belt: &Flow) -> bool {
        self.shots.is_judged() || self.evidence().max(self.last.evidence) >= Evidence::Slight || self.is_credible(belt)
    }

    /// What the finder may learn from its latest sighting.
    pub fn role(&self, belt: &Flow) -> Role {
        let is_steady = self.step != Step::Jump && self.last.evidence >= Evidence::Glint;
        if self.is_scenery(belt) {
            if self.last.evidence == Evidence::Ghost { Role::Ghost } else { Role::Scenery }
        } else if is_steady
            || self.shots.is_judged()
            || self.last.evidence == Evidence::Solid
            || self.motion.has_moved(belt)
        {
            Role::Part
        } else {
            Role::Doubtful
        }
    }

    fn is_scenery(&self, belt: &Flow) -> bool {
        let (has_moved, rest) = (self.has_moved(belt), self.motion.still_frames());
        let may_always_have_been =
            !has_moved && (self.origin.is_start || !self.shots.is_judged() || self.evidence() < Evidence::Solid);
        let is_left_behind = self.motion.lag(belt) > if may_always_have_been { SUSPECT_LAG } else { MAX_LAG };
        let is_light = self.evidence() == Evidence::Soft && !self.shots.is_judged() && rest >= LASTING.0;
        let is_wall = self.whole_sightings == 0
            && rest >= WALL_FRAMES
            && Area::of(&self.last.part).pixels() < 1.3 * Area::of(&self.first.part).pixels();
        let is_ghost = self.last.evidence == Evidence::Ghost && self.evidence() == Evidence::Ghost;
        let is_fixed = self.motion.has_never_stirred() && (is_light || is_wall || (belt.is_empty && rest >= LASTING.0));
        rest > 0 && !self.is_guest && !self.is_host && (is_left_behind || is_fixed || is_ghost)
    }

    /// Whether the frames so far show a part that is owed a verdict, and not dust, light or a hand.
    pub fn is_credible(&self, belt: &Flow) -> bool {
        let Some(best) = self.shots.best() else { return false };
        let side = belt.view.min_element();
        if self.shots.is_judged() {
            !self.shots.is_fluke() && self.evidence() >= Evidence::Slight
        } else if self.motion.has_never_stirred()
            && self.motion.lag(belt) > 0.0
            && !self.origin.was_brought
            && self.sightings > 1
        {
            // The belt runs, and this does not.
            false
        } else if best.part.cut_off && self.was_on_its_way_out(belt) {
            true
        } else if self.is_suspect(belt) {
            self.is_lasting()
        } else if best.part.cut_off && !self.is_host {
            let is_bulky = best.thickness >= LARGE * side && self.evidence() == Evidence::Solid;
            let has_come = self.motion.journey(belt) >= SHORT_WAY || (is_bulky && self.is_seen_enough(belt));
            has_come && !self.motion.has_turned_back(belt)
        } else {
            self.is_seen_enough(belt)
        }
    }

    /// When the frames end, what is still in view gets the benefit of the doubt.
    pub fn is_credible_at_end(&self, belt: &Flow) -> bool {
        let is_plain = match self.evidence() {
            Evidence::Solid => {
                let may_be_new = self.last.part.cut_off || self.is_large(belt);
                self.sightings > 1 || self.origin.is_start || (!self.origin.is_offshoot && self.is_alone && may_be_new)
            }
            Evidence::Slight => self.sightings >= MIN_SIGHTINGS && self.step != Step::Jump,
            Evidence::Glint => self.sightings >= MIN_SIGHTINGS && self.motion.has_never_stirred(),
            Evidence::Soft | Evidence::Ghost => false,
        };
        let is_on_belt = self.last.ground == Ground::Belt || self.motion.has_moved(belt);
        self.is_credible(belt)
            || (self.motion.missed == 0 && is_plain && is_on_belt && !self.motion.has_turned_back(belt))
    }

    /// Whether it may be light, a hand or a piece of the scenery, and has not yet shown otherwise by travelling.
    pub fn is_suspect(&self, belt: &Flow) -> bool {
        let best = self.shots.best().unwrap_or(&self.last);
        let way = match self.evidence() {
            Evidence::Ghost => return true,
            Evidence::Soft | Evidence::Glint => CROSSING.1 * self.motion.crossing(belt),
            Evidence::Slight if best.part.cut_off => CROSSING.1 * self.motion.crossing(belt),
            _ if best.ground == Ground::Dark => CROSSING.0 * self.motion.crossing(belt),
            Evidence::Slight if self.origin.is_start || self.origin.was_brought => SHORT_WAY,
            Evidence::Slight => CROSSING.0 * self.motion.crossing(belt),
            Evidence::Solid if best.ground == Ground::Odd => return !self.has_moved(belt),
            Evidence::Solid => {
                return self.origin.is_start && best.part.cut_off && !self.has_moved(belt) && self.motion.is_at_rest();
            }
        };
        self.motion.journey(belt) < way
    }

    /// A part is seen in several frames, unless the belt is so fast that it cannot be.
    fn is_seen_enough(&self, belt: &Flow) -> bool {
        let [moved_on, _] = self.motion.expected(&self.last.part, belt);
        let has_run_out = moved_on.low.cmpge(belt.view).any() || moved_on.high.min_element() <= 0.0;
        let is_fast = belt.velocity.unwrap_or(self.motion.velocity()).length() > SHORT_WAY * belt.view.min_element();
        let is_large = self.is_large(belt);
        let is_fleeting = self.has_left() && ((is_fast && has_run_out) || (is_large && self.is_alone));
        let needed =
            if self.origin.is_offshoot && !self.origin.was_brought { OFFSHOOT_SIGHTINGS } else { MIN_SIGHTINGS };
        let for_lapses = if is_large { 0 } else { self.lapses.saturating_mul(PER_LAPSE.0).min(PER_LAPSE.1) };
        self.sightings >= needed + for_lapses || (is_fleeting && !self.origin.is_offshoot)
    }

    fn is_large(&self, belt: &Flow) -> bool {
        self.last.part.diameter >= LARGE * belt.view.min_element()
    }

    /// Whether the first frame showed it leaving with the belt, with no room to travel farther.
    fn was_on_its_way_out(&self, belt: &Flow) -> bool {
        let (first, last) = (Vec2::from(self.first.part.centre), Vec2::from(self.last.part.centre));
        let heading = belt.velocity.unwrap_or_default().normalize_or_zero();
        self.origin.is_start
            && self.sightings >= MIN_SIGHTINGS
            && self.first.evidence >= Evidence::Slight
            && (first - belt.view / 2.0).dot(heading) > 0.0
            && (last - first).dot(heading) > WAY_OUT * belt.view.min_element()
    }

    fn is_lasting(&self) -> bool {
        let (frames, least) = match self.last.ground {
            Ground::Belt if self.origin.is_start => (LASTING.0, Evidence::Slight),
            Ground::Belt => (LASTING.0, Evidence::Glint),
            Ground::Odd | Ground::Dark => (LASTING.1, Evidence::Solid),
        };
        self.evidence() >= least && !self.last.part.cut_off && self.motion.still_frames() >= frames
    }

    fn has_moved(&self, belt: &Flow) -> bool {
        (self.origin.was_brought && self.motion.lag(belt) <= SUSPECT_LAG) || self.motion.has_moved(belt)
    }
}
