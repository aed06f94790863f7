//! Programs, which say what passes, and the switches that a station remembers.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::{Connection, OptionalExtension, Row, types::Type};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Library, canonical_name,
    definitions::{Definition, remove, save},
};
use crate::{
    base::{Error, Lock, Result},
    settings::{MAX_CHUTES, Tuning},
    store::database::Abort,
};

pub(super) const SELECT: &str =
    "SELECT id, name, tuning, (SELECT json_group_array(class_id) FROM accepted WHERE program_id = id),
     (SELECT json_group_object(class_id, chute) FROM chutes WHERE program_id = id) FROM programs";

/// One product's set-up. Matching uses the whole library; the program only says which classes pass.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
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

impl Library {
    /// Every program, by id.
    pub fn programs(&self) -> Result<Vec<Program>> {
        self.select_programs("")
    }

    /// The program with this name, if there is one.
    pub fn program_named(&self, name: &str) -> Result<Option<Program>> {
        let name = canonical_name(name)?;
        Ok(self.programs()?.into_iter().find(|program| program.name == name))
    }

    /// The program that a station runs.
    pub fn active_program(&self) -> Result<Program> {
        let active = self.select_programs("WHERE id = (SELECT program_id FROM station)")?.pop();
        active.ok_or_else(|| self.database.damage("the active program is missing"))
    }

    /// Makes a program, or with an `id` replaces that one. Program 0 keeps its name and passes every class.
    pub fn save_program(
        &mut self,
        id: Option<i64>,
        name: &str,
        accepts: &BTreeSet<i64>,
        chutes: &BTreeMap<i64, u8>,
        tuning: Tuning,
    ) -> Result<i64> {
        let chutes = chutes.clone().into_iter().collect();
        let new = Definition { name: canonical_name(name)?, accepts: accepts.clone(), chutes, tuning };
        self.edit(|change| save(change, id, new))
    }

    /// Removes a program that is neither the active one nor program 0.
    pub fn remove_program(&mut self, id: i64) -> Result<()> {
        self.edit(|change| remove(change, id))
    }

    /// Makes a program the active one. A running station follows.
    pub fn switch_program(&mut self, id: i64) -> Result<()> {
        // A PLC may write the same number on every cycle.
        if self.active_program()?.id == id {
            return Ok(());
        }
        self.edit(|change| {
            let name = name_of(change, id)?;
            change.execute("UPDATE station SET program_id = ?", [id])?;
            Ok(change.log("switch-program", &name, "")?)
        })
    }

    pub(crate) fn is_locked(&self) -> Result<bool> {
        Ok(self.database.row("SELECT is_locked FROM station", [], |row| row.get(0))?.unwrap_or(true))
    }

    /// Sets the stored switch that locks teaching at the station. Elsewhere it stops only calibrating and rescaling.
    pub fn set_locked(&mut self, is_locked: bool) -> Result<()> {
        if self.is_locked()? == is_locked {
            return Ok(());
        }
        self.edit(|change| {
            change.execute("UPDATE station SET is_locked = ?", [is_locked])?;
            Ok(change.log(if is_locked { "lock" } else { "unlock" }, "", "")?)
        })
    }

    fn select_programs(&self, condition: &str) -> Result<Vec<Program>> {
        self.database.rows(&format!("{SELECT} {condition} ORDER BY id"), [], read)
    }
}

pub(super) fn read(row: &Row) -> rusqlite::Result<Program> {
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
    if (1..=MAX_CHUTES).contains(&chute) {
        Ok(())
    } else {
        Err(format!("there is no chute {chute}; they run from 1 to {MAX_CHUTES}"))
    }
}

pub(super) fn require_unlocked(connection: &Connection) -> Result<(), Abort> {
    let is_locked: bool = connection.query_row("SELECT is_locked FROM station", [], |row| row.get(0))?;
    if is_locked { Err(Error::Locked(Lock::Switch).into()) } else { Ok(()) }
}

pub(super) fn name_of(connection: &Connection, id: i64) -> Result<String, Abort> {
    let name = connection.query_row("SELECT name FROM programs WHERE id = ?", [id], |row| row.get(0)).optional()?;
    Ok(name.ok_or(Error::NoSuchId { noun: "program", id })?)
}
