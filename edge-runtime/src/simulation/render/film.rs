//! Drawn parts and their shadows, without the belt.

use glam::{Vec2, Vec3};
use image::{GrayImage, Rgb32FImage};
use imageproc::filter::box_filter;

pub struct Film {
    side: u32,
    /// Where there is a part: its linear colour, and its height in pixels.
    parts: Vec<Option<(Vec3, f32)>>,
    /// The main lamp's shadow and the one under the parts, and how deep each is.
    shadows: [GrayImage; 2],
    depths: [f32; 2],
    /// The side of a shadow's cell, in pixels.
    step: u32,
}

impl Film {
    pub fn new(side: u32, step: u32) -> Self {
        let shadow = GrayImage::new(side / step + 2, side / step + 2);
        Self {
            side,
            parts: vec![None; (side * side) as usize],
            shadows: [shadow.clone(), shadow],
            depths: [0.0; 2],
            step,
        }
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

    pub fn paint(&mut self, place: Vec2, colour: Vec3, height: f32) {
        self.parts[place.y as usize * self.side as usize + place.x as usize] = Some((colour, height));
    }

    pub fn shade(&mut self, lamp: usize, place: Vec2) {
        let cell = (place / self.step as f32).as_uvec2();
        if let Some(level) =
            self.shadows[lamp].get_pixel_mut_checked(cell.x, cell.y).filter(|_| place.min_element() >= 0.0)
        {
            level[0] = u8::MAX;
        }
    }

    /// Gives each shadow its depth, and its softness in cells.
    pub fn soften_shadows(&mut self, shadows: [(f32, u32); 2]) {
        for (lamp, (depth, softness)) in shadows.into_iter().enumerate() {
            let blurred = box_filter(&self.shadows[lamp], softness, softness);
            (self.shadows[lamp], self.depths[lamp]) = (box_filter(&blurred, softness - 1, softness - 1), depth);
        }
    }

    /// Swaps left and right.
    pub fn flip(&mut self) {
        self.parts.chunks_mut(self.side as usize).for_each(<[_]>::reverse);
        self.shadows.iter_mut().for_each(image::imageops::flip_horizontal_in_place);
    }

    pub fn part_at(&self, x: u32, y: u32) -> Option<Vec3> {
        self.parts[(y * self.side + x) as usize].map(|(colour, _)| colour)
    }

    pub fn into_parts(self) -> Vec<Option<(Vec3, f32)>> {
        self.parts
    }

    /// The share of the light that each shadow leaves.
    pub fn light_at(&self, place: Vec2) -> [f32; 2] {
        [0, 1].map(|lamp| 1.0 - self.depths[lamp] * between_cells(&self.shadows[lamp], place / self.step as f32))
    }

    pub fn lay_on(&self, belt: &mut Rgb32FImage, centre: Vec2) {
        let corner = (centre - self.side as f32 / 2.0).round().as_ivec2();
        for (x, y) in (0..self.side).flat_map(|y| (0..self.side).map(move |x| (x, y))) {
            let (column, row) = (x.wrapping_add_signed(corner.x), y.wrapping_add_signed(corner.y));
            if let Some(pixel) = belt.get_pixel_mut_checked(column, row) {
                let light = || self.light_at(Vec2::new(x as f32, y as f32)).iter().product::<f32>();
                pixel.0 = self.part_at(x, y).unwrap_or_else(|| Vec3::from(pixel.0) * light()).into();
            }
        }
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
