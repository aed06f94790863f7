use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use super::decode::has_picture_signature;
use crate::base::{Error, Result};

const PICTURE_EXTENSIONS: [&str; 16] = [
    "jpg", "jpeg", "jpe", "jfif", "png", "bmp", "tif", "tiff", "webp", "gif", "pgm", "ppm", "pnm", "heic", "heif",
    "avif",
];
/// Folders that archivers, file servers and Windows leave behind.
const SYSTEM_FOLDERS: [&str; 4] = ["__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"];

/// A folder with one sub-folder per class. Classes may be nested, as in `alphabet/character`.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ClassFolder {
    /// In natural order.
    pub classes: Vec<ClassPictures>,
    /// Files that are not pictures, hidden entries, and pictures outside any class.
    pub skipped: Vec<PathBuf>,
    /// Sub-folders that could not be used.
    pub errors: Vec<Error>,
    /// The depth that its 16-bit pictures are [loaded with](super::load_with_depth), if one is given.
    pub bit_depth: Option<u8>,
}

/// The pictures of one class, not yet decoded.
#[derive(Debug)]
#[non_exhaustive]
pub struct ClassPictures {
    /// The folder's path below the root, joined by `/`.
    pub name: String,
    /// In natural order.
    pub pictures: Vec<PathBuf>,
}

impl ClassFolder {
    /// Lists the classes below `root`. Finding none is an error.
    pub fn scan(root: &Path) -> Result<Self> {
        let listing = list_pictures(root)?;
        let mut found = Self { skipped: [listing.skipped, listing.pictures].concat(), ..Self::default() };
        let mut ancestors = vec![canonical(root)?];
        for folder in &listing.folders {
            found.visit(folder, "", &mut ancestors);
        }
        if found.classes.is_empty() && found.errors.is_empty() {
            return Err(Error::file(root, "no class found: the pictures belong in one sub-folder per class"));
        }
        Ok(found)
    }

    fn visit(&mut self, folder: &Path, parent: &str, ancestors: &mut Vec<PathBuf>) {
        if let Err(error) = self.try_visit(folder, parent, ancestors) {
            self.errors.push(error);
        }
    }

    fn try_visit(&mut self, folder: &Path, parent: &str, ancestors: &mut Vec<PathBuf>) -> Result<()> {
        let own_name = folder.file_name().and_then(OsStr::to_str);
        let own_name = own_name.ok_or_else(|| Error::file(folder, "the folder's name is not UTF-8; rename it"))?;
        let target = canonical(folder)?;
        if ancestors.contains(&target) {
            return Err(Error::file(folder, "this link leads back to a folder above it"));
        }
        let name = format!("{parent}{own_name}");
        let listing = list_pictures(folder)?;
        self.skipped.extend(listing.skipped);
        match (listing.pictures.is_empty(), listing.folders.is_empty()) {
            (false, _) => self.classes.push(ClassPictures { name: name.clone(), pictures: listing.pictures }),
            (true, true) => self.skipped.push(folder.to_owned()),
            (true, false) => {}
        }
        ancestors.push(target);
        for inner in &listing.folders {
            self.visit(inner, &format!("{name}/"), ancestors);
        }
        ancestors.pop();
        Ok(())
    }
}

fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| Error::file(path, error))
}

/// One folder's entries, sorted by kind, each kind in natural order.
#[derive(Default)]
pub(crate) struct Listing {
    pub pictures: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    pub skipped: Vec<PathBuf>,
}

pub(crate) fn list_pictures(folder: &Path) -> Result<Listing> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(|error| Error::file(folder, error))?;
    paths.sort_by(|a, b| natord::compare_ignore_case(&a.to_string_lossy(), &b.to_string_lossy()).then(a.cmp(b)));
    let mut listing = Listing::default();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let kind = if name.starts_with('.') || SYSTEM_FOLDERS.contains(&name.as_ref()) {
            &mut listing.skipped
        } else if path.is_dir() {
            &mut listing.folders
        } else if is_meant_as_picture(&path) {
            &mut listing.pictures
        } else {
            &mut listing.skipped
        };
        kind.push(path);
    }
    Ok(listing)
}

/// A broken `a.jpg` counts, so that it is reported rather than skipped; so does a file that cannot be looked into.
fn is_meant_as_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    PICTURE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        || (path.is_file() && has_picture_signature(path).unwrap_or(true))
}
