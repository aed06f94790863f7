//! The patterns that were used last, in memory; and all of them in the data folder, since reading one is far quicker
//! than making it. Any of those files may be lost or damaged at no cost but time.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use sha2::{Digest, Sha256};

use super::{Pattern, Recipe, recipe::Key};
use crate::{
    base::{Result, durable, threads::lock},
    model::Model,
};

const FOLDER_NAME: &str = "patterns";
/// About 10 classes of 20 views, or 75 of one.
const MAX_BYTES: usize = 12 << 20;

pub(crate) struct Patterns {
    data: PathBuf,
    /// The last used first.
    recent: Mutex<VecDeque<Arc<Slot>>>,
    /// Those that need no [`Self::prepare`].
    prepared: Mutex<HashSet<Key>>,
    /// Whether one of those has since been found lost or damaged.
    pub has_lost_one: AtomicBool,
}

struct Slot {
    key: Key,
    /// Held while the pattern is made, so that two threads do not both make it.
    pattern: Mutex<Option<Arc<Pattern>>>,
    bytes: AtomicUsize,
}

impl Patterns {
    pub fn new(data: &Path) -> Self {
        Self {
            data: data.to_owned(),
            recent: Mutex::default(),
            prepared: Mutex::default(),
            has_lost_one: AtomicBool::default(),
        }
    }

    /// It writes nothing, so a slow disk holds up no verdict.
    pub fn get(&self, recipe: &Recipe, model: &Model) -> Result<Arc<Pattern>> {
        let slot = self.slot(recipe);
        let mut held = lock(&slot.pattern);
        if let Some(pattern) = &*held {
            return Ok(pattern.clone());
        }
        let make = || {
            let lessons = recipe.lessons(&self.data, model, |_| true)?;
            self.has_lost_one.fetch_or(lock(&self.prepared).remove(&recipe.key), Ordering::SeqCst);
            Pattern::learn(model, &lessons, recipe.size)
        };
        let pattern = self.read(recipe, model).map_or_else(make, Ok)?;
        slot.bytes.store(pattern.bytes(), Ordering::Relaxed);
        let mut bytes = 0;
        lock(&self.recent).retain(|other| {
            bytes += other.bytes.load(Ordering::Relaxed);
            bytes <= MAX_BYTES || Arc::ptr_eq(other, &slot)
        });
        Ok(held.insert(Arc::new(pattern)).clone())
    }

    pub fn is_prepared(&self, recipe: &Recipe) -> bool {
        lock(&self.prepared).contains(&recipe.key)
    }

    /// Makes and stores the pattern, unless it is stored. What goes wrong shows when a part needs it.
    pub fn prepare(&self, recipe: &Recipe, model: &Model) {
        let (path, mut body) = (self.path(recipe.class_id, model), Vec::new());
        if self.stored(recipe, model).is_none()
            && self.get(recipe, model).is_ok_and(|pattern| ciborium::into_writer(&*pattern, &mut body).is_ok())
        {
            let folder = self.data.join(FOLDER_NAME);
            if let Ok(made) = fs::create_dir(&folder).and_then(|()| File::open(&folder)) {
                durable::give_to_owner_of(&made, &self.data);
            }
            if folder.exists() {
                durable::write(&path, &[&recipe.key[..], &Sha256::digest(&body), &body].concat()).ok();
            }
        }
        lock(&self.prepared).insert(recipe.key);
    }

    /// Forgets all but these, and removes the files of other classes.
    pub fn keep_only(&self, recipes: &[Recipe]) {
        let keys = HashSet::<Key>::from_iter(recipes.iter().map(|recipe| recipe.key));
        lock(&self.prepared).retain(|key| keys.contains(key));
        let (folder, classes) =
            (self.data.join(FOLDER_NAME), HashSet::<i64>::from_iter(recipes.iter().map(|recipe| recipe.class_id)));
        durable::remove_abandoned_temporaries(&folder);
        for file in fs::read_dir(folder).into_iter().flatten().flatten() {
            let class_id = file.file_name().to_str().and_then(|name| name.split_once('-')?.0.parse().ok());
            if class_id.is_some_and(|id: i64| !classes.contains(&id)) {
                fs::remove_file(file.path()).ok();
            }
        }
    }

    /// A class's older pattern stays until it is pushed out, since parts are judged by it while the next is made.
    fn slot(&self, &Recipe { key, .. }: &Recipe) -> Arc<Slot> {
        let mut recent = lock(&self.recent);
        let known = recent.iter().position(|slot| slot.key == key).and_then(|place| recent.remove(place));
        let slot =
            known.unwrap_or_else(|| Arc::new(Slot { key, pattern: Mutex::default(), bytes: AtomicUsize::default() }));
        recent.push_front(slot.clone());
        slot
    }

    fn read(&self, recipe: &Recipe, model: &Model) -> Option<Pattern> {
        ciborium::from_reader(&self.stored(recipe, model)?[..]).ok()
    }

    /// A file holds the recipe's key, the SHA-256 of the rest, and the pattern as CBOR, which this gives.
    fn stored(&self, recipe: &Recipe, model: &Model) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(recipe.class_id, model)).ok()?;
        let ([mut key, mut checksum], mut body) = ([Key::default(); 2], Vec::new());
        file.read_exact(&mut key).ok().filter(|()| key == recipe.key)?;
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut body)).ok()?;
        (Sha256::digest(&body)[..] == checksum).then_some(body)
    }

    fn path(&self, class_id: i64, model: &Model) -> PathBuf {
        self.data.join(FOLDER_NAME).join(format!("{class_id}-{:.12}", model.checksum()))
    }
}
