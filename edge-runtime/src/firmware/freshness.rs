//! Nothing passes by rules that are no longer in force, however long the new ones take to load.

use std::{
    mem,
    sync::TryLockError,
    thread,
    time::{Duration, Instant},
};

use super::{
    memory::Keeper,
    shared::{Shared, lock},
    switches,
};
use crate::{
    base::{Fault, Result},
    recognise::Station,
    store::library::Library,
};

const POLL_TIME: Duration = Duration::from_millis(100);
/// An ordinary change is loaded within this, and must not cost a part.
const GRACE_TIME: Duration = Duration::from_millis(500);

/// Loads the library if it has changed, and says whether it had. Where views must be embedded again, that is a fault
/// from the first of them on, which the caller ends with [`note_loaded`].
pub(super) fn load(shared: &Shared, station: &mut Station) -> Result<bool> {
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

pub(super) fn note_loaded(shared: &Shared, station: &Station) {
    let mut loaded = lock(&shared.loaded);
    *loaded = station.library.listing();
    shared.set_fault(Fault::LibraryLoading, None);
}

/// While the station's own connection is busy, as in a long load or a calibration, this looks through another.
pub(super) fn watch(shared: &Shared, keeper: &mut Keeper) {
    let (mut outdated, mut adopted) = (None, None);
    while !shared.is_stopping() {
        thread::sleep(POLL_TIME);
        keeper.work();
        if !shared.may_be_camera || !matches!(shared.station.try_lock(), Err(TryLockError::WouldBlock)) {
            continue;
        }
        let seen = *lock(&shared.loaded);
        // A library that cannot be read has a fault of its own.
        if outdated.is_none_or(|(listing, _)| listing != seen)
            && let Ok(library) = Library::open_existing(&shared.folder)
        {
            outdated = library.has_other_rules_than(seen).unwrap_or(false).then(|| (seen, Instant::now()));
            let last_change = library.last_change().ok();
            if outdated.is_none()
                && mem::replace(&mut adopted, last_change) != last_change
                && last_change != Some(seen.1)
            {
                switches::adopt(shared, &library).ok();
            }
        }
        let loaded = lock(&shared.loaded);
        let is_overdue = outdated.is_some_and(|(listing, since)| listing == *loaded && since.elapsed() >= GRACE_TIME);
        if is_overdue && !shared.state().has_fault(Fault::LibraryLoading) {
            shared.set_fault(Fault::LibraryLoading, Some(String::new()));
        }
    }
}
