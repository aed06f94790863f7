//! The values that both the settings file and a program may set.

use serde::{Deserialize, Serialize};

/// Values that differ from product to product. `None` leaves one to the settings file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// The lowest score that names a part.
    pub threshold: Option<f64>,
    /// How far a part may be turned from its views, in degrees either way.
    pub max_turn: Option<f32>,
    /// How far a part's size may be from its nearest view's, in percent.
    pub size_tolerance: Option<f32>,
    /// The region of interest: x, y, width and height in the camera's pixels.
    pub region: Option<[u32; 4]>,
    /// The exposure time in the camera's units, usually 100 µs.
    pub exposure: Option<i32>,
    /// The gain in the camera's units.
    pub gain: Option<i32>,
    /// The white balance in kelvin.
    pub white_balance: Option<i32>,
}

impl Tuning {
    const MIN_REGION_SIDE: u32 = 32;

    /// These values, with `fallback`'s in place of those that are not set.
    pub(crate) fn or(self, fallback: Self) -> Self {
        Self {
            threshold: self.threshold.or(fallback.threshold),
            max_turn: self.max_turn.or(fallback.max_turn),
            size_tolerance: self.size_tolerance.or(fallback.size_tolerance),
            region: self.region.or(fallback.region),
            exposure: self.exposure.or(fallback.exposure),
            gain: self.gain.or(fallback.gain),
            white_balance: self.white_balance.or(fallback.white_balance),
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let sides = Self::MIN_REGION_SIDE..=8192;
        if let Some(threshold) = self.threshold.filter(|&threshold| !(threshold > 0.0 && threshold <= 1.0)) {
            return Err(format!("threshold is {threshold}; it must be above 0 and at most 1"));
        }
        if let Some(turn) = self.max_turn.filter(|turn| !(0.0..=180.0).contains(turn)) {
            return Err(format!("max_turn is {turn}; it must be from 0 to 180 degrees"));
        }
        if let Some(percent) = self.size_tolerance.filter(|percent| !(1.0..=100.0).contains(percent)) {
            return Err(format!("size_tolerance is {percent}; it must be from 1 to 100 percent"));
        }
        match self.region {
            Some(region @ [x, y, width, height])
                if x.max(y) > 8192 || !sides.contains(&width) || !sides.contains(&height) =>
            {
                Err(format!("region is {region:?}; it is x, y, width and height, with sides from 32 to 8192"))
            }
            _ => Ok(()),
        }
    }
}

/// Where the threshold in force comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ThresholdSource {
    /// The active program, which overrides the others.
    Program,
    /// The last calibration with this model and this treatment of size.
    Calibration,
    /// The settings file, unless a calibration is stricter.
    Settings,
    /// The model's own.
    Model,
}
