use std::fmt;

use edge_runtime::model::Scale;
use serde::Serialize;

use super::trials::{Trial, Trials, total_weight};

/// A normal distribution holds 95% within this many deviations.
const Z_95: f64 = 1.96;

/// How often something happened.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rate {
    /// The mean over the episodes.
    pub percent: f64,
    /// Half the width of its 95% confidence interval, in points. It covers the draw of episodes, not that of classes.
    pub plus_minus: f64,
}

impl Rate {
    /// `share` says how far each trial counts, from 0 to 1. An episode's trials follow one another.
    pub(crate) fn of(trials: &[Trial], share: impl Fn(&Trial) -> f64) -> Self {
        let of_episode = |trials: &[Trial]| {
            100.0 * (trials.iter().fold(0.0, |sum, trial| sum + share(trial) * trial.weight) / total_weight(trials))
        };
        let episodes: Vec<f64> = trials.chunk_by(|a, b| a.episode == b.episode).map(of_episode).collect();
        let count = episodes.len() as f64;
        let percent = episodes.iter().sum::<f64>() / count;
        let variance = episodes.iter().map(|episode| (episode - percent).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        Self { percent, plus_minus: Z_95 * (variance / count).sqrt() }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.1}% ± {:.1}", self.percent, self.plus_minus)
    }
}

/// The results of some episodes.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// The mean number of classes taught in an episode.
    pub ways: f64,
    /// The number of views taught of each.
    pub shots: usize,
    /// Taught parts whose nearest class is their own. A tie counts as wrong.
    pub accuracy: Rate,
    /// Pairs, half of them same and half different, whose score is on the right side of 0.5.
    pub verification: Rate,
    /// Taught parts that are named, and named rightly.
    pub good_accepted: Rate,
    /// Strangers that are named. `None` where every class was taught.
    pub strangers_passed: Option<Rate>,
    /// The chance that a taught part scores above a stranger, in percent.
    pub auroc: Option<f64>,
}

impl Figures {
    /// `trials` have been decided with `scale`.
    pub(crate) fn of(trials: &Trials, scale: Scale) -> Self {
        let verified = |[same, different]: [f32; 2]| {
            (f64::from(scale.score(same) > 0.5) + f64::from(scale.score(different) < 0.5)) / 2.0
        };
        let has_strangers = !trials.strangers.is_empty();
        Self {
            ways: trials.ways,
            shots: trials.shots,
            accuracy: trials.accuracy(),
            verification: Rate::of(&trials.familiar, |trial| trial.pair.map_or(0.0, verified)),
            good_accepted: Rate::of(&trials.familiar, |trial| (trial.is_right() && trial.is_named).into()),
            strangers_passed: has_strangers.then(|| Rate::of(&trials.strangers, |trial| trial.is_named.into())),
            auroc: has_strangers.then(|| trials.auroc()),
        }
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { ways, shots, accuracy, verification, good_accepted, .. } = self;
        write!(
            f,
            "{ways:.0}-way {shots}-shot accuracy {accuracy}, verification {verification}, good parts accepted {good_accepted}"
        )?;
        let strangers = self.strangers_passed.zip(self.auroc);
        strangers.into_iter().try_for_each(|(passed, auroc)| write!(f, ", strangers passed {passed}, AUROC {auroc:.1}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_mean_over_episodes() {
        // 100 episodes of two trials, all right and all wrong in turn: a deviation of 50.25 points.
        let trials: Vec<_> = (0..200).map(|at| Trial { episode: at / 2, weight: 0.5, ..Trial::default() }).collect();
        assert_eq!(Rate::of(&trials, |trial| (trial.episode % 2) as f64).to_string(), "50.0% ± 9.8");
    }

    #[test]
    fn a_pair_is_verified_only_on_its_own_side_of_even_odds() {
        let familiar = [[1.0, -1.0], [1.0, 1.0], [0.0, 0.0], [2.0, -2.0]].map(|pair| Trial {
            pair: Some(pair),
            weight: 1.0,
            ..Trial::default()
        });
        let trials = Trials { familiar: familiar.to_vec(), strangers: Vec::new(), ways: 2.0, shots: 1 };
        let figures = Figures::of(&trials, Scale::new(1.0, 0.0, 0.9));
        assert_eq!((figures.verification.percent, figures.auroc), (62.5, None));
    }
}
