//! Recognising on a thread of its own, so that parts are still found and followed meanwhile.

use std::{
    collections::VecDeque,
    sync::mpsc::{self, Receiver, Sender},
    time::Instant,
};

use super::{shared::Shared, verdicts::PendingVerdict};

type Work = Box<dyn FnOnce(&Shared) -> PendingVerdict + Send>;

/// The inspector's end. Each `Case` says what a piece of work is for.
pub(super) struct Examiner<Case> {
    work: Sender<Work>,
    verdicts: Receiver<PendingVerdict>,
    /// Oldest first.
    cases: VecDeque<Case>,
    /// When the oldest was begun.
    began: Instant,
}

/// The thread's end.
pub(super) struct Desk {
    work: Receiver<Work>,
    verdicts: Sender<PendingVerdict>,
}

impl<Case> Examiner<Case> {
    pub fn new() -> (Self, Desk) {
        let ((work, work_out), (verdicts_in, verdicts)) = (mpsc::channel(), mpsc::channel());
        (
            Self { work, verdicts, cases: VecDeque::new(), began: Instant::now() },
            Desk { work: work_out, verdicts: verdicts_in },
        )
    }

    pub fn submit(&mut self, case: Case, work: Work) {
        if self.cases.is_empty() {
            self.began = Instant::now();
        }
        // A thread that has ended has stopped the station.
        self.cases.extend(self.work.send(work).ok().map(|()| case));
    }

    /// The oldest case with its verdict, if there is one and it is ready or waited for.
    pub fn next(&mut self, waits: bool) -> Option<(Case, PendingVerdict)> {
        self.cases.front()?;
        let verdict = if waits { self.verdicts.recv().ok() } else { self.verdicts.try_recv().ok() }?;
        self.began = Instant::now();
        Some((self.cases.pop_front()?, verdict))
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter()
    }

    pub fn busy_since(&self) -> Option<Instant> {
        (!self.cases.is_empty()).then_some(self.began)
    }
}

impl Desk {
    /// Returns once the other end is dropped.
    pub fn run(self, shared: &Shared) {
        self.work.iter().try_for_each(|work| self.verdicts.send(work(shared)).ok());
    }
}
