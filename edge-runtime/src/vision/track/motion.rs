//! Where a part is heading, and whether a find can be that part.

use glam::Vec2;

use super::area::{Area, shift};
use crate::vision::locate::Region;

/// How far a part may be from where it is expected, in diameters: while its speed is uncertain, and after.
const FIRST_REACH: f32 = 1.5;
const REACH: f32 = 0.75;
/// A small part of uncertain speed may also have moved this share of the view's shorter side.
const FASTEST: f32 = 0.35;
/// A part at rest seems to move by up to this share of the view's shorter side, and of its own diameter.
const JITTER: (f32, f32) = (0.01, 0.03);
/// The centre of a moving part wobbles by this share of its diameter, as shadows and reflections come and go.
const WOBBLE: f32 = 0.12;
/// A part that has come this share of the view's shorter side has surely moved.
const JOURNEY: f32 = 0.1;
/// No belt throws a part this share of the view's shorter side off its course from one frame to the next.
const LEAP: f32 = 0.1;
const RESTING: u32 = 3;
const MIN_ONWARD_STEPS: u32 = 2;
/// Diameters are alike while the logarithm of their ratio is below this.
pub(super) const SAME_SIZE: f32 = 0.25;
/// After a longer gap, in frames, what lies where a moving part was is the next part.
const MAX_STOP_GAP: u32 = 2;

/// What is known of the belt as a whole.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Flow {
    /// The frames' size.
    pub view: Vec2,
    /// How parts last moved, in pixels a frame. It is kept through a stop.
    pub velocity: Option<Vec2>,
    /// How far parts have been seen to travel, in pixels.
    pub travelled: f64,
    /// Whether a technician has said that it is empty, so that whatever stays in place belongs to the scenery.
    pub is_empty: bool,
}

/// How a part got to where it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// It moved as expected, so it is the same part.
    Onward,
    Still,
    /// It started, stopped short, or is another part.
    Jump,
}

#[derive(Default)]
pub(super) struct Motion {
    /// In pixels a frame.
    velocity: Option<Vec2>,
    /// Frames since the part was last found or carried.
    pub missed: u32,
    /// How far it has been carried since it was last found, inside another outline.
    carried: Vec2,
    journey: Vec2,
    /// The longest that the journey has been.
    farthest: f32,
    /// How often it has moved as expected from one frame to the next.
    onward_steps: u32,
    /// The journey and the belt's travel when the part last moved by more than jitter.
    rest: (Vec2, f64),
    still_frames: u32,
}

impl Motion {
    pub fn new(belt: &Flow) -> Self {
        Self { rest: (Vec2::ZERO, belt.travelled), ..Self::default() }
    }

    pub fn is_at_rest(&self) -> bool {
        self.still_frames > 0
    }

    /// Whether it has lain still for longer than a slow belt takes to move it visibly.
    pub fn is_resting(&self) -> bool {
        self.still_frames >= if self.has_never_stirred() { 1 } else { RESTING }
    }

    /// How far the part has come, in shorter sides of the view. Glints that light up in turn do not count.
    pub fn journey(&self, belt: &Flow) -> f32 {
        if self.onward_steps >= MIN_ONWARD_STEPS { self.journey.length() / belt.view.min_element() } else { 0.0 }
    }

    /// Whether it has gone most of the way back, as a hand does and nothing on a belt.
    pub fn has_turned_back(&self, belt: &Flow) -> bool {
        self.farthest > JOURNEY * belt.view.min_element() && self.journey.length() < 0.6 * self.farthest
    }

    /// The way across the view in the direction that the part has come, in shorter sides of the view.
    pub fn crossing(&self, belt: &Flow) -> f32 {
        (belt.view / self.journey.normalize_or(Vec2::X).abs()).min_element() / belt.view.min_element()
    }

    pub fn still_frames(&self) -> u32 {
        self.still_frames
    }

    /// In pixels a frame. It is zero at rest.
    pub fn velocity(&self) -> Vec2 {
        self.velocity.filter(|_| !self.is_at_rest()).unwrap_or_default()
    }

    /// Whether `part` lies where this part could have come since `last`, if that can be told.
    pub fn could_reach(&self, last: &Region, part: &Region, belt: &Flow) -> Option<bool> {
        let stride = self.velocity.or(belt.velocity)? * self.frames();
        let moved = shift(last, part, belt.view) - self.carried;
        let nearest = nearest_along(stride, 1.5, moved);
        Some(moved.distance(nearest) <= (LEAP * belt.view.min_element()).max(0.75 * stride.length()))
    }

    pub fn has_never_stirred(&self) -> bool {
        self.rest.0 == Vec2::ZERO
    }

    pub fn has_moved(&self, belt: &Flow) -> bool {
        self.journey(belt) > JOURNEY
    }

    /// How far the belt has moved on without the part, in shorter sides of the view.
    pub fn lag(&self, belt: &Flow) -> f32 {
        (belt.travelled - self.rest.1) as f32 / belt.view.min_element()
    }

    /// Where the part's box is if it has moved on, and if it has stopped.
    pub fn expected(&self, last: &Region, belt: &Flow) -> [Area; 2] {
        [self.stride(belt), Vec2::ZERO].map(|stride| Area::of(last).moved(self.carried + stride))
    }

    /// How unlike this part's next sighting `part` is, if it can be that at all.
    pub fn mismatch(&self, last: &Region, part: &Region, belt: &Flow) -> Option<f32> {
        let moved = shift(last, part, belt.view) - self.carried;
        let heading = self.velocity.filter(|_| !self.is_at_rest()).or(belt.velocity).unwrap_or_default();
        let advance = Vec2::from(part.centre) - Vec2::from(last.centre) - self.carried;
        // What lies wholly behind a part is the next one on the belt.
        if -advance.dot(heading) > Area::of(last).size().dot(heading.abs()) {
            return None;
        }
        let (stride, diameter) = (self.stride(belt), last.diameter.max(part.diameter));
        let short_of = |stride: Vec2| nearest_along(stride, 1.0, moved);
        let mut gap = moved.distance(stride);
        if self.missed <= MAX_STOP_GAP {
            // The belt may have slowed, stopped or started.
            let others = [stride, belt.velocity.unwrap_or_default() * self.frames()].map(short_of);
            gap = others.into_iter().fold(gap, |gap, other| gap.min(moved.distance(other) + 0.15 * diameter));
        }
        let is_whole = !last.cut_off && !part.cut_off;
        let growth = if is_whole { growth(last, part) } else { 0.1 };
        let is_speed_known = self.velocity.is_some() && !self.is_at_rest();
        let mut reach = diameter * if is_speed_known && !last.cut_off { REACH } else { FIRST_REACH };
        if !is_speed_known && self.missed == 0 && growth < SAME_SIZE && (last.cut_off || !part.cut_off) {
            reach = reach.max(FASTEST * belt.view.min_element());
        }
        (gap <= reach).then_some(gap / diameter + growth)
    }

    /// Only what `is_cargo` tells how the belt moves.
    pub fn follow(&mut self, last: &Region, part: &Region, is_cargo: bool, belt: &mut Flow) -> Step {
        let moved = shift(last, part, belt.view) - std::mem::take(&mut self.carried);
        let jitter = JITTER.0 * belt.view.min_element() + JITTER.1 * part.diameter;
        let slack = if self.is_resting() { jitter } else { jitter.max(WOBBLE * part.diameter) };
        let expected = self.velocity.map(|velocity| velocity * self.frames());
        let is_expected = expected.is_some_and(|stride| moved.distance(stride) <= slack.max(0.6 * stride.length()));
        // A camera that drops frames unannounced doubles a stride.
        let keeps_course = expected.is_some_and(|stride| {
            [0.5, 2.0].iter().any(|&times| moved.distance(times * stride) < 0.3 * times * stride.length())
        });
        // An outline that takes in something else moves its centre, not the part.
        let is_reshaped = !last.cut_off && !part.cut_off && growth(last, part) > SAME_SIZE;
        self.velocity = self.velocity.filter(|_| is_reshaped).or(Some(moved / self.frames()));
        let is_next_frame = std::mem::take(&mut self.missed) == 0;
        self.journey += moved;
        self.farthest = self.farthest.max(self.journey.length());
        let from_rest = self.journey.distance(self.rest.0);
        if from_rest <= jitter {
            self.still_frames = self.still_frames.saturating_add(1);
            return Step::Still;
        }
        self.onward_steps = self.onward_steps.saturating_add(u32::from((is_expected || keeps_course) && is_next_frame));
        // A hand is always cut off, so it is never taken for the belt.
        if is_cargo && is_expected && !last.cut_off && !part.cut_off && self.has_moved(belt) {
            belt.velocity = self.velocity;
            belt.travelled = belt.travelled.max(self.rest.1 + f64::from(from_rest));
        }
        (self.rest, self.still_frames) = ((self.journey, belt.travelled), 0);
        if is_expected { Step::Onward } else { Step::Jump }
    }

    /// Moves a part that cannot be told from the outline `host`, keeping it inside.
    pub fn carry(&mut self, last: &Region, host: &Region, host_motion: &Self, belt: &Flow) {
        // A cut-off outline may be a hand, which moves while the part does not.
        self.velocity = host_motion.velocity.filter(|_| !host.cut_off).or(self.velocity);
        let ([moved_on, stopped], outer) = (self.expected(last, belt), Area::of(host));
        // It is free to leave where the view cuts the outline off.
        let inward = Vec2::select(outer.low.cmpgt(Vec2::ZERO), (outer.low - moved_on.low).max(Vec2::ZERO), Vec2::ZERO)
            + Vec2::select(outer.high.cmplt(belt.view), (outer.high - moved_on.high).min(Vec2::ZERO), Vec2::ZERO);
        self.carried += moved_on.low + inward - stopped.low;
        (self.missed, self.rest.1) = (0, belt.travelled);
    }

    fn frames(&self) -> f32 {
        (self.missed + 1) as f32
    }

    fn stride(&self, belt: &Flow) -> Vec2 {
        self.velocity.or(belt.velocity).unwrap_or_default() * self.frames()
    }
}

pub(super) fn growth(from: &Region, to: &Region) -> f32 {
    (to.diameter / from.diameter).ln().abs()
}

/// The place on a way that is nearest to `place`, if the way is gone up to so many `times`.
pub(super) fn nearest_along(way: Vec2, times: f32, place: Vec2) -> Vec2 {
    way * (place.dot(way) / way.length_squared().max(1e-6)).clamp(0.0, times)
}
