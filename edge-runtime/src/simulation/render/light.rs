//! A station's light, and how a surface looks in it.

use std::f32::consts::TAU;

use glam::{Mat3, Vec3, vec3};
use rand::{RngExt, SeedableRng};

use super::{noise, trace::Hit};
use crate::simulation::{Design, Random, design::Finish, solid::Solid};

#[derive(Debug, Clone, Copy)]
pub struct Lamp {
    pub direction: Vec3,
    tightness: i32,
    strength: f32,
}

/// In the room's axes, where z is up.
#[derive(Debug, Clone)]
pub struct Light {
    pub lamps: [Lamp; 3],
    ambient: f32,
    /// How uneven the room is that metal mirrors, and how finely.
    clutter: [f32; 2],
    room: u32,
    /// How bright the room is that metal mirrors at this place.
    gleam: f32,
    pub floor: Vec3,
}

impl Light {
    pub fn new(random: &mut Random) -> Self {
        let lamps = [1.0, 0.6, 0.4].map(|strength| {
            let (azimuth, lean) = (random.random_range(0.0..TAU), random.random_range(0.05..1.2));
            Lamp {
                direction: Mat3::from_rotation_z(azimuth) * Mat3::from_rotation_y(lean) * Vec3::Z,
                tightness: 2 << random.random_range(0..5),
                strength: strength * random.random_range(0.3..1.5),
            }
        });
        let dye = if random.random_bool(0.2) { 1.4 } else { 0.15 };
        let tint = 1.0 + dye * (vec3(random.random(), random.random(), random.random()) - 0.5);
        let level =
            if random.random_bool(0.6) { random.random_range(0.45..1.0) } else { random.random_range(0.02..0.3) };
        Self {
            lamps,
            ambient: random.random_range(0.03..0.4),
            clutter: [random.random_range(0.1..1.0), random.random_range(1.5..6.0)],
            room: random.random(),
            gleam: 1.0,
            floor: level * tint,
        }
    }

    /// A weak lamp nearly overhead, which casts a short shadow, and two soft ones that face each other.
    pub fn even(floor: Vec3) -> Self {
        let lamps =
            [(vec3(0.2, -0.16, 0.97), 12, 0.09), (vec3(0.5, -0.4, 0.77), 4, 0.66), (vec3(-0.5, 0.4, 0.77), 4, 0.5)];
        let lamps = lamps.map(|(direction, tightness, strength)| Lamp { direction, tightness, strength });
        Self { lamps, ambient: 0.22, clutter: [0.0; 2], room: 0, gleam: 1.0, floor }
    }

    /// The light at another place under the same lamps.
    pub fn shifted(&self, unevenness: f32, random: &mut Random) -> Self {
        let mut light = self.clone();
        let mut spread = || unevenness * random.random_range(-1.0..1.0);
        for lamp in &mut light.lamps {
            lamp.direction = (lamp.direction + vec3(spread(), spread(), 0.0)).normalize();
            lamp.strength *= (1.5 * spread()).exp();
        }
        light.floor *= spread().exp().sqrt();
        light.gleam = (2.5 * spread()).exp();
        light
    }

    fn mirrored(&self, direction: Vec3) -> Vec3 {
        let glare = |lamp: &Lamp| {
            lamp.strength
                * (lamp.tightness as f32).sqrt()
                * 0.45
                * direction.dot(lamp.direction).max(0.0).powi(lamp.tightness)
        };
        let room =
            1.0 + self.clutter[0] * (2.0 * noise::solid(direction * self.clutter[1], self.room)).clamp(-1.0, 1.0);
        let sky = Vec3::splat(self.ambient * room + self.lamps.iter().map(glare).sum::<f32>());
        (0.6 * self.floor).lerp(sky * self.gleam, (direction.z * 4.0 + 1.0).clamp(0.0, 1.0))
    }

    fn scattered(&self, normal: Vec3) -> Vec3 {
        let lamps = self.lamps.iter().map(|lamp| 0.4 * lamp.strength * normal.dot(lamp.direction).max(0.0));
        0.8 * self.ambient + lamps.sum::<f32>() + 0.2 * (1.0 - normal.z) * self.floor
    }
}

/// A design's markings, and the stains of one specimen.
pub struct Surface<'a> {
    pub design: &'a Design,
    finishes: [Finish; 2],
    /// A bit for each solid that has the second finish.
    accents: u32,
    /// The fineness of a print in the second finish; 0 for none.
    print: f32,
    pattern: u32,
    stains: [f32; 2],
    specimen: u32,
    /// Where it has another finish that it should not have.
    blot: Option<Solid>,
}

impl<'a> Surface<'a> {
    /// Without markings or stains, for a picture that gets no gamma curve.
    pub fn plain(design: &'a Design) -> Self {
        let finishes = [Finish { colour: design.finish.colour.powf(0.5), ..design.finish }; 2];
        Self { finishes, stains: [0.0; 2], ..Self::new(design, 0) }
    }

    pub fn new(design: &'a Design, specimen: u32) -> Self {
        let random = &mut Random::seed_from_u64(design.seed);
        random.set_stream(1);
        let colour = vec3(random.random(), random.random(), random.random());
        let second = match random.random_range(0..3) {
            0 => Finish { colour: Vec3::splat(0.8), mirror: 0.8, grain: 0.1 },
            1 => Finish { colour: Vec3::splat(colour.x), mirror: 0.1, grain: 0.03 },
            _ => Finish { colour, mirror: 0.1, grain: 0.03 },
        };
        let is_plastic = design.finish.mirror < 0.4;
        Self {
            design,
            finishes: [design.finish, second],
            accents: if random.random_bool(if is_plastic { 0.3 } else { 0.06 }) { random.random() } else { 0 },
            print: if random.random_bool(0.07) { random.random_range(3.0..12.0) } else { 0.0 },
            pattern: random.random(),
            stains: [random.random_range(0.0_f32..0.65).powi(2) * design.finish.mirror, random.random_range(2.0..14.0)],
            specimen,
            blot: None,
        }
    }

    pub fn with_blot(self, blot: Option<Solid>) -> Self {
        Self { blot, ..self }
    }

    /// The linear colour at a hit, seen along `ray`. `pose` turns the design's axes into the room's.
    pub(super) fn shade(&self, hit: &Hit, ray: Vec3, pose: Mat3, light: &Light, random: &mut Random) -> Vec3 {
        let is_printed = self.print > 0.0 && noise::solid(hit.point * self.print, self.pattern) > 0.45;
        let finish = self.finishes[usize::from(is_printed != (self.accents >> (hit.solid % 32) & 1 == 1))];
        let finish = match self.blot {
            Some(blot) if blot.distance(hit.point) < 0.0 => Finish {
                colour: Vec3::splat(if finish.colour.element_sum() > 1.2 { 0.2 } else { 0.85 }),
                mirror: 0.1,
                grain: 0.03,
            },
            _ => finish,
        };
        let speck: [u8; 4] = random.random();
        let grain = finish.grain * (vec3(speck[0].into(), speck[1].into(), speck[2].into()) / 255.0 - 0.5);
        let normal = (pose * hit.normal + grain).normalize_or(Vec3::Z);
        let colour = finish.colour * finish.colour;
        let mirrored = light.mirrored((pose * ray).reflect(normal)) * colour.lerp(Vec3::ONE, 1.0 - finish.mirror);
        let stain = 1.0 + self.stains[0] * noise::solid(hit.point * self.stains[1], self.specimen);
        let gloss = if finish.mirror < 0.4 { 0.4 * finish.mirror } else { finish.mirror.sqrt() };
        (colour * light.scattered(normal)).lerp(mirrored, gloss) * stain
    }
}
