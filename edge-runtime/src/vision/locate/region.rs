use glam::Vec2;

use crate::vision::{
    crop::WINDOW,
    outline::Circle,
    picture::Picture,
    runs::{self, Run},
};

/// Where a part is, in the pixels of its picture.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The upright box: x, y, width and height.
    pub bounds: [u32; 4],
    /// The centre of the smallest circle around the part.
    pub centre: [f32; 2],
    /// That circle's diameter. Unlike the box, it stays the same when the part turns.
    pub diameter: f32,
    /// Whether the part touches the picture's edge.
    pub cut_off: bool,
}

impl Region {
    /// All of a picture.
    pub fn whole(picture: &Picture) -> Self {
        Self::filling(picture.dimensions())
    }

    pub(crate) fn filling((width, height): (u32, u32)) -> Self {
        Self {
            bounds: [0, 0, width, height],
            centre: [width as f32 / 2.0, height as f32 / 2.0],
            diameter: width.max(height) as f32 / WINDOW,
            cut_off: false,
        }
    }

    /// With the two corners of its box, in a picture of this size.
    pub(crate) fn at(circle: Circle, [low, high]: [Vec2; 2], size: Vec2) -> Self {
        let from = low.round().clamp(Vec2::ZERO, size - 1.0);
        let (span, diameter) = (high.round().clamp(from + 1.0, size) - from, circle.diameter.max(1.0));
        Self {
            bounds: [from.x, from.y, span.x, span.y].map(|length| length as u32),
            centre: circle.centre.clamp(Vec2::ZERO, size).into(),
            diameter,
            cut_off: low.min(size - high).min_element() < 0.5,
        }
    }

    /// Around some runs of a copy whose pixels are `scale` of the picture's.
    pub(crate) fn around(runs: &[Run], scale: Vec2, size: Vec2) -> Self {
        let ends = |run: &Run| [(run.from, run.y), (run.to, run.y), (run.from, run.y + 1), (run.to, run.y + 1)];
        let ends = Vec::from_iter(runs.iter().flat_map(ends).map(|(x, y)| scale * Vec2::new(x as f32, y as f32)));
        let circle = Circle::around(&ends);
        Self::at(circle, runs::corners(runs).map(|corner| scale * corner.as_vec2()), size)
    }

    pub(crate) fn circle(&self) -> Circle {
        Circle { centre: self.centre.into(), diameter: self.diameter }
    }

    pub(crate) fn distance_to(&self, [x, y]: [f32; 2]) -> f32 {
        (self.centre[0] - x).hypot(self.centre[1] - y)
    }
}
