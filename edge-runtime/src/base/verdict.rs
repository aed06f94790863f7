use std::sync::Arc;

use serde::Serialize;

use super::{HeatMap, Measures};

/// What the station makes of a part. Only `Known` may pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// One class reaches the threshold and clearly leads.
    Known,
    /// No class reaches the threshold.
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
        match self {
            Self::Known => "known",
            Self::Unfamiliar => "unfamiliar",
            Self::Ambiguous => "ambiguous",
            Self::Empty => "empty",
            Self::Error => "error",
        }
    }
}

/// What a part must get through to be known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Its score against the nearest class reaches the threshold.
    Look,
    /// It lies within the largest turn.
    Turn,
    /// Its size is within the tolerance.
    Size,
    /// No other class fits it as well.
    Rival,
    /// Its length, width and lightness are within the class's limits.
    Outline,
    /// It is like the class's views in every place.
    Difference,
}

/// Why a part is not known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cause {
    /// It looks like no class, or lies the wrong way round.
    Look,
    /// It has another size or lightness.
    Outline,
    /// It differs from its class in some place.
    Difference,
    /// Another class fits it as well.
    Rival,
}

impl Cause {
    /// Every cause.
    pub const ALL: &[Self] = &[Self::Look, Self::Outline, Self::Difference, Self::Rival];

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Look => "look",
            Self::Outline => "outline",
            Self::Difference => "difference",
            Self::Rival => "rival",
        }
    }
}

/// A verdict and what it rests on.
#[derive(Debug, Clone, PartialEq, Serialize)]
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
    /// The rotation of that view that fits best, in degrees.
    #[serde(skip)]
    pub turn: Option<f32>,
    /// The first check that the part failed against that class.
    #[serde(skip)]
    pub failed: Option<Check>,
}

impl Decision {
    pub(crate) fn unmatched(verdict: Verdict) -> Self {
        let (class, nearest, score, rival, part_id, nearest_id, nearest_view, turn, failed) = Default::default();
        let (difference, cause, explanation, mirrored, heat_map, measures, measures_mm) = Default::default();
        Self {
            verdict,
            class,
            nearest,
            score,
            difference,
            cause,
            explanation,
            mirrored,
            heat_map,
            measures,
            measures_mm,
            rival,
            part_id,
            nearest_id,
            nearest_view,
            turn,
            failed,
        }
    }

    /// Makes a decision on a class unfamiliar or ambiguous, for a check that it has failed.
    pub(crate) fn fail(&mut self, check: Check, explanation: String) {
        let cause = match check {
            Check::Look | Check::Turn => Cause::Look,
            Check::Size | Check::Outline => Cause::Outline,
            Check::Difference => Cause::Difference,
            Check::Rival => Cause::Rival,
        };
        self.verdict = if cause == Cause::Rival { Verdict::Ambiguous } else { Verdict::Unfamiliar };
        (self.class, self.failed, self.cause, self.explanation) = (None, Some(check), Some(cause), Some(explanation));
    }

    /// Makes a decision on a class ambiguous.
    pub(crate) fn tie_with(&mut self, rival: String) {
        self.fail(Check::Rival, "both fit it equally well".to_owned());
        self.rival = Some(rival);
    }

    /// The id of the class, when the verdict is `Known`.
    pub(crate) fn class_id(&self) -> Option<i64> {
        self.nearest_id.filter(|_| self.verdict == Verdict::Known)
    }
}

/// One part's decision and place.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PartAnswer {
    /// The part's x, y, width and height in source pixels.
    #[serde(rename = "box")]
    pub bounds: [u32; 4],
    /// The decision.
    #[serde(flatten)]
    pub decision: Decision,
}

impl PartAnswer {
    /// The decision's measures are from the part's centre, and the part's picture lies at `origin` in the camera's.
    pub(crate) fn new(
        part: ([u32; 4], [f32; 2]),
        origin: [u32; 2],
        mm_per_pixel: Option<f64>,
        decision: Decision,
    ) -> Self {
        let ([x, y, width, height], centre) = part;
        let centre = [0, 1].map(|axis| centre[axis] + origin[axis] as f32);
        let placed = |scale: f64| decision.measures.map(|measures| measures.placed(centre, scale));
        let (measures, measures_mm) = (placed(1.0), mm_per_pixel.and_then(placed));
        Self {
            bounds: [x + origin[0], y + origin[1], width, height],
            decision: Decision { measures, measures_mm, ..decision },
        }
    }
}

/// The answer about a picture, or about one part on the belt.
#[derive(Debug, Clone, PartialEq, Serialize)]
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

    /// The answer for a picture that could not be judged.
    pub fn failed(error: &crate::base::Error) -> Self {
        Self { main: Decision::unmatched(Verdict::Error), parts: Vec::new(), error: Some(error.to_string()) }
    }
}
