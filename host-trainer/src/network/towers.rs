//! The towers that a recipe can name.

use anyhow::Result;
use burn::{module::Param, tensor::Device};
use edge_runtime::model::Input;

use super::{Conv, Kernel, Layer, Pool, Residual, Stack, Top, hub, resnet};
use crate::{
    Random,
    recipe::{KochRecipe, TowerRecipe},
};

const HALVING: Layer = Layer::Pool(Pool { side: 2, padding: 0 });
/// A residual block starts close to passing its input on.
const FIRST_BRANCH_GAIN: f32 = 0.3;
const KOCH_DENSE_DEVIATION: f32 = 0.2;

/// The frozen layers, and those that learn.
pub(super) fn build(tower: &TowerRecipe, input: &Input, device: &Device, random: &mut Random) -> Result<(Stack, Top)> {
    let top = match tower {
        TowerRecipe::Plain { channels, embedding } => compact(channels, &[], *embedding, input, device, random),
        TowerRecipe::Compact { channels, blocks, embedding } => {
            compact(channels, blocks, *embedding, input, device, random)
        }
        TowerRecipe::Koch(recipe) => koch(recipe, input, device, random)?,
        TowerRecipe::Resnet18 { pretrained, stages, frozen_stages, .. } => {
            let mut frozen = match pretrained {
                Some(pretrained) => resnet::load(&hub::find(pretrained)?, *stages, input, device)?,
                None => resnet::untrained(*stages, input, device, random)?,
            };
            let stack = Stack { layers: frozen.split_off(resnet::layers_up_to(*frozen_stages)) };
            let projection = Conv::new(Kernel::sum(resnet::width(*stages), 1), device);
            return Ok((Stack { layers: frozen }, Top { stack, projection, ends_in_sigmoid: false }));
        }
    };
    Ok((Stack { layers: Vec::new() }, top))
}

fn compact(
    channels: &[usize],
    blocks: &[usize],
    embedding: usize,
    input: &Input,
    device: &Device,
    random: &mut Random,
) -> Top {
    let mut conv = |shape: [usize; 3], padding: usize| Conv::normalised(Kernel::random(shape, padding, random), device);
    let (mut layers, mut width) = (Vec::new(), input.channels());
    for (stage, &next) in channels.iter().enumerate() {
        layers.extend([Layer::ConvRelu(conv([next, width, 3], 1)), HALVING]);
        width = next;
        for _ in 0..blocks.get(stage).copied().unwrap_or(0) {
            let (first, mut second) = (conv([width, width, 3], 1), conv([width, width, 3], 1));
            if let Some(norm) = &mut second.norm {
                norm.gamma = Param::from_tensor(norm.gamma.val() * FIRST_BRANCH_GAIN);
            }
            layers.push(Layer::Residual(Residual { first, second, shortcut: None }));
        }
    }
    let projection = conv([embedding, width, input.size as usize >> channels.len()], 0);
    Top { stack: Stack { layers }, projection, ends_in_sigmoid: false }
}

/// The paper's start needs a learning rate for each layer, so the convolutions start as He's. Its dense layer's
/// deviation saturates the sigmoids unless a normalisation follows, so without one that is scaled by the inputs' number.
fn koch(recipe: &KochRecipe, input: &Input, device: &Device, random: &mut Random) -> Result<Top> {
    let layer = |kernel| if recipe.normalised { Conv::normalised(kernel, device) } else { Conv::new(kernel, device) };
    let (mut layers, mut width) = (Vec::new(), input.channels());
    for (outputs, side, is_pooled) in recipe.stages() {
        layers.push(Layer::ConvRelu(layer(Kernel::random([outputs, width, side], 0, random))));
        layers.extend(is_pooled.then_some(HALVING));
        width = outputs;
    }
    let mut dense = |[outputs, inputs, side]: [usize; 3]| {
        let scaled = ((inputs * side * side) as f32).sqrt().recip();
        let deviation = if recipe.normalised { KOCH_DENSE_DEVIATION } else { scaled };
        layer(Kernel::normal([outputs, inputs, side], deviation, 0.5, random))
    };
    let mut side = recipe.last_side(input.size)?;
    if let Some(hidden) = recipe.hidden {
        layers.push(Layer::ConvRelu(dense([hidden, width, side])));
        (width, side) = (hidden, 1);
    }
    Ok(Top { stack: Stack { layers }, projection: dense([recipe.embedding, width, side]), ends_in_sigmoid: true })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::{network::Network, recipe::tests::recipe};

    fn parameters(size: u32, options: &str) -> Result<usize> {
        let recipe = recipe(&format!(
            "input = {{ size = {size}, colour = 'grey', locate = false, rotations = 1 }}\ntower = {{ kind = 'koch'{options} }}"
        ));
        Ok(Network::build(&recipe, &Device::flex(), &mut Random::seed_from_u64(0))?.parameters())
    }

    #[test]
    fn kochs_network_has_the_papers_parameters() {
        assert_eq!(parameters(105, "").unwrap(), 38_951_745);
        assert_eq!(parameters(105, ", normalised = true").unwrap(), 38_951_745);
    }

    #[test]
    fn its_variant_pools_four_times_and_has_two_dense_layers() {
        let convolutions = 101 * 16 + (49 * 16 + 1) * 32 + (16 * 32 + 1) * 32 + (16 * 32 + 1) * 64;
        let options = ", width = 0.25, fourth_pooling = true, hidden = 20, embedding = 10";
        assert_eq!(parameters(105, options).unwrap(), convolutions + (3 * 3 * 64 + 1) * 20 + 21 * 10 + 11);
        assert!(parameters(64, "").unwrap_err().to_string().ends_with("at least 65"));
    }
}
