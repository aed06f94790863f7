use std::f32::consts::TAU;

use glam::Vec2;
use image::Rgb32FImage;
use rand::{RngExt, SeedableRng};

use super::{
    Design, Nuisance, Random, Studio, camera,
    nuisance::{Canvas, Dressing, HALF_WIDTH, camouflage},
    render::Film,
};
use crate::vision::Frame;

const WIDTH: u32 = 480;
const HEIGHT: u32 = 270;
const MIDDLE: Vec2 = Vec2::new(WIDTH as f32 / 2.0, HEIGHT as f32 / 2.0);
/// Frames are drawn this many times larger and then reduced, which smooths their edges.
const OVERSAMPLING: f32 = 1.5;
/// In pixels a frame.
const SPEED: f32 = 24.0;
/// From one part to the next, in pixels.
const SPACING: f32 = 300.0;
/// From the belt's middle to each of two parts side by side.
const LANE: f32 = 54.0;
const STOP_FRAMES: u32 = 40;

/// The frames of a belt that carries parts past the camera, one after another, each at a random angle.
pub struct Belt {
    studio: Studio,
    /// Each part's film, and its place along and across the belt before that moves.
    parts: Vec<(Film, Vec2)>,
    dressing: Dressing,
    heading: Vec2,
    /// How far the belt has come in the first frame, and how far it goes.
    start: f32,
    length: f32,
    /// After how many frames of running it stops.
    stops: Vec<u32>,
    /// The scale at which frames are drawn.
    scale: f32,
    frame: u32,
    random: Random,
}

impl Belt {
    /// A belt of `parts`, each with its length in pixels, which is kept from 20 to 180.
    pub fn new(studio: &Studio, parts: &[(&Design, f32)], seed: u64) -> Self {
        Self::with_nuisances(studio, parts, &[], seed)
    }

    /// The same belt with any of the troubles of a real one.
    pub fn with_nuisances(studio: &Studio, parts: &[(&Design, f32)], nuisances: &[Nuisance], seed: u64) -> Self {
        Self::drawn_at(OVERSAMPLING, studio, parts, nuisances, seed)
    }

    /// A `scale` below 1 gives smaller frames, sooner.
    pub(crate) fn drawn_at(
        scale: f32,
        studio: &Studio,
        parts: &[(&Design, f32)],
        nuisances: &[Nuisance],
        seed: u64,
    ) -> Self {
        // Two streams, so that a nuisance changes nothing else.
        let (mut random, mut particulars) = (Random::seed_from_u64(seed), Random::seed_from_u64(!seed));
        let dressing = Dressing::new(nuisances, &mut particulars);
        let turn = particulars.random_range(0.0..TAU);
        let heading = if dressing.has(Nuisance::AnyDirection) { Vec2::from_angle(turn) } else { Vec2::X };
        let abreast = if dressing.has(Nuisance::SideBySide) { 2 } else { 1 };
        let place = |(index, &(design, diameter)): (usize, &(&Design, f32))| {
            let (turn, lane) = (random.random_range(0.0..TAU), random.random_range(0.44..0.56));
            let film = studio.draw(design, diameter.clamp(20.0, 180.0) * scale, turn, &mut random);
            let across = if dressing.has(Nuisance::Walls) && index % 2 == 1 {
                MIDDLE.y + HALF_WIDTH - reach(&film, diameter.clamp(20.0, 180.0) * scale, heading.perp()) / scale
            } else if abreast == 2 {
                MIDDLE.y + [-LANE, LANE][index % 2]
            } else {
                lane * HEIGHT as f32
            };
            (film, Vec2::new(-SPACING * ((index / abreast) as f32 + 0.5), across))
        };
        let parts: Vec<_> = parts.iter().enumerate().map(place).collect();
        let in_view = SPACING / 2.0 + MIDDLE.x;
        let start =
            if dressing.has(Nuisance::PartAtStart) { in_view + particulars.random_range(-60.0..60.0) } else { 0.0 };
        let mut stop =
            |row: f32| ((in_view + row * SPACING + particulars.random_range(-200.0..200.0) - start) / SPEED) as u32;
        let stops = if dressing.has(Nuisance::Stops) { vec![stop(0.0), stop(1.0)] } else { Vec::new() };
        let length = WIDTH as f32 + SPACING * parts.len().div_ceil(abreast) as f32;
        Self { studio: studio.clone(), parts, dressing, heading, start, length, stops, scale, frame: 0, random }
    }

    /// The same belt, with the part at this place as its mirror image.
    pub fn mirroring(mut self, place: usize) -> Self {
        self.parts[place].0.flip();
        self
    }

    /// The same belt, with the part at this place moved up against the one before it.
    pub fn touching(mut self, place: usize) -> Self {
        let reach = |film: &Film, way: Vec2| reach(film, film.side() as f32, way) / self.scale;
        let gap = reach(&self.parts[place - 1].0, -Vec2::X) + reach(&self.parts[place].0, Vec2::X);
        // Their farthest points need not lie on one line.
        self.parts[place].1 = self.parts[place - 1].1 - 0.9 * gap * Vec2::X;
        self
    }

    /// The same belt, run this many pixels farther.
    pub fn running_on(self, distance: f32) -> Self {
        Self { length: self.length + distance, ..self }
    }

    /// Where frame number `frame` shows the middle of each part, in the pixels of a frame of full size.
    #[cfg(test)]
    pub(crate) fn shown_places(&self, frame: u32) -> impl Iterator<Item = Vec2> {
        let is_slanted = self.dressing.has(Nuisance::Slant);
        self.places(frame).map(move |place| if is_slanted { camera::shown_at(place, MIDDLE) } else { place })
    }

    fn places(&self, frame: u32) -> impl Iterator<Item = Vec2> {
        let travelled = Vec2::X * self.travelled(frame);
        // Turning about the middle is exact for a belt that runs to the right.
        let turned = |place: Vec2| place + (self.heading - Vec2::X).rotate(place - MIDDLE);
        self.parts.iter().map(move |(_, place)| turned(*place + travelled))
    }

    fn travelled(&self, frame: u32) -> f32 {
        let running =
            self.stops.iter().fold(frame, |frames, &stop| frames - frames.saturating_sub(stop).min(STOP_FRAMES));
        self.start + running as f32 * SPEED
    }

    fn lay_parts(&self, picture: &mut Rgb32FImage) {
        for ((film, _), place) in self.parts.iter().zip(self.places(self.frame)) {
            if place.distance(MIDDLE) < MIDDLE.x + SPACING {
                film.lay_on(picture, place * self.scale);
            }
        }
    }
}

/// How far a part of about this `diameter` reaches from its middle in `direction`.
fn reach(film: &Film, diameter: f32, direction: Vec2) -> f32 {
    let mut alone = Rgb32FImage::new(2 * diameter as u32, 2 * diameter as u32);
    film.lay_on(&mut alone, Vec2::splat(diameter));
    let covered = alone.enumerate_pixels().filter(|(.., pixel)| pixel[1] > 0.0);
    covered.map(|(x, y, _)| (Vec2::new(x as f32, y as f32) - diameter).dot(direction)).fold(0.0, f32::max)
}

impl Iterator for Belt {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        let travelled = self.travelled(self.frame);
        if travelled > self.length {
            return None;
        }
        let [width, height, shift] =
            [WIDTH as f32, HEIGHT as f32, travelled].map(|length| (length * self.scale) as u32);
        let mut canvas =
            Canvas { picture: self.studio.belt(width, height, shift, 128), scale: self.scale, heading: self.heading };
        self.dressing.under_parts(&mut canvas, travelled - SPACING / 2.0 - MIDDLE.x + 10.0, &mut self.random);
        if self.dressing.has(Nuisance::Camouflage) {
            let mut parts = Rgb32FImage::new(width, height);
            self.lay_parts(&mut parts);
            camouflage(&mut canvas, &parts);
        } else {
            self.lay_parts(&mut canvas.picture);
        }
        if self.dressing.has(Nuisance::Slant) {
            canvas.picture = camera::slanted(&canvas.picture);
        }
        self.dressing.reach_in(&mut canvas, self.length - travelled);
        self.dressing.over_parts(&mut canvas, self.frame);
        let mut picture = self.studio.expose(&canvas.picture, 1.0 / self.scale, &mut self.random);
        if self.dressing.has(Nuisance::Tears) {
            camera::tear(&mut picture, self.frame);
        }
        self.frame += 1;
        Some(Frame::new(format!("simulated belt#{}", self.frame - 1), picture))
    }
}
