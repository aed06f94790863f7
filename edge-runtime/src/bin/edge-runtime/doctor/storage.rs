//! The library and the history.

use std::path::Path;

use edge_runtime::{Error, History, Library, Selection, Tuning, library::programs};

use super::Report;
use crate::words::contents;

/// Returns the active program's values, which the camera is tried with.
pub fn check(report: &mut Report, data: &Path) -> Tuning {
    let library = Library::open(data).and_then(|library| library.check().map(|()| library));
    #[cfg(target_os = "linux")]
    super::disk::check(report, data);
    if let Err(error) = History::open(data).and_then(|history| history.records(Selection::All, None, 1)) {
        report.warn("history", error, "Check the disk. The station begins a new history in place of a damaged one.");
    }
    match library.and_then(|library| Ok((contents(&library)?, programs::active(&library)?))) {
        Ok((contents, program)) => {
            report.ok("library", format_args!("sound, with {contents}; the program is {}", program.name));
            program.tuning
        }
        Err(error) => {
            let remedy = match error {
                Error::Damaged { .. } => "Restore a backup with `edge-runtime restore`, and consider a new card.",
                _ => "Give --data a folder that this user may read and write.",
            };
            report.fail("library", error, remedy);
            Tuning::default()
        }
    }
}
