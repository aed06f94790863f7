//! A convolution and its gradients as matrix products, over as many input patches at a time as stay in the cache.

use std::ops::Range;

use rayon::prelude::*;

use super::{
    Linear,
    product::{Matrix, Target, multiply, transpose},
};
use crate::network::{Kernel, Maps};

const TILE_VALUES: usize = 96 << 10;
const TILE_PLACES: [usize; 2] = [96, 768];
/// A batch is cut into shards by its shape alone, so that sums do not depend on the number of cores.
const MAX_SHARDS: usize = 8;
const MIN_SHARD_PLACES: usize = 512;

/// A kernel without its bias, laid out for [`Maps`]. A *tap* is one row, column and input channel of it.
pub(super) struct Filter {
    /// Taps × outputs.
    by_tap: Vec<f32>,
    outputs: usize,
    inputs: usize,
    side: usize,
    stride: usize,
    padding: usize,
}

impl Filter {
    pub fn new(kernel: &Kernel) -> Self {
        let [outputs, inputs, side, _] = kernel.shape();
        let by_output: Vec<f32> =
            kernel.weights.chunks(kernel.row_length()).flat_map(|row| transpose(row, side * side)).collect();
        let by_tap = transpose(&by_output, kernel.row_length());
        Self { by_tap, outputs, inputs, side, stride: kernel.stride, padding: kernel.padding }
    }

    fn taps(&self) -> usize {
        self.side * self.side * self.inputs
    }

    fn output_side(&self, input_side: usize) -> usize {
        (input_side + 2 * self.padding - self.side) / self.stride + 1
    }

    fn rows<'a>(&self, output: &'a [f32], places: Range<usize>) -> Matrix<'a> {
        Matrix::new(&output[places.start * self.outputs..places.end * self.outputs], self.outputs)
    }

    /// The places of an output of `length` values, a tile at a time.
    fn tiles(&self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let (places, tile) = (length / self.outputs, (TILE_VALUES / self.taps()).clamp(TILE_PLACES[0], TILE_PLACES[1]));
        let tile = places.div_ceil(places.div_ceil(tile));
        (0..places).step_by(tile).map(move |start| start..places.min(start + tile))
    }

    /// One row of taps for each place.
    fn gather(&self, pictures: &[f32], side: usize, places: Range<usize>, patches: &mut Vec<f32>) {
        if self.padding > 0 {
            patches.clear();
        }
        patches.resize(places.len() * self.taps(), 0.0);
        self.each_run(side, places, |in_patches, in_pictures, length| {
            patches[in_patches..][..length].copy_from_slice(&pictures[in_pictures..][..length]);
        });
    }

    /// Visits each stretch of a patch that lies on its picture: where it starts in both, and its length.
    fn each_run(&self, side: usize, places: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let output_side = self.output_side(side);
        let on_picture = |at: usize| self.padding.saturating_sub(at)..self.side.min(side + self.padding - at);
        for (patch, place) in places.enumerate() {
            let (line, left) = (place / output_side, place % output_side * self.stride);
            let (picture, top) = (line / output_side, line % output_side * self.stride);
            let columns = on_picture(left);
            for row in on_picture(top) {
                let pixel = (picture * side + top + row - self.padding) * side + left + columns.start - self.padding;
                let tap = (patch * self.side + row) * self.side + columns.start;
                visit(tap * self.inputs, pixel * self.inputs, columns.len() * self.inputs);
            }
        }
    }
}

impl Linear for Filter {
    fn apply(&self, input: &Maps) -> Maps {
        let mut output = Maps::zeros(input.count(), self.output_side(input.side), self.outputs);
        let (shard, is_alone) = shard_size(&output);
        let length = shard * output.picture_length();
        let shards = output.values.par_chunks_mut(length).zip(input.values.par_chunks(shard * input.picture_length()));
        shards.for_each(|(output, pictures)| {
            let mut patches = Vec::new();
            for places in self.tiles(output.len()) {
                self.gather(pictures, input.side, places.clone(), &mut patches);
                let target = &mut output[places.start * self.outputs..places.end * self.outputs];
                let weights = Matrix::new(&self.by_tap, self.outputs);
                multiply(target, Target::Replaced, Matrix::new(&patches, self.taps()), weights, is_alone);
            }
        });
        output
    }

    fn weight_gradient(&self, input: &Maps, gradient: &Maps) -> Vec<f32> {
        let (shard, is_alone) = shard_size(gradient);
        let of_shard = |(pictures, gradient): (&[f32], &[f32])| {
            let (mut sum, mut patches) = (vec![0.0; self.by_tap.len()], Vec::new());
            for places in self.tiles(gradient.len()) {
                self.gather(pictures, input.side, places.clone(), &mut patches);
                let patches = Matrix::new(&patches, self.taps()).transposed();
                multiply(&mut sum, Target::AddedTo, patches, self.rows(gradient, places), is_alone);
            }
            sum
        };
        let pictures = input.values.par_chunks(shard * input.picture_length());
        let mut sums: Vec<_> =
            pictures.zip(gradient.values.par_chunks(shard * gradient.picture_length())).map(of_shard).collect();
        let mut total = sums.pop().unwrap_or_default();
        sums.iter().for_each(|sum| add(&mut total, sum));
        transpose(&total, self.outputs).chunks(self.taps()).flat_map(|row| transpose(row, self.inputs)).collect()
    }

    fn input_gradient(&self, side: usize, gradient: &Maps) -> Maps {
        let by_output = transpose(&self.by_tap, self.outputs);
        let mut input = Maps::zeros(gradient.count(), side, self.inputs);
        let (shard, is_alone) = shard_size(gradient);
        let length = shard * input.picture_length();
        let gradients = gradient.values.par_chunks(shard * gradient.picture_length());
        input.values.par_chunks_mut(length).zip(gradients).for_each(|(pictures, gradient)| {
            let mut patches = Vec::new();
            for places in self.tiles(gradient.len()) {
                patches.resize(places.len() * self.taps(), 0.0);
                let weights = Matrix::new(&by_output, self.taps());
                multiply(&mut patches, Target::Replaced, self.rows(gradient, places.clone()), weights, is_alone);
                self.each_run(side, places, |in_patches, in_pictures, length| {
                    add(&mut pictures[in_pictures..][..length], &patches[in_patches..][..length]);
                });
            }
        });
        input
    }
}

/// The pictures in a shard, and whether there is only one shard, which then has all cores.
fn shard_size(output: &Maps) -> (usize, bool) {
    let shards = (output.values.len() / output.channels / MIN_SHARD_PLACES).clamp(1, MAX_SHARDS);
    (output.count().div_ceil(shards), shards == 1)
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
