//! Everything that decides what outliner a run makes. `docs/recipes.md` lists the keys.

use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::Device;
use edge_runtime::{
    outliner::{MAPS, PLANES, SIDE},
    toml_file,
};
use serde::{Deserialize, Serialize};

use crate::{
    Random,
    device::Largest,
    network::{Conv, Descent, Kernel, Layer, Residual, Stack, Top},
    recipe::{OptimizerKind, TrainingRecipe, first_version, within},
};

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Recipe {
    #[serde(default = "first_version")]
    version: u32,
    pub seed: u64,
    /// At each level. The first has half the window's side, and each further one half of that.
    channels: [usize; 4],
    pub parts: usize,
    pub batches: usize,
    pub windows_per_batch: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
    decay_share: f64,
    pub validate_every: usize,
}

impl Recipe {
    pub fn read(path: &Path) -> Result<Self> {
        let recipe: Self = toml_file::read(path, FORMAT_VERSION)?;
        recipe.check().with_context(|| path.display().to_string())?;
        Ok(recipe)
    }

    fn check(&self) -> Result<()> {
        self.channels.iter().try_for_each(|&width| within("channels", width, 4..=256))?;
        within("parts", self.parts, 1..=100_000)?;
        within("batches", self.batches, 0..=100_000_000)?;
        within("windows_per_batch", self.windows_per_batch, 2..=1024)?;
        within("learning_rate", self.learning_rate, 0.0..=1.0)?;
        within("weight_decay", self.weight_decay, 0.0..=1.0)?;
        within("decay_share", self.decay_share, 0.01..=1.0)?;
        within("validate_every", self.validate_every, 1..=100_000_000)
    }

    pub fn schedule(&self) -> TrainingRecipe {
        let Self { batches, decay_share, .. } = *self;
        TrainingRecipe { batches, decay_share, optimizer: OptimizerKind::Muon, ..TrainingRecipe::default() }
    }

    pub fn largest_tensor(&self) -> Largest {
        let places = self.windows_per_batch * SIDE * SIDE / 4;
        // A tuned kernel lays out all nine places that each one reads.
        let bytes = (places * 9 * self.channels[0].max(PLANES) * size_of::<f32>()) as u64;
        Largest { bytes, what: "one layer's maps of a batch", settings: "windows_per_batch" }
    }

    /// A U-Net whose levels are added, since that stays in bytes.
    pub fn network(&self, device: &Device, random: &mut Random) -> Top {
        let mut conv = |outputs: usize, inputs: usize, side: usize, stride: usize| {
            Conv::normalised(Kernel { stride, ..Kernel::random([outputs, inputs, side], side / 2, random) }, device)
        };
        let mut layers = Vec::new();
        for (level, &width) in self.channels.iter().enumerate().rev() {
            let (inner, above) = (layers, level.checked_sub(1).map_or(PLANES, |above| self.channels[above]));
            layers = vec![Layer::ConvRelu(conv(width, above, 3, 2))];
            if let Some(&below) = self.channels.get(level + 1) {
                layers.push(Layer::ConvRelu(conv(width, width, 3, 1)));
                layers.push(Layer::Descent(Descent { layers: inner, exit: conv(width, below, 1, 1) }));
            }
            // Whose a pixel is, is settled where the maps are small.
            for _ in 0..level.saturating_sub(1) {
                let [first, second] = [(); 2].map(|()| conv(width, width, 3, 1));
                layers.push(Layer::Residual(Residual { first, second, shortcut: None }));
            }
            if level < 2 {
                layers.push(Layer::ConvRelu(conv(width, width, 3, 1)));
            }
        }
        let mut projection = Kernel::normal([4 * MAPS, self.channels[0], 1], 0.1, -2.0, random);
        projection.bias[4 * (MAPS - 1)..].fill(-5.0);
        Top { stack: Stack { layers }, projection: Conv::new(projection, device), ends_in_sigmoid: false }
    }
}
