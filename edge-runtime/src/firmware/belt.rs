//! Telling the watcher what is known of the belt, and having it learn the empty one.

use std::{
    sync::{
        Arc,
        atomic::Ordering,
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, Instant},
};

use super::{ReplayCommand, library_tasks, shared::Shared, verdicts::PendingVerdict};
use crate::{
    base::{Error, Fault, Result},
    settings::Tuning,
    store::library::{BeltInfo, KnownBelt},
    vision::watch::{LearntBelt, Watcher},
};

/// A belt with the id of its program, or why none was learnt.
type Outcome = Result<(i64, LearntBelt), String>;

/// What a front end asks of the inspection thread, which owns the watcher.
pub(super) enum Request {
    /// With a time, learning ends by itself after that long or with its recording, and the station stops.
    Start(Option<(Duration, Sender<Outcome>)>),
    Finish(Sender<Outcome>),
}

/// Nothing passes from the return on.
pub(super) fn start_learning(shared: &Shared, timed: Option<(Duration, Sender<Outcome>)>) -> Result<()> {
    library_tasks::require_unlocked(shared)?;
    if shared.state().has_fault(Fault::LearningBelt) {
        return Err(Error::Refused("the belt is being learnt already".to_owned()));
    }
    shared.set_fault(Fault::LearningBelt, Some(String::new()));
    shared.belt_requests.send(Request::Start(timed)).map_err(|_| stopped())?;
    // A replay that has reached its end would show nothing to learn from.
    let ended = shared.player.iter().filter(|player| player.state().frame == player.state().frames);
    ended.for_each(|player| player.obey(ReplayCommand::Pause(false)));
    Ok(())
}

pub(super) fn stop_learning(shared: &Shared) -> Result<Receiver<Outcome>> {
    if !shared.state().has_fault(Fault::LearningBelt) {
        return Err(Error::Refused("the belt is not being learnt".to_owned()));
    }
    let (reply, outcome) = mpsc::channel();
    shared.belt_requests.send(Request::Finish(reply)).map(|()| outcome).map_err(|_| stopped())
}

pub(super) fn save(shared: &Shared, origin: &'static str, outcome: &Receiver<Outcome>) -> Result<BeltInfo> {
    let learnt = outcome.recv().map_err(|_| stopped())?;
    let (program, belt) = learnt.map_err(|reason| Error::Refused(format!("the belt was not learnt: {reason}")))?;
    library_tasks::change(shared, origin, |station| {
        library_tasks::require_unlocked(shared)?;
        station.library.save_belt(program, &belt)
    })
}

fn stopped() -> Error {
    Error::Refused("the station has stopped".to_owned())
}

struct Learning {
    program: i64,
    region: Option<[u32; 4]>,
    first_frame: Option<Instant>,
    /// Why it must not be kept.
    spoilt: Option<String>,
    timed: Option<(Duration, Sender<Outcome>)>,
}

/// The inspection thread's side.
pub(super) struct BeltLearner {
    requests: Receiver<Request>,
    /// What the watcher was last told.
    applied: Option<(Tuning, Arc<KnownBelt>)>,
    learning: Option<Learning>,
    is_only_learning: bool,
}

impl BeltLearner {
    pub fn new(requests: Receiver<Request>) -> Self {
        Self { requests, applied: None, learning: None, is_only_learning: false }
    }

    pub fn is_learning(&self) -> bool {
        self.learning.is_some()
    }

    /// Whether the station runs only to learn, and so gives no verdicts.
    pub fn is_only_learning(&self) -> bool {
        self.is_only_learning
    }

    /// Brings the watcher up to date before a frame, and returns the values in force.
    pub fn apply(&mut self, shared: &Shared, watcher: &mut Watcher) -> Tuning {
        let snapshot = shared.matcher.snapshot();
        let switches = snapshot.switches();
        let (program, tuning, known) = (switches.program.id, shared.matcher.tuning(&snapshot), switches.belt.clone());
        drop(snapshot);
        if self
            .learning
            .as_ref()
            .is_some_and(|learning| (learning.program, learning.region) != (program, tuning.region))
        {
            self.spoil(shared, "the program or its region changed".to_owned());
        }
        let last = self.applied.replace((tuning, known.clone()));
        if last.as_ref().is_none_or(|last| last.0 != tuning || !Arc::ptr_eq(&last.1, &known)) {
            watcher.set_rules(known.rules(&tuning));
        }
        let fingerprint = |known: &KnownBelt| known.learnt.as_ref().map(|learnt| learnt.0);
        if last.is_none_or(|last| fingerprint(&last.1) != fingerprint(&known)) {
            watcher.use_belt(known.learnt.as_ref().map(|learnt| learnt.1.clone()));
        }
        tuning
    }

    /// For a new watcher.
    pub fn begin_again(&mut self, shared: &Shared, watcher: &mut Watcher) {
        self.applied = None;
        self.spoil(shared, "the program changed".to_owned());
        self.apply(shared, watcher);
    }

    /// Whether this is the first frame that is learnt. A part that it shows may have had its verdict already.
    pub fn note_frame(&mut self) -> bool {
        let unstarted = self.learning.as_mut().filter(|learning| learning.first_frame.is_none());
        unstarted.map(|learning| learning.first_frame = Some(Instant::now())).is_some()
    }

    /// A belt that was learnt with a real part on it would hide such parts.
    pub fn note_verdict(&mut self, shared: &Shared, verdict: &PendingVerdict) {
        if let Some(class) = &verdict.like_class {
            self.spoil(shared, format!("something like {class:?} was on it"));
        }
    }

    pub fn spoil(&mut self, shared: &Shared, reason: String) {
        if let Some(learning) = self.learning.as_mut().filter(|learning| learning.spoilt.is_none()) {
            shared.set_fault(Fault::LearningBelt, Some(format!("this must be begun again: {reason}")));
            learning.spoilt = Some(reason);
        }
    }

    /// Starts what is asked for. Returns where the outcome is to go, if learning is to end now.
    pub fn poll(&mut self, shared: &Shared, watcher: &mut Watcher) -> Option<Sender<Outcome>> {
        for request in self.requests.try_iter() {
            let timed = match request {
                Request::Start(timed) => timed,
                Request::Finish(reply) => return Some(reply),
            };
            let program = shared.matcher.snapshot().switches().program.id;
            let region = shared.tuning().region;
            self.is_only_learning = timed.is_some();
            self.learning = Some(Learning { program, region, first_frame: None, spoilt: None, timed });
            shared.set_fault(Fault::LearningBelt, Some(String::new()));
            watcher.start_learning();
        }
        let Learning { first_frame, spoilt, timed, .. } = self.learning.as_ref()?;
        let (time, reply) = timed.as_ref()?;
        let is_over = shared.may_be_camera && first_frame.is_some_and(|first| first.elapsed() >= *time);
        (is_over || spoilt.is_some()).then(|| reply.clone())
    }

    /// Where the outcome is to go when the frames end.
    pub fn awaited(&self) -> Option<Sender<Outcome>> {
        Some(self.learning.as_ref()?.timed.as_ref()?.1.clone())
    }

    pub fn finish(&mut self, shared: &Shared, watcher: &mut Watcher, reply: &Sender<Outcome>) {
        let outcome = self.learning.take().ok_or_else(|| "it was not being learnt".to_owned()).and_then(|learning| {
            shared.is_stopping.fetch_or(learning.timed.is_some(), Ordering::SeqCst);
            let belt = watcher.finish_learning();
            learning.spoilt.map_or(belt, Err).map(|belt| (learning.program, belt))
        });
        shared.set_fault(Fault::LearningBelt, None);
        reply.send(outcome).ok();
    }
}
