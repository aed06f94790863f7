//! Do its edge and its holes lie where the pose has them? Both numbers are in diameters of the part.

use glam::Vec2;

use super::{Check, Comparison, Flaw};
use crate::{
    base::Cause,
    vision::shape::contour::{Place, REACH},
};

/// An edge is out by the mean of the places within this distance.
const STRETCH: f32 = 0.02;

pub(in crate::recognise) const EDGE: Check = Check {
    name: "edge",
    cause: Cause::Outline,
    only_with: None,
    needs_fit: false,
    number: |found| worst_stretch(found).map_or(f32::NAN, |worst| worst.0),
    words: |reading, found| {
        let places = worst_stretch(found).map(|worst| worst.1).into_iter().collect();
        let is_beyond = reading.number > REACH / 2.0;
        let words = format!(
            "its edge is {}{} out here",
            if is_beyond { "at least " } else { "" },
            found.length(reading.number)
        );
        Flaw { words, places }
    },
};

pub(in crate::recognise) const HOLES: Check = Check {
    name: "holes",
    number: |found| worst_hole(found).map_or(f32::NAN, |hole| hole.number()),
    words: |_, found| worst_hole(found).map(|hole| hole.flaw(found)).unwrap_or_default(),
    ..EDGE
};

/// How much further out the part's edge lies than a view's. One that is not there counts as lying at the end of the
/// search, and one that a neighbour hides as lying right.
fn gap(own: f32, view: f32) -> f32 {
    Some(own.min(REACH) - view.min(REACH)).filter(|_| !own.is_nan() && !view.is_nan()).unwrap_or(0.0)
}

/// How far the worst stretch is out from the view that is nearest there, and its place.
fn worst_stretch(Comparison { contour, part, views, .. }: &Comparison) -> Option<(f32, Vec2)> {
    let out = |middle: &Place| {
        let is_near =
            |(place, _): &(&Place, usize)| place.counts && place.at.distance_squared(middle.at) <= STRETCH * STRETCH;
        let near = Vec::from_iter(contour.places.iter().zip(0..).filter(is_near).map(|(_, at)| at));
        let sums = views.iter().map(|view| near.iter().map(|&at| gap(part.offsets[at], view.offsets[at]).abs()).sum());
        (sums.fold(f32::MAX, f32::min) / near.len() as f32, middle.at)
    };
    contour.places.iter().filter(|place| place.counts).map(out).max_by(|a, b| a.0.total_cmp(&b.0))
}

/// One of the pose's holes, beside the same in a view.
struct Hole<'a> {
    places: &'a [Place],
    narrowing: f32,
    shift: f32,
    /// The share of its edge that is not there.
    lost: f32,
}

fn worst_hole<'a>(&Comparison { contour, part, views, .. }: &Comparison<'a>) -> Option<Hole<'a>> {
    let mut next = 0;
    let holes = contour.places.chunk_by(|a, b| a.hole == b.hole).filter_map(|places| {
        let (span, count) = (next..next + places.len(), places.len() as f32);
        next = span.end;
        let own = &part.offsets[span.clone()];
        let against = |view: &[f32]| {
            let gaps = || own.iter().zip(view).map(|(&own, &view)| gap(own, view));
            let shift = gaps().zip(places).map(|(gap, place)| gap * place.way).sum::<Vec2>().length();
            let lost = own.iter().filter(|offset| offset.is_infinite()).count() as f32;
            Hole { places, narrowing: gaps().sum::<f32>() / count, shift: 2.0 * shift / count, lost: lost / count }
        };
        let each = views
            .iter()
            .filter(|_| places[0].hole > 0 && places.iter().all(|place| place.counts))
            .map(|view| against(&view.offsets[span.clone()]));
        each.min_by(|a, b| a.number().total_cmp(&b.number()))
    });
    holes.max_by(|a, b| a.number().total_cmp(&b.number()))
}

impl Hole<'_> {
    /// The slant of the line of sight moves a hole more than it widens one.
    fn number(&self) -> f32 {
        self.narrowing.abs().max(self.shift / 2.0)
    }

    fn flaw(&self, found: &Comparison) -> Flaw {
        let (places, count) = (Vec::from_iter(self.places.iter().map(|place| place.at)), self.places.len() as f32);
        let middle = places.iter().sum::<Vec2>() / count;
        let radius = places.iter().map(|place| place.distance(middle)).sum::<f32>() / count;
        let name = if middle.length() < radius / 2.0 { "the bore" } else { "a hole" };
        let words = if self.lost > 0.5 {
            format!("{name} is missing, or far from its place")
        } else if self.shift > self.narrowing.abs() {
            format!("{name} is {} from its place", found.length(self.shift))
        } else {
            let way = if self.narrowing > 0.0 { "narrow" } else { "wide" };
            format!("{name} is {:.0}% too {way}", 100.0 * self.narrowing.abs() / radius)
        };
        Flaw { words, places }
    }
}
