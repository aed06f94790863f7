//! How a frame's light differs from that in which the belt was learnt: exposure, white balance, shading and flicker.

use glam::{IVec2, Vec3};

use super::{
    belt::{BLACK, Planes, Surface, colour, lightness},
    grid::{BLOCK, Grid, upper_middle},
};
use crate::base::simd::wide;

/// The gain is read at every so many pixels, the bands at so many places in a row, and the shading this far apart.
const GAIN_STEP: usize = 61;
const BAND_SAMPLES: usize = 11;
const SHADING_STEP: usize = 5;
/// Rows that differ by more than this share are flicker if there are several such bands. One band may be a long part.
const MILD_BAND: f32 = 0.03;
const MIN_BAND_EDGES: usize = 4;
/// A pixel that differs by more than this share shows something that has just come, and no shading.
const MAX_SHADING: f32 = 0.35;
/// Places within this share of the belt's usual colour are belt.
const BELT_TONE: f32 = 0.3;

#[derive(Default)]
pub(super) struct Light {
    grid: Grid,
    /// For the whole picture.
    pub gain: Vec3,
    /// For each row.
    bands: Vec<f32>,
    /// From the darkest band to the brightest, if a lamp flickers.
    pub band_depth: Option<f32>,
    /// For each block.
    shading: Vec<Vec3>,
}

impl Light {
    pub fn unchanged(grid: Grid) -> Self {
        let shading = vec![Vec3::ONE; grid.blocks().count()];
        Self { grid, gain: Vec3::ONE, bands: vec![1.0; grid.height], band_depth: None, shading }
    }

    /// Reads the light where `bare` is 255.
    pub fn measure(&mut self, seen: &Planes, Surface { colours: belt, tone, level, .. }: &Surface, bare: &[u8]) {
        let usable = |&pixel: &usize| bare[pixel] != 0;
        let samples = (0..self.grid.count()).step_by(GAIN_STEP).filter(usable);
        let mut pairs: Vec<_> = samples.map(|pixel| (colour(seen, pixel), colour(belt, pixel))).collect();
        // Walls and dark corners follow the exposure otherwise than the belt does.
        pairs.retain(|pair| (pair.1 - *tone).abs().max_element() <= BELT_TONE * tone.max_element() + 4.0);
        // With parts all over the belt there is nothing to read the light from.
        let is_enough = 40 * GAIN_STEP * pairs.len() > self.grid.count();
        let gain = |channel: usize| {
            let ratios = pairs.iter().map(|(seen, belt)| (seen[channel] + 2.0) / (belt[channel] + 2.0));
            upper_middle(&mut Vec::from_iter(ratios)).filter(|_| is_enough).unwrap_or(1.0)
        };
        self.gain = Vec3::new(gain(0), gain(1), gain(2));
        self.measure_bands(seen, belt, *level, bare);
        self.measure_shading(seen, belt, bare);
    }

    fn measure_bands(&mut self, seen: &Planes, belt: &Planes, level: f32, bare: &[u8]) {
        let (width, mut scatter) = (self.grid.width, Vec::new());
        let columns: [usize; BAND_SAMPLES] = std::array::from_fn(|at| (2 * at + 1) * width / (2 * BAND_SAMPLES));
        for (y, band) in self.bands.iter_mut().enumerate() {
            let (mut ratios, mut count) = ([0.0; BAND_SAMPLES], 0);
            for at in columns.iter().map(|x| y * width + x).filter(|&at| bare[at] != 0) {
                let learnt = colour(belt, at);
                ratios[count] = (colour(seen, at).element_sum() + 6.0) / (learnt.dot(self.gain) + 6.0);
                count += usize::from((0.5 * level..=2.0 * level).contains(&lightness(learnt)));
            }
            let any = ratios[y % count.max(1)];
            *band = upper_middle(&mut ratios[..count]).filter(|_| count > 2).unwrap_or(1.0);
            scatter.extend((count > 2).then(|| (any - *band).abs()));
        }
        // A lamp changes all of a row alike, and a belt's links do not.
        let scatter = upper_middle(&mut scatter).unwrap_or_default();
        let (mut edges, mut turn, mut is_rising) = (0, self.bands[0], None);
        for &band in &self.bands {
            let rises = band > turn;
            if is_rising == Some(rises) {
                turn = band;
            } else if (band - turn).abs() > 2.0 * MILD_BAND + 6.0 * scatter {
                (edges, turn, is_rising) = (edges + 1, band, Some(rises));
            }
        }
        let [low, high] = [f32::min, f32::max].map(|end| self.bands.iter().copied().fold(1.0, end));
        self.band_depth = (edges >= MIN_BAND_EDGES).then_some(1.0 - low / high);
        let limit = if self.band_depth.is_some() { 3.0 } else { 1.0 + (MILD_BAND - scatter).max(0.0) };
        self.bands.iter_mut().for_each(|band| *band = band.clamp(1.0 / limit, limit));
        if self.band_depth.is_none() {
            // A single row is read with more noise than a mild band is deep.
            let near = |y: usize| &self.bands[y.saturating_sub(2)..(y + 3).min(self.bands.len())];
            self.bands = (0..self.bands.len()).map(|y| near(y).iter().sum::<f32>() / near(y).len() as f32).collect();
        }
    }

    /// It is the median of five blocks each way, so that a part which nothing covers yet hardly moves it.
    fn measure_shading(&mut self, seen: &Planes, belt: &Planes, bare: &[u8]) {
        let (grid, blocks) = (self.grid, self.grid.blocks());
        let mut sums = vec![[Vec3::ZERO; 2]; blocks.count()];
        for y in (2..grid.height).step_by(SHADING_STEP) {
            for x in (2..grid.width).step_by(SHADING_STEP).filter(|x| bare[y * grid.width + x] != 0) {
                let (pixel, [shown, expected]) = (y * grid.width + x, &mut sums[y / BLOCK * blocks.width + x / BLOCK]);
                let own = colour(seen, pixel) + BLACK;
                let learnt = (colour(belt, pixel) * self.gain * self.bands[y]).min(Vec3::splat(255.0)) + BLACK;
                if (own - learnt).abs().cmple(MAX_SHADING * learnt).all() {
                    (*shown, *expected) = (*shown + own, *expected + learnt);
                }
            }
        }
        let mut ratios = Vec::from_iter(
            sums.iter().map(|[shown, expected]| if shown.x > 0.0 { shown / expected } else { Vec3::ONE }),
        );
        for step in [IVec2::X, IVec2::Y] {
            // Where there is no block to read, the unchanged light has the vote.
            let near = |block: usize, steps: i32| {
                blocks.pixel(blocks.place(block) + steps * step).map_or(Vec3::ONE, |at| ratios[at])
            };
            let around = |at: usize| median_of_five([near(at, -2), near(at, -1), ratios[at], near(at, 1), near(at, 2)]);
            ratios = (0..blocks.count()).map(around).collect();
        }
        self.shading = ratios;
    }

    /// What a belt of these colours shows in this light.
    pub fn shine_on(&self, belt: &Planes, expected: &mut Planes) {
        let (width, blocks) = (self.grid.width, self.grid.blocks());
        // The two blocks whose middles a pixel lies between, and how near it is to the second.
        let between = |pixel: usize, count: usize| {
            let place = ((pixel as f32 + 0.5) / BLOCK as f32 - 0.5).max(0.0);
            (place as usize, (place as usize + 1).min(count - 1), place - (place as usize) as f32)
        };
        let columns = Vec::from_iter((0..width).map(|x| between(x, blocks.width)));
        for (channel, (belt, expected)) in belt.iter().zip(expected).enumerate() {
            let widen = |row: &[Vec3]| {
                let (row, mut shades) = (Vec::from_iter(row.iter().map(|shade| shade[channel])), vec![0.0; width]);
                for (shade, &(a, b, share)) in shades.iter_mut().zip(&columns) {
                    *shade = row[a] + share * (row[b] - row[a]);
                }
                shades
            };
            let rows = Vec::from_iter(self.shading.chunks(blocks.width).map(widen));
            wide(
                #[inline(always)]
                || {
                    for (y, (belt, expected)) in
                        belt.chunks_exact(width).zip(expected.chunks_exact_mut(width)).enumerate()
                    {
                        let ((above, below, share), gain) =
                            (between(y, blocks.height), self.gain[channel] * self.bands[y]);
                        let shades = rows[above].iter().zip(&rows[below]);
                        for ((expected, &belt), (&above, &below)) in expected.iter_mut().zip(belt).zip(shades) {
                            let level = (belt * gain + BLACK) * (above + share * (below - above)) - BLACK;
                            let level = if level > 0.0 { level } else { 0.0 };
                            *expected = if level < 255.0 { level } else { 255.0 };
                        }
                    }
                },
            );
        }
    }
}

/// For each channel apart.
fn median_of_five([a, b, c, d, e]: [Vec3; 5]) -> Vec3 {
    let (low, high) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    low.min(high).max(low.max(high).min(e))
}
