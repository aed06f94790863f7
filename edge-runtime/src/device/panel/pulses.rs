//! The pass and reject pulses of the parts between the camera and the diverter.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::{
    base::{Inspection, Overruling, Withheld},
    settings::OutputSettings,
};

const MAX_IN_FLIGHT: usize = 4096;
/// Starts and stops of the belt that are remembered, since a verdict comes some time after its frame.
const REMEMBERED_CHANGES: usize = 256;

/// What became of a verdict's pulse.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scheduled {
    InTime,
    /// Its moment has passed, so reject pulses at once.
    Late,
    /// There is no room, so nothing pulses.
    Overflow,
}

/// The verdict that a pass pulse is for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Pass {
    number: u64,
    time: i64,
    part_id: Option<u64>,
}

impl Pass {
    pub fn of(&Inspection { passed, number, time, ref answer, .. }: &Inspection) -> Option<Self> {
        passed.then_some(Self { number, time, part_id: answer.main.part_id })
    }

    pub fn withheld(self, cause: Withheld) -> Overruling {
        Overruling { number: self.number, time: self.time, part_id: self.part_id, cause }
    }
}

#[derive(Debug, Clone, Copy)]
struct Pulse {
    /// In the belt's running time.
    due: Duration,
    /// `None` rejects.
    pass: Option<Pass>,
    /// How much longer than usual a reject lasts.
    extra: Duration,
}

/// A moment at which the belt started or stopped.
#[derive(Clone, Copy)]
struct Change {
    at: Instant,
    running_time: Duration,
    is_running: bool,
}

pub(crate) struct Pulses {
    delay: Duration,
    width: Duration,
    /// Never empty.
    belt: VecDeque<Change>,
    /// Soonest first.
    in_flight: VecDeque<Pulse>,
    /// The passes whose pulse has begun, each with its end.
    passing: Vec<(Pass, Instant)>,
    reject_until: Instant,
    /// In the belt's running time, which a stop sets apart from the end of the pulse.
    rejected_part_gone: Duration,
    /// When the parts that have no verdict yet were nearest the middle. Any of them may turn out to be a reject.
    pub undecided: Vec<Instant>,
    /// Passes that were withheld or cut short after their verdict, until somebody takes them.
    pub overruled: Vec<Overruling>,
    /// How many passes have had their whole pulse.
    pub completed: u64,
}

impl Pulses {
    pub fn new(settings: OutputSettings, now: Instant) -> Self {
        Self {
            delay: Duration::from_millis(settings.delay_ms.into()),
            width: Duration::from_millis(settings.width_ms.into()),
            belt: [Change { at: now, running_time: Duration::ZERO, is_running: true }].into(),
            in_flight: VecDeque::new(),
            passing: Vec::new(),
            reject_until: now,
            rejected_part_gone: Duration::ZERO,
            undecided: Vec::new(),
            overruled: Vec::new(),
            completed: 0,
        }
    }

    /// Plans the pulse for the part in the frame that was captured at `captured`.
    pub fn schedule(&mut self, now: Instant, captured: Instant, pass: Option<Pass>) -> Scheduled {
        if self.is_full() {
            return Scheduled::Overflow;
        }
        let (due, present) = (self.running_time(captured) + self.delay, self.running_time(now));
        let is_late = due < present;
        let pulse = Pulse { due: due.max(present), pass: pass.filter(|_| !is_late), extra: Duration::ZERO };
        self.in_flight.insert(self.in_flight.partition_point(|other| other.due <= pulse.due), pulse);
        if is_late { Scheduled::Late } else { Scheduled::InTime }
    }

    /// Rejects a part that has replaced or joined the one that passed in the frame captured at `passed`.
    /// A pass that is still on its way becomes the reject, and lasts until both moments are over.
    pub fn overrule(&mut self, now: Instant, passed: Instant, captured: Instant) -> Scheduled {
        let [due, last] = [passed, captured].map(|moment| self.running_time(moment) + self.delay);
        let Some(pulse) = self.in_flight.iter_mut().find(|pulse| pulse.pass.is_some() && pulse.due == due) else {
            return self.schedule(now, captured, None);
        };
        self.overruled.extend(pulse.pass.map(|pass| pass.withheld(Withheld::Replaced)));
        *pulse = Pulse { due, pass: None, extra: last.saturating_sub(due) };
        Scheduled::InTime
    }

    /// The levels of pass and reject.
    pub fn tick(&mut self, now: Instant, is_belt_running: bool) -> (bool, bool) {
        let present = self.running_time(now);
        if self.belt.back().is_some_and(|last| last.is_running != is_belt_running) {
            self.belt.push_back(Change { at: now, running_time: present, is_running: is_belt_running });
            self.belt.drain(..self.belt.len().saturating_sub(REMEMBERED_CHANGES));
        }
        self.completed += self.passing.extract_if(.., |&mut (_, until)| now >= until).count() as u64;
        while let Some(pulse) = self.in_flight.pop_front_if(|pulse| pulse.due <= present) {
            // The program may have been held up. A pass that began now would open the gate for the next part.
            let lateness = present - pulse.due;
            let mut close_behind = self.in_flight.iter().take_while(|other| other.due < pulse.due + self.width);
            let is_beside =
                |&nearest: &Instant| (self.running_time(nearest) + self.delay).abs_diff(pulse.due) < self.width;
            let is_in_doubt = self.undecided.iter().any(is_beside);
            let has_rejected_neighbour =
                pulse.due < self.rejected_part_gone || close_behind.any(|other| other.pass.is_none());
            match pulse.pass {
                Some(pass) if has_rejected_neighbour => self.overruled.push(pass.withheld(Withheld::RejectedNeighbour)),
                Some(pass) if is_in_doubt => self.overruled.push(pass.withheld(Withheld::UndecidedNeighbour)),
                Some(pass) if lateness <= self.width / 2 => self.passing.push((pass, now + self.width - lateness)),
                late => {
                    self.overruled.extend(self.passing.drain(..).map(|(pass, _)| pass.withheld(Withheld::CutShort)));
                    self.overruled.extend(late.map(|pass| pass.withheld(Withheld::Late)));
                    let length = self.width + pulse.extra;
                    self.reject_until = self.reject_until.max(now + length);
                    self.rejected_part_gone = self.rejected_part_gone.max(present + length);
                }
            }
        }
        (!self.passing.is_empty(), now < self.reject_until)
    }

    /// Gives up the passes that have not had their whole pulse, once the outputs have been dropped.
    pub fn abandon(&mut self, now: Instant) {
        let begun = self.passing.drain(..).filter_map(|(pass, until)| (now < until).then_some(pass));
        let passes = begun.chain(self.in_flight.drain(..).filter_map(|pulse| pulse.pass));
        self.overruled.extend(passes.map(|pass| pass.withheld(Withheld::Stopped)));
    }

    pub fn is_full(&self) -> bool {
        self.in_flight.len() >= MAX_IN_FLIGHT
    }

    /// Whether every pulse is over, or waits for a belt that has stopped.
    pub fn is_idle(&self, now: Instant) -> bool {
        let is_stopped = self.belt.back().is_some_and(|last| !last.is_running);
        let is_over = self.passing.iter().all(|&(_, until)| now >= until) && now >= self.reject_until;
        (self.in_flight.is_empty() || is_stopped) && is_over
    }

    /// How long the belt had run by then. A moment before all that is remembered gives 0, and so a late verdict.
    fn running_time(&self, moment: Instant) -> Duration {
        self.belt.iter().rfind(|change| change.at <= moment).map_or(Duration::ZERO, |change| {
            change.running_time + if change.is_running { moment - change.at } else { Duration::ZERO }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SETTINGS: OutputSettings = OutputSettings { delay_ms: 300, width_ms: 40, heartbeat_ms: 500 };
    const END: u64 = 4000;

    /// When its frame was captured, how long its verdict took, and whether it passes.
    type Part = (u64, u64, bool);

    fn pass(number: u64) -> Option<Pass> {
        Some(Pass { number, ..Pass::default() })
    }

    fn overruled(pulses: &Pulses) -> Vec<(u64, Withheld)> {
        pulses.overruled.iter().map(|each| (each.number, each.cause)).collect()
    }

    /// The outputs at each millisecond.
    fn play(parts: &[Part], is_running: impl Fn(u64) -> bool) -> Vec<(bool, bool)> {
        let start = Instant::now();
        let (mut pulses, at) = (Pulses::new(SETTINGS, start), |ms| start + Duration::from_millis(ms));
        let levels = (0..END).map(|ms| {
            for &(captured, _, passes) in parts.iter().filter(|part| part.0 + part.1 == ms) {
                pulses.schedule(at(ms), at(captured), pass(captured).filter(|_| passes));
            }
            pulses.tick(at(ms), is_running(ms))
        });
        levels.collect()
    }

    fn parts(latency: std::ops::Range<u64>) -> impl Strategy<Value = Vec<Part>> {
        prop::collection::vec((0_u64..1500, latency, prop::bool::weighted(0.7)), 0..25)
    }

    #[test]
    fn a_pass_that_a_frozen_program_would_start_late_becomes_a_reject() {
        let start = Instant::now();
        let mut pulses = Pulses::new(SETTINGS, start);
        assert_eq!(pulses.schedule(start, start, pass(1)), Scheduled::InTime);
        assert_eq!(pulses.tick(start + Duration::from_millis(330), true), (false, true));
        assert_eq!(overruled(&pulses), [(1, Withheld::Late)]);
    }

    #[test]
    fn each_pass_that_the_line_does_not_get_whole_is_named_once_with_its_cause() {
        let start = Instant::now();
        let (mut pulses, at) = (Pulses::new(SETTINGS, start), |ms| start + Duration::from_millis(ms));
        // Each is numbered by its moment. Only the part at 100 gets its whole pulse.
        for captured in [0, 100, 200, 290, 400] {
            pulses.schedule(at(captured), at(captured), pass(captured));
        }
        pulses.schedule(at(20), at(20), None);
        pulses.undecided = vec![at(210)];
        for ms in 300..650 {
            if ms == 600 {
                pulses.schedule(at(ms), at(250), None);
            }
            pulses.tick(at(ms), true);
        }
        pulses.abandon(at(650));
        use Withheld::*;
        assert_eq!(
            overruled(&pulses),
            [(0, RejectedNeighbour), (200, UndecidedNeighbour), (290, CutShort), (400, Stopped)]
        );
    }

    #[test]
    fn a_stop_between_a_stranger_and_its_close_follower_does_not_open_the_gate() {
        let levels = play(&[(0, 0, false), (20, 0, true)], |ms| !(310..900).contains(&ms));
        assert!(levels.iter().all(|levels| !levels.0) && levels[305].1);
    }

    #[test]
    fn a_pass_is_withheld_while_a_part_beside_it_has_no_verdict() {
        for (behind, passes) in [(0, false), (39, false), (40, true)] {
            let start = Instant::now();
            let mut pulses = Pulses::new(SETTINGS, start);
            pulses.schedule(start, start, pass(1));
            pulses.undecided = vec![start + Duration::from_millis(behind)];
            assert_eq!(pulses.tick(start + Duration::from_millis(300), true), (passes, false));
        }
    }

    #[test]
    fn an_overruled_pass_becomes_one_reject_that_covers_both_looks() {
        let start = Instant::now();
        let (mut pulses, at) = (Pulses::new(SETTINGS, start), |ms| start + Duration::from_millis(ms));
        pulses.schedule(at(10), at(0), pass(1));
        pulses.overrule(at(110), at(0), at(100));
        for ms in 110..600 {
            assert_eq!(pulses.tick(at(ms), true), (false, (300..440).contains(&ms)), "at {ms} ms");
        }
        assert_eq!(overruled(&pulses), [(1, Withheld::Replaced)]);
    }

    #[test]
    fn a_belt_that_never_runs_fills_the_queue_and_says_so() {
        let now = Instant::now();
        let mut pulses = Pulses::new(SETTINGS, now);
        assert!((0..MAX_IN_FLIGHT).all(|_| pulses.schedule(now, now, pass(1)) == Scheduled::InTime));
        assert_eq!(pulses.schedule(now, now, pass(1)), Scheduled::Overflow);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn outputs_match_the_plain_definition_whatever_the_order_of_verdicts(parts in parts(0..250)) {
            let covers = |part: &Part, ms: u64| (part.0 + 300..part.0 + 340).contains(&ms);
            let is_clear = |good: &Part| parts.iter().all(|other| other.2 || other.0.abs_diff(good.0) >= 40);
            for (ms, levels) in (0..).zip(play(&parts, |_| true)) {
                let pass = parts.iter().any(|part| part.2 && is_clear(part) && covers(part, ms));
                let reject = parts.iter().any(|part| !part.2 && covers(part, ms));
                prop_assert_eq!(levels, (pass, reject), "at {} ms", ms);
            }
        }

        #[test]
        fn a_late_verdict_rejects_and_pass_never_overlaps_reject(parts in parts(0..600)) {
            let levels = play(&parts, |_| true);
            for &(captured, latency, _) in parts.iter().filter(|part| part.1 > 300) {
                prop_assert!(levels[(captured + latency) as usize..][..40].iter().all(|levels| levels.1));
            }
            for (ms, (pass, reject)) in (0..).zip(levels) {
                let is_earned = parts.iter().any(|part| part.2 && part.1 <= 300 && (part.0 + 300..part.0 + 340).contains(&ms));
                prop_assert!(!pass || (is_earned && !reject), "at {} ms", ms);
            }
        }

        #[test]
        fn stops_lengthen_the_delay_by_just_their_own_time(
            captured in 0_u64..1000, latency in 0_u64..250, stops in prop::collection::vec((0_u64..1500, 1_u64..400), 0..5),
        ) {
            let is_running = |ms: u64| stops.iter().all(|&(from, length)| !(from..from + length).contains(&ms));
            let arrival = (captured..END).filter(|&ms| is_running(ms)).nth(299).unwrap() + 1;
            for (ms, levels) in (0..).zip(play(&[(captured, latency, true)], is_running)) {
                prop_assert_eq!(levels, ((arrival..arrival + 40).contains(&ms), false), "at {} ms", ms);
            }
        }
    }
}
