//! Where an anchor's edge and its holes lie, and how far another part's lie from there.

use glam::{Affine2, Vec2};
use serde::{Deserialize, Serialize};

use super::{Isolated, Pictured};
use crate::vision::profile::{self, Edge};

/// An edge is looked for so far to each side, in diameters: in the anchor from its outline, and in a part from the anchor's.
const SNAP: f32 = 0.03;
pub(crate) const REACH: f32 = 0.06;
/// A part's edge is at least this share as steep as the anchor's.
const FAINTEST: f32 = 0.25;
/// A hole with fewer places is too small to measure, and is left to the close look.
const MIN_PLACES: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contour {
    /// Loop by loop, the outer edge first.
    pub places: Vec<Place>,
}

/// One place on the anchor's edge, in its frame.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Place {
    pub at: Vec2,
    /// Out of the material.
    pub way: Vec2,
    /// 0 on the outer edge, and otherwise the number of its hole.
    pub hole: usize,
    slope: f32,
    /// `false` under paint.
    pub counts: bool,
}

impl Contour {
    /// It has only the places at which the picture bears the outliner out.
    pub fn of(anchor: &Isolated) -> Self {
        let (Pictured { picture, part }, mut places) = (anchor.pictured(), Vec::new());
        for (hole, rough) in anchor.silhouette.outline.iter().flat_map(|outline| outline.loops()).enumerate() {
            let snap = |&(place, way): &(Vec2, Vec2)| {
                let edges = profile::edges(picture, place, way, SNAP * part.diameter, 2);
                let Edge { at, slope } = edges.into_iter().max_by(|a, b| a.slope.total_cmp(&b.slope))?;
                Some(Place {
                    at: (place + at * way - Vec2::from(part.centre)) / part.diameter,
                    way,
                    hole,
                    slope,
                    counts: true,
                })
            };
            let found = Vec::from_iter(rough.iter().filter_map(snap));
            if found.len() >= MIN_PLACES.max(rough.len() / 2) {
                places.extend(found);
            }
        }
        Self { places }
    }

    pub fn ignore(&mut self, centre: Vec2, radius: f32) {
        self.places.iter_mut().for_each(|place| place.counts &= place.at.distance(centre) > radius);
    }

    /// For each place, how far out the part's edge lies, in the anchor's diameters. Where it has none, that is infinite.
    pub fn offsets(&self, part: &Isolated, to_part: Affine2) -> Vec<f32> {
        let Pictured { picture, part } = part.pictured();
        let to_pixels =
            Affine2::from_scale_angle_translation(Vec2::splat(part.diameter), 0.0, part.centre.into()) * to_part;
        let offset = |place: &Place| {
            let (way, pixels) = to_pixels.transform_vector2(place.way).normalize_and_length();
            let edges = profile::edges(picture, to_pixels.transform_point2(place.at), way, REACH * pixels, 2);
            let plain = edges.into_iter().filter(|edge| edge.slope >= FAINTEST * place.slope);
            profile::nearest(plain, 0.0).map_or(f32::INFINITY, |edge| edge.at / pixels)
        };
        self.places.iter().map(offset).collect()
    }
}
