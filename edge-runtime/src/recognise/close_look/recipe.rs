//! What a class's pattern is made from.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::{Pattern, learn::Lesson};
use crate::{
    base::{Error, Result},
    model::Model,
    recognise::matcher::LibrarySnapshot,
    store::library::{Dab, Library, View},
};

/// Goes up whenever the same views would give another pattern, so that stored ones are made again.
const VERSION: u8 = 2;
/// Of a class with more views, the pattern has the newest half of this number, an even choice of the others, and
/// those that are painted.
const MAX_VIEWS: usize = 100;

pub(super) type Key = [u8; 32];

pub(crate) struct Recipe {
    pub class_id: i64,
    /// The same for recipes that give the same pattern.
    pub(super) key: Key,
    /// With each one's size as it was captured, which tells it from another that has its id after a restore.
    views: Vec<(i64, f32, f32, Vec<Dab>)>,
    bad_parts: Vec<(i64, f32)>,
}

impl Recipe {
    /// `None` for a class that is not looked at closely.
    pub fn of(snapshot: &LibrarySnapshot, model: &Model, class_id: i64) -> Option<Self> {
        let guidance = &snapshot.guidance;
        guidance.close_looks.get(&class_id).filter(|close_look| close_look.on && model.can_look_closely())?;
        let all = Vec::from_iter(snapshot.gallery.sources_of(class_id));
        let older = all.len().checked_sub(1)?.saturating_sub(MAX_VIEWS / 2 - 1);
        let mut key = Sha256::new_with_prefix([VERSION]).chain_update(model.checksum());
        let mut views = Vec::new();
        for (place, (id, fingerprint, captured, size)) in all.into_iter().enumerate() {
            let dabs = guidance.dabs.get(&id).cloned().unwrap_or_default();
            if place >= older || place % older.div_ceil(MAX_VIEWS / 2) == 0 || !dabs.is_empty() {
                key.update(fingerprint);
                key.update(format!("{size} {dabs:?}"));
                views.push((id, captured, size, dabs));
            }
        }
        let bad_parts = guidance.bad_parts.get(&class_id).cloned().unwrap_or_default();
        Some(Self { class_id, key: key.chain_update(format!("{bad_parts:?}")).finalize().into(), views, bad_parts })
    }

    /// Reads through a connection of its own, so that it never waits for teaching.
    pub(super) fn make(&self, folder: &Path, model: &Model) -> Result<Pattern> {
        let library = Library::open_existing(folder)?;
        let unchanged = |view: Option<View>, size: f32| {
            let changed = || Error::Refused("the class changed while its views were being read".to_owned());
            view.filter(|view| view.source_diameter == size).ok_or_else(changed)
        };
        let views = self.views.iter().map(|&(id, captured, ..)| unchanged(library.view(id)?, captured));
        let views = views.collect::<Result<Vec<_>>>()?;
        let lessons = views.iter().zip(&self.views).map(|(view, (.., size, dabs))| Lesson { view, size: *size, dabs });
        let bad_parts = self.bad_parts.iter().map(|&(id, size)| unchanged(library.bad_part(id)?, size));
        Pattern::learn(model, &Vec::from_iter(lessons), &bad_parts.collect::<Result<Vec<_>>>()?)
    }
}
