//! A recipe: everything that decides what a run makes. `docs/recipes.md` lists the keys.

mod objective;
mod tower;
mod training;

use std::{
    fmt::Display,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use edge_runtime::{model::Input, toml_file};
pub(crate) use objective::{MarginRecipe, Measure, ObjectiveRecipe};
use serde::{Deserialize, Serialize};
pub(crate) use tower::{KochRecipe, TowerRecipe};
pub(crate) use training::{OptimizerKind, TrainingRecipe};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    #[serde(default = "first_version")]
    version: u32,
    #[serde(default)]
    pub seed: u64,
    pub input: Input,
    pub tower: TowerRecipe,
    #[serde(default)]
    pub objective: ObjectiveRecipe,
    #[serde(default)]
    pub head: HeadRecipe,
    #[serde(default)]
    pub data: DataRecipe,
    #[serde(default)]
    pub augment: AugmentRecipe,
    #[serde(default)]
    pub training: TrainingRecipe,
}

pub(crate) fn first_version() -> u32 {
    1
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HeadRecipe {
    pub use_size: bool,
    /// The share of validation strangers that the threshold lets pass.
    pub strangers_passed: f64,
}

impl Default for HeadRecipe {
    fn default() -> Self {
        Self { use_size: false, strangers_passed: 0.02 }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DataRecipe {
    pub folder: Option<PathBuf>,
    /// Classes to validate on, in place of a share of the others.
    pub validation_folder: Option<PathBuf>,
    pub validation_share: f64,
    /// Groups that are held out whole.
    pub validation_groups: Vec<String>,
    pub generated_stations: usize,
    /// The share of batches drawn from generated stations, where there is also a folder.
    pub generated_share: f64,
    /// The share of generated stations whose parts are all of one material.
    pub alike_share: f64,
}

impl Default for DataRecipe {
    fn default() -> Self {
        Self {
            folder: None,
            validation_folder: None,
            validation_share: 0.2,
            validation_groups: Vec::new(),
            generated_stations: 0,
            generated_share: 0.5,
            alike_share: 0.0,
        }
    }
}

/// Each is the largest change, either way.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AugmentRecipe {
    /// In degrees.
    pub rotation: f32,
    pub scale: f32,
    pub shear: f32,
    /// As a share of the side.
    pub shift: f32,
    /// As a share of the side.
    pub elastic: f32,
    /// The chance that a picture gets each one of the distortions above.
    pub chance: f64,
    /// The most that dark strokes are widened by, as a share of the side.
    pub stroke: f32,
    pub stroke_chance: f64,
    pub light: f32,
    /// The largest deviation of a Gaussian blur, in pixels.
    pub blur: f32,
    /// The largest deviation of a pixel's noise, as a share of white.
    pub noise: f32,
    /// Each class's three quarter turns count as new classes.
    pub turned_classes: bool,
    /// So do their mirror images.
    pub mirrored_classes: bool,
}

impl Default for AugmentRecipe {
    fn default() -> Self {
        Self {
            rotation: 10.0,
            scale: 0.1,
            shear: 0.1,
            shift: 0.05,
            elastic: 0.0,
            chance: 1.0,
            stroke: 0.0,
            stroke_chance: 0.5,
            light: 0.0,
            blur: 0.0,
            noise: 0.0,
            turned_classes: false,
            mirrored_classes: false,
        }
    }
}

impl Recipe {
    /// Reads and checks a recipe. Its relative paths start at its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let mut recipe: Self = toml_file::read(path, FORMAT_VERSION)?;
        recipe.check().with_context(|| path.display().to_string())?;
        let home = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        recipe.data.folder = recipe.data.folder.map(|folder| home.join(folder));
        recipe.data.validation_folder = recipe.data.validation_folder.map(|folder| home.join(folder));
        if let TowerRecipe::Resnet18 { pretrained: Some(pretrained), .. } = &mut recipe.tower
            && home.join(&pretrained).is_dir()
        {
            *pretrained = home.join(&pretrained).display().to_string();
        }
        Ok(recipe)
    }

    fn check(&self) -> Result<()> {
        let Self { input, tower, objective, head, data, augment, training, .. } = self;
        input.check().map_err(|reason| anyhow!(reason))?;
        tower.check(input)?;
        objective.check()?;
        within("head.strangers_passed", head.strangers_passed, 0.0..=0.5)?;
        within("data.validation_share", data.validation_share, 0.0..=0.5)?;
        within("data.alike_share", data.alike_share, 0.0..=1.0)?;
        within("data.generated_stations", data.generated_stations, 0..=10_000)?;
        within("data.generated_share", data.generated_share, 0.0..=1.0)?;
        within("augment.rotation", augment.rotation, 0.0..=180.0)?;
        within("augment.scale", augment.scale, 0.0..=0.5)?;
        within("augment.shear", augment.shear, 0.0..=0.5)?;
        within("augment.shift", augment.shift, 0.0..=0.5)?;
        within("augment.light", augment.light, 0.0..=0.9)?;
        within("augment.elastic", augment.elastic, 0.0..=0.2)?;
        within("augment.chance", augment.chance, 0.0..=1.0)?;
        within("augment.stroke", augment.stroke, 0.0..=0.3)?;
        within("augment.stroke_chance", augment.stroke_chance, 0.0..=1.0)?;
        within("augment.blur", augment.blur, 0.0..=8.0)?;
        within("augment.noise", augment.noise, 0.0..=0.5)?;
        ensure!(
            !augment.turned_classes || input.rotations == 1,
            "augment.turned_classes makes a turned part another class, so it needs input.rotations = 1"
        );
        training.check()
    }
}

pub(crate) fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    ensure!(range.contains(&value), "{key} is {value}; it must be from {} to {}", range.start(), range.end());
    Ok(())
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A small recipe, with some of its tables replaced.
    pub fn recipe(changes: &str) -> Recipe {
        let small = "input = { size = 16, colour = 'grey', locate = false, rotations = 1 }
            tower = { kind = 'plain', channels = [4], embedding = 4 }";
        let [mut table, changes] = [small, changes].map(|text| toml::from_str::<toml::Table>(text).unwrap());
        table.extend(changes);
        table.try_into().unwrap()
    }

    #[test]
    fn the_shipped_recipes_are_valid_and_the_parts_recipe_matches_the_built_in_model() {
        let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../models");
        assert_eq!(Recipe::read(&models.join("starter.toml")).unwrap().training.batches, 100);
        for name in ["fine-tune.toml", "omniglot.toml", "koch.toml", "koch-cpu.toml", "ablation.toml"] {
            Recipe::read(&models.join(name)).unwrap();
        }
        let parts = Recipe::read(&models.join("parts.toml")).unwrap();
        assert_eq!(parts.input, edge_runtime::model::Model::built_in().unwrap().metadata().input);
    }
}
