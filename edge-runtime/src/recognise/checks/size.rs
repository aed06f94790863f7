//! Does it have the class's size? Laying a part on a pose stretches it, so no other check can tell the next size.

use super::{Check, times_the_views};
use crate::{base::Cause, model::Size};

pub(in crate::recognise) const LENGTH: Check = Check {
    name: "length",
    cause: Cause::Outline,
    only_with: Some(Size::Compared),
    needs_fit: true,
    number: |found| found.gap(|part| part.extent.x),
    words: |reading, _| times_the_views("length", reading),
};

pub(in crate::recognise) const WIDTH: Check = Check {
    name: "width",
    number: |found| found.gap(|part| part.extent.y),
    words: |reading, _| times_the_views("width", reading),
    ..LENGTH
};

pub(super) const PROPORTION: Check = Check {
    name: "proportion",
    only_with: Some(Size::Ignored),
    number: |found| found.gap(|part| part.extent.x - part.extent.y),
    words: |reading, _| times_the_views("ratio of length to width", reading),
    ..LENGTH
};
