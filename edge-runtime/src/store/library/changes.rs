//! The log of changes. An entry commits with its change, so neither exists without the other.

use std::ops::Deref;

use rusqlite::{Connection, Transaction};
use serde::Serialize;

use super::Library;
use crate::base::Result;

/// One entry in the library's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Gives the order, which the time may not.
    pub id: i64,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// Who made it, such as `button` or `command line`.
    pub origin: String,
    /// Such as `teach`, `add-view`, `undo`, `remove` or `switch-program`.
    pub action: String,
    /// The class or program, by the name that it had then.
    pub subject: String,
    /// Anything else worth knowing, in words.
    pub detail: String,
}

/// A transaction that knows who makes it.
pub(super) struct Logged<'a> {
    pub transaction: &'a Transaction<'a>,
    pub origin: &'static str,
}

impl Logged<'_> {
    pub fn log(&self, action: &str, subject: &str, detail: &str) -> rusqlite::Result<()> {
        let sql = "INSERT INTO changes (origin, action, subject, detail) VALUES (?, ?, ?, ?)";
        self.execute(sql, [self.origin, action, subject, detail]).map(drop)
    }
}

impl Deref for Logged<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.transaction
    }
}

impl Library {
    /// The latest changes, newest first.
    pub fn changes(&self, limit: u32) -> Result<Vec<Change>> {
        let sql = "SELECT id, 1000 * made_at, origin, action, subject, detail FROM changes ORDER BY id DESC LIMIT ?";
        self.database.rows(sql, [limit], |row| {
            let (id, time, origin, action, subject, detail) = row.try_into()?;
            Ok(Change { id, time, origin, action, subject, detail })
        })
    }

    /// The id of the latest change, or 0.
    pub(crate) fn last_change(&self) -> Result<i64> {
        let sql = "SELECT id FROM changes ORDER BY id DESC LIMIT 1";
        Ok(self.database.row(sql, [], |row| row.get(0))?.unwrap_or(0))
    }
}
