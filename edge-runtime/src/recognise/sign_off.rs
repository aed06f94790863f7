//! What a line is signed off on: for each class, its false rejects, its nearest rival and its challenge.

use std::{collections::BTreeMap, slice};

use serde::Serialize;

use super::{LookAlike, Run, Station, calibrate::interval, gallery::Rule, recogniser::Recognised};
use crate::{
    base::{Error, Result, now},
    store::library::{Class, CloseLook, Settling, Trial, TrialKind},
};

const FORMAT_VERSION: u32 = 1;

/// The station's figures at one moment.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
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
}

/// One class's figures.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassSignOff {
    /// The class.
    #[serde(flatten)]
    pub class: Class,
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
    /// The bad parts of the last challenge that were nearest to it.
    pub challenge: Option<Trial>,
}

/// How many good parts are expected to be rejected.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FalseRejects {
    /// How many were.
    pub rejected: u32,
    /// Of how many.
    pub parts: u32,
    /// The 95% interval for that share.
    pub interval: [f64; 2],
    /// Whether they were fresh parts of a trial. If not, they were the class's samples, each left out in turn.
    pub from_trial: bool,
}

/// Counts the parts of a trial for each class: how many, and how many passed.
#[derive(Default)]
pub struct TrialTally(BTreeMap<(i64, TrialKind), [u32; 2]>);

impl TrialTally {
    pub(crate) fn add(&mut self, class_id: i64, kind: TrialKind, has_passed: bool) {
        let [parts, passed] = self.0.entry((class_id, kind)).or_default();
        (*parts, *passed) = (*parts + 1, *passed + u32::from(has_passed));
    }

    pub(crate) fn totals(&self) -> [u32; 2] {
        [0, 1].map(|which| self.0.values().map(|counts| counts[which]).sum())
    }
}

impl Station {
    /// Counts a run's parts as good ones of the class with this id, which pass if they are known as that. Without an
    /// id they are bad ones, which count against their nearest class and pass if the active program passes them.
    /// It says of each whether it passed.
    pub fn tally(&mut self, tally: &mut TrialTally, run: &Run, class_id: Option<i64>) -> Result<Vec<bool>> {
        self.follow_library()?;
        let count = |found: Recognised| {
            let nearest = found.decision.nearest_id.ok_or_else(|| Error::Refused("no class is taught".to_owned()))?;
            let (id, kind, has_passed) = match class_id {
                Some(id) => (id, TrialKind::Good, found.decision.class_id() == Some(id)),
                None => (nearest, TrialKind::Bad, found.decision.is_accepted),
            };
            tally.add(id, kind, has_passed);
            Ok(has_passed)
        };
        self.recognise_run(run)?.into_iter().map(count).collect()
    }

    /// Stores trials, each in place of its class's last of that kind.
    pub fn keep_trials(&mut self, tally: &TrialTally) -> Result<()> {
        self.library.keep_trials(&tally.0)
    }

    /// The figures of every class.
    pub fn sign_off(&mut self) -> Result<SignOff> {
        self.follow_library()?;
        let classes = self.library.classes()?.into_iter().map(|class| self.sign_class(class)).collect::<Result<_>>()?;
        let (model, program) =
            (self.matcher.model.checksum().to_owned(), self.matcher.snapshot().switches().program.name.clone());
        Ok(SignOff {
            version: FORMAT_VERSION,
            time: now(),
            model,
            change: self.library.last_change()?,
            program,
            classes,
        })
    }

    fn sign_class(&self, class: Class) -> Result<ClassSignOff> {
        let (matcher, stored) = (&self.matcher, self.library.close_look(class.id)?);
        let snapshot = matcher.snapshot();
        let rule = matcher.rule(&snapshot);
        let threshold = snapshot.gallery.thresholds.get(&class.id).copied().unwrap_or(rule.threshold);
        let rival = snapshot.gallery.look_alike(class.id, rule).map(|rival| LookAlike::new(rival, rule.threshold));
        drop(snapshot);
        let counts = match self.library.trial(class.id, TrialKind::Good)?.filter(|trial| trial.is_current) {
            Some(Trial { parts, passed, .. }) => Some((parts.saturating_sub(passed), parts, true)),
            None => {
                let passes = self.left_out(class.id, Rule { threshold, ..rule })?;
                let rejected = passes.iter().filter(|passes| !**passes).count();
                (passes.len() > 1).then_some((rejected as u32, passes.len() as u32, false))
            }
        };
        let false_rejects = counts.map(|(rejected, parts, from_trial)| {
            let interval = interval(f64::from(rejected) / f64::from(parts), parts.into());
            FalseRejects { rejected, parts, interval, from_trial }
        });
        let close_look = CloseLook { on: stored.on && matcher.model.can_look_closely(), ..stored };
        let challenge = self.library.trial(class.id, TrialKind::Bad)?;
        let settling = self.library.settling(class.id)?;
        Ok(ClassSignOff { class, threshold, close_look, settling, false_rejects, rival, challenge })
    }

    /// For each of a class's good parts, whether it would pass if it had not been taught.
    fn left_out(&self, class_id: i64, rule: Rule) -> Result<Vec<bool>> {
        let (snapshot, model) = (self.matcher.snapshot(), &self.matcher.model);
        let (own, close_look) =
            (snapshot.gallery.subset(|class, _| class == class_id), self.matcher.close_look_of(&snapshot, class_id));
        drop(snapshot);
        let by_score = Vec::from_iter(own.views_of(class_id).map(|(id, view)| {
            own.subset(|_, other| other != id).decide(slice::from_ref(&view.upright(rule.head)), rule).class.is_some()
        }));
        let Some((recipe, strictness)) = close_look else { return Ok(by_score) };
        // A pattern's lessons begin with the views, and the only view has no score.
        let scores = |lesson: usize| by_score.len() < 2 || by_score.get(lesson) != Some(&false);
        let by_checks = self.matcher.patterns.get(&recipe, model)?.left_out(model, strictness);
        Ok(by_checks.into_iter().map(|(lesson, passes)| passes && lesson.is_some_and(scores)).collect())
    }
}
