//! A class's pattern: its poses, each with its views and with its samples' numbers, from which its limits follow.

mod cache;
pub(super) mod heat;
mod laid;
mod learn;
mod lessons;
mod oddity;
mod recipe;
mod standard;

use std::{collections::BTreeMap, sync::Arc};

pub(crate) use cache::Patterns;
use image::ImageBuffer;
use laid::Sighting;
pub(crate) use laid::{Laid, Part};
pub(super) use learn::{Standing, standings};
pub(super) use lessons::{Lesson, Role, identities};
pub(crate) use recipe::Recipe;
use serde::{Deserialize, Serialize};
use standard::{Standard, readings, worst};

use super::{
    checks::{DIFFERENCE, Numbers},
    limit::Reading,
};
use crate::{
    base::{HeatMap, Result},
    model::{Model, Size},
    vision::shape::{Layout, OrientedBox, Template},
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Pattern {
    /// In the order that they were taught in. Never empty.
    poses: Vec<Pose>,
    /// The ids of the samples from the line that are odd among the others.
    pub set_aside: Vec<i64>,
    /// Whether the views are odd among those samples.
    pub is_view_odd: bool,
}

/// One way that a class lies.
#[derive(Serialize, Deserialize)]
struct Pose {
    layout: Layout,
    /// Those that were taught, and then those that the class has settled on.
    views: Vec<PoseView>,
    /// The first one, and the settled one if there is one. A part must pass both.
    standards: Vec<Standard>,
}

#[derive(Serialize, Deserialize)]
struct PoseView {
    laid: Laid,
    /// Its crop, for showing.
    #[serde(with = "serde_bytes")]
    jpeg: Vec<u8>,
}

/// How strictly one part is judged.
#[derive(Clone, Copy)]
pub(crate) struct Strictness {
    /// What the learnt limits are multiplied by.
    pub leniency: f32,
    pub size: Size,
    /// From 0 to 1, what the other classes leave of the prior for the look.
    pub room: f32,
}

/// What one standard makes of a part.
pub(crate) struct Finding {
    pub readings: Vec<Reading>,
    /// What the numbers of the checks that need a fit were divided by.
    pub discount: f32,
    pub heat_map: Arc<HeatMap>,
    /// The part's box, which points as the class's does.
    pub bounds: Option<OrientedBox>,
}

impl Strictness {
    pub fn usual(size: Size) -> Self {
        Self { leniency: 1.0, size, room: 1.0 }
    }
}

impl Pose {
    /// The views that its standard at this place compares with.
    fn laid(&self, which: usize) -> Vec<&Laid> {
        self.views[..self.standards[which].views].iter().map(|view| &view.laid).collect()
    }
}

impl Finding {
    pub fn passes(&self) -> bool {
        self.readings.iter().all(|reading| reading.ratio() <= 1.0)
    }
}

impl Pattern {
    /// The findings by the first standard and by any settled one, on the first pose whose first standard passes the part.
    /// If none does, they are those on the pose that it fits best.
    pub fn examine(&self, model: &Model, part: &Part, strictness: Strictness) -> Result<Vec<Finding>> {
        let mut refused = Vec::new();
        for sighted in self.sightings(model, part) {
            let (place, sighting) = sighted?;
            let each = 0..self.poses[place].standards.len();
            let findings =
                Vec::from_iter(each.map(|which| self.find(model, (place, which), part, &sighting, strictness)));
            if findings[0].passes() {
                return Ok(findings);
            } else if refused.is_empty() {
                refused = findings;
            }
        }
        Ok(refused)
    }

    fn sightings(&self, model: &Model, part: &Part) -> impl Iterator<Item = Result<(usize, Sighting)>> {
        let poses = self.poses.iter().map(|pose| (&pose.layout, pose.laid(0)));
        Sighting::on_poses(model, poses.collect(), part)
    }

    fn find(
        &self,
        model: &Model,
        at: (usize, usize),
        part: &Part,
        sighting: &Sighting,
        strictness: Strictness,
    ) -> Finding {
        let (Pose { layout, views, standards }, all) = (&self.poses[at.0], &model.metadata().limits);
        let standard = &standards[at.1];
        let (numbers, heat, nearest) = standard.measure(model, sighting, &self.poses[at.0].laid(at.1));
        let readings = readings(&numbers, &self.limits(model, at, strictness));
        let limit = readings.iter().find(|reading| reading.check == DIFFERENCE.name).map_or(1.0, |found| found.limit);
        let bulk = heat::bulk(&heat, &standard.weights, &all.cells);
        let shares = heat.iter().zip(&standard.weights).map(|(heat, weight)| (heat * weight - bulk) / limit);
        let heat = ImageBuffer::from_raw(layout.grid.x, layout.grid.y, shares.collect()).unwrap_or_default();
        let heat_map = Arc::new(HeatMap { part: sighting.crop.clone(), view: views[nearest].jpeg.clone(), heat });
        let bounds = layout.bounds(sighting.alignment.to_part);
        Finding {
            readings,
            discount: sighting.discount,
            heat_map,
            bounds: bounds.map(|bounds| part.isolated.as_found(part.isolated.bounds_along(bounds))),
        }
    }

    /// Of a pose's standard, by their places.
    fn limits(&self, model: &Model, (pose, which): (usize, usize), strictness: Strictness) -> Numbers {
        let earlier = Vec::from_iter(self.poses[..pose].iter().map(|pose| &pose.standards[which]));
        self.poses[pose].standards[which].limits(model, &earlier, strictness)
    }

    /// For each bad part by its id, how many times the limits it is on the pose that suits it best.
    pub fn bad_part_ratios(&self, model: &Model, strictness: Strictness) -> BTreeMap<i64, f32> {
        let mut ratios = BTreeMap::new();
        for (place, Pose { standards, .. }) in self.poses.iter().enumerate() {
            let limits =
                Vec::from_iter((0..standards.len()).map(|which| self.limits(model, (place, which), strictness)));
            for (bad, &(id, _)) in standards[0].bad_parts.iter().enumerate() {
                let each = standards.iter().zip(&limits).map(|(each, limits)| worst(&each.bad_parts[bad].1, limits));
                let ratio = ratios.entry(id).or_insert(f32::INFINITY);
                *ratio = each.fold(0.0, f32::max).min(*ratio);
            }
        }
        ratios
    }

    /// For each good part, its lesson's place and whether it would pass if it had not been taught. The only part of a
    /// pose would not.
    pub fn left_out(&self, model: &Model, strictness: Strictness) -> Vec<(Option<usize>, bool)> {
        let mut outcomes = Vec::new();
        for (place, pose) in self.poses.iter().enumerate() {
            let which = pose.standards.len() - 1;
            let (samples, limits) = (&pose.standards[which].samples, self.limits(model, (place, which), strictness));
            outcomes.extend(samples.iter().map(|sample| (Some(sample.lesson), worst(&sample.numbers, &limits) <= 1.0)));
            outcomes.extend(samples.is_empty().then_some((None, false)));
        }
        outcomes
    }

    /// For fitting the model's limits: the samples' numbers on each pose, and a part's on each that it would be tried on.
    pub fn samples(&self) -> Vec<Vec<Numbers>> {
        self.poses.iter().map(|pose| pose.standards[0].samples.iter().map(|sample| sample.numbers).collect()).collect()
    }

    pub fn numbers(&self, model: &Model, part: &Part) -> Result<Vec<(usize, Numbers)>> {
        let numbers = |(place, sighting): (usize, Sighting)| {
            (place, self.poses[place].standards[0].measure(model, &sighting, &self.poses[place].laid(0)).0)
        };
        self.sightings(model, part).map(|sighted| sighted.map(numbers)).collect()
    }

    fn bytes(&self) -> usize {
        let view = |PoseView { laid, jpeg }: &PoseView| {
            laid.cells.bytes() + size_of_val(&laid.embeddings[..]) + laid.sketch.len() + jpeg.len()
        };
        self.poses.iter().map(|pose| Template::BYTES + pose.views.iter().map(view).sum::<usize>()).sum()
    }
}
