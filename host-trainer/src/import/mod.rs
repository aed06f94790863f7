//! Making a model of a float ONNX network that was trained elsewhere.

mod foreign;
mod wrap;

use std::{fmt, fs, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use edge_runtime::model::{Calibration, Features, Head, Input, Metadata, Model, Scale, Size, seal};
use foreign::Foreign;
use rand::SeedableRng;

use crate::{
    Episodes, Figures, Random,
    data::{self, Group, MIN_GROUP, census},
    evaluation::{Trials, calibration, embed_groups},
    files,
    network::{IMAGENET_DEVIATION, IMAGENET_MEAN},
    recipe::HeadRecipe,
    run::MODEL_FILE,
    tell,
};

/// Each is a run of the network for every view, and such networks are slow.
const DEFAULT_ROTATIONS: u32 = 4;
/// The head is scaled so that two classes lie this far apart on average, as with a trained one.
const MEAN_DISTANCE: f32 = 4.0;
/// The first of these that does best is taken, so size counts only where it helps.
const SIZE_WEIGHTS: [f32; 6] = [0.0, 1.0, 2.0, 4.0, 8.0, 16.0];

/// A network to import, and how it takes its pictures.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Import {
    /// A float ONNX file from `[1, channels, size, size]` to an embedding.
    pub onnx: PathBuf,
    /// The classes that set the threshold: a folder with one sub-folder per class, or a zip file of one.
    pub data: PathBuf,
    /// The folder for the model.
    pub out: PathBuf,
    /// The input's side, where the file leaves it open.
    pub size: Option<u32>,
    /// The network takes `(level − mean) / deviation`, with levels from 0 to 1. One value, or one for each channel.
    pub mean: Vec<f32>,
    /// See `mean`.
    pub deviation: Vec<f32>,
    /// The name of the output that is the embedding, where several could be.
    pub output: Option<String>,
    /// Whether to crop to the part. Otherwise the whole picture is used.
    pub locate: bool,
    /// At how many rotations each view is embedded.
    pub rotations: u32,
}

impl Import {
    /// With ImageNet's normalisation.
    pub fn new(onnx: PathBuf, data: PathBuf, out: PathBuf) -> Self {
        let [mean, deviation] = [IMAGENET_MEAN, IMAGENET_DEVIATION].map(Vec::from);
        Self { onnx, data, out, size: None, mean, deviation, output: None, locate: true, rotations: DEFAULT_ROTATIONS }
    }

    /// Where the model is written.
    pub fn model_path(&self) -> PathBuf {
        self.out.join(MODEL_FILE)
    }
}

/// The outcome of [`import`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Imported {
    /// The lowest score that names a part.
    pub threshold: f64,
    /// The model on the classes that set its threshold.
    pub figures: Figures,
    /// Pictures and folders that could not be read, and were left out.
    pub unread_inputs: usize,
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "on the classes that set the threshold, {:.4}: {}", self.threshold, self.figures)
    }
}

/// Gives a network a cosine head, calibrates that on a folder, and writes both to [`Import::model_path`].
pub fn import(job: &Import) -> Result<Imported> {
    files::require_writable(&job.out)?;
    let (tower, model) = open(job).with_context(|| format!("cannot import {}", job.onnx.display()))?;
    let Metadata { input, head, .. } = model.metadata();
    let data::Loaded { mut groups, unread } = data::load(&job.data, input)?;
    groups.retain(|group| group.classes.len() >= MIN_GROUP);
    let need = format!("at least {MIN_GROUP} classes of two or more pictures");
    ensure!(!groups.is_empty(), "{}: calibrating needs {need}", job.data.display());
    data::thin(&mut groups, &mut Random::seed_from_u64(0));
    tell(format_args!("embedding {} at {} rotations", census(&groups), input.rotations));
    let groups = embed_groups(&model, &groups)?;

    let head = fit_head(&groups, head)?;
    let calibration = calibration::calibrate(&groups, &head, HeadRecipe::default().strangers_passed);
    let scale = calibration.size_compared;
    let figures = Figures::of(&Trials::decide(&groups, &head, Size::Compared, &Episodes::default(), scale), scale);
    files::write_whole(&job.model_path(), &seal(&tower, &Metadata::new(*input, head, calibration)))?;
    Ok(Imported { threshold: scale.threshold, figures, unread_inputs: unread })
}

/// The network as a tower, and a model of that without a calibration.
fn open(job: &Import) -> Result<(Vec<u8>, Model)> {
    let network = Foreign::read(&job.onnx)?;
    let (channels, size) = network.picture(job.size)?;
    let colour = if channels == 1 { "grey" } else { "rgb" };
    let input = serde_json::json!({ "size": size, "colour": colour, "locate": job.locate, "rotations": job.rotations });
    let input: Input = serde_json::from_value(input)?;
    input.check().map_err(|reason| anyhow!(reason))?;
    let normalisation = wrap::Normalisation::new(&job.mean, &job.deviation, channels)?;
    let embedding = network.embedding(&input, job.output.as_deref())?;
    tell(format_args!(
        "{size}×{size} {colour}, {normalisation}, to {} values in {:?}",
        embedding.dimensions, embedding.name
    ));

    let head = Head::Cosine { dimensions: embedding.dimensions, weight: 1.0, bias: 0.0, size_weight: 0.0 };
    let (tower, neutral) = (wrap::as_tower(network, &input, &normalisation, &embedding), Scale::new(1.0, 0.0, 0.5));
    // Through a file, so that what a station would refuse is refused before the pictures are embedded.
    let folder = tempfile::tempdir_in(&job.out)?;
    let path = folder.path().join(MODEL_FILE);
    fs::write(&path, seal(&tower, &Metadata::new(input, head, Calibration::new(neutral, neutral))))
        .with_context(|| format!("cannot write to {}", job.out.display()))?;
    Ok((tower, Model::load(&path)?))
}

/// `plain` gives the negative of the cosine distance.
fn fit_head(groups: &[Group<Features>], plain: &Head) -> Result<Head> {
    let play = |head: &Head| Trials::play(groups, head, Size::Compared, &Episodes::default());
    let rivals: Vec<f32> = play(plain).familiar.iter().filter_map(|trial| Some(-trial.pair?[1])).collect();
    let distance = rivals.iter().sum::<f32>() / rivals.len() as f32;
    ensure!(
        distance > 1e-6,
        "the network gives every picture the same embedding; check --mean, --std and --output, and that the pictures differ"
    );
    let candidates = SIZE_WEIGHTS.map(|size_weight| {
        let (dimensions, weight) = (plain.dimensions(), MEAN_DISTANCE / distance);
        let head = Head::Cosine { dimensions, weight, bias: MEAN_DISTANCE / 2.0, size_weight };
        let trials = play(&head);
        (trials.accuracy().percent + trials.auroc(), head)
    });
    let [first, others @ ..] = candidates;
    Ok(others.into_iter().fold(first, |best, other| if other.0 > best.0 { other } else { best }).1)
}
