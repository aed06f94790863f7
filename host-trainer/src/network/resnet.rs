//! Pretrained ResNet-18, from a safetensors file with timm's and torchvision's names.

use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::Device;
use edge_runtime::model::Input;
use safetensors::SafeTensors;

use super::{Conv, Kernel, Layer, PIXEL_SPREAD, PIXEL_ZERO, Pool, Residual, weights::floats};
use crate::{Random, files};

pub(crate) const IMAGENET_MEAN: [f32; 3] = [0.485, 0.456, 0.406];
pub(crate) const IMAGENET_DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
const NORM_EPSILON: f32 = 1e-5;

/// The channels that a stage, from 1 to 4, puts out.
pub(super) fn width(stage: usize) -> usize {
    32 << stage
}

/// The number of layers in the first `stages` stages. The stem counts with the first.
pub(super) fn layers_up_to(stages: usize) -> usize {
    if stages == 0 { 0 } else { 2 + 2 * stages }
}

/// Normalisations are folded in, which trains faster and keeps ImageNet's statistics whatever is in a batch.
pub(super) fn load(path: &Path, stages: usize, input: &Input, device: &Device) -> Result<Vec<Layer>> {
    let bytes = files::read(path)?;
    let read = || {
        let file = SafeTensors::deserialize(&bytes)?;
        layers(stages, input, device, |conv, norm, [outputs, inputs, side]| {
            let weights = floats(&file, &format!("{conv}.weight"), &[outputs, inputs, side, side])?;
            let mut kernel = Kernel { weights, bias: vec![0.0; outputs], side, stride: 1, padding: side / 2 };
            let statistic = |name: &str| floats(&file, &format!("{norm}.{name}"), &[outputs]);
            let statistics =
                [statistic("weight")?, statistic("bias")?, statistic("running_mean")?, statistic("running_var")?];
            kernel.fold(statistics, NORM_EPSILON);
            Ok(kernel)
        })
    };
    read().with_context(|| format!("{} does not hold ResNet-18 weights", path.display()))
}

pub(super) fn untrained(stages: usize, input: &Input, device: &Device, random: &mut Random) -> Result<Vec<Layer>> {
    layers(stages, input, device, |_, _, shape| Ok(Kernel::random(shape, shape[2] / 2, random)))
}

/// `named` gives the kernel of a convolution and its normalisation, from their names and its outputs, inputs and side.
fn layers(
    stages: usize,
    input: &Input,
    device: &Device,
    mut named: impl FnMut(&str, &str, [usize; 3]) -> Result<Kernel>,
) -> Result<Vec<Layer>> {
    let mut kernel = |conv: &str, norm: &str, shape, stride| anyhow::Ok(Kernel { stride, ..named(conv, norm, shape)? });
    let stem = for_our_pixels(&kernel("conv1", "bn1", [width(1), 3, 7], 2)?, input.channels());
    let mut layers = vec![Layer::ConvRelu(Conv::new(stem, device)), Layer::Pool(Pool { side: 3, padding: 1 })];
    for (stage, block) in (1..=stages).flat_map(|stage| [(stage, 0), (stage, 1)]) {
        let mut conv = |conv: &str, norm: &str, shape: [usize; 3], stride: usize| {
            let [conv, norm] = [conv, norm].map(|name| format!("layer{stage}.{block}.{name}"));
            kernel(&conv, &norm, shape, stride).map(|kernel| Conv::new(kernel, device))
        };
        let (outputs, stride) = (width(stage), if stage > 1 && block == 0 { 2 } else { 1 });
        let inputs = outputs / stride;
        layers.push(Layer::Residual(Residual {
            first: conv("conv1", "bn1", [outputs, inputs, 3], stride)?,
            second: conv("conv2", "bn2", [outputs, outputs, 3], 1)?,
            shortcut: (stride == 2)
                .then(|| conv("downsample.0", "downsample.1", [outputs, inputs, 1], 2))
                .transpose()?,
        }));
    }
    Ok(layers)
}

/// Folds ImageNet's normalisation into the first kernel. For grey input, its three colours are added up.
fn for_our_pixels(stem: &Kernel, channels: usize) -> Kernel {
    let area = stem.side * stem.side;
    let mut adapted = Kernel { weights: vec![0.0; stem.bias.len() * channels * area], ..stem.clone() };
    for (at, weight) in stem.weights.iter().enumerate() {
        let (output, colour) = (at / (3 * area), at / area % 3);
        let weight = weight / IMAGENET_DEVIATION[colour];
        adapted.weights[(output * channels + colour % channels) * area + at % area] += weight * PIXEL_SPREAD / 255.0;
        adapted.bias[output] += weight * (f32::from(PIXEL_ZERO) / 255.0 - IMAGENET_MEAN[colour]);
    }
    adapted
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn the_adapted_stem_answers_bytes_as_the_original_answers_normalised_pixels() {
        let stem = Kernel::random([2, 3, 1], 0, &mut Random::seed_from_u64(0));
        let apply = |kernel: &Kernel, pixel: &[f32]| {
            kernel.weights[pixel.len()..].iter().zip(pixel).map(|(weight, level)| weight * level).sum::<f32>()
                + kernel.bias[1]
        };
        for bytes in [&[10.0, 200.0, 90.0][..], &[77.0]] {
            let original =
                [0, 1, 2].map(|c| (bytes[c % bytes.len()] / 255.0 - IMAGENET_MEAN[c]) / IMAGENET_DEVIATION[c]);
            let ours: Vec<f32> = bytes.iter().map(|byte| (byte - 128.0) / 64.0).collect();
            assert!((apply(&for_our_pixels(&stem, bytes.len()), &ours) - apply(&stem, &original)).abs() < 1e-5);
        }
    }
}
