//! Is it of the class's material? The tower's cells can hardly tell black from steel.

use super::{Check, times_the_limit, times_the_views};
use crate::base::Cause;

pub(super) const LIGHTNESS: Check = Check {
    name: "lightness",
    cause: Cause::Outline,
    only_with: None,
    needs_fit: true,
    number: |found| found.gap(|part| part.tint.x),
    words: |reading, _| times_the_views("lightness", reading),
};

pub(super) const COLOUR: Check = Check {
    name: "colour",
    number: |found| found.least(|view| (found.part.tint - view.tint).with_x(0.0).length()),
    words: |reading, _| times_the_limit("its colour", reading),
    ..LIGHTNESS
};
