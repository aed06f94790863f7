//! What a window sees at each of its places, gathered into a kernel's panels.
//!
//! The kernels take signed bytes, so 128 is taken off every input.

use std::ops::Range;

use super::{
    kernel::Unit,
    maps::{Quad, Shape, Window},
};
use crate::base::simd::wide;

/// Places are packed about this many bytes at a time, which stay in the cache while all the weights pass.
const BLOCK_BYTES: usize = 128 << 10;
const MAX_BLOCK_PLACES: usize = 256;
pub(super) const MAX_RUN: usize = 16;

#[derive(Default)]
pub(super) struct Patches<U> {
    padded: Vec<U>,
    /// For each step of the kernel, how far into the padded input it reads, from a place's first value.
    taps: Vec<u32>,
    /// How far apart the rows of places lie in the padded input.
    row: usize,
}

impl<U: Unit> Patches<U> {
    pub fn lay_out(&mut self, window: Window, zero_point: u8, shape: Shape, input: &[Quad]) {
        let unit = |quad: Quad, plane: usize| {
            U::of((u32::from_le_bytes(quad) ^ 0x8080_8080).to_le_bytes().map(u8::cast_signed), plane)
        };
        let Window { side, stride, padding } = window;
        let [height, width] = [shape.height, shape.width].map(|length| (length + 2 * padding).next_multiple_of(stride));
        // A padded row is sorted by each column's place within a stride, so that neighbouring outputs read neighbours.
        let column = |x: usize| x % stride * (width / stride) + x / stride;
        let planes = shape.channels.div_ceil(U::DEPTH);
        self.row = stride * width;

        self.taps.clear();
        self.taps.extend((0..side * side).map(|tap| (tap / side * width + column(tap % side)) as u32));
        for tap in 0..(planes - 1) * side * side {
            self.taps.push(self.taps[tap] + (height * width) as u32);
        }

        self.padded.clear();
        self.padded.resize(planes * height * width + MAX_RUN, unit([zero_point; 4], 0));
        let padded = &mut self.padded[..planes * height * width];
        wide(
            #[inline(always)]
            move || {
                for phase in 0..stride.min(shape.width) {
                    let first = column(padding + phase);
                    for (plane, padded) in padded.chunks_mut(height * width).enumerate() {
                        let rows = input[plane * U::DEPTH / 4 * shape.area()..].chunks(shape.width).take(shape.height);
                        for (padded, row) in padded.chunks_mut(width).skip(padding).zip(rows) {
                            let padded = padded[first..].iter_mut();
                            match stride {
                                1 => padded.zip(row).for_each(|(to, &quad)| *to = unit(quad, plane)),
                                2 if shape.width.is_multiple_of(2) => {
                                    padded
                                        .zip(row.as_chunks::<2>().0)
                                        .for_each(|(to, pair)| *to = unit(pair[phase], plane));
                                }
                                _ => padded
                                    .zip(row[phase..].chunks(stride))
                                    .for_each(|(to, row)| *to = unit(row[0], plane)),
                            }
                        }
                    }
                }
            },
        );
    }

    pub fn steps(&self) -> usize {
        self.taps.len()
    }

    /// Runs of places that fit the cache. All but the last are whole panels.
    pub fn blocks(&self, places: usize, lanes: usize) -> impl Iterator<Item = Range<usize>> {
        let most = (BLOCK_BYTES / (self.steps() * size_of::<U>())).clamp(1, MAX_BLOCK_PLACES);
        let block = places.div_ceil(places.div_ceil(most)).next_multiple_of(lanes);
        (0..places).step_by(block).map(move |first| first..places.min(first + block))
    }

    /// Gathers what `lanes` places from `first` on see. It may spoil [`MAX_RUN`] units after the panel.
    pub fn pack(&self, places: Shape, first: usize, lanes: usize, panel: &mut [U]) {
        match lanes {
            ..=8 => self.pack_runs::<8>(places, first, lanes, panel),
            _ => self.pack_runs::<MAX_RUN>(places, first, lanes, panel),
        }
    }

    /// Copying a whole run is quicker than minding where a row ends, and the next copy overwrites what was too much.
    fn pack_runs<const RUN: usize>(&self, places: Shape, first: usize, lanes: usize, panel: &mut [U]) {
        let (mut runs, mut place) = (Vec::new(), first);
        while place < places.area().min(first + lanes) {
            let (row, column) = (place / places.width, place % places.width);
            runs.push((place - first, row * self.row + column));
            place += RUN.min(places.width - column);
        }
        let (padded, taps, runs) = (&self.padded[..], &self.taps[..], &runs[..]);
        wide(
            #[inline(always)]
            move || {
                for (step, &tap) in taps.iter().enumerate() {
                    for &(lane, start) in runs {
                        let (from, to) = (start + tap as usize, step * lanes + lane);
                        panel[to..to + RUN].copy_from_slice(&padded[from..from + RUN]);
                    }
                }
            },
        );
    }
}
