//! Where a part lies and how large it is, for a robot to pick it by.

use glam::DVec2;
use schemars::JsonSchema;
use serde::Serialize;

/// The rectangle around a part's outline, in the camera's pixels or in millimetres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Measures {
    /// To the right and down from the picture's top left corner.
    pub centre: [f64; 2],
    /// Where its length points, in degrees clockwise from the right, from 0 to below 360.
    pub angle: f64,
    /// Along that.
    pub length: f64,
    /// Across it.
    pub width: f64,
}

impl Measures {
    /// Once its places have been mapped, and rounded to thousandths.
    pub(crate) fn mapped(self, map: impl Fn(DVec2) -> DVec2) -> Self {
        let (centre, way) = (DVec2::from(self.centre), DVec2::from_angle(self.angle.to_radians()));
        let [along, across] = [self.length * way, self.width * way.perp()]
            .map(|line| map(centre + line / 2.0) - map(centre - line / 2.0));
        Self {
            centre: map(centre).to_array().map(thousandths),
            angle: thousandths(along.to_angle().to_degrees().rem_euclid(360.0)) % 360.0,
            length: thousandths(along.length()),
            width: thousandths(across.length()),
        }
    }
}

pub(crate) fn thousandths(value: f64) -> f64 {
    (1000.0 * value).round() / 1000.0
}
