//! A report in words, which the page and the terminal share.

use std::{collections::BTreeMap, fmt};

use super::{MINUTE, Report, Step, Tally, Width, local};
use crate::{base::Fault, interfaces::output::count};

/// A longer cell pushes its own row out of line, and not every other.
const MAX_ALIGNED: usize = 60;

pub(super) struct Table {
    pub title: String,
    /// Each column's heading, if they have any.
    pub head: &'static [&'static str],
    /// The columns that hold figures.
    pub figures: &'static [usize],
    pub rows: Vec<Vec<String>>,
}

pub(super) const WIDTHS: &str = "Widths";
pub(super) const RATE: &str = "Rate over time";

impl Report {
    pub(super) fn title(&self) -> String {
        let subject =
            self.lot.as_ref().map_or_else(|| "Shift report".to_owned(), |lot| format!("Report on the lot {lot}"));
        self.station.as_ref().map_or(subject.clone(), |station| format!("{subject}, station {station}"))
    }

    /// The lines below the title.
    pub(super) fn preamble(&self) -> Vec<String> {
        let range = format!("From {} to {}, time zone {}.", self.time(self.from), self.time(self.to), self.zone);
        let gap =
            self.pruned_until.map(|oldest| format!("Verdicts from before {} are no longer kept.", self.time(oldest)));
        let steps = self.downtime.clock_steps.iter().map(|step| {
            let (way, length) = (if step.ms < 0 { "back" } else { "forward" }, duration(step.ms.abs()));
            format!(
                "At {} the board's clock was set {way} by {length}. The times since its start are corrected.",
                self.time(step.time)
            )
        });
        [range].into_iter().chain(gap).chain(steps).collect()
    }

    pub(super) fn time(&self, milliseconds: i64) -> String {
        local(milliseconds, &self.time_zone, "%Y-%m-%d %H:%M:%S")
    }

    /// A step that the range cuts short counts for what is left of it.
    pub(super) fn per_minute(&self, step: &Step, parts: u64) -> f64 {
        let length = (step.time + self.step_ms).min(self.to) - step.time.max(self.from);
        parts as f64 * MINUTE as f64 / length.max(1000) as f64
    }

    /// Those that have rows.
    pub(super) fn tables(&self) -> Vec<Table> {
        let table = |title: &str, head, figures, rows| Table { title: title.to_owned(), head, figures, rows };
        let changes = match self.change_count as usize {
            all if all > self.changes.len() => format!("Changes made, the latest {} of {all}", self.changes.len()),
            _ => "Changes made".to_owned(),
        };
        let change_rows =
            self.changes.iter().map(|each| vec![self.time(each.time), each.origin.clone(), each.summary.clone()]);
        let mut tables = vec![
            table("Summary", &[], &[1], self.summary()),
            table("By class", &["Class", "Passed", "Rejected", "Yield"], &[1, 2, 3], tallies(&self.classes)),
            table("Rejects by cause", &["Cause", "Parts"], &[1], causes(&self.causes)),
            table("Passes that the line did not get", &["Cause", "Parts"], &[1], causes(&self.withheld)),
            table("By program", &["Program", "Passed", "Rejected", "Yield"], &[1, 2, 3], tallies(&self.programs)),
            table("By lot", &["Lot", "Passed", "Rejected", "Yield"], &[1, 2, 3], tallies(&self.lots)),
            table(RATE, &["From", "Passed", "Rejected", "Per minute"], &[1, 2, 3], self.rates()),
            table(
                WIDTHS,
                &["Class", "Gauge", "Limits", "Parts", "Mean", "Deviation", "Cpk", "Ppk", "Trend"],
                &[3, 4, 5, 6, 7, 8],
                self.widths.iter().map(width).collect(),
            ),
            table("Faults and warnings", &["What", "Times", "For"], &[1, 2], self.faults()),
            table(&changes, &["When", "By", "What"], &[], change_rows.collect()),
        ];
        tables.retain(|table| !table.rows.is_empty());
        tables
    }

    fn summary(&self) -> Vec<Vec<String>> {
        let Self { total, downtime, .. } = self;
        let rows = [
            ("Parts", total.parts().to_string()),
            ("Passed", total.passed.to_string()),
            ("Rejected", total.rejected.to_string()),
            ("Yield", percent(*total)),
            ("Of the rejects, passed and then overruled", total.overruled.to_string()),
            ("Downtime: not ready", duration(downtime.not_ready_ms)),
            ("Downtime: not running", duration(downtime.off_ms)),
        ];
        let unknown = (downtime.unknown_ms > 0).then(|| ("Downtime not recorded for", duration(downtime.unknown_ms)));
        rows.into_iter().chain(unknown).map(|(name, value)| vec![name.to_owned(), value]).collect()
    }

    fn rates(&self) -> Vec<Vec<String>> {
        let row = |step: &Step| {
            let (from, rate) = (step.time.max(self.from), self.per_minute(step, step.tally.parts()));
            let from = local(from, &self.time_zone, "%Y-%m-%d %H:%M");
            vec![from, step.tally.passed.to_string(), step.tally.rejected.to_string(), format!("{rate:.1}")]
        };
        self.steps.iter().filter(|_| self.total.parts() > 0).map(row).collect()
    }

    fn faults(&self) -> Vec<Vec<String>> {
        let rows = self.downtime.faults.iter().map(|each| {
            let name = Fault::ALL.iter().find(|fault| fault.name() == each.fault).map_or(each.fault.clone(), |fault| {
                let kind = if fault.stops_inspection() { "Fault" } else { "Warning" };
                format!("{kind} {}: {}", fault.code(), fault.meaning())
            });
            let detail = if each.detail.is_empty() { String::new() } else { format!(" ({})", each.detail) };
            vec![name + &detail, each.count.to_string(), duration(each.ms)]
        });
        rows.collect()
    }
}

/// Its trend is from the first step that has parts to the last.
fn width(Width { class, gauge, tolerance, parts, mean, deviation, cpk, ppk, trend }: &Width) -> Vec<String> {
    let figure =
        |value: Option<f64>, digits: usize| value.map_or_else(|| "-".to_owned(), |value| format!("{value:.digits$}"));
    let mut means = trend.iter().flatten();
    let change = means
        .next()
        .zip(means.next_back())
        .map_or_else(|| "-".to_owned(), |(first, last)| format!("{:+.3}", last - first));
    let figures = [figure(Some(*mean), 3), figure(*deviation, 3), figure(*cpk, 2), figure(*ppk, 2), change];
    [class.clone(), gauge.clone(), tolerance.to_string(), parts.to_string()].into_iter().chain(figures).collect()
}

/// The most parts first.
fn tallies(tallies: &BTreeMap<String, Tally>) -> Vec<Vec<String>> {
    let mut sorted = Vec::from_iter(tallies);
    sorted.sort_by_key(|(_, tally)| u64::MAX - tally.parts());
    let row = |(name, tally): (&String, &Tally)| {
        vec![name.clone(), tally.passed.to_string(), tally.rejected.to_string(), percent(*tally)]
    };
    sorted.into_iter().map(row).collect()
}

fn causes(counts: &BTreeMap<String, u64>) -> Vec<Vec<String>> {
    let mut sorted = Vec::from_iter(counts);
    sorted.sort_by_key(|&(_, parts)| u64::MAX - parts);
    sorted.into_iter().map(|(cause, parts)| vec![cause_in_words(cause).to_owned(), parts.to_string()]).collect()
}

pub(super) fn cause_in_words(cause: &str) -> &str {
    match cause {
        "unfamiliar" => "Unfamiliar",
        "ambiguous" => "Ambiguous",
        "empty" => "No part",
        "error" => "Could not be judged",
        "program" => "Not in the program",
        "late" => "Too late",
        "fault" => "During a fault",
        "cut-off" => "Never seen whole",
        "count" => "Another number of parts",
        "changeover" => "During a changeover",
        "overruled" => "Passed, and then overruled",
        "rejected-neighbour" => "Beside a reject",
        "lost-track" => "On its way when the encoder failed",
        "undecided-neighbour" => "Beside a part that had no verdict yet",
        "replaced" => "Replaced or joined by another part",
        "cut-short" => "Cut short by a reject",
        "stopped" => "The station stopped",
        other => other,
    }
}

/// Rounded down, so that one reject in a million does not read as none.
fn percent(tally: Tally) -> String {
    let hundredths = (10_000 * tally.passed).checked_div(tally.parts());
    hundredths.map_or_else(|| "-".to_owned(), |share| format!("{}.{:02}%", share / 100, share % 100))
}

fn duration(milliseconds: i64) -> String {
    match milliseconds / 1000 {
        ..60 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        seconds @ ..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// It begins with an empty line.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { title, head, figures, rows } = self;
        write!(f, "\n\n{title}")?;
        let head = Vec::from_iter(head.iter().map(|&heading| heading.to_owned()));
        let rows = Vec::from_iter([&head].into_iter().chain(rows).filter(|row| !row.is_empty()));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count().min(MAX_ALIGNED)).max();
        let widths = Vec::from_iter((0..rows.first().map_or(0, |row| row.len())).filter_map(width));
        for row in &rows {
            let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match figures.contains(&column) {
                true => format!("{cell:>width$}"),
                false => format!("{:<width$}", cell.replace(char::is_control, " ")),
            };
            write!(f, "\n  {}", Vec::from_iter(row.iter().zip(&widths).enumerate().map(cell)).join("  ").trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", self.title(), self.preamble().join("\n"))?;
        self.tables().iter().try_for_each(|table| table.fmt(f))?;
        match self.rejects.len() {
            0 => Ok(()),
            pictures => write!(f, "\n\n--html FILE adds {} of rejects.", count(pictures, "picture")),
        }
    }
}
