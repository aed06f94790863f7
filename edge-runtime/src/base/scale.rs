//! From a camera's pixels to millimetres.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::Mapping;

/// How large a pixel is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    /// In the middle of the picture.
    pub(crate) mm_per_pixel: f64,
    pub(crate) lens: Option<Lens>,
}

/// What a chessboard has shown of the lens and the slant.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lens {
    pub mapping: Mapping,
    /// The size of the chessboard's picture. The mapping holds for no other.
    pub picture: (u32, u32),
}

impl Scale {
    pub(crate) fn place(&self, pixel: DVec2) -> DVec2 {
        self.lens.map_or(pixel * self.mm_per_pixel, |lens| lens.mapping.apply(pixel))
    }

    /// That of a line around `middle`, or in the middle of the picture if that is not known.
    pub(crate) fn length(&self, middle: Option<Vec2>, line: Vec2) -> f64 {
        match middle {
            Some(middle) => self.place((middle + line / 2.0).into()).distance(self.place((middle - line / 2.0).into())),
            None => self.mm_per_pixel * f64::from(line.length()),
        }
    }
}
