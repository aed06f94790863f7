//! What a find looks like: a thumbnail by which to know it again, and how sharp its rim is in each direction.

use std::array;

use glam::{IVec2, Vec2, Vec3};

use super::{
    Search,
    belt::{BLACK, Planes, colour},
    grid::{Grid, upper_middle},
    pieces::{Piece, rim},
};

const CELLS: usize = 8;
/// Each cell is read at this many points in each direction.
const POINTS: usize = 3;
/// Thumbnails differ when their difference is this share of their contrast.
const DIFFERENT: f32 = 0.17;
/// Noise, as a share of the belt's level.
const NOISE: f32 = 0.03;
/// A smeared rim is less steep along the belt than this share of its steepness across it, or than that.
const SMEARED: (f32, f32) = (0.5, 0.4);
const DIRECTIONS: [IVec2; 4] = [IVec2::X, IVec2::ONE, IVec2::Y, IVec2::new(-1, 1)];

/// A find's circle in a few cells. Each tells how much lighter than the empty belt it is, so that the light cancels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Thumbnail(pub [Vec3; CELLS * CELLS]);

impl Thumbnail {
    pub(super) fn of(centre: Vec2, diameter: f32, (grid, shown, expected): (Grid, &Planes, &Planes)) -> Self {
        let side = CELLS * POINTS;
        let mut cells = [[Vec3::ZERO; 2]; CELLS * CELLS];
        for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
            let offset = (Vec2::new(x as f32, y as f32) + 0.5) / side as f32 - 0.5;
            let at = grid.clamped((centre + diameter * offset + 0.5).as_ivec2());
            let [seen, belt] = &mut cells[y / POINTS * CELLS + x / POINTS];
            let expected = colour(expected, at);
            // Beyond the circle lie its neighbours.
            *seen += BLACK + if offset.length_squared() <= 0.25 { colour(shown, at) } else { expected };
            *belt += BLACK + expected;
        }
        Self(cells.map(|[seen, belt]| seen / belt - 1.0))
    }

    /// Whether anything in it has moved at all.
    pub fn has_stirred_since(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| (a - b).abs().max_element() > 2.0 * NOISE)
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|cells| cells.0.iter().sum::<Vec3>() / cells.0.len() as f32);
        let excess =
            |(a, b): (&Vec3, &Vec3)| (a - b).abs() - DIFFERENT * ((a - own).abs() + (b - others).abs() + NOISE);
        self.0.iter().zip(&other.0).map(excess).sum::<Vec3>().max_element() > 0.0
    }
}

/// The steepest step over two pixels on a find's rim along each of four directions, as a share of its contrast.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sharpness([f32; 4]);

impl Sharpness {
    pub(super) fn of(piece: &Piece, search: &Search) -> Self {
        let at = |place: IVec2| colour(search.seen, search.grid.clamped(place));
        let mut steepest = [0.0; 4];
        for (place, outward) in rim(&piece.runs).step_by(3) {
            for place in [place, place - outward, place - 2 * outward] {
                let slope =
                    |way: IVec2| (at(place + way) - at(place - way)).abs().max_element() / way.as_vec2().length();
                steepest = array::from_fn(|way| slope(DIRECTIONS[way]).max(steepest[way]));
            }
        }
        let contrast = |pixel| (colour(search.seen, pixel) - colour(&search.belt.expected, pixel)).abs().max_element();
        let pixels = search.grid.around(&piece.runs, 0).flatten().step_by(piece.area / 50 + 1);
        let contrast = upper_middle(&mut Vec::from_iter(pixels.map(contrast))).unwrap_or_default().max(1.0);
        Self(steepest.map(|step| step / contrast))
    }

    /// An edge that slants is smeared across the heading too, so it tells only by being shallow.
    pub fn is_smeared(&self, heading: Vec2) -> bool {
        let way = (heading.to_angle() / std::f32::consts::FRAC_PI_4).round().rem_euclid(4.0) as usize % 4;
        self.0[way] < SMEARED.0 * self.0[(way + 2) % 4] || self.0[way] < SMEARED.1
    }
}
