//! The Siamese network in burn: one tower, applied to both pictures of a pair, and a head.

mod audit;
mod footprint;
mod head;
mod hub;
mod layers;
mod maps;
mod resnet;
mod towers;
pub(crate) mod weights;

use anyhow::Result;
#[cfg(all(test, feature = "wgpu"))]
pub(crate) use audit::gradients_of;
use burn::{
    module::Module,
    optim::GradientsParams,
    tensor::{Device, Gradients, Tensor, activation::sigmoid},
};
use edge_runtime::model::Input;
pub(crate) use head::Comparison;
pub(crate) use layers::{Conv, Descent, Kernel, Layer, Pool, Residual};
pub(crate) use maps::{Maps, PIXEL_SPREAD, PIXEL_ZERO};
pub(crate) use resnet::{IMAGENET_DEVIATION, IMAGENET_MEAN};

use crate::{Random, data::Sample, recipe::Recipe};

/// Outside training, pictures of about this many pixels in all are embedded at once.
const CHUNK_PIXELS: usize = 1 << 19;

#[derive(Module, Debug)]
pub(crate) struct Network {
    pub frozen: Stack,
    pub top: Top,
    pub head: Comparison,
}

#[derive(Module, Debug)]
pub(crate) struct Stack {
    pub layers: Vec<Layer>,
}

impl Stack {
    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.layers.iter().fold(input, |input, layer| layer.forward(input))
    }

    /// The layers' output outside training.
    pub fn infer(&self, input: Maps, device: &Device) -> Maps {
        if self.layers.is_empty() {
            return input;
        }
        Maps::of_tensor(self.forward(input.into_tensor(device)))
    }
}

/// The part of the tower that learns.
#[derive(Module, Debug)]
pub(crate) struct Top {
    pub stack: Stack,
    /// Averaged over its positions, this is the embedding. As wide as its input, it is a dense layer.
    pub projection: Conv,
    /// Otherwise the embedding is scaled to unit length.
    pub ends_in_sigmoid: bool,
}

/// The gradients of one loss.
pub(crate) struct Slopes {
    pub tower: GradientsParams,
    /// Those of whatever else the loss was computed from.
    pub others: Gradients,
}

impl Top {
    /// The projection's output to embeddings, `[batch, dimensions]`.
    fn finish(&self, projected: Tensor<4>) -> Tensor<2> {
        let embeddings = projected.flatten::<3>(2, 3).mean_dim(2).flatten::<2>(1, 2);
        if self.ends_in_sigmoid { sigmoid(embeddings) } else { unit_rows(embeddings) }
    }

    /// The frozen layers' output to embeddings, outside training.
    fn infer(&self, input: Maps, device: &Device) -> Tensor<2> {
        self.finish(self.project(input, device))
    }

    pub fn project(&self, input: Maps, device: &Device) -> Tensor<4> {
        self.forward(input.into_tensor(device))
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.projection.forward(self.stack.forward(input))
    }

    /// Moves the mean embedding of some batches to 0. Rectified features otherwise all point much the same way.
    pub fn centre(&mut self, batches: impl Iterator<Item = Maps>, device: &Device) {
        let of_batch = |input| self.project(input, device).swap_dims(0, 1).flatten::<2>(1, 3).mean_dim(1);
        let mean = Tensor::cat(batches.map(of_batch).collect(), 1).mean_dim(1).flatten::<1>(0, 1);
        self.projection.bias = self.projection.bias.clone().map(|bias| bias - mean);
    }

    /// Takes the frozen layers' output to embeddings, and differentiates their `loss`.
    /// The normalisations' running statistics follow the batch; the weights stay as they are.
    pub fn differentiate(&mut self, input: Maps, device: &Device, loss: impl FnOnce(Tensor<2>) -> Tensor<1>) -> Slopes {
        let live = self.clone().train();
        let mut others = loss(live.finish(live.forward(input.into_tensor(device).autodiff()))).backward();
        let tower = GradientsParams::from_module(&mut others, &live);
        *self = live.valid();
        Slopes { tower, others }
    }

    /// The same for a loss of the projection's output itself, whose gradient `slope` gives.
    pub fn follow(&mut self, input: Maps, device: &Device, slope: impl FnOnce(Maps) -> Maps) -> GradientsParams {
        let live = self.clone().train();
        let projected = live.forward(input.into_tensor(device).autodiff());
        let slope = slope(Maps::of_tensor(projected.clone().inner())).into_tensor(device).autodiff();
        let gradients = GradientsParams::from_module(&mut (projected * slope).sum().backward(), &live);
        *self = live.valid();
        gradients
    }
}

impl Network {
    pub fn build(recipe: &Recipe, device: &Device, random: &mut Random) -> Result<Self> {
        let (frozen, top) = towers::build(&recipe.tower, &recipe.input, device, random)?;
        let head =
            Comparison::new(recipe.objective.measure(), top.projection.outputs(), recipe.head.use_size, device, random);
        Ok(Self { frozen, top, head })
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.frozen.layers.iter().chain(&self.top.stack.layers)
    }

    /// The weights and biases of the tower and the head, as the board runs them.
    pub fn parameters(&self) -> usize {
        let convs = self.layers().flat_map(Layer::convs).chain([&self.top.projection]);
        convs.map(Conv::parameters).sum::<usize>() + self.head.parameters()
    }

    /// The float tower's embedding of each picture, given as [`Input::planes`].
    pub fn embed_planes(&self, pictures: &[Vec<u8>], input: &Input, device: &Device) -> Vec<Vec<f32>> {
        let embed =
            |chunk: &[Vec<u8>]| rows(self.top.infer(self.frozen.infer(Maps::of_pixels(chunk, input), device), device));
        pictures.chunks(pictures_at_once(input)).flat_map(embed).collect()
    }

    /// The float tower's embedding of each sample.
    pub fn embed(&self, samples: &[&Sample], input: &Input, device: &Device) -> Vec<Vec<f32>> {
        self.embed_planes(&samples.iter().map(|sample| input.planes(&sample.crop)).collect::<Vec<_>>(), input, device)
    }
}

fn pictures_at_once(input: &Input) -> usize {
    CHUNK_PIXELS / input.size.pow(2) as usize
}

/// Each row scaled to unit length.
pub(crate) fn unit_rows(matrix: Tensor<2>) -> Tensor<2> {
    matrix.clone() / (matrix.square().sum_dim(1) + 1e-12).sqrt()
}

pub(crate) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec_as().expect("a float tensor converts to f32")
}

pub(crate) fn rows(matrix: Tensor<2>) -> Vec<Vec<f32>> {
    let [_, columns] = matrix.dims();
    values(matrix).chunks(columns).map(<[f32]>::to_vec).collect()
}
