//! How known good and known bad parts have fared, for the sign-off.

use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Library;
use crate::base::Result;

/// What a trial's parts were known to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TrialKind {
    /// They should pass.
    Good,
    /// They should not. Such a trial is a challenge.
    Bad,
}

/// Parts that were sent past to try a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Trial {
    /// How many there were.
    pub parts: u32,
    /// How many passed.
    pub passed: u32,
    /// Milliseconds since 1970 by the board's clock.
    pub time: i64,
    /// Whether the library, the program and the settings are as they were when it began.
    pub is_current: bool,
}

/// One trial, as it is kept for good.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TrialRecord {
    /// The class's name. It is `None` for bad parts that were like no class.
    pub class: Option<String>,
    /// Its id, while the library has it.
    pub class_id: Option<i64>,
    /// What the parts were.
    pub kind: TrialKind,
    /// How they fared.
    #[serde(flatten)]
    pub trial: Trial,
    #[serde(skip)]
    pub(crate) circumstances: Circumstances,
}

/// All that a trial's result holds for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Circumstances {
    /// See [`state`].
    pub state: i64,
    /// The model, the program and the values in force, as text that is only ever compared.
    pub conditions: String,
}

pub(crate) struct NewTrial {
    pub class_id: Option<i64>,
    pub kind: TrialKind,
    pub parts: u32,
    pub passed: u32,
    /// The same files tried again are no further evidence.
    pub digest: Option<[u8; 32]>,
}

impl TrialKind {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Good { "good" } else { "bad" }
    }
}

/// The id of the latest change that could alter a verdict in some program.
pub(crate) fn state(library: &Library) -> Result<i64> {
    let sql = "SELECT id FROM changes WHERE action NOT IN
               ('trial', 'rename', 'lock', 'unlock', 'set-lot', 'end-lot', 'reset-counters', 'set-robot', 'set-pick',
                'switch-program', 'drop-run', 'doubt-sizes', 'dismiss-sizes')
               AND (action != 'set-scale' OR EXISTS (SELECT 1 FROM drawings WHERE shape ->> 'width' NOT NULL))
               ORDER BY id DESC LIMIT 1";
    Ok(library.database.value(sql, [])?.unwrap_or(0))
}

/// Newest first.
pub(crate) fn all(library: &Library, present: &Circumstances) -> Result<Vec<TrialRecord>> {
    let sql = "SELECT coalesce(name, class_name), classes.id, kind = 'good', parts, passed, 1000 * made_at, state,
                      conditions
               FROM trial_records JOIN changes ON changes.id = change_id LEFT JOIN classes ON mark = class_mark
               ORDER BY trial_records.id DESC";
    library.database.rows(sql, [], |row| {
        let (class, class_id, is_good, parts, passed, time, state, conditions) = row.try_into()?;
        let (kind, circumstances) =
            (if is_good { TrialKind::Good } else { TrialKind::Bad }, Circumstances { state, conditions });
        let trial = Trial { parts, passed, time, is_current: circumstances == *present };
        Ok(TrialRecord { class, class_id, kind, trial, circumstances })
    })
}

pub(crate) fn keep(library: &mut Library, trials: &[NewTrial], circumstances: &Circumstances) -> Result<()> {
    let Circumstances { state, conditions } = circumstances;
    library.append(|change| {
        for NewTrial { class_id, kind, parts, passed, digest } in trials {
            let sql = "SELECT max(mark), max(name) FROM classes WHERE id = ?";
            let (mark, name): (Option<i64>, Option<String>) = change.only(sql, [class_id])?;
            let sql = "SELECT 1 FROM trial_records
                       WHERE (kind, digest, state, conditions) = (?, ?, ?, ?) AND class_mark IS ?";
            if change.exists(sql, params![kind.name(), digest, state, conditions, mark])? {
                continue;
            }
            let detail = format!("{passed} of {parts} {} parts passed", kind.name());
            change.log("trial", name.as_deref().unwrap_or_default(), &detail)?;
            let logged = change.connection.last_insert_rowid();
            let sql = "INSERT INTO trial_records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
            change.execute(sql, params![mark, name, kind.name(), parts, passed, logged, state, conditions, digest])?;
        }
        Ok(())
    })
}
