//! What the programs that share a data folder must know of the station that runs in it.

use std::{
    fs,
    fs::{File, TryLockError},
    io,
    path::Path,
};

use serde::{Deserialize, Serialize};

use crate::base::{Error, Lock, Result, durable, toml_file};

const LOCK_FILE: &str = "lock.toml";
const LOCK_VERSION: u32 = 1;

/// While this lives, no other station starts in the folder. Two would give out the same part ids.
pub struct Claim(File);

impl Claim {
    /// It locks the folder itself, which needs no write and ends with the process.
    pub fn new(folder: &Path) -> Result<Self> {
        let file = File::open(folder).map_err(|error| Error::file(folder, error))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                Err(Error::file(folder, "another station runs in this folder; stop it, or give each its own --data"))
            }
            // A file system without locks must not keep the only station from running.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self(file)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.unlock().ok();
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLock {
    version: u32,
    by: Lock,
}

/// Refuses if the settings or the key locked teaching when a station last ran. Commands see neither.
pub fn require_unlocked(folder: &Path) -> Result<()> {
    let path = folder.join(LOCK_FILE);
    if path.exists() { Err(Error::Locked(toml_file::read::<StoredLock>(&path, LOCK_VERSION)?.by)) } else { Ok(()) }
}

pub(crate) fn note_lock(folder: &Path, lock: Option<Lock>) -> io::Result<()> {
    let path = folder.join(LOCK_FILE);
    let Some(by) = lock else { return fs::remove_file(path) };
    let text = toml::to_string(&StoredLock { version: LOCK_VERSION, by }).map_err(io::Error::other)?;
    durable::write(&path, text.as_bytes())
}
