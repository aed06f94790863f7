//! Moving a library that an earlier release made over to today's checks. Until then it scores as it did.

use super::{Library, Logged, Undoing};
use crate::{
    base::{Error, Result},
    store::database::Abort,
};

impl Library {
    /// Whether it has been moved over, or never needed that.
    pub fn is_upgraded(&self) -> Result<bool> {
        Ok(self.database.row("SELECT is_upgraded FROM station", [], |row| row.get(0))?.unwrap_or(false))
    }

    /// Has the score cover the outline and follow the station's own scale, and turns on every class's close look.
    /// The library's calibrations no longer apply. [`Self::undo`] takes it back.
    pub fn upgrade(&mut self) -> Result<()> {
        self.edit(|change| {
            if change.execute("UPDATE station SET is_upgraded = 1 WHERE NOT is_upgraded", [])? == 0 {
                return Err(Error::Refused("the library has today's checks already".to_owned()).into());
            }
            let mut update =
                change.prepare("UPDATE classes SET looks_closely = 1 WHERE NOT looks_closely RETURNING id")?;
            let classes = update.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
            change.log_undoable("upgrade", "", "", &Undoing::Upgrade { classes })?;
            Ok(())
        })
    }
}

pub(super) fn revert(change: &Logged, classes: &[i64]) -> Result<(), Abort> {
    change.execute("UPDATE station SET is_upgraded = 0", [])?;
    for id in classes {
        change.execute("UPDATE classes SET looks_closely = 0 WHERE id = ?", [id])?;
    }
    Ok(change.log("undo-upgrade", "", "")?)
}
