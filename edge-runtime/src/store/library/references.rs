//! The cache of every view's features.

use rusqlite::params;

use super::{Fingerprint, Library, Logged, blob};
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

/// Every view, oldest first. Features that `is_known` are not read.
pub(crate) fn list(library: &Library, model: &str, is_known: impl Fn(&Fingerprint) -> bool) -> Result<Vec<Reference>> {
    library.listed.set((library.database.file, library.last_change()?));
    let sql = "SELECT views.id, class_id, name, checksum, embeddings.rowid
               FROM views JOIN classes ON classes.id = class_id
               LEFT JOIN embeddings ON view_id = views.id AND model = ? ORDER BY views.id";
    library.database.rows(sql, [model], |row| {
        let mut fingerprint = row.get::<_, Option<Vec<u8>>>(3)?.and_then(|bytes| bytes.try_into().ok());
        let mut features = None;
        if let Some(unknown) = fingerprint.filter(|fingerprint| !is_known(fingerprint)) {
            let sql = "SELECT features FROM embeddings WHERE rowid = ?";
            let mut query = library.database.connection.prepare_cached(sql)?;
            let bytes: Vec<u8> = query.query_row([row.get::<_, i64>(4)?], |row| row.get(0))?;
            features = blob::to_features(&unknown, &bytes);
            fingerprint.take_if(|_| features.is_none());
        }
        Ok(Reference { view_id: row.get(0)?, class_id: row.get(1)?, class: row.get(2)?, fingerprint, features })
    })
}

/// Whether the ids of the last [`list`] may be other views' by now, after a restore or a replacement by a copy.
pub(crate) fn has_reused_ids(library: &Library) -> Result<bool> {
    let (file, as_of) = library.listing();
    let sql = "SELECT 1 FROM changes WHERE id > ? AND action = 'restore'";
    Ok(file != library.database.file || library.database.exists(sql, [as_of])?)
}

/// Whether a part that passed by the library as it was listed might not pass by it now. A station that teaches
/// knows of its own views at once, its switches are read apart, and what else is left out here changes no verdict.
pub(crate) fn has_other_rules_than(library: &Library, (file, as_of): Listing) -> Result<bool> {
    let sql = "SELECT 1 FROM changes WHERE id > ? AND action NOT IN
               ('teach', 'add-view', 'teach-run', 'trial', 'rename', 'lock', 'unlock', 'set-lot', 'end-lot',
                'reset-counters', 'settle', 'doubt', 'switch-program', 'doubt-sizes', 'dismiss-sizes', 'drop-run') LIMIT 1";
    Ok(file != library.database.file || library.database.exists(sql, [as_of])?)
}

/// Stores nothing once the ids may be other views', which would keep these features for good.
pub(crate) fn cache_features(library: &mut Library, model: &str, views: &[(i64, Features)]) -> Result<()> {
    library.append(|change| {
        if !has_reused_ids(change.library)? {
            views.iter().try_for_each(|(id, features)| cache(change, *id, model, features))?;
        }
        Ok(())
    })
}

pub(super) fn cache(change: &Logged, view_id: i64, model: &str, features: &Features) -> Result<()> {
    let (checksum, bytes) = blob::from_features(features);
    let sql = "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ? FROM views WHERE id = ?";
    change.execute(sql, params![model, checksum, bytes, view_id])?;
    let sql = "DELETE FROM embeddings WHERE rowid IN
               (SELECT rowid FROM embeddings WHERE view_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
    change.execute(sql, [view_id, CACHED_MODELS]).map(drop)
}
