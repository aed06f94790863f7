//! Everything random comes from the recipe's seed.

use std::f32::consts::TAU;

pub(crate) use rand::rngs::ChaCha8Rng as Random;
use rand::{RngExt, SeedableRng};

/// What numbers are drawn for. Each purpose has its own, so that a resumed run draws what an unbroken one would.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Weights = 1,
    Batch,
    Pairs,
    CachedCopy,
    Export,
    Sprites,
    Validation,
}

/// The numbers for one purpose at one `index`, such as a batch's.
pub(crate) fn stream(seed: u64, purpose: Purpose, index: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream((purpose as u64) << 56 ^ index);
    random
}

/// A draw from the standard normal distribution.
pub(crate) fn normal(random: &mut Random) -> f32 {
    (-2.0 * (1.0 - random.random::<f32>()).ln()).sqrt() * (TAU * random.random::<f32>()).cos()
}
