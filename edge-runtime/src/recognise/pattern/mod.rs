//! A class's pattern: its poses, each with its views and with its samples' numbers, from which its limits follow.

mod cache;
mod finding;
pub(super) mod heat;
mod instrument;
mod laid;
mod learn;
mod lessons;
mod mount;
mod oddity;
mod recipe;
mod standard;

use std::collections::BTreeMap;

pub(crate) use cache::Patterns;
pub(crate) use finding::{Failure, Finding};
use glam::Affine2;
use laid::Sighting;
pub(crate) use laid::{InFull, Laid, Part, Source};
pub(super) use learn::{Standing, standings};
pub(super) use lessons::{Lesson, Role, identities};
pub(super) use mount::Mount;
pub(crate) use recipe::Recipe;
use serde::{Deserialize, Serialize};
use standard::{Standard, worst};

use super::checks::Numbers;
use crate::{
    base::{Result, Scale},
    model::{Cells, Model, Size},
    store::library::Drawing,
    vision::shape::{Layout, Template},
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
    /// For each of the class's drawings, if it applies here.
    mounts: Vec<Option<Mount>>,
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
    /// In percent. It takes the place of the learnt limits on length and width.
    pub size_tolerance: Option<f32>,
    pub scale: Option<Scale>,
    /// Whether a refusal must say all that is wrong, and where. If not, the first check to fail ends the work.
    pub explains: bool,
}

impl Strictness {
    pub fn usual(size: Size) -> Self {
        Self { leniency: 1.0, size, room: 1.0, size_tolerance: None, scale: None, explains: true }
    }
}

impl Pose {
    /// The views that its standard at this place compares with.
    fn laid(&self, which: usize) -> Vec<&Laid> {
        self.views[..self.standards[which].views].iter().map(|view| &view.laid).collect()
    }
}

impl Pattern {
    /// The findings by the first standard and by any settled one, on the first pose whose first standard passes the part.
    /// If none does, they are those on the pose that it fits best.
    /// Gauges have no say in that, or a part could escape one on a pose that lacks it.
    pub fn examine(
        &self,
        model: &Model,
        part: &Part,
        drawings: &[Drawing],
        strictness: Strictness,
    ) -> Result<Vec<Finding>> {
        let Some((place, sighting, first)) = self.pose_of(model, part, strictness)? else { return Ok(Vec::new()) };
        if first.heat_map.is_none() {
            return Ok(vec![first]);
        }
        let settled = (1..self.poses[place].standards.len())
            .map(|which| self.find(model, (place, which), part, &sighting, strictness));
        let mut findings = Vec::from_iter([first].into_iter().chain(settled));
        self.gauge(model, (place, &sighting), part, (drawings, strictness), &mut findings[0])?;
        Ok(findings)
    }

    fn pose_of(
        &self,
        model: &Model,
        part: &Part,
        strictness: Strictness,
    ) -> Result<Option<(usize, Sighting, Finding)>> {
        let mut refused = None;
        for (place, sighting) in self.sightings(model, part) {
            if (refused.is_some() || !strictness.explains)
                && let Some(finding) = self.refuse_early(model, place, &sighting, strictness)
            {
                refused.get_or_insert((place, sighting, finding));
                continue;
            }
            let sighting = sighting.with_cells(model)?;
            let finding = self.find(model, (place, 0), part, &sighting, strictness);
            if finding.failure.is_none() {
                return Ok(Some((place, sighting, finding)));
            }
            refused.get_or_insert((place, sighting, finding));
        }
        Ok(refused)
    }

    /// For each of the class's drawings that applies to a part, how it lies there: from shares of its own picture to the
    /// part's frame. Each also says whether it was drawn on that very pose.
    pub fn drawn_on(&self, model: &Model, part: &Part) -> Result<Vec<Option<(Affine2, bool)>>> {
        let Some((place, sighting, _)) = self.pose_of(model, part, Strictness::usual(Size::Ignored))? else {
            return Ok(Vec::new());
        };
        let lie = |mount: &Mount| (sighting.alignment.to_part * mount.to_anchor, mount.is_home);
        Ok(self.poses[place].mounts.iter().map(|mount| mount.as_ref().map(lie)).collect())
    }

    /// Those of the drawing at this place.
    pub(super) fn mounts(&self, drawing: usize) -> impl Iterator<Item = &Mount> {
        self.poses.iter().filter_map(move |pose| pose.mounts.get(drawing)?.as_ref())
    }

    fn sightings(&self, model: &Model, part: &Part) -> impl Iterator<Item = (usize, Sighting)> {
        let poses = self.poses.iter().map(|pose| (&pose.layout, pose.laid(0)));
        Sighting::on_poses(model, poses.collect(), part)
    }

    /// Of a pose's standard, by their places.
    fn limits(&self, model: &Model, (pose, which): (usize, usize), strictness: Strictness) -> Numbers {
        let earlier = Vec::from_iter(self.poses[..pose].iter().map(|pose| &pose.standards[which]));
        self.poses[pose].standards[which].limits(model, &earlier, strictness)
    }

    /// The ids of the bad parts that only a gauge could refuse.
    pub(super) fn unrefused_bad_parts(&self, model: &Model, strictness: Strictness) -> Vec<i64> {
        self.bad_part_ratios(model, &[], strictness)
            .into_iter()
            .filter(|each| each.1 <= 1.0)
            .map(|each| each.0)
            .collect()
    }

    /// For each bad part by its id, how many times the limits it is on the pose that suits it best.
    pub fn bad_part_ratios(&self, model: &Model, drawings: &[Drawing], strictness: Strictness) -> BTreeMap<i64, f32> {
        let mut ratios = BTreeMap::new();
        let would_pass = if drawings.is_empty() { Vec::new() } else { self.unrefused_bad_parts(model, strictness) };
        for (place, Pose { standards, mounts, .. }) in
            self.poses.iter().enumerate().filter(|each| !each.1.standards[0].bad_parts.is_empty())
        {
            let limits =
                Vec::from_iter((0..standards.len()).map(|which| self.limits(model, (place, which), strictness)));
            for (bad, &(id, _)) in standards[0].bad_parts.iter().enumerate() {
                let each = standards.iter().zip(&limits).map(|(each, limits)| worst(&each.bad_parts[bad].1, limits));
                let gauged = drawings.iter().zip(mounts).filter_map(|(drawing, mount)| {
                    let (mount, gauge) = (mount.as_ref()?, drawing.gauge.as_ref()?);
                    let tolerance = mount.tolerance(model, drawing, strictness, &would_pass);
                    Some(mount.judge(gauge, mount.bad_parts()[bad].1, tolerance, strictness.scale)?.ratio)
                });
                let ratio = ratios.entry(id).or_insert(f32::INFINITY);
                *ratio = each.chain(gauged).fold(0.0, f32::max).min(*ratio);
            }
        }
        ratios
    }

    /// For each good part, its lesson's place and whether it would pass if it had not been taught. The only part of a
    /// pose would not.
    pub fn left_out(&self, model: &Model, drawings: &[Drawing], strictness: Strictness) -> Vec<(Option<usize>, bool)> {
        let (mut outcomes, would_pass) = (Vec::new(), self.unrefused_bad_parts(model, strictness));
        for (place, pose) in self.poses.iter().enumerate() {
            let which = pose.standards.len() - 1;
            let (samples, limits) = (&pose.standards[which].samples, self.limits(model, (place, which), strictness));
            let mounts =
                drawings.iter().zip(&pose.mounts).filter_map(|(drawing, mount)| Some((drawing, mount.as_ref()?)));
            let gauged_out = Vec::from_iter(mounts.flat_map(|(drawing, mount)| {
                mount.refused_lessons(mount.tolerance(model, drawing, strictness, &would_pass), strictness.scale)
            }));
            outcomes.extend(samples.iter().map(|sample| {
                (Some(sample.lesson), worst(&sample.numbers, &limits) <= 1.0 && !gauged_out.contains(&sample.lesson))
            }));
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
            let pose = &self.poses[place];
            Ok((place, pose.standards[0].measure(model, &pose.layout, &sighting.with_cells(model)?, &pose.laid(0))))
        };
        self.sightings(model, part).map(numbers).collect()
    }

    fn bytes(&self) -> usize {
        let view = |PoseView { laid, jpeg }: &PoseView| {
            laid.cells.iter().map(Cells::bytes).sum::<usize>()
                + size_of_val(&laid.offsets[..])
                + size_of_val(&laid.embeddings[..])
                + laid.sketch.len()
                + jpeg.len()
        };
        self.poses
            .iter()
            .map(|pose| {
                Template::BYTES
                    + pose.views.iter().map(view).chain(pose.mounts.iter().flatten().map(Mount::bytes)).sum::<usize>()
            })
            .sum()
    }
}
