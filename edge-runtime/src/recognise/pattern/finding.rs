//! What one standard of a pose makes of a part: its readings, why it fails, and where.

use std::{collections::BTreeMap, sync::Arc};

use glam::{UVec2, Vec2};
use image::{ImageBuffer, Luma};

use super::{Part, Pattern, Pose, Strictness, heat, laid::Sighting, mount::Gauged, standard::readings};
use crate::{
    base::{Cause, GaugeReading, HeatMap, Result, Tolerance, Unit},
    model::Model,
    recognise::{
        checks::{CHECKS, Check, Comparison, DIFFERENCE, EDGE, Flaw, HOLES, LENGTH, LOOK, MIRROR, WIDTH},
        limit::Reading,
    },
    store::library::{Drawing, Shape},
    vision::shape::{Layout, OrientedBox},
};

/// The name that the worst gauge has among the checks.
const GAUGE: &str = "gauge";

#[derive(Default)]
pub(crate) struct Finding {
    pub readings: Vec<Reading>,
    pub failure: Option<Failure>,
    /// A part that was refused early has none.
    pub heat_map: Option<Arc<HeatMap>>,
    /// The part's box, which points as the class's does.
    pub bounds: Option<OrientedBox>,
    /// Only the first standard's finding has these two. The pick point is in the camera's pixels.
    pub gauges: BTreeMap<String, GaugeReading>,
    pub pick: Option<Vec2>,
}

pub(crate) struct Failure {
    pub cause: Cause,
    pub words: String,
    pub is_mirrored: bool,
    /// Whether the part has the class's look, or is its mirror image. If not, no other check says much.
    pub is_alike: bool,
}

impl Pattern {
    /// By the standard at a place of the pose at a place.
    pub(super) fn find(
        &self,
        model: &Model,
        at: (usize, usize),
        part: &Part,
        sighting: &Sighting,
        strictness: Strictness,
    ) -> Finding {
        let (pose @ Pose { layout, views, .. }, laid) = (&self.poses[at.0], self.poses[at.0].laid(at.1));
        let (heat, nearest) = sighting.heat(model, &laid);
        let mut found = sighting.compare(model, layout, &laid, &heat, &pose.standards[at.1].weights);
        strictness.scale.inspect(|scale| found.diameter = (found.diameter.0 * scale.mm_per_pixel as f32, Unit::Mm));
        let readings = self.read(at, &found, strictness);
        let (failure, places) = failure(&readings, &found).unzip();
        let mut heat_map = HeatMap {
            part: sighting.crop.clone(),
            view: views[nearest].jpeg.clone(),
            heat: shares(&readings, &found, layout.grid),
        };
        mark(&mut heat_map, layout, places.unwrap_or_default());
        let bounds = layout
            .bounds(sighting.alignment.to_part)
            .map(|bounds| part.isolated.as_found(part.isolated.bounds_along(bounds)));
        Finding { readings, failure, heat_map: Some(Arc::new(heat_map)), bounds, ..Finding::default() }
    }

    /// What the first standard of the pose at this place has against a part that has no cells yet, if anything.
    pub(super) fn refuse_early(
        &self,
        model: &Model,
        place: usize,
        sighting: &Sighting,
        strictness: Strictness,
    ) -> Option<Finding> {
        let laid = self.poses[place].laid(0);
        let found = sighting.compare(model, &self.poses[place].layout, &laid, &[], &[]);
        let (failure, _) = failure(&self.read((place, 0), &found, strictness), &found)?;
        Some(Finding { failure: Some(failure), ..Finding::default() })
    }

    fn read(&self, at: (usize, usize), found: &Comparison, strictness: Strictness) -> Vec<Reading> {
        let mut limits = self.limits(found.model, at, strictness);
        for (check, limit) in
            CHECKS.iter().zip(&mut limits).filter(|(check, _)| [LENGTH.name, WIDTH.name].contains(&check.name))
        {
            // What somebody has set is meant as it stands.
            *limit = strictness
                .size_tolerance
                .map_or(*limit, |percent| (percent / 100.0).ln_1p() / found.discount_of(check));
        }
        readings(&found.numbers(), &limits)
    }

    /// Adds what is drawn on the class to a finding on the pose at this place.
    pub(super) fn gauge(
        &self,
        model: &Model,
        (place, sighting): (usize, &Sighting),
        part: &Part,
        (drawings, strictness): (&[Drawing], Strictness),
        finding: &mut Finding,
    ) -> Result<()> {
        let (pose, to_part, mut worst) = (&self.poses[place], sighting.alignment.to_part, None::<(Gauged, Vec<Vec2>)>);
        let in_full = std::cell::LazyCell::new(|| part.in_full());
        let would_pass = std::cell::LazyCell::new(|| self.unrefused_bad_parts(model, strictness));
        for (drawing, mount) in drawings.iter().zip(&pose.mounts) {
            match (&drawing.gauge, &drawing.shape, mount) {
                (Some(gauge), shape, Some(mount)) => {
                    let (taken, tolerance) = (
                        mount.take(model, &in_full, to_part)?,
                        mount.tolerance(model, drawing, strictness, &would_pass),
                    );
                    let Some(gauged) = mount.judge(gauge, taken, tolerance, strictness.scale) else { continue };
                    finding.gauges.insert(gauge.name.clone(), gauged.reading);
                    if worst.as_ref().is_none_or(|worst| gauged.ratio > worst.0.ratio) {
                        worst = Some((gauged, mount.points(shape.points())));
                    }
                }
                (Some(gauge), shape, None) => finding.gauges.extend(shape.kind().map(|kind| {
                    let tolerance = Tolerance::default();
                    (
                        gauge.name.clone(),
                        GaugeReading {
                            number: gauge.number,
                            kind,
                            value: None,
                            passed: true,
                            applies: false,
                            tolerance,
                        },
                    )
                })),
                // The one that was drawn on this very pose comes before another's.
                (None, &Shape::Pick(at), Some(mount)) if mount.is_home || finding.pick.is_none() => {
                    finding.pick = Some((in_full.to_camera * to_part * mount.to_anchor).transform_point2(at.into()));
                }
                _ => {}
            }
        }
        let Some((Gauged { reading, ratio, words }, corners)) = worst else { return Ok(()) };
        finding.readings.push(Reading { check: GAUGE, number: ratio, limit: 1.0 });
        if !reading.passed && finding.failure.as_ref().is_none_or(|failure| failure.is_alike && !failure.is_mirrored) {
            finding.failure = Some(Failure { cause: Cause::Gauge, words, is_mirrored: false, is_alike: true });
            let sides = corners.iter().zip(corners.iter().cycle().skip(1));
            let outline = sides.flat_map(|(from, to)| (0..64).map(|step| from.lerp(*to, step as f32 / 64.0)));
            if let Some(heat_map) = &mut finding.heat_map {
                mark(Arc::make_mut(heat_map), &pose.layout, outline.collect());
            }
        }
        Ok(())
    }
}

/// The worst gives the cause. But a mirror image explains all the others, a hole or an edge is plainer than a place that
/// differs, and the overall look explains nothing.
fn failure(readings: &[Reading], found: &Comparison) -> Option<(Failure, Vec<Vec2>)> {
    let failed = |name: &str| readings.iter().find(|reading| reading.check == name && reading.ratio() > 1.0);
    let has_look = failed(LOOK.name).is_none();
    let is_sized = [LENGTH.name, WIDTH.name].into_iter().all(|name| failed(name).is_none());
    let rank = |(check, reading): &(&Check, &Reading)| {
        let is_plain = |other: Check| check.name == other.name && has_look && is_sized;
        (check.name == MIRROR.name, is_plain(HOLES), is_plain(EDGE), check.name != LOOK.name, reading.ratio().to_bits())
    };
    let (check, reading) = CHECKS.iter().filter_map(|check| Some((check, failed(check.name)?))).max_by_key(rank)?;
    let (discount, is_mirrored) = (found.discount_of(check), check.name == MIRROR.name);
    let Flaw { words, places } = (check.words)(
        &Reading { number: discount * reading.number, limit: discount * reading.limit, ..*reading },
        found,
    );
    Some((Failure { cause: check.cause, words, is_mirrored, is_alike: has_look || is_mirrored }, places))
}

/// For each fine cell, the share of the limit that it has reached.
fn shares(
    readings: &[Reading],
    Comparison { model, heat, weights, .. }: &Comparison,
    grid: UVec2,
) -> ImageBuffer<Luma<f32>, Vec<f32>> {
    let limit = readings.iter().find(|reading| reading.check == DIFFERENCE.name).map_or(1.0, |found| found.limit);
    let bulk = heat::bulk(heat, weights, &model.metadata().limits.cells);
    let shares = heat.iter().zip(*weights).map(|(heat, weight)| (heat * weight - bulk) / limit);
    ImageBuffer::from_raw(2 * grid.x, 2 * grid.y, shares.collect()).unwrap_or_default()
}

/// Tints places of the anchor's frame.
fn mark(heat_map: &mut HeatMap, layout: &Layout, places: Vec<Vec2>) {
    for cell in places.into_iter().map(|place| (2.0 * layout.in_cells(place)).as_uvec2()) {
        heat_map.heat.get_pixel_mut_checked(cell.x, cell.y).into_iter().for_each(|heat| heat[0] = heat[0].max(2.0));
    }
}
