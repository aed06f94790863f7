//! Replacing a settings file together with the library.
//!
//! The new file waits beside the old as `FILE.restoring`. The library's transaction names it, and whoever next opens the
//! library gives it its place. A library can so name any path, but only a file that waits there is ever moved.

use std::{
    fs, io,
    io::Write,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Library, Logged};
use crate::base::{Error, Result, durable};

const WAITING: &str = ".restoring";
const REPLACED: &str = ".before-restore";

/// A settings file as a restore is to leave it.
pub struct NewSettings {
    /// With no link in it.
    file: PathBuf,
    text: Vec<u8>,
    /// Its name is its checksum, so it replaces no other.
    model: Option<(PathBuf, Vec<u8>)>,
}

/// A settings file, and where a restore has kept what it held.
#[derive(Serialize, Deserialize)]
pub(super) struct Replaced {
    file: String,
    /// What is added to its name.
    ending: String,
}

impl NewSettings {
    pub(super) fn new(file: &Path, text: Vec<u8>, model: Option<(PathBuf, Vec<u8>)>) -> Result<Self> {
        Ok(Self { file: resolved(file).map_err(|error| Error::file(file, error))?, text, model })
    }

    /// Writes all but the file itself, and names it in the library's transaction.
    pub(super) fn stage(&self, change: &Logged) -> Result<Option<Replaced>> {
        let file = self.file.to_str().ok_or_else(|| Error::file(&self.file, "its path is not UTF-8"))?;
        let write = || {
            self.model.iter().try_for_each(|(path, bytes)| durable::write(path, bytes))?;
            let ending = self.file.exists().then(|| keep_old(&self.file)).transpose()?;
            write_like(&self.file, WAITING, &self.text).map(|()| ending)
        };
        let ending = write().map_err(|error| Error::file(&self.file, format!("{error}; nothing was changed")))?;
        change.execute("INSERT OR REPLACE INTO setup VALUES ('waiting', CAST(? AS BLOB))", [file])?;
        Ok(ending.map(|ending| Replaced { file: file.to_owned(), ending }))
    }
}

impl Replaced {
    /// The settings as they were.
    pub fn read(&self) -> Result<NewSettings> {
        let kept = with_ending(self.file.as_ref(), &self.ending);
        let is_beside = self.ending.starts_with(REPLACED) && !self.ending.contains(std::path::is_separator);
        let text = if is_beside { fs::read(&kept) } else { Err(io::ErrorKind::InvalidFilename.into()) };
        let text = text
            .map_err(|error| Error::Refused(format!("that restore cannot be undone: {}: {error}", kept.display())))?;
        // No link is followed, or whoever can write the library could have root write any file.
        Ok(NewSettings { file: self.file.clone().into(), text, model: None })
    }
}

/// Gives a waiting settings file its place, if this user may. Returns the file that holds the settings in force.
pub fn settings_in_force(folder: &Path, file: &Path) -> PathBuf {
    let waiting = Library::open_existing(folder).and_then(|library| waiting_settings(&library)).ok().flatten();
    let waiting = waiting.filter(|waiting| resolved(file).is_ok_and(|file| file == *waiting));
    waiting.map(|path| with_ending(&path, WAITING)).filter(|path| path.exists()).unwrap_or_else(|| file.to_owned())
}

/// Completes a restore that has been committed. Another that is under way waits for the same lock.
pub(super) fn place_settings(library: &mut Library) -> Result<()> {
    if waiting_settings(library)?.is_none() {
        return Ok(());
    }
    library.append(|change| {
        let sql = "DELETE FROM setup WHERE name = 'waiting' RETURNING CAST(contents AS TEXT)";
        for file in change.values::<String>(sql, [])?.into_iter().map(PathBuf::from) {
            match fs::rename(with_ending(&file, WAITING), &file) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                moved => {
                    moved.and_then(|()| durable::sync_folder_of(&file)).map_err(|error| Error::file(file, error))?
                }
            }
        }
        Ok(())
    })
}

fn waiting_settings(library: &Library) -> Result<Option<PathBuf>> {
    let sql = "SELECT CAST(contents AS TEXT) FROM setup WHERE name = 'waiting'";
    Ok(library.database.value::<String>(sql, [])?.map(PathBuf::from))
}

/// Returns the ending of a copy of the file: the first that is free, or that holds the same.
fn keep_old(file: &Path) -> io::Result<String> {
    let text = fs::read(file)?;
    let mut endings = [REPLACED.to_owned()].into_iter().chain((2..).map(|number: u64| format!("{REPLACED}-{number}")));
    let is_usable = |ending: &String| {
        !with_ending(file, ending).exists() || fs::read(with_ending(file, ending)).is_ok_and(|kept| kept == text)
    };
    let ending = endings.find(is_usable).unwrap_or_default();
    write_like(file, &ending, &text).map(|()| ending)
}

/// Writes beside `file`, with its owner and permissions, since settings may hold a password.
fn write_like(file: &Path, ending: &str, contents: &[u8]) -> io::Result<()> {
    let mut temporary = durable::temporary_like(file)?;
    temporary.write_all(contents)?;
    durable::commit(temporary, &with_ending(file, ending))
}

fn with_ending(file: &Path, ending: &str) -> PathBuf {
    [file.as_os_str(), ending.as_ref()].join("".as_ref()).into()
}

fn resolved(file: &Path) -> io::Result<PathBuf> {
    file.canonicalize().or_else(|_| std::path::absolute(file))
}
