//! The renderer: it traces a design onto a film, with perspective and cast shadows.

mod film;
mod light;
pub mod noise;
mod trace;

pub use film::Film;
use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};
pub use light::{Light, Surface};
use rand::RngExt;
use trace::Tracer;

use super::Random;
use crate::vision::picture::Picture;

/// Where the lamps and the camera stand for one picture.
pub struct Stage {
    pub light: Light,
    /// Turns the room's axes into the camera's, in which it looks down z.
    pub view: Mat3,
    /// The camera's distance, in lengths of a part.
    pub distance: f32,
    /// Whether parts lie on something that shows their shadows.
    pub has_floor: bool,
}

impl Stage {
    /// `pose` turns the design's axes into the room's. The part's centre and its diameter are in the film's pixels.
    pub fn draw(
        &self,
        film: &mut Film,
        part: &Surface,
        pose: Mat3,
        (centre, diameter): (Vec2, f32),
        random: &mut Random,
    ) {
        let (design, [low, high]) = (part.design, part.design.bounds);
        let (middle, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let length = 2.0 * half.max_element().max(0.85 * half.length());
        let (pixel, eye_height) = (length / diameter, self.distance * length);
        let to_design = (self.view * pose).transpose();
        let (eye, down) = (middle + to_design * Vec3::Z * eye_height, pose.transpose() * Vec3::NEG_Z);
        let lowest = design.solids.iter().map(|solid| solid.support(down)).fold(f32::MIN, f32::max) - middle.dot(down);
        let mut tracer = Tracer::new(design, 0.3 * pixel);
        for place in film.places(centre, 1.15 * half.length() / pixel) {
            let ray = (to_design * ((place - centre) * pixel).extend(-eye_height)).normalize();
            let Some(hit) = tracer.hit(eye, ray) else { continue };
            let probe = 0.07 * length;
            let openness = (0.15 + 1.1 * design.distance(hit.point + probe * hit.normal) / probe).clamp(0.12, 1.0);
            let (colour, in_room) = (part.shade(&hit, ray, pose, &self.light, random), pose * (hit.point - middle));
            film.paint(place, colour * openness, (in_room.z + lowest) / pixel);
            if self.has_floor {
                // What the camera sees of a part is most of what shades the belt.
                for (lamp, toward) in [self.light.lamps[0].direction, Vec3::Z].into_iter().enumerate() {
                    let seen = self.view * (in_room - toward * (in_room.z + lowest) / toward.z.max(0.5));
                    film.shade(lamp, centre + seen.xy() * eye_height / (eye_height - seen.z) / pixel);
                }
            }
        }
    }
}

/// A sensor's noise, of up to `depth` times the whole range.
pub fn add_noise(mut picture: Picture, depth: f32, random: &mut Random) -> Picture {
    for pixel in picture.pixels_mut() {
        let noise = 255.0 * depth * random.random_range(-1.0..1.0);
        pixel.0 = pixel.0.map(|level| (f32::from(level) + noise + 0.5) as u8);
    }
    picture
}
