//! The values that both the settings file and a program may set.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Masks;

/// Values that differ from product to product. `None` leaves one to the settings file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// The lowest score that names a part.
    pub threshold: Option<f64>,
    /// Of two classes that pass a part, one must fit it more than so many times better, or the two are tied.
    pub margin: Option<f64>,
    /// How far a part may be turned from its views, in degrees either way.
    pub max_turn: Option<f32>,
    /// How far a part's size may be from its nearest view's, in percent.
    pub size_tolerance: Option<f32>,
    /// The region of interest: x, y, width and height in the camera's pixels.
    pub region: Option<[u32; 4]>,
    /// A thing that is fewer camera pixels across is ignored, unless it is like a class.
    pub smallest_part: Option<u32>,
    /// The same for a line that is longer. Anything thicker is judged, since it may be parts that touch.
    pub largest_part: Option<u32>,
    /// Boxes in which nothing is looked for.
    pub masks: Option<Masks>,
    /// Whether the region of interest is the part, as an assembly in a fixture is.
    pub whole: Option<bool>,
    /// How many parts a trigger must find.
    pub parts: Option<u32>,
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
        // Two limits that were never set together must not leave no size between them.
        let smallest = fallback.smallest_part.filter(|&smallest| self.largest_part.is_none_or(|own| smallest < own));
        let largest = fallback.largest_part.filter(|&largest| self.smallest_part.is_none_or(|own| own < largest));
        Self {
            threshold: self.threshold.or(fallback.threshold),
            margin: self.margin.or(fallback.margin),
            max_turn: self.max_turn.or(fallback.max_turn),
            size_tolerance: self.size_tolerance.or(fallback.size_tolerance),
            region: self.region.or(fallback.region),
            smallest_part: self.smallest_part.or(smallest),
            largest_part: self.largest_part.or(largest),
            masks: self.masks.or(fallback.masks),
            whole: self.whole.or(fallback.whole),
            parts: self.parts.or(fallback.parts),
            exposure: self.exposure.or(fallback.exposure),
            gain: self.gain.or(fallback.gain),
            white_balance: self.white_balance.or(fallback.white_balance),
        }
    }

    /// Every value by its key in JSON, with null for one that is not set.
    #[doc(hidden)]
    pub fn values(&self) -> BTreeMap<String, Value> {
        // By way of text, so that a turn of 12.3 does not become 12.300000190734863.
        serde_json::to_string(self).and_then(|json| serde_json::from_str(&json)).unwrap_or_default()
    }

    /// The same but for these values, of which null unsets one.
    #[doc(hidden)]
    pub fn with(&self, changes: impl IntoIterator<Item = (String, Value)>) -> Result<Self, String> {
        let values = Value::Object(self.values().into_iter().chain(changes).collect());
        serde_json::from_value(values).map_err(|error| format!("tuning: {error}"))
    }

    /// Each key whose values differ, with this one's and the other's.
    #[doc(hidden)]
    pub fn differences(&self, other: &Self) -> Vec<(String, Value, Value)> {
        let pairs = self.values().into_iter().zip(other.values().into_values());
        pairs.map(|((key, own), other)| (key, own, other)).filter(|(_, own, other)| own != other).collect()
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let sides = Self::MIN_REGION_SIDE..=8192;
        if let Some(threshold) = self.threshold.filter(|&threshold| !(threshold > 0.0 && threshold <= 1.0)) {
            return Err(format!("threshold is {threshold}; it must be above 0 and at most 1"));
        }
        self.margin.into_iter().try_for_each(|margin| super::within("margin", margin, 1.0..=100.0))?;
        if let Some(turn) = self.max_turn.filter(|turn| !(0.0..=180.0).contains(turn)) {
            return Err(format!("max_turn is {turn}; it must be from 0 to 180 degrees"));
        }
        if let Some(percent) = self.size_tolerance.filter(|percent| !(1.0..=100.0).contains(percent)) {
            return Err(format!("size_tolerance is {percent}; it must be from 1 to 100 percent"));
        }
        for (key, pixels) in [("smallest_part", self.smallest_part), ("largest_part", self.largest_part)] {
            pixels.into_iter().try_for_each(|pixels| super::within(key, pixels, 1..=8192))?;
        }
        if let Some((smallest, largest)) = self.smallest_part.zip(self.largest_part).filter(|sizes| sizes.0 >= sizes.1)
        {
            return Err(format!("smallest_part is {smallest}; it must be below largest_part, which is {largest}"));
        }
        self.parts.into_iter().try_for_each(|parts| super::within("parts", parts, 1..=100))?;
        if let Some(parts @ 2..) = self.parts.filter(|_| self.whole == Some(true)) {
            return Err(format!("parts is {parts}, but with whole the region is one part"));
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

/// The values that are set, in words.
impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let set = self.values().into_iter().filter(|(_, value)| !value.is_null());
        f.write_str(&Vec::from_iter(set.map(|(key, value)| format!("{} {value}", key.replace('_', " ")))).join(", "))
    }
}

/// Where the threshold in force comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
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
