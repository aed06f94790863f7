//! A 3×3 convolution by Winograd's F(2×2, 3×3), which takes 16 products for four outputs in place of 36.
//!
//! Its terms outgrow bytes, so only the kernel that multiplies 16-bit values can use it. The weights' transform is
//! doubled along each axis, which keeps everything whole and the result exact.

use std::{array, ops::RangeInclusive};

use super::{
    conv::{Conv, finish},
    kernel::{Kernel, Panels},
    maps::{Quad, Shape, Window},
    patches::{MAX_RUN, Patches},
};
use crate::base::simd::wide;

type Pair = [i16; 2];

const TERMS: usize = 16;
/// The tiles of one panel, and the channels of one panel of weights.
const LANES: usize = 16;
const CHANNELS: usize = 4;
/// With fewer, the transforms cost more than they save. With more, it takes memory and saves no time.
const INPUT_CHANNELS: RangeInclusive<usize> = 16..=128;

/// Memory that one convolution after another works in.
#[derive(Default)]
pub(super) struct Tiles {
    patches: Patches<Pair>,
    seen: Vec<Pair>,
    terms: [Panels<Pair>; TERMS],
    products: Vec<i32>,
    sums: Vec<i32>,
    levels: Vec<Quad>,
}

pub(super) struct Winograd {
    kernel: Kernel<Pair>,
    weights: Box<[Panels<Pair>; TERMS]>,
    bias: Vec<[i32; 4]>,
    /// What one tile of 2×2 outputs sees.
    window: Window,
    zero_point: u8,
    multiplier: f32,
}

impl Winograd {
    /// `None` for a convolution that it does not suit.
    pub fn new(conv: &Conv, kernel: Kernel<Pair>) -> Option<Self> {
        let &Conv { input, output, window, zero_point, multiplier, .. } = conv;
        let sizes = (window.side, window.stride, kernel.pixels, kernel.channels);
        if sizes != (3, 1, LANES, CHANNELS) || !INPUT_CHANNELS.contains(&input.channels) {
            return None;
        }
        let mut weights = Box::<[Panels<Pair>; TERMS]>::default();
        for weights in weights.iter_mut() {
            weights.reshape(output.channels.div_ceil(CHANNELS), CHANNELS, input.channels.div_ceil(2));
        }
        let spread = |[a, b, c]: [i16; 3]| [2 * a, a + b + c, a - b + c, 2 * c];
        for (channel, row) in conv.rows().enumerate() {
            let mut panels = weights.each_mut().map(|weights| weights.panel_mut(channel / CHANNELS));
            for (plane, taps) in row.chunks(9).enumerate() {
                let rows: [_; 3] = array::from_fn(|y| spread(array::from_fn(|x| taps[3 * y + x].into())));
                let terms: [_; 4] = array::from_fn(|x| spread(rows.map(|row| row[x])));
                for (panel, &term) in panels.iter_mut().zip(terms.as_flattened()) {
                    panel[plane / 2 * CHANNELS + channel % CHANNELS][plane % 2] = term;
                }
            }
        }
        let window = Window { side: 4, stride: 2, ..window };
        Some(Self { kernel, weights, bias: conv.signed_bias(), window, zero_point, multiplier })
    }

    pub fn run(&self, [from, to]: [Shape; 2], input: &[Quad], output: &mut [Quad], memory: &mut Tiles) {
        let Tiles { patches, seen, terms, products, sums, levels } = memory;
        let tiles = Shape { height: to.height.div_ceil(2), width: to.width.div_ceil(2), ..to };
        patches.lay_out(self.window, self.zero_point, from, input);
        seen.resize(LANES * patches.steps() + MAX_RUN, Pair::default());
        for block in patches.blocks(tiles.area(), LANES) {
            let row = block.len().next_multiple_of(LANES);
            terms.iter_mut().for_each(|terms| terms.reshape(row / LANES, LANES, patches.steps() / TERMS));
            for (panel, first) in block.clone().step_by(LANES).enumerate() {
                patches.pack(tiles, first, LANES, seen);
                to_terms(seen, terms.each_mut().map(|terms| terms.panel_mut(panel)));
            }
            products.resize(TERMS * CHANNELS * row, 0);
            sums.resize(4 * CHANNELS * row, 0);
            levels.resize(4 * row, Quad::default());
            for (panel, (plane, &bias)) in output.chunks_mut(to.area()).zip(&self.bias).enumerate() {
                for (term, products) in products.chunks_mut(CHANNELS * row).enumerate() {
                    self.kernel.multiply(&terms[term], &self.weights[term], panel, products);
                }
                to_sums(products, sums);
                for (sums, levels) in sums.chunks(CHANNELS * row).zip(levels.chunks_mut(row)) {
                    finish::<Pair>(sums, bias, self.multiplier, levels);
                }
                let (mut top, mut left) = (block.start / tiles.width * 2, block.start % tiles.width * 2);
                for tile in 0..block.len() {
                    for (corner, (y, x)) in [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().enumerate() {
                        if top + y < to.height && left + x < to.width {
                            plane[(top + y) * to.width + left + x] = levels[corner * row + tile];
                        }
                    }
                    (top, left) = if left + 2 < to.width { (top, left + 2) } else { (top + 2, 0) };
                }
            }
        }
    }
}

/// From the 4×4 inputs of each plane to its 16 terms, by column and then by row.
fn to_terms(seen: &[Pair], mut terms: [&mut [Pair]; TERMS]) {
    wide(
        #[inline(always)]
        move || {
            let spread =
                |[a, b, c, d]: [i16; 4]| [a.wrapping_sub(c), b.wrapping_add(c), c.wrapping_sub(b), b.wrapping_sub(d)];
            let records = seen.as_flattened().as_chunks::<{ 2 * LANES }>().0;
            for (plane, taps) in records.as_chunks::<TERMS>().0.iter().enumerate() {
                let mut found = [[0; 2 * LANES]; TERMS];
                for lane in 0..2 * LANES {
                    let rows: [_; 4] = array::from_fn(|y| spread(array::from_fn(|x| taps[4 * y + x][lane])));
                    for x in 0..4 {
                        for (y, term) in spread(array::from_fn(|y| rows[y][x])).into_iter().enumerate() {
                            found[4 * x + y][lane] = term;
                        }
                    }
                }
                for (terms, found) in terms.iter_mut().zip(&found) {
                    terms[plane * LANES..][..LANES].as_flattened_mut().copy_from_slice(found);
                }
            }
        },
    );
}

/// From a run of products for each term to a run of sums for each corner of a tile.
fn to_sums(products: &[i32], sums: &mut [i32]) {
    let (products, sums) = (products.as_chunks::<LANES>().0, sums.as_chunks_mut::<LANES>().0);
    wide(
        #[inline(always)]
        move || {
            let join = |[a, b, c, d]: [i32; 4]| [a.wrapping_add(b).wrapping_add(c), b.wrapping_sub(c).wrapping_sub(d)];
            let run = products.len() / TERMS;
            for at in 0..run {
                let terms: [_; TERMS] = array::from_fn(|term| &products[term * run + at]);
                let mut found = [[0; LANES]; 4];
                for lane in 0..LANES {
                    let columns: [_; 4] = array::from_fn(|x| join(array::from_fn(|y| terms[4 * x + y][lane])));
                    for y in 0..2 {
                        for (x, sum) in join(array::from_fn(|x| columns[x][y])).into_iter().enumerate() {
                            // This undoes the two doublings.
                            found[2 * y + x][lane] = sum >> 2;
                        }
                    }
                }
                for (corner, found) in found.into_iter().enumerate() {
                    sums[corner * run + at] = found;
                }
            }
        },
    );
}
