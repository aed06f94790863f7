//! Sorting a class's pictures into poses.

use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::{
    Strictness,
    heat::in_fine_cells,
    laid::{Part, Sighting},
    standard::{Ground, Member, Standard, worst},
};
use crate::{
    base::{Result, threads},
    model::{CELL_SIDE, Features, Model, Size},
    recognise::copies::Exposure,
    store::library::{Dab, Shape, View},
    vision::shape::{Alignment, Hand, Layout},
};

/// One picture that a pattern is made from.
#[derive(Clone)]
pub(crate) struct Lesson {
    pub view: Arc<View>,
    /// With its size after any rescale.
    pub features: Arc<Features>,
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Role {
    /// `part` is the id of the first view of the very same part.
    View {
        id: i64,
        part: i64,
    },
    /// It lies on a pose that there was when it was taken, so that no later pose takes it away.
    /// `stage` is 0 for one of a run.
    Sample {
        id: i64,
        newest_view: i64,
        stage: u32,
    },
    Bad {
        id: i64,
    },
    /// The picture that something was drawn on.
    Drawing {
        id: i64,
        shape: Shape,
    },
}

/// A pose while it is being learnt.
pub(super) struct Draft {
    pub layout: Layout,
    /// The id of the view that has begun it.
    anchor: i64,
    mask: Vec<f32>,
    /// The drawings that can be laid on it.
    pub drawn: Vec<Drawn>,
    /// In the order of their lessons.
    pub members: Vec<Member>,
    /// How many of those, from the first, are views.
    pub views: usize,
}

/// How a drawing's picture lies on a pose.
#[derive(Clone, Copy)]
pub(super) struct Drawn {
    pub lesson: usize,
    pub to_part: Affine2,
    /// From shares of its width and height.
    pub to_anchor: Affine2,
    /// Whether it shows this very pose.
    pub is_home: bool,
}

impl Lesson {
    pub(super) fn part(&self, model: &Model) -> Part<'_> {
        Part::of_view(model, &self.view, self.features.size, &self.features.embeddings)
    }
}

impl Draft {
    /// It points as the earlier pose that it fits best, so that a part's angle is the same on both.
    fn new(model: &Model, part: &Part, anchor: i64, earlier: &[Self]) -> Self {
        let laid = Layout::best(earlier.iter().map(|draft| &draft.layout), &part.thumbnail, Hand::Same);
        let bounds = laid.and_then(|(place, alignment)| earlier[place].layout.bounds(alignment.to_part));
        let how = &model.metadata().limits.cells;
        let side = |slenderness: f32| (how.sides[0] * slenderness.powf(how.slender_power)).min(how.sides[1]);
        let layout =
            Layout::new(&part.isolated, bounds.map(|bounds| Vec2::from_angle(bounds.radians)), CELL_SIDE, side);
        let cells = layout.grid.element_product() as usize;
        // Dust and scratches on the belt would be a good part's worst cells.
        let counts = |cell: usize| layout.outside.as_ref().is_none_or(|outside| outside[cell] < how.counted);
        let mask = (0..cells).map(|cell| f32::from(counts(cell))).collect();
        Self { layout, anchor, mask, drawn: Vec::new(), members: Vec::new(), views: 0 }
    }

    pub fn ground<'a>(&'a self, model: &'a Model) -> Ground<'a> {
        Ground { model, layout: &self.layout, mask: &self.mask }
    }

    /// Views come in their order of teaching, and each joins a pose or begins one. So a later view changes nothing of
    /// the earlier poses unless it is like one. Bad parts are left out.
    pub fn all(model: &Model, lessons: &[Lesson]) -> Result<Vec<Self>> {
        let (parts, identities) =
            (threads::TEACHING.map(lessons, |lesson| Ok(lesson.part(model)))?, identities(lessons));
        let (mut drafts, mut views, mut samples) = (Vec::<Self>::new(), Vec::new(), Vec::new());
        for (lesson, Lesson { role, .. }) in lessons.iter().enumerate() {
            match *role {
                Role::View { id, .. } => views.push((lesson, id)),
                Role::Sample { newest_view, stage, .. } => samples.push((lesson, newest_view, stage)),
                Role::Bad { .. } | Role::Drawing { .. } => {}
            }
        }
        for batch in views.chunks(threads::BATCH) {
            // What joins a pose needs no view of its own batch for that, unless one of them has begun another pose.
            let (poses, early) = (
                drafts.len(),
                threads::TEACHING.map(batch, |&(lesson, _)| Self::join(model, &drafts, &parts[lesson]))?,
            );
            for (&(lesson, id), early) in batch.iter().zip(early) {
                let (pose, sighting) = match early.filter(|_| drafts.len() == poses) {
                    Some(joined) => joined,
                    None => Self::join_or_begin(model, &mut drafts, &parts[lesson], id)?,
                };
                drafts[pose].members.push(Member { sighting, lesson, part: identities[lesson], stage: 0 });
                drafts[pose].views += 1;
            }
        }
        let joined = threads::TEACHING.map(&samples, |&(lesson, newest_view, _)| {
            let older = drafts.partition_point(|draft| draft.anchor <= newest_view).max(1);
            Self::join(model, &drafts[..older], &parts[lesson])
        })?;
        for ((lesson, _, stage), joined) in samples.into_iter().zip(joined) {
            if let Some((pose, sighting)) = joined {
                drafts[pose].members.push(Member { sighting, lesson, part: lesson, stage });
            }
        }
        for (lesson, (Lesson { view, role, .. }, part)) in lessons.iter().zip(&parts).enumerate() {
            let Role::Drawing { shape, .. } = role else { continue };
            // A gauge that lay on no pose would pass every part.
            let best = || {
                Layout::best(drafts.iter().map(|draft| &draft.layout), &part.thumbnail, Hand::Same).map(|best| best.0)
            };
            let home = Self::join(model, &drafts, part)?.map(|joined| joined.0).or_else(best);
            for (place, draft) in drafts.iter_mut().enumerate() {
                let Alignment { to_part, misfit } = draft.layout.align(&part.thumbnail, Hand::Same);
                let (is_home, to_anchor) = (Some(place) == home, to_part.inverse() * part.to_frame(view));
                if is_home || misfit < 2.0 * model.metadata().limits.learning.fit {
                    draft.drawn.push(Drawn { lesson, to_part, to_anchor, is_home });
                    if let Shape::Ignore(dabs) = shape {
                        draft.paint(model, to_anchor, dabs);
                    }
                }
            }
        }
        Ok(drafts)
    }

    fn join_or_begin(model: &Model, drafts: &mut Vec<Self>, part: &Part, view_id: i64) -> Result<(usize, Sighting)> {
        if let Some(joined) = Self::join(model, drafts, part)? {
            return Ok(joined);
        }
        let draft = Self::new(model, part, view_id, drafts);
        let alignment = Alignment { to_part: Affine2::IDENTITY, misfit: 0.0 };
        let sighting = Sighting::new(model, &draft.layout, part, alignment).with_cells(model)?;
        drafts.push(draft);
        Ok((drafts.len() - 1, sighting))
    }

    /// The pose that a good part belongs to, if its views would nearly pass it with nothing learnt. Size makes no pose.
    fn join(model: &Model, drafts: &[Self], part: &Part) -> Result<Option<(usize, Sighting)>> {
        let strictness =
            Strictness { leniency: model.metadata().limits.learning.new_pose, ..Strictness::usual(Size::Ignored) };
        let limits = Standard::default().limits(model, &[], strictness);
        let views = |place: usize| {
            Vec::from_iter(drafts[place].members[..drafts[place].views].iter().map(|view| &view.sighting.laid))
        };
        let poses = drafts.iter().enumerate().map(|(place, draft)| (&draft.layout, views(place)));
        for (place, sighting) in Sighting::on_poses(model, poses.collect(), part) {
            let (Self { layout, mask, .. }, sighting) = (&drafts[place], sighting.with_cells(model)?);
            let unlearnt = Standard { weights: in_fine_cells(mask, layout.grid.x as usize), ..Standard::default() };
            if worst(&unlearnt.measure(model, layout, &sighting, &views(place)), &limits) <= 1.0 {
                return Ok(Some((place, sighting)));
            }
        }
        Ok(None)
    }

    fn paint(&mut self, model: &Model, to_anchor: Affine2, dabs: &[Dab]) {
        let spill = model.metadata().limits.cells.spill * self.layout.cell_side();
        for dab in dabs {
            let centre = to_anchor.transform_point2(Vec2::new(dab.x, dab.y));
            let reach = dab.radius * to_anchor.matrix2.x_axis.length() + spill;
            let cells = self.mask.iter_mut().zip(self.layout.cell_centres());
            cells.filter(|(_, place)| place.distance(centre) <= reach).for_each(|(cell, _)| *cell = 0.0);
            self.layout.contour.ignore(centre, reach - spill / 2.0);
        }
    }
}

/// For each lesson, the place of the first that shows the very same part: in one hold of the button, or as a copy of its
/// picture. Samples are known to be of different parts.
pub(in crate::recognise) fn identities(lessons: &[Lesson]) -> Vec<usize> {
    let (mut views, mut identities) = (Vec::<(usize, i64, Exposure)>::new(), Vec::from_iter(0..lessons.len()));
    for (place, Lesson { view, role, .. }) in lessons.iter().enumerate() {
        if let Role::View { part, .. } = *role {
            let own = Exposure::of(view);
            let first = views.iter().find(|other| other.1 == part || own.is_same_as(&other.2));
            identities[place] = first.map_or(place, |first| identities[first.0]);
            views.push((place, part, own));
        }
    }
    identities
}
