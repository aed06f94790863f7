//! A rate and its uncertainty, from pictures that are not independent: those of one class tend to pass or fail together.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

/// The normal quantile of a 95% interval, squared.
const Z_SQUARED: f64 = 3.8415;
const SMALL_COUNT: f64 = 3.0;
/// A few classes can seem independent by chance, so pictures of a class are never taken as less alike than this.
const MIN_CORRELATION: f64 = 0.2;

/// One picture's result.
pub(super) struct Outcome {
    /// Which class it is of.
    pub group: usize,
    pub log_odds: f64,
    pub is_hit: bool,
}

/// How many of some pictures passed, and how far that can be trusted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Share {
    /// How many passed.
    pub count: usize,
    /// Of how many pictures.
    pub pictures: usize,
    /// Of how many classes.
    pub classes: usize,
    /// How many independent pictures they are worth.
    pub independent: f64,
    /// `count` over `pictures`.
    pub rate: f64,
    /// Wilson's 95% interval for the rate, from the independent pictures.
    pub interval: [f64; 2],
}

impl Share {
    /// `None` without pictures.
    pub(super) fn of(outcomes: &[Outcome]) -> Option<Self> {
        let (pictures, count) = (outcomes.len(), outcomes.iter().filter(|outcome| outcome.is_hit).count());
        let rate = (pictures > 0).then(|| count as f64 / pictures as f64)?;
        let grouped = |value: fn(&Outcome) -> f64| {
            let mut groups = BTreeMap::<usize, Vec<f64>>::new();
            outcomes.iter().for_each(|outcome| groups.entry(outcome.group).or_default().push(value(outcome)));
            Vec::from_iter(groups.into_values())
        };
        // Where nothing passes, only the scores show how alike a class's pictures are.
        let (scores, hits) = (grouped(|outcome| outcome.log_odds), grouped(|outcome| u8::from(outcome.is_hit).into()));
        let alike = correlation(&scores).unwrap_or(1.0).max(correlation(&hits).unwrap_or(0.0)).max(MIN_CORRELATION);
        let n = pictures as f64 / (1.0 + (typical_size(&scores) - 1.0) * alike);

        Some(Self { count, pictures, classes: scores.len(), independent: n, rate, interval: interval(rate, n) })
    }
}

/// The 95% interval for a rate among `n` independent parts.
pub(crate) fn interval(rate: f64, n: f64) -> [f64; 2] {
    [lower_bound(rate, n), 1.0 - lower_bound(1.0 - rate, n)]
}

/// Wilson's. His is too high for the smallest counts, so those give up half a picture.
fn lower_bound(rate: f64, n: f64) -> f64 {
    let count = if n * rate < SMALL_COUNT { (n * rate - 0.5).max(0.0) } else { n * rate };
    let reach = (Z_SQUARED * (count * (1.0 - count / n) + Z_SQUARED / 4.0)).sqrt();
    ((count + Z_SQUARED / 2.0 - reach) / (n + Z_SQUARED)).clamp(0.0, rate)
}

/// With fewer independent pictures than this, the interval reaches above `rate` even if none passes.
pub(super) fn independent_needed(rate: f64) -> usize {
    (Z_SQUARED * (1.0 - rate) / rate).ceil() as usize
}

/// The size of the group that a picture is in, on average.
fn typical_size(groups: &[Vec<f64>]) -> f64 {
    let sizes = || groups.iter().map(|group| group.len() as f64);
    sizes().map(|size| size * size).sum::<f64>() / sizes().sum::<f64>()
}

/// The share of the variance that lies between groups, by one-way analysis of variance, if the values can tell it.
fn correlation(groups: &[Vec<f64>]) -> Option<f64> {
    let (count, kinds) = (groups.iter().map(Vec::len).sum::<usize>() as f64, groups.len() as f64);
    let grand_mean = groups.iter().flatten().sum::<f64>() / count;
    let (mut between, mut within) = (0.0, 0.0);
    for group in groups {
        let mean = group.iter().sum::<f64>() / group.len() as f64;
        between += group.len() as f64 * (mean - grand_mean).powi(2) / (kinds - 1.0);
        within += group.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - kinds);
    }
    let size = (count - typical_size(groups)) / (kinds - 1.0);
    Some((between - within) / (between + (size - 1.0) * within)).filter(|share| share.is_finite())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    fn share(groups: usize, size: usize, mut log_odds: impl FnMut(usize, usize) -> f64, cut: f64) -> Share {
        let outcome = |n: usize| {
            let log_odds = log_odds(n / size, n % size);
            Outcome { group: n / size, log_odds, is_hit: log_odds > cut }
        };
        Share::of(&Vec::from_iter((0..groups * size).map(outcome))).unwrap()
    }

    #[test]
    fn single_pictures_give_wilsons_interval_and_copies_add_nothing() {
        for copies in [1, 50] {
            let Share { rate, interval: [low, high], independent, .. } =
                share(20, copies, |group, _| group as f64, 15.5);
            assert!(rate == 0.2 && (independent - 20.0).abs() < 1e-6, "{rate} {independent}");
            assert!((100.0 * low - 8.07).abs() < 0.01 && (100.0 * high - 41.60).abs() < 0.01, "{low} {high}");
        }
        assert_eq!(share(1, 500, |_, picture| picture as f64, 1e9).independent, 1.0);
        let none_of = |count: usize| share(count, 1, |_, _| 0.0, 1.0).interval[1];
        assert!(none_of(independent_needed(0.05)) <= 0.05 && none_of(independent_needed(0.05) - 1) > 0.05);
    }

    #[test]
    fn the_interval_holds_the_true_rate_however_alike_a_class_is() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        for (classes, alike) in [3, 6, 30].into_iter().flat_map(|classes| [0.1_f64, 0.5, 0.9].map(|a| (classes, a))) {
            let holds = |_: &u32| {
                let means: Vec<f64> = (0..classes).map(|_| alike.sqrt() * normal()).collect();
                let [low, high] =
                    share(classes, 20, |class, _| means[class] + (1.0 - alike).sqrt() * normal(), 1.645).interval;
                (low..=high).contains(&0.05)
            };
            let held = (0..400).filter(holds).count();
            assert!(held >= 372, "{held} of 400, with {classes} classes that are {alike} alike");
        }
    }
}
