//! Nothing passes by rules that are no longer in force, however long the new ones take to load.

use std::{
    mem,
    sync::TryLockError,
    thread,
    time::{Duration, Instant},
};

use super::{
    following,
    memory::Keeper,
    shared::{Shared, lock},
};
use crate::{
    base::Fault,
    store::library::{Library, references},
};

const POLL_TIME: Duration = Duration::from_millis(100);
/// An ordinary change is loaded within this, and must not cost a part.
const GRACE_TIME: Duration = Duration::from_millis(500);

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
            outdated =
                references::has_other_rules_than(&library, seen).unwrap_or(false).then(|| (seen, Instant::now()));
            let last_change = library.last_change().ok();
            if outdated.is_none()
                && mem::replace(&mut adopted, last_change) != last_change
                && last_change != Some(seen.1)
            {
                following::adopt_switches(shared, &library).ok();
            }
        }
        let loaded = lock(&shared.loaded);
        let is_overdue = outdated.is_some_and(|(listing, since)| listing == *loaded && since.elapsed() >= GRACE_TIME);
        if is_overdue && !shared.state().has_fault(Fault::LibraryLoading) {
            shared.set_fault(Fault::LibraryLoading, Some(String::new()));
        }
    }
}
