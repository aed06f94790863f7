//! A part's best frames, and whether it is owed a verdict.

use glam::Vec2;
use smart_default::SmartDefault;

use super::{Due, area::Area, motion::Step};
use crate::vision::{find::Find, locate::Region};

const MAX_SHOTS: usize = 3;
/// A part at rest seems to move by up to this many pixels, which is no progress.
const JITTER: f32 = 0.5;
/// A whole part is due once this many frames have not shown it nearer the middle.
const PATIENCE: u32 = 3;
/// A part that keeps changing, as one that spins does, is due after this many frames all the same.
const MAX_UNSETTLED: u32 = 30;
/// A part whose diameter changes by this ratio, or whose cut-off box grows by this one, may be another part.
const OTHER_DIAMETER: f32 = 1.2;
pub(super) const OTHER_AREA: f32 = 1.5;
/// A part whose box grows by this ratio is still coming into sight.
const GROWING: f32 = 1.15;
/// A frame shows a part well if its diameter is within this ratio of that in the last so many frames.
const USUAL_DIAMETER: (f32, usize) = (1.1, 5);

struct Shot<F> {
    frame: F,
    find: Find,
    off_centre: f32,
    /// The count of doubts when it was taken.
    doubts: u32,
}

#[derive(SmartDefault)]
pub(super) struct Shots<F> {
    /// The best first. There are none unless a verdict is owed.
    best: Vec<Shot<F>>,
    /// The part as its last verdict saw it, and the count of doubts then.
    judged: Option<(Find, u32)>,
    /// How often the part may have been exchanged or joined unseen.
    doubts: u32,
    diameters: Vec<f32>,
    /// The nearest to the middle that it has been, and the largest that its box has.
    #[default(f32::MAX)]
    nearest: f32,
    largest: f32,
    frames_since_best: u32,
    /// How many frames have been taken for the verdict that is owed.
    taken: u32,
    /// How far from the middle the part was at first, and its latest sighting, for as long as it has come no nearer.
    leaving: Option<(f32, (F, Region))>,
}

impl<F: Clone> Shots<F> {
    /// For an outline that other parts' verdicts account for, as long as it stays as it is.
    pub fn accounted_for(find: Find) -> Self {
        Self { judged: Some((find, 0)), ..Self::default() }
    }

    pub fn best(&self) -> Option<&Find> {
        self.best.first().map(|shot| &shot.find)
    }

    pub fn best_frame(&self) -> Option<&F> {
        self.best.first().map(|shot| &shot.frame)
    }

    pub fn is_judged(&self) -> bool {
        self.judged.is_some()
    }

    /// Asks for another verdict, since no frame so far need show what is there now.
    pub fn doubt(&mut self) {
        self.doubts = self.doubts.wrapping_add(1);
    }

    /// Whether `find` is unlike the part that several frames have shown whole, and that still awaits its first verdict.
    pub fn is_displaced_by(&self, find: &Find) -> bool {
        !self.is_judged()
            && self.best.len() > 1
            && !find.part.cut_off
            && self.best().is_some_and(|best| is_unlike(best, find))
    }

    pub fn take(&mut self, frame: &F, find: Find, step: Step, middle: Vec2) {
        if !self.is_owed(&find, step) {
            return;
        }
        if self.is_judged()
            && step != Step::Onward
            && !find.part.cut_off
            && self.best().is_some_and(|best| is_unlike(best, &find))
        {
            self.forget_frames();
        }
        let pixels = Area::of(&find.part).pixels();
        // What seemed whole once was only its tip.
        if self.diameters.len() == 1
            && self.best().is_some_and(|best| pixels > OTHER_AREA * Area::of(&best.part).pixels())
        {
            self.forget_frames();
        }
        if !find.part.cut_off {
            self.diameters.insert(0, find.part.diameter);
            self.diameters.truncate(USUAL_DIAMETER.1);
        }
        let shot =
            Shot { frame: frame.clone(), find, off_centre: find.part.distance_to(middle.into()), doubts: self.doubts };
        let is_first = self.taken == 0 && !self.is_judged();
        let first = if is_first { Some(shot.off_centre) } else { self.leaving.take().map(|(first, _)| first) };
        self.leaving =
            first.filter(|first| shot.off_centre >= first - JITTER).map(|first| (first, (frame.clone(), find.part)));
        let mut diameters = self.diameters.clone();
        diameters.sort_by(f32::total_cmp);
        let usual = diameters.get(diameters.len() / 2).copied().unwrap_or(1.0);
        self.best.sort_by_key(|shot| shot.flaw(usual));
        let place = self.best.iter().position(|other| shot.beats(other, usual)).unwrap_or(self.best.len());
        let is_coming = shot.off_centre < self.nearest - JITTER || pixels > GROWING * self.largest;
        if is_coming {
            (self.nearest, self.largest) = (self.nearest.min(shot.off_centre), self.largest.max(pixels));
        }
        self.best.insert(place, shot);
        let flaw = self.best[0].flaw(usual);
        self.best.retain(|shot| shot.flaw(usual) == flaw);
        self.best.truncate(if flaw == Flaw::CutOff { 1 } else { MAX_SHOTS });
        self.taken = self.taken.saturating_add(1);
        if place == 0 || is_coming { self.frames_since_best = 0 } else { self.wait() }
    }

    /// Notes a frame that brought no better view.
    pub fn wait(&mut self) {
        self.frames_since_best = self.frames_since_best.saturating_add(1);
    }

    pub fn is_past_its_best(&self) -> bool {
        let has_waited = self.frames_since_best >= PATIENCE || (self.is_judged() && self.taken >= MAX_UNSETTLED);
        has_waited && self.best().is_some_and(|best| !best.part.cut_off)
    }

    /// Whether a judged part seemed changed in only one frame, as any does now and then.
    pub fn is_fluke(&self) -> bool {
        self.taken < 2 && self.judged.is_some_and(|(_, doubts)| doubts == self.doubts)
    }

    /// Hands over the frames for a verdict, the best first.
    pub fn decide(&mut self, track: u64, velocity: Vec2) -> Option<Due<F>> {
        let mut shots = std::mem::take(&mut self.best);
        if let Some(&Shot { find, doubts, .. }) = shots.first() {
            shots.retain(|shot| shot.doubts == doubts);
            self.judged = Some((find, doubts));
        }
        self.forget_frames();
        self.taken = 0;
        let shots: Vec<_> = shots.into_iter().map(|shot| (shot.frame, shot.find)).collect();
        let leaving = self.leaving.take().map(|(_, latest)| latest);
        (!shots.is_empty()).then_some(Due { track, shots, leaving, velocity })
    }

    fn is_owed(&mut self, find: &Find, step: Step) -> bool {
        let Some((judged, doubts)) = &mut self.judged else { return true };
        if *doubts != self.doubts {
            return true;
        }
        if find.part.cut_off {
            return step != Step::Onward
                && Area::of(&find.part).pixels() > OTHER_AREA * Area::of(&judged.part).pixels();
        }
        // A part that moves on as expected is the same part, whatever the light and the slant make of it.
        if judged.part.cut_off || (step != Step::Onward && is_unlike(judged, find)) {
            return true;
        }
        if step == Step::Onward {
            *judged = *find;
        }
        self.forget_frames();
        self.taken = 0;
        false
    }

    fn forget_frames(&mut self) {
        self.best.clear();
        self.diameters.clear();
        (self.nearest, self.largest) = (f32::MAX, 0.0);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flaw {
    None,
    /// A piece of the part went unseen, or something else was taken for one.
    OddSize,
    CutOff,
}

impl<F> Shot<F> {
    fn flaw(&self, usual_diameter: f32) -> Flaw {
        match self.find.part {
            part if part.cut_off => Flaw::CutOff,
            part if ratio(part.diameter, usual_diameter) > USUAL_DIAMETER.0 => Flaw::OddSize,
            _ => Flaw::None,
        }
    }

    fn beats(&self, other: &Self, usual_diameter: f32) -> bool {
        match (self.flaw(usual_diameter), other.flaw(usual_diameter)) {
            (Flaw::CutOff, Flaw::CutOff) => Area::of(&self.find.part).pixels() > Area::of(&other.find.part).pixels(),
            (own, others) if own == others => self.off_centre < other.off_centre - JITTER,
            (own, others) => own < others,
        }
    }
}

fn ratio(a: f32, b: f32) -> f32 {
    a.max(b) / a.min(b)
}

fn is_unlike(a: &Find, b: &Find) -> bool {
    ratio(a.part.diameter, b.part.diameter) > OTHER_DIAMETER || a.thumbnail.differs_from(&b.thumbnail)
}
