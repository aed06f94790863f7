//! The results that wait for the PLC. Each verdict and each of the PLC's triggers makes one, in order.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::{Outcome, Reason};
use crate::settings::Queueing;

#[derive(Default)]
struct Slot {
    /// `None` keeps the place of a trigger's verdict.
    outcome: Option<(Outcome, Instant)>,
    /// The station's number for the PLC's trigger.
    trigger: Option<u64>,
    /// The PLC has moved on, and could take this result for a later part's.
    is_superseded: bool,
}

#[derive(Default)]
pub struct Results {
    settings: Queueing,
    hold_time: Option<Duration>,
    takes_others: bool,
    slots: VecDeque<Slot>,
    /// Results behind the slots that found no room. Only their count is kept, and each is shown as a reject.
    overflowed: u64,
    is_overflowing: bool,
    removed: u64,
    /// Whether the first result has been read. An acknowledgement that comes before that is meant for another.
    is_seen: bool,
    /// With a hold time: when the last result was withdrawn.
    withdrawn: Option<Instant>,
    /// Verdicts that came between [`Self::reserve`] and [`Self::bind`], when the trigger's number was not known.
    early: Option<Vec<(Option<u64>, Outcome)>>,
}

impl Results {
    /// Without `takes_others`, only the PLC's own triggers make results.
    pub fn new(settings: Queueing, takes_others: bool) -> Self {
        let hold_time = settings.hold_ms.map(|hold_ms| Duration::from_millis(hold_ms.into()));
        Self { settings, hold_time, takes_others, ..Self::default() }
    }

    pub fn waiting(&self) -> u64 {
        self.slots.len() as u64 + self.overflowed
    }

    pub fn is_busy(&self) -> bool {
        self.slots.iter().any(|slot| slot.outcome.is_none())
    }

    /// From when the queue fills until it is empty again.
    pub fn is_overflowing(&self) -> bool {
        self.is_overflowing
    }

    pub fn add(&mut self, trigger: Option<u64>, outcome: Outcome, now: Instant) {
        if self.settings.keeps_latest_only {
            self.clear();
            self.push(Some((outcome, now)));
        } else if let Some(early) = &mut self.early {
            early.push((trigger, outcome));
        } else if let Some(slot) = self.slots.iter_mut().find(|slot| trigger.is_some() && slot.trigger == trigger) {
            slot.outcome = Some((outcome, now));
        } else if self.takes_others {
            self.push(Some((outcome, now)));
        }
    }

    /// Keeps a place for a trigger's result. If there is one, [`Self::bind`] must follow.
    pub fn reserve(&mut self, now: Instant) -> bool {
        if self.hold_time.is_some() && self.shown(now).is_some() {
            self.remove_first(now);
        }
        self.slots.iter_mut().for_each(|slot| slot.is_superseded = true);
        self.early = self.push(None).then(Vec::new);
        self.early.is_some()
    }

    /// Gives that place its trigger's number, or with `None` a reject.
    pub fn bind(&mut self, trigger: Option<u64>, now: Instant) {
        if let Some(slot) = self.slots.back_mut() {
            slot.trigger = trigger;
            slot.outcome = trigger.is_none().then_some((Outcome::bare(Some(Reason::TriggerRefused)), now));
        }
        self.early.take().into_iter().flatten().for_each(|(trigger, outcome)| self.add(trigger, outcome, now));
    }

    /// The result that the PLC is to see, with its number.
    pub fn shown(&self, now: Instant) -> Option<(u64, Outcome)> {
        let slot = self.slots.front().filter(|_| self.shown_since().is_some_and(|since| since <= now))?;
        let (mut outcome, came) = slot.outcome.clone()?;
        let is_old = now - came >= Duration::from_millis(self.settings.stale_ms.into());
        if !self.settings.keeps_latest_only && (slot.is_superseded || is_old) {
            outcome.reason.get_or_insert(Reason::Stale);
        }
        Some((self.removed + 1, outcome))
    }

    pub fn mark_seen(&mut self) {
        self.is_seen = true;
    }

    pub fn acknowledge(&mut self, now: Instant) {
        if self.is_seen {
            self.remove_first(now);
        }
    }

    /// Withdraws the results whose hold time is over.
    pub fn advance(&mut self, now: Instant) {
        while let Some(end) = self.shown_since().zip(self.hold_time).map(|(since, hold)| since + hold)
            && end <= now
        {
            self.remove_first(end);
        }
    }

    /// Drops every result. A trigger that is being served will still be answered, with a reject.
    pub fn clear(&mut self) {
        let waiting = self.waiting();
        self.slots.retain_mut(|slot| {
            slot.is_superseded = true;
            slot.outcome.is_none()
        });
        (self.overflowed, self.is_seen) = (0, false);
        self.removed += waiting - self.waiting();
        self.is_overflowing = self.slots.len() >= self.settings.queue;
    }

    fn shown_since(&self) -> Option<Instant> {
        let came = self.slots.front()?.outcome.as_ref()?.1;
        Some(self.withdrawn.zip(self.hold_time).map_or(came, |(withdrawn, rest)| came.max(withdrawn + rest)))
    }

    fn push(&mut self, outcome: Option<(Outcome, Instant)>) -> bool {
        let fits = self.overflowed == 0 && self.slots.len() < self.settings.queue;
        if fits {
            self.slots.push_back(Slot { outcome, ..Slot::default() });
        } else {
            self.overflowed += 1;
        }
        self.is_overflowing |= self.slots.len() >= self.settings.queue;
        fits
    }

    fn remove_first(&mut self, now: Instant) {
        self.slots.pop_front();
        (self.removed, self.is_seen, self.withdrawn) = (self.removed + 1, false, Some(now));
        if self.slots.is_empty() && self.overflowed > 0 {
            self.overflowed -= 1;
            self.slots
                .push_back(Slot { outcome: Some((Outcome::bare(Some(Reason::Overflow)), now)), ..Slot::default() });
        }
        self.is_overflowing &= !self.slots.is_empty();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(settings: &str, takes_others: bool) -> (Results, impl Fn(u64) -> Instant + use<>) {
        let start = Instant::now();
        let settings: crate::settings::ModbusSettings = toml::from_str(settings).unwrap();
        (Results::new(settings.queueing(), takes_others), move |ms| start + Duration::from_millis(ms))
    }

    fn collect(results: &mut Results, now: Instant) -> Vec<(u64, Option<Reason>)> {
        let next = || {
            let (number, outcome) = results.shown(now)?;
            results.mark_seen();
            results.acknowledge(now);
            Some((number, outcome.reason))
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn a_verdict_that_comes_before_its_triggers_number_finds_its_place() {
        for (takes_others, others) in [(false, &[][..]), (true, &[(2, None)])] {
            let (mut results, at) = results("", takes_others);
            assert!(results.reserve(at(0)));
            results.add(Some(6), Outcome::bare(None), at(0));
            results.add(Some(7), Outcome::bare(Some(Reason::Verdict)), at(0));
            results.bind(Some(7), at(0));
            assert_eq!(collect(&mut results, at(0)), [&[(1, Some(Reason::Verdict))], others].concat());
        }
    }

    #[test]
    fn a_refusal_waits_behind_an_earlier_trigger_whose_pass_is_then_stale() {
        let (mut results, at) = results("", false);
        for trigger in [Some(1), None] {
            results.reserve(at(0));
            results.bind(trigger, at(0));
        }
        assert!(results.is_busy() && results.shown(at(0)).is_none());
        results.add(Some(1), Outcome::bare(None), at(1));
        assert_eq!(collect(&mut results, at(1)), [(1, Some(Reason::Stale)), (2, Some(Reason::TriggerRefused))]);
    }

    #[test]
    fn a_pass_grows_stale_and_so_does_one_that_is_judged_after_a_clear() {
        let (mut results, at) = results("stale_ms = 100", true);
        results.add(None, Outcome::bare(None), at(0));
        assert_eq!([99, 100].map(|ms| results.shown(at(ms)).unwrap().1.reason), [None, Some(Reason::Stale)]);
        results.reserve(at(100));
        results.bind(Some(1), at(100));
        results.clear();
        results.add(Some(1), Outcome::bare(None), at(101));
        assert_eq!(collect(&mut results, at(101)), [(2, Some(Reason::Stale))]);
    }

    #[test]
    fn held_results_take_turns_with_a_rest_between_them() {
        let (mut results, at) = results("hold_ms = 100", true);
        (0..2).for_each(|_| results.add(None, Outcome::bare(None), at(0)));
        let shown = [0, 99, 100, 199, 200, 299, 300].map(|ms| {
            results.advance(at(ms));
            results.shown(at(ms)).map_or(0, |(number, _)| number)
        });
        assert_eq!(shown, [1, 1, 0, 0, 2, 2, 0]);

        results.add(None, Outcome::bare(None), at(1000));
        results.reserve(at(1010));
        assert_eq!((results.shown(at(1010)), results.waiting()), (None, 1));
    }

    #[test]
    fn nothing_overtakes_the_results_that_overflowed() {
        let (mut results, at) = results("queue = 2", true);
        (0..3).for_each(|_| results.add(None, Outcome::bare(None), at(0)));
        results.mark_seen();
        results.acknowledge(at(0));
        assert!(results.is_overflowing() && !results.reserve(at(0)));
        let lost = Some(Reason::Overflow);
        assert_eq!(collect(&mut results, at(0)), [(2, Some(Reason::Stale)), (3, lost), (4, lost)]);
        assert!(!results.is_overflowing());
    }
}
