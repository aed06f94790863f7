//! From a trained network to a checked and calibrated model file.

mod agreement;
mod lower;
pub(crate) mod onnx;
mod quantize;

use std::collections::BTreeMap;

pub use agreement::Agreement;
use anyhow::Result;
use burn::tensor::Device;
use edge_runtime::model::{Calibration, Input, Metadata, Model, Scale, Size, seal};
pub(crate) use lower::lower_maps;
use rand::seq::{IteratorRandom, SliceRandom};

use crate::{
    Episodes, Figures, Random, Rate,
    data::{Group, Orientation, Sample, Split, distort, without_twins},
    evaluation::{Trials, calibration, embed_groups, with_embeddings},
    network::{Maps, Network},
    random::{Purpose, stream},
    recipe::Recipe,
};

/// Ranges are taken from about this many input pixels: 256 pictures at a size of 96, and fewer large ones.
const CALIBRATION_PIXELS: usize = 256 * 96 * 96;
const CHECKED_PICTURES: usize = 128;
/// Tried in turn until the int8 tower agrees. Pictures of few kinds leave channels quiet that other parts then overdrive.
const LEAST_RANGE_SHARES: [f32; 3] = [0.3, 0.7, 1.0];

pub(crate) struct Exported {
    pub file: Vec<u8>,
    pub agreement: Agreement,
    pub scale: Scale,
    /// On all validation classes but generated near twins.
    pub trials: Trials,
    /// The float tower's on the same episodes.
    pub float_accuracy: Rate,
    /// The same for each group; generated stations count as one.
    pub by_group: BTreeMap<String, Figures>,
}

pub(crate) fn export(network: &Network, recipe: &Recipe, split: &Split, device: &Device) -> Result<Exported> {
    let (input, episodes, random) = (recipe.input, &Episodes::default(), &mut stream(recipe.seed, Purpose::Export, 0));
    let count = (CALIBRATION_PIXELS / input.size.pow(2) as usize).clamp(32, 1024);
    // Half are distorted, so that the ranges cover what the tower was taught to cope with.
    let pictures =
        pick(split.training.iter(), count, random).into_iter().enumerate().map(|(at, sample)| match at % 2 {
            0 => input.planes(&sample.crop),
            _ => distort(sample, &input, &recipe.augment, Orientation::default(), random),
        });
    let pictures: Vec<_> = pictures.collect();

    // The threshold must come from the int8 tower, which can only be run as a model: first one with a neutral scale.
    let neutral = Scale::new(1.0, 0.0, 0.5);
    let mut metadata = Metadata::new(input, network.head.for_runtime(), Calibration::new(neutral, neutral));
    let checked = pick(split.validation.iter().chain(&split.compared), CHECKED_PICTURES, random);
    let float = network.embed(&checked, &input, device);
    let attempt = |least_share| {
        let tower = lower::lower(network, Maps::of_pixels(&pictures, &input), least_share);
        let model = Model::from_bytes(&seal(&tower, &metadata), "(being exported)")?;
        let int8: Result<Vec<_>, _> = checked.iter().map(|sample| model.embed(&sample.crop)).collect();
        anyhow::Ok((tower, model, Agreement::check(&float, &int8?)?))
    };
    let [finest, wider @ ..] = LEAST_RANGE_SHARES;
    let (tower, model, agreement) =
        attempt(finest).or_else(|error| wider.into_iter().find_map(|share| attempt(share).ok()).ok_or(error))?;

    // Some near twins look the same from the camera, so a threshold that stopped them would stop most good parts.
    let with_twins = embed_groups(&model, &split.validation)?;
    let groups = without_twins(&with_twins, &split.validation);
    metadata.calibration = calibration::calibrate(&groups, &metadata.head, recipe.head.strangers_passed);
    let scale = metadata.calibration.size_compared;

    let float_groups = with_embeddings(&split.validation, float_views(network, &split.validation, &input, device));
    let float_groups = without_twins(&float_groups, &split.validation);
    let float_accuracy = Trials::play(&float_groups, &metadata.head, Size::Compared, episodes).accuracy();

    let decide = |groups: &[_]| Trials::decide(groups, &metadata.head, Size::Compared, episodes, scale);
    let trials = decide(&groups);
    let (generated, real): (Vec<_>, Vec<_>) = groups.into_iter().partition(|group| group.is_generated);
    let with_twins: Vec<_> = with_twins.into_iter().filter(|group| group.is_generated).collect();
    let by_group = real
        .chunks(1)
        .map(|group| (group[0].name.as_str(), group))
        .chain([("generated", &generated[..]), ("generated, with near twins", &with_twins[..])])
        .filter(|(_, groups)| !groups.is_empty())
        .map(|(name, groups)| (name.to_owned(), Figures::of(&decide(groups), scale)))
        .collect();
    Ok(Exported { file: seal(&tower, &metadata), agreement, scale, trials, float_accuracy, by_group })
}

/// Every sample's float embeddings at all of the input's rotations, end to end.
fn float_views(network: &Network, groups: &[Group], input: &Input, device: &Device) -> Vec<Vec<f32>> {
    let of_group = |group: &Group| {
        let turns: Vec<_> =
            group.items().flat_map(|sample| input.turns(&sample.crop)).map(|turn| input.planes(&turn)).collect();
        network
            .embed_planes(&turns, input, device)
            .chunks(input.rotations as usize)
            .map(<[_]>::concat)
            .collect::<Vec<_>>()
    };
    groups.iter().flat_map(of_group).collect()
}

/// Up to `count` pictures: two thirds real, if there are so many. A few alone would give ranges that clip other parts.
fn pick<'a>(groups: impl Iterator<Item = &'a Group> + Clone, count: usize, random: &mut Random) -> Vec<&'a Sample> {
    let of_kind = |is_generated: bool| {
        groups.clone().filter(move |group| group.is_generated == is_generated).flat_map(Group::items)
    };
    let has_generated = of_kind(true).next().is_some();
    let real = if has_generated { count * 2 / 3 } else { count };
    let mut picked = of_kind(false).sample(random, real);
    let generated = if picked.is_empty() { count } else { count / 3 + real - picked.len() };
    picked.extend(of_kind(true).sample(random, generated));
    picked.shuffle(random);
    picked
}
