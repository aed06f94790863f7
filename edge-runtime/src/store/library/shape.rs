//! What a user can draw on a picture of a part.

use glam::Vec2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Error, GaugeKind, Result};

const MAX_DABS: usize = 500;

/// As it is stored, its places are shares of the picture's width and height.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// A line's x and y at one end, and then at the other.
    Width([f32; 4]),
    /// An area's x, y, width and height, as are the next two.
    Holes([f32; 4]),
    /// See [`GaugeKind::Colour`].
    Colour([f32; 4]),
    /// See [`GaugeKind::Look`].
    Look([f32; 4]),
    /// Where good parts differ, as in a date code.
    Ignore(Vec<Dab>),
    /// Where a robot takes the part.
    Pick([f32; 2]),
}

/// What a painted area is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Paint {
    /// Good parts differ there.
    Ignore,
}

/// A round spot of paint on a view's picture.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dab {
    /// What it is for.
    pub paint: Paint,
    /// Its centre, as a share of the picture's width.
    pub x: f32,
    /// The same, of its height.
    pub y: f32,
    /// As a share of the picture's width.
    pub radius: f32,
}

impl Shape {
    /// `None` for what is no gauge.
    pub fn kind(&self) -> Option<GaugeKind> {
        match self {
            Self::Width(_) => Some(GaugeKind::Width),
            Self::Holes(_) => Some(GaugeKind::Holes),
            Self::Colour(_) => Some(GaugeKind::Colour),
            Self::Look(_) => Some(GaugeKind::Look),
            Self::Ignore(_) | Self::Pick(_) => None,
        }
    }

    /// A line's ends, an area's corners clockwise from its top left, or the dabs' centres.
    pub(crate) fn points(&self) -> Vec<Vec2> {
        match *self {
            Self::Width([x, y, to_x, to_y]) => vec![Vec2::new(x, y), Vec2::new(to_x, to_y)],
            Self::Holes([x, y, width, height])
            | Self::Colour([x, y, width, height])
            | Self::Look([x, y, width, height]) => [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y]
                .map(|corner| Vec2::new(x, y) + corner * Vec2::new(width, height))
                .into(),
            Self::Ignore(ref dabs) => dabs.iter().map(|dab| Vec2::new(dab.x, dab.y)).collect(),
            Self::Pick(place) => vec![place.into()],
        }
    }

    /// A gauge or a pick point, once each place has been moved by `offset` and then multiplied by `scale`.
    pub(crate) fn moved(self, offset: Vec2, scale: Vec2) -> Self {
        let place = |x: f32, y: f32| (Vec2::new(x, y) + offset) * scale;
        let area = |[x, y, width, height]: [f32; 4]| [place(x, y).x, place(x, y).y, width * scale.x, height * scale.y];
        match self {
            Self::Width([x, y, to_x, to_y]) => {
                Self::Width([place(x, y).x, place(x, y).y, place(to_x, to_y).x, place(to_x, to_y).y])
            }
            Self::Holes(own) => Self::Holes(area(own)),
            Self::Colour(own) => Self::Colour(area(own)),
            Self::Look(own) => Self::Look(area(own)),
            Self::Pick([x, y]) => Self::Pick(place(x, y).into()),
            Self::Ignore(_) => self,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        // Rounding may take an area's far side just beyond the picture.
        let is_within = |place: &Vec2| place.cmpge(Vec2::ZERO).all() && place.cmple(Vec2::splat(1.001)).all();
        let reason = match self {
            Self::Ignore(dabs) if dabs.len() > MAX_DABS => {
                format!("there are {} dabs, and a view takes {MAX_DABS}", dabs.len())
            }
            Self::Ignore(dabs)
                if !dabs
                    .iter()
                    .flat_map(|dab| [dab.x, dab.y, dab.radius])
                    .all(|share| (0.0..=1.0).contains(&share)) =>
            {
                "a dab's x, y and radius must be from 0 to 1".to_owned()
            }
            _ if !self.points().iter().all(is_within) => "the place reaches too far beyond the part".to_owned(),
            _ => return Ok(()),
        };
        Err(Error::Refused(reason))
    }
}
