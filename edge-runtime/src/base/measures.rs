//! Where a part lies and how large it is, for a robot to pick it by.

use serde::Serialize;

/// The rectangle around a part's outline, in the camera's pixels or in millimetres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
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
    /// Moved by `offset`, then multiplied by `scale`, and rounded to thousandths.
    pub(crate) fn placed(self, offset: [f32; 2], scale: f64) -> Self {
        let round = |value: f64| (1000.0 * value).round() / 1000.0;
        Self {
            centre: [0, 1].map(|axis| round(scale * (self.centre[axis] + f64::from(offset[axis])))),
            angle: round(self.angle.rem_euclid(360.0)) % 360.0,
            length: round(scale * self.length),
            width: round(scale * self.width),
        }
    }
}
