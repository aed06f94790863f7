//! What parts lie on and beside, none of which is a part.

use glam::{Vec2, Vec3A, vec2};

use super::{
    canvas::{AREA, Dice, MIDDLE, Noise, coverage, into_box, paint},
    kind::Kind,
};
use crate::Random;

/// `reach` says how far the parts reach from the middle in a direction.
pub(super) fn belt(colour: Vec3A, kind: Kind, reach: impl Fn(Vec2) -> f32, dice: &mut Random) -> Vec<Vec3A> {
    let clutter = if kind.is_empty { 2.5 } else { 1.0 };
    let (mut shades, along) = (vec![1.0_f32; AREA], dice.way());
    let own = |place: Vec2| along.rotate(place - MIDDLE);
    let is_plain = dice.chance(if kind.is_perforated { 0.6 } else { 0.2 / clutter });
    let has = |chance: f32, dice: &mut Random| dice.chance(chance * clutter) && !is_plain;
    let textures = [(0.5, [0.7, 3.0], 0.16), (0.35, [3.0, 14.0], 0.07), (0.4, [14.0, 70.0], 0.1)];
    for (chance, [least, most], deepest) in textures {
        if has(chance, dice) {
            let size = dice.scale(least, most) * vec2(1.0, if dice.chance(0.25) { dice.scale(2.0, 30.0) } else { 1.0 });
            let (noise, depth) = (Noise::new(size, dice), dice.scale(0.006, deepest));
            paint(&mut shades, |place, shade| shade * (1.0 + depth * noise.at(place)));
        }
    }
    if has(0.15, dice) {
        let (dust, rarity, depth) =
            (Noise::new(Vec2::splat(dice.scale(1.0, 3.0)), dice), dice.between(1.7, 2.6), dice.between(-0.6, 1.0));
        paint(&mut shades, |place, shade| shade * (1.0 + depth * (2.0 * (dust.at(place) - rarity)).clamp(0.0, 1.0)));
    }
    if has(0.06, dice) {
        let (pitch, depth) = (dice.scale(2.5, 14.0) * vec2(1.0, dice.scale(1.0, 8.0)), dice.scale(0.03, 0.4));
        paint(&mut shades, |place, shade| {
            shade * (1.0 + 4.0 * depth * (off_grid(own(place), pitch).abs() / pitch - 0.25).element_sum())
        });
    }
    if has(0.14, dice) {
        // Seams and creases.
        for _ in 0..dice.count(1, 3) {
            let (way, through) =
                (along.rotate(Vec2::from_angle(dice.between(-0.2, 0.2))), MIDDLE + dice.near(36.0 / clutter));
            let (half, bend) = (dice.scale(0.3, 3.5), dice.between(-0.002, 0.002) * dice.count(0, 1) as f32);
            let depth = if dice.chance(0.65) { -dice.between(0.08, 0.7) } else { dice.between(0.06, 0.5) };
            let length = if depth.abs() < 0.25 && dice.chance(0.4) { dice.between(25.0, 70.0) } else { 1e3 };
            paint(&mut shades, |place, shade| {
                let place = way.rotate(place - through);
                let fading = (1.0 - (place.x / length).powi(2)).max(0.0);
                shade * (1.0 + depth * fading * coverage(half - (place.y + bend * place.x * place.x).abs()))
            });
        }
    }
    if has(0.07, dice) {
        // A modular belt's joints and ribs.
        let (pitch, shift) = (dice.scale(22.0, 130.0) * vec2(1.0, dice.between(0.4, 1.3)), dice.near(100.0));
        let (tooth, half) = (pitch.x * dice.between(0.05, 0.22), dice.scale(0.3, 1.3) * (pitch.x / 50.0).sqrt());
        let (depth, rib) = (dice.between(0.15, 0.7), dice.between(-0.1, 0.25));
        paint(&mut shades, |place, shade| {
            let place = off_grid(own(place) + shift, pitch);
            let beyond = place.y.abs() - pitch.y / 4.0;
            let joint = (place.x - tooth * beyond.signum()).abs().min(beyond.abs().max(place.x.abs() - tooth));
            shade * (1.0 - depth * coverage(half - joint)) * (1.0 + rib * coverage(place.x.abs() - 0.42 * pitch.x))
        });
    }
    if kind.is_perforated {
        // With fewer than three in a row, and no larger part beside them, a hole could be a part.
        let pitch =
            if kind.is_empty { dice.scale(4.0, 28.0) } else { (kind.share * dice.between(12.0, 46.0)).max(3.5) };
        let pitch = pitch * vec2(1.0, if dice.chance(0.25) { 1.0 } else { dice.between(1.0, 3.5) });
        let half = pitch.x * dice.between(0.25, 0.44) * vec2(1.0, dice.between(0.7, 1.15));
        let (shift, roundness, pair) =
            (dice.near(100.0), dice.between(0.1, 1.3).min(1.0), dice.between(-0.6, 0.3).max(0.0));
        let (depth, seen) = (
            if dice.chance(0.88) { dice.between(0.45, 0.95) } else { -0.6 },
            Noise::new(Vec2::splat(pitch.x * dice.scale(0.3, 1.0)), dice),
        );
        let (strips, ribs) = (Noise::new(Vec2::splat(0.6 * pitch.x), dice), dice.between(-0.05, 0.12).max(0.0));
        let (unevenness, stagger) =
            (dice.between(0.0, 0.3), if dice.chance(0.4) { dice.between(0.0, 1.0) } else { 0.0 });
        paint(&mut shades, |place, shade| {
            let place = own(place) + shift;
            let row = (place.y / pitch.y).round();
            let slid = vec2(stagger * row * pitch.x, pair * row.rem_euclid(2.0) * (pitch.y - 2.0 * half.y));
            let inside = coverage(into_box(off_grid(place + slid, pitch), half, roundness));
            let strip = 1.0 + ribs * strips.at(Vec2::Y * place.y);
            shade * strip * (1.0 - inside * (depth * (1.0 - unevenness * seen.at(place).abs())))
        });
    }
    if has(0.15, dice) {
        // Stains, and the shadows of things that are out of sight.
        let (centre, reach) =
            (MIDDLE + dice.near(45.0 / clutter), dice.scale(8.0, 50.0) * vec2(1.0, dice.scale(0.4, 2.5)));
        let (depth, edge) = (dice.between(0.06, 0.45), Noise::new(Vec2::splat(reach.x), dice));
        paint(&mut shades, |place, shade| {
            let inside = 1.0 - (along.rotate(place - centre) / reach).length() + 0.15 * edge.at(place);
            shade * (1.0 - depth * (1.6 * inside).clamp(0.0, 1.0))
        });
    }
    let mut pixels = Vec::from_iter(shades.into_iter().map(|shade| colour * shade));
    if has(0.12, dice) {
        let (centre, reach) =
            (MIDDLE + dice.near(40.0 / clutter), dice.scale(6.0, 60.0) * vec2(1.0, dice.scale(0.3, 3.0)));
        let glare = dice.scale(0.08, 0.6);
        paint(&mut pixels, |place, under| {
            under + glare * (1.0 - (along.rotate(place - centre) / reach).length_squared()).max(0.0).powi(2)
        });
    }
    if dice.chance(if kind.is_wide() { 0.35 } else { 0.14 }) {
        let ink = dice.colour() * dice.between(0.2, 1.0);
        for turn in [Vec2::X, -Vec2::X, Vec2::Y, -Vec2::Y].into_iter().take(dice.count(1, 4)) {
            let way = along.rotate(turn).rotate(Vec2::from_angle(dice.between(-0.3, 0.3)));
            let gap = if dice.chance(0.4) {
                dice.between(-1.0, 2.0) - dice.between(-20.0, 12.0).max(0.0)
            } else {
                dice.between(2.0, 35.0)
            };
            let (ink, from) = (if dice.chance(0.3) { dice.colour() } else { ink }, reach(way) + gap);
            let (stripes, depth) =
                (Noise::new(Vec2::splat(dice.scale(2.0, 15.0)), dice), dice.between(-0.2, 0.35).max(0.0));
            let (shade, softness) = (dice.between(-0.2, 0.5).max(0.0), dice.scale(1.0, 15.0));
            paint(&mut pixels, |place, under| {
                let beyond = (place - MIDDLE).dot(way) - from;
                let under = under * (1.0 - shade * (1.0 + beyond / softness).clamp(0.0, 1.0));
                if beyond < -0.5 {
                    under
                } else {
                    under.lerp(ink * (1.0 + depth * stripes.at(Vec2::X * beyond)), coverage(beyond))
                }
            });
        }
    }
    pixels
}

/// From the nearest crossing of a grid.
#[inline]
fn off_grid(place: Vec2, pitch: Vec2) -> Vec2 {
    place - (place / pitch).round() * pitch
}
