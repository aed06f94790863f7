//! Drawing a made-up part, about two units long, from solids and holes.

mod moulded;
mod sheet;
mod turned;

use std::f32::consts::{PI, TAU};

use glam::{EulerRot, Mat3, Vec3, vec3};
use rand::{RngExt, SeedableRng};

use super::{
    Random,
    design::Finish,
    solid::{
        Axis::{X, Z},
        Section,
        Section::{Polygon, Round},
        Solid,
    },
};

pub(super) struct ShapeBuilder {
    pub solids: Vec<Solid>,
    pub holes: Vec<Solid>,
    random: Random,
}

impl ShapeBuilder {
    pub fn new(seed: u64) -> Self {
        Self { solids: Vec::new(), holes: Vec::new(), random: Random::seed_from_u64(seed) }
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.random::<f32>()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn section(&mut self, round: f64) -> Section {
        if self.chance(round) { Round } else { Polygon([6, 6, 6, 4, 4, 8][self.random.random_range(0..6)]) }
    }

    fn drill(&mut self, section: Section, x: f32, y: f32, radius: f32) {
        self.holes.push(Solid::new(section, Z, vec3(x, y, 0.0), radius, 3.0));
    }

    fn lying(section: Section, from: f32, to: f32, radius: f32) -> Solid {
        Solid::new(section, X, Vec3::X * (from + to) / 2.0, radius, (to - from) / 2.0)
    }

    fn count(&mut self, least: u32, most: u32) -> u32 {
        self.random.random_range(least..=most)
    }

    fn any_turn(&mut self) -> Mat3 {
        Mat3::from_euler(EulerRot::ZYX, self.between(0.0, TAU), self.between(0.0, PI), self.between(0.0, TAU))
    }

    /// Makes one change of the kind that parts in one catalogue differ by.
    pub fn vary(&mut self) {
        let picked = self.random.random_range(0..self.solids.len());
        let factor = self.between(1.25, 1.7).powi(if self.chance(0.5) { 1 } else { -1 });
        match self.count(0, 5) {
            0 | 1 => self.solids.iter_mut().chain(&mut self.holes).for_each(|solid| solid.stretch(factor)),
            2 => self.solids[picked].radii = self.solids[picked].radii.map(|radius| radius * factor),
            3 if !self.holes.is_empty() => drop(self.holes.swap_remove(self.random.random_range(0..self.holes.len()))),
            4 if picked > 0 => drop(self.solids.remove(picked)),
            _ => {
                let (Solid { centre, .. }, reach) = (self.solids[picked], self.solids[picked].reach());
                let (x, y) = (reach.x * self.between(-0.7, 0.7), reach.y * self.between(-0.6, 0.6));
                let radius = reach.x.min(reach.y) * self.between(0.2, 0.45);
                self.drill(Round, centre.x + x, centre.y + y, radius);
            }
        }
    }

    pub fn finish(&mut self, metal: f64) -> Finish {
        if !self.chance(metal) {
            let colour = vec3(self.between(0.05, 0.95), self.between(0.05, 0.9), self.between(0.05, 0.9));
            return Finish { colour, mirror: self.between(0.05, 0.25), grain: 0.03 };
        }
        // Mostly steel, so that colour alone seldom tells two classes apart.
        let colour = match self.random.random_range(0..12) {
            0 => vec3(0.9, 0.72, 0.35),
            1 => Vec3::splat(0.25),
            _ => vec3(self.between(0.76, 0.84), 0.8, self.between(0.74, 0.86)),
        };
        Finish { colour, mirror: self.between(0.5, 0.95), grain: self.between(0.02, 0.2) }
    }
}
