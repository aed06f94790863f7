//! The layers' forward and backward passes on the CPU.
//!
//! burn's CPU backend spends most of a step rearranging tensors. These passes keep the channels last throughout, so that
//! nearly all time goes into matrix products. burn still holds the weights and differentiates the objective, and its
//! own passes, which a GPU runs, are the reference that these are tested against.

mod dense;
mod filter;
mod norm;
mod pool;
mod product;
#[cfg(test)]
pub(crate) mod tests;

use std::rc::Rc;

use burn::{
    module::Param,
    optim::GradientsParams,
    tensor::{Tensor, TensorData},
};
use dense::Dense;
use filter::Filter;

use super::{Conv, Descent, Kernel, Layer, Maps, Pool, Residual, Top};

/// Takes the gradient of a step's output, records those of its weights, and returns that of its input if it is wanted.
type Backward<'a> = Box<dyn FnOnce(Maps, &mut GradientsParams) -> Option<Maps> + 'a>;

/// A kernel without its bias.
trait Linear {
    fn apply(&self, input: &Maps) -> Maps;

    /// The gradient of the weights, in a [`Kernel`]'s order, given that of the output.
    fn weight_gradient(&self, input: &Maps, gradient: &Maps) -> Vec<f32>;

    /// The gradient of an input `side` wide, given that of the output.
    fn input_gradient(&self, side: usize, gradient: &Maps) -> Maps;
}

/// A kernel in the form that suits `input`, and its bias.
fn prepare(kernel: Kernel, input: &Maps) -> (Box<dyn Linear>, Vec<f32>) {
    let bias = kernel.bias.clone();
    let is_dense = kernel.side == input.side && kernel.padding == 0;
    (if is_dense { Box::new(Dense(kernel)) } else { Box::new(Filter::new(&kernel)) }, bias)
}

/// A convolution outside training.
pub(crate) fn convolve(conv: &Conv, input: &Maps) -> Maps {
    let (filter, bias) = prepare(conv.kernel(), input);
    filter.apply(input).scale_channels(&vec![1.0; bias.len()], &bias)
}

/// A pooling outside training.
pub(crate) fn pool(pool: &Pool, input: &Maps) -> Maps {
    pool::maxima(pool, input).0
}

/// A layer outside training.
pub(super) fn infer(layer: &Layer, input: Maps) -> Maps {
    match layer {
        Layer::ConvRelu(conv) => convolve(conv, &input).map(relu),
        Layer::Pool(layer) => pool(layer, &input),
        Layer::Residual(Residual { first, second, shortcut }) => {
            let branch = convolve(second, &convolve(first, &input).map(relu));
            let shortcut = shortcut.iter().fold(input, |input, conv| convolve(conv, &input));
            branch.zip_map(&shortcut, |a, b| relu(a + b))
        }
        Layer::Descent(Descent { layers, exit }) => {
            let coarse = convolve(exit, &layers.iter().fold(input.clone(), |input, layer| infer(layer, input)));
            coarse.enlarged().zip_map(&input, |a, b| relu(a + b))
        }
    }
}

/// A training pass: the projection's output, and the way from its gradient to those of the weights.
pub(super) fn train(top: &Top, input: Maps) -> (Maps, impl FnOnce(Maps) -> GradientsParams) {
    let (output, backward) = train_chain(&top.stack.layers, &top.projection, Rc::new(input), false);
    (output, move |gradient| {
        let mut gradients = GradientsParams::new();
        backward(gradient, &mut gradients);
        gradients
    })
}

fn train_chain<'a>(layers: &'a [Layer], last: &'a Conv, mut maps: Rc<Maps>, wants_input: bool) -> (Maps, Backward<'a>) {
    let mut tape = Vec::new();
    for layer in layers {
        let (output, backward) = train_layer(layer, maps, wants_input || !tape.is_empty());
        maps = output;
        tape.push(backward);
    }
    let (output, backward) = train_conv(last, maps, wants_input || !tape.is_empty());
    tape.push(backward);
    let backward = move |gradient, gradients: &mut GradientsParams| {
        tape.into_iter().rev().try_fold(gradient, |gradient, backward| backward(gradient, gradients))
    };
    (output, Box::new(backward))
}

fn train_layer(layer: &Layer, input: Rc<Maps>, wants_input: bool) -> (Rc<Maps>, Backward<'_>) {
    match layer {
        Layer::ConvRelu(conv) => {
            let (output, backward) = train_conv(conv, input, wants_input);
            rectified(output, backward)
        }
        Layer::Pool(pool) => {
            let ((output, winners), side) = (pool::maxima(pool, &input), input.side);
            (Rc::new(output), Box::new(move |gradient, _| Some(pool::input_gradient(pool, side, &winners, &gradient))))
        }
        Layer::Residual(Residual { first, second, shortcut }) => {
            let (inner, first) = train_conv(first, input.clone(), wants_input);
            let (inner, first) = rectified(inner, first);
            let (branch, second) = train_conv(second, inner, true);
            let (projected, shortcut) =
                shortcut.as_ref().map(|conv| train_conv(conv, input.clone(), wants_input)).unzip();
            let backward = move |gradient: Maps, gradients: &mut GradientsParams| {
                let by_branch = first(second(gradient.clone(), gradients)?, gradients);
                let by_shortcut = match shortcut {
                    Some(backward) => backward(gradient, gradients)?,
                    None => gradient,
                };
                Some(by_branch?.zip_map(&by_shortcut, |a, b| a + b))
            };
            rectified(branch.zip_map(projected.as_ref().unwrap_or(&input), |a, b| a + b), Box::new(backward))
        }
        Layer::Descent(Descent { layers, exit }) => {
            let (coarse, inner) = train_chain(layers, exit, input.clone(), wants_input);
            let backward = move |gradient: Maps, gradients: &mut GradientsParams| {
                Some(inner(gradient.folded(), gradients)?.zip_map(&gradient, |a, b| a + b))
            };
            rectified(coarse.enlarged().zip_map(&input, |a, b| a + b), Box::new(backward))
        }
    }
}

fn rectified(maps: Maps, backward: Backward) -> (Rc<Maps>, Backward) {
    let output = Rc::new(maps.map(relu));
    let kept = output.clone();
    let masked = move |gradient: Maps| gradient.zip_map(&kept, |slope, value| if value > 0.0 { slope } else { 0.0 });
    (output, Box::new(move |gradient, gradients| backward(masked(gradient), gradients)))
}

fn train_conv(conv: &Conv, input: Rc<Maps>, wants_input: bool) -> (Maps, Backward<'_>) {
    let (filter, bias) = prepare(conv.own_kernel(), &input);
    let (output, normalised) = match &conv.norm {
        Some(norm) => {
            let (output, normalised) = norm::normalise(norm, filter.apply(&input));
            (output, Some((norm, normalised)))
        }
        None => (filter.apply(&input).scale_channels(&vec![1.0; bias.len()], &bias), None),
    };
    let backward = move |gradient: Maps, gradients: &mut GradientsParams| {
        let gradient = if let Some((norm, normalised)) = normalised {
            let (gradient, of_gamma, of_beta) = normalised.gradients(gradient);
            record(gradients, &norm.gamma, of_gamma);
            record(gradients, &norm.beta, of_beta);
            gradient
        } else {
            record(gradients, &conv.bias, gradient.channel_sums(&gradient, |slope, _| slope));
            gradient
        };
        record(gradients, &conv.weight, filter.weight_gradient(&input, &gradient));
        wants_input.then(|| filter.input_gradient(input.side, &gradient))
    };
    (output, Box::new(backward))
}

fn record<const D: usize>(gradients: &mut GradientsParams, param: &Param<Tensor<D>>, gradient: Vec<f32>) {
    let weights = param.val();
    gradients.register(param.id, Tensor::<D>::from_data(TensorData::new(gradient, weights.dims()), &weights.device()));
}

/// Unlike `f32::max`, this keeps a NaN, so that a diverged run is noticed.
pub(crate) fn relu(value: f32) -> f32 {
    if value < 0.0 { 0.0 } else { value }
}
