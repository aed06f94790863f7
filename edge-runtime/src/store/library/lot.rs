//! The lot that is being inspected. Like the lock, it is the station's own.

use super::{Library, canonical_name};
use crate::base::{Error, Result};

/// It is stored with every verdict.
const MAX_CHARACTERS: usize = 64;

impl Library {
    /// The lot that verdicts are recorded under, if one is set.
    pub fn lot(&self) -> Result<Option<String>> {
        Ok(self.database.row("SELECT lot FROM station", [], |row| row.get(0))?.flatten())
    }

    /// Begins a lot, or with `None` ends it. A running station follows.
    pub fn set_lot(&mut self, lot: Option<&str>) -> Result<()> {
        let (lot, old) = (lot.map(canonical_name).transpose()?, self.lot()?);
        if let Some(name) = lot.clone().filter(|lot| lot.chars().count() > MAX_CHARACTERS) {
            return Err(Error::BadName { name, reason: "a lot may have 64 characters" });
        } else if lot == old {
            return Ok(());
        }
        self.edit(|change| {
            change.execute("UPDATE station SET lot = ?", [&lot])?;
            let action = if lot.is_some() { "set-lot" } else { "end-lot" };
            Ok(change.log(action, lot.as_deref().or(old.as_deref()).unwrap_or_default(), "")?)
        })
    }

    /// The history has the counters, and the log only their reset.
    pub(crate) fn log_reset(&mut self, detail: &str) -> Result<()> {
        self.append(|change| Ok(change.log("reset-counters", "", detail)?))
    }
}
