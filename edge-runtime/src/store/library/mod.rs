//! The classes, their views and the log of changes, on flash.
//!
//! A [`Library`] keeps those itself. Each other thing in its file has a module of functions that take the library.

pub mod backup;
pub mod bad_parts;
pub mod belts;
mod blob;
pub mod calibrations;
pub mod captures;
mod changes;
mod classes;
pub mod close_looks;
mod definitions;
mod discard;
pub(crate) mod drawings;
pub mod fingerprints;
pub mod fleet;
mod name;
pub mod programs;
pub(crate) mod references;
pub mod robot;
pub(crate) mod runs;
mod safety_copies;
pub(crate) mod samples;
pub mod scale;
mod schema;
pub mod settling;
mod setup;
mod shape;
pub mod staged;
pub mod switches;
pub(crate) mod trials;
mod undo;
mod view;
mod views;

use std::{cell::Cell, path::Path};

pub(crate) use belts::KnownBelt;
pub use belts::{BeltInfo, MarkInfo};
pub(crate) use blob::{Fingerprint, fingerprint};
pub(crate) use calibrations::FoundThreshold;
pub(crate) use captures::{Capture, Captures, Correction, Geometry, SizeDoubt};
pub use changes::Change;
use changes::Logged;
pub use classes::Class;
pub use close_looks::CloseLook;
pub(crate) use close_looks::Guidance;
pub(crate) use drawings::{Drawing, Gauge, NewDrawing};
pub use fleet::Imported;
pub(crate) use name::canonical as canonical_name;
pub use programs::Program;
pub(crate) use references::{Listing, Reference};
pub use robot::Robot;
pub(crate) use samples::{Kept, Sample, Shelf};
pub(crate) use settling::STAGES;
pub use settling::{Settling, SettlingState};
pub use setup::{Setup, SetupFiles};
pub use shape::{Dab, Paint, Shape};
pub use staged::NewSettings;
pub(crate) use trials::{Circumstances, NewTrial};
pub use trials::{Trial, TrialKind, TrialRecord};
pub(crate) use undo::Addition;
use undo::Undoing;
pub(crate) use view::{View, is_crop};
pub use views::ViewInfo;
pub(crate) use views::{NewView, Target};

use crate::{
    base::{Error, Result},
    store::{
        database,
        database::{Database, FileId},
        history,
    },
};

/// The library in a data folder. Each change is logged and on the disk before its call returns,
/// and several processes may have the same library open.
pub struct Library {
    database: Database,
    origin: &'static str,
    /// Counts this connection's changes, but for added views, which their maker knows of.
    edits: u64,
    /// The file and its last change when the references were last read.
    listed: Cell<Listing>,
    undoable: Option<i64>,
}

/// Differs whenever the library has to be read again.
pub(crate) type Revision = (FileId, i64, u64);

impl Library {
    /// Opens the library in `folder`, creating both when missing. A damaged one is an error, and is left as it is.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(schema::FILE_NAME);
        if database::is_missing(&path) && folder.join(history::FILE_NAME).exists() {
            let finding = format!(
                "it is gone, though the folder has run a line; to start afresh, delete {} too",
                history::FILE_NAME
            );
            return Err(schema::FORMAT.damage(&path, finding));
        }
        Database::open_or_create(&path, &schema::FORMAT).map(Self::opened)
    }

    /// Like [`Self::open`], but a missing library is an error.
    pub fn open_existing(folder: &Path) -> Result<Self> {
        let path = folder.join(schema::FILE_NAME);
        if database::is_missing(&path) {
            return Err(Error::file(folder, "there is no library in this folder"));
        }
        Database::open(&path, &schema::FORMAT).map(Self::opened)
    }

    /// Only the program that has migrated a library tells of it, so that is said once.
    fn opened(database: Database) -> Self {
        let mut library = Self::new(database);
        // A user who may not do this leaves it to the next.
        staged::place_settings(&mut library).ok();
        if let Some(notice) = library.upgrade_notice() {
            tracing::warn!("{}", notice.summary);
        }
        library
    }

    fn upgrade_notice(&self) -> Option<Change> {
        let last = self.database.was_migrated.then(|| self.changes(1).ok()?.pop())?;
        last.filter(|change| change.origin == "upgrade")
    }

    fn new(database: Database) -> Self {
        Self { database, origin: "command line", edits: 0, listed: Cell::default(), undoable: None }
    }

    /// The data folder.
    pub fn folder(&self) -> &Path {
        self.database.path.parent().unwrap_or(Path::new("/"))
    }

    /// Reads every page and every picture, and names the first damage found.
    pub fn check(&self) -> Result<()> {
        self.database.check()?;
        programs::active(self)?;
        for program in programs::all(self)? {
            belts::known(self, program.id)?.damage.map_or(Ok(()), |finding| Err(self.database.damage(finding)))?;
        }
        calibrations::all(self)?;
        Captures::read(self)?;
        Guidance::read(self)?;
        robot::frame(self)?;
        for class in self.classes()? {
            if canonical_name(&class.name).ok().as_ref() != Some(&class.name) {
                return Err(self.database.damage(format!("{:?} is no class name", class.name)));
            }
            self.views(class.id)?.iter().try_for_each(|view| self.view(view.id).map(drop))?;
        }
        [Shelf::Samples, Shelf::BadParts, Shelf::Drawings].into_iter().try_for_each(|shelf| shelf.check(self))
    }

    /// Names who makes the changes from now on, for the log.
    pub(crate) fn set_origin(&mut self, origin: &'static str) {
        self.origin = origin;
    }

    pub(crate) fn listing(&self) -> Listing {
        self.listed.get()
    }

    /// Also moves on to the new file, if the library has been replaced by a copy.
    pub(crate) fn revision(&mut self) -> Result<Revision> {
        self.database.follow_replacement()?;
        let outside = self.database.value("PRAGMA data_version", [])?;
        Ok((self.database.file, outside.unwrap_or_default(), self.edits))
    }

    /// Why the disk keeps this very file from being read, as when it turns read-only in the middle of a commit.
    /// No other program can change the library then either.
    pub(crate) fn obstruction(&mut self) -> Option<Error> {
        self.revision().err().filter(|error| matches!(error, Error::Storage { .. }) && self.database.is_in_place())
    }

    /// Runs several reads that no change can come between.
    pub(crate) fn at_one_moment<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _snapshot = self.database.run(|_| self.database.connection.unchecked_transaction())?;
        read(self)
    }

    fn edit<T>(&mut self, change: impl FnOnce(&Logged) -> Result<T>) -> Result<T> {
        let value = self.append(change)?;
        self.edits += 1;
        Ok(value)
    }

    fn append<T>(&mut self, change: impl FnOnce(&Logged) -> Result<T>) -> Result<T> {
        self.database.follow_replacement()?;
        // A new connection counts other programs' changes afresh.
        self.edits += u64::from(self.database.regain_writing()?);
        let logged = Logged { library: self, undoable: self.undoable.into() };
        let value = self.database.write(|| change(&logged))?;
        self.undoable = logged.undoable.get();
        Ok(value)
    }
}
