//! The close look: is it the same in every place?

use super::{Check, times_the_limit};
use crate::{base::Cause, recognise::pattern::heat};

pub(crate) const DIFFERENCE: Check = Check {
    name: "difference",
    cause: Cause::Difference,
    only_with: None,
    needs_fit: false,
    number: |found| heat::distance(found.heat, found.weights, &found.model.metadata().limits.cells),
    words: |reading, _| times_the_limit("in one place it", reading),
};
