//! One place along the belt where parts are let through: the pass and reject outputs, or a chute.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::base::{Inspection, Overruling, Withheld};

/// The verdict that a pass pulse is for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pass {
    pub(super) number: u64,
    pub(super) time: i64,
    pub(super) part_id: Option<u64>,
    pub(super) chute: Option<u8>,
}

impl Pass {
    pub fn of(&Inspection { passed, number, time, chute, ref answer, .. }: &Inspection) -> Option<Self> {
        passed.then_some(Self { number, time, part_id: answer.main.part_id, chute })
    }

    pub(super) fn withheld(self, cause: Withheld) -> Overruling {
        Overruling { number: self.number, time: self.time, part_id: self.part_id, cause }
    }
}

/// A pass whose pulse is over, with the cause if the line did not get it whole.
pub(super) type Ended = (Pass, Option<Withheld>);

#[derive(Debug, Clone, Copy)]
struct Pulse {
    /// In the belt's travel.
    due: i64,
    /// `None` rejects.
    pass: Option<Pass>,
    /// How much further than usual a reject reaches.
    extra: i64,
}

/// The belt at one moment.
pub(super) struct Moment<'a> {
    pub now: Instant,
    pub present: i64,
    pub width: Duration,
    /// How much travel a pulse acts on.
    pub reach: i64,
    /// The places of the parts that have no verdict yet. Any of them may turn out to be a reject.
    pub undecided: &'a [i64],
}

pub(super) struct Gate {
    /// `None` for pass and reject.
    pub chute: Option<u8>,
    /// From the middle of the picture, in the belt's travel.
    distance: i64,
    /// Soonest first.
    in_flight: VecDeque<Pulse>,
    /// The passes whose pulse has begun, each with its end.
    passing: Vec<(Pass, Instant)>,
    reject_until: Instant,
    /// In the belt's travel, which a stop sets apart from the end of the pulse.
    rejected_part_gone: i64,
    pub ended: Vec<Ended>,
}

impl Gate {
    pub fn new(chute: Option<u8>, distance: i64, now: Instant) -> Self {
        let (in_flight, passing, ended) = Default::default();
        Self { chute, distance, in_flight, passing, reject_until: now, rejected_part_gone: i64::MIN, ended }
    }

    /// Whether it opens for this pass. To a chute, a part for any other is as a reject.
    pub fn takes(&self, pass: &Pass) -> bool {
        self.chute.is_none() || self.chute == pass.chute
    }

    pub fn is_past(&self, place: Option<i64>, present: i64) -> bool {
        place.is_none_or(|place| place + self.distance < present)
    }

    pub fn schedule(&mut self, place: Option<i64>, pass: Option<Pass>, present: i64, reach: i64) {
        let due = place.map(|place| place + self.distance);
        // A part that has long gone by a chute is no cause to close it.
        if self.chute.is_some() && due.is_some_and(|due| due + reach <= present) {
            return;
        }
        let due = due.unwrap_or(present).max(present);
        let pulse = Pulse { due, pass: pass.filter(|pass| self.takes(pass)), extra: 0 };
        self.in_flight.insert(self.in_flight.partition_point(|other| other.due <= due), pulse);
    }

    /// Makes a reject of a pass that is still on its way, which then also covers a part at `place`.
    pub fn replace(&mut self, first: Pass, place: Option<i64>) -> bool {
        let is_first = |pulse: &&mut Pulse| pulse.pass.is_some_and(|pass| pass.number == first.number);
        let Some(pulse) = self.in_flight.iter_mut().find(is_first) else { return false };
        self.ended.push((first, Some(Withheld::Replaced)));
        (pulse.pass, pulse.extra) = (None, place.map_or(0, |place| (place + self.distance - pulse.due).max(0)));
        true
    }

    pub fn tick(&mut self, &Moment { now, present, width, reach, undecided }: &Moment) {
        self.ended.extend(self.passing.extract_if(.., |&mut (_, until)| now >= until).map(|(pass, _)| (pass, None)));
        let time_of = |travel: i64| Duration::from_nanos((width.as_nanos() * travel as u128 / reach as u128) as u64);
        while let Some(pulse) = self.in_flight.pop_front_if(|pulse| pulse.due <= present) {
            // The program may have been held up. A pass that began now would open the gate for the next part.
            let lateness = present - pulse.due;
            let mut close_behind = self.in_flight.iter().take_while(|other| other.due < pulse.due + reach);
            let is_in_doubt = undecided.iter().any(|place| (place + self.distance - pulse.due).abs() < reach);
            let has_rejected_neighbour =
                pulse.due < self.rejected_part_gone || close_behind.any(|other| other.pass.is_none());
            match pulse.pass {
                Some(pass) if has_rejected_neighbour => self.ended.push((pass, Some(Withheld::RejectedNeighbour))),
                Some(pass) if is_in_doubt => self.ended.push((pass, Some(Withheld::UndecidedNeighbour))),
                Some(pass) if lateness <= reach / 2 => self.passing.push((pass, now + width - time_of(lateness))),
                late => {
                    self.ended.extend(late.map(|pass| (pass, Some(Withheld::Late))));
                    self.reject_until = self.reject_until.max(now + width + time_of(pulse.extra));
                    self.rejected_part_gone = self.rejected_part_gone.max(present + reach + pulse.extra);
                }
            }
        }
        // A reject has just come, or a belt that backs has brought one back.
        if present < self.rejected_part_gone {
            self.ended.extend(self.passing.drain(..).map(|(pass, _)| (pass, Some(Withheld::CutShort))));
        }
    }

    /// The levels of pass and reject.
    pub fn levels(&self, now: Instant) -> (bool, bool) {
        (!self.passing.is_empty(), now < self.reject_until)
    }

    /// Gives up the passes that have not had their whole pulse.
    pub fn abandon(&mut self, now: Instant, cause: Withheld) {
        self.ended.extend(self.passing.drain(..).map(|(pass, until)| (pass, (now < until).then_some(cause))));
        self.ended.extend(self.in_flight.iter_mut().filter_map(|pulse| Some((pulse.pass.take()?, Some(cause)))));
    }

    pub fn waiting(&self) -> usize {
        self.in_flight.len()
    }

    pub fn is_pulsing(&self, now: Instant) -> bool {
        self.passing.iter().any(|&(_, until)| now < until) || now < self.reject_until
    }
}
