//! The drawing, and what a camera makes of it.

use glam::{Vec2, Vec3};
use image::{GrayImage, Rgb};
use imageproc::filter::box_filter;
use rand::RngExt;

use super::noise;
use crate::{
    simulation::Random,
    vision::{crop, picture::Picture},
};

/// Shadows are kept at this fraction of the film's size.
const SHADOW_STEP: u32 = 3;

pub(super) struct Film {
    side: u32,
    /// Linear colours, where there is a part.
    parts: Vec<Option<Vec3>>,
    /// The main lamp's shadow, and the one under the parts.
    shadows: [GrayImage; 2],
}

impl Film {
    pub fn new(side: u32) -> Self {
        let shadow = GrayImage::new(side / SHADOW_STEP + 2, side / SHADOW_STEP + 2);
        Self { side, parts: vec![None; (side * side) as usize], shadows: [shadow.clone(), shadow] }
    }

    pub fn side(&self) -> u32 {
        self.side
    }

    /// The middle of each pixel within `reach` of `centre`.
    pub fn places(&self, centre: Vec2, reach: f32) -> impl Iterator<Item = Vec2> + use<> {
        let [columns, rows] = centre.to_array().map(|at| (at - reach) as u32..((at + reach) as u32).min(self.side));
        let square = rows.flat_map(move |y| columns.clone().map(move |x| Vec2::new(x as f32, y as f32) + 0.5));
        square.filter(move |place| place.distance_squared(centre) < reach * reach)
    }

    pub fn paint(&mut self, place: Vec2, colour: Vec3) {
        self.parts[place.y as usize * self.side as usize + place.x as usize] = Some(colour);
    }

    pub fn shade(&mut self, lamp: usize, place: Vec2) {
        let cell = (place / SHADOW_STEP as f32).as_uvec2();
        if let Some(level) =
            self.shadows[lamp].get_pixel_mut_checked(cell.x, cell.y).filter(|_| place.min_element() >= 0.0)
        {
            level[0] = u8::MAX;
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Camera {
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
        }
    }

    /// The picture, at `scale` times the film's size.
    pub fn develop(&self, film: Film, floor: Vec3, scale: f32, random: &mut Random) -> Picture {
        const LEVELS: usize = 1024;
        let curve: [u8; LEVELS] =
            std::array::from_fn(|level| (255.5 * (level as f32 / (LEVELS - 1) as f32).powf(self.gamma)) as u8);
        let shadows = [0, 1].map(|lamp| {
            let softness = self.shadows[lamp].1;
            box_filter(&box_filter(&film.shadows[lamp], softness, softness), softness - 1, softness - 1)
        });
        let (pattern, side) = (random.random(), film.side);
        let slope = Vec2::new(random.random_range(-0.3..0.3), random.random_range(-0.3..0.3)) / side as f32;
        let white = 1.0 + 0.08 * (Vec3::new(random.random(), random.random(), random.random()) - 0.5);
        // A dark belt makes a camera open up.
        let gain = self.exposure / floor.max_element().max(0.1).powf(0.35);
        let belt = |place: Vec2| {
            let lit =
                |lamp: usize| 1.0 - self.shadows[lamp].0 * between_cells(&shadows[lamp], place / SHADOW_STEP as f32);
            let weave = 1.0 + self.weave[0] * noise::flat(place / self.weave[1], pattern);
            floor * lit(0) * lit(1) * weave * (1.0 + slope.dot(place - side as f32 / 2.0))
        };
        let exposed = Picture::from_fn(side, side, |x, y| {
            let part = film.parts[(y * side + x) as usize].map(|colour| colour * gain);
            let colour = white * part.unwrap_or_else(|| belt(Vec2::new(x as f32, y as f32)));
            let colour = Vec3::splat(colour.element_sum() / 3.0).lerp(colour, self.saturation);
            Rgb((colour * LEVELS as f32).to_array().map(|level| curve[(level as usize).min(LEVELS - 1)]))
        });
        let mut picture = crop::shrink(&exposed, scale);
        if self.sharpness < 1.0 {
            let soft = crop::shrink(&picture, self.sharpness);
            picture = crop::square(&soft, &crate::vision::locate::Region::whole(&soft), picture.width());
        }
        for pixel in picture.pixels_mut() {
            let noise = 255.0 * self.noise * random.random_range(-1.0..1.0);
            pixel.0 = pixel.0.map(|level| (f32::from(level) + noise + 0.5) as u8);
        }
        picture
    }
}

/// From 0 to 1, interpolated.
fn between_cells(cells: &GrayImage, place: Vec2) -> f32 {
    let cell = place.as_uvec2();
    let share = place - cell.as_vec2();
    let row =
        |y: u32| f32::from(cells[(cell.x, y)][0]) * (1.0 - share.x) + f32::from(cells[(cell.x + 1, y)][0]) * share.x;
    (row(cell.y) * (1.0 - share.y) + row(cell.y + 1) * share.y) / 255.0
}
