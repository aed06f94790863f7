//! Where the outputs lie along the belt, and what tells its travel.

use serde::Deserialize;

use super::{HOUR_MS, PinSetting, Settings, within};

/// How many chutes a station may have.
pub const MAX_CHUTES: u8 = 8;

/// The `[encoder]` table. With it, distances take the place of the outputs' delays.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EncoderSettings {
    /// Each of its edges is one count.
    pub a: PinSetting,
    /// In quadrature with `a`, which leads while the belt runs forward. Its edges count too.
    pub b: Option<PinSetting>,
    /// How far the belt moves for one count.
    pub mm_per_count: f64,
    /// Where parts go in the picture while the belt runs forward.
    pub runs: Direction,
    /// No part is let through whose centre is nearer than this to one that must not go with it.
    #[serde(default = "usual_clearance")]
    pub clearance_mm: f64,
}

fn usual_clearance() -> f64 {
    20.0
}

/// A way across the picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are the four ways")]
pub enum Direction {
    Right,
    Left,
    Down,
    Up,
}

impl Direction {
    pub(crate) fn vector(self) -> glam::Vec2 {
        match self {
            Self::Right => glam::Vec2::X,
            Self::Left => glam::Vec2::NEG_X,
            Self::Down => glam::Vec2::Y,
            Self::Up => glam::Vec2::NEG_Y,
        }
    }
}

/// One `[[chutes]]` table. They are numbered from 1, in the file's order.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChuteSettings {
    /// It pulses for each part that is sent there.
    pub pin: PinSetting,
    /// From the middle of the picture, with an encoder.
    pub distance_mm: Option<f64>,
    /// From the middle of the region, without one.
    pub delay_ms: Option<u32>,
}

pub(super) fn check(Settings { encoder, chutes, outputs, pins, .. }: &Settings) -> Result<(), String> {
    if chutes.len() > MAX_CHUTES.into() {
        return Err(format!("there are {} chutes, and {MAX_CHUTES} is the most", chutes.len()));
    }
    let distance = |key: &str, distance: Option<f64>| match (encoder, distance) {
        (Some(_), Some(distance)) => within(&format!("{key}.distance_mm"), distance, 1.0..=1e6),
        (Some(_), None) => Err(format!("there is an encoder, so {key}.distance_mm must be set")),
        (None, Some(_)) => Err(format!("{key}.distance_mm needs an [encoder]; without one, set delay_ms")),
        (None, None) => Ok(()),
    };
    if pins.pass.is_some() || pins.reject.is_some() || outputs.distance_mm.is_some() {
        distance("outputs", outputs.distance_mm)?;
    }
    for (number, chute) in (1..).zip(chutes) {
        let key = format!("chutes[{number}]");
        distance(&key, chute.distance_mm)?;
        match (encoder, chute.delay_ms) {
            (None, Some(delay)) => within(&format!("{key}.delay_ms"), delay, 10..=HOUR_MS)?,
            (None, None) => return Err(format!("{key}.delay_ms must be set")),
            (Some(_), Some(_)) => return Err(format!("there is an encoder, so {key} takes no delay_ms")),
            (Some(_), None) => {}
        }
    }
    let Some(encoder) = encoder else { return Ok(()) };
    within("encoder.clearance_mm", encoder.clearance_mm, 1.0..=10_000.0)?;
    // A pulse that is half the clearance late is withheld, so one count must be well within that.
    within("encoder.mm_per_count", encoder.mm_per_count, 0.001..=encoder.clearance_mm / 4.0)
}
