//! A part without its surroundings. Its shadow stays where it is as the part turns, and would be taken for a difference.

use std::borrow::Cow;

use glam::{Affine2, Vec2, Vec3A, Vec4};
use image::Rgb;

use super::{OrientedBox, Pictured, SPAN, Silhouette, Thumbnail, from_part, plane::Plane, silhouette::LEAST_SHARE};
use crate::{
    base::simd::to_byte,
    vision::{
        locate::Region,
        outline::{Canvas, Circle},
        picture::Picture,
    },
};

/// The picture fades into the belt's colour between these distances from the part's hull, in diameters.
const FADE: [f32; 2] = [0.015, 0.055];
/// Those distances are worked out on a grid of this side.
const GRID: usize = 48;
/// An outline is plainly short of a box below this share of it.
const SHORT: f32 = 0.87;
/// A warp reads a copy that is this much finer than what it gives, so that interpolating blurs little.
const OVERSAMPLING: f32 = 1.4;

/// Its frame is that of its silhouette's circle, which no shadow has moved or widened.
#[derive(Clone)]
pub(crate) struct Isolated<'a> {
    /// Without its neighbours.
    picture: Cow<'a, Picture>,
    part: Region,
    pub(super) silhouette: Silhouette,
    /// In the frame that it was found in.
    pub circle: Circle,
    /// Where it touches its neighbours, in its own frame.
    pub contacts: Vec<Vec2>,
    /// How far each place lies outside the hull, and the belt's colour. A whole picture has neither.
    surroundings: Option<(Plane, Vec3A)>,
    /// What [`Thumbnail::new`] takes.
    pub small: Picture,
}

impl<'a> Isolated<'a> {
    pub fn of(picture: Cow<'a, Picture>, before: Region) -> Self {
        let found = Pictured { picture: &picture, part: before };
        let (silhouette, is_whole) = (Silhouette::of(&found), found.is_whole());
        // A seam must not be taken for the small part beside it.
        let circle = Some(silhouette.circle()).filter(|circle| !is_whole && circle.diameter >= LEAST_SHARE);
        let circle = circle.unwrap_or(Circle { centre: Vec2::ZERO, diameter: 1.0 });
        let part = Region {
            centre: (Vec2::from(before.centre) + circle.centre * before.diameter).into(),
            diameter: circle.diameter * before.diameter,
            ..before
        };
        let contacts = silhouette.outline.iter().flat_map(|own| own.contacts(before.circle()));
        let contacts = contacts.map(|place| (place - Vec2::from(part.centre)) / part.diameter).collect();
        let alone = silhouette.outline.as_ref().and_then(|own| own.without_neighbours(&picture, before.circle()));
        let (picture, silhouette) = (alone.map_or(picture, Cow::Owned), silhouette.within(circle));
        let small = Pictured { picture: &picture, part }.square(Thumbnail::SIDE);
        let surroundings = (!is_whole).then(|| surroundings(&silhouette, &small)).flatten();
        let mut isolated = Self { picture, part, silhouette, circle, contacts, surroundings, small };
        let to_part = from_part(Thumbnail::SIDE as usize).inverse();
        isolated.small = Picture::from_fn(Thumbnail::SIDE, Thumbnail::SIDE, |x, y| {
            isolated.faded(colour_of(isolated.small[(x, y)].0), to_part.transform_point2(Vec2::new(x as f32, y as f32)))
        });
        isolated
    }

    pub fn pictured(&self) -> Pictured<'_> {
        Pictured { picture: &self.picture, part: self.part }
    }

    pub fn is_whole(&self) -> bool {
        self.pictured().is_whole()
    }

    pub fn is_heaped(&self) -> bool {
        self.silhouette.is_heaped
    }

    /// Whether the outliner sees one part there, and whether that reaches the picture's edge.
    pub fn is_cut_off(&self) -> Option<bool> {
        self.silhouette.outline.as_ref().map(|outline| outline.region(self.picture.size()).cut_off)
    }

    /// The logarithms of its length, its width, the root of its area and its diameter, in the diameter that it was found with.
    pub fn proportions(&self) -> [f32; 4] {
        let [length, width, area] = self.silhouette.proportions();
        [length, width, area, 0.0].map(|measure| measure + self.circle.diameter.ln())
    }

    /// Its box, in the frame that it was found in.
    pub fn bounds(&self) -> OrientedBox {
        self.as_found(self.silhouette.bounds)
    }

    /// Its box along that of its class, in its own frame. Laying it has measured that more finely than its outline can,
    /// but overlooks a pale end that is missing.
    pub fn bounds_along(&self, laid: OrientedBox) -> OrientedBox {
        let own = OrientedBox::along(&self.silhouette.hull, Vec2::from_angle(laid.radians));
        let is_short = own.size.min_element() > 0.0 && own.size.cmplt(SHORT * laid.size).any();
        if self.silhouette.outline.is_some() && is_short { own } else { laid }
    }

    /// A box of its own frame, in the frame that it was found in.
    pub fn as_found(&self, bounds: OrientedBox) -> OrientedBox {
        let Circle { centre, diameter } = self.circle;
        OrientedBox { centre: centre + diameter * bounds.centre, size: diameter * bounds.size, ..bounds }
    }

    /// A picture of `size`, whose pixels `to_part` maps into the part's frame.
    pub fn warp(&self, to_part: Affine2, [width, height]: [u32; 2]) -> Picture {
        let step = to_part.matrix2.determinant().abs().sqrt();
        let side = ((OVERSAMPLING * SPAN / step) as u32).clamp(8, 512);
        let square = self.pictured().square(side);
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
    let distances = silhouette.distances(places(GRID));
    let outside = Plane { side: GRID, pixels: distances.into_iter().map(Vec4::splat).collect() };
    let sample = small.as_chunks::<3>().0.iter().zip(places(small.width() as usize)).step_by(3);
    let mut belt = Vec::from_iter(sample.filter(|&(_, place)| fade(&outside, place) == 1.0).map(|(pixel, _)| *pixel));
    let middle = belt.len().checked_sub(1)? / 2;
    let median = [0, 1, 2].map(|channel| belt.select_nth_unstable_by_key(middle, |pixel| pixel[channel]).1[channel]);
    Some((outside, colour_of(median)))
}
