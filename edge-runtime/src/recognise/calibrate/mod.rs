//! Setting the threshold from a plant's own pictures.

mod report;
mod share;
mod trials;

use std::collections::BTreeSet;

pub use report::{CalibrateOptions, CalibrationReport, ClosestStranger, Figures, Objection};
use share::Outcome;
pub use share::Share;
pub(crate) use share::interval;
use trials::{Question, Sample, Trials};

use crate::{
    base::{Decision, Error, Lock, Result, Verdict},
    model::Size,
    recognise::{Station, matcher::Matcher},
    store::library::{FoundThreshold, calibrations},
    vision::picture::ClassFolder,
};

/// A part is never named on worse than even odds, however unlike the strangers were.
const MIN_THRESHOLD: f64 = 0.5;
/// No number of pictures shows that no stranger passes, so 0% asks for the evidence of this share.
const NEAR_NONE: f64 = 0.01;
const CLOSEST_STRANGERS: usize = 3;

type Decided<'a> = Vec<(&'a Sample, Decision)>;

impl CalibrateOptions {
    /// Sets the threshold at which the chosen share of strangers passes, for this model and this treatment of size.
    ///
    /// A sub-folder that names no taught class holds strangers. A picture of a taught class is a good part, and also a
    /// stranger to the library without that class. Without `pictures`, the views are used, each left out in turn.
    pub fn calibrate(self, station: &mut Station, pictures: Option<&ClassFolder>) -> Result<CalibrationReport> {
        let target = self.strangers_passed;
        if !(0.0..0.5).contains(&target) {
            return Err(Error::Refused(format!("strangers_passed is {target}; it must be from 0 to below 0.5")));
        }
        station.follow_library()?;
        // Before the work, which may be long.
        if station.matcher.snapshot().switches().is_locked && !self.dry_run {
            return Err(Error::Locked(Lock::Switch));
        }
        let mut report = assess(&station.matcher, &Trials::new(station, pictures)?, target)?;
        if pictures.is_none() {
            report.already_taught = 0;
        }
        report.applied = !self.dry_run && (self.force || report.objection.is_none());
        if report.applied {
            let (model, size) = (station.matcher.snapshot().key.clone(), station.matcher.size);
            let found = FoundThreshold { model, size, threshold: report.found.threshold };
            calibrations::add(&mut station.library, &found, &log_entry(&report, size))?;
        }
        Ok(report)
    }
}

fn assess(matcher: &Matcher, trials: &Trials, target: f64) -> Result<CalibrationReport> {
    let snapshot = matcher.snapshot();
    let (rule, old) = (matcher.rule(&snapshot), matcher.calibrated_or_default(&snapshot));
    let (program, own_thresholds) = (snapshot.switches().program.clone(), snapshot.gallery.thresholds.len());
    drop(snapshot);
    let questions = [trials.strangers(rule), trials.good_parts(rule)];
    let decide_at = |threshold| decide(trials, &questions, threshold);
    let (before, strangers, good) = decide_at(old)?;
    let scores = |decided: &Decided| decided.iter().filter_map(|trial| trial.1.score).collect();
    let (found, ..) = decide_at(choose(scores(&strangers), scores(&good), target, old))?;

    let shown = if target > 0.0 { target } else { NEAR_NONE };
    let independent_needed = share::independent_needed(shown);
    let Share { pictures, classes, independent, rate, .. } = found.strangers_passed;
    let supported = independent >= independent_needed as f64;
    let objection = match found.good_accepted {
        _ if found.threshold < old && !supported => Some(Objection::ThinEvidence),
        Some(Share { count: 0, .. }) if found.threshold > old => Some(Objection::NoGoodParts),
        _ => None,
    };
    let warnings = [
        (!supported).then(|| {
            format!(
                "too little data to support {}% of strangers passed: that takes {independent_needed} independent \
                 strangers, and these (pictures: {pictures}, kinds: {classes}) are worth about {independent:.0}; \
                 more kinds of stranger help more than more pictures",
                percent(shown)
            )
        }),
        (rate > target).then(|| "no threshold refuses enough strangers; is a folder misnamed?".to_owned()),
        found.good_accepted.is_none().then(|| {
            "the cost in good parts is unknown: no taught class has a picture beside its only view".to_owned()
        }),
        program.tuning.threshold.map(|own| {
            format!("the program {:?} has its own threshold, {own}, which stays in force there", program.name)
        }),
        (own_thresholds > 0).then(|| format!("classes with their own threshold keep it ({own_thresholds})")),
        matcher
            .settings
            .threshold
            .filter(|&set| set > found.threshold)
            .map(|set| format!("the settings file's threshold, {set}, is stricter and stays in force")),
    ];
    let untaught = trials.groups.iter().filter(|group| group.class_id.is_none());
    Ok(CalibrationReport {
        target,
        supported,
        independent_needed,
        before,
        found,
        objection,
        applied: false,
        closest_strangers: closest(trials, strangers)?,
        untaught: untaught.map(|group| group.name.clone()).collect(),
        already_taught: trials.already_taught(),
        unread: trials.unread.clone(),
        warnings: warnings.into_iter().flatten().collect(),
    })
}

fn closest(trials: &Trials, mut strangers: Decided) -> Result<Vec<ClosestStranger>> {
    let (classes, mut seen) = (trials.station.library.classes()?, BTreeSet::new());
    strangers.sort_by(|a, b| b.1.score.unwrap_or(0.0).total_cmp(&a.1.score.unwrap_or(0.0)));
    let best_tries = strangers.iter().filter(|trial| seen.insert(trial.0.group)).filter_map(|(sample, decision)| {
        let nearest = classes.iter().find(|class| Some(class.id) == decision.nearest_id)?.name.clone();
        let score = decision.score.filter(|&score| score >= MIN_THRESHOLD)?;
        Some(ClosestStranger { stranger: trials.groups[sample.group].name.clone(), nearest, score })
    });
    Ok(best_tries.take(CLOSEST_STRANGERS).collect())
}

/// The figures at a threshold, and the decisions on the strangers and on the good parts behind them.
fn decide<'a>(
    trials: &Trials,
    questions: &[Vec<Question<'a>>; 2],
    threshold: f64,
) -> Result<(Figures, Decided<'a>, Decided<'a>)> {
    let share = |decided: &Decided, must_be_own: bool| {
        let outcome = |(sample, decision): &(&Sample, Decision)| Outcome {
            group: sample.group,
            log_odds: log_odds(decision.score.unwrap_or(0.0)),
            is_hit: decision.verdict == Verdict::Known
                && (!must_be_own || decision.nearest_id == trials.groups[sample.group].class_id),
        };
        Share::of(&Vec::from_iter(decided.iter().map(outcome)))
    };
    let [strangers, good] =
        questions.each_ref().map(|asked| Vec::from_iter(asked.iter().map(|each| each.answer(threshold))));
    let strangers_passed = share(&strangers, false).ok_or_else(|| {
        let unread = trials.unread.first().map(|first| format!(" ({first})")).unwrap_or_default();
        let need = "it takes two taught classes, or one and pictures of something else";
        Error::Refused(format!("there is no stranger to calibrate on: {need}{unread}"))
    })?;
    let figures = Figures { threshold, strangers_passed, good_accepted: share(&good, true) };
    Ok((figures, strangers, good))
}

/// A threshold that the next stranger reaches with a chance of `target` at most, if it is like these.
/// An ambiguous stranger counts as passing here, since a higher threshold may rid it of its rival.
fn choose(mut strangers: Vec<f64>, good: Vec<f64>, target: f64, before: f64) -> f64 {
    strangers.sort_by(|a, b| b.total_cmp(a));
    let may_pass = ((target * (strangers.len() + 1) as f64) as usize).saturating_sub(1);
    let lowest = strangers.get(may_pass).map_or(0.0, |score| score.next_up()).clamp(MIN_THRESHOLD, 1.0);
    // Halfway to the next good part is a margin that costs none of them.
    let next_good = good.into_iter().filter(|&score| score >= lowest).min_by(f64::total_cmp);
    let halfway = next_good.map(|good| (1.0 + (-(log_odds(lowest) + log_odds(good)) / 2.0).exp()).recip().min(good));
    match halfway {
        Some(halfway) if lowest > before => halfway.max(lowest),
        Some(halfway) => halfway.clamp(lowest, before),
        // Loosening would gain no good part.
        None => lowest.max(before),
    }
}

fn log_odds(score: f64) -> f64 {
    (score / (1.0 - score)).ln().clamp(-30.0, 30.0)
}

fn percent(share: f64) -> f64 {
    (share * 1e8).round() / 1e6
}

fn log_entry(report: &CalibrationReport, size: Size) -> String {
    let CalibrationReport { before, found, target, supported, objection, .. } = report;
    let notes = [
        (size == Size::Ignored, "; size ignored"),
        (!supported, "; too little data"),
        (objection.is_some(), "; forced"),
    ];
    let notes: String = notes.into_iter().filter_map(|(is_so, note)| is_so.then_some(note)).collect();
    let (from, to, percent) = (before.threshold, found.threshold, percent(*target));
    format!("threshold {from:.4} to {to:.4}, for {percent}% of strangers{notes}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_allows_for_the_next_stranger_and_keeps_what_margin_is_free() {
        let strangers = || Vec::from_iter((1..100).map(|n| 0.5 + f64::from(n) / 250.0));
        let passed = |threshold: f64| strangers().into_iter().filter(|&score| score >= threshold).count();
        assert_eq!(
            [0.001, 0.01, 0.05, 0.2].map(|target| passed(choose(strangers(), vec![], target, 0.5))),
            [0, 0, 4, 19]
        );

        assert!((choose(vec![0.8], vec![0.7, 0.9, 0.99], 0.01, 0.6) - 6.0 / 7.0).abs() < 1e-9);
        assert_eq!(choose(vec![0.1], vec![0.9999], 0.01, 0.94), 0.94, "no stricter than the data asks");
        assert_eq!(choose(vec![0.1], vec![0.3], 0.01, 0.94), 0.94, "no looser for nothing");
        assert!((choose(vec![0.1], vec![0.9], 0.01, 0.94) - 0.75).abs() < 1e-9);
        assert_eq!(choose(vec![1.0], vec![1.0], 0.01, 0.94), 1.0);
    }
}
