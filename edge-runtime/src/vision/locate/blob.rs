//! A connected set of edges in the searched copy.

use glam::{IVec2, Vec2};
use image::GrayImage;
use imageproc::point::Point;

use super::{
    Outline,
    shape::{INSIDE, Shape},
};
use crate::base::quantile;
use crate::vision::runs::Run;

/// A blob less than this many pixels across is a speck.
const SPECK: f32 = 10.0;
/// Edges are open if they enclose less than this share of their outline, or are on average less thick than this.
const OPEN: (f32, f32) = (0.7, 5.0);

/// An edge pixel and its strength.
pub(super) type Edge = (Point<i32>, f32);

pub(super) struct Blob {
    /// In reading order.
    pub edges: Vec<Edge>,
    pub outline: Outline,
}

impl Blob {
    /// A blob needs some edges above `strong`.
    pub fn of(edges: Vec<Edge>, strong: f32) -> Option<Self> {
        Outline::of(&edges, strong).map(|outline| Self { edges, outline })
    }

    pub fn join(&mut self, other: &Self) {
        self.edges.extend(&other.edges);
        self.edges.sort_by_key(|edge| (edge.0.y, edge.0.x));
        if let Some(outline) = Outline::of(&self.edges, 0.0) {
            self.outline = outline;
        }
    }

    /// The longer side of its box.
    pub fn length(&self) -> f32 {
        let [(left, right), (top, bottom)] = self.outline.extent();
        ((right - left).max(bottom - top) + 1) as f32
    }

    pub fn is_speck(&self) -> bool {
        self.length() < SPECK
    }

    /// Whether its edges enclose little, as a stretch of a pale part's edge does.
    pub fn is_open(&self) -> bool {
        let area = self.filled(self.corners()).area();
        area < OPEN.0 * self.outline.area() || area < OPEN.1 * self.length()
    }

    /// The first pixel of the box around all its edges, and the pixel beyond the last.
    pub fn corners(&self) -> [IVec2; 2] {
        let grow = |[low, high]: [IVec2; 2], edge| [low.min(place(edge)), high.max(place(edge) + 1)];
        self.edges.iter().fold([IVec2::MAX, IVec2::MIN], grow)
    }

    /// Its edges and all that they enclose, in a box around them.
    pub fn filled(&self, [low, high]: [IVec2; 2]) -> Shape {
        let mut shape = Shape::new(high - low);
        for edge in &self.edges {
            let at = shape.index(place(edge) - low);
            shape.cells[at] = INSIDE;
        }
        shape.fill_holes();
        shape
    }
}

pub(super) fn place(edge: &Edge) -> IVec2 {
    IVec2::new(edge.0.x, edge.0.y)
}

pub(super) fn edges_in(runs: &[Run], strength: &GrayImage) -> Vec<Edge> {
    let mut edges = Vec::with_capacity(runs.iter().map(|run| (run.to - run.from) as usize).sum());
    for run in runs {
        let levels = &strength.as_raw()[run.indices(strength.width() as usize)];
        edges.extend((run.from..).zip(levels).map(|(x, &level)| (Point::new(x, run.y), f32::from(level))));
    }
    edges
}

/// The strength that a tenth of the edges exceed.
pub(super) fn crispness(edges: &[Edge]) -> f32 {
    quantile(edges.iter().map(|edge| edge.1 as u8), 0.9).into()
}

/// Twice the angle of a vector, at the square of its length: opposite directions add up instead of cancelling.
pub(crate) fn doubled(vector: Vec2) -> Vec2 {
    vector.rotate(vector)
}
