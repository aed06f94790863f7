//! One run, from a recipe to the files in its output folder.

use std::{
    collections::BTreeMap,
    fmt, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use burn::{module::Module, tensor::Device};
use rand::SeedableRng;
use serde::Serialize;

use crate::{
    Agreement, DeviceChoice, Figures, Random, Rate,
    data::{self, Group, Split, census, generate_stations},
    export::export,
    files,
    network::{Network, weights},
    page,
    random::{Purpose, stream},
    recipe::{DataRecipe, Recipe},
    tell,
    training::{Trainer, Validation},
};

const REPORT_VERSION: u32 = 1;
pub(crate) const MODEL_FILE: &str = "model.onnx";

/// Splits the groups, given those that the recipe names for validation.
type Divide = fn(Vec<Group>, Vec<Group>, &DataRecipe, &mut Random) -> Result<Split>;

/// What to train, and where.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Job {
    /// The recipe file.
    pub recipe: PathBuf,
    /// The folder for the results.
    pub out: PathBuf,
    /// A folder with one sub-folder per class, a zip file of one, or IDX files, in place of the recipe's.
    pub data: Option<PathBuf>,
    /// Where to train.
    pub device: DeviceChoice,
    /// The float weights of an earlier run of the same tower.
    pub start_from: Option<PathBuf>,
}

impl Job {
    /// A job that takes all else from the recipe.
    pub fn new(recipe: PathBuf, out: PathBuf) -> Self {
        Self { recipe, out, data: None, device: DeviceChoice::Auto, start_from: None }
    }

    /// Where the model is written.
    pub fn model_path(&self) -> PathBuf {
        self.out.join(MODEL_FILE)
    }
}

/// What a run measured. It is also written to `report.json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    version: u32,
    /// What it trained on.
    pub device: String,
    /// Pictures and folders that could not be read, and were left out.
    pub unread_inputs: usize,
    /// The weights and biases of the tower and the head.
    pub parameters: usize,
    pub(crate) history: Vec<Validation>,
    /// The exported tower against the trained one.
    pub agreement: Agreement,
    /// The lowest score that names a part.
    pub threshold: f64,
    /// The exported model on the validation classes, which also chose its weights and its threshold.
    pub validation: Figures,
    /// The float tower's accuracy on the same episodes.
    pub float_accuracy: Rate,
    /// The exported model on each group of validation classes.
    pub validation_by_group: BTreeMap<String, Figures>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "tract (int8) against burn (f32): {}", self.agreement)?;
        let (float, int8) = (self.float_accuracy.percent, self.validation.accuracy.percent);
        writeln!(f, "validation accuracy: {float:.2}% in f32, {int8:.2}% in int8")?;
        write!(f, "validation, int8, threshold {:.4}: {}", self.threshold, self.validation)?;
        let groups = self.validation_by_group.iter().filter(|_| self.validation_by_group.len() > 1);
        groups.into_iter().try_for_each(|(name, figures)| write!(f, "\n  {name}: {figures}"))
    }
}

/// Trains a tower and exports it to [`Job::model_path`]. Progress goes to standard error.
pub fn train(job: &Job) -> Result<Report> {
    let recipe = Recipe::read(&job.recipe)?;
    let start = job.start_from.as_ref().map(|path| anyhow::Ok((files::read(path)?, path.display().to_string())));
    let start = start.transpose()?;
    let start = start.as_ref().map(|(bytes, origin)| (&bytes[..], &origin[..]));
    Ok(run(recipe, job.data.as_deref(), start, job.device, &job.out, Split::by_class)?.0)
}

/// `start` is a file of float weights, and its name. Also returns the data, as it was split.
pub(crate) fn run(
    mut recipe: Recipe,
    data: Option<&Path>,
    start: Option<(&[u8], &str)>,
    device: DeviceChoice,
    out: &Path,
    divide: Divide,
) -> Result<(Report, Split)> {
    if let Some(folder) = data {
        recipe.data.folder = Some(std::path::absolute(folder)?);
    }
    ensure!(
        recipe.data.folder.is_some() || recipe.data.generated_stations > 0,
        "there is nothing to train on: give --data FOLDER, with one sub-folder per class"
    );
    // What can fail quickly comes before the pictures are read, and long before they are learned.
    files::require_writable(out)?;
    let recipe_text = toml::to_string(&recipe).context("cannot record the recipe")?;
    let network = Network::build(&recipe, &Device::flex(), &mut stream(recipe.seed, Purpose::Weights, 0))?;
    let (device, description) = device.open(network.largest_tensor(&recipe))?;
    tell(format_args!("training on {description}"));
    let mut network = network.to_device(&device);
    tell(format_args!("the tower and the head have {} parameters", network.parameters()));
    if let Some((bytes, origin)) = start {
        network = weights::load(network, bytes, origin)?;
    }

    let (split, unread_inputs) = load_data(&recipe, divide)?;
    let (weights_path, checkpoint_path) = (&out.join("weights.safetensors"), &out.join("checkpoint.safetensors"));
    let trainer = Trainer { recipe: &recipe, split: &split, device: &device, weights_path, checkpoint_path };
    if start.is_none() {
        network = trainer.warm_start(network);
    }
    let (network, history) = trainer.fit(network)?;

    tell("exporting");
    let exported =
        export(&network, &recipe, &split, &device)
            .inspect_err(|_| drop(fs::remove_file(checkpoint_path)))
            .with_context(|| format!("no model was exported (the float weights are in {})", weights_path.display()))?;
    let report = Report {
        version: REPORT_VERSION,
        device: description,
        unread_inputs,
        parameters: network.parameters(),
        history,
        agreement: exported.agreement,
        threshold: exported.scale.threshold,
        validation: Figures::of(&exported.trials, exported.scale),
        float_accuracy: exported.float_accuracy,
        validation_by_group: exported.by_group,
    };
    files::write_whole(&out.join(MODEL_FILE), &exported.file)?;
    files::write_whole(&out.join("recipe.used.toml"), recipe_text.as_bytes())?;
    files::write_whole(&out.join("report.json"), &serde_json::to_vec_pretty(&report)?)?;
    let page = page::render(&report, &recipe_text, &exported.trials, exported.scale, &split.validation)?;
    files::write_whole(&out.join("report.html"), page.as_bytes())?;
    fs::remove_file(checkpoint_path).ok();
    Ok((report, split))
}

/// The split depends on the seed and the data alone, so that different towers are judged on the same classes.
fn load_data(recipe: &Recipe, divide: Divide) -> Result<(Split, usize)> {
    let load = |path: &Option<PathBuf>| {
        let loaded = path.as_ref().map(|path| data::load(path, &recipe.input)).transpose()?;
        anyhow::Ok(loaded.map(|loaded| (loaded.groups, loaded.unread)).unwrap_or_default())
    };
    let ((mut groups, unread), (held_out, unread_held_out)) =
        (load(&recipe.data.folder)?, load(&recipe.data.validation_folder)?);
    if let Some(folder) = &recipe.data.validation_folder {
        let is_enough = held_out.iter().any(|group| group.classes.len() >= data::MIN_GROUP);
        ensure!(
            is_enough,
            "{}: validation needs at least {} classes of two or more pictures",
            folder.display(),
            data::MIN_GROUP
        );
    }
    let classes: usize = groups.iter().map(|group| group.classes.len()).sum();
    ensure!(
        recipe.data.folder.is_none() || recipe.data.generated_stations == 0 || classes >= data::MIN_GROUP + 2,
        "training needs at least {} classes of two or more pictures beside the generated ones, and there are {classes}",
        data::MIN_GROUP + 2
    );
    if recipe.data.generated_stations > 0 {
        tell(format_args!("generating parts at {} simulated stations", recipe.data.generated_stations));
        groups.extend(generate_stations(recipe));
    }
    let random = &mut Random::seed_from_u64(recipe.seed);
    let mut split = divide(groups, held_out, &recipe.data, random)?;
    split.check_apart()?;
    data::thin(&mut split.validation, random);
    data::thin(&mut split.compared, random);
    tell(format_args!("training: {}; validation: {}", census(&split.training), census(&split.validation)));
    Ok((split, unread + unread_held_out))
}
