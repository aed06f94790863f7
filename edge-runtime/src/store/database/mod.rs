//! What the library's and the history's SQLite files share: making, recognising and changing them safely.

mod migrate;
mod query;

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::base::{
    Error, Result,
    durable::{folder_of, sync_folder_of, temporary_beside},
};

const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

/// One kind of file.
pub(crate) struct Format {
    pub noun: &'static str,
    /// `PRAGMA application_id`, which tells it from any other SQLite file.
    pub application_id: i64,
    /// The SQL that makes each version from the one before. A released one is never changed.
    /// `PRAGMA user_version` counts those that a file has had.
    pub migrations: &'static [&'static str],
    /// Whether a file is copied before it is migrated.
    pub keeps_old_copy: bool,
    /// What to do about damage.
    pub remedy: &'static str,
}

/// Tells a file from another that has taken its name.
pub(crate) type FileId = (u64, u64);

/// An open file. Each change is on the disk before its call returns.
pub(crate) struct Database {
    pub connection: Connection,
    pub path: PathBuf,
    pub file: FileId,
    format: &'static Format,
    version: usize,
    /// Whether this very value has brought it up to date.
    pub was_migrated: bool,
}

impl Database {
    /// Opens the file, making it first if there is none.
    pub fn open_or_create(path: &Path, format: &'static Format) -> Result<Self> {
        if is_missing(path) {
            let refuse = |reason| format.fault(path, format!("cannot be created: {reason}"));
            create(path, format).map_err(refuse)?;
        }
        Self::open(path, format)
    }

    /// Opens the file and brings it up to date. If the disk does not allow that, it can still be read.
    pub fn open(path: &Path, format: &'static Format) -> Result<Self> {
        let mut database = Self::connect(path, format)?;
        if database.is_outdated() && database.migrate().is_err() {
            return Self::open_unchanged(path, format);
        }
        Ok(database)
    }

    /// Opens a file of any known version for reading.
    pub fn open_unchanged(path: &Path, format: &'static Format) -> Result<Self> {
        let database = Self::connect(path, format)?;
        if database.is_outdated() {
            database.run(|_| database.add_stand_ins())?;
        }
        Ok(database)
    }

    fn connect(path: &Path, format: &'static Format) -> Result<Self> {
        // SQLite would read a relative path that starts with "file:" as a URI.
        let path = std::path::absolute(path).map_err(|error| format.fault(path, error))?;
        let file = file_id(&path).map_err(|error| format.fault(&path, error))?;
        let flags = OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE - OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(&path, flags).map_err(|error| format.explain(&path, &error))?;
        let (id, version) = configure(&connection).map_err(|error| format.explain(&path, &error))?;
        if id != format.application_id {
            return Err(format.damage(&path, format!("it is emptied, or is not a Twinsight {}", format.noun)));
        }
        Ok(Self { version: format.known_version(&path, version)?, connection, path, file, format, was_migrated: false })
    }

    /// Moves on to the new file, if another has taken this one's name.
    pub fn follow_replacement(&mut self) -> Result<()> {
        if file_id(&self.path).map_err(|error| self.fault(error))? != self.file {
            *self = Self::open(&self.path, self.format)?;
        }
        Ok(())
    }

    /// A file that was opened on a read-only disk stays read-only until it is opened again. Says whether it was.
    /// One that could not be migrated is migrated now, or the error says why not.
    pub fn regain_writing(&mut self) -> Result<bool> {
        if self.is_outdated() {
            let mut reopened = Self::connect(&self.path, self.format)?;
            reopened.migrate()?;
            *self = reopened;
            return Ok(true);
        }
        let is_read_only = |database: &Self| database.connection.is_readonly(rusqlite::MAIN_DB).unwrap_or(false);
        let reopened = is_read_only(self).then(|| Self::open(&self.path, self.format)).transpose()?;
        Ok(reopened.filter(|reopened| !is_read_only(reopened)).map(|reopened| *self = reopened).is_some())
    }

    /// For a file that is written every second: making and deleting its journal each time would double the wear.
    pub fn keep_journal(&self) -> Result<()> {
        self.execute_batch("PRAGMA journal_mode = PERSIST; PRAGMA journal_size_limit = 262144")
    }

    pub fn is_in_place(&self) -> bool {
        file_id(&self.path).is_ok_and(|file| file == self.file)
    }

    /// Reads the whole file, and checks its structure.
    pub fn check(&self) -> Result<()> {
        let finding: Option<String> = self.value("PRAGMA integrity_check(1)", [])?;
        if let Some(finding) = finding.filter(|finding| finding != "ok") {
            return Err(self.damage(finding.lines().last().unwrap_or_default()));
        }
        if let Some((table, column, _)) = self.run(|_| self.lost_column())? {
            return Err(self.damage(format!("the column {column} of {table} is missing")));
        }
        match self.value::<String>("PRAGMA foreign_key_check", [])? {
            Some(table) => Err(self.damage(format!("a row of {table} has lost its owner"))),
            None => Ok(()),
        }
    }

    pub fn fault(&self, reason: impl ToString) -> Error {
        self.format.fault(&self.path, reason)
    }

    pub fn damage(&self, finding: impl ToString) -> Error {
        self.format.damage(&self.path, finding)
    }
}

impl Format {
    fn known_version(&self, path: &Path, version: i64) -> Result<usize> {
        let newest = self.version();
        usize::try_from(version).ok().filter(|version| (1..=newest).contains(version)).ok_or_else(|| {
            let known = format!("this program reads up to version {newest}; upgrade edge-runtime");
            self.fault(path, format!("its format version is {version}, and {known}"))
        })
    }

    fn fault(&self, path: &Path, reason: impl ToString) -> Error {
        Error::Storage { noun: self.noun, path: path.to_owned(), reason: reason.to_string() }
    }

    pub fn damage(&self, path: &Path, finding: impl ToString) -> Error {
        Error::Damaged { noun: self.noun, path: path.to_owned(), finding: finding.to_string(), remedy: self.remedy }
    }

    fn explain(&self, path: &Path, error: &rusqlite::Error) -> Error {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
        let reason = match (error.sqlite_error_code(), error) {
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (_, FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..)) =>
            {
                return self.damage(path, error);
            }
            (Some(ErrorCode::DiskFull), _) => "the disk is full",
            (Some(ErrorCode::ReadOnly), _) => "the file or its folder is read-only",
            (Some(ErrorCode::CannotOpen), _) => {
                "it or its journal cannot be opened, so the disk may be full or read-only"
            }
            (Some(ErrorCode::SystemIoFailure), _) => "the disk failed, and may be full or worn out",
            (Some(ErrorCode::DatabaseBusy), _) => "another program keeps it locked",
            _ => return self.fault(path, error),
        };
        self.fault(path, format!("{reason}; nothing was changed"))
    }
}

fn configure(connection: &Connection) -> rusqlite::Result<(i64, i64)> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // EXTRA also syncs the folder once the journal is deleted, which is the moment of commit.
    connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF;")?;
    Ok((connection.pragma_query_value(None, "application_id", |row| row.get(0))?, migrate::version_of(connection)?))
}

/// The file appears whole or not at all, so an empty one is always damage and never a new one.
fn create(path: &Path, format: &Format) -> Result<(), Box<dyn std::error::Error>> {
    let (application_id, version, tables) = (format.application_id, format.version(), format.migrations.concat());
    std::fs::create_dir_all(folder_of(path))?;
    let temporary = temporary_beside(path)?;
    Connection::open(std::path::absolute(temporary.path())?)?.execute_batch(&format!(
        "BEGIN; PRAGMA application_id = {application_id}; PRAGMA user_version = {version}; {tables} COMMIT;"
    ))?;
    match temporary.persist_noclobber(path) {
        // Another process may have been quicker.
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(sync_folder_of(path)?),
    }
}

pub(crate) fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// A name beside `path` that is free, such as `library.damaged-1`.
pub(crate) fn name_for_damaged(path: &Path) -> PathBuf {
    let mut names = (1..).map(|number: u64| path.with_extension(format!("damaged-{number}")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

fn file_id(path: &Path) -> io::Result<FileId> {
    let metadata = path.metadata()?;
    #[cfg(unix)]
    let id = (metadata.dev(), metadata.ino());
    // Windows lets no open file be replaced.
    #[cfg(not(unix))]
    let id = (0, u64::from(metadata.is_file()));
    Ok(id)
}
