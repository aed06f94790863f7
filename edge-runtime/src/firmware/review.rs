//! Saying what a live frame or the history's pictures show, one at a time or a group at once, and taking that back.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, Instant},
};

use schemars::JsonSchema;
use serde::Serialize;

use super::{Event, Handle, Live, following, live, recorder, shared::lock};
use crate::{
    base::{Decision, Error, HeatMap, Result, Verdict},
    recognise::{
        Enrolment, Forecast,
        checks::{DIFFERENCE, LOOK},
    },
    store::{
        history::{CONFIRMED, History, NAMED, NOT_A_PART, Record, Reviewed, Selection, TAUGHT},
        library::{Addition, Target, View, belts},
    },
    vision::quality,
};

/// So many of the newest pictures are sorted into groups, and one answer may cover as many.
const MAX_PICTURES: u32 = 200;
const REMEMBERED_TEACHINGS: usize = 16;
/// One call sorts for about this long, so that other requests get their turn on a slow board.
const SORTING_TIME: Duration = Duration::from_secs(2);

/// What a picture shows, in a technician's judgement.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Review {
    /// The class with this id, which gains a view.
    Class(i64),
    /// A class that is not in the library yet.
    NewClass {
        /// Without one, it is named `part-` and a number.
        name: Option<String>,
        /// Whether the active program is to pass it. Program 0 passes every class, and so refuses `false`.
        accept: bool,
    },
    /// What the station said that it shows. Nothing is taught.
    Confirmed,
    /// A mark on the belt. The program that is active ignores such things from now on.
    NotAPart,
    /// Like [`Self::Class`], and the active program passes or rejects the class from now on.
    ClassInProgram {
        /// The class's id.
        id: i64,
        /// Whether it passes. Program 0 refuses `false`.
        accept: bool,
    },
}

impl Review {
    fn target(self) -> Option<Target> {
        match self {
            Self::Class(id) => Some(Target::Existing(id)),
            Self::ClassInProgram { id, accept } => Some(Target::InProgram { id, accept }),
            Self::NewClass { name, accept } => Some(Target::New { name, accept }),
            Self::Confirmed | Self::NotAPart => None,
        }
    }
}

/// The pictures that wait for review.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Backlog {
    /// How many there are.
    pub waiting: u32,
    /// The newest 200, in groups that look alike and had the same verdict. Each is most like the first of its group.
    /// One that had no close look at the time, and that today's refuses, has today's class and cause.
    pub groups: Vec<Vec<Record>>,
    /// How many of those there was no time to sort. Ask again until it is 0.
    pub unsorted: usize,
}

impl Handle {
    /// Teaches the part that has this track number in a frame, which need not be the latest. The same request again
    /// gets the same answer and teaches nothing, since the first answer may have been lost. *Blocking*.
    pub fn teach(&self, live: &Live, track: u64, shows: Review) -> Result<Enrolment> {
        let target = shows.target().ok_or_else(|| Error::Refused("name the class to teach".to_owned()))?;
        let (request, mut taught) = ((live.number, track, target.clone()), lock(&self.shared.taught));
        if let Some((_, earlier)) = taught.iter().rfind(|each| each.0 == request)
            && self.read(|library| Ok(library.change(earlier.change).is_ok_and(|change| change.can_undo)))?
        {
            return Ok(earlier.clone());
        }
        let (picture, part) = live.whole_part(track)?;
        let view = live.scene.cut_view(&picture, &part, &self.shared.matcher);
        let warnings = Vec::from_iter(quality::check(&picture, &part));
        let enrolment = following::teach(&self.shared, self.origin, &target, &view, warnings)?;
        if taught.len() >= REMEMBERED_TEACHINGS {
            taught.pop_front();
        }
        taught.push_back((request, enrolment.clone()));
        Ok(enrolment)
    }

    /// Sorts the pictures that wait for review. *Blocking*.
    pub fn backlog(&self) -> Result<Backlog> {
        let records = self.records(Selection::Unreviewed, None, MAX_PICTURES)?;
        let waiting = recorder::with_history(&self.shared, |history| history.unreviewed())?;
        let (mut sorter, view) = (lock(&self.shared.sorter), |id| self.untaught_view(id));
        let groups = sorter.sort(&self.shared.matcher, &records, view, Instant::now() + SORTING_TIME);
        Ok(Backlog { waiting, unsorted: records.len() - groups.iter().map(Vec::len).sum::<usize>(), groups })
    }

    /// The latest answers, newest first, each with its records. *Blocking*.
    pub fn answers(&self, limit: u32) -> Result<Vec<Vec<Record>>> {
        let read = |history: &History| history.answers(limit)?.into_iter().map(|id| history.answered_by(id)).collect();
        let mut answers: Vec<Vec<Record>> = self.history(read)?;
        self.drop_reused_ids(answers.iter_mut().flatten());
        Ok(answers)
    }

    /// Where a record's picture differs from its nearest class, by today's library. *Blocking*.
    pub fn heat_map_of_record(&self, record: i64) -> Result<Arc<HeatMap>> {
        let (view, matcher) = (self.untaught_view(record)?, &self.shared.matcher);
        matcher.recognise_view(&view)?.decision.heat_map.ok_or(Error::NoSuchId { noun: "heat map", id: record })
    }

    /// What would follow if a record's picture were taught as the class with this id, or as a new one. *Blocking*.
    pub fn forecast_review(&self, record: i64, class_id: Option<i64>) -> Result<Forecast> {
        recorder::flush(&self.shared);
        self.forecast_view(&self.untaught_view(record)?, class_id)
    }

    /// Says what a record's picture shows, and returns the view if that taught one. *Blocking*.
    pub fn review(&self, record: i64, shows: Review) -> Result<Option<Enrolment>> {
        let _turn = lock(&self.shared.review_turn);
        recorder::flush(&self.shared);
        self.untaught_view(record)?;
        Ok(self.answer(&[self.record(record)?], shows)?.pop())
    }

    /// Says the same of up to 200 pictures that wait, and returns the views that were taught. The first becomes a
    /// view, and so does each other that the class would not pass by then. But one that then differs in one place, or
    /// in a way that the first did not, goes on waiting. *Blocking*.
    pub fn review_all(&self, records: &[i64], shows: Review) -> Result<Vec<Enrolment>> {
        let _turn = lock(&self.shared.review_turn);
        let records = self.several_records(records)?;
        if let Some(record) = records.iter().find(|record| record.review.is_some()) {
            return Err(Error::Refused(format!("verdict {} has been answered meanwhile; look again", record.id)));
        }
        self.answer(&records, shows)
    }

    /// Has these pictures wait for review again, and takes back the views and marks that they made. An answer is
    /// undone whole, so the same goes for all that were answered with them. *Blocking*.
    pub fn undo_reviews(&self, records: &[i64]) -> Result<()> {
        let _turn = lock(&self.shared.review_turn);
        self.reopen(&self.several_records(records)?)
    }

    /// [`Library::undo`](crate::Library::undo), and the pictures that a teaching came from wait for review again.
    /// *Blocking*.
    pub fn undo(&self, change: i64) -> Result<()> {
        let _turn = lock(&self.shared.review_turn);
        if let Some(addition) = self.edit(|library| library.take_back(change))? {
            // The change is undone, and such a record shows as withdrawn even if this fails.
            self.reopen_resting_on(addition).ok();
        }
        Ok(())
    }

    pub(super) fn untaught_view(&self, record: i64) -> Result<View> {
        recorder::with_history(&self.shared, |history| history.untaught_view(record))
    }

    pub(super) fn record(&self, id: i64) -> Result<Record> {
        recorder::with_history(&self.shared, |history| history.record(id))
    }

    fn several_records(&self, ids: &[i64]) -> Result<Vec<Record>> {
        if ids.is_empty() || ids.len() > MAX_PICTURES as usize || BTreeSet::from_iter(ids).len() < ids.len() {
            return Err(Error::Refused(format!("give from 1 to {MAX_PICTURES} records, each of them once")));
        }
        recorder::flush(&self.shared);
        ids.iter().map(|&id| self.record(id)).collect()
    }

    fn answer(&self, records: &[Record], shows: Review) -> Result<Vec<Enrolment>> {
        if let Some(record) = records.iter().find(|record| !record.has_picture) {
            return Err(Error::NoSuchId { noun: "pictured verdict", id: record.id });
        }
        let ids = Vec::from_iter(records.iter().map(|record| record.id));
        if shows == Review::NotAPart {
            let first = records.iter().find(|record| record.can_be_marked).unwrap_or(&records[0]);
            let addition = Some(Addition::Mark(self.add_mark(first.id)?));
            // The mark is stored, and saying otherwise would be worse than a record that stays unmarked.
            self.mark(&ids, Some(Reviewed { review: NOT_A_PART, addition, ..Reviewed::default() })).ok();
            return Ok(Vec::new());
        }
        let Some(target) = shows.target() else {
            return self.mark(&ids, Some(Reviewed { review: CONFIRMED, ..Reviewed::default() })).map(|()| Vec::new());
        };
        // A long bolt that is cut off would teach a short one.
        if records.iter().any(|record| record.cut_off) {
            return Err(live::cut_off());
        }
        let first = self.teach_record(ids[0], &self.untaught_view(ids[0])?, &target, None)?;
        let (class_id, addition) = (first.class.id, self.addition_of(first.class.id, first.view_id));
        let (mut taught, mut named) = (vec![first], Vec::new());
        // Only the first picture has been looked at closely by whoever answers.
        let is_unseen =
            |check: &String| check == DIFFERENCE.name || (check != LOOK.name && !records[0].failed.contains(check));
        let may_be_damaged = |decision: Decision| decision.failed().iter().any(is_unseen);
        let outcome = ids[1..].iter().try_for_each(|&id| {
            let view = match self.untaught_view(id) {
                // The cap on the history has just taken it.
                Err(Error::NoSuchId { .. }) => return Ok(()),
                view => view?,
            };
            let (matcher, features) = (&self.shared.matcher, self.shared.matcher.measure_view(&view)?);
            let Decision { nearest_id, verdict, .. } = matcher.recognise_measured(&view, &features)?.decision;
            if nearest_id == Some(class_id) && verdict != Verdict::Unfamiliar {
                named.push(id);
            } else if !matcher.check_against(class_id, &view, &features)?.is_some_and(may_be_damaged) {
                taught.push(self.teach_record(id, &view, &Target::Existing(class_id), Some(ids[0]))?);
            }
            Ok(())
        });
        if let Err(error) = outcome {
            taught.iter().rev().try_for_each(|view| self.withdraw(self.addition_of(class_id, view.view_id))).ok();
            return Err(error);
        }
        let (class_id, addition) = (Some(class_id), Some(addition));
        self.mark(&named, Some(Reviewed { review: NAMED, class_id, addition, run: None, joins: Some(ids[0]) })).ok();
        Ok(taught)
    }

    fn teach_record(&self, id: i64, view: &View, target: &Target, joins: Option<i64>) -> Result<Enrolment> {
        let warnings = Vec::from_iter(quality::check(&view.close_up, &view.part()));
        let taught = following::teach(&self.shared, self.origin, target, view, warnings)?;
        let (class_id, addition) = (Some(taught.class.id), Some(self.addition_of(taught.class.id, taught.view_id)));
        // The view is taught, and saying otherwise would be worse than a record that stays unmarked.
        self.mark(&[id], Some(Reviewed { review: TAUGHT, class_id, addition, run: None, joins })).ok();
        Ok(taught)
    }

    pub(super) fn addition_of(&self, class_id: i64, view_id: i64) -> Addition {
        let class_mark = self.shared.matcher.snapshot().class_marks.get(&class_id).copied().unwrap_or_default();
        Addition::View { id: view_id, class_mark }
    }

    /// Returns the mark's id.
    fn add_mark(&self, record: i64) -> Result<i64> {
        let (view, mark, close_up) = recorder::with_history(&self.shared, |history| {
            Ok((history.untaught_view(record)?, history.belt_mark(record)?, history.picture(record)?))
        })?;
        self.tune(|station| {
            let found = station.matcher.decide(&[vec![station.matcher.measure_view(&view)?]]);
            if let Some(part) = found.parts.into_iter().find(|part| part.is_like_a_class) {
                let class = part.decision.nearest.unwrap_or_default();
                return Err(Error::Refused(format!("that is like {class:?}, so it cannot be ignored")));
            }
            belts::add_mark(&mut station.library, found.program, &mark, &close_up)
        })
    }

    fn reopen(&self, records: &[Record]) -> Result<()> {
        let mut records = records.to_vec();
        for answer in BTreeSet::from_iter(records.iter().filter_map(|record| record.answer)) {
            records.extend(recorder::with_history(&self.shared, |history| history.answered_by(answer))?);
        }
        records.sort_by_key(|record| record.id);
        records.dedup_by_key(|record| record.id);
        for run in BTreeSet::from_iter(records.iter().filter_map(|record| record.review_run)) {
            self.edit(|library| match library.change(run) {
                Ok(change) if change.can_undo && change.action == "teach-run" => library.undo(run),
                _ => Ok(()),
            })?;
        }
        let mut additions = Vec::from_iter(records.iter().filter_map(Record::addition));
        // The last first, so that a new class goes with its first view.
        additions.sort_by_key(|&(Addition::View { id, .. } | Addition::Mark(id) | Addition::BadPart(id))| -id);
        additions.dedup();
        additions.into_iter().try_for_each(|addition| self.withdraw(addition))?;
        self.mark(&Vec::from_iter(records.iter().map(|record| record.id)), None)
    }

    fn withdraw(&self, addition: Addition) -> Result<()> {
        self.edit(|library| library.withdraw(addition))?;
        self.reopen_resting_on(addition)
    }

    fn reopen_resting_on(&self, addition: Addition) -> Result<()> {
        self.mark(&recorder::with_history(&self.shared, |history| history.resting_on(addition))?, None)
    }

    pub(super) fn mark(&self, ids: &[i64], reviewed: Option<Reviewed>) -> Result<()> {
        if !ids.is_empty() {
            recorder::with_history(&self.shared, |history| history.mark_reviewed(ids, reviewed))?;
            self.shared.announce(&Event::Review { records: ids.to_vec(), answered: reviewed.is_some() });
        }
        Ok(())
    }
}
