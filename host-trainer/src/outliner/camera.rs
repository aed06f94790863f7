//! Light on a drawn window, and what a camera makes of it.

use edge_runtime::{outliner::SIDE, picture::Picture};
use glam::{Vec2, Vec3A, vec2};
use image::Rgb;

use super::{
    canvas::{AREA, Dice, MIDDLE, blur, grain, paint},
    kind::Kind,
};
use crate::Random;

/// The share of the light that shadows leave: on the belt, and on the parts. Heights are in pixels.
pub(super) fn shadows(heights: &[f32], dice: &mut Random) -> [Vec<f32>; 2] {
    let mut light = [vec![1.0; AREA], vec![1.0; AREA]];
    let tallest = heights.iter().copied().fold(0.5, f32::max);
    for _ in 0..[0, 1, 1, 1, 1, 2][dice.count(0, 5)] {
        let throw = dice.way() * dice.scale(0.15, 1.5).min(30.0 / tallest);
        // A part that hangs, or stands on a foot, has a shadow apart from itself.
        let (foot, lift) = if dice.chance(0.3) { (1.0, dice.between(0.0, 8.0)) } else { (0.0, 0.0) };
        let mut shaded = [vec![0.0_f32; AREA], vec![0.0_f32; AREA]];
        for (at, &height) in heights.iter().enumerate().filter(|pixel| *pixel.1 > 0.0) {
            let place = vec2((at % SIDE) as f32, (at / SIDE) as f32) + 0.5;
            let steps = ((1.0 - foot) * height * throw.length() / 1.5) as usize + 1;
            for step in 1..=steps {
                let drop = (height + lift) * step as f32 / steps as f32;
                let fallen = place + throw * drop;
                if fallen.min_element() >= 0.0 && fallen.max_element() < SIDE as f32 {
                    let to = fallen.y as usize * SIDE + fallen.x as usize;
                    shaded[0][to] = 1.0;
                    shaded[1][to] = shaded[1][to].max(f32::from(height - drop > heights[to] + 2.0));
                }
            }
        }
        let (depth, softness) = (dice.between(0.08, 0.75), dice.scale(0.6, 6.0).powi(2));
        for ((light, shaded), depth) in light.iter_mut().zip(&mut shaded).zip([depth, 0.6 * depth]) {
            blur(shaded, Vec2::splat(softness));
            light.iter_mut().zip(shaded).for_each(|(light, shaded)| *light *= 1.0 - depth * *shaded);
        }
    }
    if dice.chance(0.55) {
        let (mut near, depth) =
            (Vec::from_iter(heights.iter().map(|&height| f32::from(height > 0.0))), dice.between(0.1, 0.8));
        blur(&mut near, Vec2::splat(dice.scale(1.0, 7.0).powi(2)));
        light[0].iter_mut().zip(near).for_each(|(light, near)| *light *= 1.0 - depth * near);
    }
    light
}

/// The lamp's unevenness and the exposure, which may burn the belt out.
pub(super) struct Exposure {
    gain: f32,
    /// Where the light is brightest, and how it falls with the square of the way from there.
    peak: Vec2,
    fall: Vec2,
    saturation: f32,
}

impl Exposure {
    pub fn new(belt: Vec3A, kind: Kind, dice: &mut Random) -> Self {
        let gain = match dice.count(0, 9) {
            0 if belt.min_element() > 0.4 => dice.between(0.95, 1.2) / belt.min_element(),
            1 if belt.max_element() > 0.4 => dice.between(0.4, 0.7),
            _ => dice.between(0.85, 1.1),
        };
        let unevenness = dice.between(-0.4, 1.0).max(0.0).powi(if kind.is_wide() { 1 } else { 3 });
        let (peak, fall) =
            (MIDDLE + dice.near(60.0) * dice.between(0.0, 1.0), 3e-4 * unevenness * dice.near(1.0).abs());
        Self { gain, peak, fall, saturation: if dice.chance(0.15) { 0.0 } else { dice.between(0.7, 1.1) } }
    }

    pub fn apply(&self, pixels: &mut [Vec3A]) {
        paint(pixels, |place, colour| {
            let light = (1.0 + self.fall.dot((place - self.peak) * (place - self.peak))).recip();
            let colour = Vec3A::splat(colour.element_sum() / 3.0).lerp(colour, self.saturation);
            (colour * self.gain * light).clamp(Vec3A::ZERO, Vec3A::ONE)
        });
    }
}

/// Through a lens and a sensor. A part of few pixels is enlarged for its window, and its blur and noise with it.
pub(super) fn photograph(mut pixels: Vec<Vec3A>, dice: &mut Random) -> Picture {
    let enlargement = if dice.chance(0.3) { dice.scale(1.0, 5.0) } else { 1.0 };
    let softness = Vec2::splat(enlargement * dice.between(0.25, 0.65)).powf(2.0);
    blur(&mut pixels, softness + if dice.chance(0.08) { vec2(dice.scale(1.0, 6.0), 0.0) } else { Vec2::ZERO });
    if dice.chance(0.15) {
        let (mut soft, sharpening) = (pixels.clone(), dice.between(0.3, 1.2));
        blur(&mut soft, Vec2::splat(enlargement.powi(2)));
        pixels.iter_mut().zip(soft).for_each(|(pixel, soft)| *pixel += sharpening * (*pixel - soft));
    }
    if dice.chance(0.3) {
        // Compression keeps colour at half the resolution.
        let mut soft = pixels.clone();
        blur(&mut soft, Vec2::splat(enlargement.powi(2)));
        pixels.iter_mut().zip(soft).for_each(|(pixel, soft)| *pixel = soft + (*pixel - soft).element_sum() / 3.0);
    }
    let depth = if dice.chance(0.12) { 0.0 } else { enlargement * dice.scale(0.001, 0.018) };
    let ([grey, red, blue], tint) = ([(); 3].map(|()| grain(dice)), dice.between(0.0, 0.7));
    let mut noise = Vec::from_iter((0..AREA).map(|at| grey[at] + tint * Vec3A::new(red[at], 0.0, blue[at])));
    blur(&mut noise, Vec2::splat(0.2 * (enlargement.powi(2) - 1.0)));
    Picture::from_fn(SIDE as u32, SIDE as u32, |x, y| {
        let at = y as usize * SIDE + x as usize;
        Rgb((255.0 * (pixels[at] + depth * noise[at]) + 0.5).to_array().map(|level| level as u8))
    })
}
