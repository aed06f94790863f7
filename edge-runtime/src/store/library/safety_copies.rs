//! What a restore has replaced. No copy is ever written over by another.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::schema;
use crate::{
    base::{Error, Result, durable},
    store::{database, database::Database},
};

/// The copy of the latest restore. An earlier one is named after its last change, and the time of that.
pub(super) const LATEST: &str = "before-restore.backup";

/// What the copy of a library is called whose log ends before the change `next`.
pub(super) fn name(library: &Database, next: i64) -> Result<String> {
    let sql = "SELECT id, made_at FROM changes WHERE id < ? ORDER BY id DESC LIMIT 1";
    let (id, time): (i64, i64) = library.tuple(sql, [next])?.unwrap_or_default();
    Ok(format!("before-restore-{id}-{time}.backup"))
}

/// Makes `copy`, which has this name, the latest. A restore that was cut short has left one of the same name.
pub(super) fn keep(folder: &Path, copy: NamedTempFile, name: &str) -> Result<()> {
    let latest = folder.join(LATEST);
    let set_aside = match name_of(&latest) {
        Some(earlier) if earlier == name => Ok(()),
        Some(earlier) => fs::rename(&latest, folder.join(earlier)),
        None if database::is_missing(&latest) => Ok(()),
        None => fs::rename(&latest, database::name_for_damaged(&latest)),
    };
    set_aside.and_then(|()| durable::commit(copy, &latest)).map_err(|error| Error::file(latest, error))
}

pub(super) fn find(folder: &Path, name: &str) -> Result<PathBuf> {
    let (latest, earlier) = (folder.join(LATEST), folder.join(name));
    match name_of(&latest).is_some_and(|own| own == name) {
        true => Ok(latest),
        false if earlier.exists() => Ok(earlier),
        false => Err(Error::Refused(format!("that restore cannot be undone, because its copy {name} is gone"))),
    }
}

fn name_of(file: &Path) -> Option<String> {
    name(&Database::open_unchanged(file, &schema::FORMAT).ok()?, i64::MAX).ok()
}
