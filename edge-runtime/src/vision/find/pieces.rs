//! From the pixels that differ from the belt to one piece for each thing that lies on it.

use glam::{IVec2, Vec3};
use imageproc::point::Point;

use super::{
    Search,
    belt::{BRIGHTER, DARKER, WHOLE, colour, lightness},
    grid::{area, corners, keep, places},
};
use crate::base::quantile;
use crate::vision::{
    locate::Outline,
    runs::{self, Run},
};

/// Pixels this many steps apart belong together.
pub(super) const LINK: i32 = 2;
/// Fewer pixels than this are noise.
pub(super) const MIN_PIXELS: usize = 6;
/// A pixel is surely of a piece if it has this share of the piece's strongest difference, or differs this much.
const CORE: (f32, f32) = (0.35, 0.2 * WHOLE);
/// Any other pixel is a halo or a soft shadow, unless the difference changes across it by this much, and
/// by half of what makes a pixel sure.
const STEP: u8 = 8;
/// A rim is sharp where the difference falls by this share of its usual size within three pixels.
const SHARP_FALL: f32 = 0.5;
/// A dark thing's own rim may lie this many pixels inside its soft shadow.
const SHADOW_WIDTH: i32 = 3;
/// A shadow counts for up to this fraction of its part's length.
const SHADOW_REACH: i32 = 6;
/// A body has this many pixels in the middle of an area, and this share of its rim is sharp. Less is a scrap.
const BODY: (usize, f32) = (8, 0.6);
/// What differs by less than this share of the belt's level must have that much of its rim sharp, and that many pixels.
const PALE: (f32, f32, usize) = (0.2, 0.7, 60);
/// With this share of its rim sharp, a pale area counts even if it is barely over the limit.
const CUT_OUT: f32 = 0.85;
/// So does a thin thing of this many pixels, if it is darker than a plain belt.
const STREAK: usize = 30;
/// A pale area of this many pixels needs only that much of its rim sharp.
const LARGE: (usize, f32) = (80, 0.5);
/// An area of this contrast and this many pixels counts even if it is barely over the limit.
const STARK: (f32, usize) = (0.33, 30);
/// A scrap this near to a larger piece is a bit of it, where metal mirrors the belt in between.
const SCRAP_GAP: i32 = 4;

/// A connected set of pixels that differ from the belt, and what kind of difference it is.
pub(super) struct Piece {
    /// In reading order.
    pub runs: Vec<Run>,
    /// It and the darker pixels around it, where those are its alone. A still's outline takes in their edges too.
    pub with_shadow: Vec<Run>,
    pub hull: Outline,
    pub area: usize,
    /// How many pixels are the middle of an area that differs, and how many differ by half as much again as they must.
    pub thick: usize,
    pub bold: usize,
    /// The median difference, in shares of the belt's level.
    pub contrast: f32,
    /// The share of its pixels that are no darker than the belt in any colour, as where a lamp is mirrored.
    pub shine: f32,
    /// The share of its rim that is a step.
    pub sharp_rim: f32,
    /// Whether its rim is in the learnt belt and not in the frame: something has been taken away here.
    pub is_ghost: bool,
    /// The difference from which a pixel is surely of it.
    pub core: u8,
}

impl Piece {
    pub fn of(runs: Vec<Run>, search: &Search) -> Self {
        let Search { grid, difference, seen, belt, .. } = search;
        let count = area(&runs);
        let pixels = || grid.around(&runs, 0).flatten();
        let usual = quantile(pixels().map(|at| difference.size[at]), 0.5);
        let middle = runs[runs.len() / 2];
        let limits = [0, 1, 2, 3, 4, 5].map(|plane| search.noise.limit(plane, middle.from as usize, middle.y as usize));
        let limits = limits.map(|limit| limit.saturating_add(limit / 2));
        let is_bold = |&at: &usize| difference.planes.iter().zip(limits).any(|(plane, limit)| plane[at] > limit);
        let shines = |&at: &usize| {
            let (shown, expected) = (colour(seen, at), colour(&belt.expected, at));
            (shown - expected).min_element() > -0.15 * (shown - expected).max_element()
        };
        let stride = count / 200 + 1;
        let shine = pixels().step_by(stride).filter(shines).count() as f32 / count.div_ceil(stride) as f32;
        let depth = if shine < 0.5 { SHADOW_WIDTH } else { 0 };
        let (mut ends, mut sharp, mut in_frame, mut in_belt) = (0.0, 0.0, 0.0, 0.0);
        for (place, outward) in rim(&runs) {
            let Some(outside) = grid.pixel(place + 2 * outward) else { continue };
            let inside = [0, 1, 2].map(|steps| grid.clamped(place - steps * outward));
            let step = |planes| {
                let steps = inside.map(|at| colour(planes, at) - colour(planes, outside));
                steps.into_iter().map(|step: Vec3| lightness(step.abs())).fold(0.0, f32::max)
            };
            (in_frame, in_belt) = (in_frame + step(seen), in_belt + step(&belt.expected));
            let size = |steps: i32| difference.size[grid.clamped(place - steps * outward)];
            let falls = (0..=depth).map(|steps| size(steps).max(size(steps + 1)).saturating_sub(size(steps - 2)));
            let fall = falls.max().unwrap_or_default();
            ends += 1.0;
            sharp += f32::from(f32::from(fall) >= SHARP_FALL * f32::from(usual).min(CORE.1));
        }
        Self {
            with_shadow: Vec::new(),
            hull: hull_of(&runs),
            area: count,
            thick: pixels().filter(|&at| search.areas[at] != 0).count(),
            bold: pixels().filter(is_bold).count(),
            contrast: f32::from(usual) / WHOLE,
            shine,
            sharp_rim: if ends > 0.0 { sharp / ends } else { 1.0 },
            is_ghost: in_belt > 3.0 * in_frame,
            core: core_level(&runs, search),
            runs,
        }
    }

    pub fn is_body(&self) -> bool {
        self.thick >= BODY.0 && self.sharp_rim >= BODY.1
    }

    /// Whether it is no more than the belt's own mottling: barely over the limit, or as faint as a pale part but soft.
    pub fn is_mottle(&self, is_belt_plain: bool) -> bool {
        let is_cut_out = self.sharp_rim >= CUT_OUT && 3 * self.thick >= self.area && self.area >= PALE.2;
        let is_stark = self.contrast >= STARK.0 && self.thick >= STARK.1;
        if self.contrast >= PALE.0 {
            !self.is_ghost && !is_stark && 6 * self.bold < self.area
        } else {
            let is_bold = self.sharp_rim >= PALE.1 && 3 * self.bold >= self.area && self.area >= PALE.2;
            let is_large = self.thick >= LARGE.0 && self.sharp_rim >= LARGE.1 && 2 * self.bold >= self.area;
            let is_streak = is_belt_plain && self.sharp_rim >= CUT_OUT && self.shine < 0.2 && self.area >= STREAK;
            self.is_ghost || !(is_bold || is_cut_out || is_large || is_streak)
        }
    }

    /// Whether it is a line or a spark of light.
    pub fn is_glint(&self) -> bool {
        self.shine > 0.8 && 2 * self.thick < self.area && self.contrast < 0.5
    }

    /// Whether this is only the rim of a part as pale as the belt, and `inner` a hole or a marking in it.
    fn is_rim_of(&self, inner: &Self) -> bool {
        !self.is_body() && self.hull.encloses(&inner.hull)
    }
}

/// The places at both ends of each row and each column, with the direction that leads out.
pub(super) fn rim(runs: &[Run]) -> impl Iterator<Item = (IVec2, IVec2)> {
    let [low, high] = corners(runs);
    let mut columns = vec![[i32::MAX, i32::MIN]; (high.x - low.x) as usize];
    for run in runs {
        let under = &mut columns[(run.from - low.x) as usize..(run.to - low.x) as usize];
        under.iter_mut().for_each(|ends| *ends = [ends[0].min(run.y), run.y]);
    }
    let columns = (low.x..).zip(columns).filter(|(_, [top, bottom])| top <= bottom);
    let columns =
        columns.flat_map(|(x, [top, bottom])| [(IVec2::new(x, top), IVec2::NEG_Y), (IVec2::new(x, bottom), IVec2::Y)]);
    let rows = runs.chunk_by(|a, b| a.y == b.y).flat_map(|row| {
        let (first, last) = (row[0], row[row.len() - 1]);
        [(IVec2::new(first.from, first.y), IVec2::NEG_X), (IVec2::new(last.to - 1, last.y), IVec2::X)]
    });
    rows.chain(columns)
}

fn hull_of(runs: &[Run]) -> Outline {
    Outline::around(&Vec::from_iter(runs.iter().flat_map(|run| [run.from, run.to - 1].map(|x| Point::new(x, run.y)))))
}

pub(super) fn core_level(runs: &[Run], search: &Search) -> u8 {
    let sizes = places(runs).map(|place| search.difference.size[search.grid.clamped(place)]);
    (CORE.0 * f32::from(quantile(sizes, 0.9))).min(CORE.1) as u8
}

/// The pieces of one connected set of pixels, without the soft halo that may join them.
pub(super) fn trimmed(runs: &[Run], search: &Search) -> Vec<Vec<Run>> {
    let (grid, size, core) = (search.grid, &search.difference.size, core_level(runs, search));
    let is_step = |place: IVec2, way: IVec2| {
        size[grid.clamped(place + way)].abs_diff(size[grid.clamped(place - way)]) >= STEP.max(core / 2)
    };
    // On a glossy belt, a crease that glints would join whatever it touches.
    let is_gloss = |place: IVec2, at: usize| {
        size[at] == search.difference.planes[BRIGHTER][at] && search.noise.is_glossy(place.x as usize, place.y as usize)
    };
    let kept = keep(runs, |place| {
        let at = grid.clamped(place);
        size[at] >= core
            || search.is_border(at)
            || ((is_step(place, IVec2::X) || is_step(place, IVec2::Y)) && !is_gloss(place, at))
    });
    runs::groups(&kept, LINK).into_iter().filter(|group| area(group) >= MIN_PIXELS).collect()
}

/// Those of `runs` that are darker than the belt and close to `piece`.
pub(super) fn shadow_of(piece: &[Run], runs: &[Run], search: &Search) -> Vec<Run> {
    let ([low, high], difference) = (corners(piece), search.difference);
    let reach = (high - low).max_element() / SHADOW_REACH;
    keep(runs, |place| {
        let at = search.grid.clamped(place);
        difference.size[at] == difference.planes[DARKER][at] && (place - low).min(high - place).min_element() > -reach
    })
}

/// Joins each scrap to the larger piece that it lies in or beside. A body is a part of its own, even in another's hole.
pub(super) fn gathered(mut pieces: Vec<Piece>, search: &Search) -> Vec<Piece> {
    pieces.sort_by_cached_key(|piece| -(2.0 * piece.hull.area()) as i32);
    let mut whole: Vec<(Piece, Vec<Run>)> = Vec::new();
    for piece in pieces {
        let holds = |(larger, _): &&mut (Piece, Vec<Run>)| {
            let gap = if piece.is_glint() != larger.is_glint() { 0 } else { SCRAP_GAP };
            (larger.is_ghost || !piece.is_ghost) && larger.hull.is_near(&piece.hull, gap)
        };
        match whole.iter_mut().filter(|(larger, _)| !piece.is_body() || larger.is_rim_of(&piece)).find(holds) {
            // A shadow or a reflection is neither a bit of the part nor a part.
            Some((larger, _)) if piece.contrast < CORE.0 * larger.contrast.min(0.4) => {}
            Some((_, scraps)) => scraps.extend(&piece.runs),
            None => whole.push((piece, Vec::new())),
        }
    }
    let join = |(piece, mut runs): (Piece, Vec<Run>)| {
        if runs.is_empty() {
            return piece;
        }
        runs.extend(&piece.runs);
        runs.sort_unstable_by_key(|run| (run.y, run.from));
        Piece { is_ghost: piece.is_ghost, with_shadow: piece.with_shadow, ..Piece::of(runs, search) }
    };
    whole.into_iter().map(join).collect()
}
