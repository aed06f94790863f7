//! Which of some parts that are said to be good differ from the rest.

use super::{Pattern, Strictness, learn::Lesson};
use crate::{
    base::{Check, Result},
    model::{Model, Size},
    recognise::gallery::median,
    store::library::View,
    vision::shape::Isolated,
};

/// Each part is held against two thirds of the others apart, so that two alike cannot vouch for each other.
const FOLDS: usize = 3;
const MAX_FOLD_VIEWS: usize = 12;
/// A part is odd if it lies beyond the median by so many median deviations, and by so much at least.
const DEVIATIONS: f32 = 6.0;
const LEAST_EXCESS: f32 = 0.05;

/// For each view, whether it is odd. There are at least three.
pub(crate) fn odd_ones(model: &Model, views: &[View], size: Size) -> Result<Vec<bool>> {
    let (mut distances, mut is_odd) = (vec![0.0_f32; views.len()], vec![false; views.len()]);
    let parts = Vec::from_iter(views.iter().map(|view| Isolated::of(view.pictured())));
    for fold in 0..FOLDS {
        let own = views.iter().skip(fold).step_by(FOLDS).take(MAX_FOLD_VIEWS);
        let lessons = Vec::from_iter(own.map(|view| Lesson { view, size: view.source_diameter, dabs: &[] }));
        let pattern = Pattern::learn(model, &lessons, &[])?;
        for (place, view) in views.iter().enumerate().filter(|(place, _)| place % FOLDS != fold) {
            let strictness = Strictness { leniency: 1.5, slack: 0.0, size };
            let found = pattern.examine(model, &parts[place], view.source_diameter, strictness)?;
            distances[place] = distances[place].max(found.distance);
            is_odd[place] |= found.is_mirrored || matches!(found.failure, Some((Check::Outline, _)));
        }
    }
    let usual = median(distances.clone()).unwrap_or(0.0);
    let deviation = median(distances.iter().map(|distance| (distance - usual).abs()).collect()).unwrap_or(0.0);
    let bar = usual + (DEVIATIONS * deviation).max(LEAST_EXCESS);
    Ok(distances.into_iter().zip(is_odd).map(|(distance, is_odd)| is_odd || distance > bar).collect())
}
