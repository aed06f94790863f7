//! What real belts show besides their parts.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use image::Rgb32FImage;
use rand::RngExt;
use strum::VariantArray;

use super::Random;

/// Something that makes parts hard to count. The belt's seed picks its particulars.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
#[non_exhaustive]
pub enum Nuisance {
    /// Side walls with screws in them. Every other part runs along one, touching it.
    Walls,
    /// Seams that cross the belt and move with it. Some run under parts.
    Seams,
    /// A lamp's reflection that stays in one place, and sparks that come and go.
    Glints,
    /// Corners about half as bright as the middle.
    Vignetting,
    /// Exposure and white balance that wander.
    Drift,
    /// Parts within about a tenth of the belt's brightness, with no shadow.
    Camouflage,
    /// Parts in pairs, side by side. They should be at most 80 pixels long.
    SideBySide,
    /// The first frame shows the first part.
    PartAtStart,
    /// The belt stands still for 40 frames, twice, with a part in view.
    Stops,
    /// The belt runs in any direction.
    AnyDirection,
    /// A glossy belt, whose creases light up as they pass under a lamp.
    Creases,
    /// A modular belt, with dark joints and paler ribs all over it.
    Links,
    /// The camera looks along the belt, so that parts grow as they come, out of the dark.
    Slant,
    /// A hand reaches in over the belt behind the last part, and withdraws.
    Hand,
    /// Now and then a frame is shifted sideways, or its lower half is grey.
    Tears,
}

impl Nuisance {
    /// Every nuisance.
    pub const ALL: &[Self] = Self::VARIANTS;
}

/// From the belt's middle to each wall, in pixels.
pub(super) const HALF_WIDTH: f32 = 112.0;
const SEAM_SPACING: f32 = 450.0;
const SCREW_SPACING: f32 = 130.0;
const LINK_SPACING: f32 = 52.0;
const CREASE_SPACING: f32 = 37.0;

/// A drawing of the view, and how it lies on the belt.
pub(super) struct Canvas {
    pub picture: Rgb32FImage,
    /// Drawn pixels for each of the frame's.
    pub scale: f32,
    pub heading: Vec2,
}

impl Canvas {
    /// Changes each pixel, given its place along and across the belt, from the middle of the view.
    fn paint(&mut self, change: impl Fn(Vec2, Vec3) -> Vec3) {
        let middle = Vec2::new(self.picture.width() as f32, self.picture.height() as f32) / 2.0;
        let to_belt = Vec2::new(self.heading.x, -self.heading.y) / self.scale;
        for (x, y, pixel) in self.picture.enumerate_pixels_mut() {
            pixel.0 = change(to_belt.rotate(Vec2::new(x as f32, y as f32) - middle), pixel.0.into()).into();
        }
    }
}

/// The particulars of one belt's nuisances.
pub(super) struct Dressing {
    nuisances: Vec<Nuisance>,
    wall: Vec3,
    seam_width: f32,
    seam_slant: f32,
    seam_shade: f32,
    glare: Vec2,
    glare_radius: f32,
    phases: Vec3,
}

impl Dressing {
    pub fn new(nuisances: &[Nuisance], random: &mut Random) -> Self {
        let mut between = |low: f32, high: f32| random.random_range(low..high);
        Self {
            nuisances: nuisances.to_vec(),
            wall: between(0.1, 0.9) * Vec3::new(between(0.8, 1.1), 1.0, between(0.8, 1.1)),
            seam_width: between(2.0, 12.0),
            seam_slant: between(-0.5, 0.5),
            seam_shade: if between(0.0, 1.0) < 0.7 { between(0.3, 0.8) } else { between(1.15, 1.4) },
            glare: Vec2::new(between(-120.0, 120.0), between(-70.0, 70.0)),
            glare_radius: between(12.0, 45.0),
            phases: Vec3::new(between(0.0, TAU), between(0.0, TAU), between(0.0, TAU)),
        }
    }

    pub fn has(&self, nuisance: Nuisance) -> bool {
        self.nuisances.contains(&nuisance)
    }

    /// Draws what parts lie on, or beside. The first seam is `seam` pixels past the middle of the view.
    pub fn under_parts(&self, canvas: &mut Canvas, seam: f32, random: &mut Random) {
        if self.has(Nuisance::Links) {
            canvas.paint(|place, belt| {
                let teeth = place.y / 60.0;
                let along = (place.x - seam) / LINK_SPACING;
                let to_joint = off_whole(along + if teeth.rem_euclid(2.0) < 1.0 { 0.12 } else { -0.12 }) * LINK_SPACING;
                let to_tooth = (off_whole(teeth) * 60.0).max((off_whole(along) - 0.12) * LINK_SPACING);
                let rib = coverage(4.0 - off_whole(along + 0.5) * LINK_SPACING);
                belt * (1.0 - 0.45 * coverage(0.7 - to_joint.min(to_tooth))) * (1.0 + 0.04 * rib)
            });
        }
        if self.has(Nuisance::Creases) {
            canvas.paint(|place, belt| {
                let along = (place.x - seam) / CREASE_SPACING;
                let scatter = |salt: f32| (along.round() * salt + self.phases.x).sin();
                let (middle, reach) = (70.0 * scatter(12.9), 25.0 + 20.0 * scatter(78.2));
                let on_crease = coverage(1.2 - off_whole(along + 0.0004 * place.y * scatter(3.7)) * CREASE_SPACING);
                let lit = (1.0 - ((place.x - self.glare.x - 50.0 * scatter(5.3)) / 55.0).powi(2)).max(0.0);
                belt + 0.3 * lit * on_crease * (1.0 - ((place.y - middle) / reach).powi(2)).max(0.0)
            });
        }
        if self.has(Nuisance::Seams) {
            canvas.paint(|place, belt| {
                let turns = (place.x - seam + self.seam_slant * place.y) / SEAM_SPACING;
                let depth = self.seam_width / 2.0 - off_whole(turns) * SEAM_SPACING;
                belt.lerp(belt * self.seam_shade, coverage(depth))
            });
        }
        if self.has(Nuisance::Glints) {
            let mut spark = |_| Vec2::new(random.random_range(-240.0..240.0), random.random_range(-135.0..135.0));
            let (sparks, shimmer) = ([0, 1].map(&mut spark), random.random_range(0.9..1.1));
            canvas.paint(|place, belt| {
                let glow = |centre: Vec2, radius: f32| {
                    (1.0 - place.distance_squared(centre) / radius.powi(2)).max(0.0).powi(2)
                };
                belt + 0.3 * shimmer * glow(self.glare, self.glare_radius) + glow(sparks[0], 4.0) + glow(sparks[1], 8.0)
            });
        }
        if self.has(Nuisance::Walls) {
            canvas.paint(|place, belt| {
                let beyond = place.y.abs() - HALF_WIDTH;
                if beyond < -8.0 {
                    return belt;
                }
                let to_screw = Vec2::new(off_whole(place.x / SCREW_SPACING) * SCREW_SPACING, beyond - 14.0).length();
                let wall = self.wall.lerp(Vec3::splat(0.05), coverage(5.0 - to_screw).max(coverage(2.0 - beyond)));
                (belt * (0.8 - 0.025 * beyond)).lerp(wall, coverage(beyond))
            });
        }
    }

    /// Draws the hand, when the belt has `left` pixels still to run.
    pub fn reach_in(&self, canvas: &mut Canvas, left: f32) {
        if self.has(Nuisance::Hand) && left < 280.0 {
            let tip = 20.0 + 2.0 * (left - 150.0).abs();
            canvas.paint(|place, under| {
                let from_bone = Vec2::new(place.x + 90.0, (tip - place.y).max(0.0)).length();
                under.lerp(Vec3::new(0.75, 0.5, 0.4) * (1.0 - 0.01 * from_bone), coverage(24.0 - from_bone))
            });
        }
    }

    /// Applies what the lens and the camera do.
    pub fn over_parts(&self, canvas: &mut Canvas, frame: u32) {
        if self.has(Nuisance::Vignetting) {
            canvas.paint(|place, colour| colour * (1.0 - 0.5 * place.length_squared() / 275.0_f32.powi(2)));
        }
        if self.has(Nuisance::Drift) {
            let [exposure, red, blue] =
                (self.phases + frame as f32 * Vec3::new(0.15, 0.11, 0.08)).to_array().map(f32::sin);
            let gain = (0.8 + 0.25 * exposure) * Vec3::new(1.0 + 0.12 * red, 1.0, 1.0 + 0.12 * blue);
            canvas.paint(|_, colour| colour * gain);
        }
    }
}

/// Shows the parts that were drawn on black in `parts` as a slight darkening of the belt.
pub(super) fn camouflage(canvas: &mut Canvas, parts: &Rgb32FImage) {
    for (belt, part) in canvas.picture.pixels_mut().zip(parts.pixels()).filter(|(_, part)| part[1] > 0.0) {
        belt.0 = belt.0.map(|level| level * (0.92 + 0.03 * part[1].min(1.0)));
    }
}

/// How much of a pixel a shape covers, when its centre is `depth` inside.
fn coverage(depth: f32) -> f32 {
    (depth + 0.5).clamp(0.0, 1.0)
}

/// The distance to the nearest whole number.
fn off_whole(number: f32) -> f32 {
    let fraction = number.abs() - (number.abs() as u32) as f32;
    fraction.min(1.0 - fraction)
}
