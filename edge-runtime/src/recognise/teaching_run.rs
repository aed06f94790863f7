//! Teaching by running: from many good parts of one class to the few views that the class needs.

use serde::Serialize;

use super::{
    Station,
    close_look::odd_ones,
    gallery::{ANY_TURN, Rule, median},
    recogniser::Recognised,
};
use crate::{
    base::{Error, Result},
    model::Features,
    store::library::{Class, Target, View, canonical_name},
    vision::{picture::Picture, quality::Warning},
};

const MIN_PARTS: usize = 5;
pub(crate) const MAX_RUN_PARTS: usize = 100;
/// A class is given so many views whether they add anything or not, since its limits are learnt from them.
const MIN_VIEWS: u32 = 12;
/// A part adds something unless it passes within this share of the close look's limit.
const COMFORTABLE: f64 = 0.75;
/// A part is odd if it lies further from all but one of the others than this many times the usual, plus the second.
const ODD_LOOK: [f32; 2] = [2.5, 0.3];
/// So many of the last parts are reported on, and no more than half of all.
const LAST_PARTS: usize = 10;
/// A run of fewer is too short to have shown all that good parts do.
const ENOUGH_PARTS: usize = 20;

/// Good parts of one class, in the order that they came.
#[derive(Default)]
pub struct Run {
    sources: Vec<String>,
    views: Vec<View>,
}

/// What a run has taught.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunOutcome {
    /// The class, with its new count of views.
    pub class: Class,
    /// How many parts there were.
    pub parts: usize,
    /// The ids of the views that were kept.
    pub views: Vec<i64>,
    /// The places in the run, from 0, of the parts that were set aside as odd.
    pub odd: Vec<usize>,
    /// How many of the last parts `last_passed` is about.
    pub last: usize,
    /// How many of those the class passed, by the parts that came before each.
    pub last_passed: usize,
    /// Whether more parts would help.
    pub wants_more: bool,
    /// Doubts about the class.
    pub warnings: Vec<Warning>,
    /// All that in words.
    pub summary: String,
    /// The id of the change that [takes it all back](crate::Library::undo), if a view was kept.
    #[serde(skip)]
    pub change: Option<i64>,
}

impl Run {
    /// Where each part came from.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    pub(crate) fn push(&mut self, source: String, view: View) -> Result<()> {
        if self.views.len() >= MAX_RUN_PARTS {
            return Err(Error::Refused(format!("a run takes {MAX_RUN_PARTS} parts at most")));
        }
        self.sources.push(source);
        self.views.push(view);
        Ok(())
    }
}

impl Station {
    /// Adds a picture's main part to a run, or that of its `region`, and gives the doubts about it.
    pub fn add_to_run(
        &self,
        run: &mut Run,
        source: &str,
        picture: &Picture,
        region: Option<[u32; 4]>,
    ) -> Result<Vec<Warning>> {
        let (view, warnings) =
            region.map_or_else(|| self.view_of(picture), |region| self.view_in_region(picture, region))?;
        run.push(source.to_owned(), view).map(|()| warnings)
    }

    /// Teaches the class `name` those of a run's parts that add something. Without `force`, it sets the odd ones
    /// aside, and refuses parts that seem to be another class's.
    pub fn enroll_run(&mut self, name: &str, run: &Run, force: bool) -> Result<RunOutcome> {
        self.teach_run(Target::Named(canonical_name(name)?), run, force, force)
    }

    /// What the station makes of each part of a run as things stand, and whether it knows it plainly.
    pub(crate) fn recognise_run(&self, run: &Run) -> Result<Vec<(Recognised, bool)>> {
        let recognise = |view: &View| {
            let (found, threshold) = self.matcher.recognise_view(view, self.matcher.measure_view(view)?)?;
            let is_plain = found.is_plainly_known(threshold);
            Ok((found, is_plain))
        };
        run.views.iter().map(recognise).collect()
    }

    pub(crate) fn teach_run(
        &mut self,
        mut target: Target,
        run: &Run,
        force: bool,
        keeps_odd: bool,
    ) -> Result<RunOutcome> {
        let parts = run.views.len();
        if parts < MIN_PARTS {
            return Err(Error::Refused(format!("the run has {parts} whole parts, and needs at least {MIN_PARTS}")));
        }
        self.follow_library()?;
        let mut class = self.library.existing_class(&target)?.map(|id| self.library.class(id)).transpose()?;
        let is_another = self.known_as_another(run, class.as_ref(), force)?;
        let features = run.views.iter().map(|view| self.embed_view(view)).collect::<Result<Vec<_>>>()?;
        let is_odd = if keeps_odd { vec![false; parts] } else { self.odd_parts(run, &features, &is_another)? };
        let (mut views, mut warnings, mut passes) = (Vec::new(), Vec::<Warning>::new(), Vec::new());
        let good = run.views.iter().zip(features).zip(&is_odd).filter(|(_, is_odd)| !**is_odd);
        let taught = good.into_iter().try_for_each(|((view, features), _)| {
            self.follow_library()?;
            let (found, threshold) =
                self.matcher.recognise_view(view, features.upright(&self.matcher.model.metadata().head))?;
            let has_passed = class.as_ref().is_some_and(|class| found.decision.class_id() == Some(class.id));
            let is_comfortable = found.is_plainly_known(threshold) && found.decision.difference < Some(COMFORTABLE);
            passes.push(has_passed);
            if !(has_passed && is_comfortable && class.as_ref().is_some_and(|class| class.views >= MIN_VIEWS)) {
                let enrolment = self.add_view(&target, view, features, Vec::new())?;
                // One doubt of each kind is enough.
                warnings.extend(enrolment.warnings);
                warnings.sort_by_key(|doubt| matches!(doubt, Warning::LooksLike { .. }));
                warnings.dedup_by_key(|doubt| std::mem::discriminant(&*doubt));
                views.push(enrolment.view_id);
                target = Target::Existing(class.insert(enrolment.class).id);
            }
            Ok::<_, Error>(())
        });
        // Also what a failing disk has cut short can be taken back at once.
        let logged =
            class.as_ref().filter(|_| !views.is_empty()).map(|class| self.library.log_run(class, &views, parts));
        let change = taught.and(logged.transpose())?;
        let class = class.ok_or_else(|| Error::Refused("the parts are all unlike each other".to_owned()))?;
        let last = &passes[passes.len() - LAST_PARTS.min(passes.len() / 2)..];
        let (last, last_passed) = (last.len(), last.iter().filter(|has_passed| **has_passed).count());
        let odd = Vec::from_iter((0..parts).filter(|&place| is_odd[place]));
        let wants_more = last_passed < last || passes.len() < ENOUGH_PARTS;
        let aside = if odd.is_empty() { String::new() } else { format!(", and set {} aside as odd", odd.len()) };
        let advice = if wants_more { "More parts would help." } else { "That is enough." };
        let summary = format!(
            "Kept {} of {parts} parts as views of {}{aside}. Of the last {last}, {last_passed} would have passed. {advice}",
            views.len(),
            class.name
        );
        Ok(RunOutcome { class, parts, views, odd, last, last_passed, wants_more, warnings, summary, change })
    }

    /// For each part, whether it is known as another class than `own`. Where most are, that is the run's very
    /// purpose, and needs `force`. So does a run that is unlike `own`.
    fn known_as_another(&self, run: &Run, own: Option<&Class>, force: bool) -> Result<Vec<bool>> {
        let found = self.recognise_run(run)?;
        let other =
            |found: &Recognised| found.decision.class.clone().filter(|name| own.is_none_or(|own| own.name != *name));
        let others = Vec::from_iter(found.iter().map(|(found, _)| other(found)));
        let is_most = |count: usize| 2 * count > found.len();
        if is_most(others.iter().flatten().count()) {
            let name = others.iter().flatten().next().cloned().unwrap_or_default();
            let doubt =
                format!("most of these parts are known as {name:?}, so parts of both may be rejected as ambiguous");
            return if force { Ok(vec![false; found.len()]) } else { Err(Error::Doubted(doubt)) };
        }
        let is_unlike = |own: &Class| {
            let scores = run.views.iter().map(|view| Ok(self.matcher.forecast(view, Some(own.id))?.score));
            Ok::<_, Error>(is_most(
                scores.collect::<Result<Vec<_>>>()?.iter().filter(|score| **score < Some(0.5)).count(),
            ))
        };
        match own {
            Some(own) if !force && is_unlike(own)? => {
                Err(Error::Doubted(format!("most of these parts are unlike {:?}", own.name)))
            }
            _ => Ok(others.iter().map(Option::is_some).collect()),
        }
    }

    fn odd_parts(&self, run: &Run, features: &[Features], is_another: &[bool]) -> Result<Vec<bool>> {
        let rule = Rule { max_turn: ANY_TURN, ..self.matcher.rule(&self.matcher.snapshot()) };
        let second_nearest = |own: &Features| {
            let part = own.upright(rule.head);
            let mut distances = Vec::from_iter(features.iter().map(|view| rule.distance(&part, view)));
            distances.sort_by(f32::total_cmp);
            // The first is itself.
            distances[2]
        };
        let distances = Vec::from_iter(features.iter().map(second_nearest));
        let bar = ODD_LOOK[0] * median(distances.clone()).unwrap_or(0.0) + ODD_LOOK[1];
        let model = &self.matcher.model;
        let differs = model.can_look_closely().then(|| odd_ones(model, &run.views, self.matcher.size)).transpose()?;
        let is_odd = |place: usize| {
            is_another[place] || distances[place] > bar || differs.as_ref().is_some_and(|differs| differs[place])
        };
        Ok((0..features.len()).map(is_odd).collect())
    }
}
