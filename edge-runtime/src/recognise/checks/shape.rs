//! Does it cover what a view covers? A flat area that is there or missing hardly shows in the tower's cells.

use super::{Check, times_the_limit};
use crate::{base::Cause, recognise::pattern::Laid};

pub(super) const SHAPE: Check = Check {
    name: "shape",
    cause: Cause::Outline,
    only_with: None,
    needs_fit: false,
    number: |found| misfit(&found.part.sketch, found.views),
    words: |reading, _| times_the_limit("its shape", reading),
};

/// 1 less the correlation of a sketch with that of the most alike view.
pub(super) fn misfit(sketch: &[i8], views: &[&Laid]) -> f32 {
    let dot = |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum::<i32>() as f32;
    let own = dot(sketch, sketch);
    let misfit = |view: &&Laid| {
        let other = dot(&view.sketch, &view.sketch);
        // Two blank pictures are alike.
        1.0 - (dot(sketch, &view.sketch) + 1.0) / ((own + 1.0) * (other + 1.0)).sqrt()
    };
    views.iter().map(misfit).fold(f32::MAX, f32::min).max(0.0)
}
