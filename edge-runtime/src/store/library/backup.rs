//! Backing up and restoring, with one file each way.

use std::{fs, io, path::Path};

use rusqlite::{Connection, params, params_from_iter, types::Value};

use super::{
    Library, Logged, NewSettings, Setup, Undoing, discard::quoted, fleet, programs, robot, safety_copies, scale,
    schema, staged, staged::Replaced, switches,
};
use crate::{
    base::{Error, Result, durable},
    store::{database, database::Database},
};

/// In an order that their references allow. The log, the lot and the lock stay the station's own.
const RESTORED_TABLES: [&str; 15] = [
    "classes",
    "views",
    "embeddings",
    "rescales",
    "rescaled",
    "calibrations",
    "programs",
    "accepted",
    "chutes",
    "learnt_belts",
    "belt_marks",
    "paintings",
    "bad_parts",
    "samples",
    "drawings",
];

/// Writes the whole library to one file, which appears whole or not at all, and carries the rest of the station's
/// set-up too. It replaces an earlier backup there, but no other file.
pub fn write(library: &Library, file: &Path, setup: &Setup) -> Result<()> {
    require_replaceable(file, false)?;
    let refuse = |error: io::Error| Error::file(file, error);
    let temporary = durable::temporary_beside(file).map_err(refuse)?;
    let temporary_path = std::path::absolute(temporary.path()).map_err(refuse)?;
    let copied =
        library.database.connection.backup(rusqlite::MAIN_DB, &temporary_path, None::<fn(rusqlite::backup::Progress)>);
    copied.map_err(|error| Error::file(file, format!("the library cannot be copied there: {error}")))?;
    // A backup of damage would be found out only when it is needed, and would replace a sound one.
    let copy = Database::open_unchanged(&temporary_path, &schema::FORMAT);
    copy.and_then(|copy| Library::new(copy).check()).map_err(|error| match error {
        Error::Damaged { finding, .. } => library.database.damage(finding),
        error => error,
    })?;
    if !(setup.is_empty() && library.database.is_outdated()) {
        let finished = finish_copy(&temporary_path, setup);
        finished.map_err(|error| Error::file(file, format!("the backup cannot be written: {error}")))?;
    }
    durable::commit(temporary, file).map_err(refuse)
}

/// Replaces all but the log, the lot and the lock with a backup's, all at once. A bad backup changes nothing.
pub fn restore(library: &mut Library, file: &Path) -> Result<()> {
    restore_with(library, file, None, None)
}

/// It may take back the change `undone`.
fn restore_with(library: &mut Library, file: &Path, settings: Option<&NewSettings>, undone: Option<i64>) -> Result<()> {
    let backup = open_whole_backup(file)?;
    if backup.database.file == library.database.file {
        return Err(Error::BadBackup("it is the library itself".to_owned()));
    }
    staged::place_settings(library)?;
    durable::remove_abandoned_temporaries(library.folder());
    // The write lock spans the safety copy and the replacement, so that no view is taught between them.
    backup.at_one_moment(|backup| {
        library.edit(|change| {
            let (safety_copy, name) =
                (schema::FORMAT.copy_locked(&change.path)?, safety_copies::name(change, i64::MAX)?);
            let detail = replace_contents(change, backup)?;
            let settings = settings.map(|settings| settings.stage(change)).transpose()?.flatten();
            change.execute("DELETE FROM undoings WHERE change_id = ?", [undone])?;
            change.log_undoable("restore", "", &detail, &Undoing::Restore { settings })?;
            // The copy has its name before the commit.
            safety_copies::keep(change.library.folder(), safety_copy, &name)
        })
    })?;
    staged::place_settings(library)
}

/// Like [`restore`], but the library in `folder` may be damaged or gone. A damaged one is kept beside the new.
/// A settings file is replaced in the same step.
pub fn recover(folder: &Path, file: &Path, settings: Option<&NewSettings>) -> Result<()> {
    let backup = open_whole_backup(file)?;
    match Library::open(folder).and_then(|library| library.check().map(|()| library)) {
        Ok(mut library) => return restore_with(&mut library, file, settings, None),
        Err(Error::Damaged { .. }) => {}
        Err(error) => return Err(error),
    }
    let workshop = tempfile::tempdir_in(folder).map_err(|error| Error::file(folder, error))?;
    fs::File::open(&workshop).iter().for_each(|workshop| durable::give_to_owner_of(workshop, folder));
    let mut new = Library::open(workshop.path())?;
    backup.at_one_moment(|backup| {
        new.edit(|change| {
            settings.map(|settings| settings.stage(change)).transpose()?;
            change.log("restore", "", &replace_contents(change, backup)?)
        })
    })?;
    let lot = Library::open_existing(folder).and_then(|old| switches::lot(&old));
    switches::set_lot(&mut new, lot.ok().flatten().as_deref()).ok();
    let is_locked = Library::open_existing(folder).and_then(|old| switches::is_locked(&old));
    switches::set_locked(&mut new, is_locked.or_else(|_| switches::is_locked(&backup))?)?;
    drop(new);
    let path = folder.join(schema::FILE_NAME);
    swap_in(&workshop.path().join(schema::FILE_NAME), &path).map_err(|error| Error::file(path, error))?;
    staged::place_settings(&mut Library::open_existing(folder)?)
}

/// What belongs to this camera and would be lost to a backup's, each as a phrase.
pub fn calibration_replaced_by(library: &Library, file: &Path) -> Result<Vec<&'static str>> {
    let backup = open_as_backup(file)?;
    let (own, theirs) = (programs::active(library)?.tuning, programs::active(&backup)?.tuning);
    let (scale, points) = (scale::in_force(library)?, robot::points(library)?);
    let losses = [
        ("the scale", scale.is_some() && scale != scale::in_force(&backup)?),
        ("the robot's frame", !points.is_empty() && points != robot::points(&backup)?),
        ("the region", own.region.is_some() && own.region != theirs.region),
        ("the masks", own.masks.is_some() && own.masks != theirs.masks),
    ];
    Ok(losses.into_iter().filter_map(|(what, is_lost)| is_lost.then_some(what)).collect())
}

/// Goes back to the library and the settings from before the restore with this id.
pub(super) fn undo_restore(library: &mut Library, id: i64, settings: Option<Replaced>) -> Result<()> {
    let name = safety_copies::name(&library.database, id)?;
    let settings = settings.map(|replaced| replaced.read()).transpose()?;
    restore_with(library, &safety_copies::find(library.folder(), &name)?, settings.as_ref(), Some(id))
}

/// Opens a file for reading that anybody may have made.
pub(super) fn open_as_backup(file: &Path) -> Result<Library> {
    if !file.metadata().map_err(|error| Error::file(file, error))?.is_file() {
        return Err(Error::BadBackup("it is not a file".to_owned()));
    }
    let opened = Database::open_unchanged(file, &schema::FORMAT).map(Library::new).and_then(|backup| {
        // A view or a trigger in a table's place could run for ever.
        let sql = "SELECT 1 FROM sqlite_schema WHERE type NOT IN ('table', 'index') OR sql LIKE 'CREATE VIRTUAL%'";
        if backup.database.exists(sql, [])? || programs::all(&backup)?.iter().all(|program| program.id != 0) {
            return Err(backup.database.damage("its tables are not a library's"));
        }
        Ok(backup)
    });
    opened.map_err(blame_backup)
}

/// The caller reads the backup at one moment, since it may be another station's live library.
/// Returns what the log is to say.
fn replace_contents(change: &Logged, backup: &Library) -> Result<String> {
    let sql = "SELECT id, name FROM programs WHERE id = (SELECT program_id FROM station)";
    let (running, program) = (change.only(sql, []).ok(), programs::active(backup)?);
    change.execute_batch("PRAGMA defer_foreign_keys = ON; DELETE FROM undoings WHERE kind != 'restore'")?;
    RESTORED_TABLES.iter().try_for_each(|table| change.execute_batch(&format!("DELETE FROM {table}")))?;
    RESTORED_TABLES.iter().try_for_each(|table| change.run(|to| copy_table(&backup.database.connection, to, table)))?;
    let sql = "UPDATE station SET program_id = ?, mm_per_pixel = ?, lens = ?,
               scaled_after = (SELECT coalesce(max(id), 0) FROM rescales)";
    let scale = scale::in_force(backup)?;
    let (mm_per_pixel, lens) = (scale.map(|scale| scale.mm_per_pixel), scale.and_then(scale::lens_json));
    change.execute(sql, params![program.id, mm_per_pixel, lens])?;
    robot::store(change, &robot::points(backup)?)?;
    let is_same = running == Some((program.id, program.name.clone()));
    let switch = if is_same { String::new() } else { format!("; switched to the program {}", program.name) };
    if let Some(notice) = backup.upgrade_notice() {
        change.log(&notice.action, "", &notice.detail)?;
        tracing::warn!("{}", notice.summary);
    }
    Ok(format!("classes: {}{switch}", backup.classes()?.len()))
}

/// What has been deleted does not travel, and the set-up does.
fn finish_copy(path: &Path, setup: &Setup) -> rusqlite::Result<()> {
    let copy = schema::FORMAT.open_own_copy(path)?;
    copy.execute_batch("PRAGMA secure_delete = ON; DELETE FROM discarded; DELETE FROM undoings; DELETE FROM setup")?;
    setup.store(&copy)
}

/// A backup replaces only a backup, and a file of classes only another such.
pub(super) fn require_replaceable(file: &Path, is_classes_only: bool) -> Result<()> {
    let is_alike = || {
        let other = Library::new(Database::open_unchanged(file, &schema::FORMAT).ok()?);
        Some(fleet::holds_classes_only(&other).unwrap_or(false) == is_classes_only)
    };
    let is_library = file.file_name().is_some_and(|name| name == schema::FILE_NAME);
    if database::is_missing(file) || (!is_library && is_alike() == Some(true)) {
        return Ok(());
    }
    let kind = if is_classes_only { "export" } else { "backup" };
    Err(Error::file(file, format!("this exists and is no {kind}, so it is not replaced")))
}

fn open_whole_backup(file: &Path) -> Result<Library> {
    let backup = open_backup(file)?;
    if fleet::holds_classes_only(&backup)? {
        return Err(Error::BadBackup("it holds only exported classes; import it".to_owned()));
    }
    Ok(backup)
}

pub(super) fn open_backup(file: &Path) -> Result<Library> {
    let backup = open_as_backup(file)?;
    backup.check().map_err(blame_backup)?;
    // Windows lets no open file be renamed, which a restore does to its own safety copy.
    if backup.database.is_outdated() || (cfg!(windows) && file.ends_with(safety_copies::LATEST)) {
        return backup.database.into_current_copy().map(Library::new).map_err(blame_backup);
    }
    Ok(backup)
}

fn blame_backup(error: Error) -> Error {
    match error {
        Error::Damaged { finding: reason, .. } | Error::Storage { reason, .. } => Error::BadBackup(reason),
        error => error,
    }
}

/// Takes the columns that both have, by name.
fn copy_table(from: &Connection, to: &Connection, table: &str) -> rusqlite::Result<()> {
    let names = |connection: &Connection| -> rusqlite::Result<Vec<String>> {
        let select = connection.prepare(&format!("SELECT * FROM {table}"))?;
        Ok(select.column_names().map(quoted).collect())
    };
    let (mut shared, theirs) = (names(to)?, names(from)?);
    shared.retain(|name| theirs.contains(name));
    let (columns, names) = (shared.len(), shared.join(", "));
    let mut select = from.prepare(&format!("SELECT {names} FROM {table}"))?;
    let mut insert =
        to.prepare(&format!("INSERT INTO {table} ({names}) VALUES ({})", vec!["?"; columns].join(", ")))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values: rusqlite::Result<Vec<Value>> = (0..columns).map(|column| row.get(column)).collect();
        insert.execute(params_from_iter(values?))?;
    }
    Ok(())
}

/// At no moment is the library's name free, so a power cut cannot leave room for an empty one.
fn swap_in(new: &Path, path: &Path) -> io::Result<()> {
    let aside = database::name_for_damaged(path);
    if !database::is_missing(path) {
        fs::hard_link(path, &aside).or_else(|_| fs::copy(path, &aside).map(drop))?;
    }
    // SQLite would play the old file's journal into the new one.
    let journal = |path: &Path| [path.as_os_str(), "-journal".as_ref()].join("".as_ref());
    if Path::new(&journal(path)).exists() {
        fs::rename(journal(path), journal(&aside))?;
        durable::sync_folder_of(path)?;
    }
    fs::rename(new, path)?;
    durable::sync_folder_of(path)
}
