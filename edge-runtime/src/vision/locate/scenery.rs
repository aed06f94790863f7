//! Tells rails, table edges, seams and stains from parts.

use glam::Vec2;

use super::{
    blob::{Blob, Edge, crispness, doubled, place},
    survey::{Survey, difference},
};

/// Edges with less than this share of the strength of others are faint.
pub(super) const FAINT: f32 = 0.35;
/// Edges weaker than this are faint at the border, whatever else the picture holds.
const DIM: f32 = 80.0;
/// A soft edge makes less than this share of its change within a pixel of its middle.
const SOFT: f32 = 0.7;
/// How far a soft patch and a straight edge may reach in from the border, in shares of the picture's shorter side.
const SLIVER: (f32, f32) = (0.1, 0.04);
/// The length from which a line may be a rail or a seam, in the same shares.
pub(super) const LONG: f32 = 0.3;
/// The straightness of a line, and of one with nothing else on it.
const STRAIGHT: (f32, f32) = (0.75, 0.9);
/// The breadth of a hairline's two edges, and of a single edge.
const THIN: (f32, f32) = (6.5, 4.5);
/// An edge that leaves at a shallow angle fades this many pixels before it is out.
const FADE: i32 = 4;
/// A measure looks at no more than about this many edges.
const SAMPLES: usize = 150;

/// Takes the scenery away, unless nothing else is there: it may then be a part after all.
pub(super) fn remove(survey: &Survey, blobs: Vec<Blob>) -> Vec<Blob> {
    if blobs.len() < 2 {
        return blobs;
    }
    let faint = FAINT * blobs.iter().map(|blob| crispness(&blob.edges)).fold(0.0, f32::max);
    let (scenery, parts): (Vec<_>, Vec<_>) = blobs.into_iter().partition(|blob| is_scenery(survey, &blob.edges, faint));
    if parts.is_empty() { scenery } else { parts }
}

fn is_scenery(survey: &Survey, edges: &[Edge], faint: f32) -> bool {
    let (crispness, line) = (crispness(edges), Line::of(survey, edges));
    let depth = edges.iter().map(|edge| survey.inset(place(edge))).max().unwrap_or(0) as f32 / survey.shorter_side();
    let is_faint = crispness < faint || (crispness < DIM && depth < SLIVER.0);
    let is_long = line.length > LONG * survey.shorter_side();
    let is_endless = line.open_ends == 2 || line.breadth < THIN.1 || (is_faint && line.open_ends == 1);
    (line.straightness > STRAIGHT.1 && (depth < SLIVER.1 || (is_long && is_endless)))
        || (is_faint && is_soft(survey, edges))
}

/// Edges, measured along the direction that most of them take.
pub(super) struct Line {
    /// From 0 for a circle to 1 for parallel lines.
    straightness: f32,
    pub length: f32,
    /// The edges per unit of length.
    breadth: f32,
    /// How many ends leave the picture.
    pub open_ends: usize,
}

impl Line {
    pub fn of(survey: &Survey, edges: &[Edge]) -> Self {
        let (mut sum, mut total) = (Vec2::ZERO, f32::EPSILON);
        for edge in edges.iter().step_by(edges.len() / SAMPLES + 1) {
            let slope = doubled(survey.slope(place(edge)));
            (sum, total) = (sum + slope, total + slope.length());
        }
        let direction = Vec2::from_angle(sum.to_angle() / 2.0).perp();
        let along = |edge: &Edge| place(edge).as_vec2().dot(direction);
        let (first, last) = edges.iter().map(along).fold((f32::MAX, f32::MIN), |(a, b), at| (a.min(at), b.max(at)));
        let length = last - first + 1.0;
        let is_open = |end: &f32| {
            let mut at_end = edges.iter().filter(|edge| (along(edge) - end).abs() < 2.0);
            at_end.all(|edge| survey.inset(place(edge)) <= FADE)
        };
        let open_ends = [first, last].into_iter().filter(is_open).count();
        Self { straightness: sum.length() / total, length, breadth: edges.len() as f32 / length, open_ends }
    }

    pub fn is_straight(&self) -> bool {
        self.straightness > STRAIGHT.0
    }

    pub fn is_thin(&self) -> bool {
        self.breadth < THIN.0
    }
}

/// Whether the colour goes on changing beside the strongest edges, as at a stain or a shadow.
pub(super) fn is_soft(survey: &Survey, edges: &[Edge]) -> bool {
    let floor = 0.8 * crispness(edges);
    let (mut near, mut far) = (0.0, 0.0);
    for edge in edges.iter().step_by(edges.len() / SAMPLES + 1).filter(|edge| edge.1 >= floor) {
        let normal = survey.slope(place(edge)).normalize_or(Vec2::X);
        let change = |reach: f32| {
            let step = (reach * normal).round().as_ivec2();
            f32::from(difference(survey.colour(place(edge) + step), survey.colour(place(edge) - step)))
        };
        (near, far) = (near + change(1.0), far + change(3.0));
    }
    near < SOFT * far
}
