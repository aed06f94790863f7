//! What a class's pattern is made from.

use std::{path::Path, sync::Arc};

use sha2::{Digest, Sha256};

use super::{Lesson, Role, Strictness};
use crate::{
    base::{Error, Result, threads},
    model::{Features, Model, Size},
    recognise::{checks::CHECKS, matcher::LibrarySnapshot, shot::Shot},
    store::library::{Drawing, Kept, Library, STAGES, Shelf, View},
};

/// Goes up whenever the same pictures would give another pattern, so that stored ones are made again.
const VERSION: u8 = 9;
/// Of a class with more views, the pattern has the newest half of this number, and an even choice of the others.
const MAX_VIEWS: usize = 100;

pub(super) type Key = [u8; 32];

pub(crate) struct Recipe {
    pub class_id: i64,
    /// The same for recipes that give the same pattern.
    pub(super) key: Key,
    /// It decides which of the line's parts are odd.
    pub(in crate::recognise) size: Size,
    /// Views, then samples in the order of their stages, then drawings, then bad parts.
    entries: Vec<Entry>,
    /// The pattern knows them by their places here. Their names and limits are no part of it.
    pub drawings: Vec<Drawing>,
}

struct Entry {
    role: Role,
    /// As it was captured, which tells it from another that has its id after a restore; and after any rescale.
    sizes: [f32; 2],
    /// Only a view has them ready.
    features: Option<Arc<Features>>,
}

impl Recipe {
    /// `None` if the model cannot look closely. `samples` take the place of those in force.
    pub fn of(
        snapshot: &LibrarySnapshot,
        model: &Model,
        class_id: i64,
        size: Size,
        samples: Option<&[Kept]>,
    ) -> Option<Self> {
        let guidance = &snapshot.guidance;
        guidance.close_looks.get(&class_id).filter(|_| model.can_look_closely())?;
        let views = Vec::from_iter(snapshot.gallery.embedded(class_id));
        let older = views.len().checked_sub(1)?.saturating_sub(MAX_VIEWS / 2 - 1);
        let (mut key, mut entries) = (Sha256::new_with_prefix([VERSION]).chain_update(model.checksum()), Vec::new());
        for (place, view) in views.into_iter().enumerate() {
            let id = view.id;
            if place >= older || place % older.div_ceil(MAX_VIEWS / 2) == 0 {
                key.update(view.fingerprint);
                let role = Role::View { id, part: guidance.repeats.get(&id).copied().unwrap_or(id) };
                entries.push(Entry {
                    role,
                    sizes: [view.captured_size, view.features.size],
                    features: Some(view.features.clone()),
                });
            }
        }
        let samples = samples.or(guidance.samples.get(&class_id).map(Vec::as_slice)).unwrap_or_default();
        let (line, runs): (Vec<&Kept>, Vec<&Kept>) = samples.iter().partition(|sample| sample.part_id.is_some());
        let size = if line.is_empty() { Size::Compared } else { size };
        let stages = (1..).map(|count| STAGES.into_iter().find(|&stage| stage >= count).unwrap_or(count));
        let entry = |kept: &Kept, role| Entry { role, sizes: [kept.captured_size, kept.size], features: None };
        for (kept, stage) in runs.into_iter().map(|kept| (kept, 0)).chain(line.into_iter().zip(stages)) {
            entries.push(entry(kept, Role::Sample { id: kept.id, newest_view: kept.newest_view, stage }));
        }
        let drawings = guidance.drawings.get(&class_id).cloned().unwrap_or_default();
        entries.extend(
            drawings
                .iter()
                .map(|Drawing { kept, shape, .. }| entry(kept, Role::Drawing { id: kept.id, shape: shape.clone() })),
        );
        entries.extend(
            guidance.bad_parts.get(&class_id).into_iter().flatten().map(|kept| entry(kept, Role::Bad { id: kept.id })),
        );
        CHECKS.iter().for_each(|check| key.update(check.name));
        for Entry { role, sizes, .. } in &entries {
            key.update(sizes.map(f32::to_le_bytes).as_flattened());
            match role {
                Role::View { id, part } => key.update(format!("{id} {part}")),
                Role::Drawing { shape, .. } => key.update(format!("{shape:?}")),
                Role::Sample { id, .. } | Role::Bad { id } => key.update(id.to_le_bytes()),
            }
        }
        Some(Self { class_id, key: key.chain_update([size as u8]).finalize().into(), size, entries, drawings })
    }

    /// The same wherever a part gets the same readings.
    pub fn stamp(&self, Strictness { leniency, size, size_tolerance, .. }: Strictness) -> u64 {
        let gauges =
            Vec::from_iter(self.drawings.iter().flat_map(|drawing| &drawing.gauge).map(|gauge| gauge.tolerance));
        let digest = Sha256::new_with_prefix(self.key)
            .chain_update(format!("{leniency} {size:?} {size_tolerance:?} {gauges:?}"));
        digest.finalize().into_iter().fold(0, |stamp, byte| stamp << 8 | u64::from(byte))
    }

    pub fn has_bad_parts(&self) -> bool {
        self.entries.last().is_some_and(|last| matches!(last.role, Role::Bad { .. }))
    }

    /// Reads the pictures whose roles are wanted from the library in this folder.
    pub(in crate::recognise) fn lessons(
        &self,
        data: &Path,
        model: &Model,
        is_wanted: fn(&Role) -> bool,
    ) -> Result<Vec<Lesson>> {
        let wanted = Vec::from_iter(self.entries.iter().filter(|entry| is_wanted(&entry.role)));
        let read = |entries: &&[&Entry]| {
            // A connection of its own never waits for teaching, nor for another thread's decoding.
            let library = Library::open_existing(data)?;
            entries.iter().map(|entry| self.lesson(&library, model, entry)).collect::<Result<Vec<_>>>()
        };
        Ok(threads::TEACHING.map(&Vec::from_iter(wanted.chunks(threads::BATCH)), read)?.concat())
    }

    fn lesson(&self, library: &Library, model: &Model, Entry { role, sizes, features }: &Entry) -> Result<Lesson> {
        let view = match *role {
            Role::View { id, .. } => library.view(id)?,
            Role::Sample { id, .. } => Shelf::Samples.picture(library, id)?,
            Role::Bad { id } => Shelf::BadParts.picture(library, id)?,
            Role::Drawing { id, .. } => Shelf::Drawings.picture(library, id)?,
        };
        let changed = || Error::Refused("the class changed while its views were being read".to_owned());
        let view = view.filter(|view| view.source_diameter == sizes[0]).ok_or_else(changed)?.reduced();
        let is_gauged = self.drawings.iter().any(|drawing| drawing.gauge.is_some());
        let view = Arc::new(View { detail: view.detail.filter(|_| is_gauged), ..view });
        let embed = || Shot::of_view(model, &view).map(|shot| Arc::new(Features { size: sizes[1], ..shot.features }));
        Ok(Lesson { features: features.clone().map_or_else(embed, Ok)?, view, role: role.clone() })
    }
}
