//! Changing what a program says, telling the log what has changed, and taking that back.

use std::collections::BTreeSet;

use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Class, Logged, Program, Undoing, classes,
    discard::Rows,
    programs,
    programs::{check_chute, name_of},
    undo::changed_since,
};
use crate::{
    base::{Error, Result},
    settings::Tuning,
};

const ROWS: Rows = &[
    ("programs", "id = ?1"),
    ("accepted", "program_id = ?1"),
    ("chutes", "program_id = ?1"),
    ("learnt_belts", "program_id = ?1"),
    ("belt_marks", "program_id = ?1"),
];
/// An entry in the log names so many classes, and counts the rest.
const LOGGED_CLASSES: usize = 10;

/// All that a program says.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Definition {
    pub name: String,
    pub accepts: BTreeSet<i64>,
    /// Each class with its chute.
    #[serde(default)]
    pub chutes: BTreeSet<(i64, u8)>,
    pub tuning: Tuning,
}

fn definition(change: &Logged, id: i64) -> Result<Definition> {
    let Program { name, accepts, chutes, tuning, .. } = programs::with_id(change.library, id)?;
    Ok(Definition { name, accepts: accepts.unwrap_or_default(), chutes: chutes.into_iter().collect(), tuning })
}

fn require_free(change: &Logged, name: &str, id: Option<i64>) -> Result<()> {
    let holder = change.value("SELECT id FROM programs WHERE name = ?", [name])?;
    if holder.is_some_and(|holder| Some(holder) != id) {
        return Err(Error::Refused(format!("there is already a program named {name:?}")));
    }
    Ok(())
}

pub(super) fn save(change: &Logged, id: Option<i64>, mut new: Definition) -> Result<i64> {
    new.chutes.retain(|(class, _)| id == Some(0) || new.accepts.contains(class));
    new.tuning.check().map_err(Error::Refused)?;
    let json = serde_json::to_string(&new.tuning).map_err(|error| Error::Refused(error.to_string()))?;
    let old = id.map(|id| definition(change, id)).transpose()?;
    require_free(change, &new.name, id)?;
    if id == Some(0) && (old.as_ref().is_some_and(|old| old.name != new.name) || !new.accepts.is_empty()) {
        let reason = "the program \"all\" keeps its name and passes every class; make another program";
        return Err(Error::Refused(reason.to_owned()));
    }
    let sql = "INSERT INTO programs VALUES (?1, ?2, ?3)
               ON CONFLICT (id) DO UPDATE SET name = ?2, tuning = ?3 RETURNING id";
    let (id,): (i64,) = change.only(sql, params![id, new.name, json])?;
    change.execute("DELETE FROM accepted WHERE program_id = ?", [id])?;
    for &class in &new.accepts {
        change.library.class(class)?;
        change.execute("INSERT INTO accepted VALUES (?, ?)", [id, class])?;
    }
    change.execute("DELETE FROM chutes WHERE program_id = ?", [id])?;
    for &(class, chute) in &new.chutes {
        check_chute(chute).map_err(Error::Refused)?;
        change.library.class(class)?;
        change.execute("INSERT INTO chutes VALUES (?, ?, ?)", params![id, class, chute])?;
    }
    let (name, detail) = (new.name.clone(), describe(change, old.as_ref(), &new)?);
    if detail.is_empty() {
        change.log("save-program", &name, "nothing changed")?;
    } else {
        let undoing = Undoing::Saving { program: id, old: old.map(Box::new), new: Box::new(new) };
        change.log_undoable("save-program", &name, &detail, &undoing)?;
    }
    Ok(id)
}

/// What has changed, in words.
fn describe(change: &Logged, old: Option<&Definition>, new: &Definition) -> Result<String> {
    let mut phrases = Vec::from_iter(match old {
        Some(old) => (old.name != new.name).then(|| format!("was named {}", old.name)),
        None => Some("new".to_owned()),
    });
    let old = old.cloned().unwrap_or_default();
    for (verb, ids) in [("passes", &new.accepts - &old.accepts), ("no longer passes", &old.accepts - &new.accepts)] {
        let mut names = Vec::new();
        for &id in ids.iter().take(LOGGED_CLASSES) {
            names.extend(classes::by_id(change, id)?.map(|class| class.name));
        }
        names.extend((ids.len() > LOGGED_CLASSES).then(|| format!("and {} more", ids.len() - LOGGED_CLASSES)));
        phrases.extend((!names.is_empty()).then(|| format!("{verb} {}", names.join(", "))));
    }
    let moved = BTreeSet::from_iter(old.chutes.symmetric_difference(&new.chutes).map(|&(class, _)| class));
    for id in moved.into_iter().take(LOGGED_CLASSES) {
        let chute = new.chutes.iter().find(|each| each.0 == id);
        let chute = chute.map_or("no chute".to_owned(), |(_, chute)| format!("chute {chute}"));
        phrases.extend(classes::by_id(change, id)?.map(|class| format!("sends {} to {chute}", class.name)));
    }
    let words = |value: &Value| if value.is_null() { "default".to_owned() } else { value.to_string() };
    for (key, was, is) in old.tuning.differences(&new.tuning) {
        phrases.push(format!("{} from {} to {}", key.replace('_', " "), words(&was), words(&is)));
    }
    Ok(phrases.join("; "))
}

/// Takes back what one saving changed, and leaves what others have.
pub(super) fn revert(change: &Logged, id: i64, old: &Definition, new: &Definition) -> Result<()> {
    let mut program = definition(change, id)?;
    let (changed, since) = (old.tuning.differences(&new.tuning), new.tuning.differences(&program.tuning));
    let is_renamed = old.name != new.name;
    if changed.iter().any(|(key, ..)| since.iter().any(|later| later.0 == *key))
        || (is_renamed && program.name != new.name)
    {
        return Err(changed_since(&format!("the program {:?}", program.name)));
    } else if is_renamed {
        program.name = old.name.clone();
    }
    program.tuning =
        program.tuning.with(changed.into_iter().map(|(key, was, _)| (key, was))).map_err(Error::Refused)?;
    program.accepts = &program.accepts - &(&new.accepts - &old.accepts);
    for &class in old.accepts.difference(&new.accepts) {
        program.accepts.extend(classes::by_id(change, class)?.map(|class| class.id));
    }
    program.chutes = &program.chutes - &(&new.chutes - &old.chutes);
    for &(class, chute) in old.chutes.difference(&new.chutes) {
        if program.chutes.iter().any(|later| later.0 == class) {
            return Err(changed_since(&format!("the program {:?}", program.name)));
        }
        program.chutes.extend(classes::by_id(change, class)?.map(|class| (class.id, chute)));
    }
    save(change, Some(id), program).map(drop)
}

/// Says whether that is a change. It is none in program 0, or in one that has been removed.
pub(super) fn set_accepted(change: &Logged, id: i64, class: &Class, accept: bool) -> Result<bool> {
    let (sql, verb) = match accept {
        true => ("INSERT OR IGNORE INTO accepted SELECT id, ?2 FROM programs WHERE id = ?1 AND id != 0", "passes"),
        false => ("DELETE FROM accepted WHERE program_id = ?1 AND class_id = ?2", "no longer passes"),
    };
    let has_changed = change.execute(sql, [id, class.id])? > 0;
    if has_changed {
        change.log("save-program", &name_of(change, id)?, &format!("{verb} {}", class.name))?;
    }
    Ok(has_changed)
}

pub(super) fn remove(change: &Logged, id: i64) -> Result<()> {
    let name = name_of(change, id)?;
    if id == 0 || change.exists("SELECT 1 FROM station WHERE program_id = ?", [id])? {
        let why = if id == 0 { "is part of every library" } else { "is running; switch to another first" };
        return Err(Error::Refused(format!("the program {name:?} {why}")));
    }
    let logged = change.log_undoable("remove-program", &name, "", &Undoing::ProgramRemoval { name: name.clone() })?;
    change.discard(logged, ROWS, id)
}

pub(super) fn bring_back(change: &Logged, removal: i64, name: &str) -> Result<()> {
    require_free(change, name, None)?;
    change.put_back(removal, ROWS)?;
    change.log("bring-back-program", name, "")
}
