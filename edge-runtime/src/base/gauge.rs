//! What a gauge has measured.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// For each class: as many as the PLC's registers and the CSV's columns hold.
pub(crate) const MAX_GAUGES: u32 = 8;

/// What a gauge measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum GaugeKind {
    /// The distance between two edges on a line.
    Width,
    /// How many holes an area has.
    Holes,
    /// How far an area's colour is from the views', as ΔE.
    Colour,
    /// How unlike the views an area looks, from 0 to 1.
    Look,
}

impl GaugeKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What a width is given in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Unit {
    /// The camera's pixels.
    Px,
    /// Millimetres.
    Mm,
}

/// The values that pass. A side without a limit is open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tolerance {
    /// The least.
    pub min: Option<f64>,
    /// The most.
    pub max: Option<f64>,
    /// Only a width has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<Unit>,
}

/// One gauge's result for one part.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GaugeReading {
    /// Its place among its class's gauges, from 1. It stays the same when others are removed.
    pub number: u32,
    /// What it measures.
    pub kind: GaugeKind,
    /// `None` if it cannot be measured, or does not apply.
    pub value: Option<f64>,
    /// One that cannot be measured fails, and one that does not apply passes.
    pub passed: bool,
    /// `false` if it was drawn on a face that is turned away.
    pub applies: bool,
    /// The limits in force.
    #[serde(flatten)]
    pub tolerance: Tolerance,
}

impl Tolerance {
    pub(crate) fn holds(&self, value: f64) -> bool {
        self.min.is_none_or(|min| value >= min) && self.max.is_none_or(|max| value <= max)
    }

    /// Whether somebody has set a limit.
    pub(crate) fn is_set(&self) -> bool {
        self.min.or(self.max).is_some()
    }

    /// A value with its unit.
    pub fn words(&self, value: f64) -> String {
        self.unit.map_or_else(|| value.to_string(), |unit| format!("{value} {unit}"))
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.min, self.max) {
            (Some(min), Some(max)) if min == max => write!(f, "exactly {}", self.words(max)),
            (Some(min), Some(max)) => write!(f, "from {min} to {}", self.words(max)),
            (Some(min), None) => write!(f, "at least {}", self.words(min)),
            (None, Some(max)) => write!(f, "at most {}", self.words(max)),
            (None, None) => write!(f, "any value"),
        }
    }
}
