//! What a calibration is asked, and what it answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Share;

/// How to calibrate.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CalibrateOptions {
    /// The share of strangers that may pass, below 0.5. At 0, none of the given ones does.
    pub strangers_passed: f64,
    /// Measures, and changes nothing.
    pub dry_run: bool,
    /// Applies the threshold in spite of an [`Objection`].
    pub force: bool,
}

impl Default for CalibrateOptions {
    fn default() -> Self {
        Self { strangers_passed: 0.01, dry_run: false, force: false }
    }
}

/// What a calibration found.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct CalibrationReport {
    /// The share of strangers that was asked for.
    pub target: f64,
    /// Whether the strangers are worth enough independent pictures to show so low a share.
    pub supported: bool,
    /// How many that takes.
    pub independent_needed: usize,
    /// At the threshold of the last calibration that fits, or else the model's.
    pub before: Figures,
    /// At the threshold that was found.
    pub found: Figures,
    /// Why that is applied only by force.
    pub objection: Option<Objection>,
    /// Whether it was stored.
    pub applied: bool,
    /// The few kinds of stranger that hold the threshold up, most alike first.
    pub closest_strangers: Vec<ClosestStranger>,
    /// The folders that name no taught class.
    pub untaught: Vec<String>,
    /// How many pictures are views, and were judged without them.
    pub already_taught: usize,
    /// Why each picture that could not be used was not.
    pub unread: Vec<String>,
    /// What the person should know, in words.
    pub warnings: Vec<String>,
}

/// What one threshold does to the pictures.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Figures {
    /// The threshold.
    pub threshold: f64,
    /// Strangers that are known as any class.
    pub strangers_passed: Share,
    /// Good parts that are known as their own class. `None` if no picture could stand for one.
    pub good_accepted: Option<Share>,
}

/// Why a threshold is applied only by force.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Objection {
    /// It is lower than before, and there are too few strangers to trust it.
    ThinEvidence,
    /// It accepts none of the good parts.
    NoGoodParts,
}

/// A kind of stranger, at its best try.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ClosestStranger {
    /// Its folder or its class.
    pub stranger: String,
    /// The class that it is most like.
    pub nearest: String,
    /// Its score there.
    pub score: f64,
}
