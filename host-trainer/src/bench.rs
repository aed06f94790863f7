//! The CPU's own passes against burn's CPU backend.

use std::{fmt, path::Path, time::Instant};

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use rand::RngExt;

use crate::{
    network::{Maps, Network},
    random::{Purpose, stream},
    recipe::Recipe,
};

const ROUNDS: usize = 3;

/// The best time, in seconds by the clock, of one batch's forward and backward pass through the layers that learn.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct PassTimes {
    /// The pictures in the batch.
    pub pictures: usize,
    /// With the passes that `--device cpu` runs.
    pub own: f64,
    /// With burn-flex's.
    pub burn: f64,
}

impl fmt::Display for PassTimes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { pictures, own, burn } = self;
        write!(f, "{pictures} pictures: own passes {own:.3} s, burn-flex {burn:.3} s: {:.1} times as fast", burn / own)
    }
}

/// Times a recipe's tower on a batch of noise, taking the two ways in turn.
pub fn time_passes(recipe: &Path) -> Result<PassTimes> {
    let (recipe, device) = (Recipe::read(recipe)?, &Device::flex());
    let random = &mut stream(recipe.seed, Purpose::Weights, 0);
    let Network { frozen, mut top, .. } = Network::build(&recipe, device, random)?;
    let (pictures, bytes) = (recipe.training.pictures(), recipe.input.channels() * recipe.input.size.pow(2) as usize);
    let noise: Vec<Vec<u8>> = (0..pictures).map(|_| (0..bytes).map(|_| random.random()).collect()).collect();
    let input = frozen.infer(Maps::of_pixels(&noise, &recipe.input), device);
    let loss = |embeddings: Tensor<2>| embeddings.sum();
    let mut times = PassTimes { pictures, own: f64::INFINITY, burn: f64::INFINITY };
    for _ in 0..ROUNDS {
        let start = Instant::now();
        top.differentiate(input.clone(), device, loss);
        let between = Instant::now();
        top.differentiate_in_burn(input.clone(), device, loss);
        times.burn = times.burn.min(between.elapsed().as_secs_f64());
        times.own = times.own.min((between - start).as_secs_f64());
    }
    Ok(times)
}
