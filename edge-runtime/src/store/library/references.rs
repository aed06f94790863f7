//! The cache of every view's features.

use rusqlite::{Connection, params};

use super::{Fingerprint, Library, blob};
use crate::{base::Result, model::Features, store::database::FileId};

/// More than one, so that trying another model beside a running station does not make it embed everything again.
const CACHED_MODELS: i64 = 3;

/// A library's file, and its last change when its references were read.
pub(crate) type Listing = (FileId, i64);

/// A view's class, and what is cached of it for the model asked about.
pub(crate) struct Reference {
    pub view_id: i64,
    pub class_id: i64,
    pub class: String,
    /// `None` where no sound features are cached.
    pub fingerprint: Option<Fingerprint>,
    /// `None` also where the caller has them.
    pub features: Option<Features>,
}

impl Library {
    /// Every view, oldest first. Features that `is_known` are not read.
    pub(crate) fn references(&self, model: &str, is_known: impl Fn(&Fingerprint) -> bool) -> Result<Vec<Reference>> {
        self.listed.set((self.database.file, self.last_change()?));
        let sql = "SELECT views.id, class_id, name, checksum, embeddings.rowid
                   FROM views JOIN classes ON classes.id = class_id
                   LEFT JOIN embeddings ON view_id = views.id AND model = ? ORDER BY views.id";
        self.database.rows(sql, [model], |row| {
            let mut fingerprint = row.get::<_, Option<Vec<u8>>>(3)?.and_then(|bytes| bytes.try_into().ok());
            let mut features = None;
            if let Some(unknown) = fingerprint.filter(|fingerprint| !is_known(fingerprint)) {
                let sql = "SELECT features FROM embeddings WHERE rowid = ?";
                let mut query = self.database.connection.prepare_cached(sql)?;
                let bytes: Vec<u8> = query.query_row([row.get::<_, i64>(4)?], |row| row.get(0))?;
                features = blob::to_features(&unknown, &bytes);
                fingerprint.take_if(|_| features.is_none());
            }
            Ok(Reference { view_id: row.get(0)?, class_id: row.get(1)?, class: row.get(2)?, fingerprint, features })
        })
    }

    /// Whether the ids of the last [`Self::references`] may be other views' by now.
    pub(crate) fn has_reused_ids(&self) -> Result<bool> {
        let database = &self.database;
        is_replaced(&database.connection, database.file, self.listed.get()).map_err(|error| database.explain(&error))
    }

    pub(crate) fn listing(&self) -> Listing {
        self.listed.get()
    }

    /// Whether a part that passed by the library as it was listed might not pass by it now. A station that teaches
    /// knows of its own views at once, its switches are read apart, and what else is left out here changes no verdict.
    pub(crate) fn has_other_rules_than(&self, (file, as_of): Listing) -> Result<bool> {
        let sql = "SELECT 1 FROM changes WHERE id > ? AND action NOT IN
                   ('teach', 'add-view', 'teach-run', 'trial', 'rename', 'lock', 'unlock', 'set-lot', 'end-lot',
                    'reset-counters', 'settle', 'doubt', 'switch-program', 'doubt-sizes', 'dismiss-sizes', 'drop-run') LIMIT 1";
        Ok(file != self.database.file || self.database.row(sql, [as_of], |_| Ok(()))?.is_some())
    }

    /// Stores nothing once the ids may be other views', which would keep these features for good.
    pub(crate) fn cache_features(&mut self, model: &str, views: &[(i64, Features)]) -> Result<()> {
        self.database.follow_replacement()?;
        let (file, listed) = (self.database.file, self.listed.get());
        self.append(|change| {
            if !is_replaced(change, file, listed)? {
                views.iter().try_for_each(|(id, features)| cache(change, *id, model, features))?;
            }
            Ok(())
        })
    }
}

/// Whether the library has been restored, or replaced by a copy, since it was in `old_file` at the change `as_of`.
fn is_replaced(connection: &Connection, file: FileId, (old_file, as_of): Listing) -> rusqlite::Result<bool> {
    let sql = "SELECT 1 FROM changes WHERE id > ? AND action = 'restore'";
    Ok(file != old_file || connection.prepare_cached(sql)?.exists([as_of])?)
}

pub(super) fn cache(connection: &Connection, view_id: i64, model: &str, features: &Features) -> rusqlite::Result<()> {
    let (checksum, bytes) = blob::from_features(features);
    let sql = "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ? FROM views WHERE id = ?";
    connection.execute(sql, params![model, checksum, bytes, view_id])?;
    let sql = "DELETE FROM embeddings WHERE rowid IN
               (SELECT rowid FROM embeddings WHERE view_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
    connection.execute(sql, [view_id, CACHED_MODELS]).map(drop)
}
