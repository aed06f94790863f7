//! A part without its surroundings. Its shadow stays where it is as the part turns, and would be taken for a difference.

use std::borrow::Cow;

use glam::{Affine2, U8Vec3, Vec2, Vec3A, Vec4};

use super::{OrientedBox, Pictured, SPAN, Silhouette, Thumbnail, from_part, plane::Plane, silhouette::LEAST_SHARE};
use crate::{
    base::simd::to_byte,
    vision::{
        crop::usual_colour,
        locate::Region,
        outline::{Canvas, Circle},
        picture::Picture,
        profile::{LEVEL, colours_along},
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
    /// A whole picture has none.
    surroundings: Option<Surroundings>,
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
        let mut small = Pictured { picture: &picture, part }.square(Thumbnail::SIDE);
        let surroundings = (!is_whole).then(|| Surroundings::of(&silhouette, &small)).flatten();
        surroundings.as_ref().inspect(|around| around.fade(&mut small, from_part(Thumbnail::SIDE as usize).inverse()));
        Self { picture, part, silhouette, circle, contacts, surroundings, small }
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
        let (square, mut warped) = (self.pictured().square(side), Picture::new(width, height));
        let to_part = to_part * Affine2::from_translation(Vec2::splat(0.5));
        let to_square = from_part(side as usize) * to_part;
        for (y, row) in (0_u16..).zip(warped.as_chunks_mut::<3>().0.chunks_mut(width as usize)) {
            let first = to_square.transform_point2(Vec2::new(0.0, y.into())) + 0.5;
            for (pixel, colour) in row.iter_mut().zip(colours_along(&square, first, to_square.matrix2.x_axis)) {
                *pixel = ((colour + LEVEL / 2).as_uvec3() / LEVEL as u32).as_u8vec3().into();
            }
        }
        self.surroundings.as_ref().inspect(|around| around.fade(&mut warped, to_part));
        warped
    }
}

#[derive(Clone)]
struct Surroundings {
    /// How far each place lies outside the hull.
    outside: Plane,
    belt: Vec3A,
}

impl Surroundings {
    fn of(silhouette: &Silhouette, small: &Picture) -> Option<Self> {
        let places = |side: usize| {
            let to_part = from_part(side).inverse();
            (0..side * side).map(move |at| to_part.transform_point2(Vec2::new((at % side) as f32, (at / side) as f32)))
        };
        let distances = silhouette.distances(places(GRID));
        let outside = Plane { side: GRID, pixels: distances.into_iter().map(Vec4::splat).collect() };
        let sample = small.as_chunks::<3>().0.iter().zip(places(small.width() as usize)).step_by(3);
        let belt = Vec::from_iter(sample.filter(|each| faded(&outside, each.1) == 1.0).map(|(pixel, _)| *pixel));
        (!belt.is_empty()).then(|| Self { outside, belt: U8Vec3::from(usual_colour(&belt)).as_vec3a() })
    }

    /// Into the belt's colour. `to_part` leads from the pixels' numbers.
    fn fade(&self, picture: &mut Picture, to_part: Affine2) {
        let width = picture.width() as usize;
        for (y, row) in (0_u16..).zip(picture.as_chunks_mut::<3>().0.chunks_mut(width)) {
            let is_unchanged = |(x, pixel): (usize, &mut [u8; 3])| {
                let share = faded(&self.outside, to_part.transform_point2(Vec2::new(x as i32 as f32, y.into())));
                let colour = U8Vec3::from(*pixel).as_vec3a().lerp(self.belt, share);
                *pixel = [to_byte(colour.x) as u8, to_byte(colour.y) as u8, to_byte(colour.z) as u8];
                share == 0.0
            };
            // A hull is convex, so only the ends of a row lie outside it.
            let mut pixels = row.iter_mut().enumerate();
            pixels.any(is_unchanged);
            pixels.rev().any(is_unchanged);
        }
    }
}

/// From 0 on the part to 1 on the belt.
#[inline(always)]
fn faded(outside: &Plane, place: Vec2) -> f32 {
    let distance = outside.at(place * (GRID as f32 / SPAN) + (GRID - 1) as f32 / 2.0).x;
    ((distance - FADE[0]) / (FADE[1] - FADE[0])).clamp(0.0, 1.0)
}
