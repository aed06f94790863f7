//! What people have told the station about one class: how strict to be with it.

use std::collections::BTreeMap;

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Drawing, Kept, Library, Logged, Settling, Shelf, Undoing, drawings, settling, undo::changed_since};
use crate::{
    base::{Error, Result},
    settings::Tuning,
};

/// A library that a read-only disk keeps from being migrated may still have the first release's classes.
const SELECT_CLOSE_LOOK: &str =
    "SELECT id, looks_closely OR NOT (SELECT is_upgraded FROM station) AS looks_closely, sensitivity FROM classes";

/// How closely a class's parts are looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    pub fn read(library: &Library) -> Result<Self> {
        let database = &library.database;
        let close_looks = database.rows(SELECT_CLOSE_LOOK, [], |row| Ok((row.get(0)?, CloseLook::read(row)?)))?;
        let thresholds: Vec<(i64, f64)> =
            database.tuples("SELECT id, threshold FROM classes WHERE threshold NOT NULL", [])?;
        if thresholds.iter().any(|&(_, threshold)| !(threshold > 0.0 && threshold <= 1.0)) {
            return Err(database.damage("a class's threshold is out of range"));
        }
        Ok(Self {
            close_looks: close_looks.into_iter().collect(),
            thresholds: thresholds.into_iter().collect(),
            repeats: database.tuples("SELECT id, repeats FROM views WHERE repeats NOT NULL", [])?.into_iter().collect(),
            bad_parts: Shelf::BadParts.kept(library)?,
            samples: Shelf::Samples.kept(library)?,
            drawings: drawings::by_class(library)?,
            settlings: settling::by_class(library)?,
        })
    }

    /// `None` for a class that is not looked at closely, and so learns no limits.
    pub fn settling(&self, class_id: i64) -> Option<Settling> {
        self.close_looks.get(&class_id).filter(|close_look| close_look.on).and(self.settlings.get(&class_id).copied())
    }
}

/// How closely the parts of the class with this id are looked at.
pub fn of_class(library: &Library, id: i64) -> Result<CloseLook> {
    let found = library.database.row(&format!("{SELECT_CLOSE_LOOK} WHERE id = ?"), [id], CloseLook::read)?;
    found.ok_or(Error::NoSuchId { noun: "class", id })
}

/// Changes what is given of that, and returns the result.
pub fn set(library: &mut Library, class_id: i64, on: Option<bool>, sensitivity: Option<u8>) -> Result<CloseLook> {
    if let Some(sensitivity) = sensitivity.filter(|&sensitivity| sensitivity > 100) {
        return Err(Error::Refused(format!("the sensitivity is {sensitivity}; it must be from 0 to 100")));
    }
    library.edit(|change| {
        let old = of_class(change.library, class_id)?;
        let new = CloseLook { on: on.unwrap_or(old.on), sensitivity: sensitivity.unwrap_or(old.sensitivity) };
        replace(change, class_id, old, new).map(|()| new)
    })
}

/// The threshold of the class with this id, if it has its own.
pub fn threshold(library: &Library, id: i64) -> Result<Option<f64>> {
    let found = library.database.value("SELECT threshold FROM classes WHERE id = ?", [id])?;
    found.ok_or(Error::NoSuchId { noun: "class", id })
}

/// Gives a class its own threshold, which holds in every program, or with `None` takes that away.
pub fn set_threshold(library: &mut Library, class_id: i64, threshold: Option<f64>) -> Result<()> {
    Tuning { threshold, ..Tuning::default() }.check().map_err(Error::Refused)?;
    library.edit(|change| replace_threshold(change, class_id, None, threshold))
}

/// Refuses unless the class still has `old`.
pub(super) fn replace(change: &Logged, class_id: i64, old: CloseLook, new: CloseLook) -> Result<()> {
    let class = change.library.class(class_id)?;
    if of_class(change.library, class_id)? != old {
        return Err(changed_since(&class.name));
    }
    if old.on && !new.on && !drawings::gauges_of(change, class_id)?.is_empty() {
        return Err(Error::Refused(format!("the gauges of {:?} need the close look; remove them first", class.name)));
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
) -> Result<()> {
    let (name, old) = (change.library.class(class)?.name, threshold(change.library, class)?);
    if expected.is_some_and(|expected| expected != old) {
        return Err(changed_since(&name));
    }
    change.execute("UPDATE classes SET threshold = ? WHERE id = ?", params![new, class])?;
    let detail = new.map_or_else(|| "the station's".to_owned(), |threshold| threshold.to_string());
    change.log_undoable("set-threshold", &name, &detail, &Undoing::Threshold { class, old, new })?;
    Ok(())
}
