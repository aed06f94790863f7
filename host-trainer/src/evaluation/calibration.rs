//! Fits the score and the threshold to classes that training never saw.

use edge_runtime::model::{Calibration, Features, Head, Scale, Size};

use super::{
    Episodes,
    trials::{Trial, Trials, total_weight},
};
use crate::data::Group;

const FIT_STEPS: usize = 60;
const DAMPING: f64 = 1e-4;
/// Targets are kept this far from 0 and 1, so that well-separated classes do not give an endless slope.
const SMOOTHING: f64 = 0.002;
const MIN_SLOPE: f64 = 0.05;

/// Both scales, from one-shot episodes on `groups`.
pub(crate) fn calibrate(groups: &[Group<Features>], head: &Head, strangers_passed: f64) -> Calibration {
    let [with_size, without] =
        [Size::Compared, Size::Ignored].map(|size| Trials::play(groups, head, size, &Episodes::default()));
    Calibration::new(fit(&with_size, strangers_passed), fit(&without, strangers_passed))
}

/// A scale whose scores are probabilities, and whose threshold lets at most `strangers_passed` of the strangers pass.
fn fit(trials: &Trials, strangers_passed: f64) -> Scale {
    let (slope, intercept) = logistic_fit(trials);
    let unset = Scale::new(slope, intercept, 1.0);
    let threshold = first_refused(trials, strangers_passed).map_or(0.0, |logit| unset.score(logit).next_up());
    // A part is never named on worse than even odds, however easy the validation strangers were.
    Scale::new(slope, intercept, threshold.clamp(0.5, 1.0))
}

/// The logit of the most alike stranger that must be refused, if only `share` of them are to pass: of the real ones,
/// and of the generated ones, so that neither kind excuses the other.
fn first_refused(trials: &Trials, share: f64) -> Option<f32> {
    let (generated, real) = trials.strangers.iter().partition(|trial| trial.is_generated);
    let of_kind = |mut strangers: Vec<Trial>| {
        strangers.sort_by(|a, b| b.others[0].total_cmp(&a.others[0]));
        let mut allowance = share * total_weight(&strangers);
        let refused = strangers.iter().find(|trial| {
            allowance -= trial.weight;
            allowance < 0.0
        });
        refused.map(|trial| trial.others[0])
    };
    [generated, real].into_iter().filter_map(of_kind).reduce(f32::max)
}

/// Platt scaling on one same and one different pair from each trial, by Newton's method on standardised logits.
fn logistic_fit(trials: &Trials) -> (f64, f64) {
    let pairs = trials.familiar.iter().filter_map(|trial| {
        let [same, different] = trial.pair?;
        Some(
            [(same, 1.0 - SMOOTHING), (different, SMOOTHING)]
                .map(|(logit, target)| (f64::from(logit), target, trial.weight)),
        )
    });
    let pairs: Vec<(f64, f64, f64)> = pairs.flatten().collect();
    let total: f64 = pairs.iter().map(|pair| pair.2).sum();
    let mean = pairs.iter().map(|(logit, _, weight)| logit * weight).sum::<f64>() / total;
    let variance = pairs.iter().map(|(logit, _, weight)| (logit - mean).powi(2) * weight).sum::<f64>() / total;
    let spread = variance.sqrt().max(1e-6);
    let (mut slope, mut intercept) = (1.0_f64, 0.0);
    for _ in 0..FIT_STEPS {
        let (mut gradient, mut curvature) = ([0.0; 2], [DAMPING, 0.0, DAMPING]);
        for (logit, target, weight) in &pairs {
            let (standard, weight) = ((logit - mean) / spread, weight / total);
            let score = 1.0 / (1.0 + (-slope * standard - intercept).exp());
            let (error, bend) = ((score - target) * weight, score * (1.0 - score) * weight);
            gradient = [gradient[0] + error * standard, gradient[1] + error];
            curvature =
                [curvature[0] + bend * standard * standard, curvature[1] + bend * standard, curvature[2] + bend];
        }
        let [a, b, c] = curvature;
        let step = [c * gradient[0] - b * gradient[1], a * gradient[1] - b * gradient[0]].map(|x| x / (a * c - b * b));
        // Far from the optimum a whole step could overshoot.
        let share = step[0].hypot(step[1]).max(1.0).recip();
        (slope, intercept) = ((slope - share * step[0]).max(MIN_SLOPE), intercept - share * step[1]);
    }
    (slope / spread, intercept - slope * mean / spread)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Same pairs score 10 three times in four and otherwise 6; different pairs the other way round.
    fn trials(stranger: impl Fn(usize) -> f32) -> Trials {
        let trial = |own: Option<f32>, other| Trial {
            own,
            others: [other, f32::NEG_INFINITY],
            pair: own.map(|own| [own, other]),
            weight: 1.0,
            ..Trial::default()
        };
        let familiar = (0..100).map(|n| if n % 4 == 0 { trial(Some(6.0), 10.0) } else { trial(Some(10.0), 6.0) });
        Trials {
            familiar: familiar.collect(),
            strangers: (0..100).map(|n| trial(None, stranger(n))).collect(),
            ways: 2.0,
            shots: 1,
        }
    }

    #[test]
    fn scores_are_the_observed_probabilities() {
        let scale = fit(&trials(|_| 0.0), 0.05);
        assert!((scale.score(10.0) - 0.75).abs() < 0.002 && (scale.score(6.0) - 0.25).abs() < 0.002, "{scale:?}");
        assert_eq!(scale.threshold, 0.5);
    }

    #[test]
    fn easy_generated_strangers_do_not_excuse_hard_real_ones() {
        let mut trials = trials(|n| n as f32);
        trials.strangers[..80].iter_mut().for_each(|trial| trial.is_generated = true);
        assert_eq!(first_refused(&trials, 0.11), Some(97.0));
    }

    #[test]
    fn the_threshold_passes_no_more_strangers_than_asked() {
        let passed = |stranger: &dyn Fn(usize) -> f32, share| {
            let scale = fit(&trials(stranger), share);
            (0..100).filter(|&n| scale.score(stranger(n)) >= scale.threshold).count()
        };
        assert_eq!(passed(&|n| n as f32 / 8.0, 0.05), 5);
        assert_eq!(passed(&|n| n as f32 / 8.0, 0.0), 0);
        assert_eq!(passed(&|_| 11.0, 0.05), 0);
    }
}
