//! Bringing a file of an earlier version up to date.
//!
//! Where the disk does not allow that, the file is read as it is, and views in memory stand in for what it lacks.
//! That suits a migration that adds tables and columns. One that changes what old rows mean needs more.

use std::{path::Path, time::Duration};

use rusqlite::{Connection, TransactionBehavior, backup::Backup};
use tempfile::NamedTempFile;

use super::{Database, Format, configure};
use crate::base::{Result, durable};

/// A table's name, and the name and the default value of one of its columns.
type Column = (String, String, String);

impl Database {
    /// Runs the migrations that the file has not had, all in one transaction.
    pub(super) fn migrate(&mut self) -> Result<()> {
        let (path, format) = (self.path.clone(), self.format);
        let explain = |error| format.explain(&path, &error);
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(explain)?;
        // Another program may have been quicker.
        let version = format.known_version(&path, version_of(&transaction).map_err(explain)?)?;
        if version < format.version() {
            // The copy comes first, since a large migration keeps readers out until it commits.
            if format.keeps_old_copy {
                let copy = path.with_extension(format!("version-{version}.backup"));
                durable::commit(format.copy_locked(&path)?, &copy).map_err(|error| format.fault(&copy, error))?;
            }
            format.migrate(&transaction, version).map_err(explain)?;
        }
        transaction.commit().map_err(explain)?;
        (self.version, self.was_migrated) = (format.version(), version < format.version());
        Ok(())
    }

    /// Moves on to a private copy that is up to date, and leaves the file as it is.
    pub fn into_current_copy(self) -> Result<Self> {
        let connection = self.run(|own| {
            let mut copy = Connection::open("")?;
            copy_pages(own, &mut copy)?;
            configure(&copy)?;
            self.format.migrate(&copy, self.version).map(|()| copy)
        })?;
        Ok(Self { connection, version: self.format.version(), was_migrated: self.is_outdated(), ..self })
    }

    pub fn is_outdated(&self) -> bool {
        self.version < self.format.version()
    }

    /// Lets queries of the newest tables read an older file.
    pub(super) fn add_stand_ins(&self) -> rusqlite::Result<()> {
        let (old, new) = (self.format.columns(self.version)?, self.format.columns(self.format.version())?);
        self.connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        for columns in new.chunk_by(|a, b| a.0 == b.0).filter(|table| !table.iter().all(|each| old.contains(each))) {
            let value = |column @ (_, name, default): &Column| match old.contains(column) {
                true => name.clone(),
                false => format!("{default} AS {name}"),
            };
            let (table, values) = (&columns[0].0, Vec::from_iter(columns.iter().map(value)).join(", "));
            let is_old = old.iter().any(|column| column.0 == *table);
            let rows = if is_old { format!("FROM main.{table}") } else { "WHERE 0".to_owned() };
            self.connection.execute_batch(&format!("CREATE TEMP VIEW {table} AS SELECT {values} {rows}"))?;
        }
        Ok(())
    }

    /// A column that the file's version has and the file lacks. SQLite notices no changed name.
    pub(super) fn lost_column(&self) -> rusqlite::Result<Option<Column>> {
        let own = columns_of(&self.connection)?;
        let is_kept = |(table, name, _): &Column| own.iter().any(|own| own.0 == *table && own.1 == *name);
        Ok(self.format.columns(self.version)?.into_iter().find(|column| !is_kept(column)))
    }
}

impl Format {
    /// The version that this program writes.
    pub(super) fn version(&self) -> usize {
        self.migrations.len()
    }

    pub(super) fn migrate(&self, connection: &Connection, from: usize) -> rusqlite::Result<()> {
        connection.execute_batch(&self.migrations[from..].concat())?;
        connection.pragma_update(None, "user_version", self.version() as i64)
    }

    /// Opens a copy that has no other reader yet, and brings it up to date.
    pub fn open_own_copy(&self, path: &Path) -> rusqlite::Result<Connection> {
        let copy = Connection::open(path)?;
        // It is synced once it is whole, and of no use before.
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        self.migrate(&copy, (version_of(&copy)? as usize).min(self.version()))?;
        Ok(copy)
    }

    /// Copies a file, whose write lock the caller holds, to a temporary one beside it.
    pub fn copy_locked(&self, path: &Path) -> Result<NamedTempFile> {
        let copy = durable::sole_temporary_beside(path).map_err(|error| self.fault(path, error))?;
        let copied = Connection::open(path).and_then(|from| copy_pages(&from, &mut Connection::open(copy.path())?));
        copied.map(|()| copy).map_err(|error| self.explain(path, &error))
    }

    fn columns(&self, version: usize) -> rusqlite::Result<Vec<Column>> {
        let empty = Connection::open_in_memory()?;
        empty.execute_batch(&self.migrations[..version].concat())?;
        columns_of(&empty)
    }
}

pub(super) fn version_of(connection: &Connection) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn copy_pages(from: &Connection, to: &mut Connection) -> rusqlite::Result<()> {
    // A copy is of no use until it is whole, and a journal would be one more file for a kill to leave behind.
    to.pragma_update(None, "journal_mode", "OFF")?;
    Backup::new(from, to)?.run_to_completion(i32::MAX, Duration::from_millis(10), None)
}

fn columns_of(connection: &Connection) -> rusqlite::Result<Vec<Column>> {
    let sql = "SELECT list.name, info.name, coalesce(dflt_value, 'NULL')
               FROM main.sqlite_schema AS list, pragma_table_info(list.name, 'main') AS info
               WHERE list.type = 'table' ORDER BY list.name, cid";
    connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect()
}
