//! Runs of parts that a person vouches for: good ones to teach from, and good or bad ones to try the station on.
//!
//! The line judges and sorts a run's parts as it does any. The history keeps them until the run is finished.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Handle, Purpose, Rejection, RunStatus, Teaching, following, recorder, run_status::Start, shared::lock};
use crate::{
    base::{Error, Result, Verdict, now},
    recognise::{Run, RunOutcome, TrialTally, Tried, teaching_run, teaching_run::RunPart, trials::circumstances},
    store::{
        history::{CONFIRMED, History, NAMED, Record, Reviewed, Selection},
        library::{Circumstances, Library, Target},
    },
};

const MAX_VERDICTS: u32 = 10_000;

/// How a run has ended.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each variant's line covers its fields")]
pub enum RunResult {
    /// Its parts were taught.
    Taught(RunOutcome),
    /// Of so many parts, so many passed, and that in words.
    Tried { parts: u32, passed: u32, summary: String },
}

impl Handle {
    /// Begins a run. It changes nothing until it is finished, outlasts a restart, and lapses after half an hour. *Blocking*.
    pub fn begin_run(&self, purpose: Purpose) -> Result<()> {
        let _turn = lock(&self.shared.review_turn);
        if self.shared.state().run().is_some() {
            return Err(Error::Refused("a run is going on; finish or cancel it first".to_owned()));
        }
        self.read(|library| match &purpose {
            Purpose::Teach { class_id }
            | Purpose::Trial { class_id }
            | Purpose::Challenge { class_id: Some(class_id) } => library.class(*class_id).map(drop),
            Purpose::TeachNew { name: Some(name) } => library.require_free_name(name),
            Purpose::TeachNew { name: None } | Purpose::Challenge { class_id: None } => Ok(()),
        })?;
        let circumstances = self.survey(circumstances)?;
        let change = self.read(Library::last_change)?;
        let last = self.history(|history| history.records(Selection::All, None, 1))?;
        let after = last.first().map_or(0, |last| last.id);
        let run = RunStatus::new(purpose, Start { after, time: now(), change, circumstances });
        if run.teaches() {
            following::require_unlocked(&self.shared)?;
        }
        self.shared.state().run = Some(run);
        recorder::flush(&self.shared);
        Ok(())
    }

    /// Ends any run, and keeps nothing of it. *Blocking*.
    pub fn cancel_run(&self) {
        self.shared.state().run = None;
        recorder::flush(&self.shared);
    }

    /// Teaches or counts the run's parts. The odd ones of a teaching are left waiting for review. If this is refused,
    /// the run goes on; `force` overcomes an [`Error::Doubted`]. *Blocking*.
    pub fn finish_run(&self, force: bool) -> Result<RunResult> {
        let _turn = lock(&self.shared.review_turn);
        let (RunStatus { purpose, start: Start { circumstances, .. }, .. }, records) = self.run_so_far()?;
        let result = match purpose {
            Purpose::Teach { class_id } => self.teach_records(&records, Target::Existing(class_id), force),
            Purpose::TeachNew { name } => self.teach_records(&records, Target::New { name, accept: true }, force),
            Purpose::Trial { class_id } => self.count_records(&records, Tried::Good(class_id), circumstances),
            Purpose::Challenge { class_id } => self.count_records(&records, Tried::Bad(class_id), circumstances),
        };
        result.inspect(|_| self.cancel_run())
    }

    /// The button cannot name a class, so its run is of the class that most of its parts are plainly known as.
    pub(super) fn finish_run_by_button(&self) -> Result<Option<Teaching>> {
        let (RunStatus { purpose, .. }, records) = self.run_so_far()?;
        if purpose == (Purpose::TeachNew { name: None }) {
            let run = self.pictures_of(&records)?.1;
            let found = self.survey(|station| run.recognise(&station.matcher))?;
            let count = |id: i64, must_be_plain: bool| {
                let own = found.iter().filter(|part| part.decision.class_id() == Some(id));
                own.filter(|part| part.is_plainly_known || !must_be_plain).count()
            };
            let mut classes = found.iter().filter_map(|part| part.decision.class_id().zip(part.decision.class.clone()));
            match classes.find(|&(id, _)| 2 * count(id, false) > found.len()) {
                Some((class_id, _)) if 2 * count(class_id, true) > found.len() => {
                    self.shared.state().run.iter_mut().for_each(|run| run.purpose = Purpose::Teach { class_id });
                }
                Some((_, class)) => return Ok(Some(Teaching::Known { class })),
                None => {}
            }
        }
        self.finish_run(false).map(|_| None)
    }

    /// With its records, oldest first.
    fn run_so_far(&self) -> Result<(RunStatus, Vec<Record>)> {
        let none = || Error::Refused("no run is going on; one lapses after half an hour".to_owned());
        let run = self.shared.state().run().cloned().ok_or_else(none)?;
        let mut records = self.history(|history| parts_after(history, run.start.after, MAX_VERDICTS))?;
        self.drop_reused_ids(&mut records);
        Ok((run, records))
    }

    /// With the ids of the records that have them.
    fn pictures_of(&self, records: &[Record]) -> Result<(Vec<i64>, Run)> {
        let waiting = records.iter().filter(|record| is_teachable(record));
        let (ids, mut run) = (Vec::from_iter(waiting.take(Run::MAX_PARTS).map(|record| record.id)), Run::default());
        let embedded = lock(&self.shared.run_parts).clone();
        for id in &ids {
            let part = embedded.get(id).cloned().map_or_else(|| self.run_part(*id), Ok)?;
            run.push(String::new(), || part);
        }
        Ok((ids, run))
    }

    fn run_part(&self, id: i64) -> Result<RunPart> {
        Ok(RunPart::new(recorder::with_history(&self.shared, |history| history.untaught_picture(id))?, Vec::new()))
    }

    /// Embeds one more part of a teaching run, so that little is left for its finish. `None` if there was none to
    /// embed; what goes wrong shows at the finish.
    pub(super) fn embed_next_of_run(&self) -> Option<()> {
        let start = self.shared.state().run().filter(|run| run.teaches()).map(|run| run.start.after);
        let mut embedded = lock(&self.shared.run_parts);
        embedded.retain(|&id, _| start.is_some_and(|start| id > start));
        let last = embedded.keys().next_back().copied().or(start).filter(|_| embedded.len() < Run::MAX_PARTS)?;
        drop(embedded);
        // Only what has been written already, so that the flash gets no more writes.
        let next = recorder::with_history(&self.shared, |history| parts_after(history, last, Run::MAX_PARTS as u32));
        let id = next.ok()?.into_iter().find(is_teachable)?.id;
        let part = self.run_part(id).and_then(|part| part.embedded(&self.shared.matcher.model)).ok()?;
        lock(&self.shared.run_parts).insert(id, part);
        Some(())
    }

    fn teach_records(&self, records: &[Record], target: Target, force: bool) -> Result<RunResult> {
        let (ids, run) = self.pictures_of(records)?;
        let outcome = self.tune(|station| teaching_run::teach(station, &target, &run, force))?;
        let RunOutcome { class, views, odd, change, .. } = &outcome;
        following::acknowledge_run(&self.shared, &outcome);
        let good =
            Vec::from_iter(ids.into_iter().enumerate().filter(|(place, _)| !odd.contains(place)).map(|good| good.1));
        let addition = views.first().map(|&view| self.addition_of(class.id, view));
        // The views are taught, and saying otherwise would be worse than records that stay unmarked.
        let reviewed =
            Reviewed { review: NAMED, class_id: Some(class.id), addition, run: Some(*change), ..Reviewed::default() };
        self.mark(&good, Some(reviewed)).ok();
        Ok(RunResult::Taught(outcome))
    }

    fn count_records(&self, records: &[Record], tried: Tried, mut circumstances: Circumstances) -> Result<RunResult> {
        let program = self.shared.matcher.snapshot().switches().program.id;
        if records.iter().any(|record| record.program != program) {
            circumstances.conditions.clear();
        }
        let (mut tally, mut passes) = (TrialTally::new(circumstances), Vec::new());
        for record in records.iter().filter(|record| record.nearest.is_some()) {
            // A fault that has held a part back says nothing of the checks.
            let is_refused =
                [Rejection::Program, Rejection::Count].iter().any(|by| record.reason.as_deref() == Some(by.name()));
            let is_accepted = record.verdict == Verdict::Known.name() && !is_refused;
            let like = record
                .nearest_id
                .filter(|_| record.verdict != Verdict::Unfamiliar.name() || record.difference.is_some());
            passes.push(tally.add(tried, like, is_accepted, None));
        }
        let (parts, passed) = (passes.len() as u32, passes.iter().filter(|passes| **passes).count() as u32);
        if parts == 0 {
            return Err(Error::Refused("no whole part has been judged in this run".to_owned()));
        } else if self.shared.player.is_some() && matches!(tried, Tried::Good(_)) {
            let run = self.pictures_of(records)?.1;
            self.survey(|station| tally.require_fresh(station, &run, tried))?;
            let passed = records.iter().filter(|record| record.passed && record.review.is_none());
            let confirmed = Reviewed { review: CONFIRMED, ..Reviewed::default() };
            self.mark(&Vec::from_iter(passed.map(|record| record.id)), Some(confirmed))?;
        }
        let is_current = self.survey(|station| tally.keep(station))?;
        let kind = if matches!(tried, Tried::Good(_)) { "good" } else { "bad" };
        let but = if is_current { "" } else { " But the library or the program changed meanwhile, so do it again." };
        Ok(RunResult::Tried { parts, passed, summary: format!("Of {parts} {kind} parts, {passed} passed.{but}") })
    }
}

/// Of the first so many records after the one with this id, those of whole parts.
fn parts_after(history: &History, id: i64, limit: u32) -> Result<Vec<Record>> {
    let mut records = history.records_after(id, limit)?;
    records.retain(|record| !record.cut_off && record.part_id.is_some());
    // A part that lies still for several triggers counts once.
    records.dedup_by_key(|record| record.part_id);
    Ok(records)
}

fn is_teachable(record: &Record) -> bool {
    record.has_picture && record.review.is_none()
}
