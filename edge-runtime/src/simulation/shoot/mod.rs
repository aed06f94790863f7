//! Still pictures at any station that could exist, for training: perspective, cast shadows, stains and a camera's faults.

mod film;
mod handling;
mod light;
mod noise;
mod trace;

use std::f32::consts::TAU;

use film::{Camera, Film};
use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};
use handling::Handling;
use light::{Light, Surface};
use rand::{RngExt, SeedableRng};
use trace::Tracer;

use super::{Design, Random};
use crate::vision::picture::Picture;

/// A part is drawn twice as large as its picture and then reduced, but at no more than this many pixels.
const MAX_DRAWN_DIAMETER: f32 = 128.0;
/// The picture's side, in diameters of the part.
const MARGIN: f32 = 1.45;

/// The conditions that all pictures from one made-up station share.
#[derive(Debug, Clone)]
pub struct Shoot {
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

/// Where one part lies on the film.
struct Placing {
    /// Turns the room's axes into the camera's, in which it looks down z.
    view: Mat3,
    centre: Vec2,
    diameter: f32,
}

impl Shoot {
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
        let mut film = Film::new((MARGIN * drawn) as u32);
        let middle = Vec2::splat(film.side() as f32 / 2.0);
        for neighbour in neighbours {
            let (diameter, way) = (drawn * random.random_range(0.5..1.2), random.random_range(0.0..TAU));
            let centre = middle + Vec2::from_angle(way) * (drawn * random.random_range(0.35..0.7) + 0.45 * diameter);
            let pose = Mat3::from_rotation_z(random.random_range(0.0..TAU)) * self.handling.pose(neighbour, random);
            self.draw(&mut film, neighbour, pose, &Placing { view, centre, diameter }, &light, random);
        }
        let pose = turn.transpose() * self.handling.pose(part, random);
        self.draw(&mut film, part, pose, &Placing { view, centre: middle, diameter: drawn }, &light, random);
        self.camera.develop(film, light.floor, diameter / drawn, random)
    }

    fn draw(&self, film: &mut Film, design: &Design, pose: Mat3, at: &Placing, light: &Light, random: &mut Random) {
        let [low, high] = design.bounds;
        let (middle, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let length = 2.0 * half.max_element().max(0.85 * half.length());
        let (pixel, eye_height) = (length / at.diameter, self.distance * length);
        let to_design = (at.view * pose).transpose();
        let (eye, down) = (middle + to_design * Vec3::Z * eye_height, pose.transpose() * Vec3::NEG_Z);
        let lowest = design.solids.iter().map(|solid| solid.support(down)).fold(f32::MIN, f32::max) - middle.dot(down);
        let (mut tracer, surface) = (Tracer::new(design, 0.3 * pixel), Surface::new(design, random.random()));
        for place in film.places(at.centre, 1.15 * half.length() / pixel) {
            let ray = (to_design * ((place - at.centre) * pixel).extend(-eye_height)).normalize();
            let Some(hit) = tracer.hit(eye, ray) else { continue };
            let probe = 0.07 * length;
            let openness = (0.15 + 1.1 * design.distance(hit.point + probe * hit.normal) / probe).clamp(0.12, 1.0);
            film.paint(place, surface.shade(&hit, ray, pose, light, random) * openness);
            if let Handling::Laid { .. } = self.handling {
                // What the camera sees of a part is most of what shades the belt.
                let in_room = pose * (hit.point - middle);
                for (lamp, toward) in [light.lamps[0].direction, Vec3::Z].into_iter().enumerate() {
                    let seen = at.view * (in_room - toward * (in_room.z + lowest) / toward.z.max(0.5));
                    film.shade(lamp, at.centre + seen.xy() * eye_height / (eye_height - seen.z) / pixel);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::Family;

    #[test]
    fn every_family_shows_repeatably_and_differs_from_its_twin() {
        for (seed, &family) in (0..).zip(Family::ALL) {
            let (shoot, design) = (Shoot::new(seed), Design::new(family, seed));
            let photograph = |design: &Design, pose| shoot.photograph(design, 60.0, &[], pose);
            assert_eq!(photograph(&design, 1), photograph(&design, 1), "{family:?}");
            assert_ne!(photograph(&design, 1), photograph(&design, 2), "{family:?}");
            // One station may never see the side on which they differ.
            let seen_at = |station, design: &Design| Shoot::new(station).photograph(design, 60.0, &[], station);
            let twin = design.twin(0);
            assert!((0..40).any(|station| seen_at(station, &design) != seen_at(station, &twin)), "{family:?}");
        }
    }

    #[test]
    fn the_tracer_meets_the_surface_that_the_whole_design_has() {
        for (seed, &family) in (0..).zip(Family::ALL) {
            let design = Design::new(family, seed);
            let (mut tracer, [low, high]) = (Tracer::new(&design, 0.005), design.bounds);
            let ray = Vec3::new(0.1, 0.05, -1.0).normalize();
            let through =
                (0..400).map(|at| low + (high - low) * Vec3::new((at % 20) as f32, (at / 20) as f32, 10.0) / 20.0);
            let hits: Vec<_> = through.filter_map(|point| tracer.hit(point - 9.0 * ray, ray)).collect();
            assert!(hits.len() > 20, "{family:?}");
            assert!(hits.iter().all(|hit| design.distance(hit.point).abs() < 0.02), "{family:?}");
        }
    }
}
