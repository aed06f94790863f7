//! Telling the watcher what is known of the belt, and having it learn the empty one.

use std::{
    sync::{
        Arc,
        atomic::Ordering,
        mpsc,
        mpsc::{Receiver, Sender},
    },
    time::{Duration, Instant},
};

use super::{
    ReplayCommand, following,
    shared::Shared,
    state::{BeltOutcome, BeltRequest},
    verdicts::PendingVerdict,
};
use crate::{
    base::{Error, Fault, Result},
    settings::Tuning,
    store::library::{BeltInfo, KnownBelt, belts},
    vision::watch::Watcher,
};

/// Nothing passes from the return on.
pub(super) fn start_learning(shared: &Shared, timed: Option<(Duration, Sender<BeltOutcome>)>) -> Result<()> {
    following::require_unlocked(shared)?;
    if shared.state().has_fault(Fault::LearningBelt) {
        return Err(Error::Refused("the belt is being learnt already".to_owned()));
    }
    shared.set_fault(Fault::LearningBelt, Some(String::new()));
    shared.belt_requests.send(BeltRequest::Start(timed)).map_err(|_| stopped())?;
    // A replay that has reached its end would show nothing to learn from.
    let ended = shared.player.iter().filter(|player| player.state().frame == player.state().frames);
    ended.for_each(|player| player.obey(ReplayCommand::Pause(false)));
    Ok(())
}

pub(super) fn stop_learning(shared: &Shared) -> Result<Receiver<BeltOutcome>> {
    if !shared.state().has_fault(Fault::LearningBelt) {
        return Err(Error::Refused("the belt is not being learnt".to_owned()));
    }
    let (reply, outcome) = mpsc::channel();
    shared.belt_requests.send(BeltRequest::Finish(reply)).map(|()| outcome).map_err(|_| stopped())
}

pub(super) fn save(shared: &Shared, origin: &'static str, outcome: &Receiver<BeltOutcome>) -> Result<BeltInfo> {
    let learnt = outcome.recv().map_err(|_| stopped())?;
    let (program, belt) = learnt.map_err(|reason| Error::Refused(format!("the belt was not learnt: {reason}")))?;
    following::change_unless_locked(shared, origin, |station| belts::save(&mut station.library, program, &belt))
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
    timed: Option<(Duration, Sender<BeltOutcome>)>,
}

/// The inspection thread's side.
pub(super) struct BeltLearner {
    requests: Receiver<BeltRequest>,
    /// What the watcher was last told.
    applied: Option<(Tuning, Arc<KnownBelt>)>,
    learning: Option<Learning>,
    is_only_learning: bool,
}

impl BeltLearner {
    pub fn new(requests: Receiver<BeltRequest>) -> Self {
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
        let is_elsewhere = |learning: &Learning| (learning.program, learning.region) != (program, tuning.region);
        if self.learning.as_ref().is_some_and(is_elsewhere) {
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
    pub fn poll(&mut self, shared: &Shared, watcher: &mut Watcher) -> Option<Sender<BeltOutcome>> {
        for request in self.requests.try_iter() {
            let timed = match request {
                BeltRequest::Start(timed) => timed,
                BeltRequest::Finish(reply) => return Some(reply),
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
    pub fn awaited(&self) -> Option<Sender<BeltOutcome>> {
        Some(self.learning.as_ref()?.timed.as_ref()?.1.clone())
    }

    pub fn finish(&mut self, shared: &Shared, watcher: &mut Watcher, reply: &Sender<BeltOutcome>) {
        let outcome = self.learning.take().ok_or_else(|| "it was not being learnt".to_owned()).and_then(|learning| {
            shared.is_stopping.fetch_or(learning.timed.is_some(), Ordering::SeqCst);
            let belt = watcher.finish_learning();
            learning.spoilt.map_or(belt, Err).map(|belt| (learning.program, belt))
        });
        shared.set_fault(Fault::LearningBelt, None);
        reply.send(outcome).ok();
    }
}
