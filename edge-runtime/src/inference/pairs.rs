//! A matrix kernel for x86 without VNNI.
//!
//! tract's has one old-style SSE load in its AVX loop, and some CPUs pay heavily for each switch between the two.
//! AVX2 multiplies pairs of 16-bit values and adds each pair in one instruction, which is twice the work of a
//! multiply-add on floats.

use std::arch::x86_64::{__m256i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_set1_epi32, _mm256_setzero_si256};

use bytemuck::cast;

pub(super) const PIXELS: usize = 16;
pub(super) const CHANNELS: usize = 4;

/// Writes one tile to the starts of the first rows of `sums`, which lie `row` apart.
#[target_feature(enable = "avx2")]
pub(super) fn multiply(pixels: &[[i16; 2]], weights: &[[i16; 2]], sums: &mut [i32], row: usize) {
    let mut tile = [[_mm256_setzero_si256(); 2]; CHANNELS];
    for (&pixels, weights) in pixels.as_chunks::<PIXELS>().0.iter().zip(weights.as_chunks::<CHANNELS>().0) {
        let pixels: [__m256i; 2] = cast(pixels);
        for channel in 0..CHANNELS {
            let weight = _mm256_set1_epi32(cast(weights[channel]));
            for (sum, pixels) in tile[channel].iter_mut().zip(pixels) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pixels, weight));
            }
        }
    }
    for (channel, tile) in tile.into_iter().enumerate() {
        sums[channel * row..][..PIXELS].copy_from_slice(&cast::<_, [i32; PIXELS]>(tile));
    }
}
