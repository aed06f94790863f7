use std::collections::BTreeMap;

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Library, Logged, Undoing, canonical_name, discard::Rows, name};
use crate::{
    base::{Error, Result},
    store::database::Database,
};

const SELECT: &str = "SELECT id, name, (SELECT count(*) FROM views WHERE class_id = classes.id) FROM classes";
const ROWS: Rows = &[
    ("classes", "id = ?1"),
    ("accepted", "class_id = ?1"),
    ("chutes", "class_id = ?1"),
    ("views", "class_id = ?1"),
    ("embeddings", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
    ("rescaled", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
    ("paintings", "view_id IN (SELECT id FROM views WHERE class_id = ?1)"),
    ("bad_parts", "class_id = ?1"),
    ("samples", "class_id = ?1"),
    ("drawings", "class_id = ?1"),
];

/// A class as the library lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Class {
    /// Stays the same through renaming and restoring, and this library never gives it to another class.
    pub id: i64,
    /// What it was taught as.
    pub name: String,
    /// How many reference pictures it has.
    pub views: u32,
}

impl Library {
    /// Refuses a name that a new class could not have.
    pub(crate) fn require_free_name(&self, name: &str) -> Result<()> {
        named_alike(&self.database, &canonical_name(name)?, None)?.map_or(Ok(()), |other| Err(Error::NameTaken(other)))
    }

    /// Every class, oldest first.
    pub fn classes(&self) -> Result<Vec<Class>> {
        self.database.rows(&format!("{SELECT} ORDER BY id"), [], read)
    }

    /// The class with this id.
    pub fn class(&self, id: i64) -> Result<Class> {
        by_id(&self.database, id)?.ok_or(Error::NoSuchId { noun: "class", id })
    }

    /// The class with this name.
    pub fn class_named(&self, name: &str) -> Result<Class> {
        let name = canonical_name(name)?;
        by_name(&self.database, &name)?.ok_or(Error::NoSuchClass(name))
    }

    /// By id, the number that tells each class from one that had its id before a restore.
    pub(crate) fn class_marks(&self) -> Result<BTreeMap<i64, i64>> {
        Ok(self.database.tuples("SELECT id, mark FROM classes", [])?.into_iter().collect())
    }

    pub(crate) fn class_mark(&self, id: i64) -> Result<Option<i64>> {
        self.database.value("SELECT mark FROM classes WHERE id = ?", [id])
    }

    /// Gives a class a name that no other has.
    pub fn rename(&mut self, old: &str, new: &str) -> Result<()> {
        let (old, new) = (canonical_name(old)?, canonical_name(new)?);
        self.edit(|change| rename(change, &change.library.class_named(&old)?, &new))
    }

    /// Removes a class and its views. [`Self::undo`] brings them back.
    pub fn remove(&mut self, name: &str) -> Result<()> {
        let name = canonical_name(name)?;
        self.edit(|change| remove(change, &change.library.class_named(&name)?, "remove"))
    }
}

pub(super) fn rename(change: &Logged, class: &Class, new: &str) -> Result<()> {
    if by_name(change, new)?.is_some_and(|holder| holder.id != class.id) {
        return Err(Error::NameTaken(new.to_owned()));
    }
    refuse_twin(change, new, Some(class.id))?;
    change.execute("UPDATE classes SET name = ? WHERE id = ?", params![new, class.id])?;
    let undoing = Undoing::Renaming { class: class.id, old: class.name.clone(), new: new.to_owned() };
    change.log_undoable("rename", &class.name, &format!("to {new}"), &undoing)?;
    Ok(())
}

/// "NUT" beside "nut" is a slip, which would make both ambiguous. It is not taken for "nut", in case it is none.
fn refuse_twin(database: &Database, name: &str, own: Option<i64>) -> Result<()> {
    let Some(other) = named_alike(database, name, own)? else { return Ok(()) };
    let reason = format!("{name:?} differs only in case from the class {other:?}; use that, or another name");
    Err(Error::Refused(reason))
}

/// The name of a class other than `own` that is this one in any case of its letters.
fn named_alike(database: &Database, name: &str, own: Option<i64>) -> Result<Option<String>> {
    let others = database.values("SELECT name FROM classes WHERE id IS NOT ? ORDER BY id", [own])?;
    Ok(name::alike(name, &others).cloned())
}

pub(super) fn remove(change: &Logged, class: &Class, action: &str) -> Result<()> {
    let undoing = Undoing::ClassRemoval { name: class.name.clone() };
    let logged = change.log_undoable(action, &class.name, &format!("views: {}", class.views), &undoing)?;
    change.discard(logged, ROWS, class.id)
}

pub(super) fn bring_back(change: &Logged, removal: i64, name: &str) -> Result<()> {
    if by_name(change, name)?.is_some() {
        return Err(Error::Refused(format!("another class is named {name:?} now; rename that one first")));
    }
    change.put_back(removal, ROWS)?;
    change.log("bring-back", name, "")
}

/// For an undoing that needs it. `whose` says which it is.
pub(super) fn undeleted(change: &Logged, id: i64, whose: &str) -> Result<Class> {
    by_id(change, id)?.ok_or_else(|| Error::Refused(format!("{whose} class has been deleted; bring that back first")))
}

fn read(row: &Row) -> rusqlite::Result<Class> {
    Ok(Class { id: row.get(0)?, name: row.get(1)?, views: row.get(2)? })
}

pub(super) fn by_id(database: &Database, id: i64) -> Result<Option<Class>> {
    database.row(&format!("{SELECT} WHERE id = ?"), [id], read)
}

pub(super) fn by_name(database: &Database, name: &str) -> Result<Option<Class>> {
    database.row(&format!("{SELECT} WHERE name = ?"), [name], read)
}

/// Makes a class. One without a name is called `part-` and its id, or the next number that is free.
pub(super) fn insert(database: &Database, name: Option<&str>) -> Result<Class> {
    let name = match name {
        Some(name) => refuse_twin(database, name, None).map(|()| name.to_owned())?,
        None => {
            let sql = "SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'classes'";
            let (mut number,): (i64,) = database.only(sql, [])?;
            while by_name(database, &format!("part-{number}"))?.is_some() {
                number += 1;
            }
            format!("part-{number}")
        }
    };
    let id = database.insert("INSERT INTO classes (name, mark, looks_closely) VALUES (?, random(), 1)", [&name])?;
    Ok(Class { id, name, views: 0 })
}
