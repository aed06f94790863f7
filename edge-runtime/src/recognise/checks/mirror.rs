//! Is it the other hand? A nearly symmetric part can be that, and still be within every other limit.

use super::{Check, Comparison, shape::misfit};
use crate::base::Cause;

/// Added to both misfits, so that the camera's noise favours neither hand.
const NOISE: f32 = 0.01;

pub(in crate::recognise) const MIRROR: Check = Check {
    name: "mirror",
    cause: Cause::Difference,
    only_with: None,
    needs_fit: false,
    number: gain,
    words: |_, _| "it is a mirror image".to_owned().into(),
};

/// The logarithm of how many times better it has a view's shape when it is turned over.
fn gain(found: &Comparison) -> f32 {
    let misfit = |sketch: &[i8]| NOISE + misfit(sketch, found.views);
    found.turned.map_or(0.0, |turned| (misfit(&found.part.sketch) / misfit(turned)).ln().max(0.0))
}
