//! A drawn fork with a slot, holes, a coloured pad and a screw, through a camera whose lens and slant are known.

use edge_runtime::picture::Picture;
use glam::{Vec2, Vec3};
use image::Rgb;

use crate::Scratch;

const BELT: Vec3 = Vec3::splat(205.0);
const STEEL: Vec3 = Vec3::splat(100.0);

/// It is 80 by 45 mm, about the middle of its box.
#[derive(Clone, Copy)]
pub struct Fork {
    pub slot: f32,
    /// The radii of its three holes.
    pub holes: [f32; 3],
    pub pad: Vec3,
    pub has_screw: bool,
    /// The radius of a bite from its straight side.
    pub chip: f32,
    /// Its back has a stripe, and neither pad nor screw.
    pub is_turned_over: bool,
    pub size: Vec2,
}

pub const FORK: Fork = Fork {
    slot: 15.0,
    holes: [4.0; 3],
    pad: Vec3::new(180.0, 60.0, 50.0),
    has_screw: true,
    chip: 0.0,
    is_turned_over: false,
    size: Vec2::ONE,
};
pub const SCREW: Vec2 = Vec2::new(-5.0, -12.0);

#[derive(Clone, Copy)]
pub struct Camera {
    pub size: [u32; 2],
    pub mm_per_pixel: f32,
    /// By how much the corners lie further out than they seem.
    pub distortion: f32,
    pub slant: f32,
}

pub const PLAIN: Camera = Camera { size: [300, 300], mm_per_pixel: 0.5, distortion: 0.0, slant: 0.0 };
pub const SKEWED: Camera = Camera { size: [800, 600], mm_per_pixel: 0.5, distortion: 0.1, slant: 10.0 };

impl Fork {
    fn colour(&self, place: Vec2) -> Vec3 {
        let at = place / self.size * Vec2::new(1.0, if self.is_turned_over { -1.0 } else { 1.0 });
        let within =
            |x: f32, y: f32, width: f32, height: f32| (x..x + width).contains(&at.x) && (y..y + height).contains(&at.y);
        let is_hole =
            [-28.0, -14.0, 0.0].into_iter().zip(self.holes).any(|(x, radius)| at.distance(Vec2::new(x, 10.0)) < radius);
        let is_cut = is_hole || within(10.0, -30.0, self.slot, 35.0) || at.distance(Vec2::new(20.0, 22.5)) < self.chip;
        match self.is_turned_over {
            _ if is_cut || !within(-40.0, -22.5, 80.0, 45.0) => BELT,
            true if within(-36.0, -18.0, 42.0, 12.0) => Vec3::splat(25.0),
            false if within(-34.0, -18.0, 16.0, 12.0) => self.pad,
            false if self.has_screw && at.distance(SCREW) < 1.5 => Vec3::splat(30.0),
            _ => STEEL,
        }
    }
}

impl Camera {
    /// The place on the belt that a pixel shows, in millimetres from that of the middle one.
    pub fn on_belt(&self, pixel: Vec2) -> Vec2 {
        let half = Vec2::from(self.size.map(|side| side as f32 / 2.0));
        let straight =
            (pixel - half) * (1.0 + self.distortion * (pixel - half).length_squared() / half.length_squared());
        let (sin, cos) = self.slant.to_radians().sin_cos();
        self.mm_per_pixel * straight * Vec2::new(cos, 1.0) / (cos + sin * straight.y / (3.0 * half.x))
    }

    pub fn pixel_of(&self, place: Vec2) -> Vec2 {
        (0..40).fold(Vec2::ZERO, |pixel, _| pixel + 0.7 * (place - self.on_belt(pixel)) / self.mm_per_pixel)
    }

    pub fn film(&self, seed: u32, scene: impl Fn(Vec2) -> Vec3) -> Picture {
        Picture::from_fn(self.size[0], self.size[1], |x, y| {
            // No two of these share a row or a column, so an upright edge is placed as finely as a slanted one.
            let within = (0..13).map(|step| Vec2::new(step as f32 + 0.5, (5 * step % 13) as f32 + 0.5) / 13.0);
            let sum: Vec3 = within.map(|step| scene(self.on_belt(Vec2::new(x as f32, y as f32) + step))).sum();
            let noise = (x * 7919 + y * 104_729 + seed).wrapping_mul(2_654_435_761) >> 30;
            Rgb((sum / 13.0).to_array().map(|level| level as u8 + noise as u8))
        })
    }

    /// With its middle at a place on the belt, and turned clockwise.
    pub fn shoot(&self, fork: Fork, at: Vec2, degrees: f32) -> Picture {
        let back = Vec2::from_angle(-degrees.to_radians());
        self.film(degrees as u32, |place| fork.colour(back.rotate(place - at)))
    }

    pub fn chessboard(&self, square: f32) -> Picture {
        let is_dark =
            |place: Vec2| (Vec2::from_angle(0.3).rotate(place) / square).floor().element_sum() as i32 % 2 == 0;
        self.film(0, |place| Vec3::splat(if is_dark(place) { 30.0 } else { 220.0 }))
    }
}

impl Scratch {
    /// Saves a fork at so many angles, from the `first` of a fixed series on, and gives the files' names. The first of
    /// all is upright.
    pub fn forks(&self, camera: Camera, fork: Fork, first: u32, count: u32) -> String {
        let save = |number: u32| {
            self.save(format!("{number}.png"), &camera.shoot(fork, Vec2::ZERO, (number * 47 % 360) as f32));
            format!("{number}.png ")
        };
        (first..first + count).map(save).collect()
    }

    /// A library in `data` whose one class has so many views of the good fork.
    pub fn with_fork(views: u32) -> Self {
        let scratch = Self::new();
        scratch.run(&format!("enroll --data data --name fork {}", scratch.forks(PLAIN, FORK, 0, views))).ok();
        scratch
    }

    /// The answers on three fresh pictures.
    pub fn ask(&self, fork: Fork) -> Vec<serde_json::Value> {
        self.run(&format!("identify --data data --json {}", self.forks(PLAIN, fork, 100, 3))).ok().json()
    }
}
