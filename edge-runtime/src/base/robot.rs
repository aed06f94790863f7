//! From a camera's pixels to a robot's coordinates.

use glam::DVec2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Freedom, Mapping, Measures, Scale, thousandths};

/// Points lie on a line unless one is this share of their span from it.
const OFF_THE_LINE: f64 = 0.1;
/// No camera's slant makes a pixel this many times longer in one place or direction than in another.
const MAX_STRETCH: f64 = 2.0;
/// No lens bends a place by this share of the points' span.
const MAX_MISS: f64 = 0.05;

/// A place that the station has seen and the robot has touched.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RobotPoint {
    /// In the camera's pixels.
    pub pixel: [f64; 2],
    /// In the robot's frame and unit.
    pub robot: [f64; 2],
}

/// Where a robot takes a part, in its own frame.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pick {
    /// In the unit of the robot's points.
    pub x: f64,
    /// The same.
    pub y: f64,
    /// Where the part's length points, in degrees from the robot's x axis toward its y axis, from 0 to below 360.
    pub angle: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct RobotFrame {
    lens: Option<Mapping>,
    mapping: Mapping,
}

impl RobotFrame {
    /// `None` until three points lie well off one line, in the picture and for the robot. Four also show the camera's
    /// slant, unless a chessboard has shown that.
    pub fn fit(points: &[RobotPoint], scale: Option<Scale>) -> Option<Self> {
        let lens = scale.and_then(|scale| scale.lens).map(|lens| lens.mapping);
        let pairs =
            Vec::from_iter(points.iter().map(|point| [straightened(lens, point.pixel.into()), point.robot.into()]));
        let is_spread = |side: usize| {
            let places = || pairs.iter().map(move |pair| pair[side]);
            let lines = places().flat_map(|from| places().map(move |to| (from, to - from)));
            let longest = lines.max_by(|a, b| a.1.length().total_cmp(&b.1.length()));
            longest.is_some_and(|(from, line)| {
                places().any(|place| line.perp_dot(place - from).abs() > OFF_THE_LINE * line.length_squared())
            })
        };
        let freedom = if lens.is_none() && points.len() > 3 { Freedom::Slant } else { Freedom::Affine };
        Some(Self { lens, mapping: Mapping::fit(&pairs, freedom).filter(|_| is_spread(0) && is_spread(1))? })
    }

    /// Whether one camera could have seen all of them. Three points fit some frame, however wrong one is.
    pub fn is_plausible(points: &[RobotPoint], scale: Option<Scale>) -> bool {
        let apart = |a: [f64; 2], b: [f64; 2]| DVec2::from(a).distance(b.into());
        let pairs =
            points.iter().flat_map(|a| points.iter().map(|b| [apart(a.pixel, b.pixel), apart(a.robot, b.robot)]));
        let [pixels, span] = [0, 1].map(|side| pairs.clone().map(|pair| pair[side]).fold(0.0, f64::max));
        let units = pairs.filter(|pair| pair[0] > OFF_THE_LINE * pixels).map(|pair| pair[1] / pair[0]);
        let fits = |frame: Self| points.iter().all(|point| frame.residual(point) <= MAX_MISS * span);
        units.clone().fold(0.0, f64::max) <= MAX_STRETCH * units.fold(f64::MAX, f64::min)
            && Self::fit(points, scale).is_none_or(fits)
    }

    fn place(&self, pixel: DVec2) -> DVec2 {
        self.mapping.apply(straightened(self.lens, pixel))
    }

    /// How far from where the robot touched a point the frame puts it.
    pub fn residual(&self, point: &RobotPoint) -> f64 {
        thousandths(self.place(point.pixel.into()).distance(point.robot.into()))
    }

    pub fn pick(&self, part: Measures, pixel: [f64; 2]) -> Pick {
        let [x, y] = self.place(pixel.into()).to_array().map(thousandths);
        Pick { x, y, angle: part.mapped(|place| self.place(place)).angle }
    }
}

fn straightened(lens: Option<Mapping>, pixel: DVec2) -> DVec2 {
    lens.map_or(pixel, |lens| lens.apply(pixel))
}
