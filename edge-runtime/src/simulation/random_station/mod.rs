//! Still pictures at any station that could exist, for training: perspective, cast shadows, stains and a camera's faults.

pub(super) mod camera;
mod handling;

use std::f32::consts::TAU;

use camera::Camera;
use glam::{Mat3, Vec2, Vec3};
use handling::Handling;
use rand::{RngExt, SeedableRng};

use super::{
    Design, Random,
    render::{Film, Light, Stage, Surface},
};
use crate::vision::picture::Picture;

/// A part is drawn twice as large as its picture and then reduced, but at no more than this many pixels.
const MAX_DRAWN_DIAMETER: f32 = 128.0;
/// Shadows are drawn in cells of this many pixels, which is quicker.
const SHADOW_STEP: u32 = 3;
/// The picture's side, in diameters of the part.
const MARGIN: f32 = 1.45;

/// The conditions that all pictures from one made-up station share.
#[derive(Debug, Clone)]
pub struct RandomStation {
    light: Light,
    /// How much the light differs from place to place.
    unevenness: f32,
    handling: Handling,
    /// How far the line of sight leans from the vertical, at most, in radians.
    slant: f32,
    /// The camera's distance, in lengths of a part.
    distance: f32,
    camera: Camera,
}

impl RandomStation {
    /// The station that `seed` picks.
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        Self {
            light: Light::new(random),
            unevenness: random.random_range(0.1..0.55),
            handling: Handling::new(random),
            slant: random.random_range(0.1..0.85),
            distance: random.random_range(2.5..9.0),
            camera: Camera::new(random),
        }
    }

    /// The same station with its camera overhead, and parts that always lie the same way up.
    pub fn flattened(self) -> Self {
        Self {
            handling: Handling::Laid { upset: 0.0 },
            slant: 0.25 * self.slant,
            unevenness: 0.4 * self.unevenness,
            ..self
        }
    }

    /// A square picture of a part about `diameter` pixels long, from 16 to 400, with `neighbours` reaching in.
    ///
    /// `seed` picks its pose, its place under the lamps and its stains. Its heading in the picture is always about the same.
    pub fn photograph(&self, part: &Design, diameter: f32, neighbours: &[&Design], seed: u64) -> Picture {
        let random = &mut Random::seed_from_u64(seed);
        let diameter = diameter.clamp(16.0, 400.0);
        let drawn = (2.0 * diameter).min(MAX_DRAWN_DIAMETER).max(diameter);
        // Turning the room about a part is the same as turning the part, and keeps its heading in the picture.
        let turn = Mat3::from_rotation_z(random.random_range(0.0..TAU));
        let view = turn * Mat3::from_rotation_x(self.slant * random.random::<f32>().sqrt());
        let light = self.light.shifted(self.unevenness, random);
        let has_floor = matches!(self.handling, Handling::Laid { .. });
        let stage = Stage { light, view, distance: self.distance, has_floor };
        let mut film = Film::new((MARGIN * drawn) as u32, SHADOW_STEP);
        let middle = Vec2::splat(film.side() as f32 / 2.0);
        for neighbour in neighbours {
            let (diameter, way) = (drawn * random.random_range(0.5..1.2), random.random_range(0.0..TAU));
            let centre = middle + Vec2::from_angle(way) * (drawn * random.random_range(0.35..0.7) + 0.45 * diameter);
            let pose = Mat3::from_rotation_z(random.random_range(0.0..TAU)) * self.handling.pose(neighbour, random);
            stage.draw(&mut film, &Surface::new(neighbour, random.random()), pose, (centre, diameter), random);
        }
        let pose = turn.transpose() * self.handling.pose(part, random);
        stage.draw(&mut film, &Surface::new(part, random.random()), pose, (middle, drawn), random);
        self.camera.develop(film, stage.light.floor, diameter / drawn, random)
    }

    /// A part alone in a square of `side` pixels, row by row: its linear colour, and its height in pixels.
    pub fn cut_out(&self, part: &Design, side: u32, seed: u64) -> Vec<Option<(Vec3, f32)>> {
        let random = &mut Random::seed_from_u64(seed);
        let turn = Mat3::from_rotation_z(random.random_range(0.0..TAU));
        let view = turn * Mat3::from_rotation_x(self.slant * random.random::<f32>());
        let stage = Stage { light: self.light.clone(), view, distance: self.distance, has_floor: false };
        let (mut film, pose) = (Film::new(side, SHADOW_STEP), turn.transpose() * self.handling.pose(part, random));
        let place = (Vec2::splat(side as f32 / 2.0), side as f32 / MARGIN);
        stage.draw(&mut film, &Surface::new(part, random.random()), pose, place, random);
        film.into_parts()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::Family;

    #[test]
    fn every_family_shows_repeatably_and_differs_from_its_twin() {
        for (seed, &family) in (0..).zip(Family::ALL) {
            let (station, design) = (RandomStation::new(seed), Design::new(family, seed));
            let photograph = |design: &Design, pose| station.photograph(design, 60.0, &[], pose);
            assert_eq!(photograph(&design, 1), photograph(&design, 1), "{family:?}");
            assert_ne!(photograph(&design, 1), photograph(&design, 2), "{family:?}");
            // One station may never see the side on which they differ.
            let seen_at = |station, design: &Design| RandomStation::new(station).photograph(design, 60.0, &[], station);
            let twin = design.twin(0);
            assert!((0..40).any(|station| seen_at(station, &design) != seen_at(station, &twin)), "{family:?}");
        }
    }
}
