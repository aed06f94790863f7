//! Finding what lies on the belt in one frame.
//!
//! A real belt is full of edges, so the evidence is an *area* whose colour differs from the learnt belt's by more than
//! that place differs by itself. A thin or pale thing is found too, but is only [`Evidence::Slight`] until the tracker
//! has seen it travel. Edges give its place, as in a still, and the outliner may amend that.

mod appearance;
mod belt;
mod ghost;
mod grid;
mod guess;
mod learnt;
mod light;
mod noise;
mod outline;
mod parts;
mod perforation;
mod pieces;
mod seams;
mod search;
mod upset;

pub(crate) use appearance::{Sharpness, Thumbnail};
use belt::{Difference, Planes, Surface};
use glam::Vec2;
use grid::Grid;
pub(crate) use learnt::Backdrop;
use light::Light;
use noise::Noise;
pub(crate) use seams::Seam;
use search::Search;
use upset::{Change, Detail};

use super::{
    Frame, Shrinker,
    locate::{self, Region},
    outline::Outline,
    picture::Picture,
    runs::Run,
};

/// Nothing is learnt this near to a find, in pixels of the small copy.
const MARGIN: i32 = 3;
/// The share by which the belt's colours follow each frame.
const LEARNING_RATE: f32 = 0.04;
/// The belt's edges change slowly, so they are measured once in this many frames.
const EDGE_INTERVAL: u32 = 8;
/// When the belt gets this many times brighter, the light has come on, and the belt is guessed afresh.
const LIGHTS_ON: f32 = 2.5;
/// Below this level the light was off, and nothing was seen that a cover could hide.
const UNLIT: f32 = 25.0;
/// A change that lasts longer than this many frames is no damage, but what the camera sees.
const MAX_DAMAGED: u32 = 2;
/// No more faint seams than this are kept in mind.
const MAX_FAINT_SEAMS: usize = 4;

/// How much a single frame says for a find's being a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// The learnt belt has something here that the frame has not.
    Ghost,
    /// It fades out all round, as glare and shadows do, or it is a sliver along a wall.
    Soft,
    /// A line or a spark of light: a crease that glints, or a bright pin.
    Glint,
    /// It is sharp, but thin, small or nearly the belt's colour.
    Slight,
    /// An area that plainly differs.
    Solid,
}

impl Evidence {
    /// From the least to the most.
    pub const ALL: [Self; 5] = [Self::Ghost, Self::Soft, Self::Glint, Self::Slight, Self::Solid];
}

/// What the learnt picture shows under a find.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ground {
    Belt,
    /// Something less like the belt than the find is, such as the trace of a part that was learnt by mistake.
    Odd,
    /// The dark beside the belt, where hands hold parts ready.
    Dark,
}

/// Something in a frame that is not belt.
#[derive(Debug, Clone, Copy)]
pub(super) struct Find {
    pub part: Region,
    /// Its area divided by its diameter, in pixels.
    pub thickness: f32,
    pub evidence: Evidence,
    pub ground: Ground,
    /// Whether the outliner takes it for a part.
    pub is_outlined: bool,
    /// What it is as a line, if it runs right across the belt.
    pub line: Option<Seam>,
    pub thumbnail: Thumbnail,
    pub sharpness: Sharpness,
}

/// What one frame shows.
pub(super) enum Sight {
    Belt {
        finds: Vec<Find>,
        seams: Vec<Find>,
    },
    /// The frame is torn, shifted or half missing.
    Damaged,
    /// Something bright is in front of the lens.
    Covered,
}

/// What the tracker makes of a find, and so what the finder may learn from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Part,
    /// It counts toward the noise of its place.
    Doubtful,
    /// It is belt from now on.
    Scenery,
    /// The same, even right beside a part: it is the place that the part has left.
    Ghost,
}

/// Finds things in frames of one size.
#[derive(Default)]
pub(super) struct Finder {
    grid: Grid,
    shrinker: Shrinker,
    small: Picture,
    seen: Planes,
    /// There is none before the first frame.
    belt: Option<Surface>,
    /// What the belt may be, from an earlier learning.
    backdrop: Option<Backdrop>,
    light: Light,
    noise: Noise,
    difference: Difference,
    /// These planes are 255 where a pixel differs, is the middle of an area that does, is not masked, showed no find
    /// in the last frame, and showed no part.
    marks: Vec<u8>,
    areas: Vec<u8>,
    open: Vec<u8>,
    bare: Vec<u8>,
    partless: Vec<u8>,
    /// The pixels of the latest frame's finds, and then of its seams.
    pieces: Vec<Vec<Run>>,
    /// The pixels that differ only as the belt itself does.
    mottles: Vec<Run>,
    faint_seams: Vec<Seam>,
    outlined: Vec<parts::Outlined>,
    /// What differs faintly beside the latest frame's finds. It is no noise of the belt.
    faint_ends: Vec<Run>,
    /// All that differs faintly from a plain belt.
    faint_rims: Vec<Run>,
    holes: Option<perforation::Holes>,
    /// The last frame's parts, on a belt with holes.
    swept: Vec<(Outline, u32)>,
    detail: Detail,
    had_flat_end: bool,
    is_all_edges: bool,
    /// Whether parts lay in most blocks of the last frame.
    is_crowded: bool,
    frames: u32,
    damaged: u32,
}

impl Finder {
    /// A finder for frames of this size, if that is large enough to search.
    pub fn new(size: (u32, u32), backdrop: Option<Backdrop>) -> Option<Self> {
        let (width, height) = locate::search_size(size)?;
        let grid = Grid { width: width as usize, height: height as usize };
        let full = vec![u8::MAX; grid.count()];
        Some(Self {
            grid,
            small: Picture::new(width, height),
            backdrop,
            light: Light::unchanged(grid),
            noise: Noise::new(grid),
            difference: Difference::new(grid),
            marks: full.clone(),
            areas: full.clone(),
            open: full.clone(),
            bare: full.clone(),
            partless: full,
            ..Self::default()
        })
    }

    /// Leaves out boxes, each given by two corners in shares of the view.
    pub fn set_masks(&mut self, masks: impl Iterator<Item = [Vec2; 2]>) {
        self.open.fill(u8::MAX);
        for corners in masks {
            let [low, high] = corners.map(|share| share.clamp(Vec2::ZERO, Vec2::ONE) * self.grid.end().as_vec2());
            let (low, high) = (low.floor().as_ivec2(), high.ceil().as_ivec2());
            (low.y..high.y)
                .for_each(|y| self.open[Run { y, from: low.x, to: high.x }.indices(self.grid.width)].fill(0));
        }
    }

    /// Searches a frame. After [`Sight::Belt`], [`Self::learn`] is to follow.
    pub fn find(&mut self, frame: &Frame, seams: &[Seam]) -> Sight {
        self.shrinker.shrink(&frame.pixels, &mut self.small);
        belt::split(&self.small, &mut self.seen);
        let has_flat_end = upset::has_flat_end(&self.small);
        let mut is_fresh = self.belt.is_none() && !self.start_from_backdrop();
        if let Some(belt) = &mut self.belt {
            self.light.measure(&self.seen, belt, &self.bare);
            belt.compare(&self.seen, &self.light, &mut self.difference);
            let (gain, change) =
                (belt::lightness(self.light.gain), upset::change(self.grid, &self.difference, &self.bare));
            let detail = Detail::of(&self.seen, self.grid);
            if belt.level > UNLIT && detail.hides(&self.detail, gain) {
                return Sight::Covered;
            }
            let is_upset = change != Change::Ordinary || (has_flat_end && !self.had_flat_end);
            let is_pattern_gone = (self.is_all_edges || self.holes.is_some()) && detail.is_plainer_than(&self.detail);
            if gain > LIGHTS_ON || is_pattern_gone || (change == Change::Whole && self.damaged > MAX_DAMAGED) {
                is_fresh = true;
            } else if is_upset && self.damaged < MAX_DAMAGED {
                self.damaged += 1;
                return Sight::Damaged;
            }
            self.damaged = if is_upset { self.damaged.saturating_add(1) } else { 0 };
        }
        self.had_flat_end = has_flat_end;
        if is_fresh {
            self.start_from_frame(frame);
        }
        // On a crowded belt the usual block shows the front of some part, which is no noise.
        let usual = (!is_fresh && self.is_crowded).then_some(self.noise.usual);
        self.noise.measure(&self.difference, &self.bare);
        self.noise.usual = usual.unwrap_or(self.noise.usual);
        match self.search(frame.dimensions(), seams) {
            Sight::Belt { finds, seams } => Sight::Belt { finds: self.parts_among(finds, frame), seams },
            upset => upset,
        }
    }

    /// Learns from the latest frame, given the role of each of its finds. A belt that `is_empty` is learnt under them too.
    pub fn learn(&mut self, roles: &[Role], is_empty: bool) {
        let Some(belt) = &mut self.belt else { return };
        self.partless.copy_from_slice(&self.open);
        self.bare.copy_from_slice(&self.open);
        let with_roles = || self.pieces.iter().zip(roles.iter().chain(std::iter::repeat(&Role::Part)));
        for (runs, &role) in with_roles().filter(|piece| *piece.1 < Role::Scenery) {
            for span in self.grid.around(&filled(runs), MARGIN) {
                self.bare[span.clone()].fill(0);
                if role == Role::Part {
                    self.partless[span].fill(0);
                }
            }
        }
        self.is_crowded = roles.len() > 2 && {
            let parts = Vec::from_iter(self.partless.iter().map(|partless| !partless));
            let blocks = self.grid.block_peaks(&parts, &self.open);
            2 * blocks.iter().filter(|&&block| block != 0).count() > blocks.len()
        };
        self.grid.around(&std::mem::take(&mut self.faint_ends), 1).for_each(|span| self.partless[span].fill(0));
        // Were a clear part's rim learnt as noise, the next such part would show less, and a later one not at all.
        for span in self.grid.around(&std::mem::take(&mut self.faint_rims), 1).filter(|_| !is_empty) {
            self.difference.planes[belt::DARKER][span].fill(0);
        }
        self.noise.learn(&self.difference, (!self.pieces.is_empty()).then_some(&self.partless));
        // The first sliver of a part on a slow belt is too small to be a find, and must not be learnt either.
        self.grid.around(&self.mottles, 1).for_each(|span| self.marks[span].fill(0));
        self.marks.iter_mut().zip(&self.bare).for_each(|(mark, &bare)| *mark = !*mark & bare);
        self.frames = self.frames.checked_add(1).unwrap_or(1 << 16);
        let is_slow_turn = self.frames.is_multiple_of(EDGE_INTERVAL);
        // A guess holds the links and stains of one frame, which the next few average out.
        let rate = LEARNING_RATE.max(0.7 / (self.frames as f32 + 1.0));
        if is_empty {
            // A seam must stay as bold as it is, to be known again.
            let is_long = |runs: &&Vec<Run>| {
                let [low, high] = grid::corners(runs);
                (high - low).as_vec2().length() >= seams::MIN_LENGTH * self.grid.shorter_side()
            };
            self.marks.copy_from_slice(&self.open);
            let long = self.pieces.iter().filter(is_long);
            long.flat_map(|runs| self.grid.around(runs, MARGIN)).for_each(|span| self.marks[span].fill(0));
        }
        let learnt = if self.frames.is_multiple_of(16) { &self.bare } else { &self.marks };
        belt.learn(&self.seen, &self.light, learnt, rate);
        let scenery = with_roles().filter(|piece| *piece.1 >= Role::Scenery);
        for (runs, &role) in scenery {
            let beside = self.grid.around(runs, 2).flatten().filter(|&at| self.bare[at] != 0);
            let own = self.grid.around(runs, 0).flatten().filter(|_| role == Role::Ghost);
            own.chain(beside).for_each(|at| belt.adopt(&self.seen, at));
        }
        if is_slow_turn || roles.iter().any(|&role| role >= Role::Scenery) {
            self.measure_belt();
        }
    }

    /// Whether the belt differs so much from itself that parts on it may go unseen.
    pub fn is_patterned(&self) -> bool {
        self.is_all_edges || self.noise.area_limit() > noise::MAX_AREA_LIMIT
    }

    pub fn is_perforated(&self) -> bool {
        self.holes.is_some()
    }

    /// How much brighter the latest frame is than the one before, and the depth of any bands across it.
    pub fn light_change(&self) -> (f32, Option<f32>) {
        (belt::lightness(self.light.gain), self.light.band_depth)
    }

    fn measure_belt(&mut self) {
        let Some(belt) = &mut self.belt else { return };
        belt.measure_edges();
        (self.detail, self.is_all_edges) = (Detail::of(&belt.colours, self.grid), upset::is_all_edges(belt));
    }

    /// Guesses the belt from the latest frame: all of it but what looks like a part.
    fn start_from_frame(&mut self, frame: &Frame) {
        let size = frame.dimensions();
        let guess = guess::empty_belt(&self.small, self.grid);
        self.holes = perforation::Holes::of(frame, self.grid, &self.seen, &guess.colours);
        (self.light, self.noise) = (Light::unchanged(self.grid), Noise::new(self.grid));
        (self.frames, self.damaged) = (0, 0);
        let belt = self.belt.insert(Surface::new(self.grid, guess.colours.clone()));
        belt.compare(&self.seen, &self.light, &mut self.difference);
        self.measure_belt();
        self.bare = guess.ground.iter().zip(&self.open).map(|(ground, open)| ground & open).collect();
        self.noise.measure(&self.difference, &self.bare);
        let (Sight::Belt { finds, .. }, Some(belt)) = (self.search(size, &[]), &mut self.belt) else { return };
        let mut is_loose = vec![false; self.grid.count()];
        for (find, runs) in finds.iter().zip(&self.pieces) {
            let is_wall = find.part.cut_off && find.part.diameter > 0.75 * size.0.min(size.1) as f32;
            if find.evidence >= Evidence::Glint
                && !is_wall
                && self.holes.is_none_or(|holes| holes.are_thinner_than(find.thickness))
                && guess.stands_out(runs, find.evidence == Evidence::Solid, &self.seen, self.grid)
            {
                self.grid.around(&filled(runs), 1).for_each(|span| is_loose[span].fill(true));
            }
        }
        // The belt's fine lines move on, so only those that stand out from the others are kept as they are.
        let is_scenery =
            |&at: &usize| !is_loose[at] && (guess.ground[at] == 0 || guess.main[at] == 0 || self.marks[at] != 0);
        (0..self.grid.count()).filter(is_scenery).for_each(|at| belt.adopt(&self.seen, at));
        self.measure_belt();
        if let Some(belt) = &mut self.belt {
            belt.compare(&self.seen, &self.light, &mut self.difference);
        }
    }
}

/// Each row of some runs from its first pixel to its last, since a part may be the belt's colour in between.
fn filled(runs: &[Run]) -> Vec<Run> {
    runs.chunk_by(|a, b| a.y == b.y).map(|row| Run { to: row[row.len() - 1].to, ..row[0] }).collect()
}
