//! The search of one frame, once it has been compared with the belt.

use glam::{IVec2, Vec2, Vec3};

use super::{
    Evidence, Find, Finder, Ground, MAX_FAINT_SEAMS, Seam, Sharpness, Sight, Thumbnail,
    belt::{Difference, Planes, Surface, WHOLE, colour, lightness},
    ghost,
    grid::{Grid, area, corners},
    noise::Noise,
    outline,
    pieces::{self, LINK, MIN_PIXELS, Piece},
};
use crate::vision::{
    locate,
    picture::Picture,
    runs::{self, Run},
};

pub(super) const BLUR: f32 = 2.0;
/// A solid find has this many pixels in the middle of an area, and differs by this share of the belt's level.
const SOLID: (usize, f32) = (6, 0.22);
/// One that is mostly such pixels, and has this many, needs only that contrast.
const BROAD: (usize, f32) = (120, 0.1);
/// Something that is only brighter than the belt must be this many pixels across to be more than a spark.
const SPARK: f32 = 16.0;
/// With less than this share of its rim sharp, a find is soft. A dark one is a shadow only below that contrast.
const SOFT: (f32, f32) = (0.5, 0.25);
/// Where the learnt picture has less than this share of the belt's level, it is beside the belt.
const DARK_BESIDE: f32 = 0.35;
/// It is odd where it is this much less like the belt than what the frame shows there.
const STRANGER: f32 = 0.1 * WHOLE;
/// Where it is this many times as bright as it is that many pixels away, it mirrors a lamp. That shimmers and burns out.
const GLARE: (f32, i32) = (1.1, 12);
/// A learnt edge of this strength is a wall.
const WALL: u8 = (0.1 * WHOLE) as u8;
/// So many separate things are no parts, and following them all would take long.
const MAX_PIECES: usize = 400;

/// All that is known of one frame.
pub(super) struct Search<'a> {
    pub grid: Grid,
    pub small: &'a Picture,
    pub seen: &'a Planes,
    pub belt: &'a Surface,
    pub difference: &'a Difference,
    pub noise: &'a Noise,
    pub marks: &'a [u8],
    pub areas: &'a [u8],
    open: &'a [u8],
}

impl Finder {
    /// `seams` are those that have been learnt.
    pub(super) fn search(&mut self, size: (u32, u32), seams: &[Seam]) -> Sight {
        let Some(belt) = &self.belt else { return Sight::Damaged };
        self.noise.mark(&self.difference, &mut self.marks, &mut self.areas);
        let mut grown = vec![0; self.grid.count()];
        if is_any_above(&self.areas, 0) {
            self.grid.spread(&self.areas, &mut grown, u8::max);
        }
        for ((mark, grown), open) in self.marks.iter_mut().zip(&grown).zip(&self.open) {
            *mark = (*mark | grown) & open;
        }
        if !is_any_above(&self.marks, 0) {
            (self.pieces, self.mottles) = Default::default();
            return Sight::Belt { finds: Vec::new(), seams: Vec::new() };
        }
        // A difference hardly counts on the belt's own edges, which must not cut a part in two.
        if is_any_above(&belt.edges, WALL) {
            let (mut closed, mut scratch) = (grown, vec![0; self.grid.count()]);
            self.grid.spread(&self.marks, &mut scratch, u8::max);
            self.grid.spread(&scratch, &mut closed, u8::max);
            self.grid.spread(&closed, &mut scratch, u8::min);
            self.grid.spread(&scratch, &mut closed, u8::min);
            for ((mark, &closed), &edge) in self.marks.iter_mut().zip(&closed).zip(&belt.edges) {
                *mark |= if edge > WALL { closed } else { 0 };
            }
        }
        let Self { grid, ref small, ref seen, ref difference, ref noise, ref marks, ref areas, ref open, .. } = *self;
        let search = Search { grid, small, seen, belt, difference, noise, marks, areas, open };

        let mut waiting = runs::groups(&runs::of(marks, grid.width, |mark| mark != 0), LINK);
        waiting.sort_by_cached_key(|group| area(group));
        let (mut pieces, mut lifted) = (Vec::new(), Vec::new());
        while let Some(group) = waiting.pop().filter(|_| pieces.len() < MAX_PIECES) {
            if area(&group) < MIN_PIXELS {
                continue;
            }
            let lift =
                |seam: &Seam| Some((*seam, seam.lift(&group, &search).filter(|lifted| area(&lifted.0) >= MIN_PIXELS)?));
            if let Some([gone, rest]) = ghost::split(&group, &search) {
                let ghost = |runs: Vec<Run>| Piece { is_ghost: true, ..Piece::of(runs, &search) };
                pieces.extend(runs::groups(&gone, LINK).into_iter().map(ghost));
                waiting.extend(runs::groups(&rest, LINK));
            } else if let Some(seam) = Seam::of(&group, &search).filter(Seam::is_faint) {
                self.faint_seams.retain(|other| !other.is_like(&seam));
                self.faint_seams.insert(0, seam);
                self.faint_seams.truncate(MAX_FAINT_SEAMS);
                lifted.push((seam, group));
            } else if let Some((seam, (own, rest))) = seams.iter().chain(&self.faint_seams).find_map(lift) {
                lifted.push((seam, own));
                waiting.extend(rest);
            } else {
                // A seam that a halo has hidden gets another chance without it.
                let trimmed = pieces::trimmed(&group, &search);
                let halo = if trimmed.len() == 1 { &group[..] } else { &[] };
                for runs in trimmed {
                    if !seams.is_empty() && 2 * area(&runs) < area(&group) {
                        waiting.push(runs);
                    } else {
                        let with_shadow = pieces::shadow_of(&runs, halo, &search);
                        pieces.push(Piece { with_shadow, ..Piece::of(runs, &search) });
                    }
                }
            }
        }
        let (mottles, pieces): (Vec<_>, Vec<_>) =
            pieces.into_iter().partition(|piece| piece.is_mottle(noise.is_plain()));
        let described = |piece: Piece| Some((search.describe(&piece, size)?, piece.runs));
        let (finds, runs): (Vec<_>, Vec<_>) =
            pieces::gathered(pieces, &search).into_iter().filter_map(described).unzip();
        let described = |(seam, runs): (Seam, Vec<Run>)| {
            let (find, runs) = described(Piece::of(runs, &search))?;
            Some((Find { line: Some(seam), evidence: Evidence::Solid, ..find }, runs))
        };
        let (seams, seam_runs): (Vec<_>, Vec<_>) = lifted.into_iter().filter_map(described).unzip();
        self.mottles = mottles.into_iter().flat_map(|mottle| mottle.runs).collect();
        self.mottles.sort_unstable_by_key(|run| (run.y, run.from));
        self.pieces = runs.into_iter().chain(seam_runs).collect();
        Sight::Belt { finds, seams }
    }
}

impl Search<'_> {
    /// Whether the belt ends at this pixel, at a wall or a mask.
    pub fn is_border(&self, pixel: usize) -> bool {
        self.belt.edges[pixel] > WALL || self.open[pixel] == 0
    }

    fn describe(&self, piece: &Piece, size: (u32, u32)) -> Option<Find> {
        let outline = outline::of(piece, self);
        let mut part = locate::region_of(&outline, self.grid.dimensions(), size);
        let scale = size.0 as f32 / self.grid.width as f32;
        let (centre, diameter) = (Vec2::from(part.centre) / scale - 0.5, part.diameter / scale + BLUR);
        if diameter < locate::DUST + BLUR {
            return None;
        }
        let [low, high] = corners(&piece.runs);
        part.cut_off |= low.min(self.grid.end() - high).min_element() <= 1;
        // What a mask hides of a part is as unknown as what the view's border does.
        part.cut_off |= self.grid.around(&piece.runs, 1).any(|span| self.open[span].contains(&0));
        let under = Vec::from_iter(self.grid.around(&piece.runs, 0).flatten().step_by(piece.area / 100 + 1));
        let mostly = |holds: &dyn Fn(Vec3, Vec3) -> bool| {
            let holds = |&&at: &&usize| holds(colour(self.seen, at), colour(&self.belt.expected, at));
            2 * under.iter().filter(holds).count() > under.len()
        };
        let level = self.belt.level;
        let beside = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
        let afar = |way: IVec2| self.grid.clamped(centre.as_ivec2() + way * (diameter as i32 + GLARE.1));
        let around =
            beside.map(|way| lightness(colour(&self.belt.expected, afar(way)))).into_iter().fold(0.0, f32::max);
        let is_in_glare = mostly(&|_, learnt| lightness(learnt) > GLARE.0 * around);
        let is_by_wall = |&&at: &&usize| {
            beside.iter().any(|&way| self.belt.edges[self.grid.clamped(self.grid.place(at) + 2 * way)] > WALL)
        };
        // A belt's rim wanders along its wall.
        let is_rim = 2 * piece.thick < piece.area && 3 * under.iter().filter(is_by_wall).count() > 2 * under.len();
        let ground = if mostly(&|_, learnt| lightness(learnt) < DARK_BESIDE * level) {
            Ground::Dark
        } else if mostly(&|shown, learnt| self.belt.strangeness(shown) + STRANGER < self.belt.strangeness(learnt)) {
            Ground::Odd
        } else {
            Ground::Belt
        };
        Some(Find {
            part,
            thickness: scale * outline.area() / diameter,
            evidence: evidence(piece, diameter, is_in_glare).min(if is_rim { Evidence::Soft } else { Evidence::Solid }),
            ground,
            is_outlined: false,
            line: Seam::of(&piece.runs, self).filter(|_| !piece.is_ghost),
            thumbnail: Thumbnail::of(centre, diameter, (self.grid, self.seen, &self.belt.expected)),
            sharpness: Sharpness::of(piece, self),
        })
    }
}

/// Reading on to the end runs on vectors, and is quicker than stopping at the first.
fn is_any_above(plane: &[u8], level: u8) -> bool {
    plane.iter().fold(0, |most, &value| value.max(most)) > level
}

fn evidence(piece: &Piece, diameter: f32, is_in_glare: bool) -> Evidence {
    let is_light = piece.shine > 0.8;
    if piece.is_ghost {
        Evidence::Ghost
    } else if (piece.sharp_rim < SOFT.0 && is_light)
        || (piece.contrast < SOFT.1 && (piece.sharp_rim < SOFT.0 || is_in_glare))
    {
        Evidence::Soft
    } else if piece.is_glint() || (is_light && diameter < SPARK) {
        Evidence::Glint
    } else if (piece.thick >= SOLID.0 && piece.contrast >= SOLID.1)
        || (piece.thick >= BROAD.0.max(2 * piece.area / 3) && piece.contrast >= BROAD.1)
    {
        Evidence::Solid
    } else {
        Evidence::Slight
    }
}
