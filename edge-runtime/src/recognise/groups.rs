//! Sorting the pictures that wait for review into groups that look alike.

use std::{collections::HashMap, time::Instant};

use super::{checks::LOOK, matcher::Matcher, shot::Shot};
use crate::{
    base::{Cause, Decision, Result, Verdict},
    model::Features,
    store::{history::Record, library::View},
    vision::quality,
};

/// A record's id and time. Its id alone comes again in a history that is begun afresh.
type Key = (i64, i64);

/// Keeps what it has measured, so that a picture costs the tower's time once. `None` is one that cannot be measured.
#[derive(Default)]
pub(crate) struct Sorter {
    parts: HashMap<Key, Option<Features>>,
    /// At every turn, of those that have led a group.
    leaders: HashMap<Key, Option<Features>>,
    /// Of those that had no close look at the time, what it finds wrong now.
    refusals: HashMap<Key, Option<Decision>>,
    /// The counts of classes and of views that those were found with.
    counts: [usize; 2],
}

struct Group {
    leader: Record,
    others: Vec<Record>,
}

impl Sorter {
    /// Each record, from the oldest on, joins the group whose leader it is most like, or leads a new one. So every
    /// member is like its leader, and no chain of likenesses joins two kinds. It gives each group with its leader
    /// in front, newest first. If the deadline cuts it short, the next call gets further.
    pub fn sort(
        &mut self,
        matcher: &Matcher,
        newest_first: &[Record],
        view: impl Fn(i64) -> Result<View>,
        deadline: Instant,
    ) -> Vec<Vec<Record>> {
        let key = |record: &Record| (record.id, record.time);
        for measured in [&mut self.parts, &mut self.leaders] {
            measured.retain(|&kept, _| newest_first.iter().any(|record| key(record) == kept));
        }
        let snapshot = matcher.snapshot();
        let counts = [snapshot.gallery.class_count(), snapshot.gallery.view_count()];
        drop(snapshot);
        let is_current = std::mem::replace(&mut self.counts, counts) == counts;
        self.refusals.retain(|kept, _| is_current && self.parts.contains_key(kept));
        let metadata = matcher.model.metadata();
        let scale = metadata.calibration.scale(matcher.size);
        let (mut groups, known) = (Vec::<Group>::new(), self.remembered());
        for mut record in newest_first.iter().rev().cloned() {
            if self.remembered() > known && Instant::now() >= deadline {
                break;
            }
            let measure = || matcher.measure_view(&view(record.id).ok()?).ok();
            let part = &*self.parts.entry(key(&record)).or_insert_with(measure);
            // A damaged part that came before its class was taught must not hide among the good ones.
            if record.difference.is_none() && record.verdict == Verdict::Unfamiliar.name() && !record.cut_off {
                let refusal = || refusal(matcher, &view(record.id).ok()?, part.as_ref()?);
                if let Some(refusal) = self.refusals.entry(key(&record)).or_insert_with(refusal) {
                    tell_of(refusal, &mut record);
                }
            }
            let score = |leader: &Record| {
                let turns = self.leaders.get(&key(leader))?.as_ref().filter(|_| outcome(leader) == outcome(&record))?;
                Some(scale.score(metadata.head.logit(part.as_ref()?, turns, matcher.size)))
            };
            let scored = groups.iter_mut().filter_map(|group| Some((score(&group.leader)?, group)));
            let best = scored.max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((_, group)) = best.filter(|best| quality::is_look_alike(best.0, scale.threshold)) {
                group.others.push(record);
            } else {
                let turns = || Shot::at_every_turn(&matcher.model, &view(record.id).ok()?).ok();
                self.leaders.entry(key(&record)).or_insert_with(turns);
                groups.push(Group { leader: record, others: Vec::new() });
            }
        }
        groups.sort_by_key(|group| -group.others.last().unwrap_or(&group.leader).id);
        let members = |Group { leader, others }| [leader].into_iter().chain(others.into_iter().rev()).collect();
        groups.into_iter().map(members).collect()
    }

    fn remembered(&self) -> usize {
        self.parts.len() + self.leaders.len() + self.refusals.len()
    }
}

/// Today's decision, if the close look refuses the part. Its heat map is large, and is made again when it is asked for.
fn refusal(matcher: &Matcher, view: &View, features: &Features) -> Option<Decision> {
    let decision = matcher.recognise_measured(view, features).ok()?.decision;
    (decision.difference.is_some() && matches!(decision.cause, Some(Cause::Difference | Cause::Outline)))
        .then_some(Decision { heat_map: None, ..decision })
}

/// Only on the card. The history keeps what was said at the time.
fn tell_of(refusal: &Decision, record: &mut Record) {
    (record.nearest, record.nearest_id) = (refusal.nearest.clone(), refusal.nearest_id);
    (record.nearest_view, record.score, record.difference) = (refusal.nearest_view, refusal.score, refusal.difference);
    (record.cause, record.mirrored) = (refusal.cause.map(|cause| cause.name().to_owned()), refusal.mirrored);
    record.explanation = refusal.explanation.as_ref().map(|why| format!("by what has been taught since, {why}"));
    (record.has_heat_map, record.failed) = (true, refusal.failed());
}

/// What one card says of all its parts.
fn outcome(record: &Record) -> impl PartialEq + '_ {
    let mut named =
        [record.nearest.as_ref().filter(|_| record.verdict != Verdict::Unfamiliar.name()), record.rival.as_ref()];
    if record.rival.is_some() {
        named.sort();
    }
    (
        &record.verdict,
        &record.reason,
        record.cut_off,
        named,
        record.mirrored,
        Vec::from_iter(record.failed.iter().filter(|check| *check != LOOK.name)),
        record.cause.as_ref().filter(|cause| record.difference.is_some() && *cause != Cause::Look.name()),
    )
}
