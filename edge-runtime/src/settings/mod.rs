//! What a user may set: a station's settings file, and a program's tuning. `boards/station.toml` shows every key.
//! It may use `base`.

mod camera;
mod console;
mod masks;
mod modbus;
mod mqtt;
mod opcua;
mod pins;
mod sorting;
mod tuning;
pub(crate) mod url;

use std::{
    fmt::{self, Display},
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

pub use camera::{CameraSettings, PixelFormat};
pub use console::ConsoleSettings;
pub use masks::Masks;
#[cfg(feature = "program")]
pub(crate) use modbus::Queueing;
pub use modbus::{ModbusSettings, WordOrder};
pub use mqtt::MqttSettings;
pub use opcua::OpcUaSettings;
#[cfg(all(feature = "gpio", target_os = "linux"))]
pub(crate) use pins::Role;
pub use pins::{Input, Level, Output, PinSetting, PinSettings, Pull};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error as _};
use smart_default::SmartDefault;
pub use sorting::{ChuteSettings, Direction, EncoderSettings, MAX_CHUTES};
pub use tuning::{ThresholdSource, Tuning};
#[doc(hidden)]
pub use url::hide_passwords;

use crate::base::{Error, Result, toml_file};

const FORMAT_VERSION: u32 = 1;
const HOUR_MS: u32 = 3_600_000;

/// A station's settings. Every key is optional.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    version: Option<u32>,
    /// Where frames come from: a path or a URL. A relative path starts at the settings file's folder.
    pub source: Option<PathBuf>,
    /// A model in place of the built-in one. A relative path starts there too.
    pub model: Option<PathBuf>,
    /// The lowest score that names a part, in place of the model's own.
    pub threshold: Option<f64>,
    /// Of two classes that pass a part, one must fit it more than so many times better, or the two are tied.
    pub margin: Option<f64>,
    /// Leaves the parts' size in pixels out of the comparison.
    pub ignore_size: bool,
    /// How far a part may be turned from its views, in degrees either way.
    pub max_turn: Option<f32>,
    /// How far a part's size may be from its nearest view's, in percent.
    pub size_tolerance: Option<f32>,
    /// The region of interest: x, y, width and height in the camera's pixels.
    #[serde(deserialize_with = "four_numbers")]
    pub region: Option<[u32; 4]>,
    /// A thing that is fewer camera pixels across is ignored, unless it is like a class.
    pub smallest_part: Option<u32>,
    /// The same for a line that is longer. Anything thicker is judged, since it may be parts that touch.
    pub largest_part: Option<u32>,
    /// Boxes in which nothing is looked for.
    pub masks: Option<Masks>,
    /// What to ask of the camera, and when to distrust it.
    pub camera: CameraSettings,
    /// When to inspect.
    pub trigger: TriggerSettings,
    /// The timing of the outputs.
    pub outputs: OutputSettings,
    /// Teaching at the station.
    pub teaching: TeachingSettings,
    /// The record of verdicts.
    pub history: HistorySettings,
    /// When to warn of rejects.
    pub warnings: WarningSettings,
    /// The web console and the API.
    pub console: ConsoleSettings,
    /// The GPIO lines.
    pub pins: PinSettings,
    /// What counts the belt's travel.
    pub encoder: Option<EncoderSettings>,
    /// The outputs that parts are sorted to.
    pub chutes: Vec<ChuteSettings>,
    /// The OPC UA server, which is off without its table.
    pub opcua: Option<OpcUaSettings>,
    /// The Modbus TCP server, which is off without its table.
    pub modbus: Option<ModbusSettings>,
    /// The MQTT client, which is off without its table.
    pub mqtt: Option<MqttSettings>,
}

/// What makes the station inspect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TriggerMode {
    /// Each part that crosses the view.
    #[default]
    Picture,
    /// An edge on the trigger pin, or a demand.
    Gpio,
    /// Only a demand.
    Demand,
}

/// The `[trigger]` table.
#[derive(Debug, Clone, Copy, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TriggerSettings {
    /// What makes the station inspect.
    pub mode: TriggerMode,
    /// From the trigger to the picture.
    pub delay_ms: u32,
    /// An edge counts only after the pin has rested this long.
    #[default(5)]
    pub debounce_ms: u32,
    /// A trigger that gets no frame for this long rejects.
    #[default(500)]
    pub timeout_ms: u32,
    /// How many frames of each part are judged, in picture mode.
    #[default(3)]
    pub frames_per_part: u32,
}

/// The `[outputs]` table.
#[derive(Debug, Clone, Copy, SmartDefault, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OutputSettings {
    /// From the frame's capture to the start of its pulse.
    #[default(1000)]
    pub delay_ms: u32,
    /// With an encoder, in place of that: from the middle of the picture to the diverter.
    pub distance_mm: Option<f64>,
    /// The length of a pulse.
    #[default(100)]
    pub width_ms: u32,
    /// From one change of the heartbeat to the next.
    #[default(500)]
    pub heartbeat_ms: u32,
}

/// The `[teaching]` table.
#[derive(Debug, Clone, Copy, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TeachingSettings {
    /// Refuses every change to the library but the command line's.
    pub locked: bool,
    /// How long a press waits for a part.
    #[default(15)]
    pub timeout_s: u32,
}

/// The `[history]` table.
#[derive(Debug, Clone, Copy, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HistorySettings {
    /// The cap on the history's file, in MiB.
    #[default(256)]
    pub max_megabytes: u32,
    /// Also keeps the camera's whole frame of each reject.
    pub keep_frames: bool,
}

/// The `[warnings]` table. 0 turns either off.
#[derive(Debug, Clone, Copy, SmartDefault, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WarningSettings {
    /// So many rejects without a pass between them.
    #[default(10)]
    pub rejects_in_a_row: u32,
    /// Fewer passes than this among the last hundred parts.
    #[default(80)]
    pub min_yield_percent: u32,
}

impl Settings {
    /// Reads and checks a settings file.
    pub fn read(path: &Path) -> Result<Self> {
        let mut settings: Self = toml_file::read(path, FORMAT_VERSION).map_err(|error| match error {
            // The parser quotes the faulty line.
            Error::File { path, reason } => {
                Error::file(path, Vec::from_iter(reason.lines().map(hide_passwords)).join("\n"))
            }
            other => other,
        })?;
        settings.check().map_err(|reason| Error::file(path, reason))?;
        let source =
            settings.source.as_mut().filter(|source| source.as_os_str() != "-" && url::scheme(source).is_none());
        let mqtt_files = settings.mqtt.iter_mut().flat_map(MqttSettings::files_mut);
        let console_files = settings.console.cert_file.iter_mut().chain(&mut settings.console.key_file);
        let opcua_file = settings.opcua.as_mut().map(|opcua| &mut opcua.password_file);
        for file in
            source.into_iter().chain(&mut settings.model).chain(mqtt_files).chain(console_files).chain(opcua_file)
        {
            *file = path.parent().unwrap_or(path).join(&file);
        }
        Ok(settings)
    }

    /// The values that a program may replace.
    pub(crate) fn tuning(&self) -> Tuning {
        let CameraSettings { exposure, gain, white_balance, .. } = self.camera;
        Tuning {
            threshold: self.threshold,
            margin: self.margin,
            max_turn: self.max_turn,
            size_tolerance: self.size_tolerance,
            region: self.region,
            smallest_part: self.smallest_part,
            largest_part: self.largest_part,
            masks: self.masks,
            whole: None,
            parts: None,
            exposure,
            gain,
            white_balance,
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        self.tuning().check()?;
        self.camera.check()?;
        self.console.check()?;
        pins::check(self)?;
        sorting::check(self)?;
        self.opcua.iter().try_for_each(OpcUaSettings::check)?;
        self.modbus.iter().try_for_each(ModbusSettings::check)?;
        self.mqtt.iter().try_for_each(MqttSettings::check)?;
        within("trigger.delay_ms", self.trigger.delay_ms, 0..=HOUR_MS)?;
        within("trigger.debounce_ms", self.trigger.debounce_ms, 0..=10_000)?;
        within("trigger.timeout_ms", self.trigger.timeout_ms, 10..=HOUR_MS)?;
        within("trigger.frames_per_part", self.trigger.frames_per_part, 1..=3)?;
        within("outputs.delay_ms", self.outputs.delay_ms, 10..=HOUR_MS)?;
        within("outputs.width_ms", self.outputs.width_ms, 10..=60_000)?;
        within("outputs.heartbeat_ms", self.outputs.heartbeat_ms, 10..=60_000)?;
        within("teaching.timeout_s", self.teaching.timeout_s, 1..=600)?;
        within("history.max_megabytes", self.history.max_megabytes, 1..=1_000_000)?;
        within("warnings.min_yield_percent", self.warnings.min_yield_percent, 0..=100)?;
        if self.source.is_some() && !self.camera.command.is_empty() {
            return Err("source and camera.command are both set; keep one".to_owned());
        }
        match (self.trigger.mode == TriggerMode::Gpio, self.pins.trigger.is_some()) {
            (true, false) => Err("trigger.mode is \"gpio\", but pins.trigger is not set".to_owned()),
            (false, true) => Err("pins.trigger is set, but trigger.mode is not \"gpio\"".to_owned()),
            _ => Ok(()),
        }
    }
}

/// Written out, so that the source's password stays hidden.
impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        macro_rules! with_fields {
            ($($field:ident),*) => {{
                let Self { source, $($field),* } = self;
                let source = source.as_ref().map(|source| hide_passwords(&source.to_string_lossy()));
                f.debug_struct("Settings").field("source", &source)$(.field(stringify!($field), $field))*.finish()
            }};
        }
        with_fields! {
            version, model, threshold, margin, ignore_size, max_turn, size_tolerance, region, smallest_part,
            largest_part, masks, camera, trigger, outputs, teaching, history, warnings, console, pins, encoder, chutes,
            opcua, modbus, mqtt
        }
    }
}

/// The TOML parser would drop any number after the fourth.
fn four_numbers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<[u32; 4]>, D::Error> {
    let refuse = |numbers| D::Error::custom(format!("region is {numbers:?}; it is x, y, width and height"));
    Option::<Vec<u32>>::deserialize(deserializer)?.map(|numbers| numbers.try_into().map_err(refuse)).transpose()
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("{key} is {value}; it must be from {} to {}", range.start(), range.end()))
}
