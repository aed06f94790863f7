//! Laying one part over another: every turn is tried on rings about the centre, and the best are then refined by
//! Lucas and Kanade's method, in Baker and Matthews's inverse compositional form.

use std::{array, f32::consts::TAU};

use glam::{Affine2, Mat2, Vec2, Vec4};
use nalgebra::{Matrix6, Vector6};

use super::{OrientedBox, SPAN, from_part, plane::Plane};
use crate::vision::picture::Picture;

/// Edges count this much beside colours, since they stay where they are when the light changes.
const EDGE_WEIGHT: f32 = 6.0;
/// Turning a ring changes nothing, and neither does sliding a rod, so no step may go far for little gain.
const DAMPING: f32 = 0.002;
const RINGS: usize = 10;
const SPOKES: usize = 64;
/// The steps of refinement, at most, on the coarse and on the fine picture.
const STEPS: [usize; 2] = [8, 6];
/// A step that moves no place by this many diameters ends the refinement.
const SETTLED: f32 = 0.001;
/// Perspective may stretch a part by this much. More would make one shape of another.
const MAX_STRETCH: f32 = 1.25;

/// Whether a part is laid over another as it is, or turned over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hand {
    Same,
    Mirrored,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Alignment {
    /// From the template's frame to the part's.
    pub to_part: Affine2,
    /// 1 less their correlation.
    pub misfit: f32,
}

/// A small picture of a part, for aligning.
pub(crate) struct Thumbnail {
    /// The coarse one, then the fine one.
    levels: [Plane; 2],
    /// Spoke by spoke, of mean 0 and length 1.
    rings: Vec<[Vec4; RINGS]>,
}

impl Thumbnail {
    pub const SIDE: u32 = 64;

    pub fn new(picture: &Picture) -> Self {
        let mut fine = Plane::of(picture).blurred();
        fine.edges().into_iter().zip(&mut fine.pixels).for_each(|(edge, pixel)| pixel.w = EDGE_WEIGHT * edge);
        let coarse = fine.halved().blurred();
        let to_pixels = from_part(coarse.side);
        let radius = |ring: usize| 0.55 * (ring as f32 + 0.7) / RINGS as f32;
        let spoke = |spoke: usize| {
            let way = Vec2::from_angle(TAU * spoke as f32 / SPOKES as f32);
            array::from_fn(|ring| coarse.at(to_pixels.transform_point2(radius(ring) * way)))
        };
        let mut rings: Vec<[Vec4; RINGS]> = (0..SPOKES).map(spoke).collect();
        let mean = rings.iter().flatten().sum::<Vec4>() / (RINGS * SPOKES) as f32;
        for spoke in &mut rings {
            *spoke = array::from_fn(|ring| (spoke[ring] - mean) * radius(ring).sqrt());
        }
        let length = rings.iter().flatten().map(|value| value.length_squared()).sum::<f32>().sqrt().max(1e-3);
        rings.iter_mut().flatten().for_each(|value| *value /= length);
        Self { levels: [coarse, fine], rings }
    }

    /// The correlation with the other part at each turn.
    fn fits(&self, other: &Self, hand: Hand) -> [f32; SPOKES] {
        array::from_fn(|turn| {
            let mut sum = Vec4::ZERO;
            for (spoke, own) in self.rings.iter().enumerate() {
                let other =
                    &other.rings[if hand == Hand::Same { turn + spoke } else { SPOKES + turn - spoke } % SPOKES];
                sum += own.iter().zip(other).map(|(a, b)| a * b).sum::<Vec4>();
            }
            sum.element_sum()
        })
    }
}

/// A part that others are laid over.
pub(crate) struct Template {
    thumbnail: Thumbnail,
    levels: [Level; 2],
}

/// What refining needs of one of the template's pictures.
struct Level {
    /// The pixels that count.
    pixels: Vec<u16>,
    mean: Vec4,
    /// Of its values, less their mean.
    length: f32,
    /// How its values change with the six numbers of a map, each times each.
    curvature: [[f32; 6]; 6],
}

impl Template {
    pub const BYTES: usize = 110 << 10;

    /// Only what lies in `area` counts.
    pub fn new(thumbnail: Thumbnail, area: &OrientedBox) -> Self {
        let levels = thumbnail.levels.each_ref().map(|plane| Level::new(plane, area));
        Self { thumbnail, levels }
    }

    /// The turns at which the part fits better than at the next ones, unrefined.
    pub fn guesses(&self, part: &Thumbnail, hand: Hand) -> Vec<Alignment> {
        let fits = self.thumbnail.fits(part, hand);
        let flip = Vec2::new(1.0, if hand == Hand::Same { 1.0 } else { -1.0 });
        let is_peak = |&turn: &usize| fits[turn] >= fits[(turn + 1) % SPOKES].max(fits[(turn + SPOKES - 1) % SPOKES]);
        let guess = |turn: usize| Alignment {
            to_part: Affine2::from_scale_angle_translation(flip, TAU * turn as f32 / SPOKES as f32, Vec2::ZERO),
            misfit: 1.0 - fits[turn],
        };
        (0..SPOKES).filter(is_peak).map(guess).collect()
    }

    pub fn refine_coarsely(&self, part: &Thumbnail, guess: Alignment) -> Alignment {
        self.refine(0, part, guess.to_part)
    }

    pub fn refine_finely(&self, part: &Thumbnail, rough: Alignment) -> Alignment {
        self.refine(1, part, rough.to_part)
    }

    fn refine(&self, number: usize, part: &Thumbnail, mut to_part: Affine2) -> Alignment {
        let (level, own, other) = (&self.levels[number], &self.thumbnail.levels[number], &part.levels[number]);
        let to_pixels = from_part(own.side);
        let mut best = Alignment { to_part, misfit: 2.0 };
        let mut seen = vec![Vec4::ZERO; level.pixels.len()];
        for _ in 0..STEPS[number] {
            let map = to_pixels * to_part;
            for (value, &at) in seen.iter_mut().zip(&level.pixels) {
                *value = other.at(map.transform_point2(place(own, at)));
            }
            let mean = seen.iter().sum::<Vec4>() / seen.len().max(1) as f32;
            let length = seen.iter().map(|value| (value - mean) * (value - mean)).sum::<Vec4>().element_sum().sqrt();
            let gain = level.length / length.max(1e-3);
            let (mut squares, mut pulls) = (Vec4::ZERO, [Vec4::ZERO; 6]);
            for (&at, value) in level.pixels.iter().zip(&seen) {
                let error = gain * (value - mean) - (own.pixels[usize::from(at)] - level.mean);
                squares += error * error;
                let [across, down] = own.slopes(at.into());
                let effects = effects([across * error, down * error], place(own, at));
                pulls.iter_mut().zip(effects).for_each(|(pull, effect)| *pull += effect);
            }
            let misfit = squares.element_sum() / (2.0 * level.length.powi(2));
            if misfit < best.misfit {
                best = Alignment { to_part, misfit };
            }
            // The effects are per pixel, and the map is in diameters.
            let [a, b, c, d, x, y] =
                solve(level.curvature, pulls.map(Vec4::element_sum)).map(|value| value * SPAN / own.side as f32);
            to_part *=
                Affine2::from_mat2_translation(Mat2::from_cols_array(&[1.0 + a, b, c, 1.0 + d]), Vec2::new(x, y))
                    .inverse();
            let is_settled = [a / 2.0, b / 2.0, c / 2.0, d / 2.0, x, y]
                .iter()
                .all(|step| step.abs() < SETTLED * (2 - number) as f32);
            if is_settled || !is_plausible(to_part) {
                break;
            }
        }
        best
    }
}

impl Level {
    fn new(plane: &Plane, area: &OrientedBox) -> Self {
        let (side, to_box) = (plane.side as u16, area.frame());
        let inner = (1..side - 1).flat_map(|y| (1..side - 1).map(move |x| y * side + x));
        let counts = |&at: &u16| {
            let place = place(plane, at);
            place.length() < SPAN / 2.0 && to_box.transform_point2(place).abs().cmple(area.size / 2.0).all()
        };
        // The fine picture is so blurred that every other pixel says as much as all do.
        let is_taken = |at: &u16| u32::from(side) < Thumbnail::SIDE || (at / side + at).is_multiple_of(2);
        let pixels: Vec<u16> = inner.filter(is_taken).filter(counts).collect();
        let values = || pixels.iter().map(|&at| plane.pixels[usize::from(at)]);
        let mean = values().sum::<Vec4>() / pixels.len().max(1) as f32;
        let length = values().map(|value| value.distance_squared(mean)).sum::<f32>().sqrt().max(1e-3);
        let mut curvature = [[0.0; 6]; 6];
        for effects in pixels.iter().map(|&at| effects(plane.slopes(at.into()), place(plane, at))) {
            for (row, a) in curvature.iter_mut().zip(effects) {
                row.iter_mut().zip(effects).for_each(|(sum, b)| *sum += a.dot(b));
            }
        }
        let damping = DAMPING * (0..4).map(|index| curvature[index][index]).sum::<f32>() + 1e-3;
        (0..6).for_each(|index| curvature[index][index] += damping);
        Self { pixels, mean, length, curvature }
    }
}

#[inline(always)]
fn place(plane: &Plane, at: u16) -> Vec2 {
    // The sides are powers of two.
    let (x, y) = (at & (plane.side as u16 - 1), at >> plane.side.trailing_zeros());
    (Vec2::new(x.into(), y.into()) + 0.5) * (SPAN / plane.side as f32) - SPAN / 2.0
}

/// How a pixel with these slopes changes with each of a map's six numbers.
#[inline(always)]
fn effects([across, down]: [Vec4; 2], Vec2 { x, y }: Vec2) -> [Vec4; 6] {
    [across * x, down * x, across * y, down * y, across, down]
}

/// The damping makes the matrix positive definite.
fn solve(matrix: [[f32; 6]; 6], values: [f32; 6]) -> [f32; 6] {
    Matrix6::from(matrix).cholesky().map_or([0.0; 6], |factors| factors.solve(&Vector6::from(values)).into())
}

fn is_plausible(map: Affine2) -> bool {
    let [a, b, c, d] = map.matrix2.to_cols_array();
    let (even, odd) = ((a + d).hypot(b - c) / 2.0, (a - d).hypot(b + c) / 2.0);
    even + odd < MAX_STRETCH && (even - odd).abs() > 1.0 / MAX_STRETCH && map.translation.length() < 0.25
}
