//! Gestures that a front end has recognised itself. A slow link would stretch three presses into three teachings.

use std::{
    mem,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    base::{Error, Result},
    device::panel::Gesture,
};

/// A gesture that is not followed up for this long is given up, as when a phone goes out of range.
const BEGIN_TIME: Duration = Duration::from_secs(15);
const HOLD_TIME: Duration = Duration::from_secs(3);

/// One step of a gesture on a stand-in for the button.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ButtonGesture {
    /// The button has gone down, and the part in view is the one that is meant.
    Begin,
    /// That was one press, or two.
    Press,
    /// That is a hold. It ends after 3 s unless this is sent again.
    Hold,
    /// The hold has ended.
    Release,
    /// That was three presses.
    Undo,
    /// That was nothing.
    Cancel,
    /// That was two presses and a hold.
    Run,
}

#[derive(Default)]
pub(super) struct StandIn {
    /// The last step of a gesture that has not ended, and when it lapses.
    open: Option<(ButtonGesture, Instant)>,
    recognised: Vec<Gesture>,
}

impl StandIn {
    pub fn obey(&mut self, step: ButtonGesture, now: Instant) -> Result<()> {
        use ButtonGesture::*;
        let (gestures, lasts): (&[Gesture], _) = match (self.open.map(|open| open.0), step) {
            (None, Begin) => (&[Gesture::Begin(now)], Some(BEGIN_TIME)),
            (Some(_), Begin) => (&[Gesture::Cancel, Gesture::Begin(now)], Some(BEGIN_TIME)),
            (Some(Begin), Press) => (&[Gesture::Press], None),
            (Some(Begin), Undo) => (&[Gesture::Undo], None),
            (Some(Begin), Run) => (&[Gesture::Run], None),
            (Some(Begin), Hold) => (&[Gesture::Hold], Some(HOLD_TIME)),
            (Some(Hold), Hold) => (&[], Some(HOLD_TIME)),
            (Some(Hold), Release) => (&[Gesture::Release], None),
            (Some(_), Cancel) => (&[Gesture::Cancel], None),
            (None, Release | Cancel) => (&[], None),
            _ => return Err(Error::Refused("that press has lapsed, or never began; press again".to_owned())),
        };
        self.recognised.extend(gestures);
        self.open = lasts.map(|time| (step, now + time));
        Ok(())
    }

    /// The gestures since the last call.
    pub fn take(&mut self, now: Instant) -> Vec<Gesture> {
        let lapsed = self.open.take_if(|open| now >= open.1);
        let end = |(step, _)| if step == ButtonGesture::Hold { Gesture::Release } else { Gesture::Cancel };
        self.recognised.extend(lapsed.map(end));
        mem::take(&mut self.recognised)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gesture_that_is_not_followed_up_ends_and_its_late_step_is_refused() {
        let (mut button, start) = (StandIn::default(), Instant::now());
        button.obey(ButtonGesture::Begin, start).unwrap();
        assert_eq!(button.take(start + BEGIN_TIME), [Gesture::Begin(start), Gesture::Cancel]);
        assert!(button.obey(ButtonGesture::Press, start + BEGIN_TIME).is_err());

        for step in [ButtonGesture::Begin, ButtonGesture::Hold, ButtonGesture::Hold] {
            button.obey(step, start).unwrap();
        }
        assert_eq!(button.take(start), [Gesture::Begin(start), Gesture::Hold]);
        assert_eq!(button.take(start + HOLD_TIME), [Gesture::Release]);
    }
}
