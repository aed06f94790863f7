//! Telling that a picture is one that was taught, even when it has been saved again.

use glam::Vec2;

use crate::{
    store::library::View,
    vision::{crop, locate::Region, picture::Picture},
};

/// Reducing this many times averages JPEG's noise away.
const REDUCTION: f32 = 4.0;
const MAX_SIDE: f32 = 96.0;
/// What is left of that noise, in levels. A part that has moved or turned changes some pixel by far more.
const MAX_DIFFERENCE: u8 = 12;

/// With its source's width and height.
#[derive(Clone)]
struct Thumbnail((u32, u32), Picture);

impl Thumbnail {
    fn of(source: (u32, u32), picture: &Picture) -> Self {
        let side = (source.0.max(source.1) as f32 / REDUCTION).min(MAX_SIDE);
        Self(source, crop::shrink(picture, side / picture.width().max(picture.height()) as f32))
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.0 == other.0 && agree(&self.1, &other.1)
    }
}

fn agree(a: &Picture, b: &Picture) -> bool {
    a.iter().zip(b.iter()).all(|(a, b)| a.abs_diff(*b) <= MAX_DIFFERENCE)
}

/// Thumbnails of a scene and of a close-up, which is what the history exports.
#[derive(Clone)]
pub(super) struct Thumbnails([Thumbnail; 2]);

impl Thumbnails {
    pub fn of(view: &View, close_up: &Picture) -> Self {
        Self([Thumbnail::of(view.source_size, &view.scene), Thumbnail::of(close_up.dimensions(), close_up)])
    }

    /// Whether one is the other's whole picture, or its close-up.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).any(|(own, other)| own.agrees_with(other))
    }
}

/// What tells one press of the shutter from another. Very even parts have the same close-up, but not in the same place.
pub(super) struct Exposure {
    scene: Thumbnail,
    /// A square around the part, with its middle and the part's diameter in the source.
    square: Picture,
    place: Option<Vec2>,
    diameter: f32,
}

impl Exposure {
    pub fn of(view: &View) -> Self {
        Self {
            scene: Thumbnail::of(view.source_size, &view.scene),
            square: crop::square(&view.close_up, &view.part(), 3 * Self::side(view.source_diameter)),
            place: view.place.map(Vec2::from),
            diameter: view.source_diameter,
        }
    }

    /// In a copy the part is found a little elsewhere, so both are cut at the very same place.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let cut = |from: &Self| {
            let side = from.square.width() as f32;
            let scale = side / (crop::WINDOW * from.diameter);
            let offset = self.place.zip(from.place).map_or(Vec2::ZERO, |(own, from)| own - from);
            let (centre, diameter) = ((side / 2.0 + scale * offset).into(), scale * self.diameter / crop::WINDOW);
            let part = Region { centre, diameter, ..Region::whole(&from.square) };
            crop::square(&from.square, &part, Self::side(self.diameter))
        };
        self.scene.agrees_with(&other.scene) && agree(&cut(self), &cut(other))
    }

    fn side(diameter: f32) -> u32 {
        (diameter / REDUCTION).clamp(1.0, MAX_SIDE / 2.0) as u32
    }
}
