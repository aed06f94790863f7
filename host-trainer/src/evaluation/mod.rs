//! Measuring an exported model with the code that the board runs.

pub(crate) mod calibration;
mod figures;
pub(crate) mod trials;

use std::path::Path;

use anyhow::{Result, ensure};
use edge_runtime::model::{Features, Metadata, Model, Size};
pub use figures::{Figures, Rate};
use rayon::prelude::*;
use serde::Serialize;
pub(crate) use trials::Trials;

use crate::{
    data::{self, Group, MIN_GROUP},
    tell,
};

/// Which seeded episodes to play.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Episodes {
    /// The classes taught in each. `None` teaches two thirds of a group, and at most 20.
    pub ways: Option<usize>,
    /// The views taught of each class.
    pub shots: usize,
    /// The number of episodes.
    pub count: usize,
}

impl Default for Episodes {
    fn default() -> Self {
        Self { ways: None, shots: 1, count: 600 }
    }
}

/// The outcome of [`evaluate`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The results.
    #[serde(flatten)]
    pub figures: Figures,
    /// Pictures and folders that could not be read, and were left out.
    pub unread_inputs: usize,
}

/// Plays episodes on a folder with one sub-folder per class, a zip file of one, or MNIST's IDX files.
pub fn evaluate(model: &Model, classes: &Path, size: Size, episodes: &Episodes) -> Result<Evaluation> {
    let (metadata, Episodes { ways, shots, count }) = (model.metadata(), *episodes);
    ensure!(ways.is_none_or(|ways| ways >= 2), "an episode needs at least 2 ways");
    ensure!((1..=1000).contains(&shots), "an episode needs from 1 to 1000 shots");
    ensure!((2..=1_000_000).contains(&count), "there must be from 2 to 1000000 episodes");
    let data::Loaded { mut groups, unread } = data::load(classes, &metadata.input)?;
    let (least, before) = (ways.unwrap_or(MIN_GROUP), data::census(&groups));
    groups.iter_mut().for_each(|group| group.classes.retain(|class| class.len() > shots));
    groups.retain(|group| group.classes.len() >= least);
    let need = format!("at least {least} classes of {} or more pictures in one group", shots + 1);
    ensure!(!groups.is_empty(), "{}: these episodes need {need}", classes.display());
    if data::census(&groups) != before {
        tell(format_args!("warning: only {} take part: these episodes need {need}", data::census(&groups)));
    }
    Ok(Evaluation { figures: measure(model, &groups, size, episodes)?, unread_inputs: unread })
}

/// The figures of a station that runs `model`, on groups that suit the episodes.
pub(crate) fn measure(model: &Model, groups: &[Group], size: Size, episodes: &Episodes) -> Result<Figures> {
    let Metadata { head, calibration, .. } = model.metadata();
    let groups = embed_groups(model, groups)?;
    let scale = calibration.scale(size);
    Ok(Figures::of(&Trials::decide(&groups, head, size, episodes, scale), scale))
}

/// Every sample's features as a view, at all of the model's rotations.
pub(crate) fn embed_groups(model: &Model, groups: &[Group]) -> Result<Vec<Group<Features>>> {
    let samples: Vec<_> = groups.iter().flat_map(Group::items).collect();
    let embeddings: Result<Vec<_>, _> = samples.par_iter().map(|sample| model.embed_turns(&sample.crop)).collect();
    Ok(with_embeddings(groups, embeddings?))
}

/// The groups with features in place of their samples, given each sample's embeddings in order.
pub(crate) fn with_embeddings(groups: &[Group], embeddings: Vec<Vec<f32>>) -> Vec<Group<Features>> {
    let samples = groups.iter().flat_map(Group::items);
    let mut features =
        embeddings.into_iter().zip(samples).map(|(embeddings, sample)| Features::new(embeddings, sample.size));
    groups.iter().map(|group| group.with_items(&mut features)).collect()
}
