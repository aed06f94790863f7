//! The `report` and `history` commands.

use std::{
    io,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use clap::Args;
use edge_runtime::{
    History, Record, Scope, durable,
    interfaces::{
        output::{say, timestamp},
        report,
        report::{Style, spreadsheet},
    },
};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};

use crate::args::{Latest, Listing};

#[derive(Args)]
pub struct Span {
    /// Only verdicts from this local time on, such as "2026-03-02 06:00" or 2026-03-02
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Moment>,
    /// Only those before this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Moment>,
    /// Only those of this lot
    #[arg(long, value_name = "NAME")]
    lot: Option<String>,
    /// The time zone, such as Europe/Berlin [default: the board's]
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
}

#[derive(Clone, Copy)]
enum Moment {
    /// It came with its offset from UTC.
    Exact(Timestamp),
    Local(DateTime),
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    listing: Listing,
    #[command(flatten)]
    span: Span,
    /// Write it as a page that prints, with a chart and pictures of the rejects
    #[arg(long, value_name = "FILE", conflicts_with = "json")]
    html: Option<PathBuf>,
}

#[derive(Args)]
pub struct Verdicts {
    #[command(flatten)]
    latest: Latest,
    #[command(flatten)]
    span: Span,
    /// Print CSV, as the console does
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Span {
    fn resolve(&self) -> Result<(Scope, TimeZone)> {
        let zone = report::time_zone(self.zone.as_deref())?;
        let [from, to] = [self.from, self.to].map(|moment| match moment? {
            Moment::Exact(time) => Some(Ok(time.as_millisecond())),
            Moment::Local(time) => Some(zone.to_timestamp(time).map(Timestamp::as_millisecond)),
        });
        Ok((report::scope(from.transpose()?, to.transpose()?, self.lot.as_deref())?, zone))
    }
}

impl Report {
    pub fn execute(self) -> Result<()> {
        let (scope, zone) = self.span.resolve()?;
        let report = report::Report::of(&self.listing.data.data, &scope, zone)?;
        let Some(file) = self.html else { return self.listing.print(&[report], ToString::to_string) };
        write_page(&file, &report.html(Style::Inline))
    }
}

pub fn write_page(file: &Path, page: &str) -> Result<()> {
    durable::write(file, page.as_bytes()).with_context(|| format!("{} cannot be written", file.display()))?;
    say(format_args!("wrote {}", file.display()))
}

impl Verdicts {
    pub fn execute(self) -> Result<()> {
        let Latest { listing, limit } = &self.latest;
        let history = History::open(listing.data.existing()?)?;
        let (mut reading, mut left) =
            (history.begin_reading(&self.span.resolve()?.0)?, limit.unwrap_or(u32::MAX) as usize);
        let write = |bytes: &[u8]| io::stdout().write_all(bytes).context("cannot write to standard output");
        if self.csv {
            write(spreadsheet::HEAD.as_bytes())?;
        }
        loop {
            let mut page = history.next_page(&mut reading)?;
            page.truncate(left);
            left -= page.len();
            match self.csv {
                _ if page.is_empty() => return Ok(()),
                true => write(&spreadsheet::rows(&page)?)?,
                false => listing.print(&page, describe)?,
            }
        }
    }
}

fn describe(Record { time, verdict, passed, nearest, score, part_id, overruled, .. }: &Record) -> String {
    let action = if *passed { "PASS  " } else { "REJECT" };
    let likeness = nearest.as_ref().zip(*score).map(|(class, score)| format!(" (nearest {class}, score {score:.3})"));
    let part = part_id.map(|id| format!(" [part {id}]")).unwrap_or_default();
    let overruled = overruled.as_ref().map(|cause| format!(" overruled: {cause}")).unwrap_or_default();
    format!("{}  {action}  {verdict}{}{part}{overruled}", timestamp(*time), likeness.unwrap_or_default())
}

fn moment(text: &str) -> Result<Moment, &'static str> {
    let moment = text.parse().map(Moment::Exact).or_else(|_| text.parse().map(Moment::Local));
    moment.or(Err("expected a date and a time, such as \"2026-03-02 06:00\""))
}
