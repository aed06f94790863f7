//! The report on a range of time or a lot, and the same verdicts as CSV. The console and the command line share both.

mod html;
mod sign_off;
pub mod spreadsheet;
mod tables;
mod widths;

use std::{collections::BTreeMap, ops::Range, path::Path};

pub use html::Style;
use jiff::{
    Timestamp,
    tz::{TimeZone, TimeZoneDatabase},
};
use schemars::JsonSchema;
use serde::Serialize;
pub use sign_off::SignOffSheet;
use widths::{Width, Widths};

use crate::{
    base::{Error, Rejection, Result, Verdict, now},
    interfaces::console::host_name,
    store::{
        history::{Downtime, History, Record, Scope},
        library::{Change, Library, canonical_name, programs},
    },
};

const FORMAT_VERSION: u32 = 2;
const MAX_PICTURES: usize = 48;
const MAX_CHANGES: u32 = 200;
const MAX_STEPS: i64 = 48;
const MINUTE: i64 = 60_000;
/// In minutes. Beyond the last, a step is some whole days.
const STEPS: [i64; 9] = [1, 5, 15, 30, 60, 120, 360, 720, 1440];

/// Times are milliseconds since 1970.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    version: u32,
    station: Option<String>,
    /// The name of the time zone that the steps and the words follow.
    zone: String,
    from: i64,
    to: i64,
    lot: Option<String>,
    #[serde(flatten)]
    total: Tally,
    /// The share that passed.
    #[serde(rename = "yield")]
    share_passed: Option<f64>,
    /// Of parts that were known, by the names that their classes had then.
    classes: BTreeMap<String, Tally>,
    programs: BTreeMap<String, Tally>,
    lots: BTreeMap<String, Tally>,
    /// Of rejects: the reason, or the verdict where that is the reason.
    causes: BTreeMap<String, u64>,
    /// Of passes that were overruled.
    withheld: BTreeMap<String, u64>,
    step_ms: i64,
    steps: Vec<Step>,
    widths: Vec<Width>,
    downtime: Downtime,
    change_count: u32,
    changes: Vec<Change>,
    /// The newest that still have their picture.
    rejects: Vec<Record>,
    /// Verdicts of the range from before this time have given way to the history's cap.
    pruned_until: Option<i64>,
    #[serde(skip)]
    pictures: Vec<Vec<u8>>,
    #[serde(skip)]
    time_zone: TimeZone,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
struct Tally {
    passed: u64,
    rejected: u64,
    /// Among those that were rejected.
    overruled: u64,
}

#[derive(Serialize, JsonSchema)]
struct Step {
    time: i64,
    #[serde(flatten)]
    tally: Tally,
}

impl Tally {
    fn add(&mut self, record: &Record) {
        *(if record.passed { &mut self.passed } else { &mut self.rejected }) += 1;
        self.overruled += u64::from(record.overruled.is_some());
    }

    fn parts(self) -> u64 {
        self.passed + self.rejected
    }
}

/// Checks what a user has asked for.
pub fn scope(from: Option<i64>, to: Option<i64>, lot: Option<&str>) -> Result<Scope> {
    if let Some(time) = from.into_iter().chain(to).find(|&time| Timestamp::from_millisecond(time).is_err()) {
        return Err(Error::Refused(format!("{time} is no time in milliseconds since 1970")));
    } else if from.zip(to).is_some_and(|(from, to)| from >= to) {
        return Err(Error::Refused("the range must end after it begins".to_owned()));
    }
    Ok(Scope { from, to, lot: lot.map(canonical_name).transpose()? })
}

/// A zone such as `Europe/Berlin`, or else the board's own.
pub fn time_zone(name: Option<&str>) -> Result<TimeZone> {
    let Some(name) = name else { return Ok(TimeZone::try_system().unwrap_or(TimeZone::UTC)) };
    // Debian 13 keeps older names, which browsers still send, in a package of their own.
    TimeZone::get(name)
        .or_else(|_| TimeZoneDatabase::bundled().get(name))
        .map_err(|_| Error::Refused(format!("this board knows no time zone named {name:?}")))
}

impl Report {
    /// Reads a data folder a page at a time, beside any station that runs in it.
    pub fn of(folder: &Path, scope: &Scope, time_zone: TimeZone) -> Result<Self> {
        let (library, history) = (Library::open_existing(folder)?, History::open(folder)?);
        let mut reading = history.begin_reading(scope)?;
        let Range { start: from, end: to } = range(scope, reading.times());
        let (step_ms, steps) = empty_steps(from..to, &time_zone);
        let (change_count, changes) = library.changes_within(from..to, MAX_CHANGES)?;
        let earliest = if scope.lot.is_some() { from } else { scope.from.unwrap_or(i64::MIN) };
        let mut report = Self {
            version: FORMAT_VERSION,
            station: host_name(),
            zone: time_zone.iana_name().map_or_else(|| format!("UTC{}", local(from, &time_zone, "%:z")), str::to_owned),
            from,
            to,
            lot: scope.lot.clone(),
            total: Tally::default(),
            share_passed: None,
            classes: BTreeMap::new(),
            programs: BTreeMap::new(),
            lots: BTreeMap::new(),
            causes: BTreeMap::new(),
            withheld: BTreeMap::new(),
            step_ms,
            steps,
            widths: Vec::new(),
            downtime: history.downtime(from..to)?,
            change_count,
            changes,
            rejects: Vec::new(),
            pruned_until: history.pruned_until()?.filter(|&oldest| earliest <= oldest),
            pictures: Vec::new(),
            time_zone,
        };
        let programs =
            BTreeMap::from_iter(programs::all(&library)?.into_iter().map(|program| (program.id, program.name)));
        let mut widths = Widths::default();
        loop {
            let page = history.next_page(&mut reading)?;
            if page.is_empty() {
                break;
            }
            for record in page {
                report.add(&record, &programs);
                widths.add(&record, report.step_of(&record));
                if !record.passed && record.has_picture && report.rejects.len() < MAX_PICTURES {
                    match history.picture(record.id) {
                        // The cap on the history has just taken it.
                        Err(Error::NoSuchId { .. }) => continue,
                        picture => report.pictures.push(picture?),
                    }
                    report.rejects.push(record);
                }
            }
        }
        let total = report.total;
        report.widths = widths.finish(report.steps.len());
        Ok(Self { share_passed: (total.parts() > 0).then(|| total.passed as f64 / total.parts() as f64), ..report })
    }

    /// `programs` names those of verdicts that kept no name.
    fn add(&mut self, record: &Record, programs: &BTreeMap<i64, String>) {
        self.total.add(record);
        let program = record.program_name.as_ref().or(programs.get(&record.program)).cloned();
        self.programs.entry(program.unwrap_or_else(|| format!("program {}", record.program))).or_default().add(record);
        let class = record.nearest.as_ref().filter(|_| record.verdict == Verdict::Known.name());
        for (tallies, name) in [(&mut self.classes, class), (&mut self.lots, record.lot.as_ref())] {
            name.into_iter().for_each(|name| tallies.entry(name.clone()).or_default().add(record));
        }
        for (counts, name) in [(&mut self.causes, cause(record)), (&mut self.withheld, record.overruled.as_deref())] {
            name.into_iter().for_each(|name| *counts.entry(name.to_owned()).or_default() += 1);
        }
        let step = self.step_of(record);
        self.steps.get_mut(step).into_iter().for_each(|step| step.tally.add(record));
    }

    fn step_of(&self, record: &Record) -> usize {
        (self.steps.first().map_or(0, |first| record.time.saturating_sub(first.time)) / self.step_ms) as usize
    }
}

fn cause(record: &Record) -> Option<&str> {
    record.reason.as_deref().map(|reason| if reason == Rejection::Verdict.name() { &record.verdict } else { reason })
}

/// A lot lasts from its first verdict to its last. Any other range ends at the present, or at a verdict that a wrong
/// clock has put beyond it.
fn range(scope: &Scope, verdicts: Option<Range<i64>>) -> Range<i64> {
    let known = Timestamp::MIN.as_millisecond()..Timestamp::MAX.as_millisecond();
    let verdicts =
        verdicts.map(|times| times.start.clamp(known.start, known.end)..times.end.clamp(known.start, known.end));
    if let Some(verdicts) = verdicts.clone().filter(|_| scope.lot.is_some()) {
        return verdicts;
    }
    let present = verdicts.as_ref().map_or(0, |verdicts| verdicts.end).max(now());
    let to = scope.to.map_or(present, |to| to.min(present));
    let from = scope.from.or(verdicts.map(|verdicts| verdicts.start)).unwrap_or(to);
    from..to.max(from)
}

/// The length of a step, and the steps. They begin at round times on the local clock.
fn empty_steps(Range { start, end }: Range<i64>, zone: &TimeZone) -> (i64, Vec<Step>) {
    let least = (end - start) / (MAX_STEPS - 1) / MINUTE + 1;
    let step = MINUTE * STEPS.into_iter().find(|&step| step >= least).unwrap_or((least / 1440 + 1) * 1440);
    let offset = Timestamp::from_millisecond(start).map_or(0, |time| 1000 * i64::from(zone.to_offset(time).seconds()));
    let first = start - (start + offset).rem_euclid(step.min(1440 * MINUTE));
    let times = (0..).map(|place| first + place * step).take_while(|&time| time < end && start < end);
    (step, times.map(|time| Step { time, tally: Tally::default() }).collect())
}

fn local(milliseconds: i64, zone: &TimeZone, format: &str) -> String {
    Timestamp::from_millisecond(milliseconds).map_or_else(
        |_| milliseconds.to_string(),
        |time| time.to_zoned_datetime(zone.clone()).strftime(format).to_string(),
    )
}
