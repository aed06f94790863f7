//! Pictures, decoded and cropped once, and the batches drawn from them.

mod archive;
mod augment;
mod batch;
mod folder;
mod generated;
mod idx;
mod plane;
mod split;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
};

use anyhow::Result;
pub(crate) use augment::distort;
pub(crate) use batch::{Batch, Batches, Draw, Orientation};
use edge_runtime::{model::Input, picture::Picture};
pub(crate) use folder::{Loaded, MIN_GROUP};
pub(crate) use generated::{generate_stations, without_twins};
pub(crate) use split::{Split, thin};

/// Distorting an input this small would blur it, so it is distorted at twice the size.
const MAX_DOUBLED_SIZE: u32 = 48;

/// A part as the tower sees it.
#[derive(Clone, Default)]
pub(crate) struct Sample {
    pub crop: Picture,
    /// A small crop at twice its size, as [`Input::planes`].
    pub doubled: Option<Vec<u8>>,
    /// Its diameter in source pixels.
    pub size: f32,
    pub class: String,
    /// Where its picture came from.
    pub origin: String,
    /// A hash of its picture's pixels, which holds within one build of the program.
    pub fingerprint: u64,
}

impl Sample {
    /// The main part of a picture, if it shows one.
    pub fn cut(picture: &Picture, input: &Input, class: &str, origin: String) -> Option<Self> {
        let part = *input.parts(picture).first()?;
        let (mut twice, mut hasher) = (*input, DefaultHasher::new());
        twice.size *= 2;
        (picture.width(), picture.as_raw()).hash(&mut hasher);
        Some(Self {
            crop: input.crop(picture, &part),
            doubled: (input.size <= MAX_DOUBLED_SIZE).then(|| input.planes(&twice.crop(picture, &part))),
            size: part.diameter,
            class: class.to_owned(),
            origin,
            fingerprint: hasher.finish(),
        })
    }
}

/// Loads a folder of classes, a zip file of one, or MNIST's IDX files.
pub(crate) fn load(path: &Path, input: &Input) -> Result<Loaded> {
    if let Some(files) = idx::find(path)? {
        idx::load(&files, input)
    } else if path.is_file() {
        folder::load(&archive::unpack(path)?.root, path, input)
    } else {
        folder::load(path, path, input)
    }
}

/// Classes that could be confused: one alphabet, one data set or one generated station.
/// Pairs and episodes stay within a group, because telling groups apart is too easy to teach anything.
#[derive(Clone)]
pub(crate) struct Group<T = Sample> {
    pub name: String,
    pub is_generated: bool,
    pub classes: Vec<Vec<T>>,
}

impl<T> Group<T> {
    /// The same classes with something else for each picture. `items` come in the order of [`Self::items`].
    pub fn with_items<U>(&self, items: impl IntoIterator<Item = U>) -> Group<U> {
        let mut items = items.into_iter();
        let classes = self.classes.iter().map(|class| items.by_ref().take(class.len()).collect()).collect();
        Group { name: self.name.clone(), is_generated: self.is_generated, classes }
    }

    pub fn items(&self) -> impl Iterator<Item = &T> + Clone {
        self.classes.iter().flatten()
    }
}

/// "12 classes, 80 pictures".
pub(crate) fn census(groups: &[Group]) -> String {
    let classes: usize = groups.iter().map(|group| group.classes.len()).sum();
    format!("{classes} classes, {} pictures", groups.iter().flat_map(Group::items).count())
}
