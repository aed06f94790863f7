//! The one rule that turns a check's samples into its limit.

use crate::{
    base::median,
    model::{Learning, Prior},
};

/// One check's number for a part, beside its limit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reading {
    pub check: &'static str,
    /// Its sign says only which way the part is off.
    pub number: f32,
    pub limit: f32,
}

impl Reading {
    /// Above 1, the part fails.
    pub fn ratio(&self) -> f32 {
        self.number.abs() / self.limit
    }
}

/// The limit moves from the prior to some spreads above the samples' median, as they grow in number.
/// `earlier` are the samples of the class's earlier poses, which move the prior first.
pub(super) fn limit(own: &[f32], earlier: &[f32], prior: Prior, learning: &Learning) -> f32 {
    let moved = |from: f32, samples: &[f32], most: f32| {
        // The first part alone shows nothing of how parts vary.
        let worth = (samples.len().saturating_sub(1) as f32).min(most);
        // By squares, so that the second part moves it gently and twenty leave nothing of the prior.
        let share = worth.powi(2) / (worth.powi(2) + learning.prior_samples.powi(2));
        shown(samples, prior, learning).map_or(from, |shown| from * (shown.max(prior.floor) / from).powf(share))
    };
    moved(moved(prior.prior, earlier, learning.borrowed_samples), own, f32::MAX).clamp(prior.floor, prior.cap)
}

/// Only what lies above the median counts as spread, and an outlier little, so a bad part among them does small harm.
fn shown(samples: &[f32], prior: Prior, learning: &Learning) -> Option<f32> {
    let (usual, count) = (prior.noise + median(samples.to_vec())?, samples.len() as f32);
    let excess = |sample: &f32| ((prior.noise + sample) / usual).clamp(1.0, learning.outlier).ln().powi(2);
    let squares = 2.0 * samples.iter().map(excess).sum::<f32>() + learning.spread_samples * learning.spread.powi(2);
    Some(usual * (prior.spreads * (squares / (count + learning.spread_samples)).sqrt()).exp())
}

/// The highest limit that keeps a bad part's number out, unless that would refuse a sample.
pub(super) fn below(bad: f32, samples: &[f32], prior: Prior, learning: &Learning) -> Option<f32> {
    let good = samples.iter().copied().fold(prior.floor, f32::max);
    (bad > good).then(|| (learning.under_bad * bad).max((bad + good) / 2.0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::Limits;

    fn difference(own: &[f32]) -> f32 {
        let limits = Limits::default();
        limit(own, &[], limits.prior("difference"), &limits.learning)
    }

    /// Up to so many numbers within a third of each other, and one more like them.
    fn ordinary(most: usize) -> impl Strategy<Value = (Vec<f32>, f32)> {
        (1e-4_f32..0.15)
            .prop_flat_map(move |usual| (prop::collection::vec(usual..1.33 * usual, 0..most), usual..1.33 * usual))
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn one_more_ordinary_part_moves_a_limit_little_and_less_with_each((samples, next) in ordinary(100)) {
            let step = (difference(&[&samples[..], &[next]].concat()) / difference(&samples)).ln();
            prop_assert!(step < 0.15 && -step < 0.1 + 1.5 / (1.0 + samples.len() as f32), "{step}");
        }

        #[test]
        fn the_more_alike_the_parts_the_tighter_the_limit((samples, _) in ordinary(100), share in 0_f32..1.0) {
            let closer = Vec::from_iter(samples.iter().map(|sample| share * sample));
            prop_assert!(difference(&closer) <= 1.0001 * difference(&samples));
            prop_assert!(difference(&closer) >= Limits::default().prior("difference").floor);
        }

        #[test]
        fn a_bad_part_among_twenty_good_ones_does_not_let_its_like_in((samples, next) in ordinary(100), flaw in 4_f32..100.0) {
            let bad = flaw * (next + Limits::default().prior("difference").floor);
            prop_assume!(samples.len() >= 20);
            prop_assert!(difference(&[&samples[..], &[bad]].concat()) < bad);
        }
    }

    #[test]
    fn a_bad_part_tightens_a_limit_only_as_far_as_the_worst_sample() {
        let limits = Limits::default();
        let below = |bad: f32| below(bad, &[0.05, 0.1], limits.prior("difference"), &limits.learning);
        assert!(below(0.5) < Some(0.5) && below(0.104).is_some_and(|limit| (0.1..0.104).contains(&limit)));
        assert_eq!([below(0.08), below(f32::NAN)], [None; 2]);
    }
}
