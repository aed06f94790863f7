//! What a made-up camera makes of a drawing.

use glam::{Vec2, Vec3};
use image::Rgb;
use rand::RngExt;

use crate::{
    simulation::{
        Random,
        render::{Film, add_noise, noise},
    },
    vision::{crop, locate::Region, picture::Picture},
};

#[derive(Debug, Clone)]
pub struct Camera {
    /// The depth of each shadow, and its softness in cells.
    shadows: [(f32, u32); 2],
    /// The depth of the belt's texture, and the width of its grain in pixels.
    weave: [f32; 2],
    /// How bright parts are beside the belt.
    exposure: f32,
    gamma: f32,
    /// The share of its resolution that the lens keeps.
    sharpness: f32,
    noise: f32,
    saturation: f32,
    /// From 0 to 1, how much the light and the white balance differ from picture to picture.
    unsteadiness: f32,
}

impl Camera {
    pub fn new(random: &mut Random) -> Self {
        Self {
            shadows: [(random.random_range(0.0..0.75), random.random_range(1..4)), (random.random_range(0.0..0.5), 2)],
            weave: [random.random_range(0.0_f32..0.5).powi(2), random.random_range(1.0..4.0)],
            exposure: random.random_range(-0.7_f32..0.6).exp(),
            gamma: random.random_range(0.5..1.1),
            sharpness: random.random_range(0.65..1.8),
            noise: random.random_range(0.0..0.025),
            saturation: if random.random_bool(0.25) { 0.0 } else { random.random_range(0.6..1.2) },
            unsteadiness: 1.0,
        }
    }

    /// The same with locked settings, over a smooth belt that shows no shadows.
    pub fn steady(self) -> Self {
        let (shadows, sharpness) = (self.shadows.map(|(_, softness)| (0.0, softness)), self.sharpness.min(0.7));
        Self { shadows, weave: [0.0, self.weave[1]], sharpness, noise: 0.3 * self.noise, unsteadiness: 0.0, ..self }
    }

    /// The picture, at `scale` times the film's size.
    pub fn develop(&self, mut film: Film, floor: Vec3, scale: f32, random: &mut Random) -> Picture {
        const LEVELS: usize = 1024;
        let curve: [u8; LEVELS] =
            std::array::from_fn(|level| (255.5 * (level as f32 / (LEVELS - 1) as f32).powf(self.gamma)) as u8);
        film.soften_shadows(self.shadows);
        let (pattern, side) = (random.random(), film.side());
        let slope =
            self.unsteadiness * Vec2::new(random.random_range(-0.3..0.3), random.random_range(-0.3..0.3)) / side as f32;
        let white =
            1.0 + 0.08 * self.unsteadiness * (Vec3::new(random.random(), random.random(), random.random()) - 0.5);
        // A dark belt makes a camera open up.
        let gain = self.exposure / floor.max_element().max(0.1).powf(0.35);
        let belt = |place: Vec2| {
            let [by_lamp, from_above] = film.light_at(place);
            let weave = 1.0 + self.weave[0] * noise::flat(place / self.weave[1], pattern);
            floor * by_lamp * from_above * weave * (1.0 + slope.dot(place - side as f32 / 2.0))
        };
        let exposed = Picture::from_fn(side, side, |x, y| {
            let part = film.part_at(x, y).map(|colour| colour * gain);
            let colour = white * part.unwrap_or_else(|| belt(Vec2::new(x as f32, y as f32)));
            let colour = Vec3::splat(colour.element_sum() / 3.0).lerp(colour, self.saturation);
            Rgb((colour * LEVELS as f32).to_array().map(|level| curve[(level as usize).min(LEVELS - 1)]))
        });
        let mut picture = crop::shrink(&exposed, scale);
        if self.sharpness < 1.0 {
            let soft = crop::shrink(&picture, self.sharpness);
            picture = crop::square(&soft, &Region::whole(&soft), picture.width());
        }
        add_noise(picture, self.noise, random)
    }
}
