//! The optimisers and their schedules.
//!
//! AdamW and momentum are burn's, one tensor at a time: its optimiser for a whole module keeps state under ids that
//! differ from process to process, and a checkpoint needs it under each weight's name. burn's `Sgd` and `Muon` keep
//! their velocity private, and its `Muon` takes ten products of the whole matrix where [`orthogonalise`] takes two.

use std::{collections::BTreeMap, f64::consts::PI, ops::RangeInclusive};

use anyhow::Result;
use burn::{
    module::{Module, ModuleMapper, Param},
    optim::{
        AdamWConfig, AdamWState, AdaptiveMomentumState, GradientsParams, Optimizer,
        momentum::{Momentum, MomentumConfig, MomentumState},
    },
    tensor::{Device, Tensor, TensorData},
};
use safetensors::SafeTensors;

use crate::{
    network::weights::{Tensors, floats},
    recipe::{OptimizerKind, TrainingRecipe},
};

/// The learning rate rises from nothing over this share of the run, and at most this many batches.
const WARM_UP: (f64, f64) = (0.05, 100.0);
/// AdamW's two moments: each one's name and decay, and its name in a checkpoint of version 1.
const ADAM_MOMENTS: [(&str, f32, &str); 2] = [("mean", 0.9, "sum"), ("mean_square", 0.999, "squares")];
const MUON_MOMENTUM: f64 = 0.9;
/// A matrix's shorter side. A thinner one, such as a first layer's, has too few directions to orthogonalise, and a
/// thicker one, such as Koch's dense layer, would take longer than its batch.
const MUON_SIDES: RangeInclusive<usize> = 16..=2048;
/// The root mean square of a typical AdamW update, which Muon's is scaled to, so that one learning rate serves both.
const MUON_SIZE: f64 = 0.2;
const SGD_FIRST_MOMENTUM: f64 = 0.5;
const SGD_DECAY: f64 = 0.99;

/// The running averages of each weight's gradient, flattened.
#[derive(Default)]
pub(crate) struct Moments(pub BTreeMap<String, Tensor<1>>);

impl Moments {
    pub fn add_to(&self, tensors: &mut Tensors) {
        self.0.iter().for_each(|(name, moment)| tensors.add(format!("moments.{name}"), moment.clone()));
    }

    pub fn read(file: &SafeTensors, device: &Device) -> Result<Self> {
        let mut moments = Self::default();
        for (name, tensor) in file.iter() {
            if let Some(moment) = name.strip_prefix("moments.") {
                let shape = [tensor.shape().iter().product()];
                let values = TensorData::new(floats(file, name, &shape)?, shape);
                moments.0.insert(moment.to_owned(), Tensor::from_data(values, device));
            }
        }
        Ok(moments)
    }

    /// Checkpoints of version 1 hold AdamW's moments as decaying sums.
    pub fn average_sums(&mut self) {
        for (name, decay, former_name) in ADAM_MOMENTS {
            let sums: Vec<_> = self.0.extract_if(.., |key, _| key.ends_with(&format!(".{former_name}"))).collect();
            for (key, sum) in sums {
                self.0.insert(format!("{}{name}", key.trim_end_matches(former_name)), sum * (1.0 - decay));
            }
        }
    }
}

/// One update of one module.
pub(crate) struct Step<'a> {
    pub settings: &'a TrainingRecipe,
    /// Counted from 1.
    pub batch: usize,
    pub peak_rate: f64,
    pub weight_decay: f64,
}

impl Step<'_> {
    /// `name` keeps the module's moments apart from those of others.
    pub fn apply<M: Module>(self, name: &str, module: M, gradients: GradientsParams, moments: &mut Moments) -> M {
        module.map(&mut Updater { step: self, path: vec![name.to_owned()], gradients, moments })
    }

    fn rate(&self) -> f64 {
        let TrainingRecipe { batches, decay_share, batches_per_epoch, .. } = *self.settings;
        if self.settings.optimizer == OptimizerKind::Sgd {
            return self.peak_rate * SGD_DECAY.powf(((self.batch - 1) / batches_per_epoch) as f64);
        }
        let (done, batches) = (self.batch as f64 - 0.5, batches as f64);
        let rise = (done / (WARM_UP.0 * batches).min(WARM_UP.1)).min(1.0);
        let fall = (1.0 - (1.0 - done / batches) / decay_share).max(0.0);
        self.peak_rate * rise * (1.0 + (PI * fall).cos()) / 2.0
    }

    fn sgd_momentum(&self) -> f64 {
        let progress = (self.batch - 1) as f64 / (self.settings.batches - 1).max(1) as f64;
        SGD_FIRST_MOMENTUM + (self.settings.momentum - SGD_FIRST_MOMENTUM) * progress
    }
}

struct Updater<'a> {
    step: Step<'a>,
    path: Vec<String>,
    gradients: GradientsParams,
    moments: &'a mut Moments,
}

impl Updater<'_> {
    fn key(&self, moment: &str) -> String {
        format!("{}.{moment}", self.path.join("."))
    }

    /// One of the present weight's moments, if it has the shape of `gradient`.
    fn take(&mut self, moment: &str, gradient: &Tensor<1>) -> Option<Tensor<1>> {
        self.moments.0.remove(&self.key(moment)).filter(|held| held.dims() == gradient.dims())
    }

    /// Decays the present weight's velocity, adds to it, and returns it.
    fn accelerate(&mut self, momentum: f64, push: Tensor<1>) -> Tensor<1> {
        let held = self.take("velocity", &push).map(MomentumState::new);
        let config = MomentumConfig::new().with_momentum(momentum).with_dampening(0.0);
        let (velocity, _) = Momentum::new(&config).transform(push, held);
        self.moments.0.insert(self.key("velocity"), velocity.clone());
        velocity
    }

    fn adamw(&mut self, weights: Tensor<1>, gradient: Tensor<1>, weight_decay: f64) -> Tensor<1> {
        let [(mean, beta_1, _), (mean_square, beta_2, _)] = ADAM_MOMENTS;
        let config = AdamWConfig::new().with_beta_1(beta_1).with_beta_2(beta_2).with_epsilon(1e-8);
        let held = self.take(mean, &gradient).zip(self.take(mean_square, &gradient));
        let state = held.map(|(a, b)| AdamWState::new(AdaptiveMomentumState::new(self.step.batch - 1, a, b)));
        let (weights, state) =
            config.with_weight_decay(weight_decay as f32).build().step(self.step.rate(), weights, gradient, state);
        if let Some(AdamWState { momentum }) = state {
            self.moments.0.extend([(self.key(mean), momentum.moment_1), (self.key(mean_square), momentum.moment_2)]);
        }
        weights
    }

    /// The new weights. `outputs` is given for a convolution's.
    fn update(&mut self, weights: Tensor<1>, gradient: Tensor<1>, outputs: Option<usize>) -> Tensor<1> {
        let (rate, [length]) = (self.step.rate(), weights.dims());
        let decay = if outputs.is_some() { self.step.weight_decay } else { 0.0 };
        let matrix = outputs.map(|rows| [rows, length / rows]).filter(|&[a, b]| MUON_SIDES.contains(&a.min(b)));
        match (self.step.settings.optimizer, matrix) {
            (OptimizerKind::Sgd, _) => {
                let change = (gradient + weights.clone() * decay) * rate;
                weights - self.accelerate(self.step.sgd_momentum(), change)
            }
            (OptimizerKind::Muon, Some(shape)) => {
                let ahead = self.accelerate(MUON_MOMENTUM, gradient.clone()) * MUON_MOMENTUM + gradient;
                let size = MUON_SIZE * (shape[0].max(shape[1]) as f64).sqrt();
                weights * (1.0 - rate * decay) - orthogonalise(ahead.reshape(shape)).reshape([length]) * (rate * size)
            }
            _ => self.adamw(weights, gradient, decay),
        }
    }
}

impl ModuleMapper for Updater<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = self.gradients.remove::<D>(param.id) else { return param };
        let shape = gradient.dims();
        let flat = |tensor: Tensor<D>| tensor.reshape([shape.iter().product::<usize>()]);
        param.map(|weights| self.update(flat(weights), flat(gradient), (D == 4).then_some(shape[0])).reshape(shape))
    }
}

/// Brings every singular value near 1, by the Newton–Schulz iteration of Jordan's Muon (2024).
fn orthogonalise(matrix: Tensor<2>) -> Tensor<2> {
    let [rows, columns] = matrix.dims();
    if rows > columns {
        return orthogonalise(matrix.transpose()).transpose();
    }
    // The iteration multiplies by a polynomial of the Gram matrix each time, so it can stay in that small space.
    let gram = matrix.clone().matmul(matrix.clone().transpose());
    let bound = ((gram.clone() * gram.clone()).sum().sqrt() + 1e-18).unsqueeze::<2>();
    let identity = Tensor::<2>::eye(rows, &matrix.device());
    let (mut gram, mut product) = (gram / bound.clone(), identity.clone() / bound.sqrt());
    for _ in 0..4 {
        let factor = identity.clone() * 3.4445 - gram.clone() * 4.775 + gram.clone().matmul(gram.clone()) * 2.0315;
        product = factor.clone().matmul(product);
        gram = factor.clone().matmul(gram).matmul(factor);
    }
    product.matmul(matrix)
}

#[cfg(test)]
mod tests;
