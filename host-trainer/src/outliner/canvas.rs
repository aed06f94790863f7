//! A window's pixels while it is drawn, and the chance that it is drawn by.

use std::{
    f32::consts::TAU,
    ops::{Add, Mul, Sub},
    sync::LazyLock,
};

use edge_runtime::outliner::SIDE;
use glam::{Vec2, Vec3A};
use rand::{RngExt, SeedableRng};

use crate::{Random, random::normal};

pub(super) const AREA: usize = SIDE * SIDE;
pub(super) const MIDDLE: Vec2 = Vec2::splat(SIDE as f32 / 2.0);
const NOISE_SIDE: usize = 256;

static NOISE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let random = &mut Random::seed_from_u64(0);
    (0..NOISE_SIDE * NOISE_SIDE).map(|_| normal(random)).collect()
});

pub(super) trait Dice {
    fn between(&mut self, low: f32, high: f32) -> f32;

    fn chance(&mut self, share: f32) -> bool {
        self.between(0.0, 1.0) < share
    }

    /// Evenly on a logarithmic scale.
    fn scale(&mut self, low: f32, high: f32) -> f32 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn count(&mut self, least: usize, most: usize) -> usize {
        (self.between(least as f32, most as f32 + 1.0) as usize).min(most)
    }

    fn sign(&mut self) -> f32 {
        if self.chance(0.5) { 1.0 } else { -1.0 }
    }

    fn way(&mut self) -> Vec2 {
        Vec2::from_angle(self.between(0.0, TAU))
    }

    fn near(&mut self, reach: f32) -> Vec2 {
        Vec2::new(self.between(-reach, reach), self.between(-reach, reach))
    }

    /// Grey about half of the time.
    fn colour(&mut self) -> Vec3A {
        let dye = if self.chance(0.45) { self.between(0.2, 1.2) } else { 0.05 };
        let tint = Vec3A::from([(); 3].map(|()| self.between(-dye, dye).exp()));
        tint / tint.max_element() * self.between(0.08, 1.0)
    }
}

impl Dice for Random {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random::<f32>()
    }
}

/// Smooth noise of about unit deviation.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    origin: Vec2,
    way: Vec2,
    per_unit: Vec2,
}

impl Noise {
    /// Its features are `size` long and wide.
    pub fn new(size: Vec2, dice: &mut Random) -> Self {
        Self { origin: 4096.0 + dice.near(128.0), way: dice.way(), per_unit: size.recip() }
    }

    #[inline]
    pub fn at(&self, place: Vec2) -> f32 {
        let place = self.origin + self.way.rotate(place) * self.per_unit;
        let cell = place.as_ivec2();
        let share = place - cell.as_vec2();
        let eased = share * share * (3.0 - 2.0 * share);
        let at = |x: i32, y: i32| NOISE[y as usize % NOISE_SIDE * NOISE_SIDE + x as usize % NOISE_SIDE];
        let row = |y: i32| at(cell.x, y) + eased.x * (at(cell.x + 1, y) - at(cell.x, y));
        let upper = row(cell.y);
        upper + eased.y * (row(cell.y + 1) - upper)
    }
}

/// A draw from the normal distribution for each pixel of a window.
pub(super) fn grain(dice: &mut Random) -> &'static [f32] {
    &NOISE[dice.count(0, NOISE.len() - AREA)..][..AREA]
}

/// Changes each pixel, given its middle.
#[inline]
pub(super) fn paint<T: Copy>(pixels: &mut [T], change: impl Fn(Vec2, T) -> T) {
    for (y, row) in pixels.chunks_exact_mut(SIDE).enumerate() {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = change(Vec2::new(x as f32, y as f32) + 0.5, *pixel);
        }
    }
}

/// How much of a pixel a shape covers, when its middle is `depth` inside.
#[inline]
pub(super) fn coverage(depth: f32) -> f32 {
    (depth + 0.5).clamp(0.0, 1.0)
}

/// The distance into a box with round corners.
#[inline]
pub(super) fn into_box(place: Vec2, half: Vec2, roundness: f32) -> f32 {
    let radius = roundness * half.min_element();
    let outside = place.abs() - half + radius;
    radius - outside.max(Vec2::ZERO).length() - outside.max_element().min(0.0)
}

/// With about this variance along the rows and down the columns, in square pixels.
pub(super) fn blur<T>(pixels: &mut [T], variance: Vec2)
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>,
{
    for (stride, variance) in [(1, variance.x), (SIDE, variance.y)] {
        // Each pass reaches twice as far as the last, and adds up to half the square of its reach.
        let (mut left, mut reach) = (variance, 1);
        while left > 0.01 {
            let share = (left / (2 * reach * reach) as f32).min(0.3);
            let before = pixels.to_vec();
            let mix = |pixel: &mut T, back: T, on: T| *pixel = *pixel + (back + on - *pixel * 2.0) * share;
            for (y, row) in pixels.chunks_exact_mut(SIDE).enumerate() {
                let old = |y: usize| &before[y.min(SIDE - 1) * SIDE..][..SIDE];
                if stride == 1 {
                    let old = old(y);
                    row.iter_mut().enumerate().for_each(|(x, pixel)| {
                        mix(pixel, old[x.saturating_sub(reach)], old[(x + reach).min(SIDE - 1)])
                    });
                } else {
                    let pairs = old(y.saturating_sub(reach)).iter().zip(old(y + reach));
                    row.iter_mut().zip(pairs).for_each(|(pixel, (&back, &on))| mix(pixel, back, on));
                }
            }
            (left, reach) = (left - share * (2 * reach * reach) as f32, 2 * reach);
        }
    }
}
