//! A convolution as matrix products on one of tract's kernels.
//!
//! The kernels take signed bytes, so 128 is taken off every input, and the bias makes up for it.

use std::array;

use super::{
    kernel::{Kernel, Panels, Unit},
    maps::{Quad, Shape, Window, requantize},
};
use crate::base::simd::wide;

/// Pixels are packed about this many bytes at a time, which stay in the cache while all the weights pass.
const BLOCK_BYTES: usize = 128 << 10;
const MAX_BLOCK_PIXELS: usize = 256;

/// `output = clamp(round(multiplier · (Σ weight · (input − zero_point) + bias)), 0, 255)`.
#[derive(Clone)]
pub(super) struct Conv {
    pub input: Shape,
    pub output: Shape,
    pub window: Window,
    /// By output channel, input channel, row and column.
    pub weights: Vec<i8>,
    pub bias: Vec<i32>,
    pub zero_point: u8,
    pub multiplier: f32,
}

impl Conv {
    pub fn rows(&self) -> impl Iterator<Item = &[i8]> {
        self.weights.chunks(self.weights.len() / self.output.channels)
    }

    /// Whether f32 holds every sum of products exactly, whatever the input.
    pub fn is_exact_in_floats(&self) -> bool {
        let reach = |row: &[i8]| 128 * row.iter().map(|&weight| u64::from(weight.unsigned_abs())).sum::<u64>();
        self.rows().all(|row| reach(row) <= 1 << f32::MANTISSA_DIGITS)
    }
}

/// Memory that one convolution after another works in.
#[derive(Default)]
pub(super) struct Bench<U: Unit> {
    padded: Vec<U>,
    /// For each step of the kernel, how far into the padded input it reads, from a pixel's first value.
    taps: Vec<u32>,
    pixels: Panels<U>,
    sums: Vec<U::Sum>,
}

/// A convolution with its weights laid out for a kernel. It takes a map of any height and width.
pub(super) struct Packed<U: Unit> {
    kernel: Kernel<U>,
    weights: Panels<U>,
    bias: Vec<[i32; 4]>,
    window: Window,
    zero_point: u8,
    multiplier: f32,
}

impl<U: Unit> Packed<U> {
    pub fn new(conv: &Conv, kernel: Kernel<U>) -> Self {
        let &Conv { input, output, window, zero_point, multiplier, .. } = conv;
        let (area, planes) = (window.side * window.side, input.channels.div_ceil(U::DEPTH));
        let mut weights = Panels::default();
        weights.reshape(output.channels.div_ceil(kernel.channels), kernel.channels, planes * area);
        let mut bias = vec![[0; 4]; output.channels.div_ceil(4)];
        for (channel, row) in conv.rows().enumerate() {
            let panel = &mut weights.panel_mut(channel / kernel.channels)[channel % kernel.channels..];
            for (records, row) in panel.chunks_mut(area * kernel.channels).zip(row.chunks(U::DEPTH * area)) {
                for (tap, record) in records.chunks_mut(kernel.channels).enumerate() {
                    record[0] = U::of(array::from_fn(|lane| row.get(lane * area + tap).copied().unwrap_or(0)), 0);
                }
            }
            let total = row.iter().fold(0_i32, |total, &weight| total.wrapping_add(weight.into()));
            bias[channel / 4][channel % 4] =
                conv.bias[channel].wrapping_add(total.wrapping_mul(128 - i32::from(zero_point)));
        }
        Self { kernel, weights, bias, window, zero_point, multiplier }
    }

    pub fn run(&self, [from, to]: [Shape; 2], input: &[Quad], output: &mut [Quad], bench: &mut Bench<U>) {
        let (lanes, area) = (self.kernel.pixels, to.area());
        self.pad(from, input, &mut bench.padded);
        self.list_taps(from, &mut bench.taps);
        let steps = bench.taps.len();
        let most = (BLOCK_BYTES / (steps * size_of::<U>())).clamp(1, MAX_BLOCK_PIXELS);
        let block = area.div_ceil(area.div_ceil(most)).next_multiple_of(lanes);
        bench.pixels.reshape(block / lanes, lanes, steps);
        let pack = match (to.width | lanes).trailing_zeros() {
            0 => Self::pack::<1>,
            1 => Self::pack::<2>,
            2 => Self::pack::<4>,
            _ => Self::pack::<8>,
        };
        for first in (0..area).step_by(block) {
            let count = block.min(area - first);
            for panel in 0..count.div_ceil(lanes) {
                let pixels = bench.pixels.panel_mut(panel);
                pack(self, [from, to], &bench.padded, &bench.taps, first + panel * lanes, pixels);
            }
            let row = count.next_multiple_of(lanes);
            bench.sums.resize(self.kernel.channels * row, U::Sum::default());
            let mut planes = output.chunks_mut(area).zip(&self.bias);
            for panel in 0..to.channels.div_ceil(self.kernel.channels) {
                self.kernel.multiply(&bench.pixels, &self.weights, panel, &mut bench.sums);
                for (sums, (plane, &bias)) in bench.sums.chunks(4 * row).zip(&mut planes) {
                    finish::<U>(sums, bias, self.multiplier, &mut plane[first..][..count]);
                }
            }
        }
    }

    fn padded_size(&self, input: Shape) -> [usize; 2] {
        let Window { stride, padding, .. } = self.window;
        [input.height + 2 * padding, (input.width + 2 * padding).next_multiple_of(stride)]
    }

    /// A padded row is sorted by each column's place within a stride, so that neighbouring outputs read neighbours.
    fn column(&self, input: Shape, x: usize) -> usize {
        let stride = self.window.stride;
        x % stride * (self.padded_size(input)[1] / stride) + x / stride
    }

    fn list_taps(&self, input: Shape, taps: &mut Vec<u32>) {
        let ([height, width], side) = (self.padded_size(input), self.window.side);
        taps.clear();
        taps.extend((0..side * side).map(|tap| (tap / side * width + self.column(input, tap % side)) as u32));
        for tap in 0..(input.channels.div_ceil(U::DEPTH) - 1) * side * side {
            taps.push(taps[tap] + (height * width) as u32);
        }
    }

    fn pad(&self, shape: Shape, input: &[Quad], padded: &mut Vec<U>) {
        let unit = |quad: Quad, plane: usize| {
            U::of((u32::from_le_bytes(quad) ^ 0x8080_8080).to_le_bytes().map(u8::cast_signed), plane)
        };
        let [height, width] = self.padded_size(shape);
        let Window { stride, padding, .. } = self.window;
        padded.clear();
        padded.resize(shape.channels.div_ceil(U::DEPTH) * height * width, unit([self.zero_point; 4], 0));
        for phase in 0..stride.min(shape.width) {
            let first = self.column(shape, padding + phase);
            for (plane, padded) in padded.chunks_mut(height * width).enumerate() {
                let rows = input[plane * U::DEPTH / 4 * shape.area()..].chunks(shape.width).take(shape.height);
                for (padded, row) in padded.chunks_mut(width).skip(padding).zip(rows) {
                    let padded = padded[first..].iter_mut();
                    match stride {
                        1 => padded.zip(row).for_each(|(to, &quad)| *to = unit(quad, plane)),
                        _ => padded.zip(row[phase..].chunks(stride)).for_each(|(to, row)| *to = unit(row[0], plane)),
                    }
                }
            }
        }
    }

    /// Gathers what the pixels from `first` on see, `RUN` neighbours at a time.
    fn pack<const RUN: usize>(
        &self,
        [from, to]: [Shape; 2],
        padded: &[U],
        taps: &[u32],
        first: usize,
        panel: &mut [U],
    ) {
        let (row, runs) = (self.window.stride * self.padded_size(from)[1], self.kernel.pixels / RUN);
        let panel = panel.as_chunks_mut::<RUN>().0;
        for (run, pixel) in (first..to.area()).step_by(RUN).take(runs).enumerate() {
            let seen = &padded[pixel / to.width * row + pixel % to.width..];
            for (record, &tap) in panel.chunks_exact_mut(runs).zip(taps) {
                record[run].copy_from_slice(&seen[tap as usize..tap as usize + RUN]);
            }
        }
    }
}

/// From four rows of sums to bytes.
fn finish<U: Unit>(sums: &[U::Sum], bias: [i32; 4], multiplier: f32, output: &mut [Quad]) {
    let [a, b, c, d] = array::from_fn(|lane| &sums[lane * sums.len() / 4..]);
    wide(
        #[inline(always)]
        move || {
            for (output, ((&a, &b), (&c, &d))) in output.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
                let sum = |sum: U::Sum, lane: usize| U::whole(sum).wrapping_add(bias[lane]);
                *output = requantize([sum(a, 0), sum(b, 1), sum(c, 2), sum(d, 3)], multiplier);
            }
        },
    );
}
