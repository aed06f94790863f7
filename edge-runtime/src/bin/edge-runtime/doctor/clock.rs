//! The time and the time zone. A board without a clock battery starts at the time when it was last on.

use std::{path::Path, process::Command};

use edge_runtime::{Library, interfaces::output::timestamp};
use jiff::{Timestamp, tz::TimeZone};

use super::Report;

const REMEDY: &str = "Give the board an NTP server or a clock battery, as the manual's setup.md says.";

pub fn check(report: &mut Report, data: &Path) {
    let (now, zone) = (Timestamp::now(), TimeZone::system());
    let local = now.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string();
    let shown = format!("it is {local} in the time zone {}", zone.iana_name().unwrap_or("UTC"));
    let last = Library::open_existing(data).and_then(|library| library.changes(1)).ok().and_then(|mut last| last.pop());
    let asked = Command::new("timedatectl").args(["show", "--property=NTPSynchronized", "--value"]).output();
    match (last.filter(|last| last.time > now.as_millisecond()), asked.as_ref().map(|said| said.stdout.trim_ascii())) {
        (_, Ok(b"yes")) => report.ok("clock", format_args!("{shown}, by NTP")),
        (Some(last), _) => report.warn(
            "clock",
            format_args!("{shown}, but the library was changed at {}", timestamp(last.time)),
            REMEDY,
        ),
        (_, Ok(b"no")) => report.warn("clock", format_args!("{shown}, and no NTP server has confirmed that"), REMEDY),
        _ => report.ask("clock", format_args!("{shown}; check both against your own")),
    }
}
