//! Is it like the class overall, whatever its size?

use super::{Check, Comparison, times_the_limit};
use crate::base::Cause;

pub(crate) const LOOK: Check = Check {
    name: "look",
    cause: Cause::Look,
    only_with: None,
    needs_fit: false,
    number: distance,
    words: |reading, _| times_the_limit("its overall look", reading),
};

/// The head's, to the nearest rotation of a view.
fn distance(found: &Comparison) -> f32 {
    let metadata = found.model.metadata();
    let distance = found.least(|view| metadata.head.least_distance(&found.part.embeddings, &view.embeddings));
    distance.max(0.0) / metadata.unit_distance()
}
