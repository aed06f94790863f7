use serde::Serialize;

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
        Self { verdict, class, nearest, score, rival, part_id, nearest_id, nearest_view, turn, failed }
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
    pub(crate) fn new(bounds: [u32; 4], decision: Decision) -> Self {
        Self { bounds, decision }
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
