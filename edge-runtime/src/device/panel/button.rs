//! From a bouncing contact to gestures.

use std::time::{Duration, Instant};

/// A level counts once it has held this long.
const DEBOUNCE: Duration = Duration::from_millis(40);
/// A longer press is a hold.
const HOLD: Duration = Duration::from_millis(1000);
/// A longer rest ends a run of presses.
const REST: Duration = Duration::from_millis(500);
/// A longer hold is a stuck button.
const STUCK: Duration = Duration::from_secs(45);
const UNDO_PRESSES: u32 = 3;

/// Every `Begin` is followed by `Press`, `Undo`, `Run`, `Cancel`, or `Hold` and then `Release` or `Cancel`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gesture {
    /// The first press of a run, at this time. What it means is not known yet, but the part may not wait.
    Begin(Instant),
    /// One short press, or two.
    Press,
    Hold,
    Release,
    /// Exactly three short presses.
    Undo,
    /// Two short presses, and then a long one.
    Run,
    /// Chatter, or a stuck button.
    Cancel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// Nothing counts until the button has rested. A button that is down at the start is no press.
    Ignoring,
    Idle,
    Counting(u32),
    Holding,
    /// It counts only once it is let go, since the button may be stuck.
    HoldingThird,
}

pub(super) struct Button {
    /// The contact's level, and since when.
    raw: (bool, Instant),
    /// The debounced level, and since when.
    steady: (bool, Instant),
    phase: Phase,
}

impl Button {
    pub fn new(now: Instant) -> Self {
        Self { raw: (false, now), steady: (false, now), phase: Phase::Ignoring }
    }

    pub fn sample(&mut self, now: Instant, is_pressed: bool) -> Option<Gesture> {
        if is_pressed != self.raw.0 {
            self.raw = (is_pressed, now);
        }
        let has_changed = self.raw.0 != self.steady.0 && now - self.raw.1 >= DEBOUNCE;
        if has_changed {
            self.steady = self.raw;
        }
        let (is_down, lasted) = (self.steady.0, now - self.steady.1);
        let has_rested = !is_down && !self.raw.0 && now - self.raw.1 >= REST;
        let (phase, gesture) = match self.phase {
            Phase::Ignoring if has_rested => (Phase::Idle, None),
            Phase::Idle if has_changed && is_down => (Phase::Counting(1), Some(Gesture::Begin(self.steady.1))),
            Phase::Counting(presses) if has_changed && is_down => match presses {
                UNDO_PRESSES => (Phase::Ignoring, Some(Gesture::Cancel)),
                _ => (Phase::Counting(presses + 1), None),
            },
            Phase::Counting(UNDO_PRESSES) if is_down && lasted >= HOLD => (Phase::HoldingThird, None),
            Phase::Counting(_) if is_down && lasted >= HOLD => (Phase::Holding, Some(Gesture::Hold)),
            Phase::Counting(UNDO_PRESSES) if has_rested => (Phase::Idle, Some(Gesture::Undo)),
            Phase::Counting(_) if has_rested => (Phase::Idle, Some(Gesture::Press)),
            Phase::Holding if !is_down => (Phase::Ignoring, Some(Gesture::Release)),
            Phase::HoldingThird if !is_down => (Phase::Ignoring, Some(Gesture::Run)),
            Phase::Holding | Phase::HoldingThird if lasted >= STUCK => (Phase::Ignoring, Some(Gesture::Cancel)),
            phase => (phase, None),
        };
        self.phase = phase;
        gesture
    }

    pub fn is_stuck(&self, now: Instant) -> bool {
        self.steady.0 && now - self.steady.1 >= STUCK
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Gesture::*, *};

    /// Plays spans of milliseconds, up and down by turns, with a rest after them. `Begin` is left out of the result.
    fn play(spans: &[u64]) -> Vec<Gesture> {
        let start = Instant::now();
        let levels = spans.iter().enumerate().flat_map(|(index, &ms)| (0..ms).map(move |_| index % 2 == 1));
        let mut button = Button::new(start);
        let samples = (0..).zip(levels.chain([false; 2000]));
        let gestures: Vec<_> =
            samples.filter_map(|(ms, level)| button.sample(start + Duration::from_millis(ms), level)).collect();
        for run in gestures.split_inclusive(|gesture| matches!(gesture, Press | Undo | Run | Cancel | Release)) {
            assert!(
                matches!(run, [Begin(_), Press | Undo | Run | Cancel] | [Begin(_), Hold, Release | Cancel]),
                "{gestures:?}"
            );
        }
        gestures.into_iter().filter(|gesture| !matches!(gesture, Begin(_))).collect()
    }

    /// An even number of short spans, so that the level after them is the one before.
    fn bounce() -> impl Strategy<Value = Vec<u64>> {
        prop::collection::vec([1_u64..6, 1..6], 0..4).prop_map(|pairs| pairs.concat())
    }

    /// A press and the rest after it, bouncing at both ends.
    fn press(down: std::ops::Range<u64>) -> impl Strategy<Value = Vec<u64>> {
        (bounce(), down, bounce(), 60_u64..400)
            .prop_map(|(make, down, part, up)| [make, vec![down], part, vec![up]].concat())
    }

    fn presses(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<u64>> {
        prop::collection::vec(press(60..850), count).prop_map(|presses| [vec![600], presses.concat()].concat())
    }

    #[test]
    fn a_button_that_is_down_at_the_start_does_nothing_until_it_is_pressed_afresh() {
        assert_eq!(play(&[0, 5000]), []);
        assert_eq!(play(&[0, 100, 600, 100]), [Press]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn one_or_two_bouncing_presses_teach_once(spans in presses(1..3)) {
            prop_assert_eq!(play(&spans), [Press]);
        }

        #[test]
        fn three_undo_and_teach_nothing(spans in presses(3..4)) {
            prop_assert_eq!(play(&spans), [Undo]);
        }

        #[test]
        fn two_presses_and_a_hold_are_a_run(before in presses(2..3), hold in press(1100..9000)) {
            prop_assert_eq!(play(&[before, hold].concat()), [Run]);
        }

        #[test]
        fn longer_chatter_does_nothing(spans in presses(4..30)) {
            prop_assert_eq!(play(&spans), [Cancel]);
        }

        #[test]
        fn a_hold_is_one_hold_even_if_the_contact_breaks_on_release(hold in press(1100..9000), after in presses(0..5)) {
            prop_assert_eq!(play(&[&[600], &hold[..], &after[1..]].concat()), [Hold, Release]);
        }

        #[test]
        fn a_button_that_sticks_teaches_at_most_once_and_never_undoes(before in presses(0..6), stuck in press(46_000..50_000)) {
            let gestures = play(&[before, stuck].concat());
            prop_assert!(matches!(gestures[..], [Hold, Cancel] | [Cancel]), "{:?}", gestures);
        }

        #[test]
        fn interference_is_no_press(spikes in prop::collection::vec([1_u64..900, 1..39], 1..60)) {
            prop_assert_eq!(play(&spikes.concat()), []);
        }
    }
}
