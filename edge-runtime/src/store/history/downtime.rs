//! When the station ran, was ready and had faults, and what that adds up to.

use std::{collections::BTreeMap, ops::Range};

use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::History;
use crate::{
    base::{Fault, Result},
    store::database::Database,
};

const MAX_DETAIL_BYTES: usize = 200;

/// A change of the station's state.
pub(crate) enum Transition {
    Start,
    Ready(bool),
    /// With its detail.
    Fault(Fault, String),
    Cleared(Fault),
    Stop,
    /// The clock was stepped by so many milliseconds.
    Clock(i64),
}

/// How long a station did not inspect within a range of time. Each time is in milliseconds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Downtime {
    /// While it ran, and was not ready.
    pub not_ready_ms: i64,
    /// While it did not run. After a power cut, this counts from the last thing that it recorded.
    pub off_ms: i64,
    /// Before the first start that the history knows of.
    pub unknown_ms: i64,
    /// The faults and warnings, the longest first.
    pub faults: Vec<FaultTime>,
    /// When the board's clock was set while the station ran.
    pub clock_steps: Vec<ClockStep>,
}

/// A step of the board's clock. The history's times, from the start before it, have been moved by as much.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ClockStep {
    /// In milliseconds since 1970, by the clock as it was set.
    pub time: i64,
    /// By how many milliseconds. It is negative for a step back.
    pub ms: i64,
}

/// How much of a range of time had one fault.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FaultTime {
    /// The name of a [`Fault`].
    pub fault: String,
    /// How many separate times it was present.
    pub count: u64,
    /// For how many milliseconds in all.
    pub ms: i64,
    /// Its cause at the last of them, as far as that was known.
    pub detail: String,
}

impl Transition {
    pub(super) fn insert(&self, database: &Database, time: i64) -> Result<()> {
        let step;
        let (kind, fault, detail) = match self {
            Self::Start => ("start", "", ""),
            Self::Ready(true) => ("ready", "", ""),
            Self::Ready(false) => ("not-ready", "", ""),
            Self::Fault(fault, detail) => {
                ("fault", fault.name(), &detail[..detail.floor_char_boundary(MAX_DETAIL_BYTES)])
            }
            Self::Cleared(fault) => ("cleared", fault.name(), ""),
            Self::Stop => ("stop", "", ""),
            Self::Clock(milliseconds) => {
                step = milliseconds.to_string();
                ("clock", "", step.as_str())
            }
        };
        let sql = "INSERT INTO transitions (time, kind, fault, detail, after_verdict)
                   VALUES (?1, ?2, ?3, ?4, iif(?2 = 'start', (SELECT coalesce(max(id), 0) FROM verdicts), NULL))";
        database.execute(sql, params![time, kind, fault, detail]).map(drop)
    }
}

/// Moves the times of all that has been recorded since the last start.
pub(super) fn move_since_start(database: &Database, step: i64) -> Result<()> {
    let start = "FROM transitions WHERE kind = 'start' ORDER BY id DESC LIMIT 1";
    let sql = format!("UPDATE verdicts SET time = time + ? WHERE id > (SELECT after_verdict {start})");
    database.execute(&sql, [step])?;
    database
        .execute(&format!("UPDATE transitions SET time = time + ? WHERE id >= (SELECT id {start})"), [step])
        .map(drop)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    Off,
    NotReady,
    Ready,
}

#[derive(Default)]
struct Adder {
    within: Range<i64>,
    /// With the time that it began. `None` before the first that is known.
    condition: Option<(Condition, i64)>,
    /// With the time that each began, and its detail.
    present: BTreeMap<String, (i64, String)>,
    faults: BTreeMap<String, FaultTime>,
    sum: Downtime,
}

impl Adder {
    /// `None` for a span that lies outside the range.
    fn overlap(&self, since: i64, until: i64) -> Option<i64> {
        let length = until.min(self.within.end).saturating_sub(since.max(self.within.start));
        (length > 0 || self.within.contains(&since)).then_some(length.max(0))
    }

    fn enter(&mut self, condition: Condition, time: i64) {
        let Some((last, since)) = self.condition.replace((condition, time)) else {
            self.sum.unknown_ms = self.overlap(i64::MIN, time).unwrap_or(0);
            return;
        };
        let length = self.overlap(since, time).unwrap_or(0);
        match last {
            Condition::Off => self.sum.off_ms += length,
            Condition::NotReady => self.sum.not_ready_ms += length,
            Condition::Ready => {}
        }
    }

    fn clear(&mut self, fault: &str, time: i64) {
        let Some((since, detail)) = self.present.remove(fault) else { return };
        if let Some(length) = self.overlap(since, time) {
            let sum = self.faults.entry(fault.to_owned()).or_default();
            *sum = FaultTime { fault: fault.to_owned(), count: sum.count + 1, ms: sum.ms + length, detail };
        }
    }

    fn stop(&mut self, time: i64) {
        Vec::from_iter(self.present.keys().cloned()).iter().for_each(|fault| self.clear(fault, time));
        self.enter(Condition::Off, time);
    }
}

impl History {
    /// Adds up the faults and the time without inspection. The range must not reach into the future.
    pub fn downtime(&self, within: Range<i64>) -> Result<Downtime> {
        let Some(database) = &self.database else {
            return Ok(Downtime { unknown_ms: within.end.saturating_sub(within.start), ..Downtime::default() });
        };
        let sql = "SELECT id FROM transitions WHERE kind = 'start' AND time <= ? ORDER BY id DESC LIMIT 1";
        let first: i64 = database.value(sql, [within.start])?.unwrap_or(0);
        let sql = "SELECT time, kind, fault, detail, after_verdict FROM transitions WHERE id >= ?1
                   AND id <= coalesce((SELECT min(id) FROM transitions WHERE id >= ?1 AND time >= ?2), id) ORDER BY id";
        let rows: Vec<(i64, String, String, String, Option<i64>)> = database.tuples(sql, [first, within.end])?;
        let (mut adder, mut last) = (Adder { within: within.clone(), ..Adder::default() }, 0);
        for (time, kind, fault, detail, after_verdict) in rows {
            let is_running = adder.condition.is_some_and(|(condition, _)| condition != Condition::Off);
            match kind.as_str() {
                "start" if is_running => {
                    let sql = "SELECT time FROM verdicts WHERE time > ? AND time < ? AND id <= coalesce(?, id)
                               ORDER BY time DESC LIMIT 1";
                    adder.stop(database.value(sql, params![last, time, after_verdict])?.unwrap_or(last));
                    adder.enter(Condition::NotReady, time);
                }
                "start" | "not-ready" => adder.enter(Condition::NotReady, time),
                "ready" => adder.enter(Condition::Ready, time),
                "fault" => drop(adder.present.insert(fault, (time, detail))),
                "cleared" => adder.clear(&fault, time),
                "clock" => {
                    let step = detail.parse().ok().filter(|_| within.contains(&time));
                    adder.sum.clock_steps.extend(step.map(|ms| ClockStep { time, ms }));
                }
                _ => adder.stop(time),
            }
            last = time;
        }
        adder.stop(within.end.max(last));
        let mut faults = Vec::from_iter(adder.faults.into_values());
        faults.sort_by_key(|fault| -fault.ms);
        Ok(Downtime { faults, ..adder.sum })
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{Batch, Note},
        Transition::*,
        *,
    };

    fn batch(turns: impl IntoIterator<Item = (i64, Transition)>) -> Batch {
        Batch {
            notes: turns.into_iter().map(|(time, turn)| Note::Transition(time, turn)).collect(),
            ..Batch::default()
        }
    }

    #[test]
    fn a_step_of_the_clock_hides_no_downtime_and_invents_none() {
        // The board was off from 1000 to 5000, and its clock resumed this far from the truth.
        for error in [-4000, 3000] {
            let folder = tempfile::tempdir().unwrap();
            let mut history = History::open(folder.path()).unwrap();
            let mut stepped = batch([(5200 + error, Ready(false))]);
            stepped.step_clock(-error, 5300);
            let evening = batch([(0, Start), (0, Ready(true)), (1000, Stop)]);
            let morning = batch([(5000 + error, Start), (5010 + error, Ready(true))]);
            for batch in [evening, morning, stepped, batch([(5400, Ready(true))])] {
                history.append(folder.path(), &batch, 1 << 20).unwrap();
            }
            let Downtime { off_ms, not_ready_ms, clock_steps, .. } = history.downtime(0..9000).unwrap();
            assert_eq!((off_ms, not_ready_ms, clock_steps), (4000, 210, vec![ClockStep { time: 5300, ms: -error }]));
        }
    }

    #[test]
    fn faults_stops_and_a_power_cut_add_up_within_any_range() {
        let covered = || Fault(super::Fault::LensCovered, "dark".to_owned());
        let day = [
            (100, Start),
            (110, Ready(true)),
            (200, covered()),
            (200, Ready(false)),
            (260, Cleared(super::Fault::LensCovered)),
            (260, Ready(true)),
            (300, Stop),
            (400, Start),
            (405, Ready(true)),
            (450, covered()),
            (450, Ready(false)),
            // The power was cut.
            (600, Start),
            (601, Ready(true)),
        ];
        let folder = tempfile::tempdir().unwrap();
        let mut history = History::open(folder.path()).unwrap();
        history.append(folder.path(), &batch(day), 1 << 20).unwrap();
        let sum = |within| {
            let Downtime { not_ready_ms, off_ms, faults, .. } = history.downtime(within).unwrap();
            (not_ready_ms, off_ms, faults.first().map(|fault| (fault.count, fault.ms)))
        };
        assert_eq!(sum(0..1000), (76, 250, Some((2, 60))));
        assert_eq!(sum(230..350), (30, 50, Some((1, 30))));
        assert_eq!(sum(500..550), (0, 50, None));
        assert_eq!(sum(700..800), (0, 0, None));
        assert_eq!(
            [0..1000, 20..50, 230..350].map(|within| history.downtime(within).unwrap().unknown_ms),
            [100, 30, 0]
        );
    }
}
