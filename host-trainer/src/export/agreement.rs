//! Export's check on itself.

use std::fmt;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::training::history::{COLLAPSE, MIN_SPREAD, distance, spread};

const MAX_RELATIVE_ERROR: f32 = 0.2;
const MIN_COSINE: f32 = 0.95;

/// How closely tract's int8 embeddings follow burn's float ones, on pictures that set no range.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The mean cosine between the two embeddings of a picture.
    pub mean_cosine: f32,
    /// The lowest such cosine.
    pub worst_cosine: f32,
    /// Their mean distance, as a share of the mean distance between different pictures.
    /// Unlike the cosine, it is not flattered by a tower whose embeddings all point the same way.
    pub relative_error: f32,
}

impl Agreement {
    /// An error when the embeddings disagree, or when the tower cannot tell pictures apart.
    pub(super) fn check(float: &[Vec<f32>], int8: &[Vec<f32>]) -> Result<Self> {
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let spread = spread(float);
        ensure!(spread >= MIN_SPREAD, COLLAPSE);
        let errors: Vec<f32> = float.iter().zip(int8).map(|(a, b)| distance(a, b)).collect();
        let cosines: Vec<f32> =
            float.iter().zip(int8).map(|(a, b)| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).collect();
        let agreement = Self {
            mean_cosine: mean(&cosines),
            worst_cosine: cosines.iter().copied().fold(1.0, f32::min),
            relative_error: mean(&errors) / spread,
        };
        ensure!(
            agreement.relative_error <= MAX_RELATIVE_ERROR && agreement.worst_cosine >= MIN_COSINE,
            "the int8 tower does not agree with the trained one: {agreement}"
        );
        Ok(agreement)
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Self { mean_cosine, worst_cosine, .. }, percent) = (self, 100.0 * self.relative_error);
        write!(
            f,
            "cosine {mean_cosine:.4} (worst {worst_cosine:.4}), error {percent:.1}% of the distance between pictures"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(float: &[f32], int8: &[f32]) -> Result<Agreement, String> {
        let at_angles = |angles: &[f32]| angles.iter().map(|angle| vec![angle.cos(), angle.sin()]).collect::<Vec<_>>();
        Agreement::check(&at_angles(float), &at_angles(int8)).map_err(|error| error.to_string())
    }

    #[test]
    fn close_embeddings_agree() {
        assert!((check(&[0.0, 1.0], &[0.1, 1.0]).unwrap().worst_cosine - 0.1_f32.cos()).abs() < 1e-6);
    }

    #[test]
    fn of_a_hundred_pictures_none_may_fall_short() {
        let float: Vec<f32> = (0..100_u8).map(f32::from).collect();
        let agrees = |count: usize, error: f32| {
            let int8: Vec<f32> = (0..).zip(&float).map(|(at, angle)| angle + error * f32::from(at < count)).collect();
            check(&float, &int8).is_ok()
        };
        assert_eq!([agrees(5, 0.3), agrees(1, 0.33)], [true, false]);
    }

    #[test]
    fn one_bad_picture_a_flattering_cosine_and_a_collapse_are_each_refused() {
        assert!(check(&[0.0, 2.0, 4.0], &[0.4, 2.0, 4.0]).unwrap_err().contains("does not agree"));
        assert!(check(&[0.0, 0.02], &[0.02, 0.0]).unwrap_err().contains("does not agree"));
        assert!(check(&[1.0, 1.0], &[1.0, 1.0]).unwrap_err().contains("same embedding"));
    }
}
