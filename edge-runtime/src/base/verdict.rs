use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoStaticStr;

use super::{GaugeReading, HeatMap, Measures, Pick};

/// What the station makes of a part. Only `Known` may pass.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// One class passes it in every check, and clearly leads.
    Known,
    /// It is like no class, or it fails a check of the class that it is like.
    #[default]
    Unfamiliar,
    /// Two classes are too close to call.
    Ambiguous,
    /// There is no part in the picture.
    Empty,
    /// The picture could not be judged.
    Error,
}

impl Verdict {
    /// Every verdict.
    pub const ALL: &[Self] = &[Self::Known, Self::Unfamiliar, Self::Ambiguous, Self::Empty, Self::Error];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Why a part is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Cause {
    /// It looks like no class, or lies the wrong way round.
    Look,
    /// It has another size, shape, edge, hole, lightness or colour.
    Outline,
    /// It differs from its class in some place.
    Difference,
    /// Another class fits it as well.
    Rival,
    /// It lies on or under another part, or cannot be told apart from one.
    Overlap,
    /// It fails a gauge of its class.
    Gauge,
}

impl Cause {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A verdict and what it rests on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    /// The verdict.
    pub verdict: Verdict,
    /// The class, when the verdict is `Known`.
    pub class: Option<String>,
    /// The most alike class, whenever something was matched.
    pub nearest: Option<String>,
    /// The nearest class's score, from 0 to 1.
    pub score: Option<f64>,
    /// The close look's result against the nearest class, if it was run: 0 for no difference, and 1 at the limit.
    pub difference: Option<f64>,
    /// Each check that was made against that class, by its name. 1 is its limit.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub checks: BTreeMap<&'static str, f32>,
    /// That class's gauges, by their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub gauges: BTreeMap<String, GaugeReading>,
    /// Why a part that was matched is not known.
    pub cause: Option<Cause>,
    /// That cause in words, with the measure and its limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
    /// Whether the part is a mirror image of the nearest class.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub mirrored: bool,
    /// Its place and size in the camera's pixels. A model that judges only whole pictures gives none.
    pub measures: Option<Measures>,
    /// The same in millimetres, once a scale is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measures_mm: Option<Measures>,
    /// Its class's pick point in the camera's pixels, if it is known and one is drawn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pick_pixel: Option<[f64; 2]>,
    /// That point, or else its centre, in a robot's frame, if it is known and a frame is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pick: Option<Pick>,
    /// Where it differs, if the close look was run.
    #[serde(skip)]
    pub heat_map: Option<Arc<HeatMap>>,
    /// The other class, when the verdict is `Ambiguous`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rival: Option<String>,
    /// On a line, the part's id in every output. No other part of this station has it, in any run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part_id: Option<u64>,
    /// The nearest class's id.
    #[serde(skip)]
    pub nearest_id: Option<i64>,
    /// The id of that class's most alike view.
    #[serde(skip)]
    pub nearest_view: Option<i64>,
    /// Whether it is known, and the program passes its class.
    #[serde(skip)]
    pub(crate) is_accepted: bool,
}

impl Decision {
    pub(crate) fn unmatched(verdict: Verdict) -> Self {
        Self { verdict, ..Self::default() }
    }

    /// Makes a decision on a class unfamiliar or ambiguous.
    pub(crate) fn fail(&mut self, cause: Cause, explanation: String) {
        self.verdict = if cause == Cause::Rival { Verdict::Ambiguous } else { Verdict::Unfamiliar };
        (self.is_accepted, self.pick_pixel, self.pick) = (false, None, None);
        (self.class, self.cause, self.explanation) = (None, Some(cause), Some(explanation));
    }

    /// Where a robot would touch it, in the camera's pixels.
    pub fn touched_pixel(&self) -> Option<[f64; 2]> {
        self.pick_pixel.or(self.measures.map(|measures| measures.centre))
    }

    /// The share of its limit that the worst check has reached.
    pub(crate) fn worst_check(&self) -> f32 {
        self.checks.values().copied().fold(0.0, f32::max)
    }

    /// The names of the checks that it has failed.
    pub(crate) fn failed(&self) -> Vec<String> {
        self.checks.iter().filter(|check| *check.1 > 1.0).map(|check| (*check.0).to_owned()).collect()
    }

    /// Makes a decision on a class ambiguous.
    pub(crate) fn tie_with(&mut self, rival: String) {
        self.fail(Cause::Rival, "both fit it equally well".to_owned());
        self.rival = Some(rival);
    }

    /// The id of the class, when the verdict is `Known`.
    pub(crate) fn class_id(&self) -> Option<i64> {
        self.nearest_id.filter(|_| self.verdict == Verdict::Known)
    }
}

/// One part's decision and place.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PartAnswer {
    /// The part's x, y, width and height in source pixels.
    #[serde(rename = "box")]
    pub bounds: [u32; 4],
    /// Whether the picture's edge cuts it off.
    #[serde(skip)]
    pub cut_off: bool,
    /// The decision.
    #[serde(flatten)]
    pub decision: Decision,
}

impl PartAnswer {
    /// The box is in a picture that lies at `origin` in the camera's.
    pub(crate) fn new([x, y, width, height]: [u32; 4], cut_off: bool, origin: [u32; 2], decision: Decision) -> Self {
        Self { bounds: [x + origin[0], y + origin[1], width, height], cut_off, decision }
    }
}

/// The answer about a picture, or about one part on the belt.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// The decision on the main part.
    #[serde(flatten)]
    pub main: Decision,
    /// Every part, the main one first.
    pub parts: Vec<PartAnswer>,
    /// Why the verdict is `Error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl Answer {
    pub(crate) fn of(parts: Vec<PartAnswer>) -> Self {
        let main = parts.first().map_or(Decision::unmatched(Verdict::Empty), |part| part.decision.clone());
        Self { main, parts, error: None }
    }

    /// Whether there is a whole part, and each whole part is of a class that the program accepts.
    pub fn passed(&self) -> bool {
        let mut whole = self.parts.iter().filter(|part| !part.cut_off).peekable();
        whole.peek().is_some() && whole.all(|part| part.decision.is_accepted)
    }

    /// The answer for a picture that could not be judged.
    pub fn failed(error: &crate::base::Error) -> Self {
        Self { main: Decision::unmatched(Verdict::Error), parts: Vec::new(), error: Some(error.to_string()) }
    }
}
