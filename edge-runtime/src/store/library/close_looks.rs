//! What people have told the station about one class: how strict to be with it.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Drawing, Kept, Library, Logged, Settling, Shelf, Undoing, classes, drawings, undo::changed_since};
use crate::{
    base::{Error, Result},
    settings::Tuning,
    store::database::Abort,
};

/// A library that a read-only disk keeps from being migrated may still have the first release's classes.
const SELECT_CLOSE_LOOK: &str =
    "SELECT id, looks_closely OR NOT (SELECT is_upgraded FROM station) AS looks_closely, sensitivity FROM classes";
const SELECT_THRESHOLD: &str = "SELECT threshold FROM classes WHERE id = ?";
/// How closely a class's parts are looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CloseLook {
    /// Whether they are compared with its views place by place, and by their outline.
    pub on: bool,
    /// From 0 to 100. At 50 the learnt limits apply; 0 doubles them, and 100 halves them.
    pub sensitivity: u8,
}

impl CloseLook {
    /// That of a new class.
    pub(crate) const NEW: Self = Self { on: true, sensitivity: 50 };

    /// What the learnt limits are multiplied by.
    pub(crate) fn leniency(self) -> f32 {
        (1.0 - f32::from(self.sensitivity) / 50.0).exp2()
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { on: row.get("looks_closely")?, sensitivity: row.get::<_, u8>("sensitivity")?.min(100) })
    }
}

/// All that, for every class.
#[derive(Default)]
pub(crate) struct Guidance {
    /// By class id.
    pub close_looks: BTreeMap<i64, CloseLook>,
    /// The same, for those that have their own.
    pub thresholds: BTreeMap<i64, f64>,
    /// By view id, that of an earlier view of the very same part.
    pub repeats: BTreeMap<i64, i64>,
    /// By class id, as the others are.
    pub drawings: BTreeMap<i64, Vec<Drawing>>,
    pub bad_parts: BTreeMap<i64, Vec<Kept>>,
    pub samples: BTreeMap<i64, Vec<Kept>>,
    pub settlings: BTreeMap<i64, Settling>,
}

impl Guidance {
    /// `None` for a class that is not looked at closely, and so learns no limits.
    pub fn settling(&self, class_id: i64) -> Option<Settling> {
        self.close_looks.get(&class_id).filter(|close_look| close_look.on).and(self.settlings.get(&class_id).copied())
    }
}

impl Library {
    /// How closely the parts of the class with this id are looked at.
    pub fn close_look(&self, id: i64) -> Result<CloseLook> {
        let found = close_look(&self.database.connection, id).map_err(|error| self.database.explain(&error))?;
        found.ok_or(Error::NoSuchId { noun: "class", id })
    }

    /// Changes what is given of that, and returns the result.
    pub fn set_close_look(&mut self, class_id: i64, on: Option<bool>, sensitivity: Option<u8>) -> Result<CloseLook> {
        if let Some(sensitivity) = sensitivity.filter(|&sensitivity| sensitivity > 100) {
            return Err(Error::Refused(format!("the sensitivity is {sensitivity}; it must be from 0 to 100")));
        }
        self.edit(|change| {
            let old = close_look(change, class_id)?.ok_or(Error::NoSuchId { noun: "class", id: class_id })?;
            let new = CloseLook { on: on.unwrap_or(old.on), sensitivity: sensitivity.unwrap_or(old.sensitivity) };
            replace(change, class_id, old, new).map(|()| new)
        })
    }

    /// The threshold of the class with this id, if it has its own.
    pub fn class_threshold(&self, id: i64) -> Result<Option<f64>> {
        self.database.row(SELECT_THRESHOLD, [id], |row| row.get(0))?.ok_or(Error::NoSuchId { noun: "class", id })
    }

    /// Gives a class its own threshold, which holds in every program, or with `None` takes that away.
    pub fn set_class_threshold(&mut self, class_id: i64, threshold: Option<f64>) -> Result<()> {
        Tuning { threshold, ..Tuning::default() }.check().map_err(Error::Refused)?;
        self.edit(|change| replace_threshold(change, class_id, None, threshold))
    }

    pub(crate) fn guidance(&self) -> Result<Guidance> {
        let close_looks = self.database.rows(SELECT_CLOSE_LOOK, [], |row| Ok((row.get(0)?, CloseLook::read(row)?)))?;
        let mut guidance = Guidance { close_looks: close_looks.into_iter().collect(), ..Guidance::default() };
        let sql = "SELECT id, threshold FROM classes WHERE threshold NOT NULL";
        guidance.thresholds.extend(self.database.rows(sql, [], |row| <(i64, f64)>::try_from(row))?);
        if guidance.thresholds.values().any(|&threshold| !(threshold > 0.0 && threshold <= 1.0)) {
            return Err(self.database.damage("a class's threshold is out of range"));
        }
        let sql = "SELECT id, repeats FROM views WHERE repeats NOT NULL";
        guidance.repeats.extend(self.database.rows(sql, [], |row| <(i64, i64)>::try_from(row))?);
        let (bad_parts, samples) = (self.kept(Shelf::BadParts)?, self.kept(Shelf::Samples)?);
        Ok(Guidance { drawings: self.drawings()?, bad_parts, samples, settlings: self.settlings()?, ..guidance })
    }
}

pub(super) fn close_look(connection: &Connection, class_id: i64) -> rusqlite::Result<Option<CloseLook>> {
    connection.query_row(&format!("{SELECT_CLOSE_LOOK} WHERE id = ?"), [class_id], CloseLook::read).optional()
}

/// Refuses unless the class still has `old`.
pub(super) fn replace(change: &Logged, class_id: i64, old: CloseLook, new: CloseLook) -> Result<(), Abort> {
    let class = classes::by_id(change, class_id)?.ok_or(Error::NoSuchId { noun: "class", id: class_id })?;
    if close_look(change, class_id)? != Some(old) {
        return Err(changed_since(&class.name).into());
    }
    if old.on && !new.on && !drawings::gauges_of(change, class_id)?.is_empty() {
        return Err(
            Error::Refused(format!("the gauges of {:?} need the close look; remove them first", class.name)).into()
        );
    }
    let sql = "UPDATE classes SET looks_closely = ?, sensitivity = ? WHERE id = ?";
    change.execute(sql, params![new.on, new.sensitivity, class_id])?;
    let detail = if new.on { format!("on, sensitivity {}", new.sensitivity) } else { "off".to_owned() };
    change.log_undoable("set-close-look", &class.name, &detail, &Undoing::CloseLook { class: class_id, old, new })?;
    Ok(())
}

/// Refuses unless the class has the threshold `expected`, if that is given.
pub(super) fn replace_threshold(
    change: &Logged,
    class: i64,
    expected: Option<Option<f64>>,
    new: Option<f64>,
) -> Result<(), Abort> {
    let name = classes::by_id(change, class)?.ok_or(Error::NoSuchId { noun: "class", id: class })?.name;
    let old = change.query_row(SELECT_THRESHOLD, [class], |row| row.get(0))?;
    if expected.is_some_and(|expected| expected != old) {
        return Err(changed_since(&name).into());
    }
    change.execute("UPDATE classes SET threshold = ? WHERE id = ?", params![new, class])?;
    let detail = new.map_or_else(|| "the station's".to_owned(), |threshold| threshold.to_string());
    change.log_undoable("set-threshold", &name, &detail, &Undoing::Threshold { class, old, new })?;
    Ok(())
}
