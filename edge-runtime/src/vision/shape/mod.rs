//! A found part's outline, and how it lies beside another.
//!
//! Places are given in the part's own frame: from the centre of its circle, in diameters, with y down.

mod align;
mod plane;
mod silhouette;

pub(crate) use align::{Alignment, Hand, Template, Thumbnail};
use glam::{Affine2, Vec2, Vec3A};
use image::Rgb;
pub(crate) use silhouette::{OrientedBox, Silhouette};

use crate::{
    base::simd::to_byte,
    vision::{crop, locate::Region, picture::Picture},
};

/// The side of the square that is looked at, in diameters.
pub(crate) const SPAN: f32 = 1.2;
/// A warp reads a copy that is this much finer than what it gives, so that interpolating blurs little.
const OVERSAMPLING: f32 = 1.4;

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

    pub fn proportions(&self) -> [f32; 3] {
        Silhouette::of(self).proportions()
    }

    fn square(&self, side: u32) -> Picture {
        let wider = Region { diameter: self.part.diameter * SPAN / crop::WINDOW, ..self.part };
        crop::square(self.picture, &wider, side)
    }

    /// A picture of `size`, whose pixels `to_part` maps into the part's frame.
    pub fn warp(&self, to_part: Affine2, [width, height]: [u32; 2]) -> Picture {
        let step = to_part.matrix2.determinant().abs().sqrt();
        let side = ((OVERSAMPLING * SPAN / step) as u32).clamp(8, 512);
        let square = self.square(side);
        let (pixels, side) = (square.as_chunks::<3>().0, side as usize);
        let to_square = from_part(side) * to_part;
        let last = Vec2::splat(side as f32 - 1.001);
        Picture::from_fn(width, height, |x, y| {
            let place = to_square.transform_point2(Vec2::new(x as f32, y as f32) + 0.5).max(Vec2::ZERO).min(last);
            let (column, row) = (place.x as usize, place.y as usize);
            let at = |offset: usize| Vec3A::from(pixels[row * side + column + offset].map(f32::from));
            let (across, down) = (place.x - column as f32, place.y - row as f32);
            let colour = at(0).lerp(at(1), across).lerp(at(side).lerp(at(side + 1), across), down);
            Rgb(colour.to_array().map(|level| to_byte(level) as u8))
        })
    }
}

/// From a part's frame to the pixels of its square, whose centres lie on whole numbers.
fn from_part(side: usize) -> Affine2 {
    let side = side as f32;
    Affine2::from_scale_angle_translation(Vec2::splat(side / SPAN), 0.0, Vec2::splat((side - 1.0) / 2.0))
}
