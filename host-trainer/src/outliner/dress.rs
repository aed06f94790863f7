//! What a sprite is made of this time: its colour, its texture, a pale stretch, or clear plastic.

use glam::{Vec2, Vec3A, vec2};

use super::{
    canvas::{Dice, Noise},
    kind::Kind,
    sprite::Sprite,
};
use crate::Random;

#[derive(Clone)]
pub(super) struct Dress {
    /// What a colour of the sprite becomes: its grey level's share of each channel, and its own.
    grey: Vec3A,
    gain: Vec3A,
    lift: Vec3A,
    texture: [(Noise, f32); 2],
    /// Spots of another colour, and how rare they are.
    spots: Option<(Noise, f32, Vec3A)>,
    /// From where to where along its length it has another colour.
    band: Option<([f32; 2], Vec3A)>,
    /// The width of a line along its rim, in diameters, and what that does to the colour.
    rim: (f32, f32),
    /// How much of the belt shows through it, and through that line.
    clarity: [f32; 2],
    glare: Option<(Vec2, Vec2, f32)>,
}

impl Dress {
    pub fn new(sprite: &Sprite, belt: Vec3A, kind: Kind, dice: &mut Random) -> Self {
        // Among many parts, or on a belt with holes, nobody could make out a faint one.
        let may_be_faint =
            !(kind.is_heap || kind.is_perforated || kind.share < if kind.is_strewn { 0.7 } else { 0.35 });
        let pale = |dice: &mut Random| belt * (1.0 + dice.sign() * dice.scale(0.04, 0.25));
        let (mut grey, mut gain, mut lift) = (Vec3A::ZERO, Vec3A::splat(dice.scale(0.7, 1.3)), Vec3A::ZERO);
        let level = (sprite.mean.element_sum() / 3.0).max(0.02);
        match dice.count(0, if kind.is_heap { 5 } else { 13 }) {
            0 | 1 => (grey, gain) = (dice.colour() / level, Vec3A::ZERO),
            2 | 3 => {
                let tint = Vec3A::from([(); 3].map(|()| dice.between(-0.3, 0.3).exp()));
                (grey, gain) = (dice.scale(0.45, 1.5) * belt * tint / level, Vec3A::ZERO);
            }
            6 if may_be_faint => (grey, gain) = (pale(dice) / level, Vec3A::ZERO),
            7 if may_be_faint => {
                let (colour, detail) = (pale(dice), dice.between(0.05, 0.6));
                (grey, gain, lift) = (detail * colour / level, Vec3A::ZERO, (1.0 - detail) * colour);
            }
            _ => {}
        }
        let depth = if dice.chance(0.25) { 0.0 } else { 1.0 };
        let texture = [(0.008, 0.04), (0.04, 0.4)].map(|(least, most)| {
            (Noise::new(Vec2::splat(dice.scale(least, most)), dice), depth * dice.scale(0.008, 0.16))
        });
        let spots = dice.chance(0.1).then(|| {
            (Noise::new(Vec2::splat(dice.scale(0.03, 0.15)), dice), dice.between(0.6, 1.5), 0.6 * dice.colour())
        });
        let band = (may_be_faint && dice.chance(if sprite.joints.is_empty() { 0.08 } else { 0.6 })).then(|| {
            let mut ends = [&[-1.0], &sprite.joints[..], &[1.0]].concat();
            if sprite.joints.is_empty() {
                ends.splice(1..1, [dice.between(-0.35, -0.05), dice.between(0.05, 0.35)]);
            }
            let first = dice.count(0, ends.len() - 2);
            ([ends[first], ends[first + 1]], if dice.chance(0.75) { pale(dice) } else { dice.colour() })
        });
        let mut rim = (dice.scale(0.012, 0.04), if dice.chance(0.25) { dice.scale(0.4, 1.4) } else { 1.0 });
        let mut clarity = [0.0; 2];
        if may_be_faint && dice.chance(0.07) {
            clarity = [1.0 - dice.scale(0.01, 0.3), 0.0];
            clarity[1] = clarity[0] - dice.scale(0.07, 0.5);
            (grey, gain, lift) = (Vec3A::ZERO, Vec3A::ZERO, if dice.chance(0.7) { 0.2 * belt } else { belt + 0.7 });
            rim = (dice.scale(0.015, 0.05), 1.0);
        }
        let glare = dice
            .chance(if clarity[0] > 0.0 { 0.7 } else { 0.15 })
            .then(|| (dice.near(0.25), vec2(dice.scale(0.03, 0.4), dice.scale(0.015, 0.2)), dice.scale(0.15, 1.2)));
        Self { grey, gain, lift, texture, spots, band: band.filter(|_| clarity[0] == 0.0), rim, clarity, glare }
    }

    /// No two eggs have the same shade.
    pub fn vary(&mut self, dice: &mut Random) {
        let change = dice.scale(0.7, 1.25) * Vec3A::from([(); 3].map(|()| dice.between(0.92, 1.08)));
        (self.grey, self.gain) = (change * self.grey, change * self.gain);
    }

    pub fn is_clear(&self) -> bool {
        self.clarity[0] > 0.0
    }

    /// The colour at a place of the sprite, which has `colour` there and lies `depth` from its rim, over `under`.
    #[inline]
    pub fn on(&self, colour: Vec3A, place: Vec2, depth: f32, mean: Vec3A, under: Vec3A) -> Vec3A {
        let level = colour.element_sum() / 3.0;
        let mut dressed = self.grey * level + self.gain * colour + self.lift;
        if let Some((noise, rarity, ink)) = self.spots {
            dressed = dressed.lerp(ink, (5.0 * (noise.at(place) - rarity)).clamp(0.0, 1.0));
        }
        let (mut grain, is_rim) = (1.0, depth < self.rim.0);
        if let Some((_, ink)) = self.band.filter(|([from, to], _)| (from..to).contains(&&place.x)) {
            dressed = ink * (0.9 + 0.3 * level / (mean.element_sum() + 0.05)).min(1.2);
            grain = 0.4;
        } else if is_rim {
            dressed *= self.rim.1;
        }
        dressed *= 1.0 + grain * self.texture.iter().map(|(noise, depth)| depth * noise.at(place)).sum::<f32>();
        dressed = dressed.lerp(under, self.clarity[usize::from(is_rim)]);
        self.glare.map_or(dressed, |(centre, reach, strength)| {
            dressed + strength * (2.0 - 2.0 * ((place - centre) / reach).length_squared()).clamp(0.0, 1.0)
        })
    }
}
