//! The button, the lamps and the line's signals, on any pins that implement `embedded-hal`'s traits.
//!
//! Only the GPIO driver reads a clock: every other call is told the time.

mod button;
#[cfg(all(feature = "gpio", target_os = "linux"))]
mod encoder;
mod gate;
#[cfg(all(feature = "gpio", target_os = "linux"))]
mod gpio;
mod lamps;
mod pins;
mod pulses;
mod travel;

use std::time::{Duration, Instant};

use button::Button;
pub(crate) use button::Gesture;
pub(crate) use gate::Pass;
pub use lamps::Lamps;
pub(crate) use lamps::Signal;
pub use pins::Pins;
pub(crate) use pulses::{Levels, Pulses, Scheduled};
pub use travel::Count;
pub(crate) use travel::Sighting;

pub use crate::settings::{Input, Output};
use crate::settings::{MAX_CHUTES, Settings};

/// What the inputs did since the last call.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Sensed {
    pub gesture: Option<Gesture>,
    /// When the trigger became active.
    pub triggered: Option<Instant>,
    pub is_key_locked: bool,
    pub is_belt_running: bool,
    pub is_button_stuck: bool,
}

/// What the outputs should show.
pub(crate) struct Shown {
    pub levels: Levels,
    pub is_ready: bool,
    /// Whether inspection has been heard from lately. The heartbeat must not outlive it.
    pub is_alive: bool,
    pub lamps: Lamps,
}

pub(crate) struct Panel {
    pins: Pins,
    button: Button,
    trigger_rest: Duration,
    /// Since when the trigger has been inactive. One that is active at the start has made no edge.
    trigger_idle_since: Option<Instant>,
    heartbeat: Duration,
    last_beat: (Instant, bool),
}

impl Panel {
    pub fn new(pins: Pins, settings: &Settings, now: Instant) -> Self {
        Self {
            pins,
            button: Button::new(now),
            trigger_rest: Duration::from_millis(settings.trigger.debounce_ms.into()),
            trigger_idle_since: None,
            heartbeat: Duration::from_millis(settings.outputs.heartbeat_ms.into()),
            last_beat: (now, false),
        }
    }

    /// Reads the inputs. One that cannot be read counts as its safe value.
    pub fn sense(&mut self, now: Instant, is_stand_in_pressed: bool) -> Sensed {
        let is_pressed = self.pins.read(Input::Button).unwrap_or(false);
        // Edges that waited for a held-up program are read in quick succession, and would pass for bouncing.
        let (is_active, edge) = self.pins.read_timed(Input::Trigger).unwrap_or_default();
        let edge = edge.unwrap_or(now);
        let triggered = if is_active {
            self.trigger_idle_since.take().filter(|&since| edge - since >= self.trigger_rest).map(|_| edge)
        } else {
            self.trigger_idle_since.get_or_insert(edge);
            None
        };
        Sensed {
            gesture: self.button.sample(now, is_pressed || is_stand_in_pressed),
            triggered,
            is_key_locked: self.pins.read(Input::Lock).unwrap_or(self.pins.has_input(Input::Lock)),
            is_belt_running: self.pins.read(Input::BeltRunning).unwrap_or(true),
            is_button_stuck: self.button.is_stuck(now),
        }
    }

    pub fn counts(&mut self) -> Result<Vec<Count>, String> {
        self.pins.counts()
    }

    /// Sets the outputs, and returns the first failure of a pin since the last call.
    pub fn show(&mut self, now: Instant, shown: &Shown) -> Option<String> {
        if shown.is_alive && now - self.last_beat.0 >= self.heartbeat {
            self.last_beat = (now, !self.last_beat.1);
        }
        // Whichever falls goes first, so that the two are never active together.
        let mut verdict = [(Output::Pass, shown.levels.pass), (Output::Reject, shown.levels.reject)];
        verdict.sort_by_key(|&(_, is_active)| is_active);
        let others = [
            (Output::Ready, shown.is_ready),
            (Output::Heartbeat, self.last_beat.1),
            (Output::LampTaught, shown.lamps.taught),
            (Output::LampKnown, shown.lamps.known),
            (Output::LampRefused, shown.lamps.refused),
        ];
        let chutes = (0..MAX_CHUTES).map(|bit| (Output::Chute(bit + 1), shown.levels.chutes >> bit & 1 == 1));
        for (output, is_active) in verdict.into_iter().chain(chutes).chain(others) {
            self.pins.write(output, is_active);
        }
        self.pins.take_failure()
    }
}

#[cfg(test)]
mod tests {
    use super::{pins::tests::Wire, *};
    use crate::settings::Level;

    fn idle(is_alive: bool) -> Shown {
        Shown { levels: Levels::default(), is_ready: true, is_alive, lamps: Lamps::default() }
    }

    #[test]
    fn a_bouncing_trigger_fires_once_and_one_that_starts_active_not_at_all() {
        let (wire, start) = (Wire::default(), Instant::now());
        let mut panel =
            Panel::new(Pins::default().input(Input::Trigger, wire.clone(), Level::High), &Settings::default(), start);
        let levels = "111000000101011111101010000000011";
        let fired = (0..).zip(levels.bytes()).filter(|&(ms, level)| {
            wire.set(Some(level == b'1'));
            panel.sense(start + Duration::from_millis(ms), false).triggered.is_some()
        });
        assert_eq!(fired.map(|(ms, _)| ms).collect::<Vec<_>>(), [9, 31]);
    }

    #[test]
    fn edges_that_are_read_late_are_debounced_and_timed_as_they_came() {
        let start = Instant::now();
        let at = move |ms| start + Duration::from_millis(ms);
        let mut edges = (0..).zip([0, 100, 101, 102, 150, 300]).map(move |(index, ms)| (index % 2 == 1, Some(at(ms))));
        let pins = Pins::default().timed_input(Input::Trigger, move || Ok(edges.next().unwrap()), Level::High);
        let mut panel = Panel::new(pins, &Settings::default(), start);
        let fired = (400..406).filter_map(|ms| panel.sense(at(ms), false).triggered);
        assert_eq!(fired.collect::<Vec<_>>(), [at(100), at(300)]);
    }

    #[test]
    fn the_heartbeat_toggles_only_while_inspection_is_alive() {
        let (wire, start) = (Wire::default(), Instant::now());
        let mut panel = Panel::new(
            Pins::default().output(Output::Heartbeat, wire.clone(), Level::High),
            &Settings::default(),
            start,
        );
        let levels = (0..8).map(|step| {
            panel.show(start + Duration::from_millis(500 * step), &idle(step < 4));
            u8::from(wire.get())
        });
        assert_eq!(levels.collect::<Vec<_>>(), [0, 1, 0, 1, 1, 1, 1, 1]);
    }

    #[test]
    fn a_key_that_cannot_be_read_locks_and_is_reported() {
        let (wire, now) = (Wire::default(), Instant::now());
        let mut panel =
            Panel::new(Pins::default().input(Input::Lock, wire.clone(), Level::High), &Settings::default(), now);
        assert_eq!((panel.sense(now, false).is_key_locked, panel.show(now, &idle(true))), (false, None));
        wire.set(None);
        assert!(panel.sense(now, false).is_key_locked);
        assert!(panel.show(now, &idle(true)).unwrap().contains("Lock"));
    }
}
