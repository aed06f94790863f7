use anyhow::{Context, Result, ensure};
use edge_runtime::model::Input;
use serde::{Deserialize, Serialize};

use super::within;

const MAX_DENSE_WEIGHTS: u64 = 100_000_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum TowerRecipe {
    /// Stages of one 3×3 convolution and one pooling, then a dense layer.
    Plain {
        channels: Vec<usize>,
        embedding: usize,
    },
    /// The same, with residual blocks after each pooling.
    Compact {
        channels: Vec<usize>,
        blocks: Vec<usize>,
        embedding: usize,
    },
    Koch(KochRecipe),
    /// ResNet-18 up to one of its four stages.
    Resnet18 {
        /// A name on Hugging Face, or a folder that holds `model.safetensors`. Not needed to go on from earlier weights.
        pretrained: Option<String>,
        stages: usize,
        frozen_stages: usize,
        /// Distorted copies of each picture whose frozen features are kept. With 0, every distortion is new.
        #[serde(default)]
        cached_copies: u64,
    },
}

/// The network of Koch, Zemel and Salakhutdinov (2015). The defaults are the paper's.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct KochRecipe {
    /// A factor on every convolution's channels.
    pub width: f64,
    pub embedding: usize,
    pub fourth_pooling: bool,
    /// The units of a dense layer before the embedding's.
    pub hidden: Option<usize>,
    /// Whether each layer is normalised by its batch in training. Export folds that into the weights.
    /// Unwritten when false, since a checkpoint knows its run by the recipe's text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub normalised: bool,
}

impl Default for KochRecipe {
    fn default() -> Self {
        Self { width: 1.0, embedding: 4096, fourth_pooling: false, hidden: None, normalised: false }
    }
}

impl KochRecipe {
    /// Each convolution's channels and side, and whether a pooling follows it.
    pub fn stages(&self) -> [(usize, usize, bool); 4] {
        [(64.0, 10, true), (128.0, 7, true), (128.0, 4, true), (256.0, 4, self.fourth_pooling)]
            .map(|(channels, side, is_pooled)| ((channels * self.width).round() as usize, side, is_pooled))
    }

    /// The side of the maps that the first dense layer takes.
    pub fn last_side(&self, input_size: u32) -> Result<usize> {
        let after = |size: usize| {
            let stage = |size: usize, (_, side, is_pooled)| {
                Some((size + 1).saturating_sub(side) >> u8::from(is_pooled)).filter(|&size| size > 0)
            };
            self.stages().into_iter().try_fold(size, stage)
        };
        after(input_size as usize).with_context(|| {
            let least = (1..).find(|&size| after(size).is_some()).unwrap_or_default();
            format!("input.size is {input_size}, and Koch's tower needs at least {least}")
        })
    }
}

impl TowerRecipe {
    pub fn cached_copies(&self) -> u64 {
        if let Self::Resnet18 { cached_copies, .. } = self { *cached_copies } else { 0 }
    }

    pub(super) fn check(&self, input: &Input) -> Result<()> {
        match self {
            Self::Plain { channels, embedding } => check_stages(channels, *embedding, input),
            Self::Compact { channels, blocks, embedding } => {
                ensure!(blocks.len() == channels.len(), "tower.blocks needs one number for each of tower.channels");
                blocks.iter().try_for_each(|&count| within("a number in tower.blocks", count, 0..=8))?;
                check_stages(channels, *embedding, input)
            }
            Self::Koch(koch) => {
                within("tower.width", koch.width, 0.02..=4.0)?;
                within("tower.embedding", koch.embedding, 2..=4096)?;
                koch.hidden.iter().try_for_each(|&units| within("tower.hidden", units, 2..=8192))?;
                let (side, [.., (channels, _, _)]) = (koch.last_side(input.size)?, koch.stages());
                check_dense(side * side * channels, koch.hidden.unwrap_or(koch.embedding))
            }
            Self::Resnet18 { stages, frozen_stages, cached_copies, .. } => {
                within("tower.stages", *stages, 1..=4)?;
                within("tower.frozen_stages", *frozen_stages, 0..=*stages)?;
                ensure!(*cached_copies == 0 || *frozen_stages > 0, "tower.cached_copies needs tower.frozen_stages");
                within("tower.cached_copies", *cached_copies, 0..=1000)
            }
        }
    }
}

fn check_stages(channels: &[usize], embedding: usize, input: &Input) -> Result<()> {
    within("the length of tower.channels, at this input.size,", channels.len(), 1..=input.size.ilog2() as usize)?;
    channels.iter().try_for_each(|&width| within("a width in tower.channels", width, 1..=1024))?;
    within("tower.embedding", embedding, 2..=4096)?;
    let side = input.size as usize >> channels.len();
    check_dense(side * side * channels[channels.len() - 1], embedding)
}

fn check_dense(inputs: usize, outputs: usize) -> Result<()> {
    let weights = inputs as u64 * outputs as u64;
    ensure!(
        weights <= MAX_DENSE_WEIGHTS,
        "the dense layer would have {weights} weights; pool more, or lower input.size"
    );
    Ok(())
}
