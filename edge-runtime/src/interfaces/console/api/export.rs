//! The reviewed pictures, as an archive of class folders for `host-trainer`.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use unicode_normalization::UnicodeNormalization;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{super::transfer, history::MAX_PAGE, media::Zip, prelude::*};
use crate::{
    base::{Error, Verdict},
    firmware::Handle,
    store::{
        history::{BAD, NAMED, NOT_A_PART, Record, Selection, TAUGHT},
        library::Library,
    },
};

/// Strangers are no one class. The trainer skips a hidden folder.
const STRANGERS: &str = ".rejected";
const MAX_NAME_BYTES: usize = 120;
/// What an entry takes beside its picture, at most.
const ENTRY_BYTES: u64 = 512;
const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
/// The trainer would skip these.
const SYSTEM_FOLDERS: [&str; 2] = ["__macosx", "system volume information"];

pub async fn reviewed(State(console): Shared) -> Reply<impl Answer> {
    let station = console.station.clone();
    let file = console.transfers.send(move |file| write_archive(&station, file)).await?;
    Ok(Zip(transfer::download("reviewed.zip", file)))
}

/// Newest first, up to the limit on a transfer.
fn write_archive(station: &Handle, file: &Path) -> Reply<()> {
    let classes = station.read(Library::classes)?;
    let folders = folders(classes.iter().map(|class| (class.id, class.name.as_str())));
    let mut archive = ZipWriter::new(BufWriter::new(File::create(file)?));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let (mut before, mut bytes) = (None, 0);
    'pages: loop {
        let page = station.records(Selection::Reviewed, before, MAX_PAGE)?;
        for record in &page {
            let Some(folder) = folder_of(record, &folders) else { continue };
            let picture = match station.history(|history| history.picture(record.id)) {
                // The cap on the history has just taken it.
                Err(Error::NoSuchId { .. }) => continue,
                picture => picture?,
            };
            bytes += picture.len() as u64 + ENTRY_BYTES;
            if bytes > transfer::MAX_BYTES {
                break 'pages;
            }
            archive.start_file(format!("{folder}/{}.jpg", record.id), options).map_err(Failure::internal)?;
            archive.write_all(&picture)?;
        }
        let Some(last) = page.last() else { break };
        before = Some(last.id);
    }
    Ok(archive.finish().map_err(Failure::internal)?.flush()?)
}

/// `None` for a picture of no part, or whose class or view is no longer in the library.
fn folder_of<'a>(record: &Record, folders: &'a HashMap<i64, String>) -> Option<&'a str> {
    let class_id = match record.review.as_deref() {
        Some(TAUGHT | NAMED) => record.review_class.filter(|_| !record.withdrawn),
        Some(NOT_A_PART) => None,
        Some(BAD) => return Some(STRANGERS),
        _ if record.verdict == Verdict::Known.name() => record.nearest_id,
        _ => return Some(STRANGERS),
    };
    folders.get(&class_id?).map(String::as_str)
}

/// A folder for each class, distinct even on a file system that ignores case.
fn folders<'a>(classes: impl Iterator<Item = (i64, &'a str)>) -> HashMap<i64, String> {
    let mut taken = HashSet::new();
    let folder = |(id, name)| {
        let mut folder = portable(name);
        while !taken.insert(folder.to_uppercase().to_lowercase().nfd().collect::<String>()) {
            folder += &format!(" ({id})");
        }
        (id, folder)
    };
    classes.map(folder).collect()
}

/// One visible folder, on Linux, macOS and Windows alike.
fn portable(name: &str) -> String {
    let is_unsafe = |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
    let mut folder = name[..name.floor_char_boundary(MAX_NAME_BYTES)].replace(is_unsafe, "_");
    let lower = folder.to_lowercase();
    let stem = lower.split('.').next().unwrap_or_default().trim_end().trim_end_matches(['$']);
    let device = stem.strip_suffix(char::is_numeric).or(stem.strip_suffix("in")).or(stem.strip_suffix("out"));
    if WINDOWS_DEVICES.contains(&device.unwrap_or(stem))
        || SYSTEM_FOLDERS.contains(&lower.as_str())
        || folder.starts_with(['.', '@', '$'])
    {
        folder.insert(0, '_');
    }
    if folder.ends_with(['.', ' ']) {
        folder.push('_');
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_gets_one_harmless_folder_of_its_own() {
        let long = "é".repeat(255);
        let cases = [
            ("Mutter Ø8", "Mutter Ø8"),
            ("../x", "_.._x"),
            ("..", "_.._"),
            ("/etc", "_etc"),
            ("C:\\x", "C__x"),
            ("CON", "_CON"),
            ("com1.txt", "_com1.txt"),
            ("CONOUT$", "_CONOUT$"),
            ("cone", "cone"),
            (".rejected", "_.rejected"),
            ("bolt", "bolt"),
            ("Bolt", "Bolt (11)"),
            ("bolt (11)", "bolt (11) (12)"),
            ("a/b", "a_b"),
            ("a:b", "a_b (14)"),
            ("no.", "no._"),
            (&long, &long[..MAX_NAME_BYTES]),
        ];
        let folders = folders((0..).zip(cases.map(|case| case.0)));
        (0..).zip(cases).for_each(|(id, (_, folder))| assert_eq!(folders[&id], folder));
    }
}
