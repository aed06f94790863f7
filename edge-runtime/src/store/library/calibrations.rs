//! The thresholds that calibration has found.

use rusqlite::params;

use super::{Library, switches::require_unlocked};
use crate::{
    base::{Error, Result},
    model::Size,
};

/// A threshold, and what its scores came from. It means nothing with any other model or treatment of size.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FoundThreshold {
    /// The model's checksum.
    pub model: String,
    pub size: Size,
    pub threshold: f64,
}

/// Takes back the last calibration, and returns its threshold. The one before it applies again.
pub fn undo(library: &mut Library) -> Result<f64> {
    library.edit(|change| {
        require_unlocked(change)?;
        let sql = "DELETE FROM calibrations WHERE id = (SELECT max(id) FROM calibrations) RETURNING threshold";
        let threshold: Option<f64> = change.value(sql, [])?;
        let threshold = threshold.ok_or_else(|| Error::Refused("there is no calibration to undo".to_owned()))?;
        change.log("undo-calibrate", "", &format!("threshold {threshold:.4}"))?;
        Ok(threshold)
    })
}

/// Newest first.
pub(crate) fn all(library: &Library) -> Result<Vec<FoundThreshold>> {
    let sql = "SELECT model, ignores_size, threshold FROM calibrations ORDER BY id DESC";
    let found = library.database.rows(sql, [], |row| {
        let size = if row.get(1)? { Size::Ignored } else { Size::Compared };
        Ok(FoundThreshold { model: row.get(0)?, size, threshold: row.get(2)? })
    })?;
    if found.iter().any(|found| !(found.threshold > 0.0 && found.threshold <= 1.0)) {
        return Err(library.database.damage("a calibrated threshold is out of range"));
    }
    Ok(found)
}

pub(crate) fn add(library: &mut Library, found: &FoundThreshold, detail: &str) -> Result<()> {
    library.edit(|change| {
        require_unlocked(change)?;
        let sql = "INSERT INTO calibrations (model, ignores_size, threshold) VALUES (?, ?, ?)";
        change.execute(sql, params![found.model, found.size == Size::Ignored, found.threshold])?;
        change.log("calibrate", "", detail)
    })
}
