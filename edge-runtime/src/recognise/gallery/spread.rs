//! The station's own scale: how far its views lie from each other, and from the other classes.
//!
//! Among parts of one material every distance is small, and among parts that tumble every distance is large.
//! The constants were fitted for the built-in tower, on generated stations and the training sets.

use std::slice;

use super::{Gallery, Rule};
use crate::model::{Head, Scale, Size};

/// So many views are tried.
const SAMPLE: usize = 48;
/// A library of more views than this is measured again only once it has changed by an eighth.
const ALWAYS_MEASURED: usize = 24;
/// A view that is nearer than this to another is the same picture.
const COPY: f32 = 0.005;

/// The reach is this many times that power of the distance to the other classes. The last stands in where there is none.
const PER_OTHER: f32 = 0.257;
const OTHER_POWER: f32 = 1.6;
const USUAL_OTHER: f32 = 2.33;
/// It is at least this many times the distance between a class's views, and stays within these bounds.
const PER_OWN: f32 = 2.0;
const REACHES: [f32; 2] = [0.45, 1.35];
/// Slack begins at this reach.
const SLACK_FROM: f32 = 0.9;
/// Where no views show how a class varies, full slack adds this share to the reach.
const UNTAUGHT_SLACK: f32 = 0.1;
/// So many classes show how near strangers come. The reach is then at least what one view in so many has to another class.
const CROWD: usize = 25;

/// Distances from a view.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Spread {
    /// The median, to the nearest other class.
    other: Option<f32>,
    /// Nearly the least of those, in a crowd.
    closest: Option<f32>,
    /// The median, to the nearest other view of its own.
    own: Option<f32>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spreads {
    compared: Spread,
    ignored: Spread,
    /// The counts of classes and of views that they were measured at.
    counts: [usize; 2],
}

impl Spreads {
    fn at(&self, size: Size) -> Spread {
        if size == Size::Compared { self.compared } else { self.ignored }
    }
}

impl Gallery {
    /// The distance up to which a part passes by its score.
    pub fn reach(&self, size: Size) -> f32 {
        let widening = if self.spreads.at(size).own.is_none() { UNTAUGHT_SLACK * self.slack(size) } else { 0.0 };
        (1.0 + widening) * self.measured_reach(size)
    }

    fn measured_reach(&self, size: Size) -> f32 {
        let Spread { other, closest, own } = self.spreads.at(size);
        let by_others = PER_OTHER * other.unwrap_or(USUAL_OTHER).powf(OTHER_POWER);
        let floors = [closest, own.map(|own| PER_OWN * own)];
        floors.into_iter().flatten().fold(by_others, f32::max).clamp(REACHES[0], REACHES[1])
    }

    /// From 0 to 1, how far its classes lie apart. Only where they lie far apart can one view afford wide limits.
    pub fn slack(&self, size: Size) -> f32 {
        if self.class_count() < 2 {
            0.0
        } else {
            ((self.measured_reach(size) - SLACK_FROM) / (REACHES[1] - SLACK_FROM)).max(0.0)
        }
    }

    /// New ones, if the gallery has changed enough to need them.
    pub fn better_spreads(&self, head: &Head) -> Option<Spreads> {
        let counts = [self.class_count(), self.view_count()];
        let has_changed =
            |(&now, then): (&usize, usize)| now != then && (now <= ALWAYS_MEASURED || 8 * now.abs_diff(then) >= then);
        counts.iter().zip(self.spreads.counts).any(has_changed).then(|| self.measure_spreads(head))
    }

    pub fn measure_spreads(&self, head: &Head) -> Spreads {
        let [compared, ignored] = [Size::Compared, Size::Ignored].map(|size| {
            self.spread(Rule { uses_outline: true, ..Rule::unlimited(head, size, Scale::new(1.0, 0.0, 1.0)) })
        });
        Spreads { compared, ignored, counts: [self.class_count(), self.view_count()] }
    }

    fn spread(&self, rule: Rule) -> Spread {
        let (mut others, mut owns, count) = (Vec::new(), Vec::new(), self.views.len().min(SAMPLE));
        for view in (0..count).map(|number| &self.views[number * self.views.len() / count]) {
            let (part, class) = (view.features.upright(rule.head), &self.classes[view.class]);
            let ranked = self.nearest(slice::from_ref(&part), rule, 2);
            others.extend(
                ranked.iter().find(|other| other.class_id != class.id).map(|other| rule.head.bias() - other.logit),
            );
            let distances = class.views.iter().map(|&own| rule.distance(&part, &self.views[own].features));
            owns.extend(distances.filter(|&distance| distance > COPY).min_by(f32::total_cmp));
        }
        others.sort_by(f32::total_cmp);
        let closest = others.get(others.len() / CROWD).copied().filter(|_| self.class_count() >= CROWD);
        // A few classes with several views say little about the rest.
        Spread { other: median(others), closest, own: (2 * owns.len() >= count).then(|| median(owns)).flatten() }
    }
}

pub(crate) fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}
