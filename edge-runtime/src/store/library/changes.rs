//! The log of changes. An entry commits with its change, so neither exists without the other.

use std::{
    cell::Cell,
    ops::{Deref, Range},
};

use rusqlite::{Params, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::Library;
use crate::{
    base::{Error, Result},
    store::database::Database,
};

/// One entry in the library's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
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
    /// The action, the subject and the detail as one sentence.
    pub summary: String,
    /// Whether [`Library::undo`] can still take it back.
    pub can_undo: bool,
}

/// A transaction that knows who makes it.
pub(super) struct Logged<'a> {
    pub library: &'a Library,
    /// The id of the last entry that it has made undoable.
    pub undoable: Cell<Option<i64>>,
}

impl Logged<'_> {
    pub fn log(&self, action: &str, subject: &str, detail: &str) -> Result<()> {
        let sql = "INSERT INTO changes (origin, action, subject, detail) VALUES (?, ?, ?, ?)";
        self.execute(sql, [self.library.origin, action, subject, detail]).map(drop)
    }

    /// Whether anything has been logged after the change with this id.
    pub fn has_changed_since(&self, id: i64) -> Result<bool> {
        self.exists("SELECT 1 FROM changes WHERE id > ?", [id])
    }
}

impl Deref for Logged<'_> {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.library.database
    }
}

impl Library {
    /// The latest changes, newest first.
    pub fn changes(&self, limit: u32) -> Result<Vec<Change>> {
        self.select_changes("ORDER BY id DESC LIMIT ?", [limit])
    }

    /// The change with this id.
    pub fn change(&self, id: i64) -> Result<Change> {
        self.select_changes("WHERE id = ?", [id])?.pop().ok_or(Error::NoSuchId { noun: "change", id })
    }

    /// How many changes were made within these times, and the latest of them, newest first.
    pub fn changes_within(&self, times: Range<i64>, limit: u32) -> Result<(u32, Vec<Change>)> {
        // The log keeps whole seconds.
        let condition = "WHERE 1000 * made_at + 999 >= ? AND 1000 * made_at < ?";
        let sql = format!("SELECT count(*) FROM changes {condition}");
        let count = self.database.value(&sql, [times.start, times.end])?.unwrap_or(0);
        let latest = format!("{condition} ORDER BY id DESC LIMIT ?");
        Ok((count, self.select_changes(&latest, params![times.start, times.end, limit])?))
    }

    /// The changes that deleted a class which can still be brought back, newest first.
    pub fn deleted_classes(&self) -> Result<Vec<Change>> {
        let rest = "WHERE id IN (SELECT change_id FROM undoings WHERE kind = 'class-removal') ORDER BY id DESC";
        self.select_changes(rest, [])
    }

    /// The id of the latest change, or 0.
    pub(crate) fn last_change(&self) -> Result<i64> {
        let sql = "SELECT id FROM changes ORDER BY id DESC LIMIT 1";
        Ok(self.database.value(sql, [])?.unwrap_or(0))
    }

    fn select_changes(&self, rest: &str, parameters: impl Params) -> Result<Vec<Change>> {
        let sql = format!(
            "SELECT id, 1000 * made_at, origin, action, subject, detail,
                    EXISTS (SELECT 1 FROM undoings WHERE change_id = changes.id AND CASE kind
                        WHEN 'teaching' THEN EXISTS (SELECT 1 FROM views WHERE views.id = step ->> 'view')
                        WHEN 'run' THEN EXISTS (SELECT 1 FROM json_each(step, '$.views') JOIN views ON views.id = value)
                            OR EXISTS (SELECT 1 FROM json_each(step, '$.samples') JOIN samples ON samples.id = value)
                        WHEN 'settling' THEN EXISTS (SELECT 1 FROM samples WHERE samples.id = step ->> 'first')
                        WHEN 'marking' THEN EXISTS (SELECT 1 FROM belt_marks WHERE belt_marks.id = step ->> 'mark')
                        WHEN 'bad-part' THEN EXISTS (SELECT 1 FROM bad_parts WHERE bad_parts.id = step ->> 'part')
                        ELSE 1 END), undoes NOT NULL
             FROM changes {rest}"
        );
        self.database.rows(&sql, parameters, |row| {
            let (id, time, origin, action, subject, detail, can_undo, is_undoing) = row.try_into()?;
            let change = Change { id, time, origin, action, subject, detail, summary: String::new(), can_undo };
            let mut summary = summary(&change);
            if is_undoing && !["Undid", "Brought back"].iter().any(|words| summary.starts_with(words)) {
                summary = format!("Undid an earlier change: {summary}");
            }
            Ok(Change { summary, ..change })
        })
    }
}

fn summary(Change { action, subject, detail, .. }: &Change) -> String {
    let deed = match action.as_str() {
        "rename" => return format!("Renamed {subject} {detail}"),
        "teach" => "Taught the new class",
        "add-view" => "Added a view to",
        "teach-run" => "Taught by running the class",
        "undo-run" => "Undid a run of",
        "settle" => "Settled the limits of",
        "doubt" => "Could not settle",
        "undo-settle" => "Began again to settle",
        "trial" if subject.is_empty() => "Ran a trial",
        "trial" => "Ran a trial of",
        "set-threshold" => "Set the threshold of",
        "set-robot" => "Set the robot's points",
        "set-scale" => "Set the scale",
        "upgrade" => "Gave the library the checks of a newer release",
        "undo-upgrade" => "Moved the library back to its earlier scores",
        "undo" => "Undid a teaching of",
        "remove" => "Deleted the class",
        "remove-view" => "Removed a view of",
        "bring-back" => "Brought back the class",
        "bring-back-view" => "Brought back a view of",
        "set-close-look" => "Set the close look of",
        "paint" => "Painted areas on a view of",
        "set-gauge" => "Set a gauge of",
        "remove-gauge" => "Removed a gauge of",
        "set-pick" => "Set the pick point of",
        "undo-drawing" => "Undid a drawing on",
        "add-bad-part" => "Kept a bad part of",
        "remove-bad-part" => "Removed a bad part of",
        "bring-back-bad-part" => "Brought back a bad part of",
        "save-program" => "Saved the program",
        "remove-program" => "Deleted the program",
        "bring-back-program" => "Brought back the program",
        "switch-program" => "Switched to the program",
        "calibrate" => "Calibrated the threshold",
        "undo-calibrate" => "Undid a calibration",
        "rescale" => "Rescaled the views from a part of",
        "undo-rescale" => "Undid a rescale",
        "doubt-sizes" => "Stopped for a change of size",
        "dismiss-sizes" => "Said that the parts of another size were wrong",
        "drop-run" => "Dropped a run that was not finished",
        "learn-belt" => "Learnt the empty belt in the program",
        "forget-belt" => "Forgot the empty belt in the program",
        "bring-back-belt" => "Brought back the earlier belt in the program",
        "not-a-part" => "Marked a thing as no part in the program",
        "remove-mark" => "Removed a mark in the program",
        "bring-back-mark" => "Brought back a mark in the program",
        "lock" => "Locked teaching",
        "unlock" => "Unlocked teaching",
        "restore" => "Restored a backup",
        "import" => "Imported",
        "undo-import" => "Undid an import",
        "set-lot" => "Began the lot",
        "end-lot" => "Ended the lot",
        "reset-counters" => "Reset the counters",
        other => other,
    };
    let sentence = format!("{deed} {subject}").trim_end().to_owned();
    if detail.is_empty() { sentence } else { format!("{sentence} ({detail})") }
}
