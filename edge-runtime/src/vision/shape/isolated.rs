//! A part without its surroundings. Its shadow stays where it is as the part turns, and would be taken for a difference.

use glam::{Affine2, Vec2, Vec3A, Vec4};
use image::Rgb;

use super::{OrientedBox, Pictured, SPAN, Silhouette, Thumbnail, from_part, plane::Plane};
use crate::{
    base::simd::to_byte,
    vision::{locate::Region, picture::Picture},
};

/// The picture fades into the belt's colour between these distances from the part's hull, in diameters.
const FADE: [f32; 2] = [0.015, 0.055];
/// Those distances are worked out on a grid of this side.
const GRID: usize = 48;
/// The silhouette's circle is believed within these shares of the one that was found.
const SCALES: [f32; 2] = [0.6, 1.1];
/// A warp reads a copy that is this much finer than what it gives, so that interpolating blurs little.
const OVERSAMPLING: f32 = 1.4;

/// Its frame is that of its silhouette's circle, which no shadow has moved or widened.
pub(crate) struct Isolated<'a> {
    pub pictured: Pictured<'a>,
    pub silhouette: Silhouette,
    /// In the frame that it was found in.
    centre: Vec2,
    pub diameter: f32,
    /// How far each place lies outside the hull, and the belt's colour. A whole picture has neither.
    surroundings: Option<(Plane, Vec3A)>,
    /// What [`Thumbnail::new`] takes.
    pub small: Picture,
}

impl<'a> Isolated<'a> {
    pub fn of(found: Pictured<'a>) -> Self {
        Self::with(found, &Silhouette::of(&found))
    }

    pub fn with(found: Pictured<'a>, silhouette: &Silhouette) -> Self {
        let is_whole = found.is_whole();
        let (centre, diameter) = if is_whole { (Vec2::ZERO, 1.0) } else { silhouette.circle() };
        let (diameter, before) = (diameter.clamp(SCALES[0], SCALES[1]), found.part);
        let part = Region {
            centre: (Vec2::from(before.centre) + centre * before.diameter).into(),
            diameter: diameter * before.diameter,
            ..before
        };
        let (pictured, silhouette) = (Pictured { part, ..found }, silhouette.within(centre, diameter));
        let small = pictured.square(Thumbnail::SIDE);
        let surroundings = (!is_whole).then(|| surroundings(&silhouette, &small)).flatten();
        let mut isolated = Self { pictured, silhouette, centre, diameter, surroundings, small };
        let to_part = from_part(Thumbnail::SIDE as usize).inverse();
        isolated.small = Picture::from_fn(Thumbnail::SIDE, Thumbnail::SIDE, |x, y| {
            isolated.faded(colour_of(isolated.small[(x, y)].0), to_part.transform_point2(Vec2::new(x as f32, y as f32)))
        });
        isolated
    }

    pub fn is_whole(&self) -> bool {
        self.pictured.is_whole()
    }

    /// A box of its own frame, in the frame that it was found in.
    pub fn as_found(&self, bounds: OrientedBox) -> OrientedBox {
        OrientedBox { centre: self.centre + self.diameter * bounds.centre, size: self.diameter * bounds.size, ..bounds }
    }

    /// A picture of `size`, whose pixels `to_part` maps into the part's frame.
    pub fn warp(&self, to_part: Affine2, [width, height]: [u32; 2]) -> Picture {
        let step = to_part.matrix2.determinant().abs().sqrt();
        let side = ((OVERSAMPLING * SPAN / step) as u32).clamp(8, 512);
        let square = self.pictured.square(side);
        let (pixels, side) = (square.as_chunks::<3>().0, side as usize);
        let (to_square, last) = (from_part(side), Vec2::splat(side as f32 - 1.001));
        Picture::from_fn(width, height, |x, y| {
            let in_part = to_part.transform_point2(Vec2::new(x as f32, y as f32) + 0.5);
            let place = to_square.transform_point2(in_part).max(Vec2::ZERO).min(last);
            let (column, row) = (place.x as usize, place.y as usize);
            let at = |offset: usize| colour_of(pixels[row * side + column + offset]);
            let (across, down) = (place.x - column as f32, place.y - row as f32);
            self.faded(at(0).lerp(at(1), across).lerp(at(side).lerp(at(side + 1), across), down), in_part)
        })
    }

    #[inline(always)]
    fn faded(&self, mut colour: Vec3A, place: Vec2) -> Rgb<u8> {
        if let Some((outside, belt)) = &self.surroundings {
            colour = colour.lerp(*belt, fade(outside, place));
        }
        Rgb(colour.to_array().map(|level| to_byte(level) as u8))
    }
}

#[inline(always)]
fn colour_of(pixel: [u8; 3]) -> Vec3A {
    Vec3A::from(pixel.map(f32::from))
}

/// From 0 on the part to 1 on the belt.
#[inline(always)]
fn fade(outside: &Plane, place: Vec2) -> f32 {
    let distance = outside.at(place * (GRID as f32 / SPAN) + (GRID - 1) as f32 / 2.0).x;
    ((distance - FADE[0]) / (FADE[1] - FADE[0])).clamp(0.0, 1.0)
}

fn surroundings(silhouette: &Silhouette, small: &Picture) -> Option<(Plane, Vec3A)> {
    let places = |side: usize| {
        let to_part = from_part(side).inverse();
        (0..side * side).map(move |at| to_part.transform_point2(Vec2::new((at % side) as f32, (at / side) as f32)))
    };
    let outside =
        Plane { side: GRID, pixels: silhouette.distances(places(GRID)).into_iter().map(Vec4::splat).collect() };
    let sample = small.as_chunks::<3>().0.iter().zip(places(small.width() as usize)).step_by(3);
    let mut belt = Vec::from_iter(sample.filter(|&(_, place)| fade(&outside, place) == 1.0).map(|(pixel, _)| *pixel));
    let middle = belt.len().checked_sub(1)? / 2;
    let median = [0, 1, 2].map(|channel| belt.select_nth_unstable_by_key(middle, |pixel| pixel[channel]).1[channel]);
    Some((outside, colour_of(median)))
}
