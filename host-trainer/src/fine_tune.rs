//! Teaching the built-in tower a plant's own parts.

use std::{fmt, path::PathBuf};

use anyhow::{Result, ensure};
use edge_runtime::model::{Model, Size};
use serde::Serialize;

use crate::{
    DeviceChoice, Episodes, Figures,
    data::Split,
    evaluation::measure,
    files,
    recipe::Recipe,
    run::{MODEL_FILE, run},
};

static WEIGHTS: &[u8] = include_bytes!("../../models/parts.safetensors");
const RECIPE: &str = include_str!("../../models/fine-tune.toml");
const COMPARISON_VERSION: u32 = 1;

/// What to fine-tune on, and where.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FineTuning {
    /// A folder with one sub-folder per class, or a zip file of one.
    pub data: PathBuf,
    /// The folder for the results.
    pub out: PathBuf,
    /// In place of `models/fine-tune.toml`.
    pub recipe: Option<PathBuf>,
    /// Where to train.
    pub device: DeviceChoice,
}

impl FineTuning {
    /// With the built-in recipe.
    pub fn new(data: PathBuf, out: PathBuf) -> Self {
        Self { data, out, recipe: None, device: DeviceChoice::Auto }
    }

    /// Where the model is written.
    pub fn model_path(&self) -> PathBuf {
        self.out.join(MODEL_FILE)
    }
}

/// Both int8 towers on the same episodes of the plant's classes that were held out. Also written to `comparison.json`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    version: u32,
    /// The number of classes held out.
    pub classes: usize,
    /// The built-in tower.
    pub before: Figures,
    /// The fine-tuned one. These classes chose neither its weights nor its threshold.
    pub after: Figures,
    /// Pictures and folders that could not be read, and were left out.
    pub unread_inputs: usize,
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { classes, before, after, .. } = self;
        writeln!(
            f,
            "on {classes} of your classes that neither training nor validation saw:\nbefore: {before}\nafter:  {after}"
        )?;
        let merit = |figures: &Figures| figures.accuracy.percent + figures.auroc.unwrap_or_default();
        f.write_str(match merit(after) - merit(before) > before.accuracy.plus_minus + after.accuracy.plus_minus {
            true => "the new tower does better on these; check it on other pictures before it runs a line",
            false => "the new tower is not clearly better on these; keep the built-in one unless other pictures say otherwise",
        })
    }
}

/// Trains on from the built-in tower's float weights, and exports to [`FineTuning::model_path`].
pub fn fine_tune(job: &FineTuning) -> Result<Comparison> {
    let recipe = job.recipe.as_deref().map_or_else(|| Ok(toml::from_str(RECIPE)?), Recipe::read)?;
    let built_in = Model::built_in()?;
    let mut input = built_in.metadata().input;
    input.rotations = recipe.input.rotations;
    ensure!(recipe.input == input, "to fine-tune, [input] must be that of the built-in tower, but for its rotations");
    let start = Some((WEIGHTS, "the built-in tower"));
    let (report, split) = run(recipe, Some(&job.data), start, job.device, &job.out, Split::with_comparison)?;

    let held_out = split.compared;
    let figures = |model: &Model| measure(model, &held_out, Size::Compared, &Episodes::default());
    let comparison = Comparison {
        version: COMPARISON_VERSION,
        classes: held_out.iter().map(|group| group.classes.len()).sum(),
        before: figures(&built_in)?,
        after: figures(&Model::load(&job.model_path())?)?,
        unread_inputs: report.unread_inputs,
    };
    files::write_whole(&job.out.join("comparison.json"), &serde_json::to_vec_pretty(&comparison)?)?;
    Ok(comparison)
}
