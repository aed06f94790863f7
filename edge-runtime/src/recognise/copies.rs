//! Telling that a picture is one that was taught, even when it has been saved again.

use crate::{
    store::library::View,
    vision::{crop, picture::Picture},
};

/// Reducing this many times averages JPEG's noise away.
const REDUCTION: f32 = 4.0;
const MAX_SIDE: f32 = 96.0;
/// What is left of that noise, in levels. A part that has moved or turned changes some pixel by far more.
const MAX_DIFFERENCE: u8 = 12;

/// Thumbnails of a scene and of a close-up, which is what the history exports. Each has its source's width and height.
#[derive(Clone)]
pub(super) struct Thumbnails([((u32, u32), Picture); 2]);

impl Thumbnails {
    pub fn of(view: &View, close_up: &Picture) -> Self {
        Self([(view.source_size, &view.scene), (close_up.dimensions(), close_up)].map(|(source, picture)| {
            let side = (source.0.max(source.1) as f32 / REDUCTION).min(MAX_SIDE);
            (source, crop::shrink(picture, side / picture.width().max(picture.height()) as f32))
        }))
    }

    /// Whether one is the other's whole picture, or its close-up.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.agreement(other).any(|agrees| agrees)
    }

    /// Very even parts have the same close-up, but not in the very same place.
    pub fn is_same_shot(&self, other: &Self) -> bool {
        self.agreement(other).all(|agrees| agrees)
    }

    fn agreement(&self, other: &Self) -> impl Iterator<Item = bool> {
        self.0.iter().zip(&other.0).map(|(own, other)| {
            own.0 == other.0 && own.1.iter().zip(other.1.iter()).all(|(a, b)| a.abs_diff(*b) <= MAX_DIFFERENCE)
        })
    }
}
