//! The empty belt, learnt as the edges that stay where they are: walls, rails, screws and glare.
//!
//! Learnt edges only ever cancel those of a frame. So whatever was learnt by mistake leaves no ghost when it goes, and
//! is found as soon as it moves.

use glam::Vec2;

use super::view::View;
use crate::base::simd::wide;

/// The share by which a learnt edge follows the frame: as a rule, and where the frame has lost it.
pub(super) const LEARNING_RATE: f32 = 0.03;
const FORGETTING_RATE: f32 = 0.3;
/// A learnt edge cancels one this many times as strong, and this share of its strength at right angles.
const TOLERANCE: f32 = 1.4;
const SKEW: f32 = 0.15;
/// Nothing is learnt where a part was in any of this many frames.
const COVER_FRAMES: u8 = 4;

#[derive(Default)]
pub(super) struct Scenery {
    /// Slopes for each level of the belt's brightness, so that they follow the exposure. Their signs mean nothing.
    slopes: Vec<Vec2>,
    covered_for: Vec<u8>,
}

impl Scenery {
    pub fn new(pixels: usize) -> Self {
        Self { slopes: vec![Vec2::ZERO; pixels], covered_for: vec![0; pixels] }
    }

    pub fn slope(&self, view: &View, pixel: usize) -> Vec2 {
        self.slopes[pixel] * view.brightness
    }

    /// How much of the frame's edge at `pixel` the empty belt does not account for.
    pub fn unexplained(&self, view: &View, pixel: usize) -> f32 {
        // The neighbours count too, since cameras shake.
        let learnt = view.grid.around(pixel, 1).map(|near| self.slope(view, near));
        let left = learnt.filter(|learnt| learnt.length_squared() > (0.6 * view.faint).powi(2)).map(|learnt| {
            let strength = learnt.length();
            remainder(view.edges.slopes[pixel], learnt / strength, strength * Vec2::new(TOLERANCE, SKEW))
        });
        left.fold(view.strength(pixel), f32::min)
    }

    pub fn is_covered(&self, pixel: usize) -> bool {
        self.covered_for[pixel] > 0
    }

    pub fn cover(&mut self, pixel: usize) {
        self.covered_for[pixel] = COVER_FRAMES;
    }

    /// Moves the learnt edge at `pixel` toward `slope`.
    pub fn blend(&mut self, view: &View, pixel: usize, slope: Vec2, rate: f32) {
        self.slopes[pixel] = blended(self.slopes[pixel], slope / view.brightness, rate);
    }

    /// Takes what the frame shows at `pixel` for belt, at once.
    pub fn adopt(&mut self, view: &View, pixel: usize) {
        self.blend(view, pixel, view.edges.slopes[pixel], 1.0);
        self.covered_for[pixel] = 0;
    }

    /// Learns a little from every pixel that no part covers.
    pub fn learn(&mut self, view: &View) {
        let (negligible, brightness) = ((0.3 * view.faint).powi(2), view.brightness);
        let pixels = self.slopes.iter_mut().zip(&mut self.covered_for).zip(&view.edges.slopes);
        // Without branches, so that it runs on vectors.
        wide(
            #[inline(always)]
            move || {
                for ((learnt, covered_for), &seen) in pixels {
                    let (now, before) = (seen.length_squared(), (*learnt * brightness).length_squared());
                    let counts = (*covered_for == 0) & ((now > 4.0 * negligible) | (before > negligible));
                    let rate = if 9.0 * now < before { FORGETTING_RATE } else { LEARNING_RATE };
                    *learnt = blended(*learnt, seen / brightness, if counts { rate } else { 0.0 });
                    *covered_for = covered_for.saturating_sub(1);
                }
            },
        );
    }
}

#[inline(always)]
fn blended(learnt: Vec2, seen: Vec2, rate: f32) -> Vec2 {
    learnt * (1.0 - rate) + seen * if learnt.dot(seen) < 0.0 { -rate } else { rate }
}

/// The strength of `slope`, less `allowed.x` along `normal` and `allowed.y` at right angles to it.
pub(super) fn remainder(slope: Vec2, normal: Vec2, allowed: Vec2) -> f32 {
    (Vec2::new(slope.dot(normal), slope.perp_dot(normal)).abs() - allowed).max(Vec2::ZERO).length()
}
