//! How known good and known bad parts have fared, for the sign-off.

use std::collections::BTreeMap;

use rusqlite::params;
use serde::Serialize;

use super::Library;
use crate::base::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TrialKind {
    Good,
    Bad,
}

/// Parts that were sent past to try a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// How many there were.
    pub parts: u32,
    /// How many passed.
    pub passed: u32,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// Whether the library has had no change since that could alter a verdict.
    pub is_current: bool,
}

impl TrialKind {
    fn name(self) -> &'static str {
        if self == Self::Good { "good" } else { "bad" }
    }
}

impl Library {
    pub(crate) fn trial(&self, class_id: i64, kind: TrialKind) -> Result<Option<Trial>> {
        let sql = "SELECT parts, passed, 1000 * made_at, NOT EXISTS (
                       SELECT 1 FROM changes WHERE id > change_id AND action NOT IN
                       ('trial', 'rename', 'lock', 'unlock', 'set-lot', 'end-lot', 'reset-counters', 'set-scale'))
                   FROM trials JOIN changes ON id = change_id WHERE class_id = ? AND kind = ? AND parts > 0";
        self.database.row(sql, params![class_id, kind.name()], |row| {
            Ok(Trial { parts: row.get(0)?, passed: row.get(1)?, time: row.get(2)?, is_current: row.get(3)? })
        })
    }

    /// By class id and kind, how many parts there were and how many passed. A class that has gone is left out.
    pub(crate) fn keep_trials(&mut self, trials: &BTreeMap<(i64, TrialKind), [u32; 2]>) -> Result<()> {
        self.append(|change| {
            for kind in [TrialKind::Good, TrialKind::Bad] {
                let own = || trials.iter().filter(|(key, _)| key.1 == kind);
                let [parts, passed] = [0, 1].map(|which| own().map(|(_, counts)| counts[which]).sum::<u32>());
                if parts == 0 {
                    continue;
                }
                change.log("trial", "", &format!("{passed} of {parts} {} parts passed", kind.name()))?;
                let logged = change.last_insert_rowid();
                for (&(class, _), [parts, passed]) in own() {
                    let sql = "INSERT OR REPLACE INTO trials SELECT id, ?, ?, ?, ? FROM classes WHERE id = ?";
                    change.execute(sql, params![kind.name(), parts, passed, logged, class])?;
                }
            }
            Ok(())
        })
    }
}
