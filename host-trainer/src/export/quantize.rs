//! One convolution in integers, in the only form that tract runs fast: one scale for the whole tensor, and no zero points.
//!
//! Per-channel precision is kept all the same. Each activation channel has a step and an offset of its own,
//! which exist only here: they are folded into the weights and biases on either side of it.

use crate::network::Kernel;

/// Room above the largest value seen in calibration. A clipped value costs far more than a coarser step.
const HEADROOM: f32 = 1.5;

/// What calibration saw of one channel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Statistics {
    pub low: f32,
    pub high: f32,
    pub mean: f32,
    pub variance: f32,
}

impl Statistics {
    /// Those of each column, given the rows.
    pub fn of_columns<'a>(rows: impl Iterator<Item = &'a [f32]>) -> Vec<Self> {
        let (mut columns, mut count) = (Vec::new(), 0.0);
        for row in rows {
            columns.resize(row.len(), (f32::MAX, f32::MIN, 0.0, 0.0));
            for ((low, high, sum, squares), &value) in columns.iter_mut().zip(row) {
                (*low, *high) = (value.min(*low), value.max(*high));
                (*sum, *squares) = (*sum + f64::from(value), *squares + f64::from(value).powi(2));
            }
            count += 1.0;
        }
        let finish = |(low, high, sum, squares): (f32, f32, f64, f64)| {
            let mean = sum / count;
            Self { low, high, mean: mean as f32, variance: (squares / count - mean * mean).max(0.0) as f32 }
        };
        columns.into_iter().map(finish).collect()
    }
}

/// A channel of bytes that stand for `offset + step · byte`, after any zero point is taken off.
#[derive(Debug, Clone, Copy)]
pub(super) struct Channel {
    pub step: f32,
    pub offset: f32,
    pub seen: Statistics,
}

/// `output byte = clamp(round(multiplier · (Σ weight · input byte + bias)), 0, 255)`.
pub(super) struct IntegerKernel {
    pub weights: Vec<i8>,
    pub bias: Vec<i32>,
    pub multiplier: f32,
    pub outputs: Vec<Channel>,
}

/// Clamping at 0 is a ReLU for free. Without one, each output is offset so that its lowest value fits.
/// A channel that was quiet in calibration still gets `least_share` of the mean range.
pub(super) fn quantize(
    kernel: &Kernel,
    inputs: &[Channel],
    seen: &[Statistics],
    relu: bool,
    least_share: f32,
) -> IntegerKernel {
    let area = kernel.side * kernel.side;
    let rows: Vec<Row> =
        kernel.weights.chunks(kernel.row_length()).map(|weights| Row::new(weights, inputs, area)).collect();
    let spans: Vec<f32> = seen.iter().map(|seen| HEADROOM * (seen.high - if relu { 0.0 } else { seen.low })).collect();
    let floor = (least_share * spans.iter().sum::<f32>() / spans.len() as f32).max(1e-6);
    let finest: Vec<f32> = spans.iter().map(|span| span.max(floor) / 255.0).collect();
    let multiplier = best_multiplier(&rows, &finest);

    let mut integer = IntegerKernel { weights: Vec::new(), bias: Vec::new(), multiplier, outputs: Vec::new() };
    for (output, row) in rows.iter().enumerate() {
        let (step, seen) = (row.output_step(finest[output], multiplier), seen[output]);
        let offset = if relu { 0.0 } else { (seen.low + seen.high - 255.0 * step) / 2.0 };
        let unit = step * multiplier;
        let mut bias = f64::from(kernel.bias[output] - offset);
        for (window, input) in row.weights.chunks(area).zip(inputs) {
            let exact: Vec<f32> = window.iter().map(|weight| weight * input.step / unit).collect();
            let rounded = round_window(&exact);
            // The bias makes up for what rounding the weights does to the mean input.
            let [weight, rounded_weight] = [window, &rounded].map(|weights| weights.iter().sum::<f32>());
            bias += f64::from(
                weight * input.seen.mean - rounded_weight * unit / input.step * (input.seen.mean - input.offset),
            );
            integer.weights.extend(rounded.into_iter().map(|weight| weight as i8));
        }
        // Half the range leaves the accumulator room for the products.
        integer.bias.push(((bias / f64::from(unit)).round() as i32).clamp(i32::MIN / 2, i32::MAX / 2));
        integer.outputs.push(Channel { step, offset, seen });
    }
    integer
}

/// Rounds the weights that one input channel meets, and keeps their sum. Rounded one by one, an edge filter would
/// answer a plain background, alike in every place, so that no pooling would average the error away.
fn round_window(exact: &[f32]) -> Vec<f32> {
    let mut rounded: Vec<f32> = exact.iter().map(|weight| weight.round()).collect();
    let lost: Vec<f32> = exact.iter().zip(&rounded).map(|(exact, rounded)| exact - rounded).collect();
    let missing = lost.iter().sum::<f32>().round();
    let mut nearest_first: Vec<usize> = (0..exact.len()).collect();
    nearest_first.sort_by(|&a, &b| (lost[b] * missing).total_cmp(&(lost[a] * missing)));
    nearest_first.into_iter().take(missing.abs() as usize).for_each(|at| rounded[at] += missing.signum());
    rounded.iter_mut().for_each(|weight| *weight = weight.clamp(-127.0, 127.0));
    rounded
}

/// The weights behind one output.
struct Row<'a> {
    weights: &'a [f32],
    /// The largest weight, per input byte.
    largest: f32,
    /// The summed variance of the input bytes, which rounding the weights turns into noise.
    input_variance: f32,
}

impl<'a> Row<'a> {
    fn new(weights: &'a [f32], inputs: &[Channel], area: usize) -> Self {
        let used = || {
            weights
                .iter()
                .enumerate()
                .filter(|(_, weight)| **weight != 0.0)
                .map(|(at, weight)| (weight, inputs[at / area]))
        };
        Self {
            weights,
            largest: used().map(|(weight, input)| weight.abs() * input.step).fold(0.0, f32::max),
            input_variance: used().map(|(_, input)| input.seen.variance / (input.step * input.step)).sum(),
        }
    }

    /// The finest step at which both the output's range and the largest weight fit.
    fn output_step(&self, finest: f32, multiplier: f32) -> f32 {
        finest.max(self.largest / (127.0 * multiplier))
    }
}

/// A large multiplier coarsens the weights and a small one the outputs. This one leaves the least noise from both.
fn best_multiplier(rows: &[Row], finest: &[f32]) -> f32 {
    let noise = |multiplier: f32| -> f32 {
        let of_row = |(row, &finest): (&Row, &f32)| {
            (row.output_step(finest, multiplier) / finest).powi(2)
                * (1.0 + multiplier * multiplier * row.input_variance)
        };
        rows.iter().zip(finest).map(of_row).sum()
    };
    let candidates = rows.iter().zip(finest).map(|(row, finest)| (row.largest / (127.0 * finest)).clamp(1e-6, 0.5));
    candidates
        .map(|multiplier| (noise(multiplier), multiplier))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0.5, |best| best.1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn an_edge_filter_stays_blind_to_a_plain_background() {
        assert_eq!(round_window(&[0.3, 0.45, 0.35, 0.4, 0.2, 0.3, -2.0]), [0.0, 1.0, 0.0, 1.0, 0.0, 0.0, -2.0]);
        assert_eq!(round_window(&[0.6, 0.8, 0.6001, -2.0]), [0.0, 1.0, 1.0, -2.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn integers_follow_a_naive_float_reference(seed: u64, inputs in 4_usize..48, outputs in 1_usize..12, relu: bool) {
            let random = &mut crate::Random::seed_from_u64(seed);
            let mut kernel = Kernel::random([outputs, inputs, 1], 0, random);
            // Channels differ in scale by up to fifty times, as they do after folding a normalisation.
            let mut gain = || random.random_range(-2.0_f32..2.0).exp();
            kernel.fold([(0..outputs).map(|_| gain()).collect(), vec![0.1; outputs], vec![0.0; outputs], vec![1.0; outputs]], 0.0);
            let scales: Vec<(f32, f32)> = (0..inputs).map(|_| (gain() / 255.0, -0.3 * gain())).collect();
            let bytes: Vec<Vec<u8>> = (0..200).map(|_| (0..inputs).map(|_| random.random()).collect()).collect();
            let real: Vec<Vec<f32>> = bytes.iter().map(|row| row.iter().zip(&scales).map(|(&b, s)| s.1 + s.0 * f32::from(b)).collect()).collect();
            let answer = |row: &Vec<f32>, o: usize| {
                let sum = row.iter().zip(&kernel.weights[o * inputs..]).map(|(x, w)| x * w).sum::<f32>() + kernel.bias[o];
                if relu { sum.max(0.0) } else { sum }
            };
            let expected: Vec<Vec<f32>> = real.iter().map(|row| (0..outputs).map(|o| answer(row, o)).collect()).collect();
            let column = |table: &[Vec<f32>], c: usize| Statistics::of_columns(table.iter().map(|row| &row[c..=c]))[0];
            let channels: Vec<_> = (0..inputs).map(|c| Channel { step: scales[c].0, offset: scales[c].1, seen: column(&real, c) }).collect();
            let seen: Vec<_> = (0..outputs).map(|c| column(&expected, c)).collect();

            let integer = quantize(&kernel, &channels, &seen, relu, 0.3);
            for (o, channel) in integer.outputs.iter().enumerate() {
                let reach = kernel.weights[o * inputs..].iter().zip(&scales).map(|(w, s)| (w * s.0 * 255.0).powi(2)).sum::<f32>().sqrt();
                let tolerance = 0.05 * reach + 0.01 * seen.iter().map(|seen| seen.high.abs()).fold(0.0, f32::max);
                for (row, expected) in bytes.iter().zip(&expected) {
                    let sum = row.iter().zip(&integer.weights[o * inputs..]).map(|(&x, &w)| i32::from(x) * i32::from(w)).sum::<i32>();
                    let byte = (integer.multiplier * (sum + integer.bias[o]) as f32).round().clamp(0.0, 255.0);
                    prop_assert!((channel.offset + channel.step * byte - expected[o]).abs() <= tolerance);
                }
            }
        }
    }
}
