//! What a line is signed off on: for each class, its false rejects, its nearest rival and its challenge.

use std::slice;

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    LookAlike, Station, calibrate::interval, drawing, drawing::GaugeSurvey, gallery::Rule, matcher::Matcher,
    trials::circumstances,
};
use crate::{
    base::{Result, now},
    settings::Tuning,
    store::library::{Class, CloseLook, Settling, Trial, TrialKind, TrialRecord, close_looks, settling, trials},
};

const FORMAT_VERSION: u32 = 1;

/// The station's figures at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SignOff {
    version: u32,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// The model's checksum.
    pub model: String,
    /// The id of the library's latest change.
    pub change: i64,
    /// The active program's name.
    pub program: String,
    /// Every class, oldest first.
    pub classes: Vec<ClassSignOff>,
    /// The values in force, from the program and the settings.
    pub tuning: Tuning,
    /// Every trial and challenge that the station has had, newest first.
    pub trials: Vec<TrialRecord>,
}

/// One class's figures.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ClassSignOff {
    /// The class.
    #[serde(flatten)]
    pub class: Class,
    /// Whether the active program passes it.
    pub is_accepted: bool,
    /// The threshold in force for it.
    pub threshold: f64,
    /// Its close look, which is off if the model has none.
    pub close_look: CloseLook,
    /// Where its limits come from.
    pub settling: Settling,
    /// `None` for a class of one part that has had no trial.
    pub false_rejects: Option<FalseRejects>,
    /// The most alike other class.
    pub rival: Option<LookAlike>,
    /// Its challenges together: those that are current, or else those that were so last.
    pub challenge: Option<Trial>,
    /// Its gauges, with what its stored parts measure.
    pub gauges: Vec<GaugeSurvey>,
}

/// How many good parts are expected to be rejected.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct FalseRejects {
    /// How many were.
    pub rejected: u32,
    /// Of how many.
    pub parts: u32,
    /// The 95% interval for that share.
    pub interval: [f64; 2],
    /// Whether they were fresh parts of a trial. If not, they were the class's samples, each left out in turn.
    pub from_trial: bool,
    /// `false` for a trial from before the library, the program or the settings changed.
    pub is_current: bool,
}

/// The trials of one class and kind that hold for the same circumstances: the present ones, or else the latest.
fn pooled(newest_first: &[TrialRecord], class_id: i64, kind: TrialKind) -> Option<Trial> {
    let own = || newest_first.iter().filter(|each| (each.class_id, each.kind) == (Some(class_id), kind));
    let first = own().find(|each| each.trial.is_current).or(own().next())?;
    let alike = || own().filter(|each| each.circumstances == first.circumstances).map(|each| each.trial);
    let (parts, passed) = (alike().map(|each| each.parts).sum(), alike().map(|each| each.passed).sum());
    Some(Trial { parts, passed, ..first.trial })
}

impl SignOff {
    /// The figures of every class.
    pub fn of(station: &mut Station) -> Result<Self> {
        let present = circumstances(station)?;
        let trials = trials::all(&station.library, &present)?;
        let classes = station.library.classes()?.into_iter().map(|class| sign_class(station, class, &trials));
        let (classes, snapshot) = (classes.collect::<Result<_>>()?, station.matcher.snapshot());
        Ok(Self {
            version: FORMAT_VERSION,
            time: now(),
            model: station.matcher.model.checksum().to_owned(),
            change: station.library.last_change()?,
            program: snapshot.switches().program.name.clone(),
            classes,
            tuning: station.matcher.tuning(&snapshot),
            trials,
        })
    }
}

fn sign_class(station: &Station, class: Class, trials: &[TrialRecord]) -> Result<ClassSignOff> {
    let (matcher, stored) = (&station.matcher, close_looks::of_class(&station.library, class.id)?);
    let snapshot = matcher.snapshot();
    let rule = matcher.rule(&snapshot);
    let threshold = snapshot.gallery.thresholds.get(&class.id).copied().unwrap_or(rule.threshold);
    let rival = snapshot.gallery.look_alike(class.id, rule);
    let is_accepted = snapshot.switches().program.passes(class.id);
    drop(snapshot);
    let trial = pooled(trials, class.id, TrialKind::Good);
    let counts = match trial {
        Some(Trial { parts, passed, .. }) => Some((parts.saturating_sub(passed), parts)),
        None => {
            let passes = left_out(matcher, class.id, Rule { threshold, ..rule })?;
            let rejected = passes.iter().filter(|passes| !**passes).count();
            (passes.len() > 1).then_some((rejected as u32, passes.len() as u32))
        }
    };
    let false_rejects = counts.map(|(rejected, parts)| {
        let interval = interval(f64::from(rejected) / f64::from(parts), parts.into());
        let is_current = trial.is_none_or(|trial| trial.is_current);
        FalseRejects { rejected, parts, interval, from_trial: trial.is_some(), is_current }
    });
    let close_look = CloseLook { on: stored.on && matcher.model.can_look_closely(), ..stored };
    let challenge = pooled(trials, class.id, TrialKind::Bad);
    let settling = settling::of_class(&station.library, class.id)?;
    let gauges = drawing::surveys(matcher, class.id)?;
    Ok(ClassSignOff { class, is_accepted, threshold, close_look, settling, false_rejects, rival, challenge, gauges })
}

/// For each of a class's good parts, whether it would pass if it had not been taught.
fn left_out(matcher: &Matcher, class_id: i64, rule: Rule) -> Result<Vec<bool>> {
    let (snapshot, model) = (matcher.snapshot(), &matcher.model);
    let (own, close_look) = (snapshot.gallery.subset([class_id], |_| true), matcher.close_look_of(&snapshot, class_id));
    drop(snapshot);
    let by_score = Vec::from_iter(own.views_of(class_id).map(|(id, view)| {
        own.decide(slice::from_ref(&view.upright(rule.head)), Rule { without_views: &[id], ..rule }).class.is_some()
    }));
    let Some((recipe, strictness)) = close_look else { return Ok(by_score) };
    // A pattern's lessons begin with the views, and the only view has no score.
    let scores = |lesson: usize| by_score.len() < 2 || by_score.get(lesson) != Some(&false);
    let by_checks = matcher.patterns.get(&recipe, model)?.left_out(model, &recipe.drawings, strictness);
    Ok(by_checks.into_iter().map(|(lesson, passes)| passes && lesson.is_some_and(scores)).collect())
}
