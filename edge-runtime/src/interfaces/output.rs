//! Results, in words and on standard output. Everything else goes to the [log](super::logging).

use std::{fmt::Display, io, io::Write};

use anyhow::{Context, Result};

use crate::base::{Answer, Decision, GaugeReading, Inspection, Rejection, Verdict};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    AllRead,
    SomeUnread,
}

pub fn say(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{line}").context("cannot write to standard output")
}

pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// Prints an answer in words, after `label`.
pub fn print_answer(label: &str, answer: &Answer) -> Result<()> {
    say(format_args!("{label}: {}", describe(&answer.main)))?;
    answer.parts.iter().skip(1).try_for_each(|part| {
        let [x, y, ..] = part.bounds;
        say(format_args!("  also at {x},{y}: {}", describe(&part.decision)))
    })
}

/// What the station did, and why if the verdict does not say.
pub fn action(inspection: &Inspection) -> String {
    match inspection.reason {
        None => "PASS  ".to_owned(),
        Some(Rejection::Verdict) => "REJECT".to_owned(),
        Some(reason) => format!("REJECT ({})", reason.name()),
    }
}

/// Milliseconds since 1970 as a date and time in UTC.
pub fn timestamp(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds)
        .map_or_else(|_| milliseconds.to_string(), |time| format!("{time:.3}"))
}

pub fn describe(decision: &Decision) -> String {
    let rival = decision.rival.as_deref().unwrap_or_default();
    let words = match (decision.verdict, decision.nearest.as_ref().zip(decision.score)) {
        (Verdict::Known, Some((class, score))) => format!("known: {class} (score {score:.3})"),
        (Verdict::Ambiguous, Some((class, score))) => format!("ambiguous: {class} or {rival} (score {score:.3})"),
        (Verdict::Unfamiliar, Some((class, score))) => format!("unfamiliar (nearest {class}, score {score:.3})"),
        (Verdict::Unfamiliar, None) => "unfamiliar (the library is empty)".to_owned(),
        (Verdict::Empty, _) => "empty: no part found".to_owned(),
        (Verdict::Error, _) | (Verdict::Known | Verdict::Ambiguous, None) => "error".to_owned(),
    };
    let why = decision.explanation.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
    let value = |(name, gauge): (&String, &GaugeReading)| match (gauge.applies, gauge.value) {
        (false, _) => format!("; {name} does not apply to this face"),
        (true, value) => value.map(|value| format!("; {name} {}", gauge.tolerance.words(value))).unwrap_or_default(),
    };
    words
        + &why
        + &String::from_iter(decision.gauges.iter().map(value))
        + &decision.part_id.map(|id| format!(" [part {id}]")).unwrap_or_default()
}
