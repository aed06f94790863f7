//! A simulated station: one belt, one light and one camera.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3, vec3};
use image::{Rgb, Rgb32FImage};
use rand::{RngExt, SeedableRng};

use super::{
    Design, Random,
    render::{Film, Light, Stage, Surface, add_noise},
};
use crate::vision::{crop, picture::Picture};

/// Parts are drawn at least this many pixels long and then reduced, which smooths their edges.
const DRAWN_DIAMETER: f32 = 150.0;

/// The conditions that all pictures from one station share.
#[derive(Debug, Clone)]
pub struct Studio {
    light: Light,
    /// How far parts tip from lying flat, in radians.
    tilt: f32,
    /// How much the light changes from one picture to the next.
    flicker: f32,
    weave: f32,
    noise: f32,
    /// How much the camera stretches differences from the belt's brightness.
    contrast: f32,
}

impl Studio {
    /// Even light over a pale belt, with parts that lie flat.
    pub fn tidy() -> Self {
        let light = Light::even(vec3(0.72, 0.8, 0.76));
        Self { light, tilt: 0.06, flicker: 0.03, weave: 0.015, noise: 0.012, contrast: 1.2 }
    }

    /// A square picture of one part, about `diameter` pixels long, turned by `radians`.
    /// `seed` picks the rest of its pose.
    pub fn photograph(&self, part: &Design, diameter: f32, radians: f32, seed: u64) -> Picture {
        let random = &mut Random::seed_from_u64(seed);
        let drawn = diameter.max(DRAWN_DIAMETER);
        let side = 1.5 * drawn;
        let mut canvas = self.belt(side as u32, side as u32, 0, random.random());
        self.draw(part, drawn, radians, random).lay_on(&mut canvas, Vec2::splat(side / 2.0));
        self.expose(&canvas, diameter / drawn, random)
    }

    /// A part alone, to be laid on a belt.
    pub(super) fn draw(&self, part: &Design, diameter: f32, radians: f32, random: &mut Random) -> Film {
        let mut spread = |reach: f32| reach * random.random_range(-1.0..1.0);
        let (roll, pitch) =
            if part.rolls { (spread(PI), spread(0.6 * self.tilt)) } else { (spread(self.tilt), spread(self.tilt)) };
        let pose = Mat3::from_rotation_z(radians) * Mat3::from_rotation_y(pitch) * Mat3::from_rotation_x(roll);
        // A view is compared at every rotation, so the light may come from any side of it.
        let view = Mat3::from_rotation_z(spread(PI * (8.0 * self.flicker).min(1.0)));
        let stage =
            Stage { light: self.light.shifted(self.flicker / 2.0, random), view, distance: 6.0, has_floor: true };
        let mut film = Film::new((1.5 * diameter) as u32, 1);
        let place = (Vec2::splat(film.side() as f32 / 2.0), diameter);
        stage.draw(&mut film, &Surface::plain(part), view.transpose() * pose, place, random);
        film.soften_shadows([(0.25, (diameter / 60.0) as u32 + 2), (0.0, 1)]);
        film
    }

    /// The empty belt, `travelled` pixels along.
    pub(super) fn belt(&self, width: u32, height: u32, travelled: u32, pattern: u32) -> Rgb32FImage {
        let brightest = (f32::from(pattern as u8) / 255.0 - 0.5) * 2.0 * self.flicker;
        Rgb32FImage::from_fn(width, height, |x, y| {
            let thread =
                (x.wrapping_sub(travelled) / 2).wrapping_mul(0x9e37_79b1) ^ (y / 2).wrapping_mul(0x85eb_ca6b) ^ pattern;
            let thread = ((thread ^ (thread >> 15)).wrapping_mul(0x2c1b_3c6d) >> 24) as f32 / 128.0 - 1.0;
            let (across, down) = (x as f32 / width as f32 - 0.5 - brightest, y as f32 / height as f32 - 0.5);
            let vignette = 1.0 - 0.25 * (across * across + down * down);
            Rgb((self.light.floor * vignette * (1.0 + self.weave * thread)).into())
        })
    }

    /// What the camera makes of a drawing, at `scale` times its size.
    pub(super) fn expose(&self, canvas: &Rgb32FImage, scale: f32, random: &mut Random) -> Picture {
        let gain = 255.0 * (1.0 + 0.4 * self.flicker * random.random_range(-1.0..1.0));
        let exposed = Picture::from_fn(canvas.width(), canvas.height(), |x, y| {
            let colour = Vec3::from(canvas[(x, y)].0);
            let colour =
                colour + (self.contrast - 1.0) * (colour - self.light.floor.min(Vec3::splat(0.55))).element_sum() / 3.0;
            Rgb((colour * gain).to_array().map(|level| level as u8))
        });
        add_noise(crop::shrink(&exposed, scale), self.noise, random)
    }
}
