//! Programs, which say what passes.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Row, types::Type};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, Logged, canonical_name, definitions, definitions::Definition};
use crate::{
    base::{Error, Result},
    settings::{MAX_CHUTES, Tuning},
};

const SELECT: &str = "SELECT id, name, tuning, (SELECT json_group_array(class_id) FROM accepted WHERE program_id = id),
     (SELECT json_group_object(class_id, chute) FROM chutes WHERE program_id = id) FROM programs";

/// One product's set-up. Matching uses the whole library; the program only says which classes pass.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Program {
    /// The number that a PLC selects it by. 0 is `all`, which every library has.
    pub id: i64,
    /// Its name.
    pub name: String,
    /// The ids of the classes that pass. `None` for program 0, which passes every class.
    pub accepts: Option<BTreeSet<i64>>,
    /// By class id, the chute that a part which passes is sent to.
    pub chutes: BTreeMap<i64, u8>,
    /// What it sets in place of the settings file.
    pub tuning: Tuning,
}

impl Program {
    /// Whether a part of this class passes.
    pub fn passes(&self, class_id: i64) -> bool {
        self.accepts.as_ref().is_none_or(|classes| classes.contains(&class_id))
    }
}

/// Every program, by id.
pub fn all(library: &Library) -> Result<Vec<Program>> {
    library.database.rows(&format!("{SELECT} ORDER BY id"), [], read)
}

/// The program with this id.
pub fn with_id(library: &Library, id: i64) -> Result<Program> {
    library.database.row(&format!("{SELECT} WHERE id = ?"), [id], read)?.ok_or(Error::NoSuchId { noun: "program", id })
}

/// The program with this name, if there is one.
pub fn named(library: &Library, name: &str) -> Result<Option<Program>> {
    let name = canonical_name(name)?;
    Ok(all(library)?.into_iter().find(|program| program.name == name))
}

/// The program that a station runs.
pub fn active(library: &Library) -> Result<Program> {
    let active = library.database.row(&format!("{SELECT} WHERE id = (SELECT program_id FROM station)"), [], read)?;
    active.ok_or_else(|| library.database.damage("the active program is missing"))
}

/// Makes a program, or with an `id` replaces that one. Program 0 keeps its name and passes every class.
pub fn save(
    library: &mut Library,
    id: Option<i64>,
    name: &str,
    accepts: &BTreeSet<i64>,
    chutes: &BTreeMap<i64, u8>,
    tuning: Tuning,
) -> Result<i64> {
    let chutes = chutes.clone().into_iter().collect();
    let new = Definition { name: canonical_name(name)?, accepts: accepts.clone(), chutes, tuning };
    library.edit(|change| definitions::save(change, id, new))
}

/// Removes a program that is neither the active one nor program 0.
pub fn remove(library: &mut Library, id: i64) -> Result<()> {
    library.edit(|change| definitions::remove(change, id))
}

/// Makes a program the active one. A running station follows.
pub fn switch(library: &mut Library, id: i64) -> Result<()> {
    // A PLC may write the same number on every cycle.
    if active(library)?.id == id {
        return Ok(());
    }
    library.edit(|change| {
        let name = name_of(change, id)?;
        change.execute("UPDATE station SET program_id = ?", [id])?;
        change.log("switch-program", &name, "")
    })
}

fn read(row: &Row) -> rusqlite::Result<Program> {
    let (id, name, tuning, accepts, chutes): (i64, String, String, String, String) = row.try_into()?;
    let unreadable = |reason: String| rusqlite::Error::FromSqlConversionFailure(2, Type::Text, reason.into());
    let tuning: Tuning = serde_json::from_str(&tuning).map_err(|error| unreadable(error.to_string()))?;
    tuning.check().map_err(unreadable)?;
    let accepts = serde_json::from_str(&accepts).map_err(|error| unreadable(error.to_string()))?;
    let chutes: BTreeMap<i64, u8> = serde_json::from_str(&chutes).map_err(|error| unreadable(error.to_string()))?;
    chutes.values().try_for_each(|&chute| check_chute(chute)).map_err(unreadable)?;
    Ok(Program { id, name, accepts: (id != 0).then_some(accepts), chutes, tuning })
}

pub(super) fn check_chute(chute: u8) -> Result<(), String> {
    let refusal = || format!("there is no chute {chute}; they run from 1 to {MAX_CHUTES}");
    (1..=MAX_CHUTES).contains(&chute).then_some(()).ok_or_else(refusal)
}

pub(super) fn name_of(change: &Logged, id: i64) -> Result<String> {
    change.value("SELECT name FROM programs WHERE id = ?", [id])?.ok_or(Error::NoSuchId { noun: "program", id })
}
