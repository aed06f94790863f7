//! A found part's outline, and how it lies beside another.
//!
//! Places are given in the part's own frame: from the centre of its circle, in diameters, with y down.

mod align;
pub(crate) mod contour;
mod edges;
mod isolated;
mod layout;
mod plane;
mod silhouette;

pub(crate) use align::{Alignment, Hand, Template, Thumbnail};
use glam::{Affine2, Vec2};
pub(crate) use isolated::Isolated;
pub(crate) use layout::Layout;
pub(crate) use silhouette::OrientedBox;
use silhouette::Silhouette;

use crate::vision::{crop, locate::Region, picture::Picture};

/// The side of the square that is looked at, in diameters.
pub(crate) const SPAN: f32 = 1.2;

/// A part in its picture.
#[derive(Clone, Copy)]
pub(crate) struct Pictured<'a> {
    pub picture: &'a Picture,
    pub part: Region,
}

impl Pictured<'_> {
    /// Whether the part is all of the picture, as an assembly in a fixture is.
    pub fn is_whole(&self) -> bool {
        let whole = Region::whole(self.picture);
        (self.part.diameter / whole.diameter - 1.0).abs() < 1e-3 && whole.distance_to(self.part.centre) < 1.0
    }

    fn square(&self, side: u32) -> Picture {
        let wider = Region { diameter: self.part.diameter * SPAN / crop::WINDOW, ..self.part };
        crop::square(self.picture, &wider, side)
    }
}

/// From a part's frame to the pixels of its square, whose centres lie on whole numbers.
fn from_part(side: usize) -> Affine2 {
    let side = side as f32;
    Affine2::from_scale_angle_translation(Vec2::splat(side / SPAN), 0.0, Vec2::splat((side - 1.0) / 2.0))
}
