//! A convolution as matrix products on one of tract's kernels.

use std::array;

use super::{
    kernel::{Kernel, Panels, Unit},
    maps::{Quad, Shape, Window, requantize},
    patches::Patches,
};
use crate::base::simd::wide;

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

    /// By fours, making up for the 128 that [`Patches`] takes off every input.
    pub fn signed_bias(&self) -> Vec<[i32; 4]> {
        let mut bias = vec![[0; 4]; self.output.channels.div_ceil(4)];
        for ((signed, row), bias) in bias.as_flattened_mut().iter_mut().zip(self.rows()).zip(&self.bias) {
            let total = row.iter().fold(0_i32, |total, &weight| total.wrapping_add(weight.into()));
            *signed = bias.wrapping_add(total.wrapping_mul(128 - i32::from(self.zero_point)));
        }
        bias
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
    patches: Patches<U>,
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
        for (channel, row) in conv.rows().enumerate() {
            let panel = &mut weights.panel_mut(channel / kernel.channels)[channel % kernel.channels..];
            for (records, row) in panel.chunks_mut(area * kernel.channels).zip(row.chunks(U::DEPTH * area)) {
                for (tap, record) in records.chunks_mut(kernel.channels).enumerate() {
                    record[0] = U::of(array::from_fn(|lane| row.get(lane * area + tap).copied().unwrap_or(0)), 0);
                }
            }
        }
        Self { kernel, weights, bias: conv.signed_bias(), window, zero_point, multiplier }
    }

    pub fn run(&self, [from, to]: [Shape; 2], input: &[Quad], output: &mut [Quad], bench: &mut Bench<U>) {
        let (lanes, area) = (self.kernel.pixels, to.area());
        bench.patches.lay_out(self.window, self.zero_point, from, input);
        for block in bench.patches.blocks(area, lanes) {
            let row = block.len().next_multiple_of(lanes);
            bench.pixels.reshape(row / lanes, lanes, bench.patches.steps());
            for (panel, first) in block.clone().step_by(lanes).enumerate() {
                bench.patches.pack(to, first, lanes, bench.pixels.panel_mut(panel));
            }
            bench.sums.resize(self.kernel.channels * row, U::Sum::default());
            let mut planes = output.chunks_mut(area).zip(&self.bias);
            for panel in 0..to.channels.div_ceil(self.kernel.channels) {
                self.kernel.multiply(&bench.pixels, &self.weights, panel, &mut bench.sums);
                for (sums, (plane, &bias)) in bench.sums.chunks(4 * row).zip(&mut planes) {
                    finish::<U>(sums, bias, self.multiplier, &mut plane[block.clone()]);
                }
            }
        }
    }
}

/// From four rows of sums to bytes.
pub(super) fn finish<U: Unit>(sums: &[U::Sum], bias: [i32; 4], multiplier: f32, output: &mut [Quad]) {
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
