//! Triggers that wait for their frame.

use std::{
    collections::VecDeque,
    iter,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    ledger::Ledger,
    live::Scene,
    shared::{Shared, lock},
    verdicts,
    verdicts::PendingVerdict,
};
use crate::{
    base::{Error, Fault, Result},
    vision::{
        Frame,
        watch::{Ignored, InView, Watcher},
    },
};

const MAX_WAITING: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Trigger {
    pub number: u64,
    /// It needs a frame captured no earlier than this.
    pub due: Instant,
}

#[derive(Default)]
pub(super) struct Triggers {
    /// Soonest first.
    waiting: VecDeque<Trigger>,
    count: u64,
}

impl Triggers {
    fn take_due_by(&mut self, moment: Instant) -> Vec<Trigger> {
        iter::from_fn(|| self.waiting.pop_front_if(|trigger| trigger.due <= moment)).collect()
    }

    pub fn take_any(&mut self) -> Option<Trigger> {
        self.waiting.pop_front()
    }
}

/// Takes a trigger that came at `moment`, and returns its number. One that finds no room is rejected at once.
pub(super) fn request(shared: &Shared, moment: Instant) -> Result<u64> {
    // A frame that is stamped any sooner may show the part before.
    let wait_ms = shared.settings.trigger.delay_ms + shared.settings.camera.latency_ms;
    let due = moment + Duration::from_millis(wait_ms.into());
    let mut triggers = lock(&shared.triggers);
    // Checked under the lock: inspection empties the queue after it stops.
    if shared.is_stopping() {
        return Err(Error::Refused("the station is stopping".to_owned()));
    }
    triggers.count += 1;
    let trigger = Trigger { number: triggers.count, due };
    if triggers.waiting.len() < MAX_WAITING {
        let place = triggers.waiting.partition_point(|other| other.due <= due);
        triggers.waiting.insert(place, trigger);
    } else {
        drop(triggers);
        refuse(shared, trigger, "too many are waiting");
    }
    Ok(trigger.number)
}

/// Judges the frame if a trigger waits for it. The parts in a frame pass or are rejected together.
pub(super) fn serve(
    shared: &Shared,
    ledger: &mut Ledger,
    watcher: &Watcher,
    scene: &Scene,
    frame: &Arc<Frame>,
    in_view: &[(InView, Option<Ignored>)],
) {
    expire(shared, frame.captured, None);
    let mut due = lock(&shared.triggers).take_due_by(frame.captured);
    let Some(trigger) = due.pop() else { return };
    // The frame shows the latest trigger's part, and would pass the earlier ones' unseen.
    due.into_iter().for_each(|earlier| refuse(shared, earlier, "the next one came before any frame"));
    let mut parts = Vec::new();
    for &(seen, ignored) in in_view {
        let alone = || PendingVerdict::frame(shared, scene, frame, &[seen]);
        if !ignored.is_some_and(|cause| ledger.ignores(shared, seen.track, cause, &alone())) {
            parts.push(seen);
        }
    }
    let mut verdict = PendingVerdict::frame(shared, scene, frame, &parts);
    verdict.belt_mark = verdict.tracks.first().and_then(|&main| watcher.mark_in_view(main));
    ledger.issue(shared, verdict, Some(trigger.number));
}

/// Rejects the triggers that no frame captured at `moment` or later could serve.
pub(super) fn expire(shared: &Shared, moment: Instant, blindness: Option<Fault>) {
    let (patience, reason) = match blindness {
        Some(fault) => (0, fault.name()),
        None => (shared.settings.trigger.timeout_ms, "no new frame came in time"),
    };
    let Some(deadline) = moment.checked_sub(Duration::from_millis(patience.into())) else { return };
    let overdue = lock(&shared.triggers).take_due_by(deadline);
    overdue.into_iter().for_each(|trigger| refuse(shared, trigger, reason));
}

pub(super) fn refuse(shared: &Shared, trigger: Trigger, reason: &str) {
    let error = Error::Refused(format!("the trigger cannot be served: {reason}"));
    verdicts::issue(
        shared,
        PendingVerdict::failed(shared, shared.source_name.clone(), trigger.due, &error),
        Some(trigger.number),
    );
}
