use std::{fs, io, path::Path};

use anyhow::{Context, Result};

/// Writes a file whole or not at all, so that an interruption leaves the earlier one.
pub(crate) fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    edge_runtime::durable::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// Creates a folder, and makes sure that files can be written there.
pub(crate) fn require_writable(folder: &Path) -> Result<()> {
    let file = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    file.map(drop).with_context(|| format!("cannot write to {}", folder.display()))
}

/// Reads a regular file. Anything else, such as a pipe, could keep the run waiting.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || match fs::metadata(path)?.is_file() {
        true => fs::read(path),
        false => Err(io::Error::other("not a regular file")),
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A hash as text.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
