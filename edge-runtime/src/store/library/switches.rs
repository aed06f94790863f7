//! The lot that is being inspected, and the lock on teaching. Both are the station's own.

use super::{Library, Logged, canonical_name};
use crate::base::{Error, Lock, Result};

/// It is stored with every verdict.
const MAX_CHARACTERS: usize = 64;

/// The lot that verdicts are recorded under, if one is set.
pub fn lot(library: &Library) -> Result<Option<String>> {
    Ok(library.database.value("SELECT lot FROM station", [])?.flatten())
}

/// Begins a lot, or with `None` ends it. A running station follows.
pub fn set_lot(library: &mut Library, lot: Option<&str>) -> Result<()> {
    let (lot, old) = (lot.map(canonical_name).transpose()?, self::lot(library)?);
    if let Some(name) = lot.clone().filter(|lot| lot.chars().count() > MAX_CHARACTERS) {
        return Err(Error::BadName { name, reason: "a lot may have 64 characters" });
    } else if lot == old {
        return Ok(());
    }
    library.edit(|change| {
        change.execute("UPDATE station SET lot = ?", [&lot])?;
        let action = if lot.is_some() { "set-lot" } else { "end-lot" };
        change.log(action, lot.as_deref().or(old.as_deref()).unwrap_or_default(), "")
    })
}

pub(crate) fn is_locked(library: &Library) -> Result<bool> {
    Ok(library.database.value("SELECT is_locked FROM station", [])?.unwrap_or(true))
}

/// Sets the stored switch that locks teaching at the station. Elsewhere it stops only calibrating and rescaling.
pub fn set_locked(library: &mut Library, is_locked: bool) -> Result<()> {
    if self::is_locked(library)? == is_locked {
        return Ok(());
    }
    library.edit(|change| {
        change.execute("UPDATE station SET is_locked = ?", [is_locked])?;
        change.log(if is_locked { "lock" } else { "unlock" }, "", "")
    })
}

/// The history has the counters, and the log only their reset.
pub(crate) fn log_reset(library: &mut Library, detail: &str) -> Result<()> {
    library.append(|change| change.log("reset-counters", "", detail))
}

pub(super) fn require_unlocked(change: &Logged) -> Result<()> {
    if is_locked(change.library)? { Err(Error::Locked(Lock::Switch)) } else { Ok(()) }
}
