use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{Head, Size};

/// What the head's logit is worth on classes that training never saw.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Calibration {
    /// With [`Size::Compared`].
    pub size_compared: Scale,
    /// With [`Size::Ignored`].
    pub size_ignored: Scale,
    /// Files of version 1 may have this. Near classes now tighten a score, however many there are.
    #[serde(default, skip_serializing)]
    crowding: IgnoredAny,
}

impl Calibration {
    /// One scale for each way of treating size.
    pub fn new(size_compared: Scale, size_ignored: Scale) -> Self {
        Self { size_compared, size_ignored, crowding: IgnoredAny }
    }

    /// One of the two.
    pub fn scale(&self, size: Size) -> Scale {
        match size {
            Size::Compared => self.size_compared,
            Size::Ignored => self.size_ignored,
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let is_sound = |scale: &Scale| {
            scale.slope > 0.0
                && (scale.slope + scale.intercept + scale.margin).is_finite()
                && scale.margin >= 0.0
                && (scale.threshold > 0.0 && scale.threshold <= 1.0)
        };
        let is_sound = is_sound(&self.size_compared) && is_sound(&self.size_ignored);
        is_sound.then_some(()).ok_or_else(|| "the calibration is out of range".to_owned())
    }
}

/// Turns a logit into a probability, and says how high is high enough.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Scale {
    /// A score is `sigmoid(slope·logit + intercept)`.
    pub slope: f64,
    /// See `slope`.
    pub intercept: f64,
    /// The lowest score that names a part.
    pub threshold: f64,
    /// The logarithm of how many times better a class must fit a part than a second class that also passes it.
    pub margin: f64,
}

impl Scale {
    /// A scale with the default margin, which is half as well again.
    pub fn new(slope: f64, intercept: f64, threshold: f64) -> Self {
        Self { slope, intercept, threshold, margin: 1.5_f64.ln() }
    }

    /// The logit that scores `score`.
    pub(crate) fn logit(&self, score: f64) -> f32 {
        (((score / (1.0 - score)).ln() - self.intercept) / self.slope) as f32
    }

    /// The head's distance that scores the threshold.
    pub(crate) fn reach(&self, head: &Head) -> f32 {
        (head.bias() - self.logit(self.threshold)).max(f32::EPSILON)
    }

    /// The probability that two pictures show the same thing, where same and different are equally likely beforehand.
    pub fn score(&self, logit: f32) -> f64 {
        1.0 / (1.0 + (-self.slope * f64::from(logit) - self.intercept).exp())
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
        assert!((scale.logit(0.880_797) - 2.0).abs() < 1e-5);
        assert_eq!(scale.score(f32::NEG_INFINITY), 0.0);
    }
}
