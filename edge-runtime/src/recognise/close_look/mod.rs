//! The close look: a part is laid over its class's views, and the tower's early feature maps are compared cell by cell.
//!
//! A class's views are prepared once, as a [`Pattern`], which also holds the limits that they teach.
//! The constants were fitted on generated parts with generated defects, and on the training sets.

mod cache;
mod heat;
mod learn;
mod limits;
mod oddity;
mod outline;
mod pose;
mod recipe;

use std::sync::Arc;

pub(crate) use cache::Patterns;
pub(crate) use oddity::odd_ones;
use outline::Measures;
use pose::Pose;
pub(crate) use recipe::Recipe;
use serde::{Deserialize, Serialize};

use crate::{
    base::{Check, HeatMap, Result},
    model::{Model, Size},
    vision::shape::{Hand, Isolated, OrientedBox, Pictured, Silhouette, Thumbnail},
};

/// A part that is nearer its class than this share of the limit is not tried as a mirror image.
const MIRROR_FROM: f32 = 0.5;
/// A mirror image fits when turned over with at most these shares of its misfit, and of its distance. A shadow alone
/// makes a symmetric part fit somewhat better one way.
const MIRROR_MISFIT: f32 = 0.35;
const MIRROR_DISTANCE: f32 = 0.6;
/// A part that fits within the first as it is has a mirrored print at most, and must gain more: this share.
const SLIGHT_MIRROR: [f32; 2] = [0.1, 0.35];
/// A part that fits no better than this does not lie as any view does.
const NEW_POSE_MISFIT: f32 = 0.2;
/// A flat area that is there or missing hardly shows in the cells. So one view allows this misfit, and the second for slack.
const ONE_VIEW_MISFIT: [f32; 2] = [0.22, 0.8];
/// A class tumbles if it has a pose for every so many views.
const VIEWS_PER_POSE: usize = 4;

/// A class's views, ready to be compared with.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pattern {
    /// Never empty.
    poses: Vec<Pose>,
    /// Each view's distance to the others.
    distances: Vec<f32>,
    /// The distance that good parts stay within.
    limit: f32,
    /// The distance that keeps the known bad parts out, as far as that costs no view.
    bad_limit: f32,
    /// `None` until there are views enough to learn them from.
    outline_limits: Option<Measures>,
    /// Whether its views show that it is its own mirror image, so that only a shadow can make a part seem one.
    is_symmetric: bool,
}

/// How strictly one part is judged.
#[derive(Clone, Copy)]
pub(crate) struct Strictness {
    /// What the learnt limits are multiplied by.
    pub leniency: f32,
    /// From 0 to 1, how far the limits that no views have taught are widened.
    pub slack: f32,
    pub size: Size,
}

/// What the close look makes of a part, against one class.
pub(crate) struct Finding {
    /// 1 is the class's limit.
    pub difference: f32,
    /// The same before the limit is applied, so that classes can be compared.
    pub distance: f32,
    pub is_mirrored: bool,
    /// Whether it lies as some view does, so that the distance means much.
    pub fits: bool,
    /// The class's box, laid over a part that passes. That is steadier than the part's own, which a shadow may widen.
    pub bounds: Option<OrientedBox>,
    /// The check that it fails, and why.
    pub failure: Option<(Check, String)>,
    pub heat_map: Arc<HeatMap>,
}

impl Pattern {
    /// `size` is the diameter that the part was found with, in its camera's pixels.
    pub fn examine(&self, model: &Model, part: &Isolated, size: f32, strictness: Strictness) -> Result<Finding> {
        let thumbnail = Thumbnail::new(&part.small);
        let placed = pose::place(self.poses.iter(), &thumbnail, Hand::Same);
        let (found, misfit) = (placed.compare(model, part)?, placed.alignment.misfit);
        let tumbles = self.poses.len() > 1 && VIEWS_PER_POSE * self.poses.len() >= self.distances.len();
        let is_new_pose = tumbles && misfit > NEW_POSE_MISFIT;
        let limit = match is_new_pose {
            true => self.limit.max(limits::NEW_POSE_LIMIT),
            false if self.distances.is_empty() => self.limit + strictness.slack * limits::ONE_VIEW_SLACK,
            false => self.limit,
        };
        let limit = (limit * strictness.leniency).min(self.bad_limit);
        let (mut difference, mut is_mirrored) = (found.distance / limit, false);
        if difference > MIRROR_FROM && !self.is_symmetric {
            let turned = pose::place(self.poses.iter(), &thumbnail, Hand::Mirrored);
            if turned.alignment.misfit < MIRROR_MISFIT * misfit {
                let bar = found.distance * if misfit < SLIGHT_MIRROR[0] { SLIGHT_MIRROR[1] } else { MIRROR_DISTANCE };
                let distance = turned.compare(model, part)?.distance;
                is_mirrored = distance < bar && distance <= limit;
                difference = if is_mirrored { difference.max(bar / distance.max(bar / 2.0)) } else { difference };
            }
        }
        let measures = Measures::of(&placed, &found.crop, size * part.diameter);
        let unlearnt = Measures::unlearnt_limits(misfit, strictness.slack);
        let outline_limits =
            self.outline_limits.map_or(unlearnt, |learnt| if is_new_pose { learnt.max(unlearnt) } else { learnt });
        let most_misfit = strictness.leniency * (ONE_VIEW_MISFIT[0] + strictness.slack * ONE_VIEW_MISFIT[1]);
        let failure = match placed.pose.outline_fault(measures, outline_limits, strictness) {
            _ if is_mirrored => Some((Check::Difference, "it is a mirror image".to_owned())),
            Some(fault) => Some((Check::Outline, fault)),
            None if self.distances.is_empty() && misfit > most_misfit => Some((
                Check::Outline,
                format!("its shape is {misfit:.2} off its view's, and the limit is {most_misfit:.2}"),
            )),
            None => (difference > 1.0).then(|| {
                (Check::Difference, format!("in one place it differs by {:.2} times the limit", difference.max(1.01)))
            }),
        };
        let fits = misfit <= NEW_POSE_MISFIT;
        let bounds = placed.bounds().filter(|_| failure.is_none() && fits).map(|bounds| part.as_found(bounds));
        let distance = found.distance;
        Ok(Finding {
            difference,
            distance,
            is_mirrored,
            fits,
            bounds,
            failure,
            heat_map: Arc::new(found.into_heat_map(limit)),
        })
    }

    /// How many of its views it would refuse, if each had not been taught.
    pub fn refused_views(&self, leniency: f32) -> usize {
        let is_refused = |&place: &usize| {
            let others = [&self.distances[..place], &self.distances[place + 1..]].concat();
            self.distances[place] > (limits::limit(&others) * leniency).min(self.bad_limit)
        };
        (0..self.distances.len()).filter(is_refused).count()
    }

    /// Has `time` run each step of a close look: aligning, cutting, the tower and comparing.
    pub fn rehearse(&self, model: &Model, found: Pictured, time: &mut dyn FnMut(&mut dyn FnMut())) -> Result<()> {
        let (silhouette, mut part, mut placed, mut crop, mut cells) = (Silhouette::of(&found), None, None, None, None);
        time(&mut || {
            let part = part.insert(Isolated::with(found, &silhouette));
            placed = Some(pose::place(self.poses.iter(), &Thumbnail::new(&part.small), Hand::Same));
        });
        time(&mut || {
            crop = placed.zip(part.as_ref()).map(|(placed, part)| placed.pose.crop(part, placed.alignment.to_part))
        });
        time(&mut || cells = crop.as_ref().map(|crop| model.cells(crop)));
        let both = placed.zip(cells.transpose()?);
        time(&mut || drop(std::hint::black_box(both.as_ref().map(|(placed, cells)| placed.pose.heat(cells, None)))));
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.poses.iter().map(Pose::bytes).sum()
    }
}
