//! The sign-off in words, which the page and the terminal share.

use std::fmt;

use jiff::tz::TimeZone;
use maud::html;

use super::{
    Style,
    html::{page, section},
    local,
    tables::Table,
};
use crate::{
    interfaces::console::host_name,
    recognise::{ClassSignOff, FalseRejects, SignOff, drawing::GaugeSurvey},
    store::library::{Trial, TrialKind, TrialRecord},
};

/// A class that rejects more than one good part in so many is not ready.
const TOLERATED_ONE_IN: u32 = 20;
const OUT_OF_DATE: &str = "out of date";

/// A sign-off, with the time zone that it is worded in.
pub struct SignOffSheet(pub SignOff, pub TimeZone);

impl SignOffSheet {
    pub fn html(&self, style: Style) -> String {
        let body = html! {
            @for table in &self.tables() { (section(table, html! {})) }
            div.signature { span { "Signed off by" } span { "Date" } }
        };
        page(style, &title(), self.preamble(), self.0.time, body)
    }

    fn preamble(&self) -> Vec<String> {
        let SignOff { time, model, change, program, tuning, .. } = &self.0;
        let region = tuning.region.map_or_else(|| "the whole picture".to_owned(), |region| format!("{region:?}"));
        let time = local(*time, &self.1, "%Y-%m-%d %H:%M %Z");
        vec![
            format!(
                "Made on {time}. Program: {program}. Region: {region}. Model: {model:.12}. Last change to the library: number {change}."
            ),
            "The likely range of false rejects is a 95% interval. Trying more good parts narrows it.".to_owned(),
        ]
    }

    /// Those that have rows.
    fn tables(&self) -> Vec<Table> {
        let table = |title: &str, head, rows| Table { title: title.to_owned(), head, figures: &[], rows };
        let rows = |row: fn(&ClassSignOff) -> Vec<String>| Vec::from_iter(self.0.classes.iter().map(row));
        let mut doubts = Vec::from_iter(self.0.classes.iter().flat_map(doubts).map(|doubt| vec![doubt]));
        doubts.extend(self.0.classes.is_empty().then(|| vec!["No class has been taught.".to_owned()]));
        let has_passed_strangers =
            |each: &&TrialRecord| each.class.is_none() && each.trial.is_current && each.trial.passed > 0;
        doubts.extend(
            self.0
                .trials
                .iter()
                .find(has_passed_strangers)
                .map(|_| vec!["Strangers passed in a challenge.".to_owned()]),
        );
        let trials = self.0.trials.iter().map(|each| self.trial(each)).collect();
        let mut tables = vec![
            table("Results", &["Class", "Expected false rejects", "Nearest rival", "Challenge"], rows(results)),
            table("Limits", &["Class", "Views", "Threshold", "Close look", "Limits"], rows(limits)),
            table(
                "Gauges",
                &["Class", "Gauge", "Kind", "Limits", "Stored parts that it passes"],
                self.0.classes.iter().flat_map(gauges).collect(),
            ),
            table("Every trial and challenge", &["Time", "Class", "Result"], trials),
            table("Before you sign", &[], doubts),
        ];
        tables.retain(|table| !table.rows.is_empty());
        tables
    }

    fn trial(&self, TrialRecord { class, class_id, kind, trial, .. }: &TrialRecord) -> Vec<String> {
        let class = match (class, class_id) {
            (Some(name), Some(_)) => name.clone(),
            (Some(name), None) => format!("{name} (deleted)"),
            (None, _) => "Strangers".to_owned(),
        };
        vec![local(trial.time, &self.1, "%Y-%m-%d %H:%M"), class, outcome(*kind, *trial)]
    }
}

fn outcome(kind: TrialKind, Trial { parts, passed, is_current, .. }: Trial) -> String {
    dated(format!("{passed} of {parts} {} parts passed", kind.name()), is_current)
}

fn dated(result: String, is_current: bool) -> String {
    if is_current { result } else { format!("{result} ({OUT_OF_DATE})") }
}

fn title() -> String {
    host_name().map_or_else(|| "Sign-off".to_owned(), |station| format!("Sign-off, station {station}"))
}

fn results(ClassSignOff { class, is_accepted, false_rejects, rival, challenge, .. }: &ClassSignOff) -> Vec<String> {
    let false_rejects = false_rejects.map(|FalseRejects { rejected, parts, interval, from_trial, is_current }| {
        let [rate, low, high] =
            [f64::from(rejected) / f64::from(parts), interval[0], interval[1]].map(|share| 100.0 * share);
        let tried = if from_trial { "good parts" } else { "samples" };
        let words =
            format!("{rate:.1}%, and likely from {low:.1} to {high:.1}%: {rejected} of {parts} {tried} rejected");
        dated(words, is_current)
    });
    let false_rejects = if *is_accepted { false_rejects } else { Some("This program rejects them all".to_owned()) };
    let rival = rival.as_ref().map(|rival| format!("{} ({:.3})", rival.name, rival.score));
    let challenge = challenge.map(|trial| outcome(TrialKind::Bad, trial));
    let cells = [(false_rejects, "Unknown"), (rival, "None"), (challenge, "Not run")];
    [class.name.clone()]
        .into_iter()
        .chain(cells.map(|(cell, otherwise)| cell.unwrap_or_else(|| otherwise.to_owned())))
        .collect()
}

fn limits(ClassSignOff { class, threshold, close_look, settling, .. }: &ClassSignOff) -> Vec<String> {
    let close_look =
        if close_look.on { format!("On, sensitivity {}", close_look.sensitivity) } else { "Off".to_owned() };
    vec![
        class.name.clone(),
        class.views.to_string(),
        format!("{threshold:.3}"),
        close_look,
        format!("It is {settling}"),
    ]
}

fn gauges(ClassSignOff { class, gauges, .. }: &ClassSignOff) -> Vec<Vec<String>> {
    let row = |gauge: &GaugeSurvey| {
        let [good, bad] = gauge.passing();
        let passed = format!("{good} of {} good, {bad} of {} bad", gauge.good.len(), gauge.bad.len());
        vec![class.name.clone(), gauge.name.clone(), gauge.kind.name().to_owned(), gauge.limits(), passed]
    };
    gauges.iter().map(row).collect()
}

fn doubts(
    ClassSignOff { class, is_accepted, close_look, settling, false_rejects, rival, challenge, .. }: &ClassSignOff,
) -> Vec<String> {
    let counted = false_rejects.filter(|_| *is_accepted);
    let too_many = format!("rejects more than 1 good part in {TOLERATED_ONE_IN}. Teach it more of them.");
    let doubts = [
        (counted.is_some_and(|each| TOLERATED_ONE_IN * each.rejected > each.parts), too_many.as_str()),
        (
            counted.is_some_and(|each| !each.is_current),
            "had its trial before the library, the program or the settings last changed.",
        ),
        (challenge.is_some_and(|trial| trial.passed > 0), "passed bad parts in its challenge."),
        (challenge.is_none(), "has had no challenge with bad parts."),
        (
            challenge.is_some_and(|trial| !trial.is_current),
            "had its challenge before the library, the program or the settings last changed.",
        ),
        (
            close_look.on && settling.is_unsettled(),
            "has not settled, so most damage may pass. Run 30 good parts past with teaching unlocked, or teach it by running.",
        ),
        (false_rejects.is_none(), "was taught one part, which cannot show how many good ones it rejects."),
        (rival.as_ref().is_some_and(|rival| rival.close), "looks like its rival, so try good parts of both."),
        (!close_look.on, "is not looked at closely, so damaged parts and mirror images may pass."),
    ];
    doubts.into_iter().filter(|doubt| doubt.0).map(|(_, words)| format!("{} {words}", class.name)).collect()
}

impl fmt::Display for SignOffSheet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", title(), self.preamble().join("\n"))?;
        self.tables().iter().try_for_each(|table| table.fmt(f))
    }
}
