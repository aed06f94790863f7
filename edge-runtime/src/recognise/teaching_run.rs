//! Teaching by running: every good part becomes a sample of its class, and some become views too.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Enrolment, Station, bad_parts,
    matcher::Matcher,
    pattern::{Lesson, Role, Standing, heat::MAX_SEARCHED, identities, standings},
    recogniser::Recognised,
    shot::Shot,
};
use crate::{
    base::{Error, Result, median, threads},
    model::{Features, Model},
    store::library::{Class, NewView, Sample, Settling, Target, View, canonical_name, runs, settling},
    vision::{picture::Picture, quality::Warning},
};

/// Below this, two pictures are more likely of two things than of one.
const EVEN_SCORE: f64 = 0.5;

/// Good parts of one class, in the order that they came.
#[derive(Default)]
pub struct Run {
    sources: Vec<String>,
    parts: Vec<RunPart>,
    left_out: usize,
    /// Whether its clips are watched with the line's masks, marks and learnt belt.
    pub(super) is_of_the_line: bool,
}

#[derive(Clone)]
pub(crate) struct RunPart {
    view: Arc<View>,
    sample: Sample,
    warnings: Vec<Warning>,
    features: Option<Arc<Features>>,
}

impl RunPart {
    /// The view has the source's resolution.
    pub fn new(view: View, warnings: Vec<Warning>) -> Self {
        let (sample, view) = Sample::of(view);
        Self { view: Arc::new(view), sample, warnings, features: None }
    }

    /// Does now what teaching it with this model would do later.
    pub fn embedded(self, model: &Model) -> Result<Self> {
        Ok(Self { features: Some(self.features(model)?), ..self })
    }

    fn features(&self, model: &Model) -> Result<Arc<Features>> {
        self.features.clone().map_or_else(|| Shot::at_every_turn(model, &self.view).map(Arc::new), Ok)
    }
}

/// What a run has taught.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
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
    /// How many of those pass by the other parts.
    pub last_passed: usize,
    /// Whether more parts would help.
    pub wants_more: bool,
    /// Doubts about the class.
    pub warnings: Vec<Warning>,
    /// All that in words.
    pub summary: String,
    /// The id of the change that [takes it all back](crate::Library::undo).
    #[serde(skip)]
    pub change: i64,
}

impl Run {
    /// It needs so many parts.
    pub const MIN_PARTS: usize = 5;
    /// It uses the first so many.
    pub const MAX_PARTS: usize = 100;

    /// An empty one, whose clips are the line's own film.
    pub fn of_the_line() -> Self {
        Self { is_of_the_line: true, ..Self::default() }
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &View> {
        self.parts.iter().map(|part| &*part.view)
    }

    /// Where each part came from.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// How many parts came once it was full.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// Adds a picture's main part, or that of its `region`, and gives the doubts about it.
    pub fn add_picture(
        &mut self,
        station: &Station,
        source: &str,
        picture: &Picture,
        region: Option<[u32; 4]>,
    ) -> Result<Vec<Warning>> {
        let (view, warnings) = station.view_in(picture, region)?;
        self.push(source.to_owned(), || RunPart::new(view, warnings.clone()));
        Ok(warnings)
    }

    /// Teaches its parts to the class `name`, all at once or not at all. Unless [forced](Station::force_teaching), it
    /// sets the odd ones aside, and refuses parts that seem to be another class's.
    pub fn enroll(&self, station: &mut Station, name: &str) -> Result<RunOutcome> {
        teach(station, &Target::Named(canonical_name(name)?), self, station.is_forced)
    }

    /// Teaches the part at this place as a view, as for a run that is too short.
    pub fn enroll_part(&self, station: &mut Station, name: &str, place: usize) -> Result<Enrolment> {
        let RunPart { view, warnings, .. } =
            self.parts.get(place).ok_or(Error::NoSuchId { noun: "part", id: place as i64 })?;
        station.enroll_view(name, (View::clone(view), warnings.clone()))
    }

    /// What the station makes of each part as things stand.
    pub(crate) fn recognise(&self, matcher: &Matcher) -> Result<Vec<Recognised>> {
        threads::TRYING.map(&self.parts, |part| matcher.recognise_view(&part.view))
    }

    /// Making a part encodes its picture, which one that is left out is spared.
    pub(crate) fn push(&mut self, source: String, part: impl FnOnce() -> RunPart) {
        if self.parts.len() >= Self::MAX_PARTS {
            self.left_out += 1;
            return;
        }
        self.sources.push(source);
        self.parts.push(part());
    }
}

/// `overrules` any doubt about the run as a whole.
pub(crate) fn teach(station: &mut Station, target: &Target, run: &Run, overrules: bool) -> Result<RunOutcome> {
    let parts = run.parts.len();
    if parts < Run::MIN_PARTS {
        let reason = format!("the run has {parts} whole parts, and needs at least {}", Run::MIN_PARTS);
        return Err(Error::Refused(reason));
    }
    station.follow_library()?;
    let own = station.library.existing_class(target)?.map(|id| station.library.class(id)).transpose()?;
    let class_id = own.as_ref().map(|class| class.id);
    let matcher = &station.matcher;
    let features = threads::TEACHING.map(&run.parts, |part| part.features(&matcher.model))?;
    let lesson = |((id, part), features): ((i64, &RunPart), _)| Lesson {
        view: part.view.clone(),
        features,
        role: Role::View { id, part: id },
    };
    // Until they are stored, they have ids beyond any view's.
    let mut lessons = Vec::from_iter((i64::MAX / 2..).zip(&run.parts).zip(features).map(lesson));
    let found = threads::TRYING.map(&lessons, |each| matcher.recognise_measured(&each.view, &each.features))?;
    let is_another = known_as_another(station, &lessons, &found, own.as_ref(), overrules)?;

    let (bar, identities) = (station.matcher.model.metadata().limits.learning.odd, identities(&lessons));
    let mut order = most_typical_first(&station.matcher, &lessons);
    order.retain(|&place| identities[place] == place);
    let (mut kept, mut odd, mut passes, mut new_views) = (Vec::new(), Vec::new(), vec![true; parts], BTreeMap::new());
    for (&place, standing) in order.iter().zip(standings_of(station, class_id, &lessons, &order)?) {
        if !station.is_forced && (is_another[place] || standing.excess > bar) {
            odd.push(place);
            continue;
        }
        passes[place] = standing.excess <= 1.0;
        let added = new_views.entry(standing.pose).or_insert(0);
        let is_news = class_id.is_some() && found[place].decision.class_id() != class_id;
        if !passes[place] || *added + if is_news { 0 } else { standing.known_views } < MAX_SEARCHED {
            *added += 1;
        } else {
            lessons[place].role = Role::Sample { id: 0, newest_view: i64::MAX, stage: 0 };
        }
        kept.push(place);
    }
    if kept.is_empty() {
        return Err(Error::Refused("the parts are all unlike each other".to_owned()));
    } else if !overrules {
        let new = Vec::from_iter(kept.iter().map(|&place| lessons[place].clone()));
        bad_parts::keep_refused(station, class_id, &new)?;
    }

    let (mut warnings, mut views, mut samples) = (Vec::new(), Vec::new(), Vec::new());
    for &place in &kept {
        if let Lesson { view, features, role: Role::View { .. } } = &lessons[place] {
            let (shift, doubts) = station.doubts_about(features, class_id);
            warnings.extend(doubts);
            views.push(NewView { view, features, shift, repeats: None });
        } else {
            samples.push(&run.parts[place].sample);
        }
    }
    // At most a third can be told from the rest, so with that many odd the rest may be mixed too.
    let doubted = if 3 * odd.len() >= order.len() { &order } else { &kept };
    warnings.extend(several_looks(&station.matcher, &lessons, doubted));
    // One doubt of each kind is enough.
    warnings.sort_by_key(|doubt| matches!(doubt, Warning::LooksLike { .. }));
    warnings.dedup_by_key(|doubt| std::mem::discriminant(&*doubt));
    let key = station.matcher.snapshot().key.clone();
    let (class, views) = runs::add(&mut station.library, target, &views, &samples, &key)?;
    let change = station.library.last_undoable().unwrap_or_default();
    // The run is taught, whatever becomes of these reads.
    station.follow_library().ok();
    let taught = settling::of_class(&station.library, class.id).map_or(0, |settling| settling.taught);

    let odd = Vec::from_iter((0..parts).filter(|&place| odd.contains(&identities[place])));
    kept.sort_unstable();
    let last = kept.len().div_ceil(2).min(10);
    let last_passed = kept.iter().rev().take(last).filter(|&&place| passes[place]).count();
    let wants_more = last_passed < last || taught < Settling::ENOUGH;
    let aside = if odd.is_empty() { String::new() } else { format!(", and set {} aside as odd", odd.len()) };
    let advice = if wants_more { "More parts would help." } else { "That is enough." };
    let summary = format!(
        "Learnt {} from {} of {parts} parts, kept {} as views{aside}. Of the last {last}, {last_passed} would have passed. {advice}",
        class.name,
        kept.len(),
        views.len(),
    );
    Ok(RunOutcome { class, parts, views, odd, last, last_passed, wants_more, warnings, summary, change })
}

/// A part's two faces cannot be told from two kinds of part, so this is only a warning.
fn several_looks(matcher: &Matcher, lessons: &[Lesson], kept: &[usize]) -> Option<Warning> {
    let (rule, mut leaders) = (matcher.models_rule(matcher.size), Vec::<&Lesson>::new());
    for lesson in kept.iter().map(|&place| &lessons[place]) {
        let part = lesson.features.upright(rule.head);
        if leaders.iter().all(|leader| rule.score(rule.distance(&part, &leader.features), 1.0) < EVEN_SCORE) {
            leaders.push(lesson);
        }
    }
    (leaders.len() > 1).then_some(Warning::SeveralLooks(leaders.len()))
}

/// The lessons' places. Only the first is moved, since its pose is laid out on it.
fn most_typical_first(matcher: &Matcher, lessons: &[Lesson]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..lessons.len());
    let oddities = usual_distances(matcher, lessons);
    order[..=(0..lessons.len()).min_by(|&a, &b| oddities[a].total_cmp(&oddities[b])).unwrap_or(0)].rotate_right(1);
    order
}

/// For each lesson, the median of its distances to the others.
fn usual_distances(matcher: &Matcher, lessons: &[Lesson]) -> Vec<f32> {
    let rule = matcher.models_rule(matcher.size);
    let usual = |own: &Lesson| {
        let part = own.features.upright(rule.head);
        median(lessons.iter().map(|other| rule.distance(&part, &other.features)).collect()).unwrap_or(0.0)
    };
    threads::TEACHING.each(lessons, usual)
}

/// Of the lessons at these places. Without a close look, only the score tells how they stand.
fn standings_of(
    station: &Station,
    class_id: Option<i64>,
    lessons: &[Lesson],
    order: &[usize],
) -> Result<Vec<Standing>> {
    let (matcher, model) = (&station.matcher, &station.matcher.model);
    let close_look = class_id.map(|id| matcher.close_look_of(&matcher.snapshot(), id));
    if !model.can_look_closely() || matches!(close_look, Some(None)) {
        let (distances, reach) = (usual_distances(matcher, lessons), model.metadata().unit_distance());
        let usual = median(distances.clone()).unwrap_or(0.0);
        let standing = |&place: &usize| Standing { excess: distances[place] / (usual + reach), ..Default::default() };
        return Ok(order.iter().map(standing).collect());
    }
    let known = close_look.flatten().map(|(recipe, _)| {
        recipe.lessons(station.library.folder(), model, |role| matches!(role, Role::View { .. } | Role::Drawing { .. }))
    });
    let mut all = known.transpose()?.unwrap_or_default();
    all.extend(order.iter().map(|&place| lessons[place].clone()));
    standings(model, &all, all.len() - order.len(), matcher.size)
}

/// For each part, whether it is known as another class than `own`. Where most are, that is the run's very
/// purpose, and is doubted. So is a run that is unlike `own`.
fn known_as_another(
    station: &Station,
    lessons: &[Lesson],
    found: &[Recognised],
    own: Option<&Class>,
    overrules: bool,
) -> Result<Vec<bool>> {
    let is_other = |name: &&String| own.is_none_or(|own| own.name != **name);
    let others = Vec::from_iter(found.iter().map(|part| part.decision.class.as_ref().filter(is_other)));
    let is_most = |count: usize| 2 * count > found.len();
    let mut counts = BTreeMap::<&String, usize>::new();
    others.iter().flatten().for_each(|name| *counts.entry(name).or_default() += 1);
    if let Some((&name, _)) = counts.iter().find(|(_, count)| is_most(**count)) {
        let doubt = format!("most of these parts are known as {name:?}, so parts of both may be rejected as ambiguous");
        let are_a_third_kind = others.iter().map(|other| other.is_some_and(|other| other != name)).collect();
        return if overrules { Ok(are_a_third_kind) } else { Err(Error::Doubted(doubt)) };
    } else if is_most(counts.values().sum()) && !station.is_forced {
        let kinds = Vec::from_iter(counts.iter().map(|(name, count)| format!("{count} as {name:?}"))).join(", ");
        let reason = format!("these parts are of several kinds, and are known {kinds}; a run must have one kind");
        return Err(Error::Refused(reason));
    }
    if let Some(own) = own.filter(|_| !overrules) {
        let rule = station.matcher.rule(&station.matcher.snapshot());
        let score = |each: &Lesson| station.matcher.score_against(&each.features.upright(rule.head), own.id);
        if is_most(lessons.iter().filter(|each| score(each) < Some(EVEN_SCORE)).count()) {
            return Err(Error::Doubted(format!("most of these parts are unlike {:?}", own.name)));
        }
    }
    Ok(others.iter().map(Option::is_some).collect())
}
