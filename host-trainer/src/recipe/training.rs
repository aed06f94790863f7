use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::within;

const MAX_BATCHES: usize = 100_000_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrainingRecipe {
    pub batches: usize,
    pub classes_per_batch: usize,
    pub pictures_per_class: usize,
    /// How many groups a batch's classes are drawn from. With 0, groups are ignored.
    pub groups_per_batch: usize,
    /// The share of the different pairs that are the batch's most alike rather than drawn by chance.
    pub hard_negatives: f64,
    /// The share of the same pairs that are the batch's least alike.
    pub hard_positives: f64,
    /// With `head.use_size`, the share of the different pairs that are one shape in two sizes.
    pub size_twins: f64,
    pub optimizer: OptimizerKind,
    pub learning_rate: f64,
    pub head_learning_rate: f64,
    pub weight_decay: f64,
    /// With AdamW or Muon, the last share of the run, over which the learning rate falls.
    pub decay_share: f64,
    /// With SGD, the momentum at the end of the run.
    pub momentum: f64,
    /// With SGD, the learning rate falls by 1% after every this many batches.
    pub batches_per_epoch: usize,
    pub validate_every: usize,
    /// The run stops after this many validations without a new best. With 0, it never does.
    pub patience: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum OptimizerKind {
    Adamw,
    /// Orthogonalised momentum for the convolutions, and AdamW for the rest.
    Muon,
    Sgd,
}

impl Default for TrainingRecipe {
    fn default() -> Self {
        Self {
            batches: 1000,
            classes_per_batch: 16,
            pictures_per_class: 4,
            groups_per_batch: 1,
            hard_negatives: 0.5,
            hard_positives: 0.0,
            size_twins: 0.15,
            optimizer: OptimizerKind::Adamw,
            learning_rate: 1e-3,
            head_learning_rate: 1e-2,
            weight_decay: 1e-4,
            decay_share: 1.0,
            momentum: 0.9,
            batches_per_epoch: 1000,
            validate_every: 100,
            patience: 0,
        }
    }
}

impl TrainingRecipe {
    /// The most pictures in a batch.
    pub fn pictures(&self) -> usize {
        self.classes_per_batch * self.pictures_per_class
    }

    pub(super) fn check(&self) -> Result<()> {
        within("training.batches", self.batches, 0..=MAX_BATCHES)?;
        within("training.classes_per_batch", self.classes_per_batch, 2..=256)?;
        within("training.pictures_per_class", self.pictures_per_class, 2..=32)?;
        within("training.groups_per_batch", self.groups_per_batch, 0..=self.classes_per_batch / 2)?;
        within("training.hard_negatives", self.hard_negatives, 0.0..=1.0)?;
        within("training.hard_positives", self.hard_positives, 0.0..=1.0)?;
        within("training.size_twins", self.size_twins, 0.0..=0.5)?;
        within("training.learning_rate", self.learning_rate, 0.0..=1.0)?;
        within("training.head_learning_rate", self.head_learning_rate, 0.0..=1.0)?;
        within("training.weight_decay", self.weight_decay, 0.0..=1.0)?;
        within("training.decay_share", self.decay_share, 0.01..=1.0)?;
        within("training.momentum", self.momentum, 0.5..=0.999)?;
        within("training.batches_per_epoch", self.batches_per_epoch, 1..=MAX_BATCHES)?;
        within("training.validate_every", self.validate_every, 1..=MAX_BATCHES)?;
        within("training.patience", self.patience, 0..=MAX_BATCHES)
    }
}
