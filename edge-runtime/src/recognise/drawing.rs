//! Drawing on a class: gauges, painted areas and the pick point; and showing them on any of its views.

use std::sync::Arc;

use glam::{Affine2, Vec2};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Station,
    matcher::Matcher,
    pattern::{Part, Pattern, Recipe, Strictness},
};
use crate::{
    base::{Error, GaugeKind, Result, Tolerance, Unit},
    store::library::{Dab, Drawing, NewDrawing, Shape, Shelf, View, canonical_name, drawings},
    vision::{measure, outline::Canvas as _, picture::Picture},
};

/// A gauge's line, and each side of its area, has at least so many of its picture's pixels.
const MIN_PIXELS: f32 = 4.0;

/// What something is drawn on.
#[derive(Clone, Copy)]
pub enum Canvas<'a> {
    /// The view with this id. Places are shares of the width and the height of its picture.
    View(i64),
    /// A picture of one good part, or its region. Places are in the whole picture's pixels.
    Picture(&'a Picture, Option<[u32; 4]>),
}

/// A gauge, and what its class's stored parts measure.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct GaugeSurvey {
    /// What it is called.
    pub name: String,
    /// Its place among its class's gauges, from 1.
    pub number: u32,
    /// What it measures.
    pub kind: GaugeKind,
    /// The limits in force.
    #[serde(flatten)]
    pub tolerance: Tolerance,
    /// Whether those are learnt from the good parts.
    pub is_learnt: bool,
    /// Why it fails every part, if it does.
    pub trouble: Option<&'static str>,
    /// The good parts' values. One that cannot be measured has none.
    pub good: Vec<Option<f64>>,
    /// The same for the bad parts.
    pub bad: Vec<Option<f64>>,
}

impl GaugeSurvey {
    /// Its limits in words, or why it has none.
    pub fn limits(&self) -> String {
        let source = if self.is_learnt { " (learnt)" } else { "" };
        self.trouble.map_or_else(|| format!("{}{source}", self.tolerance), |why| format!("it {why}"))
    }

    /// How many of the good parts it passes, and of the bad ones.
    pub fn passing(&self) -> [usize; 2] {
        [&self.good, &self.bad].map(|values| {
            values.iter().flatten().filter(|&&value| self.trouble.is_none() && self.tolerance.holds(value)).count()
        })
    }
}

/// A gauge or the pick point, as it lies on a view.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Placed {
    /// The pick point has neither.
    pub name: Option<String>,
    /// What it measures.
    pub kind: Option<GaugeKind>,
    /// A line's ends, an area's corners or the point, as shares of the picture's width and height.
    pub points: Vec<[f32; 2]>,
}

/// Draws a gauge on a class, in the place of any of this name. Without limits, it learns them.
pub fn set_gauge(
    station: &mut Station,
    class_id: i64,
    name: &str,
    on: Canvas,
    shape: Shape,
    limits: [Option<f64>; 2],
) -> Result<()> {
    let kind =
        shape.kind().ok_or_else(|| Error::Refused("a gauge is a width, holes, a colour or a look".to_owned()))?;
    let ((view, last_rescale), shape) = prepare_drawing(station, class_id, on, shape)?;
    let picture = view.in_full().0;
    let points = Vec::from_iter(shape.points().into_iter().map(|share| share * picture.size()));
    let extent = if let [from, to] = points[..] { from.distance(to) } else { (points[2] - points[0]).min_element() };
    if extent < MIN_PIXELS {
        return Err(Error::Refused(format!("a gauge needs at least {MIN_PIXELS} pixels each way")));
    } else if kind == GaugeKind::Width && measure::edges_at(&picture, [points[0], points[1]]).is_none() {
        let reason = "the line does not cross two edges; draw it from near one to near the other";
        return Err(Error::Refused(reason.to_owned()));
    }
    let now = match on {
        Canvas::View(id) => station.matcher.snapshot().gallery.view(class_id, id).map(|view| view.size),
        Canvas::Picture(..) => None,
    };
    let tolerance = tolerance(&station.matcher, kind, limits, now.map_or(1.0, |size| size / view.source_diameter))?;
    let new = NewDrawing { view: &view, last_rescale, shape: &shape, name: Some(name), tolerance };
    draw(station, class_id, Some(new), &[], "set-gauge")
}

/// Gives a gauge other limits, and leaves it where it is. `Some(None)` opens a side. One that is not given keeps the
/// limit that was set there, since moving one must not open the other. With neither given, both are learnt again.
pub fn set_gauge_limits(
    station: &mut Station,
    class_id: i64,
    name: &str,
    [min, max]: [Option<Option<f64>>; 2],
) -> Result<()> {
    let (Drawing { kept, shape, gauge }, kind) = gauge_named(station, class_id, name)?;
    let mut present = Tolerance::default();
    if let Some(gauge) = gauge.filter(|gauge| gauge.tolerance.is_set() && min.is_some() != max.is_some()) {
        // As they are in force, and not as they were stored before a rescale or a scale.
        let survey = surveys(&station.matcher, class_id)?.into_iter().find(|survey| survey.name == gauge.name);
        present = survey.map_or(gauge.tolerance, |survey| survey.tolerance);
    }
    let limits = [min.unwrap_or(present.min), max.unwrap_or(present.max)];
    let view =
        Shelf::Drawings.picture(&station.library, kept.id)?.ok_or(Error::NoSuchId { noun: "gauge", id: kept.id })?;
    let last_rescale = drawings::rescale_of(&station.library, kept.id)?;
    let tolerance = tolerance(&station.matcher, kind, limits, kept.size / kept.captured_size)?;
    let new = NewDrawing { view: &view, last_rescale, shape: &shape, name: Some(name), tolerance };
    draw(station, class_id, Some(new), &[], "set-gauge")
}

/// Removes a gauge. [`Library::undo`](crate::Library::undo) brings it back.
pub fn remove_gauge(station: &mut Station, class_id: i64, name: &str) -> Result<()> {
    let id = gauge_named(station, class_id, name)?.0.kept.id;
    draw(station, class_id, None, &[id], "remove-gauge")
}

/// Says where a robot takes the parts that lie as this one does. With `None`, that is their middle again.
pub fn set_pick_point(station: &mut Station, class_id: i64, on: Canvas, place: Option<[f32; 2]>) -> Result<()> {
    let shape = place.map_or(Shape::Ignore(Vec::new()), Shape::Pick);
    let ((view, last_rescale), shape) = prepare_drawing(station, class_id, on, shape)?;
    let mut shown = drawn_on(&station.matcher, class_id, &view)?;
    shown.retain(|(drawing, _, is_home)| *is_home && matches!(drawing.shape, Shape::Pick(_)));
    let old = Vec::from_iter(shown.iter().map(|each| each.0.kept.id));
    let new = NewDrawing { view: &view, last_rescale, shape: &shape, name: None, tolerance: Tolerance::default() };
    draw(station, class_id, place.map(|_| new), &old, "set-pick")
}

/// Replaces the painted areas that the view with this id shows. They hold for every part that lies as it does.
pub fn paint(station: &mut Station, view_id: i64, dabs: &[Dab]) -> Result<()> {
    let (class_id, view) = owned_view(station, view_id)?;
    let shown = drawn_on(&station.matcher, class_id, &view)?.into_iter();
    let old = Vec::from_iter(shown.filter(|each| matches!(each.0.shape, Shape::Ignore(_))).map(|each| each.0.kept.id));
    let (view, shape) = (View { detail: None, ..view }, Shape::Ignore(dabs.to_vec()));
    let new =
        NewDrawing { view: &view, last_rescale: None, shape: &shape, name: None, tolerance: Tolerance::default() };
    draw(station, class_id, (!dabs.is_empty()).then_some(new), &old, "paint")
}

/// The painted areas, as they lie on the view with this id.
pub fn dabs(station: &mut Station, view_id: i64) -> Result<Vec<Dab>> {
    let ((class_id, view), mut all) = (owned_view(station, view_id)?, Vec::new());
    let aspect = Vec2::new(1.0, view.close_up.size().y / view.close_up.size().x);
    for (drawing, to_view, _) in drawn_on(&station.matcher, class_id, &view)? {
        let Shape::Ignore(dabs) = drawing.shape else { continue };
        all.extend(dabs.into_iter().map(|dab| {
            let [x, y] = shown(to_view.transform_point2(Vec2::new(dab.x, dab.y)).clamp(Vec2::ZERO, Vec2::ONE));
            let radius = shown(Vec2::splat(dab.radius * (to_view.matrix2.x_axis * aspect).length()))[0].min(1.0);
            Dab { x, y, radius, ..dab }
        }));
    }
    Ok(all)
}

/// The gauges and the pick point, as they lie on the view with this id.
pub fn placed(station: &mut Station, view_id: i64) -> Result<Vec<Placed>> {
    let (class_id, view) = owned_view(station, view_id)?;
    let drawn = drawn_on(&station.matcher, class_id, &view)?
        .into_iter()
        .filter(|each| !matches!(each.0.shape, Shape::Ignore(_)));
    let place = |(Drawing { shape, gauge, .. }, to_view, _): (_, Affine2, _)| Placed {
        name: gauge.map(|gauge| gauge.name),
        kind: shape.kind(),
        points: shape.points().into_iter().map(|share| shown(to_view.transform_point2(share))).collect(),
    };
    Ok(drawn.map(place).collect())
}

/// A class's gauges, in the order of their numbers.
pub fn gauges(station: &mut Station, class_id: i64) -> Result<Vec<GaugeSurvey>> {
    station.follow_library()?;
    station.library.class(class_id)?;
    surveys(&station.matcher, class_id)
}

pub(super) fn surveys(matcher: &Matcher, class_id: i64) -> Result<Vec<GaugeSurvey>> {
    let (drawings, model) = (drawings_of(matcher, class_id), &matcher.model);
    let is_measured = model.can_look_closely() && drawings.iter().any(|drawing| drawing.gauge.is_some());
    let learnt = is_measured.then(|| pattern(matcher, class_id)).transpose()?;
    let survey = |(place, drawing): (usize, &Drawing)| {
        let (gauge, kind) = (drawing.gauge.as_ref()?, drawing.shape.kind()?);
        let (mut tolerance, mut good, mut bad) = (Err("cannot be measured with this model"), Vec::new(), Vec::new());
        if let Some((pattern, _, strictness)) = &learnt {
            for mount in pattern.mounts(place) {
                let [own_good, own_bad] = mount.values(strictness.scale);
                good.extend(own_good);
                bad.extend(own_bad);
                if mount.is_home {
                    let unrefused = pattern.unrefused_bad_parts(model, *strictness);
                    tolerance = mount.tolerance(model, drawing, *strictness, &unrefused);
                }
            }
        }
        let (name, is_learnt, trouble) = (gauge.name.clone(), !gauge.tolerance.is_set(), tolerance.err());
        let tolerance = tolerance.unwrap_or(gauge.tolerance);
        Some(GaugeSurvey { name, number: gauge.number, kind, tolerance, is_learnt, trouble, good, bad })
    };
    Ok(drawings.iter().enumerate().filter_map(survey).collect())
}

fn drawings_of(matcher: &Matcher, class_id: i64) -> Vec<Drawing> {
    matcher.snapshot().guidance.drawings.get(&class_id).cloned().unwrap_or_default()
}

fn gauge_named(station: &mut Station, class_id: i64, name: &str) -> Result<(Drawing, GaugeKind)> {
    station.follow_library()?;
    let (class, name) = (station.library.class(class_id)?, canonical_name(name)?);
    let is_named = |drawing: &Drawing| drawing.gauge.as_ref().is_some_and(|gauge| gauge.name == name);
    let found = drawings_of(&station.matcher, class_id).into_iter().find(is_named);
    let found = found.and_then(|drawing| drawing.shape.kind().map(|kind| (drawing, kind)));
    found.ok_or_else(|| Error::Refused(format!("the class {:?} has no gauge named {name:?}", class.name)))
}

fn pattern(matcher: &Matcher, class_id: i64) -> Result<(Arc<Pattern>, Recipe, Strictness)> {
    let found = matcher.recipe_of(&matcher.snapshot(), class_id);
    let (recipe, strictness) =
        found.ok_or_else(|| Error::Refused("this model cannot look closely, so nothing can be drawn".to_owned()))?;
    Ok((matcher.patterns.get(&recipe, &matcher.model)?, recipe, strictness))
}

fn owned_view(station: &mut Station, id: i64) -> Result<(i64, View)> {
    station.follow_library()?;
    let class_id = station.matcher.snapshot().captures.get(id).map(|capture| capture.class_id);
    class_id.zip(station.library.view(id)?).ok_or(Error::NoSuchId { noun: "view", id })
}

/// The class's drawings that apply to a view, each with the way from its own picture's shares to the view's, and
/// whether it was drawn on that very pose.
fn drawn_on(matcher: &Matcher, class_id: i64, view: &View) -> Result<Vec<(Drawing, Affine2, bool)>> {
    let ((pattern, recipe, _), model) = (pattern(matcher, class_id)?, &matcher.model);
    let features = matcher.measure_view(view)?;
    let part = Part::of_view(model, view, view.source_diameter, &features.embeddings);
    let (drawn, to_view) =
        (recipe.drawings.into_iter().zip(pattern.drawn_on(model, &part)?), part.to_frame(view).inverse());
    Ok(drawn
        .filter_map(|(drawing, lies)| lies.map(|(to_part, is_home)| (drawing, to_view * to_part, is_home)))
        .collect())
}

/// The picture to keep, with the last rescale before it; and the shape in shares of that.
fn prepare_drawing(
    station: &mut Station,
    class_id: i64,
    on: Canvas,
    shape: Shape,
) -> Result<((View, Option<i64>), Shape)> {
    station.follow_library()?;
    let class = station.library.class(class_id)?;
    pattern(&station.matcher, class_id)?;
    let (view, view_id, shape) = match on {
        Canvas::View(id) => match owned_view(station, id)? {
            (owner, view) if owner == class_id => (view, Some(id), shape),
            _ => return Err(Error::Refused(format!("view {id} is not of {:?}", class.name))),
        },
        Canvas::Picture(picture, region) => {
            let view = station.view_in(picture, region)?.0;
            let pixel = view.source_diameter / view.diameter;
            let corner = Vec2::from(view.place.unwrap_or_default()) - pixel * Vec2::from(view.centre);
            let (shape, view) = (shape.moved(-corner, (pixel * view.close_up.size()).recip()), view.with_detail());
            let features = station.matcher.measure_view(&view)?;
            let found = station.matcher.check_against(class_id, &view, &features)?.unwrap_or_default();
            let worst =
                found.checks.iter().filter(|check| *check.0 != "gauge").map(|check| *check.1).fold(0.0, f32::max);
            if found.mirrored || worst > station.matcher.model.metadata().limits.learning.odd_on_line {
                let why = found.explanation.unwrap_or_default();
                return Err(Error::Refused(format!("the picture shows no good part of {:?}: {why}", class.name)));
            }
            (view, None, shape)
        }
    };
    shape.check()?;
    Ok(((view, Some(drawings::rescale_before(&station.library, view_id)?)), shape))
}

/// As it is stored. Pixels are those of the picture that it is drawn on, which seems `rescale` times as large now.
fn tolerance(matcher: &Matcher, kind: GaugeKind, [min, max]: [Option<f64>; 2], rescale: f32) -> Result<Tolerance> {
    if min.into_iter().chain(max).any(|limit| !(0.0..1e6).contains(&limit)) {
        return Err(Error::Refused("a gauge's limits must be from 0 to below a million".to_owned()));
    } else if kind == GaugeKind::Look && max >= Some(1.0) {
        return Err(Error::Refused("a look is from 0 to 1, so its most must be below 1".to_owned()));
    } else if min.zip(max).is_some_and(|(min, max)| min > max) {
        return Err(Error::Refused("a gauge's least value must not be above its most".to_owned()));
    }
    let unit = if matcher.snapshot().scale.is_some() { Unit::Mm } else { Unit::Px };
    let unit = (kind == GaugeKind::Width).then_some(unit);
    let factor = if unit == Some(Unit::Px) && rescale.is_finite() { rescale.into() } else { 1.0 };
    Ok(Tolerance { min: min.map(|min| min / factor), max: max.map(|max| max / factor), unit })
}

fn draw(station: &mut Station, class_id: i64, new: Option<NewDrawing>, replaced: &[i64], action: &str) -> Result<()> {
    drawings::draw(&mut station.library, class_id, new, replaced, action)?;
    station.follow_library().map(drop)
}

/// Rounded, so that a view gives back just what was drawn on it.
fn shown(shares: Vec2) -> [f32; 2] {
    ((shares * 1e4).round() / 1e4).into()
}
