//! The empty belt's colour at each place, and how a frame differs from it.

use std::array;

use glam::Vec3;

use super::{
    grid::{Grid, upper_middle},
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

/// A pixel can be darker than the belt, brighter, or tinted. In that order they index [`Difference::planes`].
pub(super) const DARKER: usize = 0;
pub(super) const BRIGHTER: usize = 1;

/// How far each pixel is from the belt, in shares of [`WHOLE`].
#[derive(Default)]
pub(super) struct Difference {
    /// For single pixels, and then for areas: the least of each pixel and its neighbours, which no line has.
    pub planes: [Vec<u8>; 6],
    /// The largest of the three ways.
    pub size: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Surface {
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

#[inline]
pub(super) fn colour(planes: &Planes, pixel: usize) -> Vec3 {
    Vec3::new(planes[0][pixel], planes[1][pixel], planes[2][pixel])
}

#[inline]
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

impl Surface {
    pub fn new(grid: Grid, colours: Planes) -> Self {
        let (edges, expected) = (vec![0; grid.count()], colours.clone());
        let mut belt = Self { grid, colours, expected, tint_edges: edges.clone(), edges, ..Self::default() };
        belt.measure_edges();
        belt
    }

    /// Compares a frame with the belt in that frame's light.
    pub fn compare(&mut self, seen: &Planes, light: &Light, difference: &mut Difference) {
        light.shine_on(&self.colours, &mut self.expected);
        let (count, (pixels, areas)) = (self.grid.count(), difference.planes.split_at_mut(3));
        let [darker, brighter, tinted] = pixels else { return };
        let least = 3.0 * (BLACK + DIM * self.level);
        wide(
            #[inline(always)]
            || {
                // Cut to one length here, the planes need no checks in the loop, which can then run on vectors.
                let (seen, expected) = (stretch(seen, 0, count), stretch(&self.expected, 0, count));
                let (darker, brighter, tinted) = (&mut darker[..count], &mut brighter[..count], &mut tinted[..count]);
                for at in 0..count {
                    let (lighter, tint) = contrast(levels(seen, at), levels(expected, at), least);
                    (darker[at], brighter[at]) = (to_byte(-lighter) as u8, to_byte(lighter) as u8);
                    tinted[at] = to_byte(tint) as u8;
                }
                difference.size.fill(0);
                for (plane, edges) in [(darker, &self.edges), (brighter, &self.edges), (tinted, &self.tint_edges)] {
                    for ((value, size), &edge) in plane.iter_mut().zip(&mut difference.size).zip(edges) {
                        *value = value.saturating_sub(edge);
                        *size = (*size).max(*value);
                    }
                }
            },
        );
        pixels.iter().zip(areas).for_each(|(pixels, areas)| self.grid.spread(pixels, areas, u8::min));
    }

    /// Moves the belt's colours toward the frame's where `bare` is 255. Elsewhere they follow only the light.
    pub fn learn(&mut self, seen: &Planes, light: &Light, bare: &[u8], rate: f32) {
        (self.tone, self.level) = (self.tone * light.gain, lightness(self.tone * light.gain));
        for (channel, colours) in self.colours.iter_mut().enumerate() {
            let (frame, kept) = (seen[channel].iter().zip(&self.expected[channel]), light.gain[channel] * (1.0 - rate));
            wide(
                #[inline(always)]
                || {
                    for ((colour, (&seen, &expected)), &bare) in colours.iter_mut().zip(frame).zip(bare) {
                        let level = *colour * kept + rate * (expected + (seen - expected) * f32::from(bare & 1));
                        // Black would sink into numbers so small that a CPU is slow with them.
                        *colour = if level > 0.5 { level } else { 0.5 };
                    }
                },
            );
        }
    }

    /// Takes what the frame shows at a pixel for belt, at once.
    pub fn adopt(&mut self, seen: &Planes, pixel: usize) {
        self.colours.iter_mut().zip(seen).for_each(|(colours, seen)| colours[pixel] = seen[pixel]);
    }

    /// How unlike the belt a colour is. Another tint says more than another shade.
    pub fn strangeness(&self, colour: Vec3) -> f32 {
        let (lighter, tint) = contrast(colour.into(), self.tone.into(), 0.0);
        lighter.abs() + 2.0 * tint
    }

    pub fn measure_edges(&mut self) {
        // The belt's weave and the camera's noise are no edges.
        const GRAIN: u8 = 8;
        let (count, width) = (self.grid.count(), self.grid.width);
        // The belt runs through the middle, and walls may fill the rest.
        let is_central =
            |&at: &usize| (self.grid.place(at).as_vec2() / self.grid.end().as_vec2() - 0.5).abs().max_element() < 0.35;
        let samples = Vec::from_iter((0..count).step_by(53).filter(is_central));
        let usual = |plane: &Vec<f32>| {
            upper_middle(&mut Vec::from_iter(samples.iter().map(|&at| plane[at]))).unwrap_or_default()
        };
        self.tone = Vec3::from(self.colours.each_ref().map(usual));
        self.level = lightness(self.tone);
        let least = 3.0 * (BLACK + DIM * self.level);
        self.edges.fill(0);
        self.tint_edges.fill(0);
        let (mut lights, mut tints) = (vec![0; count], vec![0; count]);
        for step in [1, width] {
            let pairs = count - step;
            wide(
                #[inline(always)]
                || {
                    let (lights, tints) = (&mut lights[..pairs], &mut tints[..pairs]);
                    let (here, next) = (stretch(&self.colours, 0, pairs), stretch(&self.colours, step, pairs));
                    for at in 0..pairs {
                        let (a, b) = (levels(here, at), levels(next, at));
                        // Against the darker of the two, where the same step is the larger share.
                        let (a, b) = if a[0] + a[1] + a[2] > b[0] + b[1] + b[2] { (a, b) } else { (b, a) };
                        let (step, tint) = contrast(a, b, least);
                        (lights[at], tints[at]) = (to_byte(step) as u8, to_byte(tint) as u8);
                    }
                },
            );
            for (steps, edges) in [(&mut lights[..pairs], &mut self.edges), (&mut tints[..pairs], &mut self.tint_edges)]
            {
                if step == 1 {
                    let across_the_border = steps.iter_mut().skip(width - 1).step_by(width);
                    across_the_border.for_each(|step| *step = 0);
                }
                for from in [0, step] {
                    let pairs = edges[from..].iter_mut().zip(&*steps);
                    pairs.for_each(|(edge, &step)| *edge = if step > GRAIN { step.max(*edge) } else { *edge });
                }
            }
        }
    }
}

#[inline(always)]
fn stretch(planes: &Planes, from: usize, count: usize) -> [&[f32]; 3] {
    [&planes[0][from..][..count], &planes[1][from..][..count], &planes[2][from..][..count]]
}

#[inline(always)]
fn levels([red, green, blue]: [&[f32]; 3], at: usize) -> [f32; 3] {
    [red[at], green[at], blue[at]]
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
