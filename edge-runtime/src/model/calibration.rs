use serde::{Deserialize, Serialize};

use super::{Head, Size};
use crate::base::Verdict;

/// What the head's logit is worth on classes that training never saw.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Calibration {
    /// With [`Size::Compared`].
    pub size_compared: Scale,
    /// With [`Size::Ignored`].
    pub size_ignored: Scale,
    /// How both tighten as the library grows.
    #[serde(default)]
    pub crowding: Crowding,
}

/// Each class and each view gives a stranger another try. To keep its chances level, distances are stretched by
/// `(classes / self.classes)^class_power · (views / classes)^view_power`, where neither ratio is less than 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Crowding {
    /// The number of classes, of one view each, that the scales were fitted with.
    pub classes: f64,
    /// For more classes than that.
    pub class_power: f64,
    /// For more views of each.
    pub view_power: f64,
}

impl Crowding {
    /// See the fields.
    pub fn new(classes: f64, class_power: f64, view_power: f64) -> Self {
        Self { classes, class_power, view_power }
    }

    fn stretch(&self, classes: usize, views: usize) -> f64 {
        let (classes, views) = (classes.max(1) as f64, views as f64);
        (classes / self.classes).max(1.0).powf(self.class_power) * (views / classes).max(1.0).powf(self.view_power)
    }
}

/// No stretch.
impl Default for Crowding {
    fn default() -> Self {
        Self::new(1.0, 0.0, 0.0)
    }
}

impl Calibration {
    /// One scale for each way of treating size.
    pub fn new(size_compared: Scale, size_ignored: Scale) -> Self {
        Self { size_compared, size_ignored, crowding: Crowding::default() }
    }

    /// The scale for two pictures, or for a small library.
    pub fn scale(&self, size: Size) -> Scale {
        match size {
            Size::Compared => self.size_compared,
            Size::Ignored => self.size_ignored,
        }
    }

    /// The scale for a library of this many classes and views. Two identical parts score the same in any library.
    pub fn scale_among(&self, classes: usize, views: usize, head: &Head, size: Size) -> Scale {
        self.scale(size).stretched(head, self.crowding.stretch(classes, views))
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_sound = |scale: &Scale| {
            scale.slope > 0.0
                && (scale.slope + scale.intercept + scale.margin).is_finite()
                && scale.margin >= 0.0
                && (scale.threshold > 0.0 && scale.threshold <= 1.0)
        };
        let Crowding { classes, class_power, view_power } = self.crowding;
        let is_sound = is_sound(&self.size_compared)
            && is_sound(&self.size_ignored)
            && classes >= 1.0
            && [class_power, view_power].iter().all(|power| (0.0..=1.0).contains(power));
        is_sound.then_some(()).ok_or_else(|| "the calibration is out of range".to_owned())
    }
}

/// Turns a logit into a probability, and says how high is high enough.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scale {
    /// A score is `sigmoid(slope·logit + intercept)`.
    pub slope: f64,
    /// See `slope`.
    pub intercept: f64,
    /// The lowest score that names a part.
    pub threshold: f64,
    /// The lead in log-odds that the best class needs over a second class that also reaches the threshold.
    pub margin: f64,
}

impl Scale {
    /// A scale with the default margin: odds half as high again.
    pub fn new(slope: f64, intercept: f64, threshold: f64) -> Self {
        Self { slope, intercept, threshold, margin: 1.5_f64.ln() }
    }

    /// The same, as if every distance were so many times as large.
    pub(crate) fn stretched(self, head: &Head, stretch: f64) -> Self {
        let intercept = self.intercept + self.slope * f64::from(head.bias()) * (1.0 - stretch);
        Self { slope: self.slope * stretch, intercept, ..self }
    }

    /// The same, as if every distance were stretched so that `distance` scores the threshold.
    pub(crate) fn reaching(self, head: &Head, distance: f32) -> Self {
        let logit = ((self.threshold / (1.0 - self.threshold)).ln() - self.intercept) / self.slope;
        self.stretched(head, (f64::from(head.bias()) - logit) / f64::from(distance))
    }

    /// The probability that two pictures show the same thing, where same and different are equally likely beforehand.
    pub fn score(&self, logit: f32) -> f64 {
        1.0 / (1.0 + (-self.slope * f64::from(logit) - self.intercept).exp())
    }

    /// The verdict, given the logits of the best class and of the second best.
    pub fn verdict(&self, best: f32, second: Option<f32>) -> Verdict {
        let passes = |logit: f32| self.score(logit) >= self.threshold;
        let is_rival = |other: f32| passes(other) && self.slope * f64::from(best - other) <= self.margin;
        match (passes(best), second.is_some_and(is_rival)) {
            (false, _) => Verdict::Unfamiliar,
            (true, true) => Verdict::Ambiguous,
            (true, false) => Verdict::Known,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_is_the_sigmoid_of_the_scaled_logit() {
        let scale = Scale::new(2.0, -2.0, 0.9);
        assert_eq!(scale.score(1.0), 0.5);
        assert!((scale.score(2.0) - 0.880_797).abs() < 1e-6);
        assert_eq!(scale.score(f32::NEG_INFINITY), 0.0);
    }

    #[test]
    fn a_larger_library_stretches_distances_and_a_smaller_one_does_not_shrink_them() {
        let head = Head::WeightedL1 { weights: vec![1.0], bias: 3.0, size_weight: 0.0 };
        let scale = Scale::new(2.0, -1.0, 0.9);
        let calibration = Calibration { crowding: Crowding::new(4.0, 0.5, 0.25), ..Calibration::new(scale, scale) };
        for (classes, views, stretch) in [(0, 0, 1.0), (2, 2, 1.0), (4, 4, 1.0), (36, 36, 3.0), (16, 256, 4.0)] {
            let crowded = calibration.scale_among(classes, views, &head, Size::Compared);
            for distance in [0.0, 0.5] {
                assert!((crowded.score(3.0 - distance) - scale.score(3.0 - stretch * distance)).abs() < 1e-9);
            }
        }
    }
}
