//! The close look: is it the same in every place?

use super::{Check, times_the_limit};
use crate::{base::Cause, recognise::pattern::heat};

pub(crate) const DIFFERENCE: Check = Check {
    name: "difference",
    cause: Cause::Difference,
    only_with: None,
    needs_fit: false,
    number: |found| heat::distance(&found.heat[0], &found.weights[0], &found.model.metadata().limits.cells),
    words: |reading, _| times_the_limit("in one place it", reading),
};

/// The same in cells of half the side, which show a smaller fault, and more of how good parts vary.
pub(crate) const FINE: Check = Check {
    name: "fine",
    number: |found| heat::distance(&found.heat[1], &found.weights[1], &found.model.metadata().limits.cells),
    ..DIFFERENCE
};
