//! The pulses of the parts between the camera and the outputs.

#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use super::{
    Output, Pins,
    gate::{Gate, Moment, Pass},
    travel::{self, Count, MAX_COUNT_RATE, Sighting, Travel},
};
use crate::{
    base::{Overruling, Withheld},
    settings::Settings,
};

const MAX_IN_FLIGHT: usize = 4096;

/// What became of a verdict's pulse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheduled {
    InTime,
    /// Its moment has passed, so reject pulses at once.
    Late,
    /// There is no room, so nothing pulses.
    Overflow,
}

/// Which outputs are active.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Levels {
    pub pass: bool,
    pub reject: bool,
    /// Bit 0 is chute 1.
    pub chutes: u8,
}

pub(crate) struct Pulses {
    width: Duration,
    travel: Travel,
    /// Pass and reject first, if there are such pins.
    gates: Vec<Gate>,
    undecided: Vec<i64>,
    /// Passes that were withheld or cut short after their verdict, until somebody takes them.
    pub overruled: Vec<Overruling>,
    /// How many passes have had their whole pulse, or need none.
    pub completed: u64,
}

impl Pulses {
    pub fn new(settings: &Settings, pins: &Pins, now: Instant) -> Self {
        let gate = |chute, distance_mm: Option<f64>, delay_ms: u32| {
            let delay = travel::of_time(Duration::from_millis(delay_ms.into()));
            Gate::new(chute, distance_mm.map_or(delay, travel::of_distance), now)
        };
        let has_main = pins.has_output(Output::Pass) || pins.has_output(Output::Reject);
        let main = has_main.then(|| gate(None, settings.outputs.distance_mm, settings.outputs.delay_ms));
        let chutes = (1..).zip(&settings.chutes);
        let chutes = chutes.map(|(number, chute)| gate(Some(number), chute.distance_mm, chute.delay_ms.unwrap_or(0)));
        Self {
            width: Duration::from_millis(settings.outputs.width_ms.into()),
            travel: Travel::new(settings.encoder.as_ref(), now),
            gates: main.into_iter().chain(chutes).collect(),
            undecided: Vec::new(),
            overruled: Vec::new(),
            completed: 0,
        }
    }

    /// Plans a part's pulses.
    pub fn schedule(&mut self, now: Instant, seen: impl Into<Sighting>, pass: Option<Pass>) -> Scheduled {
        if self.is_full() {
            return Scheduled::Overflow;
        }
        let (place, present) = (self.travel.place(seen.into()), self.travel.present(now));
        let is_late =
            self.gates.iter().any(|gate| gate.takes(&pass.unwrap_or_default()) && gate.is_past(place, present));
        let (pass, reach) = (pass.filter(|_| !is_late), self.travel.reach(now, self.width));
        self.gates.iter_mut().for_each(|gate| gate.schedule(place, pass, present, reach));
        self.completed += u64::from(pass.is_some_and(|pass| self.last_word(&pass).is_none()));
        if is_late { Scheduled::Late } else { Scheduled::InTime }
    }

    /// Rejects a part that has replaced or joined the one that had the pass `first`.
    /// A pass that is still on its way becomes the reject, and lasts until both parts have gone by.
    pub fn overrule(&mut self, now: Instant, first: Pass, seen: impl Into<Sighting>) -> Scheduled {
        let (place, present) = (self.travel.place(seen.into()), self.travel.present(now));
        let (reach, is_full) = (self.travel.reach(now, self.width), self.is_full());
        for gate in &mut self.gates {
            if !gate.replace(first, place) && !is_full {
                gate.schedule(place, None, present, reach);
            }
        }
        // Without a pulse, it is a PLC that takes the pass back.
        self.overruled.extend(self.last_word(&first).is_none().then(|| first.withheld(Withheld::Replaced)));
        self.account();
        Scheduled::InTime
    }

    /// The parts that have no verdict yet.
    pub fn set_undecided(&mut self, parts: impl IntoIterator<Item = impl Into<Sighting>>) {
        self.undecided = parts.into_iter().filter_map(|seen| self.travel.place(seen.into())).collect();
    }

    /// Takes the encoder's counts. An error says why they cannot be trusted.
    pub fn count(&mut self, counts: &[Count]) -> Result<(), String> {
        match counts.iter().filter(|&&count| !self.travel.count(count)).count() {
            0 => Ok(()),
            _ => Err(format!("it gives more than {MAX_COUNT_RATE} counts a second")),
        }
    }

    /// The encoder's count at some recent moment.
    pub fn count_at(&self, moment: Instant) -> Option<i64> {
        self.travel.count_at(moment)
    }

    pub fn tick(&mut self, now: Instant, is_belt_running: bool) -> Levels {
        self.travel.set_running(now, is_belt_running);
        let (present, reach) = (self.travel.present(now), self.travel.reach(now, self.width));
        let moment = Moment { now, present, width: self.width, reach, undecided: &self.undecided };
        let mut levels = Levels::default();
        for gate in &mut self.gates {
            gate.tick(&moment);
            match gate.chute {
                Some(number) => levels.chutes |= u8::from(gate.levels(now).0) << (number - 1),
                None => (levels.pass, levels.reject) = gate.levels(now),
            }
        }
        self.account();
        levels
    }

    /// Gives up the passes that have not had their whole pulse, once the outputs have been dropped.
    pub fn abandon(&mut self, now: Instant) {
        self.give_up(now, Withheld::Stopped);
    }

    /// The same for when the encoder has failed, and nobody knows where the parts are.
    pub fn lose_track(&mut self, now: Instant) {
        self.travel.forget(now);
        self.give_up(now, Withheld::LostTrack);
    }

    pub fn is_full(&self) -> bool {
        self.gates.iter().any(|gate| gate.waiting() >= MAX_IN_FLIGHT)
    }

    /// Whether every pulse is over, or waits for a belt that may never bring it.
    pub fn is_idle(&self, now: Instant) -> bool {
        self.gates.iter().all(|gate| (gate.waiting() == 0 || !self.travel.is_running()) && !gate.is_pulsing(now))
    }

    fn give_up(&mut self, now: Instant, cause: Withheld) {
        self.gates.iter_mut().for_each(|gate| gate.abandon(now, cause));
        self.account();
    }

    /// The gate whose pulse the counters and the history follow: a part's chute, or else pass.
    fn last_word(&self, pass: &Pass) -> Option<usize> {
        self.gates.iter().rposition(|gate| gate.takes(pass))
    }

    fn account(&mut self) {
        for gate in 0..self.gates.len() {
            for (pass, cause) in std::mem::take(&mut self.gates[gate].ended) {
                if self.last_word(&pass) == Some(gate) {
                    self.completed += u64::from(cause.is_none());
                    self.overruled.extend(cause.map(|cause| pass.withheld(cause)));
                }
            }
        }
    }
}
