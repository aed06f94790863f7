//! One thing that is followed from frame to frame.

use glam::Vec2;

use super::{
    Due,
    area::Area,
    motion::{Flow, Motion, SAME_SIZE, Step, growth},
    shots::Shots,
};
use crate::vision::find::{Evidence, Find, Ground};

/// A part has left when this many readable frames in a row, or this many of any kind, have not shown it.
const MAX_UNSEEN: u32 = 2;
const MAX_MISSED: u32 = 8;
/// A chain is rejected again each time the belt has moved this many views.
const CHAIN_VIEWS: f32 = 1.5;

/// How a track began.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Origin {
    /// The first frame showed it already.
    pub is_start: bool,
    /// It first showed inside another outline, whose verdict therefore saw it.
    pub is_offshoot: bool,
    /// It came out of something that moved, as a part from a hand.
    pub was_brought: bool,
}

/// What is known of a thing that reaches from one end of the view to the other.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    /// For how many frames it may move on before it is due again, and for how many it has.
    interval: f32,
    moving_frames: f32,
}

pub(super) struct Track<F> {
    pub id: u64,
    pub first: Find,
    pub last: Find,
    pub origin: Origin,
    pub motion: Motion,
    pub shots: Shots<F>,
    pub step: Step,
    /// Whether it is the joint outline of several parts, or of a part and a hand.
    pub is_host: bool,
    /// Whether its part lies inside such an outline.
    pub is_guest: bool,
    /// Whether nothing else has been followed in its time.
    pub is_alone: bool,
    /// Whether it is taken for a part from before a fault only if it lies still.
    pub must_rest: bool,
    pub chain: Option<Chain>,
    /// The track of a part that came out of this one.
    pub let_go: Option<u64>,
    /// The size of its box when it was last whole.
    pub whole_pixels: f32,
    pub sightings: u32,
    pub whole_sightings: u32,
    /// How often it has come back after a readable frame did not show it.
    pub lapses: u32,
    /// How many sightings gave each kind of evidence.
    evidence: [u32; Evidence::ALL.len()],
    unseen: u32,
}

impl<F: Clone> Track<F> {
    pub fn new(id: u64, frame: &F, find: Find, origin: Origin, shots: Shots<F>, belt: &Flow) -> Self {
        let mut track = Self {
            id,
            first: find,
            last: find,
            origin,
            motion: Motion::new(belt),
            shots,
            step: Step::Jump,
            is_host: false,
            is_guest: false,
            is_alone: true,
            must_rest: false,
            chain: None,
            let_go: None,
            whole_pixels: 0.0,
            sightings: 0,
            whole_sightings: 0,
            lapses: 0,
            evidence: Default::default(),
            unseen: 0,
        };
        track.record(frame, find, Step::Jump, belt);
        track
    }

    /// The evidence that a third of its sightings reach. A part shows less where it enters, or passes a lamp.
    pub fn evidence(&self) -> Evidence {
        let mut reached = 0_u32;
        let is_enough = |&evidence: &Evidence| {
            reached = reached.saturating_add(self.evidence[evidence as usize]);
            reached > self.sightings / 3
        };
        Evidence::ALL.into_iter().rev().find(is_enough).unwrap_or(Evidence::Ghost)
    }

    /// How unlike this track's next sighting `find` is, if it can be that at all.
    pub fn mismatch(&self, find: &Find, belt: &Flow) -> Option<f32> {
        // Light neither turns into a part nor takes over from one.
        let [was_part, is_part] = [&self.last, find].map(|find| find.evidence >= Evidence::Slight);
        let is_alike = self.last.part.cut_off == find.part.cut_off && growth(&self.last.part, &find.part) < SAME_SIZE;
        // A scrap that was seen once must not take a part away from its track.
        let handicap = if self.sightings > 1 { 0.0 } else { 0.1 } + if was_part == is_part { 0.0 } else { 0.2 };
        let mismatch = self.motion.mismatch(&self.last.part, &find.part, belt)?;
        (was_part == is_part || is_alike).then_some(mismatch + handicap)
    }

    /// Takes the next sighting. Returns the frames of an undecided part that another has just replaced.
    pub fn follow(&mut self, frame: &F, find: Find, belt: &mut Flow) -> Option<Due<F>> {
        let had_gap = self.unseen > 0 || self.motion.missed > MAX_UNSEEN || self.is_guest;
        let (was_at_rest, speed) = (self.motion.is_resting(), self.motion.velocity().abs());
        let is_cargo = self.evidence() >= Evidence::Slight && find.ground != Ground::Dark;
        self.step = self.motion.follow(&self.last.part, &find.part, is_cargo, belt);
        let may_be_another = self.step != Step::Onward && (had_gap || was_at_rest);
        let is_displaced = may_be_another && self.shots.is_displaced_by(&find) && !self.is_suspect(belt);
        let displaced = is_displaced.then(|| self.decide()).flatten();
        if may_be_another && had_gap && !find.part.cut_off {
            self.shots.doubt();
        }
        self.follow_chain(&find, speed, belt);
        self.is_guest = false;
        // Nothing can take the place of a part that is followed on its way.
        let is_followed = !had_gap && !was_at_rest && self.shots.best().is_none();
        self.record(frame, find, if is_followed { Step::Onward } else { self.step }, belt);
        displaced
    }

    /// Neither end of a chain shows, so its motion is told from its speed as it came in, and from its changing look.
    fn follow_chain(&mut self, find: &Find, speed: Vec2, belt: &Flow) {
        let axis = speed.max_position();
        let (size, has_changed) = (Area::of(&find.part).size(), find.thumbnail.has_stirred_since(&self.last.thumbnail));
        match &mut self.chain {
            Some(chain) => chain.moving_frames += f32::from(has_changed && size.cmpge(belt.view).any()),
            None if size[axis] >= belt.view[axis] && self.motion.journey(belt) > 0.5 && speed[axis] > 0.0 => {
                self.chain = Some(Chain { interval: CHAIN_VIEWS * belt.view[axis] / speed[axis], moving_frames: 0.0 });
            }
            None => {}
        }
    }

    /// Whether what is in view now is a further stretch of a chain, or the part behind one from before a fault.
    pub fn has_become_another(&mut self) -> bool {
        let has_moved_on = self.sightings > 1 && std::mem::take(&mut self.must_rest) && self.step != Step::Still;
        let chain = self.chain.as_mut().filter(|chain| chain.moving_frames >= chain.interval);
        chain.map(|chain| chain.moving_frames = 0.0).is_some() || has_moved_on
    }

    /// Stands in for [`Self::follow`] while the part lies inside the outline of `host`.
    pub fn ride(&mut self, host: &Self, belt: &Flow) {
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

    pub fn decide(&mut self) -> Option<Due<F>> {
        self.shots.decide(self.id, self.motion.velocity())
    }

    fn record(&mut self, frame: &F, find: Find, step: Step, belt: &Flow) {
        self.lapses = self.lapses.saturating_add(u32::from(self.unseen > 0));
        (self.last, self.unseen, self.sightings) = (find, 0, self.sightings.saturating_add(1));
        let count = &mut self.evidence[find.evidence as usize];
        *count = count.saturating_add(1);
        if !find.part.cut_off {
            self.whole_sightings = self.whole_sightings.saturating_add(1);
            self.whole_pixels = Area::of(&find.part).pixels();
        }
        self.shots.take(frame, find, step, belt.view / 2.0);
    }
}
