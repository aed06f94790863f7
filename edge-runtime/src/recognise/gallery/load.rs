//! Bringing the library into memory.

use std::collections::HashMap;

use super::{Embedded, Gallery, index::Index};
use crate::{
    base::Result,
    model::Model,
    recognise::{
        matcher::{LibrarySnapshot, Matcher},
        shot::Shot,
    },
    store::library::{Library, Reference, fingerprint, references},
};

/// Re-embedded views are stored this many at a time, so that an interrupted start loses little.
const CACHE_BATCH: usize = 64;

/// Reads only the embeddings that `known` lacks, and makes those that the library lacks too.
/// `progress` hears how many of how many have been made.
pub(crate) fn load(
    library: &mut Library,
    model: &Model,
    known: &Gallery,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<LibrarySnapshot> {
    // By fingerprint, since after a restore the same ids are other views.
    let places: HashMap<_, _> = known.views.iter().enumerate().map(|(place, view)| (view.fingerprint, place)).collect();
    // Read together, or a restore in between would pair one library's classes with another's program.
    let (mut references, mut snapshot) = library.at_one_moment(|library| {
        let snapshot = LibrarySnapshot::read(library, model)?;
        Ok((references::list(library, &snapshot.key, |fingerprint| places.contains_key(fingerprint))?, snapshot))
    })?;
    embed_missing(library, model, &snapshot.key, &mut references, progress)?;
    let mut gallery = Gallery { index: known.index.as_ref().map(Index::emptied), ..Gallery::default() };
    let mut new_views = 0;
    for Reference { view_id, class_id, class, fingerprint, features } in references {
        let Some(fingerprint) = fingerprint else { continue };
        let place = places.get(&fingerprint).copied();
        let view = match (place, features) {
            (Some(place), _) => Embedded { id: view_id, ..known.views[place].clone() },
            (None, Some(features)) => Embedded::new(view_id, fingerprint, features),
            (None, None) => continue,
        };
        new_views += usize::from(place.is_none());
        let view = view.scaled(snapshot.captures.scale(view_id));
        gallery.insert(class_id, &class, view, known.index.as_ref().zip(place));
    }
    // Another library's axes would not fit.
    gallery.index.take_if(|index| 2 * new_views > index.view_count());
    if let Some(index) = gallery.better_index(&model.metadata().head) {
        gallery.adopt(index);
    }
    gallery.unchecked = snapshot.guidance.close_looks.iter().filter(|(_, each)| !each.on).map(|(&id, _)| id).collect();
    gallery.thresholds = snapshot.guidance.thresholds.clone();
    snapshot.gallery = gallery;
    Ok(snapshot)
}

fn embed_missing(
    library: &mut Library,
    model: &Model,
    key: &str,
    references: &mut [Reference],
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    let mut missing: Vec<_> = references.iter_mut().filter(|reference| reference.fingerprint.is_none()).collect();
    let (mut done, total) = (0, missing.len());
    for batch in missing.chunks_mut(CACHE_BATCH) {
        let mut fresh = Vec::new();
        for reference in batch {
            progress(done, total);
            done += 1;
            let Some(view) = library.view(reference.view_id)? else { continue };
            let features = Shot::at_every_turn(model, &view)?;
            fresh.push((reference.view_id, features.clone()));
            (reference.fingerprint, reference.features) = (Some(fingerprint(&features)), Some(features));
        }
        // Only a cache: a full or read-only disk must not stop inspection.
        references::cache_features(library, key, &fresh).ok();
    }
    Ok(())
}

/// Gives a growing gallery its index. Inspection goes on while that is made.
pub(crate) fn refresh(matcher: &Matcher) {
    let index = matcher.snapshot().gallery.better_index(&matcher.model.metadata().head);
    if let Some(index) = index {
        matcher.snapshot_mut().gallery.adopt(index);
    }
}
