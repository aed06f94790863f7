//! A drawing on a pose: where it lies and, for a gauge, what the pose's parts measure and the limits that follow.

use glam::{Affine2, Vec2};
use serde::{Deserialize, Serialize};

use super::{
    InFull, Lesson, Role, Strictness,
    instrument::{Instrument, Specimen, Taken},
    lessons::Drawn,
    standard::{Ground, Member},
};
use crate::{
    base::{GaugeKind, GaugeReading, Result, Scale, Tolerance, Unit, median, thousandths},
    model::{Model, Prior},
    recognise::limit,
    store::library::{Drawing, Gauge, STAGES},
};

/// A gauge applies to another pose than its own if its own picture is within this many times the prior there.
const SAME_PLACE: f32 = 2.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Mount {
    /// From shares of the width and height of the picture that it was drawn on.
    pub to_anchor: Affine2,
    pub is_home: bool,
    /// Only a gauge has the rest.
    instrument: Option<(GaugeKind, Instrument)>,
    /// With their stages and their lessons' places.
    good: Vec<(u32, Taken, usize)>,
    /// With their ids.
    bad: Vec<(i64, Taken)>,
}

/// A gauge's reading, and how far it has gone from the usual value to its limit.
pub(crate) struct Gauged {
    pub reading: GaugeReading,
    pub ratio: f32,
    /// Why it fails, if it does.
    pub words: String,
}

impl Taken {
    fn value(self, scale: Option<Scale>) -> Option<f64> {
        match self {
            Self::Nothing => None,
            Self::Value(value) => Some(value.into()),
            Self::Line(line, middle) => Some(scale.map_or(line.length().into(), |scale| scale.length(middle, line))),
        }
        .map(thousandths)
    }
}

fn prior(model: &Model, kind: GaugeKind) -> Prior {
    model.metadata().limits.prior(&format!("{}-gauge", kind.name()))
}

fn passes(tolerance: Result<Tolerance, &str>, value: Option<f64>) -> bool {
    tolerance.is_ok_and(|tolerance| value.is_some_and(|value| tolerance.holds(value)))
}

/// What the one rule takes: how far a value is from the usual one.
fn number(kind: GaugeKind, value: f64, usual: f64) -> f32 {
    ((value - usual).abs() / if kind == GaugeKind::Width { usual } else { 1.0 }) as f32
}

impl Mount {
    /// One for each of the class's drawings that lies on this pose. The first `views` of the members are its views.
    pub(super) fn all(
        ground: Ground,
        drawn: &[Drawn],
        lessons: &[Lesson],
        members: &[&Member],
        views: usize,
    ) -> Result<Vec<Option<Self>>> {
        let (model, mut mounts) = (ground.model, Vec::new());
        let specimens = Vec::from_iter(members.iter().enumerate().map(|(place, member)| Specimen {
            in_full: Box::new(move || {
                (member.sighting.whereabouts.in_full(&lessons[member.lesson].view), member.sighting.alignment.to_part)
            }),
            part: member.part,
            is_view: place < views,
            is_taught: member.stage == 0,
        }));
        for (place, lesson) in lessons.iter().enumerate() {
            let Role::Drawing { shape, .. } = &lesson.role else { continue };
            let Some(&Drawn { to_part, to_anchor, is_home, .. }) = drawn.iter().find(|drawn| drawn.lesson == place)
            else {
                mounts.push(None);
                continue;
            };
            let mut mount = Self { to_anchor, is_home, instrument: None, good: Vec::new(), bad: Vec::new() };
            let mut applies = true;
            if let Some(kind) = shape.kind() {
                let (instrument, taken) = Instrument::learn(ground, kind, &mount.points(shape.points()), &specimens)?;
                let is_first =
                    |place: usize| members[..place].iter().all(|earlier| earlier.part != members[place].part);
                mount.good = taken
                    .into_iter()
                    .enumerate()
                    .filter(|each| is_first(each.0))
                    .filter_map(|(place, taken)| Some((members[place].stage, taken?, members[place].lesson)))
                    .collect();
                let own = instrument.take(model, &lesson.part(model).in_full(), to_part)?.value(None);
                let gap = own.zip(mount.usual(kind, None)).map(|(own, usual)| number(kind, own, usual));
                applies = is_home || gap.is_some_and(|gap| gap < SAME_PLACE * prior(model, kind).prior);
                mount.instrument = Some((kind, instrument));
            }
            mounts.push(applies.then_some(mount));
        }
        Ok(mounts)
    }

    /// Those of its shape, in the anchor's frame.
    pub fn points(&self, shares: Vec<Vec2>) -> Vec<Vec2> {
        shares.into_iter().map(|share| self.to_anchor.transform_point2(share)).collect()
    }

    pub(super) fn add_bad_part(&mut self, model: &Model, id: i64, part: &InFull, to_part: Affine2) -> Result<()> {
        self.bad.push((id, self.take(model, part, to_part)?));
        Ok(())
    }

    pub(super) fn take(&self, model: &Model, part: &InFull, to_part: Affine2) -> Result<Taken> {
        self.instrument.as_ref().map_or(Ok(Taken::Nothing), |(_, instrument)| instrument.take(model, part, to_part))
    }

    /// What the good parts measure, and the bad ones.
    pub fn values(&self, scale: Option<Scale>) -> [Vec<Option<f64>>; 2] {
        [
            self.good.iter().map(|each| each.1.value(scale)).collect(),
            self.bad.iter().map(|each| each.1.value(scale)).collect(),
        ]
    }

    fn usual(&self, kind: GaugeKind, scale: Option<Scale>) -> Option<f64> {
        let taught = self.good.iter().filter(|each| each.0 == 0).filter_map(|each| each.1.value(scale));
        let usual = median(taught.map(|value| value as f32).collect()).map(f64::from);
        match kind {
            GaugeKind::Width => usual,
            GaugeKind::Holes => usual.map(f64::round),
            GaugeKind::Colour | GaugeKind::Look => Some(0.0),
        }
    }

    /// The limits in force, in the unit that values are given in; or why there are none. Only the bad parts that
    /// `would_pass` the other checks can tighten them.
    pub fn tolerance(
        &self,
        model: &Model,
        drawing: &Drawing,
        Strictness { leniency, scale, .. }: Strictness,
        would_pass: &[i64],
    ) -> Result<Tolerance, &'static str> {
        let (Some((kind, _)), Some(Gauge { tolerance, .. })) = (&self.instrument, &drawing.gauge) else {
            return Err("is none");
        };
        let unit = (*kind == GaugeKind::Width).then_some(if scale.is_some() { Unit::Mm } else { Unit::Px });
        if tolerance.is_set() {
            let rescale = Some(drawing.kept.size / drawing.kept.captured_size).filter(|factor| factor.is_finite());
            let factor = match (tolerance.unit, scale) {
                (Some(Unit::Mm), None) => return Err("has its limits in millimetres, and no scale is set"),
                (Some(Unit::Px), _) => {
                    f64::from(rescale.unwrap_or(1.0)) * scale.map_or(1.0, |scale| scale.mm_per_pixel)
                }
                _ => 1.0,
            };
            let [min, max] = [tolerance.min, tolerance.max].map(|limit| limit.map(|limit| thousandths(limit * factor)));
            return Ok(Tolerance { min, max, unit });
        }
        let usual = self.usual(*kind, scale).ok_or("cannot be measured on any of the class's views")?;
        let (prior, learning) = (prior(model, *kind), &model.metadata().limits.learning);
        let number = |taken: Taken| taken.value(scale).map(|value| number(*kind, value, usual));
        let up_to = |stage: u32| {
            Vec::from_iter(self.good.iter().filter(|each| each.0 <= stage).filter_map(|each| number(each.1)))
        };
        let learnt =
            STAGES.map(|stage| limit::limit(&up_to(stage), &[], prior, learning)).into_iter().fold(f32::MAX, f32::min);
        let bad = self.bad.iter().filter(|bad| would_pass.contains(&bad.0)).filter_map(|bad| number(bad.1));
        let below = bad.filter_map(|bad| limit::below(bad, &up_to(STAGES[0]), prior, learning));
        let limit = f64::from(below.fold((leniency * learnt).min(prior.cap), f32::min));
        let [min, max] = match kind {
            GaugeKind::Width => [Some(usual * (1.0 - limit)), Some(usual * (1.0 + limit))],
            GaugeKind::Holes => [Some((usual - limit).ceil().abs()), Some((usual + limit).floor())],
            GaugeKind::Colour | GaugeKind::Look => [None, Some(limit)],
        };
        Ok(Tolerance { min: min.map(thousandths), max: max.map(thousandths), unit })
    }

    /// `None` for what is no gauge.
    pub(super) fn judge(
        &self,
        gauge: &Gauge,
        taken: Taken,
        tolerance: Result<Tolerance, &str>,
        scale: Option<Scale>,
    ) -> Option<Gauged> {
        let (kind, value) = (self.instrument.as_ref()?.0, taken.value(scale));
        let passed = passes(tolerance, value);
        let reading = GaugeReading {
            number: gauge.number,
            kind,
            value,
            passed,
            applies: true,
            tolerance: tolerance.unwrap_or_default(),
        };
        let (words, way) = match (tolerance, value) {
            (Err(why), _) => (why.to_owned(), f64::NAN),
            (_, None) => ("cannot be measured".to_owned(), f64::NAN),
            (Ok(tolerance @ Tolerance { min, max, .. }), Some(value)) => {
                let usual =
                    min.zip(max).map(|(min, max)| min.midpoint(max)).or(self.usual(kind, scale)).unwrap_or(value);
                let way = if value < usual { min } else { max }.map_or(0.0, |limit| (value - usual) / (limit - usual));
                (format!("reads {}, and must be {tolerance}", tolerance.words(value)), way.abs())
            }
        };
        let ratio = match way.is_finite() {
            true if passed => way.min(1.0),
            true => way.max(1.01),
            false => 2.0 * f64::from(!passed),
        };
        Some(Gauged { reading, ratio: ratio as f32, words: format!("the gauge {:?} {words}", gauge.name) })
    }

    /// The places of the good parts' lessons that it refuses.
    pub(super) fn refused_lessons(&self, tolerance: Result<Tolerance, &str>, scale: Option<Scale>) -> Vec<usize> {
        self.good.iter().filter(|good| !passes(tolerance, good.1.value(scale))).map(|good| good.2).collect()
    }

    /// For each bad part by its id, what the gauge took from it.
    pub(super) fn bad_parts(&self) -> &[(i64, Taken)] {
        &self.bad
    }

    pub(super) fn bytes(&self) -> usize {
        self.instrument.as_ref().map_or(0, |(_, instrument)| instrument.bytes())
    }
}
