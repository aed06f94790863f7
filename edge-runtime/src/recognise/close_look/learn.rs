//! From a class's views to its pattern.

use glam::{Affine2, Vec2};
use image::codecs::jpeg::JpegEncoder;

use super::{
    Pattern, limits,
    outline::Measures,
    pose::{self, Placed, Pose, PoseView},
};
use crate::{
    base::Result,
    model::Model,
    store::library::{Dab, Paint, View},
    vision::shape::{Alignment, Hand, Isolated, Thumbnail},
};

/// A view begins a new pose if it fits no other within this many times the usual misfit, kept within these bounds.
/// Parts that vary by nature are best kept together.
const NEW_POSE_FACTOR: f32 = 2.5;
const NEW_POSE_MISFITS: [f32; 2] = [0.3, 0.6];
/// The first anchor is chosen among so many views.
const ANCHOR_CANDIDATES: usize = 20;
/// From so many views on, a pose learns where it may vary.
const MIN_VIEWS_FOR_WEIGHTS: usize = 3;
/// The tower sees about this many cells beyond a cell, so an ignored area is widened by as much.
const IGNORED_SPILL: f32 = 1.5;
const WATCHED_WEIGHT: f32 = 1.5;
/// Up to so many views are turned over. A class is symmetric if the second share of them, and at least the third
/// number, then fit their anchor better. One or two that were taught by mistake must not end the check for mirror images.
const SYMMETRY: (usize, f32, usize) = (16, 0.25, 3);
const JPEG_QUALITY: u8 = 80;

/// A view, and what the library says of it.
pub(super) struct Lesson<'a> {
    pub view: &'a View,
    /// Its diameter, after any rescale.
    pub size: f32,
    pub dabs: &'a [Dab],
}

struct Example<'a> {
    lesson: &'a Lesson<'a>,
    part: Isolated<'a>,
    thumbnail: Thumbnail,
}

/// How one view stands to the others.
struct Trial {
    distance: f32,
    gaps: Measures,
}

impl Pattern {
    /// There is at least one lesson.
    pub(super) fn learn(model: &Model, lessons: &[Lesson], bad_parts: &[View]) -> Result<Self> {
        let example = |lesson| {
            let &Lesson { view, .. } = lesson;
            let part = Isolated::of(view.pictured());
            Example { lesson, thumbnail: Thumbnail::new(&part.small), part }
        };
        let examples = Vec::from_iter(lessons.iter().map(example));
        let (mut poses, anchors) = sort_into_poses(model, &examples)?;
        let paints = Vec::from_iter(poses.iter().map(|pose| paint(pose, &examples)));
        let mut trials = Vec::new();
        for (pose, paints) in poses.iter_mut().zip(&paints) {
            let ignored = pose.weights.iter_mut().zip(paints).filter(|(_, paint)| **paint == Some(Paint::Ignore));
            ignored.for_each(|(weight, _)| *weight = 0.0);
            trials.extend(try_among_themselves(pose));
        }
        // Where many views are alone in their pose, the next part may well lie in a new one too.
        if poses.len() > 1 && 3 * trials.len() <= 2 * examples.len() {
            for (index, anchor) in anchors.into_iter().enumerate().filter(|&(index, _)| poses[index].views.len() == 1) {
                let placed =
                    pose::place(poses[..index].iter().chain(&poses[index + 1..]), &anchor.thumbnail, Hand::Same);
                let found = placed.compare(model, &anchor.part)?;
                let gaps = placed
                    .pose
                    .gaps(Measures::of(&placed, &found.crop, anchor.lesson.size * anchor.part.diameter), None);
                trials.push(Trial { distance: found.distance, gaps });
            }
        }
        trials.retain(|trial| trial.distance >= limits::COPY);
        let (distances, gaps): (Vec<f32>, Vec<Measures>) =
            trials.iter().map(|trial| (trial.distance, trial.gaps)).unzip();
        for (pose, paints) in poses.iter_mut().zip(&paints) {
            let watched = pose.weights.iter_mut().zip(paints).filter(|(_, paint)| **paint == Some(Paint::Watch));
            watched.for_each(|(weight, _)| *weight *= WATCHED_WEIGHT);
        }
        let bad_distance = |view: &View| {
            let part = Isolated::of(view.pictured());
            let placed = pose::place(poses.iter(), &Thumbnail::new(&part.small), Hand::Same);
            Ok(placed.compare(model, &part)?.distance)
        };
        let bad_limit = limits::bad_limit(&distances, &bad_parts.iter().map(bad_distance).collect::<Result<Vec<_>>>()?);
        let outline_limits = (!gaps.is_empty()).then(|| Measures::limits(&gaps));
        let is_symmetric = is_symmetric(&poses, &examples);
        Ok(Self { poses, limit: limits::limit(&distances), distances, bad_limit, outline_limits, is_symmetric })
    }
}

fn is_symmetric(poses: &[Pose], examples: &[Example]) -> bool {
    let tried = examples.iter().step_by(examples.len().div_ceil(SYMMETRY.0));
    let needed = SYMMETRY.2.max((SYMMETRY.1 * tried.len() as f32).ceil() as usize);
    let fits_turned_over = |example: &&Example| {
        let misfit = |hand| pose::place(poses.iter(), &example.thumbnail, hand).alignment.misfit;
        misfit(Hand::Mirrored) < misfit(Hand::Same).min(super::NEW_POSE_MISFIT)
    };
    examples.len() > needed && tried.filter(fits_turned_over).take(needed).count() == needed
}

/// The poses with their views, and each one's anchor.
fn sort_into_poses<'a>(model: &Model, examples: &'a [Example]) -> Result<(Vec<Pose>, Vec<&'a Example<'a>>)> {
    let order = most_typical_first(examples);
    let (mut poses, mut anchors) = (vec![Pose::new(&order[0].part)], vec![order[0]]);
    let on_first =
        Vec::from_iter(order.iter().map(|each| pose::place(poses.iter(), &each.thumbnail, Hand::Same).alignment));
    let mut misfits = Vec::from_iter(on_first.iter().map(|alignment| alignment.misfit));
    misfits.sort_unstable_by(f32::total_cmp);
    let usual = misfits[misfits.len().div_ceil(3).min(misfits.len() - 1)];
    let bar = (NEW_POSE_FACTOR * usual).clamp(NEW_POSE_MISFITS[0], NEW_POSE_MISFITS[1]);
    for (example, on_first) in order.into_iter().zip(on_first) {
        let (mut index, mut alignment) = (0, on_first);
        if poses.len() > 1 {
            Placed { index, alignment, .. } = pose::place(poses.iter(), &example.thumbnail, Hand::Same);
        }
        if alignment.misfit >= bar && !poses[0].views.is_empty() {
            (index, alignment) = (poses.len(), Alignment { to_part: Affine2::IDENTITY, misfit: 0.0 });
            poses.push(Pose::new(&example.part));
            anchors.push(example);
        }
        let crop = poses[index].crop(&example.part, alignment.to_part);
        let measures = Measures::of(
            &Placed { pose: &poses[index], index, alignment },
            &crop,
            example.lesson.size * example.part.diameter,
        );
        let mut jpeg = Vec::new();
        JpegEncoder::new_with_quality(&mut jpeg, JPEG_QUALITY).encode_image(&crop).ok();
        poses[index].views.push(PoseView { cells: model.cells(&crop)?, measures, jpeg });
    }
    Ok((poses, anchors))
}

/// By how well each fits the nearer half of the others, so that an odd view anchors no pose but its own.
fn most_typical_first<'a, 'b>(examples: &'a [Example<'b>]) -> Vec<&'a Example<'b>> {
    let sample = || examples.iter().step_by(examples.len().div_ceil(ANCHOR_CANDIDATES));
    let oddity = |example: &Example| {
        let mut misfits = Vec::from_iter(sample().map(|other| example.thumbnail.rough_misfit(&other.thumbnail)));
        misfits.sort_unstable_by(f32::total_cmp);
        misfits[..=misfits.len() / 2].iter().sum::<f32>()
    };
    let mut ranked = Vec::from_iter(examples.iter().map(|example| (oddity(example), example)));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().map(|(_, example)| example).collect()
}

/// Tries each of a pose's views without itself, and learns the cells' weights from that.
fn try_among_themselves(pose: &mut Pose) -> Vec<Trial> {
    let count = Some(pose.views.len()).filter(|&count| count > 1).unwrap_or(0);
    let heats = Vec::from_iter((0..count).map(|place| pose.heat(&pose.views[place].cells, Some(place)).0));
    let weights_without = |except: Option<usize>| {
        let others =
            heats.iter().enumerate().filter(|&(place, _)| Some(place) != except && count >= MIN_VIEWS_FOR_WEIGHTS);
        limits::weights(others.map(|(_, heat)| &heat[..]), &pose.weights, pose.columns())
    };
    let trial = |place: usize| Trial {
        distance: pose::distance(&heats[place], &weights_without(Some(place))),
        gaps: pose.gaps(pose.views[place].measures, Some(place)),
    };
    let trials = (0..count).map(trial).collect();
    pose.weights = weights_without(None);
    trials
}

/// The paint on each of a pose's cells, from every view that can be laid over it.
fn paint(pose: &Pose, examples: &[Example]) -> Vec<Option<Paint>> {
    let mut paints = vec![None; pose.weights.len()];
    for Example { lesson, part, thumbnail } in examples.iter().filter(|example| !example.lesson.dabs.is_empty()) {
        let Alignment { to_part, misfit } = pose::place([pose].into_iter(), thumbnail, Hand::Same).alignment;
        let part = part.pictured;
        let size = Vec2::new(part.picture.width() as f32, part.picture.height() as f32);
        for dab in lesson.dabs.iter().filter(|_| misfit < NEW_POSE_MISFITS[1]) {
            let centre = (Vec2::new(dab.x, dab.y) * size - Vec2::from(part.part.centre)) / part.part.diameter;
            let spill = pose.cell_side() * if dab.paint == Paint::Ignore { IGNORED_SPILL } else { 0.7 };
            let reach = dab.radius * size.x / part.part.diameter + spill;
            let cells = paints.iter_mut().zip(pose.cell_centres());
            cells
                .filter(|(_, cell)| to_part.transform_point2(*cell).distance(centre) <= reach)
                .for_each(|(paint, _)| *paint = Some(dab.paint));
        }
    }
    paints
}
