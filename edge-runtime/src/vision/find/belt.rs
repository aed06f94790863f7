//! The empty belt's colour at each place, and how a frame differs from it.

use std::array;

use glam::Vec3;

use super::{
    grid::{Grid, median},
    light::Light,
};
use crate::{
    base::simd::{to_byte, wide},
    vision::picture::Picture,
};

/// Added to a level before anything is divided by it, so that ratios stay sane on a black belt.
pub(super) const BLACK: f32 = 24.0;
/// A place darker than this share of the belt is measured as if it were that bright. Cameras shift their black about.
const DIM: f32 = 0.6;
/// A difference as large as the belt's own level is stored as this.
pub(super) const WHOLE: f32 = 200.0;
/// Cameras see colour with less noise than lightness, and shadows hardly change it, so it counts this much more.
const TINT_WEIGHT: f32 = 1.5;

/// Red, green and blue, each row by row.
pub(super) type Planes = [Vec<f32>; 3];

/// The ways in which a pixel can differ from the belt. They index [`Difference::planes`].
pub(super) const DARKER: usize = 0;
pub(super) const BRIGHTER: usize = 1;
pub(super) const TINTED: usize = 2;

/// How far each pixel is from the belt, in shares of [`WHOLE`].
pub(super) struct Difference {
    /// For single pixels, and then for areas: the least of each pixel and its neighbours, which no line has.
    pub planes: [Vec<u8>; 6],
    /// The largest of the three ways.
    pub size: Vec<u8>,
}

pub(super) struct Belt {
    grid: Grid,
    pub colours: Planes,
    /// What the empty belt would show in the latest frame's light.
    pub expected: Planes,
    /// How far the belt's lightness is from its neighbours'. A camera that shakes makes that much difference.
    pub edges: Vec<u8>,
    /// The same for its colour.
    tint_edges: Vec<u8>,
    /// Its usual colour, and that colour's lightness.
    pub tone: Vec3,
    pub level: f32,
}

impl Difference {
    pub fn new(grid: Grid) -> Self {
        Self { planes: array::from_fn(|_| vec![0; grid.count()]), size: vec![0; grid.count()] }
    }
}

pub(super) fn colour(planes: &Planes, pixel: usize) -> Vec3 {
    Vec3::new(planes[0][pixel], planes[1][pixel], planes[2][pixel])
}

pub(super) fn lightness(colour: Vec3) -> f32 {
    colour.element_sum() / 3.0
}

pub(super) fn split(picture: &Picture, planes: &mut Planes) {
    planes.iter_mut().for_each(|plane| plane.resize(picture.len() / 3, 0.0));
    let [red, green, blue] = planes;
    wide(
        #[inline(always)]
        || {
            let outputs = red.iter_mut().zip(green.iter_mut()).zip(blue.iter_mut());
            for (((red, green), blue), pixel) in outputs.zip(picture.as_chunks::<3>().0) {
                (*red, *green, *blue) = (pixel[0].into(), pixel[1].into(), pixel[2].into());
            }
        },
    );
}

impl Belt {
    pub fn new(grid: Grid, colours: Planes) -> Self {
        let edges = vec![0; grid.count()];
        let mut belt = Self {
            grid,
            expected: colours.clone(),
            colours,
            tint_edges: edges.clone(),
            edges,
            tone: Vec3::ZERO,
            level: 0.0,
        };
        belt.measure_edges();
        belt
    }

    /// Compares a frame with the belt in that frame's light.
    pub fn compare(&mut self, seen: &Planes, light: &Light, difference: &mut Difference) {
        light.shine_on(&self.colours, &mut self.expected);
        let (count, (pixels, areas)) = (self.grid.count(), difference.planes.split_at_mut(3));
        let [darker, brighter, tinted] = pixels else { return };
        let (darker, brighter, tinted) = (&mut darker[..count], &mut brighter[..count], &mut tinted[..count]);
        let (edges, tint_edges, size) =
            (&self.edges[..count], &self.tint_edges[..count], &mut difference.size[..count]);
        let least = 3.0 * (BLACK + DIM * self.level);
        let [seen, expected] = [seen, &self.expected].map(|planes| planes.each_ref().map(|plane| &plane[..count]));
        wide(
            #[inline(always)]
            || {
                for at in 0..count {
                    let pair = [seen, expected].map(|[red, green, blue]| [red[at], green[at], blue[at]]);
                    let (lighter, tint) = contrast(pair[0], pair[1], least);
                    darker[at] = (to_byte(-lighter) as u8).saturating_sub(edges[at]);
                    brighter[at] = (to_byte(lighter) as u8).saturating_sub(edges[at]);
                    tinted[at] = (to_byte(tint) as u8).saturating_sub(tint_edges[at]);
                    size[at] = darker[at].max(brighter[at]).max(tinted[at]);
                }
            },
        );
        pixels.iter().zip(areas).for_each(|(pixels, areas)| self.grid.spread(pixels, areas, u8::min));
    }

    /// Moves the belt's colours toward the frame's where `bare` is 255. Elsewhere they follow only the light.
    pub fn learn(&mut self, seen: &Planes, light: &Light, bare: &[u8], rate: f32) {
        let width = self.grid.width;
        for (channel, colours) in self.colours.iter_mut().enumerate() {
            let (seen, expected, gain) = (&seen[channel], &self.expected[channel], light.gain[channel]);
            wide(
                #[inline(always)]
                || {
                    let frame =
                        seen.chunks_exact(width).zip(expected.chunks_exact(width)).zip(bare.chunks_exact(width));
                    for ((colours, band), ((seen, expected), bare)) in
                        colours.chunks_exact_mut(width).zip(&light.bands).zip(frame)
                    {
                        let (kept, taken) = (gain * (1.0 - rate), rate / band);
                        for (colour, ((&seen, &expected), &bare)) in
                            colours.iter_mut().zip(seen.iter().zip(expected).zip(bare))
                        {
                            let shown = if bare != 0 { seen } else { expected };
                            let level = *colour * kept + shown * taken;
                            // Black would sink into numbers so small that a CPU is slow with them.
                            *colour = if level > 0.5 { level } else { 0.5 };
                        }
                    }
                },
            );
        }
    }

    /// Takes what the frame shows at a pixel for belt, at once.
    pub fn adopt(&mut self, seen: &Planes, pixel: usize) {
        self.colours.iter_mut().zip(seen).for_each(|(colours, seen)| colours[pixel] = seen[pixel]);
    }

    pub fn measure_edges(&mut self) {
        // The belt's weave and the camera's noise are no edges.
        const GRAIN: u8 = 8;
        let (count, width) = (self.grid.count(), self.grid.width);
        let usual =
            |plane: &Vec<f32>| median(&mut Vec::from_iter(plane.iter().copied().step_by(97))).unwrap_or_default();
        self.tone = Vec3::from(self.colours.each_ref().map(usual));
        self.level = lightness(self.tone);
        let least = 3.0 * (BLACK + DIM * self.level);
        self.edges.fill(0);
        self.tint_edges.fill(0);
        let (mut lights, mut tints) = (vec![0; count], vec![0; count]);
        for step in [1, width] {
            let pairs = count - step;
            let [here, next] = [0, step].map(|from| self.colours.each_ref().map(|plane| &plane[from..][..pairs]));
            let (lights, tints) = (&mut lights[..pairs], &mut tints[..pairs]);
            wide(
                #[inline(always)]
                || {
                    for at in 0..pairs {
                        let [a, b] = [here, next].map(|[red, green, blue]| [red[at], green[at], blue[at]]);
                        // Against the darker of the two, where the same step is the larger share.
                        let (a, b) = if a[0] + a[1] + a[2] > b[0] + b[1] + b[2] { (a, b) } else { (b, a) };
                        let (step, tint) = contrast(a, b, least);
                        (lights[at], tints[at]) = (to_byte(step) as u8, to_byte(tint) as u8);
                    }
                },
            );
            for (steps, edges) in [(lights, &mut self.edges), (tints, &mut self.tint_edges)] {
                if step == 1 {
                    steps
                        .iter_mut()
                        .skip(width - 1)
                        .step_by(width)
                        .for_each(|across_the_border| *across_the_border = 0);
                }
                for from in [0, step] {
                    let pairs = edges[from..].iter_mut().zip(&*steps);
                    pairs.for_each(|(edge, &step)| *edge = if step > GRAIN { step.max(*edge) } else { *edge });
                }
            }
        }
    }
}

/// How much lighter a colour is than the belt's, and how far from any shade of it. Both are shares of
/// the sum of the belt's levels, or of `least`.
#[inline(always)]
fn contrast([red, green, blue]: [f32; 3], belt: [f32; 3], least: f32) -> (f32, f32) {
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let (sum, belts) = (red + green + blue + 3.0 * BLACK, belt[0] + belt[1] + belt[2] + 3.0 * BLACK);
    let ratio = sum / belts;
    // A shadow scales the levels, which is between keeping their differences and keeping their shares.
    let off = [red - green - ratio * (belt[0] - belt[1]), green - blue - ratio * (belt[1] - belt[2])];
    let spread = larger(larger(off[0].abs(), off[1].abs()), (off[0] + off[1]).abs());
    let whole = larger(belts, least);
    (WHOLE * (sum - belts) / whole, 3.0 * TINT_WEIGHT * WHOLE * spread / larger(sum, whole))
}
