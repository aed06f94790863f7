//! The thread that serves the pins.

use std::{
    sync::{atomic::Ordering, mpsc::Sender},
    thread,
    time::{Duration, Instant},
};

use super::{
    shared::{Shared, lock},
    triggers,
};
use crate::{
    base::Fault,
    device::panel::{Gesture, Panel, Pins, Shown},
};

const TICK: Duration = Duration::from_millis(1);
/// Without pins there is only the button's stand-in to serve.
const LAZY_TICK: Duration = Duration::from_millis(10);
/// Inspection that is silent for this long, or for `camera.stall_ms` if that is longer, has stalled.
const STALL_TIME: Duration = Duration::from_secs(5);

/// The fault of an encoder outlasts its cause by this much, so that one which keeps failing does not flicker.
const ENCODER_DOUBT: Duration = Duration::from_secs(1);

pub(super) fn run(shared: &Shared, pins: Pins, gestures: &Sender<Gesture>) {
    let tick = if pins.is_empty() { LAZY_TICK } else { TICK };
    let stall_time = STALL_TIME.max(Duration::from_millis(shared.settings.camera.stall_ms.into()));
    // A recording waits for its reader and its disk, which is no stall unless a line depends on it.
    let can_stall = shared.is_live || !pins.is_empty();
    let mut panel = Panel::new(pins, &shared.settings, Instant::now());
    let mut encoder_trouble: Option<(String, Instant)> = None;
    while !shared.is_stopping() {
        let (counts, now) = (panel.counts(), Instant::now());
        let sensed = panel.sense(now, shared.is_stand_in_pressed.load(Ordering::SeqCst));
        let is_still = {
            let mut state = shared.state();
            state.is_encoder_still &= counts.as_ref().is_ok_and(Vec::is_empty);
            state.is_encoder_still
        };
        let mut pulses = lock(&shared.pulses);
        let trouble = counts.and_then(|counts| pulses.count(&counts)).err();
        if let Some(trouble) = trouble.or_else(|| is_still.then(|| "parts move, and it stands still".to_owned())) {
            pulses.lose_track(now);
            encoder_trouble = Some((trouble, now));
        }
        encoder_trouble.take_if(|trouble| now - trouble.1 > ENCODER_DOUBT);
        let (levels, is_overflowing) = (pulses.tick(now, sensed.is_belt_running), pulses.is_full());
        drop(pulses);
        let is_alive = !can_stall || now - *lock(&shared.heard) < stall_time;
        let mut state = shared.state();
        state.is_key_locked = sensed.is_key_locked;
        let shown = Shown { levels, is_ready: state.is_ready() && is_alive, is_alive, lamps: state.lamps(now).1 };
        drop(state);
        let failure = panel.show(now, &shown);

        shared.set_fault(Fault::EncoderFailed, encoder_trouble.as_ref().map(|trouble| trouble.0.clone()));
        shared.set_fault(Fault::PinsFailed, failure);
        shared.set_fault(Fault::OutputOverflow, is_overflowing.then(String::new));
        shared.set_fault(Fault::InspectionStalled, (!is_alive).then(String::new));
        shared.set_fault(Fault::ButtonStuck, sensed.is_button_stuck.then(String::new));
        for gesture in lock(&shared.stand_in).take(now).into_iter().chain(sensed.gesture) {
            gestures.send(gesture).ok();
        }
        if let Some(edge) = sensed.triggered {
            triggers::request(shared, edge).ok();
        }
        thread::sleep(tick);
    }
}
