//! What a station announces.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    base::{ActiveFault, Fault, Inspection, Overruling},
    device::panel::Signal,
    store::library::Class,
    vision::quality::Warning,
};

/// Something that has happened. In JSON, `event` gives its kind.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum Event {
    /// A part, or a trigger, has its verdict.
    Verdict(Box<Inspection>),
    /// The answer to the button, or a view that a front end taught.
    Teaching(Teaching),
    /// A fault or a warning has begun.
    Fault(ActiveFault),
    /// It has ended.
    Cleared { fault: Fault },
    /// The ready output has changed.
    Ready { ready: bool },
    /// The classes, the programs, the lock or the lot have changed, by whatever hand.
    Library,
    /// One frame was of no use.
    FrameLost { reason: String },
    /// A part that had passed did not get its whole pass pulse. It comes after that part's verdict.
    Overruled(Overruling),
    /// The history's records with these ids have been reviewed, or wait for that again.
    Review { records: Vec<i64>, answered: bool },
}

/// How teaching went. In JSON, `outcome` gives its kind.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum Teaching {
    /// The next part will be taught.
    Waiting,
    /// A view is safely on the disk, with these doubts about it.
    Taught { class: Class, warnings: Vec<Warning> },
    /// The part is of this class already, so nothing was taught.
    Known { class: String },
    /// Nothing was taught, for this cause.
    Refused { cause: Refusal, detail: String },
    /// The last teaching, which was of this class, has been taken back.
    Undone { class: String },
    /// The class has learnt its limits from so many parts of the line, of which so many wait for review.
    Settled { class: String, parts: u32, set_aside: usize },
}

/// Why the button taught nothing. The number is the red lamp's count of blinks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// No part came in time, or there is no teaching to undo.
    Nothing = 1,
    /// The part is blurred, or too small to tell.
    Blurred = 2,
    /// The part reaches the edge of the picture.
    CutOff = 3,
    /// The picture's brightness is still changing.
    Unsettled = 4,
    /// Several parts are in view.
    Crowded = 5,
    /// Teaching is locked.
    Locked = 6,
    /// The station has a fault, or its disk has.
    Fault = 7,
}

impl Teaching {
    pub(super) fn refused(cause: Refusal, detail: impl ToString) -> Self {
        Self::Refused { cause, detail: detail.to_string() }
    }

    pub(super) fn signal(&self) -> Signal {
        match self {
            Self::Waiting => Signal::Waiting,
            Self::Taught { warnings, .. }
                if warnings.iter().any(|doubt| matches!(doubt, Warning::LooksLike { .. })) =>
            {
                Signal::LookAlike
            }
            Self::Taught { class, .. } if class.views == 1 => Signal::Taught,
            Self::Taught { .. } => Signal::ViewAdded,
            Self::Settled { .. } => Signal::Taught,
            Self::Known { .. } => Signal::Known,
            Self::Refused { cause, .. } => Signal::Refused { blinks: *cause as u8 },
            Self::Undone { .. } => Signal::Undone,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn amber_joins_green_for_a_look_alike_and_for_no_other_doubt() {
        let lit = |warning: Warning| {
            let taught =
                Teaching::Taught { class: Class { id: 1, name: String::new(), views: 1 }, warnings: vec![warning] };
            taught.signal().lamps(Duration::ZERO).map(|lamps| [lamps.taught, lamps.known])
        };
        assert_eq!(lit(Warning::LooksLike { class: String::new(), score: 0.9 }), Some([true, true]));
        assert_eq!(lit(Warning::OtherSize(2.0)), Some([true, false]));
    }
}
