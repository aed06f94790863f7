//! Handing what is due for a verdict to the examiner, and acting on its answers in their order.

use std::{sync::Arc, time::Instant};

use super::Inspector;
use crate::{
    device::panel::Sighting,
    firmware::{
        live::Scene,
        shared::{Shared, lock},
        sorting, triggers,
        triggers::Unserved,
        verdicts::PendingVerdict,
    },
    settings::TriggerMode,
    vision::{
        Frame,
        watch::{Ignored, Mark, Passage},
    },
};

/// Each case holds frames. With more than these waiting, inspection waits too, and the camera's frames are dropped.
const MAX_WAITING: usize = 3;

/// What a verdict is for.
pub(in crate::firmware) enum Case {
    /// A part that has crossed the view.
    Passage { track: u64, ignored: Option<Ignored>, seen: Sighting },
    /// With the mark of each part in its frame.
    Trigger { number: u64, marks: Vec<(u64, Option<Mark>)> },
}

impl Inspector<'_> {
    pub(super) fn answer(&mut self, due: Vec<Passage>) {
        if let Some(scene) = self.scene.filter(|_| self.gives_verdicts() || self.belt.is_learning()) {
            for passage in due {
                let seen = sorting::sighting(self.shared, &scene, &passage.best.frame, &passage.best.part);
                let seen = Sighting { crossed: passage.crossed, ..seen };
                let case = Case::Passage { track: passage.track, ignored: passage.ignored, seen };
                self.submit(case, move |shared| PendingVerdict::passage(shared, &scene, &passage, seen));
            }
        }
        self.settle(0);
    }

    /// Has the frame judged if a trigger waits for it. The parts in a frame pass or are rejected together.
    pub(super) fn serve_trigger(&mut self, scene: Scene, frame: &Arc<Frame>) {
        let (unserved, served) = triggers::take_served(self.shared, frame.captured);
        self.refuse(unserved);
        let Some(trigger) = served else { return };
        let mut parts = Vec::new();
        for (seen, ignored) in self.in_view.clone() {
            // Whether the thing has passed before may still be with the examiner.
            ignored.inspect(|_| self.settle_all());
            let glance = || PendingVerdict::glance(self.shared, &scene, frame, seen);
            if !ignored.is_some_and(|cause| self.ledger.ignores(self.shared, seen.track, cause, &glance())) {
                parts.push(seen);
            }
        }
        let marks = parts.iter().map(|seen| (seen.track, self.watcher.mark_in_view(seen.track))).collect();
        let (frame, demanded) = (frame.clone(), self.shared.tuning().parts);
        self.submit(Case::Trigger { number: trigger.number, marks }, move |shared| {
            let mut verdict = PendingVerdict::frame(shared, &scene, &frame, &parts);
            verdict.is_miscounted = demanded.is_some_and(|count| count as usize != parts.len());
            verdict
        });
    }

    pub(super) fn expire_triggers(&mut self) {
        self.refuse(triggers::take_overdue(self.shared, Instant::now(), self.blindness));
    }

    /// After the verdicts of earlier triggers, since a PLC takes results in their order.
    fn refuse(&mut self, unserved: Vec<Unserved>) {
        for (trigger, reason) in unserved {
            self.settle_all();
            triggers::refuse(self.shared, trigger, reason);
        }
    }

    fn submit(&mut self, case: Case, work: impl FnOnce(&Shared) -> PendingVerdict + Send + 'static) {
        self.examiner.submit(case, Box::new(work));
        self.note_undecided();
        // A recording is in no hurry, and gives the same verdicts every time.
        let most = if self.shared.is_live { MAX_WAITING } else { 0 };
        self.settle(self.examiner.cases().count().saturating_sub(most));
    }

    pub(super) fn settle_all(&mut self) {
        self.settle(usize::MAX);
    }

    /// Acts on the verdicts that are ready, and waits for the first so many.
    pub(super) fn settle(&mut self, mut awaited: usize) {
        while let Some((case, mut verdict)) = self.examiner.next(awaited > 0) {
            awaited = awaited.saturating_sub(1);
            match case {
                Case::Passage { track, ignored, .. } => {
                    self.belt.note_verdict(self.shared, &verdict);
                    let gives_verdicts = self.gives_verdicts();
                    if gives_verdicts
                        && !ignored.is_some_and(|cause| self.ledger.ignores(self.shared, track, cause, &verdict))
                    {
                        // The marks that are being learnt need no review.
                        verdict.view.take_if(|_| self.belt.is_learning());
                        self.ledger.settle_passage(self.shared, track, verdict);
                    }
                }
                Case::Trigger { number, marks } => {
                    verdict.belt_mark =
                        marks.into_iter().find(|mark| Some(&mark.0) == verdict.tracks.first()).and_then(|mark| mark.1);
                    self.ledger.issue(self.shared, verdict, Some(number));
                    // Each trigger at a fixture is for another part.
                    self.ledger.retain(|track| track != super::FIXTURE_TRACK);
                }
            }
        }
        let is_waiting = |track: u64| {
            self.examiner.cases().any(|case| match case {
                Case::Passage { track: own, .. } => *own == track,
                Case::Trigger { marks, .. } => marks.iter().any(|mark| mark.0 == track),
            })
        };
        self.ledger.retain(|track| self.watcher.is_following(track) || is_waiting(track));
        self.note_undecided();
    }

    fn note_undecided(&self) {
        let waiting = self.examiner.cases().filter_map(|case| match case {
            Case::Passage { seen, .. } => Some(*seen),
            Case::Trigger { .. } => None,
        });
        if self.gives_verdicts() {
            let sighting = |(frame, part)| Some(sorting::sighting(self.shared, &self.scene?, frame, part));
            let followed = self.watcher.undecided().filter_map(sighting);
            let parts = Vec::from_iter(followed.chain(waiting));
            lock(&self.shared.pulses).set_undecided(parts);
        }
    }

    fn gives_verdicts(&self) -> bool {
        self.shared.settings.trigger.mode == TriggerMode::Picture && !self.belt.is_only_learning()
    }
}
