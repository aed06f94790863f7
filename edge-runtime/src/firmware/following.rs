//! Changing the library of a running station, and bringing inspection up to date with it.

use std::{sync::atomic::Ordering, time::Instant};

use super::{
    Event, Refusal, Teaching, following,
    shared::{Shared, lock},
    sorting,
    state::Undoable,
};
use crate::{
    base::{Error, Fault, Result},
    recognise::{Enrolment, RunOutcome, Station, matcher::Switches},
    store::library::{Class, Library, Target, View},
    vision::quality::Warning,
};

/// Works on the library as it is now, and brings inspection up to date afterwards.
pub(super) fn change<T>(
    shared: &Shared,
    origin: &'static str,
    change: impl FnOnce(&mut Station) -> Result<T>,
) -> Result<T> {
    let mut station = lock(&shared.station);
    follow(shared, &mut station);
    station.library.set_origin(origin);
    let outcome = change(&mut station);
    if let Err(error @ Error::Storage { .. }) = &outcome {
        shared.set_fault(Fault::LibraryUnwritable, Some(error.to_string()));
    }
    follow(shared, &mut station);
    outcome
}

pub(super) fn change_unless_locked<T>(
    shared: &Shared,
    origin: &'static str,
    work: impl FnOnce(&mut Station) -> Result<T>,
) -> Result<T> {
    change(shared, origin, |station| require_unlocked(shared).and_then(|()| work(station)))
}

pub(super) fn require_unlocked(shared: &Shared) -> Result<()> {
    shared.teaching_lock().map_or(Ok(()), |lock| Err(Error::Locked(lock)))
}

pub(super) fn follow(shared: &Shared, station: &mut Station) {
    let outcome = load(shared, station);
    warn_of_misfits(shared);
    if let Some(error) = outcome.is_err().then(|| station.library.obstruction()).flatten() {
        return shared.set_fault(Fault::LibraryUnwritable, Some(error.to_string()));
    }
    shared.set_fault(Fault::LibraryUnreadable, outcome.as_ref().err().map(Error::to_string));
    if outcome.is_ok() {
        let mut loaded = lock(&shared.loaded);
        *loaded = station.library.listing();
        shared.set_fault(Fault::LibraryLoading, None);
    }
    if outcome.is_ok_and(|has_changed| has_changed) {
        note_change(shared);
    }
}

pub(super) fn note_change(shared: &Shared) {
    shared.has_new_classes.store(true, Ordering::SeqCst);
    shared.set_fault(Fault::LibraryUnwritable, None);
    shared.announce(&Event::Library);
}

/// Says whether one of them stops inspection.
pub(super) fn warn_of_misfits(shared: &Shared) -> bool {
    let misfits =
        Vec::from_iter(shared.matcher.misfits().into_iter().chain([(Fault::SortingUnset, sorting::lack(shared))]));
    let stops = misfits.iter().any(|(fault, detail)| fault.stops_inspection() && detail.is_some());
    misfits.into_iter().for_each(|(fault, detail)| shared.set_fault(fault, detail));
    stops
}

/// Teaches a view that a front end has chosen.
pub(super) fn teach(
    shared: &Shared,
    origin: &'static str,
    target: &Target,
    view: &View,
    warnings: Vec<Warning>,
) -> Result<Enrolment> {
    change_unless_locked(shared, origin, |station| {
        let enrolment = station.add_view(target, view, station.embed_view(view)?, None, warnings)?;
        acknowledge(shared, &enrolment.class, &[enrolment.view_id], &enrolment.warnings, false);
        Ok(enrolment)
    })
}

pub(super) fn acknowledge_run(shared: &Shared, RunOutcome { class, warnings, change, .. }: &RunOutcome) {
    acknowledge(shared, class, &[], warnings, false);
    lock(&shared.undoable).iter_mut().for_each(|last| last.run = Some(*change));
}

pub(super) fn acknowledge(shared: &Shared, class: &Class, views: &[i64], warnings: &[Warning], continues_last: bool) {
    let mut undoable = lock(&shared.undoable);
    let earlier = undoable.take().filter(|last| continues_last && last.class_id == class.id).map(|last| last.views);
    let views = earlier.into_iter().flatten().chain(views.iter().copied()).collect();
    *undoable = Some(Undoable { class_id: class.id, views, run: None, at: Instant::now() });
    drop(undoable);
    shared.set_fault(Fault::LibraryUnwritable, None);
    shared.tell(Teaching::Taught { class: class.clone(), warnings: warnings.to_vec() });
    note_change(shared);
}

pub(super) fn refusal(error: &Error) -> Teaching {
    let cause = match error {
        Error::Locked(_) => Refusal::Locked,
        Error::NoSuchId { .. } | Error::Refused(_) | Error::Doubted(_) => Refusal::Nothing,
        _ => Refusal::Fault,
    };
    Teaching::refused(cause, error)
}

/// Loads the library if it has changed, and says whether it had. Where views must be embedded again, that is a fault
/// from the first of them on, which the caller ends.
fn load(shared: &Shared, station: &mut Station) -> Result<bool> {
    let mut has_changed = false;
    loop {
        let mut has_embedded = false;
        has_changed |= station.follow_library_with(&mut |done, total| {
            has_embedded = true;
            // A recording waits for the library at each verdict.
            let detail = || format!("{done} of {total} views are embedded for this model");
            shared.set_fault(Fault::LibraryLoading, shared.may_be_camera.then(detail));
        })?;
        // The program may have been switched meanwhile.
        if !has_embedded {
            return Ok(has_changed);
        }
    }
}

/// Brings inspection up to date in the program, the lot and the lock alone.
pub(super) fn adopt_switches(shared: &Shared, library: &Library) -> Result<()> {
    let switches = library.at_one_moment(Switches::read)?;
    shared.matcher.snapshot().adopt(switches.into());
    following::warn_of_misfits(shared);
    shared.announce(&Event::Library);
    Ok(())
}

/// Whether this program is no longer the one in force, or is about to be replaced.
pub(super) fn is_changing_from(shared: &Shared, program: i64) -> bool {
    shared.changeovers.load(Ordering::SeqCst) > 0 || shared.matcher.snapshot().switches().program.id != program
}
