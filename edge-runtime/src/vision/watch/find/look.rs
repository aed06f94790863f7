//! What an outline holds: a thing or only light, and a thumbnail by which to tell when it has been exchanged.

use glam::{Vec2, Vec3};

use super::{scenery::Scenery, view::View};
use crate::vision::locate::Outline;

const CELLS: usize = 8;
/// Each cell is read at this many points in each direction.
const POINTS: usize = 4;
/// Thumbnails differ when their difference is this share of their contrast.
const DIFFERENT: f32 = 0.22;
/// Noise, as a share of a cell's level.
const NOISE: f32 = 0.03;
/// The rim of glare crosses less than this share of its contrast in a pixel. A sharp edge crosses a third.
const SOFT_RIM: f32 = 0.18;
/// Burning out hides some of the contrast.
const BURNT_SOFT_RIM: f32 = 0.26;
/// A bright spot below this many pixels across shows too little to tell it from a glint.
const SPARK: f32 = 16.0;
/// In levels: how much brighter than the belt light must be, and where the sensor ends.
const MIN_SHINE: f32 = 8.0;
const BURNT_OUT: f32 = 248.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::vision::watch) enum Substance {
    Solid,
    /// Only brighter than the belt, and tiny or burnt out: a glint, or a bright part.
    Shine,
    /// Only brighter than the belt, with a soft rim: a lamp's reflection, or a bright part that is blurred.
    Glare,
}

impl Substance {
    pub(super) fn of(outline: &Outline, view: &View, scenery: &Scenery) -> Self {
        let level = |pixel: usize| view.colour(pixel).element_sum() / 3.0;
        let belt = view.median_colour(view.grid.beside(outline, 2)).element_sum() / 3.0;
        let (mut darkest, mut brightest, mut steepest, mut burnt, mut count) = (belt, belt, 0.0_f32, 0, 0);
        for pixel in view.grid.within(outline, 0) {
            brightest = brightest.max(level(pixel));
            // A dark wall beside a glint is no piece of it.
            if scenery.slope(view, pixel).length() <= view.strong {
                darkest = darkest.min(level(pixel));
            }
            steepest = steepest.max(view.edges.slopes[pixel].length() / 4.0);
            burnt += u32::from(level(pixel) >= BURNT_OUT);
            count += 1;
        }
        let (contrast, is_burnt_out) = (brightest - belt, 4 * burnt > count);
        // Glare that was learnt shows again with a sharper rim when the exposure burns it out.
        let on_scenery = view.grid.within(outline, 0).filter(|&pixel| scenery.slope(view, pixel).length() > view.faint);
        if contrast < MIN_SHINE || belt - darkest > 0.3 * contrast {
            Self::Solid
        } else if steepest < contrast * if is_burnt_out { BURNT_SOFT_RIM } else { SOFT_RIM }
            || 2 * on_scenery.count() > count as usize
        {
            Self::Glare
        } else if outline.circle().1 < SPARK || is_burnt_out {
            Self::Shine
        } else {
            Self::Solid
        }
    }
}

/// A part's circle in a few cells, each relative to their mean, so that exposure and white balance cancel.
#[derive(Debug, Clone, Copy)]
pub(in crate::vision::watch) struct Look([Vec3; CELLS * CELLS]);

impl Look {
    pub(super) fn of(outline: &Outline, view: &View) -> Self {
        let (centre, diameter) = outline.circle();
        let side = CELLS * POINTS;
        let mut cells = [Vec3::ONE; CELLS * CELLS];
        for (x, y) in (0..side * side).map(|at| (at % side, at / side)) {
            let offset = ((Vec2::new(x as f32, y as f32) + 0.5) / side as f32 - 0.5).clamp_length_max(0.5);
            let point = (Vec2::from(centre) + diameter * offset).clamp(Vec2::ZERO, 2.0 * view.grid.middle());
            cells[y / POINTS * CELLS + x / POINTS] += view.grid.nearest(point).map_or(Vec3::ZERO, |at| view.colour(at));
        }
        let mean = cells.iter().sum::<Vec3>() / cells.len() as f32;
        Self(cells.map(|cell| cell / mean - 1.0))
    }

    #[cfg(test)]
    pub fn plain() -> Self {
        Self([Vec3::ZERO; CELLS * CELLS])
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        let excess = |(a, b): (&Vec3, &Vec3)| (a - b).abs() - DIFFERENT * (a.abs() + b.abs() + NOISE);
        self.0.iter().zip(&other.0).map(excess).sum::<Vec3>().max_element() > 0.0
    }
}
