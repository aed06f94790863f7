//! The log on standard error. A line's level gives its first word and, under systemd, its priority in the journal.

use std::{fmt, io};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    layer::SubscriberExt,
    registry::LookupSpan,
};

use crate::base::ActiveFault;

/// An error with this target begins with `fault:`.
const FAULT: &str = "fault";

/// Sends the log to standard error. `is_verbose` adds the debug lines.
pub fn start(is_verbose: bool) {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(if is_verbose { Level::DEBUG } else { Level::INFO })
        // Its complaint about a closed standard error would panic.
        .log_internal_errors(false)
        .with_writer(io::stderr)
        .event_format(Lines { has_priorities: is_journal() });
    // The OPC UA crates log each step of each connection, and any stranger's mistakes as errors.
    let of_opcua = if is_verbose { LevelFilter::INFO } else { LevelFilter::OFF };
    let targets = Targets::new().with_default(Level::DEBUG).with_target("opcua", of_opcua);
    tracing::subscriber::set_global_default(subscriber.finish().with(targets)).ok();
}

/// Logs a fault as an error, or as a warning if inspection goes on.
pub fn log_fault(ActiveFault { fault, stops_inspection, meaning, detail, remedy, .. }: &ActiveFault) {
    let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
    let line = format!("{}: {meaning} {remedy}{detail}", fault.name());
    if *stops_inspection { tracing::error!(target: FAULT, "{line}") } else { tracing::warn!("{line}") }
}

/// systemd names the journal's stream by device and inode, since a child may inherit the variable without the stream.
#[cfg(unix)]
fn is_journal() -> bool {
    let stream = rustix::fs::fstat(io::stderr()).map(|stream| format!("{}:{}", stream.st_dev, stream.st_ino));
    stream.is_ok_and(|stream| std::env::var("JOURNAL_STREAM") == Ok(stream))
}

#[cfg(not(unix))]
fn is_journal() -> bool {
    false
}

struct Lines {
    has_priorities: bool,
}

impl<S, N> FormatEvent<S, N> for Lines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let (priority, label) = match *event.metadata().level() {
            Level::ERROR if event.metadata().target() == FAULT => ("<3>", "fault: "),
            Level::ERROR => ("<3>", "error: "),
            Level::WARN => ("<4>", "warning: "),
            Level::INFO => ("<6>", ""),
            _ => ("<7>", "debug: "),
        };
        let mut text = label.to_owned();
        context.format_fields(Writer::new(&mut text), event)?;
        let priority = if self.has_priorities { priority } else { "" };
        text.split('\n').try_for_each(|line| writeln!(writer, "{priority}{line}"))
    }
}
