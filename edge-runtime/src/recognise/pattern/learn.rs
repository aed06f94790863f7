//! From a class's lessons to its pattern, and what a run's parts would add to it.

use super::{
    Pattern, Pose, PoseView, Strictness,
    heat::MAX_SEARCHED,
    lessons::{Draft, Lesson, Role},
    mount::Mount,
    oddity,
    standard::{Member, Standard},
};
use crate::{
    base::Result,
    model::{Model, Size},
    store::library::STAGES,
    vision::picture::jpeg,
};

/// A pose is a stray if it has at most one in the first number of a run's parts, or at most the second number.
const STRAY: [usize; 2] = [8, 3];
const SHOWN_QUALITY: u8 = 75;

/// How one part of a run stands to the others, and to the class's views.
#[derive(Clone, Copy, Default)]
pub(in crate::recognise) struct Standing {
    /// The place of its pose, and how many views that has already.
    pub pose: usize,
    pub known_views: usize,
    /// Its worst reading, where 1 is the limit.
    pub excess: f32,
}

impl Pattern {
    /// The lessons begin with at least one view.
    pub(in crate::recognise) fn learn(model: &Model, lessons: &[Lesson], size: Size) -> Result<Self> {
        let mut pattern = Self::default();
        for draft in Draft::all(model, lessons)? {
            pattern.add_pose(model, lessons, draft, Strictness::usual(size))?;
        }
        for lesson in lessons {
            if let Role::Bad { id } = lesson.role {
                pattern.add_bad_part(model, id, lesson)?;
            }
        }
        Ok(pattern)
    }

    fn add_pose(&mut self, model: &Model, lessons: &[Lesson], draft: Draft, strictness: Strictness) -> Result<()> {
        let (ground, odd) = (draft.ground(model), model.metadata().limits.learning.odd_on_line);
        let role = |member: &Member| &lessons[member.lesson].role;
        let members = Vec::from_iter(&draft.members);
        let views = draft.views;
        let (taught, line) = members.split_at(members.partition_point(|member| member.stage == 0));
        let (early, later) = line.split_at(line.partition_point(|member| member.stage <= STAGES[0]));

        // Later parts have passed the limits that the early ones taught.
        let mut good = Vec::new();
        for (&member, excess) in early.iter().zip(oddity::excesses(ground, &members[..views], early, strictness, odd)) {
            match *role(member) {
                Role::Sample { id, .. } if excess > odd => self.set_aside.push(id),
                _ => good.push(member),
            }
        }
        if 2 * early.len() > STAGES[0] as usize {
            let excesses = oddity::against(ground, &good, good.len().min(MAX_SEARCHED), &members[..views], strictness);
            self.is_view_odd = excesses.iter().all(|&excess| excess > odd);
        }
        let (promoted, rest) = good.split_at(good.len().min(MAX_SEARCHED.saturating_sub(views)));
        let all = [&members[..views], promoted, &taught[views..], rest, later].concat();
        let is_settled = lessons.iter().any(|lesson| matches!(lesson.role, Role::Sample { stage: 1.., .. }));
        let mut standards = vec![Standard::learn(ground, taught, views, 0)];
        standards.extend(is_settled.then(|| Standard::learn(ground, &all, views + promoted.len(), STAGES[0])));
        let mounts = Mount::all(ground, &draft.drawn, lessons, &all, views)?;
        let keep = |member: &&Member| {
            let jpeg = jpeg::encode(&member.sighting.crop, SHOWN_QUALITY).unwrap_or_default();
            PoseView { laid: member.sighting.laid.clone(), jpeg }
        };
        let views = all[..views + promoted.len()].iter().map(keep).collect();
        self.poses.push(Pose { layout: draft.layout, views, standards, mounts });
        Ok(())
    }

    /// It is measured on each pose that the like of it would be tried on.
    fn add_bad_part(&mut self, model: &Model, id: i64, lesson: &Lesson) -> Result<()> {
        let part = lesson.part(model);
        for (place, sighting) in Vec::from_iter(self.sightings(model, &part)) {
            let (pose, sighting) = (&mut self.poses[place], sighting.with_cells(model)?);
            for mount in pose.mounts.iter_mut().flatten() {
                mount.add_bad_part(model, id, &part.in_full(), sighting.alignment.to_part)?;
            }
            for which in 0..pose.standards.len() {
                let numbers = pose.standards[which].measure(model, &pose.layout, &sighting, &pose.laid(which));
                pose.standards[which].bad_parts.push((id, numbers));
            }
        }
        Ok(())
    }
}

/// The lessons are a class's `known` views, and then a run's parts as views.
pub(in crate::recognise) fn standings(
    model: &Model,
    lessons: &[Lesson],
    known: usize,
    size: Size,
) -> Result<Vec<Standing>> {
    let (drafts, count) = (Draft::all(model, lessons)?, lessons.len() - known);
    let is_stray =
        |draft: &Draft| draft.members[0].lesson >= known && draft.members.len() <= (count / STRAY[0]).max(STRAY[1]);
    // Where many parts lie in a way of their own, the class tumbles.
    let tumbles =
        3 * drafts.iter().filter(|draft| is_stray(draft)).map(|draft| draft.members.len()).sum::<usize>() > count;
    let mut standings = vec![Standing::default(); count];
    for (pose, draft) in drafts.iter().enumerate() {
        let members = Vec::from_iter(&draft.members);
        let (old, new) = members.split_at(members.partition_point(|member| member.lesson < known));
        for (member, excess) in new.iter().zip(oddity::excesses(
            draft.ground(model),
            old,
            new,
            Strictness::usual(size),
            model.metadata().limits.learning.odd,
        )) {
            let excess = if is_stray(draft) && !tumbles { f32::INFINITY } else { excess };
            standings[member.lesson - known] = Standing { pose, known_views: old.len(), excess };
        }
    }
    Ok(standings)
}
