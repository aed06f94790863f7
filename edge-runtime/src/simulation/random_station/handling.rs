//! How parts come before the camera.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat3, Vec3};
use rand::{RngExt, SeedableRng};

use crate::simulation::{Design, Random};

#[derive(Debug, Clone, Copy)]
pub(super) enum Handling {
    /// On a belt, with the chance that a part lands on another face.
    Laid { upset: f64 },
    /// From a hook or a gripper, turning about it by up to `spin`, and swinging by up to `swing`.
    Hung { spin: f32, swing: f32 },
}

impl Handling {
    pub fn new(random: &mut Random) -> Self {
        if random.random_bool(0.6) {
            Self::Laid { upset: [0.0, 0.15, 0.3, 0.5][random.random_range(0..4)] }
        } else {
            Self::Hung { spin: [0.6, 1.2, PI, PI][random.random_range(0..4)], swing: random.random_range(0.1..0.8) }
        }
    }

    /// Turns a design's axes into the room's, leaving its heading much the same in every picture.
    pub fn pose(self, design: &Design, random: &mut Random) -> Mat3 {
        match self {
            Self::Laid { .. } if design.rolls => {
                Mat3::from_rotation_y(random.random_range(-0.15..0.15))
                    * Mat3::from_rotation_x(random.random_range(0.0..TAU))
            }
            Self::Laid { upset } => {
                let extent = design.bounds[1] - design.bounds[0];
                let faces = if extent.z > 0.45 * extent.y { 4 } else { 2 };
                let face = if random.random_bool(upset) { random.random_range(1..faces) } else { 0 };
                Mat3::from_rotation_x(TAU * face as f32 / faces as f32 + random.random_range(-0.1..0.1))
            }
            Self::Hung { spin, swing } => {
                let hook = &mut Random::seed_from_u64(!design.seed);
                let lean = if design.rolls { 0.3 } else { FRAC_PI_2 };
                let [across, down] = [(); 2].map(|()| hook.random_range(-lean..lean));
                let hanging = Mat3::from_rotation_z(across) * Mat3::from_axis_angle(Vec3::Y, 0.5 * down);
                let [spin, swing] = [spin, swing].map(|reach| random.random_range(-reach..reach));
                Mat3::from_rotation_y(swing) * Mat3::from_rotation_x(spin) * hanging
            }
        }
    }
}
