//! The hull, the box and the area of a part that has been found, by its edges and by the outliner.

use std::f32::consts::PI;

use glam::{Affine2, Vec2};
use imageproc::{geometry::convex_hull, point::Point};
use serde::{Deserialize, Serialize};

use super::{Pictured, edges};
use crate::{
    base::Measures,
    vision::{
        crop::WINDOW,
        outline::{Canvas, Circle, Outline, Search},
    },
};

/// The hull is placed to this share of a diameter.
const STEPS: f32 = 4096.0;
/// An outline is of what was found if it has from the first to the last multiple of its diameter. From the second, it is
/// all of that.
const SIZES: [f32; 3] = [0.35, 0.8, 1.7];
/// What is outlined is what was found from this share of its diameter.
pub(super) const LEAST_SHARE: f32 = 0.6;
/// Edges and the outliner see the same part within this share of its length and width, or of its hull's area.
const SAME_SIZE: f32 = 0.08;
const CIRCLE_STEPS: u32 = 150;
/// A shadow leaves less than this share of the light.
const SHADOW: f32 = 0.85;
/// What is within this share of the belt's level is the belt.
const BELT: f32 = 0.02;
/// A box is tight up to this many times the least perimeter.
const TIGHT: f32 = 1.06;

/// A rectangle at any angle, in a part's frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct OrientedBox {
    pub centre: Vec2,
    /// Along `radians`, and across.
    pub size: Vec2,
    pub radians: f32,
}

impl OrientedBox {
    /// From the part's frame to one whose origin is the box's centre, and whose x runs along it.
    pub fn frame(&self) -> Affine2 {
        Affine2::from_angle_translation(self.radians, self.centre).inverse()
    }

    /// In pixels from the centre of a part of this diameter.
    pub fn measures(&self, diameter: f32) -> Measures {
        let [centre, [length, width]] =
            [self.centre, self.size].map(|pair| (diameter * pair).to_array().map(f64::from));
        Measures { centre, angle: self.radians.to_degrees().into(), length, width }
    }

    pub fn widened(self, margin: f32) -> Self {
        Self { size: self.size + 2.0 * margin, ..self }
    }

    /// The one of least perimeter around a convex polygon, since a triangle has three of least area. Its first side is
    /// the longer.
    fn around(hull: &[Vec2]) -> Option<Self> {
        let sides = hull.iter().zip(hull.iter().cycle().skip(1)).filter_map(|(a, b)| (b - a).try_normalize());
        let boxes = sides.map(|way| Self::along(hull, way));
        let least = boxes.min_by(|a, b| a.size.element_sum().total_cmp(&b.size.element_sum()))?;
        Some(if least.size.x < least.size.y {
            Self::along(hull, Vec2::from_angle(least.radians).perp())
        } else {
            least
        })
    }

    pub(super) fn along(corners: &[Vec2], way: Vec2) -> Self {
        let turned = corners.iter().map(|corner| Vec2::new(corner.dot(way), way.perp_dot(*corner)));
        let [low, high] = turned.fold([Vec2::MAX, Vec2::MIN], |[low, high], at| [low.min(at), high.max(at)]);
        Self { centre: way.rotate((low + high) / 2.0), size: high - low, radians: way.to_angle() }
    }
}

#[derive(Clone)]
pub(crate) struct Silhouette {
    /// The corners of its convex hull.
    pub(super) hull: Vec<Vec2>,
    /// It points to the part's heavier end or, if the sides differ more than the ends, has the heavier on its right.
    pub bounds: OrientedBox,
    area: f32,
    /// A whole picture has none, and neither has a place where the outliner sees no part.
    pub outline: Option<Outline>,
    /// Whether parts lie on each other here.
    pub is_heaped: bool,
}

impl Silhouette {
    pub fn of(found: &Pictured) -> Self {
        if found.is_whole() {
            let half = WINDOW / 2.0 * found.picture.size() / found.picture.size().max_element();
            let corners = [half, half * Vec2::new(-1.0, 1.0), -half, half * Vec2::new(1.0, -1.0)];
            return Self::measure(corners.into_iter(), Vec2::ZERO, 4.0 * half.element_product());
        }
        let (parts, Circle { centre, diameter }) = (parts_in(found), found.part.circle());
        let (rim, weight, area) = edges::enclosed(found);
        let by_edges = Self::measure(rim.into_iter(), weight, area);
        if parts.is_empty() {
            return by_edges;
        }
        let edge = parts
            .iter()
            .flat_map(|part| [part.edge(found.picture), part.companions(found.part.circle())].concat())
            .map(|place| (place - centre) / diameter);
        let places = Vec::from_iter(parts[0].places());
        let weight = (places.iter().sum::<Vec2>() / places.len() as f32 - centre) / diameter;
        let area = parts.iter().map(|part| part.area).sum::<f32>() / diameter.powi(2);
        let whole = Self::measure(edge, weight, area);
        // No shadow is so much larger than its part, so something there has not been outlined.
        if whole.bounds.size.x < LEAST_SHARE && whole.circle().diameter < LEAST_SHARE {
            return by_edges;
        }
        // Where both see the same part, edges place it more steadily.
        let agree = (whole.bounds.size / by_edges.bounds.size - 1.0).abs().max_element() < SAME_SIZE
            || (whole.hull_area() / by_edges.hull_area() - 1.0).abs() < SAME_SIZE;
        // What lies beyond the sharp edges, and is much darker than the belt, is a shadow. It may be the belt itself, too.
        let is_shadow = || {
            let beyond = by_edges.distances(places.iter().map(|place| (place - centre) / diameter));
            let beyond = places.iter().zip(beyond).filter(|(_, distance)| *distance > 0.0).map(|(place, _)| *place);
            whole.bounds.size.element_sum() > by_edges.bounds.size.element_sum()
                && parts[0]
                    .lightness(found.picture, beyond)
                    .is_some_and(|share| share < SHADOW || (share - 1.0).abs() < BELT)
        };
        let best =
            if (agree || is_shadow()) && parts[0].contacts(found.part.circle()).is_empty() { by_edges } else { whole };
        Self { is_heaped: parts.iter().any(|part| part.is_heaped), outline: parts.into_iter().next(), ..best }
    }

    /// `weight` is the middle of its area.
    fn measure(edge: impl Iterator<Item = Vec2>, weight: Vec2, area: f32) -> Self {
        let mut places = Vec::from_iter(edge.map(|place| (STEPS * place).round().as_ivec2().to_array()));
        places.sort_unstable();
        places.dedup();
        let points = Vec::from_iter(places.into_iter().map(|[x, y]| Point::new(x, y)));
        let hull =
            Vec::from_iter(convex_hull(points).into_iter().map(|at| Vec2::new(at.x as f32, at.y as f32) / STEPS));
        let bounds =
            OrientedBox::around(&hull).unwrap_or(OrientedBox { centre: Vec2::ZERO, size: Vec2::ONE, radians: 0.0 });
        let lean = bounds.frame().transform_point2(weight);
        let is_backward = if lean.x.abs() > lean.y.abs() { lean.x < 0.0 } else { lean.y < 0.0 } && lean.length() > 1e-4;
        let (size, radians) = (bounds.size.max(Vec2::splat(0.01)), bounds.radians + PI * f32::from(is_backward));
        Self { hull, bounds: OrientedBox { size, radians, ..bounds }, area, outline: None, is_heaped: false }
    }

    fn hull_area(&self) -> f32 {
        self.hull.iter().zip(self.hull.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum::<f32>().abs() / 2.0
    }

    /// Its box along `heading`, if that is about as tight as any. A square or a triangle has several such.
    pub fn bounds_along(&self, heading: Vec2) -> OrientedBox {
        let along = OrientedBox::along(&self.hull, heading);
        let is_tight = along.size.element_sum() < TIGHT * self.bounds.size.element_sum();
        if is_tight && along.size.min_element() > 0.0 { along } else { self.bounds }
    }

    /// The logarithms of its length, its width and the root of its area, in diameters.
    pub fn proportions(&self) -> [f32; 3] {
        [self.bounds.size.x, self.bounds.size.y, self.area.sqrt()].map(f32::ln)
    }

    /// About the smallest around it, by steps toward its farthest corner.
    pub fn circle(&self) -> Circle {
        let farthest = |from: Vec2| {
            let corners = self.hull.iter().rev();
            *corners.max_by_key(|corner| corner.distance_squared(from).to_bits()).unwrap_or(&from)
        };
        let step = |centre: Vec2, step: u32| centre.lerp(farthest(centre), 1.0 / step as f32);
        let centre = (4..CIRCLE_STEPS).fold(self.bounds.centre, step);
        Circle { centre, diameter: (2.0 * centre.distance(farthest(centre))).max(self.bounds.size.x) }
    }

    /// The same in the frame of another circle.
    pub fn within(self, Circle { centre, diameter }: Circle) -> Self {
        let moved = |place: &Vec2| (place - centre) / diameter;
        let bounds =
            OrientedBox { centre: moved(&self.bounds.centre), size: self.bounds.size / diameter, ..self.bounds };
        Self { hull: self.hull.iter().map(moved).collect(), bounds, area: self.area / diameter.powi(2), ..self }
    }

    /// How far each place lies outside its hull, at least. Inside, that is negative.
    pub fn distances(&self, places: impl Iterator<Item = Vec2>) -> Vec<f32> {
        let (xs, ys): (Vec<f32>, Vec<f32>) = places.map(<(f32, f32)>::from).unzip();
        let mut distances = vec![-1.0_f32; xs.len()];
        for (a, b) in self.hull.iter().zip(self.hull.iter().cycle().skip(1)) {
            let way = (b - a).normalize_or_zero();
            for (distance, (&x, &y)) in distances.iter_mut().zip(xs.iter().zip(&ys)) {
                *distance = distance.max((Vec2::new(x, y) - a).perp_dot(way));
            }
        }
        distances
    }
}

/// What was found, outlined closely: one part, none, or several that lie in its circle.
fn parts_in(found: &Pictured) -> Vec<Outline> {
    let (mut search, circle) = (Search::close(found.picture), found.part.circle());
    let size = |part: &Outline| part.circle.diameter / circle.diameter;
    // A speck beside a part must not be judged as that part.
    let is_here = |part: &Outline| {
        let room = 0.5 * circle.diameter * ((size(part) - 1.0).abs() + 0.3);
        (SIZES[0]..=SIZES[2]).contains(&size(part)) && part.circle.centre.distance(circle.centre) <= room
    };
    search.explore(circle, &is_here);
    let mut parts = search.found;
    let misfit =
        |part: &Outline| (size(part) - 1.0).abs() + part.circle.centre.distance(circle.centre) / circle.diameter;
    parts.sort_by(|a, b| misfit(a).total_cmp(&misfit(b)));
    parts.truncate(if parts.first().is_some_and(|best| size(best) >= SIZES[1]) { 1 } else { parts.len() });
    parts
}
