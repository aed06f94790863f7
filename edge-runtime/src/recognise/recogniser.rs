//! The one way from a part's pixels to its decision.
//!
//! The gallery shortlists the classes. The part is laid on the best pose of each, where each of the [checks](super::checks)
//! takes a number from it, and [one rule](super::limit) gives that number's limit. [Another](super::rivals) decides between
//! the classes. Last, the part must pass the limits that the winner has settled on.

use std::borrow::Cow;

use glam::Vec2;

use super::{
    checks::DIFFERENCE,
    matcher::Matcher,
    pattern::{Failure, Finding, Part, Recipe, Source, Strictness},
    rivals::{self, Candidate},
    shot::Shot,
};
use crate::{
    base::{Cause, Decision, Result, RobotFrame, Scale, thousandths, threads},
    model::Features,
    store::library::{Settling, View},
    vision::{locate::Region, picture::Picture, shape::OrientedBox},
};

/// A picture that holds a part, and where the part lies in it, and its centre in the camera's picture.
pub(crate) type PartPixels<'a> = (Cow<'a, Picture>, Region, Vec2);
type Frames = Vec<Features>;

/// One frame is enough for a part that is so many times within its limit, or beyond it.
const PLAIN: f32 = 2.0;

/// The decisions on some parts, and the rules that made them, all as they stood at one moment.
pub(crate) struct Recognition {
    pub parts: Vec<Recognised>,
    /// The id of the program.
    pub program: i64,
    scale: Option<Scale>,
    robot: Option<RobotFrame>,
}

#[derive(Default)]
pub(crate) struct Recognised {
    pub decision: Decision,
    /// Whether it has the nearest class's look, or nearly. Such a thing is never ignored.
    pub is_like_a_class: bool,
    /// Whether it is known by so wide a margin that it is no look-alike: halfway from the threshold to certainty.
    pub is_plainly_known: bool,
    /// That of the nearest class, and whether that class takes parts to settle on.
    pub class_mark: Option<i64>,
    pub is_wanted: bool,
    /// It changes whenever that class's limits do.
    pub stamp: u64,
    /// Its box, if laying it over that class has given one.
    bounds: Option<OrientedBox>,
}

impl Recognised {
    /// Whether it is of its nearest class, good or bad, and so no stranger.
    pub fn is_of_a_class(&self) -> bool {
        self.is_like_a_class || self.decision.cause.is_none()
    }
}

/// One part's candidates, with all that is needed to decide once the snapshot has been let go.
struct Shortlist {
    candidates: Vec<Candidate>,
    classes: Vec<Entrant>,
    threshold: f64,
    margin: f32,
}

struct Entrant {
    close_look: Option<(Recipe, Strictness)>,
    mark: Option<i64>,
    is_wanted: bool,
}

impl Matcher {
    /// Decides each part from one or more pictures of it, the best first. Only the best is looked at closely, and
    /// gives the measures.
    pub fn recognise(&self, parts: &[Vec<PartPixels>]) -> Result<Recognition> {
        let (measured, shots) = self.measure_all(parts)?;
        let (mut recognition, shortlists) = self.shortlist(&measured);
        for (((pictures, frames), best), shortlist) in parts.iter().zip(&measured).zip(shots).zip(shortlists) {
            let (picture, part, centre) = &pictures[0];
            let mut found = self.judge(shortlist, || best.part(Source::Camera(picture, *part, *centre)))?;
            let bounds = best.features.outline.map(|_| found.bounds.unwrap_or(best.isolated.bounds()));
            let measures =
                bounds.map(|bounds| bounds.measures(frames[0].size).mapped(|place| place + centre.as_dvec2()));
            found.decision.measures_mm =
                measures.zip(recognition.scale).map(|(measures, scale)| measures.mapped(|place| scale.place(place)));
            found.decision.measures = measures;
            let robot = recognition.robot.filter(|_| found.decision.class.is_some());
            found.decision.pick = robot
                .zip(measures)
                .zip(found.decision.touched_pixel())
                .map(|((robot, part), pixel)| robot.pick(part, pixel));
            if best.isolated.is_heaped() {
                found.decision.fail(Cause::Overlap, "it lies on or under another part".to_owned());
                (found.is_wanted, found.is_plainly_known) = (false, false);
            } else if !part.cut_off {
                self.note_size(frames, &found.decision);
                self.note_drift(&found, best.isolated.pictured());
            }
            recognition.parts.push(found);
        }
        Ok(recognition)
    }

    /// The same for a view's part, without measures.
    pub fn recognise_view(&self, view: &View) -> Result<Recognised> {
        self.recognise_measured(view, &self.measure_view(view)?)
    }

    pub fn recognise_measured(&self, view: &View, features: &Features) -> Result<Recognised> {
        let shortlist = self.shortlist(&[vec![features.upright(&self.model.metadata().head)]]).1.remove(0);
        self.judge(shortlist, || Part::of_view(&self.model, view, view.source_diameter, &features.embeddings))
    }

    /// What one class's checks make of a view's part, however unlike it is. `None` if the class has none.
    pub fn check_against(&self, class_id: i64, view: &View, features: &Features) -> Result<Option<Decision>> {
        let close_look = self.close_look_of(&self.snapshot(), class_id);
        let Some((recipe, strictness)) = close_look else { return Ok(None) };
        let part = Part::of_view(&self.model, view, view.source_diameter, &features.embeddings);
        let (findings, mut decision) = (
            self.patterns.get(&recipe, &self.model)?.examine(&self.model, &part, &recipe.drawings, strictness)?,
            Decision::default(),
        );
        findings.iter().for_each(|finding| take_in(&mut decision, finding));
        Ok(Some(decision))
    }

    /// Without the close look, which is enough to say whether a thing is like a class.
    pub fn glance(&self, parts: &[Vec<PartPixels>]) -> Result<Recognition> {
        Ok(self.decide(&self.measure_all(parts)?.0))
    }

    /// By the measurements alone.
    pub fn decide(&self, parts: &[Frames]) -> Recognition {
        let (recognition, shortlists) = self.shortlist(parts);
        Recognition {
            parts: shortlists.into_iter().map(|shortlist| shortlist.decide(Vec::new())).collect(),
            ..recognition
        }
    }

    /// Each part's features in each picture that it needs, and its first picture.
    fn measure_all<'a>(&self, parts: &'a [Vec<PartPixels>]) -> Result<(Vec<Frames>, Vec<Shot<'a>>)> {
        let measure_part = |pictures: &'a Vec<PartPixels>| {
            let best = Shot::new(&self.model, &pictures[0].0, &pictures[0].1)?;
            let mut frames = vec![best.features.clone()];
            if pictures.len() > 1 && self.is_close_call(&frames) {
                frames
                    .extend(threads::INSPECTION.map(&pictures[1..], |(picture, part, _)| self.measure(picture, part))?);
            }
            Ok((frames, best))
        };
        parts.iter().map(measure_part).collect()
    }

    /// Whether more frames could change the shortlist, or what the nearest class makes of the score.
    fn is_close_call(&self, frames: &Frames) -> bool {
        let snapshot = self.snapshot();
        let candidates = snapshot.gallery.shortlist(frames, self.rule(&snapshot));
        let mut readings = candidates.iter().flat_map(|candidate| &candidate.readings);
        let is_near = |ratio: f32| ratio < PLAIN && (candidates.len() > 1 || ratio > PLAIN.recip());
        readings.any(|reading| is_near(reading.ratio()))
    }

    pub fn measure(&self, picture: &Picture, part: &Region) -> Result<Features> {
        Ok(Shot::new(&self.model, picture, part)?.features)
    }

    /// A view as a part on the line would be measured: at one turn.
    pub fn measure_view(&self, view: &View) -> Result<Features> {
        Ok(Shot::of_view(&self.model, view)?.features)
    }

    /// The program is read once and first, so a decision that a switch comes into carries the old one.
    fn shortlist(&self, parts: &[Frames]) -> (Recognition, Vec<Shortlist>) {
        let snapshot = self.snapshot();
        let (program, rule) = (&snapshot.switches().program, self.rule(&snapshot));
        let shortlist = |frames: &Frames| {
            let (mut candidates, mut classes) = (snapshot.gallery.shortlist(frames, rule), Vec::new());
            for (place, Candidate { decision, is_alike, room, .. }) in candidates.iter_mut().enumerate() {
                let id = decision.nearest_id.unwrap_or_default();
                let gauge = snapshot
                    .guidance
                    .drawings
                    .get(&id)
                    .into_iter()
                    .flatten()
                    .find_map(|drawing| drawing.gauge.as_ref());
                if let Some(gauge) = gauge.filter(|_| decision.cause.is_none() && !self.model.can_look_closely()) {
                    decision
                        .fail(Cause::Gauge, format!("the gauge {:?} cannot be measured with this model", gauge.name));
                }
                decision.is_accepted = decision.cause.is_none() && program.passes(id);
                // The nearest class explains a reject too. Any other matters only if it may pass the part.
                let matters = if place == 0 { *is_alike } else { decision.cause.is_none() };
                let close_look = matters.then(|| self.close_look_of(&snapshot, id)).flatten();
                let close_look = close_look.map(|(recipe, strictness)| {
                    (recipe, Strictness { room: *room, explains: place == 0, ..strictness })
                });
                let is_wanted =
                    close_look.is_some() && snapshot.guidance.settling(id).is_some_and(Settling::wants_parts);
                classes.push(Entrant { close_look, mark: snapshot.class_marks.get(&id).copied(), is_wanted });
            }
            Shortlist { candidates, classes, threshold: rule.threshold, margin: rule.margin as f32 }
        };
        let recognition =
            Recognition { parts: Vec::new(), program: program.id, scale: snapshot.scale, robot: snapshot.robot };
        (recognition, parts.iter().map(shortlist).collect())
    }

    fn judge<'a>(&self, shortlist: Shortlist, part: impl FnOnce() -> Part<'a>) -> Result<Recognised> {
        let part = std::cell::LazyCell::new(part);
        let examine = |class: &Entrant| match &class.close_look {
            Some((recipe, strictness)) => {
                self.patterns.get(recipe, &self.model)?.examine(&self.model, &part, &recipe.drawings, *strictness)
            }
            None => Ok(Vec::new()),
        };
        let findings = shortlist.classes.iter().map(examine).collect::<Result<_>>()?;
        Ok(shortlist.decide(findings))
    }
}

impl Shortlist {
    /// `findings` has each candidate's, if it was looked at closely. Rivals are judged on their first limits, so that
    /// settling can only reject more.
    fn decide(mut self, findings: Vec<Vec<Finding>>) -> Recognised {
        for (candidate, first) in
            self.candidates.iter_mut().zip(&findings).filter_map(|(each, found)| Some((each, found.first()?)))
        {
            take_in(&mut candidate.decision, first);
            candidate.readings.extend(&first.readings);
        }
        let (best, mut decision) = rivals::choose(&self.candidates, self.margin);
        let Some(class) = self.classes.get(best) else { return Recognised::default() };
        let own = findings.get(best).map_or(&[][..], Vec::as_slice);
        own.iter().skip(1).for_each(|settled| take_in(&mut decision, settled));
        let is_known = decision.cause.is_none();
        let pick = own.first().and_then(|first| first.pick).filter(|_| is_known);
        decision.pick_pixel = pick.map(|pick| pick.as_dvec2().to_array().map(thousandths));
        Recognised {
            is_like_a_class: self.candidates[0].is_alike,
            is_plainly_known: is_known && decision.score.is_some_and(|score| 2.0 * score >= 1.0 + self.threshold),
            class_mark: class.mark,
            stamp: class.close_look.as_ref().map_or(0, |(recipe, strictness)| recipe.stamp(*strictness)),
            is_wanted: is_known && class.is_wanted,
            bounds: own.first().and_then(|first| first.bounds).filter(|_| is_known),
            decision,
        }
    }
}

/// Of two findings, the decision keeps the worse reading of each check.
fn take_in(decision: &mut Decision, Finding { readings, failure, heat_map, gauges, .. }: &Finding) {
    let is_first = decision.heat_map.is_none();
    for reading in readings {
        decision
            .checks
            .entry(reading.check)
            .and_modify(|worst| *worst = worst.max(reading.ratio()))
            .or_insert(reading.ratio());
    }
    decision.gauges.extend(gauges.clone());
    let close_look = readings.iter().find(|reading| reading.check == DIFFERENCE.name);
    let difference = close_look.map(|reading| f64::from(reading.ratio()));
    // A low score says little, if the part has the class's look or is its mirror image.
    let failure = failure.as_ref().filter(|failure| decision.cause.is_none() || (is_first && failure.is_alike));
    if is_first || failure.is_some() || (decision.cause.is_none() && difference > decision.difference) {
        decision.heat_map.clone_from(heat_map);
    }
    decision.difference = difference.into_iter().chain(decision.difference).reduce(f64::max);
    if let Some(Failure { cause, words, is_mirrored, .. }) = failure {
        decision.mirrored = *is_mirrored;
        decision.fail(*cause, words.clone());
    }
}
