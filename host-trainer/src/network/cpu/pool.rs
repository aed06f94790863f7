use rayon::prelude::*;

use crate::network::{Maps, Pool};

/// The maxima, and for each the place in the input picture that it came from.
pub(super) fn maxima(pool: &Pool, input: &Maps) -> (Maps, Vec<u32>) {
    let (channels, side) = (input.channels, pool.output_side(input.side));
    let mut output = Maps::zeros(input.count(), side, channels);
    let (mut winners, length) = (vec![0; output.values.len()], output.picture_length());
    output.pictures_mut().zip(winners.par_chunks_mut(length)).zip(input.pictures()).for_each(
        |((bests, winners), picture)| {
            bests.fill(f32::NEG_INFINITY);
            each_tap(pool, input.side, side, |from, to| {
                let held = bests[to * channels..][..channels].iter_mut().zip(&mut winners[to * channels..][..channels]);
                for ((best, winner), &value) in held.zip(&picture[from * channels..][..channels]) {
                    // Arithmetic in place of a branch, which the compiler would not vectorise.
                    let wins = u32::from(value > *best).wrapping_neg();
                    *winner = (from as u32 & wins) | (*winner & !wins);
                    *best = best.max(value);
                }
            });
        },
    );
    (output, winners)
}

/// The gradient of an input `side` wide, given that of the maxima.
pub(super) fn input_gradient(pool: &Pool, side: usize, winners: &[u32], gradient: &Maps) -> Maps {
    let (channels, mut input) = (gradient.channels, Maps::zeros(gradient.count(), side, gradient.channels));
    let given = gradient.pictures().zip(winners.par_chunks(gradient.picture_length()));
    input.pictures_mut().zip(given).for_each(|(picture, (slopes, winners))| {
        each_tap(pool, side, gradient.side, |from, to| {
            let given = slopes[to * channels..][..channels].iter().zip(&winners[to * channels..][..channels]);
            for (sum, (&slope, &winner)) in picture[from * channels..][..channels].iter_mut().zip(given) {
                *sum += if winner == from as u32 { slope } else { 0.0 };
            }
        });
    });
    input
}

/// Visits each place of the input with each place of the output whose window holds it.
fn each_tap(pool: &Pool, input_side: usize, output_side: usize, mut visit: impl FnMut(usize, usize)) {
    let window = |at: usize| {
        (at * Pool::STRIDE).saturating_sub(pool.padding)..input_side.min(at * Pool::STRIDE + pool.side - pool.padding)
    };
    for y in 0..output_side {
        for x in 0..output_side {
            window(y)
                .for_each(|row| window(x).for_each(|column| visit(row * input_side + column, y * output_side + x)));
        }
    }
}
