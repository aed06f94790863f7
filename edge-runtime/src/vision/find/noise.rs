//! How much the empty belt differs from itself at each place, and so how much a part must.
//!
//! Weave, links, creases and glints are rare and strong, so an average would miss them. The measure is the largest
//! difference in a block, apart for each of the planes of a [`Difference`]. A belt with dark links then still shows a
//! pale tint, and a glossy one a dark wire.

use std::array;

use super::{
    belt::{BRIGHTER, DARKER, Difference, WHOLE},
    grid::{BLOCK, Grid, upper_middle},
};
use crate::base::simd::wide;

/// The least difference that counts, in each plane.
const FLOORS: [f32; 6] = [0.10 * WHOLE, 0.10 * WHOLE, 0.10 * WHOLE, 0.025 * WHOLE, 0.025 * WHOLE, 0.035 * WHOLE];
/// A belt whose usual block differs by no more than this is plain. There that much darker counts.
const PLAIN: (f32, f32) = (0.028 * WHOLE, 0.04 * WHOLE);
/// A part differs this many times as much as the usual block of the same frame, and as its place often has.
const ABOVE_USUAL: f32 = 2.2;
const ABOVE_PLACE: f32 = 1.5;
/// A place's noise rises and falls by these factors, so that one frame in about twenty exceeds it.
const RISE: f32 = 1.15;
const FALL: f32 = 0.993;
/// No area needs to differ more than this. A belt that does so itself cannot be handled.
pub(super) const MAX_AREA_LIMIT: f32 = 0.45 * WHOLE;

#[derive(Default)]
pub(super) struct Noise {
    grid: Grid,
    /// Each block's own, by plane.
    pub places: [Vec<f32>; 6],
    /// What was learnt on the empty belt. No place is taken for quieter than that.
    pub least: Option<[Vec<f32>; 6]>,
    /// That of the usual block in the latest frame.
    pub usual: [f32; 6],
    /// The largest difference in each of that frame's blocks.
    peaks: [Vec<u8>; 6],
}

impl Noise {
    pub fn new(grid: Grid) -> Self {
        let places = FLOORS.map(|floor| vec![floor / ABOVE_PLACE; grid.blocks().count()]);
        Self { grid, places, least: None, usual: [0.0; 6], peaks: Default::default() }
    }

    /// Reads the frame's usual block, where `bare` is 255.
    pub fn measure(&mut self, difference: &Difference, bare: &[u8]) {
        let shows_belt = self.grid.block_peaks(bare, bare);
        self.peaks = difference.planes.each_ref().map(|plane| self.grid.block_peaks(plane, bare));
        for (usual, peaks) in self.usual.iter_mut().zip(&self.peaks) {
            let peaks = peaks.iter().copied().zip(&shows_belt);
            let mut peaks = Vec::from_iter(peaks.filter(|peak| *peak.1 != 0).map(|peak| f32::from(peak.0)));
            *usual = upper_middle(&mut peaks).unwrap_or(*usual);
        }
    }

    /// Learns each place's noise, where `bare` is 255. Without it, from what was last measured.
    pub fn learn(&mut self, difference: &Difference, bare: Option<&[u8]>) {
        if let Some(bare) = bare {
            self.peaks = difference.planes.each_ref().map(|plane| self.grid.block_peaks(plane, bare));
        }
        for (plane, places) in self.places.iter_mut().enumerate() {
            for (block, (place, &peak)) in places.iter_mut().zip(&self.peaks[plane]).enumerate() {
                let least = self.least.as_ref().map_or(FLOORS[plane] / ABOVE_PLACE, |least| least[plane][block]);
                let peak = f32::from(peak);
                *place = if peak > *place { peak.min(*place * RISE) } else { *place * FALL }.max(least);
            }
        }
    }

    /// What an area must differ by on most of the belt, if there were no upper limit.
    pub fn area_limit(&self) -> f32 {
        ABOVE_USUAL * self.usual[3].max(self.usual[4])
    }

    /// The difference that counts at a pixel, in one plane.
    pub fn limit(&self, plane: usize, x: usize, y: usize) -> u8 {
        let place = self.places[plane][y / BLOCK * self.grid.blocks().width + x / BLOCK];
        if plane == DARKER && self.is_plain() && place <= FLOORS[plane] / ABOVE_PLACE + 1.0 {
            return PLAIN.1 as u8;
        }
        let limit = FLOORS[plane].max(ABOVE_USUAL * self.usual[plane]).max(ABOVE_PLACE * place);
        (if plane < 3 { limit } else { limit.min(MAX_AREA_LIMIT) }) as u8
    }

    pub fn is_plain(&self) -> bool {
        self.usual.iter().all(|&usual| usual <= PLAIN.0)
    }

    /// Whether bright lines come and go about this pixel.
    pub fn is_glossy(&self, x: usize, y: usize) -> bool {
        f32::from(self.limit(BRIGHTER, x, y)) > FLOORS[BRIGHTER]
    }

    /// Marks with 255 the single pixels that differ, and the middles of the areas that do.
    pub fn mark(&self, difference: &Difference, pixels: &mut [u8], areas: &mut [u8]) {
        let width = self.grid.width;
        for (first, marks) in [(0, pixels), (3, areas)] {
            for (top, marks) in (0..).step_by(BLOCK).zip(marks.chunks_mut(BLOCK * width)) {
                let limits: [Vec<u8>; 3] = array::from_fn(|way| {
                    let mut limits = vec![0; self.grid.padded_width()];
                    let blocks = (0..width).step_by(BLOCK).zip(limits.chunks_mut(BLOCK));
                    blocks.for_each(|(x, block)| block.fill(self.limit(first + way, x, top)));
                    limits
                });
                wide(
                    #[inline(always)]
                    || {
                        for start in (0..marks.len()).step_by(width) {
                            let row = |way: usize| {
                                difference.planes[first + way][top * width + start..].iter().zip(&limits[way])
                            };
                            for (mark, ((a, b), c)) in marks[start..].iter_mut().zip(row(0).zip(row(1)).zip(row(2))) {
                                *mark = if (a.0 > a.1) | (b.0 > b.1) | (c.0 > c.1) { u8::MAX } else { 0 };
                            }
                        }
                    },
                );
            }
        }
    }
}
