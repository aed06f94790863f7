//! Triggers that wait for their frame.

use std::{
    iter,
    time::{Duration, Instant},
};

use super::{
    shared::{Shared, lock},
    state::Trigger,
    verdicts,
    verdicts::PendingVerdict,
};
use crate::base::{Error, Fault, Result};

const MAX_WAITING: usize = 256;

/// With the reason.
pub(super) type Unserved = (Trigger, &'static str);

/// Takes a trigger that came at `moment`, and returns its number. One that finds no room is rejected at once.
pub(super) fn request(shared: &Shared, moment: Instant) -> Result<u64> {
    // A frame that is stamped any sooner may show the part before.
    let due = moment + Duration::from_millis(shared.settings.trigger.delay_ms.into()) + shared.latency;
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

/// The trigger that a frame captured at `moment` serves, if one waits, and those before it, which it cannot serve.
pub(super) fn take_served(shared: &Shared, moment: Instant) -> (Vec<Unserved>, Option<Trigger>) {
    let mut unserved = take_overdue(shared, moment, None);
    let mut due = take_due_by(shared, moment);
    let served = due.pop();
    // The frame shows the latest trigger's part, and would pass the earlier ones' unseen.
    unserved.extend(due.into_iter().map(|earlier| (earlier, "the next one came before any frame")));
    (unserved, served)
}

/// The triggers that no frame captured at `moment` or later could serve.
pub(super) fn take_overdue(shared: &Shared, moment: Instant, blindness: Option<Fault>) -> Vec<Unserved> {
    let (patience, reason) = match blindness {
        Some(fault) => (0, fault.name()),
        None => (shared.settings.trigger.timeout_ms, "no new frame came in time"),
    };
    let Some(deadline) = moment.checked_sub(Duration::from_millis(patience.into())) else { return Vec::new() };
    take_due_by(shared, deadline).into_iter().map(|trigger| (trigger, reason)).collect()
}

fn take_due_by(shared: &Shared, moment: Instant) -> Vec<Trigger> {
    let waiting = &mut lock(&shared.triggers).waiting;
    iter::from_fn(|| waiting.pop_front_if(|trigger| trigger.due <= moment)).collect()
}

pub(super) fn refuse(shared: &Shared, trigger: Trigger, reason: &str) {
    let error = Error::Refused(format!("the trigger cannot be served: {reason}"));
    let verdict = PendingVerdict::failed(shared, shared.source_name.clone(), trigger.due, &error);
    verdicts::issue(shared, verdict, Some(trigger.number));
}
