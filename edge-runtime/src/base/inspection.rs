//! A verdict as it leaves the station.

use std::time::{SystemTime, UNIX_EPOCH};

use schemars::JsonSchema;
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::Answer;

/// A verdict, and what the station did about it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Inspection {
    /// The frame that decided it.
    pub source: String,
    /// For a trigger, the main part is one that rejects, if any does.
    #[serde(flatten)]
    pub answer: Answer,
    /// Whether the part may go on.
    pub passed: bool,
    /// If not, why.
    pub reason: Option<Rejection>,
    /// The id of the class, when the verdict is `known`.
    pub class_id: Option<i64>,
    /// The id of the program that was running.
    pub program: i64,
    /// Counts verdicts from 1 at each start, so that a listener can tell a gap.
    pub number: u64,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// When its frame was taken, in the same way.
    pub captured: i64,
    /// The encoder's count at that moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoder: Option<i64>,
    /// The chute that the program sends it to, if it passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chute: Option<u8>,
    /// The id that the history will give it.
    pub history_id: Option<i64>,
    /// The number of the trigger that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger: Option<u64>,
    /// The id of a part that had passed, and that this one has replaced or joined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overrules: Option<u64>,
    /// The lot that was set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lot: Option<String>,
}

/// Milliseconds since 1970 by the board's clock.
pub(crate) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

impl Inspection {
    pub(crate) fn of(
        number: u64,
        source: String,
        answer: Answer,
        reason: Option<Rejection>,
        program: i64,
        trigger: Option<u64>,
    ) -> Self {
        let (class_id, time) = (answer.main.class_id(), now());
        Self {
            source,
            answer,
            passed: reason.is_none(),
            reason,
            class_id,
            program,
            number,
            time,
            captured: time,
            encoder: None,
            chute: None,
            history_id: None,
            trigger,
            overrules: None,
            lot: None,
        }
    }
}

/// Why a part did not pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Rejection {
    /// The verdict is not `known`.
    Verdict,
    /// The program does not accept the class.
    Program,
    /// The part had reached the diverter before its verdict.
    Late,
    /// The station had a fault.
    Fault,
    /// No frame showed the part whole.
    CutOff,
    /// The trigger found another number of parts than the program demands.
    Count,
    /// Another program had been asked for.
    Changeover,
    /// It passed, and the line did not get that pass. Only the counters and the history give this reason.
    Overruled,
}

impl Rejection {
    /// Every reason.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A verdict that passed, and whose part the outputs then did not let through.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overruling {
    /// The verdict's [`Inspection::number`].
    pub number: u64,
    /// The verdict's [`Inspection::time`].
    pub time: i64,
    /// The id of its main part.
    pub part_id: Option<u64>,
    /// Why.
    pub cause: Withheld,
}

/// Why a pass pulse was withheld, or cut short.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Withheld {
    /// A part within a pulse's width of it was rejected.
    RejectedNeighbour,
    /// Such a part had no verdict yet.
    UndecidedNeighbour,
    /// A second look found another part in its place, or beside it.
    Replaced,
    /// The station was held up until its moment had passed.
    Late,
    /// A reject began during its pulse.
    CutShort,
    /// The station stopped while the part was on its way.
    Stopped,
    /// The encoder failed while the part was on its way.
    LostTrack,
}

impl Withheld {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
