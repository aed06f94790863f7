//! Writing a file so that a power cut leaves the old one or the new.

#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::{fs, fs::File, io, io::Write, path::Path, time::Duration};

use tempfile::NamedTempFile;

const TEMPORARY_PREFIX: &str = ".draft-";
const RANDOM_LETTERS: usize = 6;
const ABANDONED_AGE: Duration = Duration::from_secs(3600);

/// Replaces a file whole or not at all, making its folder if need be. It keeps its owner and permissions,
/// and a link stays a link.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut temporary = temporary_like(&path)?;
    temporary.write_all(contents)?;
    commit(temporary, &path)
}

/// Like [`write()`], but only the folder's owner may read the file, and it goes nowhere but where it was asked for.
pub fn write_secret(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let mut temporary = new_temporary(path, 0o600, RANDOM_LETTERS)?;
    temporary.write_all(contents)?;
    commit(temporary, path)
}

/// An empty file, with the permissions of any new one, that can be renamed to `path`.
pub(crate) fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    new_temporary(path, 0o666, RANDOM_LETTERS)
}

/// The same with the owner and the permissions of `path`, if that exists. It makes the folder if need be.
pub(crate) fn temporary_like(path: &Path) -> io::Result<NamedTempFile> {
    fs::create_dir_all(folder_of(path))?;
    let temporary = temporary_beside(path)?;
    if let Ok(old) = path.metadata() {
        temporary.as_file().set_permissions(old.permissions())?;
        give_to_owner_of(temporary.as_file(), path);
    }
    Ok(temporary)
}

/// Like [`temporary_beside`], for a caller whose lock keeps all others out. Its name is always the same, so that kills leave one at most.
pub(crate) fn sole_temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    fs::remove_file(folder_of(path).join(TEMPORARY_PREFIX)).ok();
    new_temporary(path, 0o666, 0)
}

/// Removes the temporary files that programs left in a folder when they were killed.
pub(crate) fn remove_abandoned_temporaries(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = file.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if file.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) && age > Some(ABANDONED_AGE) {
            fs::remove_file(file.path()).ok();
        }
    }
}

fn new_temporary(
    path: &Path,
    #[cfg_attr(not(unix), expect(unused))] mode: u32,
    random_letters: usize,
) -> io::Result<NamedTempFile> {
    let mut options = File::options();
    options.read(true).write(true).create_new(true);
    #[cfg(unix)]
    options.mode(mode);
    let temporary = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .rand_bytes(random_letters)
        .make_in(folder_of(path), |path| options.open(path))?;
    give_to_owner_of(temporary.as_file(), folder_of(path));
    Ok(temporary)
}

/// Gives a finished temporary file its name. Both are on the disk on return.
pub(crate) fn commit(temporary: NamedTempFile, path: &Path) -> io::Result<()> {
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    sync_folder_of(path)
}

/// A command that is run with sudo must leave files that the station's own user can change.
/// It is no error on a disk that knows no owners, such as a memory stick.
pub(crate) fn give_to_owner_of(file: &File, other: &Path) {
    #[cfg(unix)]
    if let Ok(other) = other.metadata()
        && rustix::process::geteuid().is_root()
    {
        fchown(file, Some(other.uid()), Some(other.gid())).ok();
    }
    #[cfg(not(unix))]
    let _ = (file, other);
}

/// A new file's entry must reach the disk, and so must a new folder's.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    let folder = folder_of(path).canonicalize()?;
    // Windows opens no folder as a file.
    let mut folders = folder.ancestors().take(2).filter_map(|folder| File::open(folder).ok());
    folders.try_for_each(|folder| match folder.sync_all() {
        // Some file systems sync no folder, such as a read-only root that the data's disk is mounted on.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    })
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_that_syncs_no_folder_is_no_error_but_a_missing_folder_is() {
        let sync = |path: &str| sync_folder_of(Path::new(path)).map_err(|error| error.kind());
        assert_eq!(sync("/proc/self/status"), Ok(()));
        assert_eq!(sync("/proc/self/missing/file"), Err(io::ErrorKind::NotFound));
    }
}
